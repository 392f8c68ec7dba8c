//! Pairs equations with the unknowns that they determine, and orders them into blocks.
//!
//! Rows and columns are plain numbers here. Every search is iterative.

use crate::incidence::Lists;

const NONE: u32 = u32::MAX;

#[derive(Clone, Debug, Default)]
pub(crate) struct Matching {
    column_of: Vec<u32>,
    row_of: Vec<u32>,
}

impl Matching {
    pub fn empty(rows: usize, columns: usize) -> Self {
        Self { column_of: vec![NONE; rows], row_of: vec![NONE; columns] }
    }

    #[inline]
    pub fn column(&self, row: u32) -> Option<u32> {
        Some(self.column_of[row as usize]).filter(|&column| column != NONE)
    }

    #[inline]
    pub fn row(&self, column: u32) -> Option<u32> {
        Some(self.row_of[column as usize]).filter(|&row| row != NONE)
    }

    #[inline]
    pub fn pair(&mut self, row: u32, column: u32) {
        self.column_of[row as usize] = column;
        self.row_of[column as usize] = row;
    }

    pub fn free_rows(&self) -> Vec<u32> {
        (0..self.column_of.len() as u32).filter(|&row| self.column(row).is_none()).collect()
    }

    /// Pairs as many more rows as can be. A row or a column that is paired stays so.
    pub fn maximise(&mut self, incidence: &Lists) {
        if self.column_of.contains(&NONE) {
            self.pair_forced(incidence);
            self.augment_in_phases(incidence);
        }
    }

    /// Karp and Sipser's rule: a row or a column with a single free partner takes it; failing that, any row chooses.
    /// This alone pairs a tree completely.
    fn pair_forced(&mut self, incidence: &Lists) {
        let rows = incidence.count();
        let by_column = incidence.transposed(self.row_of.len());
        let free =
            |partners: &[u32], taken: &[u32]| partners.iter().filter(|&&k| taken[k as usize] == NONE).count() as u32;
        let mut row_degree: Vec<u32> = incidence.iter().map(|columns| free(columns, &self.row_of)).collect();
        let mut column_degree: Vec<u32> = by_column.iter().map(|rows| free(rows, &self.column_of)).collect();
        let (mut single_rows, mut single_columns) = (Vec::new(), Vec::new());
        // Seeds are taken one by one, so that the work stays in one neighbourhood of the arrays.
        let (mut row_seeds, mut column_seeds, mut choosers) =
            (0..rows as u32, 0..by_column.count() as u32, 0..rows as u32);
        loop {
            let free_column = |row: u32| incidence.of(row as usize).iter().copied().find(|&k| self.row(k).is_none());
            let free_row =
                |column: u32| by_column.of(column as usize).iter().copied().find(|&k| self.column(k).is_none());
            let (row, column) =
                if let Some(row) = single_rows.pop().or_else(|| row_seeds.find(|&row| row_degree[row as usize] == 1)) {
                    (Some(row), free_column(row))
                } else if let Some(column) =
                    single_columns.pop().or_else(|| column_seeds.find(|&column| column_degree[column as usize] == 1))
                {
                    (free_row(column), Some(column))
                } else if let Some(row) = choosers.find(|&row| self.column(row).is_none()) {
                    (Some(row), free_column(row))
                } else {
                    return;
                };
            let (Some(row), Some(column)) = (row, column) else { continue };
            if self.column(row).is_some() || self.row(column).is_some() {
                continue;
            }
            self.pair(row, column);
            for (partners, degree, taken, singles) in [
                (incidence.of(row as usize), &mut column_degree, &self.row_of, &mut single_columns),
                (by_column.of(column as usize), &mut row_degree, &self.column_of, &mut single_rows),
            ] {
                for &partner in partners {
                    degree[partner as usize] -= 1;
                    if degree[partner as usize] == 1 && taken[partner as usize] == NONE {
                        singles.push(partner);
                    }
                }
            }
        }
    }

    /// Pothen and Fan's method: disjoint depth-first searches from all free rows, with a look ahead for a free column,
    /// in phases that alternate their direction.
    fn augment_in_phases(&mut self, incidence: &Lists) {
        let mut free = self.free_rows();
        if free.is_empty() {
            return;
        }
        let mut visited = vec![0u32; self.row_of.len()];
        let mut path: Vec<(u32, usize)> = Vec::new();
        for phase in 1.. {
            let before = free.len();
            free.retain(|&start| {
                path.clear();
                path.push((start, 0));
                while let Some((row, tried)) = path.last_mut() {
                    let columns = incidence.of(*row as usize);
                    if *tried == 0
                        && let Some(mut column) = columns.iter().copied().find(|&column| self.row(column).is_none())
                    {
                        visited[column as usize] = phase;
                        for &(row, _) in path.iter().rev() {
                            let released = self.column_of[row as usize];
                            self.pair(row, column);
                            column = released;
                        }
                        return false;
                    }
                    if *tried == columns.len() {
                        path.pop();
                        continue;
                    }
                    let column = columns[if phase % 2 == 1 { *tried } else { columns.len() - 1 - *tried }] as usize;
                    *tried += 1;
                    if std::mem::replace(&mut visited[column], phase) != phase {
                        path.push((self.row_of[column], 0));
                    }
                }
                true
            });
            if free.len() == before {
                return;
            }
        }
    }

    /// The paired rows, in blocks that must be solved together, each after the blocks that it needs (Tarjan).
    pub fn blocks(&self, incidence: &Lists) -> Lists {
        const DONE: u32 = u32::MAX;
        let mut blocks = Lists::default();
        // Zero before a row is reached, then the lowest place on `open` that it reaches, counted from one.
        let mut low = vec![0u32; incidence.count()];
        let mut open: Vec<u32> = Vec::new();
        let mut path: Vec<(u32, u32, u32)> = Vec::new();
        for start in 0..incidence.count() as u32 {
            let mut entering = Some(start).filter(|&row| low[row as usize] == 0 && self.column(row).is_some());
            loop {
                if let Some(row) = entering.take() {
                    open.push(row);
                    low[row as usize] = open.len() as u32;
                    path.push((row, 0, open.len() as u32));
                }
                let Some((row, tried, place)) = path.last_mut() else { break };
                if let Some(&column) = incidence.of(*row as usize).get(*tried as usize) {
                    match self.row(column) {
                        Some(next) if low[next as usize] == 0 => {
                            entering = Some(next);
                            continue;
                        }
                        Some(next) => low[*row as usize] = low[*row as usize].min(low[next as usize]),
                        None => {}
                    }
                    *tried += 1;
                    continue;
                }
                if low[*row as usize] == *place {
                    for member in open.drain(*place as usize - 1..) {
                        low[member as usize] = DONE;
                        blocks.push(member);
                    }
                    blocks.close();
                }
                path.pop();
            }
        }
        blocks
    }
}

/// Breadth-first searches for one more pair at a time.
pub(crate) struct Search {
    /// For each column that the last search reached, the row that it came from.
    reached_from: Vec<u32>,
    /// The rows that the last search reached, its start first.
    pub rows: Vec<u32>,
    pub columns: Vec<u32>,
}

impl Search {
    pub fn new(columns: usize) -> Self {
        Self { reached_from: vec![NONE; columns], rows: Vec::new(), columns: Vec::new() }
    }

    /// Pairs the free row `start`, if re-pairing others allows it. If not, `rows` outnumber their `columns` by one.
    pub fn augment<I: Iterator<Item = u32>>(
        &mut self,
        matching: &mut Matching,
        start: u32,
        columns_of: impl Fn(u32) -> I,
    ) -> bool {
        for column in self.columns.drain(..) {
            self.reached_from[column as usize] = NONE;
        }
        self.rows.clear();
        self.rows.push(start);
        let mut next = 0;
        while let Some(&row) = self.rows.get(next) {
            next += 1;
            for mut column in columns_of(row) {
                if self.reached_from[column as usize] != NONE {
                    continue;
                }
                self.reached_from[column as usize] = row;
                self.columns.push(column);
                if let Some(owner) = matching.row(column) {
                    self.rows.push(owner);
                    continue;
                }
                while column != NONE {
                    let row = self.reached_from[column as usize];
                    let released = matching.column_of[row as usize];
                    matching.pair(row, column);
                    column = released;
                }
                return true;
            }
        }
        false
    }
}
