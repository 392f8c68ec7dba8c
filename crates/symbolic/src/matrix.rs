//! Sparse Gaussian elimination over rational functions.
//!
//! Method: Markowitz's rule, with pivots that are constant and short preferred. The arithmetic is exact, so any entry
//! that is not zero will do.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use crate::{Algebra, Ratio};

/// The coefficients of a sum that is zero, by their columns. None is zero.
pub type Row = BTreeMap<usize, Ratio>;

/// How far to go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pivots {
    All,
    /// Only substitutions that leave the equations no longer and divide only by constant products, and at most this many.
    Plain(usize),
}

/// While columns wait their turn, their cost is judged from this many rows.
const GLANCE: usize = 16;

pub struct Matrix<'a> {
    algebra: &'a Algebra,
    rows: Vec<Row>,
    /// For each row, whether it may still give a pivot.
    is_open: Vec<bool>,
    /// For each unknown, the rows that hold it and have given no pivot.
    holders: Vec<BTreeSet<usize>>,
    /// For each unknown, how many rows held it at first.
    weights: Vec<usize>,
    /// The row and the column of each, in order.
    pivots: Vec<(usize, usize)>,
}

impl Algebra {
    /// Adds to an entry, and says whether it is then not zero.
    pub fn add_entry_to(&self, row: &mut Row, column: usize, addend: &Ratio) -> bool {
        let sum = row.remove(&column).map_or_else(|| addend.clone(), |entry| self.plus(&entry, addend));
        !sum.is_zero() && row.insert(column, sum).is_none()
    }

    /// Adds a multiple of another row.
    pub fn add_row_to(&self, row: &mut Row, multiple: &Ratio, other: &Row) {
        for (&column, entry) in other {
            self.add_entry_to(row, column, &self.times(multiple, entry));
        }
    }
}

impl<'a> Matrix<'a> {
    /// The first so many columns are unknown, and any others given.
    pub fn new(algebra: &'a Algebra, unknowns: usize) -> Self {
        let holders = vec![BTreeSet::new(); unknowns];
        Self { algebra, rows: Vec::new(), is_open: Vec::new(), holders, weights: vec![0; unknowns], pivots: Vec::new() }
    }

    pub fn add_equation(&mut self, row: Row) {
        self.add(row, true);
    }

    /// Adds a sum that is not an equation, for the unknowns in it to be replaced. Returns its index.
    pub fn add_passenger(&mut self, row: Row) -> usize {
        self.add(row, false)
    }

    fn add(&mut self, row: Row, is_equation: bool) -> usize {
        for &column in row.range(..self.holders.len()).map(|(column, _)| column) {
            self.holders[column].insert(self.rows.len());
            self.weights[column] += 1;
        }
        self.rows.push(row);
        self.is_open.push(is_equation);
        self.rows.len() - 1
    }

    pub fn row(&self, index: usize) -> &Row {
        &self.rows[index]
    }

    /// The equations that have given no pivot.
    pub fn leftovers(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().zip(&self.is_open).filter(|&(_, &is_open)| is_open).map(|(row, _)| row)
    }

    pub fn rank(&self) -> usize {
        self.pivots.len()
    }

    /// Eliminates as many of the chosen unknowns as it can.
    pub fn eliminate(&mut self, how: Pivots, is_chosen: impl Fn(usize) -> bool) {
        let columns = (0..self.holders.len()).filter(|&column| is_chosen(column));
        let waiting = |this: &Self, column| {
            Reverse((this.best_pivot(column, how, GLANCE).map_or(usize::MAX, |(cost, _)| cost), column))
        };
        let mut queue: BinaryHeap<_> = columns.map(|column| waiting(self, column)).collect();
        while let Some(Reverse((expected, column))) = queue.pop() {
            if !self.algebra.spend(1) || matches!(how, Pivots::Plain(most) if self.rank() >= most) {
                return;
            }
            match self.best_pivot(column, how, usize::MAX) {
                None => {}
                Some((cost, _)) if cost > expected => queue.push(Reverse((cost, column))),
                Some((_, row)) => {
                    self.pivot(row, column);
                    let touched = self.rows[row].range(..self.holders.len()).map(|(&column, _)| column);
                    queue.extend(touched.filter(|&column| is_chosen(column)).map(|column| waiting(self, column)));
                }
            }
        }
    }

    /// The cost and the row of a column's cheapest pivot.
    fn best_pivot(&self, column: usize, how: Pivots, rows: usize) -> Option<(usize, usize)> {
        let down = self.holders[column].len();
        self.algebra.spend(down.min(rows) / 4);
        let cost = |&row: &usize| {
            let (entry, across) = (&self.rows[row][&column], self.rows[row].len());
            let (fill, bulk) = ((across - 1) * (down - 1), self.algebra.bulk(entry));
            let cost = 4 * fill + 2 * bulk + entry.factors.len().min(1) + 4 * usize::from(entry.varies());
            match how {
                Pivots::All => Some((cost, row)),
                Pivots::Plain(_) if bulk > 0 || entry.varies() || fill > across + down => None,
                // An unknown that many equations hold is the one to keep.
                Pivots::Plain(_) => Some((cost + 64 * self.weights[column], row)),
            }
        };
        self.holders[column].iter().take(rows).filter(|&&row| self.is_open[row]).filter_map(cost).min()
    }

    /// Leaves in the row what the column's unknown equals, and puts that into all other rows.
    fn pivot(&mut self, row: usize, column: usize) {
        let (algebra, mut value) = (self.algebra, std::mem::take(&mut self.rows[row]));
        for (&its, _) in value.range(..self.holders.len()) {
            self.holders[its].remove(&row);
        }
        let Some(lead) = value.remove(&column) else { return };
        let inverse = -algebra.raised(&lead, -1);
        value.values_mut().for_each(|entry| *entry = algebra.times(entry, &inverse));
        for target in std::mem::take(&mut self.holders[column]) {
            let Some(multiple) = self.rows[target].remove(&column).filter(|_| algebra.spend(1)) else { continue };
            for (&its, entry) in &value {
                let stays = algebra.add_entry_to(&mut self.rows[target], its, &algebra.times(&multiple, entry));
                match self.holders.get_mut(its) {
                    Some(holders) if stays => drop(holders.insert(target)),
                    Some(holders) => drop(holders.remove(&target)),
                    None => {}
                }
            }
        }
        (self.rows[row], self.is_open[row]) = (value, false);
        self.pivots.push((row, column));
    }

    /// For each unknown that was eliminated, what it equals in the other columns.
    pub fn solutions(&self) -> Vec<Option<Row>> {
        let mut solutions: Vec<Option<Row>> = vec![None; self.holders.len()];
        for &(row, column) in self.pivots.iter().rev().take_while(|_| self.algebra.spend(1)) {
            let mut solution = Row::new();
            for (&its, entry) in &self.rows[row] {
                match solutions.get(its) {
                    Some(Some(known)) => self.algebra.add_row_to(&mut solution, entry, known),
                    _ => drop(self.algebra.add_entry_to(&mut solution, its, entry)),
                }
            }
            solutions[column] = Some(solution);
        }
        solutions
    }
}
