//! Problems written by hand, and a minimal driver.

use halfarrow_solve::Undefined;
use halfarrow_solve::linear::Pattern;
use halfarrow_solve::ode::{Integrator, Method, Ode, Options, StepError, integrator};

type Rhs = Box<dyn Fn(f64, &[f64], &mut [f64])>;
/// Writes the entries of `f_x` and, after them, those of `f_t`.
type Jacobian = Box<dyn Fn(f64, &[f64], &mut [f64], &mut [f64])>;

pub const ADAPTIVE: [Method; 5] = [Method::Auto, Method::Rk, Method::Rosenbrock, Method::Bdf, Method::Radau];
pub const STIFF: [Method; 4] = [Method::Auto, Method::Rosenbrock, Method::Bdf, Method::Radau];

pub struct Problem {
    pub start: Vec<f64>,
    pub is_linear: bool,
    pub is_autonomous: bool,
    /// No evaluation may lie past this time.
    pub limit: f64,
    rhs: Rhs,
    jacobian: Jacobian,
    pattern: Pattern,
    by_time: Vec<f64>,
}

fn pattern(rows: impl Iterator<Item = Vec<usize>>) -> Pattern {
    let mut pattern = Pattern { starts: vec![0], columns: Vec::new() };
    for row in rows {
        pattern.columns.extend(row.iter().map(|&j| j as u32));
        pattern.starts.push(pattern.columns.len() as u32);
    }
    pattern
}

impl Problem {
    /// Nonlinear and autonomous, with entries in the given columns of each row.
    pub fn sparse(
        start: Vec<f64>,
        row: impl Fn(usize) -> Vec<usize>,
        rhs: impl Fn(f64, &[f64], &mut [f64]) + 'static,
        jacobian: impl Fn(f64, &[f64], &mut [f64], &mut [f64]) + 'static,
    ) -> Self {
        let (pattern, by_time) = (pattern((0..start.len()).map(row)), vec![0.0; start.len()]);
        let (rhs, jacobian) = (Box::new(rhs), Box::new(jacobian));
        Self { start, is_linear: false, is_autonomous: true, limit: f64::INFINITY, rhs, jacobian, pattern, by_time }
    }

    /// Nonlinear and autonomous. `jacobian` gives `f_x` and `f_t`.
    pub fn dense<const N: usize>(
        start: [f64; N],
        rhs: impl Fn(f64, [f64; N]) -> [f64; N] + 'static,
        jacobian: impl Fn(f64, [f64; N]) -> ([[f64; N]; N], [f64; N]) + 'static,
    ) -> Self {
        Self::sparse(
            start.to_vec(),
            |_| (0..N).collect(),
            move |t, x, dx| dx.copy_from_slice(&rhs(t, x.try_into().unwrap())),
            move |t, x, values, by_time| {
                let (matrix, column) = jacobian(t, x.try_into().unwrap());
                values.copy_from_slice(matrix.as_flattened());
                by_time.copy_from_slice(&column);
            },
        )
    }

    pub fn scalar(start: f64, rhs: impl Fn(f64) -> f64 + 'static, slope: impl Fn(f64) -> f64 + 'static) -> Self {
        Self::dense([start], move |_, [x]| [rhs(x)], move |_, [x]| ([[slope(x)]], [0.0]))
    }

    /// `x' = A x + b`.
    pub fn affine<const N: usize>(start: [f64; N], a: [[f64; N]; N], b: [f64; N]) -> Self {
        let rhs = move |_, x: [f64; N]| std::array::from_fn(|i| (0..N).map(|j| a[i][j] * x[j]).sum::<f64>() + b[i]);
        Self::dense(start, rhs, move |_, _| (a, [0.0; N])).linear()
    }

    pub fn linear(self) -> Self {
        Self { is_linear: true, ..self }
    }

    pub fn forced(self) -> Self {
        Self { is_autonomous: false, ..self }
    }

    /// The same dense problem as `x' = 4 z`, `0 = f(t, x) / 2 - 2 z`.
    pub fn with_extra_unknowns(self) -> Self {
        let (n, inner) = (self.start.len(), self.jacobian);
        let rows = (0..2 * n).map(|i| if i < n { vec![n + i] } else { (0..n).chain([i]).collect() });
        let jacobian = Box::new(move |t, x: &[f64], values: &mut [f64], by_time: &mut [f64]| {
            let mut matrix = vec![0.0; n * n];
            inner(t, x, &mut matrix, &mut by_time[n..]);
            by_time[n..].iter_mut().for_each(|entry| *entry *= 0.5);
            values[..n].fill(4.0);
            for (row, entries) in values[n..].chunks_mut(n + 1).zip(matrix.chunks(n)) {
                row.iter_mut().zip(entries).for_each(|(value, entry)| *value = 0.5 * entry);
                row[n] = -2.0;
            }
        });
        Self { pattern: pattern(rows), jacobian, by_time: vec![0.0; 2 * n], ..self }
    }

    pub fn options(&self, method: Method, rtol: f64, span: f64) -> Options {
        let atol = vec![1e-3 * rtol; self.start.len()];
        Options { method, rtol, atol, span, fixed_step: span / 100.0, interval: span / 20.0, watched: false }
    }

    pub fn begin(&mut self, options: &Options) -> Box<dyn Integrator> {
        let mut integrator = integrator(self, options).unwrap();
        integrator.restart(0.0, &self.start);
        integrator
    }

    /// Steps to `limit`, and shows `visit` the start of each step.
    pub fn advance(
        &mut self,
        integrator: &mut dyn Integrator,
        limit: f64,
        mut visit: impl FnMut(&mut dyn Integrator, f64),
    ) -> Result<(), StepError> {
        self.limit = limit;
        while integrator.time() < limit {
            let start = integrator.time();
            integrator.step(self, limit)?;
            assert!(start < integrator.time() && integrator.time() <= limit);
            assert!(integrator.work().steps < 2_000_000, "{:?} crawls at {start}", integrator.method());
            visit(integrator, start);
        }
        Ok(())
    }

    pub fn solve(&mut self, options: &Options) -> (Box<dyn Integrator>, Result<(), StepError>) {
        let mut integrator = self.begin(options);
        let is_finite = |integrator: &mut dyn Integrator, _| assert!(integrator.state().iter().all(|x| x.is_finite()));
        let outcome = self.advance(&mut *integrator, options.span, is_finite);
        (integrator, outcome)
    }

    /// The largest error of one state: at the ends of steps, and inside them.
    #[track_caller]
    pub fn errors(&mut self, options: &Options, state: usize, exact: impl Fn(f64) -> f64) -> Outcome {
        let (mut integrator, mut x) = (self.begin(options), self.start.clone());
        let (mut at_ends, mut inside) = (0.0f64, 0.0f64);
        let outcome = self.advance(&mut *integrator, options.span, |integrator, start| {
            let end = integrator.time();
            at_ends = at_ends.max((integrator.state()[state] - exact(end)).abs());
            for t in [0.0, 0.1, 0.3, 0.5, 0.7, 0.9].map(|s| start + s * (end - start)) {
                integrator.interpolate(t, Some(&[state as u32]), &mut x);
                assert!(x[state].is_finite());
                inside = inside.max((x[state] - exact(t)).abs());
            }
        });
        assert_eq!(outcome, Ok(()), "{:?} at {}", options.method, integrator.time());
        Outcome { at_ends, inside, work: integrator.work() }
    }
}

#[derive(Debug)]
pub struct Outcome {
    pub at_ends: f64,
    pub inside: f64,
    pub work: halfarrow_solve::ode::Work,
}

impl Outcome {
    pub fn error(&self) -> f64 {
        self.at_ends.max(self.inside)
    }
}

impl Ode for Problem {
    fn states(&self) -> usize {
        self.start.len()
    }

    fn rhs(&mut self, t: f64, x: &[f64], dx: &mut [f64]) -> Result<(), Undefined> {
        assert!(t <= self.limit);
        (self.rhs)(t, x, dx);
        if dx.iter().fold(true, |all, rate| all & rate.is_finite()) { Ok(()) } else { Err(Undefined) }
    }

    fn pattern(&mut self) -> &Pattern {
        &self.pattern
    }

    fn jacobian(
        &mut self,
        t: f64,
        x: &[f64],
        values: &mut [f64],
        by_time: Option<&mut [f64]>,
    ) -> Result<(), Undefined> {
        assert!(t <= self.limit);
        (self.jacobian)(t, x, values, &mut self.by_time);
        values.iter_mut().for_each(|value| *value = value.clamp(-1e100, 1e100));
        if let Some(by_time) = by_time {
            by_time.copy_from_slice(&self.by_time);
        }
        if values.iter().any(|value| value.is_nan()) { Err(Undefined) } else { Ok(()) }
    }

    fn is_linear(&mut self) -> bool {
        self.is_linear
    }

    fn is_autonomous(&self) -> bool {
        self.is_autonomous
    }
}

/// Nonlinear and forced, with the solution `(2 + sin t, exp(-t))`.
pub fn manufactured() -> Problem {
    Problem::dense(
        [2.0, 1.0],
        |t, [x, y]| [t.cos() - x * x * y + (2.0 + t.sin()).powi(2) * (-t).exp(), -y * x / (2.0 + t.sin())],
        |t, [x, y]| {
            let g = 2.0 + t.sin();
            let by_time = [-t.sin() + (2.0 * g * t.cos() - g * g) * (-t).exp(), y * x * t.cos() / (g * g)];
            ([[-2.0 * x * y, -x * x], [-y / g, -x / g]], by_time)
        },
    )
    .forced()
}

/// Prothero and Robinson's `x' = -rate (x - sin t) + cos t`, with the solution `sin t`.
pub fn prothero_robinson(rate: f64) -> Problem {
    let rhs = move |t: f64, [x]: [f64; 1]| [-rate * (x - t.sin()) + t.cos()];
    Problem::dense([0.0], rhs, move |t, _| ([[-rate]], [rate * t.cos() - t.sin()])).forced()
}

/// The solution is `(cos ωt, -sin ωt)`.
pub fn oscillator(omega: f64) -> Problem {
    Problem::affine([1.0, 0.0], [[0.0, omega], [-omega, 0.0]], [0.0; 2])
}

pub fn robertson() -> Problem {
    Problem::dense(
        [1.0, 0.0, 0.0],
        |_, [a, b, c]| [-0.04 * a + 1e4 * b * c, 0.04 * a - 1e4 * b * c - 3e7 * b * b, 3e7 * b * b],
        |_, [_, b, c]| {
            ([[-0.04, 1e4 * c, 1e4 * b], [0.04, -1e4 * c - 6e7 * b, -1e4 * b], [0.0, 6e7 * b, 0.0]], [0.0; 3])
        },
    )
}

pub fn van_der_pol(mu: f64) -> Problem {
    Problem::dense(
        [2.0, 0.0],
        move |_, [x, v]| [v, mu * (1.0 - x * x) * v - x],
        move |_, [x, v]| ([[0.0, 1.0], [-2.0 * mu * x * v - 1.0, mu * (1.0 - x * x)]], [0.0; 2]),
    )
}

/// A linear chain from rest. `row` gives the weights of each state's left neighbour, itself and its right neighbour;
/// the first state's left neighbour is the `source`, which comes with its derivative.
fn chain(n: usize, row: impl Fn(usize) -> [f64; 3], source: fn(f64) -> (f64, f64)) -> Problem {
    let rows: Vec<_> = (0..n).map(row).collect();
    let (entries, feed) = (rows.as_flattened()[1..3 * n - 1].to_vec(), rows[0][0]);
    Problem::sparse(
        vec![0.0; n],
        |i| (i.max(1) - 1..n.min(i + 2)).collect(),
        move |t, x, dx| {
            dx[0] = feed * source(t).0 + rows[0][1] * x[0] + rows[0][2] * x[1];
            for ((dx, x), row) in dx[1..].iter_mut().zip(x.windows(3)).zip(&rows[1..]) {
                *dx = row[0] * x[0] + row[1] * x[1] + row[2] * x[2];
            }
            dx[n - 1] = rows[n - 1][0] * x[n - 2] + rows[n - 1][1] * x[n - 1];
        },
        move |t, _, values, by_time| {
            values.copy_from_slice(&entries);
            by_time[0] = feed * source(t).1;
        },
    )
    .linear()
}

/// An RC ladder of unit time constant on a unit step.
pub fn ladder(n: usize) -> Problem {
    let rate = (n * n) as f64;
    chain(n, |i| [rate, if i + 1 == n { -rate } else { -2.0 * rate }, rate], |_| (1.0, 0.0))
}

/// The ladder's last state, as a sum of its eigenmodes.
pub fn ladder_tip(n: usize, t: f64) -> f64 {
    let mode = |k: usize| {
        let (n, angle) = (n as f64, (2 * k + 1) as f64 * std::f64::consts::PI / (2 * n + 1) as f64);
        let rate = (2.0 * n * (angle / 2.0).sin()).powi(2);
        2.0 / ((2.0 * n + 1.0) * (angle / 2.0).tan()) * (n * angle).sin() * (-rate * t).exp()
    };
    1.0 - (0..n).map(mode).sum::<f64>()
}

pub fn pulse(t: f64) -> f64 {
    (-((t - 0.3) / 0.05).powi(2)).exp()
}

/// A lossless line of unit delay and impedance, as currents and voltages in turn, with a load of 2.
pub fn line(sections: usize) -> Problem {
    let (n, rate) = (2 * sections, sections as f64);
    let source = |t| (pulse(t), -800.0 * (t - 0.3) * pulse(t));
    chain(n, |i| [rate, if i + 1 == n { -0.5 * rate } else { 0.0 }, -rate], source).forced()
}
