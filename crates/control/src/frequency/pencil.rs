//! The transfer matrix and its derivative at a complex frequency, by one sparse factorisation.

use halfarrow_solve::linear::{Lu, Singular};

use crate::system::compressed;
use crate::{Complex, Entry, System};

/// Up to this size a solution is refined once, since the LU keeps its pivots even when they cost some digits.
const MOST_REFINED: usize = 1000;

pub struct Pencil {
    system: System,
    solver: Solver,
}

enum Solver {
    Complex(Lu<Complex>, Vec<f64>),
    /// Delays make the entries complex, which the LU takes only as a real matrix of twice the size.
    Real(Lu<f64>),
}

impl Pencil {
    pub fn new(system: System) -> Self {
        let solver = if system.delayed.is_empty() {
            let (pattern, values) = compressed(system.size(), system.a.clone());
            Solver::Complex(Lu::new(&pattern, system.states), values)
        } else {
            Solver::Real(Lu::new(&compressed(2 * system.size(), real_form(&system, Complex::I)).0, 0))
        };
        Self { system, solver }
    }

    /// The operations that one frequency takes, roughly.
    pub fn cost(&self) -> f64 {
        let System { inputs, outputs, a, .. } = &self.system;
        let (lu, assembly) = match &self.solver {
            Solver::Complex(lu, _) => (lu.cost(), 0),
            Solver::Real(lu) => (lu.cost(), 200 * a.len()),
        };
        lu.factor
            + *inputs as f64 * 2.0 * lu.solve
            + (assembly + inputs * (10 * self.system.size() + 300 * outputs)) as f64
    }

    /// `G` and `dG/ds` of each pair.
    pub fn at(&mut self, s: Complex) -> Result<Vec<[Complex; 2]>, Singular> {
        let Self { system, solver } = self;
        match solver {
            Solver::Complex(lu, values) => lu.factor(s, values)?,
            Solver::Real(lu) => lu.factor(0.0, &compressed(2 * system.size(), real_form(system, s)).1)?,
        }
        let mut pairs = vec![[Complex::ZERO; 2]; system.inputs * system.outputs];
        let power = |order: u32| [s.powu(order), f64::from(order) * s.powu(order.saturating_sub(1))];
        for input in 0..system.inputs {
            let [mut unknowns, mut slopes] = [(); 2].map(|()| vec![Complex::ZERO; system.size()]);
            for (b, [power, slope]) in system.b.iter().zip((0..).map(power)) {
                for entry in b.iter().filter(|entry| entry.column == input) {
                    unknowns[entry.row] += entry.value * power;
                    slopes[entry.row] += entry.value * slope;
                }
            }
            let forcing = (system.size() <= MOST_REFINED).then(|| unknowns.clone());
            solver.solve(&mut unknowns);
            if let Some(mut residual) = forcing {
                add_rows(&mut residual, system, s, &unknowns);
                solver.solve(&mut residual);
                unknowns.iter_mut().zip(residual).for_each(|(unknown, correction)| *unknown += correction);
            }
            slopes.iter_mut().zip(&unknowns[..system.states]).for_each(|(slope, state)| *slope -= state);
            for (entry, lag) in &system.delayed {
                slopes[entry.row] -= lag * entry.value * (-s * lag).exp() * unknowns[entry.column];
            }
            solver.solve(&mut slopes);
            for entry in &system.c {
                let [value, slope] = &mut pairs[entry.row * system.inputs + input];
                *value += entry.value * unknowns[entry.column];
                *slope += entry.value * slopes[entry.column];
            }
        }
        for (d, powers) in system.d.iter().zip((0..).map(power)) {
            for entry in d {
                let pair = &mut pairs[entry.row * system.inputs + entry.column];
                pair.iter_mut().zip(powers).for_each(|(sum, power)| *sum += entry.value * power);
            }
        }
        Ok(pairs)
    }
}

impl Solver {
    fn solve(&mut self, rhs: &mut [Complex]) {
        match self {
            Self::Complex(lu, _) => lu.solve(rhs),
            Self::Real(lu) => {
                let mut parts: Vec<f64> = rhs.iter().flat_map(|value| [value.re, value.im]).collect();
                lu.solve(&mut parts);
                rhs.iter_mut().zip(parts.chunks(2)).for_each(|(value, part)| *value = Complex::new(part[0], part[1]));
            }
        }
    }
}

/// `sum += (A + Σ A_k exp(-s lag_k) - s M) unknowns`.
fn add_rows(sum: &mut [Complex], system: &System, s: Complex, unknowns: &[Complex]) {
    system.a.iter().for_each(|it| sum[it.row] += it.value * unknowns[it.column]);
    system.delayed.iter().for_each(|(it, lag)| sum[it.row] += it.value * (-s * lag).exp() * unknowns[it.column]);
    sum.iter_mut().zip(&unknowns[..system.states]).for_each(|(sum, state)| *sum -= s * state);
}

/// `A + Σ A_k exp(-s lag_k) - s M`, with each complex entry as a block of four. The places do not depend on `s`.
fn real_form(system: &System, s: Complex) -> Vec<Entry> {
    let block = |row: usize, column: usize, value: Complex| {
        [(0, 0, value.re), (1, 1, value.re), (0, 1, -value.im), (1, 0, value.im)]
            .map(|(down, right, value)| Entry::new(2 * row + down, 2 * column + right, value))
    };
    let plain = system.a.iter().flat_map(|it| block(it.row, it.column, it.value.into()).into_iter().take(2));
    let delayed = system.delayed.iter().flat_map(|(it, lag)| block(it.row, it.column, it.value * (-s * lag).exp()));
    plain.chain(delayed).chain((0..system.states).flat_map(|state| block(state, state, -s))).collect()
}
