//! Sets running text, with its names and formulas, in lines.

use crate::Inline;
use crate::font::Face;
use crate::formula::{self, Form, Notation};
use crate::piece::{Item, Piece, wrap};

/// Of a line, in ems.
const HEIGHT: f32 = 0.92;
const DEPTH: f32 = 0.38;
/// A line whose spaces would grow by more than this many ems is left ragged.
const MOST_STRETCH: f32 = 0.35;

#[derive(Clone, Copy)]
pub struct Style {
    pub face: Face,
    pub size: f32,
    pub is_justified: bool,
}

impl Style {
    pub const fn new(face: Face, size: f32) -> Self {
        Self { face, size, is_justified: false }
    }
}

/// A word after the gap at which a line may break.
type Word = (Option<f32>, Piece);

/// In ems: the width of its widest word, and of all on one line.
pub fn widths(inline: &Inline, notation: &Notation, face: Face) -> [f32; 2] {
    let words = words(std::slice::from_ref(inline), notation, Style::new(face, 1.0), f32::INFINITY);
    let widest = words.iter().map(|(_, word)| word.width).fold(0.0, f32::max);
    [widest, words.iter().map(|(gap, word)| gap.unwrap_or(0.0) + word.width).sum()]
}

pub fn lines(inlines: &[Inline], notation: &Notation, style: Style, width: f32) -> Vec<Piece> {
    let words = words(inlines, notation, style, width);
    let items: Vec<Item> = words.iter().map(|(gap, word)| Item { width: word.width, gap: *gap }).collect();
    let mut words = words.into_iter();
    let set = |range: std::ops::Range<usize>| {
        let gaps = || items[range.start + 1..range.end].iter().filter_map(|item| item.gap).filter(|&gap| gap > 0.0);
        let used = gaps().sum::<f32>() + items[range.clone()].iter().map(|item| item.width).sum::<f32>();
        let stretch = (width - used) / gaps().count().max(1) as f32;
        let is_justified = style.is_justified && range.end < items.len() && stretch <= MOST_STRETCH * style.size;
        let mut line = Vec::new();
        for (gap, word) in words.by_ref().take(range.len()) {
            if let Some(gap) = gap.filter(|&gap| gap > 0.0 && !line.is_empty()) {
                let width = gap + if is_justified { stretch } else { 0.0 };
                line.push(Piece { width, ..Piece::text(" ", style.face, style.size) });
            }
            line.push(word);
        }
        Piece::row(line).strutted(HEIGHT * style.size, DEPTH * style.size)
    };
    wrap(&items, width).into_iter().map(set).collect()
}

fn add_formula(words: &mut Vec<Word>, gap: Option<f32>, form: Form, size: f32, width: f32) {
    let lines = formula::broken(form, width / size);
    words.extend(lines.iter().enumerate().map(|(k, line)| (if k == 0 { gap } else { Some(0.0) }, line.set(size))));
}

/// None is wider than a line.
fn words(inlines: &[Inline], notation: &Notation, style: Style, width: f32) -> Vec<Word> {
    let mut words = Vec::new();
    let mut gap = None;
    for inline in inlines {
        let (text, face) = match inline {
            Inline::Text(text) => (text, style.face),
            Inline::Code(text) => (text, Face::Mono),
            Inline::Math(math) => {
                add_formula(&mut words, gap.take(), notation.in_line(math), style.size, width);
                continue;
            }
            Inline::Unit(unit) => {
                add_formula(&mut words, gap.take(), formula::unit(unit), style.size, width);
                continue;
            }
        };
        let space = Piece::text(" ", face, style.size).width;
        for (k, word) in text.split([' ', '\n', '\t']).enumerate() {
            if k > 0 && !words.is_empty() {
                gap = Some(space);
            }
            let glyphs = face.glyphs(word);
            let whole = Piece::glyphs(&glyphs, style.size);
            if whole.width > width {
                // A path is best broken after one of its dots.
                for (k, glyph) in glyphs.iter().enumerate() {
                    let is_joint = k > 0 && matches!(glyphs[k - 1].character, '.' | '/' | ',' | '_' | '*');
                    words.push((gap.take().or(is_joint.then_some(0.0)), Piece::glyphs(&[*glyph], style.size)));
                }
            } else if !glyphs.is_empty() {
                words.push((gap.take(), whole));
            }
        }
    }
    words
}
