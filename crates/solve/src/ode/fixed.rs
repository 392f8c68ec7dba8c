//! Methods with a fixed step: Euler's, the classical Runge-Kutta method, and one linearly implicit Euler step.
//!
//! Steps end on the multiples of the step, so time does not drift. Nothing controls the error. An explicit step that
//! is unstable ends the run, long before the numbers overflow.

use super::instability::Instability;
use super::linearisation::Linearisation;
use super::track::{Problem, Scheme, Stride, Track};
use super::vector::{combine_onto, combine_some};
use super::{Method, StepError};

/// The stride to take, and its length free of the rounding of time.
fn plan(track: &Track, step: f64, limit: f64) -> Result<(Stride, f64), StepError> {
    if step.is_nan() || step < track.shortest().max(f64::EPSILON * track.span) {
        return Err(StepError::TooSmall { step, state: 0 });
    }
    let stride = track.plan_on_grid(step.min(f64::MAX), limit);
    let is_whole = (stride.length - step).abs() <= (4.0 * f64::EPSILON * stride.end.abs()).min(1e-3 * step);
    Ok((stride, if is_whole { step } else { stride.length }))
}

fn finish(track: &mut Track, stride: Stride) -> Result<(), StepError> {
    if track.tolerance.norm(&track.x, &track.other, [(0.0, &track.x)]) > 0.0 {
        return Err(StepError::Diverged { state: track.other.iter().position(|x| !x.is_finite()).unwrap_or(0) });
    }
    track.tolerance.flush(&mut track.other);
    track.accept(stride, 1.0);
    Ok(())
}

fn interpolate_linearly(track: &Track, t: f64, only: Option<&[u32]>, x: &mut [f64]) {
    let s = track.fraction(t);
    combine_some(x, only, [(s, &track.x), (-s, &track.other), (1.0, &track.other)]);
}

/// Euler's method, or the classical one of order 4 with its continuous extension of order 3.
pub struct Explicit {
    step: f64,
    /// One stage or four.
    k: Vec<Vec<f64>>,
    instability: Instability,
}

impl Explicit {
    pub fn new(states: usize, step: f64, order: usize) -> Self {
        Self { step, k: vec![vec![0.0; states]; order], instability: Instability::new(states, order) }
    }

    fn advance(&mut self, track: &mut Track, problem: &mut Problem, limit: f64) -> Result<(), StepError> {
        let (stride, h) = plan(track, self.step, limit)?;
        if track.x.is_empty() {
            return finish(track, stride);
        }
        problem.rhs(track.time, &track.x, &mut self.k[0])?;
        self.instability.watch(track, problem, &self.k[0], h)?;
        let (x, trial) = (&track.x[..], &mut track.other[..]);
        if let [k1, k2, k3, k4] = &mut self.k[..] {
            combine_onto(trial, x, [(0.5 * h, k1)]);
            problem.rhs(stride.at(0.5), trial, k2)?;
            combine_onto(trial, x, [(0.5 * h, k2)]);
            problem.rhs(stride.at(0.5), trial, k3)?;
            combine_onto(trial, x, [(h, k3)]);
            problem.rhs(stride.end, trial, k4)?;
            combine_onto(trial, x, [(h / 6.0, k1), (h / 3.0, k2), (h / 3.0, k3), (h / 6.0, k4)]);
        } else {
            combine_onto(trial, x, [(h, &self.k[0])]);
        }
        finish(track, stride)
    }
}

impl Scheme for Explicit {
    fn restart(&mut self) {
        self.instability.restart();
    }

    fn step(&mut self, track: &mut Track, problem: &mut Problem, limit: f64) -> Result<(), StepError> {
        self.advance(track, problem, limit)
            .map_err(|error| if error == StepError::Undefined { self.instability.blame(track) } else { error })
    }

    fn interpolate(&mut self, track: &Track, t: f64, only: Option<&[u32]>, x: &mut [f64]) {
        let [k1, k2, k3, k4] = &self.k[..] else { return interpolate_linearly(track, t, only, x) };
        let (s, elapsed) = (track.fraction(t), t - track.start);
        let first = elapsed * (1.0 + s * (2.0 / 3.0 * s - 1.5));
        let (middle, last) = (elapsed * s * (1.0 - 2.0 / 3.0 * s), elapsed * s * (2.0 / 3.0 * s - 0.5));
        combine_some(x, only, [(first, k1), (middle, k2), (middle, k3), (last, k4), (1.0, &track.other)]);
    }

    fn method(&self) -> Method {
        if self.k.len() == 1 { Method::Euler } else { Method::Rk4 }
    }
}

/// `x += h (I - h J)^-1 f(t, x)`, with the Jacobian `J` of each step's start, or of the run's.
pub struct Implicit {
    step: f64,
    keeps_jacobian: bool,
    matrix: Option<Linearisation>,
    change: Vec<f64>,
}

impl Implicit {
    pub fn new(step: f64, keeps_jacobian: bool) -> Self {
        Self { step, keeps_jacobian, matrix: None, change: Vec::new() }
    }
}

impl Scheme for Implicit {
    fn restart(&mut self) {
        if let Some(matrix) = self.matrix.as_mut().filter(|_| !self.keeps_jacobian) {
            matrix.restart();
        }
    }

    fn step(&mut self, track: &mut Track, problem: &mut Problem, limit: f64) -> Result<(), StepError> {
        let (stride, h) = plan(track, self.step, limit)?;
        if track.x.is_empty() {
            return finish(track, stride);
        }
        let matrix = self.matrix.get_or_insert_with(|| Linearisation::new(problem, false));
        self.change.resize(matrix.size, 0.0);
        problem.rhs(track.time, &track.x, &mut self.change)?;
        if !(self.keeps_jacobian && matrix.is_known) {
            matrix.update(problem, track.time, &track.x, &track.tolerance)?;
        }
        matrix.factor_as_is(problem, h.recip()).map_err(|_| StepError::Singular)?;
        matrix.solve(&mut self.change);
        combine_onto(&mut track.other, &track.x, [(1.0, &self.change)]);
        finish(track, stride)
    }

    fn interpolate(&mut self, track: &Track, t: f64, only: Option<&[u32]>, x: &mut [f64]) {
        interpolate_linearly(track, t, only, x);
    }

    fn method(&self) -> Method {
        if self.keeps_jacobian { Method::ImplicitLinear } else { Method::Implicit }
    }
}
