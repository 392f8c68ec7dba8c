//! Writes a sum of terms, with what they have in common pulled out.

use std::collections::BTreeMap;

use halfarrow_document::Math;
use num_traits::{One, Signed};

use super::Printer;
use crate::polynomial::{Monomial, merge};
use crate::{Factor, Ratio, Sum};

/// Terms whose numbers are whole multiples of one, up to this, share it.
const MULTIPLES: i32 = 9;
/// Brackets that only pull out symbols nest no deeper than this.
const NESTING: usize = 3;

/// A sum begins with a positive term, if it has one.
fn joined(parts: Vec<Math>, may_reorder: bool) -> Math {
    let spliced = |part| if let Math::Sum(inner) = part { inner } else { vec![part] };
    let mut parts: Vec<Math> = parts.into_iter().flat_map(spliced).collect();
    if let Some(first) = parts.iter().position(|part| !matches!(part, Math::Negative(_))).filter(|_| may_reorder) {
        parts[..=first].rotate_right(1);
    }
    if parts.len() > 1 { Math::Sum(parts) } else { parts.pop().unwrap_or_else(|| Math::number(0.0)) }
}

fn shared_factors(terms: &[Ratio]) -> Monomial {
    let nearer_zero = |a: i32, b: i32| if a.signum() == b.signum() { a.signum() * a.abs().min(b.abs()) } else { 0 };
    let first = terms.first().map(|term| term.factors.clone()).unwrap_or_default();
    terms.iter().fold(first, |common, term| merge(&common, &term.factors, nearer_zero))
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
        let mut common = Ratio { factors: shared_factors(&terms), ..self.shared_number(&terms) };
        if common == 1.into() {
            return write(self, terms);
        }
        if terms.iter().all(Ratio::is_negative) {
            common = -common;
        }
        let inner = write(self, terms.iter().map(|term| self.algebra.over(term, &common)).collect());
        self.term_with(common, Some(inner))
    }

    fn shared_number(&self, terms: &[Ratio]) -> Ratio {
        if self.style.is_numeric || terms.iter().any(|term| term.scale.iter().all(|its| its.magnitude().is_one())) {
            return 1.into();
        }
        let sizes = || terms.iter().map(|term| term.number().abs());
        let least = Ratio::from(sizes().min().unwrap_or_default());
        let is_multiple = |size| {
            let [above, below] = self.algebra.over(&Ratio::from(size), &least).scale;
            below.is_one() && above <= MULTIPLES.into()
        };
        // `2*a + 4*b` is as short as it gets.
        let is_small = least.scale[1].is_one() && least.scale[0] <= MULTIPLES.into();
        let all_equal = || sizes().all(|size| size == least.number());
        if sizes().all(is_multiple) && (!is_small || all_equal()) { least } else { 1.into() }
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
        parts.extend(terms.into_iter().map(|term| self.term(term)));
        joined(parts, true)
    }

    /// The sides of an equation, or of `sum > 0`, and whether they are swapped so that what varies is on the left.
    pub(super) fn sides(&mut self, sum: &Sum) -> ([Math; 2], bool) {
        let is_swapped = !sum.terms.iter().any(|term| term.varies() && !term.is_negative());
        let terms = if is_swapped { -sum.clone() } else { sum.clone() }.terms;
        let is_alone = terms.iter().filter(|term| term.varies()).count() == 1;
        let (right, left): (Vec<_>, _) =
            terms.into_iter().partition(|term| term.is_negative() || is_alone && !term.varies());
        ([self.sum(left), self.sum(right.into_iter().map(|term| -term).collect())], is_swapped)
    }
}
