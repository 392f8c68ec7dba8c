//! Changes text by its tokens, lines and blocks, without regard to what it means.

mod document;
pub mod fragment;
mod history;
mod patch;
mod statements;

pub use document::{Block, Document, LINE_WIDTH, holds, span};
pub use history::History;
pub use patch::Patch;
pub use statements::Spacing;
