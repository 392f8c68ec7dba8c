//! Numbers of 32 digits, and a dense linear solver for them. A vanishing step needs that many.
//!
//! Method: Dekker's pairs of doubles.

use std::ops::{Add, Div, Mul, Sub};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Wide {
    high: f64,
    low: f64,
}

impl From<f64> for Wide {
    fn from(high: f64) -> Self {
        Self { high, low: 0.0 }
    }
}

impl Wide {
    pub fn rounded(self) -> f64 {
        self.high
    }

    fn exact_sum(a: f64, b: f64) -> Self {
        let high = a + b;
        let from_b = high - a;
        Self { high, low: (a - (high - from_b)) + (b - from_b) }
    }
}

impl Add for Wide {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let sum = Self::exact_sum(self.high, other.high);
        Self::exact_sum(sum.high, sum.low + (self.low + other.low))
    }
}

impl Sub for Wide {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.add(Self { high: -other.high, low: -other.low })
    }
}

impl Mul for Wide {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let high = self.high * other.high;
        Self::exact_sum(high, self.high.mul_add(other.high, -high) + (self.high * other.low + self.low * other.high))
    }
}

impl Div for Wide {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        let first = self.high / other.high;
        Self::exact_sum(first, (self - other * first.into()).high / other.high)
    }
}

/// An LU factorisation with partial pivoting.
pub struct Factors {
    rows: Vec<Vec<Wide>>,
    order: Vec<usize>,
}

impl Factors {
    pub fn new(mut rows: Vec<Vec<Wide>>) -> Self {
        let mut order: Vec<usize> = (0..rows.len()).collect();
        for k in 0..rows.len() {
            let best =
                (k..rows.len()).max_by(|&a, &b| rows[a][k].high.abs().total_cmp(&rows[b][k].high.abs())).unwrap();
            rows.swap(k, best);
            order.swap(k, best);
            let (pivot, below) = rows[k..].split_first_mut().unwrap();
            for row in below.iter_mut().filter(|row| row[k].high != 0.0) {
                let factor = row[k] / pivot[k];
                row[k] = factor;
                for (entry, &above) in row.iter_mut().zip(&*pivot).skip(k + 1).filter(|(_, above)| above.high != 0.0) {
                    *entry = *entry - factor * above;
                }
            }
        }
        Self { rows, order }
    }

    pub fn solve(&self, sides: &[Wide]) -> Vec<Wide> {
        let less = |side: Wide, row: &[Wide], x: &[Wide]| {
            row.iter().zip(x).filter(|(entry, _)| entry.high != 0.0).fold(side, |rest, (&entry, &x)| rest - entry * x)
        };
        let mut x = Vec::with_capacity(sides.len());
        for (row, &origin) in self.rows.iter().zip(&self.order) {
            x.push(less(sides[origin], row, &x));
        }
        for (k, row) in self.rows.iter().enumerate().rev() {
            x[k] = less(x[k], &row[k + 1..], &x[k + 1..]) / row[k];
        }
        x
    }
}
