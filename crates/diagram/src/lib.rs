//! Draws bond graphs and Grafcet charts.
//!
//! Internal to `halfarrow`, which is the only public API.
