//! Frequency responses, from the sparse form.
//!
//! Frequencies are in rad/s and phases in radians. A response is kept as its logarithm, `ln |G| + j phase`. Pairs of an
//! output and an input are numbered `output * inputs + input`.

mod margins;
mod pencil;
mod probe;
mod survey;
mod sweep;

use std::f64::consts::TAU;

pub use margins::{Crossing, Crossings, Margins};
pub(crate) use probe::Probe;
pub use survey::Asymptote;
pub(crate) use survey::Survey;
pub use sweep::{Jump, Samples, Sweep};

/// The same angle, between -π and π.
pub(crate) fn wrapped(angle: f64) -> f64 {
    angle - TAU * (angle / TAU).round()
}
