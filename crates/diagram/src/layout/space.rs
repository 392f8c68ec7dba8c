//! What has been placed so far, for asking whether there is room.

use rustc_hash::FxHashMap;

use crate::geometry::{Point, Rect, cross, point};

const BUCKET: f64 = 80.0;

#[derive(Clone, Copy)]
enum Thing {
    Block(Rect),
    Line([Point; 2]),
}

#[derive(Default)]
pub(super) struct Space {
    buckets: FxHashMap<[i32; 2], Vec<Thing>>,
}

fn buckets(rect: Rect) -> impl Iterator<Item = [i32; 2]> {
    let [left, top, right, bottom] =
        [rect.min.x, rect.min.y, rect.max.x, rect.max.y].map(|at| (at / BUCKET).floor() as i32);
    (left..=right).flat_map(move |column| (top..=bottom).map(move |row| [column, row]))
}

/// Some come more than once.
fn buckets_along([a, b]: [Point; 2], margin: f64) -> impl Iterator<Item = [i32; 2]> {
    let pieces = ((b - a).length() / BUCKET).ceil().max(1.0);
    let at = move |piece: u32| a + (b - a) * (f64::from(piece) / pieces);
    (0..pieces as u32).flat_map(move |piece| buckets(Rect::spanning(at(piece), at(piece + 1)).grown(margin)))
}

impl Space {
    pub fn add_block(&mut self, rect: Rect) {
        buckets(rect).for_each(|bucket| self.buckets.entry(bucket).or_default().push(Thing::Block(rect)));
    }

    pub fn add_line(&mut self, line: [Point; 2]) {
        buckets_along(line, 0.0).for_each(|bucket| self.buckets.entry(bucket).or_default().push(Thing::Line(line)));
    }

    fn things(&self, buckets: impl Iterator<Item = [i32; 2]>) -> impl Iterator<Item = Thing> {
        buckets.filter_map(|bucket| self.buckets.get(&bucket)).flatten().copied()
    }

    /// Whether nothing comes within `margin` of a rectangle.
    pub fn is_free(&self, rect: Rect, margin: f64) -> bool {
        let rect = rect.grown(margin);
        self.things(buckets(rect)).all(|thing| match thing {
            Thing::Block(block) => !block.overlaps(rect),
            Thing::Line(line) => !rect.is_cut_by(line),
        })
    }

    /// Whether a line keeps `margin` from all blocks but those at its ends.
    pub fn is_clear(&self, line: [Point; 2], ends: &[Rect], margin: f64) -> bool {
        self.things(buckets_along(line, margin))
            .all(|thing| !matches!(thing, Thing::Block(block) if !ends.contains(&block) && block.grown(margin).is_cut_by(line)))
    }

    pub fn is_crossed(&self, line: [Point; 2]) -> bool {
        self.things(buckets_along(line, 0.0)).any(|thing| matches!(thing, Thing::Line(other) if cross(line, other)))
    }

    /// A centre near the wanted one, where a rectangle is free.
    pub fn nearest_free(&self, wanted: Point, size: Point, margin: f64) -> Point {
        const WAYS: [[f64; 2]; 8] =
            [[0., -1.], [0., 1.], [1., 0.], [-1., 0.], [1., -1.], [1., 1.], [-1., -1.], [-1., 1.]];
        let ring = |step: u32| WAYS.map(|[x, y]| wanted + point(x, y) * (2.0 * super::PITCH * f64::from(step)));
        let is_free = |&centre: &Point| self.is_free(Rect::around(centre, size), margin);
        (0..).flat_map(ring).find(is_free).expect("the plane has no end")
    }
}
