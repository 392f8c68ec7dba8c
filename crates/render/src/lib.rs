//! Plots for files and terminals.
//!
//! Internal to `halfarrow`, which is the only public API.
