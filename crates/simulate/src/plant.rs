//! A compiled model at a point in time: what the integrators see, and what events do to it.

use std::time::Instant;

use halfarrow_equations::{Agreement, Capacity, Choice, Dae, Depth, Start};
use halfarrow_expr::{Evaluator, ExprId};
use halfarrow_model::{Column, Flat};
use halfarrow_solve::Undefined;
use halfarrow_solve::linear::Pattern;
use halfarrow_solve::nonlinear::Effort;
use halfarrow_solve::ode::Ode;
use halfarrow_syntax::Span;

use crate::all_finite;
use crate::fault::{Failure, Fault, short};
use crate::instant::InstantSolver;
use crate::jacobian::Jacobian;
use crate::kernel::Routine;
use crate::mode::{Mode, Routines};
use crate::tables::Lookups;

/// A state this many absolute tolerances from zero may be taken as zero, where its rates are otherwise undefined.
const NEAR_ZERO: f64 = 10.0;
/// The choice of states is repeated when one of the constraints' slopes has changed by this fraction.
const SLOPE_CHANGE: f64 = 0.1;
const MOST_CACHED_MODES: usize = 16;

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
    base_atol: f64,
    evaluator: Evaluator,
    other_modes: Vec<Mode>,
    jump: Option<InstantSolver>,
    checked_slopes: Vec<f64>,
    /// The last trial point at which the rates were undefined.
    failed_at: (f64, Vec<f64>),
}

impl<'a> Plant<'a> {
    /// Compiles the model and finds its start, which is then the kernel's point.
    pub fn new(flat: &'a Flat, columns: &[Column], atol: f64, evaluator: Evaluator) -> Result<Self, Failure> {
        let columns: Vec<ExprId> = columns.iter().map(|column| column.expr).collect();
        let attempt = |depth| Self::start(flat, Dae::derive(flat, &columns, depth)?, atol, evaluator);
        attempt(Depth::Junctions).or_else(|failure| match failure.singular {
            true => attempt(Depth::Resistors).map_err(|_| failure),
            false => Err(failure),
        })
    }

    fn start(flat: &'a Flat, dae: Dae, atol: f64, evaluator: Evaluator) -> Result<Self, Failure> {
        let mut lookups = Lookups::new(flat);
        let choice = dae.choose_states(flat).map_err(Failure::singular)?;
        let mut mode = Mode::new(flat, &dae, choice, evaluator)?;
        let point = match dae.start(flat) {
            Start::Direct(point) => point,
            Start::Solved(instant) => {
                let mut solver = InstantSolver::new(flat, &dae, *instant, evaluator);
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
            base_atol: atol,
            evaluator,
            other_modes: Vec::new(),
            jump: None,
            checked_slopes: Vec::new(),
            failed_at: (0.0, Vec::new()),
        };
        plant.move_to(&point)?;
        plant.settle()?;
        plant.scale_tolerances();
        plant.require_rates()?;
        Ok(plant)
    }

    /// Takes the states from a point, having chosen those that suit it.
    fn move_to(&mut self, point: &[f64]) -> Result<(), Failure> {
        if self.mode.choice.movable {
            let slopes = self.dae.slopes_at(point, self.mode.kernel.held(), self.mode.kernel.time(), &self.lookups);
            if let Some(choice) = self.dae.improve_states(&slopes, &self.mode.choice) {
                self.enter(choice)?;
            }
        }
        let Mode { kernel, program, choice, .. } = &mut self.mode;
        kernel.known_mut().iter_mut().zip(&choice.states).for_each(|(value, state)| *value = point[state.index()]);
        kernel.seed(program, point);
        Ok(())
    }

    fn enter(&mut self, choice: Choice) -> Result<(), Failure> {
        let began = Instant::now();
        let mut mode = match self.other_modes.iter().position(|mode| mode.choice.states == choice.states) {
            Some(index) => self.other_modes.remove(index),
            None => Mode::new(self.flat, &self.dae, choice, self.evaluator)?,
        };
        mode.kernel.set_time(self.mode.kernel.time());
        mode.kernel.held_mut().copy_from_slice(self.mode.kernel.held());
        self.other_modes.insert(0, std::mem::replace(&mut self.mode, mode));
        self.other_modes.truncate(MOST_CACHED_MODES);
        self.late_compile_seconds += began.elapsed().as_secs_f64();
        Ok(())
    }

    /// Converts the absolute tolerance to each state's own scale.
    pub fn scale_tolerances(&mut self) {
        let mut varying = self.mode.kernel.values(&self.mode.routines.capacities, &self.lookups).into_iter();
        let scales = self.mode.choice.states.iter().map(|&state| match self.dae.capacity(state) {
            Capacity::Constant(value) => value.abs(),
            // It may be far larger here than elsewhere, so it only ever tightens the tolerance.
            Capacity::Varying(_) => varying.next().map_or(1.0, |value| value.abs().min(1.0)),
        });
        self.atol = scales.map(|scale| self.base_atol * if scale.is_normal() { scale } else { 1.0 }).collect();
    }

    pub fn fault(&self) -> Fault<'_> {
        Fault { flat: self.flat, program: &self.mode.program, kernel: &self.mode.kernel, tables: &self.lookups }
    }

    pub fn settle(&mut self) -> Result<(), Failure> {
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
        let solver = self.jump.get_or_insert_with(|| InstantSolver::new(flat, dae, dae.jump(), self.evaluator));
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

    /// Evaluates a routine at the kernel's point, and returns whether all its values are finite.
    #[inline]
    pub fn evaluate(&mut self, pick: fn(&Routines) -> &Routine, effort: Effort, out: &mut [f64]) -> bool {
        self.mode.kernel.evaluate(pick(&self.mode.routines), &self.lookups, effort, out);
        all_finite(out) || self.evaluate_at_edge(pick, effort, out)
    }

    /// Tries again at the edge of a domain. A branch such as `if x > 0 then sqrt(x)` is held until the crossing has
    /// been found, which takes a step past it; and a tank that runs dry is at zero only to within the tolerance.
    #[cold]
    fn evaluate_at_edge(&mut self, pick: fn(&Routines) -> &Routine, effort: Effort, out: &mut [f64]) -> bool {
        let Mode { kernel, routines, guards, .. } = &mut self.mode;
        let (states, held, next_event) = (kernel.known().to_vec(), kernel.held().to_vec(), guards.next_event);
        let mut defined = false;
        if pick(routines).reads.is_none()
            && guards.margin_count() > 0
            && guards.settle(kernel, &routines.settle, &self.lookups).is_ok()
        {
            kernel.evaluate(pick(routines), &self.lookups, effort, out);
            defined = all_finite(out);
        }
        if !defined {
            for (state, atol) in kernel.known_mut().iter_mut().zip(&self.atol) {
                *state = if state.abs() <= NEAR_ZERO * atol { 0.0 } else { *state };
            }
            if kernel.known() != states {
                kernel.evaluate(pick(routines), &self.lookups, effort, out);
                defined = all_finite(out);
            }
        }
        kernel.known_mut().copy_from_slice(&states);
        kernel.held_mut().copy_from_slice(&held);
        guards.next_event = next_event;
        defined
    }

    /// Why a routine has no value at the kernel's point. `subject` describes each of its roots.
    pub fn explain(
        &mut self,
        pick: fn(&Routines) -> &Routine,
        subject: impl Fn(&Self, usize) -> (String, Span),
    ) -> Option<Failure> {
        let values = self.mode.kernel.values(pick(&self.mode.routines), &self.lookups);
        let index = values.iter().position(|value| !value.is_finite())?;
        let (subject, span) = subject(self, index);
        Some(self.fault().failure(pick(&self.mode.routines).roots[index], &subject, span))
    }

    /// Makes sure that a step can begin at the kernel's point.
    pub fn require_rates(&mut self) -> Result<(), Failure> {
        let mut rates = std::mem::take(&mut self.failed_at.1);
        rates.resize(self.states(), 0.0);
        let defined = self.evaluate(|routines| &routines.rates, Effort::Thorough, &mut rates);
        self.failed_at.1 = rates;
        self.mode.kernel.drop_anchor();
        if defined { Ok(()) } else { self.explain_rates().map_or(Ok(()), Err) }
    }

    /// Why the rates were undefined at the last trial point where they were.
    pub fn explain_trial(&mut self) -> Option<Failure> {
        self.mode.kernel.set_time(self.failed_at.0);
        self.mode.kernel.known_mut().iter_mut().zip(&self.failed_at.1).for_each(|(state, failed)| *state = *failed);
        self.explain_rates()
    }

    fn explain_rates(&mut self) -> Option<Failure> {
        self.explain(
            |routines| &routines.rates,
            |plant, index| {
                let state = plant.mode.choice.states[index];
                (format!("the rate of `{}`", plant.dae.path(plant.flat, state)), plant.dae.span(plant.flat, state))
            },
        )
    }

    /// Computes a row at the kernel's point. Its first values are the columns.
    pub fn row(&mut self, columns: &[Column], values: &mut [f64]) -> Result<(), Failure> {
        if !self.evaluate(|routines| &routines.row, Effort::Thorough, values) {
            let subject = |_: &Self, index: usize| {
                (columns.get(index).map_or("a source".into(), |column| format!("`{}`", column.path)), Span::NONE)
            };
            self.explain(|routines| &routines.row, subject).map_or(Ok(()), Err)?;
            self.mode.kernel.evaluate(&self.mode.routines.row, &self.lookups, Effort::Thorough, values);
        }
        for (agreement, values) in self.dae.signals.agreements.iter().zip(values[columns.len()..].chunks_exact(2)) {
            if !Agreement::holds(values[0], values[1]) {
                let mut conflict = agreement.conflict.clone();
                conflict.message += &format!(" at time {}", short(self.mode.kernel.time()));
                return Err(conflict.into());
            }
        }
        Ok(())
    }

    #[inline]
    fn go_to(&mut self, time: f64, states: &[f64]) {
        let kernel = &mut self.mode.kernel;
        if time < kernel.time() {
            kernel.return_to_anchor();
        }
        kernel.set_time(time);
        kernel.known_mut().copy_from_slice(states);
    }

    #[cold]
    fn fail(&mut self, time: f64, states: &[f64]) -> Undefined {
        self.failed_at.0 = time;
        states.clone_into(&mut self.failed_at.1);
        Undefined
    }

    fn compile_jacobian(&mut self) -> &mut Jacobian {
        let Mode { jacobian, program, kernel, routines, .. } = &mut self.mode;
        jacobian.get_or_insert_with(|| {
            let began = Instant::now();
            let jacobian = Jacobian::new(program, kernel, &routines.rates, self.evaluator);
            self.late_compile_seconds += began.elapsed().as_secs_f64();
            jacobian
        })
    }
}

impl Ode for Plant<'_> {
    fn states(&self) -> usize {
        self.mode.choice.states.len()
    }

    fn rhs(&mut self, t: f64, x: &[f64], dx: &mut [f64]) -> Result<(), Undefined> {
        self.go_to(t, x);
        if self.evaluate(|routines| &routines.rates, self.effort, dx) { Ok(()) } else { Err(self.fail(t, x)) }
    }

    fn pattern(&mut self) -> &Pattern {
        &self.compile_jacobian().pattern
    }

    fn jacobian(
        &mut self,
        t: f64,
        x: &[f64],
        values: &mut [f64],
        by_time: Option<&mut [f64]>,
    ) -> Result<(), Undefined> {
        self.go_to(t, x);
        self.compile_jacobian();
        let Mode { jacobian: Some(jacobian), kernel, routines, .. } = &mut self.mode else { return Err(Undefined) };
        // Where a slope is infinite, as that of a square root at zero, one from a tolerance away serves.
        for side in [1.0, -1.0, 0.0] {
            kernel.solve_loops(&routines.rates, &self.lookups, self.effort);
            if jacobian.evaluate(kernel, &self.lookups) || side == 0.0 {
                break;
            }
            for (k, (moved, (state, atol))) in kernel.known_mut().iter_mut().zip(x.iter().zip(&self.atol)).enumerate() {
                // Unequal moves also part two states whose difference is the argument.
                let share = 1.0 + (k as f64 * 0.618).fract();
                *moved = state + side * share * (atol + 1e-12 * state.abs());
            }
        }
        jacobian.write(values, by_time);
        Ok(())
    }

    fn is_linear(&mut self) -> bool {
        self.mode.is_linear()
    }

    fn is_autonomous(&self) -> bool {
        self.mode.autonomous
    }
}
