//! A run as a file to download.

use std::io::{self, Write};
use std::path::Path;
use std::sync::mpsc::{Sender, channel};

use halfarrow_formats::{CsvWriter, Heading, MatWriter, ParquetWriter, RowWriter, Target, cause};
use halfarrow_render::Plot;

use super::Refusal;
use crate::{Model, Options, Results};

/// The page holds a download in memory.
const MOST_VALUES: f64 = 3e7;

pub(super) fn export(model: &Model, options: &Options, format: &str, scratch: &Path) -> Result<Vec<u8>, Refusal> {
    if !["csv", "parquet", "mat", "svg", "png"].contains(&format) {
        return Err(Refusal::impossible("results come as csv, parquet, mat, svg or png"));
    }
    let simulation = model.prepare(options)?;
    if simulation.stop() / simulation.interval() * (simulation.variables().len() + 1) as f64 > MOST_VALUES {
        let message = format!("the editor exports at most {MOST_VALUES:e} values; `halfarrow run` writes any number");
        return Err(Refusal::impossible(message));
    }
    let encoded = encode(&simulation.run()?, format, &model.title(), scratch);
    encoded.map_err(|error| Refusal::impossible(format!("cannot make the {format}: {}", cause(&error))))
}

fn encode(results: &Results, format: &str, title: &str, scratch: &Path) -> io::Result<Vec<u8>> {
    let named: Vec<_> = results.variables().iter().map(|variable| (variable.path(), variable.unit())).collect();
    let columns: Vec<&[f64]> = named.iter().map(|&(path, _)| &results[path]).collect();
    let mut rows =
        results.time().iter().enumerate().map(|(k, &time)| (time, columns.iter().map(|it| it[k]).collect::<Vec<_>>()));
    let headings: Vec<Heading> = named.iter().map(|&(path, unit)| Heading { path, unit }).collect();
    let (sender, pieces) = channel();
    let target = Target::to_writer(Pieces(sender), scratch);
    let mut writer: Box<dyn RowWriter> = match format {
        "csv" => Box::new(CsvWriter::new(target, &headings)),
        "parquet" => Box::new(ParquetWriter::new(target, &headings)?),
        "mat" => Box::new(MatWriter::new(target, &headings, results.time().len() as u64)?),
        _ => {
            let mut plot = Plot::new(title, &named);
            rows.for_each(|(time, values)| plot.push(time, &values));
            return if format == "png" { plot.png() } else { Ok(plot.svg().into()) };
        }
    };
    rows.try_for_each(|(time, values)| writer.row(time, &values))?;
    writer.finish()?;
    Ok(pieces.try_iter().flatten().collect())
}

/// A writer takes its target for good, so the bytes come back through a channel.
struct Pieces(Sender<Vec<u8>>);

impl Write for Pieces {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.send(bytes.to_vec()).map(|()| bytes.len()).map_err(io::Error::other)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
