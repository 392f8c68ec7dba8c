//! Boxes of set type, as in TeX. Lengths are in points, from the left end of the baseline, with `y` upwards.

use std::ops::Range;
use std::rc::Rc;

use halfarrow_render::usvg::Tree;

use crate::font::{Face, Glyph};

#[derive(Clone, Default)]
pub struct Piece {
    pub width: f32,
    /// Above the baseline.
    pub height: f32,
    /// Below the baseline.
    pub depth: f32,
    pub marks: Vec<Mark>,
}

#[derive(Clone)]
pub struct Mark {
    pub x: f32,
    pub y: f32,
    pub ink: Ink,
}

#[derive(Clone)]
pub enum Ink {
    /// The glyphs are of one face.
    Text {
        glyphs: Vec<Glyph>,
        size: f32,
    },
    /// A grey of 0 is black.
    Rule {
        width: f32,
        height: f32,
        grey: f32,
    },
    /// A point for each of its pixels.
    Drawing {
        tree: Rc<Tree>,
        is_turned: bool,
    },
    Group {
        marks: Vec<Mark>,
        scale: f32,
    },
}

impl Piece {
    pub fn text(text: &str, face: Face, size: f32) -> Self {
        Self::glyphs(&face.glyphs(text), size)
    }

    pub fn glyphs(glyphs: &[Glyph], size: f32) -> Self {
        let mut piece = Self::default();
        for run in glyphs.chunk_by(|a, b| a.face == b.face) {
            piece.marks.push(Mark { x: piece.width, y: 0.0, ink: Ink::Text { glyphs: run.to_vec(), size } });
            for metrics in run.iter().map(|glyph| glyph.metrics()) {
                piece.width += metrics.advance * size;
                piece.height = piece.height.max(metrics.height * size);
                piece.depth = piece.depth.max(metrics.depth * size);
            }
        }
        piece
    }

    pub fn space(width: f32) -> Self {
        Self { width, ..Self::default() }
    }

    pub fn rule(width: f32, height: f32, grey: f32) -> Self {
        Self::inked(width, height, Ink::Rule { width, height, grey })
    }

    pub fn inked(width: f32, height: f32, ink: Ink) -> Self {
        Self { width, height, depth: 0.0, marks: vec![Mark { x: 0.0, y: 0.0, ink }] }
    }

    pub fn row(pieces: impl IntoIterator<Item = Self>) -> Self {
        pieces.into_iter().fold(Self::default(), |row, piece| {
            let x = row.width;
            row.with(x, 0.0, piece)
        })
    }

    /// One under another, with the baseline of the first.
    pub fn column(pieces: impl IntoIterator<Item = Self>) -> Self {
        let below = |column: Self, piece: Self| {
            let y = -column.depth - piece.height;
            column.with(0.0, y, piece)
        };
        pieces.into_iter().reduce(below).unwrap_or_default()
    }

    /// Grows to hold the other piece.
    pub fn with(mut self, x: f32, y: f32, other: Self) -> Self {
        self.width = self.width.max(x + other.width);
        self.height = self.height.max(y + other.height);
        self.depth = self.depth.max(other.depth - y);
        if !other.marks.is_empty() {
            self.marks.push(Mark { x, y, ink: Ink::Group { marks: other.marks, scale: 1.0 } });
        }
        self
    }

    pub fn moved(self, x: f32, y: f32) -> Self {
        Self::default().with(x, y, self)
    }

    pub fn centred(self, width: f32) -> Self {
        Self::space(width).with((width - self.width) / 2.0, 0.0, self)
    }

    pub fn scaled(self, scale: f32) -> Self {
        let ink = Ink::Group { marks: self.marks, scale };
        Self { depth: self.depth * scale, ..Self::inked(self.width * scale, self.height * scale, ink) }
    }

    /// At least this high and deep.
    pub fn strutted(self, height: f32, depth: f32) -> Self {
        Self { height: self.height.max(height), depth: self.depth.max(depth), ..self }
    }

    pub fn padded(self, above: f32, below: f32) -> Self {
        Self { height: self.height + above, depth: self.depth + below, ..self }
    }

    pub fn span(&self) -> f32 {
        self.height + self.depth
    }
}

/// Something to put on a line.
pub struct Item {
    pub width: f32,
    /// The space before it, where a line may break.
    pub gap: Option<f32>,
}

/// Fills lines greedily. Where no break is allowed in time, a line breaks between any two items.
pub fn wrap(items: &[Item], width: f32) -> Vec<Range<usize>> {
    /// So that a column as wide as its widest cell holds it in spite of rounding.
    const SLACK: f32 = 1.0001;
    let mut lines = Vec::new();
    let mut start = 0;
    while start < items.len() {
        let (mut end, mut used) = (start + 1, items[start].width);
        while let Some(item) = items.get(end) {
            used += item.gap.unwrap_or(0.0) + item.width;
            if used > width * SLACK {
                end = (start + 1..=end).rfind(|&k| items[k].gap.is_some()).unwrap_or(end);
                break;
            }
            end += 1;
        }
        lines.push(start..end);
        start = end;
    }
    lines
}
