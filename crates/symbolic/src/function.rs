//! Everything that is not rational stands as a factor of its own, which equals only itself.

use halfarrow_expr::{Binary, Unary, select};

use crate::algebra::Content;
use crate::{Algebra, Factor, Sum};

/// A whole power beyond this stays as it was written.
const HIGHEST_EXPANDED_POWER: f64 = 64.0;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    Unary(Unary),
    /// A power, `atan2`, `min` or `max`.
    Binary(Binary),
    /// Compares its one argument with zero: `0 < x`, `0 <= x` or `0 == x`.
    Test(Binary),
    Not,
    /// Of the condition, and the values for true and for false.
    If,
    /// One that has no formula, such as a table.
    Named(String),
}

impl Function {
    pub(crate) fn apply(&self, arguments: &[f64]) -> f64 {
        match (self, arguments) {
            (Self::Unary(op), &[x]) => op.apply(x),
            (Self::Binary(op), &[a, b]) => op.apply(a, b),
            (Self::Test(op), &[x]) => op.apply(0.0, x),
            (Self::Not, &[x]) => 1.0 - x,
            (Self::If, &[condition, yes, no]) => select(condition, yes, no),
            _ => f64::NAN,
        }
    }
}

impl Algebra {
    pub fn call(&self, function: Function, arguments: &[&Sum]) -> Sum {
        let is_number = |sum: &Sum| sum.factors().all(|factor| Some(factor) == self.pi);
        if !matches!(function, Function::Named(_)) && arguments.iter().all(|sum| is_number(sum)) {
            let values: Vec<f64> = arguments.iter().map(|sum| self.value(sum)).collect();
            let value = function.apply(&values);
            // As symbols, the squares of a sine and a cosine add up to one exactly.
            match function {
                Function::Unary(Unary::Sin | Unary::Cos) if value.abs() <= 4.0 * f64::EPSILON * values[0].abs() => {
                    return Sum::default();
                }
                Function::Unary(Unary::Sin | Unary::Cos) if self.pi.is_some() && (2.0 * value).fract() != 0.0 => {}
                _ => return self.number(value).into(),
            }
        }
        match (&function, arguments) {
            (Function::Binary(Binary::Pow), &[base, exponent]) => match (base.as_number(), exponent.as_number()) {
                (_, Some(0.5)) => return self.call(Function::Unary(Unary::Sqrt), &[base]),
                (_, Some(whole)) if whole.fract() == 0.0 && whole.abs() <= HIGHEST_EXPANDED_POWER => {
                    return self.raised(&self.bracketed(base), whole as i32).into();
                }
                (Some(1.0), _) => return 1.into(),
                (Some(0.0), _) if self.value(exponent) > 0.0 => return 0.into(),
                _ => {}
            },
            (Function::Unary(Unary::Abs), &[sum]) if let Some(size) = self.size_of_signed(sum) => return size.into(),
            (Function::If, &[condition, yes, no]) => match (condition.as_number(), yes.as_number(), no.as_number()) {
                (Some(truth), ..) => return if truth == 0.0 { no } else { yes }.clone(),
                (_, Some(1.0), Some(0.0)) if self.is_truth(condition) => return condition.clone(),
                _ if yes == no => return yes.clone(),
                _ => {}
            },
            _ => {}
        }
        let brackets = arguments.iter().map(|&sum| self.intern(Content::Bracket(sum.clone()))).collect();
        let call = self.intern(Content::Call(function.clone(), brackets));
        if let [argument] = arguments {
            self.find_partner(call, &function, argument);
        }
        call.into()
    }

    /// The second factor of `sign(x) * sqrt(abs(x))` and its like.
    fn size_of_signed(&self, sum: &Sum) -> Option<Factor> {
        let [term] = &sum.terms[..] else { return None };
        let [(a, 1), (b, 1)] = term.factors[..] else { return None };
        let is_sign = |factor| matches!(self.as_call(factor), Some((Function::Unary(Unary::Sign), _)));
        let [sign, size] = if is_sign(a) { [a, b] } else { [b, a] };
        (is_sign(sign) && term.scale_as_float().abs() == 1.0 && self.odd_power_of(sign, size).is_some()).then_some(size)
    }

    /// The function and the arguments of a factor that is a call.
    pub(crate) fn as_call(&self, factor: Factor) -> Option<(Function, Vec<Sum>)> {
        let Content::Call(function, arguments) = &*self.content(factor) else { return None };
        Some((function.clone(), arguments.iter().filter_map(|&argument| self.within(argument)).collect()))
    }

    /// Whether it is plainly 0 or 1: a comparison, or comparisons joined by `not`, `and` and `or`.
    pub(crate) fn is_truth(&self, sum: &Sum) -> bool {
        let mut pending = vec![sum.clone()];
        while let Some(sum) = pending.pop().filter(|_| self.spend(1)) {
            match sum.as_factor().and_then(|factor| self.as_call(factor)) {
                Some((Function::Test(_) | Function::Not, _)) => {}
                Some((Function::If, arguments)) => pending.extend(arguments.into_iter().skip(1)),
                _ if matches!(sum.as_number(), Some(0.0 | 1.0)) => {}
                _ => return false,
            }
        }
        true
    }
}
