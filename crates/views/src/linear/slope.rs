//! A slope that knows how much of its constant part is rounding error.
//!
//! Terms that cancel in truth leave a residue, which would couple states that are apart and move poles off the axis.

use halfarrow_control::Noisy;
use halfarrow_expr::{Binary, ExprId, Graph, Node, Scaled, Slope, Unary};

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct NoisySlope {
    pub formula: Scaled,
    /// The formula's offset.
    pub offset: Noisy,
}

impl NoisySlope {
    pub const fn exact(value: f64) -> Self {
        Self { formula: Scaled::constant(value), offset: Noisy::exact(value) }
    }
}

impl Slope for NoisySlope {
    const ZERO: Self = Self::exact(0.0);
    const ONE: Self = Self::exact(1.0);

    fn chain(graph: &mut Graph, id: ExprId, operands: [Self; 3]) -> Self {
        let mut formula = Scaled::chain(graph, id, operands.map(|operand| operand.formula));
        let [first, second, _] = operands.map(|operand| operand.offset);
        let plus = |mut sum: Noisy, factor: Noisy, term: Noisy| {
            sum.add_product(factor, term);
            sum
        };
        let constant = |operand: ExprId| graph.constant(operand).map(Noisy::new);
        let offset = match graph.node(id) {
            _ if formula.offset == 0.0 => None,
            Node::Unary(Unary::Neg, _) => Some(-first),
            Node::Binary(Binary::Add, ..) => Some(plus(first, Noisy::exact(1.0), second)),
            Node::Binary(Binary::Sub, ..) => Some(plus(first, Noisy::exact(-1.0), second)),
            Node::Binary(Binary::Mul, a, _) => constant(a).map(|factor| plus(Noisy::default(), factor, second)),
            Node::Binary(Binary::Div, _, b) => constant(b).map(|divisor| first / divisor),
            _ => None,
        };
        let offset = offset.unwrap_or(Noisy::new(formula.offset));
        formula.offset = offset.value;
        Self { formula, offset }
    }
}
