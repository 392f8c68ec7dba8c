//! Solves linear systems, dense and sparse.

/// Where a square matrix has entries, by rows. Columns rise within a row. Values are kept apart, in the same order.
#[derive(Clone, Debug, Default)]
pub struct Pattern {
    /// One more than there are rows.
    pub starts: Vec<u32>,
    pub columns: Vec<u32>,
}

impl Pattern {
    pub fn size(&self) -> usize {
        self.starts.len().saturating_sub(1)
    }
}
