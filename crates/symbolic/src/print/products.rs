//! Writes one term, with each polynomial in it scaled so that it reads best.

use std::collections::BTreeMap;

use halfarrow_document::Math;
use num_bigint::BigInt;
use num_traits::{One, Signed};

use super::Printer;
use crate::algebra::Content;
use crate::number::Spelling;
use crate::polynomial::Polynomial;
use crate::{Factor, Fault, Ratio};

/// A polynomial with more terms is always written the same way, so that it can be shared.
const ADAPTED_TERMS: usize = 6;
/// Whole coefficients below this are left as they are.
const SMALL: u32 = 100;

pub(super) fn negated(math: Math) -> Math {
    if let Math::Negative(inner) = math { *inner } else { Math::Negative(Box::new(math)) }
}

pub(super) fn product(mut factors: Vec<Math>) -> Math {
    if factors.len() > 1 { Math::Product(factors) } else { factors.pop().unwrap_or_else(|| Math::number(1.0)) }
}

impl Printer<'_> {
    pub(super) fn term(&mut self, term: Ratio) -> Math {
        self.term_with(term, None)
    }

    /// The term times a formula, which stands after the constants and before the other factors that vary.
    pub(super) fn term_with(&mut self, mut term: Ratio, mut inner: Option<Math>) -> Math {
        if term.is_zero() || !self.algebra.spend(2 + term.factors.len()) {
            return Math::number(0.0);
        }
        let mut written = BTreeMap::new();
        for (factor, exponent) in term.factors.clone().into_iter().filter(|(factor, _)| factor.is_polynomial()) {
            written.insert(factor, self.polynomial_in(&mut term, factor, exponent));
        }
        if written.len() == 1 && inner.is_none() && term.as_factor().is_some() {
            return written.into_values().next().unwrap_or_else(|| Math::number(1.0));
        }
        let Some(mut spelling) = Spelling::of(&term, !self.style.is_numeric) else {
            self.algebra.work.fail(Fault::TooLarge);
            return Math::number(0.0);
        };
        if term.factors.is_empty() && inner.is_none() {
            spelling = Spelling::of(&term, false).filter(|plain| plain.is_exact).unwrap_or(spelling);
        }
        let number = |value: f64| match self.style.digits.filter(|_| !spelling.is_exact) {
            Some(digits) => Math::rounded(value, digits),
            None => Math::number(value),
        };
        // A number that rounds to one is not written.
        let start =
            |value: f64| Some(number(value)).into_iter().filter(|it| *it != Math::number(1.0)).collect::<Vec<_>>();
        let (mut above, mut below) = (start(spelling.above), start(spelling.below));
        for &(factor, exponent) in term.factors.iter().rev() {
            if factor.varies() && !self.algebra.is_symbol(factor) {
                above.extend(inner.take());
            }
            let mut math = written.remove(&factor).unwrap_or_else(|| self.factor(factor));
            if exponent.abs() > 1 {
                math = Math::Power(Box::new([math, Math::number(exponent.abs().into())]));
            }
            if exponent > 0 { &mut above } else { &mut below }.push(math);
        }
        above.extend(inner);
        let math =
            if below.is_empty() { product(above) } else { Math::Quotient(Box::new([above, below].map(product))) };
        if term.is_negative() { negated(math) } else { math }
    }

    /// Writes a polynomial of the term, and changes the rest of the term to make up for how it is written.
    fn polynomial_in(&mut self, term: &mut Ratio, factor: Factor, exponent: i32) -> Math {
        let algebra = self.algebra;
        let Content::Polynomial(polynomial) = &*algebra.content(factor) else { return self.factor(factor) };
        let usual = self.usual_scale(polynomial);
        let mut scale = usual.clone();
        // A sum of reciprocals has a divisor for each of its terms, however many they are.
        if exponent == 1 && polynomial.terms.len() <= ADAPTED_TERMS.max(term.factors.len()) {
            scale = self.adapted_scale(polynomial, term, scale);
        }
        *term = algebra.over(term, &algebra.raised(&scale, exponent));
        if scale == usual { self.hole(factor) } else { self.polynomial(polynomial, &scale) }
    }

    /// How long the coefficients are once they are multiplied by a number.
    fn length(&self, terms: &[Ratio], scale: &Ratio) -> usize {
        let length = |term: &Ratio| Spelling::of(&self.algebra.times(&term.size(), scale), !self.style.is_numeric);
        self.algebra.spend(8 * terms.len());
        terms.iter().map(|term| length(term).map_or(usize::from(u16::MAX), Spelling::length)).sum()
    }

    /// What a polynomial is multiplied by wherever it stands alone.
    pub(super) fn usual_scale(&self, polynomial: &Polynomial) -> Ratio {
        let is_small = polynomial.terms.iter().all(|(_, whole)| *whole.magnitude() < SMALL.into());
        let inverse = |(_, whole): &(_, BigInt)| Ratio { scale: [One::one(), whole.abs()], factors: Vec::new() };
        let ends = polynomial.terms.iter().take(ADAPTED_TERMS).chain(polynomial.terms.last());
        let mut scales = ends.map(inverse);
        if self.style.is_numeric {
            return scales.next().unwrap_or_else(|| 1.into());
        }
        if is_small || polynomial.terms.iter().any(|(_, whole)| whole.magnitude().is_one()) {
            return 1.into();
        }
        let terms = Ratio::terms_of(polynomial);
        scales.chain([1.into()]).min_by_key(|scale| self.length(&terms, scale)).unwrap_or_else(|| 1.into())
    }

    /// Takes in from the rest of the term its number, its sign and its divisors, where that is shorter.
    fn adapted_scale(&self, polynomial: &Polynomial, term: &Ratio, mut scale: Ratio) -> Ratio {
        let (algebra, terms, outer) = (self.algebra, Ratio::terms_of(polynomial), term.size());
        if !self.style.is_numeric && outer != scale {
            let apart = self.length(&terms, &scale) + self.length(&[algebra.over(&outer, &scale)], &1.into());
            if self.length(&terms, &outer) < apart {
                scale = outer;
            }
        }
        let is_in_powers = terms.iter().any(|its| self.style.powers_of.is_some_and(|base| its.exponent(base) > 0));
        if term.is_negative() && terms.iter().any(Ratio::is_negative) && !(is_in_powers && self.style.is_numeric) {
            scale = -scale;
        }
        for &(symbol, exponent) in term.factors.iter().filter(|_| self.style.powers_of.is_none()) {
            let holders = terms.iter().filter(|its| its.exponent(symbol) == -exponent).count();
            // `q1/c1 - q2/c2` and `1/r1 + 1/r2` gain from it, but not `(r1 + r2)/r2`. A function always does.
            let gains = match algebra.is_symbol(symbol) {
                true => 2 * holders >= terms.len() && self.divides_well(&terms, term),
                false => holders > 0 && terms.len() == 2,
            };
            if exponent < 0 && gains {
                let number = if symbol.varies() { algebra.over(&term.size(), &scale.size()) } else { 1.into() };
                scale = algebra.times(&scale, &Ratio { factors: vec![(symbol, exponent)], ..number });
            }
        }
        scale
    }

    /// Whether each term of a polynomial would lose a symbol to the divisors of the whole.
    fn divides_well(&self, terms: &[Ratio], whole: &Ratio) -> bool {
        terms.iter().all(|term| term.factors.iter().any(|&(symbol, exponent)| whole.exponent(symbol) == -exponent))
    }

    /// The polynomial times a scale, collected by what varies in it.
    pub(super) fn polynomial(&mut self, polynomial: &Polynomial, scale: &Ratio) -> Math {
        let algebra = self.algebra;
        let groups = polynomial.by_powers(Factor::varies);
        if groups.len() == 1 {
            return self
                .constant_sum(Ratio::terms_of(polynomial).iter().map(|its| algebra.times(its, scale)).collect());
        }
        let term = |(key, coefficient)| algebra.times(&algebra.ratio_of(coefficient), &Ratio::product(key));
        self.sum(groups.into_iter().map(|group| algebra.times(&term(group), scale)).collect())
    }
}
