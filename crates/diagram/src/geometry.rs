//! Points, upright rectangles and straight segments, in pixels, with `y` downwards.

use std::ops::{Add, Mul, Neg, Sub};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

pub(crate) const fn point(x: f64, y: f64) -> Point {
    Point { x, y }
}

impl Point {
    pub fn length(self) -> f64 {
        self.dot(self).sqrt()
    }

    /// Zero stays zero.
    pub fn unit(self) -> Self {
        self * (1.0 / self.length().max(1e-12))
    }

    pub fn dot(self, other: Self) -> f64 {
        self.x * other.x + self.y * other.y
    }

    /// A quarter turn clockwise, as seen on the page.
    pub fn turned(self) -> Self {
        point(-self.y, self.x)
    }

    /// How far a rectangle of this size reaches from its centre, measured along a unit vector.
    pub(crate) fn reach(self, along: Self) -> f64 {
        (self.x * along.x.abs() + self.y * along.y.abs()) / 2.0
    }
}

impl Add for Point {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        point(self.x + other.x, self.y + other.y)
    }
}

impl Sub for Point {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        point(self.x - other.x, self.y - other.y)
    }
}

impl Neg for Point {
    type Output = Self;

    fn neg(self) -> Self {
        self * -1.0
    }
}

impl Mul<f64> for Point {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        point(self.x * factor, self.y * factor)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rect {
    pub min: Point,
    pub max: Point,
}

impl Rect {
    pub fn around(centre: Point, size: Point) -> Self {
        Self { min: centre - size * 0.5, max: centre + size * 0.5 }
    }

    pub fn spanning(a: Point, b: Point) -> Self {
        Self { min: point(a.x.min(b.x), a.y.min(b.y)), max: point(a.x.max(b.x), a.y.max(b.y)) }
    }

    /// The empty rectangle at the origin if there are none.
    pub fn enclosing(rects: impl IntoIterator<Item = Self>) -> Self {
        let both =
            |a: Self, b: Self| Self { min: Self::spanning(a.min, b.min).min, max: Self::spanning(a.max, b.max).max };
        rects.into_iter().reduce(both).unwrap_or_default()
    }

    pub fn centre(self) -> Point {
        (self.min + self.max) * 0.5
    }

    pub fn size(self) -> Point {
        self.max - self.min
    }

    pub fn grown(self, margin: f64) -> Self {
        Self { min: self.min - point(margin, margin), max: self.max + point(margin, margin) }
    }

    pub fn moved(self, by: Point) -> Self {
        Self { min: self.min + by, max: self.max + by }
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.min.x < other.max.x && other.min.x < self.max.x && self.min.y < other.max.y && other.min.y < self.max.y
    }

    /// Whether a segment passes through the inside.
    pub fn is_cut_by(self, [a, b]: [Point; 2]) -> bool {
        let across = (b - a).turned();
        self.overlaps(Self::spanning(a, b)) && (self.centre() - a).dot(across).abs() < self.size().reach(across)
    }

    /// Where a ray from a point inside leaves.
    pub(crate) fn exit(self, from: Point, along: Point) -> Point {
        let distance = |from: f64, along: f64, low: f64, high: f64| match along {
            1e-9.. => (high - from) / along,
            ..-1e-9 => (low - from) / along,
            _ => f64::MAX,
        };
        let across = distance(from.x, along.x, self.min.x, self.max.x);
        from + along * across.min(distance(from.y, along.y, self.min.y, self.max.y))
    }
}

/// Whether each segment has its ends on both sides of the other.
pub fn cross(first: [Point; 2], second: [Point; 2]) -> bool {
    let straddles = |[a, b]: [Point; 2], [c, d]: [Point; 2]| {
        let across = (b - a).turned();
        (c - a).dot(across) * (d - a).dot(across) < -1e-6
    };
    straddles(first, second) && straddles(second, first)
}
