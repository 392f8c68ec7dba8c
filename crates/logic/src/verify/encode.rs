//! Turns gates into Boolean functions of latches, which are made as they are needed.
//!
//! A real value is a list of cases, each a term with the condition under which it holds. A comparison that is not
//! constant becomes an *atom*: a latch that says on which side of a threshold some quantity lies.

use std::rc::Rc;

use halfarrow_expr::{Binary, HeldId, Unary, typed_id};
use halfarrow_model::{Flat, StepId, Test};
use rustc_hash::FxHashMap;

use super::TooLarge;
use super::bits::{Bit, Bits, LatchId, Node};
use super::domains::{Domain, Domains};
use super::terms::{Number, Symbol, SymbolId, Symbols, Term};
use crate::circuit::{Circuit, Gate, GateId};
use crate::values::View;

/// The most cases, and parts of terms, that all values may have together.
const MOST_WORK: usize = 3_000_000;

typed_id!(
    /// An index into [`Encoder::quantities`].
    QuantityId
);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Meaning {
    /// The initial steps are about to be entered.
    First,
    /// They have been, and the plant has yet to see it.
    Paused,
    /// The first instant is not over.
    Starting,
    /// The plant has just been consulted: this is the first firing round of a round.
    Fresh,
    Step(StepId),
    Signal(usize),
    Edge(usize),
    /// The trigger of this `when` in the round before.
    Last(usize),
    /// An index into the junctions of the rules.
    Junction(usize),
    /// This `every` ticks now.
    Tick(GateId),
    /// A binary digit of the place of a discrete's value in its domain.
    Digit(HeldId, u32),
    Atom(QuantityId, Cut, Number),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cut {
    AtLeast,
    Above,
    Equal,
}

impl Cut {
    pub fn holds(self, value: f64, threshold: f64) -> bool {
        match self {
            Self::AtLeast => value >= threshold,
            Self::Above => value > threshold,
            Self::Equal => value == threshold,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// It may take any value whenever the plant is consulted.
    Plant,
    /// It grows as time does, and is judged just after the instant.
    Timer,
    /// Only actions change it.
    Memory,
}

pub struct Quantity {
    /// It has no offset, and its first factor is one.
    pub term: Term,
    pub kind: Kind,
    pub atoms: Vec<Atom>,
}

#[derive(Clone, Copy)]
pub struct Atom {
    pub latch: LatchId,
    pub cut: Cut,
    pub threshold: f64,
}

pub struct Latch {
    pub meaning: Meaning,
    pub now: Bit,
    /// Its value after a firing round, unless it is free.
    pub next: Bit,
    /// When a firing round may give it either value.
    pub free: Bit,
}

/// Terms, with conditions of which exactly one holds.
pub type Cases = Rc<[(Term, Bit)]>;

pub struct Encoder<'a> {
    pub flat: &'a Flat,
    pub circuit: Circuit<'a>,
    pub bits: Bits,
    pub symbols: Symbols,
    pub latches: Vec<Latch>,
    pub quantities: Vec<Quantity>,
    pub domains: Domains,
    /// The memories that are plain latches.
    pub flags: FxHashMap<HeldId, Meaning>,
    /// The step whose start each of these memories holds.
    pub starts: FxHashMap<HeldId, StepId>,
    /// When a step's `.time` counts. For a macro-step that is while any step in it is active.
    pub activities: FxHashMap<StepId, Bit>,
    /// For each comparison with many thresholds to choose from: what chooses, and the atoms that are chosen from.
    pub choices: Vec<[Vec<Bit>; 2]>,
    pub known_latches: FxHashMap<Meaning, LatchId>,
    known_quantities: FxHashMap<Term, QuantityId>,
    known_cases: FxHashMap<(GateId, View), Cases>,
    work: usize,
}

impl<'a> Encoder<'a> {
    pub fn new(flat: &'a Flat, circuit: Circuit<'a>, domains: Domains) -> Self {
        let charts = &flat.charts;
        let steps = || charts.steps.iter().zip((0..).map(StepId));
        let mut flags: FxHashMap<_, _> = steps().map(|(step, id)| (step.active, Meaning::Step(id))).collect();
        flags.extend(charts.signals.iter().enumerate().map(|(k, signal)| (signal.present, Meaning::Signal(k))));
        flags.extend(charts.edges.iter().enumerate().map(|(k, edge)| (edge.last, Meaning::Edge(k))));
        Self {
            flat,
            circuit,
            bits: Bits::default(),
            symbols: Symbols::default(),
            latches: Vec::new(),
            quantities: Vec::new(),
            domains,
            flags,
            starts: steps().map(|(step, id)| (step.since, id)).collect(),
            activities: FxHashMap::default(),
            choices: Vec::new(),
            known_latches: FxHashMap::default(),
            known_quantities: FxHashMap::default(),
            known_cases: FxHashMap::default(),
            work: 0,
        }
    }

    pub fn latch(&mut self, meaning: Meaning) -> Bit {
        let id = *self.known_latches.entry(meaning).or_insert(LatchId::new(self.latches.len()));
        let now = self.bits.add(Node::Latch(id));
        if id.index() == self.latches.len() {
            self.latches.push(Latch { meaning, now, next: now, free: Bit::FALSE });
            if let Meaning::Atom(quantity, cut, Number(threshold)) = meaning {
                self.quantities[quantity.index()].atoms.push(Atom { latch: id, cut, threshold });
            }
        }
        now
    }

    /// A latch that has been made.
    pub fn id(&self, meaning: Meaning) -> LatchId {
        self.known_latches[&meaning]
    }

    pub fn is_plant(&self, latch: LatchId) -> bool {
        let Meaning::Atom(quantity, ..) = self.latches[latch.index()].meaning else { return false };
        self.quantities[quantity.index()].kind == Kind::Plant
    }

    pub fn is_tick(&self, latch: LatchId) -> bool {
        matches!(self.latches[latch.index()].meaning, Meaning::Tick(_))
    }

    /// The step that a quantity is the timer of.
    pub fn timed_step(&self, term: &Term) -> Option<StepId> {
        let [(SymbolId::TIME, _), (start, Number(-1.0))] = term.parts[..] else { return None };
        let Symbol::Memory(held) = self.symbols[start].symbol else { return None };
        self.starts.get(&held).copied()
    }

    pub fn spend(&mut self, work: usize) -> Result<(), TooLarge> {
        self.work += work;
        if self.work > MOST_WORK { Err(TooLarge) } else { Ok(()) }
    }

    pub fn truth(&mut self, gate: GateId, view: View) -> Result<Bit, TooLarge> {
        let cases = self.cases(gate, view)?;
        Ok(!self.compare(&cases, Cut::Equal))
    }

    pub fn cases(&mut self, root: GateId, view: View) -> Result<Cases, TooLarge> {
        let key =
            |this: &Self, gate: GateId| (gate, if this.circuit.is_fleeting[gate.index()] { view } else { View::Now });
        let mut stack = vec![root];
        while let Some(&id) = stack.last() {
            let gate = self.circuit.gates[id.index()];
            // A relation is read only while it is active, so that is of no concern.
            let operands: Vec<GateId> =
                if let Gate::Relation { argument, .. } = gate { vec![argument] } else { gate.operands().collect() };
            if self.known_cases.contains_key(&key(self, id)) {
                stack.pop();
            } else if let Some(&missing) =
                operands.iter().find(|&&gate| !self.known_cases.contains_key(&key(self, gate)))
            {
                stack.push(missing);
            } else {
                let operands: Vec<Cases> =
                    operands.iter().map(|&gate| self.known_cases[&key(self, gate)].clone()).collect();
                let cases = self.compute(gate, &operands, view)?;
                let cases = self.merge(cases)?;
                self.known_cases.insert(key(self, id), cases);
            }
        }
        Ok(self.known_cases[&key(self, root)].clone())
    }

    fn compute(&mut self, gate: Gate, operands: &[Cases], view: View) -> Result<Vec<(Term, Bit)>, TooLarge> {
        let flag = |bit: Bit| vec![(Term::number(1.0), bit), (Term::number(0.0), !bit)];
        Ok(match gate {
            Gate::Constant(value) => vec![(Term::number(value), Bit::TRUE)],
            Gate::Time => self.symbol(Symbol::Time),
            Gate::Var(leaf) => self.symbol(Symbol::Var(self.flat.exprs.as_var(leaf).expect("the gate of a variable"))),
            Gate::Defined(..) => operands[0].to_vec(),
            Gate::Settled(held) if self.flat.relations[held.index()].test == Test::Floor => {
                self.symbol(Symbol::Settled(held))
            }
            Gate::Settled(held) => flag(self.is_on(held)),
            Gate::Signal(_) if view == View::Quiet => flag(Bit::FALSE),
            Gate::Edge(held, _) => {
                let (condition, last) = (!self.compare(&operands[0], Cut::Equal), self.latch(self.flags[&held]));
                let is_hidden = if view == View::Quiet { Bit::TRUE } else { self.latch(Meaning::Starting) };
                flag(self.bits.select(is_hidden, condition, last))
            }
            Gate::Memory(held) | Gate::Signal(held) => match self.flags.get(&held) {
                Some(&meaning) => flag(self.latch(meaning)),
                None if self.starts.contains_key(&held) => self.symbol(Symbol::Memory(held)),
                None => self.discrete(held),
            },
            Gate::Relation { test: Test::Floor, .. } => self.each(&operands[0], |it, a| it.unary(Unary::Floor, a)),
            Gate::Relation { test: Test::Zero, .. } => flag(self.compare(&operands[0], Cut::Equal)),
            Gate::Relation { test: Test::NotNegative, .. } => flag(self.compare(&operands[0], Cut::AtLeast)),
            Gate::Relation { .. } => flag(self.compare(&operands[0], Cut::Above)),
            Gate::Unary(op, _) => self.each(&operands[0], |symbols, a| symbols.unary(op, a)),
            Gate::Lookup(table, order, _) => {
                self.each(&operands[0], |symbols, a| Term::of(symbols.intern(Symbol::Lookup(table, order, a.clone()))))
            }
            Gate::Binary(op, ..) => {
                let cut = match op {
                    Binary::Less => Cut::Above,
                    Binary::LessEqual => Cut::AtLeast,
                    Binary::Equal => Cut::Equal,
                    _ => return self.pairs(op, &operands[0], &operands[1]),
                };
                let differences = self.pairs(Binary::Sub, &operands[1], &operands[0])?;
                flag(self.compare(&differences, cut))
            }
            Gate::Select(..) => {
                let condition = !self.compare(&operands[0], Cut::Equal);
                if let [(elapsed, _)] = &operands[1][..]
                    && let Some(step) = self.timed_step(elapsed)
                {
                    self.activities.entry(step).or_insert(condition);
                }
                let branches =
                    operands[1].iter().map(|case| (case, true)).chain(operands[2].iter().map(|it| (it, false)));
                branches.map(|((term, bit), taken)| (term.clone(), self.bits.and(condition.is(taken), *bit))).collect()
            }
        })
    }

    /// A held value of the plant that is 0 or 1.
    pub fn is_on(&mut self, held: HeldId) -> Bit {
        let value = self.symbol(Symbol::Settled(held));
        !self.compare(&value, Cut::Equal)
    }

    fn symbol(&mut self, symbol: Symbol) -> Vec<(Term, Bit)> {
        vec![(Term::of(self.symbols.intern(symbol)), Bit::TRUE)]
    }

    fn each(&mut self, cases: &Cases, apply: impl Fn(&mut Symbols, &Term) -> Term) -> Vec<(Term, Bit)> {
        cases.iter().map(|(term, bit)| (apply(&mut self.symbols, term), *bit)).collect()
    }

    fn pairs(&mut self, op: Binary, left: &Cases, right: &Cases) -> Result<Vec<(Term, Bit)>, TooLarge> {
        self.spend(left.len() * right.len())?;
        let pairs = left.iter().flat_map(|a| right.iter().map(move |b| (a, b)));
        Ok(pairs.map(|(a, b)| (self.symbols.binary(op, &a.0, &b.0), self.bits.and(a.1, b.1))).collect())
    }

    fn merge(&mut self, cases: Vec<(Term, Bit)>) -> Result<Cases, TooLarge> {
        self.spend(cases.iter().map(|(term, _)| 1 + term.parts.len()).sum())?;
        let (mut merged, mut places): (Vec<(Term, Bit)>, _) = (Vec::new(), FxHashMap::default());
        for (term, bit) in cases.into_iter().filter(|(_, bit)| *bit != Bit::FALSE) {
            let place = *places.entry(term.clone()).or_insert(merged.len());
            match merged.get_mut(place) {
                Some((_, earlier)) => *earlier = self.bits.or(*earlier, bit),
                None => merged.push((term, bit)),
            }
        }
        // The last condition is what the others leave, which keeps a plain `and` plain.
        if let [(_, first), (_, second)] = &mut merged[..] {
            *second = !*first;
        }
        Ok(merged.into())
    }

    fn discrete(&mut self, held: HeldId) -> Vec<(Term, Bit)> {
        let domain = self.domains.entry(held).or_insert(Domain::UNKNOWN).clone();
        let other = domain.is_open.then(|| Term::of(self.symbols.intern(Symbol::Memory(held))));
        let digits: Vec<Bit> = (0..domain.digits()).map(|digit| self.latch(Meaning::Digit(held, digit))).collect();
        let terms = domain.points.iter().map(|&point| Term::number(point)).chain(other);
        let spelling = |place: usize| digits.iter().enumerate().map(move |(k, digit)| digit.is(place >> k & 1 == 1));
        terms.enumerate().map(|(place, term)| (term, self.bits.all(spelling(place)))).collect()
    }

    /// Compares a value with zero.
    fn compare(&mut self, cases: &[(Term, Bit)], cut: Cut) -> Bit {
        let atoms: Vec<Bit> = cases.iter().map(|(term, _)| self.atom(term, cut)).collect();
        let outcomes: Vec<Bit> = cases.iter().zip(&atoms).map(|((_, bit), &atom)| self.bits.and(*bit, atom)).collect();
        if atoms.iter().filter(|atom| atom.node() != 0).count() > 4 {
            self.choices.push([cases.iter().map(|&(_, bit)| bit).collect(), atoms]);
        }
        self.bits.any(outcomes)
    }

    /// Compares a term with zero.
    pub fn atom(&mut self, term: &Term, cut: Cut) -> Bit {
        let Some(&(_, Number(lead))) = term.parts.first().filter(|_| term.offset.0.is_finite()) else {
            return cut.holds(term.offset.0, 0.0).into();
        };
        let mut term = term.map(|factor| factor / lead);
        let threshold = -std::mem::take(&mut term.offset).0;
        let (cut, is_upright) = match cut {
            Cut::AtLeast if lead < 0.0 => (Cut::Above, false),
            Cut::Above if lead < 0.0 => (Cut::AtLeast, false),
            cut => (cut, true),
        };
        let is_running_from_zero = term == Term::of(SymbolId::TIME) || self.timed_step(&term).is_some();
        let id = self.quantity(term);
        let kind = self.quantities[id.index()].kind;
        let mut atom = |cut, threshold| self.latch(Meaning::Atom(id, cut, Number(threshold)));
        let outcome = match (kind, cut) {
            (Kind::Timer, Cut::Equal) => Bit::FALSE,
            (Kind::Timer, _) if is_running_from_zero && threshold <= 0.0 => Bit::TRUE,
            // Times that differ only by rounding are one instant.
            (Kind::Timer, _) => atom(Cut::AtLeast, format!("{threshold:.13e}").parse().unwrap_or(threshold)),
            // Two bounds stay true of a counter that has passed the value.
            (Kind::Memory, Cut::Equal) => {
                let (at_least, above) = (atom(Cut::AtLeast, threshold), atom(Cut::Above, threshold));
                self.bits.and(at_least, !above)
            }
            _ => atom(cut, threshold),
        };
        outcome.is(is_upright)
    }

    fn quantity(&mut self, term: Term) -> QuantityId {
        let kind = match term.parts[0].0 {
            _ if term.parts.iter().any(|&(symbol, _)| self.symbols[symbol].is_plant) => Kind::Plant,
            SymbolId::TIME => Kind::Timer,
            _ => Kind::Memory,
        };
        *self.known_quantities.entry(term.clone()).or_insert_with(|| {
            self.quantities.push(Quantity { term, kind, atoms: Vec::new() });
            QuantityId::new(self.quantities.len() - 1)
        })
    }
}
