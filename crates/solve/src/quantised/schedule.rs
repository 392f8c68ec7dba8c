//! Knows which of many members is due first, in a tournament tree. Ties go to the lowest index.

use std::hint::select_unpredictable;

/// Times are not negative, so their bits order as they do.
const NEVER: u64 = f64::INFINITY.to_bits();

#[derive(Clone, Copy, PartialEq, Eq)]
struct Entry {
    time: u64,
    member: usize,
}

/// So few members are simply searched.
const FEW: usize = 4;

pub struct Schedule {
    few: [f64; FEW],
    members: usize,
    /// Empty if there are few. The root is at 1, and the leaves are the second half.
    tree: Box<[Entry]>,
}

impl Schedule {
    /// None is ever due.
    pub fn new(members: usize) -> Self {
        let leaves = if members <= FEW { 0 } else { members.next_power_of_two() };
        Self { few: [f64::INFINITY; FEW], members, tree: vec![Entry { time: NEVER, member: 0 }; 2 * leaves].into() }
    }

    /// The earliest time and its member, which means nothing if the time is infinite.
    #[inline(always)]
    pub fn first(&self) -> (f64, usize) {
        if let Some(root) = self.tree.get(1) {
            return (f64::from_bits(root.time), root.member);
        }
        let earlier = |a: f64, b: f64| if a < b { a } else { b };
        let earliest = earlier(earlier(self.few[0], self.few[1]), earlier(self.few[2], self.few[3]));
        // The processor guesses where a loop ends, and so starts on the next step before the times are known.
        let mut member = 0;
        while member + 1 < self.members && self.few[member % FEW] > earliest {
            member += 1;
        }
        (self.few[member % FEW], member)
    }

    pub fn due(&self, member: usize) -> f64 {
        self.tree.get(self.tree.len() / 2 + member).map_or_else(|| self.few[member], |leaf| f64::from_bits(leaf.time))
    }

    /// `time` is positive zero or more. It is quickest to set the member that is first after any others.
    #[inline(always)]
    pub fn set(&mut self, member: usize, time: f64) {
        debug_assert!(time.to_bits() <= NEVER);
        if self.tree.is_empty() {
            self.few[member] = time;
            return;
        }
        let mut place = self.tree.len() / 2 + member;
        let (pairs, mut winner) = (self.tree.as_chunks_mut::<2>().0, Entry { time: time.to_bits(), member });
        loop {
            let (pair, side) = (&mut pairs[place / 2], place % 2);
            if std::mem::replace(&mut pair[side], winner) == winner || place == 1 {
                return;
            }
            // A rival on the left also wins a tie.
            let rival = pair[1 - side];
            let loses = rival.time < winner.time + side as u64;
            winner.time = select_unpredictable(loses, rival.time, winner.time);
            winner.member = select_unpredictable(loses, rival.member, winner.member);
            place /= 2;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_is_that_of_a_plain_search() {
        let mut random = fastrand::Rng::with_seed(2);
        assert_eq!(Schedule::new(0).first().0, f64::INFINITY);
        for members in 1..40 {
            let (mut schedule, mut times) = (Schedule::new(members), vec![f64::INFINITY; members]);
            for _ in 0..200 {
                let member = random.usize(..members);
                times[member] = f64::from(random.u8(..9));
                schedule.set(member, times[member]);
                assert_eq!(schedule.due(member), times[member]);
                let earliest = times.iter().copied().fold(f64::INFINITY, f64::min);
                assert_eq!(schedule.first(), (earliest, times.iter().position(|&time| time == earliest).unwrap()));
            }
        }
    }
}
