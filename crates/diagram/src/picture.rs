//! A drawing as a list of shapes, and its SVG.

use std::fmt::Write;

use halfarrow_render::text_width;

use crate::geometry::{Point, Rect, point};

pub(crate) const INK: &str = "#1a1a1a";
pub(crate) const GREY: &str = "#666666";
pub(crate) const BLUE: &str = "#1f5fa8";
pub(crate) const WHITE: &str = "#ffffff";
/// Font sizes: of a node's type, of names, and of all that explains them.
pub(crate) const LARGE: f64 = 17.0;
pub(crate) const NORMAL: f64 = 13.0;
pub(crate) const SMALL: f64 = 11.0;
/// The height of a line of small text.
pub(crate) const LINE: f64 = 14.0;
const MARGIN: f64 = 16.0;

#[derive(Clone, Debug, Default)]
pub struct Picture {
    pub shapes: Vec<Shape>,
}

#[derive(Clone, Debug)]
pub enum Shape {
    Line(Vec<Point>, Pen),
    /// A filled outline, with its colour.
    Solid(Vec<Point>, &'static str),
    Frame {
        rect: Rect,
        radius: f64,
        fill: &'static str,
        pen: Option<Pen>,
    },
    Text(Text),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pen {
    pub colour: &'static str,
    pub width: f64,
    pub is_dashed: bool,
}

impl Pen {
    pub(crate) const fn new(colour: &'static str, width: f64) -> Self {
        Self { colour, width, is_dashed: false }
    }

    pub(crate) const fn dashed(self) -> Self {
        Self { is_dashed: true, ..self }
    }
}

/// One line. `lead` is set large, before the rest.
#[derive(Clone, Debug)]
pub struct Text {
    pub lead: String,
    pub rest: String,
    pub size: f64,
    pub colour: &'static str,
    pub rect: Rect,
    is_centred: bool,
}

impl Text {
    /// Centred on the origin.
    pub(crate) fn new(lead: &str, rest: &str, size: f64, colour: &'static str) -> Self {
        let extent =
            point(text_width(lead, LARGE) + text_width(rest, size), if lead.is_empty() { size } else { LARGE });
        let rect = Rect::around(Point::default(), extent);
        Self { lead: lead.to_owned(), rest: rest.to_owned(), size, colour, rect, is_centred: true }
    }

    pub(crate) fn small(text: &str, colour: &'static str) -> Self {
        Self::new("", text, SMALL, colour)
    }

    pub(crate) fn width(&self) -> f64 {
        self.rect.size().x
    }

    pub(crate) fn centred_on(self, centre: Point) -> Shape {
        Shape::Text(Self { rect: self.rect.moved(centre), ..self })
    }

    /// `start` is the middle of its left side.
    pub(crate) fn starting_at(self, start: Point) -> Shape {
        Shape::Text(Self { rect: self.rect.moved(start + point(self.width() / 2.0, 0.0)), is_centred: false, ..self })
    }
}

/// A user's text without what cannot be printed, cut in the middle to at most `most` characters.
pub(crate) fn shortened(text: &str, most: usize) -> String {
    halfarrow_render::label(&text.replace('\t', " "), most)
}

/// Breaks text at spaces into lines of about `width` characters. What needs more than `most` lines ends in `…`.
pub(crate) fn wrapped(text: &str, width: usize, most: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace().map(|word| shortened(word, 2 * width)) {
        let is_full = lines.len() == most;
        // A unit stays with its number.
        let room = if word.starts_with('[') { width + 10 } else { width };
        match lines.last_mut() {
            Some(line) if line.chars().count() + word.chars().count() < room => line.extend([" ", &word]),
            Some(line) if is_full => {
                line.push_str(" …");
                break;
            }
            _ => lines.push(word),
        }
    }
    lines
}

impl Shape {
    pub fn bounds(&self) -> Rect {
        match self {
            Self::Line(points, _) | Self::Solid(points, _) => {
                Rect::enclosing(points.iter().map(|&at| Rect::spanning(at, at)))
            }
            Self::Frame { rect, .. } | Self::Text(Text { rect, .. }) => *rect,
        }
    }

    fn shift(&mut self, by: Point) {
        match self {
            Self::Line(points, _) | Self::Solid(points, _) => points.iter_mut().for_each(|at| *at = *at + by),
            Self::Frame { rect, .. } | Self::Text(Text { rect, .. }) => *rect = rect.moved(by),
        }
    }
}

impl Picture {
    pub fn bounds(&self) -> Rect {
        Rect::enclosing(self.shapes.iter().map(Shape::bounds))
    }

    pub(crate) fn add(&mut self, shape: Shape) {
        self.shapes.push(shape);
    }

    pub(crate) fn line(&mut self, points: impl Into<Vec<Point>>, pen: Pen) {
        self.add(Shape::Line(points.into(), pen));
    }

    /// A full arrowhead that points along a unit vector.
    pub(crate) fn arrowhead(&mut self, tip: Point, along: Point, colour: &'static str) {
        let (base, side) = (tip - along * 9.0, along.turned() * 3.6);
        self.add(Shape::Solid(vec![tip, base + side, base - side], colour));
    }

    /// Adds another picture, with its top left corner at `corner`.
    pub(crate) fn insert(&mut self, mut other: Self, corner: Point) {
        let by = corner - other.bounds().min;
        other.shapes.iter_mut().for_each(|shape| shape.shift(point(by.x.round(), by.y.round())));
        self.shapes.append(&mut other.shapes);
    }

    /// Pictures in rows, like words on a page that is at least `width` wide.
    pub fn gathered(pictures: Vec<Self>, width: f64) -> Self {
        let sizes: Vec<Point> = pictures.iter().map(|picture| picture.bounds().size()).collect();
        let mut all = Self::default();
        for (picture, corner) in pictures.into_iter().zip(in_rows(&sizes, width, 44.0)) {
            all.insert(picture, corner);
        }
        all
    }

    /// The drawing keeps its coordinates, and the view box is set around it.
    pub fn svg(&self) -> String {
        let bounds = self.bounds().grown(MARGIN);
        let (left, top) = (bounds.min.x.floor(), bounds.min.y.floor());
        let (width, height) = ((bounds.max.x - left).ceil(), (bounds.max.y - top).ceil());
        let mut svg = format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="{left} {top} {width} {height}" font-family="DejaVu Sans, Verdana, sans-serif" stroke-linejoin="round">
<rect x="{left}" y="{top}" width="{width}" height="{height}" fill="{WHITE}"/>
"#
        );
        for shape in &self.shapes {
            writeln!(svg, "{}", element(shape)).expect("a string takes any text");
        }
        svg + "</svg>\n"
    }
}

/// The top left corners of rectangles that are set in rows. Many of them widen the rows, so as to fill a page.
pub(crate) fn in_rows(sizes: &[Point], width: f64, gap: f64) -> Vec<Point> {
    let area: f64 = sizes.iter().map(|size| (size.x + gap) * (size.y + gap)).sum();
    let width = sizes.iter().map(|size| size.x).fold(width.max(area.sqrt()), f64::max);
    let (mut next, mut bottom) = (Point::default(), 0.0_f64);
    let place = |size: &Point| {
        if next.x > 0.0 && next.x + size.x > width {
            next = point(0.0, bottom + gap);
        }
        let corner = next;
        (next.x, bottom) = (next.x + size.x + gap, bottom.max(next.y + size.y));
        corner
    };
    sizes.iter().map(place).collect()
}

fn element(shape: &Shape) -> String {
    let path = |points: &[Point]| {
        points.iter().map(|at| format!("{},{}", tenths(at.x), tenths(at.y))).collect::<Vec<_>>().join(" ")
    };
    let stroke = |pen: &Pen| {
        let dashes = if pen.is_dashed { r#" stroke-dasharray="3 2.5""# } else { "" };
        format!(r#" stroke="{}" stroke-width="{}"{dashes}"#, pen.colour, pen.width)
    };
    match shape {
        Shape::Line(points, pen) => format!(r#"<path d="M{}" fill="none"{}/>"#, path(points), stroke(pen)),
        Shape::Solid(points, colour) => format!(r#"<path d="M{}Z" fill="{colour}"/>"#, path(points)),
        Shape::Frame { rect, radius, fill, pen } => {
            let [x, y, width, height] = [rect.min.x, rect.min.y, rect.size().x, rect.size().y].map(tenths);
            let pen = pen.as_ref().map(stroke).unwrap_or_default();
            format!(r#"<rect x="{x}" y="{y}" width="{width}" height="{height}" rx="{radius}" fill="{fill}"{pen}/>"#)
        }
        Shape::Text(Text { lead, rest, size, colour, rect, is_centred }) => {
            let (x, anchor) =
                if *is_centred { (rect.centre().x, r#" text-anchor="middle""#) } else { (rect.min.x, "") };
            let (x, y) = (tenths(x), tenths(rect.centre().y + 0.34 * rect.size().y));
            let lead = match lead.as_str() {
                "" => String::new(),
                lead => format!(r#"<tspan font-size="{LARGE}">{}</tspan>"#, escaped(lead)),
            };
            format!(
                r#"<text x="{x}" y="{y}" font-size="{size}" fill="{colour}"{anchor}>{lead}{}</text>"#,
                escaped(rest)
            )
        }
    }
}

fn tenths(length: f64) -> f64 {
    (length * 10.0).round() / 10.0 + 0.0
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
