//! The numbers that matrices are factorised over: real and complex.

use std::ops::{Add, AddAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use super::tile::Tile;

pub type Complex = faer::c64;

/// `f64` or [`Complex`].
pub trait Scalar:
    Copy
    + PartialEq
    + std::fmt::Debug
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Neg<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + Tile
    + 'static
{
    const ZERO: Self;
    /// The cost of a multiplication and a subtraction.
    const FLOPS: f64;

    fn real(value: f64) -> Self;

    /// The absolute value, to within a factor of √2.
    fn size(self) -> f64;

    fn reciprocal(self) -> Self;

    fn times(self, factor: f64) -> Self;

    /// Zero in place of a number that is about to become subnormal. A solution that decays along a chain would stay
    /// subnormal to the chain's end, and such arithmetic is many times slower.
    #[inline(always)]
    fn flushed(self) -> Self {
        if self.size() < 1e-300 { Self::ZERO } else { self }
    }
}

impl Scalar for f64 {
    const ZERO: Self = 0.0;
    const FLOPS: f64 = 2.0;

    #[inline(always)]
    fn real(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn size(self) -> f64 {
        self.abs()
    }

    #[inline(always)]
    fn reciprocal(self) -> Self {
        1.0 / self
    }

    #[inline(always)]
    fn times(self, factor: f64) -> Self {
        self * factor
    }
}

impl Scalar for Complex {
    const ZERO: Self = Complex::new(0.0, 0.0);
    const FLOPS: f64 = 8.0;

    #[inline(always)]
    fn real(value: f64) -> Self {
        Complex::new(value, 0.0)
    }

    #[inline(always)]
    fn size(self) -> f64 {
        self.re.abs() + self.im.abs()
    }

    #[inline(always)]
    fn reciprocal(self) -> Self {
        let square = self.re * self.re + self.im * self.im;
        if (1e-290..1e290).contains(&square) {
            return self.conj().times(1.0 / square);
        }
        // The square has left the range of full precision.
        let scale = 1.0 / self.size();
        let unit = self.times(scale);
        unit.conj().times(scale / (unit.re * unit.re + unit.im * unit.im))
    }

    #[inline(always)]
    fn times(self, factor: f64) -> Self {
        Complex::new(self.re * factor, self.im * factor)
    }
}
