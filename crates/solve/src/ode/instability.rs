//! Tells an unstable explicit fixed step from a solution that really grows.
//!
//! The change of the slope from step to step brings out the fastest mode. Each time it has doubled, two products
//! with the Jacobian give the eigenvalue `λ` behind it. The step is at fault if the method amplifies that mode,
//! `|R(h λ)| > 1`, by more than the true solution does.
//!
//! Limit: the verdict comes once such growth has reached [`TOLERATED`], and only for a mode that has come to dominate.

use super::StepError;
use super::spectrum::{Tangent, dominant_eigenvalue};
use super::track::{Problem, Track};
use super::vector::{Largest, combine};

/// The factor by which a mode may grow falsely.
const TOLERATED: f64 = 8.0;

pub struct Instability {
    order: usize,
    last_rate: Vec<f64>,
    has_last_rate: bool,
    /// The change of slope, and its two products with the Jacobian.
    powers: [Vec<f64>; 3],
    /// The size of the change that prompts the next look.
    alarm: f64,
    steps_since_look: f64,
    /// While the step is under suspicion: the size of the change when that began, and the logarithm of the false
    /// growth since.
    suspicion: Option<(f64, f64)>,
    /// Whether the last look found the mode more than doubling falsely in each step.
    is_violent: bool,
}

/// `ln |R(z)|`, where `R` is the exponential series up to `order`.
fn log_amplification(order: usize, re: f64, im: f64) -> f64 {
    let (mut a, mut b) = (1.0, 0.0);
    for k in (1..=order).rev().map(|k| k as f64) {
        (a, b) = (1.0 + (a * re - b * im) / k, (a * im + b * re) / k);
    }
    f64::hypot(a, b).ln()
}

impl Instability {
    pub fn new(states: usize, order: usize) -> Self {
        Self {
            order,
            last_rate: vec![0.0; states],
            has_last_rate: false,
            powers: std::array::from_fn(|_| vec![0.0; states]),
            alarm: 0.0,
            steps_since_look: 0.0,
            suspicion: None,
            is_violent: false,
        }
    }

    /// A suspicion stands, since frequent events would otherwise hide any growth.
    pub fn restart(&mut self) {
        self.has_last_rate = false;
    }

    /// The error to report when the problem is undefined: a violently unstable step may have led there.
    pub fn blame(&self, track: &Track) -> StepError {
        if self.is_violent {
            StepError::Diverged { state: track.tolerance.worst(&track.x, &self.powers[0]) }
        } else {
            StepError::Undefined
        }
    }

    /// Looks at the accepted point, where the slope is `rate`, before a step of length `h`.
    pub fn watch(&mut self, track: &mut Track, problem: &mut Problem, rate: &[f64], h: f64) -> Result<(), StepError> {
        let mut size = Largest::default();
        let changes = self.powers[0].iter_mut().zip(&mut self.last_rate).zip(rate).zip(&track.tolerance.absolute);
        for (((change, last), &rate), unit) in changes {
            *change = rate - std::mem::replace(last, rate);
            size.include(*change / unit);
        }
        let size = size.get();
        self.steps_since_look += 1.0;
        if !std::mem::replace(&mut self.has_last_rate, true) {
            return Ok(());
        }
        if size <= self.alarm {
            self.alarm = self.alarm.min(2.0 * size);
            return Ok(());
        }
        self.alarm = 2.0 * size;
        let steps = std::mem::take(&mut self.steps_since_look);
        let Some(excess) = self.false_growth(track, problem, rate, h) else { return Ok(()) };
        self.is_violent = excess > std::f64::consts::LN_2;
        self.suspicion = match self.suspicion {
            _ if excess <= 0.0 => None,
            None => Some((size, 0.0)),
            Some((first, growth)) => Some((first, growth + steps * excess)),
        };
        match self.suspicion {
            Some((first, growth)) if size > TOLERATED * first && growth > TOLERATED.ln() => {
                Err(StepError::Diverged { state: track.tolerance.worst(&track.x, &self.powers[0]) })
            }
            _ => Ok(()),
        }
    }

    /// The logarithm of the factor by which one step amplifies the dominant mode beyond its true growth.
    fn false_growth(&mut self, track: &mut Track, problem: &mut Problem, rate: &[f64], h: f64) -> Option<f64> {
        let tolerance = &track.tolerance;
        let mut tangent = Tangent { t: track.time, x: &track.x, rate, tolerance, scratch: &mut track.other };
        for power in 1..3 {
            let (lower, higher) = self.powers.split_at_mut(power);
            combine(&mut higher[0], [(h, &lower[power - 1])]);
            let size = tangent.apply(problem, &mut higher[0]).ok()?;
            higher[0].iter_mut().for_each(|entry| *entry *= size);
        }
        let (re, im) = dominant_eigenvalue([&self.powers[0], &self.powers[1], &self.powers[2]], tolerance)?;
        Some(log_amplification(self.order, re, im) - re.max(0.0)).filter(|excess| !excess.is_nan())
    }
}
