//! A linear system in sparse form.

use halfarrow_solve::linear::Pattern;

use crate::graph::Graph;
use crate::scatter;

/// How many times its error [`System::disturbed`] moves an entry, so that the effect is not missed by chance.
pub(crate) const DISTURBANCE: f64 = 16.0;

/// An entry of a sparse matrix. It is finite, and no two share a place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entry {
    pub row: usize,
    pub column: usize,
    pub value: f64,
    /// About how far rounding has moved it, if that is known to be more than its last digit.
    pub error: f64,
}

impl Entry {
    pub fn new(row: usize, column: usize, value: f64) -> Self {
        Self { row, column, value, error: 0.0 }
    }
}

/// With states `x`, extra unknowns `z` that keep the matrices sparse, and `w = (x, z)`:
///
/// ```text
/// (x', 0) = A w + B[0] u + B[1] u' + …
///       y = C w + D[0] u + D[1] u' + …
/// ```
///
/// The last rows determine `z`. Derivatives of `u` occur where a dependent storage follows an input.
#[derive(Clone, Debug, Default)]
pub struct System {
    pub states: usize,
    pub extras: usize,
    pub inputs: usize,
    pub outputs: usize,
    pub a: Vec<Entry>,
    /// As many as there are of `d`, and at least one.
    pub b: Vec<Vec<Entry>>,
    pub c: Vec<Entry>,
    pub d: Vec<Vec<Entry>>,
    /// More entries of `A`, each acting after a lag in seconds. With any, the system has only a frequency response.
    pub delayed: Vec<(Entry, f64)>,
}

impl System {
    pub(crate) fn size(&self) -> usize {
        self.states + self.extras
    }

    /// Which unknown each one acts on.
    pub(crate) fn graph(&self) -> Graph {
        let entries = self.a.iter().chain(self.delayed.iter().map(|(entry, _)| entry));
        Graph::new(self.size(), entries.filter(|entry| entry.value != 0.0).map(|entry| (entry.column, entry.row)))
    }

    /// The system from one input to one output, with only the unknowns on a path between them.
    pub fn between(&self, input: usize, output: usize) -> Self {
        let graph = self.graph();
        let driven = graph.reach(self.b.iter().flatten().filter(|it| it.column == input).map(|it| it.row));
        let seen = graph.reversed().reach(self.c.iter().filter(|it| it.row == output).map(|it| it.column));
        let kept: Vec<usize> = (0..self.size()).filter(|&k| driven[k] && seen[k]).collect();
        let unknown = |k: usize| kept.binary_search(&k).ok();
        let (from, to) = (|k: usize| (k == input).then_some(0), |k: usize| (k == output).then_some(0));
        type Place<'a> = &'a dyn Fn(usize) -> Option<usize>;
        let moved = |entry: &Entry, row: Place, column: Place| {
            Some(Entry { row: row(entry.row)?, column: column(entry.column)?, ..*entry })
        };
        let all = |entries: &[Entry], row: Place, column: Place| {
            entries.iter().filter_map(|entry| moved(entry, row, column)).collect()
        };
        let states = kept.partition_point(|&k| k < self.states);
        let delayed = self.delayed.iter().filter_map(|(entry, lag)| Some((moved(entry, &unknown, &unknown)?, *lag)));
        Self {
            states,
            extras: kept.len() - states,
            inputs: 1,
            outputs: 1,
            a: all(&self.a, &unknown, &unknown),
            b: self.b.iter().map(|b| all(b, &unknown, &from)).collect(),
            c: all(&self.c, &to, &unknown),
            d: self.d.iter().map(|d| all(d, &to, &from)).collect(),
            delayed: delayed.collect(),
        }
    }

    /// With each entry changed in its last digits. What that changes much is rounding noise.
    pub(crate) fn disturbed(&self) -> Self {
        let mut copy = self.clone();
        let entries = copy.a.iter_mut().chain(&mut copy.c).chain(copy.b.iter_mut().chain(&mut copy.d).flatten());
        for (entry, seed) in entries.chain(copy.delayed.iter_mut().map(|(entry, _)| entry)).zip(0..) {
            entry.value += DISTURBANCE * entry.error.max(f64::EPSILON * entry.value.abs()) * scatter(seed);
        }
        copy
    }
}

/// The pattern and the values of a square matrix. Entries that share a place are added.
pub(crate) fn compressed(size: usize, mut entries: Vec<Entry>) -> (Pattern, Vec<f64>) {
    entries.sort_unstable_by_key(|entry| (entry.row, entry.column));
    let mut pattern = Pattern { starts: vec![0; size + 1], columns: Vec::new() };
    let mut values = Vec::new();
    for place in entries.chunk_by(|a, b| (a.row, a.column) == (b.row, b.column)) {
        pattern.starts[place[0].row + 1] += 1;
        pattern.columns.push(place[0].column as u32);
        values.push(place.iter().map(|entry| entry.value).sum());
    }
    (0..size).for_each(|row| pattern.starts[row + 1] += pattern.starts[row]);
    (pattern, values)
}

/// `sum += matrix * vector`.
pub(crate) fn add_product(sum: &mut [f64], matrix: &[Entry], vector: &[f64]) {
    matrix.iter().for_each(|entry| sum[entry.row] += entry.value * vector[entry.column]);
}

/// One column of a matrix that has so many rows.
pub(crate) fn column(matrix: &[Entry], column: usize, rows: usize) -> Vec<f64> {
    let mut values = vec![0.0; rows];
    matrix.iter().filter(|entry| entry.column == column).for_each(|entry| values[entry.row] = entry.value);
    values
}
