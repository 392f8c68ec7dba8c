//! What follows from where a matrix has entries, and from their sizes: paths, blocks and scales.

use crate::Entry;

pub struct Graph {
    successors: Vec<Vec<usize>>,
}

impl Graph {
    pub fn new(size: usize, edges: impl Iterator<Item = (usize, usize)>) -> Self {
        let mut successors = vec![Vec::new(); size];
        edges.for_each(|(from, to)| successors[from].push(to));
        Self { successors }
    }

    pub fn reversed(&self) -> Self {
        let edges = self.successors.iter().enumerate().flat_map(|(from, all)| all.iter().map(move |&to| (to, from)));
        Self::new(self.successors.len(), edges)
    }

    /// Whether each node lies on a path from the `roots`.
    pub fn reach(&self, roots: impl Iterator<Item = usize>) -> Vec<bool> {
        let mut is_seen = vec![false; self.successors.len()];
        roots.for_each(|root| self.search(root, &mut is_seen, &mut Vec::new()));
        is_seen
    }

    /// The strongly connected components, each sorted (Kosaraju's algorithm).
    pub fn blocks(&self) -> Vec<Vec<usize>> {
        let size = self.successors.len();
        let (mut is_seen, mut order) = (vec![false; size], Vec::new());
        (0..size).for_each(|root| self.search(root, &mut is_seen, &mut order));
        is_seen.fill(false);
        let reversed = self.reversed();
        let block = |root: usize| {
            let mut block = Vec::new();
            reversed.search(root, &mut is_seen, &mut block);
            block.sort_unstable();
            (!block.is_empty()).then_some(block)
        };
        order.into_iter().rev().filter_map(block).collect()
    }

    /// Depth first, appending each node as it is left.
    fn search(&self, root: usize, is_seen: &mut [bool], left: &mut Vec<usize>) {
        if std::mem::replace(&mut is_seen[root], true) {
            return;
        }
        let mut path = vec![(root, self.successors[root].iter())];
        while let Some((node, successors)) = path.last_mut() {
            if let Some(&next) = successors.find(|&&next| !is_seen[next]) {
                is_seen[next] = true;
                path.push((next, self.successors[next].iter()));
            } else {
                left.push(*node);
                path.pop();
            }
        }
    }
}

/// Powers of two such that the entries `value * scales[column] / scales[row]` have like sums in each row and its column.
///
/// Method: Osborne's iteration.
pub fn balance(size: usize, entries: &[Entry]) -> Vec<f64> {
    let (mut rows, mut columns) = (vec![Vec::new(); size], vec![Vec::new(); size]);
    for entry in entries.iter().filter(|entry| entry.row != entry.column) {
        rows[entry.row].push((entry.column, entry.value.abs()));
        columns[entry.column].push((entry.row, entry.value.abs()));
    }
    let mut scales = vec![1.0; size];
    for _ in 0..100 {
        let mut is_settled = true;
        for k in 0..size {
            let row: f64 = rows[k].iter().map(|&(other, value)| value * (scales[other] / scales[k])).sum();
            let column: f64 = columns[k].iter().map(|&(other, value)| value * (scales[k] / scales[other])).sum();
            let factor = (0.5 * (row.log2() - column.log2())).round().exp2();
            if (1e-140..1e140).contains(&(scales[k] * factor)) && column * factor + row / factor < 0.95 * (row + column)
            {
                scales[k] *= factor;
                is_settled = false;
            }
        }
        if is_settled {
            break;
        }
    }
    scales
}
