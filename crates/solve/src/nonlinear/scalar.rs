//! Solves one equation in one unknown.
//!
//! Method: Newton's, with steps that double while progress is slow. A change of sign, or the edge of the domain, gives
//! a bracket that Newton steps and bisection of the exponent narrow. Where that fails, a scan outward from the start
//! looks for other brackets.
//!
//! Limit: a root at which the sign does not change is found only if Newton's method leads to it.

use super::{CLOSE, Effort, ROUNDING, Residuals, SETTLED, Shape, Unsolved};

/// Progress is fast when a step shrinks the residual to this fraction.
const FAST: f64 = 0.125;
/// A residual this small beside its terms counts as a root where the unknown has no digits left to improve it.
const STEEP: f64 = 1e-7;

pub struct OneUnknown {
    shape: Shape,
    /// Whether the Jacobian's pattern has its one entry.
    has_slope: bool,
    /// Of a constant equation, once known; else NaN.
    slope: f64,
}

/// `r` is NaN where the equation is undefined.
#[derive(Clone, Copy)]
struct Point {
    z: f64,
    r: f64,
}

impl Point {
    fn is_defined(self) -> bool {
        !self.r.is_nan()
    }

    /// Whether both are defined and on the same side of zero.
    fn agrees_with(self, other: Point) -> bool {
        (self.r > 0.0 && other.r > 0.0) || (self.r < 0.0 && other.r < 0.0)
    }
}

struct Search<'a> {
    system: &'a mut dyn Residuals,
    has_slope: bool,
    /// The system's current point.
    current: f64,
    evaluations_left: i32,
    was_defined: bool,
}

impl OneUnknown {
    pub fn new(shape: Shape, has_slope: bool) -> Self {
        OneUnknown { shape, has_slope, slope: f64::NAN }
    }

    pub fn solve(&mut self, system: &mut dyn Residuals, start: f64, effort: Effort) -> Result<f64, Unsolved> {
        let start = if start.is_finite() { start } else { 0.0 };
        let evaluations_left = if effort == Effort::Quick { 200 } else { 20_000 };
        let mut search =
            Search { system, has_slope: self.has_slope, current: f64::NAN, evaluations_left, was_defined: false };
        if self.shape != Shape::Nonlinear {
            return self.solve_linear(&mut search, start);
        }
        let start = search.at(start);
        let Some(root) = search.descend(start).or_else(|| search.scan(start, effort)) else {
            return Err(if search.was_defined { Unsolved::NoConvergence } else { Unsolved::Undefined });
        };
        search.return_to(root);
        Ok(root)
    }

    /// Starts from zero, so that the result carries no rounding error of the last one.
    fn solve_linear(&mut self, search: &mut Search, start: f64) -> Result<f64, Unsolved> {
        let origin = search.at(0.0);
        if !origin.is_defined() {
            return Err(Unsolved::Undefined);
        }
        if self.shape == Shape::Linear || self.slope.is_nan() {
            self.slope = search.slope(origin);
        }
        let root = 0.0 - origin.r / self.slope;
        if root.is_finite() && self.slope.is_finite() {
            return if search.at(root).is_defined() { Ok(root) } else { Err(Unsolved::Undefined) };
        }
        let start = search.at(start);
        if search.is_within(start, ROUNDING) { Ok(start.z) } else { Err(Unsolved::Singular) }
    }
}

impl Search<'_> {
    #[inline]
    fn at(&mut self, z: f64) -> Point {
        self.evaluations_left -= 1;
        self.current = z;
        let mut r = [0.0];
        let is_defined = z.is_finite() && self.system.residuals(&[z], &mut r).is_ok() && r[0].is_finite();
        self.was_defined |= is_defined;
        Point { z, r: if is_defined { r[0] } else { f64::NAN } }
    }

    #[inline]
    fn return_to(&mut self, z: f64) {
        if self.current != z {
            self.at(z);
        }
    }

    #[inline]
    fn slope(&mut self, point: Point) -> f64 {
        self.return_to(point.z);
        let mut slope = [0.0];
        self.system.jacobian(&mut slope[..usize::from(self.has_slope)]);
        slope[0]
    }

    /// Whether the residual is at most `fraction` of its terms.
    fn is_within(&mut self, point: Point, fraction: f64) -> bool {
        if point.r == 0.0 || !point.is_defined() {
            return point.r == 0.0;
        }
        self.return_to(point.z);
        let mut terms = [0.0];
        self.system.magnitudes(&mut terms);
        terms[0].is_finite() && point.r.abs() <= fraction * terms[0]
    }

    /// Newton's method while the residual falls. Hands over to `narrow` once a step overshoots and progress is slow.
    fn descend(&mut self, mut here: Point) -> Option<f64> {
        let (mut stretch, mut was_fast) = (1.0, false);
        for _ in 0..100 {
            if here.r == 0.0 {
                return Some(here.z);
            }
            if !here.is_defined() || self.evaluations_left <= 0 {
                return None;
            }
            let slope = self.slope(here);
            let mut step = -here.r / slope;
            if !step.is_finite() || step == 0.0 {
                return self.is_within(here, ROUNDING).then_some(here.z);
            }
            let resolution = SETTLED * here.z.abs();
            let is_stuck = step.abs() <= resolution;
            if is_stuck {
                // The step is also tiny beside a pole, but there the residual is as large as its terms.
                if was_fast || self.is_within(here, STEEP) {
                    return Some(here.z);
                }
                step = resolution.copysign(step);
            }
            let mut next = self.at(here.z + stretch * step);
            was_fast = !is_stuck && next.r.abs() <= FAST * here.r.abs();
            // A stretched step down an exponential is fast and yet far from enough, so it stretches further.
            if was_fast && stretch == 1.0 {
                if step.abs() <= CLOSE * next.z.abs() && next.r.abs() <= SETTLED * (next.z * slope).abs() {
                    return Some(next.z);
                }
                here = next;
                continue;
            }
            if self.is_within(next, ROUNDING) {
                return Some(next.z);
            }
            let mut fraction = 0.5;
            while next.agrees_with(here) && next.r.abs() > here.r.abs() {
                if fraction < 1e-9 {
                    return self.is_within(here, 1e3 * ROUNDING).then_some(here.z);
                }
                next = self.at(here.z + fraction * step);
                (fraction, stretch) = (fraction / 4.0, 0.5);
            }
            if !next.agrees_with(here) {
                return self.narrow(here, next);
            }
            (here, stretch, was_fast) = (next, 2.0 * stretch, false);
        }
        None
    }

    /// Finds a root between `near`, which is defined, and `far`, which has the other sign or is undefined.
    fn narrow(&mut self, mut near: Point, mut far: Point) -> Option<f64> {
        far.z = far.z.clamp(-f64::MAX, f64::MAX);
        let (mut trusts_newton, mut towards_zero) = (true, 0.5);
        loop {
            let (best, other) = if far.r.abs() < near.r.abs() { (far, near) } else { (near, far) };
            if best.r == 0.0 {
                return Some(best.z);
            }
            if self.evaluations_left <= 0 {
                return None;
            }
            let is_inside = |z: f64| near.z.min(far.z) < z && z < near.z.max(far.z);
            let step = if trusts_newton { self.step_towards(best, other) } else { f64::NAN };
            if step.abs() <= SETTLED * best.z.abs() && (far.is_defined() || self.is_within(best, STEEP)) {
                return Some(best.z);
            }
            let is_newton = is_inside(best.z + step);
            let z = if is_newton { best.z + step } else { between(near.z, far.z, &mut towards_zero) };
            if !is_inside(z) {
                return self.judge_neighbours(best, other);
            }
            let next = self.at(z);
            let is_fast = next.r.abs() <= FAST * best.r.abs();
            if !is_fast && self.is_within(next, ROUNDING) {
                return Some(z);
            }
            trusts_newton = is_fast || (!is_newton && next.r.abs() < best.r.abs());
            *(if next.agrees_with(near) { &mut near } else { &mut far }) = next;
        }
    }

    /// Newton's step if it points at `other`, else NaN. Beside a pole it points away.
    fn step_towards(&mut self, point: Point, other: Point) -> f64 {
        let step = -point.r / self.slope(point);
        if step != 0.0 && (step > 0.0) == (other.z > point.z) { step } else { f64::NAN }
    }

    /// Tells a root between neighbouring numbers from a pole, a jump and the bare edge of the domain.
    fn judge_neighbours(&mut self, best: Point, other: Point) -> Option<f64> {
        let reach = SETTLED * best.z.abs() + f64::MIN_POSITIVE;
        let is_root = self.is_within(best, STEEP)
            || (other.is_defined()
                && (self.step_towards(best, other).abs() <= reach || self.step_towards(other, best).abs() <= reach));
        is_root.then_some(best.z)
    }

    /// Walks out both ways at growing distances. The nearest root tends to come first.
    #[cold]
    fn scan(&mut self, start: Point, effort: Effort) -> Option<f64> {
        if start.z != 0.0 && !start.is_defined() {
            let origin = self.at(0.0);
            if let Some(root) = self.descend(origin) {
                return Some(root);
            }
        }
        let unit = if start.z == 0.0 { 1.0 } else { start.z.abs() };
        let coarse = self.walk(start, unit / 4096.0, 8.0, false);
        if coarse.is_some() || effort == Effort::Quick {
            return coarse;
        }
        let origin = self.at(0.0);
        let plans = [(start, unit * 1e-15, 1.3, false), (origin, 1e-15, 1.3, false), (origin, 1e-6, 2.7, true)];
        plans.into_iter().find_map(|(centre, distance, ratio, descends)| self.walk(centre, distance, ratio, descends))
    }

    fn walk(&mut self, start: Point, mut distance: f64, mut ratio: f64, descends_everywhere: bool) -> Option<f64> {
        let mut ends = [start; 2];
        while distance.is_finite() && self.evaluations_left > 0 {
            for (end, direction) in ends.iter_mut().zip([1.0, -1.0]) {
                let next = self.at(start.z + direction * distance);
                let last = std::mem::replace(end, next);
                let root = match (last.is_defined(), next.is_defined()) {
                    (false, false) => None,
                    (false, true) => self.descend(next).or_else(|| self.narrow(next, last)),
                    _ if !next.agrees_with(last) => self.narrow(last, next),
                    _ if descends_everywhere => self.descend(next),
                    _ => None,
                };
                if root.is_some() {
                    return root;
                }
            }
            // Hurries through sizes that no quantity is likely to have.
            if distance > 1e12 * start.z.abs().max(1.0) {
                ratio *= 2.0;
            }
            distance = if distance < 1e-30 { distance.sqrt().clamp(1e-150, 1e-30) } else { distance * ratio };
        }
        None
    }
}

/// A point that splits the interval evenly by sign, then by exponent, then by value.
///
/// From zero, where the exponent has no lower end, it goes by `towards_zero`, which squares with each use.
fn between(a: f64, b: f64, towards_zero: &mut f64) -> f64 {
    let (small, large) = if a.abs() < b.abs() { (a, b) } else { (b, a) };
    if small == 0.0 {
        let z = large * *towards_zero;
        *towards_zero *= *towards_zero;
        if z == 0.0 { f64::from_bits(1).copysign(large) } else { z }
    } else if (small < 0.0) != (large < 0.0) {
        0.0
    } else if large.abs() > 4.0 * small.abs() {
        (small.abs().sqrt() * large.abs().sqrt()).copysign(large)
    } else {
        small + 0.5 * (large - small)
    }
}
