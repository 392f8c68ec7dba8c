//! Turns rows into columns in bounded memory.
//!
//! Rows gather in a block. A full block is transposed into an unnamed temporary file, from which neighbouring
//! columns are later read together, so that neither long nor wide results need many small reads.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

const BLOCK_VALUES: usize = 1 << 20;
const VALUE_BYTES: usize = size_of::<f64>();

pub struct Spool {
    width: usize,
    block_rows: usize,
    folder: PathBuf,
    /// Row after row.
    newest: Vec<f64>,
    /// Full blocks, each column after column.
    file: Option<File>,
    blocks: usize,
}

impl Spool {
    /// `width` counts time.
    pub fn new(width: usize, folder: PathBuf) -> Self {
        Self { width, block_rows: (BLOCK_VALUES / width).max(1), folder, newest: Vec::new(), file: None, blocks: 0 }
    }

    pub fn rows(&self) -> usize {
        self.blocks * self.block_rows + self.newest.len() / self.width
    }

    pub fn push(&mut self, time: f64, values: &[f64]) -> io::Result<()> {
        if self.newest.len() == self.block_rows * self.width {
            self.spill()?;
        }
        self.newest.push(time);
        self.newest.extend_from_slice(values);
        Ok(())
    }

    fn spill(&mut self) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile_in(&self.folder)?),
        };
        let mut file = BufWriter::with_capacity(1 << 16, file);
        for column in 0..self.width {
            for value in self.newest.iter().skip(column).step_by(self.width) {
                file.write_all(&value.to_le_bytes())?;
            }
        }
        file.flush()?;
        self.newest.clear();
        self.blocks += 1;
        Ok(())
    }

    /// Hands over the columns in order, and forgets them. Each comes in one or more pieces, as
    /// `(column, first row, values)`; it is one piece if it has no more rows than a block has values.
    pub fn drain(&mut self, mut piece: impl FnMut(usize, usize, &[f64]) -> io::Result<()>) -> io::Result<()> {
        let band = (BLOCK_VALUES / self.rows().max(1)).clamp(1, self.width);
        let mut columns = vec![Vec::new(); band];
        let mut bytes = Vec::new();
        for first in (0..self.width).step_by(band) {
            let columns = &mut columns[..band.min(self.width - first)];
            let mut rows_handed = 0;
            for block in 0..self.blocks {
                let file = self.file.as_mut().expect("full blocks are in the file");
                let column_bytes = self.block_rows * VALUE_BYTES;
                bytes.resize(columns.len() * column_bytes, 0);
                file.seek(SeekFrom::Start((block as u64 * self.width as u64 + first as u64) * column_bytes as u64))?;
                file.read_exact(&mut bytes)?;
                for (column, bytes) in columns.iter_mut().zip(bytes.chunks(column_bytes)) {
                    column.extend(bytes.as_chunks().0.iter().map(|&value| f64::from_le_bytes(value)));
                }
                // Only a band of one column can be this long.
                if columns[0].len() > BLOCK_VALUES {
                    piece(first, rows_handed, &columns[0])?;
                    rows_handed += columns[0].len();
                    columns[0].clear();
                }
            }
            for (index, column) in (first..).zip(columns) {
                column.extend(self.newest.iter().skip(index).step_by(self.width));
                piece(index, rows_handed, column)?;
                column.clear();
            }
        }
        self.newest.clear();
        self.file = None;
        self.blocks = 0;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_come_back_in_order_whatever_the_shape() {
        for (width, rows) in [(1, 0), (3, 5), (2, 2_500_000), (40, 60_000), (300_000, 11)] {
            let cell = |row: usize, column: usize| (row * width + column) as f64;
            let mut spool = Spool::new(width, std::env::temp_dir());
            let mut values = Vec::new();
            for row in 0..rows {
                values.clear();
                values.extend((1..width).map(|column| cell(row, column)));
                spool.push(cell(row, 0), &values).unwrap();
            }
            assert!(spool.newest.len() <= BLOCK_VALUES);
            let mut seen = 0;
            let check = |column, first_row, values: &[f64]| {
                assert_eq!(column * rows + first_row, seen);
                assert!(values.len() <= 2 * BLOCK_VALUES);
                assert!(values.iter().zip(first_row..).all(|(&value, row)| value == cell(row, column)));
                seen += values.len();
                Ok(())
            };
            spool.drain(check).unwrap();
            assert_eq!((seen, spool.rows()), (width * rows, 0));
        }
    }
}
