//! What the rows above a table's numbers say: which column is meant, and in which units.

use super::cells::Row;
use super::number::is_number;
use super::{Conversion, TableError, Units, not_a_number, quoted};

const MISSING: [&str; 8] = ["", "-", "nan", "na", "n/a", "null", "inf", "-inf"];
/// Headings of a column that only numbers the rows.
const ROW_NUMBERS: [&str; 4] = ["", "unnamed: 0", "index", "no."];

pub struct Layout {
    /// The column of the values.
    pub y: usize,
    /// The number of headings, if there is a header.
    pub width: Option<usize>,
    /// For `x` and for the values.
    pub conversions: [Option<Conversion>; 2],
    pub notes: Vec<String>,
}

pub fn interpret(above: &[Row], first: &Row, column: Option<&str>, units: Units) -> Result<Layout, TableError> {
    let written: Vec<&Row> = above.iter().filter(|row| !row.is_comment).collect();
    let is_header = |row: &&Row| row.cells.len() > 1 && !is_damaged_data(row);
    let has_numbers = |row: &Row| row.cells.iter().any(|cell| is_number(cell));
    // A header may number its channels, but not below a header of words.
    let in_words = written.iter().rposition(|row| is_header(row) && !has_numbers(row));
    let in_words = in_words.filter(|&k| written[k].cells.len() >= first.cells.len());
    let header_end = in_words.or_else(|| written.iter().rposition(is_header)).map_or(0, |k| k + 1);
    if let Some(row) = written[header_end..].iter().find(|row| is_damaged_data(row) || has_numbers(row)) {
        return Err(damaged(row));
    }
    let commented =
        above.last().filter(|row| row.is_comment && row.cells.len() == first.cells.len() && !has_numbers(row));
    let is_unit = |cell: &str| matches!(cell, "" | "-") || cell.starts_with(['[', '(']) || units(cell).is_some();
    let (names, unit_row) = match written[..header_end] {
        [.., names, last] if names.cells.len() >= last.cells.len() && last.cells.iter().all(|cell| is_unit(cell)) => {
            (Some(names), Some(last))
        }
        [.., names] => (Some(names), None),
        [] => (commented, None),
    };
    if let Some(names) = names.filter(|names| names.cells.len() > 2)
        && ROW_NUMBERS.contains(&names.cell(0).to_lowercase().as_str())
    {
        let help = "the first column is `x`: remove the row numbers, or if they are `x`, give them another heading";
        return Err(TableError::new(names.line, "the first column seems to number the rows", help));
    }
    let y = column.map_or(Ok(1), |wanted| find_column(wanted, names))?;
    let mut layout = Layout { y, width: names.map(|row| row.cells.len()), conversions: [None; 2], notes: Vec::new() };
    let Some(names) = names else { return Ok(layout) };
    for (conversion, column) in layout.conversions.iter_mut().zip([0, y]) {
        let (name, in_heading) = name_and_unit(names.cell(column));
        let below = unit_row.map(|row| row.cell(column).trim_matches(['[', ']', '(', ')']));
        let Some(unit) = below.or(in_heading).filter(|unit| !matches!(*unit, "" | "-")) else { continue };
        // In `x(t)` or `V(m)` the parentheses hold an argument.
        if below.is_none() && unit.len() == 1 && names.cell(column) == format!("{name}({unit})") {
            continue;
        }
        *conversion = units(unit);
        let (name, unit) = (quoted(name), quoted(unit));
        match conversion {
            Some(Conversion { scale: 1.0, offset: 0.0 }) => {}
            Some(_) => layout.notes.push(format!("the column `{name}` is converted from `{unit}` to SI")),
            None => {
                layout.notes.push(format!("`{unit}` is not a known unit, so the column `{name}` is used as written"))
            }
        }
    }
    Ok(layout)
}

/// A first row of data with a fault in it must not pass for a header or a title.
fn is_damaged_data(row: &Row) -> bool {
    let first = row.cell(0);
    let is_missing = MISSING.contains(&first.to_lowercase().as_str()) || first.starts_with('#');
    let starts_as_number = first.trim_start_matches(['-', '+', '.']).starts_with(|c: char| c.is_ascii_digit());
    is_number(first) || (is_missing || starts_as_number) && row.cells[1..].iter().any(|cell| is_number(cell))
}

fn damaged(row: &Row) -> TableError {
    not_a_number(row, (0..row.cells.len()).find(|&column| !is_number(row.cell(column))).unwrap_or(1))
}

/// Splits `flow [l/min]`, `flow (l/min)` or `flow / l/min`.
fn name_and_unit(heading: &str) -> (&str, Option<&str>) {
    let enclosed = |open, close| heading.strip_suffix(close)?.split_once(open);
    // In `x[1]` the brackets hold an index.
    let is_unit = |(_, unit): &(&str, &str)| !unit.chars().all(|c| c.is_numeric() || c == ',');
    match enclosed('[', ']').or_else(|| enclosed('(', ')')).or_else(|| heading.split_once(" / ")).filter(is_unit) {
        Some((name, unit)) => (name.trim(), Some(unit.trim())),
        None => (heading, None),
    }
}

fn find_column(wanted: &str, names: Option<&Row>) -> Result<usize, TableError> {
    let Some(names) = names else {
        let cause = format!("there is no header in which to find the column `{wanted}`");
        return Err(TableError::new(None, cause, "name the columns in the row above the numbers"));
    };
    let loosely = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
    let tests: [&dyn Fn(&str) -> bool; 3] =
        [&|heading| heading == wanted, &|heading| name_and_unit(heading).0 == wanted, &|heading| {
            [heading, name_and_unit(heading).0].iter().any(|name| loosely(name) == loosely(wanted))
        }];
    for test in tests {
        match (0..names.cells.len()).filter(|&k| test(names.cell(k))).collect::<Vec<_>>()[..] {
            [] => {}
            [column] => return Ok(column),
            [first, second, ..] => {
                let cause = format!("columns {} and {} are both named `{wanted}`", first + 1, second + 1);
                return Err(TableError::new(names.line, cause, "rename one of them"));
            }
        }
    }
    let known: Vec<String> = names.cells.iter().take(20).map(|name| format!("`{}`", quoted(name))).collect();
    Err(TableError::new(names.line, format!("there is no column `{wanted}`"), format!("it has {}", known.join(", "))))
}
