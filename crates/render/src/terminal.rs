//! Draws a small plot in braille characters, and lists final values, for a terminal.

use crate::axis::Axis;
use crate::bands::{Band, sample, stretches};
use crate::panel::{Panel, arrange};
use crate::plot::Plot;
use crate::{label, spread};

const MOST_PANELS: usize = 4;
const MOST_VALUES: usize = 20;
const MOST_BANDS: usize = 10;
const LONGEST_NAME: usize = 40;
const LONGEST_BAND_NAME: usize = 20;
/// ANSI blue, yellow, magenta, cyan, red and green: the first ones are the safest for colour-blind readers.
const COLOURS: [u8; 6] = [94, 33, 35, 36, 31, 32];
/// The bit of each dot in a braille character, by row and column.
const DOTS: [[u8; 2]; 4] = [[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]];

#[derive(Clone, Copy, Debug)]
pub struct Terminal {
    pub columns: usize,
    pub colour: bool,
}

impl Terminal {
    fn paint(self, text: &str, curve: usize) -> String {
        if self.colour { format!("\x1b[{}m{text}\x1b[0m", COLOURS[curve]) } else { text.to_owned() }
    }
}

impl Plot {
    /// Empty if there is nothing to draw, or no room.
    pub fn braille(&self, terminal: Terminal) -> String {
        let mut panels = arrange(&self.curves);
        panels.truncate(MOST_PANELS);
        for panel in &mut panels {
            panel.curves = spread(panel.curves.len(), COLOURS.len()).map(|k| panel.curves[k]).collect();
        }
        let height = match panels.len() {
            1 => 13,
            2 => 7,
            _ => 5,
        };
        let axes: Vec<Axis> = panels.iter().map(|panel| Axis::between_ticks(panel.range(), height.min(8))).collect();
        let margin = axes.iter().flat_map(Axis::ticks).map(|tick| tick.text.chars().count()).max().unwrap_or(0);
        let names: Vec<&str> = self.bands.drawn.iter().map(|band| band.name.as_str()).collect();
        let bands: Vec<&Band> = sample(&names, MOST_BANDS).into_iter().map(|k| &self.bands.drawn[k]).collect();
        let name_width = bands.iter().map(|band| band.name.chars().count().min(LONGEST_BAND_NAME)).max().unwrap_or(0);
        let width = terminal.columns.min(100).saturating_sub(margin + 3 + name_width.max(3));
        if panels.is_empty() || width < 16 || self.times.0 == self.times.1 {
            return String::new();
        }
        let time = Axis::for_time(self.times, (width / 9).max(2));
        let mut text = String::new();
        for (panel, axis) in panels.iter().zip(&axes) {
            let mut canvas = Canvas::new(width, height);
            for (k, curve) in panel.curves.iter().enumerate() {
                canvas.draw(curve.points().iter().map(|it| [time.position(it.time), axis.position(it.value)]), k);
            }
            text += &legend(panel, axis, margin, width, terminal);
            text += &canvas.lines(axis, margin, terminal);
        }
        for band in &bands {
            let cells = band_cells(band, &time, self.times.1, width);
            text += &format!("{:margin$} │{cells} {}\n", "", label(&band.name, LONGEST_BAND_NAME));
        }
        text += &bottom_axis(&time, &time.caption("time", Some("s")), margin, width);
        if bands.len() < self.bands.count {
            text += &format!("{:margin$}  {} of {} bands drawn\n", "", bands.len(), self.bands.count);
        }
        let shown: usize = panels.iter().map(|panel| panel.curves.len()).sum();
        if shown < self.columns {
            text += &format!("{:margin$}  {shown} of {} variables drawn\n", "", self.columns);
        }
        text
    }
}

/// Each cell is a character: its dots, and the curve that last touched it.
pub(crate) struct Canvas {
    width: usize,
    height: usize,
    cells: Vec<(u8, usize)>,
}

impl Canvas {
    pub fn new(width: usize, height: usize) -> Self {
        Self { width, height, cells: vec![(0, 0); width * height] }
    }

    /// A line through these positions along the two axes.
    pub fn draw(&mut self, positions: impl Iterator<Item = [f64; 2]>, index: usize) {
        let (right, bottom) = ((2 * self.width - 1) as f64, (4 * self.height - 1) as f64);
        let mut previous = None;
        for [across, up] in positions {
            let x = across.clamp(0.0, 1.0) * right;
            let y = (1.0 - up).clamp(0.0, 1.0) * bottom;
            let (from_x, from_y) = previous.replace((x, y)).unwrap_or((x, y));
            let dots = (x - from_x).abs().max((y - from_y).abs()).ceil().max(1.0);
            for dot in 1..=dots as usize {
                let between = |from: f64, to: f64| (from + (to - from) * dot as f64 / dots).round() as usize;
                let (column, row) = (between(from_x, x), between(from_y, y));
                let cell = &mut self.cells[row / 4 * self.width + column / 2];
                *cell = (cell.0 | DOTS[row % 4][column % 2], index);
            }
        }
    }

    /// Only the ends and zero are marked, since other ticks would fall between lines.
    pub fn lines(&self, axis: &Axis, margin: usize, terminal: Terminal) -> String {
        let ticks = axis.ticks();
        let line_of = |position: f64| ((1.0 - position) * (4 * self.height - 1) as f64).round() as usize / 4;
        let marked = || ticks.first().into_iter().chain(ticks.last()).chain(ticks.iter().find(|tick| tick.text == "0"));
        let mut text = String::new();
        for (line, cells) in self.cells.chunks(self.width).enumerate() {
            let mut row = match marked().find(|tick| line_of(tick.position) == line) {
                Some(tick) => format!("{:>margin$} ┤", tick.text),
                None => format!("{:margin$} │", ""),
            };
            for run in cells.chunk_by(|a, b| a.1 == b.1 && (a.0 == 0) == (b.0 == 0)) {
                let dots = run.iter().filter_map(|cell| char::from_u32(0x2800 + u32::from(cell.0)));
                row += &match run[0] {
                    (0, _) => " ".repeat(run.len()),
                    (_, curve) => terminal.paint(&dots.collect::<String>(), curve),
                };
            }
            text.extend([row.trim_end(), "\n"]);
        }
        text
    }
}

/// Each character's shade shows how much of its time the band is on.
fn band_cells(band: &Band, time: &Axis, last: f64, width: usize) -> String {
    const ROUNDING: f64 = 1e-6;
    let mut shares: Vec<Option<f64>> = vec![None; width];
    for stretch in stretches(&band.pulses(time, last, width as f64), 2.0) {
        let first = ((stretch.start + ROUNDING) as usize).min(width - 1);
        let end = ((stretch.end - ROUNDING).ceil() as usize).max(first + 1);
        for (cell, share) in shares.iter_mut().enumerate().take(end).skip(first) {
            let overlap = stretch.end.min(cell as f64 + 1.0) - stretch.start.max(cell as f64);
            *share.get_or_insert(0.0) += overlap * stretch.duty.unwrap_or(1.0);
        }
    }
    let shade = |share| match share {
        None => '·',
        Some(..0.375) => '░',
        Some(..0.625) => '▒',
        Some(..0.95) => '▓',
        Some(_) => '▇',
    };
    shares.into_iter().map(shade).collect()
}

fn legend(panel: &Panel, axis: &Axis, margin: usize, width: usize, terminal: Terminal) -> String {
    let names = panel.curves.iter().map(|curve| format!("━ {}", label(&curve.name, LONGEST_NAME.min(width - 2))));
    let unit = label(&axis.caption("", panel.unit()), width);
    let entries = names.enumerate().map(|(k, name)| (name.chars().count(), terminal.paint(&name, k)));
    let mut text = " ".repeat(margin);
    let mut used = 0;
    for (length, entry) in entries.chain((!unit.is_empty()).then(|| (unit.chars().count(), unit.clone()))) {
        if used > 0 && used + length > width {
            text += &format!("\n{:margin$}", "");
            used = 0;
        }
        text += &format!("  {entry}");
        used += length + 2;
    }
    text + "\n"
}

pub(crate) fn bottom_axis(axis: &Axis, caption: &str, margin: usize, width: usize) -> String {
    let mut rule = vec!['─'; width];
    let mut numbers = String::new();
    for tick in axis.ticks() {
        let column = (tick.position * (2 * width - 1) as f64).round() as usize / 2;
        rule[column.min(width - 1)] = '┬';
        let start = (margin + 2 + column).saturating_sub(tick.text.chars().count() / 2);
        if start > numbers.chars().count() {
            numbers = format!("{numbers:start$}{}", tick.text);
        }
    }
    let rule = String::from_iter(rule);
    format!("{:margin$} └{rule}\n{numbers}\n{caption:>end$}\n", "", end = margin + 2 + (width + caption.len()) / 2)
}

/// The last row as an aligned list, from each column's name and unit.
pub fn final_values(columns: &[(&str, Option<&str>)], time: f64, values: &[f64]) -> String {
    let shown = &columns[..columns.len().min(MOST_VALUES)];
    let names: Vec<String> = shown.iter().map(|(name, _)| label(name, LONGEST_NAME)).collect();
    let numbers: Vec<String> = values[..shown.len()].iter().map(|&value| short_number(value)).collect();
    let widest = |texts: &[String]| texts.iter().map(|text| text.chars().count()).max().unwrap_or(0);
    let (name_width, number_width) = (widest(&names), widest(&numbers));
    let mut text = format!("at time {} s\n", short_number(time));
    for ((name, number), (_, unit)) in names.iter().zip(&numbers).zip(shown) {
        let line = format!("  {name:name_width$}  {number:>number_width$} {}", unit.unwrap_or_default());
        text.extend([line.trim_end(), "\n"]);
    }
    if columns.len() > shown.len() {
        text += &format!("  and {} more\n", columns.len() - shown.len());
    }
    text
}

/// Six significant digits, without trailing zeros.
pub fn short_number(value: f64) -> String {
    let rounded: f64 = format!("{value:.5e}").parse().unwrap_or(value);
    if rounded == 0.0 || (1e-4..1e6).contains(&rounded.abs()) { format!("{rounded}") } else { format!("{rounded:e}") }
}
