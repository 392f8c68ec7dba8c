//! Solves nonlinear algebraic equations.

use crate::Undefined;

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
