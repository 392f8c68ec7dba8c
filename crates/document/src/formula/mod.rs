//! Formulas as they look. LaTeX, HTML and PDF all print the same [`Form`]s, broken into lines by the same rules.

mod breaking;
mod equations;
mod names;
mod notation;
mod setting;
mod units;

pub use breaking::broken;
pub use equations::Display;
pub use names::{GREEK, Notation};
pub use units::unit;

use crate::font::Face;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// A Latin or Greek variable, under this many dots.
    Letter(char, u8),
    Word(Face, String),
    Number(String),
    Sign(&'static str, Role),
    /// A thin space, which multiplies.
    Times,
    /// A thin space that means nothing.
    Thin,
    /// A wide space.
    Quad,
    Row(Vec<Form>),
    Fraction(Box<[Form; 2]>),
    Scripts {
        base: Box<Form>,
        below: Option<Box<Form>>,
        above: Option<Box<Form>>,
    },
    Root(Box<Form>),
    /// Between brackets that grow with it.
    Fenced(char, Box<Form>, char),
    /// One of a pair of brackets that may be on different lines.
    Fence(char),
    Matrix(Vec<Vec<Form>>),
    /// Each value with its condition.
    Cases(Vec<[Form; 2]>),
    /// The lines of a long numerator, denominator, radicand or case.
    Lines(Vec<Form>),
}

/// What decides the space about a sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Tight,
    Comma,
    Binary,
    Relation,
    /// Such as `and`.
    Keyword,
    /// A keyword with nothing to its left, such as `not`.
    Opener,
}

impl Role {
    /// Before and after, in ems.
    pub fn spaces(self) -> [f32; 2] {
        match self {
            Self::Tight => [0.0; 2],
            Self::Comma => [0.0, 0.167],
            Self::Binary => [0.222; 2],
            Self::Relation => [0.278; 2],
            Self::Keyword => [0.333; 2],
            Self::Opener => [0.0, 0.333],
        }
    }
}

const COMMA: Form = Form::Sign(",", Role::Comma);
const DOT: Form = Form::Sign("⋅", Role::Binary);
const EQUALS: Form = Form::Sign("=", Role::Relation);
const MINUS: Form = Form::Sign("−", Role::Tight);
const SLASH: Form = Form::Sign("/", Role::Tight);

impl Form {
    fn upright(text: &str) -> Self {
        Self::Word(Face::Roman, text.to_owned())
    }

    fn bracketed(self) -> Self {
        Self::Fenced('(', Box::new(self), ')')
    }

    fn list(items: impl IntoIterator<Item = Self>) -> Self {
        Self::Row(items.into_iter().flat_map(|item| [COMMA, item]).skip(1).collect())
    }

    fn subscripted(self, below: Self) -> Self {
        Self::Scripts { base: Box::new(self), below: Some(Box::new(below)), above: None }
    }

    fn raised(self, power: Self) -> Self {
        let above = Some(Box::new(power));
        match self {
            Self::Scripts { base, below, above: None } => Self::Scripts { base, below, above },
            base => Self::Scripts { base: Box::new(base), below: None, above },
        }
    }
}
