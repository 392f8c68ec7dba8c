//! Chooses the polynomial that stands for a state until its next step.
//!
//! The linearly implicit families write the rate as `a q + u(t)`, where `a ≤ 0` is its slope by the state's own `q`. If a
//! `q` within a quantum keeps `x - q` constant, they take that. Otherwise they give `x - q` a fixed shape, which starts
//! on the edge of the band, and stretch it in time until it fits the rate.

use std::array::from_fn;

use super::Family;
use super::exit::rough_root;

/// A shape that touches the band in the middle of its step must not count as leaving it.
const EDGE: f64 = 1.001;
/// So near a share of the quantum, the state has met its twin. It comes along a tangent, which rounding could miss.
const MET: f64 = 1e-3;
const FACTORIALS: [f64; 4] = [1.0, 1.0, 2.0, 6.0];
/// For orders 1 to 3, the sizes of the coefficients of `(s - 1)ⁿ` and of `Tₙ(2s - 1)`. Their signs alternate.
const POWERS: [[f64; 4]; 3] = [[1.0, 1.0, 0.0, 0.0], [1.0, 2.0, 1.0, 0.0], [1.0, 3.0, 3.0, 1.0]];
const CHEBYSHEV: [[f64; 4]; 3] = [[1.0, 2.0, 0.0, 0.0], [1.0, 8.0, 8.0, 0.0], [1.0, 18.0, 48.0, 32.0]];

#[derive(Clone, Copy, Debug)]
pub struct Quantised<const N: usize> {
    pub q: [f64; N],
    /// The next step is due when `x - q` reaches either.
    pub band: [f64; 2],
}

/// For the state `x + rest[0] t + …`.
#[inline(always)]
pub fn explicit<const N: usize>(x: f64, rest: &[f64; N], quantum: f64) -> Quantised<N> {
    Quantised { q: from_fn(|k| if k == 0 { x } else { rest[k - 1] }), band: [-quantum, quantum] }
}

/// `old` is the quantised state that gave `rest`. `N` is at most 3, and `a` is not positive.
#[inline(always)]
pub fn implicit<const N: usize>(
    family: Family,
    (x, rest): (f64, &[f64; N]),
    old: &[f64; N],
    a: f64,
    quantum: f64,
) -> Quantised<N> {
    let u: [f64; N] = from_fn(|k| (k + 1) as f64 * rest[k] - a * old[k]);
    // What the `N`-th derivative of the state would be if nothing were quantised.
    let (mut derivative, mut power) = (x, 1.0);
    for k in 0..N {
        (derivative, power) = (a * derivative + FACTORIALS[k] * u[k], -a * power);
    }
    let reach = if family == Family::Implicit { 2.0 } else { EDGE } * quantum;
    let mut q = [0.0; N];
    // A state that has come to the edge must be able to rest there, or it would swing from one edge to the other.
    if derivative.abs() <= power * quantum * EDGE {
        let reach = reach * EDGE;
        if power == 0.0 {
            return Quantised { band: [-reach, reach], ..explicit(x, rest, quantum) };
        }
        // Downwards, since upwards a large `a` would multiply the rounding.
        let mut higher = 0.0;
        for k in (0..N).rev() {
            q[k] = ((k + 1) as f64 * higher - u[k]) / a;
            higher = q[k];
        }
        return Quantised { q, band: [-reach, reach] };
    }
    let shape = if family == Family::Chebyshev { &CHEBYSHEV[N - 1] } else { &POWERS[N - 1] };
    let pace = pace::<N>(shape, -a, derivative.abs() / quantum - power);
    let offset = quantum.copysign(if N.is_multiple_of(2) { derivative } else { -derivative });
    q[0] = x - offset;
    let mut term = offset;
    for k in 1..N {
        term *= -pace;
        q[k] = (a * q[k - 1] + u[k - 1]) / k as f64 - shape[k] * term;
    }
    let band = match family {
        Family::Implicit if offset > 0.0 => [MET * quantum, reach],
        Family::Implicit => [-reach, -MET * quantum],
        _ => [-reach, reach],
    };
    Quantised { q, band }
}

/// One over the length of the step: the `w` at which the sum of `b^(N-k) k! shape[k] w^k`, from `k = 1`, is `total`.
#[inline(always)]
fn pace<const N: usize>(shape: &[f64; 4], b: f64, total: f64) -> f64 {
    if N == 1 || total <= 0.0 {
        return 0.0;
    }
    if N == 2 {
        let linear = b * shape[1];
        return 2.0 * total / (linear + (linear * linear + 8.0 * shape[2] * total).sqrt());
    }
    let [first, second, third] = [b * b * shape[1], 2.0 * b * shape[2], 6.0 * shape[3]];
    let mut w = rough_root(total, third, 3).min(total / first);
    // The sum is convex, so Newton's method cannot fail.
    for _ in 0..20 {
        let step = (w * (first + w * (second + w * third)) - total) / (first + w * (2.0 * second + 3.0 * w * third));
        w -= step;
        if step.abs() <= 1e-5 * w {
            break;
        }
    }
    w
}

#[cfg(test)]
mod tests {
    use super::super::{exit_time, value};
    use super::*;

    /// For `x' = a q + 1 + t`, with a quantum of 1e-3: `x - q` in quanta over one step, at shares of it.
    fn differences<const N: usize>(family: Family, a: f64, x: f64, shares: &[f64]) -> Vec<f64> {
        let rest = |q: [f64; N]| -> [f64; N] { from_fn(|k| (a * q[k] + f64::from(k < 2)) / (k + 1) as f64) };
        let old = from_fn(|k| 0.3 + k as f64);
        let Quantised { q, band } = implicit(family, (x, &rest(old)), &old, a, 1e-3);
        let difference: [f64; N] = from_fn(|k| rest(q)[k] - q.get(k + 1).unwrap_or(&0.0));
        let step = exit_time(x - q[0], difference, band).min(1.0);
        shares.iter().map(|share| (x - q[0] + share * step * value(&difference, share * step)) / 1e-3).collect()
    }

    #[track_caller]
    fn assert_near(got: Vec<f64>, wanted: &[f64]) {
        assert!(got.iter().zip(wanted).all(|(got, wanted)| (got - wanted).abs() < 0.01), "{got:?}");
    }

    #[test]
    fn each_family_has_its_shape() {
        let quarters = [0.0, 0.25, 0.5, 0.75, 1.0];
        assert_near(differences::<1>(Family::Implicit, -2.0, 1.0, &[0.0, 1.0]), &[1.0, 0.0]);
        assert_near(differences::<1>(Family::Extended, -2.0, 1.0, &[0.0, 1.0]), &[1.0, -1.0]);
        assert_near(differences::<2>(Family::Implicit, -2.0, 1.0, &[0.0, 1.0]), &[1.0, 0.0]);
        assert_near(differences::<2>(Family::Extended, -2.0, 1.0, &quarters), &[1.0, 0.25, 0.0, 0.25, 1.0]);
        assert_near(differences::<3>(Family::Extended, -2.0, 1.0, &quarters), &[1.0, 0.125, 0.0, -0.125, -1.0]);
        assert_near(differences::<2>(Family::Chebyshev, -2.0, 1.0, &quarters), &[1.0, -0.5, -1.0, -0.5, 1.0]);
        assert_near(differences::<3>(Family::Chebyshev, -2.0, 1.0, &quarters), &[1.0, -1.0, 0.0, 1.0, -1.0]);
    }

    #[test]
    fn near_its_slow_motion_a_stiff_state_keeps_its_distance() {
        // The slow motion of x' = -1e6 x + 1 + t starts at about 1e-6.
        assert_near(differences::<2>(Family::Implicit, -1e6, 5e-4, &[0.0, 1.0]), &[0.499; 2]);
        assert_near(differences::<3>(Family::Chebyshev, -1e6, 5e-4, &[0.0, 1.0]), &[0.499; 2]);
    }
}
