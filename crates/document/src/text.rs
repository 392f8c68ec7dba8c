//! Prints a document as plain text, with formulas in the model language.

use unicode_width::UnicodeWidthStr;

use crate::{Align, Block, Document, Inline, Math, Table, printable};

const PROSE_WIDTH: usize = 100;
/// A longer left side or cell sticks out, and does not push the others aside.
const WIDEST_ALIGNED_SIDE: usize = 32;
const WIDEST_ALIGNED_CELL: usize = 60;

impl Document {
    /// Blocks are parted by blank lines. Only prose is wrapped, so that a formula can be copied.
    pub fn text(&self) -> String {
        let title = (!self.title.is_empty()).then(|| underlined(&self.title, "="));
        let parts = title.into_iter().chain(self.blocks.iter().map(block)).filter(|lines| !lines.is_empty());
        let ended = |lines: Vec<String>| lines.iter().map(|line| printable(line.trim_end()) + "\n").collect::<String>();
        parts.map(ended).collect::<Vec<_>>().join("\n")
    }
}

fn block(block: &Block) -> Vec<String> {
    match block {
        Block::Heading(1, text) => underlined(text, "-"),
        Block::Heading(_, text) => vec![text.clone()],
        Block::Paragraph(inlines) => paragraph(inlines),
        Block::Table(it) => table(it),
        Block::Equations(it) => equations(it),
        Block::Code(text) | Block::Figure { text, .. } => text.lines().map(str::to_owned).collect(),
    }
}

fn underlined(text: &str, line: &str) -> Vec<String> {
    vec![text.to_owned(), line.repeat(text.width().min(PROSE_WIDTH))]
}

impl Inline {
    fn text(&self) -> String {
        match self {
            Self::Text(text) | Self::Code(text) | Self::Unit(text) => text.clone(),
            Self::Math(math) => math.to_string(),
        }
    }
}

fn paragraph(inlines: &[Inline]) -> Vec<String> {
    let mut words = vec![String::new()];
    for inline in inlines {
        let parts = match inline {
            Inline::Text(text) => text.split([' ', '\n', '\t']).map(str::to_owned).collect(),
            Inline::Code(text) => vec![format!("`{text}`")],
            Inline::Math(_) | Inline::Unit(_) => vec![inline.text()],
        };
        let mut parts = parts.into_iter();
        if let Some(last) = words.last_mut() {
            last.extend(parts.next());
        }
        words.extend(parts);
    }
    let mut lines: Vec<String> = Vec::new();
    for word in words.into_iter().filter(|word| !word.is_empty()) {
        match lines.last_mut() {
            Some(line) if line.width() + 1 + word.width() <= PROSE_WIDTH => line.extend([" ", &word]),
            _ => lines.push(word),
        }
    }
    lines
}

fn padded(text: &str, width: usize, align: Align) -> String {
    let gap = " ".repeat(width.saturating_sub(text.width()));
    if align == Align::Left { format!("{text}{gap}") } else { format!("{gap}{text}") }
}

/// Each row's cells, padded to their columns' widths.
fn aligned(rows: &[Vec<String>], align: impl Fn(usize) -> Align) -> impl Iterator<Item = Vec<String>> {
    let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for (k, cell) in rows.iter().flat_map(|row| row.iter().enumerate()) {
        if cell.width() <= WIDEST_ALIGNED_CELL {
            widths[k] = cell.width().max(widths[k]);
        }
    }
    rows.iter().map(move |row| row.iter().enumerate().map(|(k, cell)| padded(cell, widths[k], align(k))).collect())
}

fn table(table: &Table) -> Vec<String> {
    let header = table.has_header().then(|| table.columns.iter().map(|(name, _)| name.clone()).collect());
    let cells = |row: &Vec<Inline>| row.iter().map(|cell| printable(&cell.text())).collect();
    let rows: Vec<Vec<String>> = header.into_iter().chain(table.rows.iter().map(cells)).collect();
    aligned(&rows, |k| table.align(k)).map(|row| row.join("  ")).collect()
}

fn equations(equations: &[[Math; 2]]) -> Vec<String> {
    let lefts: Vec<String> = equations.iter().map(|[left, _]| left.to_string()).collect();
    let width = lefts.iter().map(|left| left.width()).filter(|&it| it <= WIDEST_ALIGNED_SIDE).max().unwrap_or(0);
    let mut lines = Vec::new();
    let mut was_tall = false;
    for (left, [_, right]) in lefts.iter().zip(equations) {
        let right = side(right);
        if !lines.is_empty() && (was_tall || right.len() > 1) {
            lines.push(String::new());
        }
        was_tall = right.len() > 1;
        let lead = format!("{} = ", padded(left, width, Align::Left));
        let indent = " ".repeat(lead.width());
        lines.extend(
            right.iter().enumerate().map(|(k, line)| format!("{}{line}", if k == 0 { &lead } else { &indent })),
        );
    }
    lines
}

/// A matrix has a line for each row.
fn side(math: &Math) -> Vec<String> {
    match math {
        Math::Matrix(rows) if rows.len() > 1 => {
            let cells: Vec<Vec<String>> = rows.iter().map(|row| row.iter().map(Math::to_string).collect()).collect();
            let line = |(k, row): (usize, Vec<String>)| {
                let (open, close) = (if k == 0 { '[' } else { ' ' }, if k + 1 == rows.len() { ']' } else { ',' });
                format!("{open}[{}]{close}", row.join(", "))
            };
            aligned(&cells, |_| Align::Right).enumerate().map(line).collect()
        }
        _ => vec![math.to_string()],
    }
}
