//! Reduces the residuals where Newton's method cannot, as when equations are redundant.
//!
//! Method: Levenberg and Marquardt's. With rows and columns of `J` scaled, the step `d` solves
//! `[a I, J; -J', a I] [s; d] = [-r; 0]`, which is `(J'J + a² I) d = -J' r` but stays as sparse as `J`.
//!
//! Limit: it may end at a local minimum.

use super::Residuals;
use super::system::{System, largest};
use crate::linear::{Lu, Pattern};

const ITERATIONS: u32 = 40;
/// The range of the damping `a`.
const LIGHTEST: f64 = 1e-9;
const HEAVIEST: f64 = 1e6;

pub struct LeastSquares {
    lu: Lu<f64>,
    values: Vec<f64>,
    /// Where each entry of the Jacobian goes in the transposed block.
    transposed: Vec<u32>,
    row_weights: Vec<f64>,
    column_sizes: Vec<f64>,
    solution: Vec<f64>,
}

impl LeastSquares {
    fn new(pattern: &Pattern) -> Self {
        let (size, entries) = (pattern.size(), pattern.columns.len());
        let mut next = vec![0; size + 1];
        next[0] = entries as u32;
        pattern.columns.iter().for_each(|&column| next[column as usize + 1] += 1);
        (0..size).for_each(|column| next[column + 1] += next[column]);
        let starts = [&pattern.starts[..size], &next].concat();
        let mut columns: Vec<u32> = pattern.columns.iter().map(|column| column + size as u32).collect();
        columns.resize(2 * entries, 0);
        let mut transposed = Vec::with_capacity(entries);
        for row in 0..size {
            for &column in &pattern.columns[pattern.row(row)] {
                transposed.push(next[column as usize]);
                columns[next[column as usize] as usize] = row as u32;
                next[column as usize] += 1;
            }
        }
        LeastSquares {
            lu: Lu::new(&Pattern { starts, columns }, 2 * size),
            values: vec![0.0; 2 * entries],
            transposed,
            row_weights: vec![1.0; size],
            column_sizes: vec![0.0; size],
            solution: vec![0.0; 2 * size],
        }
    }

    /// The weights define what is minimised, so they are set once.
    fn weigh_rows(&mut self, pattern: &Pattern, jacobian: &[f64]) {
        let floor = 1e-20 * largest(jacobian);
        for (row, weight) in self.row_weights.iter_mut().enumerate() {
            let size = largest(&jacobian[pattern.row(row)]).max(floor);
            *weight = if size.is_normal() { 1.0 / size } else { 1.0 };
        }
        self.column_sizes.fill(1e-20);
    }

    fn load(&mut self, pattern: &Pattern, jacobian: &[f64]) {
        for (row, weight) in self.row_weights.iter().enumerate() {
            for at in pattern.row(row) {
                self.values[at] = weight * jacobian[at];
                let size = &mut self.column_sizes[pattern.columns[at] as usize];
                *size = size.max(self.values[at].abs());
            }
        }
        for (at, &column) in pattern.columns.iter().enumerate() {
            let scaled = self.values[at] / self.column_sizes[column as usize];
            (self.values[at], self.values[self.transposed[at] as usize]) = (-scaled, scaled);
        }
    }

    /// Writes `z` plus the step, unless the damping is too light to make the matrix regular.
    fn advance(&mut self, damping: f64, z: &[f64], r: &[f64], moved: &mut [f64]) -> bool {
        if self.lu.factor(damping, &self.values).is_err() {
            return false;
        }
        self.solution.fill(0.0);
        self.solution.iter_mut().zip(r).zip(&self.row_weights).for_each(|((rhs, r), weight)| *rhs = -weight * r);
        self.lu.solve(&mut self.solution);
        (0..z.len()).for_each(|i| moved[i] = z[i] + self.solution[z.len() + i] / self.column_sizes[i]);
        true
    }

    fn norm(&self, r: &[f64]) -> f64 {
        r.iter().zip(&self.row_weights).fold(0.0, |norm, (r, weight)| f64::hypot(norm, r * weight))
    }
}

impl System {
    /// Iterates from the unknowns of `here`, and leaves its best point there as the current one. Tells whether that
    /// is a solution.
    #[cold]
    pub(super) fn minimise(&mut self, system: &mut dyn Residuals) -> bool {
        if !self.here.evaluate(system) {
            return false;
        }
        let mut damping = 1e-3;
        for iteration in 0..ITERATIONS {
            system.jacobian(&mut self.jacobian);
            self.jacobian.iter_mut().filter(|value| !value.is_finite()).for_each(|value| *value = 0.0);
            if self.is_at_rounding_level(system, 1.0, 0.0) {
                return true;
            }
            let pattern = self.lu.pattern();
            let method = self.least_squares.get_or_insert_with(|| Box::new(LeastSquares::new(pattern)));
            if iteration == 0 {
                method.weigh_rows(pattern, &self.jacobian);
            }
            method.load(pattern, &self.jacobian);
            let norm = method.norm(&self.here.r);
            let mut is_better = false;
            while !is_better && damping <= HEAVIEST && self.jacobians_left > 0 {
                self.jacobians_left -= 1;
                is_better = method.advance(damping, &self.here.z, &self.here.r, &mut self.trial.z)
                    && self.trial.evaluate(system)
                    && method.norm(&self.trial.r) < (1.0 - 1e-9) * norm;
                damping = if is_better { (damping / 5.0).max(LIGHTEST) } else { damping * 8.0 };
            }
            if !is_better {
                self.here.evaluate(system);
                break;
            }
            std::mem::swap(&mut self.here, &mut self.trial);
        }
        self.is_at_rounding_level(system, 16.0, 1e-6 * largest(&self.here.z))
    }
}
