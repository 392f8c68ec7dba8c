//! Polynomials in time, each about an origin of its own.
//!
//! A result has the later origin of its operands, so the same operands give the same bits at any time. That is how an
//! atomic knows that an output has not changed, and why an event stays local.

use std::array::from_fn;
use std::ops::{Add, Div, Mul, Neg, Sub};

use halfarrow_expr::taylor;
use halfarrow_solve::quantised::{exit_time, shifted, value};

/// A series with this many terms stands for a function that has more.
pub const WIDE: usize = 6;
/// The terms that a message may have. The rest tell how long it holds.
pub const KEPT: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Series {
    origin: f64,
    terms: [f64; WIDE],
    length: u8,
    /// It changes only in events. A quantised value of order 1 is constant too, but stands for one that moves.
    pub is_steady: bool,
}

impl Series {
    pub const ZERO: Self = Self::steady(0.0);
    pub const ONE: Self = Self::steady(1.0);
    pub const TIME: Self = Self { origin: 0.0, terms: [0.0, 1.0, 0.0, 0.0, 0.0, 0.0], length: 2, is_steady: false };

    #[inline]
    pub const fn steady(value: f64) -> Self {
        Self::level(value, true)
    }

    #[inline]
    pub const fn level(value: f64, is_steady: bool) -> Self {
        Self { origin: 0.0, terms: [value, 0.0, 0.0, 0.0, 0.0, 0.0], length: 1, is_steady }
    }

    /// The first `length` of these terms, less any zeros at their end.
    #[inline]
    pub fn polynomial(origin: f64, terms: [f64; WIDE], length: usize) -> Self {
        let terms: [f64; WIDE] = from_fn(|k| if k < length { terms[k] } else { 0.0 });
        match terms.iter().rposition(|&term| term != 0.0) {
            None | Some(0) => Self::level(terms[0], false),
            Some(last) => Self { origin, terms, length: last as u8 + 1, is_steady: false },
        }
    }

    /// The start of a function that is no polynomial.
    pub fn truncated(origin: f64, terms: [f64; WIDE]) -> Self {
        Self { origin, terms, length: WIDE as u8, is_steady: false }
    }

    #[inline]
    pub fn length(&self) -> usize {
        self.length.into()
    }

    #[inline]
    pub fn is_constant(&self) -> bool {
        self.length == 1
    }

    #[inline]
    pub fn is_zero(&self) -> bool {
        self.is_constant() && self.terms[0] == 0.0
    }

    /// Judged by its value, which is enough once it has been cut.
    #[inline]
    pub fn is_finite(&self) -> bool {
        self.terms[0].is_finite()
    }

    #[inline]
    pub fn at(&self, time: f64) -> f64 {
        if self.is_constant() || time == self.origin { self.terms[0] } else { value(&self.terms, time - self.origin) }
    }

    #[inline]
    pub fn terms_at(&self, time: f64) -> [f64; WIDE] {
        let (by, mut terms) = (time - self.origin, self.terms);
        match self.length {
            _ if by == 0.0 => {}
            1 => {}
            2 => terms[0] += by * terms[1],
            3 => [terms[0], terms[1], terms[2]] = shifted([terms[0], terms[1], terms[2]], by),
            _ => terms = shifted(terms, by),
        }
        terms
    }

    #[inline]
    pub fn about(self, time: f64) -> Self {
        if self.is_constant() { self } else { Self { origin: time, terms: self.terms_at(time), ..self } }
    }

    /// The same but for its value at this time.
    pub fn starting_at(self, time: f64, value: f64) -> Self {
        let mut series = self.about(time);
        series.terms[0] = value;
        series
    }

    #[inline]
    pub fn unsteady(self) -> Self {
        Self { is_steady: false, ..self }
    }

    #[inline]
    pub fn scaled(self, factor: f64) -> Self {
        Self {
            terms: if self.is_constant() {
                taylor::constant(factor * self.terms[0])
            } else {
                taylor::scale(factor, self.terms)
            },
            ..self
        }
    }

    /// The integral that has this value at this time.
    #[inline]
    pub fn integral(&self, time: f64, start: f64) -> Self {
        let rate = self.terms_at(time);
        Self::polynomial(time, from_fn(|k| if k == 0 { start } else { rate[k - 1] / k as f64 }), KEPT + 1)
    }

    /// How long after `time` it first reaches an edge of the band. It has at most five terms.
    #[inline]
    pub fn stay(&self, time: f64, band: [f64; 2]) -> f64 {
        let [start, a, b, c, d, _] = self.terms_at(time);
        match self.length {
            1 | 2 => exit_time(start, [a], band),
            3 => exit_time(start, [a, b], band),
            4 => exit_time(start, [a, b, c], band),
            _ => exit_time(start, [a, b, c, d], band),
        }
    }

    #[inline]
    fn with(self, other: Self, length: u8, operation: fn([f64; WIDE], [f64; WIDE]) -> [f64; WIDE]) -> Self {
        let origin = if self.origin < other.origin { other.origin } else { self.origin };
        let terms = operation(self.terms_at(origin), other.terms_at(origin));
        Self { origin, terms, length: length.min(WIDE as u8), is_steady: self.is_steady && other.is_steady }
    }
}

impl Neg for Series {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        self.scaled(-1.0)
    }
}

impl Add for Series {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        self.with(other, self.length.max(other.length), taylor::add)
    }
}

impl Sub for Series {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        self.with(other, self.length.max(other.length), taylor::sub)
    }
}

impl Mul for Series {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        let (short, long) = if self.length <= other.length { (self, other) } else { (other, self) };
        match short.length {
            1 if short.is_zero() && long.is_finite() => short,
            1 if long.is_zero() && short.is_finite() => long,
            1 => Self { is_steady: short.is_steady && long.is_steady, ..long.scaled(short.terms[0]) },
            _ => short.with(long, short.length + long.length - 1, taylor::mul),
        }
    }
}

impl Div for Series {
    type Output = Self;

    #[inline]
    fn div(self, other: Self) -> Self {
        let is_steady = self.is_steady && other.is_steady;
        match (self.length, other.length) {
            (1, 1) => Self::level(self.terms[0] / other.terms[0], is_steady),
            (_, 1) => Self { terms: self.terms.map(|term| term / other.terms[0]), ..self },
            _ => self.with(other, WIDE as u8, taylor::div),
        }
    }
}
