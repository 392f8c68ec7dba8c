//! Follows the root of one equation as the equation changes a little, at the least cost.
//!
//! Method: Chebyshev's, with the curvature estimated from the last two slopes and kept from call to call. It has no
//! safeguards: it gives up at the first sign of trouble, and leaves the problem to a [`Solver`](super::Solver).

const ITERATIONS: usize = 6;
/// Each step must shrink the residual to this fraction.
const FAST: f64 = 0.25;

#[derive(Default)]
pub struct Tracker {
    /// `r'' / (2 r')`.
    curvature: f64,
    /// The size of the residual at the last root.
    accepted: f64,
}

impl Tracker {
    /// A root near `z`, to the relative `precision`. `at` gives the residual and its slope, and was last called there.
    #[inline]
    pub fn follow(&mut self, mut z: f64, precision: f64, mut at: impl FnMut(f64) -> [f64; 2]) -> Option<f64> {
        let [mut residual, mut slope] = at(z);
        // A step is also tiny beside a pole, so the residual must be known to be small.
        let mut is_small = residual.abs() <= self.accepted;
        for _ in 0..ITERATIONS {
            let newton = -residual / slope;
            if residual == 0.0 || is_small && newton.abs() <= precision * z.abs() {
                self.accepted = residual.abs();
                return Some(z);
            }
            let step = newton * (1.0 - (self.curvature * newton).clamp(-0.3, 0.3));
            if !step.is_finite() {
                return None;
            }
            z += step;
            let [next_residual, next_slope] = at(z);
            // Written so that NaN fails.
            is_small = next_residual.abs() <= FAST * residual.abs();
            if !is_small {
                self.curvature = 0.0;
                return None;
            }
            let curvature = (next_slope - slope) / ((next_slope + slope) * step);
            self.curvature = if curvature.is_finite() { curvature } else { 0.0 };
            (residual, slope) = (next_residual, next_slope);
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_moving_logarithm_is_followed_in_three_evaluations() {
        let (mut tracker, mut z) = (Tracker::default(), 1.0f64);
        for k in 1..100 {
            let (root, mut calls) = (1.0 + 0.05 * f64::from(k), 0);
            let at = |z: f64| {
                calls += 1;
                [z.exp() - root.exp(), z.exp()]
            };
            z = tracker.follow(z, 1e-10, at).unwrap();
            assert!((z - root).abs() <= 1e-10 * root);
            assert!(k == 1 || calls <= 3, "{calls} calls");
        }
    }

    #[test]
    fn it_gives_up_beside_a_pole_and_outside_a_domain() {
        assert_eq!(Tracker::default().follow(5.0 + 1e-12, 1e-7, |z| [1.0 / (z - 5.0), -(z - 5.0).powi(-2)]), None);
        assert_eq!(Tracker::default().follow(9.0, 1e-7, |z| [z.sqrt() - 1.0, 0.5 / z.sqrt()]), None);
    }
}
