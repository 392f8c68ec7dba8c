//! Grafcet charts, flattened: macro-steps and branches are plain steps and transitions here.
//!
//! A macro-step is a step that is entered along with its entry step, and left along with its exit step.
//!
//! The charts of a model evolve together, so they share one list of steps. Every held value named here is a
//! [`Memory`](crate::Test::Memory), and every condition is 0 or 1.

use std::sync::Arc;

use halfarrow_expr::{ExprId, HeldId, typed_id};
use halfarrow_syntax::Span;

use crate::{Action, NameId};

typed_id!(
    /// An index into [`Charts::steps`].
    StepId
);

#[derive(Clone, Debug, Default)]
pub struct Charts {
    pub charts: Vec<Chart>,
    pub steps: Vec<Step>,
    pub transitions: Vec<Transition>,
    pub signals: Vec<Signal>,
    pub edges: Vec<Edge>,
    /// What must hold in every stable situation. A run checks it too.
    pub invariants: Vec<Claim>,
    /// What the plant promises to `verify`. A run checks it too.
    pub assumptions: Vec<Claim>,
}

#[derive(Clone, Debug)]
pub struct Chart {
    pub name: NameId,
    pub span: Span,
    /// For a nested chart: the step whose activation starts it at its initial steps, and whose end clears it.
    pub enclosure: Option<StepId>,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub name: NameId,
    pub span: Span,
    /// An index into [`Charts::charts`].
    pub chart: usize,
    pub is_initial: bool,
    /// The macro-step that it stands directly in.
    pub within: Option<StepId>,
    /// Whether it is the entry step of that macro-step, and whether its exit step.
    pub is_entry: bool,
    pub is_exit: bool,
    /// Its `min_time` as it was written or set, or else empty.
    pub min_time: Arc<str>,
    /// Starts at zero, also for an initial step.
    pub active: HeldId,
    /// The time of its last activation. Its `.time` is `if active then time - since else 0`.
    pub since: HeldId,
    /// Whether its `min_time` has passed; one if it has none.
    pub may_leave: ExprId,
    pub on_entry: Vec<Stated<Action>>,
    pub on_exit: Vec<Stated<Action>>,
    pub postconditions: Vec<Claim>,
}

#[derive(Clone, Debug)]
pub struct Transition {
    pub span: Span,
    /// Those of these that are active are left. Each of them must be free to leave.
    pub from: Vec<StepId>,
    /// A Boolean function of the activity of `from`: in a plain join, all of them.
    pub enabled: ExprId,
    /// `enabled` as it was written, or empty for a plain join.
    pub join: Arc<str>,
    pub to: Vec<StepId>,
    /// In an exclusive branch this includes that no earlier alternative holds.
    pub condition: Stated<ExprId>,
    /// Indices into [`Charts::signals`].
    pub emits: Vec<usize>,
    /// Shared by the alternatives of one inclusive branch, which are meant to fire together.
    pub inclusive_branch: Option<usize>,
}

/// True for the one round of firing after a transition has emitted it, in all charts. A `when` sees it rise.
#[derive(Clone, Debug)]
pub struct Signal {
    pub name: NameId,
    pub span: Span,
    pub present: HeldId,
}

/// The memory behind `rising(condition)`, which is `condition and not last`, and `falling`.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub condition: ExprId,
    /// The condition's value in the round before. There is no edge at the start.
    pub last: HeldId,
}

#[derive(Clone, Debug)]
pub struct Claim {
    pub holds: Stated<ExprId>,
    pub message: Option<Arc<str>>,
    /// The step or the chart that it stands in.
    pub owner: NameId,
    pub span: Span,
}

/// Something with the text that it was written as, on one line. The text is empty if it was left out.
#[derive(Clone, Debug)]
pub struct Stated<T> {
    pub value: T,
    pub text: Arc<str>,
}
