//! Poles, zeros and responses of linear systems, on plain numbers.
//!
//! Internal to `halfarrow`, which is the only public API.

mod system;

pub use system::{Entry, System};
