//! Turns a resistor's `sign` into two ideal diodes, where it would otherwise dictate a storage's level.
//!
//! Dry friction in series with a spring has no mass to take up a jump of its force. So the sign becomes an unknown: it
//! is 1 or -1 while that half of it conducts, and while neither does, it is whatever keeps its argument at zero.

use halfarrow_expr::{Binary, ExprId, HeldId, Leaf, Memo, Node};
use halfarrow_model::{NodeId, Test};

use crate::assemble::Assembly;
use crate::dae::Signals;
use crate::reduce::Reduction;
use crate::system::{Meaning, Origin, System};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Sign {
    pub(crate) node: NodeId,
    /// The relations whose difference it is.
    pub halves: [HeldId; 2],
}

/// The signs of their own variables in the laws of resistors that have turned out to be constraints.
pub(crate) fn dictating(
    system: &mut System,
    reduction: &Reduction,
    laws: &[ImplicitLaw],
    signals: &Signals,
) -> Vec<Sign> {
    let mut signs = Vec::new();
    for &(row, _) in &reduction.constraints {
        let Origin::Law(node) = system.origin(row) else { continue };
        let Ok(index) = laws.binary_search_by_key(&node, |law| law.node) else { continue };
        let own = laws[index].vars.map(|var| system.graph.var(var));
        let graph = &system.graph;
        graph.visit(laws[index].residual, &mut Memo::default(), |_, operation| {
            let Node::Binary(Binary::Sub, a, b) = operation else { return };
            let [Node::Leaf(Leaf::Held(a)), Node::Leaf(Leaf::Held(b))] = [a, b].map(|half| graph.node(half)) else {
                return;
            };
            let [first, second] = [a, b].map(|half| signals.relations[half.index()][0]);
            let is_negated = |plain, other| {
                own.contains(&plain) && graph.node(other) == Node::Unary(halfarrow_expr::Unary::Neg, plain)
            };
            if is_negated(first, second) || is_negated(second, first) {
                signs.push(Sign { node, halves: [a, b] });
            }
        });
    }
    signs
}

/// A resistor whose law is an equation.
#[derive(Clone, Copy)]
pub(crate) struct ImplicitLaw {
    pub node: NodeId,
    /// Its effort and its flow.
    pub vars: [halfarrow_expr::VarId; 2],
    pub row: crate::system::RowId,
    pub residual: ExprId,
}

/// Rewrites a sign's law and its relations, for the positions in `held`.
pub(crate) fn write(assembly: &mut Assembly, signals: &mut Signals, sign: Sign, held: &[f64]) {
    let Assembly { system, implicit_resistors: laws, .. } = assembly;
    let Ok(index) = laws.binary_search_by_key(&sign.node, |law| law.node) else { return };
    // It now passes impulses as its equations say.
    let law = laws.remove(index);
    let unknown = system.add_unknown(Meaning::Copy(law.vars[0]));
    let value = system.graph.var(unknown);
    let [first, second] = sign.halves.map(|half| system.graph.held(half));
    let residual = system.graph.substitute(law.residual, &mut Memo::default(), |graph, id| match graph.node(id) {
        Node::Binary(Binary::Sub, a, b) if [a, b] == [first, second] => Some(value),
        Node::Binary(Binary::Sub, a, b) if [b, a] == [first, second] => Some(graph.neg(value)),
        _ => None,
    });
    system.expand(ExprId::ONE, residual);
    system.close_as(law.row);

    let mut zero = signals.relations[sign.halves[0].index()][0];
    for (half, signed) in sign.halves.into_iter().zip([value, system.graph.neg(value)]) {
        let (on, excess) = (system.graph.held(half), system.graph.sub(signed, ExprId::ONE));
        let argument = &mut signals.relations[half.index()][0];
        *argument = system.graph.select(on, *argument, excess);
        signals.tests[half.index()] = Test::Conducts;
        if held[half.index()] != 0.0 {
            zero = excess;
        }
    }
    system.expand(ExprId::ONE, zero);
    system.close(Origin::Law(sign.node));
}
