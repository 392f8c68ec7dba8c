//! Writes one factor: a name, a bracket, a function or a condition.

use halfarrow_document::Math;
use halfarrow_expr::{Binary, Unary};

use super::Printer;
use crate::algebra::Content;
use crate::{Factor, Function, Sum};

impl Printer<'_> {
    pub(super) fn factor(&mut self, factor: Factor) -> Math {
        match &*self.algebra.content(factor) {
            Content::Symbol(index) => self.algebra.names.borrow()[*index].clone(),
            Content::Call(Function::Test(Binary::LessEqual), arguments) => match self.start_of_step(arguments[0]) {
                Some(start) => Math::Call("step".into(), vec![self.draft(&start)]),
                None => self.hole(factor),
            },
            Content::Call(Function::Test(Binary::Less), arguments) => match self.pulse(arguments[0]) {
                Some(arguments) => Math::Call("pulse".into(), arguments.iter().map(|it| self.draft(it)).collect()),
                None => self.hole(factor),
            },
            _ => self.hole(factor),
        }
    }

    /// The period and the duty, if the bracket is `(floor(time/period) + duty)*period - time`.
    fn pulse(&self, bracket: Factor) -> Option<[Sum; 2]> {
        let (algebra, time) = (self.algebra, Sum::from(self.style.time?));
        let end = algebra.add(&algebra.within(bracket)?, &time);
        let period = Sum::from(end.terms.last()?.split()[0].clone());
        end.varies().then_some(())?;
        let whole = algebra.call(Function::Unary(Unary::Floor), &[&algebra.divide(&time, &period)]);
        let duty = algebra.subtract(&algebra.divide(&end, &period), &whole);
        let is_free = duty.factors().all(|factor| Some(factor) != whole.as_factor());
        is_free.then_some([period, duty])
    }

    /// `t`, if the bracket is `time - t`.
    fn start_of_step(&self, bracket: Factor) -> Option<Sum> {
        let start = self.algebra.subtract(&self.style.time?.into(), &self.algebra.within(bracket)?);
        (!start.varies()).then_some(start)
    }

    /// What goes into a factor's hole.
    pub(super) fn body(&mut self, factor: Factor) -> Math {
        match &*self.algebra.content(factor) {
            Content::Symbol(_) => self.factor(factor),
            Content::Bracket(sum) => self.draft(sum),
            Content::Polynomial(polynomial) => self.polynomial(polynomial, &self.usual_scale(polynomial)),
            Content::Call(function, arguments) => self.call(function, arguments),
        }
    }

    /// A comparison stays one here, where it could be mistaken for a number elsewhere.
    fn condition(&mut self, bracket: Factor) -> Math {
        let inner = self.algebra.within(bracket).and_then(|sum| sum.as_factor());
        self.hole(inner.unwrap_or(bracket))
    }

    fn call(&mut self, function: &Function, arguments: &[Factor]) -> Math {
        let sums: Vec<Sum> = arguments.iter().filter_map(|&argument| self.algebra.within(argument)).collect();
        let mut written = |name: &str| Math::Call(name.into(), arguments.iter().map(|&its| self.hole(its)).collect());
        match function {
            Function::Unary(op) => written(op.name()),
            Function::Named(name) => written(name),
            Function::Binary(Binary::Pow) => Math::Power(Box::new([0, 1].map(|k| self.hole(arguments[k])))),
            Function::Binary(op) => written(op.name()),
            Function::Not => Math::Not(Box::new(self.condition(arguments[0]))),
            Function::Test(op) => {
                let (sides, is_swapped) = self.sides(&sums[0]);
                let operator = match op {
                    Binary::Less if !is_swapped => ">",
                    Binary::LessEqual if !is_swapped => ">=",
                    _ => op.name(),
                };
                Math::Infix(operator, Box::new(sides))
            }
            Function::If => {
                let condition = self.condition(arguments[0]);
                let [yes, no] = [1, 2].map(|k| sums[k].as_number());
                let is_truth = |k: usize| sums[k].varies() && self.algebra.is_truth(&sums[k]);
                if no == Some(0.0) && is_truth(1) {
                    Math::Infix("and", Box::new([condition, self.condition(arguments[1])]))
                } else if yes == Some(1.0) && is_truth(2) {
                    Math::Infix("or", Box::new([condition, self.condition(arguments[2])]))
                } else {
                    Math::If(Box::new([condition, self.hole(arguments[1]), self.hole(arguments[2])]))
                }
            }
        }
    }
}
