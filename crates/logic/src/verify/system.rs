//! The moves from state to state.
//!
//! A state in which a firing round changes something is *busy*. Any other is *resting* if the plant has not seen it
//! yet, and else *settled*. Only from a settled state does time pass, and then each timer may pass its next threshold.

use super::bits::{Bit, LatchId};
use super::domains::start;
use super::encode::{Cut, Kind, Meaning, Quantity};
use super::machine::Machine;
use super::order::order;
use super::sets::{Bounded, Move, Set, Sets};
use super::terms::{Symbol, SymbolId, Term};

pub struct Timer {
    /// The latches of its atoms, by rising threshold.
    pub atoms: Vec<LatchId>,
    /// Whether it counts at all.
    pub counts: Bit,
    /// Whether it counts and has a threshold ahead.
    pub is_running: Bit,
    pub quantity: usize,
}

/// The bits that say what a state does.
pub struct Signs {
    pub timers: Vec<Timer>,
    /// Each is true if the firing round changes something, or fires.
    pub stirs: Vec<Bit>,
    /// For each of the machine's rivals, whether two of them run.
    pub conflicts: Vec<Bit>,
    /// The round loses track of a value that the plant does not decide.
    pub guesses: Bit,
    /// The round leaves any latch free.
    pub is_loose: Bit,
    pub timers_race: Bit,
}

impl Signs {
    pub fn new(machine: &mut Machine) -> Self {
        let mut timers = Vec::new();
        let encoder = &mut machine.encoder;
        for index in 0..encoder.quantities.len() {
            let Quantity { term, kind: Kind::Timer, atoms } = &encoder.quantities[index] else { continue };
            let mut atoms = atoms.clone();
            atoms.sort_by(|a, b| a.threshold.total_cmp(&b.threshold));
            let Some(last) = atoms.last() else { continue };
            let activity = encoder.timed_step(term).and_then(|step| encoder.activities.get(&step));
            let counts = activity.copied().unwrap_or(Bit::TRUE);
            let is_running = encoder.bits.and(counts, !encoder.latches[last.latch.index()].now);
            timers.push(Timer {
                atoms: atoms.iter().map(|atom| atom.latch).collect(),
                counts,
                is_running,
                quantity: index,
            });
        }
        let (mut stirs, mut guesses) = (Vec::new(), Vec::new());
        for latch in order(machine) {
            let encoder = &mut machine.encoder;
            let (is_plant, latch) = (encoder.is_plant(latch), &encoder.latches[latch.index()]);
            if let Meaning::Step(step) = latch.meaning {
                // A step changes only if a transition fires, or at the start.
                stirs.extend(machine.rules.steps[step.index()].exits.iter().map(|&k| machine.transitions[k].fires));
            } else {
                stirs.extend([!encoder.bits.same(latch.now, latch.next), latch.free]);
            }
            guesses.extend((!is_plant).then_some(latch.free));
        }
        let (bits, latches) = (&mut machine.encoder.bits, &machine.encoder.latches);
        let conflicts: Vec<Bit> = machine.rivals.iter().map(|it| bits.several(it.iter().map(|it| it.1))).collect();
        stirs.extend(machine.whens.values());
        let mut seen = rustc_hash::FxHashSet::from_iter([Bit::FALSE]);
        stirs.retain(|&bit| seen.insert(bit));
        Self {
            guesses: bits.any(guesses),
            is_loose: bits.any(latches.iter().map(|latch| latch.free)),
            timers_race: bits.several(timers.iter().map(|timer| timer.is_running)),
            timers,
            stirs,
            conflicts,
        }
    }
}

pub struct System<'a> {
    pub machine: Machine<'a>,
    pub signs: Signs,
    pub sets: Sets,
    /// The atoms of each quantity agree with each other.
    consistent: Set,
    /// They do, and if the plant has just been consulted, it keeps its promises.
    pub valid: Set,
    pub fresh: LatchId,
    pub starting: LatchId,
    pub paused: LatchId,
}

pub struct Moves {
    pub start: Set,
    /// From a busy state: a firing round.
    pub fire: Move,
    /// From a resting state: the plant answers.
    pub answer: Move,
    /// From a resting state: the plant stays as it is.
    pub repeat: Move,
    /// From a settled state: the next instant.
    pub wait: Move,
    /// These are conjunctions. The round does nothing; it fires no transition; its writes do not conflict.
    pub is_idle: Vec<Set>,
    pub is_silent: Vec<Set>,
    pub is_sound: Vec<Set>,
}

impl<'a> System<'a> {
    pub fn new(machine: Machine<'a>, signs: Signs, allowance: usize) -> Bounded<Self> {
        let sets = Sets::new(order(&machine));
        sets.allow(allowance);
        let encoder = &machine.encoder;
        let [fresh, starting, paused, first] =
            [Meaning::Fresh, Meaning::Starting, Meaning::Paused, Meaning::First].map(|phase| encoder.id(phase));
        let mut consistent = sets.constant(true);
        for quantity in encoder.quantities.iter().filter(|quantity| quantity.atoms.len() > 1) {
            let mut cells = quantity.cells().map(|cell| sets.cube(cell));
            let any_cell = cells.try_fold(sets.constant(false), |any, cell| sets.or(&any, &cell))?;
            consistent = sets.and(&consistent, &any_cell)?;
        }
        let mut promised = sets.constant(true);
        for &promise in machine.assumptions.iter().chain(&machine.laws) {
            promised = sets.and(&promised, &sets.of(&encoder.bits, promise)?)?;
        }
        let is_consulted = sets.cube([(fresh, true), (first, false)]);
        let valid = sets.minus(&consistent, &sets.minus(&is_consulted, &promised)?)?;
        Ok(Self { machine, signs, sets, consistent, valid, fresh, starting, paused })
    }

    pub fn of(&self, bit: Bit) -> Bounded {
        self.sets.of(&self.machine.encoder.bits, bit)
    }

    pub fn latches(&self) -> impl Iterator<Item = LatchId> + use<> {
        (0..self.machine.encoder.latches.len()).map(LatchId::new)
    }

    /// The value of a memory or of time at the start, and else NaN.
    pub fn start_value(&self, symbol: SymbolId) -> f64 {
        match self.machine.encoder.symbols[symbol].symbol {
            Symbol::Time => 0.0,
            Symbol::Memory(held) => start(self.machine.encoder.flat, held),
            _ => f64::NAN,
        }
    }

    /// `None` if the plant decides it.
    pub fn start_of(&self, latch: LatchId) -> Option<bool> {
        let encoder = &self.machine.encoder;
        Some(match encoder.latches[latch.index()].meaning {
            Meaning::First | Meaning::Starting | Meaning::Fresh => true,
            Meaning::Junction(index) => start(encoder.flat, self.machine.rules.junctions[index].on) != 0.0,
            Meaning::Digit(held, digit) => {
                encoder.domains[&held].place(&Term::number(start(encoder.flat, held)))? >> digit & 1 == 1
            }
            Meaning::Atom(quantity, cut, threshold) => {
                let Quantity { term, kind, .. } = &encoder.quantities[quantity.index()];
                let value = encoder.symbols.evaluate(term, &|leaf| self.start_value(leaf));
                (*kind != Kind::Plant && !value.is_nan()).then(|| cut.holds(value, threshold.0))?
            }
            _ => false,
        })
    }

    pub fn moves(&self) -> Bounded<Moves> {
        let (sets, encoder) = (&self.sets, &self.machine.encoder);
        let becomes = |latch, value: bool| (latch, if value { sets.after(latch) } else { sets.after(latch).not() });
        let mut fire = vec![becomes(self.fresh, false)];
        for (latch, id) in encoder.latches.iter().zip(self.latches()) {
            if (latch.next, latch.free) != (latch.now, Bit::FALSE) {
                let follows = sets.same(&sets.after(id), &self.of(latch.next)?)?;
                fire.push((id, sets.or(&follows, &self.of(latch.free)?)?));
            }
        }
        let any_value = |latch| (latch, sets.constant(true));
        let plant = || self.latches().filter(|&latch| encoder.is_plant(latch)).map(any_value);
        let ticks = self.latches().filter(|&latch| encoder.is_tick(latch)).map(any_value);
        let repeat = || [becomes(self.fresh, true), becomes(self.paused, false)].into_iter();
        let wait = plant().chain(ticks).chain(self.timer_steps()?).chain([becomes(self.starting, false)]);
        let none_of =
            |bits: Vec<Bit>| sets.clusters(bits.into_iter().map(|bit| self.of(!bit)).collect::<Bounded<_>>()?);
        let start = sets.cube(self.latches().filter_map(|latch| Some((latch, self.start_of(latch)?))));
        Ok(Moves {
            start: sets.and(&start, &self.consistent)?,
            fire: sets.relation(fire)?,
            answer: sets.relation(repeat().chain(plant()).collect())?,
            repeat: sets.relation(repeat().collect())?,
            wait: sets.relation(wait.collect())?,
            is_idle: none_of(self.signs.stirs.clone())?,
            is_silent: none_of(self.machine.transitions.iter().map(|transition| transition.fires).collect())?,
            is_sound: none_of(self.signs.conflicts.clone())?,
        })
    }

    /// For each atom of a timer: it stays true, and it turns true only if it is the next of a timer that counts.
    pub fn timer_steps(&self) -> Bounded<Vec<(LatchId, Set)>> {
        let (sets, mut steps) = (&self.sets, Vec::new());
        for timer in &self.signs.timers {
            let mut is_next = self.of(timer.counts)?;
            for &atom in &timer.atoms {
                let (now, after) = (sets.cube([(atom, true)]), sets.after(atom));
                steps.push((atom, sets.or(&sets.same(&now, &after)?, &sets.and(&is_next, &after)?)?));
                is_next = now;
            }
        }
        Ok(steps)
    }
}

impl Quantity {
    /// The values of its atoms below all thresholds, and at and just above each.
    pub fn cells(&self) -> impl ExactSizeIterator<Item = impl Iterator<Item = (LatchId, bool)>> {
        (0..2 * self.atoms.len() + 1).map(move |cell| {
            let sample = self.atoms.get(cell / 2).map_or(f64::NEG_INFINITY, |atom| atom.threshold);
            let sample = if cell % 2 == 1 { sample.next_up() } else { sample };
            self.atoms.iter().map(move |atom| (atom.latch, Cut::holds(atom.cut, sample, atom.threshold)))
        })
    }
}
