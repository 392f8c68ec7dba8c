//! Names, units, flattening, causality and the standard library.
//!
//! Internal to `halfarrow`, which is the only public API.

mod flat;
mod names;

pub use flat::*;
pub use names::{NameId, Names};
