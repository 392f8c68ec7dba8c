//! Holds reruns to ordinary runs, in which the numbers are plain numbers and everything is compiled from scratch.

mod cases;
mod random;

use std::ops::ControlFlow;

use super::{Shelf, Tunable};
use crate::{Error, Model, Observer, Options};

/// Wild values can make a run endless.
const MOST_STEPS: usize = 3000;

#[derive(Default)]
struct Record {
    /// Each begins with its time.
    rows: Vec<Vec<f64>>,
    steps: usize,
    error: Option<String>,
}

impl Observer for Record {
    fn row(&mut self, time: f64, values: &[f64]) -> ControlFlow<()> {
        self.rows.push([&[time], values].concat());
        ControlFlow::Continue(())
    }

    fn progress(&mut self, _time: f64) -> ControlFlow<()> {
        self.steps += 1;
        if self.is_cut_short() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

impl Record {
    fn of<T>(run: impl FnOnce(&mut Self) -> Result<T, Error>) -> Self {
        let mut record = Self::default();
        record.error = run(&mut record).err().map(|error| error.to_string());
        record
    }

    fn is_cut_short(&self) -> bool {
        self.steps > MOST_STEPS
    }

    /// How it differs from the `expected` run by more than the solver's error, if it does.
    fn difference(&self, expected: &Self) -> Option<String> {
        let ending = |record: &Self| (record.rows.len(), record.error.is_some());
        if ending(self) != ending(expected) && !self.is_cut_short() && !expected.is_cut_short() {
            let ending = |record: &Self| format!("{} rows and {:?}", record.rows.len(), record.error);
            return Some(format!("it ends with {}, not {}", ending(self), ending(expected)));
        }
        let peak = |column: usize| expected.rows.iter().fold(0.0, |peak: f64, row| peak.max(row[column].abs()));
        let peaks: Vec<f64> = (0..expected.rows.first().map_or(0, Vec::len)).map(peak).collect();
        // A value that should be zero is the rounding error of the others.
        let floor = 1e-9 * peaks.iter().fold(1.0, |largest: f64, &peak| largest.max(peak));
        self.rows.iter().zip(&expected.rows).find_map(|(row, wanted)| {
            let column = (0..row.len()).find(|&k| (row[k] - wanted[k]).abs() > 1e-5 * peaks[k] + floor)?;
            Some(format!("at {}, column {column} is {}, not {}", row[0], row[column], wanted[column]))
        })
    }
}

struct Trial {
    shelf: Shelf,
    model: Model,
    options: Options,
    /// For messages.
    name: String,
}

impl Trial {
    fn new(name: &str, model: Model, options: Options) -> Self {
        Self { shelf: Shelf::default(), model, options: options.rtol(1e-8), name: name.to_owned() }
    }

    /// Runs both ways and compares. Gives the rerun, and whether it compiled anything.
    fn run(&self, values: &[(impl AsRef<str> + std::fmt::Debug, f64)]) -> (Record, bool) {
        let mut model = self.model.clone();
        for (path, value) in values {
            model.set(path.as_ref(), *value);
        }
        let mut was_compiled = true;
        let again = Record::of(|record| {
            let rerun = self.shelf.stream(Tunable::new(&model, &self.options)?, record);
            was_compiled = rerun.was_compiled;
            rerun.outcome
        });
        let ordinary = Record::of(|record| model.prepare(&self.options)?.stream(record));
        if let Some(difference) = again.difference(&ordinary) {
            panic!("{}\nwith {values:?}, compiled: {was_compiled}\n{difference}", self.name);
        }
        (again, was_compiled)
    }
}
