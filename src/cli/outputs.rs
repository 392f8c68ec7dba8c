//! Where the rows of a run go: files by their extension, a pipe, or the terminal.

use std::io::{self, IsTerminal, Write};
use std::path::{self, Path, PathBuf};

use halfarrow::Simulation;
use halfarrow_formats::{CsvWriter, Heading, MatWriter, ParquetWriter, RowWriter, Target, is_stream};
use halfarrow_render::{Plot, Terminal, final_values};

use super::messages::{cannot_write, wrong_call};
use super::{Outcome, Status, progress};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Csv,
    Parquet,
    Mat,
    Svg,
    Png,
    Terminal,
}

/// An output that is known to be writable, before the model is known to be sound.
pub struct Destination {
    path: PathBuf,
    format: Format,
    target: Target,
}

impl Destination {
    /// With no paths, a terminal gets a summary and anything else the CSV.
    pub fn open_all(paths: &[PathBuf]) -> Outcome<Vec<Self>> {
        let open = |path: &Path, format| Ok(Self { path: path.to_owned(), format, target: open(path)? });
        if paths.is_empty() {
            let format = if io::stdout().is_terminal() { Format::Terminal } else { Format::Csv };
            return Ok(vec![open(Path::new("-"), format)?]);
        }
        paths.iter().map(|path| open(path, format_of(path)?)).collect()
    }

    pub fn into_output(self, simulation: &Simulation, title: &str) -> Outcome<Output> {
        let Self { path, format, target } = self;
        // Rows that scroll by are their own sign of progress, and a bar would garble them.
        if format == Format::Csv && is_stream(&path) && io::stdout().is_terminal() {
            progress::finish();
        }
        match writer(format, target, simulation, title) {
            Ok(writer) => Ok(Output { path, writer }),
            Err(error) => Err(cannot_write(&path, &error).max(Status::WrongCall)),
        }
    }
}

pub struct Output {
    pub path: PathBuf,
    pub writer: Box<dyn RowWriter>,
}

pub fn open(path: &Path) -> Outcome<Target> {
    Target::create(path).map_err(|error| cannot_write(path, &error).max(Status::WrongCall))
}

fn format_of(path: &Path) -> Outcome<Format> {
    match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("csv") => Ok(Format::Csv),
        Some("parquet") => Ok(Format::Parquet),
        Some("mat") => Ok(Format::Mat),
        Some("svg") => Ok(Format::Svg),
        Some("png") => Ok(Format::Png),
        _ if is_stream(path) => Ok(Format::Csv),
        _ => Err(wrong_call(
            format!("the name `{}` does not say which format to write", path.display()),
            "end it in .csv, .parquet, .mat, .svg or .png",
        )),
    }
}

/// Refuses to write one file twice, or over a file that the model reads.
pub fn refuse_clashes<'a>(outputs: impl Iterator<Item = &'a PathBuf>, inputs: &[PathBuf]) -> Outcome {
    let identity = |path: &PathBuf| path.canonicalize().or_else(|_| path::absolute(path)).unwrap_or(path.clone());
    let mut seen = Vec::new();
    for output in outputs.filter(|path| !is_stream(path)) {
        let file = identity(output);
        let reason = if seen.contains(&file) {
            "is named as an output twice"
        } else if inputs.iter().any(|input| identity(input) == file) {
            "is read by the model, and would be overwritten"
        } else {
            seen.push(file);
            continue;
        };
        return Err(wrong_call(format!("`{}` {reason}", output.display()), "give the output another name"));
    }
    Ok(())
}

fn writer(format: Format, target: Target, simulation: &Simulation, title: &str) -> io::Result<Box<dyn RowWriter>> {
    let columns = || simulation.variables().iter().map(|variable| (variable.path(), variable.unit()));
    let headings: Vec<Heading> = columns().map(|(path, unit)| Heading { path, unit }).collect();
    let plot = || Plot::new(title, &columns().collect::<Vec<_>>());
    Ok(match format {
        Format::Csv => Box::new(CsvWriter::new(target, &headings)),
        Format::Parquet => Box::new(ParquetWriter::new(target, &headings)?),
        Format::Mat => {
            let rows = (simulation.stop() / simulation.interval()) as u64 + 1;
            Box::new(MatWriter::new(target, &headings, rows)?)
        }
        Format::Svg => Box::new(Picture { plot: plot(), target, encode: |plot| Ok(plot.svg().into_bytes()) }),
        Format::Png => Box::new(Picture { plot: plot(), target, encode: Plot::png }),
        Format::Terminal => {
            let variables = simulation.variables().to_vec();
            Box::new(Summary { plot: plot(), target, variables, time: 0.0, values: Vec::new() })
        }
    })
}

struct Picture {
    plot: Plot,
    target: Target,
    encode: fn(&Plot) -> io::Result<Vec<u8>>,
}

impl RowWriter for Picture {
    fn row(&mut self, time: f64, values: &[f64]) -> io::Result<()> {
        self.plot.push(time, values);
        Ok(())
    }

    fn finish(self: Box<Self>) -> io::Result<()> {
        self.target.put(&(self.encode)(&self.plot)?)
    }
}

/// A small plot and the last row.
struct Summary {
    plot: Plot,
    target: Target,
    variables: Vec<halfarrow::Variable>,
    time: f64,
    values: Vec<f64>,
}

impl RowWriter for Summary {
    fn row(&mut self, time: f64, values: &[f64]) -> io::Result<()> {
        self.plot.push(time, values);
        self.time = time;
        values.clone_into(&mut self.values);
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        let terminal = Terminal { columns: console::Term::stdout().size().1.into(), colour: console::colors_enabled() };
        let plot = self.plot.braille(terminal);
        if !plot.is_empty() {
            write!(self.target, "\n{plot}\n")?;
        }
        let columns: Vec<_> = self.variables.iter().map(|variable| (variable.path(), variable.unit())).collect();
        self.target.put(final_values(&columns, self.time, &self.values).as_bytes())
    }
}
