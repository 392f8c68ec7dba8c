//! Numbers as spreadsheets write them: with a decimal point or comma, and perhaps with groups of thousands.

use super::{TableError, quoted};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    Point,
    Comma,
}

pub fn is_number(cell: &str) -> bool {
    DecimalMark::Point.parse(cell).is_some() || DecimalMark::Comma.parse(cell).is_some()
}

impl DecimalMark {
    /// The one mark that fits all cells, each given with its line. `1,234` fits both with different values, so it
    /// needs another cell to decide, or a separator that implies its mark.
    pub fn infer<'a>(cells: impl Iterator<Item = (usize, &'a str)>, separator: char) -> Result<Self, TableError> {
        let mut decided: Option<(Self, usize)> = None;
        let mut doubtful = None;
        for (line, cell) in cells {
            let mark = match (Self::Point.parse(cell), Self::Comma.parse(cell)) {
                (Some(_), None) => Self::Point,
                (None, Some(_)) => Self::Comma,
                (point, comma) => {
                    let is_unusual = if separator == ';' { cell.contains('.') } else { cell.contains(',') };
                    if point != comma && is_unusual {
                        doubtful.get_or_insert((line, cell));
                    }
                    continue;
                }
            };
            let (first, first_line) = *decided.get_or_insert((mark, line));
            if mark != first {
                let cause = format!(
                    "`{}` has a decimal {}, but line {first_line} has a {}",
                    quoted(cell),
                    mark.name(),
                    first.name()
                );
                return Err(TableError::new(line, cause, "use one decimal mark throughout"));
            }
        }
        match (decided, doubtful) {
            (Some((mark, _)), _) => Ok(mark),
            (None, None) => Ok(if separator == ';' { Self::Comma } else { Self::Point }),
            (None, Some((line, cell))) => {
                let whole = cell.replace([',', '.'], "");
                let cause = format!("`{cell}` may mean {} or {whole}", cell.replace(',', "."));
                Err(TableError::new(line, cause, format!("write `{cell}0` for the first, or `{whole}` for the second")))
            }
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Point => "point",
            Self::Comma => "comma",
        }
    }

    pub fn parse(self, cell: &str) -> Option<f64> {
        let (decimal, grouping) = match self {
            Self::Point => ('.', ','),
            Self::Comma => (',', '.'),
        };
        let (sign, unsigned) = match cell.strip_prefix(['-', '−', '–']) {
            Some(rest) => (-1.0, rest),
            None => (1.0, cell.strip_prefix('+').unwrap_or(cell)),
        };
        // Fortran writes the exponent with a D.
        let (mantissa, exponent) = unsigned.split_once(['e', 'E', 'd', 'D']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once(decimal).unwrap_or((mantissa, ""));
        let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        let mut groups = whole.split([grouping, ' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’', '_']);
        let mut plain = groups.next()?.to_owned();
        let may_lead_groups = (1..=3).contains(&plain.len()) && !plain.starts_with('0') && mantissa == unsigned;
        for group in groups {
            if !may_lead_groups || group.len() != 3 {
                return None;
            }
            plain.push_str(group);
        }
        if !is_digits(&plain) || !is_digits(fraction) {
            return None;
        }
        plain.extend([".", fraction, "e", exponent]);
        plain.replace('−', "-").parse().ok().map(|magnitude: f64| sign * magnitude)
    }
}
