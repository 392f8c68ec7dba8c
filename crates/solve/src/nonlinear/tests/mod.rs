//! Equations for the tests, written as sums of terms so that the Jacobian and the magnitudes follow from them.

mod one_unknown;
mod systems;

use std::collections::BTreeSet;

use super::{Effort, Residuals, Shape, Solver, Unsolved};
use crate::Undefined;
use crate::linear::Pattern;

/// A value and its derivative.
type Law = fn(f64) -> (f64, f64);

const LINEAR: Law = |x| (x, 1.0);
const SQUARE: Law = |x| (x * x.abs(), 2.0 * x.abs());
const ROOT: Law = |x| (x.abs().sqrt().copysign(x), 0.5 / x.abs().sqrt());
const DIODE: Law = |e| (1e-12 * ((e / 0.025).exp() - 1.0), 4e-11 * (e / 0.025).exp());

/// Adds `gain * law(offset + sum of weight * unknown)` to a residual.
struct Term {
    row: usize,
    gain: f64,
    law: Law,
    offset: f64,
    inputs: Vec<(usize, f64)>,
}

#[derive(Default)]
struct Equations {
    constants: Vec<f64>,
    terms: Vec<Term>,
    pattern: Pattern,
    point: Vec<f64>,
    evaluations: usize,
    jacobians: usize,
    doubts: usize,
}

impl Equations {
    fn new(size: usize) -> Self {
        Equations { constants: vec![0.0; size], ..Equations::default() }
    }

    fn add(&mut self, row: usize, gain: f64, law: Law, offset: f64, inputs: &[(usize, f64)]) {
        self.terms.push(Term { row, gain, law, offset, inputs: inputs.to_vec() });
    }

    /// A flow from node `a` to node `b` that depends on the difference of their efforts.
    fn link(&mut self, a: usize, b: usize, gain: f64, law: Law) {
        self.add(a, gain, law, 0.0, &[(a, 1.0), (b, -1.0)]);
        self.add(b, -gain, law, 0.0, &[(a, 1.0), (b, -1.0)]);
    }

    /// A flow from a node to a fixed effort.
    fn tie(&mut self, node: usize, effort: f64, gain: f64, law: Law) {
        self.add(node, gain, law, -effort, &[(node, 1.0)]);
    }

    fn value(&self, term: &Term) -> (f64, f64) {
        let (value, slope) = (term.law)(term.inputs.iter().fold(term.offset, |sum, &(j, w)| sum + w * self.point[j]));
        (term.gain * value, term.gain * slope)
    }

    /// Sets the constants so that `solution` solves the equations.
    fn plant(&mut self, solution: &[f64]) {
        let mut r = vec![0.0; solution.len()];
        self.constants.fill(0.0);
        self.residuals(solution, &mut r).expect("the solution is in the domain");
        self.constants = r.iter().map(|r| -r).collect();
    }

    fn solver(&mut self, shape: Shape) -> Solver {
        let mut rows = vec![BTreeSet::new(); self.constants.len()];
        self.terms.iter().for_each(|term| rows[term.row].extend(term.inputs.iter().map(|&(j, _)| j as u32)));
        self.pattern = Pattern { starts: vec![0], columns: Vec::new() };
        for row in rows {
            self.pattern.columns.extend(row);
            self.pattern.starts.push(self.pattern.columns.len() as u32);
        }
        Solver::new(self.pattern.clone(), shape)
    }

    /// Solves, and checks what is promised about `z` and the current point.
    fn run(&mut self, solver: &mut Solver, start: &[f64], effort: Effort) -> Result<Vec<f64>, Unsolved> {
        (self.evaluations, self.jacobians, self.doubts) = (0, 0, 0);
        let mut z = start.to_vec();
        let outcome = solver.solve(self, &mut z, effort);
        assert!(z == if outcome.is_ok() { &self.point[..] } else { start });
        outcome.map(|()| z)
    }

    fn solve(&mut self, start: &[f64], effort: Effort) -> Result<Vec<f64>, Unsolved> {
        let mut solver = self.solver(Shape::Nonlinear);
        self.run(&mut solver, start, effort)
    }
}

impl Residuals for Equations {
    fn residuals(&mut self, z: &[f64], r: &mut [f64]) -> Result<(), Undefined> {
        self.evaluations += 1;
        self.point = z.to_vec();
        r.copy_from_slice(&self.constants);
        self.terms.iter().for_each(|term| r[term.row] += self.value(term).0);
        if r.iter().all(|r| r.is_finite()) { Ok(()) } else { Err(Undefined) }
    }

    fn jacobian(&mut self, values: &mut [f64]) {
        self.jacobians += 1;
        values.fill(0.0);
        for term in &self.terms {
            let slope = self.value(term).1;
            term.inputs.iter().for_each(|&(j, w)| values[self.pattern.find(term.row, j).unwrap()] += w * slope);
        }
    }

    fn magnitudes(&mut self, out: &mut [f64]) {
        self.doubts += 1;
        out.iter_mut().zip(&self.constants).for_each(|(out, constant)| *out = constant.abs());
        self.terms.iter().for_each(|term| out[term.row] += self.value(term).0.abs());
    }
}
