//! The symbolic half of the multifrontal method: which pivots form each front, and which rows border it.
//!
//! Method: the elimination tree of the pattern plus its transpose, in postorder. A pivot joins the front of its last
//! child when that stores few extra zeros.

use super::matrix::PivotOrder;
use super::ordering::neighbours;
use super::{NONE, Pattern, inverse};

/// A dense block of consecutive pivots, and the later rows and columns that they update.
#[derive(Clone, Copy)]
pub struct Front {
    pub pivots: u32,
    pub border: u32,
    /// Their updates are the last ones made that no other front has taken.
    pub children: u32,
}

pub struct AssemblyTree {
    pub order: PivotOrder,
    /// Children come before their parent.
    pub fronts: Vec<Front>,
    /// Each front's border in turn, rising, numbered by pivot.
    pub borders: Vec<u32>,
}

impl AssemblyTree {
    pub fn new(pattern: &Pattern, shifted: usize, order: &PivotOrder) -> Self {
        let graph_in =
            |order: &PivotOrder| neighbours(pattern, shifted, &inverse(&order.rows), Some(&inverse(&order.columns)));
        let graph = graph_in(order);
        let parents = elimination_tree(&graph);
        let counts = column_counts(&graph, &parents);
        let sequence = postorder(&parents, &counts);
        let permuted = |values: &[u32]| sequence.iter().map(|&k| values[k as usize]).collect::<Vec<_>>();
        let order = PivotOrder { rows: permuted(&order.rows), columns: permuted(&order.columns) };
        let graph = graph_in(&order);
        let parents = elimination_tree(&graph);
        let (mut fronts, front_of) = group(&parents, &permuted(&counts));

        let mut front_parents = vec![NONE; fronts.len()];
        for (k, &parent) in parents.iter().enumerate() {
            if parent != NONE && front_of[parent as usize] != front_of[k] {
                front_parents[front_of[k] as usize] = front_of[parent as usize];
                fronts[front_of[parent as usize] as usize].children += 1;
            }
        }
        let borders = borders(&graph, &fronts, &front_of, &front_parents);
        AssemblyTree { order, fronts, borders }
    }
}

/// Liu's algorithm, with path compression.
fn elimination_tree(graph: &Pattern) -> Vec<u32> {
    let (mut parents, mut ancestors) = (vec![NONE; graph.size()], vec![NONE; graph.size()]);
    for row in 0..graph.size() as u32 {
        for &start in &graph.columns[graph.row(row as usize)] {
            let mut node = start;
            while node < row {
                let next = std::mem::replace(&mut ancestors[node as usize], row);
                if next == NONE {
                    parents[node as usize] = row;
                }
                node = next;
            }
        }
    }
    parents
}

/// The entries below the diagonal in each column of L. A row of L is the union of its entries' paths up the tree.
fn column_counts(graph: &Pattern, parents: &[u32]) -> Vec<u32> {
    let (mut counts, mut seen_by) = (vec![0; graph.size()], vec![NONE; graph.size()]);
    for row in 0..graph.size() as u32 {
        for &start in &graph.columns[graph.row(row as usize)] {
            let mut node = start;
            while node < row && std::mem::replace(&mut seen_by[node as usize], row) != row {
                counts[node as usize] += 1;
                node = parents[node as usize];
            }
        }
    }
    counts
}

/// Visits the child with the longest column last, since only that one can share its parent's front.
fn postorder(parents: &[u32], counts: &[u32]) -> Vec<u32> {
    let size = parents.len();
    let mut by_count: Vec<u32> = (0..size as u32).collect();
    by_count.sort_by_key(|&node| counts[node as usize]);
    let (mut first_child, mut next_sibling) = (vec![NONE; size + 1], vec![NONE; size]);
    for &node in by_count.iter().rev() {
        let parent = (parents[node as usize] as usize).min(size);
        next_sibling[node as usize] = std::mem::replace(&mut first_child[parent], node);
    }
    let (mut sequence, mut path) = (Vec::with_capacity(size + 1), vec![size as u32]);
    while let Some(&node) = path.last() {
        match first_child[node as usize] {
            NONE => sequence.extend(path.pop()),
            child => {
                first_child[node as usize] = next_sibling[child as usize];
                path.push(child);
            }
        }
    }
    sequence.truncate(size);
    sequence
}

/// The fronts, and the front of each pivot.
fn group(parents: &[u32], counts: &[u32]) -> (Vec<Front>, Vec<u32>) {
    let (mut fronts, mut front_of) = (Vec::<Front>::new(), Vec::with_capacity(parents.len()));
    let mut zeros = 0;
    for (k, &count) in counts.iter().enumerate() {
        let joined = fronts.last_mut().filter(|_| parents[k - 1] as usize == k).and_then(|front| {
            let pivots = u64::from(front.pivots);
            zeros += pivots * u64::from(count + 1 - front.border);
            // Solving is bound by memory, so zeros are cheap only while they cost less than a front's overhead.
            (zeros <= 6 + pivots * u64::from(count) / 32).then_some(front)
        });
        if let Some(front) = joined {
            (front.pivots, front.border) = (front.pivots + 1, count);
        } else {
            fronts.push(Front { pivots: 1, border: count, children: 0 });
            zeros = 0;
        }
        front_of.push(fronts.len() as u32 - 1);
    }
    (fronts, front_of)
}

fn borders(graph: &Pattern, fronts: &[Front], front_of: &[u32], front_parents: &[u32]) -> Vec<u32> {
    let mut total = 0;
    let mut ends = Vec::with_capacity(fronts.len());
    for front in fronts {
        ends.push(total);
        total += front.border as usize;
    }
    let (mut borders, mut seen_by) = (vec![0; total], vec![NONE; fronts.len()]);
    for (row, &home) in front_of.iter().enumerate() {
        for &start in &graph.columns[graph.row(row)] {
            let mut front = front_of[start as usize] as usize;
            while front != home as usize && std::mem::replace(&mut seen_by[front], row as u32) != row as u32 {
                borders[ends[front]] = row as u32;
                ends[front] += 1;
                front = front_parents[front] as usize;
            }
        }
    }
    borders
}
