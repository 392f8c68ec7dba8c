//! The rows of a run, held in memory by variable.

use std::collections::HashMap;
use std::ops::{ControlFlow, Index};

use crate::{Diagnostic, Event, Observer, Statistics};

/// A variable that a run reports.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    pub(crate) path: String,
    pub(crate) unit: Option<String>,
}

impl Variable {
    /// Such as `s[3].cap.e`.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Its SI unit, if the units written in the model imply one.
    pub fn unit(&self) -> Option<&str> {
        self.unit.as_deref()
    }
}

/// The values of the reported variables at each row's time. All are finite.
#[derive(Clone, Debug)]
pub struct Results {
    variables: Vec<Variable>,
    by_path: HashMap<String, usize>,
    collected: Collector,
    statistics: Statistics,
}

impl Results {
    pub(crate) fn new(variables: Vec<Variable>, collected: Collector, statistics: Statistics) -> Self {
        let by_path = variables.iter().map(|variable| variable.path.clone()).zip(0..).collect();
        Self { variables, by_path, collected, statistics }
    }

    /// The time of each row, in seconds.
    pub fn time(&self) -> &[f64] {
        &self.collected.time
    }

    /// The value of a variable in each row, if it was reported.
    pub fn get(&self, path: &str) -> Option<&[f64]> {
        self.by_path.get(path).map(|&column| self.collected.columns[column].as_slice())
    }

    /// The reported variables, in the order in which they were asked for.
    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    /// The events in order, if [`Options::events`](crate::Options::events) asked for them.
    pub fn events(&self) -> &[Event] {
        &self.collected.events
    }

    /// The notes and warnings about the model and the run.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.collected.diagnostics
    }

    /// How the run ended, and what it cost.
    pub fn statistics(&self) -> &Statistics {
        &self.statistics
    }
}

impl Index<&str> for Results {
    type Output = [f64];

    /// # Panics
    /// If the variable was not reported.
    #[track_caller]
    fn index(&self, path: &str) -> &[f64] {
        self.get(path)
            .unwrap_or_else(|| panic!("`{path}` is not among the results; ask for it with `Options::variables`"))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Collector {
    time: Vec<f64>,
    columns: Vec<Vec<f64>>,
    events: Vec<Event>,
    diagnostics: Vec<Diagnostic>,
}

impl Collector {
    pub fn new(columns: usize) -> Self {
        Self { time: Vec::new(), columns: vec![Vec::new(); columns], events: Vec::new(), diagnostics: Vec::new() }
    }
}

impl Observer for Collector {
    fn row(&mut self, time: f64, values: &[f64]) -> ControlFlow<()> {
        self.time.push(time);
        for (column, &value) in self.columns.iter_mut().zip(values) {
            column.push(value);
        }
        ControlFlow::Continue(())
    }

    fn event(&mut self, event: Event) -> ControlFlow<()> {
        self.events.push(event);
        ControlFlow::Continue(())
    }

    fn diagnostic(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }
}
