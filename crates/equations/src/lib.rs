//! From a flat bond graph to solvable equations.
//!
//! Internal to `halfarrow`, which is the only public API.
