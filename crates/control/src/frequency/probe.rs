//! One point of a response, with its slope and its trustworthiness, and what happens between two such points.

use std::f64::consts::PI;

use super::pencil::Pencil;
use super::wrapped;
use crate::{Complex, System};

/// Beyond these gains the states have probably underflowed or overflowed.
const GAINS: std::ops::Range<f64> = 1e-250..1e250;
/// A point is lost if disturbing the system moves it by more than this share.
const MOST_NOISE: f64 = 3e-3;
/// How far a straight line between two points may be from the curve: 0.04 dB, or 0.3°.
const SAG: f64 = 0.005;
/// A relative width that no plot resolves.
pub const HAIRLINE: f64 = 1e-3;

#[derive(Clone, Copy, Debug)]
pub struct Point {
    pub frequency: f64,
    /// `ln G`.
    pub log: Complex,
    /// `d ln G / d ln s`.
    pub slope: Complex,
    /// A generous estimate of the error of `log`.
    pub noise: f64,
}

pub struct Probe {
    exact: Pencil,
    disturbed: Pencil,
    pairs: usize,
}

impl Probe {
    pub fn new(system: &System) -> Self {
        let pairs = system.inputs * system.outputs;
        Self { exact: Pencil::new(system.clone()), disturbed: Pencil::new(system.disturbed()), pairs }
    }

    pub fn cost(&self) -> f64 {
        self.exact.cost()
    }

    /// A point for each pair, unless its response is zero, infinite, or (if `is_checked`) lost in rounding.
    pub fn at(&mut self, s: Complex, is_checked: bool) -> Vec<Option<Point>> {
        let Ok(found) = self.exact.at(s) else { return vec![None; self.pairs] };
        let disturbed = if is_checked { self.disturbed.at(s).ok() } else { None };
        let point = |(pair, &[value, slope]): (usize, &[Complex; 2])| {
            let noise = disturbed.as_ref().map_or(0.0, |other| (other[pair][0] - value).norm() / value.norm());
            let point = Point { frequency: s.im, log: value.ln(), slope: s * slope.fdiv(value), noise: noise + 1e-11 };
            (GAINS.contains(&value.norm()) && point.slope.is_finite() && noise <= MOST_NOISE).then_some(point)
        };
        found.iter().enumerate().map(point).collect()
    }
}

impl Point {
    /// How far the slope is from that of a power of `s`.
    pub fn bend(&self) -> f64 {
        (self.slope - self.slope.re.round()).norm()
    }

    /// The distance to a later point, in the logarithm of the frequency.
    pub fn width(&self, next: &Self) -> f64 {
        (next.frequency / self.frequency).ln()
    }

    /// The change of `log` up to the next point that the slopes foretell.
    fn trend(&self, next: &Self) -> Complex {
        (self.slope + next.slope) * (0.5 * self.width(next))
    }

    /// Whether the curve up to the next point is nearly straight, so that it hides no turn of the phase.
    pub fn leads_to(&self, next: &Self) -> bool {
        let width = self.width(next);
        let (sag, miss) = ((next.slope - self.slope) * (width / 8.0), next.log - self.log - self.trend(next));
        // The flanks of an undamped resonance need not be drawn well.
        let is_flank = width < HAIRLINE && self.slope.re * next.slope.re > 0.0;
        let slack = if is_flank { 40.0 } else { 1.0 };
        let is_within = |error: Complex| error.re.abs() <= slack * SAG && wrapped(error.im).abs() <= SAG;
        sag.im.abs() <= SAG && is_within(sag) && is_within(0.25 * Complex::new(miss.re, wrapped(miss.im)))
    }

    /// The order of a pole on the axis just before the next point, which is negative for a zero.
    pub fn jump_to(&self, next: &Self) -> Option<i32> {
        let order = self.width(next) / (1.0 / self.slope.re - 1.0 / next.slope.re);
        let is_root = self.slope.re * next.slope.re < 0.0 && order.abs() > 0.5 && (order - order.round()).abs() < 0.2;
        (is_root && self.width(next) < 10.0 * HAIRLINE).then_some(order.round() as i32)
    }

    /// The next point, with the phase that continues this one's. A root on the axis counts as slightly damped.
    pub fn continued(&self, next: Self) -> Self {
        // Inside a resonance that is too narrow to resolve, the slopes tell only which way the phase turns.
        let most = if self.width(&next) < HAIRLINE * HAIRLINE { 0.5 * PI } else { f64::INFINITY };
        let turn = self.jump_to(&next).map_or(self.trend(&next).im.clamp(-most, most), |order| -PI * f64::from(order));
        next.near(self.log.im + turn)
    }

    /// With whole turns added to bring the phase near to this one.
    pub fn near(mut self, phase: f64) -> Self {
        self.log.im += 2.0 * PI * ((phase - self.log.im) / (2.0 * PI)).round();
        self
    }
}
