//! Hangs a node's leaves around it: at the points of the compass, or in a fan if there are too many.

use std::f64::consts::FRAC_1_SQRT_2 as HALF;

use super::net::Net;
use super::space::Space;
use super::{PITCH, Spot, up_to_grid};
use crate::geometry::{Point, Rect, point};

/// Clockwise from north. The even ones are the axes.
pub(super) const COMPASS: [Point; 8] = [
    point(0.0, -1.0),
    point(HALF, -HALF),
    point(1.0, 0.0),
    point(HALF, HALF),
    point(0.0, 1.0),
    point(-HALF, HALF),
    point(-1.0, 0.0),
    point(-HALF, -HALF),
];
const DISLIKE: [f64; 8] = [0.0, 1.0, 0.3, 1.05, 0.1, 1.15, 0.35, 1.1];
/// The cosine of the least angle between a leaf's edge and another.
const APART: f64 = 0.85;
/// What a leaf keeps from other things, and its edge from other labels.
pub(super) const MARGIN: f64 = 5.0;

/// A leaf, and the edge to it.
type Leaf = (usize, usize);

/// A node whose leaves are to be hung.
pub(super) struct Hub<'a> {
    pub net: &'a Net,
    pub node: usize,
    /// Unit vectors along its other edges.
    pub rays: Vec<Point>,
    pub leaves: Vec<Leaf>,
}

impl Hub<'_> {
    /// Each leaf's spot, with the hub at the origin. `towards` gives the direction of any node.
    pub fn plan(&self, towards: impl Fn(usize) -> Point) -> Vec<(usize, Spot)> {
        let free: Vec<_> = (0..8).filter(|&way| self.rays.iter().all(|ray| ray.dot(COMPASS[way]) < APART)).collect();
        if self.leaves.len() > free.len() {
            return self.fan();
        }
        // Power enters on the left and leaves on the right, or in line with the spine. A leaf faces its signals.
        let [upstream, downstream] = if let [ray] = self.rays[..] { [-ray; 2] } else { [COMPASS[6], COMPASS[2]] };
        let wish = |&(leaf, edge): &Leaf| {
            let (partners, edge) = (self.net.partners[leaf].iter(), self.net.edges[edge]);
            let signals = partners.fold(Point::default(), |sum, &partner| sum + towards(partner)).unit();
            let way = match (edge.ends[0] == leaf, self.net.is_boundary[leaf]) {
                (true, _) => upstream,
                (false, true) => downstream * 0.9,
                (false, false) => Point::default(),
            };
            signals * 0.5 + way * if edge.is_bond { 1.0 } else { 0.2 }
        };
        let mut wishes: Vec<_> = self.leaves.iter().map(|leaf| (*leaf, wish(leaf))).collect();
        let urgency = |&((_, edge), wish): &(Leaf, Point)| wish.length() + f64::from(self.net.edges[edge].is_bond);
        wishes.sort_by(|a, b| urgency(b).total_cmp(&urgency(a)));
        let subsets = (0..1_u32 << free.len()).filter(|subset| subset.count_ones() as usize == wishes.len());
        let choices = subsets.map(|subset| {
            let ways = (0..free.len()).filter(|k| subset >> k & 1 == 1).map(|k| free[k]).collect();
            self.assigned(ways, &wishes)
        });
        let (_, mut chosen) = choices.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
        // Diagonal leaves stay close, and those between them give way.
        chosen.sort_by_key(|&(_, way)| way % 2 == 0);

        let (mut space, own) = self.surroundings(200.0);
        let hang = |((leaf, edge), way): (Leaf, usize)| {
            let mut spots = (0..20).map(|step| spot(self.net, leaf, edge, COMPASS[way], PITCH * f64::from(step)));
            let fits = |spot: &Spot| fits(&space, own, *spot, self.net.sizes[leaf]);
            let spot = spots.find(fits).unwrap_or_else(|| spot(self.net, leaf, edge, COMPASS[way], 0.0));
            space.add_block(Rect::around(spot.centre, self.net.sizes[leaf]));
            space.add_line([Point::default(), spot.target()]);
            (leaf, spot)
        };
        chosen.into_iter().map(hang).collect()
    }

    /// Gives each leaf the way that it likes best, and says how poor the whole looks.
    fn assigned(&self, mut ways: Vec<usize>, wishes: &[(Leaf, Point)]) -> (f64, Vec<(Leaf, usize)>) {
        let all: Vec<Point> = ways.iter().map(|&way| COMPASS[way]).chain(self.rays.iter().copied()).collect();
        let close =
            ways.iter().flat_map(|&way| all.iter().filter(move |other| (0.6..0.99).contains(&other.dot(COMPASS[way]))));
        let lopsided = all.iter().fold(Point::default(), |sum, &way| sum + way).length();
        let mut cost = ways.iter().map(|&way| DISLIKE[way]).sum::<f64>() + 0.3 * close.count() as f64 + 0.3 * lopsided;
        if let [ray] = self.rays[..] {
            cost += 0.2 * ways.iter().map(|&way| COMPASS[way].dot(ray.turned())).sum::<f64>().abs();
        } else if self.rays.is_empty() && ways == [2] {
            cost -= 1.0;
        }
        let mut chosen = Vec::new();
        for &(leaf, wish) in wishes {
            let liking = |place: &usize| COMPASS[ways[*place]].dot(wish) - 0.1 * (ways[*place] % 2) as f64;
            let Some(best) = (0..ways.len()).min_by(|a, b| liking(b).total_cmp(&liking(a))) else { break };
            cost -= liking(&best);
            chosen.push((leaf, ways.remove(best)));
        }
        (cost, chosen)
    }

    fn surroundings(&self, reach: f64) -> (Space, Rect) {
        let (mut space, own) = (Space::default(), Rect::around(Point::default(), self.net.sizes[self.node]));
        space.add_block(own);
        self.rays.iter().for_each(|&ray| space.add_line([Point::default(), ray * (reach + own.size().x)]));
        (space, own)
    }

    /// Labels are wide and low, so they stand in even rows on the two sides of a circle, clockwise from the left.
    fn fan(&self) -> Vec<(usize, Spot)> {
        let sizes = &self.net.sizes;
        let largest =
            Rect::enclosing(self.leaves.iter().map(|its| Rect::around(Point::default(), sizes[its.0]))).size();
        let row = largest.y + MARGIN + 1.0;
        let least = (sizes[self.node].x / 2.0
            + self.leaves.iter().map(|its| self.net.edges[its.1].room.x).fold(0.0, f64::max)
            + 30.0)
            / row;
        let mut rows = least.max(self.leaves.len() as f64 / 4.0).ceil() as i32;
        for attempt in 0.. {
            let radius = (f64::from(rows) + 0.6) * row;
            let (space, _) = self.surroundings(2.0 * radius);
            let slots =
                [1.0, -1.0].into_iter().flat_map(|side| (-rows..=rows).map(move |k| (side, side * f64::from(k) * row)));
            let slots = slots.map(|(side, y)| point(side * (radius * radius - y * y).sqrt(), y));
            let hung = |target: Point, size: Point| {
                let aim = point(-target.x.signum() * (size.x / 2.0 - 1.0), 0.0);
                Spot { centre: target - aim, aim }
            };
            // Among very many other edges no slot is free, and the leaves find their places later.
            let is_free = |&target: &Point| {
                attempt > 8 || space.is_free(Rect::around(hung(target, largest).centre, largest), MARGIN)
            };
            let mut slots: Vec<_> = slots.filter(is_free).collect();
            let upper_left = slots.iter().filter(|slot| slot.x < 0.0 && slot.y <= 0.0).count();
            slots.rotate_right(upper_left);
            if slots.len() >= self.leaves.len() {
                let slot = |k: usize| slots[(2 * k + 1) * slots.len() / (2 * self.leaves.len())];
                return self
                    .leaves
                    .iter()
                    .enumerate()
                    .map(|(k, &(leaf, _))| (leaf, hung(slot(k), sizes[leaf])))
                    .collect();
            }
            rows += 1 + rows / 8;
        }
        unreachable!("a large enough circle has a slot for every leaf")
    }
}

/// A leaf along a unit vector from its hub at the origin, `extra` further than it must be.
pub(super) fn spot(net: &Net, leaf: usize, edge: usize, way: Point, extra: f64) -> Spot {
    let (edge, size) = (net.edges[edge], net.sizes[leaf]);
    let hub = net.sizes[edge.ends[0] + edge.ends[1] - leaf];
    if way.y == 0.0 || way.x == 0.0 {
        let room = if way.y == 0.0 { edge.room.x } else { edge.room.y };
        return Spot::at(way * up_to_grid(hub.reach(way) + room + size.reach(way) + extra));
    }
    // A slanting edge points at the near end of the label.
    let aim = point(-way.x.signum() * (size.x - size.y).max(0.0) / 2.0, 0.0);
    let leaves = |size: Point| Rect::around(Point::default(), size).exit(Point::default(), way).length();
    let length = leaves(hub) + edge.room.y.max(0.6 * edge.room.x) + 8.0 + leaves(point(size.y, size.y)) + extra;
    Spot { centre: way * (up_to_grid(length * way.y.abs()) / way.y.abs()) - aim, aim }
}

/// Whether a leaf and its edge touch nothing.
pub(super) fn fits(space: &Space, hub: Rect, spot: Spot, size: Point) -> bool {
    has_room(space, hub, spot, size) && !space.is_crossed([hub.centre(), spot.target()])
}

/// The same, but its edge may cross others.
pub(super) fn has_room(space: &Space, hub: Rect, spot: Spot, size: Point) -> bool {
    space.is_free(Rect::around(spot.centre, size), MARGIN)
        && space.is_clear([hub.centre(), spot.target()], &[hub], MARGIN)
}
