//! Picks values of the parameters at which no term vanishes by accident.
//!
//! The equations of a mode are derived with zero tests on numbers. A parameter that is zero now, or two that happen to
//! cancel, would lose terms that other values need.

use halfarrow_expr::{Binary, Depends, ExprId, Graph, Leaf, Memo, Node, ParamId, Unary};
use halfarrow_model::Flat;

/// Small enough to keep most values in the domains of their functions, and far above any tolerance of a zero test.
const SHIFT: f64 = 1e-2;

pub(super) struct Generic {
    pub values: Vec<f64>,
    /// For each parameter, whether its value decides a condition, so that it must stay a number.
    pub is_pinned: Vec<bool>,
}

/// Between a half and one, with no relation to the others.
fn scatter(index: usize) -> f64 {
    let stir = |bits: u64, _| (bits ^ bits >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    0.75 + 0.25 * f64::from(((0..3).fold(index as u64 + 1, stir) >> 32) as i32) / f64::from(i32::MAX)
}

impl Generic {
    pub fn of(flat: &Flat) -> Self {
        let (graph, is_pinned) = (&flat.exprs, pinned(flat));
        let mut values: Vec<f64> = flat.params.iter().map(|param| param.value).collect();
        // A parameter's symbol is made after its definition, so one pass in order of the nodes finds all values.
        let (mut moved, mut done) = (Graph::default(), Memo::default());
        for (id, param) in symbols(graph) {
            let (index, definition) = (param.index(), flat.params[param.index()].definition);
            if graph.depends(definition).any(Depends::PARAM) {
                let definition = moved.import(graph, definition, &mut done, |_, _| id);
                values[index] = moved.constant(definition).filter(|value| value.is_finite()).unwrap_or(values[index]);
            } else if !is_pinned[index] {
                values[index] += SHIFT * scatter(index) * if values[index] == 0.0 { 1.0 } else { values[index] };
            }
            moved.param(param, values[index]);
        }
        Self { values, is_pinned }
    }
}

fn nodes(graph: &Graph) -> impl DoubleEndedIterator<Item = ExprId> {
    (0..graph.size()).map(ExprId::new)
}

fn symbols(graph: &Graph) -> impl Iterator<Item = (ExprId, ParamId)> {
    nodes(graph)
        .filter_map(|id| if let Node::Leaf(Leaf::Param(param)) = graph.node(id) { Some((id, param)) } else { None })
}

/// The parameters under a constant that can be zero over a whole range of their values.
fn pinned(flat: &Flat) -> Vec<bool> {
    let graph = &flat.exprs;
    let (mut is_under, mut is_pinned) = (vec![false; graph.size()], vec![false; flat.params.len()]);
    for id in nodes(graph).rev() {
        let Some(value) = graph.constant(id) else { continue };
        let decides = match graph.node(id) {
            Node::Unary(Unary::Sign | Unary::Floor, _) | Node::Select(..) => true,
            Node::Binary(Binary::Less | Binary::LessEqual | Binary::Equal, ..) => true,
            Node::Binary(Binary::Min | Binary::Max, ..) => value == 0.0,
            // A negative number has only whole powers.
            Node::Binary(Binary::Pow, base, _) => graph.constant(base) < Some(0.0),
            _ => false,
        };
        match graph.node(id) {
            Node::Leaf(Leaf::Param(param)) if is_under[id.index()] => {
                is_pinned[param.index()] = true;
                is_under[flat.params[param.index()].definition.index()] = true;
            }
            Node::Binary(Binary::Pow, _, exponent) if !is_under[id.index()] => is_under[exponent.index()] |= decides,
            node if decides || is_under[id.index()] => node.operands().for_each(|it| is_under[it.index()] = true),
            _ => {}
        }
    }
    is_pinned
}
