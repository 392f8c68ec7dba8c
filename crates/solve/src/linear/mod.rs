//! Solves linear systems, dense and sparse.

mod scalar;

pub use scalar::{Complex, Scalar};

/// Where a square matrix has entries, by rows. Columns rise within a row. Values are kept apart, in the same order.
#[derive(Clone, Debug, Default)]
pub struct Pattern {
    /// One more than there are rows.
    pub starts: Vec<u32>,
    pub columns: Vec<u32>,
}

impl Pattern {
    pub fn size(&self) -> usize {
        self.starts.len().saturating_sub(1)
    }
}

/// The matrix has no inverse, or has entries that are not finite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Singular;

/// Rough counts of floating-point operations.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LuCost {
    pub factor: f64,
    pub solve: f64,
}

/// Factors of `shift * M - A`, where `M` is one on the first `shifted` diagonal entries and zero elsewhere.
pub struct Lu<T> {
    pattern: Pattern,
    shifted: usize,
    factors: Vec<T>,
    swaps: Vec<usize>,
}

impl<T: Scalar> Lu<T> {
    pub fn new(pattern: &Pattern, shifted: usize) -> Self {
        let n = pattern.size();
        Lu { pattern: pattern.clone(), shifted, factors: vec![T::ZERO; n * n], swaps: vec![0; n] }
    }

    pub fn factor(&mut self, shift: T, values: &[f64]) -> Result<(), Singular> {
        let n = self.pattern.size();
        let a = &mut self.factors;
        a.fill(T::ZERO);
        for i in 0..n {
            for p in self.pattern.starts[i] as usize..self.pattern.starts[i + 1] as usize {
                a[i * n + self.pattern.columns[p] as usize] = T::real(-values[p]);
            }
            if i < self.shifted {
                a[i * n + i] += shift;
            }
        }
        for k in 0..n {
            let best = (k..n).max_by(|&i, &j| a[i * n + k].size().total_cmp(&a[j * n + k].size())).unwrap_or(k);
            self.swaps[k] = best;
            for j in 0..n {
                a.swap(k * n + j, best * n + j);
            }
            if !a[k * n + k].size().is_normal() {
                return Err(Singular);
            }
            a[k * n + k] = a[k * n + k].reciprocal();
            for i in k + 1..n {
                let multiplier = a[i * n + k] * a[k * n + k];
                a[i * n + k] = multiplier;
                if multiplier != T::ZERO {
                    for j in k + 1..n {
                        let product = multiplier * a[k * n + j];
                        a[i * n + j] -= product;
                    }
                }
            }
        }
        Ok(())
    }

    pub fn solve(&mut self, rhs: &mut [T]) {
        let n = self.pattern.size();
        for i in 0..n {
            rhs.swap(i, self.swaps[i]);
            rhs[i] = (0..i).fold(rhs[i], |sum, j| sum - self.factors[i * n + j] * rhs[j]);
        }
        for i in (0..n).rev() {
            rhs[i] = (i + 1..n).fold(rhs[i], |sum, j| sum - self.factors[i * n + j] * rhs[j]) * self.factors[i * n + i];
        }
    }

    pub fn cost(&self) -> LuCost {
        let n = self.pattern.size() as f64;
        LuCost { factor: T::FLOPS * n * n * n / 3.0, solve: T::FLOPS * n * n }
    }
}
