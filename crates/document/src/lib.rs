//! Documents with formulas, tables and figures, and their forms: text, LaTeX, HTML and PDF.
//!
//! Internal to `halfarrow`, which is the only public API.

mod block;
mod math;
mod source;

pub use block::{Align, Block, Document, Inline, Table};
pub use math::Math;
