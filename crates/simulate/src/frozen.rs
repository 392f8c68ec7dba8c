//! The equations of one mode with chosen inputs left free, for reading and for linearising.

use halfarrow_equations::{Dae, Program};
use halfarrow_expr::{ExprId, TableId, VarId};
use halfarrow_syntax::Diagnostic;

/// Every switch is hard here, so none of their positions occurs in an expression. Other held values do.
pub struct Frozen {
    pub time: f64,
    pub held: Vec<f64>,
    pub dae: Dae,
    pub program: Program,
    /// Unknowns of `dae`, and the first variables of `program`. Those of its loops follow.
    pub states: Vec<VarId>,
    /// Both in the program's graph.
    pub rates: Vec<ExprId>,
    pub outputs: Vec<ExprId>,
    /// The `n`-th derivative of input `k` is the node `Lookup(first_input + k, n, TIME)`.
    pub first_input: TableId,
    /// Whether the rates are a mixture of two sides of a threshold.
    pub slides: bool,
    /// The model may have equations and yet no values, such as when its start is contradictory.
    pub values: Result<Values, Vec<Diagnostic>>,
}

pub struct Values {
    /// For each variable of the program.
    pub vars: Vec<f64>,
    pub inputs: Vec<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum At {
    #[default]
    Start,
    Steady,
    Time(f64),
}
pub struct Ports;
pub struct Snapshot;
