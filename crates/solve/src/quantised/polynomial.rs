//! Polynomials as arrays of the coefficients of rising powers.

#[inline(always)]
pub fn value<const N: usize>(coefficients: &[f64; N], at: f64) -> f64 {
    let mut sum = coefficients[N - 1];
    for k in (0..N - 1).rev() {
        sum = sum * at + coefficients[k];
    }
    sum
}

/// The same polynomial about an origin that is `by` later.
#[inline(always)]
pub fn shifted<const N: usize>(mut coefficients: [f64; N], by: f64) -> [f64; N] {
    for lowest in 0..N - 1 {
        for k in (lowest..N - 1).rev() {
            coefficients[k] += by * coefficients[k + 1];
        }
    }
    coefficients
}

/// As [`shifted`], for a polynomial of degree `N` whose constant term stands apart.
#[inline(always)]
pub fn advanced<const N: usize>(start: f64, mut rest: [f64; N], by: f64) -> (f64, [f64; N]) {
    for k in (0..N - 1).rev() {
        rest[k] += by * rest[k + 1];
    }
    (start + by * rest[0], shifted(rest, by))
}
