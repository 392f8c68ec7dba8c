//! Results as CSV (RFC 4180, with line feeds), each number in the fewest digits that read back as the same value.

use std::io::{self, Write};

use crate::{Heading, RowWriter, TIME, Target};

const BUFFER_BYTES: usize = 1 << 16;

pub struct CsvWriter {
    target: Target,
    /// Whole rows only, so that a reader of a pipe never waits on half of one.
    pending: Vec<u8>,
    has_rows: bool,
}

impl CsvWriter {
    pub fn new(target: Target, headings: &[Heading]) -> Self {
        let mut header = TIME.path.to_owned();
        for Heading { path, .. } in headings {
            header.push(',');
            if path.contains([',', '"', '\n', '\r']) {
                header.extend(["\"", &path.replace('"', "\"\""), "\""]);
            } else {
                header.push_str(path);
            }
        }
        header.push('\n');
        Self { target, pending: header.into_bytes(), has_rows: false }
    }

    fn number(&mut self, value: f64) {
        let mut digits = zmij::Buffer::new();
        let text = digits.format(value).as_bytes();
        self.pending.extend_from_slice(text.strip_suffix(b".0").unwrap_or(text));
    }
}

impl RowWriter for CsvWriter {
    fn row(&mut self, time: f64, values: &[f64]) -> io::Result<()> {
        self.has_rows = true;
        self.number(time);
        for &value in values {
            self.pending.push(b',');
            self.number(value);
        }
        self.pending.push(b'\n');
        if self.pending.len() >= BUFFER_BYTES { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> io::Result<()> {
        // A run that fails before its first row must leave a pipe empty.
        if self.has_rows {
            self.target.write_all(&self.pending)?;
            self.pending.clear();
        }
        self.target.flush()
    }

    fn finish(self: Box<Self>) -> io::Result<()> {
        self.target.put(&self.pending)
    }
}
