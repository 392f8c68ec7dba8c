//! A chart with its names resolved, and with its macro-steps and nested charts laid out in plain lists.
//!
//! A macro-step is a step of its own, which is entered with its entry step and left with its exit step. So it has a
//! time, actions and a postcondition like any other.

use std::ops::Range;
use std::sync::Arc;

use halfarrow_syntax::Span;
use halfarrow_syntax::ast::{Branching, Marks};

use super::{Assignment, Expr};
use crate::Stated;
use crate::names::TemplateId;

pub(crate) struct Chart {
    /// Has a field for each step, signal and nested chart, and nothing else.
    pub template: TemplateId,
    /// Each with the step that encloses it.
    pub nested: Vec<(Member, usize)>,
    pub steps: Vec<Step>,
    pub signals: Vec<Member>,
    pub transitions: Vec<Transition>,
    pub properties: Vec<Property>,
}

#[derive(Clone, Copy)]
pub(crate) struct Member {
    pub field: u32,
    pub span: Span,
}

pub(crate) struct Step {
    pub member: Member,
    /// Zero for the outermost chart, else one more than its place in [`Chart::nested`].
    pub chart: usize,
    pub is_initial: bool,
    /// The macro-step that it stands directly in.
    pub within: Option<usize>,
    pub marks: Marks,
    /// Its name is true while any of these steps is active: itself, or those inside a macro-step.
    pub stands_for: Range<usize>,
    pub min_time: Option<Expr>,
    pub on_entry: Vec<Stated<Assignment>>,
    pub on_exit: Vec<Stated<Assignment>>,
    pub postconditions: Vec<Claim>,
}

pub(crate) struct Transition {
    pub from: Vec<usize>,
    /// All must hold. A macro-step in them has been replaced by its exit step.
    pub join: Vec<Expr>,
    /// Whether they are all just steps.
    pub is_plain: bool,
    /// As written, or empty if they are.
    pub join_text: Arc<str>,
    pub branching: Branching,
    pub alternatives: Vec<Alternative>,
}

pub(crate) struct Alternative {
    pub to: Vec<usize>,
    /// The text includes that no earlier alternative of an exclusive branch holds, and the value does not.
    pub condition: Stated<Option<Expr>>,
    pub emits: Vec<usize>,
    pub span: Span,
}

pub(crate) struct Property {
    pub is_assumed: bool,
    pub claim: Claim,
}

pub(crate) struct Claim {
    pub holds: Stated<Expr>,
    pub message: Option<Arc<str>>,
    pub span: Span,
}
