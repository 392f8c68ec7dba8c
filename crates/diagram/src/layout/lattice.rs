//! Lays a skeleton on a lattice: a tree by construction, and anything else by improving a few good guesses.

use super::anneal::{self, Search};
use super::net::Part;
use super::{stress, tree};

/// A column and a row.
pub(super) type Cell = [i32; 2];

/// Skeletons up to this size are shaken hard, several times.
const SMALL: usize = 40;
/// How much more than the best another choice may cost.
const NEARLY: f64 = 1.15;

/// Ways to lay the skeleton that are about equally good, the best first. There is at least one.
pub(super) fn choices(part: &Part) -> Vec<Vec<Cell>> {
    let spanning = tree::cells(part);
    if part.edges.len() < part.nodes.len() {
        return vec![with_the_flow(part, spanning)];
    }
    let [rectified, rounded] = stress::guesses(part);
    let mut found = vec![rectified.clone()];
    if !anneal::is_flawless(part, &rectified) {
        let heats: &[f64] = if part.nodes.len() <= SMALL { &[0.5, 1.2, 2.0] } else { &[0.4] };
        let starts = heats.iter().flat_map(|&heat| [&rectified, &rounded, &spanning].map(|start| (heat, start)));
        found.extend(
            (0..).zip(starts).map(|(seed, (heat, start))| Search::new(part, start.clone(), seed).cooled_from(heat)),
        );
        found.push(spanning);
    }
    let mut found: Vec<_> = found.into_iter().map(|cells| (anneal::cost(part, &cells), cells)).collect();
    found.sort_by(|a, b| a.0.total_cmp(&b.0));
    let most = NEARLY * found[0].0;
    found
        .into_iter()
        .filter(|(cost, _)| *cost <= most)
        .map(|(_, cells)| with_the_flow(part, lying(part, cells)))
        .collect()
}

/// Turned so that it is no higher than wide.
fn lying(part: &Part, cells: Vec<Cell>) -> Vec<Cell> {
    let [level, upright] = [0, 1].map(|axis| (extent(&cells, axis), flow(part, &cells, axis).abs()));
    if upright > level { transposed(&cells) } else { cells }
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

/// How much the arrows point along an axis, and the sources stand at its start.
fn flow(part: &Part, cells: &[Cell], axis: usize) -> i32 {
    let along = |[tail, head]: [usize; 2]| (cells[head][axis] - cells[tail][axis]).signum();
    let [low, high] = range(cells.iter().copied(), axis);
    let fed = cells.iter().zip(&part.is_fed).filter(|(_, is_fed)| **is_fed);
    let sources: i32 = fed.map(|(cell, _)| 3 * (low + high - 2 * cell[axis]).signum()).sum();
    sources + part.edges.iter().map(|edge| along(edge.ends) * if edge.is_bond { 4 } else { 1 }).sum::<i32>()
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
        starts.push(cuts.min_by_key(|&cut| (start + length - cut) + 5 * crossing[cut as usize])?);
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
