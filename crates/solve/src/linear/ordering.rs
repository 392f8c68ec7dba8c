//! Orders paired rows and columns so that elimination fills in little.
//!
//! Method: approximate minimum degree, from `faer`, on the pattern plus its transpose. It puts dense rows and columns
//! last. A narrow band keeps the order it has.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::SymbolicSparseColMatRef;
use faer::sparse::linalg::amd;

use super::matrix::PivotOrder;
use super::{Pattern, inverse};

/// The widest band, to one side of the diagonal, that is left in its order.
const NARROW: usize = 3;
/// The typical length of a column of L from which dense kernels repay the cost of assembling fronts.
const LONG_COLUMN: f64 = 16.0;

pub struct Ordering {
    /// The column of each row, for which this order was made.
    pub partners: Vec<u32>,
    pub order: PivotOrder,
    pub has_large_fronts: bool,
}

impl Ordering {
    pub fn new(pattern: &Pattern, shifted: usize, partners: Vec<u32>) -> Self {
        let size = pattern.size();
        let is_narrow = (0..size).all(|row| {
            let is_near = |column: u32| partners[row].abs_diff(column) as usize <= NARROW;
            is_near(row as u32) && pattern.columns[pattern.row(row)].iter().copied().all(is_near)
        });
        let owners = inverse(&partners);
        let reordered = if is_narrow { None } else { minimum_degree(&neighbours(pattern, shifted, &partners, None)) };
        let (columns, has_large_fronts) = reordered.unwrap_or_else(|| ((0..size as u32).collect(), false));
        let rows = columns.iter().map(|&column| owners[column as usize]).collect();
        Ordering { partners, order: PivotOrder { rows, columns }, has_large_fronts }
    }
}

/// The strict lower triangle of the pattern plus its transpose, after rows and columns move to the given positions.
pub fn neighbours(pattern: &Pattern, shifted: usize, rows: &[u32], columns: Option<&[u32]>) -> Pattern {
    let size = pattern.size();
    let for_edges = |visit: &mut dyn FnMut(usize, u32)| {
        for (row, &i) in rows.iter().enumerate() {
            let shift = (row < shifted).then_some(row as u32);
            for column in pattern.columns[pattern.row(row)].iter().copied().chain(shift) {
                let j = columns.map_or(column, |columns| columns[column as usize]);
                if i != j {
                    visit(i.max(j) as usize, i.min(j));
                }
            }
        }
    };
    let mut ends = vec![0u32; size + 1];
    for_edges(&mut |later, _| ends[later + 1] += 1);
    (0..size).for_each(|row| ends[row + 1] += ends[row]);
    let mut earlier = vec![0; ends[size] as usize];
    for_edges(&mut |later, other| {
        earlier[ends[later] as usize] = other;
        ends[later] += 1;
    });
    let mut graph = Pattern { starts: vec![0], columns: Vec::with_capacity(earlier.len() / 2) };
    let mut start = 0;
    for &end in &ends[..size] {
        let row = &mut earlier[start..end as usize];
        row.sort_unstable();
        graph.columns.extend(row.chunk_by(|a, b| a == b).map(|repeats| repeats[0]));
        graph.starts.push(graph.columns.len() as u32);
        start = end as usize;
    }
    graph
}

/// The order, and whether its fronts are large. `None` if the graph is too large for the indices.
fn minimum_degree(graph: &Pattern) -> Option<(Vec<u32>, bool)> {
    let size = graph.size();
    let matrix = SymbolicSparseColMatRef::new_checked(size, size, &graph.starts, None, &graph.columns);
    let mut scratch = MemBuffer::try_new(amd::order_scratch::<u32>(size, graph.columns.len())).ok()?;
    let (mut order, mut positions) = (vec![0; size], vec![0; size]);
    let work = amd::order(&mut order, &mut positions, matrix, amd::Control::default(), MemStack::new(&mut scratch));
    work.ok().map(|work| (order, work.n_mult_subs_lu > LONG_COLUMN * work.n_div))
}
