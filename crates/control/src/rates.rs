//! The system as an operator on its states, without the extra unknowns and the derivatives of the inputs.

use halfarrow_solve::linear::Lu;

use crate::system::{DISTURBANCE, add_product, column, compressed};
use crate::{Entry, Noisy, System, Unfit, largest, scatter};

pub struct Rates {
    system: System,
    /// Of the extra unknowns' own block.
    lu: Lu<f64>,
}

/// How one input acts on the states `ξ = x - shifts[0] u - shifts[1] u' - …`, whose rates have no derivative of `u`.
pub struct Drive<T = Noisy> {
    pub b: Vec<T>,
    /// The outputs' parts in `u`, `u'` and so on. There is at least one.
    pub d: Vec<Vec<T>>,
    pub shifts: Vec<Vec<T>>,
}

impl Rates {
    /// Leaves out the delayed entries.
    pub fn new(system: System) -> Result<Self, Unfit> {
        let states = system.states;
        let inner = system.a.iter().filter(|entry| entry.row >= states && entry.column >= states);
        let inner = inner.map(|entry| Entry { row: entry.row - states, column: entry.column - states, ..*entry });
        let (pattern, values) = compressed(system.extras, inner.collect());
        let mut lu = Lu::new(&pattern, 0);
        lu.factor(0.0, &values).map_err(|_| Unfit::Singular)?;
        Ok(Self { system, lu })
    }

    /// The rates and the outputs for these states, with `forcing` added to the rows.
    fn forced(&mut self, states: &[f64], mut forcing: Vec<f64>) -> [Vec<f64>; 2] {
        let System { states: count, extras, a, c, .. } = &self.system;
        let mut unknowns = states.to_vec();
        if *extras > 0 {
            unknowns.extend(&forcing[*count..]);
            for entry in a.iter().filter(|entry| entry.row >= *count && entry.column < *count) {
                unknowns[entry.row] += entry.value * states[entry.column];
            }
            self.lu.solve(&mut unknowns[*count..]);
        }
        add_product(&mut forcing, a, &unknowns);
        forcing.truncate(*count);
        let mut outputs = vec![0.0; self.system.outputs];
        add_product(&mut outputs, c, &unknowns);
        [forcing, outputs]
    }

    /// `A x` and `C x`.
    pub fn free(&mut self, states: &[f64]) -> [Vec<f64>; 2] {
        self.forced(states, vec![0.0; self.system.size()])
    }

    fn drive(&mut self, input: usize) -> Drive<f64> {
        let mut drive = Drive { b: vec![0.0; self.system.states], d: Vec::new(), shifts: Vec::new() };
        for order in (0..self.system.b.len()).rev() {
            let [b, mut d] = self.forced(&drive.b, column(&self.system.b[order], input, self.system.size()));
            self.system.d[order].iter().filter(|it| it.column == input).for_each(|it| d[it.row] += it.value);
            drive.d.insert(0, d);
            drive.shifts.insert(0, std::mem::replace(&mut drive.b, b));
        }
        drive.shifts.pop();
        drive
    }

    /// About the largest modulus of a pole, by power iteration.
    pub fn radius(&mut self) -> f64 {
        const ROUNDS: usize = 12;
        let mut vector: Vec<f64> = (0..self.system.states as u64).map(scatter).collect();
        let mut growth = 0.0;
        for round in 0..2 * ROUNDS {
            [vector, _] = self.free(&vector);
            let size = largest(&vector);
            if !size.is_normal() {
                return 0.0;
            }
            vector.iter_mut().for_each(|entry| *entry /= size);
            // The first rounds tell more of the states' scales than of the poles.
            growth += if round < ROUNDS { 0.0 } else { size.ln() };
        }
        (growth / ROUNDS as f64).exp()
    }
}

/// As [`Rates`], but each result has its error, and one that is only rounding noise is exactly zero.
pub struct CleanRates([Rates; 2]);

impl CleanRates {
    pub fn new(system: &System) -> Result<Self, Unfit> {
        if !system.delayed.is_empty() {
            return Err(Unfit::Delayed);
        }
        Ok(Self([Rates::new(system.clone())?, Rates::new(system.disturbed())?]))
    }

    /// `A` and `C`, by rows.
    pub fn matrices(&mut self) -> Result<[Vec<Vec<Noisy>>; 2], Unfit> {
        let System { states, outputs, .. } = self.0[0].system;
        let mut matrices = [states, outputs].map(|rows| vec![Vec::with_capacity(states); rows]);
        for state in 0..states {
            let mut unit = vec![0.0; states];
            unit[state] = 1.0;
            let [found, disturbed] = self.0.each_mut().map(|rates| rates.free(&unit));
            for (k, matrix) in matrices.iter_mut().enumerate() {
                matrix.iter_mut().zip(cleaned(&found[k], &disturbed[k])?).for_each(|(row, entry)| row.push(entry));
            }
        }
        Ok(matrices)
    }

    /// Without the highest derivatives of the input, as far as they have no effect.
    pub fn drive(&mut self, input: usize) -> Result<Drive, Unfit> {
        let [found, disturbed] = self.0.each_mut().map(|rates| rates.drive(input));
        let all = |found: &[Vec<f64>], disturbed: &[Vec<f64>]| -> Result<Vec<_>, Unfit> {
            found.iter().zip(disturbed).map(|(found, disturbed)| cleaned(found, disturbed)).collect()
        };
        let (d, shifts) = (all(&found.d, &disturbed.d)?, all(&found.shifts, &disturbed.shifts)?);
        let mut drive = Drive { b: cleaned(&found.b, &disturbed.b)?, d, shifts };
        let is_used = |part: &Vec<Noisy>| part.iter().any(|entry| !entry.is_zero());
        let used = |parts: &[Vec<Noisy>]| parts.iter().rposition(is_used).map_or(0, |last| last + 1);
        drive.d.truncate(used(&drive.d).max(1));
        drive.shifts.truncate(used(&drive.shifts));
        Ok(drive)
    }
}

fn cleaned(found: &[f64], disturbed: &[f64]) -> Result<Vec<Noisy>, Unfit> {
    let clean = |(&found, disturbed): (&f64, &f64)| match (found - disturbed).abs() {
        _ if !found.is_finite() => Err(Unfit::Inaccurate),
        change if found.abs() <= 8.0 * change => Ok(Noisy::default()),
        change => Ok(Noisy::within(found, 2.0 * f64::EPSILON.max(change / found.abs() / DISTURBANCE))),
    };
    found.iter().zip(disturbed).map(clean).collect()
}

pub fn values(numbers: &[Noisy]) -> Vec<f64> {
    numbers.iter().map(|number| number.value).collect()
}
