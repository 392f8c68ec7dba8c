//! Source text, diagnostics, parser and formatter.
//!
//! Internal to `halfarrow`, which is the only public API.

pub mod ast;
mod decode;
mod diagnostic;
mod source;
mod symbol;

pub use decode::decode;
pub use diagnostic::{Diagnostic, Label, Severity, Span};
pub use source::{FileId, Location, MAX_FILE_BYTES, Sources};
pub use symbol::{Symbol, Symbols};

/// How deep blocks, parentheses, calls and powers may nest.
pub const MAX_NESTING: usize = 200;

/// A parsed file.
pub struct Parsed {
    pub file: ast::File,
    /// Errors, in the order of the source.
    pub diagnostics: Vec<Diagnostic>,
}

pub fn parse(_sources: &Sources, _file: FileId, _symbols: &mut Symbols) -> Parsed {
    todo!()
}

/// Parses a whole file as one expression, such as the value of `--set`.
pub fn parse_expression(_sources: &Sources, _file: FileId, _symbols: &mut Symbols) -> Result<ast::Expr, Vec<Diagnostic>> {
    todo!()
}

/// The formatted text of a file, or its syntax errors.
pub fn format(_sources: &Sources, _file: FileId) -> Result<String, Vec<Diagnostic>> {
    todo!()
}

impl Diagnostic {
    /// The text for a terminal, without a final line end.
    pub fn render(&self, _sources: &Sources, _colour: bool) -> String {
        todo!()
    }
}
