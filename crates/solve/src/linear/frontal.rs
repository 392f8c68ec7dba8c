//! Multifrontal LU in a fixed order of pivots, for matrices that fill in, such as those of grids.
//!
//! Each front gathers its entries of the matrix and its children's updates into a dense block, eliminates its pivots
//! and leaves its own update on a stack. The factors need one index for each row of a front, not for each entry.
//!
//! Limit: the pattern is treated as symmetric, and there is no pivoting.

use pulp::{Arch, Simd, WithSimd};

use super::assembly_tree::AssemblyTree;
use super::front::{self, Packed, dot, padded, subtract_multiple};
use super::matrix::{BadPivot, Matrix, PivotOrder};
use super::{LuCost, NONE, Scalar, inverse};

/// An entry of the matrix, filed under the earlier of its row's and its column's pivots.
#[derive(Clone, Copy, Default)]
struct Entry {
    /// Its position among the values, or [`NONE`] for a shift.
    source: u32,
    row: u32,
    column: u32,
}

pub struct Frontal<T> {
    tree: AssemblyTree,
    entries: Vec<Entry>,
    entry_starts: Vec<u32>,
    /// For each pivot in turn, its column of L below the diagonal.
    lower: Vec<T>,
    /// For each pivot from the last to the first, its reciprocal and its row of U. Both sweeps thus read forwards.
    upper: Vec<T>,
    largest: usize,
    multiplications: f64,
    /// The solution by pivot, and then room for that of one front.
    work: Vec<T>,
}

impl<T: Scalar> Frontal<T> {
    pub fn new(matrix: Matrix<T>, order: &PivotOrder) -> Self {
        let size = matrix.size();
        let tree = AssemblyTree::new(matrix.pattern, matrix.shifted, order);
        let (entries, entry_starts) = file_entries(matrix, &tree.order);
        let (mut stored, mut multiplications, mut largest) = (0, 0.0, 0);
        for front in &tree.fronts {
            let extent = (front.pivots + front.border) as usize;
            largest = largest.max(extent);
            for length in front.border as usize..extent {
                stored += length;
                multiplications += (length * length) as f64;
            }
        }
        let (lower, upper, work) = (vec![T::ZERO; stored], vec![T::ZERO; stored + size], vec![T::ZERO; size + largest]);
        Frontal { tree, entries, entry_starts, lower, upper, largest, multiplications, work }
    }

    pub fn factor(&mut self, matrix: Matrix<T>) -> Result<(), BadPivot> {
        Arch::new().dispatch(Factor(self, matrix))
    }

    pub fn solve(&mut self, rhs: &mut [T]) {
        Arch::new().dispatch(Solve(self, rhs));
    }

    pub fn cost(&self) -> LuCost {
        let stored = (self.lower.len() + self.upper.len()) as f64;
        // The factorisation's operations run from the cache, about five times as fast as those of a solve.
        LuCost { factor: T::FLOPS * (self.multiplications / 5.0 + 4.0 * stored), solve: T::FLOPS * stored }
    }

    #[inline(always)]
    fn factor_fronts(&mut self, simd: impl Simd, matrix: Matrix<T>) -> Result<(), BadPivot> {
        let size = matrix.size();
        let mut block = vec![T::ZERO; padded(self.largest).pow(2)];
        let mut packed = Packed::new(self.largest);
        let (mut updates, mut update_borders) = (Vec::<T>::new(), Vec::<&[u32]>::new());
        let (mut places, mut child_places) = (vec![0u32; size], Vec::with_capacity(self.largest));
        // For each pivot, the sizes of the terms subtracted from it so far.
        let mut terms = vec![0.0; size];
        let (mut front_terms, mut diagonal) = (vec![0.0; self.largest], vec![0.0; self.largest]);
        let (mut first, mut borders) = (0, &self.tree.borders[..]);
        let (mut lower_end, mut upper_start) = (0, self.upper.len());
        for front in &self.tree.fronts {
            let border;
            (border, borders) = borders.split_at(front.border as usize);
            let pivots = front.pivots as usize;
            let (extent, stride) = (pivots + border.len(), padded(pivots + border.len()));
            let members = (first..first + pivots).chain(border.iter().map(|&k| k as usize));
            members
                .clone()
                .enumerate()
                .for_each(|(place, k)| (places[k], front_terms[place]) = (place as u32, terms[k]));

            block[..stride * extent].fill(T::ZERO);
            for entry in &self.entries[self.entry_starts[first] as usize..self.entry_starts[first + pivots] as usize] {
                let place = places[entry.column as usize] as usize * stride + places[entry.row as usize] as usize;
                block[place] += matrix.values.get(entry.source as usize).map_or(matrix.shift, |&value| T::real(-value));
            }
            (0..pivots).for_each(|k| diagonal[k] = block[k * stride + k].size());
            for child in update_borders.drain(update_borders.len() - front.children as usize..).rev() {
                child_places.clear();
                child_places.extend(child.iter().map(|&k| places[k as usize]));
                let start = updates.len() - child.len().pow(2);
                for (update, &j) in updates[start..].chunks_exact(child.len()).zip(&child_places) {
                    let column = &mut block[j as usize * stride..][..extent];
                    update.iter().zip(&child_places).for_each(|(&value, &i)| column[i as usize] += value);
                }
                updates.truncate(start);
            }

            let mut safe = true;
            front::eliminate(
                simd,
                &mut block,
                extent,
                pivots,
                &mut packed,
                #[inline(always)]
                |k, column, row| {
                    safe &= matrix.is_safe(row[0].size(), diagonal[k], diagonal[k] + front_terms[k]);
                    for ((terms, &lower), &upper) in front_terms[k..].iter_mut().zip(column).zip(row) {
                        *terms += lower.size() * upper.size();
                    }
                    self.lower[lower_end..][..column.len() - 1].copy_from_slice(&column[1..]);
                    lower_end += column.len() - 1;
                    upper_start -= row.len();
                    self.upper[upper_start..][..row.len()].copy_from_slice(row);
                    self.upper[upper_start] = row[0].reciprocal();
                },
            );
            if !safe {
                return Err(BadPivot);
            }
            members.zip(&front_terms).for_each(|(k, &sum)| terms[k] = sum);
            if !border.is_empty() {
                (pivots..extent).for_each(|j| updates.extend_from_slice(&block[j * stride..][pivots..extent]));
                update_borders.push(border);
            }
            first += pivots;
        }
        Ok(())
    }

    #[inline(always)]
    fn sweep(&mut self, rhs: &mut [T]) {
        let AssemblyTree { order, fronts, borders } = &self.tree;
        let (x, local) = self.work.split_at_mut(order.rows.len());
        x.iter_mut().zip(&order.rows).for_each(|(x, &row)| *x = rhs[row as usize]);

        let (mut first, mut later_borders, mut lower) = (0, &borders[..], &self.lower[..]);
        for front in fronts {
            let (pivots, border, mut column);
            pivots = front.pivots as usize;
            (border, later_borders) = later_borders.split_at(front.border as usize);
            if pivots == 1 {
                (column, lower) = lower.split_at(border.len());
                let known = x[first].flushed();
                border.iter().zip(column).for_each(|(&i, &entry)| x[i as usize] -= entry * known);
            } else {
                let local = &mut local[..pivots + border.len()];
                gather(local, x, first, border);
                for k in 0..pivots {
                    (column, lower) = lower.split_at(local.len() - k - 1);
                    let known = local[k].flushed();
                    x[first + k] = known;
                    subtract_multiple(&mut local[k + 1..], known, column);
                }
                border.iter().zip(&local[pivots..]).for_each(|(&i, &value)| x[i as usize] = value);
            }
            first += pivots;
        }

        let (mut earlier_borders, mut upper) = (&borders[..], &self.upper[..]);
        for front in fronts.iter().rev() {
            let (pivots, border, mut row);
            pivots = front.pivots as usize;
            (earlier_borders, border) = earlier_borders.split_at(earlier_borders.len() - front.border as usize);
            first -= pivots;
            if pivots == 1 {
                (row, upper) = upper.split_at(border.len() + 1);
                let rest = border.iter().zip(&row[1..]).fold(x[first], |sum, (&j, &entry)| sum - entry * x[j as usize]);
                x[first] = (rest * row[0]).flushed();
            } else {
                let local = &mut local[..pivots + border.len()];
                gather(local, x, first, border);
                for k in (0..pivots).rev() {
                    (row, upper) = upper.split_at(local.len() - k);
                    local[k] = ((local[k] - dot(&row[1..], &local[k + 1..])) * row[0]).flushed();
                    x[first + k] = local[k];
                }
            }
        }
        x.iter().zip(&order.columns).for_each(|(&x, &column)| rhs[column as usize] = x);
    }
}

/// Copies the entries of a front's pivots, which begin at `first`, and then those of its border.
#[inline(always)]
fn gather<T: Scalar>(local: &mut [T], x: &[T], first: usize, border: &[u32]) {
    let (own, others) = local.split_at_mut(local.len() - border.len());
    own.copy_from_slice(&x[first..first + own.len()]);
    others.iter_mut().zip(border).for_each(|(local, &k)| *local = x[k as usize]);
}

/// The entries numbered by pivot, and where those of each pivot start.
fn file_entries<T: Scalar>(matrix: Matrix<T>, order: &PivotOrder) -> (Vec<Entry>, Vec<u32>) {
    let (size, pattern) = (matrix.size(), matrix.pattern);
    let (rows, columns) = (inverse(&order.rows), inverse(&order.columns));
    let values =
        (0..size).flat_map(|row| pattern.row(row).map(move |at| (at as u32, row, pattern.columns[at] as usize)));
    let unfiled = values.chain((0..matrix.shifted).map(|row| (NONE, row, row)));
    let unfiled = unfiled.map(|(source, row, column)| Entry { source, row: rows[row], column: columns[column] });
    let mut starts = vec![0u32; size + 1];
    unfiled.clone().for_each(|entry| starts[entry.row.min(entry.column) as usize] += 1);
    (0..size).for_each(|k| starts[k + 1] += starts[k]);
    let mut entries = vec![Entry::default(); starts[size] as usize];
    unfiled.for_each(|entry| {
        let start = &mut starts[entry.row.min(entry.column) as usize];
        *start -= 1;
        entries[*start as usize] = entry;
    });
    (entries, starts)
}

struct Factor<'a, T>(&'a mut Frontal<T>, Matrix<'a, T>);

impl<T: Scalar> WithSimd for Factor<'_, T> {
    type Output = Result<(), BadPivot>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        self.0.factor_fronts(simd, self.1)
    }
}

struct Solve<'a, T>(&'a mut Frontal<T>, &'a mut [T]);

impl<T: Scalar> WithSimd for Solve<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        self.0.sweep(self.1);
    }
}
