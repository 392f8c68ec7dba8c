//! Writes each expression as a number plus a weighted sum of atoms, for the present held values.
//!
//! A long sum of variables becomes a *relay*: a variable of its own, which follows its terms at once. The graph adds in
//! pairs, so relays form a tree, and a change reaches the sum of a wide junction in logarithmic time and without drift.

use std::cmp::Ordering;

use halfarrow_expr::{Binary, ExprId, Graph, Leaf, Memo, Node, Unary};
use rustc_hash::FxHashMap;

use crate::{Part, Source, Start};

/// The most terms of either kind in a form.
const WIDE: usize = 16;

/// Variables sort first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Atom {
    /// A state, then a quantised source, then a relay.
    Var(u32),
    /// Time, a loop's unknown, or an operation that is not linear.
    Node(ExprId),
}

#[derive(Clone, Copy, Default)]
pub struct Form {
    pub constant: f64,
    /// In the order of their atoms.
    pub terms: Part,
}

impl Form {
    fn number(constant: f64) -> Self {
        Self { constant, terms: Part::default() }
    }

    pub fn as_number(self) -> Option<f64> {
        self.terms.is_empty().then_some(self.constant)
    }
}

pub struct Forms<'a> {
    start: &'a Start<'a>,
    pub terms: Vec<(Atom, f64)>,
    /// What each source stands for, if any rate reads it.
    pub sources: Vec<Option<Form>>,
    pub relays: Vec<Form>,
    /// The held values on which all this rests.
    pub held: Vec<(usize, f64)>,
    /// For the expression of each source: which it is, and with what sign.
    cuts: FxHashMap<ExprId, (usize, f64)>,
}

impl AsRef<Graph> for Forms<'_> {
    fn as_ref(&self) -> &Graph {
        &self.start.program.graph
    }
}

impl<'a> Forms<'a> {
    pub fn new(start: &'a Start<'a>, sources: &[Source]) -> Self {
        let signed = |(k, source): (usize, &Source)| [(source.expr, (k, 1.0)), (source.negative, (k, -1.0))];
        let cuts = sources.iter().enumerate().flat_map(signed).collect();
        let (terms, relays, held) = Default::default();
        Self { start, terms, sources: vec![None; sources.len()], relays, held, cuts }
    }

    pub fn states(&self) -> usize {
        self.start.states.len()
    }

    /// `done` then also has the forms of all the nodes below.
    pub fn of(&mut self, root: ExprId, done: &mut Memo<Form>) -> Form {
        let fixed = |forms: &mut Self, id| forms.as_ref().constant(id).map(Form::number);
        done.fold(self, root, fixed, |forms, done, id| {
            let form = forms.operation(id, done);
            forms.cut(id, form)
        })
    }

    /// The variables of a form along with its number, and the rest.
    pub fn split(&self, form: Form) -> [Form; 2] {
        let variables = self.terms[form.terms.range()].partition_point(|term| matches!(term.0, Atom::Var(_)));
        let Part(start, end) = form.terms;
        let middle = start + variables as u32;
        [Form { terms: Part(start, middle), ..form }, Form { constant: 0.0, terms: Part(middle, end) }]
    }

    fn cut(&mut self, id: ExprId, form: Form) -> Form {
        let Some(&(source, sign)) = self.cuts.get(&id).filter(|_| !form.terms.is_empty()) else { return form };
        if self.sources[source].is_none() {
            self.sources[source] = Some(self.scaled(sign, form));
        }
        self.atom(Atom::Var((self.states() + source) as u32), sign)
    }

    fn operation(&mut self, id: ExprId, done: &Memo<Form>) -> Form {
        let (node, number) = (self.as_ref().node(id), |operand| done.of(operand).as_number());
        let linear = match node {
            Node::Leaf(Leaf::Var(var)) if var.index() < self.states() => Some(self.atom(Atom::Var(var.0), 1.0)),
            Node::Leaf(Leaf::Held(held)) => {
                // One more follows the model's own, and is zero outside events.
                let value = self.start.held.get(held.index()).inspect(|&&value| self.held.push((held.index(), value)));
                Some(Form::number(value.copied().unwrap_or(0.0)))
            }
            Node::Leaf(_) => None,
            Node::Unary(Unary::Neg, a) => Some(self.scaled(-1.0, done.of(a))),
            Node::Unary(op, a) => number(a).map(|a| Form::number(op.apply(a))),
            Node::Lookup(table, order, a) => number(a).map(|a| Form::number(self.start.tables.lookup(table, order, a))),
            Node::Select(condition, yes, no) => number(condition).map(|condition| match condition {
                0.0 => done.of(no),
                _ if condition.is_nan() => Form::number(condition),
                _ => done.of(yes),
            }),
            Node::Binary(op, a, b) => match (op, number(a), number(b)) {
                (_, Some(a), Some(b)) => Some(Form::number(op.apply(a, b))),
                (Binary::Add, ..) => self.sum(done.of(a), 1.0, done.of(b)),
                (Binary::Sub, ..) => self.sum(done.of(a), -1.0, done.of(b)),
                (Binary::Mul, Some(factor), _) => Some(self.scaled(factor, done.of(b))),
                (Binary::Mul, _, Some(factor)) => Some(self.scaled(factor, done.of(a))),
                (Binary::Div, _, Some(divisor)) => Some(self.scaled(1.0 / divisor, done.of(a))),
                _ => None,
            },
        };
        linear.unwrap_or_else(|| self.atom(Atom::Node(id), 1.0))
    }

    fn atom(&mut self, atom: Atom, weight: f64) -> Form {
        self.terms.push((atom, weight));
        Form { constant: 0.0, terms: Part::since(self.terms.len() - 1, &self.terms) }
    }

    fn scaled(&mut self, factor: f64, form: Form) -> Form {
        let start = self.terms.len();
        if factor != 0.0 {
            self.terms.extend_from_within(form.terms.range());
            self.terms[start..].iter_mut().for_each(|term| term.1 *= factor);
        }
        Form { constant: factor * form.constant, terms: Part::since(start, &self.terms) }
    }

    /// `a + sign b`, unless that has too many atoms that are no variables.
    fn sum(&mut self, a: Form, sign: f64, b: Form) -> Option<Form> {
        let (start, mut left, mut right) = (self.terms.len(), a.terms.range(), b.terms.range());
        while !left.is_empty() || !right.is_empty() {
            let order = match (left.is_empty(), right.is_empty()) {
                (false, false) => self.terms[left.start].0.cmp(&self.terms[right.start].0),
                (is_done, _) => {
                    if is_done {
                        Ordering::Greater
                    } else {
                        Ordering::Less
                    }
                }
            };
            let atom = self.terms[if order.is_le() { left.start } else { right.start }].0;
            let mut weight = 0.0;
            for (side, factor, is_taken) in [(&mut left, 1.0, order.is_le()), (&mut right, sign, order.is_ge())] {
                if is_taken {
                    weight += factor * self.terms[side.start].1;
                    side.start += 1;
                }
            }
            if weight != 0.0 {
                self.terms.push((atom, weight));
            }
        }
        let mut sum = Form { constant: a.constant + sign * b.constant, terms: Part::since(start, &self.terms) };
        let [linear, rest] = self.split(sum);
        if rest.terms.range().len() > WIDE {
            return None;
        }
        if linear.terms.range().len() > WIDE {
            let relay = self.states() + self.sources.len() + self.relays.len();
            self.relays.push(Form { constant: 0.0, ..linear });
            let start = self.atom(Atom::Var(relay as u32), 1.0).terms.range().start;
            self.terms.extend_from_within(rest.terms.range());
            sum.terms = Part::since(start, &self.terms);
        }
        Some(sum)
    }
}
