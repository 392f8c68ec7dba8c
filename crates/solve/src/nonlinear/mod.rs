//! Solves nonlinear algebraic equations.

mod direct;
mod least_squares;
mod newton;
mod scalar;
mod system;
#[cfg(test)]
mod tests;
mod tracker;

use crate::Undefined;
use crate::linear::Pattern;
use scalar::OneUnknown;
use system::System;
pub use tracker::Tracker;

/// A step below this, relative to the unknown, is rounding error.
const SETTLED: f64 = 32.0 * f64::EPSILON;
/// A residual below this, relative to its terms, is rounding error.
const ROUNDING: f64 = 4.0 * f64::EPSILON;
/// After a step below this, relative to the unknown, the last Jacobian is good enough to confirm a solution.
const CLOSE: f64 = 1e-6;

/// A square system `r(z) = 0`.
pub trait Residuals {
    /// Writes `r(z)`, and makes `z` the current point.
    fn residuals(&mut self, z: &[f64], r: &mut [f64]) -> Result<(), Undefined>;

    /// Writes the Jacobian at the current point, in the order of its pattern. Entries may be infinite or NaN.
    fn jacobian(&mut self, values: &mut [f64]);

    /// Writes, for each residual at the current point, the sum of the magnitudes of its terms. Rounding keeps the
    /// residual from getting much below that times the machine epsilon.
    fn magnitudes(&mut self, out: &mut [f64]);
}

/// How the residuals depend on the unknowns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Linear, with a matrix that never changes.
    Constant,
    /// Linear, with a matrix that changes between solves.
    Linear,
    Nonlinear,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unsolved {
    /// The residuals are not finite at any point that was tried.
    Undefined,
    /// The matrix is singular, and the equations contradict each other.
    Singular,
    NoConvergence,
}

/// How hard to try.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// For an integrator's trial points, where a shorter step is the cheaper remedy.
    Quick,
    Thorough,
}

/// Solves one system again and again, each time from the last solution.
pub struct Solver(Kind);

enum Kind {
    One(OneUnknown),
    Several(Box<System>),
}

impl Solver {
    /// `pattern` is that of the Jacobian.
    pub fn new(pattern: Pattern, shape: Shape) -> Self {
        Solver(match pattern.size() {
            1 => Kind::One(OneUnknown::new(shape, !pattern.columns.is_empty())),
            _ => Kind::Several(Box::new(System::new(&pattern, shape))),
        })
    }

    /// Moves `z` to a solution, accurate to about rounding level, and leaves that as the current point of `system`.
    ///
    /// # Errors
    /// [`Unsolved`], after bounded work. Then `z` is as it came.
    #[inline]
    pub fn solve(&mut self, system: &mut dyn Residuals, z: &mut [f64], effort: Effort) -> Result<(), Unsolved> {
        match &mut self.0 {
            Kind::One(solver) => solver.solve(system, z[0], effort).map(|root| z[0] = root),
            Kind::Several(solver) => solver.solve(system, z, effort),
        }
    }
}
