//! Draws a plot as PNG, from its SVG and an embedded font, so that it looks the same on every machine.

use std::io;

use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{Font, FontData, FontKey, FontResolver, Options, Resolvers, Tree};

use crate::Plot;

const FONT: &[u8] = include_bytes!("../fonts/DejaVuSans-subset.ttf");
/// Pixels for each of the SVG's, for print and dense screens.
const SCALE: f32 = 2.0;

impl Plot {
    pub fn png(&self) -> io::Result<Vec<u8>> {
        let resolvers = Resolvers { font: &EmbeddedFont, ..Resolvers::default() };
        let tree = Tree::from_str(&self.svg(), &Options::default(), &resolvers).map_err(io::Error::other)?;
        let [width, height] = [tree.size().width(), tree.size().height()].map(|length| (length * SCALE) as u32);
        let mut image = Pixmap::new(width, height).ok_or_else(|| io::Error::other("the plot is too large"))?;
        resvg::render(&tree, Transform::from_scale(SCALE, SCALE), &mut image.as_mut());
        image.encode_png().map_err(io::Error::other)
    }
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
        Some(FontData::new(FONT, 0))
    }
}
