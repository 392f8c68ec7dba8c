//! Turns cells into pixels: rows and columns move apart until labels, leaves and edges have room.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::compact::compacted;
use super::lattice::{Cell, choices, folded, range, transposed};
use super::leaves::Hub;
use super::net::{Net, Part};
use super::{GAP, Spot, up_to_grid};
use crate::geometry::{Point, Rect, point};

/// The flattest that a slanting edge may be, and the steepest that a sweeping one, so that they pass other labels.
const LEAST_SLOPE: f64 = 0.36;
const STEEPEST: f64 = 1.5;
/// The greatest width that is spent on making an edge run at 45°.
const LONGEST_DIAGONAL: f64 = 200.0;

/// A node of the skeleton at the origin, and its leaves.
type Cluster = Vec<(usize, Spot)>;

pub(super) struct Spread {
    pub spots: Vec<(usize, Spot)>,
    pub bounds: Rect,
}

impl Spread {
    fn new(net: &Net, spots: Vec<(usize, Spot)>) -> Self {
        Self { bounds: bounds(net, &spots), spots }
    }

    /// Common rows and columns look orderly, so they are given up only for a real gain.
    fn squeezed(self, net: &Net) -> Self {
        let area = |spread: &Self| spread.bounds.size().x * spread.bounds.size().y;
        let tight = Self::new(net, compacted(net, &self.spots));
        if area(&tight) < 0.88 * area(&self) { tight } else { self }
    }
}

fn bounds(net: &Net, spots: &[(usize, Spot)]) -> Rect {
    Rect::enclosing(spots.iter().map(|&(node, spot)| Rect::around(spot.centre, net.sizes[node])))
}

/// The best choice of cells as it is, or another one, or a folded or a turned one, if that fits the page much better.
pub(super) fn fitted(net: &Net, part: &Part, page: Point) -> Spread {
    const WORTH_ANOTHER: f64 = 1.1;
    const WORTH_FOLDING: f64 = 1.2;
    const WORTH_TURNING: f64 = 1.3;
    let scale = |spread: &Spread| (page.x / spread.bounds.size().x).min(page.y / spread.bounds.size().y).min(1.0);
    let choices = choices(part);
    let plain = spread(net, part, &choices[0]).squeezed(net);
    let size = plain.bounds.size();
    let bands = (size.x / page.x).min((size.x * page.y / (page.x * (size.y + GAP))).sqrt()) as i32;
    let folds = (bands - 1..=bands + 1).filter(|&bands| bands > 1).filter_map(|bands| folded(part, &choices[0], bands));
    let others = (choices[1..].iter().map(|cells| (cells.clone(), WORTH_ANOTHER)))
        .chain(folds.map(|cells| (cells, WORTH_FOLDING)))
        .chain(choices.iter().map(|cells| (transposed(cells), WORTH_TURNING)));
    let mut best = (scale(&plain), plain);
    for (cells, worth) in others {
        if best.0 * worth < 1.0 {
            let other = spread(net, part, &cells).squeezed(net);
            best = if scale(&other) / worth > best.0 { (scale(&other) / worth, other) } else { best };
        }
    }
    best.1
}

/// The true angles of slanting edges are known only once the nodes are spread, so their leaves are hung a second time.
fn spread(net: &Net, part: &Part, cells: &[Cell]) -> Spread {
    let rough: Vec<_> = cells.iter().map(|cell| point(f64::from(cell[0]), f64::from(cell[1]))).collect();
    let mut clusters = clusters(net, part, cells, &rough);
    let mut centres = centres(net, part, cells, &clusters);
    if part.edges.iter().map(|edge| edge.ends.map(|end| cells[end])).any(|[a, b]| a[0] != b[0] && a[1] != b[1]) {
        clusters = self::clusters(net, part, cells, &centres);
        centres = self::centres(net, part, cells, &clusters);
    }
    let place = |(cluster, by): (Cluster, Point)| cluster.into_iter().map(move |(node, spot)| (node, spot.moved(by)));
    Spread::new(net, clusters.into_iter().zip(centres).flat_map(place).collect())
}

/// The axis across which an edge sweeps, if it passes several cells at a small angle, as those of a wide junction do.
fn sweep([a, b]: [Cell; 2]) -> Option<usize> {
    let lengths = [0, 1].map(|axis| (a[axis] - b[axis]).abs());
    (0..2).find(|&axis| lengths[axis] > 0 && lengths[1 - axis] >= 3 * lengths[axis])
}

fn clusters(net: &Net, part: &Part, cells: &[Cell], centres: &[Point]) -> Vec<Cluster> {
    let members: FxHashMap<usize, usize> = part.nodes.iter().copied().zip(0..).collect();
    let plan = |(member, &node): (usize, &usize)| {
        let towards = |other: usize| (centres[other] - centres[member]).unit();
        let mut rays: Vec<_> = part.around[member].iter().map(|&(other, _)| towards(other)).collect();
        // The edges to its siblings fill the whole side that faces a wide junction.
        for &(hub, _) in part.around[member].iter().filter(|its| part.around[its.0].len() > part.around[member].len()) {
            let Some(axis) = sweep([cells[member], cells[hub]]) else { continue };
            let Point { x, y } = towards(hub);
            let (side, along) = [(point(x, 0.0), point(0.0, y)), (point(0.0, y), point(x, 0.0))][axis];
            rays.extend([side, side.unit() - along.unit(), along, -along].map(Point::unit));
        }
        let hub = Hub { net, node, rays, leaves: net.leaves(node).collect() };
        let mut cluster = hub.plan(|other| towards(members[&net.hub_of(other).unwrap_or(other)]));
        cluster.push((node, Spot::default()));
        cluster
    };
    part.nodes.iter().enumerate().map(plan).collect()
}

fn centres(net: &Net, part: &Part, cells: &[Cell], clusters: &[Cluster]) -> Vec<Point> {
    let extents: Vec<_> = clusters.iter().map(|cluster| bounds(net, cluster)).collect();

    let (mut columns, mut rows) = (Axis::new(cells, 0), Axis::new(cells, 1));
    separate(part, cells, &extents, &mut columns, &mut rows);
    let ends = || part.edges.iter().map(|edge| (edge, edge.ends.map(|end| cells[end])));
    for (edge, [a, b]) in ends() {
        let sizes = (net.sizes[part.nodes[edge.ends[0]]] + net.sizes[part.nodes[edge.ends[1]]]) * 0.5;
        if a[1] == b[1] {
            columns.keep_apart(a[0], b[0], sizes.x + edge.room.x);
        } else {
            rows.keep_apart(a[1], b[1], sizes.y + edge.room.y);
        }
    }
    columns.solve();
    for (_, [a, b]) in ends().filter(|(_, [a, b])| a[0] != b[0]) {
        rows.keep_apart(a[1], b[1], LEAST_SLOPE * (columns.at(a[0]) - columns.at(b[0])).abs());
    }
    rows.solve();
    for (_, [a, b]) in ends() {
        let height = (rows.at(a[1]) - rows.at(b[1])).abs();
        if sweep([a, b]) == Some(0) {
            columns.keep_apart(a[0], b[0], height / STEEPEST);
        } else if (a[0] - b[0]).abs() == (a[1] - b[1]).abs() {
            columns.keep_apart(a[0], b[0], height.min(LONGEST_DIAGONAL));
        }
    }
    columns.solve();
    cells.iter().map(|cell| point(columns.at(cell[0]), rows.at(cell[1]))).collect()
}

/// Each row is a band of its own. In it, clusters keep off each other and off the upright edges that pass.
fn separate(part: &Part, cells: &[Cell], extents: &[Rect], columns: &mut Axis, rows: &mut Axis) {
    let mut bands: BTreeMap<i32, Vec<(i32, Rect)>> = BTreeMap::new();
    for (&[column, row], &extent) in cells.iter().zip(extents) {
        bands.entry(row).or_default().push((column, extent));
    }
    for [a, b] in part.edges.iter().map(|edge| edge.ends.map(|end| cells[end])).filter(|[a, b]| a[0] == b[0]) {
        for (_, band) in bands.range_mut(a[1].min(b[1]) + 1..a[1].max(b[1])) {
            band.push((a[0], Rect::default()));
        }
    }
    let mut above = None;
    for (row, mut band) in bands {
        band.sort_by_key(|&(column, _)| column);
        band.dedup_by_key(|&mut (column, _)| column);
        for pair in band.windows(2) {
            columns.keep_apart(pair[0].0, pair[1].0, pair[0].1.max.x + GAP - pair[1].1.min.x);
        }
        let extent = Rect::enclosing(band.iter().map(|&(_, extent)| extent));
        if let Some((upper, reach)) = above.replace((row, extent.max.y)) {
            rows.keep_apart(upper, row, reach + GAP - extent.min.y);
        }
    }
}

/// The places of the columns, or of the rows.
struct Axis {
    first: i32,
    /// For each, the earlier ones that it must keep a distance from.
    demands: Vec<Vec<(usize, f64)>>,
    places: Vec<f64>,
}

impl Axis {
    fn new(cells: &[Cell], axis: usize) -> Self {
        let [first, last] = range(cells.iter().copied(), axis);
        Self { first, demands: vec![Vec::new(); (last - first + 1) as usize], places: Vec::new() }
    }

    fn keep_apart(&mut self, a: i32, b: i32, distance: f64) {
        if a != b {
            self.demands[(a.max(b) - self.first) as usize].push(((a.min(b) - self.first) as usize, distance));
        }
    }

    fn solve(&mut self) {
        self.places.clear();
        for demands in &self.demands {
            let least = self.places.last().map_or(0.0, |before| before + GAP);
            let place =
                demands.iter().map(|&(earlier, distance)| self.places[earlier] + distance).fold(least, f64::max);
            self.places.push(up_to_grid(place));
        }
    }

    fn at(&self, index: i32) -> f64 {
        self.places[(index - self.first) as usize]
    }
}
