//! Finds when a polynomial first leaves a band.
//!
//! Up to degree 2 that is a formula. Beyond, the polynomial is cut at its stationary points, and Newton's method runs in
//! the first piece that ends outside. No coefficient is dropped for being small, since each has a unit of its own.

use std::array::from_fn;

use super::polynomial::{advanced, value};

/// The last of Newton's steps is taken from a miss below this share, which it about squares.
const NEAR: f64 = 1e-4;
const MOST_ITERATIONS: usize = 100;

/// The least time from zero at which `start + rest[0] t + rest[1] t² + …` is at or beyond `low` or `high`. It is zero if
/// that is so already, and infinite if it never is. `N` is at most 4.
#[inline(always)]
pub fn exit_time<const N: usize>(start: f64, rest: [f64; N], [low, high]: [f64; 2]) -> f64 {
    if !(start > low && start < high) {
        return 0.0;
    }
    match rest[..] {
        [slope] => (if slope < 0.0 { start - low } else { high - start }) / slope.abs(),
        [slope, bend] if bend < 0.0 => parabola(-slope, -bend, [high - start, start - low]),
        [slope, bend] => parabola(slope, bend, [start - low, high - start]),
        _ => piecewise(start, rest, [low, high]),
    }
}

/// For one that opens upwards, with this room below and above. No formula here subtracts like numbers.
#[inline(always)]
fn parabola(slope: f64, bend: f64, [below, above]: [f64; 2]) -> f64 {
    let square = slope * slope;
    if slope >= 0.0 {
        2.0 * above / (slope.abs() + (square + 4.0 * bend * above).sqrt())
    } else if square >= 4.0 * bend * below {
        2.0 * below / ((square - 4.0 * bend * below).sqrt() - slope)
    } else {
        ((square + 4.0 * bend * above).sqrt() - slope) / (2.0 * bend)
    }
}

#[inline]
fn piecewise<const N: usize>(start: f64, rest: [f64; N], [low, high]: [f64; 2]) -> f64 {
    let mut from = 0.0;
    for to in stationary_points(rest) {
        let end = end_value(start, &rest, to);
        if end >= high || end <= low {
            return reach(start, rest, if end >= high { high } else { low }, [from, to]);
        }
        if to == f64::INFINITY {
            break;
        }
        from = to;
    }
    f64::INFINITY
}

/// The value at a time that may be infinite.
#[inline(always)]
fn end_value<const N: usize>(start: f64, rest: &[f64; N], at: f64) -> f64 {
    if at < f64::INFINITY {
        return start + at * value(rest, at);
    }
    rest.iter().rev().find(|&&coefficient| coefficient != 0.0).map_or(start, |leading| leading * at)
}

/// Those at positive times in order, and then infinities, for degree 3 or 4.
#[inline(always)]
fn stationary_points<const N: usize>(rest: [f64; N]) -> [f64; 4] {
    let slope: [f64; 4] = from_fn(|k| rest.get(k).map_or(0.0, |coefficient| (k + 1) as f64 * coefficient));
    let mut points = [f64::INFINITY; 4];
    if N == 3 {
        [points[0], points[1]] = positive_roots(slope[0], slope[1], slope[2]);
        return points;
    }
    let (start, rest) = (slope[0], [slope[1], slope[2], slope[3]]);
    let [first, second] = positive_roots(rest[0], 2.0 * rest[1], 3.0 * rest[2]);
    let (mut from, mut before, mut count) = (0.0, start, 0);
    for to in [first, second, f64::INFINITY] {
        let after = end_value(start, &rest, to);
        if from < to && (before < 0.0 && after >= 0.0 || before > 0.0 && after <= 0.0) {
            points[count] = reach(start, rest, 0.0, [from, to]);
            count += 1;
        }
        (from, before) = (to, after);
    }
    points
}

/// Those of `c + b t + a t²` in order, with infinity for any that is missing.
#[inline(always)]
fn positive_roots(c: f64, b: f64, a: f64) -> [f64; 2] {
    let discriminant = b * b - 4.0 * a * c;
    if discriminant <= 0.0 {
        return [f64::INFINITY; 2];
    }
    let half = -0.5 * (b + discriminant.sqrt().copysign(b));
    let [one, other] = [half / a, c / half].map(|root| if root > 0.0 { root } else { f64::INFINITY });
    if one < other { [one, other] } else { [other, one] }
}

/// When the polynomial reaches `level`, towards which it moves all the way from one time to the other.
#[inline]
fn reach<const N: usize>(start: f64, rest: [f64; N], level: f64, [from, to]: [f64; 2]) -> f64 {
    let (start, rest) = advanced(start, rest, from);
    let (gap, rest) = if level < start { (start - level, rest.map(|it| -it)) } else { (level - start, rest) };
    let slope: [f64; N] = from_fn(|k| (k + 1) as f64 * rest[k]);
    let (mut short, mut long) = (0.0, to - from);
    let mut time = long;
    for (k, &coefficient) in rest.iter().enumerate() {
        if coefficient > 0.0 {
            time = time.min(rough_root(gap, coefficient, k as i64 + 1));
        }
    }
    for _ in 0..MOST_ITERATIONS {
        let miss = time * value(&rest, time) - gap;
        *if miss < 0.0 { &mut short } else { &mut long } = time;
        let next = time - miss / value(&slope, time);
        let is_inside = short <= next && next <= long.min(4.0 * time);
        if miss.abs() <= NEAR * gap {
            return from + if is_inside { next } else { time };
        }
        time = if is_inside { next } else { (0.5 * (short + long)).min(4.0 * time) };
    }
    from + time
}

/// A root of a quotient, to about a tenth. The bits of a number are nearly its logarithm.
#[inline(always)]
pub(super) fn rough_root(dividend: f64, divisor: f64, degree: i64) -> f64 {
    let logarithm = (dividend.to_bits() as i64 - divisor.to_bits() as i64) / degree;
    let bits = logarithm.saturating_add(1f64.to_bits() as i64);
    f64::from_bits(bits.clamp(1, f64::MAX.to_bits() as i64) as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check_random<const N: usize>(random: &mut fastrand::Rng) {
        let unit = 10f64.powi(random.i32(-12..12));
        let mut number =
            || if random.u8(..5) == 0 { 0.0 } else { (random.f64() - 0.5) * 10f64.powi(random.i32(-3..3)) };
        let rest: [f64; N] = from_fn(|k| number() / unit.powi(k as i32 + 1));
        let (start, band) = (random.f64() * 1.4 - 0.45, [-0.5, 1.0]);
        let time = exit_time(start, rest, band);
        if rest == [0.0; N] {
            return assert_eq!(time, f64::INFINITY);
        }
        let at = |time: f64| start + (0..N).map(|k| rest[k] * time.powi(k as i32 + 1)).sum::<f64>();
        assert!(band.iter().any(|edge| (at(time) - edge).abs() < 2e-4), "{start} {rest:?}: {time}");
        let mut before = (0..200).map(|k| at(time * f64::from(k) / 200.0));
        assert!(before.all(|value| value > band[0] - 1e-6 && value < band[1] + 1e-6), "{start} {rest:?}: {time}");
    }

    #[test]
    fn the_time_is_on_an_edge_and_no_earlier_one_is_outside() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            check_random::<1>(&mut random);
            check_random::<2>(&mut random);
            check_random::<3>(&mut random);
            check_random::<4>(&mut random);
        }
    }

    #[test]
    fn what_is_outside_leaves_now() {
        assert_eq!(exit_time(1.0, [-1.0, 0.0], [-1.0, 1.0]), 0.0);
        assert_eq!(exit_time(f64::NAN, [1.0], [-1.0, 1.0]), 0.0);
    }
}
