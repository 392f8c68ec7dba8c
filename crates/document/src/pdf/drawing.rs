//! Paints one of our drawings as vectors, with its labels as text.
//!
//! It knows what our drawings use: shapes in plain colours, clipping and text.

use std::io;

use halfarrow_render::usvg::tiny_skia_path::{PathSegment, Point};
use halfarrow_render::usvg::{FillRule, Group, LineCap, LineJoin, Node, Paint, Path, Stroke, Text, Transform};
use pdf_writer::types::{LineCapStyle, LineJoinStyle};

use super::canvas::{Canvas, rounded};
use crate::font::{Face, Glyph};

fn matrix(transform: Transform) -> [f32; 6] {
    [transform.sx, transform.ky, transform.kx, transform.sy, transform.tx, transform.ty]
}

fn unsupported(what: &str) -> io::Error {
    io::Error::other(format!("a drawing with {what} cannot be written as PDF"))
}

fn colour(paint: &Paint) -> io::Result<[f32; 3]> {
    let Paint::Color(colour) = paint else { return Err(unsupported("a gradient or a pattern")) };
    Ok([colour.red, colour.green, colour.blue].map(|channel| (f32::from(channel) / 0.255).round() / 1000.0))
}

impl Canvas<'_> {
    pub fn group(&mut self, group: &Group, opacity: f32) -> io::Result<()> {
        let opacity = opacity * group.opacity().get();
        self.content.save_state();
        if !group.transform().is_identity() {
            self.content.transform(matrix(group.transform()));
        }
        if let Some(clip) = group.clip_path() {
            self.outlines(clip.root(), clip.transform());
            self.content.clip_nonzero().end_path();
        }
        for node in group.children() {
            match node {
                Node::Group(group) => self.group(group, opacity)?,
                Node::Path(path) => self.path(path, opacity)?,
                Node::Text(text) => self.text(text, opacity)?,
                Node::Image(_) => return Err(unsupported("an image")),
            }
        }
        self.content.restore_state();
        Ok(())
    }

    fn outlines(&mut self, group: &Group, transform: Transform) {
        let transform = transform.pre_concat(group.transform());
        for node in group.children() {
            match node {
                Node::Group(group) => self.outlines(group, transform),
                Node::Path(path) => self.outline(path, transform),
                Node::Text(_) | Node::Image(_) => {}
            }
        }
    }

    fn outline(&mut self, path: &Path, transform: Transform) {
        let placed = |mut point: Point| {
            transform.map_point(&mut point);
            (rounded(point.x), rounded(point.y))
        };
        let mut last = (0.0, 0.0);
        for segment in path.data().segments() {
            match segment {
                PathSegment::MoveTo(point) => {
                    last = placed(point);
                    self.content.move_to(last.0, last.1)
                }
                PathSegment::LineTo(point) => {
                    last = placed(point);
                    self.content.line_to(last.0, last.1)
                }
                PathSegment::QuadTo(control, end) => {
                    let (control, end) = (placed(control), placed(end));
                    let pulled = |(x, y): (f32, f32)| ((x + 2.0 * control.0) / 3.0, (y + 2.0 * control.1) / 3.0);
                    let (a, b) = (pulled(std::mem::replace(&mut last, end)), pulled(end));
                    self.content.cubic_to(a.0, a.1, b.0, b.1, end.0, end.1)
                }
                PathSegment::CubicTo(a, b, end) => {
                    let (a, b) = (placed(a), placed(b));
                    last = placed(end);
                    self.content.cubic_to(a.0, a.1, b.0, b.1, last.0, last.1)
                }
                PathSegment::Close => self.content.close_path(),
            };
        }
    }

    fn path(&mut self, path: &Path, opacity: f32) -> io::Result<()> {
        if !path.is_visible() {
            return Ok(());
        }
        let (fill, stroke) = (path.fill(), path.stroke());
        self.content.save_state();
        let [of_fill, of_stroke] = [fill.map(|it| it.opacity()), stroke.map(|it| it.opacity())]
            .map(|own| own.map_or(1.0, |own| own.get() * opacity));
        self.opacity(of_fill, of_stroke);
        if let Some(fill) = fill {
            let [red, green, blue] = colour(fill.paint())?;
            self.content.set_fill_rgb(red, green, blue);
        }
        if let Some(stroke) = stroke {
            self.pen(stroke)?;
        }
        self.outline(path, Transform::identity());
        match (fill.map(|fill| fill.rule()), stroke) {
            (Some(FillRule::NonZero), Some(_)) => self.content.fill_nonzero_and_stroke(),
            (Some(FillRule::EvenOdd), Some(_)) => self.content.fill_even_odd_and_stroke(),
            (Some(FillRule::NonZero), None) => self.content.fill_nonzero(),
            (Some(FillRule::EvenOdd), None) => self.content.fill_even_odd(),
            (None, Some(_)) => self.content.stroke(),
            (None, None) => self.content.end_path(),
        };
        self.content.restore_state();
        Ok(())
    }

    fn pen(&mut self, stroke: &Stroke) -> io::Result<()> {
        let [red, green, blue] = colour(stroke.paint())?;
        self.content.set_stroke_rgb(red, green, blue).set_line_width(stroke.width().get());
        self.content.set_miter_limit(stroke.miterlimit().get()).set_line_cap(match stroke.linecap() {
            LineCap::Butt => LineCapStyle::ButtCap,
            LineCap::Round => LineCapStyle::RoundCap,
            LineCap::Square => LineCapStyle::ProjectingSquareCap,
        });
        self.content.set_line_join(match stroke.linejoin() {
            LineJoin::Miter | LineJoin::MiterClip => LineJoinStyle::MiterJoin,
            LineJoin::Round => LineJoinStyle::RoundJoin,
            LineJoin::Bevel => LineJoinStyle::BevelJoin,
        });
        if let Some(dashes) = stroke.dasharray() {
            self.content.set_dash_pattern(dashes.iter().copied(), stroke.dashoffset());
        }
        Ok(())
    }

    fn text(&mut self, text: &Text, opacity: f32) -> io::Result<()> {
        // Halos and overlines are shapes. The letters go on top of them as text.
        if text.layouted().iter().any(|span| span.stroke.is_some()) {
            self.group(text.flattened(), opacity)?;
        }
        let em = Face::Drawing.units_per_em();
        for span in text.layouted().iter().filter(|span| span.visible) {
            for line in [&span.underline, &span.overline, &span.line_through].into_iter().flatten() {
                self.path(line, opacity)?;
            }
            let Some(fill) = &span.fill else { continue };
            let [red, green, blue] = colour(fill.paint())?;
            self.content.save_state().set_fill_rgb(red, green, blue);
            self.opacity(opacity * fill.opacity().get(), 1.0);
            self.content.begin_text();
            self.font(Face::Drawing, 1.0);
            for glyph in &span.positioned_glyphs {
                self.content.set_text_matrix(matrix(glyph.outline_transform().pre_scale(em, em)).map(rounded));
                let character = glyph.text.chars().next().filter(|_| glyph.id.0 != 0).unwrap_or('\u{fffd}');
                self.show(&[Glyph { face: Face::Drawing, id: glyph.id.0 as u16, character }]);
            }
            self.content.end_text().restore_state();
        }
        Ok(())
    }
}
