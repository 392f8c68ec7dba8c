//! The matrix `shift * M - A` as the kernels read it, and the test that its pivots must pass.

use super::{Pattern, Scalar};

/// How far the terms subtracted from a pivot may outgrow the entry that the matrix has there.
const GROWTH: f64 = 1e6;

#[derive(Clone, Copy)]
pub struct Matrix<'a, T> {
    pub pattern: &'a Pattern,
    pub values: &'a [f64],
    pub shift: T,
    pub shifted: usize,
    /// See [`noise`].
    pub noise: f64,
}

/// The fraction of its terms below which a pivot counts as zero.
///
/// Without a shift, that is the rounding error gathered on the way to it. With one, such a pivot is let through: a
/// stiff system that conserves something has one at long steps, and its integrator checks the result anyway.
pub fn noise(size: usize, shifted: usize) -> f64 {
    if shifted == 0 { 4.0 * f64::EPSILON * (size as f64).sqrt() } else { 0.0 }
}

/// A fixed order of pivots does not suit the values.
#[derive(Debug)]
pub struct BadPivot;

impl<T: Scalar> Matrix<'_, T> {
    pub fn size(&self) -> usize {
        self.pattern.size()
    }

    /// Visits the columns and values of a row, each column once.
    #[inline(always)]
    pub fn for_row(&self, row: usize, mut visit: impl FnMut(usize, T)) {
        let range = self.pattern.row(row);
        let mut shift_is_due = row < self.shifted;
        for (&column, &value) in self.pattern.columns[range.clone()].iter().zip(&self.values[range]) {
            let mut entry = T::real(-value);
            if column as usize == row && shift_is_due {
                entry += self.shift;
                shift_is_due = false;
            }
            visit(column as usize, entry);
        }
        if shift_is_due {
            visit(row, self.shift);
        }
    }

    pub fn is_finite(&self) -> bool {
        // No early exit, so that the loop is vectorised.
        self.values.iter().fold(self.shift.size().is_finite(), |finite, value| finite & value.is_finite())
    }

    pub fn has_full_diagonal(&self) -> bool {
        (self.shifted..self.size()).all(|row| self.pattern.find(row, row).is_some_and(|at| self.values[at] != 0.0))
    }

    /// Whether a pivot, formed from terms as large as `terms`, can be divided by.
    #[inline(always)]
    pub fn is_usable(&self, pivot: f64, terms: f64) -> bool {
        (pivot > self.noise * terms) & (f64::MIN_POSITIVE..=f64::MAX).contains(&pivot)
    }

    /// Whether a pivot is usable, and the elimination before it kept the matrix's own `entry` from being swamped.
    ///
    /// A pivot that is too small shows as growth in a later one. Unlike a comparison along a row or a column, this
    /// test is blind to the scaling of both, so picofarads beside henries do not upset a good order.
    #[inline(always)]
    pub fn is_safe(&self, pivot: f64, entry: f64, terms: f64) -> bool {
        self.is_usable(pivot, terms) & (terms <= GROWTH * entry)
    }
}

/// Pivot `k` is the entry in `rows[k]` and `columns[k]`.
#[derive(Clone)]
pub struct PivotOrder {
    pub rows: Vec<u32>,
    pub columns: Vec<u32>,
}

/// A logarithm of a size, in steps of about a quarter of an octave. Sums of levels neither round nor overflow.
#[inline(always)]
pub fn level(size: f64) -> i64 {
    (size.to_bits() >> 50) as i64 - 4 * 1023
}
