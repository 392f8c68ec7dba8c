//! Dense elimination within one front, without pivoting.
//!
//! Method: blocked right-looking LU whose update runs on tiles that stay in registers. Everything is inlined into the
//! caller, which compiles it for the widest vectors of the processor.

use pulp::Simd;

use super::Scalar;
use super::tile::{TILE_COLUMNS, TILE_ROWS};

/// Pivots eliminated between updates of the rest of the front.
const BLOCK: usize = 32;

/// The distance between the columns of a front, and their number: tiles may overhang its edge by up to their size.
pub fn padded(size: usize) -> usize {
    size + TILE_ROWS
}

/// Space for the copies of a block's rows and columns, laid out as the tiles read them.
pub struct Packed<T> {
    lower: Vec<[T; TILE_ROWS]>,
    /// The block's rows of U, each contiguous.
    rows: Vec<T>,
}

impl<T: Scalar> Packed<T> {
    pub fn new(largest: usize) -> Self {
        Packed {
            lower: vec![[T::ZERO; TILE_ROWS]; largest.div_ceil(TILE_ROWS) * BLOCK],
            rows: vec![T::ZERO; padded(largest) * BLOCK],
        }
    }
}

/// `target -= factor * source`.
#[inline(always)]
pub fn subtract_multiple<T: Scalar>(target: &mut [T], factor: T, source: &[T]) {
    target.iter_mut().zip(source).for_each(|(target, &source)| *target -= factor * source);
}

#[inline(always)]
pub fn dot<T: Scalar>(left: &[T], right: &[T]) -> T {
    let ((left_chunks, left_rest), (right_chunks, right_rest)) =
        (left.as_chunks::<8>(), right[..left.len()].as_chunks::<8>());
    let mut total = T::ZERO;
    if !left_chunks.is_empty() {
        let mut sums = [T::ZERO; 8];
        for (left, right) in left_chunks.iter().zip(right_chunks) {
            (0..8).for_each(|lane| sums[lane] += left[lane] * right[lane]);
        }
        let halves: [T; 4] = std::array::from_fn(|lane| sums[lane] + sums[lane + 4]);
        total = (halves[0] + halves[2]) + (halves[1] + halves[3]);
    }
    left_rest.iter().zip(right_rest).fold(total, |sum, (&left, &right)| sum + left * right)
}

/// Eliminates the first `pivots` rows and columns of a front that is stored by columns, [`padded`].
///
/// Leaves L, with a unit diagonal, in their columns, and the update for the parent in the rest. Calls `finished` with
/// each pivot's index, its column of L and its row of U, both from the pivot on.
#[inline(always)]
pub fn eliminate<T: Scalar>(
    simd: impl Simd,
    front: &mut [T],
    size: usize,
    pivots: usize,
    packed: &mut Packed<T>,
    mut finished: impl FnMut(usize, &[T], &[T]),
) {
    let stride = padded(size);
    for start in (0..pivots).step_by(BLOCK) {
        let end = pivots.min(start + BLOCK);
        for k in start..end {
            // Crout's order: the column and the row of pivot `k` take all of the block's updates at once.
            let (earlier_rows, row) = packed.rows.split_at_mut((k - start) * stride);
            let row = &mut row[k..size];
            row.iter_mut().enumerate().for_each(|(j, entry)| *entry = front[(k + j) * stride + k]);
            let (earlier_columns, column) = front.split_at_mut(k * stride);
            let column = &mut column[k..size];
            for earlier in start..k {
                let lower = &earlier_columns[earlier * stride..][k..size];
                let upper = &earlier_rows[(earlier - start) * stride..][k..size];
                subtract_multiple(column, upper[0], lower);
                subtract_multiple(row, lower[0], upper);
            }
            let reciprocal = row[0].reciprocal();
            column.iter_mut().for_each(|entry| *entry *= reciprocal);
            finished(k, column, row);
        }
        update(simd, front, size, start..end, packed);
    }
}

/// Subtracts the product of a block's columns of L and rows of U from everything after the block.
#[inline(always)]
fn update<T: Scalar>(
    simd: impl Simd,
    front: &mut [T],
    size: usize,
    block: std::ops::Range<usize>,
    packed: &mut Packed<T>,
) {
    let (stride, depth) = (padded(size), block.len());
    let tiles = (size - block.end).div_ceil(TILE_ROWS);
    let lower = &mut packed.lower[..tiles * depth];
    for (tile, lower) in lower.chunks_exact_mut(depth).enumerate() {
        for (k, lower) in block.clone().zip(lower) {
            lower.copy_from_slice(&front[k * stride + block.end + tile * TILE_ROWS..][..TILE_ROWS]);
        }
    }
    let mut upper = [[T::ZERO; TILE_COLUMNS]; BLOCK];
    for j in (block.end..size).step_by(TILE_COLUMNS) {
        for (k, upper) in upper[..depth].iter_mut().enumerate() {
            upper.copy_from_slice(&packed.rows[k * stride + j..][..TILE_COLUMNS]);
        }
        for (tile, lower) in lower.chunks_exact(depth).enumerate() {
            let corner = j * stride + block.end + tile * TILE_ROWS;
            T::subtract_tile(simd, &mut front[corner..], stride, lower, &upper);
        }
    }
}
