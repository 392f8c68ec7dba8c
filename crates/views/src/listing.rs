//! Tables for people, which stay short.

use halfarrow_document::{Align, Block, Inline, Math, Table};
use rustc_hash::FxHashMap;

use crate::Request;

const MOST_ROWS: usize = 30;
const MOST_MEMBERS: usize = 2;
const MOST_RANKS: usize = 10;
const DIGITS: usize = 6;

pub(crate) fn text(text: impl Into<String>) -> Inline {
    Inline::Text(text.into())
}

pub(crate) fn code(text: impl Into<String>) -> Inline {
    Inline::Code(text.into())
}

pub(crate) fn number(value: f64) -> Inline {
    if value.is_finite() { Inline::Math(Math::rounded(value, DIGITS)) } else { text("none") }
}

/// What the members of an array have in common: `s[3].cap` is of the family `s[].cap`.
pub(crate) fn family(path: &str) -> String {
    path.split(['[', ']']).step_by(2).collect::<Vec<_>>().join("[]")
}

/// A table whose rows are named by their first cell of code. A long one keeps only the first members of each array.
pub(crate) fn shortened(
    columns: &[(&str, Align)],
    rows: impl ExactSizeIterator<Item = Vec<Inline>>,
    request: &Request,
) -> Vec<Block> {
    let count = rows.len();
    if is_whole(count, request) {
        return table(columns, rows.collect(), count);
    }
    let mut members = FxHashMap::<String, usize>::default();
    let is_early = |row: &Vec<Inline>| {
        let path = row.iter().find_map(|cell| if let Inline::Code(path) = cell { Some(path) } else { None });
        let seen = members.entry(family(path.map_or("", String::as_str))).or_default();
        *seen += 1;
        *seen <= MOST_MEMBERS
    };
    table(columns, rows.filter(is_early).take(MOST_ROWS).collect(), count)
}

/// A table whose first rows matter most. A long one keeps only those.
pub(crate) fn ranked(columns: &[(&str, Align)], mut rows: Vec<Vec<Inline>>, request: &Request) -> Vec<Block> {
    let count = rows.len();
    rows.truncate(if is_whole(count, request) { count } else { MOST_RANKS });
    table(columns, rows, count)
}

/// A few more rows say more than the sentence about them would.
fn is_whole(count: usize, request: &Request) -> bool {
    request.all || count <= MOST_ROWS + MOST_ROWS / 3
}

/// Some of `count` rows without their empty columns, and a word on the others.
fn table(columns: &[(&str, Align)], rows: Vec<Vec<Inline>>, count: usize) -> Vec<Block> {
    let shown = rows.len();
    let is_empty =
        |cell: &Inline| matches!(cell, Inline::Text(text) | Inline::Code(text) | Inline::Unit(text) if text.is_empty());
    let kept: Vec<usize> = (0..columns.len()).filter(|&k| !rows.iter().all(|row| is_empty(&row[k]))).collect();
    let table = Table {
        columns: kept.iter().map(|&k| (columns[k].0.to_owned(), columns[k].1)).collect(),
        rows: rows.iter().map(|row| kept.iter().map(|&k| row[k].clone()).collect()).collect(),
    };
    let rest =
        (shown < count).then(|| Block::prose(format!("There are {} more, which `--all` lists too.", count - shown)));
    (count > 0).then_some(Block::Table(table)).into_iter().chain(rest).collect()
}
