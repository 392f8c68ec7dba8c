//! Sparse polynomials in many symbols, with integer coefficients.
//!
//! An operation that can be slow gives `None` once the budget is spent.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, Zero};

use crate::Factor;
use crate::work::Work;

/// Symbols and their positive exponents, the highest symbol first. That makes the derived order lexicographic.
pub(crate) type Monomial = Vec<(Factor, i32)>;

/// The terms fall in order, and none is zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Polynomial {
    pub terms: Vec<(Monomial, BigInt)>,
}

/// Combines the exponents of two falling lists, where a missing one is zero.
pub(crate) fn merge(a: &[(Factor, i32)], b: &[(Factor, i32)], combine: impl Fn(i32, i32) -> i32) -> Monomial {
    let mut merged = Vec::with_capacity(a.len() + b.len());
    let (mut i, mut k) = (0, 0);
    while let Some(factor) = a.get(i).max(b.get(k)).map(|&(factor, _)| factor) {
        let take = |list: &[(Factor, i32)], place: &mut usize| match list.get(*place) {
            Some(&(its, exponent)) if its == factor => {
                *place += 1;
                exponent
            }
            _ => 0,
        };
        let exponent = combine(take(a, &mut i), take(b, &mut k));
        if exponent != 0 {
            merged.push((factor, exponent));
        }
    }
    merged
}

pub(crate) fn exponent_in(powers: &[(Factor, i32)], factor: Factor) -> i32 {
    powers.iter().find(|&&(its, _)| its == factor).map_or(0, |&(_, exponent)| exponent)
}

pub(crate) fn words(number: &BigInt) -> usize {
    1 + number.bits() as usize / 64
}

/// The binary method takes a step for each bit.
pub(crate) fn gcd_cost(words: usize) -> usize {
    words * (4 + words / 2)
}

/// Euclid's first step brings a long number down to the length of a short one.
pub(crate) fn integer_gcd(a: &BigInt, b: &BigInt, work: &Work) -> Option<BigInt> {
    let (short, long) = if a.magnitude() < b.magnitude() { (a, b) } else { (b, a) };
    if short.is_zero() {
        return Some(long.abs());
    }
    let rest = long % short;
    let cost = if rest.is_zero() { words(long) } else { words(long) + gcd_cost(words(short)) };
    work.spend(cost).then(|| short.gcd(&rest))
}

impl Polynomial {
    pub fn term(monomial: Monomial, coefficient: BigInt) -> Self {
        Self { terms: vec![(monomial, coefficient)] }
    }

    pub fn one() -> Self {
        Self::term(Vec::new(), BigInt::one())
    }

    pub fn is_zero(&self) -> bool {
        self.terms.is_empty()
    }

    pub fn is_number(&self) -> bool {
        self.terms.first().is_none_or(|(monomial, _)| monomial.is_empty())
    }

    /// The cost of touching every term.
    pub fn size(&self) -> usize {
        self.terms.iter().map(|(monomial, coefficient)| 1 + monomial.len() / 8 + words(coefficient) / 8).sum()
    }

    pub fn sum(self, other: Self) -> Self {
        let mut terms = self.terms;
        terms.extend(other.terms);
        Self::collected(terms)
    }

    pub fn collected(mut terms: Vec<(Monomial, BigInt)>) -> Self {
        // The terms come in sorted runs, which this sort merges.
        terms.sort_by(|a, b| b.0.cmp(&a.0));
        terms.dedup_by(|later, first| {
            let is_like = later.0 == first.0;
            if is_like {
                first.1 += &later.1;
            }
            is_like
        });
        terms.retain(|(_, coefficient)| !coefficient.is_zero());
        Self { terms }
    }

    pub fn times(&self, other: &Self, work: &Work) -> Option<Self> {
        let (short, long) = if self.terms.len() < other.terms.len() { (self, other) } else { (other, self) };
        work.spend(short.size().saturating_mul(long.size())).then(|| {
            let products = short.terms.iter().flat_map(|(monomial, coefficient)| {
                long.terms.iter().map(move |(its, by)| (merge(monomial, its, |a, b| a + b), coefficient * by))
            });
            Self::collected(products.collect())
        })
    }

    /// The quotient, if nothing is left over.
    pub fn divided(&self, divisor: &Self, work: &Work) -> Option<Self> {
        let ((lead, leading), others) = divisor.terms.split_first()?;
        let (mut quotient, step) = (Vec::new(), divisor.size());
        let mut rest: BTreeMap<_, _> = work.spend(self.size()).then(|| self.terms.iter().cloned().collect())?;
        while let Some((monomial, coefficient)) = rest.pop_last() {
            let (monomial, (coefficient, left)) = (merge(&monomial, lead, |a, b| a - b), coefficient.div_rem(leading));
            let cost = step * (1 + words(&coefficient) / 8);
            if !left.is_zero() || monomial.iter().any(|&(_, exponent)| exponent < 0) || !work.spend(cost) {
                return None;
            }
            for (its, by) in others {
                match rest.entry(merge(&monomial, its, |a, b| a + b)) {
                    Entry::Vacant(place) => drop(place.insert(-(&coefficient * by))),
                    Entry::Occupied(mut place) => {
                        *place.get_mut() -= &coefficient * by;
                        if place.get().is_zero() {
                            place.remove();
                        }
                    }
                }
            }
            quotient.push((monomial, coefficient));
        }
        Some(Self { terms: quotient })
    }

    /// Takes out the number and the monomial that divide every term, and the sign of the first. There must be a term.
    pub fn take_content(&mut self, work: &Work) -> Option<(BigInt, Monomial)> {
        let (mut number, mut common) = (BigInt::zero(), self.terms.first()?.0.clone());
        for (monomial, coefficient) in self.terms.iter().rev() {
            if !number.is_one() {
                number = integer_gcd(&number, coefficient, work)?;
            }
            if !common.is_empty() {
                common = merge(&common, monomial, i32::min);
            }
        }
        if self.terms[0].1.is_negative() {
            number = -number;
        }
        if !number.is_one() {
            self.terms.iter_mut().for_each(|(_, coefficient)| *coefficient /= &number);
        }
        if !common.is_empty() {
            self.terms.iter_mut().for_each(|(monomial, _)| *monomial = merge(monomial, &common, |a, b| a - b));
        }
        work.spend(self.size()).then_some((number, common))
    }

    /// The coefficient of each monomial in the chosen symbols.
    pub fn by_powers(&self, is_chosen: impl Fn(Factor) -> bool) -> BTreeMap<Monomial, Self> {
        let mut groups = BTreeMap::<Monomial, Self>::new();
        for (monomial, coefficient) in &self.terms {
            let (chosen, others) = monomial.iter().partition(|&&(symbol, _)| is_chosen(symbol));
            groups.entry(chosen).or_default().terms.push((others, coefficient.clone()));
        }
        groups
    }

    /// With repeats.
    pub fn symbols(&self) -> impl Iterator<Item = Factor> {
        self.terms.iter().flat_map(|(monomial, _)| monomial).map(|&(symbol, _)| symbol)
    }
}
