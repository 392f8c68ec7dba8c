//! Results as a level 5 MAT-file, as MathWorks' "MAT-File Format" describes it.
//!
//! Each column is a vector under a name that MATLAB accepts. Three cell arrays, `halfarrow_names`, `halfarrow_paths`
//! and `halfarrow_units`, say for each vector what it is. A vector's length comes before its values, so the rows
//! are spooled until the end.

use std::collections::{HashMap, HashSet};
use std::io::{self, BufWriter, ErrorKind, Write};

use crate::spool::Spool;
use crate::{Heading, RowWriter, TIME, Target};

/// A variable may take 2^31 bytes, with its header.
const MOST_ROWS: u64 = ((1 << 31) - 128) / 8;
const LONGEST_NAME: usize = 63;
const CATALOGUES: [&str; 3] = ["halfarrow_names", "halfarrow_paths", "halfarrow_units"];
const KEYWORDS: &str = "break case catch classdef continue do else elseif end endfor endfunction endif endswitch \
    endwhile for function global if otherwise parfor persistent return spmd switch try until while";
/// From U+03B1 on.
const GREEK: &str = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho sigma \
    sigma tau upsilon phi chi psi omega";

#[derive(Clone, Copy)]
enum Data {
    Int8 = 1,
    Uint16 = 4,
    Int32 = 5,
    Uint32 = 6,
    Double = 9,
    Matrix = 14,
    Utf16 = 17,
}

#[derive(Clone, Copy)]
enum Class {
    Cell = 1,
    Char = 4,
    Double = 6,
}

pub struct MatWriter {
    target: Target,
    spool: Spool,
    names: Vec<String>,
    paths: Vec<String>,
    units: Vec<String>,
}

impl MatWriter {
    /// Refuses now if the run is expected to give more rows than the format holds.
    pub fn new(target: Target, headings: &[Heading], expected_rows: u64) -> io::Result<Self> {
        check_length(expected_rows)?;
        let headings = || [&TIME].into_iter().chain(headings);
        let paths: Vec<String> = headings().map(|heading| heading.path.to_owned()).collect();
        let units = headings().map(|heading| heading.unit.unwrap_or_default().to_owned()).collect();
        let spool = Spool::new(paths.len(), target.scratch_folder());
        Ok(Self { target, spool, names: variable_names(&paths), paths, units })
    }
}

fn check_length(rows: u64) -> io::Result<()> {
    if rows <= MOST_ROWS {
        return Ok(());
    }
    let message = format!("a MAT-file holds at most {MOST_ROWS} rows; use a longer interval, or write `.parquet`");
    Err(io::Error::new(ErrorKind::InvalidInput, message))
}

impl RowWriter for MatWriter {
    fn row(&mut self, time: f64, values: &[f64]) -> io::Result<()> {
        check_length(self.spool.rows() as u64 + 1)?;
        self.spool.push(time, values)
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        let mut out = BufWriter::with_capacity(1 << 16, &mut self.target);
        write!(out, "{:116}", "MATLAB 5.0 MAT-file, written by halfarrow")?;
        // No subsystem data, version 0x0100, little-endian.
        out.write_all(b"\0\0\0\0\0\0\0\0\x00\x01IM")?;
        let rows = self.spool.rows();
        self.spool.drain(|column, first_row, values| {
            if first_row == 0 {
                out.write_all(&matrix_header(Class::Double, [rows, 1], &self.names[column], 8 + 8 * rows))?;
                out.write_all(&tag(Data::Double, 8 * rows))?;
            }
            values.iter().try_for_each(|value| out.write_all(&value.to_le_bytes()))
        })?;
        for (name, texts) in CATALOGUES.iter().zip([&self.names, &self.paths, &self.units]) {
            let cells: Vec<u8> = texts.iter().flat_map(|text| char_array(text)).collect();
            out.write_all(&matrix_header(Class::Cell, [texts.len(), 1], name, cells.len()))?;
            out.write_all(&cells)?;
        }
        out.flush()?;
        drop(out);
        self.target.commit()
    }
}

fn pair(first: usize, second: usize) -> Vec<u8> {
    [first as u32, second as u32].map(u32::to_le_bytes).concat()
}

fn tag(data: Data, bytes: usize) -> Vec<u8> {
    pair(data as usize, bytes)
}

fn element(data: Data, bytes: &[u8]) -> Vec<u8> {
    let mut element = [&tag(data, bytes.len()), bytes].concat();
    element.resize(element.len().next_multiple_of(8), 0);
    element
}

/// All of an array but its contents, which take `content_bytes` with their tags.
fn matrix_header(class: Class, [rows, columns]: [usize; 2], name: &str, content_bytes: usize) -> Vec<u8> {
    let flags = element(Data::Uint32, &pair(class as usize, 0));
    let header = [flags, element(Data::Int32, &pair(rows, columns)), element(Data::Int8, name.as_bytes())].concat();
    [tag(Data::Matrix, header.len() + content_bytes), header].concat()
}

fn char_array(text: &str) -> Vec<u8> {
    // Readers disagree on the length of a surrogate pair, so none is written.
    let bytes: Vec<u8> = text.chars().flat_map(|c| u16::try_from(c).unwrap_or(0xfffd).to_le_bytes()).collect();
    let content = element(if text.is_ascii() { Data::Uint16 } else { Data::Utf16 }, &bytes);
    let shape = [usize::from(!text.is_empty()), bytes.len() / 2];
    [matrix_header(Class::Char, shape, "", content.len()), content].concat()
}

/// A distinct identifier for each path. A path that is an identifier already keeps its name.
fn variable_names(paths: &[String]) -> Vec<String> {
    let mut taken: HashSet<String> = CATALOGUES.map(str::to_owned).into();
    let mut names: Vec<String> = paths.iter().map(|path| identifier(path)).collect();
    let (unchanged, changed): (Vec<usize>, Vec<usize>) = (0..paths.len()).partition(|&k| names[k] == paths[k]);
    let mut repeats: HashMap<String, usize> = HashMap::new();
    for k in unchanged.into_iter().chain(changed) {
        let stem = names[k].clone();
        while !taken.insert(names[k].clone()) {
            let count = repeats.entry(stem.clone()).or_insert(1);
            *count += 1;
            let suffix = format!("_{count}");
            names[k] = format!("{stem:.room$}{suffix}", room = LONGEST_NAME - suffix.len());
        }
    }
    names
}

fn identifier(path: &str) -> String {
    let mut name = String::new();
    for c in path.chars() {
        let greek = |alpha: char| GREEK.split(' ').nth((c as usize).checked_sub(alpha as usize)?);
        if c.is_ascii_alphanumeric() || c == '_' {
            name.push(c);
        } else if let Some(letter) = greek('α') {
            name.push_str(letter);
        } else if let Some(letter) = greek('Α') {
            name.extend([&letter[..1].to_uppercase(), &letter[1..]]);
        } else if c != ']' && !name.ends_with('_') {
            name.push('_');
        }
    }
    if !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        name.insert(0, 'x');
    }
    if KEYWORDS.split(' ').any(|keyword| keyword == name) {
        name.push('_');
    }
    name.truncate(LONGEST_NAME);
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(paths: &[&str]) -> Vec<String> {
        variable_names(&paths.iter().map(|&path| path.to_owned()).collect::<Vec<_>>())
    }

    #[test]
    fn paths_become_identifiers() {
        assert_eq!(
            names(&["s[3].cap.e", "c[1,2].q", "ω.f", "Δp", "end", "_hidden", "ток"]),
            ["s_3_cap_e", "c_1_2_q", "omega_f", "Deltap", "end_", "x_hidden", "x_"]
        );
    }

    #[test]
    fn clashes_are_numbered_and_a_valid_path_keeps_its_name() {
        assert_eq!(names(&["a.e", "a_e", "a_e_2", "halfarrow_units"]), ["a_e_3", "a_e", "a_e_2", "halfarrow_units_2"]);
        let long = "a".repeat(70);
        let both = names(&[&format!("{long}.e"), &format!("{long}.f")]);
        assert_eq!(both, ["a".repeat(63), "a".repeat(61) + "_2"]);
    }
}
