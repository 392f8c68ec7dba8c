//! A compiled model at a point in time, and how it changes from one mode to another.

use std::rc::Rc;

use halfarrow_equations::{Capacity, Dae, Moment};
use halfarrow_expr::Evaluator;
use halfarrow_logic::Logic;
use halfarrow_model::Flat;
use halfarrow_solve::nonlinear::Effort;

use crate::cache::Cache;
use crate::candidate::flip;
use crate::chatter::Chatter;
use crate::fault::{Failure, Fault};
use crate::guards::Slack;
use crate::journal::Journal;
use crate::mode::{Mode, Recipe};
use crate::settling::Passage;
use crate::sliding::Trials;
use crate::tables::Lookups;
use crate::{DEFAULT_ATOL_SHARE, Method, Settings};

/// The choice of states is repeated when one of the constraints' slopes has changed by this fraction.
const SLOPE_CHANGE: f64 = 0.1;
/// The share of the relative tolerance to which loops are solved at trial points.
const LOOP_SHARE: f64 = 1e-4;

#[derive(Clone, Copy)]
pub(crate) struct Setup {
    pub rtol: f64,
    pub atol: f64,
    /// The length of the run.
    pub span: f64,
    pub evaluator: Evaluator,
    /// Whether the method may take implicit steps, and so turn to the coupled form.
    pub may_couple: bool,
    pub logs_events: bool,
    /// Whether every unknown must be at hand, for a snapshot.
    pub keeps_point: bool,
    /// Whether what is compiled is to serve other values of the parameters later.
    pub is_kept: bool,
}

impl Setup {
    pub fn new(settings: &Settings, logs_events: bool) -> Self {
        Self {
            rtol: settings.rtol,
            atol: settings.atol.unwrap_or(DEFAULT_ATOL_SHARE * settings.rtol),
            span: if settings.stop > 0.0 { settings.stop } else { settings.interval },
            evaluator: settings.evaluator,
            may_couple: matches!(settings.method, Method::Auto | Method::Bdf | Method::Radau | Method::Rosenbrock),
            logs_events,
            keeps_point: false,
            is_kept: false,
        }
    }
}

pub(crate) struct Plant<'a> {
    pub flat: &'a Flat,
    pub dae: Rc<Dae>,
    pub mode: Box<Mode>,
    pub cache: Cache<'a>,
    pub logic: Logic<'a>,
    pub lookups: Lookups<'a>,
    pub slack: Slack,
    /// When the next timer changes.
    pub next_tick: f64,
    pub passage: Passage,
    pub chatter: Chatter,
    pub trials: Trials,
    pub journal: Journal,
    /// How hard loops are solved at trial points.
    pub effort: Effort,
    pub setup: Setup,
    /// Rises whenever the mode is replaced.
    pub generation: u64,
    /// Rises whenever a loop cannot be solved at a trial point.
    pub loop_failures: f64,
    pub checked_slopes: Vec<f64>,
    /// The last trial point at which the rates were undefined.
    pub failed_at: (f64, Vec<f64>),
}

impl Plant<'_> {
    pub fn now(&self) -> Moment<'_> {
        Moment { time: self.mode.kernel.time(), held: self.mode.kernel.held(), tables: &self.lookups }
    }

    /// Takes the states from a point, having chosen those that suit it.
    pub fn move_to(&mut self, point: &[f64]) -> Result<(), Failure> {
        if self.mode.recipe.choice.movable {
            let slopes = self.dae.slopes_at(point, self.now());
            if let Some(choice) = self.dae.improve_states(&slopes, &self.mode.recipe.choice) {
                self.enter(Recipe { choice, ..self.mode.recipe.clone() })?;
            }
        }
        self.take_values(point);
        Ok(())
    }

    #[inline]
    pub fn take_values(&mut self, point: &[f64]) {
        let Mode { kernel, program, .. } = &mut *self.mode;
        for (value, unknown) in kernel.known_mut().iter_mut().zip(&program.vars) {
            *value = point.get(unknown.index()).copied().filter(|value| value.is_finite()).unwrap_or(*value);
        }
        kernel.seed(program, point);
    }

    /// The states, and the last solutions of the loops, as a point. The rest of it is NaN.
    pub fn sparse_point(&self) -> Vec<f64> {
        let (kernel, mut point) = (&self.mode.kernel, vec![f64::NAN; self.dae.unknowns()]);
        for (var, unknown) in self.mode.program.vars.iter().enumerate().rev() {
            point[unknown.index()] = kernel.known().get(var).copied().unwrap_or_else(|| kernel.guess(var));
        }
        point
    }

    /// Changes to another mode for the same switches, at the same time and with the same held values.
    pub fn enter(&mut self, recipe: Recipe) -> Result<(), Failure> {
        self.cache.change_recipe(&mut self.mode, recipe)?;
        self.welcome();
        Ok(())
    }

    /// Call when the mode has been replaced.
    pub fn welcome(&mut self) {
        self.generation += 1;
        if self.mode.atol.len() != self.mode.program.known || self.mode.kernel.precision == 0.0 {
            self.scale_tolerances();
        }
    }

    /// Gives the mode its tolerances, with the absolute one in each state's own scale.
    pub fn scale_tolerances(&mut self) {
        let Mode { kernel, routines, recipe, atol, program, .. } = &mut *self.mode;
        kernel.precision = (LOOP_SHARE * self.setup.rtol).max(32.0 * f64::EPSILON);
        let mut varying = kernel.values(&routines.capacities, &self.lookups).into_iter();
        let scales = recipe.choice.states.iter().map(|&state| match self.dae.capacity(state) {
            Capacity::Constant(value) => value.abs(),
            // It may be far larger here than elsewhere, so it only ever tightens the tolerance.
            Capacity::Varying(_) => varying.next().map_or(1.0, |value| value.abs().min(1.0)),
        });
        *atol = scales.map(|scale| self.setup.atol * if scale.is_normal() { scale } else { 1.0 }).collect();
        atol.resize(program.known, self.setup.atol);
    }

    pub fn fault(&self) -> Fault<'_> {
        Fault { flat: self.flat, program: &self.mode.program, kernel: &self.mode.kernel, tables: &self.lookups }
    }

    /// Makes the held values agree with the kernel's point, other than those of hard switches.
    pub fn settle_relations(&mut self) -> Result<(), Failure> {
        let Mode { guards, kernel, routines, .. } = &mut *self.mode;
        let settled = guards.settle(kernel, &routines.settle, &self.lookups, &mut self.slack);
        settled.map_err(|unsettled| self.fault().unsettled(&self.mode.routines.settle, unsettled))
    }

    /// Sets the timers, hard switches included, and returns the first of those that has moved.
    pub fn settle_timers(&mut self) -> Result<Option<usize>, Failure> {
        let mut first = None;
        loop {
            let Mode { timers, kernel, routines, .. } = &mut *self.mode;
            let settled = timers.settle(kernel, &routines.timers, &self.lookups, &mut self.slack);
            settled.map_err(|unsettled| self.fault().unsettled(&self.mode.routines.timers, unsettled))?;
            let Mode { timers, kernel, .. } = &mut *self.mode;
            self.next_tick = timers.next_event;
            timers.wanted.iter().for_each(|&k| flip(&mut kernel.held_mut()[k]));
            first = first.or(timers.wanted.first().copied());
            // Timers form no circle, so this ends.
            if timers.wanted.is_empty() || !self.cache.compiler.has_read_timers {
                return Ok(first);
            }
        }
    }

    /// Changes to better states at the kernel's point, if the present ones near a singularity. Returns whether it did.
    pub fn review_states(&mut self) -> Result<bool, Failure> {
        let slopes = self.mode.kernel.values(&self.mode.routines.slopes, &self.lookups);
        let is_alike = |(new, old): (&f64, &f64)| (new - old).abs() <= SLOPE_CHANGE * old.abs();
        if slopes.len() == self.checked_slopes.len() && slopes.iter().zip(&self.checked_slopes).all(is_alike) {
            return Ok(false);
        }
        self.checked_slopes = slopes;
        if self.dae.improve_states(&self.checked_slopes, &self.mode.recipe.choice).is_none() {
            return Ok(false);
        }
        let point = self.mode.kernel.values(&self.mode.routines.point, &self.lookups);
        self.move_to(&point)?;
        self.passage.is_rough = false;
        Ok(true)
    }
}
