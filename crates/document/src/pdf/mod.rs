//! Documents and drawings as PDF. The same document always gives the same bytes.
//!
//! `flow` turns blocks into strips, `pages` deals the strips onto pages, and `file` writes those.

mod canvas;
mod drawing;
mod file;
mod flow;
mod fonts;
mod pages;
mod table;

use std::io;
use std::rc::Rc;

use halfarrow_render::parse_svg;

use crate::Document;
use crate::piece::{Ink, Piece};
use pages::Page;

/// A4, in points.
const PAGE: [f32; 2] = [595.28, 841.89];
const SIDE_MARGIN: f32 = 62.0;
const TOP_MARGIN: f32 = 64.0;
const BOTTOM_MARGIN: f32 = 72.0;
const TEXT_WIDTH: f32 = PAGE[0] - 2.0 * SIDE_MARGIN;
const TEXT_HEIGHT: f32 = PAGE[1] - TOP_MARGIN - BOTTOM_MARGIN;
const TEXT_SIZE: f32 = 10.5;

impl Document {
    pub fn pdf(&self) -> io::Result<Vec<u8>> {
        let outline = self.outline();
        let pages = pages::deal(flow::strips(self, &outline)?, outline.len());
        file::write(&self.title, PAGE, &pages, &outline)
    }
}

/// One page of the drawing's size.
pub fn drawing_as_pdf(svg: &str) -> io::Result<Vec<u8>> {
    const POINTS_PER_PIXEL: f32 = 0.75;
    /// The format's limit.
    const LONGEST_SIDE: f32 = 14_400.0;
    let drawing = drawing(svg, |_, _| false)?;
    let scale = POINTS_PER_PIXEL.min(LONGEST_SIDE / drawing.width.max(drawing.height));
    let content = drawing.scaled(scale);
    file::write("", [content.width, content.height], &[Page { content, ..Page::default() }], &[])
}

/// `is_turned` is asked with the drawing's width and height.
fn drawing(svg: &str, is_turned: impl Fn(f32, f32) -> bool) -> io::Result<Piece> {
    let tree = Rc::new(parse_svg(svg)?);
    let (width, height) = (tree.size().width(), tree.size().height());
    let is_turned = is_turned(width, height);
    let (width, height) = if is_turned { (height, width) } else { (width, height) };
    Ok(Piece::inked(width, height, Ink::Drawing { tree, is_turned }))
}
