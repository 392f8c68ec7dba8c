//! Dense elimination that knows which of its results are zero.

use crate::graph::balance;
use crate::{Entry, Noisy};

/// A square matrix, by rows.
#[derive(Clone)]
pub struct Square(pub Vec<Vec<Noisy>>);

impl Square {
    pub fn size(&self) -> usize {
        self.0.len()
    }

    pub fn entries(&self) -> Vec<Entry> {
        let rows = self.0.iter().enumerate();
        rows.flat_map(|(row, all)| nonzeros(all).map(move |(column, it)| Entry::new(row, column, it.value))).collect()
    }

    pub fn part(&self, kept: &[usize]) -> Self {
        Self(kept.iter().map(|&row| kept.iter().map(|&column| self.0[row][column]).collect()).collect())
    }

    pub fn balance(&mut self) {
        let scales = balance(self.size(), &self.entries());
        for (row, own) in self.0.iter_mut().zip(&scales) {
            row.iter_mut().zip(&scales).for_each(|(entry, scale)| *entry = entry.scaled(scale / own));
        }
    }

    pub fn nullity(mut self) -> usize {
        self.size() - self.reduce().len()
    }

    /// The matrix of the same map modulo its kernel, which has the same eigenvalues but for a zero for each dimension
    /// that it has lost. `None` if the matrix is regular.
    pub fn deflated(&self) -> Option<Self> {
        let mut reduced = self.clone();
        let pivots = reduced.reduce();
        let row = |&(row, _): &(usize, usize)| {
            let mut sum = vec![Noisy::default(); pivots.len()];
            for (k, weight) in nonzeros(&reduced.0[row]) {
                sum.iter_mut().zip(&pivots).for_each(|(sum, &(_, column))| sum.add_product(weight, self.0[k][column]));
            }
            sum
        };
        (pivots.len() < self.size()).then(|| Self(pivots.iter().map(row).collect()))
    }

    /// Gauss-Jordan elimination with rook pivoting. Gives each pivot's row and column.
    fn reduce(&mut self) -> Vec<(usize, usize)> {
        let mut rows: Vec<usize> = (0..self.size()).collect();
        let (mut columns, mut pivots) = (rows.clone(), Vec::new());
        while let Some(&first) = columns.first() {
            let Some((row, column)) = self.rook(&rows, &columns, first) else {
                columns.remove(0);
                continue;
            };
            rows.retain(|&other| other != row);
            columns.retain(|&other| other != column);
            pivots.push((row, column));
            let pivot = self.0[row][column];
            let terms: Vec<(usize, Noisy)> = nonzeros(&self.0[row]).map(|(k, entry)| (k, entry / pivot)).collect();
            for other in self.0.iter_mut().filter(|other| !other[column].is_zero()) {
                let factor = -other[column];
                terms.iter().for_each(|&(k, term)| other[k].add_product(factor, term));
                other[column] = Noisy::default();
            }
            terms.into_iter().for_each(|(k, term)| self.0[row][k] = term);
        }
        pivots
    }

    /// An entry that is the largest of its row and of its column, unless the `column` to start from is zero.
    fn rook(&self, rows: &[usize], columns: &[usize], mut column: usize) -> Option<(usize, usize)> {
        let size = |row: usize, column: usize| self.0[row][column].value.abs();
        loop {
            let row = *rows.iter().max_by(|&&a, &&b| size(a, column).total_cmp(&size(b, column)))?;
            if size(row, column) == 0.0 {
                return None;
            }
            let best = *columns.iter().max_by(|&&a, &&b| size(row, a).total_cmp(&size(row, b)))?;
            if size(row, best).total_cmp(&size(row, column)).is_le() {
                return Some((row, column));
            }
            column = best;
        }
    }
}

pub fn nonzeros(row: &[Noisy]) -> impl Iterator<Item = (usize, Noisy)> {
    row.iter().copied().enumerate().filter(|(_, entry)| !entry.is_zero())
}
