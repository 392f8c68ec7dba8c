//! The first sparse factorisation, which discovers the pattern of the factors and, if asked, the pivots.
//!
//! Method: Gaussian elimination a row at a time, with a heap of the earlier rows that are still to be subtracted.
//! Threshold pivoting keeps the planned column while its scaled entry is not much below the row's largest.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::matrix::{BadPivot, Matrix, PivotOrder, level};
use super::sparse::{Bounds, Sparse, Triangle};
use super::{Scalar, inverse};

/// How many levels the planned pivot may lie below the row's largest entry: a factor of 32.
const THRESHOLD: i64 = 20;
/// How many levels U may rise in later factorisations before the pivots are chosen again: a factor of 4096.
const SLACK: i64 = 48;
/// An early pivot in a dense column fills the matrix, so such a column counts for a millionth.
const DENSE_HANDICAP: i64 = 80;

/// A row under elimination, indexed by the columns of the matrix.
struct Row<T> {
    values: Vec<T>,
    /// The sum of the sizes of each value's terms. Negative where the row has no entry.
    terms: Vec<f64>,
    /// The earlier pivots in whose columns the row has entries.
    pending: BinaryHeap<Reverse<u32>>,
    /// Its other columns.
    open: Vec<u32>,
}

impl<T: Scalar> Row<T> {
    #[inline(always)]
    fn add(&mut self, column: usize, value: T, positions: &[u32], step: usize) {
        if self.terms[column] < 0.0 {
            self.terms[column] = 0.0;
            match positions[column] {
                position if (position as usize) < step => self.pending.push(Reverse(position)),
                _ => self.open.push(column as u32),
            }
        }
        self.values[column] += value;
        self.terms[column] += value.size();
    }

    fn take(&mut self, column: u32) -> T {
        self.terms[column as usize] = -1.0;
        std::mem::replace(&mut self.values[column as usize], T::ZERO)
    }

    /// The pivot column by the threshold rule, and the highest scaled level in the row.
    fn choose(&self, matrix: Matrix<T>, planned: u32, scales: &[i64], is_dense: &[bool]) -> Option<(u32, i64)> {
        let candidates = self.open.iter().filter_map(|&column| {
            let size = self.values[column as usize].size();
            let is_usable = matrix.is_usable(size, self.terms[column as usize]);
            is_usable.then(|| (column, level(size) + scales[column as usize]))
        });
        let (chosen, _) = candidates.clone().max_by_key(|&(column, level)| match column {
            _ if column == planned => level + THRESHOLD,
            _ if is_dense[column as usize] => level - DENSE_HANDICAP,
            _ => level,
        })?;
        Some((chosen, candidates.map(|(_, level)| level).max()?))
    }
}

fn dense_columns<T: Scalar>(matrix: Matrix<T>) -> Vec<bool> {
    let mut counts = vec![0u32; matrix.size()];
    matrix.pattern.columns.iter().for_each(|&column| counts[column as usize] += 1);
    let many = 10 * (matrix.size() as u32).isqrt();
    counts.into_iter().map(|count| count > many).collect()
}

/// Factorises in exactly the order given or, with the levels of the columns' `scales`, by threshold pivoting.
///
/// # Errors
/// Without scales, if a pivot is unsafe. With them, if the matrix is singular.
pub fn eliminate<T: Scalar>(
    matrix: Matrix<T>,
    mut order: PivotOrder,
    scales: Option<&[i64]>,
) -> Result<Sparse<T>, BadPivot> {
    let size = matrix.size();
    let mut positions = inverse(&order.columns);
    let is_dense = if scales.is_some() { dense_columns(matrix) } else { Vec::new() };
    let mut row =
        Row { values: vec![T::ZERO; size], terms: vec![-1.0; size], pending: BinaryHeap::new(), open: Vec::new() };
    let (mut lower, mut upper) = (Triangle::new(), Triangle::new());
    let (mut reciprocals, mut limits) = (Vec::with_capacity(size), Vec::new());
    let mut multiplications = 0;
    for step in 0..size {
        matrix.for_row(order.rows[step] as usize, |column, value| row.add(column, value, &positions, step));
        let planned = order.columns[step];
        let entry = row.values[planned as usize].size();
        while let Some(Reverse(k)) = row.pending.pop() {
            let multiplier = row.take(order.columns[k as usize]);
            lower.push(k, multiplier);
            upper.row(k as usize).for_each(|(column, value)| row.add(column, -(multiplier * value), &positions, step));
            multiplications += upper.pattern.row(k as usize).len();
        }
        if let Some(scales) = scales {
            let (chosen, highest) = row.choose(matrix, planned, scales, &is_dense).ok_or(BadPivot)?;
            order.columns.swap(step, positions[chosen as usize] as usize);
            positions.swap(planned as usize, chosen as usize);
            limits.push(highest - level(row.values[chosen as usize].size()) + SLACK);
        } else if !matrix.is_safe(row.values[planned as usize].size(), entry, row.terms[planned as usize]) {
            return Err(BadPivot);
        }
        let reciprocal = row.take(order.columns[step]).reciprocal();
        reciprocals.push(reciprocal);
        while let Some(column) = row.open.pop() {
            if column != order.columns[step] {
                upper.push(column, row.take(column) * reciprocal);
            }
        }
        lower.end_row();
        upper.end_row();
    }
    renumber(&mut upper, &positions);
    let bounds = scales
        .map(|scales| Bounds { scales: order.columns.iter().map(|&column| scales[column as usize]).collect(), limits });
    let multiplications = multiplications as f64;
    Ok(Sparse { order, positions, lower, reciprocals, upper, bounds, multiplications, work: row.values })
}

/// Numbers the columns of U by pivot, falling within each row.
fn renumber<T: Scalar>(upper: &mut Triangle<T>, positions: &[u32]) {
    let mut entries = Vec::new();
    for row in 0..positions.len() {
        entries.extend(upper.row(row).map(|(column, value)| (positions[column], value)));
        entries.sort_unstable_by_key(|&(position, _)| Reverse(position));
        for (at, entry) in upper.pattern.row(row).zip(entries.drain(..)) {
            (upper.pattern.columns[at], upper.values[at]) = entry;
        }
    }
}
