//! Gives places to the nodes that neither `layout` nor the editor has placed.

use std::collections::BTreeMap;

use halfarrow_diagram::{self as diagram, Layout};

use crate::protocol::Point;

/// Where the user has seen nodes that `layout` does not name.
pub type Kept = BTreeMap<String, Point>;

/// That of `show graph` on a screen.
const PAGE: diagram::Point = diagram::Point { x: 1200.0, y: 900.0 };
/// With more placed nodes than this, the lines between them have no say in where the others go.
const MOST_PLACED: usize = 60;
/// Of the rows that serve if there is no layout.
const CELL: Point = [160.0, 80.0];

pub fn of_nodes(mut drawing: diagram::Scene, keep: &Kept) -> Vec<Point> {
    for node in &mut drawing.nodes {
        node.pin = node.pin.or_else(|| keep.get(&node.name).map(|&[x, y]| diagram::Point { x, y }));
    }
    let pins: Vec<_> = drawing.nodes.iter().map(|node| node.pin.map(|pin| [pin.x, pin.y])).collect();
    let placed = pins.iter().flatten().count();
    if placed == pins.len() {
        return pins.into_iter().flatten().collect();
    }
    if placed > MOST_PLACED {
        drawing.links.retain(|link| link.ends.iter().any(|&end| pins[end].is_none()));
    }
    let (boxes, columns) = (Layout::boxes(&drawing, PAGE), pins.len().isqrt());
    let top = pins.iter().flatten().map(|pin| pin[1] + CELL[1]).fold(0.0, f64::max);
    let automatic = |node: usize| match &boxes {
        Some(boxes) => [boxes[node].centre().x.round(), boxes[node].centre().y.round()],
        None => [(node % columns) as f64 * CELL[0], top + (node / columns) as f64 * CELL[1]],
    };
    pins.iter().enumerate().map(|(node, pin)| pin.unwrap_or_else(|| automatic(node))).collect()
}
