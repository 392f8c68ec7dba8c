//! Solves nonlinear algebraic equations.

use crate::Undefined;
use crate::linear::{Lu, Pattern};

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
pub struct Solver {
    lu: Lu<f64>,
    values: Vec<f64>,
    shape: Shape,
}

impl Solver {
    pub fn new(pattern: Pattern, shape: Shape) -> Self {
        Solver { lu: Lu::new(&pattern, 0), values: vec![0.0; pattern.columns.len()], shape }
    }

    pub fn solve(&mut self, system: &mut dyn Residuals, z: &mut [f64], effort: Effort) -> Result<(), Unsolved> {
        let (mut point, mut step) = (z.to_vec(), z.to_vec());
        let mut settled = false;
        for _ in 0..if effort == Effort::Quick { 40 } else { 400 } {
            system.residuals(&point, &mut step).map_err(|_| Unsolved::Undefined)?;
            if settled || step.iter().all(|&r| r == 0.0) {
                z.copy_from_slice(&point);
                return Ok(());
            }
            system.jacobian(&mut self.values);
            self.lu.factor(0.0, &self.values).map_err(|_| Unsolved::Singular)?;
            self.lu.solve(&mut step);
            point.iter_mut().zip(&step).for_each(|(z, step)| *z += step);
            settled = self.shape != Shape::Nonlinear || point.iter().zip(&step).all(|(z, d)| d.abs() <= 1e-9 * z.abs());
        }
        Err(Unsolved::NoConvergence)
    }
}
