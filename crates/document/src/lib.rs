//! Documents with formulas, tables and figures, and their forms: text, LaTeX, HTML and PDF.
//!
//! Internal to `halfarrow`, which is the only public API.

mod block;
mod columns;
mod font;
mod formula;
mod html;
mod latex;
mod math;
mod outline;
mod pdf;
mod piece;
mod prose;
mod source;
mod text;

pub use block::{Align, Block, Document, Inline, Table};
pub use math::Math;
pub use pdf::drawing_as_pdf;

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
