//! Advances `x' = A x + b(t)` exactly by any length of time, for a polynomial `b`.
//!
//! Method: scaling and squaring from a Taylor series. Every level of the squaring is kept, so a length is taken
//! digit by binary digit, at one product with a vector each, and a short series covers what is left.
//!
//! The levels hold `exp(h A) - I` rather than `exp(h A)`, so that a slow mode is not rounded away beside a fast one.
//! Nothing is inverted, so `A` may be singular. Matrices are dense and stored by columns.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};

use super::vector::{accumulate, combine, wide};

/// The series is summed only over lengths `h` with `h |A|` below this.
const SERIES_REACH: f64 = 1.0 / 16.0;
/// Brings the series' remainder below rounding.
const SERIES_TERMS: usize = 9;
/// Levels finer than this resolve less than any clock, and are not kept.
const MOST_LEVELS: usize = 128;

/// The propagators over one length `h`.
struct Level {
    length: f64,
    /// `exp(h A) - I`.
    change: Vec<f64>,
    /// Entry `j` is the response to the forcing `(t / h)^j`, which is `j! h φ_(j+1)(h A)`.
    responses: Vec<Vec<f64>>,
}

pub struct Propagator {
    states: usize,
    pub matrix: Vec<f64>,
    /// The norm of the balanced matrix.
    pub norm: f64,
    /// From the longest, each half as long as the last.
    levels: Vec<Level>,
    scratch: [Vec<f64>; 2],
}

/// `out += scale * matrix * v`.
fn add_product(out: &mut [f64], scale: f64, matrix: &[f64], v: &[f64]) {
    wide(
        out.len(),
        #[inline(always)]
        || {
            for (column, v) in matrix.chunks_exact(v.len()).zip(v) {
                out.iter_mut().zip(column).for_each(|(out, entry)| *out += entry * (scale * v));
            }
        },
    );
}

/// `scale * left * right + diagonal * I`.
fn product(n: usize, scale: f64, left: &[f64], right: &[f64], diagonal: f64) -> Vec<f64> {
    let mut out = vec![0.0; n * n];
    if n <= 8 {
        out.chunks_exact_mut(n).zip(right.chunks_exact(n)).for_each(|(out, v)| add_product(out, scale, left, v));
    } else {
        let view = |entries| MatRef::from_column_major_slice(entries, n, n);
        let target = MatMut::from_column_major_slice_mut(&mut out, n, n);
        matmul(target, Accum::Replace, view(left), view(right), scale, Par::Seq);
    }
    // The far corners of a chain's propagator would be denormal, and slow every later product.
    out.iter_mut().filter(|entry| entry.abs() < 1e-150).for_each(|entry| *entry = 0.0);
    out.iter_mut().step_by(n + 1).for_each(|entry| *entry += diagonal);
    out
}

/// A similar matrix whose rows and columns have like norms (Parlett and Reinsch, 1969).
///
/// It is scaled by powers of two, which commute with rounding. So only its norm is needed for the series.
fn balanced(n: usize, matrix: &[f64]) -> Vec<f64> {
    let mut a = matrix.to_vec();
    for _ in 0..30 {
        let mut is_settled = true;
        for i in 0..n {
            let others = || (0..n).filter(|&j| j != i);
            let column: f64 = others().map(|j| a[i * n + j].abs()).sum();
            let row: f64 = others().map(|j| a[j * n + i].abs()).sum();
            let scale = (0.5 * (row / column).log2()).round().exp2();
            if scale.is_normal() && column * scale + row / scale < 0.9 * (column + row) {
                is_settled = false;
                for j in others() {
                    a[i * n + j] *= scale;
                    a[j * n + i] /= scale;
                }
            }
        }
        if is_settled {
            break;
        }
    }
    a
}

impl Level {
    fn from_series(n: usize, matrix: &[f64], length: f64, coefficients: usize) -> Self {
        // `j P_(j-1) = I + h A P_j` for `P_j = j! φ_(j+1)(h A)`: run downwards, that is Horner's rule.
        let scaled: Vec<f64> = matrix.iter().map(|entry| entry * length).collect();
        let mut responses = vec![Vec::new(); coefficients];
        let mut series = vec![0.0; n * n];
        for j in (1..=SERIES_TERMS + coefficients).rev() {
            series = product(n, 1.0 / j as f64, &scaled, &series, 1.0 / j as f64);
            if j <= coefficients {
                responses[j - 1] = series.iter().map(|entry| entry * length).collect();
            }
        }
        Self { length, change: product(n, 1.0, &scaled, &series, 0.0), responses }
    }

    fn doubled(&self, n: usize) -> Self {
        let mut change = product(n, 1.0, &self.change, &self.change, 0.0);
        accumulate(&mut change, [(2.0, &self.change)]);
        let response = |j: usize| {
            // The first half's response is carried through the second, in which the forcing is `((1 + t / h) / 2)^j`.
            let mut weight = 0.5f64.powi(j as i32);
            let mut sum = product(n, weight, &self.change, &self.responses[j], 0.0);
            accumulate(&mut sum, [(weight, &self.responses[j])]);
            for i in 0..=j {
                accumulate(&mut sum, [(weight, &self.responses[i])]);
                weight *= (j - i) as f64 / (i + 1) as f64;
            }
            sum
        };
        Self { length: 2.0 * self.length, change, responses: (0..self.responses.len()).map(response).collect() }
    }
}

impl Propagator {
    /// For lengths up to `longest`, and forcings with so many `coefficients`. `matrix` is finite and not empty.
    pub fn new(states: usize, matrix: Vec<f64>, longest: f64, coefficients: usize) -> Self {
        let columns = balanced(states, &matrix);
        let norm = columns.chunks_exact(states).map(|c| c.iter().map(|a| a.abs()).sum()).fold(0.0, f64::max);
        let (mut length, mut halvings) = (longest, 0);
        while length * norm > SERIES_REACH && length > f64::MIN_POSITIVE {
            (length, halvings) = (0.5 * length, halvings + 1);
        }
        let mut levels = vec![Level::from_series(states, &matrix, length, coefficients)];
        for _ in 0..halvings {
            levels.insert(0, levels[0].doubled(states));
            levels.truncate(MOST_LEVELS);
        }
        Self { states, matrix, norm, levels, scratch: [vec![0.0; states], vec![0.0; states]] }
    }

    pub fn bytes(&self) -> usize {
        8 * self.matrix.len() * (1 + self.levels.len() * (1 + self.levels[0].responses.len()))
    }

    /// The eigenvalues as `(re, |im|)`. Should they not be found, one that is as fast as any can be.
    pub fn eigenvalues(&self) -> Vec<(f64, f64)> {
        let (n, matrix) = (self.states, balanced(self.states, &self.matrix));
        match crate::linear::eigenvalues(n, &matrix) {
            Some(values) => values.iter().map(|value| (value.re, value.im.abs())).collect(),
            None => vec![(0.0, self.norm)],
        }
    }

    /// Advances `x` by `length`, give or take `slack`, under the forcing `Σ forcing_j (t / unit)^j`.
    /// `forcing` holds one vector after another, and is used up.
    pub fn advance(&mut self, x: &mut [f64], forcing: &mut [f64], unit: f64, length: f64, slack: f64) {
        let (n, mut left) = (self.states, length);
        let [sum, term] = &mut self.scratch;
        for level in &self.levels {
            while level.length <= left + slack {
                let fraction = level.length / unit;
                sum.fill(0.0);
                add_product(sum, 1.0, &level.change, x);
                let mut power = 1.0;
                for (response, coefficient) in level.responses.iter().zip(forcing.chunks_exact(n)) {
                    add_product(sum, power, response, coefficient);
                    power *= fraction;
                }
                accumulate(x, [(1.0, sum)]);
                left -= level.length;
                if left <= slack {
                    return;
                }
                shift_origin(forcing, n, fraction);
            }
        }
        if left * self.norm > SERIES_REACH {
            return;
        }
        term.copy_from_slice(x);
        let (coefficients, mut power, mut bound) = (forcing.len() / n, 1.0, 1.0);
        for j in 0..SERIES_TERMS + coefficients {
            let scale = left / (j + 1) as f64;
            match forcing.chunks_exact(n).nth(j) {
                Some(coefficient) => combine(sum, [(scale * power, coefficient)]),
                None if bound < 1e-17 => return,
                None => {
                    sum.fill(0.0);
                    bound *= scale * self.norm;
                }
            }
            add_product(sum, scale, &self.matrix, term);
            accumulate(x, [(1.0, sum)]);
            std::mem::swap(sum, term);
            power *= left / unit;
        }
    }
}

/// Rewrites a polynomial in `s`, whose coefficients are vectors of length `n`, as one in `s - origin`.
fn shift_origin(coefficients: &mut [f64], n: usize, origin: f64) {
    let degree = coefficients.len() / n - 1;
    for lowest in 0..degree {
        for i in (lowest * n..degree * n).rev() {
            coefficients[i] += origin * coefficients[i + n];
        }
    }
}
