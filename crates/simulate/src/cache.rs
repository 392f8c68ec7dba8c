//! Has a mode compiled when it is first met, and keeps the most recently used ones within a bound on their memory.

use std::rc::Rc;

use halfarrow_equations::Dae;
use halfarrow_expr::VarId;
use rustc_hash::FxHashMap;

use crate::compiler::Compiler;
use crate::fault::Failure;
use crate::instant::InstantSolver;
use crate::mode::{Mode, Recipe};

/// All that is cached stays within about this many bytes, unless one family alone takes more.
const MOST_BYTES: usize = 256 << 20;
const MOST_MODES_IN_A_FAMILY: usize = 32;

/// A bit for each hard switch that is on.
type Positions = Vec<u64>;

/// All that is compiled for one position of the hard switches.
struct Family {
    positions: Positions,
    dae: Rc<Dae>,
    /// The most recently used last. The plant's own is not among them.
    #[expect(clippy::vec_box, reason = "a mode is large, and changes places at every event")]
    modes: Vec<Box<Mode>>,
    /// One for each set of written variables.
    jumps: Vec<(Vec<VarId>, InstantSolver)>,
    /// For a switch that has moved from here, the diodes that moved in its wake the last time.
    wakes: Vec<(usize, Vec<usize>)>,
    last_use: u64,
}

impl Family {
    fn bytes(&self) -> usize {
        let modes: usize = self.modes.iter().map(|mode| mode.bytes()).sum();
        self.dae.bytes() + modes + self.jumps.iter().map(|(_, solver)| solver.bytes()).sum::<usize>()
    }
}

pub(crate) struct Cache<'a> {
    pub compiler: Compiler<'a>,
    families: Vec<Family>,
    places: FxHashMap<Positions, usize>,
    /// The family of the plant's mode.
    present: usize,
    wanted: Positions,
    uses: u64,
    most_bytes: usize,
}

impl<'a> Cache<'a> {
    pub fn new(compiler: Compiler<'a>) -> Self {
        let (families, places, wanted) = Default::default();
        Self { compiler, families, places, present: 0, wanted, uses: 0, most_bytes: MOST_BYTES }
    }

    /// The relations whose values decide the equations.
    #[inline]
    pub fn hard(&self) -> &[usize] {
        &self.compiler.hard
    }

    pub fn dae(&self) -> Rc<Dae> {
        self.families[self.present].dae.clone()
    }

    /// Whether the present equations are those for these held values.
    #[inline]
    pub fn fits(&self, held: &[f64]) -> bool {
        let positions = &self.families[self.present].positions;
        self.compiler.hard.chunks(64).zip(positions).all(|(relations, &present)| word(relations, held) == present)
    }

    /// The first mode of all.
    pub fn first(&mut self, held: &[f64], is_coupled: bool) -> Result<Box<Mode>, Failure> {
        let dae = self.compiler.derive(held, self.compiler.depth)?;
        let mode = self.compiler.usual_mode(&dae, is_coupled)?;
        self.present = self.add_family(held, dae);
        Ok(mode)
    }

    /// Puts in the place of `mode` one for the switches in `held`, on the same surfaces. On failure all stays as it is.
    pub fn change_family(&mut self, mode: &mut Box<Mode>) -> Result<(), Failure> {
        let (held, surfaces) = (mode.kernel.held(), &mode.recipe.surfaces);
        self.want(held);
        let hard = self.compiler.hard.len();
        let (place, mut next) = match self.places.get(&self.wanted) {
            Some(&place) => (place, self.take(place, |recipe| !recipe.is_coupled && recipe.surfaces == *surfaces)),
            None => {
                let (dae, first) = self.compiler.timed(|compiler| compiler.derive_and_compile(held))?;
                if self.compiler.hard.len() != hard {
                    // The positions of the others now mean something else.
                    self.families.swap(0, self.present);
                    self.families.truncate(1);
                    (self.present, self.families[0].positions) = (0, Positions::new());
                    self.places.clear();
                }
                (self.add_family(held, dae), Some(first).filter(|_| surfaces.is_empty()))
            }
        };
        if next.is_none() {
            next = self.take(place, |recipe| recipe.surfaces == *surfaces);
        }
        let next = match next {
            Some(next) => next,
            None => {
                let dae = self.families[place].dae.clone();
                let choice = dae.choose_states(self.compiler.flat).map_err(Failure::singular)?;
                let recipe = Recipe { choice, is_coupled: false, surfaces: surfaces.clone() };
                self.compiler.timed(|compiler| compiler.compile(&dae, recipe, held))?
            }
        };
        self.replace(mode, next, place);
        Ok(())
    }

    /// Puts in the place of `mode` another of its family. On failure all stays as it is.
    pub fn change_recipe(&mut self, mode: &mut Box<Mode>, recipe: Recipe) -> Result<(), Failure> {
        let is_wanted = |its: &Recipe| {
            (&its.choice.states, its.is_coupled, &its.surfaces)
                == (&recipe.choice.states, recipe.is_coupled, &recipe.surfaces)
        };
        let next = match self.take(self.present, is_wanted) {
            Some(next) => next,
            None => self
                .compiler
                .timed(|compiler| compiler.compile(&self.families[self.present].dae, recipe, mode.kernel.held()))?,
        };
        self.replace(mode, next, self.present);
        Ok(())
    }

    /// The present family's solver for a jump in which these variables are written.
    pub fn jump(&mut self, written: impl Iterator<Item = VarId> + Clone) -> &mut InstantSolver {
        let jumps = &self.families[self.present].jumps;
        let place = jumps.iter().position(|(its, _)| its.iter().copied().eq(written.clone())).unwrap_or_else(|| {
            let (dae, written) = (self.dae(), written.collect::<Vec<_>>());
            let solver = self.compiler.timed(|compiler| compiler.jump(&dae, &written));
            let jumps = &mut self.families[self.present].jumps;
            if jumps.len() == MOST_MODES_IN_A_FAMILY {
                jumps.remove(0);
            }
            jumps.push((written, solver));
            jumps.len() - 1
        });
        &mut self.families[self.present].jumps[place].1
    }

    /// Stands for the present family, until any other is compiled.
    pub fn mark(&self) -> (usize, u64) {
        (self.present, self.compiler.compiled)
    }

    /// The diodes that are likely to move with a switch. Trying them at once saves passing through other modes.
    #[inline]
    pub fn wake(&self, switch: usize) -> &[usize] {
        let wakes = &self.families[self.present].wakes;
        wakes.iter().find(|(its, _)| *its == switch).map_or(&[], |(_, diodes)| diodes)
    }

    pub fn learn_wake(&mut self, (family, compiled): (usize, u64), switch: usize, diodes: Vec<usize>) {
        if compiled == self.compiler.compiled {
            let wakes = &mut self.families[family].wakes;
            wakes.retain(|(its, _)| *its != switch);
            wakes.push((switch, diodes));
        }
    }

    fn want(&mut self, held: &[f64]) {
        self.wanted.clear();
        self.wanted.extend(self.compiler.hard.chunks(64).map(|relations| word(relations, held)));
    }

    fn take(&mut self, place: usize, is_wanted: impl Fn(&Recipe) -> bool) -> Option<Box<Mode>> {
        let modes = &mut self.families[place].modes;
        modes.iter().rposition(|mode| is_wanted(&mode.recipe)).map(|index| modes.remove(index))
    }

    /// `next` takes over at the same time and with the same held values.
    fn replace(&mut self, mode: &mut Box<Mode>, mut next: Box<Mode>, place: usize) {
        next.kernel.set_time(mode.kernel.time());
        next.kernel.held_mut().copy_from_slice(mode.kernel.held());
        let is_new = next.atol.is_empty();
        let family = &mut self.families[std::mem::replace(&mut self.present, place)];
        if family.modes.len() == MOST_MODES_IN_A_FAMILY {
            family.modes.remove(0);
        }
        family.modes.push(std::mem::replace(mode, next));
        self.uses += 1;
        family.last_use = self.uses;
        if is_new && self.compiler.compiled.is_multiple_of(1 + self.families.len() as u64 / 64) {
            self.evict();
        }
    }

    fn evict(&mut self) {
        let mut bytes: usize = self.families.iter().map(Family::bytes).sum();
        while bytes > self.most_bytes {
            let others = (0..self.families.len()).filter(|&place| place != self.present);
            let Some(oldest) = others.min_by_key(|&place| self.families[place].last_use) else { break };
            let gone = self.families.swap_remove(oldest);
            bytes -= gone.bytes();
            self.places.remove(&gone.positions);
            if let Some(moved) = self.families.get(oldest) {
                self.places.entry(moved.positions.clone()).and_modify(|place| *place = oldest);
                self.present = if self.present == self.families.len() { oldest } else { self.present };
            }
        }
    }

    fn add_family(&mut self, held: &[f64], dae: Dae) -> usize {
        self.want(held);
        let positions = self.wanted.clone();
        self.places.insert(positions.clone(), self.families.len());
        self.families.push(Family {
            positions,
            dae: Rc::new(dae),
            modes: Vec::new(),
            jumps: Vec::new(),
            wakes: Vec::new(),
            last_use: self.uses,
        });
        self.families.len() - 1
    }
}

#[inline]
fn word(relations: &[usize], held: &[f64]) -> u64 {
    relations.iter().fold(0, |word, &k| word << 1 | u64::from(held[k] != 0.0))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plant::{Plant, Setup};

    /// Visits all 32 positions of five hard switches twice, and returns how many modes that compiled, and the bytes kept.
    fn tour(most_bytes: usize) -> (u64, usize) {
        let flat =
            halfarrow_model::flatten_text("for k in 1..5 { Se:u[k](1) -> 1:j[k](on = false) -> I:l[k](1) }").unwrap();
        let evaluator = halfarrow_expr::Evaluator::Auto;
        let setup = Setup {
            rtol: 1e-6,
            atol: 1e-9,
            span: 1.0,
            evaluator,
            may_couple: true,
            logs_events: false,
            keeps_point: false,
        };
        let Ok(mut plant) = Plant::new(&flat, &[], setup) else { panic!("it does not start") };
        plant.cache.most_bytes = most_bytes;
        for positions in (1..32).chain(0..32) {
            for (bit, switch) in flat.switches.iter().enumerate() {
                plant.mode.kernel.held_mut()[switch.on.index()] = f64::from(positions >> bit & 1);
            }
            assert!(plant.change_family().is_ok() && plant.cache.fits(plant.mode.kernel.held()));
            assert_eq!(plant.mode.program.known, i32::count_ones(positions) as usize);
        }
        (plant.cache.compiler.compiled, plant.cache.families.iter().map(Family::bytes).sum())
    }

    #[test]
    fn modes_are_kept_within_the_bound_and_compiled_again_when_they_are_gone() {
        let (compiled, bytes) = tour(MOST_BYTES);
        assert_eq!(compiled, 32);
        let (compiled, kept) = tour(bytes / 4);
        assert!(compiled == 64 && kept <= bytes / 4, "{compiled} modes, {kept} of {bytes} bytes");
    }
}
