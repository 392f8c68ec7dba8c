//! The symbols of steps and transitions, each around the origin, with what is written to its right.

use super::{Step, Transition};
use crate::geometry::{Point, Rect, point};
use crate::picture::{GREY, INK, LINE, NORMAL, Pen, Picture, Shape, Text, WHITE, shortened, wrapped};

pub(super) const PEN: Pen = Pen::new(INK, 1.2);
pub(super) const STEP_HEIGHT: f64 = 36.0;
/// Characters in a line of text.
const WIDTH: usize = 34;
const MOST_LINES: usize = 12;
const FLAG: f64 = 13.0;

pub(super) fn name(step: &Step) -> Text {
    Text::new("", &shortened(&step.name, 30), NORMAL, if step.is_reference { GREY } else { INK })
}

fn frame(rect: Rect) -> Shape {
    Shape::Frame { rect, radius: 0.0, fill: WHITE, pen: Some(PEN) }
}

pub(super) fn step(step: &Step, width: f64) -> Picture {
    let (mut picture, rect) = (Picture::default(), Rect::around(Point::default(), point(width, STEP_HEIGHT)));
    if !step.is_reference {
        picture.add(frame(rect));
    }
    let inner = if step.is_initial { rect.grown(-3.0) } else { rect };
    if step.is_initial {
        picture.add(frame(inner));
    }
    let Point { x, y } = inner.max;
    for (side, up) in [(1.0, 1.0), (1.0, -1.0), (-1.0, 1.0), (-1.0, -1.0)] {
        if step.is_enclosing {
            picture.line([point(side * (x - 8.0), up * y), point(side * x, up * (y - 8.0))], PEN);
        }
        if step.is_macro && side > 0.0 {
            picture.line([point(-x, up * (y - 5.0)), point(x, up * (y - 5.0))], PEN);
        }
    }
    picture.add(name(step).centred_on(Point::default()));
    let marks = [(step.is_activated, "*"), (step.is_entry, "E"), (step.is_exit, "S")];
    let marks: Vec<_> = marks.into_iter().filter(|(is_so, _)| *is_so).map(|(_, mark)| mark).collect();
    if !marks.is_empty() {
        let mark = Text::new("", &marks.join(" "), NORMAL, INK);
        let left = rect.min.x - 5.0 - mark.width();
        picture.add(mark.starting_at(point(left, 0.0)));
    }

    let mut right = rect.max.x;
    for (actions, is_entry) in [(&step.on_entry, true), (&step.on_exit, false)] {
        if !actions.is_empty() {
            let gap = if right == rect.max.x { 16.0 } else { 0.0 };
            picture.line([point(right, 0.0), point(right + gap, 0.0)], PEN);
            let action = action(actions, right + gap, &mut picture);
            // A stored action has an arrow: up for the step's activation, and down for its deactivation.
            let (edge, out) = if is_entry { (action.min, -1.0) } else { (point(action.min.x, action.max.y), 1.0) };
            picture.line([edge, edge + point(0.0, out * 6.0)], PEN);
            picture.arrowhead(edge + point(0.0, out * FLAG), point(0.0, out), INK);
            right = action.max.x;
        }
    }
    let notes = lines(&step.notes, GREY);
    write(notes, right + 10.0, &mut picture);
    picture
}

pub(super) fn transition(transition: &Transition) -> Picture {
    let mut picture = Picture::default();
    picture.line([point(-10.0, 0.0), point(10.0, 0.0)], Pen { width: 2.6, ..PEN });
    let is_always = transition.condition.is_empty();
    let condition = if is_always { "1" } else { &transition.condition };
    let right = write(lines(&[condition.to_owned()], INK), 16.0, &mut picture);
    if is_always {
        picture.line([point(15.0, 6.5), point(right + 1.0, 6.5)], Pen { width: 0.8, ..PEN });
    }
    if !transition.emits.is_empty() {
        picture.line([point(right + 6.0, 0.0), point(right + 20.0, 0.0)], PEN);
        let emitted: Vec<_> = transition.emits.iter().map(|signal| format!("emit {signal}")).collect();
        action(&emitted, right + 20.0, &mut picture);
    }
    picture
}

fn lines(texts: &[String], colour: &'static str) -> Vec<Text> {
    let mut lines: Vec<_> = texts.iter().take(MOST_LINES).flat_map(|text| wrapped(text, WIDTH, MOST_LINES)).collect();
    lines.extend((texts.len() > MOST_LINES).then(|| format!("and {} more", texts.len() - MOST_LINES)));
    lines.iter().map(|line| Text::small(line, colour)).collect()
}

/// Says how far to the right the lines reach.
fn write(lines: Vec<Text>, left: f64, picture: &mut Picture) -> f64 {
    let (top, right) =
        (-LINE * (lines.len() as f64 - 1.0) / 2.0, left + lines.iter().map(Text::width).fold(0.0, f64::max));
    for (line, text) in lines.into_iter().enumerate() {
        picture.add(text.starting_at(point(left, top + LINE * line as f64)));
    }
    right
}

fn action(texts: &[String], left: f64, picture: &mut Picture) -> Rect {
    let (lines, mut inside) = (lines(texts, INK), Picture::default());
    let half = LINE * lines.len() as f64 / 2.0 + 5.0;
    let rect = Rect::spanning(point(left, -half), point(write(lines, left + 7.0, &mut inside) + 7.0, half));
    picture.add(frame(rect));
    picture.shapes.append(&mut inside.shapes);
    rect
}
