//! Turns to integrating the loops' unknowns with the states, when the states alone cannot give them.
//!
//! A shut valve or a blocking diode pins the flow of an inertia, whatever the effort across it. The equations then
//! have no inverse, though the model is sound. From there on the run takes implicit steps in both together.

use halfarrow_solve::nonlinear::Effort;
use halfarrow_solve::ode::{Implicit, ImplicitStep};
use halfarrow_syntax::Diagnostic;

use crate::fault::{Failure, short};
use crate::mode::{Mode, Recipe};
use crate::plant::Plant;
use crate::uneven;

/// The lengths, as shares of the run, of the vanishing steps that find the states and then the other unknowns. The
/// second divides the first one's rounding error, so it cannot be as short.
const VANISHING: [f64; 2] = [1e-14, 1e-9];
/// A state is pinned if moving it by the first, or by its tolerance, moves a loop's unknown by more than the second.
const PROBE: f64 = 1e-9;
const TOUCHY: f64 = 1e-3;
const MOST_ROUNDS: usize = 50;

impl Plant<'_> {
    /// Whether anything is solved by an inversion that could fail.
    pub fn can_couple(&self) -> bool {
        let program = &self.mode.program;
        let is_plain = !self.mode.recipe.is_coupled && self.mode.recipe.surfaces.is_empty();
        self.setup.may_couple && is_plain && program.known > 0 && program.vars.len() > program.known
    }

    /// Whether some of these states are pinned at zero by a law that they then say nothing about.
    pub fn is_pinned(&mut self, time: f64, states: &[f64]) -> bool {
        if !self.mode.has_nonlinear_loops {
            return false;
        }
        let probes = self.mode.atol.iter().map(|atol| atol * (PROBE / self.setup.atol).max(1.0));
        let near_zero = states.iter().zip(probes).enumerate().filter(|(_, (state, probe))| state.abs() < 100.0 * probe);
        let moves: Vec<(usize, f64)> = near_zero.map(|(k, (_, probe))| (k, probe * uneven(k))).collect();
        let Mode { kernel, routines, .. } = &mut *self.mode;
        if !moves.is_empty() {
            kernel.set_time(time);
            kernel.known_mut().copy_from_slice(states);
        }
        !moves.is_empty() && kernel.is_touchy(&routines.rates, &self.lookups, &moves, TOUCHY)
    }

    pub fn is_pinned_here(&mut self) -> bool {
        self.mode.has_nonlinear_loops && {
            let states = self.mode.kernel.known().to_vec();
            self.is_pinned(self.mode.kernel.time(), &states)
        }
    }

    /// Changes to the coupled form at the kernel's point. Returns false, with the mode as it was, if that is no help.
    pub fn couple(&mut self) -> bool {
        if !self.can_couple() {
            return false;
        }
        self.mode.kernel.return_to_anchor();
        let (mut point, recipe) = (self.sparse_point(), self.mode.recipe.clone());
        point
            .iter_mut()
            .zip(self.dae.first_guess())
            .filter(|(value, _)| value.is_nan())
            .for_each(|(value, guess)| *value = guess);
        if self.enter(Recipe { is_coupled: true, ..recipe.clone() }).is_err() {
            return false;
        }
        self.take_values(&point);
        self.scale_tolerances();
        let coupled = self.settle_coupled(true).is_ok();
        if !coupled && self.enter(recipe).is_ok() {
            self.scale_tolerances();
        }
        coupled
    }

    /// Settles the held values in the coupled form, where each round needs its own vanishing step. Unless the
    /// point `is_rough`, an event that leaves the rates alone needs none.
    pub fn settle_coupled(&mut self, is_rough: bool) -> Result<(), Failure> {
        let before = self.mode.kernel.known().to_vec();
        let rates = self.mode.kernel.values(&self.mode.routines.rates, &self.lookups);
        self.settle_relations()?;
        if !is_rough && rates == self.mode.kernel.values(&self.mode.routines.rates, &self.lookups) {
            return Ok(());
        }
        let states = self.mode.recipe.choice.states.len();
        let mut step = ImplicitStep::new(self, states);
        let mut changed = std::mem::take(&mut self.mode.guards.changed);
        for _ in 0..MOST_ROUNDS {
            if !self.vanishing_step(&mut step, &before) {
                break;
            }
            self.settle_relations()?;
            if self.mode.guards.changed.is_empty() {
                self.mode.guards.changed = changed;
                return Ok(());
            }
            changed.append(&mut self.mode.guards.changed);
        }
        let unknowns = &self.mode.program.vars[states..];
        let names = halfarrow_equations::quoted_list(unknowns.iter().map(|&unknown| self.dae.path(self.flat, unknown)));
        let error = Diagnostic::error(format!("no values of {names} fit at time {}", short(self.mode.kernel.time())));
        Err(error.help("check that the laws can be met here, and that no condition undoes itself").into())
    }

    /// Moves the kernel from `before` to consistent values. Returns whether there are any.
    fn vanishing_step(&mut self, step: &mut ImplicitStep, before: &[f64]) -> bool {
        let (time, states) = (self.mode.kernel.time(), self.mode.recipe.choice.states.len());
        let [brief, longer] = VANISHING.map(|share| share * self.setup.span);
        let mut jumped = before.to_vec();
        if step.solve(self, Implicit { time, length: brief, base: before }, &mut jumped, Effort::Thorough).is_err() {
            return false;
        }
        // The first step's other unknowns may be impulses, which are no guess for what follows.
        let mut after = [&jumped[..states], &before[states..]].concat();
        let solved = step.solve(self, Implicit { time, length: longer, base: &jumped }, &mut after, Effort::Thorough);
        after[..states].copy_from_slice(&jumped[..states]);
        self.mode.kernel.known_mut().copy_from_slice(&after);
        solved.is_ok()
    }
}
