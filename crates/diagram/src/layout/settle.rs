//! Puts the nodes down one by one, each at its spot if that is free, and finds the edges that can be straight.

use super::leaves::{self, COMPASS, Hub, MARGIN};
use super::net::Net;
use super::space::Space;
use super::{PITCH, Spot};
use crate::geometry::{Point, Rect};

/// What a node keeps from others when it has to look for a place, and the length of the shortest straight edge.
const ELBOW_ROOM: f64 = 20.0;

/// The boxes of the nodes, and for each link that is straight the points that it aims at.
pub(super) fn settle(net: &Net, spots: Vec<Spot>, is_pinned: &[bool]) -> (Vec<Rect>, Vec<Option<[Point; 2]>>) {
    let nodes = || 0..spots.len();
    let mut floor = Floor {
        net,
        space: Space::default(),
        is_placed: vec![false; spots.len()],
        straight: vec![None; net.link_count],
        spots: spots.clone(),
    };
    nodes().filter(|&node| is_pinned[node]).for_each(|node| floor.put(node, spots[node]));
    floor.join_placed();
    let has_pins = is_pinned.contains(&true);
    for node in nodes().filter(|&node| !is_pinned[node] && net.hub_of(node).is_none()) {
        let margin = if has_pins { 1.5 * ELBOW_ROOM } else { 0.0 };
        floor.put(node, Spot::at(floor.space.nearest_free(spots[node].centre, net.sizes[node], margin)));
    }
    floor.join_placed();

    let mut homeless = Vec::new();
    for hub in nodes().filter(|&node| net.hub_of(node).is_none()) {
        let (centre, leaves): (_, Vec<_>) =
            (floor.spots[hub].centre, net.leaves(hub).filter(|its| !is_pinned[its.0]).collect());
        if has_pins {
            let plan = Hub { net, node: hub, rays: floor.rays(hub), leaves: leaves.clone() };
            let plan = plan.plan(|other| (floor.spots[other].centre - centre).unit());
            plan.into_iter().for_each(|(leaf, spot)| floor.spots[leaf] = spot.moved(centre));
        }
        for (leaf, edge) in leaves {
            if leaves::fits(&floor.space, floor.rect(hub), floor.spots[leaf], net.sizes[leaf]) {
                floor.put(leaf, floor.spots[leaf]);
                floor.join(edge);
            } else {
                homeless.push((hub, leaf, edge));
            }
        }
    }
    for (hub, leaf, edge) in homeless {
        floor.put(leaf, floor.another_spot(hub, leaf, edge));
        floor.join(edge);
    }
    (nodes().map(|node| floor.rect(node)).collect(), floor.straight)
}

struct Floor<'a> {
    net: &'a Net,
    space: Space,
    spots: Vec<Spot>,
    is_placed: Vec<bool>,
    straight: Vec<Option<[Point; 2]>>,
}

impl Floor<'_> {
    fn rect(&self, node: usize) -> Rect {
        Rect::around(self.spots[node].centre, self.net.sizes[node])
    }

    fn put(&mut self, node: usize, spot: Spot) {
        (self.spots[node], self.is_placed[node]) = (spot, true);
        self.space.add_block(self.rect(node));
    }

    fn join_placed(&mut self) {
        for (number, edge) in self.net.edges.iter().enumerate() {
            if self.straight[edge.link].is_none() && edge.ends.iter().all(|&end| self.is_placed[end]) {
                self.join(number);
            }
        }
    }

    /// Makes an edge straight, unless a node is in its way or there is no room for its arrow.
    fn join(&mut self, edge: usize) {
        let edge = self.net.edges[edge];
        let (line, rects) = (edge.ends.map(|end| self.spots[end].target()), edge.ends.map(|end| self.rect(end)));
        let along = (line[1] - line[0]).unit();
        let seen = [rects[0].exit(line[0], along), rects[1].exit(line[1], -along)];
        let is_square = along.x.abs().max(along.y.abs()) > 0.999;
        let may_slant = edge.is_bond || edge.ends.iter().any(|&end| self.net.hub_of(end).is_some());
        if (is_square || may_slant)
            && (seen[1] - seen[0]).dot(along) >= ELBOW_ROOM
            && self.space.is_clear(seen, &rects, MARGIN - 3.0)
        {
            self.space.add_line(line);
            self.straight[edge.link] = Some(line);
        }
    }

    /// Unit vectors from a node to its placed neighbours.
    fn rays(&self, hub: usize) -> Vec<Point> {
        let placed = self.net.around[hub].iter().filter(|its| self.is_placed[its.0]);
        placed.map(|&(other, _)| (self.spots[other].target() - self.spots[hub].centre).unit()).collect()
    }

    fn another_spot(&self, hub: usize, leaf: usize, edge: usize) -> Spot {
        let (rays, own, size) = (self.rays(hub), self.rect(hub), self.net.sizes[leaf]);
        let between = (0..8).map(|way| ((COMPASS[way] + COMPASS[(way + 1) % 8]).unit(), 4));
        let ways = (0..8).map(|way| (COMPASS[way], way % 2)).chain(between);
        let ways = ways.filter(|(way, _)| rays.iter().all(|ray| ray.dot(*way) < 0.95));
        let mut tries: Vec<_> =
            ways.flat_map(|(way, dislike)| (0..10).map(move |step| (dislike + step, way, step))).collect();
        tries.sort_by_key(|&(dislike, ..)| dislike);
        let spot = |(_, way, step): (usize, Point, usize)| {
            leaves::spot(self.net, leaf, edge, way, 2.0 * PITCH * step as f64).moved(own.centre())
        };
        let spots: Vec<Spot> = tries.into_iter().map(spot).collect();
        let tidy = spots.iter().find(|&&spot| leaves::fits(&self.space, own, spot, size));
        let crossing = || spots.iter().find(|&&spot| leaves::has_room(&self.space, own, spot, size));
        tidy.or_else(crossing)
            .copied()
            .unwrap_or_else(|| Spot::at(self.space.nearest_free(own.centre(), size, ELBOW_ROOM)))
    }
}
