//! Finds all states that can be reached, in order of the number of rounds in which transitions fire on the way.

use super::bits::LatchId;
use super::sets::{Bounded, Move, Set};
use super::system::{Moves, System};

/// The most nodes of all layers together.
const MOST_NODES: usize = 20_000_000;

/// Some states, by what happens next. Those whose writes conflict end a run, and are only in `all`.
#[derive(Clone)]
pub struct States {
    pub all: Set,
    pub busy: Set,
    pub resting: Set,
    pub settled: Set,
}

struct Layer {
    states: States,
    firings: usize,
}

pub struct Space<'s, 'a> {
    pub system: &'s System<'a>,
    pub moves: Moves,
    /// Each state of a layer follows from one of an earlier layer.
    layers: Vec<Layer>,
    pub reached: States,
    /// If not, the work ran out, and more states may be reachable.
    pub is_complete: bool,
}

impl<'s, 'a> Space<'s, 'a> {
    /// `allowance` is for the work that follows the search.
    pub fn new(system: &'s System<'a>, allowance: usize) -> Bounded<Self> {
        let none = || system.sets.constant(false);
        let reached = States { all: none(), busy: none(), resting: none(), settled: none() };
        let mut space = Self { system, moves: system.moves()?, layers: Vec::new(), reached, is_complete: false };
        space.is_complete = space.search().is_ok_and(|is_complete| is_complete);
        system.sets.allow(allowance);
        space.reached = space.classify(space.reached.all.clone())?;
        Ok(space)
    }

    fn classify(&self, all: Set) -> Bounded<States> {
        let sets = &self.system.sets;
        let idle = sets.all(&all, &self.moves.is_idle)?;
        let settled = sets.and(&idle, &sets.cube([(self.system.fresh, true)]))?;
        let busy = sets.all(&sets.minus(&all, &idle)?, &self.moves.is_sound)?;
        Ok(States { resting: sets.minus(&idle, &settled)?, all, busy, settled })
    }

    /// Says whether it got to the end.
    fn search(&mut self) -> Bounded<bool> {
        let (sets, moves, valid) = (&self.system.sets, &self.moves, &self.system.valid);
        let (mut frontier, mut firing) = (moves.start.clone(), sets.constant(false));
        let (mut firings, mut nodes) = (0, 0);
        while nodes < MOST_NODES {
            frontier = sets.minus(&sets.and(&frontier, valid)?, &self.reached.all)?;
            if frontier.is_false() {
                if firing.is_false() {
                    return Ok(true);
                }
                frontier = sets.successors(&std::mem::replace(&mut firing, sets.constant(false)), &moves.fire)?;
                firings += 1;
                continue;
            }
            let states = self.classify(frontier)?;
            self.reached.all = sets.or(&self.reached.all, &states.all)?;
            nodes += states.all.size() + states.busy.size() + states.resting.size() + states.settled.size();
            self.layers.push(Layer { states: states.clone(), firings });
            let silent = sets.all(&states.busy, &moves.is_silent)?;
            firing = sets.or(&firing, &sets.minus(&states.busy, &silent)?)?;
            frontier = sets.successors(&silent, &moves.fire)?;
            frontier = sets.or(&frontier, &sets.successors(&states.resting, &moves.answer)?)?;
            frontier = sets.or(&frontier, &sets.successors(&states.settled, &moves.wait)?)?;
        }
        Ok(false)
    }

    /// The states of `from` that the move can take into `to`.
    pub fn leading(&self, from: &Set, by: &Move, to: &Set) -> Bounded {
        let sets = &self.system.sets;
        if from.is_false() { Ok(from.clone()) } else { sets.and(from, &sets.predecessors(to, by)?) }
    }

    /// The states of `from` that have a successor in `to`.
    pub fn before(&self, from: &States, to: &Set) -> Bounded {
        let (sets, moves) = (&self.system.sets, &self.moves);
        let [fire, answer, wait] =
            [(&from.busy, &moves.fire), (&from.resting, &moves.answer), (&from.settled, &moves.wait)]
                .map(|(from, by)| self.leading(from, by, to));
        sets.or(&sets.or(&fire?, &answer?)?, &wait?)
    }

    /// The states from the start into `target`, which has been reached, with the fewest rounds of firing, and the
    /// number of those.
    pub fn path(&self, target: &Set) -> Bounded<(Vec<Vec<bool>>, usize)> {
        let (sets, moves) = (&self.system.sets, &self.moves);
        let mut state = vec![false; self.system.machine.encoder.latches.len()];
        let mut index = self.earliest(0, &mut state, |layer| sets.and(&layer.all, target))?;
        let (mut path, firings) = (vec![state.clone()], self.layers[index].firings);
        while index > 0 {
            let here = sets.cube((0..).map(LatchId).zip(state.iter().copied()));
            let [fire, answer, wait] = [&moves.fire, &moves.answer, &moves.wait].map(|by| sets.predecessors(&here, by));
            let (fire, answer, wait) = (fire?, answer?, wait?);
            let first = self.layers.partition_point(|layer| layer.firings + 1 < self.layers[index].firings);
            index = self.earliest(first, &mut state, |layer| {
                let within_instant = sets.or(&sets.and(&layer.busy, &fire)?, &sets.and(&layer.resting, &answer)?)?;
                sets.or(&within_instant, &sets.and(&layer.settled, &wait)?)
            })?;
            path.push(state.clone());
        }
        path.reverse();
        Ok((path, firings))
    }

    /// The first layer from `first` on in which `pick` finds states. `state` becomes one of them that is like it.
    fn earliest(&self, first: usize, state: &mut [bool], pick: impl Fn(&States) -> Bounded) -> Bounded<usize> {
        for (index, layer) in self.layers.iter().enumerate().skip(first) {
            if self.system.sets.approach(&pick(&layer.states)?, state, |_| true) {
                return Ok(index);
            }
        }
        unreachable!("a state that was reached is in a layer, and so is one before it")
    }
}
