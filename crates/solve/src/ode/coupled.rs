//! Integrates `x' = F(t, x, z)`, `0 = G(t, x, z)` for `x` and `z` together.
//!
//! This is for problems in which `x` does not determine `z`, or only far below rounding: a coil's current says nothing
//! of the voltage across the diode that blocks it. An implicit step still does. The problem is given as an [`Ode`]
//! whose states are `x` and then `z`, whose rates are `F` and then `G`, and whose Jacobian has no extra unknowns.
//!
//! Method: BDF of orders 1 to 5 with variable coefficients, and a full Newton iteration in every step, which makes it
//! robust and slow. The error of `z` counts less in very short steps, so that `z` may jump.

use std::collections::VecDeque;

use super::implicit_step::{Implicit, ImplicitStep};
use super::track::{Problem, Scheme, Setback, Track};
use super::{Method, Ode, Options, StepError};
use crate::nonlinear::Effort;

const HIGHEST_ORDER: usize = 5;
/// The step grows by these factors or not at all, since each change shows in `z` as a small jump.
const GROWTH: [f64; 2] = [1.5, 2.5];
/// The share of the tolerance that one step may use.
const SHARE: f64 = 0.1;
/// In steps shorter than this share of the run, the error of `z` counts by the square of their length.
const JUMP_SCALE: f64 = 1e-5;
/// `z` may be a difference quotient of `x`, and so has fewer digits. Its errors do not add up from step to step.
const TIGHTEST_FOR_Z: f64 = 1e-7;
const SHARE_FOR_Z: f64 = 3.0;
/// In steps shorter than this share of the time, the absolute tolerance eases, or no step could cross a kink in `x`.
const KINK_SCALE: f64 = 1e-10;

pub struct Coupled {
    step: ImplicitStep,
    differential: usize,
    rtol: f64,
    atol: Vec<f64>,
    peaks: Vec<f64>,
    /// Accepted points, newest first.
    past: VecDeque<(f64, Vec<f64>)>,
    /// The order to try next, the steps taken with it and with their length, and the order of the last step.
    order: usize,
    steps_at_order: usize,
    last_order: usize,
    base: Vec<f64>,
    error: Vec<f64>,
}

impl Coupled {
    pub fn new(ode: &mut dyn Ode, options: &Options, differential: usize) -> Self {
        let zeros = vec![0.0; ode.states()];
        Self {
            step: ImplicitStep::new(ode, differential),
            differential,
            rtol: options.rtol,
            atol: options.atol.clone(),
            peaks: zeros.clone(),
            past: VecDeque::new(),
            order: 1,
            steps_at_order: 0,
            last_order: 1,
            base: zeros.clone(),
            error: zeros,
        }
    }

    /// The weight of the past point `j` in the polynomial through the newest `count`, at `time`.
    fn weight(&self, j: usize, count: usize, time: f64) -> f64 {
        let own = self.past[j].0;
        (0..count).filter(|&m| m != j).map(|m| (time - self.past[m].0) / (own - self.past[m].0)).product()
    }

    /// The newest point plus the weighted differences to it, which keeps a constant exact.
    fn blend(&self, count: usize, weight: impl Fn(usize) -> f64, out: &mut [f64]) {
        let newest = &self.past[0].1;
        out.fill(0.0);
        for j in 1..count {
            let weight = weight(j);
            (out.iter_mut().zip(newest).zip(&self.past[j].1))
                .for_each(|((sum, new), old)| *sum += weight * (old - new));
        }
        out.iter_mut().zip(newest).for_each(|(sum, new)| *sum += new);
    }

    /// The error, in tolerances, that a step to `y` at `end` has at an order.
    fn estimate(&mut self, order: usize, end: f64, y: &[f64], span: f64) -> f64 {
        let count = (order + 1).min(self.past.len());
        let mut error = std::mem::take(&mut self.error);
        self.blend(count, |j| self.weight(j, count, end), &mut error);
        let length = end - self.past[0].0;
        let factor = length / (end - self.past[count - 1].0);
        let ease = (KINK_SCALE * end / length).clamp(1.0, 1e4);
        let jump_weight = (length / (JUMP_SCALE * span)).min(1.0).powi(2);
        let mut largest = 0.0f64;
        for (k, (error, &value)) in error.iter_mut().zip(y).enumerate() {
            let size = value.abs().max(self.past[0].1[k].abs());
            let (weight, relative) = match k < self.differential {
                true => (1.0 / SHARE, self.rtol * size),
                false => (jump_weight / SHARE_FOR_Z, self.rtol.max(TIGHTEST_FOR_Z) * size.max(1e-2 * self.peaks[k])),
            };
            *error = factor * weight * (value - *error);
            largest = largest.max(error.abs() / (relative + ease * self.atol[k]));
        }
        self.error = error;
        largest
    }

    /// Picks the order that allows the longest next step, and returns that step's growth.
    fn review_order(&mut self, error: f64, end: f64, y: &[f64], span: f64) -> f64 {
        let present = self.order;
        if self.steps_at_order <= present {
            return 1.0;
        }
        let growth = |order: usize, error: f64| 0.7 * error.max(1e-12).powf(-1.0 / (order + 1) as f64);
        let mut best = growth(present, error);
        let may_rise = present < HIGHEST_ORDER && self.past.len() > present + 1;
        for order in [(present > 1).then(|| present - 1), may_rise.then(|| present + 1)].into_iter().flatten() {
            let its = growth(order, self.estimate(order, end, y, span));
            if its > 1.1 * best && best < GROWTH[1] {
                (self.order, self.steps_at_order, best) = (order, 0, its);
            }
        }
        if best < GROWTH[0] {
            return 1.0;
        }
        self.steps_at_order = 0;
        best.min(GROWTH[1])
    }
}

impl Scheme for Coupled {
    fn restart(&mut self) {
        self.past.clear();
        (self.order, self.steps_at_order) = (1, 0);
    }

    fn step(&mut self, track: &mut Track, problem: &mut Problem, limit: f64) -> Result<(), StepError> {
        if self.past.is_empty() {
            self.past.push_back((track.time, track.x.clone()));
            track.proposal = 1e-3 * JUMP_SCALE * track.span;
        }
        loop {
            let stride = track.plan(limit);
            let (order, end) = (self.order, stride.end);
            let length = (0..order).map(|j| (end - self.past[j].0).recip()).sum::<f64>().recip();
            let mut base = std::mem::take(&mut self.base);
            self.blend(order, |j| length * self.weight(j, order, end) / (end - self.past[j].0), &mut base);
            self.base = base;
            // An extrapolated `z` could be far up an exponential.
            track.other.copy_from_slice(&track.x);
            let effort = if track.retries < 3 { Effort::Quick } else { Effort::Thorough };
            match self.step.solve(
                problem.ode,
                Implicit { time: end, length, base: &self.base },
                &mut track.other,
                effort,
            ) {
                Ok(work) => {
                    problem.work.evaluations += work.evaluations;
                    problem.work.jacobians += work.jacobians;
                    problem.work.factorisations += work.jacobians;
                }
                Err(_) => {
                    (self.order, self.steps_at_order) = (1, 0);
                    track.retreat(stride, Setback::Undefined, &self.error)?;
                    continue;
                }
            }
            let error = self.estimate(order, end, &track.other, track.span);
            if error > 1.0 {
                track.reject(stride, (0.7 * error.powf(-1.0 / (order + 1) as f64)).max(0.1), &self.error)?;
                self.steps_at_order = 0;
                self.order = match track.retries {
                    1 => order,
                    2 => 1.max(order - 1),
                    _ => 1,
                };
                continue;
            }
            (self.last_order, self.steps_at_order) = (order, self.steps_at_order + 1);
            let growth = self.review_order(error, end, &track.other, track.span);
            track.accept(stride, growth);
            // After a step that a limit cut short, too, the next may grow only so much.
            track.proposal = track.proposal.min(GROWTH[1] * stride.length);
            if stride.length > JUMP_SCALE * track.span {
                self.peaks.iter_mut().zip(&track.x).for_each(|(peak, value)| *peak = peak.max(value.abs()));
            }
            let mut newest =
                if self.past.len() > HIGHEST_ORDER { self.past.pop_back() } else { None }.unwrap_or_default();
            newest.0 = end;
            newest.1.clone_from(&track.x);
            self.past.push_front(newest);
            return Ok(());
        }
    }

    fn interpolate(&mut self, _: &Track, t: f64, _: Option<&[u32]>, x: &mut [f64]) {
        let count = self.last_order + 1;
        self.blend(count, |j| self.weight(j, count, t), x);
    }

    fn method(&self) -> Method {
        Method::Bdf
    }
}
