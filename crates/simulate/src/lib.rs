//! The driver that runs a model through time and events.
//!
//! Internal to `halfarrow`, which is the only public API.

mod interface;

pub use interface::*;

/// Simulates the model, and hands each row to the observer as soon as it is known.
pub fn run(
    _flat: &halfarrow_model::Flat,
    _columns: &[halfarrow_model::Column],
    _settings: &Settings,
    _observer: &mut dyn Observer,
) -> Outcome {
    todo!()
}

/// Finds the model's structure and its start values, without simulating.
pub fn analyse(_flat: &halfarrow_model::Flat) -> Analysis {
    todo!()
}
