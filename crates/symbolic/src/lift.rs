//! Turns the expressions of a graph into sums.

use halfarrow_expr::{Binary, Depends, ExprId, Graph, Leaf, Node, TableId, Unary};
use rustc_hash::FxHashMap;

use crate::{Algebra, Function, Sum};

/// What stands for the things that a graph leaves open.
pub trait Leaves {
    /// Never a number.
    fn leaf(&self, leaf: Leaf) -> Sum;
    fn lookup(&self, table: TableId, order: u8, argument: &Sum) -> Sum;
}

/// Serves one graph, and leaves whose parameters do not change.
pub struct Lifter<'a> {
    algebra: &'a Algebra,
    /// Whether all that varies has been given a value, so that each kink and each condition has a side.
    takes_sides: bool,
    constants: FxHashMap<ExprId, Sum>,
    others: FxHashMap<ExprId, Sum>,
}

impl<'a> Lifter<'a> {
    pub fn new(algebra: &'a Algebra, takes_sides: bool) -> Self {
        Self { algebra, takes_sides, constants: FxHashMap::default(), others: FxHashMap::default() }
    }

    /// A branch that is known not to be taken is not looked at.
    pub fn lift(&mut self, graph: &Graph, root: ExprId, leaves: &dyn Leaves) -> Sum {
        self.others = FxHashMap::default();
        let mut pending = vec![root];
        while let Some(&id) = pending.last() {
            if !self.algebra.spend(1) {
                return Sum::default();
            }
            if self.known(id).is_some() {
                pending.pop();
                continue;
            }
            match self.operation(graph, id, leaves) {
                Err(operand) => pending.push(operand),
                Ok(sum) if graph.depends(id).any(Depends::VARYING) => drop(self.others.insert(id, sum)),
                Ok(sum) => drop(self.constants.insert(id, sum)),
            }
        }
        self.known(root).cloned().unwrap_or_default()
    }

    fn known(&self, id: ExprId) -> Option<&Sum> {
        self.others.get(&id).or_else(|| self.constants.get(&id))
    }

    /// The node's sum, or else an operand that must be lifted first.
    fn operation(&self, graph: &Graph, id: ExprId, leaves: &dyn Leaves) -> Result<Sum, ExprId> {
        let (algebra, get) = (self.algebra, |operand| self.known(operand).ok_or(operand));
        let side = |sum: &Sum| {
            let is_decided = self.takes_sides && graph.depends(id).any(Depends::VARYING);
            sum.as_number().or_else(|| is_decided.then(|| algebra.value(sum)).filter(|value| !value.is_nan()))
        };
        Ok(match graph.node(id) {
            Node::Leaf(Leaf::Number) => algebra.number(graph.constant(id).unwrap_or(f64::NAN)).into(),
            Node::Leaf(leaf) => leaves.leaf(leaf),
            Node::Lookup(table, order, argument) => leaves.lookup(table, order, get(argument)?),
            Node::Select(condition, yes, no) => match side(get(condition)?) {
                Some(truth) => get(if truth == 0.0 { no } else { yes })?.clone(),
                None => algebra.call(Function::If, &[get(condition)?, get(yes)?, get(no)?]),
            },
            Node::Unary(op, a) => match (op, get(a)?, side(get(a)?)) {
                (Unary::Neg, a, _) | (Unary::Abs, a, Some(..0.0)) => -a.clone(),
                (Unary::Abs, a, Some(_)) => a.clone(),
                (Unary::Sign | Unary::Floor, _, Some(value)) => algebra.number(op.apply(value)).into(),
                (_, a, _) => algebra.call(Function::Unary(op), &[a]),
            },
            Node::Binary(op, a, b) => match (op, get(a)?, get(b)?) {
                (Binary::Add, a, b) => algebra.add(a, b),
                (Binary::Sub, one, b) if one.as_number() == Some(1.0) && b.varies() && algebra.is_truth(b) => {
                    algebra.call(Function::Not, &[b])
                }
                (Binary::Sub, a, b) => algebra.subtract(a, b),
                (Binary::Mul, a, b) => algebra.multiply(a, b),
                (Binary::Div, a, b) => algebra.divide(a, b),
                (Binary::Pow | Binary::Atan2, a, b) => algebra.call(Function::Binary(op), &[a, b]),
                (Binary::Min | Binary::Max, a, b) => match side(&algebra.subtract(b, a)) {
                    Some(excess) => if (excess >= 0.0) == (op == Binary::Min) { a } else { b }.clone(),
                    None => algebra.call(Function::Binary(op), &[a, b]),
                },
                (Binary::Less | Binary::LessEqual | Binary::Equal, a, b) => {
                    let excess = algebra.subtract(b, a);
                    match side(&excess) {
                        Some(excess) => algebra.number(op.apply(0.0, excess)).into(),
                        None => algebra.call(Function::Test(op), &[&excess]),
                    }
                }
            },
        })
    }
}
