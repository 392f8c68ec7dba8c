//! Prints a formula in the model language.

use std::fmt::{self, Display, Formatter};

use crate::Math;

/// How tightly an operation holds its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Binding {
    If,
    Or,
    And,
    Not,
    Comparison,
    Sum,
    Negative,
    Product,
    Power,
    Atom,
}

impl Math {
    pub(crate) fn binding(&self) -> Binding {
        match self {
            Self::If(_) => Binding::If,
            Self::Infix("or", _) => Binding::Or,
            Self::Infix("and", _) => Binding::And,
            Self::Not(_) => Binding::Not,
            Self::Infix(..) => Binding::Comparison,
            Self::Sum(_) => Binding::Sum,
            Self::Negative(_) => Binding::Negative,
            Self::Product(_) | Self::Quotient(_) => Binding::Product,
            Self::Power(_) | Self::Transposed(_) => Binding::Power,
            Self::Number(_) | Self::Name(_) | Self::Call(..) | Self::Matrix(_) => Binding::Atom,
        }
    }
}

/// In brackets unless it binds at least this tightly.
struct Operand<'a>(&'a Math, Binding);

impl Display for Operand<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if self.0.binding() < self.1 { write!(f, "({})", self.0) } else { self.0.fmt(f) }
    }
}

fn join(f: &mut Formatter, items: impl IntoIterator<Item = impl Display>, between: &str) -> fmt::Result {
    items.into_iter().enumerate().try_for_each(|(k, item)| write!(f, "{}{item}", if k == 0 { "" } else { between }))
}

impl Display for Math {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Number(text) | Self::Name(text) => f.write_str(text),
            Self::Negative(inner) => write!(f, "-{}", Operand(inner, Binding::Product)),
            Self::Sum(terms) => terms.iter().enumerate().try_for_each(|(k, term)| match term {
                _ if k == 0 => Operand(term, Binding::Sum).fmt(f),
                Self::Negative(inner) => write!(f, " - {}", Operand(inner, Binding::Product)),
                _ => write!(f, " + {}", Operand(term, Binding::Product)),
            }),
            Self::Product(factors) => join(f, factors.iter().map(|it| Operand(it, Binding::Product)), "*"),
            Self::Quotient(parts) => {
                write!(f, "{}/{}", Operand(&parts[0], Binding::Negative), Operand(&parts[1], Binding::Power))
            }
            Self::Power(parts) => {
                write!(f, "{}^{}", Operand(&parts[0], Binding::Atom), Operand(&parts[1], Binding::Atom))
            }
            Self::Call(name, arguments) => {
                write!(f, "{name}(")?;
                join(f, arguments, ", ")?;
                f.write_str(")")
            }
            Self::Infix(operator, parts) => {
                let least = if self.binding() == Binding::Comparison { Binding::Sum } else { self.binding() };
                write!(f, "{} {operator} {}", Operand(&parts[0], least), Operand(&parts[1], least))
            }
            Self::Not(inner) => write!(f, "not {}", Operand(inner, Binding::Not)),
            Self::If(parts) => {
                let [condition, yes] = [0, 1].map(|k| Operand(&parts[k], Binding::Or));
                write!(f, "if {condition} then {yes} else {}", parts[2])
            }
            Self::Matrix(rows) => {
                f.write_str("[")?;
                for (k, row) in rows.iter().enumerate() {
                    f.write_str(if k == 0 { "[" } else { ", [" })?;
                    join(f, row, ", ")?;
                    f.write_str("]")?;
                }
                f.write_str("]")
            }
            Self::Transposed(inner) => write!(f, "{}'", Operand(inner, Binding::Atom)),
        }
    }
}
