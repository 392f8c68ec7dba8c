//! Gives a mode to the quantised-state engine, and puts its troubles into the user's words.

use halfarrow_equations::Capacity;
use halfarrow_expr::Depends;
use halfarrow_qss::{
    self as qss, Cause, Crawl, Custom, Engine, Quantum, Source, Start, Surroundings, TooDense, Trouble,
};
use halfarrow_solve::ode::{Method, StepError};
use halfarrow_solve::quantised::Scheme;
use halfarrow_syntax::{Diagnostic, Span};

use crate::fault::{Failure, short};
use crate::mode::Mode;
use crate::plant::Plant;
use crate::{Settings, just_after, stall};

/// A batch has a step for each state, which repays the driver's work on all of them, and this many more. Those after an
/// event are lost, so there are few where events are searched for.
const WATCHED_BATCH: usize = 32;
const FREE_BATCH: usize = 4096;

pub(crate) struct Quantised {
    pub engine: Box<dyn Engine>,
    pub scheme: Scheme,
    /// The name of each source, as the engine numbers them after the states.
    sources: Vec<(String, Span)>,
}

impl Quantised {
    /// The mode has its tolerances. They are widened to the quanta, since no state is known better.
    pub fn new(plant: &mut Plant, settings: &Settings, scheme: Scheme, is_watched: bool) -> Result<Self, Failure> {
        let (flat, dae, Mode { recipe, atol, program, has_loose_triggers, .. }) =
            (plant.flat, &plant.dae, &mut *plant.mode);
        let (mut quanta, mut customs) = (Vec::new(), Vec::new());
        for (index, (&state, atol)) in recipe.choice.states.iter().zip(atol).enumerate() {
            let (wishes, scale) =
                (dae.storage(state).and_then(|node| flat.quantisation_of(node)), *atol / plant.setup.atol);
            let quantum = match wishes.and_then(|wishes| wishes.quantum).or(settings.quantum) {
                Some(quantum) => Quantum { absolute: quantum * scale, relative: 0.0 },
                None => Quantum { absolute: *atol, relative: settings.rtol },
            };
            *atol = atol.max(quantum.absolute);
            quanta.push(quantum);
            let Some(wishes) = wishes.filter(|wishes| wishes.order.is_some() || wishes.has_stairs()) else { continue };
            let scale = match dae.capacity(state) {
                Capacity::Constant(capacity) if capacity.is_normal() => capacity,
                _ if wishes.levels.is_empty() => scale,
                _ => {
                    let node = &flat.nodes[wishes.node.index()];
                    let message = format!("`{}` has `levels`, which need a linear storage", flat.names.path(node.name));
                    return Err(Diagnostic::error(message).label(node.span, "this").help("give it a `quantum`").into());
                }
            };
            customs.push(Custom { state: index, wishes: wishes.clone(), scale });
        }

        let mut sources = Vec::new();
        for &(node, value) in &dae.signals.quantised_sources {
            let (expr, quantum) =
                (program.express(value), flat.quantisation_of(node).and_then(|wishes| wishes.quantum));
            // What follows the states moves by their quanta.
            if let Some(quantum) = quantum.filter(|_| !program.graph.depends(expr).any(Depends::VAR)) {
                let (negative, node) = (program.graph.neg(expr), &flat.nodes[node.index()]);
                sources.push((Source { expr, negative, quantum }, (flat.names.path(node.name), node.span)));
            }
        }
        sources.sort_by_key(|(source, _)| source.expr);
        let (sources, names) = sources.into_iter().unzip();
        // The choice of states and some conditions are checked only between batches.
        let is_reviewed = recipe.choice.movable || *has_loose_triggers;
        let batch = quanta.len()
            + if is_reviewed {
                0
            } else if is_watched {
                WATCHED_BATCH
            } else {
                FREE_BATCH
            };
        let setup = qss::Setup { scheme, quanta, customs, sources, span: settings.stop, batch, keeps_past: is_watched };
        Ok(Self { engine: qss::engine(setup), scheme, sources: names })
    }

    /// Begins anew at the kernel's point.
    pub fn restart(&mut self, plant: &Plant) -> Result<(), Failure> {
        let Mode { program, kernel, routines, .. } = &*plant.mode;
        let started = self.engine.restart(Start {
            program,
            rates: &routines.rates.roots,
            time: kernel.time(),
            states: kernel.known(),
            held: kernel.held(),
            guesses: (program.known..program.vars.len()).map(|var| kernel.guess(var)).collect(),
            tables: &plant.lookups,
        });
        started.map_err(|TooDense(most)| {
            let message = format!("the rates read so many states that a quantised-state method passes {most} links");
            Diagnostic::error(message)
                .help("use the method `auto`, which solves large algebraic loops as a whole")
                .into()
        })
    }

    /// Takes a batch of steps up to `until`. The equations hold up to `limit`.
    pub fn advance(&mut self, plant: &mut Plant, until: f64, limit: f64) -> Result<(), Failure> {
        let (flat, forcing) = (plant.flat, &mut plant.mode.forcing);
        let next_mark = &mut |time| just_after(forcing.limit(flat, time)).min(limit);
        let advanced = self.engine.advance(until, &mut Surroundings { tables: &plant.lookups, next_mark });
        advanced.map_err(|trouble| self.explain(plant, trouble))
    }

    pub fn take_warning(&mut self, plant: &Plant) -> Option<Diagnostic> {
        self.engine.take_warning().map(|crawl| self.crawls(plant, crawl, Diagnostic::warning))
    }

    fn name(&self, plant: &Plant, member: usize) -> (String, Span) {
        match plant.mode.recipe.choice.states.get(member) {
            Some(&state) => (plant.dae.path(plant.flat, state), plant.dae.span(plant.flat, state)),
            None => self.sources[member - plant.mode.program.known].clone(),
        }
    }

    fn explain(&self, plant: &mut Plant, trouble: Trouble) -> Failure {
        let (time, mut states) = (self.engine.time(), vec![0.0; plant.mode.program.known]);
        self.engine.interpolate(time, None, &mut states);
        match trouble {
            Trouble::Undefined(member) => {
                plant.failed_at = (time, states);
                plant.explain_trial().unwrap_or_else(|| {
                    let (path, span) = self.name(plant, member);
                    let message = format!("`{path}` has no finite rate just after time {}", short(time));
                    let help = "look for a value that overflows or leaves its domain; the method `auto` can say more";
                    Diagnostic::error(message).label(span, "this").help(help).into()
                })
            }
            Trouble::OutOfLevels(member) => {
                let (path, span) = self.name(plant, member);
                let error = Diagnostic::error(format!("`{path}` is beyond its `levels` at time {}", short(time)));
                error.label(span, "this storage").help("list levels that cover its whole range").into()
            }
            Trouble::RunsAway { state, step } if state < states.len() => {
                let error = StepError::TooSmall { step, state };
                stall::step_failed(plant, &error, Method::Quantised(self.scheme), time, &states)
            }
            Trouble::RunsAway { step, .. } => stall::crawls(Method::Quantised(self.scheme), time, step),
            Trouble::Crawls(crawl) => self.crawls(plant, crawl, Diagnostic::error).into(),
        }
    }

    fn crawls(&self, plant: &Plant, crawl: Crawl, say: fn(String) -> Diagnostic) -> Diagnostic {
        let ((path, span), time, order) = (self.name(plant, crawl.state), short(self.engine.time()), self.scheme.order);
        let (why, help) = match crawl.cause {
            Cause::StiffAlone => (
                format!("`{path}` is stiff, and keeps overshooting"),
                format!("use the method `liqss{}`, or `bdf`", order.min(3)),
            ),
            Cause::StiffTogether => (
                format!("`{path}` keeps turning back, in a stiff exchange with other states"),
                "use the method `bdf` or `auto`: no quantised-state method cures this stiffness".to_owned(),
            ),
            Cause::SmallQuantum => (
                format!("`{path}` moves by very many quanta"),
                "use a larger `quantum`, a higher order, or the method `auto`".to_owned(),
            ),
        };
        let message = format!("the run crawls at time {time}, with {:.0e} steps to go: {why}", crawl.steps_left);
        say(message).label(span, "this steps most").help(help)
    }
}
