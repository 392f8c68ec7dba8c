//! Drawings, held to their geometry.

mod charts;
mod graphs;

use halfarrow_diagram::{Picture, Point, Rect, Shape};

fn texts(picture: &Picture) -> Vec<(String, Rect)> {
    let text = |shape: &Shape| match shape {
        Shape::Text(text) => Some((format!("{}{}", text.lead, text.rest), text.rect)),
        _ => None,
    };
    picture.shapes.iter().filter_map(text).collect()
}

fn segments(picture: &Picture) -> Vec<[Point; 2]> {
    let lines = picture.shapes.iter().filter_map(|shape| match shape {
        Shape::Line(points, _) => Some(points),
        _ => None,
    });
    lines.flat_map(|points| points.windows(2).map(|pair| [pair[0], pair[1]])).collect()
}

/// No text touches another, or any line.
#[track_caller]
fn assert_legible(picture: &Picture, model: &str) {
    let (texts, segments) = (texts(picture), segments(picture));
    for (k, (text, rect)) in texts.iter().enumerate() {
        let other = texts[..k].iter().find(|(_, other)| other.overlaps(*rect));
        assert!(other.is_none(), "`{text}` overlaps {other:?} in\n{model}");
        assert!(
            !segments.iter().any(|&segment| rect.grown(-0.5).is_cut_by(segment)),
            "a line cuts `{text}` in\n{model}"
        );
    }
}
