//! Exact algebra: rational functions, and the short formulas that people read.
//!
//! A [`Ratio`] is a product of powers of symbols and polynomials, in lowest terms. A [`Sum`] is ratios collected by what
//! varies in them, with brackets and functions left as they were written. An [`Algebra`] owns the symbols and does the
//! arithmetic, within a budget of work that does not depend on the machine.
//!
//! Internal to `halfarrow`, which is the only public API.

mod algebra;
mod function;
mod gcd;
mod identities;
mod integrate;
mod invert;
mod lift;
mod matrix;
mod number;
mod polynomial;
mod print;
mod ratio;
mod sum;
mod work;

pub use algebra::{Algebra, Factor};
pub use function::Function;
pub use lift::{Leaves, Lifter};
pub use matrix::{Matrix, Pivots, Row};
pub use print::{Printed, Printer, Style};
pub use ratio::Ratio;
pub use sum::Sum;
pub use work::Fault;
