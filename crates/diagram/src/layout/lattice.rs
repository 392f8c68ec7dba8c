//! Lays a skeleton on a lattice: a tree by construction, and anything else by improving a few good guesses.

use super::anneal::{self, Search};
use super::net::Part;
use super::{stress, tree};

/// A column and a row.
pub(super) type Cell = [i32; 2];

/// Skeletons up to this size are shaken hard, several times.
const SMALL: usize = 40;

pub(super) fn cells(part: &Part) -> Vec<Cell> {
    let spanning = tree::cells(part);
    if part.edges.len() < part.nodes.len() {
        return with_the_flow(part, spanning);
    }
    let [rectified, rounded] = stress::guesses(part);
    let mut best = (anneal::cost(part, &rectified), rectified.clone());
    let is_small = part.nodes.len() <= SMALL;
    let heats: &[f64] = if is_small { &[0.5, 1.2, 2.0] } else { &[0.4] };
    let starts = heats.iter().flat_map(|&heat| [&rectified, &rounded, &spanning].map(|start| (heat, start)));
    for (seed, (heat, start)) in (0..).zip(starts) {
        if anneal::is_flawless(part, &best.1) {
            break;
        }
        let cells = Search::new(part, start.clone(), seed).cooled_from(heat);
        let cost = anneal::cost(part, &cells);
        if cost < best.0 - 1e-9 {
            best = (cost, cells);
        }
    }
    let cells = best.1;
    let is_tall = extent(&cells, 1) > extent(&cells, 0)
        || extent(&cells, 1) == extent(&cells, 0) && flow(part, &cells, 1).abs() > flow(part, &cells, 0).abs();
    with_the_flow(part, if is_tall { transposed(&cells) } else { cells })
}

pub(super) fn transposed(cells: &[Cell]) -> Vec<Cell> {
    cells.iter().map(|&[column, row]| [row, column]).collect()
}

/// The least and the greatest column, or row.
pub(super) fn range(cells: impl IntoIterator<Item = Cell>, axis: usize) -> [i32; 2] {
    cells.into_iter().fold([i32::MAX, i32::MIN], |[low, high], cell| [low.min(cell[axis]), high.max(cell[axis])])
}

fn extent(cells: &[Cell], axis: usize) -> i32 {
    let [low, high] = range(cells.iter().copied(), axis);
    high - low
}

/// How much the arrows point along an axis.
fn flow(part: &Part, cells: &[Cell], axis: usize) -> i32 {
    let along = |[tail, head]: [usize; 2]| (cells[head][axis] - cells[tail][axis]).signum();
    part.edges.iter().map(|edge| along(edge.ends) * if edge.is_bond { 3 } else { 2 }).sum()
}

/// Mirrored so that power runs to the right, and in a graph with cycles downwards.
fn with_the_flow(part: &Part, mut cells: Vec<Cell>) -> Vec<Cell> {
    for axis in 0..if part.edges.len() < part.nodes.len() { 1 } else { 2 } {
        if flow(part, &cells, axis) < 0 {
            cells.iter_mut().for_each(|cell| cell[axis] = -cell[axis]);
        }
    }
    cells
}

/// Cuts a long skeleton into bands, where few edges cross. Every other band is turned round, so they snake down.
pub(super) fn folded(part: &Part, cells: &[Cell], bands: i32) -> Option<Vec<Cell>> {
    const MOST_CUT: i32 = 5;
    let [low, high] = range(cells.iter().copied(), 0);
    let mut crossing = vec![0; (high - low + 1) as usize];
    for [a, b] in part.edges.iter().map(|edge| edge.ends.map(|end| cells[end][0] - low)) {
        (a.min(b) + 1..=a.max(b)).for_each(|column| crossing[column as usize] += 1);
    }
    let columns = high - low + 1;
    let length = (columns + bands - 1) / bands;
    let mut starts = vec![0];
    while let Some(&start) = starts.last().filter(|&&start| start + length < columns) {
        let cuts = (start + (length + 1) / 2..=start + length).filter(|&cut| crossing[cut as usize] <= MOST_CUT);
        starts.push(cuts.min_by_key(|&cut| (start + length - cut) + 2 * crossing[cut as usize])?);
    }
    starts.push(columns);

    let (mut folded, mut first_column, mut top) = (cells.to_vec(), 0, 0);
    for (band, bounds) in starts.windows(2).enumerate() {
        let sign = if band % 2 == 0 { 1 } else { -1 };
        let members: Vec<_> =
            (0..cells.len()).filter(|&node| (bounds[0]..bounds[1]).contains(&(cells[node][0] - low))).collect();
        if members.is_empty() {
            continue;
        }
        let [least, most] = range(members.iter().map(|&node| [0, sign * cells[node][1]]), 1);
        for node in members {
            let [column, row] = cells[node];
            folded[node] = [first_column + sign * (column - low - bounds[0]), top + sign * row - least];
        }
        first_column += sign * (bounds[1] - bounds[0] - 1);
        top += most - least + 1;
    }
    Some(folded)
}
