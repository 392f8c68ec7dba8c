//! Evaluates an expression on polynomials in time, and notes when it reaches a kink.

use std::cmp::Ordering;

use halfarrow_expr::{Binary, ExprId, Graph, Leaf, Memo, Node, Unary, taylor};
use halfarrow_model::Table;

use crate::outlook::Outlook;
use crate::series::Series;

/// Below this argument an exponential is too small for its terms to warn of a bump.
const FLAT_EXP: f64 = -20.0;
/// Likewise for a `tanh` beyond this.
const FLAT_TANH: f64 = 5.0;

enum Step {
    Constant(f64),
    Argument(usize),
    /// Its operands are numbers of earlier steps.
    Operation(Node),
}

pub struct Formula<'a> {
    steps: Vec<Step>,
    results: Vec<Series>,
    tables: &'a [Table],
}

impl<'a> Formula<'a> {
    /// `leaves` names the arguments, and gains any that it lacks.
    pub fn new(
        graph: &Graph,
        root: ExprId,
        leaves: &mut Vec<Leaf>,
        tables: &'a [Table],
        places: &mut Memo<ExprId>,
    ) -> Self {
        let steps = std::cell::RefCell::new(Vec::new());
        let push = |step| {
            steps.borrow_mut().push(step);
            ExprId::new(steps.borrow().len() - 1)
        };
        places.clear();
        places.fold(
            &mut &*graph,
            root,
            |graph, id| graph.constant(id).map(|value| push(Step::Constant(value))),
            |graph, places, id| match graph.node(id) {
                Node::Leaf(leaf) => {
                    push(Step::Argument(leaves.iter().position(|&known| known == leaf).unwrap_or_else(|| {
                        leaves.push(leaf);
                        leaves.len() - 1
                    })))
                }
                node => push(Step::Operation(node.map(|operand| places.of(operand)))),
            },
        );
        Self { steps: steps.into_inner(), results: Vec::new(), tables }
    }

    /// The arguments are about now.
    pub fn evaluate(&mut self, arguments: &[Series], outlook: &mut Outlook) -> Series {
        self.results.clear();
        let mut result = Series::ZERO;
        for step in &self.steps {
            let of = |id: ExprId| self.results[id.index()];
            result = match *step {
                Step::Constant(value) => Series::steady(value),
                Step::Argument(place) => arguments[place],
                Step::Operation(Node::Unary(op, a)) => unary(op, of(a), outlook),
                Step::Operation(Node::Binary(op, a, b)) => binary(op, of(a), of(b), outlook),
                Step::Operation(Node::Select(condition, yes, no)) => match of(condition) {
                    condition if !condition.is_finite() => condition,
                    condition => chosen(if outlook.sign(condition).is_ne() { of(yes) } else { of(no) }, condition),
                },
                Step::Operation(Node::Lookup(table, order, a)) => match &self.tables[table.index()] {
                    Table::Data { x, y } => lookup(x, y, order, of(a), outlook),
                    Table::History { .. } => Series::steady(f64::NAN),
                },
                Step::Operation(Node::Leaf(_)) => unreachable!("a leaf is an argument"),
            };
            self.results.push(result);
        }
        result
    }
}

/// A branch is steady only if what chose it is.
fn chosen(branch: Series, by: Series) -> Series {
    if by.is_steady { branch } else { branch.unsteady() }
}

fn unary(op: Unary, a: Series, outlook: &mut Outlook) -> Series {
    let now = outlook.now;
    if a.is_constant() || !a.is_finite() {
        return Series::level(op.apply(a.at(now)), a.is_steady);
    }
    match op {
        Unary::Neg => return -a,
        // Within rounding of a kink the coming side is taken, whose value must not spoil a root.
        Unary::Abs => return (if outlook.sign(a).is_lt() { -a } else { a }).starting_at(now, a.at(now).abs()),
        Unary::Sign => return Series::level(f64::from(outlook.sign(a) as i8), false),
        Unary::Floor => return Series::level(outlook.floor(a), false),
        Unary::Exp if a.at(now) < FLAT_EXP => drop(outlook.sign(a - Series::steady(FLAT_EXP + 1.0))),
        Unary::Tanh if a.at(now).abs() > FLAT_TANH => {
            outlook.sign(a - Series::steady((FLAT_TANH - 1.0).copysign(a.at(now))));
        }
        _ => {}
    }
    Series::truncated(now, taylor::unary(op, a.terms_at(now)))
}

fn binary(op: Binary, a: Series, b: Series, outlook: &mut Outlook) -> Series {
    let now = outlook.now;
    let truth = |holds: bool| Series::level(f64::from(holds), false);
    match op {
        Binary::Add => a + b,
        Binary::Sub => a - b,
        Binary::Mul => a * b,
        Binary::Div => a / b,
        _ if a.is_constant() && b.is_constant() || !(a.is_finite() && b.is_finite()) => {
            Series::level(op.apply(a.at(now), b.at(now)), a.is_steady && b.is_steady)
        }
        Binary::Min | Binary::Max => {
            let side = if outlook.sign(a - b).is_le() == (op == Binary::Min) { a } else { b };
            side.unsteady().starting_at(now, op.apply(a.at(now), b.at(now)))
        }
        Binary::Less => truth(outlook.sign(a - b).is_lt()),
        Binary::LessEqual => truth(outlook.sign(a - b).is_le()),
        Binary::Equal => truth(outlook.sign(a - b).is_eq()),
        Binary::Pow | Binary::Atan2 => {
            if op == Binary::Atan2 && outlook.sign(b).is_lt() {
                // The angle jumps where it passes half a turn.
                let side = if outlook.sign(a).is_lt() { -1.0 } else { 1.0 };
                let half_turn = Series::steady(side * std::f64::consts::PI);
                return half_turn + Series::truncated(now, taylor::binary(op, (-a).terms_at(now), (-b).terms_at(now)));
            }
            Series::truncated(now, taylor::binary(op, a.terms_at(now), b.terms_at(now)))
        }
    }
}

/// A table, or with `order` 1 its slope, on the segment that holds just after now.
fn lookup(x: &[f64], y: &[f64], order: u8, a: Series, outlook: &mut Outlook) -> Series {
    if !a.is_finite() {
        return a;
    }
    let mut next = x.partition_point(|&row| row <= a.at(outlook.now));
    for _ in 0..2 {
        let mut side = |row: Option<&f64>| row.map(|&row| outlook.sign(a - Series::steady(row)));
        match [side(x.get(next.wrapping_sub(1))), side(x.get(next))] {
            [Some(Ordering::Less), _] => next -= 1,
            [_, Some(Ordering::Greater | Ordering::Equal)] => next += 1,
            _ => break,
        }
    }
    let (first, is_inside) = (next.saturating_sub(1), next > 0 && next < x.len());
    let slope = if is_inside { (y[next] - y[first]) / (x[next] - x[first]) } else { 0.0 };
    match order {
        0 => chosen(Series::steady(y[first]) + Series::steady(slope) * (a - Series::steady(x[first])), a),
        _ => Series::level(slope, a.is_steady),
    }
}
