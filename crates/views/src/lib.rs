//! Every representation of a model, and the report that gathers them.
//!
//! A view is a function from a [`Subject`] and a [`Request`] to a [`Sheet`].
//!
//! Internal to `halfarrow`, which is the only public API.

pub mod energy;
pub mod equations;
pub mod graph;
pub mod linear;
mod linearise;
mod listing;
pub mod parameters;
mod ports;
pub mod report;
mod request;
mod sheet;
pub mod steady;
pub mod structure;
mod subject;
mod switches;
mod thresholds;

pub use request::{Format, Request};
pub use sheet::{Refusal, Sheet};
pub use subject::{Linear, Signal, Sitting, Subject};
pub use switches::force_switches;
