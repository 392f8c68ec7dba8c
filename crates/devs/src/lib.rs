//! A simulator for Revised Parallel DEVS (Preyser, Heinzl and Kastner, 2018).
//!
//! An atomic's output sees its inputs. At each instant, outputs are computed again until no input changes, and only then
//! does each atomic that is due or has an input make its one transition.
//!
//! Internal to `halfarrow`, which is the only public API.

mod coupled;
mod ports;
mod routes;
mod simulator;

pub use coupled::{Component, Coupled, Sink, Source};
pub use ports::{Inputs, Outputs};
pub use simulator::{Fault, Sent, Simulator, Stuck};

/// When an atomic is called.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Instant {
    pub time: f64,
    /// Whether this is the time that the atomic asked for.
    pub is_imminent: bool,
}

pub trait Atomic {
    /// A message must equal itself, or no loop that carries it settles.
    type Message: Copy + PartialEq;
    /// What all atomics of a model share.
    type Context;

    /// λ. It may be called many times in an instant, each time in place of the last, so it must not change the state.
    /// It may leave notes for the transition.
    fn output(
        &mut self,
        now: Instant,
        inputs: &Inputs<Self::Message>,
        outputs: &mut Outputs<Self::Message>,
        context: &mut Self::Context,
    );

    /// δ, with the inputs of the last call for output.
    fn transition(&mut self, now: Instant, inputs: &Inputs<Self::Message>, context: &mut Self::Context);

    /// ta, as the time at which the atomic is due. It may be infinite, and is taken as now if it is past.
    fn due(&self) -> f64;
}
