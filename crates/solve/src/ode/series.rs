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
    spare: Vec<f64>,
}

/// Compiles `$body` apart for the smallest sizes, whose two scratch vectors then stay in registers.
macro_rules! for_size {
    ($n:expr, $spare:expr, |$scratch:ident| $body:expr) => {
        match $n {
            1 => for_size!(@ $scratch = [&mut [0.0; 1][..], &mut [0.0; 1][..]], $body),
            2 => for_size!(@ $scratch = [&mut [0.0; 2][..], &mut [0.0; 2][..]], $body),
            3 => for_size!(@ $scratch = [&mut [0.0; 3][..], &mut [0.0; 3][..]], $body),
            4 => for_size!(@ $scratch = [&mut [0.0; 4][..], &mut [0.0; 4][..]], $body),
            n => {
                $spare.resize(2 * n, 0.0);
                for_size!(@ $scratch = $spare.split_at_mut(n).into(), $body)
            }
        }
    };
    (@ $scratch:ident = $vectors:expr, $body:expr) => {{
        let $scratch: [&mut [f64]; 2] = $vectors;
        $body
    }};
}

impl Series {
    /// `matrix` is stored by columns, and `norm` bounds its powers.
    pub fn expand(&mut self, matrix: &[f64], norm: f64, x: &[f64], forcing: &[f64], length: f64) {
        let Self { terms, spare, count } = self;
        terms.resize(MOST_TERMS * x.len(), 0.0);
        *count =
            for_size!(x.len(), spare, |scratch| expand(scratch, terms, matrix, norm * length, [x, forcing], length));
    }

    #[inline]
    pub fn sum(&mut self, fraction: f64, x: &mut [f64]) {
        // Each search begins at the start of its step.
        let terms = &self.terms[..if fraction == 0.0 { 2 } else { self.count } * x.len()];
        for_size!(x.len(), self.spare, |scratch| sum(scratch, terms, fraction, x));
    }
}

/// Returns the number of terms.
#[inline(always)]
fn expand(
    [last, next]: [&mut [f64]; 2],
    terms: &mut [f64],
    matrix: &[f64],
    reach: f64,
    [x, forcing]: [&[f64]; 2],
    length: f64,
) -> usize {
    const RECIPROCALS: [f64; MOST_TERMS] = {
        let (mut all, mut j) = ([0.0; MOST_TERMS], 1);
        while j < MOST_TERMS {
            (all[j], j) = (1.0 / j as f64, j + 1);
        }
        all
    };
    let n = last.len();
    let (matrix, terms, mut bound) = (&matrix[..n * n], &mut terms[..MOST_TERMS * n], 1.0);
    last.copy_from_slice(&x[..n]);
    terms[..n].copy_from_slice(last);
    for j in 1..MOST_TERMS {
        for i in 0..n {
            let product = (1..n).fold(matrix[i] * last[0], |sum, k| sum + matrix[k * n + i] * last[k]);
            next[i] = length * RECIPROCALS[j] * if j == 1 { product + forcing[i] } else { product };
        }
        last.copy_from_slice(next);
        terms[j * n..][..n].copy_from_slice(next);
        // The next term is at most `bound / (j + 1)` times the first. A chain of integrators has a small norm, yet needs
        // a term for each.
        bound *= reach * RECIPROCALS[j];
        if bound < 1e-16 * (j + 1) as f64 && j % 2 == 1 && j > n.min(MOST_TERMS / 2) {
            return j + 1;
        }
    }
    MOST_TERMS
}

/// Sums the even and the odd powers of all states side by side, so that no product waits long for another.
#[inline(always)]
fn sum([even, odd]: [&mut [f64]; 2], terms: &[f64], fraction: f64, x: &mut [f64]) {
    let (n, square) = (even.len(), fraction * fraction);
    even.fill(0.0);
    odd.fill(0.0);
    for pair in terms.rchunks_exact(2 * n.max(1)) {
        for i in 0..n {
            (even[i], odd[i]) = (even[i] * square + pair[i], odd[i] * square + pair[n + i]);
        }
    }
    for (i, x) in x[..n].iter_mut().enumerate() {
        *x = even[i] + fraction * odd[i];
    }
}
