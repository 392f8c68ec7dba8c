//! Guesses cells for a graph with cycles, from the distances along its edges.
//!
//! Classical scaling finds the rough shape, and stress majorisation (Gansner, Koren and North, 2004) evens it out.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::lattice::Cell;
use super::net::Part;
use crate::geometry::{Point, point};

/// Pairs of nodes that each stage may visit.
const WORK: usize = 12_000_000;

/// One with each edge drawn to its nearest axis, which is exact for grids and ladders, and one that is only rounded.
pub(super) fn guesses(part: &Part) -> [Vec<Cell>; 2] {
    let count = part.nodes.len();
    let distances: Vec<_> = (0..count).map(|from| distances(part, from)).collect();
    let rounds = (WORK / (count * count)).clamp(6, 40);
    let mut points = scaled(&distances, rounds);
    for node in (0..rounds).flat_map(|_| 0..count) {
        let (mut sum, mut weights) = (Point::default(), 0.0);
        for (&other, &distance) in points.iter().zip(&distances[node]).filter(|(_, distance)| **distance > 0.0) {
            let weight = 1.0 / (distance * distance);
            sum = sum + (other + (points[node] - other).unit() * distance) * weight;
            weights += weight;
        }
        points[node] = sum * (1.0 / weights);
    }
    let points = levelled(part, &points);
    [rounded(&rectified(part, &points)), rounded(&points.iter().map(|&at| at * 1.3).collect::<Vec<_>>())]
}

/// The members as a search from one of them meets them, each with the member that it was reached from.
fn breadth_first(part: &Part, from: usize) -> Vec<[usize; 2]> {
    let (mut met, mut queue, mut is_seen) = (Vec::new(), VecDeque::from([from]), vec![false; part.nodes.len()]);
    is_seen[from] = true;
    while let Some(node) = queue.pop_front() {
        for &(next, _) in &part.around[node] {
            if !std::mem::replace(&mut is_seen[next], true) {
                met.push([next, node]);
                queue.push_back(next);
            }
        }
    }
    met
}

fn distances(part: &Part, from: usize) -> Vec<f64> {
    let mut distances = vec![0.0; part.nodes.len()];
    breadth_first(part, from).into_iter().for_each(|[node, before]| distances[node] = distances[before] + 1.0);
    distances
}

/// The two leading eigenvectors of the centred squared distances, by power iteration.
fn scaled(distances: &[Vec<f64>], rounds: usize) -> Vec<Point> {
    let (count, mut random) = (distances.len(), fastrand::Rng::with_seed(1));
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let mut axes = vec![(vec![(count as f64).powf(-0.5); count], 0.0)];
    for _ in 0..2 {
        let (mut vector, mut value): (Vec<f64>, _) = ((0..count).map(|_| random.f64() - 0.5).collect(), 0.0);
        for round in 0..=rounds {
            if round > 0 {
                let product = |row: &Vec<f64>| row.iter().zip(&vector).map(|(d, v)| -0.5 * d * d * v).sum();
                vector = distances.iter().map(product).collect();
            }
            for (axis, _) in &axes {
                let share = dot(axis, &vector);
                vector.iter_mut().zip(axis).for_each(|(v, a)| *v -= share * a);
            }
            value = dot(&vector, &vector).sqrt().max(1e-9);
            vector.iter_mut().for_each(|v| *v /= value);
        }
        axes.push((vector, value.sqrt()));
    }
    // Nodes in parallel branches get the same point, so they are nudged apart.
    let mut at = |axis: usize, node: usize| axes[axis].0[node] * axes[axis].1 + 0.1 * random.f64();
    (0..count).map(|node| point(at(1, node), at(2, node))).collect()
}

/// Turned so that the edges are as level and upright as they can be.
fn levelled(part: &Part, points: &[Point]) -> Vec<Point> {
    let times = |a: Point, b: Point| b * a.x + b.turned() * a.y;
    let halved = |turn: Point| if turn.x < -0.999_999 { point(0.0, 1.0) } else { (turn + point(1.0, 0.0)).unit() };
    let fourfold = part.edges.iter().fold(point(1e-9, 0.0), |sum, edge| {
        let along = (points[edge.ends[1]] - points[edge.ends[0]]).unit();
        sum + times(times(along, along), times(along, along))
    });
    let turn = halved(halved(fourfold.unit()));
    points.iter().map(|&at| times(at, point(turn.x, -turn.y))).collect()
}

/// The points that best give each edge a length of one along its nearest axis.
fn rectified(part: &Part, points: &[Point]) -> Vec<Point> {
    let step = |from: usize, to: usize| match points[to] - points[from] {
        Point { x, y } if x.abs() > y.abs() => point(x.signum(), 0.0),
        Point { y, .. } => point(0.0, y.signum()),
    };
    let mut square = vec![Point::default(); points.len()];
    breadth_first(part, 0).into_iter().for_each(|[node, before]| square[node] = square[before] + step(before, node));
    for node in (0..30).flat_map(|_| 0..points.len()) {
        let wishes = part.around[node].iter().map(|&(other, _)| square[other] + step(other, node));
        square[node] = wishes.fold(Point::default(), |sum, wish| sum + wish) * (1.0 / part.around[node].len() as f64);
    }
    square
}

/// Each point takes the nearest cell that is still free.
fn rounded(points: &[Point]) -> Vec<Cell> {
    let mut taken = FxHashSet::default();
    let nearest = |at: &Point| {
        let at = *at - points[0];
        let [x, y] = [at.x, at.y].map(|length| length.round() as i32);
        let distance = |&[x, y]: &Cell| (point(f64::from(x), f64::from(y)) - at).length();
        let ring =
            |r: i32| (-r..=r).flat_map(move |k| [[x + k, y - r], [x + k, y + r], [x - r, y + k], [x + r, y + k]]);
        let free = |r| ring(r).filter(|cell| !taken.contains(cell)).min_by(|a, b| distance(a).total_cmp(&distance(b)));
        let cell = (0..).find_map(free).expect("the lattice has no end");
        taken.insert(cell);
        cell
    };
    points.iter().map(nearest).collect()
}
