//! Tables for people, which stay short.

use halfarrow_document::{Align, Block, Inline, Math, Table};

use crate::Request;

const MOST_ROWS: usize = 30;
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

/// A table without its empty columns, and a word on the rows that it leaves out.
pub(crate) fn shortened(
    columns: &[(&str, Align)],
    rows: impl ExactSizeIterator<Item = Vec<Inline>>,
    request: &Request,
) -> Vec<Block> {
    let count = rows.len();
    // A few more rows say more than the sentence about them would.
    let shown = if request.all || count <= MOST_ROWS + MOST_ROWS / 3 { count } else { MOST_ROWS };
    let rows: Vec<Vec<Inline>> = rows.take(shown).collect();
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
