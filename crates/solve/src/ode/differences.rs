//! The history of a multistep method: backward differences of the solution at an even spacing.
//!
//! Together with the newest point they define the polynomial through the last `order + 1` points. A change of
//! spacing resamples it (Shampine and Reichelt, The MATLAB ODE suite, 1997). Long vectors are worked on in blocks
//! that stay in the cache, so each operation passes over memory once.

use super::vector::{accumulate, combine, wide};

pub const HIGHEST_ORDER: usize = 5;
/// `1 + 1/2 + … + 1/k`: the weight of the `k`th difference in the slope one step ahead.
pub const HARMONIC: [f64; HIGHEST_ORDER + 1] = [0.0, 1.0, 1.5, 11.0 / 6.0, 25.0 / 12.0, 137.0 / 60.0];
const BLOCK: usize = 256;

pub struct Differences {
    /// Entry `j` is the difference of order `j + 1`. One beyond the order is kept, to judge a higher order.
    table: [Vec<f64>; HIGHEST_ORDER + 1],
    pub order: usize,
    pub spacing: f64,
}

/// Runs `job` on one block of indices after another.
#[inline(always)]
fn in_blocks(length: usize, mut job: impl FnMut(std::ops::Range<usize>)) {
    wide(
        length,
        #[inline(always)]
        || {
            for start in (0..length).step_by(BLOCK) {
                job(start..length.min(start + BLOCK));
            }
        },
    );
}

/// The weights of the differences in the polynomial's value `s` spacings after the newest point.
fn weights(s: f64) -> [f64; HIGHEST_ORDER] {
    let mut weight = 1.0;
    std::array::from_fn(|j| {
        weight *= (s + j as f64) / (j + 1) as f64;
        weight
    })
}

impl Differences {
    pub fn new(states: usize) -> Self {
        Self { table: std::array::from_fn(|_| vec![0.0; states]), order: 1, spacing: 0.0 }
    }

    /// Starts with a straight line of slope `rate`.
    pub fn begin(&mut self, rate: &[f64], spacing: f64) {
        combine(&mut self.table[0], [(spacing, rate)]);
        (self.order, self.spacing) = (1, spacing);
    }

    pub fn of_order(&self, order: usize) -> &[f64] {
        &self.table[order - 1]
    }

    /// The polynomial's value and slope one spacing after `x`.
    pub fn predict(&self, x: &[f64], value: &mut [f64], slope: &mut [f64]) {
        let (table, order, spacing) = (&self.table, self.order, self.spacing);
        in_blocks(
            x.len(),
            #[inline(always)]
            |block| {
                let (value, slope) = (&mut value[block.clone()], &mut slope[block.clone()]);
                for j in (0..order).rev() {
                    let weight = HARMONIC[j + 1] / spacing;
                    let entries = value.iter_mut().zip(slope.iter_mut()).zip(&table[j][block.clone()]);
                    if j + 1 == order {
                        entries.for_each(|((value, slope), d)| (*value, *slope) = (*d, weight * d));
                    } else {
                        entries.for_each(|((value, slope), d)| (*value, *slope) = (*value + d, *slope + weight * d));
                    }
                }
                value.iter_mut().zip(&x[block]).for_each(|(value, x)| *value += x);
            },
        );
    }

    /// Takes in the point that lies `correction` from the prediction.
    pub fn append(&mut self, correction: &[f64]) {
        let (table, order) = (&mut self.table, self.order);
        in_blocks(
            table[0].len(),
            #[inline(always)]
            |block| {
                table[order][block.clone()].copy_from_slice(&correction[block.clone()]);
                for j in (0..order).rev() {
                    let (lower, higher) = table.split_at_mut(j + 1);
                    lower[j][block.clone()].iter_mut().zip(&higher[0][block.clone()]).for_each(|(d, up)| *d += up);
                }
            },
        );
    }

    /// Changes the spacing, and keeps the polynomial.
    pub fn resample(&mut self, spacing: f64) {
        let (table, order, ratio) = (&mut self.table, self.order, spacing / self.spacing);
        // Row `i` starts as the weights of the new point `i`, and ends as those of the new difference `i`.
        let mut rows: [_; HIGHEST_ORDER + 1] = std::array::from_fn(|i| weights(-(i as f64) * ratio));
        for level in 1..=order {
            for i in (level..=order).rev() {
                rows[i] = std::array::from_fn(|j| rows[i - 1][j] - rows[i][j]);
            }
        }
        in_blocks(
            table[0].len(),
            #[inline(always)]
            |block| {
                for i in 0..order {
                    let (lower, higher) = table.split_at_mut(i + 1);
                    let (new, own) = (&mut lower[i][block.clone()], ratio.powi(i as i32 + 1));
                    new.iter_mut().for_each(|d| *d *= own);
                    for (old, weight) in higher.iter().zip(&rows[i + 1][i + 1..order]) {
                        new.iter_mut().zip(&old[block.clone()]).for_each(|(d, old)| *d += weight * old);
                    }
                }
            },
        );
        self.spacing = spacing;
    }

    /// The polynomial `offset` seconds after its newest point `x`, for the entries in `only` or for all.
    pub fn evaluate(&self, x: &[f64], offset: f64, only: Option<&[u32]>, out: &mut [f64]) {
        let weights = weights(offset / self.spacing);
        let terms = || weights.iter().zip(&self.table).take(self.order);
        match only {
            Some(entries) => {
                for i in entries.iter().map(|&i| i as usize) {
                    out[i] = terms().fold(x[i], |sum, (weight, d)| sum + weight * d[i]);
                }
            }
            None => in_blocks(
                x.len(),
                #[inline(always)]
                |block| {
                    let out = &mut out[block.clone()];
                    out.copy_from_slice(&x[block.clone()]);
                    for (weight, d) in terms() {
                        out.iter_mut().zip(&d[block.clone()]).for_each(|(out, d)| *out += weight * d);
                    }
                },
            ),
        }
    }

    /// Moves the newest point `offset` seconds along the polynomial.
    pub fn slide(&mut self, offset: f64) {
        let weights = weights(offset / self.spacing);
        for i in 0..self.order {
            let (lower, higher) = self.table[..self.order].split_at_mut(i + 1);
            higher.iter().zip(weights).for_each(|(d, weight)| accumulate(&mut lower[i], [(weight, d)]));
        }
    }

    /// Subtracts from `out` the polynomial's slope `offset` seconds after its newest point.
    pub fn subtract_slope(&self, offset: f64, out: &mut [f64]) {
        let (s, mut weight, mut slope) = (offset / self.spacing, 1.0, 0.0);
        for (j, d) in self.table.iter().enumerate().take(self.order) {
            slope = (slope * (s + j as f64) + weight) / (j + 1) as f64;
            weight *= (s + j as f64) / (j + 1) as f64;
            accumulate(out, [(-slope / self.spacing, d)]);
        }
    }
}
