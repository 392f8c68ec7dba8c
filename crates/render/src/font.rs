//! The embedded font of our drawings: measuring text in it, and reading an SVG with it.

use std::io;

use resvg::usvg::{Font, FontData, FontKey, FontResolver, Options, Resolvers, Tree};
use skrifa::instance::{LocationRef, Size};
use skrifa::{FontRef, MetadataProvider};

/// DejaVu Sans. There is one face, so a PNG or a PDF shows no bold or italic.
pub const DRAWING_FONT: &[u8] = include_bytes!("../fonts/DejaVuSans-subset.ttf");

/// Without kerning. A character that the font lacks counts as a square, since a viewer may take it from another font.
pub fn text_width(text: &str, size: f64) -> f64 {
    let font = FontRef::new(DRAWING_FONT).expect("the embedded font is valid");
    let (glyphs, metrics) = (font.charmap(), font.glyph_metrics(Size::new(1000.0), LocationRef::default()));
    let width = |c: char| glyphs.map(c).and_then(|glyph| metrics.advance_width(glyph)).unwrap_or(1000.0);
    text.chars().map(|c| f64::from(width(c))).sum::<f64>() * size / 1000.0
}

/// The shapes of one of our drawings, with its text set in [`DRAWING_FONT`].
pub fn parse_svg(svg: &str) -> io::Result<Tree> {
    let resolvers = Resolvers { font: &EmbeddedFont, ..Resolvers::default() };
    Tree::from_str(svg, &Options::default(), &resolvers).map_err(io::Error::other)
}

struct EmbeddedFont;

impl FontResolver for EmbeddedFont {
    fn select_font(&self, _: &Font) -> Option<FontKey> {
        Some(FontKey(0))
    }

    fn select_fallback(&self, _: char, _: &Font, _: &[FontKey]) -> Option<FontKey> {
        None
    }

    fn load(&self, _: FontKey) -> Option<FontData> {
        Some(FontData::new(DRAWING_FONT, 0))
    }
}
