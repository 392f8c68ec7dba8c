//! Holds the solution of `x' = A x + b` over one short step as its Taylor series, summed to rounding.
//!
//! A search for events looks at a step many times, and each look then costs one polynomial.

/// The series serves for steps `h` with `h |A|` up to this.
pub const REACH: f64 = 1.5;
/// Brings the remainder below rounding at that reach.
const MOST_TERMS: usize = 24;

#[derive(Default)]
pub struct Series {
    /// One vector after another, by powers of the fraction of the step. Their number is even.
    terms: Vec<f64>,
    count: usize,
}

/// Compiles `$body` apart for the smallest sizes, whose loops are then unrolled.
macro_rules! for_size {
    ($n:ident, $body:expr) => {
        match $n {
            1 => for_size!(@ $n = 1, $body),
            2 => for_size!(@ $n = 2, $body),
            3 => for_size!(@ $n = 3, $body),
            4 => for_size!(@ $n = 4, $body),
            _ => $body,
        }
    };
    (@ $n:ident = $size:literal, $body:expr) => {{
        let $n = $size;
        $body
    }};
}

impl Series {
    /// `matrix` is stored by columns, and `norm` bounds its powers.
    pub fn expand(&mut self, matrix: &[f64], norm: f64, x: &[f64], forcing: &[f64], length: f64) {
        let n = x.len();
        self.terms.resize(MOST_TERMS * n, 0.0);
        self.count = for_size!(n, expand(n, &mut self.terms, matrix, norm * length, [x, forcing], length));
    }

    pub fn sum(&self, fraction: f64, x: &mut [f64]) {
        let n = x.len();
        for_size!(n, sum(n, &self.terms[..self.count * n], fraction, x));
    }
}

/// Returns the number of terms.
#[inline(always)]
fn expand(n: usize, terms: &mut [f64], matrix: &[f64], reach: f64, [x, forcing]: [&[f64]; 2], length: f64) -> usize {
    const RECIPROCALS: [f64; MOST_TERMS] = {
        let (mut all, mut j) = ([0.0; MOST_TERMS], 1);
        while j < MOST_TERMS {
            (all[j], j) = (1.0 / j as f64, j + 1);
        }
        all
    };
    let (matrix, mut bound) = (&matrix[..n * n], 1.0);
    terms[..n].copy_from_slice(&x[..n]);
    for j in 1..MOST_TERMS {
        let (last, next) = terms[(j - 1) * n..(j + 1) * n].split_at_mut(n);
        for i in 0..n {
            let product = (1..n).fold(matrix[i] * last[0], |sum, k| sum + matrix[k * n + i] * last[k]);
            next[i] = length * RECIPROCALS[j] * if j == 1 { product + forcing[i] } else { product };
        }
        // A chain of integrators has a small norm, yet needs a term for each.
        bound *= reach * RECIPROCALS[j];
        if bound < 1e-17 && j % 2 == 1 && j > n.min(MOST_TERMS / 2) {
            return j + 1;
        }
    }
    MOST_TERMS
}

/// Sums the even and the odd powers side by side, which halves the wait for each product.
#[inline(always)]
fn sum(n: usize, terms: &[f64], fraction: f64, x: &mut [f64]) {
    let square = fraction * fraction;
    for (i, x) in x[..n].iter_mut().enumerate() {
        let pairs = terms.chunks_exact(2 * n).rev();
        let (even, odd) =
            pairs.fold((0.0, 0.0), |(even, odd), pair| (even * square + pair[i], odd * square + pair[n + i]));
        *x = even + fraction * odd;
    }
}
