//! Pairs rows with columns so that the product of the paired entries is largest, and scales the columns to match.
//!
//! Method: shortest augmenting paths on the logarithms of the entries, as in Duff and Koster's MC64. The best pairing
//! does not depend on how rows and columns were scaled. The dual variables are a scaling in which each paired entry
//! is the largest of its row.
//!
//! Limit: the search is quadratic at worst, so it has a budget. Rows left over are paired with any free column, and
//! threshold pivoting then finds their pivots.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::matrix::{Matrix, level};
use super::{NONE, Scalar, Singular};

/// Entries visited for each entry of the matrix.
const BUDGET: usize = 100;
const FAR: i64 = i64::MAX;

pub struct Matching {
    /// The column of each row.
    pub partners: Vec<u32>,
    /// The [`level`] of each column's scale factor.
    pub scales: Vec<i64>,
}

/// Keeps `row_scales[i] + scales[j] + level(a_ij)` at most zero, and zero for pairs.
struct Search<'a, T> {
    matrix: Matrix<'a, T>,
    partners: Vec<u32>,
    owners: Vec<u32>,
    row_scales: Vec<i64>,
    scales: Vec<i64>,
    distances: Vec<i64>,
    reached_from: Vec<u32>,
    reached: Vec<u32>,
    /// Columns by distance, free ones first among equals.
    queue: BinaryHeap<Reverse<(i64, bool, u32)>>,
    visits: usize,
}

/// # Errors
/// [`Singular`] if no pairing of nonzero entries exists.
pub fn largest_product<T: Scalar>(matrix: Matrix<T>) -> Result<Matching, Singular> {
    let size = matrix.size();
    let mut search = Search::new(matrix)?;
    search.pair_greedily();
    let budget = BUDGET * (matrix.values.len() + size) + 100_000;
    for row in 0..size {
        if search.partners[row] == NONE && search.visits < budget {
            search.augment(row)?;
        }
    }
    let Search { mut partners, owners, scales, .. } = search;
    let free = (0..size as u32).filter(|&column| owners[column as usize] == NONE);
    partners.iter_mut().filter(|partner| **partner == NONE).zip(free).for_each(|(partner, column)| *partner = column);
    Ok(Matching { partners, scales })
}

fn for_levels<T: Scalar>(matrix: Matrix<T>, row: usize, mut visit: impl FnMut(usize, i64)) {
    matrix.for_row(row, |column, value| {
        if value != T::ZERO {
            visit(column, level(value.size()));
        }
    });
}

impl<'a, T: Scalar> Search<'a, T> {
    fn new(matrix: Matrix<'a, T>) -> Result<Self, Singular> {
        let size = matrix.size();
        let (mut row_scales, mut scales) = (vec![FAR; size], vec![FAR; size]);
        for (row, row_scale) in row_scales.iter_mut().enumerate() {
            for_levels(matrix, row, |_, level| *row_scale = (*row_scale).min(-level));
            for_levels(matrix, row, |column, level| scales[column] = scales[column].min(-level - *row_scale));
        }
        if row_scales.contains(&FAR) || scales.contains(&FAR) {
            return Err(Singular);
        }
        Ok(Search {
            matrix,
            partners: vec![NONE; size],
            owners: vec![NONE; size],
            row_scales,
            scales,
            distances: vec![FAR; size],
            reached_from: vec![NONE; size],
            reached: Vec::new(),
            queue: BinaryHeap::new(),
            visits: 0,
        })
    }

    /// Takes the diagonal first, since it keeps a symmetric pattern symmetric.
    fn pair_greedily(&mut self) {
        for diagonal_only in [true, false] {
            for row in 0..self.matrix.size() {
                for_levels(self.matrix, row, |column, level| {
                    let is_free = self.partners[row] == NONE && self.owners[column] == NONE;
                    let is_largest = self.row_scales[row] + self.scales[column] + level == 0;
                    if is_free && is_largest && (column == row || !diagonal_only) {
                        (self.partners[row], self.owners[column]) = (column as u32, row as u32);
                    }
                });
            }
        }
    }

    /// Pairs `root` along the shortest path to a free column, by Dijkstra's method.
    fn augment(&mut self, root: usize) -> Result<(), Singular> {
        self.relax(root, 0);
        let (length, end) = loop {
            let Reverse((distance, is_owned, column)) = self.queue.pop().ok_or(Singular)?;
            if !is_owned {
                break (distance, column);
            }
            if distance == self.distances[column as usize] {
                self.relax(self.owners[column as usize] as usize, distance);
            }
        };
        self.queue.clear();
        self.row_scales[root] += length;
        for column in self.reached.drain(..) {
            let lead = length - std::mem::replace(&mut self.distances[column as usize], FAR);
            if lead > 0 {
                self.scales[column as usize] -= lead;
                self.row_scales[self.owners[column as usize] as usize] += lead;
            }
        }
        let mut column = end;
        while column != NONE {
            let row = self.reached_from[column as usize];
            self.owners[column as usize] = row;
            column = std::mem::replace(&mut self.partners[row as usize], column);
        }
        Ok(())
    }

    fn relax(&mut self, row: usize, distance: i64) {
        for_levels(self.matrix, row, |column, level| {
            self.visits += 1;
            let through = distance - (self.row_scales[row] + self.scales[column] + level);
            if through < self.distances[column] {
                if self.distances[column] == FAR {
                    self.reached.push(column as u32);
                }
                self.distances[column] = through;
                self.reached_from[column] = row as u32;
                self.queue.push(Reverse((through, self.owners[column] != NONE, column as u32)));
            }
        });
    }
}
