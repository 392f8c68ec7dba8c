//! Solves an equation for a variable that occurs in one place, by undoing what was done to it.
//!
//! Only functions that never take a value twice are undone, so no root is chosen among several.

use halfarrow_expr::{Binary, Unary};

use crate::{Algebra, Factor, Function, Ratio, Sum};

impl Algebra {
    /// The value of `unknown` at which `residual` is zero, if it has a closed form.
    pub fn root(&self, residual: &Sum, unknown: Factor) -> Option<Sum> {
        let (mut left, mut right) = (residual.clone(), Sum::default());
        while left.as_factor() != Some(unknown) {
            self.spend(1).then_some(())?;
            // The terms that hold the unknown must all hold it in the same factors.
            let (mut shape, mut weights, mut others) = (None, Vec::new(), Vec::new());
            for term in left.terms {
                let (holding, free): (Vec<_>, _) = term.factors.iter().partition(|its| self.holds(its.0, unknown));
                if holding.is_empty() {
                    others.push(term);
                } else if *shape.get_or_insert_with(|| holding.clone()) == holding {
                    weights.push(Ratio { factors: free, ..term });
                } else {
                    return None;
                }
            }
            let value = self.divide(&self.subtract(&right, &self.total(others)), &self.total(weights));
            (left, right) = self.undo(&shape?, value, unknown)?;
        }
        Some(right)
    }

    /// From `product = value`, an equation with less on its left.
    fn undo(&self, product: &[(Factor, i32)], value: Sum, unknown: Factor) -> Option<(Sum, Sum)> {
        let unary = |op, argument: &Sum| self.call(Function::Unary(op), &[argument]);
        let power = |base: &Sum, exponent: &Sum| self.call(Function::Binary(Binary::Pow), &[base, exponent]);
        let inverse = |sum: &Sum| self.divide(&1.into(), sum);
        let odd_power = |value: &Sum, exponent: &Sum| {
            self.multiply(&unary(Unary::Sign, value), &power(&unary(Unary::Abs, value), &inverse(exponent)))
        };
        let factor = match *product {
            [(factor, 1)] => factor,
            [(factor, -1)] => return Some((factor.into(), inverse(&value))),
            [(factor, odd)] if odd % 2 != 0 => return Some((factor.into(), odd_power(&value, &odd.into()))),
            [(a, 1), (b, 1)] => {
                let (base, exponent, multiple) = self.odd_power_of(a, b).or_else(|| self.odd_power_of(b, a))?;
                let is_fixed = !exponent.factors().any(|factor| self.holds(factor, unknown));
                return is_fixed.then(|| (base, odd_power(&self.scaled(&value, &multiple), &exponent)));
            }
            _ => return None,
        };
        if let Some(inner) = self.within(factor).or((factor == unknown).then(|| unknown.into())) {
            return Some((inner, value));
        }
        let (function, arguments) = self.as_call(factor)?;
        let undone = match (function, &arguments[..]) {
            (Function::Unary(Unary::Exp), _) => unary(Unary::Log, &value),
            (Function::Unary(Unary::Log), _) => unary(Unary::Exp, &value),
            (Function::Unary(Unary::Log10), _) => power(&10.into(), &value),
            (Function::Unary(Unary::Sqrt), _) => power(&value, &2.into()),
            (Function::Unary(Unary::Atan), _) => unary(Unary::Tan, &value),
            (Function::Unary(Unary::Tanh), _) => {
                let quotient = self.divide(&self.add(&1.into(), &value), &self.subtract(&1.into(), &value));
                self.divide(&unary(Unary::Log, &quotient), &2.into())
            }
            // A power that is not whole has a base that is not negative.
            (Function::Binary(Binary::Pow), [_, exponent]) if self.value(exponent).fract().abs() > 0.0 => {
                power(&value, &inverse(exponent))
            }
            _ => return None,
        };
        Some((arguments.into_iter().next()?, undone))
    }

    /// `x`, `n` and a constant `c`, if the two factors multiply to `sign(x) * abs(x)^n / c`.
    pub(crate) fn odd_power_of(&self, signed: Factor, size: Factor) -> Option<(Sum, Sum, Ratio)> {
        let (function, arguments) = self.as_call(size)?;
        let (size, exponent) = match (function, &arguments[..]) {
            (Function::Unary(Unary::Sqrt), [base]) => (base.as_factor()?, self.number(0.5).into()),
            (Function::Binary(Binary::Pow), [base, exponent]) => (base.as_factor()?, exponent.clone()),
            _ => (size, 1.into()),
        };
        let (Function::Unary(Unary::Abs), inner) = self.as_call(size)? else { return None };
        let inner = inner.into_iter().next()?;
        if self.as_call(signed) == Some((Function::Unary(Unary::Sign), vec![inner.clone()])) {
            return Some((inner, exponent, 1.into()));
        }
        let multiple = self.over(&self.bracketed(&inner), &signed.into());
        (!multiple.varies()).then(|| (inner, self.add(&exponent, &1.into()), multiple))
    }
}
