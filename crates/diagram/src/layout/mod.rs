//! Gives every node of a scene its place, and every link its line.
//!
//! The *skeleton* is the graph without its leaves. It is laid on a lattice, folded to fit a page, and spread until the
//! labels and the leaves have room. Then the model's `layout` has its say. A link that cannot be straight goes round.
//!
//! The same scene always gets the same layout.

mod anneal;
mod compact;
mod lattice;
mod leaves;
mod lines;
mod net;
mod pins;
mod router;
mod settle;
mod space;
mod spread;
mod stress;
mod tree;

use halfarrow_syntax::Diagnostic;

use self::net::Net;
use crate::geometry::{Point, Rect, point};
use crate::picture::in_rows;
use crate::scene::Scene;

/// The most that is laid out.
const MOST_NODES: usize = 2_000;
const MOST_LINKS: usize = 4_000;
const LONGEST_SIDE: f64 = 40_000.0;

/// Centres lie on a grid of this pitch, and so do the lines that bend.
const PITCH: f64 = 10.0;
/// Between things that are not joined.
const GAP: f64 = 22.0;

type Line = [Point; 2];

/// In the coordinates of the model's `layout`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    /// For each node.
    pub boxes: Vec<Rect>,
    /// For each link.
    pub routes: Vec<Route>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Route {
    /// From the tail to the head. There are at least two.
    pub points: Vec<Point>,
    /// Where the label of each end stands, if it has one and there is room.
    pub labels: [Option<Rect>; 2],
    /// Where many bonds meet they stop short, and thin lines lead on to the junction.
    pub leads: Vec<[Point; 2]>,
}

impl Layout {
    /// `page` is the size that the drawing should fit, or else the shape that it should have. `None` if the scene
    /// passes the limits.
    pub fn new(scene: &Scene, page: Point, remarks: &mut Vec<Diagnostic>) -> Option<Self> {
        let (boxes, straight) = Self::settled(scene, page, |net| pins::with_room(scene, net, remarks))?;
        let routes = lines::routes(scene, &boxes, &straight, remarks);
        Some(Self { boxes, routes })
    }

    /// Only the boxes of the nodes. Pins are taken as they are, whether or not the labels have room.
    pub fn boxes(scene: &Scene, page: Point) -> Option<Vec<Rect>> {
        Self::settled(scene, page, |_| pins::as_written(scene)).map(|(boxes, _)| boxes)
    }

    fn settled(
        scene: &Scene,
        page: Point,
        pins: impl FnOnce(&Net) -> Vec<Option<Point>>,
    ) -> Option<(Vec<Rect>, Vec<Option<Line>>)> {
        if scene.nodes.len() > MOST_NODES || scene.links.len() > MOST_LINKS {
            return None;
        }
        let net = Net::new(scene);
        let parts: Vec<_> = net.parts().iter().map(|part| spread::fitted(&net, part, page)).collect();
        let sizes: Vec<_> = parts.iter().map(|part| part.bounds.size()).collect();
        if sizes.iter().any(|size| size.x.max(size.y) > LONGEST_SIDE) {
            return None;
        }
        let mut spots = vec![Spot::default(); scene.nodes.len()];
        for (part, corner) in parts.iter().zip(in_rows(&sizes, page.x, 50.0)) {
            let by = on_grid(corner - part.bounds.min);
            part.spots.iter().for_each(|&(node, spot)| spots[node] = spot.moved(by));
        }
        let is_pinned = pins::apply(&pins(&net), &net, &mut spots);
        Some(settle::settle(&net, spots, &is_pinned))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Spot {
    centre: Point,
    /// Where its straight links point, from its centre.
    aim: Point,
}

impl Spot {
    fn at(centre: Point) -> Self {
        Self { centre, aim: Point::default() }
    }

    fn moved(self, by: Point) -> Self {
        Self { centre: self.centre + by, ..self }
    }

    fn target(self) -> Point {
        self.centre + self.aim
    }
}

fn on_grid(at: Point) -> Point {
    point((at.x / PITCH).round(), (at.y / PITCH).round()) * PITCH
}

fn up_to_grid(length: f64) -> f64 {
    (length / PITCH).ceil() * PITCH
}
