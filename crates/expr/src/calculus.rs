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
    fn chain_rule(&mut self, id: ExprId, rates: Node) -> ExprId {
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

/// A range of [`Gradients::entries`].
type Span = (u32, u32);

/// Sparse gradients of expressions, as pairs of a column and a partial derivative, sorted by column.
///
/// Plain forward mode makes a long chain, or a wide sum that many use, quadratic in size. So a node whose gradient
/// is wider than a limit becomes a column of its own, a *link*, and its gradient a row that defines that column.
pub struct Gradients {
    spans: Memo<Span>,
    entries: Vec<(u32, ExprId)>,
    links: Vec<Span>,
    first_link: u32,
    widest: usize,
}

impl Default for Gradients {
    /// Gradients without links.
    fn default() -> Self {
        Self::new(0, usize::MAX)
    }
}

impl Gradients {
    /// Links are numbered from `first_link`, and made for gradients with more than `widest` entries.
    pub fn new(first_link: u32, widest: usize) -> Self {
        Self { spans: Memo::default(), entries: Vec::new(), links: Vec::new(), first_link, widest }
    }

    /// Starts again, with the memory kept.
    pub fn reset(&mut self, first_link: u32, widest: usize) {
        self.spans.clear();
        self.entries.clear();
        self.links.clear();
        (self.first_link, self.widest) = (first_link, widest);
    }

    /// The gradient of `root`. `column` numbers the leaves that count; nodes older than `oldest` are constant.
    pub fn of(
        &mut self,
        graph: &mut Graph,
        root: ExprId,
        oldest: ExprId,
        mut column: impl FnMut(Leaf) -> Option<u32>,
    ) -> &[(u32, ExprId)] {
        let Self { spans, entries, links, first_link, widest } = self;
        let (start, end) = spans.fold(
            graph,
            root,
            |graph, id| (id < oldest || !graph.depends(id).any(Depends::CONTINUOUS)).then_some((0, 0)),
            |graph, spans, id| {
                let mut start = entries.len();
                match graph.node(id) {
                    Node::Leaf(leaf) => entries.extend(column(leaf).map(|column| (column, ExprId::ONE))),
                    _ => merge(graph, id, spans, entries),
                }
                if entries.len() - start > *widest {
                    links.push((start as u32, entries.len() as u32));
                    start = entries.len();
                    entries.push((*first_link + links.len() as u32 - 1, ExprId::ONE));
                }
                (start as u32, entries.len() as u32)
            },
        );
        &self.entries[start as usize..end as usize]
    }

    /// The gradient that defines each link so far.
    pub fn links(&self) -> impl ExactSizeIterator<Item = &[(u32, ExprId)]> {
        self.links.iter().map(|&(start, end)| &self.entries[start as usize..end as usize])
    }
}

/// Appends the gradient of the operation `id`, merged from those of its operands.
fn merge(graph: &mut Graph, id: ExprId, spans: &Memo<Span>, entries: &mut Vec<(u32, ExprId)>) {
    let node = graph.node(id);
    let mut rest = [(0, 0); 3];
    for (span, operand) in rest.iter_mut().zip(node.operands()) {
        *span = spans.of(operand);
    }
    while let Some(column) = rest.iter().filter(|(at, end)| at < end).map(|&(at, _)| entries[at as usize].0).min() {
        let mut rates = rest.iter_mut().map(|(at, end)| {
            if at < end && entries[*at as usize].0 == column {
                *at += 1;
                entries[*at as usize - 1].1
            } else {
                ExprId::ZERO
            }
        });
        let rates = node.map(|_| rates.next().unwrap_or(ExprId::ZERO));
        let partial = graph.chain_rule(id, rates);
        if partial != ExprId::ZERO {
            entries.push((column, partial));
        }
    }
}
