//! Finds the pairs of terms that an identity makes one: `cos(x)^2 + sin(x)^2`, and `(x > 0) - (x < 0)`.

use halfarrow_expr::{Binary, Unary};
use rustc_hash::FxHashMap;

use crate::algebra::Content;
use crate::polynomial::{Polynomial, merge};
use crate::{Algebra, Factor, Function, Ratio, Sum};

/// The function that goes with another, and for two comparisons the sign that they make.
#[derive(Clone, Copy)]
pub(crate) struct Partner {
    other: Factor,
    sign: Option<Factor>,
}

impl Algebra {
    /// Notes the partner of a call, if it has been made before.
    pub(crate) fn find_partner(&self, call: Factor, function: &Function, argument: &Sum) {
        let (partner, argument) = match function {
            Function::Unary(Unary::Sin) => (Function::Unary(Unary::Cos), argument.clone()),
            Function::Unary(Unary::Cos) => (Function::Unary(Unary::Sin), argument.clone()),
            Function::Test(Binary::Less) => (function.clone(), -argument.clone()),
            _ => return,
        };
        let Some(bracket) = self.existing(&Content::Bracket(argument.clone())) else { return };
        let Some(other) = self.existing(&Content::Call(partner.clone(), vec![bracket])) else { return };
        let mut pair = [other, call];
        let sign = (partner == *function).then(|| {
            let is_reversed = argument.terms.iter().find(|term| term.varies()).is_some_and(Ratio::is_negative);
            pair.rotate_left(usize::from(is_reversed));
            let argument = if is_reversed { -argument } else { argument };
            self.enclosed(&self.call(Function::Unary(Unary::Sign), &[&argument]))
        });
        self.partners.borrow_mut().insert(pair[0], Partner { other: pair[1], sign });
    }

    /// The terms with some pairs made one, if there are any.
    fn fold_pairs(&self, terms: &[Ratio]) -> Option<Vec<Ratio>> {
        let partners = self.partners.borrow();
        let places: FxHashMap<&Ratio, usize> = terms.iter().zip(0..).collect();
        let (mut folded, mut is_used) = (Vec::new(), vec![false; terms.len()]);
        for (k, term) in terms.iter().enumerate().take_while(|_| self.spend(1)) {
            for &(factor, exponent) in &term.factors {
                let Some(&Partner { other, sign }) = partners.get(&factor) else { continue };
                let power = if sign.is_some() { 1 } else { 2 };
                let rest = merge(&term.factors, &[(factor, power)], |a, b| a - b);
                let with = |more: &[_]| Ratio { scale: term.scale.clone(), factors: merge(&rest, more, |a, b| a + b) };
                let twin = if sign.is_some() { -with(&[(other, 1)]) } else { with(&[(other, 2)]) };
                if let Some(&twin) =
                    places.get(&twin).filter(|&&twin| exponent >= power && !is_used[k] && !is_used[twin])
                {
                    (is_used[k], is_used[twin]) = (true, true);
                    folded.push(with(sign.map(|sign| (sign, 1)).as_slice()));
                }
            }
        }
        let unused = terms.iter().zip(is_used).filter(|&(_, is_used)| !is_used).map(|(term, _)| term.clone());
        (!folded.is_empty()).then(|| folded.into_iter().chain(unused).collect())
    }

    fn has_partner(&self, mut factors: impl Iterator<Item = Factor>) -> bool {
        let partners = self.partners.borrow();
        !partners.is_empty() && factors.any(|factor| partners.contains_key(&factor))
    }

    pub(crate) fn with_identities(&self, mut sum: Sum) -> Sum {
        while let Some(terms) = self.has_partner(sum.factors()).then(|| self.fold_pairs(&sum.terms)).flatten() {
            sum = self.total(terms);
        }
        sum
    }

    pub(crate) fn polynomial_with_identities(&self, mut polynomial: Polynomial) -> Polynomial {
        while self.has_partner(polynomial.symbols())
            && let Some(terms) = self.fold_pairs(&Ratio::terms_of(&polynomial))
        {
            let term = |Ratio { scale: [whole, _], factors }| (factors, whole);
            polynomial = Polynomial::collected(terms.into_iter().map(term).collect());
        }
        polynomial
    }
}
