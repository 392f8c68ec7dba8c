//! The messages, and the algebra of equivalent circuits.

use crate::outlook::{Outlook, Trouble};
use crate::series::Series;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Message {
    /// The sender cannot tell.
    Unknown,
    Bond(Equivalent),
    Signal(Series),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Letter {
    Effort,
    Flow,
}

impl Letter {
    #[inline]
    pub fn dual(self) -> Self {
        if self == Self::Effort { Self::Flow } else { Self::Effort }
    }
}

/// The sender's side of a bond: one variable is `value + slope * the other`, with the flow counted into the sender.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Equivalent {
    pub gives: Letter,
    pub value: Series,
    /// A resistance or a conductance.
    pub slope: Series,
}

impl Equivalent {
    #[inline]
    pub fn imposed(gives: Letter, value: Series) -> Self {
        Self { gives, value, slope: Series::ZERO }
    }

    /// Whether it decides the bond's causality.
    #[inline]
    pub fn is_imposed(&self) -> bool {
        self.slope.is_zero()
    }

    #[inline]
    pub fn imposes(&self, letter: Letter) -> bool {
        self.gives == letter && self.is_imposed()
    }

    #[inline]
    pub fn clashes_with(&self, other: &Self) -> bool {
        self.is_imposed() && other.imposes(self.gives)
    }

    #[inline]
    pub fn scaled(self, factor: f64) -> Self {
        if factor == 1.0 { self } else { Self { value: self.value.scaled(factor), ..self } }
    }

    /// A slope that moves makes functions that are no polynomials, which must be expanded about now.
    #[inline]
    pub fn about(self, now: f64) -> Self {
        if self.slope.is_constant() {
            self
        } else {
            Self { value: self.value.about(now), slope: self.slope.about(now), ..self }
        }
    }

    /// Thévenin's form for Norton's, or the reverse.
    pub fn inverted(self) -> Self {
        Self { gives: self.gives.dual(), value: -self.value / self.slope, slope: Series::ONE / self.slope }
    }

    /// Both together, where their `summed` variables add up and they share the other.
    #[inline]
    pub fn joined(self, other: Self, summed: Letter) -> Option<Self> {
        let (a, b) = if self.gives == summed { (other, self) } else { (self, other) };
        let (value, slope) = match (a.gives == summed, b.gives == summed) {
            (true, _) => (a.value + b.value, a.slope + b.slope),
            _ if a.clashes_with(&b) => return None,
            _ if a.is_imposed() => return Some(a),
            (false, true) if b.is_imposed() => (a.value - a.slope * b.value, a.slope),
            (false, true) => {
                let divisor = Series::ONE + a.slope * b.slope;
                ((a.value - a.slope * b.value) / divisor, a.slope / divisor)
            }
            _ if b.is_imposed() => return Some(b),
            _ => {
                let divisor = a.slope + b.slope;
                ((a.value * b.slope + b.value * a.slope) / divisor, a.slope * b.slope / divisor)
            }
        };
        Some(Self { gives: a.gives, value, slope })
    }

    /// A variable of the bond between the two, with the flow counted into the sender of `self`.
    #[inline]
    pub fn meet(&self, other: &Self, letter: Letter) -> Option<Series> {
        // Seen from this end, the other's flow has the opposite sign.
        let value = if other.gives == Letter::Flow { -other.value } else { other.value };
        if self.clashes_with(other) {
            return None;
        } else if self.imposes(letter) {
            return Some(self.value);
        } else if other.imposes(letter) {
            return Some(value);
        }
        Some(match (self.gives == letter, other.gives == letter) {
            (false, false) => (value - self.value) / (self.slope + other.slope),
            (true, true) => (self.value * other.slope + value * self.slope) / (self.slope + other.slope),
            (true, false) => (self.value + self.slope * value) / (Series::ONE + self.slope * other.slope),
            (false, true) => (value - other.slope * self.value) / (Series::ONE + self.slope * other.slope),
        })
    }
}

impl Outlook {
    /// The message for a bond from which `received` came.
    #[inline]
    pub fn offer(&mut self, own: Option<Equivalent>, received: Option<&Equivalent>) -> Message {
        let Some(mut own) = own else {
            self.fail(Trouble::Unresolved);
            return Message::Unknown;
        };
        if received.is_none_or(|received| own.clashes_with(received)) {
            self.fail(Trouble::Unresolved);
        }
        (own.value, own.slope) = (self.cut(own.value), self.cut(own.slope));
        if own.value.is_finite() && own.slope.is_finite() {
            return Message::Bond(own);
        }
        self.fail(Trouble::Undefined);
        Message::Unknown
    }

    pub fn signal(&mut self, series: Option<Series>) -> Message {
        match series.map(|series| self.cut(series)) {
            Some(series) if series.is_finite() => return Message::Signal(series),
            Some(_) => self.fail(Trouble::Undefined),
            None => self.fail(Trouble::Unresolved),
        }
        Message::Unknown
    }
}

impl Message {
    #[inline]
    pub fn as_bond(&self) -> Option<&Equivalent> {
        if let Self::Bond(equivalent) = self { Some(equivalent) } else { None }
    }

    #[inline]
    pub fn as_signal(&self) -> Option<Series> {
        if let Self::Signal(series) = self { Some(*series) } else { None }
    }
}

/// A variable of a bond from the messages of its head and its tail. One is enough if it imposes that variable.
pub fn on_bond([head, tail]: [Option<Equivalent>; 2], letter: Letter) -> Option<Series> {
    match (head, tail) {
        (Some(head), _) if head.imposes(letter) => Some(head.value),
        (_, Some(tail)) if tail.imposes(letter) => Some(if letter == Letter::Flow { -tail.value } else { tail.value }),
        _ => head?.meet(&tail?, letter),
    }
}
