//! Sums of ratios, collected by the factors that vary. A product of two long sums stays a product of brackets.

use crate::algebra::Content;
use crate::{Algebra, Factor, Ratio};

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
        self.total(a.terms.iter().chain(&b.terms).cloned())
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
            _ => self.intern(Content::Bracket(sum.clone())).into(),
        }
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
