//! The numerics of the quantised-state methods: polynomials in time, when they leave a band, and what is due next.
//!
//! In a method of order `N`, a state is a value and `N` further coefficients, and its quantised twin has `N` in all.

mod exit;
mod polynomial;
mod quantiser;
mod schedule;

pub use exit::exit_time;
pub use polynomial::{advanced, shifted, value};
pub use quantiser::{Quantised, explicit, implicit};
pub use schedule::Schedule;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scheme {
    pub family: Family,
    /// From 1 to 4, or to 3 for the linearly implicit families.
    pub order: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// The quantised state starts at the state, with its derivatives.
    Explicit,
    /// It starts a quantum away, so that the state comes to meet it.
    Implicit,
    /// The same, but the state may go on to the edge of the band.
    Extended,
    /// The difference of the two is a Chebyshev polynomial, which stays in the band longest.
    Chebyshev,
}
