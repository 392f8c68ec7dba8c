//! Takes a model to its start, to a time or to its steady state, and notes its mode and its values there.

use std::ops::ControlFlow;
use std::rc::Rc;

use halfarrow_equations::{Asked, Dae, Depth, Switching};
use halfarrow_expr::{Tables, VarId};
use halfarrow_model::{Column, Flat};
use halfarrow_syntax::Diagnostic;

use crate::analysis::describe;
use crate::driver::{Progress, run_on};
use crate::fault::{Failure, short};
use crate::mode::Recipe;
use crate::plant::{Plant, Setup};
use crate::{Analysis, DEFAULT_ATOL_SHARE, Ending, Method, Observer, Settings, steady};

/// A point on the way is found to this tolerance, so that its error is far below that of a plot.
const RTOL: f64 = 1e-9;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum At {
    #[default]
    Start,
    Steady,
    Time(f64),
}

#[derive(Clone, Default)]
pub struct Ports {
    /// Variables that one equation binds, or the quantities that sources set.
    pub inputs: Vec<VarId>,
    pub outputs: Vec<Column>,
}

pub struct Snapshot {
    /// Its diagnostics are notes.
    pub structure: Analysis,
    /// The value of each output. It is not finite where there is none.
    pub outputs: Vec<f64>,
    pub(crate) time: f64,
    pub(crate) held: Vec<f64>,
    pub(crate) dae: Rc<Dae>,
    /// With the inputs free.
    pub(crate) asked: Asked,
    pub(crate) switching: Switching,
    pub(crate) recipe: Recipe,
    pub(crate) setup: Setup,
    pub(crate) depth: Depth,
    pub(crate) point: Result<Vec<f64>, Vec<Diagnostic>>,
    /// For each delay, what it gives.
    pub(crate) delayed: Vec<f64>,
}

/// What a snapshot is taken of.
#[derive(Clone, Copy)]
pub(crate) struct Sitter<'a> {
    pub flat: &'a Flat,
    pub ports: &'a Ports,
    pub settings: &'a Settings,
}

impl Snapshot {
    /// A model whose start fails has a snapshot all the same, without values.
    ///
    /// # Errors
    /// The model has no equations, its run fails on the way, or it has no steady state.
    pub fn take(flat: &Flat, ports: &Ports, at: At, settings: &Settings) -> Result<Self, Vec<Diagnostic>> {
        let settings = &Settings { method: Method::Auto, quantum: None, ..settings.clone() };
        let sitter = Sitter { flat, ports, settings };
        let atol = settings.atol.or(Some(DEFAULT_ATOL_SHARE * settings.rtol));
        let tight = &Settings { rtol: settings.rtol.min(RTOL), atol, ..settings.clone() };
        let taken = match at {
            At::Start | At::Time(0.0) => sitter.at_start(),
            At::Steady => steady::find(Sitter { settings: tight, ..sitter }),
            At::Time(time) => Sitter { settings: tight, ..sitter }.at_time(time).or_else(|_| sitter.at_time(time)),
        };
        taken.map_err(|failure| failure.diagnostics)
    }

    /// Why there are no values, if so.
    pub fn failure(&self) -> Option<&[Diagnostic]> {
        self.point.as_ref().err().map(Vec::as_slice)
    }

    /// The value of a variable of the flat model. It is not finite if there is none.
    pub fn value(&self, variable: VarId) -> f64 {
        let Ok(point) = &self.point else { return f64::NAN };
        self.dae.unknown(variable).map_or(0.0, |unknown| point[unknown.index()])
    }
}

impl<'a> Sitter<'a> {
    fn setup(&self) -> Setup {
        // Logging events keeps the position of every diode known.
        Setup { keeps_point: true, ..Setup::new(self.settings, true) }
    }

    pub fn start(&self) -> Result<Plant<'a>, Failure> {
        Plant::new(self.flat, &self.ports.outputs, self.setup())
    }

    fn at_start(&self) -> Result<Snapshot, Failure> {
        match self.start() {
            Ok(mut plant) => {
                let failure = plant.row(&self.ports.outputs, &mut Vec::new()).err();
                Ok(self.note(&mut plant, failure))
            }
            Err(failure) => match Plant::compile(self.flat, &self.ports.outputs, self.setup(), Depth::Junctions, false)
            {
                Ok(mut plant) => Ok(self.note(&mut plant, Some(failure))),
                Err(_) => Err(failure),
            },
        }
    }

    fn at_time(&self, time: f64) -> Result<Snapshot, Failure> {
        let go_on = |_: &Plant, _| ControlFlow::Continue(());
        self.run(time, go_on, |plant, ending| match ending {
            Ending::Failed(errors) => Err(errors.into()),
            Ending::Stopped if crate::just_after(plant.mode.kernel.time()) < time => {
                let stopped = short(plant.mode.kernel.time());
                let message = format!("a `stop when` ends the run at time {stopped}, before {}", short(time));
                Err(Diagnostic::error(message).help("choose an earlier time").into())
            }
            _ => Ok(self.note(plant, None)),
        })?
    }

    /// Runs from the start to `stop`, and hands the plant to `then` where it has ended.
    pub fn run<T>(
        &self,
        stop: f64,
        watch: impl FnMut(&Plant, Progress) -> ControlFlow<()>,
        then: impl FnOnce(&mut Plant, Ending) -> T,
    ) -> Result<T, Failure> {
        let settings = Settings { stop, interval: stop, step: stop, ..self.settings.clone() };
        let plant = Sitter { settings: &settings, ..*self }.start()?;
        let mut observer = Unobserved;
        let (mut plant, ending) = run_on(plant, &self.ports.outputs, &settings, &mut observer, watch)?;
        Ok(then(&mut plant, ending))
    }

    /// The snapshot of a plant at rest, where the accounts of energy have no values.
    pub fn note_rest(&self, plant: &mut Plant) -> Snapshot {
        for (is_account, value) in plant.accounts().into_iter().zip(plant.mode.kernel.known_mut()) {
            *value = if is_account { f64::NAN } else { *value };
        }
        self.note(plant, None)
    }

    /// The snapshot of a plant at its kernel's point, which a `failure` makes worthless.
    pub fn note(&self, plant: &mut Plant, failure: Option<Failure>) -> Snapshot {
        let mut outputs = Vec::new();
        if plant.row(&self.ports.outputs, &mut outputs).is_err() {
            outputs = plant.mode.kernel.values(&plant.mode.routines.row, &plant.lookups);
        }
        outputs.truncate(self.ports.outputs.len());
        let point = match failure {
            Some(failure) => Err(failure.diagnostics),
            None => Ok(plant.mode.kernel.values(&plant.mode.routines.point, &plant.lookups)),
        };
        let time = plant.mode.kernel.time();
        let lags = plant.mode.kernel.values(&plant.mode.routines.delays, &plant.lookups);
        let delays = plant.dae.signals.delays.iter().zip(lags.chunks_exact(2));
        let compiler = &plant.cache.compiler;
        Snapshot {
            structure: describe(plant),
            outputs,
            time,
            held: plant.mode.kernel.held().to_vec(),
            dae: plant.dae.clone(),
            asked: Asked { free: self.ports.inputs.clone(), ..compiler.asked.clone() },
            switching: compiler.switching.clone(),
            recipe: plant.mode.recipe.clone(),
            setup: plant.setup,
            depth: compiler.depth,
            point,
            delayed: delays.map(|(delay, values)| plant.lookups.lookup(delay.table, 0, time - values[1])).collect(),
        }
    }
}

struct Unobserved;

impl Observer for Unobserved {
    fn row(&mut self, _: f64, _: &[f64]) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    fn progress(&mut self, _: f64) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    fn remark(&mut self, _: Diagnostic) {}
}
