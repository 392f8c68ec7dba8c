//! Integrates ordinary differential equations.

mod interface;

pub use interface::*;
