//! Computes the sparse gradients of many expressions, in forward mode.

use crate::{Binary, Depends, ExprId, Graph, Leaf, Memo, Node, Unary};

/// A way to hold a partial derivative.
pub trait Slope: Copy + PartialEq {
    const ZERO: Self;
    const ONE: Self;

    /// The derivative of the operation `id`, given those of its operands.
    fn chain(graph: &mut Graph, id: ExprId, operands: [Self; 3]) -> Self;
}

/// Fully symbolic, in the parameters too.
impl Slope for ExprId {
    const ZERO: Self = Self::ZERO;
    const ONE: Self = Self::ONE;

    fn chain(graph: &mut Graph, id: ExprId, operands: [Self; 3]) -> Self {
        let mut operands = operands.into_iter();
        graph.chain_rule(id, graph.node(id).map(|_| operands.next().unwrap_or(Self::ZERO)))
    }
}

/// `offset + scale * expr`, at the parameters' present values. The linear part of a model then adds no nodes to the
/// graph, which in a large uneven one would be most of the cost.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scaled {
    pub offset: f64,
    pub scale: f64,
    /// Zero exactly when the slope is constant.
    pub expr: ExprId,
}

impl Scaled {
    pub const fn constant(offset: f64) -> Self {
        Self { offset, scale: 0.0, expr: ExprId::ZERO }
    }

    fn of(graph: &Graph, expr: ExprId) -> Self {
        graph.constant(expr).map_or(Self { offset: 0.0, scale: 1.0, expr }, Self::constant)
    }

    fn map(self, op: impl Fn(f64) -> f64) -> Self {
        let nonzero = |value: f64| if value == 0.0 { 0.0 } else { op(value) };
        Self { offset: nonzero(self.offset), scale: nonzero(self.scale), expr: self.expr }
    }

    fn plus(self, other: Self) -> Option<Self> {
        (self.expr == ExprId::ZERO || other.expr == ExprId::ZERO || self.expr == other.expr).then(|| Self {
            offset: self.offset + other.offset,
            scale: self.scale + other.scale,
            expr: self.expr.max(other.expr),
        })
    }

    fn symbolic(self, graph: &mut Graph) -> ExprId {
        let (offset, scale) = (graph.number(self.offset), graph.number(self.scale));
        let product = graph.mul(scale, self.expr);
        graph.add(offset, product)
    }
}

impl Slope for Scaled {
    const ZERO: Self = Self::constant(0.0);
    const ONE: Self = Self::constant(1.0);

    #[inline]
    fn chain(graph: &mut Graph, id: ExprId, operands @ [da, db, _]: [Self; 3]) -> Self {
        let linear = match graph.node(id) {
            Node::Unary(Unary::Neg, _) => Some(da.map(|x| -x)),
            Node::Binary(Binary::Add, ..) => da.plus(db),
            Node::Binary(Binary::Sub, ..) => da.plus(db.map(|x| -x)),
            Node::Binary(Binary::Mul, a, _) => graph.constant(a).map(|factor| db.map(|x| factor * x)),
            Node::Binary(Binary::Div, _, b) => graph.constant(b).map(|divisor| da.map(|x| x / divisor)),
            _ => None,
        };
        linear.unwrap_or_else(|| {
            let mut moving = operands.iter().filter(|&&operand| operand != Self::ZERO);
            // A single constant slope is a factor of the result, so it can stay out of the graph.
            let factor = match (moving.next(), moving.next()) {
                (Some(only), None) if only.expr == ExprId::ZERO => only.offset,
                _ => 1.0,
            };
            let operands = operands.map(|operand| operand.map(|x| x / factor).symbolic(graph));
            let slope = ExprId::chain(graph, id, operands);
            Self::of(graph, slope).map(|x| factor * x)
        })
    }
}

/// A range of [`Gradients::entries`].
type Span = (u32, u32);

/// Sparse gradients of expressions, as pairs of a column and a partial derivative, sorted by column.
///
/// Plain forward mode makes a long chain, or a wide sum that many use, quadratic in size. So a node whose gradient
/// is wider than a limit becomes a column of its own, a *link*, and its gradient a row that defines that column.
pub struct Gradients<S = ExprId> {
    spans: Memo<Span>,
    entries: Vec<(u32, S)>,
    links: Vec<Span>,
    first_link: u32,
    widest: usize,
}

impl Default for Gradients {
    /// Symbolic gradients without links.
    fn default() -> Self {
        Self::new(0, usize::MAX)
    }
}

impl<S: Slope> Gradients<S> {
    /// Links are numbered from `first_link`, and made for gradients with more than `widest` entries.
    pub fn new(first_link: u32, widest: usize) -> Self {
        Self { spans: Memo::default(), entries: Vec::new(), links: Vec::new(), first_link, widest }
    }

    /// Starts again, with the memory kept.
    pub fn reset(&mut self) {
        self.spans.clear();
        self.entries.clear();
        self.links.clear();
    }

    /// Forgets the gradients so far, unless links refer to them. Calling this after every few thousand roots keeps the
    /// memory small and warm, at the cost of repeating what two batches share.
    pub fn recycle(&mut self) {
        if self.links.is_empty() {
            self.reset();
        }
    }

    /// The gradient of `root`. `column` numbers the leaves that count; nodes older than `oldest` are constant.
    pub fn of(
        &mut self,
        graph: &mut Graph,
        root: ExprId,
        oldest: ExprId,
        mut column: impl FnMut(Leaf) -> Option<u32>,
    ) -> &[(u32, S)] {
        let Self { spans, entries, links, first_link, widest } = self;
        let (start, end) = spans.fold(
            graph,
            root,
            |graph, id| (id < oldest || !graph.depends(id).any(Depends::CONTINUOUS)).then_some((0, 0)),
            |graph, spans, id| {
                let mut start = entries.len();
                match graph.node(id) {
                    Node::Leaf(leaf) => entries.extend(column(leaf).map(|column| (column, S::ONE))),
                    _ => merge(graph, id, spans, entries),
                }
                if entries.len() - start > *widest {
                    links.push((start as u32, entries.len() as u32));
                    start = entries.len();
                    entries.push((*first_link + links.len() as u32 - 1, S::ONE));
                }
                (start as u32, entries.len() as u32)
            },
        );
        &self.entries[start as usize..end as usize]
    }

    /// The gradient that defines each link so far.
    pub fn links(&self) -> impl ExactSizeIterator<Item = &[(u32, S)]> {
        self.links.iter().map(|&(start, end)| &self.entries[start as usize..end as usize])
    }
}

/// Appends the gradient of the operation `id`, merged from those of its operands.
fn merge<S: Slope>(graph: &mut Graph, id: ExprId, spans: &Memo<Span>, entries: &mut Vec<(u32, S)>) {
    let mut rest = [(0, 0); 3];
    for (span, operand) in rest.iter_mut().zip(graph.node(id).operands()) {
        *span = spans.of(operand);
    }
    while let Some(column) = rest.iter().filter(|(at, end)| at < end).map(|&(at, _)| entries[at as usize].0).min() {
        let mut operands = [S::ZERO; 3];
        for (operand, (at, end)) in operands.iter_mut().zip(&mut rest) {
            if at < end && entries[*at as usize].0 == column {
                *operand = entries[*at as usize].1;
                *at += 1;
            }
        }
        let partial = S::chain(graph, id, operands);
        if partial != S::ZERO {
            entries.push((column, partial));
        }
    }
}
