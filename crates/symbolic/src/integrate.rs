//! Finds the energy that a set of forces derives from, by a short table of integrals.

use halfarrow_expr::{Binary, Unary};
use rustc_hash::FxHashMap;

use crate::{Algebra, Factor, Function, Ratio, Sum};

/// Conditions are followed no deeper than this.
const DEEPEST: usize = 8;

impl Algebra {
    /// Moves the terms that couple variables out of a gradient, and returns their integral. What stays of each
    /// component holds only its own variable.
    ///
    /// # Errors
    /// The index of a component whose coupling has no potential, or is no product of powers.
    pub fn uncouple(&self, gradient: &mut [Sum], variables: &[Factor]) -> Result<Sum, usize> {
        let places: FxHashMap<Factor, usize> = variables.iter().copied().zip(0..).collect();
        let mut potential = Vec::new();
        for (k, &own) in variables.iter().enumerate() {
            let is_other = |factor: &Factor| *factor != own && places.contains_key(factor);
            let is_coupling = |term: &Ratio| self.inside(term.factors()).iter().any(is_other);
            gradient[k] = self.multiplied_out(&self.spread(&gradient[k]), is_coupling);
            let terms = gradient[k].terms.iter().filter(|term| is_coupling(term));
            for term in terms.cloned().collect::<Vec<_>>() {
                let is_plain = term.key().iter().all(|(factor, _)| places.get(factor).is_some_and(|&its| its >= k));
                if !is_plain || term.exponent(own) == -1 {
                    return Err(k);
                }
                let integral = self.over(&self.times(&term, &own.into()), &(term.exponent(own) + 1).into());
                for &(variable, exponent) in integral.key() {
                    let slope = self.over(&self.times(&integral, &exponent.into()), &variable.into());
                    let component = &mut gradient[places[&variable]];
                    *component = self.subtract(&self.spread(component), &slope.into());
                }
                potential.push(integral);
            }
        }
        Ok(self.total(potential))
    }

    /// Opens every bracket above the line in the chosen terms.
    fn multiplied_out(&self, sum: &Sum, is_chosen: impl Fn(&Ratio) -> bool) -> Sum {
        let (mut pending, mut done) = (sum.terms.clone(), Vec::new());
        while let Some(term) = pending.pop().filter(|_| self.spend(1)) {
            let mut above = term.key().iter().filter(|&&(_, exponent)| exponent > 0);
            match above.find_map(|&(factor, _)| Some((factor, self.within(factor)?))).filter(|_| is_chosen(&term)) {
                Some((bracket, inner)) => pending.extend(self.scaled(&inner, &self.over(&term, &bracket.into())).terms),
                None => done.push(term),
            }
        }
        self.total(done)
    }

    /// An integral of a function of one variable. It starts from zero wherever the function is defined there.
    pub fn integral(&self, integrand: &Sum, variable: Factor) -> Option<Sum> {
        let end = self.primitive(integrand, variable, &variable.into(), 0)?;
        let start = self.primitive(integrand, variable, &Sum::default(), 0);
        Some(self.subtract(&end, &start.unwrap_or_default()))
    }

    /// One particular antiderivative, at a point.
    fn primitive(&self, integrand: &Sum, variable: Factor, at: &Sum, depth: usize) -> Option<Sum> {
        let mut terms = Vec::new();
        for term in self.spread(integrand).terms {
            let [coefficient, key] = term.split();
            terms.extend(self.scaled(&self.tabled(&key.factors, variable, at, depth)?, &coefficient).terms);
        }
        Some(self.total(terms))
    }

    /// The slope and the offset of a sum that is a straight line in the variable.
    fn line(&self, sum: &Sum, variable: Factor) -> Option<(Ratio, Sum)> {
        let (last, offset) = sum.terms.split_last()?;
        let [slope, key] = last.split();
        let offset = Sum { terms: offset.to_vec() };
        (key.as_factor() == Some(variable) && !offset.varies()).then_some((slope, offset))
    }

    fn tabled(&self, key: &[(Factor, i32)], variable: Factor, at: &Sum, depth: usize) -> Option<Sum> {
        let unary = |op, argument: &Sum| self.call(Function::Unary(op), &[argument]);
        let over_line = |inner: &Sum, primitive: &dyn Fn(&Sum) -> Option<Sum>| {
            let (slope, offset) = self.line(inner, variable)?;
            Some(self.divide(&primitive(&self.add(&self.scaled(at, &slope), &offset))?, &slope.into()))
        };
        let of_power = |inner: &Sum, exponent: &Sum| {
            let raised = self.add(exponent, &1.into());
            over_line(inner, &|x| match raised.is_zero() {
                _ if raised.varies() || x.is_zero() && self.value(&raised) <= 0.0 => None,
                true => Some(unary(Unary::Log, &unary(Unary::Abs, x))),
                false => Some(self.divide(&self.call(Function::Binary(Binary::Pow), &[x, &raised]), &raised)),
            })
        };
        let (factor, exponent) = match *key {
            [] => return Some(at.clone()),
            [only] => only,
            [(a, 1), (b, 1)] => {
                let (inner, exponent, multiple) = self.odd_power_of(a, b).or_else(|| self.odd_power_of(b, a))?;
                let raised = self.add(&exponent, &1.into());
                let power = |x: &Sum| self.call(Function::Binary(Binary::Pow), &[&unary(Unary::Abs, x), &raised]);
                let primitive = |x: &Sum| Some(self.divide(&power(x), &self.scaled(&raised, &multiple)));
                return over_line(&inner, &primitive).filter(|_| self.value(&raised) > 0.0);
            }
            _ => return None,
        };
        let Some((function, arguments)) = self.as_call(factor) else {
            return of_power(&self.within(factor).unwrap_or_else(|| factor.into()), &exponent.into());
        };
        let half = |sum: &Sum| self.divide(sum, &2.into());
        match (function, &arguments[..]) {
            (Function::Unary(Unary::Sqrt), [base]) => of_power(base, &half(&exponent.into())),
            (Function::Binary(Binary::Pow), [base, its]) => of_power(base, &self.scaled(its, &exponent.into())),
            _ if exponent != 1 => None,
            (Function::Unary(op), [inner]) => over_line(inner, &|x| match op {
                Unary::Sin => Some(-unary(Unary::Cos, x)),
                Unary::Cos => Some(unary(Unary::Sin, x)),
                Unary::Exp => Some(unary(Unary::Exp, x)),
                Unary::Sinh => Some(unary(Unary::Cosh, x)),
                Unary::Cosh => Some(unary(Unary::Sinh, x)),
                Unary::Tanh => Some(unary(Unary::Log, &unary(Unary::Cosh, x))),
                Unary::Sign => Some(unary(Unary::Abs, x)),
                Unary::Abs => Some(half(&self.multiply(x, &unary(Unary::Abs, x)))),
                _ => None,
            }),
            (Function::Binary(op @ (Binary::Min | Binary::Max)), [a, b]) => {
                let excess = if op == Binary::Max { self.subtract(a, b) } else { self.subtract(b, a) };
                self.piecewise(&excess, [a, b], variable, at, depth)
            }
            (Function::If, [condition, yes, no]) => match self.as_call(condition.as_factor()?)? {
                (Function::Test(Binary::Less | Binary::LessEqual), excess) => {
                    self.piecewise(&excess[0], [yes, no], variable, at, depth)
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// Of the first branch where `excess` is positive, else of the second. Both are counted from where they meet.
    fn piecewise(&self, excess: &Sum, branches: [&Sum; 2], variable: Factor, at: &Sum, depth: usize) -> Option<Sum> {
        let (slope, offset) = self.line(excess, variable).filter(|_| depth < DEEPEST)?;
        let joint = self.divide(&offset, &(-slope.clone()).into());
        let from_joint = |branch| {
            let [end, start] = [at, &joint].map(|point| self.primitive(branch, variable, point, depth + 1));
            Some(self.subtract(&end?, &start?))
        };
        let condition = self.call(Function::Test(Binary::Less), &[&self.add(&self.scaled(at, &slope), &offset)]);
        Some(self.call(Function::If, &[&condition, &from_joint(branches[0])?, &from_joint(branches[1])?]))
    }
}
