//! The response of a small system, by the matrix exponential.

use halfarrow_solve::ode::Propagator;

use super::{HUGE, Motion, Trace};
use crate::rates::values;
use crate::{Complex, Noisy};

/// How far a mode may turn or decay between two times of a trace.
const STRIDE: f64 = 0.2;
/// After so many time constants a mode has died.
const LIFE: f64 = 16.0;
/// The multiplications that a trace may take.
const WORK: usize = 200_000_000;

pub struct Exact {
    /// By columns.
    a: Vec<f64>,
    c: Vec<f64>,
    motion: Motion,
    pub poles: Vec<Complex>,
}

impl Exact {
    pub fn new([a, c]: [Vec<Vec<Noisy>>; 2], motion: Motion, poles: Vec<Complex>) -> Self {
        let a = (0..a.len()).flat_map(|column| a.iter().map(move |row| row[column].value)).collect();
        Self { a, c: values(&c[0]), motion, poles }
    }

    /// The output at the start, after `count` intervals, and after the `rest`.
    pub fn sampled(&self, interval: f64, count: usize, rest: Option<f64>) -> Vec<f64> {
        self.after(interval, std::iter::repeat_n(interval, count).chain(rest))
    }

    pub fn traced(&self, stop: f64) -> Trace {
        let most = (WORK / self.a.len()).min(400_000);
        let (mut trace, mut steps) = (Trace { times: vec![0.0], ..Trace::default() }, Vec::new());
        // Shares of the stop that are powers of two add up exactly, and take one product each.
        let mut done: f64 = 0.0;
        while done < 1.0 {
            let alive = self.poles.iter().filter(|pole| pole.re * done * stop > -LIFE);
            let fastest = alive.map(|pole| pole.re.abs().max(pole.im.abs())).fold(0.0, f64::max);
            let wanted = (STRIDE / (fastest * stop)).clamp(1e-30_f64.max(1e-12 * done), 1.0 / 512.0);
            let least = if steps.len() < most / 2 { 0.0 } else { 2.0 / most as f64 };
            trace.is_coarse |= wanted < least;
            let share = wanted.max(least).log2().floor().exp2().min(1.0 - done);
            done += share;
            steps.push(share * stop);
            trace.times.push(done * stop);
        }
        trace.values = self.after(stop, steps.into_iter());
        trace
    }

    /// The output at any time up to `longest`.
    pub fn evaluator(&self, longest: f64) -> impl FnMut(f64) -> f64 {
        let mut propagator = self.propagator(longest);
        move |time| self.advance(&mut propagator, &mut self.motion.start.clone(), time)
    }

    /// The output at the start and after each step, until it overflows.
    fn after(&self, longest: f64, steps: impl Iterator<Item = f64>) -> Vec<f64> {
        let (mut propagator, mut states) = (self.propagator(longest), self.motion.start.clone());
        let values = std::iter::once(0.0).chain(steps).map(|step| self.advance(&mut propagator, &mut states, step));
        values.take_while(|value| value.abs() < HUGE).collect()
    }

    fn propagator(&self, longest: f64) -> Propagator {
        Propagator::new(self.c.len(), self.a.clone(), longest, 1)
    }

    fn advance(&self, propagator: &mut Propagator, states: &mut [f64], step: f64) -> f64 {
        if step > 0.0 {
            propagator.advance(states, &mut self.motion.forcing.clone(), 1.0, step, 0.0);
        }
        self.motion.offset + self.c.iter().zip(states).map(|(c, state)| c * *state).sum::<f64>()
    }
}
