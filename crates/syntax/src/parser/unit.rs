//! Parses the unit after a number into a product of powers. Which units exist is not known here.

use super::{Parse, Parser};
use crate::ast::{Unit, UnitFactor};
use crate::lexer::{TokenKind as K, Usage};

const UNIT_FORM: &str = "a unit looks like `[kOhm]`, `[1/s]` or `[W/(m^2*K)]`";

/// Far above any real unit's, and far from overflow.
const MAX_EXPONENT: f64 = 100.0;

impl Parser<'_> {
    pub(super) fn unit(&mut self) -> Parse<Unit> {
        let open = self.bump_as(Usage::Unit);
        let factors = self.unit_product()?;
        self.close(open, K::CloseBracket, "`*`, `/`, `^`")?;
        Ok(Unit { factors, span: self.since(open) })
    }

    fn unit_product(&mut self) -> Parse<Vec<UnitFactor>> {
        let mut factors = self.unit_power(1.0)?;
        while self.at(K::Star) || self.at(K::Slash) {
            let sign = if self.at(K::Star) { 1.0 } else { -1.0 };
            self.bump_as(Usage::Compact);
            factors.extend(self.unit_power(sign)?);
        }
        if self.at(K::Name) {
            return self.refuse(
                self.span(),
                "two units need an operator between them",
                "multiply them with `*`: `[N*m]`",
            );
        }
        Ok(factors)
    }

    fn unit_power(&mut self, sign: f64) -> Parse<Vec<UnitFactor>> {
        let start = self.span();
        let mut factors = match self.kind() {
            K::Name if self.text().contains('·') => {
                return self.refuse(start, "units are not multiplied with `·`", "write `*`: `[N*m]`");
            }
            K::Name | K::UnitSign => vec![UnitFactor { name: self.bump_name(), exponent: 1.0 }],
            K::Number if self.text() == "1" => {
                self.bump();
                Vec::new()
            }
            K::OpenParen => {
                self.bump();
                let inner = self.nested(Self::unit_product)?;
                self.close(start, K::CloseParen, "`*`, `/`, `^`")?;
                inner
            }
            _ => return self.unexpected("a unit", UNIT_FORM),
        };
        let exponent = if self.eat(K::Caret) { self.unit_exponent()? } else { 1.0 };
        factors.iter_mut().for_each(|factor| factor.exponent *= sign * exponent);
        if !factors.iter().all(|factor| factor.exponent.abs() <= MAX_EXPONENT) {
            let message = format!("the exponent of a unit must lie between -{MAX_EXPONENT} and {MAX_EXPONENT}");
            return self.refuse(self.since(start), &message, UNIT_FORM);
        }
        Ok(factors)
    }

    /// `2`, `-1`, `0.5` or `(1/2)`.
    fn unit_exponent(&mut self) -> Parse<f64> {
        let open = self.span();
        if !self.eat(K::OpenParen) {
            return self.signed_number(UNIT_FORM);
        }
        let mut exponent = self.signed_number(UNIT_FORM)?;
        if self.at(K::Slash) {
            self.bump_as(Usage::Compact);
            exponent /= self.signed_number(UNIT_FORM)?;
        }
        self.close(open, K::CloseParen, "`/`")?;
        Ok(exponent)
    }

    pub(super) fn signed_number(&mut self, help: &str) -> Parse<f64> {
        let negative = self.at(K::Minus);
        if negative {
            self.bump_as(Usage::Prefix);
        }
        let value = if self.at(K::Number) { self.number()? } else { self.unexpected("a number", help)? };
        Ok(if negative { -value } else { value })
    }
}
