//! Numbers that know their rounding error, and become zero when they are no more than that.
//!
//! Each carries two samples of its error, propagated to first order. Unlike a bound, the samples do not grow faster than
//! the true error, and unlike a threshold on a norm they are blind to scaling.

use std::ops::{Div, Neg};

use crate::scatter;

/// A number is zero unless it is this much larger than its error.
const CLEARANCE: f64 = 64.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Noisy {
    pub value: f64,
    errors: [f64; 2],
}

impl Noisy {
    pub const fn exact(value: f64) -> Self {
        Self { value, errors: [0.0; 2] }
    }

    /// A number that a few operations have rounded.
    pub fn new(value: f64) -> Self {
        Self::within(value, 2.0 * f64::EPSILON)
    }

    pub fn within(value: f64, relative_error: f64) -> Self {
        Self { value, errors: [0, 1].map(|k| relative_error * value * scatter(value.to_bits() << 1 | k)) }
    }

    fn rounded(value: f64, error: impl Fn(usize) -> f64) -> Self {
        let own = Self::within(value, f64::EPSILON).errors;
        let result = Self { value, errors: [own[0] + error(0), own[1] + error(1)] };
        if value.is_finite() && value.abs() <= CLEARANCE * result.error() { Self::default() } else { result }
    }

    /// About the size of the error.
    pub fn error(self) -> f64 {
        self.errors[0].abs().max(self.errors[1].abs())
    }

    pub fn is_zero(self) -> bool {
        self.value == 0.0
    }

    /// `self += a * b`.
    pub fn add_product(&mut self, a: Self, b: Self) {
        if !a.is_zero() && !b.is_zero() {
            let error = |k: usize| self.errors[k] + a.errors[k] * b.value + a.value * b.errors[k];
            *self = Self::rounded(self.value + a.value * b.value, error);
        }
    }

    pub(crate) fn scaled(self, factor: f64) -> Self {
        Self { value: self.value * factor, errors: self.errors.map(|error| error * factor) }
    }
}

impl Neg for Noisy {
    type Output = Self;

    fn neg(self) -> Self {
        self.scaled(-1.0)
    }
}

impl Div for Noisy {
    type Output = Self;

    #[expect(clippy::suspicious_arithmetic_impl, reason = "the quotient rule")]
    fn div(self, divisor: Self) -> Self {
        let value = self.value / divisor.value;
        Self::rounded(value, |k| (self.errors[k] - value * divisor.errors[k]) / divisor.value)
    }
}
