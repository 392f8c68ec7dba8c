//! Sums of ratios, collected by the factors that vary. A product of two long sums stays a product of brackets.

use num_traits::One;

use crate::algebra::Content;
use crate::polynomial::merge;
use crate::{Algebra, Factor, Ratio};

/// Terms whose numbers are whole multiples of one, up to this, share it.
const MULTIPLES: i32 = 9;

/// In rising order of what varies in the terms. None is zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sum {
    pub(crate) terms: Vec<Ratio>,
}

impl<T: Into<Ratio>> From<T> for Sum {
    fn from(term: T) -> Self {
        Self { terms: Some(term.into()).into_iter().filter(|term| !term.is_zero()).collect() }
    }
}

impl std::ops::Neg for Sum {
    type Output = Self;

    fn neg(self) -> Self {
        Self { terms: self.terms.into_iter().map(|term| -term).collect() }
    }
}

impl Sum {
    pub fn terms(&self) -> &[Ratio] {
        &self.terms
    }

    pub fn is_zero(&self) -> bool {
        self.terms.is_empty()
    }

    pub fn varies(&self) -> bool {
        self.terms.last().is_some_and(Ratio::varies)
    }

    /// With repeats.
    pub fn factors(&self) -> impl Iterator<Item = Factor> {
        self.terms.iter().flat_map(Ratio::factors)
    }

    pub fn as_factor(&self) -> Option<Factor> {
        if let [term] = &self.terms[..] { term.as_factor() } else { None }
    }

    /// Its value, if it holds no symbol.
    pub fn as_number(&self) -> Option<f64> {
        match &self.terms[..] {
            [] => Some(0.0),
            [term] if term.factors.is_empty() => Some(term.scale_as_float()),
            _ => None,
        }
    }
}

impl Algebra {
    pub fn total(&self, terms: impl IntoIterator<Item = Ratio>) -> Sum {
        let mut terms: Vec<Ratio> = terms.into_iter().collect();
        if !self.spend(terms.len()) {
            return Sum::default();
        }
        terms.sort_by(|a, b| a.key().cmp(b.key()));
        terms.dedup_by(|later, first| {
            let is_like = later.key() == first.key();
            if is_like {
                *first = self.plus(first, later);
            }
            is_like
        });
        terms.retain(|term| !term.is_zero());
        Sum { terms }
    }

    pub fn add(&self, a: &Sum, b: &Sum) -> Sum {
        self.with_identities(self.total(a.terms.iter().chain(&b.terms).cloned()))
    }

    pub fn subtract(&self, a: &Sum, b: &Sum) -> Sum {
        self.add(a, &-b.clone())
    }

    pub fn scaled(&self, sum: &Sum, by: &Ratio) -> Sum {
        self.total(sum.terms.iter().map(|term| self.times(term, by)))
    }

    pub fn multiply(&self, a: &Sum, b: &Sum) -> Sum {
        match (&a.terms[..], &b.terms[..]) {
            ([], _) | (_, []) => Sum::default(),
            ([term], _) if !term.varies() => self.scaled(b, term),
            (_, [term]) if !term.varies() => self.scaled(a, term),
            _ => self.times(&self.bracketed(a), &self.bracketed(b)).into(),
        }
    }

    pub fn divide(&self, a: &Sum, b: &Sum) -> Sum {
        self.multiply(a, &self.raised(&self.bracketed(b), -1).into())
    }

    /// The sum as one term.
    pub fn bracketed(&self, sum: &Sum) -> Ratio {
        match &sum.terms[..] {
            [] => 0.into(),
            [term] => term.clone(),
            terms => {
                let [common, _] = self.common_part(terms).split();
                self.times(&common, &self.enclosed(&self.scaled(sum, &self.raised(&common, -1))).into())
            }
        }
    }

    /// What a person would pull out of all the terms.
    pub(crate) fn common_part(&self, terms: &[Ratio]) -> Ratio {
        let nearer_zero = |a: i32, b: i32| if a.signum() == b.signum() { a.signum() * a.abs().min(b.abs()) } else { 0 };
        let first = terms.first().map(|term| term.factors.clone()).unwrap_or_default();
        let factors = terms.iter().fold(first, |common, term| merge(&common, &term.factors, nearer_zero));
        let common = Ratio { factors, ..self.common_number(terms).unwrap_or_else(|| 1.into()) };
        if terms.iter().all(Ratio::is_negative) { -common } else { common }
    }

    fn common_number(&self, terms: &[Ratio]) -> Option<Ratio> {
        let sizes = || terms.iter().map(Ratio::size);
        let has_unit = terms.iter().any(|term| term.scale.iter().all(|its| its.magnitude().is_one()));
        let least = (!has_unit).then(|| sizes().min_by(|a, b| a.scale_as_float().total_cmp(&b.scale_as_float())))??;
        let is_small = |number: &Ratio| number.scale[1].is_one() && number.scale[0] <= MULTIPLES.into();
        // `2*a + 4*b` is as short as it gets.
        let is_worth_it = !is_small(&least) || sizes().all(|size| size == least);
        (is_worth_it && sizes().all(|size| is_small(&self.over(&size, &least)))).then_some(least)
    }

    /// The sum as one factor.
    pub fn enclosed(&self, sum: &Sum) -> Factor {
        sum.as_factor().unwrap_or_else(|| self.intern(Content::Bracket(sum.clone())))
    }

    /// The sum inside a bracket.
    pub(crate) fn within(&self, bracket: Factor) -> Option<Sum> {
        if let Content::Bracket(sum) = &*self.content(bracket) { Some(sum.clone()) } else { None }
    }

    /// Multiplies out each bracket that is the only thing to vary in its term.
    pub fn spread(&self, sum: &Sum) -> Sum {
        self.total(sum.terms.iter().flat_map(|term| {
            let [coefficient, key] = term.split();
            match key.as_factor().and_then(|factor| self.within(factor)) {
                Some(inner) => self.scaled(&inner, &coefficient).terms,
                None => vec![term.clone()],
            }
        }))
    }

    /// The sum over one denominator and with all brackets opened, so that it is zero if the sum is.
    pub fn joined(&self, sum: &Sum) -> Ratio {
        let is_closed = |&factor: &Factor| {
            let entry = self.entry(factor);
            matches!(*entry.content, Content::Bracket(_)) && entry.opened.get().is_none()
        };
        let mut pending: Vec<Factor> = sum.factors().filter(is_closed).collect();
        while let Some(&bracket) = pending.last() {
            let inner = self.within(bracket).unwrap_or_default();
            let waiting = pending.len();
            pending.extend(inner.factors().filter(is_closed));
            if pending.len() == waiting {
                self.entry(bracket).opened.get_or_init(|| self.join_opened(&inner));
                pending.pop();
            }
        }
        self.join_opened(sum)
    }

    fn join_opened(&self, sum: &Sum) -> Ratio {
        let opened = |term: &Ratio| {
            term.key().iter().fold(term.clone(), |term, &(factor, exponent)| match self.entry(factor).opened.get() {
                Some(inner) => self.times(&term.without(factor), &self.raised(inner, exponent)),
                None => term,
            })
        };
        sum.terms.iter().fold(0.into(), |total, term| self.plus(&total, &opened(term)))
    }
}
