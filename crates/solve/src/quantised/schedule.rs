//! Knows which of many members is due first, in a tournament tree. Ties go to the lowest index.

/// Times are not negative, so their bits order as they do.
const NEVER: u64 = f64::INFINITY.to_bits();

#[derive(Clone, Copy, PartialEq, Eq)]
struct Entry {
    time: u64,
    member: usize,
}

pub struct Schedule {
    /// The root is at 1, and the leaves are the second half.
    tree: Vec<Entry>,
}

impl Schedule {
    /// None is ever due.
    pub fn new(members: usize) -> Self {
        Self { tree: vec![Entry { time: NEVER, member: 0 }; 2 * members.next_power_of_two()] }
    }

    /// The earliest time and its member, which means nothing if the time is infinite.
    #[inline(always)]
    pub fn first(&self) -> (f64, usize) {
        (f64::from_bits(self.tree[1].time), self.tree[1].member)
    }

    /// `time` is positive zero or more. It is quickest to set the member that is first after any others.
    #[inline(always)]
    pub fn set(&mut self, member: usize, time: f64) {
        debug_assert!(time.to_bits() <= NEVER);
        let mut place = self.tree.len() / 2 + member;
        let mut winner = Entry { time: time.to_bits(), member };
        self.tree[place] = winner;
        while place > 1 {
            let rival = self.tree[place ^ 1];
            // A rival on the left also wins a tie.
            let loses = rival.time < winner.time + (place & 1) as u64;
            winner.time = std::hint::select_unpredictable(loses, rival.time, winner.time);
            winner.member = std::hint::select_unpredictable(loses, rival.member, winner.member);
            place /= 2;
            if std::mem::replace(&mut self.tree[place], winner) == winner {
                break;
            }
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
                let earliest = times.iter().copied().fold(f64::INFINITY, f64::min);
                assert_eq!(schedule.first(), (earliest, times.iter().position(|&time| time == earliest).unwrap()));
            }
        }
    }
}
