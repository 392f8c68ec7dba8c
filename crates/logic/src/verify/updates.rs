//! Says what a firing round makes of each latch, which may call for more latches.

use halfarrow_expr::HeldId;
use halfarrow_model::{Control, Written};

use super::TooLarge;
use super::bits::Bit;
use super::encode::{Cut, Kind, Meaning, QuantityId};
use super::machine::Machine;
use super::terms::{Symbol, SymbolId, Term};
use crate::values::View;

/// Each needs two variables of a decision diagram, which has at most 65,533.
const MOST_LATCHES: usize = 30_000;

impl Machine<'_> {
    pub(super) fn define_latches(&mut self) -> Result<(), TooLarge> {
        let (mut latches, mut symbols) = (0, 0);
        loop {
            if self.encoder.latches.len() > MOST_LATCHES {
                return Err(TooLarge);
            } else if let Some(latch) = self.encoder.latches.get(latches) {
                let (next, free) = self.update(latch.meaning, latch.now)?;
                (self.encoder.latches[latches].next, self.encoder.latches[latches].free) = (next, free);
                latches += 1;
            } else if symbols < self.encoder.symbols.count() {
                self.follow(SymbolId::new(symbols))?;
                symbols += 1;
            } else {
                return Ok(());
            }
        }
    }

    /// Brings in what decides a symbol.
    fn follow(&mut self, symbol: SymbolId) -> Result<(), TooLarge> {
        let flat = self.encoder.flat;
        if let Symbol::Settled(held) = self.encoder.symbols[symbol].symbol
            && flat.switches.iter().any(|switch| switch.on == held && switch.control == Control::Condition)
        {
            let condition = self.encoder.circuit.gate(flat.relations[held.index()].argument);
            let (condition, on) = (self.encoder.truth(condition, View::Now)?, self.encoder.is_on(held));
            self.laws.push(self.encoder.bits.same(on, condition));
        }
        self.writes_to(symbol).map(drop)
    }

    fn writes_to(&mut self, symbol: SymbolId) -> Result<Vec<(Term, Bit)>, TooLarge> {
        if let Some(writes) = self.writes.get(&symbol) {
            return Ok(writes.clone());
        }
        let mut writes = Vec::new();
        let target = match self.encoder.symbols[symbol].symbol {
            Symbol::Memory(held) => {
                let step = self.encoder.starts.get(&held);
                writes.extend(step.map(|step| (Term::of(SymbolId::TIME), self.steps[step.index()].begins)));
                Written::Discrete(held)
            }
            Symbol::Var(var) => Written::Continuous(var),
            _ => return Ok(writes),
        };
        for (assignment, writer) in self.writers.get(&target).cloned().unwrap_or_default() {
            let runs = self.runs(writer)?;
            let cases = self.encoder.cases(assignment.value, View::Now)?;
            writes.extend(cases.iter().map(|(term, bit)| (term.clone(), self.encoder.bits.and(runs, *bit))));
        }
        self.writes.insert(symbol, writes.clone());
        Ok(writes)
    }

    /// The next value, and when it is free.
    fn update(&mut self, meaning: Meaning, now: Bit) -> Result<(Bit, Bit), TooLarge> {
        let charts = &self.encoder.flat.charts;
        let next = match meaning {
            Meaning::First | Meaning::Tick(_) => Bit::FALSE,
            Meaning::Paused => !self.is_live,
            // Only the moves between firing rounds change these.
            Meaning::Starting | Meaning::Fresh => now,
            Meaning::Step(step) => self.will_be_active(step.index()),
            Meaning::Signal(signal) => {
                let emitters = charts.transitions.iter().zip(&self.transitions);
                self.encoder.bits.any(emitters.filter(|(it, _)| it.emits.contains(&signal)).map(|(_, it)| it.fires))
            }
            Meaning::Edge(edge) => {
                let holds = self.encoder.truth(self.rules.edges[edge], View::Now)?;
                self.encoder.bits.select(self.is_live, holds, now)
            }
            Meaning::Last(when) => {
                let holds = self.encoder.truth(self.rules.whens[when].trigger, View::Now)?;
                let takes_part = self.takes_part(when);
                self.encoder.bits.select(takes_part, holds, now)
            }
            Meaning::Junction(junction) => self.flip(junction, now)?,
            Meaning::Digit(held, digit) => self.digit(held, digit, now)?,
            Meaning::Atom(quantity, cut, threshold) => return self.atom(quantity, cut, threshold.0, now),
        };
        Ok((next, Bit::FALSE))
    }

    pub fn will_be_active(&mut self, step: usize) -> Bit {
        let (bits, step) = (&mut self.encoder.bits, &self.steps[step]);
        let stays = bits.and(step.active, !step.ends);
        bits.or(step.begins, stays)
    }

    fn flip(&mut self, junction: usize, is_on: Bit) -> Result<Bit, TooLarge> {
        let (encoder, junction) = (&mut self.encoder, &self.rules.junctions[junction]);
        let mut flips = [Bit::FALSE; 2];
        for (flips, guard) in flips.iter_mut().zip(junction.guards) {
            let (holds, is_quiet) = (encoder.truth(guard, View::Now)?, encoder.truth(guard, View::Quiet)?);
            let fresh = encoder.latch(Meaning::Fresh);
            let takes_part = if junction.is_listener { encoder.bits.or(fresh, !is_quiet) } else { fresh };
            *flips = encoder.bits.all([self.is_live, takes_part, holds]);
        }
        Ok(encoder.bits.select(is_on, !flips[1], flips[0]))
    }

    fn digit(&mut self, held: HeldId, digit: u32, now: Bit) -> Result<Bit, TooLarge> {
        let symbol = self.encoder.symbols.intern(Symbol::Memory(held));
        let mut by_value = [Vec::new(), Vec::new()];
        for (term, bit) in self.writes_to(symbol)? {
            let place = self.encoder.domains[&held].place(&term).ok_or(TooLarge)?;
            by_value[place >> digit & 1].push(bit);
        }
        let bits = &mut self.encoder.bits;
        let [is_cleared, is_set] = by_value.map(|writes| bits.any(writes));
        let stays = bits.and(now, !is_cleared);
        Ok(bits.or(is_set, stays))
    }

    fn atom(&mut self, quantity: QuantityId, cut: Cut, threshold: f64, now: Bit) -> Result<(Bit, Bit), TooLarge> {
        let (term, kind) = {
            let quantity = &self.encoder.quantities[quantity.index()];
            (quantity.term.clone(), quantity.kind)
        };
        let (mut written, mut is_true, mut is_free) = (Vec::new(), Vec::new(), Vec::new());
        for leaf in self.encoder.symbols.leaves(&term) {
            let writes = self.writes_to(leaf)?;
            self.encoder.spend(writes.len())?;
            for (value, runs) in &writes {
                let after = self.encoder.symbols.substitute(&term, leaf, value);
                let (value, free) = match after {
                    Some(after) if after.parts.is_empty() => (cut.holds(after.offset.0, threshold).into(), Bit::FALSE),
                    // What is moved away from a bound that it has passed stays beyond it.
                    Some(after) if after.parts == term.parts && (cut != Cut::Equal || after == term) => {
                        let shift = after.offset.0;
                        (now, if shift == 0.0 { Bit::FALSE } else { now.is(shift < 0.0) })
                    }
                    // A sample of the plant is on the same side as the plant.
                    Some(after) if self.is_memory(leaf) && self.is_of_plant(&after) => {
                        (self.encoder.atom(&after.plus(&Term::number(threshold), -1.0), cut), Bit::FALSE)
                    }
                    // No atom of a discrete is read while it is at one of its points.
                    _ if self.is_point(leaf, value) => (now, Bit::FALSE),
                    _ => (now, Bit::TRUE),
                };
                is_true.push(self.encoder.bits.and(*runs, value));
                is_free.push(self.encoder.bits.and(*runs, free));
            }
            written.push(self.encoder.bits.any(writes.into_iter().map(|(_, runs)| runs)));
        }
        let counts = self.will_count(&term).filter(|_| kind == Kind::Timer).unwrap_or(Bit::TRUE);
        let bits = &mut self.encoder.bits;
        is_free.push(bits.several(written.iter().copied()));
        let is_written = bits.any(written);
        is_true.push(bits.and(!is_written, now));
        let next = bits.any(is_true);
        Ok((bits.and(next, counts), bits.any(is_free)))
    }

    fn is_memory(&self, symbol: SymbolId) -> bool {
        matches!(self.encoder.symbols[symbol].symbol, Symbol::Memory(_))
    }

    fn is_of_plant(&self, term: &Term) -> bool {
        let symbols = &self.encoder.symbols;
        term.parts.iter().any(|&(symbol, _)| symbols[symbol].is_plant)
            && !symbols.leaves(term).into_iter().any(|leaf| self.is_memory(leaf))
    }

    fn is_point(&self, symbol: SymbolId, value: &Term) -> bool {
        let Symbol::Memory(held) = self.encoder.symbols[symbol].symbol else { return false };
        self.encoder
            .domains
            .get(&held)
            .is_some_and(|domain| value.constant().is_some_and(|it| domain.points.contains(&it)))
    }

    /// For the timer of a step: whether it still counts after the round. If not, its atoms are false.
    fn will_count(&mut self, timer: &Term) -> Option<Bit> {
        let activity = *self.encoder.activities.get(&self.encoder.timed_step(timer)?)?;
        let steps = self.encoder.bits.support([activity]).into_iter().map(|latch| {
            let Meaning::Step(step) = self.encoder.latches[latch.index()].meaning else { return None };
            Some(self.will_be_active(step.index()))
        });
        let steps: Vec<Bit> = steps.collect::<Option<_>>()?;
        Some(self.encoder.bits.any(steps))
    }
}
