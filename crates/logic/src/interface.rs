//! What a round of logic takes and gives.

use halfarrow_expr::{Tables, VarId};
use halfarrow_model::StepId;
use halfarrow_syntax::Span;

/// The model as a round finds it, with every relation settled.
pub struct World<'a> {
    pub time: f64,
    /// At least one for each relation. A round changes only memories, and relations that follow from them.
    pub held: &'a mut [f64],
    /// The values of the variables that the logic reads, which stay as they are for the round.
    pub values: &'a [f64],
    pub tables: &'a dyn Tables,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Activates the initial steps, and is otherwise like `Starting`.
    First,
    /// The start is still being looked for: `when`s and edges only note their conditions.
    Starting,
    Running,
}

/// What a round did. It is cleared and used again, so that a round need not allocate.
#[derive(Debug, Default)]
pub struct Reaction {
    /// Whether anything changed that an equation, a relation or another round can see.
    pub changed: bool,
    /// To continuous targets, each at most once. The values are finite.
    pub writes: Vec<Write>,
    /// In order.
    pub firings: Vec<Firing>,
}

#[derive(Clone, Copy, Debug)]
pub struct Write {
    pub target: VarId,
    pub value: f64,
    pub span: Span,
}

/// Indices are into the lists of the flat model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Firing {
    When(usize),
    Transition(usize),
    /// With the transition that caused it, if one did.
    Step {
        step: StepId,
        active: bool,
        cause: Option<usize>,
    },
}
