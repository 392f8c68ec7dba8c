//! Sparse LU factors by rows, refactorised in a fixed order of pivots and a fixed pattern.
//!
//! The kernel for matrices that fill in little, and for those whose pivots had to be searched for. `elimination`
//! makes the first factors.

use super::matrix::{BadPivot, Matrix, PivotOrder, level};
use super::{LuCost, Pattern, Scalar};

/// A strict triangle. Columns are numbered by pivot, and in each row the one nearest the diagonal comes last.
pub struct Triangle<T> {
    pub pattern: Pattern,
    pub values: Vec<T>,
}

/// Bounds on U, for pivots that were chosen by their size within the row.
pub struct Bounds {
    /// The [`level`] of each pivot column's scale.
    pub scales: Vec<i64>,
    /// The highest level that a scaled entry may have in each row.
    pub limits: Vec<i64>,
}

pub struct Sparse<T> {
    pub order: PivotOrder,
    /// The pivot of each column of the matrix.
    pub positions: Vec<u32>,
    pub lower: Triangle<T>,
    pub reciprocals: Vec<T>,
    /// Has a unit diagonal.
    pub upper: Triangle<T>,
    pub bounds: Option<Bounds>,
    pub multiplications: f64,
    pub work: Vec<T>,
}

/// Rows between flushes of the solution; flushing in every row would lengthen the chain of dependent operations.
const RUN: usize = 16;

impl<T: Scalar> Triangle<T> {
    pub fn new() -> Self {
        Triangle { pattern: Pattern { starts: vec![0], columns: Vec::new() }, values: Vec::new() }
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> impl Iterator<Item = (usize, T)> {
        let range = self.pattern.row(row);
        self.pattern.columns[range.clone()].iter().zip(&self.values[range]).map(|(&j, &value)| (j as usize, value))
    }

    pub fn push(&mut self, column: u32, value: T) {
        self.pattern.columns.push(column);
        self.values.push(value);
    }

    pub fn end_row(&mut self) {
        self.pattern.starts.push(self.values.len() as u32);
    }
}

impl<T: Scalar> Sparse<T> {
    pub fn factor(&mut self, matrix: Matrix<T>) -> Result<(), BadPivot> {
        let (work, positions) = (&mut self.work[..], &self.positions[..]);
        work.fill(T::ZERO);
        let (mut safe, mut usable) = (true, true);
        for (i, (&row, reciprocal)) in self.order.rows.iter().zip(&mut self.reciprocals).enumerate() {
            let (row, range) = (row as usize, matrix.pattern.row(row as usize));
            for (&column, &value) in matrix.pattern.columns[range.clone()].iter().zip(&matrix.values[range]) {
                work[positions[column as usize] as usize] = T::real(-value);
            }
            if row < matrix.shifted {
                work[positions[row] as usize] += matrix.shift;
            }
            let entry = work[i].size();
            // The largest partial sum stands in for the largest term, which would need a search of U.
            let mut terms = entry;
            let range = self.lower.pattern.row(i);
            for (&k, value) in self.lower.pattern.columns[range.clone()].iter().zip(&mut self.lower.values[range]) {
                let multiplier = std::mem::replace(&mut work[k as usize], T::ZERO);
                *value = multiplier;
                for (j, upper) in self.upper.row(k as usize) {
                    work[j] -= multiplier * upper;
                }
                if work[i].size() > terms {
                    terms = work[i].size();
                }
            }
            let pivot = std::mem::replace(&mut work[i], T::ZERO);
            usable &= matrix.is_usable(pivot.size(), terms);
            safe &= matrix.is_safe(pivot.size(), entry, terms);
            *reciprocal = pivot.reciprocal();
            let range = self.upper.pattern.row(i);
            for (&j, value) in self.upper.pattern.columns[range.clone()].iter().zip(&mut self.upper.values[range]) {
                *value = std::mem::replace(&mut work[j as usize], T::ZERO) * *reciprocal;
            }
        }
        if safe || (usable && self.is_within_bounds()) { Ok(()) } else { Err(BadPivot) }
    }

    fn is_within_bounds(&self) -> bool {
        self.bounds.as_ref().is_some_and(|bounds| {
            bounds.limits.iter().enumerate().all(|(i, &limit)| {
                self.upper.row(i).all(|(j, value)| value == T::ZERO || level(value.size()) + bounds.scales[j] <= limit)
            })
        })
    }

    pub fn solve(&mut self, rhs: &mut [T]) {
        let x = &mut self.work[..];
        for (i, (&row, &reciprocal)) in self.order.rows.iter().zip(&self.reciprocals).enumerate() {
            x[i] = self.lower.row(i).fold(rhs[row as usize], |sum, (k, value)| sum - value * x[k]) * reciprocal;
            if i % RUN == RUN - 1 {
                std::hint::cold_path();
                x[i] = x[i].flushed();
            }
        }
        for (i, &column) in self.order.columns.iter().enumerate().rev() {
            x[i] = self.upper.row(i).fold(x[i], |sum, (j, value)| sum - value * x[j]);
            rhs[column as usize] = x[i];
            if i % RUN == RUN - 1 {
                std::hint::cold_path();
                x[i] = x[i].flushed();
            }
        }
    }

    pub fn cost(&self) -> LuCost {
        let entries = (self.lower.values.len() + self.upper.values.len() + self.reciprocals.len()) as f64;
        LuCost { factor: T::FLOPS * (self.multiplications + 2.0 * entries), solve: T::FLOPS * entries }
    }
}
