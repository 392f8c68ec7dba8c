//! Traces a value that is not finite back to its cause, and says so in the user's names.

use std::ops::Range;

use halfarrow_equations::Program;
use halfarrow_expr::{Binary, ExprId, Leaf, Memo, Node, Tables, Unary};
pub(crate) use halfarrow_logic::short;
use halfarrow_model::Flat;
use halfarrow_solve::nonlinear::Unsolved;
use halfarrow_syntax::{Diagnostic, Span};

use crate::guards::{Unsettled, blame, owners};
use crate::kernel::{Kernel, Routine};

/// Why a model cannot run, or cannot go on.
pub(crate) struct Failure {
    pub diagnostics: Vec<Diagnostic>,
    /// Whether a deeper search for hidden constraints might cure it.
    pub singular: bool,
    /// The relations that keep changing, if that is why.
    pub cycle: Vec<usize>,
}

impl From<Vec<Diagnostic>> for Failure {
    fn from(diagnostics: Vec<Diagnostic>) -> Self {
        Self { diagnostics, singular: false, cycle: Vec::new() }
    }
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Self {
        vec![diagnostic].into()
    }
}

impl Failure {
    pub fn singular(diagnostic: Diagnostic) -> Self {
        Self { singular: true, ..diagnostic.into() }
    }

    pub fn never_settles(flat: &Flat, cycle: Vec<usize>, time: f64) -> Self {
        let time = short(time);
        let error = blame(flat, &cycle, |names| format!("the conditions in {names} never settle at time {time}"))
            .help("each outcome undoes itself: put a lag or a storage between the condition and what it tests");
        Self { cycle, ..error.into() }
    }
}

/// An evaluation that has just failed.
pub(crate) struct Fault<'a> {
    pub flat: &'a Flat,
    pub program: &'a Program,
    pub kernel: &'a Kernel,
    pub tables: &'a dyn Tables,
}

impl Fault<'_> {
    /// Why `root` is not finite. `subject`, at `span`, is what needed it.
    pub fn failure(&self, root: ExprId, subject: &str, span: Span) -> Failure {
        let singular = self.kernel.unsolved.iter().any(|&(_, why)| why != Unsolved::Undefined);
        Failure { singular, ..self.explain(root, subject, span).into() }
    }

    pub fn unsettled(&self, routine: &Routine, unsettled: Unsettled) -> Failure {
        match unsettled {
            Unsettled::Undefined { root, relation } => {
                let relation = &self.flat.relations[relation];
                self.failure(
                    routine.roots[root],
                    &format!("a condition in {}", owners(self.flat, [relation.owner])),
                    relation.span,
                )
            }
            Unsettled::Cycle(relations) => Failure::never_settles(self.flat, relations, self.kernel.time()),
        }
    }

    fn explain(&self, mut root: ExprId, subject: &str, span: Span) -> Diagnostic {
        let when = format!("at time {}", short(self.kernel.time()));
        let mut guessed = 0..0;
        loop {
            let mut value = self.evaluator(guessed);
            let cause = self.first_cause(root, &mut value);
            let node = self.program.graph.node(cause);
            let Some((index, why)) = self.unsolved_loop(node) else {
                let operands: Vec<f64> = node.operands().map(value).collect();
                return self.undefined(cause, &operands, subject, span, &when);
            };
            let its = &self.program.loops[index];
            let mut value = self.evaluator(its.vars.clone());
            let undefined = its.residuals.iter().copied().find(|&residual| !value(residual).is_finite());
            match undefined.filter(|_| why == Unsolved::Undefined) {
                Some(residual) => (root, guessed) = (residual, its.vars.clone()),
                None if why == Unsolved::Singular => {
                    let error = self.program.unsolved(self.flat, index, &format!("{when}: they are singular"));
                    return error
                        .help("look for a modulus, a resistance or a gain that is zero or cancels at this time");
                }
                None => {
                    let error = self.program.unsolved(self.flat, index, &format!("{when}: no solution was found"));
                    return error.help("check that the laws can be met here; if they can, give a nearer `guess`");
                }
            }
        }
    }

    /// Evaluates at the kernel's point, but with the last good values for the variables in `guessed`.
    fn evaluator(&self, guessed: Range<usize>) -> impl FnMut(ExprId) -> f64 {
        let mut known = Memo::default();
        move |expr| {
            self.program.graph.evaluate(expr, &mut known, self.tables, |leaf| match leaf {
                Leaf::Var(var) if guessed.contains(&var.index()) => self.kernel.guess(var.index()),
                _ => self.kernel.input(leaf),
            })
        }
    }

    /// The node below `root` that is not finite although the operands that it uses are.
    fn first_cause(&self, mut root: ExprId, value: &mut impl FnMut(ExprId) -> f64) -> ExprId {
        loop {
            let next = match self.program.graph.node(root) {
                Node::Select(condition, ..) if value(condition).is_nan() => Some(condition),
                Node::Select(condition, yes, no) => Some(if value(condition) != 0.0 { yes } else { no }),
                node => node.operands().find(|&operand| !value(operand).is_finite()),
            };
            let Some(next) = next else { return root };
            root = next;
        }
    }

    fn unsolved_loop(&self, node: Node) -> Option<(usize, Unsolved)> {
        let Node::Leaf(Leaf::Var(var)) = node else { return None };
        self.kernel.unsolved.iter().copied().find(|&(index, _)| self.program.loops[index].vars.contains(&var.index()))
    }

    fn undefined(&self, cause: ExprId, operands: &[f64], subject: &str, span: Span, when: &str) -> Diagnostic {
        const GUARD: &str = "keep the argument in range with `max` or `if`, or end the run in time with `stop when`";
        const UNBOUNDED: &str = "look for a wrong sign that makes the model unstable";
        let (what, help) = match (self.program.graph.node(cause), operands) {
            (Node::Unary(op @ (Unary::Exp | Unary::Sinh | Unary::Cosh), _), &[x]) => {
                (format!("`{}` of {} overflows", op.name(), short(x)), UNBOUNDED)
            }
            (Node::Unary(op, _), &[x]) => (format!("`{}` of {} is undefined", op.name(), short(x)), GUARD),
            (Node::Binary(Binary::Div, ..), &[x, 0.0]) => (
                format!("{} is divided by zero", short(x)),
                "a divisor, or a modulated value that the equations must be solved with, is zero here",
            ),
            (Node::Binary(Binary::Pow, ..), &[x, y]) if x <= 0.0 && (x == 0.0 || y.fract() != 0.0) => {
                (format!("({})^{} is undefined", short(x), short(y)), GUARD)
            }
            (Node::Binary(op, ..), &[x, y]) => {
                (format!("{} {} {} overflows", short(x), op.name(), short(y)), UNBOUNDED)
            }
            (Node::Leaf(Leaf::Var(_)), _) => ("a state overflows".into(), UNBOUNDED),
            _ => ("it is not finite".into(), "look for a value that is zero where it is divided by"),
        };
        let (subject, span) = match self.program.first_user(self.flat, cause) {
            Some((path, owner, span)) if owner.is_empty() || path.contains(&owner) => (format!("`{path}`"), span),
            Some((path, owner, span)) => (format!("`{path}`, which `{owner}` determines,"), span),
            None => (subject.to_owned(), span),
        };
        Diagnostic::error(format!("{subject} has no value {when}: {what}")).label(span, "computed here").help(help)
    }
}
