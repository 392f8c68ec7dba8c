//! Writes sums as short formulas, and names the large parts that they share.
//!
//! Each formula is first written with a hole for every bracket, function and polynomial. Once all are there, a hole
//! is filled with its content, or with a name if that makes the whole shorter.

mod calls;
mod products;
mod sums;

use halfarrow_document::Math;
use rustc_hash::FxHashMap;

use crate::{Algebra, Factor, Sum};

/// Formulas nest no deeper than about this, so that neither we nor a reader's parser run out of stack.
const DEEPEST: usize = 48;
/// What a name must save, in symbols, if the user has none for the term.
const WORTH_A_NAME: usize = 12;
const WORTH_A_LABEL: usize = 3;

#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    /// Numbers that have no short form are rounded to this many digits.
    pub digits: Option<usize>,
    /// Whether each term has one plain decimal, and each polynomial a leading coefficient of one.
    pub is_numeric: bool,
    /// The variable by whose falling powers polynomials are written.
    pub powers_of: Option<Factor>,
    /// The variable for which `x >= t` is written `step(t)`, and a train of pulses `pulse`.
    pub time: Option<Factor>,
}

pub struct Printer<'a> {
    algebra: &'a Algebra,
    style: Style,
    /// The factor behind each hole, and how often it occurs.
    holes: Vec<(Factor, usize)>,
    places: FxHashMap<Factor, usize>,
}

/// The contents of the holes.
pub struct Printed {
    /// Each uses only those before it.
    pub shared: Vec<(String, Math)>,
    fillings: Vec<Filling>,
}

#[derive(Clone)]
struct Filling {
    math: Math,
    symbols: usize,
    depth: usize,
}

/// No path begins with this.
const HOLE: char = '#';

fn hole_in(math: &Math) -> Option<usize> {
    if let Math::Name(name) = math { name.strip_prefix(HOLE)?.parse().ok() } else { None }
}

fn operands(math: &mut Math) -> Vec<&mut Math> {
    match math {
        Math::Number(_) | Math::Name(_) => Vec::new(),
        Math::Negative(inner) | Math::Not(inner) | Math::Transposed(inner) => vec![inner],
        Math::Sum(parts) | Math::Product(parts) | Math::Call(_, parts) => parts.iter_mut().collect(),
        Math::Quotient(parts) | Math::Power(parts) | Math::Infix(_, parts) => parts.iter_mut().collect(),
        Math::If(parts) => parts.iter_mut().collect(),
        Math::Matrix(rows) => rows.iter_mut().flatten().collect(),
    }
}

impl<'a> Printer<'a> {
    pub fn new(algebra: &'a Algebra, style: Style) -> Self {
        Self { algebra, style, holes: Vec::new(), places: FxHashMap::default() }
    }

    /// A formula that is not complete until [`Printed::fill`] has seen it.
    pub fn draft(&mut self, sum: &Sum) -> Math {
        self.sum(sum.terms.clone())
    }

    /// The two sides of `sum = 0`, each with the terms that are positive there.
    pub fn draft_sides(&mut self, sum: &Sum) -> [Math; 2] {
        self.sides(sum).0
    }

    fn hole(&mut self, factor: Factor) -> Math {
        let place = *self.places.entry(factor).or_insert(self.holes.len());
        if place == self.holes.len() {
            self.holes.push((factor, 0));
        }
        self.holes[place].1 += 1;
        Math::Name(format!("{HOLE}{place}"))
    }

    /// `new_name` gives a name that nothing else has.
    pub fn finish(mut self, mut new_name: impl FnMut() -> String) -> Printed {
        let mut bodies = Vec::new();
        while let Some(&(factor, _)) = self.holes.get(bodies.len()) {
            bodies.push(self.body(factor));
        }
        let blank = Filling { math: Math::number(0.0), symbols: 1, depth: 1 };
        let mut printed = Printed { shared: Vec::new(), fillings: vec![blank; bodies.len()] };
        let mut is_done = vec![false; bodies.len()];
        let mut pending: Vec<usize> = (0..bodies.len()).rev().collect();
        while let Some(&place) = pending.last().filter(|_| self.algebra.spend(1)) {
            let waiting = pending.len();
            let mut parts = if is_done[place] { Vec::new() } else { vec![&mut bodies[place]] };
            while let Some(part) = parts.pop() {
                pending.extend(hole_in(part).filter(|&inner| !is_done[inner]));
                parts.extend(operands(part));
            }
            if pending.len() > waiting || std::mem::replace(&mut is_done[pending.pop().unwrap_or(place)], true) {
                continue;
            }
            let mut math = std::mem::replace(&mut bodies[place], Math::Sum(Vec::new()));
            let (symbols, depth) = printed.fill_and_measure(&mut math);
            let (factor, uses) = self.holes[place];
            let label = self.algebra.labels.borrow().get(&factor).cloned();
            let worth = if label.is_some() { WORTH_A_LABEL } else { WORTH_A_NAME };
            printed.fillings[place] = if depth > DEEPEST || symbols > 3 && (symbols - 1) * (uses - 1) >= worth {
                let name = label.unwrap_or_else(&mut new_name);
                printed.shared.push((name.clone(), math));
                Filling { math: Math::Name(name), symbols: 1, depth: 1 }
            } else {
                self.algebra.spend(symbols * uses / 4);
                Filling { math, symbols, depth }
            };
        }
        printed
    }
}

impl Printed {
    pub fn fill(&self, mut draft: Math) -> Math {
        self.fill_and_measure(&mut draft);
        draft
    }

    /// Returns the number of symbols, and the depth.
    fn fill_and_measure(&self, math: &mut Math) -> (usize, usize) {
        if let Some(filling) = hole_in(math).map(|place| &self.fillings[place]) {
            *math = filling.math.clone();
            return (filling.symbols, filling.depth);
        }
        let own = usize::from(matches!(math, Math::Number(_) | Math::Name(_) | Math::Call(..) | Math::If(_)));
        let inner = operands(math).into_iter().map(|operand| self.fill_and_measure(operand));
        let measures = inner.fold((own, 1), |(symbols, depth), its| (symbols + its.0, depth.max(its.1 + 1)));
        match math {
            Math::Sum(terms) => *terms = std::mem::take(terms).into_iter().flat_map(sums::spliced).collect(),
            Math::Negative(inner) => *math = products::negated(std::mem::replace(inner, Math::Sum(Vec::new()))),
            _ => {}
        }
        measures
    }
}
