//! Solves a linear system of several unknowns.
//!
//! Method: one Newton step from zero, so that the result carries no rounding error of the last one, and iterative
//! refinement where the residuals ask for it. A singular system goes to least squares, which keeps the last values of
//! whatever the equations leave open.

use super::system::{System, largest};
use super::{ROUNDING, Residuals, Shape, Unsolved};

const REFINEMENTS: usize = 3;

impl System {
    pub(super) fn solve_linear(&mut self, system: &mut dyn Residuals, start: &[f64]) -> Result<(), Unsolved> {
        self.here.z.fill(0.0);
        if !self.here.evaluate(system) {
            return Err(Unsolved::Undefined);
        }
        if !self.is_factorised {
            system.jacobian(&mut self.jacobian);
            if self.lu.factor(0.0, &self.jacobian).is_err() {
                self.here.z.copy_from_slice(start);
                return if self.minimise(system) { Ok(()) } else { Err(Unsolved::Singular) };
            }
            self.is_factorised = self.shape == Shape::Constant;
        }
        let mut last_step = 0.0;
        for _ in 0..=REFINEMENTS {
            self.lu.solve(&mut self.here.r);
            let step = largest(&self.here.r);
            self.here.z.iter_mut().zip(&self.here.r).for_each(|(z, step)| *z += step);
            if !self.here.evaluate(system) {
                return Err(Unsolved::Undefined);
            }
            // After so small a correction, the next would be rounding error.
            if step < 1e-8 * last_step || self.is_backward_stable() {
                break;
            }
            last_step = step;
        }
        Ok(())
    }

    /// Whether changing the matrix by a few roundings would make `here` exact.
    fn is_backward_stable(&self) -> bool {
        let pattern = self.lu.pattern();
        self.here.r.iter().enumerate().all(|(row, r)| {
            let terms =
                pattern.row(row).map(|at| (self.jacobian[at] * self.here.z[pattern.columns[at] as usize]).abs());
            r.abs() <= 16.0 * ROUNDING * terms.sum::<f64>()
        })
    }
}
