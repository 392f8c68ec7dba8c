//! Differentiates expressions symbolically, in forward mode.
//!
//! Held values are constant. At a kink the derivative is that of one side.

use crate::{Binary, Depends, ExprId, Graph, Leaf, Memo, Node, Unary, VarId};

impl Graph {
    /// The derivative of `root` along a direction in which time and each variable move at the rate that `rate` gives.
    pub fn derivative(
        &mut self,
        root: ExprId,
        done: &mut Memo<ExprId>,
        mut rate: impl FnMut(&mut Graph, Leaf) -> ExprId,
    ) -> ExprId {
        done.fold(
            self,
            root,
            |graph, id| (!graph.depends(id).any(Depends::CONTINUOUS)).then_some(ExprId::ZERO),
            |graph, done, id| match graph.node(id) {
                Node::Leaf(leaf) => rate(graph, leaf),
                node => graph.chain_rule(id, node.map(|operand| done.of(operand))),
            },
        )
    }

    /// The partial derivative of `root` by one variable.
    pub fn partial(&mut self, root: ExprId, by: VarId, scratch: &mut Memo<ExprId>) -> ExprId {
        scratch.clear();
        self.derivative(root, scratch, |_, leaf| if leaf == Leaf::Var(by) { ExprId::ONE } else { ExprId::ZERO })
    }

    /// The derivative of the operation `id`. `rates` is that operation with each operand replaced by its derivative.
    pub(crate) fn chain_rule(&mut self, id: ExprId, rates: Node) -> ExprId {
        if rates.operands().all(|rate| rate == ExprId::ZERO) {
            return ExprId::ZERO;
        }
        match (self.node(id), rates) {
            (Node::Unary(op, a), Node::Unary(_, da)) => {
                let slope = self.unary_slope(op, a, id);
                self.mul(slope, da)
            }
            (Node::Binary(op, a, b), Node::Binary(_, da, db)) => self.binary_rate(op, id, [a, b], [da, db]),
            (Node::Select(condition, ..), Node::Select(_, yes, no)) => self.select(condition, yes, no),
            (Node::Lookup(table, order, a), Node::Lookup(_, _, da)) => {
                let slope = self.lookup(table, order.saturating_add(1), a);
                self.mul(slope, da)
            }
            _ => unreachable!("the rates have the shape of the operation"),
        }
    }

    /// The slope of `y = op(x)`.
    fn unary_slope(&mut self, op: Unary, x: ExprId, y: ExprId) -> ExprId {
        const ONE: ExprId = ExprId::ONE;
        match op {
            Unary::Neg => ExprId::MINUS_ONE,
            Unary::Abs => self.unary(Unary::Sign, x),
            Unary::Sign | Unary::Floor => ExprId::ZERO,
            Unary::Sqrt => {
                let half = self.number(0.5);
                self.div(half, y)
            }
            Unary::Exp => y,
            Unary::Log => self.div(ONE, x),
            Unary::Log10 => {
                let scale = self.number(std::f64::consts::LOG10_E);
                self.div(scale, x)
            }
            Unary::Sin => self.unary(Unary::Cos, x),
            Unary::Cos => {
                let sine = self.unary(Unary::Sin, x);
                self.neg(sine)
            }
            Unary::Tan | Unary::Tanh => {
                let square = self.mul(y, y);
                self.binary(if op == Unary::Tan { Binary::Add } else { Binary::Sub }, ONE, square)
            }
            Unary::Asin | Unary::Acos => {
                let square = self.mul(x, x);
                let rest = self.sub(ONE, square);
                let root = self.unary(Unary::Sqrt, rest);
                self.div(if op == Unary::Asin { ONE } else { ExprId::MINUS_ONE }, root)
            }
            Unary::Atan => {
                let square = self.mul(x, x);
                let sum = self.add(ONE, square);
                self.div(ONE, sum)
            }
            Unary::Sinh => self.unary(Unary::Cosh, x),
            Unary::Cosh => self.unary(Unary::Sinh, x),
        }
    }

    /// The derivative of `y = a op b`.
    fn binary_rate(&mut self, op: Binary, y: ExprId, [a, b]: [ExprId; 2], [da, db]: [ExprId; 2]) -> ExprId {
        match op {
            Binary::Add | Binary::Sub => self.binary(op, da, db),
            Binary::Mul => {
                let (left, right) = (self.mul(da, b), self.mul(a, db));
                self.add(left, right)
            }
            Binary::Div => {
                let moved = self.mul(y, db);
                let numerator = self.sub(da, moved);
                self.div(numerator, b)
            }
            Binary::Pow => {
                let lower = self.sub(b, ExprId::ONE);
                let power = self.binary(Binary::Pow, a, lower);
                let slope = self.mul(b, power);
                let by_base = self.mul(slope, da);
                if db == ExprId::ZERO {
                    return by_base;
                }
                let log = self.unary(Unary::Log, a);
                let slope = self.mul(y, log);
                // Zero to any positive power is zero, though the logarithm is not finite there.
                let slope = self.select(y, slope, ExprId::ZERO);
                let by_exponent = self.mul(slope, db);
                self.add(by_base, by_exponent)
            }
            Binary::Atan2 => {
                let (left, right) = (self.mul(b, da), self.mul(a, db));
                let (a2, b2) = (self.mul(a, a), self.mul(b, b));
                let (numerator, radius2) = (self.sub(left, right), self.add(a2, b2));
                self.div(numerator, radius2)
            }
            Binary::Min | Binary::Max => {
                let first = if op == Binary::Min { [a, b] } else { [b, a] };
                let takes_a = self.binary(Binary::LessEqual, first[0], first[1]);
                self.select(takes_a, da, db)
            }
            Binary::Less | Binary::LessEqual | Binary::Equal => ExprId::ZERO,
        }
    }
}
