//! What a node looks like: its lines of text, its frame, and so its size.

use crate::geometry::{Point, Rect, point};
use crate::picture::{BLUE, GREY, INK, LINE, NORMAL, Pen, Picture, Shape, Text, WHITE, shortened, wrapped};
use crate::scene::{Look, Node};

/// The colour of a mark's text, and of its ground.
pub(crate) type Tint = [&'static str; 2];
pub(crate) const DEPENDENT: Tint = ["#b3261e", "#fde3e1"];
pub(crate) const LOOP: Tint = ["#8a5a00", "#ffefc4"];
pub(crate) const UNRESOLVED: Tint = ["#00695c", "#d9f2ee"];

const LONGEST_NAME: usize = 44;
const NOTE_WIDTH: usize = 30;
/// Of loops, and of arrays in an ellipsis.
const MOST_LISTED: usize = 6;

pub(crate) struct Face {
    title: Text,
    notes: Vec<Text>,
    fill: Option<&'static str>,
    pen: Option<Pen>,
    radius: f64,
    /// With the room that lines keep from an unframed label.
    pub size: Point,
}

impl Face {
    pub fn new(node: &Node) -> Self {
        let (type_name, name) = (shortened(&node.type_name, LONGEST_NAME), shortened(&node.name, LONGEST_NAME));
        let plain = |colour| Text::new("", &format!("{type_name}:{name}"), NORMAL, colour);
        let (title, fill, pen, radius) = match node.look {
            Look::Element => (Text::new(&type_name, &format!(":{name}"), NORMAL, INK), None, None, 5.0),
            Look::Switch => {
                let pen = Pen { is_dashed: node.is_on == Some(false), ..Pen::new(GREY, 1.0) };
                (Text::new(&type_name, &format!(":{name}"), NORMAL, INK), None, Some(pen), 5.0)
            }
            Look::Component => (plain(INK), Some("#f1f1f1"), Some(Pen::new(INK, 1.2)), 2.0),
            Look::Port => (plain(INK), None, Some(Pen::new(INK, 1.0)), 13.0),
            Look::Interface => (plain(BLUE), None, Some(Pen::new(BLUE, 1.0)), 13.0),
            Look::Variable => (plain(BLUE), None, None, 5.0),
            Look::Chart => (plain(BLUE), Some("#eaf2fb"), Some(Pen::new(BLUE, 1.2)), 2.0),
            Look::Ellipsis => (Text::new("· · ·", "", NORMAL, INK), None, Some(Pen::new(GREY, 1.0).dashed()), 10.0),
        };
        let (mut notes, mut fill) = (notes(node), fill);
        for (words, [ink, ground]) in marks(node).into_iter().rev() {
            notes.insert(0, Text::small(&words, ink));
            fill = Some(ground);
        }
        let padding = match node.look {
            Look::Component | Look::Chart | Look::Ellipsis => point(20.0, 18.0),
            Look::Port | Look::Interface => point(20.0, 8.0),
            _ if fill.is_some() || pen.is_some() => point(14.0, 10.0),
            _ => point(10.0, 8.0),
        };
        let width = notes.iter().map(Text::width).fold(title.width(), f64::max);
        let size = point(width.ceil(), 18.0 + LINE * notes.len() as f64) + padding;
        Self { title, notes, fill, pen, radius, size }
    }

    pub fn is_framed(&self) -> bool {
        self.fill.is_some() || self.pen.is_some()
    }

    pub fn draw(self, centre: Point, picture: &mut Picture) {
        if self.is_framed() {
            let (rect, fill) = (Rect::around(centre, self.size), self.fill.unwrap_or(WHITE));
            picture.add(Shape::Frame { rect, radius: self.radius, fill, pen: self.pen });
        }
        let top = centre - point(0.0, LINE * self.notes.len() as f64 / 2.0);
        picture.add(self.title.centred_on(top));
        for (line, note) in (1..).zip(self.notes) {
            picture.add(note.centred_on(top + point(0.0, 2.0 + LINE * f64::from(line))));
        }
    }
}

fn notes(node: &Node) -> Vec<Text> {
    let mut lines: Vec<_> = node.notes.iter().take(MOST_LISTED).flat_map(|note| wrapped(note, NOTE_WIDTH, 4)).collect();
    if node.notes.len() > MOST_LISTED {
        lines.push(format!("and {} more", node.notes.len() - MOST_LISTED));
    }
    let position = node.is_on.map(|is_on| Text::small(if is_on { "(on)" } else { "(off)" }, INK));
    lines.iter().map(|line| Text::small(line, GREY)).chain(position).collect()
}

/// Each mark in words, so that it does not rest on its colour.
pub(crate) fn marks(node: &Node) -> Vec<(String, Tint)> {
    let mut marks = Vec::new();
    if node.is_dependent {
        marks.push((if node.look == Look::Element { "dependent" } else { "dependent storage" }.to_owned(), DEPENDENT));
    }
    if !node.loops.is_empty() {
        let numbers: Vec<_> = node.loops.iter().take(MOST_LISTED).map(usize::to_string).collect();
        let (plural, more) =
            (if numbers.len() > 1 { "s" } else { "" }, if node.loops.len() > MOST_LISTED { ", …" } else { "" });
        marks.push((format!("loop{plural} {}{more}", numbers.join(", ")), LOOP));
    }
    if node.is_unresolved {
        marks.push(("unsettled".to_owned(), UNRESOLVED));
    }
    marks
}
