//! What the engine needs from its driver, and gives to it.

use halfarrow_equations::Program;
use halfarrow_expr::{ExprId, Tables};
use halfarrow_model::Quantisation;
use halfarrow_solve::ode::Work;
use halfarrow_solve::quantised::Scheme;

pub struct Setup {
    pub scheme: Scheme,
    /// One for each state.
    pub quanta: Vec<Quantum>,
    pub customs: Vec<Custom>,
    /// Each after those that it holds.
    pub sources: Vec<Source>,
    /// The length of the whole run, which starts at time zero.
    pub span: f64,
    /// How many steps a batch may have.
    pub batch: usize,
    /// Whether the driver interpolates inside a batch, and not only at its end.
    pub keeps_past: bool,
}

/// The larger of the two counts, in the state's own unit.
#[derive(Clone, Copy)]
pub struct Quantum {
    pub absolute: f64,
    pub relative: f64,
}

/// A state with an order or with levels of its own.
pub struct Custom {
    pub state: usize,
    pub wishes: Quantisation,
    /// The amount of the state in one unit of the levels.
    pub scale: f64,
}

/// An expression in time that is quantised before any rate reads it.
pub struct Source {
    pub expr: ExprId,
    /// The same with the other sign, which the graph may hold in its place.
    pub negative: ExprId,
    pub quantum: f64,
}

/// The equations and their point, at the start or after an event.
pub struct Start<'a> {
    pub program: &'a Program,
    pub rates: &'a [ExprId],
    pub time: f64,
    pub states: &'a [f64],
    pub held: &'a [f64],
    /// For the unknowns of the loops.
    pub guesses: Vec<f64>,
    pub tables: &'a dyn Tables,
}

pub struct Surroundings<'a> {
    pub tables: &'a dyn Tables,
    /// The next time after a given one at which a source has a bump, a kink or a row, or the equations end.
    pub next_mark: &'a mut dyn FnMut(f64) -> f64,
}

/// The lists of who reads what would have more than this many entries.
#[derive(Clone, Copy, Debug)]
pub struct TooDense(pub usize);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trouble {
    /// This state's rate has no value.
    Undefined(usize),
    /// This state has left the reach of its levels.
    OutOfLevels(usize),
    /// This state's steps shrink without end.
    RunsAway {
        state: usize,
        step: f64,
    },
    Crawls(Crawl),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Crawl {
    /// One of the busiest.
    pub state: usize,
    pub cause: Cause,
    /// To the end of the run, at the present pace.
    pub steps_left: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The state keeps overshooting the value to which its own slope pulls it.
    StiffAlone,
    /// It keeps turning back, along with others.
    StiffTogether,
    SmallQuantum,
}

pub trait Engine {
    /// Quantises every state anew, which costs as much as a step of each.
    fn restart(&mut self, start: Start) -> Result<(), TooDense>;

    /// Takes a batch of steps, and ends no later than `until`. A batch that meets trouble ends there, and the next call
    /// reports it, since the driver may yet find an event before it.
    fn advance(&mut self, until: f64, surroundings: &mut Surroundings) -> Result<(), Trouble>;

    fn time(&self) -> f64;

    /// Writes the states, or `only` some, at a time in the last batch.
    fn interpolate(&self, time: f64, only: Option<&[u32]>, states: &mut [f64]);

    /// Counts the steps after an event as rejected. A restart must follow.
    fn take_back(&mut self, time: f64);

    /// Says whether the run has lately been far slower than another method would be.
    fn take_warning(&mut self) -> Option<Crawl>;

    /// Its `steps` are changes of quantised states and sources, and its `evaluations` are of single rates.
    fn work(&self) -> Work;

    fn bytes(&self) -> usize;
}
