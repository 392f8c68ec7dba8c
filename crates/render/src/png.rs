//! Turns our drawings into PNG, with an embedded font, so that they look the same on every machine.

use std::io;

use resvg::tiny_skia::{Pixmap, Transform};

use crate::{Plot, parse_svg};

/// Pixels for each of the SVG's, for print and dense screens.
const SCALE: f32 = 2.0;
/// A larger drawing is scaled down to these, which viewers can still open.
const MOST_PIXELS: f32 = 36e6;
const LONGEST_SIDE: f32 = 16_000.0;

pub fn png(svg: &str) -> io::Result<Vec<u8>> {
    let tree = parse_svg(svg)?;
    let (width, height) = (tree.size().width(), tree.size().height());
    let scale = SCALE.min((MOST_PIXELS / width / height).sqrt()).min(LONGEST_SIDE / width.max(height));
    let [width, height] = [width, height].map(|length| ((length * scale) as u32).max(1));
    let mut image = Pixmap::new(width, height).ok_or_else(|| io::Error::other("the drawing is too large"))?;
    resvg::render(&tree, Transform::from_scale(scale, scale), &mut image.as_mut());
    image.encode_png().map_err(io::Error::other)
}

impl Plot {
    pub fn png(&self) -> io::Result<Vec<u8>> {
        png(&self.svg())
    }
}
