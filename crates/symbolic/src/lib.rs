//! Exact algebra: rational functions, and the short formulas that people read.
//!
//! Internal to `halfarrow`, which is the only public API.
