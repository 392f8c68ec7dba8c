//! Documents with formulas, tables and figures, and their forms: text, LaTeX, HTML and PDF.
//!
//! Internal to `halfarrow`, which is the only public API.

mod block;
mod math;
mod source;
mod text;

pub use block::{Align, Block, Document, Inline, Table};
pub use math::Math;

/// Makes a user's text safe to show on one line.
fn printable(text: &str) -> String {
    let shown = |c: char| match c {
        '\n' | '\r' | '\t' => ' ',
        // Those that turn the direction of writing would turn our own words too.
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}' => '\u{fffd}',
        _ if c.is_control() => '\u{fffd}',
        _ => c,
    };
    text.chars().map(shown).collect()
}

impl Document {
    pub fn latex(&self) -> String {
        self.text()
    }

    pub fn html(&self) -> String {
        self.text()
    }

    pub fn pdf(&self) -> std::io::Result<Vec<u8>> {
        Err(std::io::Error::other("PDF is not supported yet"))
    }
}

/// One page of the drawing's size.
pub fn drawing_as_pdf(_svg: &str) -> std::io::Result<Vec<u8>> {
    Err(std::io::Error::other("PDF is not supported yet"))
}
