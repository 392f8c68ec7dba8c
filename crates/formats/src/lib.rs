//! Reading tables and writing results.
//!
//! Internal to `halfarrow`, which is the only public API.
