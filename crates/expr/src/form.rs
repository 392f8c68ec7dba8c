//! Reads the form of an expression: how it depends on its unknowns, and how large its rounding error can be.

use crate::{Binary, Depends, ExprId, Graph, Leaf, Memo, Node, Unary};

/// How an expression depends on a set of unknowns, between events.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Degree {
    /// It does not change.
    Fixed,
    /// It changes, but not with the unknowns.
    Moving,
    /// Affine in the unknowns, with fixed coefficients.
    Linear,
    /// Affine in the unknowns, with moving coefficients.
    MovingLinear,
    Nonlinear,
}

impl Degree {
    fn times(self, other: Self) -> Self {
        match (self.min(other), self.max(other)) {
            (Self::Fixed, higher) => higher,
            (Self::Moving, Self::Linear) => Self::MovingLinear,
            (Self::Moving, higher) => higher,
            _ => Self::Nonlinear,
        }
    }

    /// The degree of a nonlinear function of something of this degree.
    fn bent(self) -> Self {
        if self <= Self::Moving { self } else { Self::Nonlinear }
    }
}

impl Graph {
    /// The degree of `root`, given that of time and of each variable. Nodes older than `oldest` hold no unknown.
    pub fn degree(
        &self,
        root: ExprId,
        oldest: ExprId,
        done: &mut Memo<Degree>,
        mut leaf: impl FnMut(Leaf) -> Degree,
    ) -> Degree {
        done.fold(
            &mut &*self,
            root,
            |graph, id| match graph.depends(id).any(Depends::CONTINUOUS) {
                false => Some(Degree::Fixed),
                true => (id < oldest).then_some(Degree::Moving),
            },
            |graph, done, id| match graph.node(id) {
                Node::Leaf(kind) => leaf(kind),
                Node::Unary(Unary::Neg, a) => done.of(a),
                Node::Binary(Binary::Add | Binary::Sub, a, b) => done.of(a).max(done.of(b)),
                Node::Binary(Binary::Mul, a, b) => done.of(a).times(done.of(b)),
                Node::Binary(Binary::Div, a, b) => done.of(a).times(done.of(b).bent()),
                Node::Select(condition, yes, no) => done.of(condition).bent().times(done.of(yes).max(done.of(no))),
                node => node.operands().map(|operand| done.of(operand).bent()).max().unwrap_or(Degree::Fixed),
            },
        )
    }

    /// `root` with no cancellation between its terms, which times the machine epsilon is about its rounding error.
    /// Nodes older than `oldest` count as single terms.
    pub fn magnitude(&mut self, root: ExprId, oldest: ExprId, done: &mut Memo<ExprId>) -> ExprId {
        done.fold(
            self,
            root,
            |graph, id| {
                let combines = matches!(
                    graph.node(id),
                    Node::Unary(Unary::Neg, _)
                        | Node::Binary(Binary::Add | Binary::Sub | Binary::Mul | Binary::Div, ..)
                        | Node::Select(..)
                );
                (id < oldest || !combines).then(|| graph.unary(Unary::Abs, id))
            },
            |graph, done, id| match graph.node(id) {
                Node::Binary(Binary::Mul, a, b) => graph.mul(done.of(a), done.of(b)),
                Node::Binary(Binary::Div, a, b) => {
                    let divisor = graph.unary(Unary::Abs, b);
                    graph.div(done.of(a), divisor)
                }
                Node::Binary(_, a, b) => graph.add(done.of(a), done.of(b)),
                Node::Select(condition, yes, no) => graph.select(condition, done.of(yes), done.of(no)),
                Node::Unary(_, a) => done.of(a),
                Node::Leaf(_) | Node::Lookup(..) => unreachable!("these are single terms"),
            },
        )
    }
}
