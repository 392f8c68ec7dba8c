//! A linear system in sparse form.

/// An entry of a sparse matrix. It is finite, and no two share a place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entry {
    pub row: usize,
    pub column: usize,
    pub value: f64,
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
