//! Solves one implicit step of a problem in the form of [`coupled`](super::coupled), by a full Newton iteration.

use super::{Ode, Work};
use crate::Undefined;
use crate::linear::Pattern;
use crate::nonlinear::{Effort, Residuals, Shape, Solver, Unsolved};

/// Solves `x - base = length * F(t, x, z)`, `0 = G(t, x, z)`.
pub struct ImplicitStep {
    solver: Solver,
    matrix: StepMatrix,
}

/// The problem's Jacobian, with room for the diagonal of `x`.
struct StepMatrix {
    pattern: Pattern,
    /// Where each of the problem's entries goes, and each diagonal entry.
    places: Vec<u32>,
    diagonal: Vec<u32>,
    slopes: Vec<f64>,
    values: Vec<f64>,
    point: Vec<f64>,
}

impl ImplicitStep {
    /// The first `differential` states of the problem are `x`.
    pub fn new(ode: &mut dyn Ode, differential: usize) -> Self {
        let given = ode.pattern();
        let mut pattern = Pattern { starts: vec![0], columns: Vec::new() };
        let (mut places, mut diagonal) = (Vec::new(), Vec::new());
        for (row, range) in (0u32..).zip(given.starts.windows(2)) {
            let own = &given.columns[range[0] as usize..range[1] as usize];
            let is_differential = (row as usize) < differential;
            let mut columns: Vec<u32> = own.iter().copied().chain(is_differential.then_some(row)).collect();
            columns.sort_unstable();
            columns.dedup();
            let place = |column: u32| (pattern.columns.len() + columns.partition_point(|&other| other < column)) as u32;
            places.extend(own.iter().map(|&column| place(column)));
            diagonal.extend(is_differential.then(|| place(row)));
            pattern.columns.extend(columns);
            pattern.starts.push(pattern.columns.len() as u32);
        }
        let (slopes, values) = (vec![0.0; places.len()], vec![0.0; pattern.columns.len()]);
        let matrix = StepMatrix { point: vec![0.0; pattern.size()], pattern, places, diagonal, slopes, values };
        Self { solver: Solver::new(matrix.pattern.clone(), Shape::Nonlinear), matrix }
    }

    /// Moves `y`, which is `x` and then `z`, from a guess to the solution.
    pub fn solve(
        &mut self,
        ode: &mut dyn Ode,
        step: Implicit,
        y: &mut [f64],
        effort: Effort,
    ) -> Result<Work, Unsolved> {
        let mut equations = StepEquations { ode, matrix: &mut self.matrix, step, work: Work::default() };
        self.solver.solve(&mut equations, y, effort).map(|()| equations.work)
    }
}

/// The data of one [`ImplicitStep`].
#[derive(Clone, Copy)]
pub struct Implicit<'a> {
    pub time: f64,
    pub length: f64,
    pub base: &'a [f64],
}

struct StepEquations<'a> {
    ode: &'a mut dyn Ode,
    matrix: &'a mut StepMatrix,
    step: Implicit<'a>,
    work: Work,
}

impl Residuals for StepEquations<'_> {
    fn residuals(&mut self, y: &[f64], r: &mut [f64]) -> Result<(), Undefined> {
        self.work.evaluations += 1;
        self.matrix.point.copy_from_slice(y);
        self.ode.rhs(self.step.time, y, r)?;
        for k in 0..self.matrix.diagonal.len() {
            r[k] = self.step.length * r[k] - (y[k] - self.step.base[k]);
        }
        Ok(())
    }

    fn jacobian(&mut self, out: &mut [f64]) {
        self.work.jacobians += 1;
        let StepMatrix { pattern, places, diagonal, slopes, values, point } = self.matrix;
        if self.ode.jacobian(self.step.time, point, slopes, None).is_err() {
            slopes.fill(f64::NAN);
        }
        values.fill(0.0);
        places.iter().zip(slopes).for_each(|(&place, slope)| values[place as usize] = *slope);
        values[..pattern.starts[diagonal.len()] as usize].iter_mut().for_each(|value| *value *= self.step.length);
        diagonal.iter().for_each(|&place| values[place as usize] -= 1.0);
        out.copy_from_slice(values);
    }

    fn magnitudes(&mut self, out: &mut [f64]) {
        let StepMatrix { pattern, diagonal, values, point, .. } = &*self.matrix;
        for (row, (magnitude, range)) in out.iter_mut().zip(pattern.starts.windows(2)).enumerate() {
            let entries = range[0] as usize..range[1] as usize;
            let terms = entries.map(|k| (values[k] * point[pattern.columns[k] as usize]).abs());
            *magnitude = terms.sum::<f64>() + if row < diagonal.len() { self.step.base[row].abs() } else { 0.0 };
        }
    }
}
