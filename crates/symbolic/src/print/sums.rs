//! Writes a sum of terms, with what they have in common pulled out.

use std::collections::BTreeMap;

use halfarrow_document::Math;

use super::Printer;
use super::products::product;
use crate::polynomial::Monomial;
use crate::{Factor, Ratio, Sum};

/// Brackets that only pull out symbols nest no deeper than this.
const NESTING: usize = 3;

pub(super) fn spliced(term: Math) -> Vec<Math> {
    if let Math::Sum(inner) = term { inner } else { vec![term] }
}

/// A sum begins with a positive term, if it has one.
fn joined(parts: Vec<Math>, may_reorder: bool) -> Math {
    let mut parts: Vec<Math> = parts.into_iter().flat_map(spliced).collect();
    if let Some(first) = parts.iter().position(|part| !matches!(part, Math::Negative(_))).filter(|_| may_reorder) {
        parts[..=first].rotate_right(1);
    }
    if parts.len() > 1 { Math::Sum(parts) } else { parts.pop().unwrap_or_else(|| Math::number(0.0)) }
}

/// Writes `a*(x + y) + b*(x + y)` as `(a + b)*(x + y)`.
fn gathered(parts: Vec<Math>) -> Vec<Math> {
    let mut groups: Vec<(Option<Math>, Vec<Math>)> = Vec::new();
    for part in parts {
        let (bracket, rest) = match part {
            Math::Product(mut factors) if matches!(factors[..], [_, .., Math::Sum(_)]) => {
                (factors.pop(), product(factors))
            }
            part => (None, part),
        };
        match groups.iter_mut().find(|group| bracket.is_some() && group.0 == bracket) {
            Some(group) => group.1.push(rest),
            None => groups.push((bracket, vec![rest])),
        }
    }
    let write = |(bracket, rests): (Option<Math>, Vec<Math>)| match (joined(rests, true), bracket) {
        (Math::Product(factors), Some(bracket)) => Math::Product([factors, vec![bracket]].concat()),
        (rest, bracket) => product([rest].into_iter().chain(bracket).collect()),
    };
    groups.into_iter().map(write).collect()
}

/// By the symbols in the order of their declarations, and with a plain number last.
fn reading_order(factors: &[(Factor, i32)]) -> (bool, Monomial) {
    (factors.is_empty(), factors.iter().rev().map(|&(factor, exponent)| (factor, -exponent)).collect())
}

impl Printer<'_> {
    pub(super) fn sum(&mut self, mut terms: Vec<Ratio>) -> Math {
        if let Some(base) = self.style.powers_of.filter(|_| terms.len() > 1) {
            terms.sort_by_key(|term| -term.exponent(base));
            let is_pair = terms.len() == 2;
            return joined(terms.into_iter().map(|term| self.term(term)).collect(), is_pair);
        }
        terms.sort_by_cached_key(|term| reading_order(term.key()));
        self.factored(terms, &mut |this, terms| {
            let groups = this.groups(terms);
            let is_split = groups.len() > 1;
            let mut parts = Vec::new();
            for group in groups {
                match is_split {
                    true => parts.push(this.sum(group)),
                    false => parts.extend(group.into_iter().map(|term| this.term(term))),
                }
            }
            joined(parts, true)
        })
    }

    /// Pulls out what all terms share, and lets `write` have the rest.
    fn factored(&mut self, mut terms: Vec<Ratio>, write: &mut dyn FnMut(&mut Self, Vec<Ratio>) -> Math) -> Math {
        if terms.len() < 2 || !self.algebra.spend(terms.len()) {
            return self.term(terms.pop().unwrap_or_else(|| 0.into()));
        }
        let mut common = self.algebra.common_part(&terms);
        if self.style.is_numeric {
            common = self.algebra.over(&common, &common.size());
        }
        if common.factors.is_empty() && common.size() == 1.into() {
            return write(self, terms);
        }
        let inner = write(self, terms.iter().map(|term| self.algebra.over(term, &common)).collect());
        self.term_with(common, Some(inner))
    }

    /// Gathers the terms that share a bracket, a function or a polynomial, or else all of their constants.
    fn groups(&self, terms: Vec<Ratio>) -> Vec<Vec<Ratio>> {
        let heavy = |term: &Ratio| {
            let is_heavy = |&&(factor, _): &&(Factor, i32)| !self.algebra.is_symbol(factor);
            term.factors.iter().filter(is_heavy).copied().collect::<Monomial>()
        };
        let mut counts = BTreeMap::<(Factor, i32), usize>::new();
        terms.iter().flat_map(heavy).for_each(|power| *counts.entry(power).or_default() += 1);
        let (mut groups, mut places) = (Vec::<Vec<Ratio>>::new(), BTreeMap::new());
        for term in terms {
            let mut shared = heavy(&term).into_iter().filter(|power| counts[power] > 1).collect::<Monomial>();
            shared.sort_by_key(|power| std::cmp::Reverse(counts[power]));
            shared.truncate(1);
            if shared.is_empty() {
                shared = term.factors[term.key().len()..].to_vec();
            }
            let place = if shared.is_empty() { groups.len() } else { *places.entry(shared).or_insert(groups.len()) };
            groups.resize(groups.len().max(place + 1), Vec::new());
            groups[place].push(term);
        }
        groups
    }

    /// A sum of monomials in the parameters.
    pub(super) fn constant_sum(&mut self, mut terms: Vec<Ratio>) -> Math {
        terms.sort_by_cached_key(|term| reading_order(&term.factors));
        self.nested(terms, NESTING)
    }

    /// Pulls the commonest symbol out of the terms that hold it, again and again.
    fn nested(&mut self, mut terms: Vec<Ratio>, levels: usize) -> Math {
        let mut parts = Vec::new();
        while levels > 0 && self.algebra.spend(terms.len()) {
            let mut counts = BTreeMap::<Factor, usize>::new();
            let above = terms.iter().flat_map(|term| &term.factors).filter(|&&(_, exponent)| exponent > 0);
            above.for_each(|&(symbol, _)| *counts.entry(symbol).or_default() += 1);
            // A polynomial in one symbol reads best as it is.
            let commonest = counts.iter().rev().max_by_key(|&(_, count)| count).filter(|_| counts.len() > 1);
            let Some((&symbol, 2..)) = commonest.map(|(symbol, &count)| (symbol, count)) else { break };
            let (holders, others) = terms.into_iter().partition(|term| term.exponent(symbol) > 0);
            parts.push(self.factored(holders, &mut |this, rest| this.nested(rest, levels - 1)));
            terms = others;
        }
        let mut parts = gathered(parts);
        parts.extend(terms.into_iter().map(|term| self.term(term)));
        joined(parts, true)
    }

    /// The sides of an equation, or of `sum > 0`, and whether they are swapped so that what varies is on the left.
    pub(super) fn sides(&mut self, sum: &Sum) -> ([Math; 2], bool) {
        let is_swapped = !sum.terms.iter().any(|term| term.varies() && !term.is_negative());
        let terms = if is_swapped { -sum.clone() } else { sum.clone() }.terms;
        let varying: Vec<Ratio> =
            terms.iter().filter(|term| term.varies()).map(|term| term.split()[0].clone()).collect();
        // A constant stays beside a term that it shares its symbols with, as in `a*(exp(x) - 1)`.
        let is_right = |term: &Ratio| match &varying[..] {
            _ if term.varies() => term.is_negative(),
            [_] => true,
            _ => varying
                .iter()
                .find(|its| !term.factors.is_empty() && its.factors == term.factors)
                .unwrap_or(term)
                .is_negative(),
        };
        let (right, left): (Vec<_>, _) = terms.into_iter().partition(is_right);
        ([self.sum(left), self.sum(right.into_iter().map(|term| -term).collect())], is_swapped)
    }
}
