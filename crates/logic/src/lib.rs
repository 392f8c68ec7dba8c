//! What a model does in zero time: `when` statements, junctions with memory, and charts.
//!
//! Internal to `halfarrow`, which is the only public API.

mod interface;

pub use interface::*;
