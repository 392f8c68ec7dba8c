//! The coupled model as a driver sees it.

use halfarrow_devs::Simulator;
use halfarrow_expr::VarId;
use halfarrow_model::Flat;
use halfarrow_syntax::Diagnostic;

use crate::atomics::{Block, Shared};
use crate::equivalent::{Equivalent, Message, on_bond};
use crate::network::{self, End, Place, Plan};
use crate::outlook::Accuracy;
use crate::series::Series;
use crate::trace::Tracer;

pub struct Network<'a> {
    pub(crate) flat: &'a Flat,
    pub(crate) simulator: Simulator<Block<'a>>,
    pub(crate) shared: Shared,
    pub(crate) plan: Plan,
    pub(crate) time: f64,
    /// For the next instant, with their ports.
    memories: Vec<(usize, Message)>,
    tracer: Option<Tracer>,
    /// The lines of the trace that have not been taken.
    pub trace: Vec<String>,
}

impl<'a> Network<'a> {
    /// `order` is that of the storages that have none of their own.
    ///
    /// # Errors
    /// The model has something for which there is no atomic.
    pub fn new(flat: &'a Flat, order: usize, accuracy: Accuracy, is_traced: bool) -> Result<Self, Diagnostic> {
        let (model, plan) = network::build(flat, order)?;
        let (mut held, mut memories) = (vec![0.0; flat.relations.len()], Vec::new());
        for (port, memory) in plan.memories.iter().enumerate() {
            held[memory.index()] = flat.exprs.constant(flat.relations[memory.index()].argument).unwrap_or(0.0);
            memories.push((port, Message::Signal(Series::steady(held[memory.index()]))));
        }
        let (simulator, shared) = (Simulator::new(model), Shared::new(accuracy, held));
        let mut network = Self { flat, simulator, shared, plan, time: 0.0, memories, tracer: None, trace: Vec::new() };
        network.tracer = is_traced.then(|| Tracer::new(network.peers(), &network.plan));
        Ok(network)
    }

    /// When the next instant is.
    #[inline]
    pub fn next_time(&self) -> f64 {
        if self.memories.is_empty() { self.simulator.next_time() } else { self.time }
    }

    /// Passes the next instant.
    ///
    /// # Errors
    /// It has no end.
    pub fn step(&mut self) -> Result<(), Diagnostic> {
        self.time = self.next_time();
        let Self { flat, simulator, shared, plan, time, memories, tracer, trace } = self;
        let outcome = match tracer {
            None => simulator.step(*time, memories, shared, |_| {}),
            Some(tracer) => {
                trace.push(format!("time {time}"));
                let before = trace.len();
                let outcome =
                    simulator.step(*time, memories, shared, |sent| trace.extend(tracer.line(flat, plan, *time, sent)));
                trace.truncate(if trace.len() == before { before - 1 } else { trace.len() });
                outcome
            }
        };
        self.memories.clear();
        outcome.map_err(|stuck| self.stuck(&stuck))
    }

    /// From now on, no storage takes its start from the rest.
    pub fn end_start(&mut self) {
        self.shared.is_starting = false;
    }

    pub fn held(&self) -> &[f64] {
        &self.shared.held
    }

    /// Whether a held value has changed since the last call.
    #[inline]
    pub fn take_event(&mut self) -> bool {
        std::mem::take(&mut self.shared.has_event)
    }

    /// Takes the memories among these held values. Any that have changed make an instant at the present time.
    pub fn remember(&mut self, held: &[f64]) {
        for (port, index) in self.plan.memories.iter().map(|memory| memory.index()).enumerate() {
            if std::mem::replace(&mut self.shared.held[index], held[index]) != held[index] {
                self.memories.push((port, Message::Signal(Series::steady(held[index]))));
                self.shared.last_event = self.time;
            }
        }
    }

    /// A variable as a sensor would see it, at a time before the next instant. It is NaN if the messages do not tell.
    pub fn value(&self, variable: VarId, time: f64) -> f64 {
        let value = match &self.plan.places[variable.index()] {
            Some(Place::Output(end)) => self.latest(*end).and_then(Message::as_signal).map(|series| series.at(time)),
            Some(Place::Bonds(letter, terms)) => terms.iter().try_fold(0.0, |sum, &(link, weight)| {
                let still = |series: Series| Series::steady(series.at(time));
                let frozen =
                    |it: &Equivalent| Equivalent { gives: it.gives, value: still(it.value), slope: still(it.slope) };
                let ends = self.plan.links[link as usize].map(|end| self.said(end).map(frozen));
                Some(sum + weight * on_bond(ends, *letter)?.at(time))
            }),
            None => None,
        };
        value.unwrap_or(f64::NAN)
    }

    pub fn states(&self) -> usize {
        self.plan.states
    }

    /// How often a quantised state has changed.
    pub fn steps(&self) -> u64 {
        self.shared.steps
    }

    /// How often an atomic has computed its outputs.
    pub fn output_calls(&self) -> u64 {
        self.simulator.output_calls()
    }

    /// The path of what is due next.
    pub fn busiest(&self) -> String {
        self.plan.labels.get(self.simulator.next_atomic()).map_or_else(String::new, |label| label.path(self.flat))
    }

    fn latest(&self, end: End) -> Option<&Message> {
        self.simulator.latest(end.atomic as usize, end.port as usize)
    }

    pub(crate) fn said(&self, end: End) -> Option<&Equivalent> {
        self.latest(end)?.as_bond()
    }
}
