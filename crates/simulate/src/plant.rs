//! A compiled model at a point in time: how it starts, and what events do to it.

use std::time::Instant;

use halfarrow_equations::{Capacity, Choice, Dae, Depth, Start};
use halfarrow_expr::{Evaluator, ExprId};
use halfarrow_model::{Column, Flat};
use halfarrow_solve::nonlinear::Effort;

use crate::fault::{Failure, Fault};
use crate::instant::InstantSolver;
use crate::mode::Mode;
use crate::tables::Lookups;

/// The choice of states is repeated when one of the constraints' slopes has changed by this fraction.
const SLOPE_CHANGE: f64 = 0.1;
/// The share of the relative tolerance to which loops are solved at trial points.
const LOOP_SHARE: f64 = 1e-4;
const MOST_CACHED_MODES: usize = 16;

#[derive(Clone, Copy)]
pub(crate) struct Setup {
    pub rtol: f64,
    pub atol: f64,
    /// The length of the run.
    pub span: f64,
    pub evaluator: Evaluator,
    /// Whether the method may take implicit steps, and so turn to the coupled form.
    pub may_couple: bool,
}

pub(crate) struct Plant<'a> {
    pub flat: &'a Flat,
    pub dae: Dae,
    pub mode: Mode,
    pub lookups: Lookups<'a>,
    /// The absolute tolerance of each state.
    pub atol: Vec<f64>,
    /// How hard loops are solved at trial points.
    pub effort: Effort,
    /// Spent on Jacobians and modes that were compiled in mid-run.
    pub late_compile_seconds: f64,
    pub setup: Setup,
    /// Rises whenever the mode is replaced.
    pub generation: u64,
    /// Rises whenever a loop cannot be solved at a trial point.
    pub loop_failures: f64,
    other_modes: Vec<Mode>,
    jump: Option<InstantSolver>,
    checked_slopes: Vec<f64>,
    /// The last trial point at which the rates were undefined.
    pub failed_at: (f64, Vec<f64>),
}

impl<'a> Plant<'a> {
    /// Compiles the model and finds its start, which is then the kernel's point.
    pub fn new(flat: &'a Flat, columns: &[Column], setup: Setup) -> Result<Self, Failure> {
        let columns: Vec<ExprId> = columns.iter().map(|column| column.expr).collect();
        let attempt = |depth, is_coupled| Self::start(flat, Dae::derive(flat, &columns, depth)?, setup, is_coupled);
        attempt(Depth::Junctions, false).or_else(|failure| match failure.singular {
            true => attempt(Depth::Resistors, false)
                .or_else(|deeper| if setup.may_couple { attempt(Depth::Junctions, true) } else { Err(deeper) })
                .map_err(|_| failure),
            false => Err(failure),
        })
    }

    fn start(flat: &'a Flat, dae: Dae, setup: Setup, is_coupled: bool) -> Result<Self, Failure> {
        let mut lookups = Lookups::new(flat);
        let choice = dae.choose_states(flat).map_err(Failure::singular)?;
        let mut mode = Mode::new(flat, &dae, choice, setup.evaluator, is_coupled)?;
        if setup.may_couple && setup.evaluator == Evaluator::Auto {
            mode.work_ahead();
        }
        let point = match dae.start(flat) {
            Start::Direct(point) => point,
            Start::Solved(instant) => {
                let mut solver = InstantSolver::new(flat, &dae, *instant, setup.evaluator);
                let point = solver.start(flat, &dae, &mut lookups)?;
                solver.require(flat, &dae, &lookups, &point, &mode.choice.states)?;
                mode.kernel.held_mut().copy_from_slice(solver.kernel.held());
                point
            }
        };
        let mut plant = Self {
            flat,
            dae,
            mode,
            lookups,
            atol: Vec::new(),
            effort: Effort::Quick,
            late_compile_seconds: 0.0,
            setup,
            generation: 0,
            loop_failures: 0.0,
            other_modes: Vec::new(),
            jump: None,
            checked_slopes: Vec::new(),
            failed_at: (0.0, Vec::new()),
        };
        plant.move_to(&point)?;
        if is_coupled {
            plant.scale_tolerances();
            plant.settle_coupled(true)?;
        } else {
            plant.settle()?;
            plant.scale_tolerances();
        }
        plant.require_rates()?;
        Ok(plant)
    }

    /// Takes the states from a point, having chosen those that suit it.
    fn move_to(&mut self, point: &[f64]) -> Result<(), Failure> {
        if self.mode.choice.movable {
            let slopes = self.dae.slopes_at(point, self.mode.kernel.held(), self.mode.kernel.time(), &self.lookups);
            if let Some(choice) = self.dae.improve_states(&slopes, &self.mode.choice) {
                self.enter(choice, self.mode.is_coupled)?;
            }
        }
        self.take_values(point);
        Ok(())
    }

    pub fn take_values(&mut self, point: &[f64]) {
        let Mode { kernel, program, .. } = &mut self.mode;
        for (value, unknown) in kernel.known_mut().iter_mut().zip(&program.vars) {
            *value = Some(point[unknown.index()]).filter(|value| value.is_finite()).unwrap_or(*value);
        }
        kernel.seed(program, point);
    }

    /// Changes to another mode, at the same time and with the same held values.
    pub fn enter(&mut self, choice: Choice, is_coupled: bool) -> Result<(), Failure> {
        let began = Instant::now();
        let mut mode = match self
            .other_modes
            .iter()
            .position(|mode| mode.choice.states == choice.states && mode.is_coupled == is_coupled)
        {
            Some(index) => self.other_modes.remove(index),
            None => Mode::new(self.flat, &self.dae, choice, self.setup.evaluator, is_coupled)?,
        };
        mode.kernel.set_time(self.mode.kernel.time());
        mode.kernel.held_mut().copy_from_slice(self.mode.kernel.held());
        self.other_modes.insert(0, std::mem::replace(&mut self.mode, mode));
        self.generation += 1;
        self.other_modes.truncate(MOST_CACHED_MODES);
        self.late_compile_seconds += began.elapsed().as_secs_f64();
        Ok(())
    }

    /// Gives the mode its tolerances, with the absolute one in each state's own scale.
    pub fn scale_tolerances(&mut self) {
        self.mode.kernel.precision = (LOOP_SHARE * self.setup.rtol).max(32.0 * f64::EPSILON);
        let mut varying = self.mode.kernel.values(&self.mode.routines.capacities, &self.lookups).into_iter();
        let scales = self.mode.choice.states.iter().map(|&state| match self.dae.capacity(state) {
            Capacity::Constant(value) => value.abs(),
            // It may be far larger here than elsewhere, so it only ever tightens the tolerance.
            Capacity::Varying(_) => varying.next().map_or(1.0, |value| value.abs().min(1.0)),
        });
        self.atol = scales.map(|scale| self.setup.atol * if scale.is_normal() { scale } else { 1.0 }).collect();
        self.atol.resize(self.mode.program.known, self.setup.atol);
    }

    pub fn fault(&self) -> Fault<'_> {
        Fault { flat: self.flat, program: &self.mode.program, kernel: &self.mode.kernel, tables: &self.lookups }
    }

    /// Makes the held values agree with the kernel's point.
    pub fn settle(&mut self) -> Result<(), Failure> {
        if self.mode.is_coupled { self.settle_coupled(false) } else { self.settle_relations() }
    }

    pub fn settle_relations(&mut self) -> Result<(), Failure> {
        let Mode { guards, kernel, routines, .. } = &mut self.mode;
        let settled = guards.settle(kernel, &routines.settle, &self.lookups);
        settled.map_err(|unsettled| self.fault().unsettled(&self.mode.routines.settle, unsettled))
    }

    /// Every unknown at the kernel's point, if an event there may make the states jump.
    pub fn point_before_event(&mut self) -> Vec<f64> {
        if self.mode.routines.point.roots.is_empty() {
            return Vec::new();
        }
        self.mode.kernel.values(&self.mode.routines.point, &self.lookups)
    }

    /// Settles the held values at the kernel's point, and makes the states jump as they must.
    pub fn pass_event(&mut self, before: &[f64]) -> Result<(), Failure> {
        if before.is_empty() || !self.dae.can_jump() {
            return self.settle();
        }
        let Self { flat, dae, lookups, mode, .. } = self;
        let solver = self.jump.get_or_insert_with(|| InstantSolver::new(flat, dae, dae.jump(), self.setup.evaluator));
        let after = solver.jump(flat, lookups, mode.kernel.time(), before, mode.kernel.held())?;
        solver.require(flat, dae, lookups, &after, &mode.choice.states)?;
        mode.kernel.held_mut().copy_from_slice(solver.kernel.held());
        let changed = std::mem::take(&mut solver.guards.changed);
        self.move_to(&after)?;
        self.settle()?;
        self.mode.guards.changed.extend(changed);
        Ok(())
    }

    /// Changes to better states at the kernel's point, if the present ones near a singularity. Returns whether it did.
    pub fn review_states(&mut self) -> Result<bool, Failure> {
        let slopes = self.mode.kernel.values(&self.mode.routines.slopes, &self.lookups);
        let is_alike = |(new, old): (&f64, &f64)| (new - old).abs() <= SLOPE_CHANGE * old.abs();
        if slopes.len() == self.checked_slopes.len() && slopes.iter().zip(&self.checked_slopes).all(is_alike) {
            return Ok(false);
        }
        self.checked_slopes = slopes;
        if self.dae.improve_states(&self.checked_slopes, &self.mode.choice).is_none() {
            return Ok(false);
        }
        let point = self.mode.kernel.values(&self.mode.routines.point, &self.lookups);
        self.move_to(&point)?;
        self.settle()?;
        Ok(true)
    }
}
