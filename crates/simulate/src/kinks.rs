//! Turns the diodes of a large model into kinks, where they only connect a resistor.
//!
//! Nothing jumps when such a diode switches: its flow is `max(0, e) / R`. With many of them, to stop and restart the
//! solver for each costs far more than to let it control its error through the kinks.

use halfarrow_equations::Program;
use halfarrow_expr::{Binary, ExprId, Graph, Leaf, Memo, Node};

/// Fewer diodes, or fewer states, are better served by events, between which the steps can be exact.
const FEWEST_DIODES: usize = 8;
const FEWEST_STATES: usize = 33;

/// The candidates whose positions an expression needs.
#[derive(Clone, Copy, PartialEq)]
enum Needs {
    None,
    One(usize),
    /// Several, or the solution of a loop.
    More,
}

/// Replaces the position of each candidate that decides it alone by the sign of the effort that it would block. Returns
/// the relations that are then no longer needed. `candidates` are the relations of soft diodes whose position nothing
/// reads, in order.
pub(crate) fn bend(
    program: &mut Program,
    candidates: &[usize],
    relations: &mut [[ExprId; 2]],
    lists: &mut [&mut Vec<ExprId>],
) -> Vec<usize> {
    if candidates.len() < FEWEST_DIODES || program.known < FEWEST_STATES {
        return Vec::new();
    }
    let candidate = |node| match node {
        Node::Leaf(Leaf::Held(held)) => candidates.binary_search(&held.index()).ok().map(|_| held.index()),
        _ => None,
    };
    let Program { graph, loops, known, .. } = program;
    let (mut is_bent, mut seen) = (vec![false; relations.len()], Memo::default());
    let mut needs = Memo::default();
    for &k in candidates {
        let its = needs.fold(
            &mut &*graph,
            relations[k][0],
            |_, _| None,
            |graph, needs, id| match graph.node(id) {
                Node::Leaf(Leaf::Var(var)) if var.index() >= *known => Needs::More,
                node @ Node::Leaf(_) => candidate(node).map_or(Needs::None, Needs::One),
                node => node.operands().map(|operand| needs.of(operand)).fold(Needs::None, Needs::and),
            },
        );
        is_bent[k] = its == Needs::One(k);
    }
    for &residual in loops.iter().flat_map(|its| &its.residuals) {
        graph.visit(residual, &mut seen, |_, node| candidate(node).into_iter().for_each(|k| is_bent[k] = false));
    }

    let bent = |node| candidate(node).filter(|&k| is_bent[k]);
    let mut positions = [Memo::default(), Memo::default()];
    let mut with_all = |graph: &mut Graph, expr, is_on: bool| {
        let value = if is_on { ExprId::ONE } else { ExprId::ZERO };
        graph.substitute(expr, &mut positions[usize::from(is_on)], |graph, id| bent(graph.node(id)).map(|_| value))
    };
    let arguments: Vec<ExprId> = relations.iter().map(|relation| relation[0]).collect();
    let mut done = Memo::default();
    for root in relations.as_flattened_mut().iter_mut().chain(lists.iter_mut().flat_map(|list| list.iter_mut())) {
        *root = graph.substitute(*root, &mut done, |graph, id| {
            // Each branch is simplified for its own position, if it holds no other.
            let (k, branches) = match graph.node(id) {
                Node::Select(on, yes, no) if matches!(needs.get(id), Some(Needs::One(_))) => {
                    (bent(graph.node(on))?, Some([yes, no]))
                }
                node => (bent(node)?, None),
            };
            let effort = with_all(graph, arguments[k], false);
            let is_on = graph.binary(Binary::Less, ExprId::ZERO, effort);
            Some(branches.map_or(is_on, |[yes, no]| {
                let (yes, no) = (with_all(graph, yes, true), with_all(graph, no, false));
                graph.select(is_on, yes, no)
            }))
        });
    }
    candidates.iter().copied().filter(|&k| is_bent[k]).collect()
}

impl Needs {
    fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::None, one) | (one, Self::None) => one,
            _ if self == other => self,
            _ => Self::More,
        }
    }
}
