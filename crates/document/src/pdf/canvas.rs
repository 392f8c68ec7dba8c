//! Paints pieces into a page's content stream.

use std::collections::BTreeSet;
use std::io;

use pdf_writer::{Content, Name, Str};

use super::fonts::{Fonts, resource_name};
use crate::font::{Face, Glyph};
use crate::piece::{Ink, Mark};

/// What the pages share.
#[derive(Default)]
pub struct Resources {
    pub fonts: Fonts,
    /// The pairs for filling and stroking that are in use, in hundredths.
    pub opacities: BTreeSet<[u8; 2]>,
}

pub fn opacity_name([fill, stroke]: [u8; 2]) -> String {
    format!("O{fill}_{stroke}")
}

pub struct Canvas<'a> {
    pub content: Content,
    pub resources: &'a mut Resources,
}

/// To a hundredth of a point, which keeps the file small.
pub fn rounded(length: f32) -> f32 {
    (length * 100.0).round() / 100.0
}

impl Canvas<'_> {
    pub fn marks(&mut self, marks: &[Mark], origin: [f32; 2], scale: f32) -> io::Result<()> {
        for mark in marks {
            let [x, y] = [origin[0] + scale * mark.x, origin[1] + scale * mark.y];
            match &mark.ink {
                Ink::Group { marks, scale: own } => self.marks(marks, [x, y], scale * own)?,
                Ink::Text { glyphs, size } => {
                    self.content.begin_text();
                    self.font(glyphs[0].face, size * scale);
                    self.content.next_line(rounded(x), rounded(y));
                    self.show(glyphs);
                    self.content.end_text();
                }
                Ink::Rule { width, height, grey } => {
                    let [x, y, width, height] = [x, y, scale * width, scale * height].map(rounded);
                    self.content
                        .save_state()
                        .set_fill_gray(*grey)
                        .rect(x, y, width, height)
                        .fill_nonzero()
                        .restore_state();
                }
                Ink::Drawing { tree, is_turned } => {
                    let (width, height) = (tree.size().width(), tree.size().height());
                    // A drawing's `y` runs downwards.
                    let upright = [scale, 0.0, 0.0, -scale, x, y + scale * height];
                    self.content.save_state().transform(if *is_turned {
                        [0.0, scale, scale, 0.0, x, y]
                    } else {
                        upright
                    });
                    self.content.rect(0.0, 0.0, width, height).clip_nonzero().end_path();
                    self.group(tree.root(), 1.0)?;
                    self.content.restore_state();
                }
            }
        }
        Ok(())
    }

    pub fn font(&mut self, face: Face, size: f32) {
        self.content.set_font(Name(resource_name(face).as_bytes()), size);
    }

    pub fn show(&mut self, glyphs: &[Glyph]) {
        let codes: Vec<u8> = glyphs.iter().flat_map(|&glyph| self.resources.fonts.code(glyph).to_be_bytes()).collect();
        self.content.show(Str(&codes));
    }

    pub fn opacity(&mut self, fill: f32, stroke: f32) {
        let pair = [fill, stroke].map(|opacity| (opacity * 100.0).round() as u8);
        if pair != [100; 2] {
            self.resources.opacities.insert(pair);
            self.content.set_parameters(Name(opacity_name(pair).as_bytes()));
        }
    }
}
