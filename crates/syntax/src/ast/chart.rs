//! The syntax tree of Grafcet charts.

use super::{Argument, Assignment, Claim, Expr, Index, Name, Text};
use crate::Span;

/// `grafcet name[indices] "description" { … }`
#[derive(Clone, Debug, PartialEq)]
pub struct Grafcet {
    pub name: Name,
    /// Empty for a nested chart.
    pub indices: Vec<Index>,
    pub description: Option<Text>,
    pub body: Sequence,
    /// Empty for a nested chart.
    pub properties: Vec<Property>,
    /// Up to the `{`.
    pub span: Span,
}

/// The inside of a chart or of a macro-step.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sequence {
    pub signals: Vec<Signal>,
    pub steps: Vec<Step>,
    pub transitions: Vec<Transition>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Signal {
    pub name: Name,
    pub description: Option<Text>,
}

/// A `step` or a `macro`.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub name: Name,
    pub marks: Marks,
    pub arguments: Vec<Argument>,
    pub on_entry: Vec<Assignment>,
    pub on_exit: Vec<Assignment>,
    pub ensure: Vec<Claim>,
    /// The charts that run while it is active.
    pub nested: Vec<Grafcet>,
    /// Only a macro-step has one.
    pub expansion: Option<Sequence>,
    pub description: Option<Text>,
}

/// The words before `step` or `macro`. `initial` stands only in a chart, and the others only in a macro-step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Marks {
    pub initial: bool,
    pub entry: bool,
    pub exit: bool,
}

/// `a, b -> c when cond`, or `a -> first { b when cond; c }`
#[derive(Clone, Debug, PartialEq)]
pub struct Transition {
    /// Steps, or Boolean functions of steps, which must all hold.
    pub from: Vec<Expr>,
    pub branching: Branching,
    /// At least one.
    pub alternatives: Vec<Alternative>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Branching {
    None,
    /// The first alternative that holds is taken.
    First,
    /// All that hold are taken.
    Each,
}

/// `b, c when cond emit done`
#[derive(Clone, Debug, PartialEq)]
pub struct Alternative {
    pub to: Vec<Name>,
    pub condition: Option<Expr>,
    pub emits: Vec<Name>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Property {
    /// An `assume`, and not an `invariant`.
    pub is_assumed: bool,
    pub claim: Claim,
}
