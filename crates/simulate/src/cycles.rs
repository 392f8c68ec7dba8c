//! Notices held values that go round in a circle at one instant, and says what to try next.
//!
//! All that disagree change together, which can cycle where they share an algebraic loop. Then only the first changes
//! in each round (Murty's rule), which always ends for a passive network unless rounding decides. So the last resort is
//! to let diodes overlook more.

use std::hash::Hasher;

use rustc_hash::{FxHashSet, FxHasher};

/// No history is kept of this many rounds, which is all that most instants take.
const CAREFREE: usize = 3;
const LAST_STAGE: i32 = 3;

pub(crate) struct Cycles {
    rounds: usize,
    most_rounds: usize,
    stage: i32,
    visited: FxHashSet<u64>,
    /// The values of the round before, and which have changed in this stage.
    last: Vec<f64>,
    moving: Vec<usize>,
}

impl Cycles {
    pub fn new(relations: usize) -> Self {
        let (visited, last, moving) = Default::default();
        Self { rounds: 0, most_rounds: 1000 + 10 * relations, stage: 0, visited, last, moving }
    }

    pub fn is_one_at_a_time(&self) -> bool {
        self.stage > 0
    }

    /// How many times the usual rounding a diode may overlook.
    pub fn leniency(&self) -> f64 {
        if self.stage < 2 { 1.0 } else { 1e3f64.powi(self.stage - 1) }
    }

    /// Call when more than the held values has changed, so that meeting them again is no cycle.
    pub fn forget(&mut self) {
        self.visited.clear();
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
        self.moving.extend((0..self.last.len()).filter(|&k| self.last[k] != held[k]));
        held.clone_into(&mut self.last);
        let is_repeat = !self.visited.insert(fingerprint(held.iter().copied()));
        if self.rounds >= self.most_rounds || (is_repeat && self.stage == LAST_STAGE) {
            self.moving.sort_unstable();
            self.moving.dedup();
            return Err(std::mem::take(&mut self.moving));
        }
        if is_repeat {
            self.stage += 1;
            self.visited.clear();
            self.moving.clear();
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
