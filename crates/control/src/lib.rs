//! Poles, zeros and responses of linear systems, on plain numbers.
//!
//! States are charges and momenta of any size, so no test here compares an entry with a matrix's norm. A number counts
//! as zero if it is no larger than its own rounding error, which is found by disturbing the data.
//!
//! Internal to `halfarrow`, which is the only public API.

mod frequency;
mod graph;
mod noisy;
mod rates;
mod roots;
mod state_space;
mod system;
mod time;

pub use frequency::{Asymptote, Crossing, Crossings, Jump, Margins, Samples, Sweep};
pub use halfarrow_solve::linear::Complex;
pub use noisy::Noisy;
pub use roots::{Poles, Stability, Transfer};
pub use state_space::{MOST_DENSE_STATES, StateSpace};
pub use system::{Entry, System};
pub use time::{Fate, Metrics, Stimulus, Trace, Transient};

/// Why an analysis does not apply to a system.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unfit {
    /// It has delays.
    Delayed,
    /// This output follows a derivative of this input.
    Improper { input: usize, output: usize },
    /// It is too large for a dense method.
    TooLarge,
    /// The last rows do not determine the extra unknowns.
    Singular,
    /// Rounding or overflow has spoilt the result.
    Inaccurate,
}

/// A repeatable number between -1 and 1 that looks random.
fn scatter(seed: u64) -> f64 {
    let mixed = seed.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = (mixed ^ (mixed >> 32)).wrapping_mul(0xd6e8_feb8_6659_fd93);
    f64::from((mixed >> 32) as i32) / f64::from(i32::MAX)
}

/// The largest absolute value.
fn largest<'a>(values: impl IntoIterator<Item = &'a f64>) -> f64 {
    values.into_iter().fold(0.0, |largest, value| value.abs().max(largest))
}
