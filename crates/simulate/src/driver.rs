//! Runs a model from its start to its stop time: steps, finds events, passes them, and hands out rows.
//!
//! Held values stay fixed during a step, so the integrator sees smooth equations. A step ends at the next event whose
//! time is known; any other event is searched for in the step's interpolant, and cuts the step short. A row within
//! rounding of an event shows the values after it.

use std::time::Instant;

use halfarrow_model::{Column, Flat};
use halfarrow_solve::crossing::{Found, Watcher};
use halfarrow_solve::nonlinear::Effort;
use halfarrow_solve::ode::{Method, Work};
use halfarrow_syntax::Diagnostic;

use crate::delays::Recorder;
use crate::fault::{Failure, short};
use crate::mode::Mode;
use crate::pace::Patience;
use crate::plant::{Plant, Setup};
use crate::rows::RowTimes;
use crate::stepper::{Stepped, Stepper};
use crate::{DEFAULT_ATOL_SHARE, Ending, Evaluator, Observer, Outcome, Settings, just_after, stall};

/// Simulates the model, and hands each row to the observer as soon as it is known.
pub fn run(flat: &Flat, columns: &[Column], settings: &Settings, observer: &mut dyn Observer) -> Outcome {
    let began = Instant::now();
    let mut outcome = Outcome {
        ending: Ending::Complete,
        time: 0.0,
        method: settings.method,
        evaluator: Evaluator::Interpreter,
        states: 0,
        events: 0,
        work: Work::default(),
        compile_seconds: 0.0,
        solve_seconds: 0.0,
    };
    let atol = settings.atol.unwrap_or(DEFAULT_ATOL_SHARE * settings.rtol);
    let may_couple = matches!(settings.method, Method::Auto | Method::Bdf | Method::Radau | Method::Rosenbrock);
    let span = if settings.stop > 0.0 { settings.stop } else { settings.interval };
    let plant =
        Plant::new(flat, columns, Setup { rtol: settings.rtol, atol, span, evaluator: settings.evaluator, may_couple });
    outcome.compile_seconds = began.elapsed().as_secs_f64();
    let began = Instant::now();
    let early_compile_seconds = plant.as_ref().map_or(0.0, |plant| plant.late_compile_seconds);
    let mut run = match plant.and_then(|plant| Run::new(plant, columns, settings, observer)) {
        Ok(run) => run,
        Err(failure) => return Outcome { ending: Ending::Failed(failure.diagnostics), ..outcome },
    };
    let ending = run.go().err().unwrap_or(Ending::Complete);
    let Run { plant, stepper, .. } = &run;
    let late_compile_seconds = plant.late_compile_seconds - early_compile_seconds;
    Outcome {
        ending,
        time: run.now,
        method: stepper.method(),
        evaluator: plant.mode.kernel.machine.busiest(),
        states: plant.mode.choice.states.iter().filter(|&&state| plant.dae.is_counted(flat, state)).count(),
        events: run.events,
        work: stepper.work(),
        compile_seconds: outcome.compile_seconds + late_compile_seconds,
        solve_seconds: began.elapsed().as_secs_f64() - late_compile_seconds,
    }
}

impl From<Failure> for Ending {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure.diagnostics)
    }
}

/// The share of the run that the search for crossings first looks at.
const FIRST_WINDOW: f64 = 1e-6;

struct Run<'a> {
    plant: Plant<'a>,
    stepper: Stepper<'a>,
    columns: &'a [Column],
    settings: &'a Settings,
    observer: &'a mut dyn Observer,
    /// Everything up to this time is done. The integrator may be ahead.
    now: f64,
    rows: RowTimes,
    last_row: f64,
    row: Vec<f64>,
    watcher: Watcher,
    watched: Vec<f64>,
    recorder: Recorder,
    patience: Patience,
    events: u64,
}

impl<'a> Run<'a> {
    fn new(
        mut plant: Plant<'a>,
        columns: &'a [Column],
        settings: &'a Settings,
        observer: &'a mut dyn Observer,
    ) -> Result<Self, Failure> {
        plant.dae.notes.iter().for_each(|note| observer.remark(note.clone()));
        let stepper = Stepper::new(&mut plant, settings)?;
        let Mode { guards, routines, .. } = &plant.mode;
        Ok(Self {
            stepper,
            columns,
            settings,
            observer,
            now: 0.0,
            rows: RowTimes::new(settings.stop, settings.interval),
            last_row: f64::NEG_INFINITY,
            row: vec![0.0; routines.row.roots.len()],
            watcher: Watcher::new(guards.margin_count(), FIRST_WINDOW * settings.stop),
            watched: vec![0.0; routines.watch.roots.len()],
            recorder: Recorder::new(plant.lookups.histories.len(), settings.rtol, plant.setup.atol, settings.stop),
            patience: Patience::new(settings.stop, settings.interval, guards.count()),
            events: 0,
            plant,
        })
    }

    fn go(&mut self) -> Result<(), Ending> {
        self.restart(1)?;
        while self.rows.peek().is_finite() {
            self.advance()?;
            if self.observer.progress(self.now).is_break() {
                return Err(Ending::Interrupted);
            }
        }
        if let Some(warning) = self.stepper.tolerance_warning() {
            self.observer.remark(warning);
        }
        Ok(())
    }

    /// Moves on by one step, or to the first event in it.
    fn advance(&mut self) -> Result<(), Ending> {
        if self.stepper.time() <= self.now {
            let limit =
                self.settings.stop.min(self.next_event()).min(just_after(self.now) + self.recorder.longest_step);
            if self.stepper.step(&mut self.plant, limit)? == Stepped::NewMode {
                return self.restart(u8::MAX);
            }
        }
        let found = self.search();
        let (Found::Clear(end) | Found::Crossing(end)) = found;
        let stepper = &mut self.stepper;
        self.recorder
            .record(&mut self.plant, self.now, end, |plant, time| stepper.look(plant, |its| &its.delays, time))?;
        while just_after(self.rows.peek()) < end {
            self.emit_interpolated(self.rows.peek())?;
        }
        self.now = end;
        if let Some(step) = self.patience.step(end, || self.stepper.work().rejected)
            && !stall::is_fixed_step(self.settings.method)
        {
            return Err(stall::crawls(self.settings.method, end, step).into());
        }

        if found == Found::Crossing(end) || self.next_event() <= just_after(end) {
            return self.pass_event(found == Found::Crossing(end));
        }
        while self.rows.peek() <= just_after(end) {
            self.emit_interpolated(end)?;
        }
        if self.plant.mode.has_loose_triggers || self.plant.mode.choice.movable {
            self.stepper.look(&mut self.plant, |its| &its.rates, end);
            self.check_triggers()?;
            if self.plant.mode.choice.movable && self.plant.review_states()? {
                self.restart(u8::MAX)?;
            }
        }
        Ok(())
    }

    fn next_event(&self) -> f64 {
        let breaks = self.plant.lookups.histories.iter().map(|history| history.next_event());
        breaks.fold(self.plant.mode.guards.next_event, f64::min)
    }

    fn search(&mut self) -> Found {
        let Self { plant, stepper, watched, .. } = self;
        self.watcher.search(self.now, stepper.time(), |time, margins| {
            stepper.look(plant, |its| &its.watch, time);
            let Mode { kernel, routines, guards, .. } = &mut plant.mode;
            kernel.evaluate(&routines.watch, &plant.lookups, Effort::Thorough, watched);
            guards.margins(kernel.held(), watched, margins);
        })
    }

    /// Passes the event at the present time. If it was searched for, it is `located`.
    fn pass_event(&mut self, located: bool) -> Result<(), Ending> {
        let (time, reached) = (self.now, self.stepper.time());
        let due = self.next_event();
        let generation = self.plant.generation;
        self.stepper.look(&mut self.plant, |its| &its.rates, time);
        let before = self.plant.point_before_event();
        if due <= just_after(time) {
            self.now = time.max(due);
            self.plant.mode.kernel.set_time(self.now);
        }
        let echo = self.plant.lookups.histories.iter_mut().filter_map(|history| history.pass_breaks(self.now)).min();
        let held = if located { self.plant.mode.kernel.held().to_vec() } else { Vec::new() };
        let mut result = self.plant.pass_event(&before);
        // So near a threshold, rounding can put a value on the wrong side of it in both modes.
        for nudge in [1e-13, 1e-11, 1e-9].into_iter().filter(|_| located) {
            if result.is_ok() || self.plant.generation != generation {
                break;
            }
            self.now = reached.min(time + nudge * reached);
            self.plant.mode.kernel.held_mut().copy_from_slice(&held);
            self.stepper.look(&mut self.plant, |its| &its.rates, self.now);
            let before = self.plant.point_before_event();
            result = self.plant.pass_event(&before).or(result);
        }
        // A condition on a loop's unknown has no value once the loop has no solution.
        result.or_else(|failure| if self.plant.couple() { Ok(()) } else { Err(failure) })?;

        let changed = !self.plant.mode.guards.changed.is_empty();
        self.events += u64::from(changed);
        if let Some(gap) = self.patience.event(self.now) {
            return Err(stall::chatters(&self.plant, self.now, gap).into());
        }
        self.restart(if changed { 1 } else { echo.map_or(u8::MAX, |order| order + 1) })
    }

    /// Begins anew at the kernel's point, where derivatives from the order `smoothness` up may have jumped.
    fn restart(&mut self, smoothness: u8) -> Result<(), Ending> {
        // This may change the mode, so it comes first; but its failure must not cost the row.
        let steppable = self.plant.require_rates();
        self.check_triggers()?;
        if !self.plant.dae.signals.agreements.is_empty() {
            // Sources may part between two rows.
            self.plant.row(self.columns, &mut self.row)?;
        }
        while self.rows.peek() <= just_after(self.now) {
            self.emit(self.rows.peek())?;
        }
        if self.rows.peek().is_finite() {
            steppable?;
        }
        self.recorder.note_event(&mut self.plant, smoothness)?;
        if self.stepper.restart(&mut self.plant)? == Stepped::NewMode {
            let Mode { guards, routines, .. } = &self.plant.mode;
            self.watcher = Watcher::new(guards.margin_count(), FIRST_WINDOW * self.settings.stop);
            self.watched.resize(routines.watch.roots.len(), 0.0);
        }
        self.watcher.restart();
        Ok(())
    }

    /// Ends the run if an `assert` fails or a `stop when` holds at the kernel's point.
    fn check_triggers(&mut self) -> Result<(), Ending> {
        let flat = self.plant.flat;
        if flat.watches.is_empty() {
            return Ok(());
        }
        let triggers = self.plant.mode.kernel.values(&self.plant.mode.routines.triggers, &self.plant.lookups);
        if let Some(index) = triggers.iter().position(|trigger| trigger.is_nan()) {
            let root = self.plant.mode.routines.triggers.roots[index];
            return Err(self.plant.fault().failure(root, "a condition", flat.watches[index].span).into());
        }
        let fired =
            || flat.watches.iter().zip(&triggers).filter(|&(_, &trigger)| trigger != 0.0).map(|(watch, _)| watch);
        if let Some((watch, message)) = fired().find_map(|watch| Some((watch, watch.message.as_ref()?))) {
            let place = Some(flat.names.path(watch.owner)).filter(|path| !path.is_empty());
            let place = place.map_or(String::new(), |path| format!(" in `{path}`"));
            let error = Diagnostic::error(format!("an assertion{place} fails at time {}: {message}", short(self.now)));
            return Err(Ending::Failed(vec![error.label(watch.span, "this does not hold")]));
        }
        if fired().next().is_none() {
            return Ok(());
        }
        if just_after(self.last_row) < self.now || self.last_row < 0.0 {
            self.emit(if self.rows.peek() <= just_after(self.now) { self.rows.peek() } else { self.now })?;
        }
        Err(Ending::Stopped)
    }

    /// Emits the next row from the solution at `time`, which is within the last step.
    fn emit_interpolated(&mut self, time: f64) -> Result<(), Ending> {
        self.stepper.look(&mut self.plant, |its| &its.row, time);
        let emitted = self.emit(self.rows.peek());
        if !matches!(emitted, Err(Ending::Failed(_))) {
            return emitted;
        }
        // The message should give the time at which the trouble began, not that of the row which showed it.
        let (mut good, mut bad) = (self.now.max(self.last_row).min(time), time);
        let fails = |run: &mut Self, time: f64| {
            run.stepper.look(&mut run.plant, |its| &its.row, time);
            run.plant.row(run.columns, &mut run.row).err()
        };
        let mut first = None;
        for _ in 0..30 {
            let middle = 0.5 * (good + bad);
            match fails(self, middle) {
                Some(failure) => (bad, first) = (middle, Some(failure)),
                None => good = middle,
            }
        }
        self.now = good;
        first.map_or(emitted, |failure| Err(failure.into()))
    }

    /// Emits the next row from the kernel's point, under the time `label`.
    fn emit(&mut self, label: f64) -> Result<(), Ending> {
        self.plant.row(self.columns, &mut self.row)?;
        // Turns a negative zero into zero.
        self.row.iter_mut().for_each(|value| *value += 0.0);
        self.rows.advance();
        self.last_row = label;
        if self.observer.row(label, &self.row[..self.columns.len()]).is_break() {
            self.now = self.now.max(label);
            return Err(Ending::Interrupted);
        }
        Ok(())
    }
}
