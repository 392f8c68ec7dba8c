//! Runs the machine with real clocks and real values, against a plant that is scripted or random.
//!
//! The sets of states know neither how timers compare nor what a counter holds beyond its thresholds, so they may hold
//! too much. What a run shows is therefore what counts as having happened.

use fastrand::Rng;

use super::bits::LatchId;
use super::encode::Kind;
use super::system::{System, Timer};
use super::terms::SymbolId;

/// The most firing rounds in a row, or instants in one wait, that a script is followed through.
const PATIENCE: usize = 2_000;
/// The nodes that the random runs of one question may evaluate.
const EFFORT: usize = 20_000_000;
/// The most latches in all states of a run.
const MOST_BITS: usize = 30_000_000;

#[derive(Clone)]
pub struct Point {
    pub state: Vec<bool>,
    pub time: f64,
    /// Whether the plant was consulted since the point before. If not, a firing round led here.
    pub is_consulted: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mood {
    Busy,
    Resting,
    Settled,
}

/// Why a run goes no further.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    Arrived,
    Stuck,
}

pub struct Run<'r, 'a> {
    system: &'r System<'a>,
    goal: &'r dyn Fn(&[bool]) -> bool,
    pub points: Vec<Point>,
    state: Vec<bool>,
    /// Of every node, in the present state.
    values: Vec<bool>,
    /// Of every symbol. NaN if the plant has decided it.
    numbers: Vec<f64>,
}

impl<'r, 'a> Run<'r, 'a> {
    /// The run ends in the first state for which `goal` is true.
    pub fn new(system: &'r System<'a>, goal: &'r dyn Fn(&[bool]) -> bool) -> Self {
        let numbers = (0..system.machine.encoder.symbols.count()).map(|k| system.start_value(SymbolId::new(k)));
        let state = system.latches().map(|latch| system.start_of(latch).unwrap_or(false)).collect();
        Self { system, goal, points: Vec::new(), state, values: Vec::new(), numbers: numbers.collect() }
    }

    /// Lets the plant do what it does along a path of states, and waits for the timers that the path needs.
    pub fn follow(&mut self, path: &[Vec<bool>]) -> Result<(), Stop> {
        self.consult(&path[0])?;
        for pair in path.windows(2) {
            let [before, after] = [&pair[0], &pair[1]];
            if !after[self.system.fresh.index()] {
                if self.mood() == Mood::Busy {
                    self.fire(after)?;
                }
                continue;
            }
            let is_wait = before[self.system.fresh.index()];
            self.settle(is_wait)?;
            for _ in 0..PATIENCE {
                let has_passed = |atom: &LatchId| after[atom.index()] && !before[atom.index()];
                let awaited =
                    self.deadlines().filter(|(atom, _)| has_passed(atom)).map(|(_, time)| time).reduce(f64::max);
                let (Some(awaited), Some(next)) = (awaited, self.next_deadline()) else { break };
                self.numbers[0] = next;
                if has_come(awaited, next) {
                    break;
                }
                self.consult(&self.without_ticks())?;
                self.settle(true)?;
            }
            self.consult(after)?;
        }
        self.settle(true)
    }

    /// Goes on for this many moves against a plant that changes at random.
    pub fn wander(&mut self, moves: usize, rng: &mut Rng) -> Result<(), Stop> {
        let encoder = &self.system.machine.encoder;
        let [mut unrest, mut haste] = [0.0; 2];
        for count in 0..moves {
            // Some failures need a plant that keeps still, and others one that is quick.
            if count % 256 == 0 {
                [unrest, haste] = [(); 2].map(|()| [0.02, 0.1, 0.3, 0.7][rng.usize(..4)]);
            }
            let mut wish = self.state.clone();
            for quantity in &encoder.quantities {
                if self.points.is_empty() || rng.f64() < unrest {
                    let mut cells = quantity.cells();
                    let cell = cells.nth(rng.usize(..cells.len())).into_iter().flatten();
                    cell.for_each(|(atom, value)| wish[atom.index()] = value);
                }
            }
            self.system.latches().filter(|&it| encoder.is_tick(it)).for_each(|tick| wish[tick.index()] = rng.bool());
            let mood = (!self.points.is_empty()).then(|| self.mood());
            if mood == Some(Mood::Busy) {
                self.fire(&wish)?;
                continue;
            }
            if mood == Some(Mood::Settled)
                && let Some(next) = self.next_deadline()
            {
                let now = self.numbers[0];
                self.numbers[0] =
                    if rng.f64() < haste { now + (next - now) * f64::from(rng.u8(..4)) / 4.0 } else { next };
            }
            self.consult(&wish)?;
        }
        Ok(())
    }

    /// Goes on from where the run has arrived, with the plant held still, until a state comes again.
    pub fn go_round(&mut self) {
        let first = self.points.len() - 1;
        for _ in 0..PATIENCE {
            let wish = self.state.clone();
            let moved = if self.mood() == Mood::Busy { self.fire(&wish) } else { self.consult(&wish) };
            if moved == Err(Stop::Stuck) || self.points[first..].iter().rev().skip(1).any(|it| it.state == self.state) {
                return;
            }
        }
    }

    fn mood(&self) -> Mood {
        match self.system.signs.stirs.iter().any(|bit| bit.within(&self.values)) {
            true => Mood::Busy,
            false if self.state[self.system.fresh.index()] => Mood::Settled,
            false => Mood::Resting,
        }
    }

    fn without_ticks(&self) -> Vec<bool> {
        let encoder = &self.system.machine.encoder;
        self.system.latches().map(|latch| self.state[latch.index()] && !encoder.is_tick(latch)).collect()
    }

    /// Fires until the state rests, or `fully` until it has settled.
    fn settle(&mut self, fully: bool) -> Result<(), Stop> {
        for _ in 0..PATIENCE {
            match self.mood() {
                Mood::Busy => self.fire(&self.state.clone())?,
                Mood::Resting if fully => self.consult(&self.state.clone())?,
                _ => return Ok(()),
            }
        }
        Err(Stop::Stuck)
    }

    /// When a timer reaches a threshold. NaN if the plant has set it.
    fn deadline(&self, timer: &Timer, atom: LatchId) -> f64 {
        let encoder = &self.system.machine.encoder;
        let quantity = &encoder.quantities[timer.quantity];
        let threshold = quantity.atoms.iter().find(|it| it.latch == atom).map_or(f64::NAN, |atom| atom.threshold);
        let at_zero = |leaf: SymbolId| if leaf == SymbolId::TIME { 0.0 } else { self.numbers[leaf.index()] };
        threshold - encoder.symbols.evaluate(&quantity.term, &at_zero)
    }

    /// The next atom of each timer that runs, and when it turns true.
    fn deadlines(&self) -> impl Iterator<Item = (LatchId, f64)> {
        let running = self.system.signs.timers.iter().filter(|timer| timer.is_running.within(&self.values));
        running.filter_map(|timer| {
            let next = *timer.atoms.iter().find(|atom| !self.state[atom.index()])?;
            Some((next, self.deadline(timer, next)))
        })
    }

    fn next_deadline(&self) -> Option<f64> {
        self.deadlines().map(|(_, time)| time).filter(|time| time.is_finite()).reduce(f64::min)
    }

    /// The plant takes the values that it has in `wish`, as far as its promises allow.
    fn consult(&mut self, wish: &[bool]) -> Result<(), Stop> {
        let System { machine, sets, valid, fresh, starting, paused, .. } = self.system;
        let is_new_instant = !self.points.is_empty() && self.mood() == Mood::Settled;
        if is_new_instant {
            let now = self.numbers[0];
            let is_due = |&(atom, time): &(LatchId, f64)| has_come(time, now) || (time.is_nan() && wish[atom.index()]);
            let due: Vec<_> = self.deadlines().filter(is_due).collect();
            due.into_iter().for_each(|(atom, _)| self.state[atom.index()] = true);
            self.state[starting.index()] = false;
        }
        for latch in self.system.latches() {
            if machine.encoder.is_plant(latch) || (is_new_instant && machine.encoder.is_tick(latch)) {
                self.state[latch.index()] = wish[latch.index()];
            }
        }
        (self.state[fresh.index()], self.state[paused.index()]) = (true, false);
        if !sets.approach(valid, &mut self.state, |latch| machine.encoder.is_plant(latch)) {
            return Err(Stop::Stuck);
        }
        self.arrive(true)
    }

    /// An atom that is left free is as in `wish` if it is the plant's, and else needs a number to decide it.
    fn fire(&mut self, wish: &[bool]) -> Result<(), Stop> {
        let System { machine, signs, sets, valid, fresh, .. } = self.system;
        if signs.conflicts.iter().any(|conflict| conflict.within(&self.values)) {
            return Err(Stop::Stuck);
        }
        let (encoder, before) = (&machine.encoder, self.numbers.clone());
        for (symbol, writes) in machine.writes.iter().filter(|(symbol, _)| !encoder.symbols[**symbol].is_plant) {
            if let Some((term, _)) = writes.iter().find(|(_, runs)| runs.within(&self.values)) {
                self.numbers[symbol.index()] = encoder.symbols.evaluate(term, &|leaf| before[leaf.index()]);
            }
        }
        let mut is_open = vec![false; self.state.len()];
        self.state = encoder.latches.iter().map(|latch| latch.next.within(&self.values)).collect();
        self.state[fresh.index()] = false;
        for quantity in &encoder.quantities {
            for atom in
                quantity.atoms.iter().filter(|atom| encoder.latches[atom.latch.index()].free.within(&self.values))
            {
                let value = encoder.symbols.evaluate(&quantity.term, &|leaf| self.numbers[leaf.index()]);
                let place = atom.latch.index();
                is_open[place] = quantity.kind == Kind::Plant;
                if value.is_nan() && !is_open[place] {
                    return Err(Stop::Stuck);
                }
                self.state[place] = if is_open[place] { wish[place] } else { atom.cut.holds(value, atom.threshold) };
            }
        }
        if !sets.approach(valid, &mut self.state, |latch| is_open[latch.index()]) {
            return Err(Stop::Stuck);
        }
        self.arrive(false)
    }

    fn arrive(&mut self, is_consulted: bool) -> Result<(), Stop> {
        self.values = self.system.machine.encoder.bits.evaluate(&self.state);
        self.points.push(Point { state: self.state.clone(), time: self.numbers[0], is_consulted });
        match (self.goal)(&self.state) {
            true => Err(Stop::Arrived),
            false if self.points.len() * self.state.len() > MOST_BITS => Err(Stop::Stuck),
            false => Ok(()),
        }
    }
}

fn has_come(deadline: f64, now: f64) -> bool {
    deadline <= now * (1.0 + 64.0 * f64::EPSILON)
}

/// For the random runs of one question.
pub fn affordable_moves(system: &System) -> usize {
    EFFORT / (system.machine.encoder.bits.nodes.len() + 300)
}

/// The first to arrive of some seeded runs, which grow longer.
pub fn search<'r, 'a>(system: &'r System<'a>, goal: &'r dyn Fn(&[bool]) -> bool) -> Option<Run<'r, 'a>> {
    let (mut rng, mut left) = (Rng::with_seed(1), affordable_moves(system));
    for attempt in 0_usize.. {
        let moves = (32 << (attempt / 4).min(20)).min(left);
        if moves == 0 {
            break;
        }
        let mut run = Run::new(system, goal);
        if run.wander(moves, &mut rng) == Err(Stop::Arrived) {
            return Some(run);
        }
        left = left.saturating_sub(run.points.len().max(8));
    }
    None
}
