//! Steps `x' = A x + b(t)` with the matrix exponential.
//!
//! With a constant `b` the solution is exact but for rounding, at the ends of steps and between them. Otherwise `b`
//! is replaced by a polynomial of degree 5 through Chebyshev points, and the step is halved until the response to
//! what that misses is within the tolerance. Steps are the output interval over a power of two, and end on their own
//! multiples. Propagators are kept for the matrices used most recently. Where events keep the steps short, a Taylor
//! series takes their place.
//!
//! Limit: the matrices are dense, so time grows with the cube of the number of states.

use super::propagator::Propagator;
use super::series::{self, Series};
use super::track::{Problem, Scheme, Setback, Stride, Track};
use super::vector::accumulate;
use super::{Method, Options, StepError};
use crate::Undefined;
use crate::linear::{Lu, Pattern};

pub const MOST_STATES: usize = 400;
const CACHE_BYTES: usize = 64 << 20;
const CACHE_ENTRIES: usize = 64;
const NODES: [f64; 6] = [0.0, 0.09549150281252627, 0.3454915028125263, 0.6545084971874737, 0.9045084971874737, 1.0];
/// Where the polynomial is compared with the forcing: near two of its largest errors, and not symmetric.
const CHECKS: [f64; 2] = [0.21, 0.52];
/// Local errors are held to this share of the tolerance.
const SHARE: f64 = 0.3;
const MOST_RADIANS: f64 = 1e6;

/// One matrix that the problem has had.
struct Mode {
    values: Vec<f64>,
    is_forced: bool,
    propagator: Propagator,
    /// Found only if the driver looks for events.
    eigenvalues: Vec<(f64, f64)>,
}

pub struct Exact {
    /// The most recently used first.
    modes: Vec<Mode>,
    /// When the first of them took over, or `None` after a restart.
    since: Option<f64>,
    is_watched: bool,
    longest: f64,
    /// The step that the forcing allows: `longest` over a power of two.
    spacing: f64,
    values: Vec<f64>,
    /// The forcing over the last step, by powers of the fraction of the step.
    forcing: Vec<f64>,
    spent_forcing: Vec<f64>,
    zero: Vec<f64>,
    defect: Vec<f64>,
    response: Vec<f64>,
    series: Series,
    /// Whether that holds the last step.
    is_series: bool,
    restarts: u64,
    misses: u64,
}

/// `F_x - F_z G_z^-1 G_x`, dense and by columns.
fn state_matrix(states: usize, pattern: &Pattern, values: &[f64]) -> Result<Vec<f64>, Undefined> {
    let row = |i: usize| {
        let entries = pattern.starts[i] as usize..pattern.starts[i + 1] as usize;
        entries.map(|entry| (pattern.columns[entry] as usize, values[entry]))
    };
    let mut matrix = vec![0.0; states * states];
    for i in 0..states {
        row(i).filter(|&(j, _)| j < states).for_each(|(j, value)| matrix[j * states + i] = value);
    }
    if pattern.size() > states {
        let (mut inner, mut inner_values) = (Pattern { starts: vec![0], columns: Vec::new() }, Vec::new());
        let mut coupling = vec![Vec::new(); states];
        for i in states..pattern.size() {
            for (j, value) in row(i) {
                if j < states {
                    coupling[j].push((i - states, value));
                } else {
                    inner.columns.push((j - states) as u32);
                    inner_values.push(value);
                }
            }
            inner.starts.push(inner.columns.len() as u32);
        }
        let mut lu = Lu::new(&inner, 0);
        lu.factor(0.0, &inner_values).map_err(|_| Undefined)?;
        let mut z = vec![0.0; inner.size()];
        for (column, entries) in matrix.chunks_exact_mut(states).zip(coupling) {
            z.fill(0.0);
            entries.into_iter().for_each(|(i, value)| z[i] = value);
            lu.solve(&mut z);
            for (i, entry) in column.iter_mut().enumerate() {
                *entry += row(i).filter(|&(j, _)| j >= states).map(|(j, value)| value * z[j - states]).sum::<f64>();
            }
        }
    }
    if matrix.iter().map(|entry| entry.abs()).sum::<f64>().is_finite() { Ok(matrix) } else { Err(Undefined) }
}

impl Exact {
    pub fn new(states: usize, options: &Options) -> Self {
        let lengths = [options.interval, options.span];
        let mut longest = lengths.into_iter().filter(|&h| h > 0.0 && h.is_finite()).reduce(f64::min).unwrap_or(1.0);
        while longest < 1e-9 * options.span.min(f64::MAX) {
            longest *= 2.0;
        }
        Self {
            modes: Vec::new(),
            since: None,
            is_watched: options.watched,
            longest,
            spacing: longest,
            values: Vec::new(),
            forcing: vec![0.0; NODES.len() * states],
            spent_forcing: vec![0.0; NODES.len() * states],
            zero: vec![0.0; states],
            defect: vec![0.0; states],
            response: vec![0.0; states],
            series: Series::default(),
            is_series: false,
            restarts: 0,
            misses: 0,
        }
    }

    /// Whether most events bring a matrix that is not in the cache.
    pub fn is_thrashing(&self) -> bool {
        self.misses > CACHE_ENTRIES as u64 && 2 * self.misses > self.restarts
    }

    /// Whether following an oscillation that may not even be excited would take millions of steps.
    pub fn is_crawling(&self, track: &Track) -> bool {
        let age = self.since.map(|since| track.time - since).filter(|_| !self.modes.is_empty());
        age.is_some_and(|age| {
            let lasting =
                |&(re, im): &(f64, f64)| im * (track.span - track.time).min(30.0 / -re.min(-0.0) - age) > MOST_RADIANS;
            self.modes[0].eigenvalues.iter().any(|mode| lasting(mode) && mode.1 * age > 1e-3 * MOST_RADIANS)
        })
    }

    /// Takes the step by a series, if it is short enough.
    fn try_series(&mut self, track: &mut Track, bound: f64, limit: f64) -> bool {
        let Mode { is_forced, propagator, .. } = &self.modes[0];
        let end = if limit - track.time <= 1.25 * bound { limit } else { track.time + bound };
        let stride = Stride::between(track.time, end);
        // Unless events cut it short, a step on the grid is one product.
        let is_cut = self.is_watched || (end == limit && stride.length < self.spacing);
        if *is_forced || !is_cut || stride.length * propagator.norm > series::REACH || stride.length <= 0.0 {
            return false;
        }
        self.series.expand(&propagator.matrix, propagator.norm, &track.x, &self.forcing, stride.length);
        self.series.sum(1.0, &mut track.other);
        let is_finite = track.other.iter().all(|x| x.is_finite());
        if is_finite {
            track.other.iter_mut().filter(|x| x.abs() < 1e-250).for_each(|x| *x = 0.0);
            track.accept(stride, 1.0);
        }
        is_finite
    }

    /// Puts the present matrix first in the cache.
    fn enter_mode(&mut self, track: &Track, problem: &mut Problem) -> Result<(), Undefined> {
        let (n, is_forced) = (track.x.len(), !problem.ode.is_autonomous());
        self.values.resize(problem.ode.pattern().columns.len(), 0.0);
        problem.work.jacobians += 1;
        problem.ode.jacobian(track.time, &track.x, &mut self.values, None)?;
        self.restarts += 1;
        match self.modes.iter().position(|mode| mode.is_forced == is_forced && mode.values.iter().eq(&self.values)) {
            Some(0) => {}
            Some(found) => self.modes[..=found].rotate_right(1),
            None => {
                let matrix = state_matrix(n, problem.ode.pattern(), &self.values)?;
                let propagator = Propagator::new(n, matrix, self.longest, if is_forced { NODES.len() } else { 1 });
                let eigenvalues = if self.is_watched { propagator.eigenvalues() } else { Vec::new() };
                self.modes.insert(0, Mode { values: self.values.clone(), is_forced, propagator, eigenvalues });
                problem.work.factorisations += 1;
                self.misses += 1;
                let mut bytes = 0;
                let fitting = self.modes.iter().take_while(|mode| {
                    bytes += mode.propagator.bytes() + 8 * mode.values.len();
                    bytes <= CACHE_BYTES
                });
                self.modes.truncate(fitting.count().clamp(2, CACHE_ENTRIES));
            }
        }
        if !is_forced {
            problem.rhs(track.time, &self.zero, &mut self.forcing)?;
        }
        Ok(())
    }

    /// The longest step in which a few samples follow every mode that has not died away, `age` after a restart.
    fn followable(&self, age: f64) -> f64 {
        let lasting = self.modes[0].eigenvalues.iter().filter(|(re, _)| re * age > -30.0);
        // A decay is smooth on the scale of its age; an oscillation or a growth never is.
        lasting.map(|&(re, im)| re.abs().recip().max(0.5 * age).min(im.max(re).recip())).fold(f64::MAX, f64::min)
    }

    /// Fits the forcing over the stride.
    fn fit_forcing(&mut self, track: &Track, problem: &mut Problem, stride: Stride) -> Result<(), Undefined> {
        let (n, b) = (track.x.len(), &mut self.forcing);
        for (sample, node) in b.chunks_exact_mut(n).zip(NODES) {
            problem.rhs(stride.at(node), &self.zero, sample)?;
        }
        // Divided differences, then Newton's form multiplied out.
        for level in 1..NODES.len() {
            for j in (level..NODES.len()).rev() {
                let scale = (NODES[j] - NODES[j - level]).recip();
                (j * n..(j + 1) * n).for_each(|i| b[i] = (b[i] - b[i - n]) * scale);
            }
        }
        for level in (1..NODES.len() - 1).rev() {
            (level * n..(NODES.len() - 1) * n).for_each(|i| b[i] -= NODES[level] * b[i + n]);
        }
        Ok(())
    }

    /// The error of the fitted forcing, in tolerances: the response to its defect, were that to last.
    fn forcing_error(&mut self, track: &Track, problem: &mut Problem, stride: Stride) -> Result<f64, Undefined> {
        let (n, mut error) = (track.x.len(), 0.0f64);
        // Two durations, lest one be a whole period of an oscillation.
        for (s, duration) in CHECKS.into_iter().zip([0.5 * stride.length, 0.125 * stride.length]) {
            problem.rhs(stride.at(s), &self.zero, &mut self.defect)?;
            let mut power = 1.0;
            for coefficient in self.forcing.chunks_exact(n) {
                accumulate(&mut self.defect, [(-power, coefficient)]);
                power *= s;
            }
            self.response.fill(0.0);
            self.modes[0].propagator.advance(&mut self.response, &mut self.defect, 1.0, duration, 0.1 * duration);
            error = error.max(track.tolerance.norm(&track.x, &track.other, [(1.0, &self.response)]) / SHARE);
            if error > 1.0 {
                break;
            }
        }
        Ok(error)
    }

    /// Writes the solution at `t`, in a stride that starts at `from`.
    fn propagate(&mut self, from: &[f64], stride: Stride, t: f64, x: &mut [f64]) {
        let mode = &mut self.modes[0];
        let used = if mode.is_forced { self.forcing.len() } else { from.len() };
        let (forcing, length) = (&mut self.spent_forcing[..used], t - stride.start);
        forcing.copy_from_slice(&self.forcing[..used]);
        x.copy_from_slice(from);
        let slack = (2.0 * f64::EPSILON * t.abs()).min(1e-6 * length);
        mode.propagator.advance(x, forcing, stride.length, length, slack);
    }

    fn attempt(&mut self, track: &mut Track, problem: &mut Problem, stride: Stride) -> Result<f64, Undefined> {
        let is_forced = self.modes[0].is_forced;
        if is_forced {
            self.fit_forcing(track, problem, stride)?;
        }
        self.propagate(&track.x, stride, stride.end, &mut track.other);
        if !track.other.iter().all(|x| x.is_finite()) {
            self.response.copy_from_slice(&track.x);
            return Ok(f64::INFINITY);
        }
        track.other.iter_mut().filter(|x| x.abs() < 1e-250).for_each(|x| *x = 0.0);
        if is_forced { self.forcing_error(track, problem, stride) } else { Ok(0.0) }
    }
}

impl Scheme for Exact {
    fn restart(&mut self) {
        self.since = None;
    }

    fn step(&mut self, track: &mut Track, problem: &mut Problem, limit: f64) -> Result<(), StepError> {
        if self.since.is_none() {
            self.enter_mode(track, problem)?;
        }
        let age = track.time - *self.since.get_or_insert(track.time);
        let mut bound = self.followable(age).min(track.longest()).max(track.shortest());
        self.is_series = self.try_series(track, bound.min(self.longest), limit);
        if self.is_series {
            return Ok(());
        }
        loop {
            let mut spacing = self.spacing;
            while spacing > bound * 1.001 {
                spacing *= 0.5;
            }
            let stride = track.plan_on_grid(spacing, limit);
            match self.attempt(track, problem, stride) {
                Ok(error) if error <= 1.0 => {
                    // The error goes as the seventh power of the step.
                    if error < 0.005 && track.retries == 0 && stride.length > 0.9 * self.spacing {
                        self.spacing = self.longest.min(2.0 * self.spacing);
                    }
                    track.accept(stride, 1.0);
                    return Ok(());
                }
                Ok(_) => track.reject(stride, 0.5, &self.response)?,
                Err(Undefined) => track.retreat(stride, Setback::Undefined, &self.response)?,
            }
            bound = (0.7 * stride.length).max(track.shortest());
            while self.spacing > bound && self.spacing > 2.0 * track.shortest() {
                self.spacing *= 0.5;
            }
        }
    }

    fn interpolate(&mut self, track: &Track, t: f64, _only: Option<&[u32]>, x: &mut [f64]) {
        if self.is_series {
            self.series.sum(track.fraction(t), x);
        } else {
            self.propagate(&track.other, Stride::between(track.start, track.time), t, x);
        }
    }

    fn method(&self) -> Method {
        Method::Exact
    }

    fn dense_bytes(&self) -> usize {
        self.modes.iter().map(|mode| mode.propagator.bytes()).sum()
    }
}
