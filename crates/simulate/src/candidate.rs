//! Finds the positions of the switches at an instant, by trying one *candidate* after another.
//!
//! Each gets its states from the point before the instant, so one that is only passed through leaves them untouched.
//! Its relations see the impulses that its jump would take.

use halfarrow_equations::{Capacity, Dae, Leap, Moment};
use halfarrow_expr::VarId;
use halfarrow_logic::Write;
use halfarrow_model::Test;

use crate::cycles::Cycles;
use crate::fault::{Failure, short};
use crate::just_after;
use crate::plant::Plant;
use crate::settling::Passage;

/// A jump is rounding if it is within this share of the state, or of a unit of its level,
const NEGLIGIBLE: f64 = 1e-9;
/// or if the state moves as far in this share of the time.
const BLUR: f64 = 1e-12;

impl Plant<'_> {
    /// Finds the positions of the hard switches, and settles all other relations with them.
    pub fn settle_switches(&mut self) -> Result<(), Failure> {
        self.settle_some(|_| true)
    }

    /// The same for only those whose test `may_move`.
    pub fn settle_some(&mut self, may_move: impl Fn(Test) -> bool) -> Result<(), Failure> {
        let mut cycles = Cycles::new(self.cache.hard().len());
        let mut is_first = self.passage.is_loaded && self.cache.fits(self.mode.kernel.held());
        let mut leader = None;
        if self.next_tick <= just_after(self.mode.kernel.time()) && !self.passage.is_located {
            let moved = self.settle_timers()?;
            self.passage.is_loaded &= !self.dae.can_jump;
            is_first &= moved.is_none();
            // A diode that follows a surface is not free to move.
            leader = moved.filter(|_| self.mode.recipe.surfaces.is_empty()).map(|switch| (self.cache.mark(), switch));
        }
        let mut is_foreseen = true;
        if let Some((_, switch)) = leader {
            self.cache.wake(switch).iter().for_each(|&k| flip(&mut self.mode.kernel.held_mut()[k]));
        }
        loop {
            if !self.cache.fits(self.mode.kernel.held()) {
                self.change_family()?;
            }
            self.slack.leniency = cycles.leniency().max(self.passage.leniency);
            let settled = self.settle_candidate();
            let Passage { wanted, began, .. } = &mut self.passage;
            wanted.retain(|&k| may_move(self.dae.signals.tests[k]));
            let is_diode = |k: &usize| self.dae.signals.tests[*k] == Test::Conducts;
            let kernel = &mut self.mode.kernel;
            if self.next_tick <= just_after(kernel.time()) {
                // A search and a timer have met in one instant.
                self.settle_timers()?;
                (self.passage.is_loaded, is_first) = (self.passage.is_loaded && !self.dae.can_jump, false);
                continue;
            }
            if wanted.is_empty() {
                if let Some((family, switch)) = leader.filter(|_| !is_foreseen && settled.is_ok()) {
                    let moved =
                        self.cache.hard().iter().copied().filter(|&k| is_diode(&k) && began[k] != kernel.held()[k]);
                    self.cache.learn_wake(family, switch, moved.collect());
                }
                return settled;
            }
            // What begins the instant goes first. After that, a condition must not see what the diodes would prevent.
            let is_due = |k: &usize| is_diode(k) != is_first;
            if wanted.iter().any(is_due) {
                wanted.retain(is_due);
            }
            (is_first, is_foreseen) = (false, false);
            wanted.truncate(if cycles.is_one_at_a_time() { 1 } else { usize::MAX });
            wanted.iter().for_each(|&k| flip(&mut kernel.held_mut()[k]));
            cycles.note(kernel.held()).map_err(|cycle| Failure::never_settles(self.flat, cycle, kernel.time()))?;
        }
    }

    pub fn change_family(&mut self) -> Result<(), Failure> {
        let changed = self.cache.change_family(&mut self.mode);
        changed.map_err(|failure| crate::stall::in_mode(self.flat, self.now(), self.cache.hard(), failure))?;
        self.dae = self.cache.dae();
        self.welcome();
        (self.passage.is_loaded, self.passage.is_rough) = (false, self.mode.recipe.is_coupled);
        Ok(())
    }

    /// Settles the relations with the hard switches as they are, and notes which of those should change.
    fn settle_candidate(&mut self) -> Result<(), Failure> {
        let mut cycles = Cycles::new(self.slack.of.len());
        let mut has_emptied = false;
        self.passage.wanted.clear();
        loop {
            if !self.passage.is_loaded {
                self.load()?;
            }
            let (settled, guards) = if self.passage.is_struck {
                let solver = self.cache.jump(self.passage.written().iter().map(|write| write.target));
                solver.kernel.held_mut().copy_from_slice(self.mode.kernel.held());
                let settled = solver.settle(self.flat, &self.lookups, &mut self.slack);
                self.mode.kernel.held_mut().copy_from_slice(solver.kernel.held());
                (settled, &solver.guards)
            } else if self.mode.recipe.is_coupled {
                let is_rough = std::mem::take(&mut self.passage.is_rough);
                (self.settle_coupled(is_rough), &self.mode.guards)
            } else {
                (self.settle_relations(), &self.mode.guards)
            };
            let passage = &mut self.passage;
            if std::mem::take(&mut passage.is_located) {
                passage.crossed.extend(guards.changed.iter().take(guards.changed_at_once));
            }
            let is_diode = |k: &usize| self.dae.signals.tests[*k] == Test::Conducts;
            if let Some(cycle) = settled.as_ref().err().map(|failure| &failure.cycle)
                && cycle.iter().any(is_diode)
                && !self.dae.clamps.is_empty()
                && !std::mem::replace(&mut has_emptied, true)
            {
                // A flow that a diode cannot carry must go, even if the diode is on again at once.
                cycle.iter().filter(|k| is_diode(k)).for_each(|&k| self.mode.kernel.held_mut()[k] = 0.0);
                self.empty_clamped(|k| cycle.contains(&k));
                continue;
            }
            if guards.changed.is_empty() || !self.dae.can_jump || settled.is_err() {
                passage.wanted.clone_from(&guards.wanted);
                return settled;
            }
            passage.is_loaded = false;
            let kernel = &self.mode.kernel;
            cycles.note(kernel.held()).map_err(|cycle| Failure::never_settles(self.flat, cycle, kernel.time()))?;
        }
    }

    /// Gives the kernel the states that the present candidate would have.
    fn load(&mut self) -> Result<(), Failure> {
        let Self { flat, dae, passage, lookups, mode, cache, .. } = self;
        let mut is_direct = true;
        for write in &passage.writes {
            is_direct &= dae.write_directly(flat, write.target, write.value, &mut passage.before);
        }
        (passage.is_written, passage.contradiction) = (!is_direct, None);
        (passage.is_loaded, passage.is_struck) = (true, false);
        // Beyond these, the point may be that of other equations.
        let shared = dae.shared.min(passage.before.len());
        if is_direct && dae.constrained().is_empty() {
            let before = std::mem::take(&mut passage.before);
            self.take_values(&before[..shared]);
            self.passage.before = before;
            return Ok(());
        }
        let now = Moment { time: mode.kernel.time(), held: mode.kernel.held(), tables: lookups };
        let mut after = std::mem::take(&mut passage.after);
        loop {
            let solver = cache.jump(passage.written().iter().map(|write| write.target));
            solver.go_to(now, &passage.before[..shared], passage.written().iter().map(|write| write.value));
            if let Some(failed) = solver.failed_check(lookups) {
                let failure = solver.contradiction(flat, lookups, failed, &format!("at time {}", short(now.time)));
                if !std::mem::take(&mut passage.is_written) {
                    return Err(failure);
                }
                // A switch answers with a jump, whose impulses may in turn move it. Anything else is the model's fault.
                passage.contradiction = Some(failure).filter(|_| !solver.is_switched(&failed.0));
                continue;
            }
            solver.point(lookups, &mut after);
            solver.require(flat, dae, lookups, &after, &mode.recipe.choice.states)?;
            break;
        }
        let (floor, before) = (passage.floor(self.setup.atol), &mut passage.before);
        let mut differential = dae.differential().iter();
        passage.is_struck = passage.is_written
            || passage.contradiction.is_some()
            || differential.any(|&var| is_jump(dae, var, before, &after, now.time, floor));
        if !passage.is_struck && self.slack.leniency > 1.0 {
            // Rounding keeps turning a diode on in one candidate, and off again in the next.
            dae.differential().iter().for_each(|var| before[var.index()] = after[var.index()]);
        }
        let moved = self.move_to(&after);
        self.passage.after = after;
        moved
    }

    /// Makes the candidate's jump.
    pub fn commit(&mut self) -> Result<(), Failure> {
        let Self { flat, dae, passage, mode, lookups, cache, .. } = self;
        passage.contradiction.take().map_or(Ok(()), Err)?;
        let now = Moment { time: mode.kernel.time(), held: mode.kernel.held(), tables: lookups };
        if !passage.is_written {
            let floor = passage.floor(self.setup.atol);
            let Passage { before, after, .. } = passage;
            let impulses = &cache.jump(std::iter::empty()).impulses(lookups);
            let lost = dae.account(flat, Leap { before, after, impulses }, now);
            let jumped = dae
                .differential()
                .iter()
                .filter(|&&var| dae.is_counted(flat, var) && is_jump(dae, var, before, after, now.time, floor));
            self.journal.jump(now.time, lost, jumped.map(|&var| dae.path(flat, var)));
        }
        passage.writes.clear();
        (passage.is_written, passage.is_struck, passage.has_jumped) = (false, false, true);
        let after = std::mem::replace(&mut passage.after, std::mem::take(&mut passage.before));
        self.take_values(&after);
        self.passage.before = after;
        Ok(())
    }
}

impl Passage {
    /// A storage's level may jump by this much, and be none the worse.
    fn floor(&self, atol: f64) -> f64 {
        NEGLIGIBLE.min(atol).max(100.0 * self.overshoot)
    }

    /// The writes that the jump must solve for.
    fn written(&self) -> &[Write] {
        if self.is_written { &self.writes } else { &[] }
    }
}

pub(crate) fn flip(position: &mut f64) {
    *position = 1.0 - *position;
}

/// Whether a state changes by more than the error of finding the instant.
fn is_jump(dae: &Dae, var: VarId, before: &[f64], after: &[f64], time: f64, floor: f64) -> bool {
    let (old, new, rate) = (before[var.index()], after[var.index()], before[dae.rate(var).index()]);
    old != new && {
        let unit = if let Capacity::Constant(capacity) = dae.capacity(var) { capacity.abs() } else { 0.0 };
        let blur = if rate.is_finite() { BLUR * time * rate.abs() } else { 0.0 };
        (new - old).abs() > NEGLIGIBLE * old.abs() + floor * unit + blur
    }
}
