//! Improves the cells of a skeleton by simulated annealing, one node at a time, with bounded work.

use rustc_hash::FxHashSet;

use super::lattice::{Cell, range};
use super::net::Part;

/// Costs: of each cell of an edge's length, of an edge at 45° and at any other slant, and so on.
const LENGTH: f64 = 0.7;
const DIAGONAL: f64 = 0.6;
const SLANT: f64 = 2.0;
const BEND: f64 = 0.3;
const CROSSING: f64 = 5.0;
const THROUGH_NODE: f64 = 9.0;

const COLD: f64 = 0.05;
const TRIES: usize = 8;
/// Tests of an edge against an edge or a node, for one search.
const WORK: usize = 12_000_000;
const MOST_SWEEPS: usize = 120;

type Segment = [Cell; 2];

pub(super) fn cost(part: &Part, cells: &[Cell]) -> f64 {
    let segments: Vec<Segment> = part.edges.iter().map(|edge| edge.ends.map(|end| cells[end])).collect();
    let edges =
        segments.iter().enumerate().map(|(k, &segment)| shape(segment) + clashes(segment, &segments[..k], cells));
    edges.sum::<f64>() + (0..cells.len()).map(|node| bend(part, cells, node)).sum::<f64>()
}

/// Whether every edge joins a cell to one beside it.
pub(super) fn is_flawless(part: &Part, cells: &[Cell]) -> bool {
    part.edges.iter().all(|edge| shape(edge.ends.map(|end| cells[end])) <= LENGTH)
}

fn shape([a, b]: Segment) -> f64 {
    let (x, y) = (f64::from(a[0] - b[0]).abs(), f64::from(a[1] - b[1]).abs());
    let slant = if x * y == 0.0 {
        0.0
    } else if x == y {
        DIAGONAL
    } else {
        SLANT
    };
    LENGTH * (x * x + y * y).sqrt() + slant
}

/// A node with two edges would rather have them in line.
fn bend(part: &Part, cells: &[Cell], node: usize) -> f64 {
    match part.around[node][..] {
        [(a, _), (b, _)] if side([cells[a], cells[b]], cells[node]) != 0 => BEND,
        _ => 0.0,
    }
}

fn side([a, b]: Segment, cell: Cell) -> i64 {
    i64::from(b[0] - a[0]) * i64::from(cell[1] - a[1]) - i64::from(b[1] - a[1]) * i64::from(cell[0] - a[0])
}

/// Whether a segment comes within 0.4 of a cell that is not one of its ends.
fn grazes(segment @ [a, b]: Segment, cell: Cell) -> bool {
    let is_between = (0..2).all(|axis| (cell[axis] - a[axis]).signum() * (cell[axis] - b[axis]).signum() <= 0);
    let squared = || i64::from(b[0] - a[0]).pow(2) + i64::from(b[1] - a[1]).pow(2);
    is_between && cell != a && cell != b && 25 * side(segment, cell).pow(2) < 4 * squared()
}

fn clashes(segment: Segment, others: &[Segment], cells: &[Cell]) -> f64 {
    let straddles = |line: Segment, [a, b]: Segment| side(line, a).signum() * side(line, b).signum() < 0;
    let crossings = others.iter().filter(|&&other| straddles(segment, other) && straddles(other, segment)).count();
    CROSSING * crossings as f64 + THROUGH_NODE * cells.iter().filter(|&&cell| grazes(segment, cell)).count() as f64
}

pub(super) struct Search<'a> {
    part: &'a Part,
    cells: Vec<Cell>,
    taken: FxHashSet<Cell>,
    random: fastrand::Rng,
    work: usize,
    /// What lies near the node that is being moved.
    segments: Vec<Segment>,
    others: Vec<Cell>,
}

impl<'a> Search<'a> {
    pub fn new(part: &'a Part, cells: Vec<Cell>, seed: u64) -> Self {
        let (taken, random) = (cells.iter().copied().collect(), fastrand::Rng::with_seed(seed));
        Self { part, cells, taken, random, work: 0, segments: Vec::new(), others: Vec::new() }
    }

    pub fn cooled_from(mut self, heat: f64) -> Vec<Cell> {
        let sweeps = MOST_SWEEPS.min(12 * self.cells.len());
        for sweep in 0..=sweeps {
            let progress = (sweep as f64 / sweeps as f64).max(self.work as f64 / WORK as f64);
            if progress > 1.0 {
                break;
            }
            let temperature = COLD + (heat - COLD) * (1.0 - progress).powi(2);
            for node in 0..self.cells.len() {
                if self.work <= 2 * WORK {
                    self.shake(node, temperature);
                }
            }
        }
        self.cells
    }

    fn shake(&mut self, node: usize, temperature: f64) {
        let around = &self.part.around[node];
        self.gather(node);
        let mut now = self.own_cost(node) + self.clash_cost(node);
        for _ in 0..TRIES {
            let old = self.cells[node];
            let near =
                around.get(self.random.u32(..=around.len() as u32) as usize).map_or(old, |its| self.cells[its.0]);
            let reach = 1 + i32::from(self.random.u8(..4) == 0);
            let new = near.map(|along| along + self.random.i32(-reach..=reach));
            if self.taken.contains(&new) {
                continue;
            }
            let allowed = now - temperature * (1.0 - self.random.f64()).ln();
            self.cells[node] = new;
            let own = Some(self.own_cost(node)).filter(|&own| own < allowed);
            match own.map(|own| own + self.clash_cost(node)).filter(|&cost| cost < allowed) {
                Some(cost) => {
                    self.taken.remove(&old);
                    self.taken.insert(new);
                    now = cost;
                }
                None => self.cells[node] = old,
            }
        }
    }

    fn gather(&mut self, node: usize) {
        let (part, cells) = (self.part, &self.cells);
        let near = || part.around[node].iter().map(|its| cells[its.0]).chain([cells[node]]);
        let window = [0, 1].map(|axis| range(near(), axis));
        let is_near = |&[a, b]: &Segment| {
            (0..2)
                .all(|axis| a[axis].max(b[axis]) >= window[axis][0] - 3 && a[axis].min(b[axis]) <= window[axis][1] + 3)
        };
        let apart = part.edges.iter().filter(|edge| !edge.ends.contains(&node));
        self.segments.clear();
        self.segments.extend(apart.map(|edge| edge.ends.map(|end| cells[end])).filter(is_near));
        self.others.clear();
        self.others.extend(cells.iter().filter(|&&cell| cell != cells[node] && is_near(&[cell; 2])));
        self.work += cells.len() + part.edges.len();
    }

    fn own_cost(&self, node: usize) -> f64 {
        let (part, cells) = (self.part, &self.cells);
        let edges =
            part.around[node].iter().map(|&(other, _)| shape([cells[node], cells[other]]) + bend(part, cells, other));
        edges.sum::<f64>() + bend(part, cells, node)
    }

    fn clash_cost(&mut self, node: usize) -> f64 {
        let (cell, around) = (self.cells[node], &self.part.around[node]);
        self.work += (around.len() + 1) * (self.segments.len() + self.others.len());
        let edges = around.iter().map(|&(other, _)| clashes([cell, self.cells[other]], &self.segments, &self.others));
        edges.sum::<f64>()
            + THROUGH_NODE * self.segments.iter().filter(|&&segment| grazes(segment, cell)).count() as f64
    }
}
