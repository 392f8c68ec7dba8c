//! Lays a tree on the lattice: its longest path is a level spine, and each branch is a spine at right angles to that.

use std::collections::VecDeque;

use super::lattice::{Cell, range};
use super::net::Part;

/// A junction with more branches than this is a star.
const STAR: usize = 6;

/// Members with their cells.
type Shape = Vec<(usize, Cell)>;

/// The cells of a spanning tree.
pub(super) fn cells(part: &Part) -> Vec<Cell> {
    let root = Rooted::new(part, 0).spine(0).last().unwrap_or(0);
    let mut cells = vec![[0, 0]; part.nodes.len()];
    Rooted::new(part, root).shape(root).into_iter().for_each(|(node, cell)| cells[node] = cell);
    cells
}

struct Rooted {
    /// The tallest first.
    children: Vec<Vec<usize>>,
    /// For each node, the child that its spine goes on to.
    next: Vec<Option<usize>>,
}

impl Rooted {
    fn new(part: &Part, root: usize) -> Self {
        let count = part.nodes.len();
        let (mut children, mut order) = (vec![Vec::new(); count], Vec::new());
        // Bonds count for more than signals, and a path gains by ending at a source, and more so at a port.
        let gain = |node: usize| if part.has_port[node] { 8 } else { 3 * i32::from(part.is_fed[node]) };
        let (mut heights, mut next) = (vec![0; count], vec![None; count]);
        let (mut is_seen, mut queue) = (vec![false; count], VecDeque::from([(root, 0)]));
        is_seen[root] = true;
        while let Some((node, weight)) = queue.pop_front() {
            order.push((node, weight));
            for &(next, edge) in &part.around[node] {
                if !std::mem::replace(&mut is_seen[next], true) {
                    children[node].push(next);
                    queue.push_back((next, if part.edges[edge].is_bond { 4 } else { 2 }));
                }
            }
        }
        for (node, weight) in order.into_iter().rev() {
            children[node].sort_by_key(|&child| -heights[child]);
            let height = |place: usize| children[node].get(place).map_or(0, |&child| heights[child]);
            // A spine ends at a junction with many equal branches, which leaves room for the junction's own leaves.
            let is_star = children[node].len() > STAR && height(STAR / 2) == height(0);
            let goes_on = !is_star && (node == root || height(0) >= gain(node));
            next[node] = children[node].first().copied().filter(|_| goes_on);
            heights[node] = weight + height(0).max(gain(node));
        }
        Self { children, next }
    }

    fn spine(&self, root: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(root), |&node| self.next[node])
    }

    /// With its root at the origin and its spine to the right. Only `sqrt(2 n)` branches can nest.
    fn shape(&self, root: usize) -> Shape {
        let (mut shape, mut column) = (Shape::new(), -1);
        // The last column in use below the spine, and above it.
        let mut used = [i32::MIN / 2; 2];
        for node in self.spine(root) {
            let first_side = usize::from(used[0] > column && used[1] < used[0]);
            let rows = [0, 1].map(|side| {
                let branches = self.children[node]
                    .iter()
                    .skip(usize::from(self.next[node].is_some()) + (side ^ first_side))
                    .step_by(2);
                abreast(branches.map(|&branch| self.shape(branch)).collect())
            });
            let spans = rows.each_ref().map(|row| (!row.is_empty()).then(|| range(row.iter().map(|its| its.1), 0)));
            column = (0..2).filter_map(|side| Some(used[side] + 1 - spans[side]?[0])).fold(column + 1, i32::max);
            shape.push((node, [column, 0]));
            for (side, row) in rows.into_iter().enumerate() {
                used[side] = spans[side].map_or(used[side], |[_, last]| column + last);
                shape
                    .extend(row.into_iter().map(|(node, [x, y])| (node, [column + x, if side == 0 { y } else { -y }])));
            }
        }
        shape
    }
}

/// Shapes side by side, turned to point down from a node at the origin. The middle one is straight below it.
fn abreast(shapes: Vec<Shape>) -> Shape {
    let span = |shape: &Shape, axis| range(shape.iter().map(|its| its.1), axis);
    let drop = 1 - shapes.iter().map(|shape| span(shape, 0)[0]).min().unwrap_or(0);
    let (mut row, mut roots, mut next) = (Shape::new(), Vec::new(), 0);
    for shape in &shapes {
        let [low, high] = span(shape, 1);
        roots.push(next - low);
        row.extend(shape.iter().map(|&(node, [x, y])| (node, [next - low + y, drop + x])));
        next += high - low + 1;
    }
    let middle = roots.get(roots.len().saturating_sub(1) / 2).copied().unwrap_or(0);
    row.into_iter().map(|(node, [x, y])| (node, [x - middle, y])).collect()
}
