//! Mixes the two sides of a threshold so that the motion stays on it (Filippov).
//!
//! Every expression becomes its value on the low side plus a *weight* times its change to the high side. The weight is
//! such that the threshold's argument does not move. Several thresholds are mixed one after another, which solves for
//! all their weights together, as elimination would.

use halfarrow_expr::{Binary, Degree, Depends, ExprId, Graph, HeldId, Leaf, Memo, Node, Unary, VarId};
use rustc_hash::FxHashMap;

use crate::block::Workspace;
use crate::program::Program;

/// The leaves that differ between the two sides, and what is known of the expressions that hold them.
pub struct Sides {
    leaves: FxHashMap<ExprId, [ExprId; 2]>,
    /// What a node must depend on to hold any of them.
    marks: Depends,
    values: [Memo<ExprId>; 2],
    changes: Memo<ExprId>,
}

impl Sides {
    /// An expression's value on the low side or on the high one.
    pub fn value(&mut self, graph: &mut Graph, expr: ExprId, is_high: bool) -> ExprId {
        let Self { leaves, marks, values, .. } = self;
        graph.substitute(expr, &mut values[usize::from(is_high)], |graph, id| match graph.node(id) {
            _ if !graph.depends(id).any(*marks) => Some(id),
            Node::Leaf(_) => leaves.get(&id).map(|sides| sides[usize::from(is_high)]),
            _ => None,
        })
    }

    /// The high value less the low one, without the terms that cancel.
    pub fn change(&mut self, graph: &mut Graph, expr: ExprId) -> ExprId {
        let (mut changes, marks) = (std::mem::take(&mut self.changes), self.marks);
        let unmarked = |graph: &mut Graph, id| (!graph.depends(id).any(marks)).then_some(ExprId::ZERO);
        let change = changes.fold(graph, expr, unmarked, |graph, changes, id| {
            let is_same = |operand| changes.of(operand) == ExprId::ZERO;
            let (node, mut low) = (graph.node(id), |graph: &mut Graph, expr| self.value(graph, expr, false));
            let linear = match node {
                Node::Leaf(_) => None,
                _ if node.operands().all(is_same) => return ExprId::ZERO,
                Node::Unary(Unary::Neg, _) | Node::Binary(Binary::Add | Binary::Sub, ..) => {
                    Some(node.map(|operand| changes.of(operand)))
                }
                Node::Binary(Binary::Mul, a, b) if is_same(a) => {
                    Some(Node::Binary(Binary::Mul, low(graph, a), changes.of(b)))
                }
                Node::Binary(op @ (Binary::Mul | Binary::Div), a, b) if is_same(b) => {
                    Some(Node::Binary(op, changes.of(a), low(graph, b)))
                }
                Node::Select(condition, yes, no) if is_same(condition) => {
                    Some(Node::Select(low(graph, condition), changes.of(yes), changes.of(no)))
                }
                _ => None,
            };
            linear.map(|node| graph.build(node)).unwrap_or_else(|| {
                let [low, high] = [false, true].map(|is_high| self.value(graph, id, is_high));
                graph.sub(high, low)
            })
        });
        self.changes = changes;
        change
    }

    pub fn mix(&mut self, graph: &mut Graph, expr: ExprId, weight: ExprId) -> ExprId {
        let (low, change) = (self.value(graph, expr, false), self.change(graph, expr));
        let part = graph.mul(weight, change);
        graph.add(low, part)
    }
}

impl Program {
    /// The two sides on which some held values differ. Each loop that they reach is solved once for each side.
    pub fn sides(&mut self, helds: impl IntoIterator<Item = (HeldId, [f64; 2])>) -> Sides {
        let graph = &mut self.graph;
        let leaves =
            helds.into_iter().map(|(held, values)| (graph.held(held), values.map(|value| graph.number(value))));
        let mut sides = Sides {
            leaves: leaves.collect(),
            marks: Depends::HELD,
            values: Default::default(),
            changes: Memo::default(),
        };
        let mut reached = Memo::default();
        let mut work = Workspace::default();
        for index in 0..self.loops.len() {
            let (its, known) = (self.loops[index].clone(), reached.count());
            let is_reached = its.residuals.iter().any(|&residual| {
                reached.fold(
                    &mut &self.graph,
                    residual,
                    |_, _| None,
                    |graph, reached, id| {
                        sides.leaves.contains_key(&id) || graph.node(id).operands().any(|operand| reached.of(operand))
                    },
                )
            });
            if !is_reached {
                continue;
            }
            reached.truncate(known);
            sides.marks = Depends::HELD | Depends::VAR;
            let originals: Vec<ExprId> = its.vars.clone().map(|var| self.graph.var(VarId::new(var))).collect();
            for is_high in [false, true] {
                let (oldest, first) = (ExprId::new(self.graph.size()), self.vars.len());
                for (var, &original) in its.vars.clone().zip(&originals) {
                    let copy = self.add_var(self.vars[var]);
                    sides.leaves.entry(original).or_insert([copy; 2])[usize::from(is_high)] = copy;
                }
                let residuals = its.residuals.iter().map(|&its| sides.value(&mut self.graph, its, is_high)).collect();
                self.add_loop(its.block, first..self.vars.len(), oldest, residuals, its.degree, &mut work);
            }
        }
        sides
    }

    /// The time derivative of an expression, where the known values move at `rates`.
    pub fn rate_of(&mut self, expr: ExprId, rates: &[ExprId]) -> ExprId {
        let mut rates = rates.to_vec();
        rates.resize(self.vars.len(), ExprId::ZERO);
        let (mut done, mut work) = (Memo::default(), Workspace::default());
        let mut derivative =
            |graph: &mut Graph, expr, rates: &[ExprId]| {
                graph.derivative(expr, &mut done, |_, leaf| {
                    if let Leaf::Var(var) = leaf { rates[var.index()] } else { ExprId::ONE }
                })
            };
        for index in self.needs(&[expr], &mut Memo::default()).loops {
            let (its, oldest, first) = (self.loops[index].clone(), ExprId::new(self.graph.size()), self.vars.len());
            its.vars.clone().for_each(|var| rates[var] = self.add_var(self.vars[var]));
            let residuals = its.residuals.iter().map(|&its| derivative(&mut self.graph, its, &rates)).collect();
            self.add_loop(its.block, first..self.vars.len(), oldest, residuals, Degree::MovingLinear, &mut work);
        }
        derivative(&mut self.graph, expr, &rates)
    }

    /// Takes in a program with the same states for other positions of the switches. Where `held` is `value`, the first
    /// `shared` unknowns are as that program has them.
    pub fn merge(&mut self, other: &Self, shared: usize, held: HeldId, value: bool) {
        let mut vars: Vec<ExprId> = (0..self.known).map(|var| self.graph.var(VarId::new(var))).collect();
        vars.resize(other.vars.len(), ExprId::ZERO);
        let (mut done, mut work) = (Memo::default(), Workspace::default());
        for its in &other.loops {
            let (oldest, first) = (ExprId::new(self.graph.size()), self.vars.len());
            // An unknown that only the other program has serves for no more than a name and a guess.
            its.vars.clone().for_each(|var| vars[var] = self.add_var(other.vars[var].min(VarId::new(shared - 1))));
            let import = |&residual| self.graph.import(&other.graph, residual, &mut done, |_, var| vars[var.index()]);
            let residuals = its.residuals.iter().map(import).collect();
            self.add_loop(0, first..self.vars.len(), oldest, residuals, its.degree, &mut work);
        }
        let condition = self.graph.held(held);
        for (own, &others) in self.values.iter_mut().zip(&other.values).take(shared) {
            let others = self.graph.import(&other.graph, others, &mut done, |_, var| vars[var.index()]);
            let [yes, no] = if value { [others, *own] } else { [*own, others] };
            *own = self.graph.select(condition, yes, no);
        }
        self.imported.clear();
    }
}
