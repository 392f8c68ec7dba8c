//! Integrates a program's rates by quantised states: each state steps on its own, and only its readers follow.
//!
//! `forms` splits the rates into linear sums and the rest, which `tape` compiles for Taylor arithmetic, and `plan` lists
//! who reads what. `motion` takes the steps. Events are the driver's, which finds them in the `past` of a batch of steps.
//!
//! Internal to `halfarrow`, which is the only public API.

mod engine;
mod forms;
mod horizon;
mod interface;
mod loops;
mod motion;
mod pace;
mod past;
mod plan;
mod quantise;
mod series;
mod small;
mod tape;

pub use engine::engine;
pub use interface::*;

use std::ops::Range;

/// A part of an arena.
#[derive(Clone, Copy, Default)]
struct Part(u32, u32);

impl Part {
    /// What an arena has gained since it had this length.
    fn since<T>(start: usize, arena: &[T]) -> Self {
        Self(start as u32, arena.len() as u32)
    }

    #[inline(always)]
    fn range(self) -> Range<usize> {
        self.0 as usize..self.1 as usize
    }

    #[inline(always)]
    fn is_empty(self) -> bool {
        self.0 == self.1
    }
}
