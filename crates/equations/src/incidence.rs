//! Says which unknowns occur in which equations, apart from the algebra.

use halfarrow_expr::{Memo, VarId};

use crate::system::System;

/// A list of numbers for each of many items, in two arrays.
#[derive(Clone, Debug)]
pub(crate) struct Lists {
    starts: Vec<u32>,
    items: Vec<u32>,
}

impl Default for Lists {
    fn default() -> Self {
        Self { starts: vec![0], items: Vec::new() }
    }
}

impl Lists {
    /// Sorts pairs of a list's index and an item into `count` lists. `pairs` is called twice.
    pub fn grouped<I: Iterator<Item = (u32, u32)>>(count: usize, pairs: impl Fn() -> I) -> Self {
        let mut starts = vec![0u32; count + 2];
        pairs().for_each(|(list, _)| starts[list as usize + 2] += 1);
        for k in 1..starts.len() {
            starts[k] += starts[k - 1];
        }
        let mut items = vec![0; starts[count + 1] as usize];
        pairs().for_each(|(list, item)| {
            let next = &mut starts[list as usize + 1];
            items[*next as usize] = item;
            *next += 1;
        });
        starts.pop();
        Self { starts, items }
    }

    /// For each row of the system, the column of each of its unknowns that has one. A column may occur twice.
    pub fn of_rows(system: &System, mut column: impl FnMut(u32, VarId) -> Option<u32>) -> Self {
        let mut lists = Self::default();
        lists.starts.reserve(system.row_count());
        lists.items.reserve(system.term_count());
        let mut scratch = Memo::default();
        for row in system.row_ids() {
            let mut occurs = |var| {
                if let Some(column) = column(row.0, var) {
                    lists.items.push(column);
                }
            };
            system.plain_unknowns(row).for_each(|(var, _)| occurs(var));
            system.hidden_unknowns(row, &mut scratch, occurs);
            lists.close();
        }
        lists
    }

    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub fn of(&self, list: usize) -> &[u32] {
        &self.items[self.starts[list] as usize..self.starts[list + 1] as usize]
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u32]> {
        (0..self.count()).map(|list| self.of(list))
    }

    /// Adds an item to the open list.
    pub fn push(&mut self, item: u32) {
        self.items.push(item);
    }

    pub fn close(&mut self) {
        self.starts.push(self.items.len() as u32);
    }

    /// Keeps the first `count` lists.
    pub fn truncate(&mut self, count: usize) {
        self.starts.truncate(count + 1);
        self.items.truncate(self.starts[count] as usize);
    }

    /// For each of `count` items, the lists that hold it.
    pub fn transposed(&self, count: usize) -> Self {
        Self::grouped(count, || {
            (0u32..).zip(self.iter()).flat_map(|(list, items)| items.iter().map(move |&item| (item, list)))
        })
    }
}
