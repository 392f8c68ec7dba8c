//! Factors of a tridiagonal matrix, with pivots on the diagonal.
//!
//! Each row of a sweep waits for the one before it, so a sweep is bound by latency. The twisted factorisation
//! eliminates from both ends towards the middle row, which runs two such chains side by side.

use super::matrix::{BadPivot, Matrix};
use super::{LuCost, Pattern, Scalar};

/// Rows between flushes of what a sweep carries; flushing in every row would lengthen the chain.
const RUN: usize = 32;

pub struct Tridiagonal<T> {
    /// Each row's entry towards the nearer end, over its pivot. The middle row has its left entry here.
    outward: Vec<T>,
    /// Each row's entry towards the middle, over its pivot. The middle row has its right entry here.
    inward: Vec<T>,
    reciprocals: Vec<T>,
}

pub fn fits(pattern: &Pattern) -> bool {
    pattern.size() >= 3
        && (0..pattern.size())
            .all(|row| pattern.columns[pattern.row(row)].iter().all(|&column| row.abs_diff(column as usize) <= 1))
}

/// The entries left of, on and right of the diagonal.
#[inline(always)]
fn band<T: Scalar>(matrix: Matrix<T>, row: usize) -> [T; 3] {
    let range = matrix.pattern.row(row);
    let mut band = [0.0; 3];
    if let &[left, centre, right] = &matrix.values[range.clone()] {
        band = [left, centre, right];
    } else {
        range.for_each(|at| band[matrix.pattern.columns[at] as usize + 1 - row] = matrix.values[at]);
    }
    let shift = if row < matrix.shifted { matrix.shift } else { T::ZERO };
    [T::real(-band[0]), shift - T::real(band[1]), T::real(-band[2])]
}

impl<T: Scalar> Tridiagonal<T> {
    pub fn new(size: usize) -> Self {
        Tridiagonal { outward: vec![T::ZERO; size], inward: vec![T::ZERO; size], reciprocals: vec![T::ZERO; size] }
    }

    pub fn factor(&mut self, matrix: Matrix<T>) -> Result<(), BadPivot> {
        let size = matrix.size();
        let middle = size / 2;
        let mut safe = true;
        let mut eliminate = |row: usize, [outward, centre, inward]: [T; 3], update: T, terms: f64| {
            let pivot = centre - update;
            safe &= matrix.is_safe(pivot.size(), centre.size(), centre.size() + terms);
            let reciprocal = pivot.reciprocal();
            self.reciprocals[row] = reciprocal;
            self.outward[row] = outward * reciprocal;
            self.inward[row] = inward * reciprocal;
            inward * reciprocal
        };
        let (mut above, mut below) = (T::ZERO, T::ZERO);
        for top in 0..middle {
            let entries = band(matrix, top);
            let update = entries[0] * above;
            above = eliminate(top, entries, update, update.size());
            let bottom = size - 1 - top;
            if bottom > middle {
                let [left, centre, right] = band(matrix, bottom);
                let update = right * below;
                below = eliminate(bottom, [right, centre, left], update, update.size());
            }
        }
        let entries = band(matrix, middle);
        let (from_above, from_below) = (entries[0] * above, entries[2] * below);
        eliminate(middle, entries, from_above + from_below, from_above.size() + from_below.size());
        if safe { Ok(()) } else { Err(BadPivot) }
    }

    pub fn solve(&self, rhs: &mut [T]) {
        let size = self.reciprocals.len();
        let (x, outward, inward, reciprocals) =
            (&mut rhs[..size], &self.outward[..size], &self.inward[..size], &self.reciprocals[..size]);
        // With an even size the upper half has one row more, which is swept alone.
        let (middle, pairs) = (size / 2, (size - 1) / 2);
        let (mut above, mut below) = (T::ZERO, T::ZERO);
        if middle > pairs {
            x[0] *= reciprocals[0];
            above = x[0];
        }
        for run in (0..pairs).step_by(RUN).rev() {
            for distance in (run..pairs.min(run + RUN)).rev() {
                let (top, bottom) = (middle - 1 - distance, middle + 1 + distance);
                above = x[top] * reciprocals[top] - outward[top] * above;
                below = x[bottom] * reciprocals[bottom] - outward[bottom] * below;
                (x[top], x[bottom]) = (above, below);
            }
            (above, below) = (above.flushed(), below.flushed());
        }
        x[middle] = x[middle] * reciprocals[middle] - outward[middle] * above - inward[middle] * below;
        (above, below) = (x[middle], x[middle]);
        for run in (0..pairs).step_by(RUN) {
            for distance in run..pairs.min(run + RUN) {
                let (top, bottom) = (middle - 1 - distance, middle + 1 + distance);
                above = x[top] - inward[top] * above;
                below = x[bottom] - inward[bottom] * below;
                (x[top], x[bottom]) = (above, below);
            }
            (above, below) = (above.flushed(), below.flushed());
        }
        if middle > pairs {
            x[0] -= inward[0] * above;
        }
    }

    pub fn cost(&self) -> LuCost {
        let size = self.reciprocals.len() as f64;
        LuCost { factor: 7.0 * T::FLOPS * size, solve: 2.5 * T::FLOPS * size }
    }
}
