//! Source text, diagnostics, parser and formatter.
//!
//! Internal to `halfarrow`, which is the only public API.

mod diagnostic;

pub use diagnostic::{Diagnostic, Label, Severity, Span};
