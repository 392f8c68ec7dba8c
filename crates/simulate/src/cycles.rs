//! Notices held values that go round in a circle at one instant, and says what to try next.
//!
//! All that disagree change together, which can cycle where they share an algebraic loop. Then only the first changes
//! in each round (Murty's rule), which always ends for a passive network unless rounding decides. So the last resort is
//! to take more for rounding: a diode then overlooks it, and a comparison takes its sides to be equal.

use std::hash::Hasher;

use rustc_hash::{FxHashSet, FxHasher};

/// No history is kept of this many rounds, which is all that most instants take.
const CAREFREE: usize = 3;
/// For each stage, how many times the usual rounding is overlooked.
const LENIENCY: [f64; 4] = [1.0, 1.0, 1e3, 1e6];

pub(crate) struct Cycles {
    rounds: usize,
    relations: usize,
    stage: usize,
    history: Option<Box<History>>,
}

#[derive(Default)]
struct History {
    visited: FxHashSet<u64>,
    /// The values of the round before, and which have changed in this stage.
    last: Vec<f64>,
    moving: Vec<usize>,
}

impl Cycles {
    #[inline]
    pub fn new(relations: usize) -> Self {
        Self { rounds: 0, relations, stage: 0, history: None }
    }

    pub fn is_one_at_a_time(&self) -> bool {
        self.stage > 0
    }

    pub fn leniency(&self) -> f64 {
        LENIENCY[self.stage]
    }

    /// Call when more than the held values has changed, so that meeting them again is no cycle.
    pub fn forget(&mut self) {
        self.history.iter_mut().for_each(|history| history.visited.clear());
    }

    /// Notes the outcome of a round.
    ///
    /// # Errors
    /// The relations that keep changing, when there is nothing left to try.
    #[inline]
    pub fn note(&mut self, held: &[f64]) -> Result<(), Vec<usize>> {
        self.rounds += 1;
        if self.rounds <= CAREFREE { Ok(()) } else { self.remember(held) }
    }

    #[cold]
    fn remember(&mut self, held: &[f64]) -> Result<(), Vec<usize>> {
        let History { visited, last, moving } = &mut **self.history.get_or_insert_default();
        moving.extend((0..last.len()).filter(|&k| last[k] != held[k]));
        held.clone_into(last);
        let is_repeat = !visited.insert(fingerprint(held.iter().copied()));
        if self.rounds >= 1000 + 10 * self.relations || (is_repeat && self.stage + 1 == LENIENCY.len()) {
            moving.sort_unstable();
            moving.dedup();
            return Err(std::mem::take(moving));
        }
        if is_repeat {
            self.stage += 1;
            visited.clear();
            moving.clear();
        }
        Ok(())
    }
}

pub(crate) fn fingerprint(values: impl Iterator<Item = f64>) -> u64 {
    let mut hasher = FxHasher::default();
    // Small whole numbers differ only in their top bits, which this hash would shift out.
    values.for_each(|value| hasher.write_u64(value.to_bits().rotate_left(12)));
    hasher.finish()
}
