//! The innermost loop of dense elimination: a small block of a matrix product, summed in vector registers.
//!
//! It multiplies and adds separately, so that every processor gives the same bits.

use pulp::Simd;

use super::Complex;

pub const TILE_ROWS: usize = 8;
pub const TILE_COLUMNS: usize = 4;

pub trait Tile: Sized {
    /// Subtracts the sum of the outer products of `lower` and `upper` from the block at the start of `target`, whose
    /// columns are `stride` apart.
    fn subtract_tile(
        simd: impl Simd,
        target: &mut [Self],
        stride: usize,
        lower: &[[Self; TILE_ROWS]],
        upper: &[[Self; TILE_COLUMNS]],
    );
}

/// The sum of outer products, by columns.
#[inline(always)]
fn product<'a, S: Simd>(
    simd: S,
    factors: impl Iterator<Item = (&'a [f64], &'a [f64])>,
) -> [[f64; TILE_ROWS]; TILE_COLUMNS] {
    let mut sums = [[0.0; TILE_ROWS]; TILE_COLUMNS];
    for (lower, upper) in factors {
        let lower = S::as_simd_f64s(&lower[..TILE_ROWS]).0;
        for (sums, &upper) in sums.iter_mut().zip(&upper[..TILE_COLUMNS]) {
            for (sum, &lower) in S::as_mut_simd_f64s(sums).0.iter_mut().zip(lower) {
                *sum = simd.add_f64s(*sum, simd.mul_f64s(lower, simd.splat_f64s(upper)));
            }
        }
    }
    sums
}

impl Tile for f64 {
    #[inline(always)]
    fn subtract_tile(
        simd: impl Simd,
        target: &mut [f64],
        stride: usize,
        lower: &[[f64; TILE_ROWS]],
        upper: &[[f64; TILE_COLUMNS]],
    ) {
        let sums = product(simd, lower.iter().zip(upper).map(|(lower, upper)| (&lower[..], &upper[..])));
        for (column, sums) in sums.iter().enumerate() {
            let target = &mut target[column * stride..][..TILE_ROWS];
            for (target, sum) in target.iter_mut().zip(sums) {
                *target -= sum;
            }
        }
    }
}

impl Tile for Complex {
    /// Each quarter of the tile is a real product of interleaved real and imaginary parts.
    #[inline(always)]
    fn subtract_tile(
        simd: impl Simd,
        target: &mut [Complex],
        stride: usize,
        lower: &[[Complex; TILE_ROWS]],
        upper: &[[Complex; TILE_COLUMNS]],
    ) {
        let parts = pulp::bytemuck::cast_slice::<Complex, f64>;
        for top in [0, TILE_ROWS / 2] {
            for left in [0, TILE_COLUMNS / 2] {
                let factors =
                    lower.iter().zip(upper).map(|(lower, upper)| (parts(&lower[top..]), parts(&upper[left..])));
                for (column, [by_real, by_imaginary]) in product(simd, factors).as_chunks().0.iter().enumerate() {
                    let target = &mut target[(left + column) * stride + top..][..TILE_ROWS / 2];
                    for (i, target) in target.iter_mut().enumerate() {
                        target.re -= by_real[2 * i] - by_imaginary[2 * i + 1];
                        target.im -= by_real[2 * i + 1] + by_imaginary[2 * i];
                    }
                }
            }
        }
    }
}
