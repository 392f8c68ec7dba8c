//! A model in a chosen situation, with what the views need of it. Each part is worked out when it is first asked for.

use std::cell::OnceCell;

use halfarrow_control::System;
use halfarrow_document::Math;
use halfarrow_model::{Column, Flat};
use halfarrow_simulate::{Analysis, At, Frozen, Ports, Settings, Snapshot};
use halfarrow_syntax::{Diagnostic, Severity, Sources};

use crate::linearise::linearise;
use crate::{Refusal, ports};

pub struct Subject<'a> {
    /// The main model's name, or else its file's.
    pub title: String,
    /// Any switch that the caller has forced is pinned in it.
    pub flat: Flat,
    pub sources: &'a Sources,
    pub at: At,
    /// For a run of the model: the caller's, over its `experiment`.
    pub settings: Settings,
    /// The main model's, unless the caller has chosen others.
    pub inputs: Vec<Signal>,
    pub outputs: Vec<Signal>,
    ports: Ports,
    fresh: &'a dyn Fn() -> Flat,
    is_forced: bool,
    notes: Vec<Diagnostic>,
    snapshot: OnceCell<Result<Snapshot, Refusal>>,
    frozen: OnceCell<Result<Frozen, Refusal>>,
    linear: OnceCell<Result<Linear, Refusal>>,
}

#[derive(Clone, Debug)]
pub struct Signal {
    pub path: String,
    pub unit: Option<String>,
    pub description: Option<String>,
}

/// The model, linearised in its situation.
pub struct Linear {
    pub system: System,
    pub states: Vec<String>,
    /// The values that it is linearised about: of the states, the inputs and the outputs.
    pub about: [Vec<f64>; 3],
    /// Whether the model is linear anyway in this mode, so that the point does not matter.
    pub is_exact: bool,
    /// The rates of the states there.
    pub rates: Vec<f64>,
    pub(crate) remarks: Vec<Diagnostic>,
}

/// What a subject is made of.
pub struct Sitting<'a> {
    pub title: String,
    pub flat: Flat,
    pub fresh: &'a dyn Fn() -> Flat,
    pub sources: &'a Sources,
    pub at: At,
    pub settings: Settings,
    /// Whether the caller has forced any switch.
    pub is_forced: bool,
}

impl<'a> Subject<'a> {
    /// `from` and `to` are the paths of the inputs and of the outputs, or none for the main model's.
    ///
    /// # Errors
    /// A path of an input or an output names none.
    pub fn new(sitting: Sitting<'a>, from: &[String], to: &[String]) -> Result<Self, Refusal> {
        let Sitting { title, mut flat, fresh, sources, at, settings, is_forced } = sitting;
        let (variables, inputs) = ports::inputs(&mut flat, from)?.into_iter().unzip();
        let columns = ports::outputs(&mut flat, to)?;
        let outputs = columns.iter().map(|column| Signal::new(&flat, column)).collect();
        let ports = Ports { inputs: variables, outputs: columns };
        let mut notes = ports::cut_loops(&flat, &ports.inputs);
        if is_forced {
            notes.extend(drop_unfit_starts(&mut flat, &ports, &settings));
        }
        let (snapshot, frozen, linear) = Default::default();
        Ok(Self {
            title,
            flat,
            sources,
            at,
            settings,
            inputs,
            outputs,
            ports,
            fresh,
            is_forced,
            notes,
            snapshot,
            frozen,
            linear,
        })
    }

    /// The same model elsewhere, with other outputs and no inputs chosen.
    pub fn elsewhere(&self, at: At, to: &[String]) -> Result<Self, Refusal> {
        let (title, flat, settings) = (self.title.clone(), self.fresh_flat(), self.settings.clone());
        let Self { fresh, sources, is_forced, .. } = *self;
        Self::new(Sitting { title, flat, fresh, sources, at, settings, is_forced }, &[], to)
    }

    /// The flat model once more, for a view that adds variables to it.
    pub fn fresh_flat(&self) -> Flat {
        (self.fresh)()
    }

    pub fn snapshot(&self) -> Result<&Snapshot, Refusal> {
        let take = || Ok(Snapshot::take(&self.flat, &self.ports, self.at, &self.settings)?);
        self.snapshot.get_or_init(take).as_ref().map_err(Refusal::clone)
    }

    /// States, dependent storages, loops and the positions of the switches. A model without a start has these too.
    pub fn structure(&self) -> Result<&Analysis, Refusal> {
        Ok(&self.snapshot()?.structure)
    }

    /// The equations of the mode, with the inputs left free.
    pub fn frozen(&self) -> Result<&Frozen, Refusal> {
        self.frozen.get_or_init(|| self.frozen_with(&[])).as_ref().map_err(Refusal::clone)
    }

    /// As [`frozen`](Self::frozen) and in the same mode, but derived as if the parameters had these values.
    pub fn frozen_with(&self, params: &[f64]) -> Result<Frozen, Refusal> {
        Ok(self.snapshot()?.freeze(&self.flat, params)?)
    }

    pub fn linear(&self) -> Result<&Linear, Refusal> {
        self.linear.get_or_init(|| linearise(self)).as_ref().map_err(Refusal::clone)
    }

    /// Such as `at the start`, to end a sentence.
    pub fn place(&self) -> String {
        match self.at {
            At::Start => "at the start".to_owned(),
            At::Steady => "at the steady state".to_owned(),
            At::Time(time) => format!("at time {}", Math::number(time)),
        }
    }

    /// The notes and warnings that have come up in what the views have asked for so far.
    pub fn remarks(&self) -> Vec<Diagnostic> {
        let Some(Ok(snapshot)) = self.snapshot.get() else { return Vec::new() };
        let mut remarks = snapshot.structure.diagnostics.clone();
        let warning = |error: &Diagnostic| Diagnostic { severity: Severity::Warning, ..error.clone() };
        remarks.extend(snapshot.failure().into_iter().flatten().map(warning));
        remarks.extend(self.notes.iter().cloned());
        if let Some(Ok(linear)) = self.linear.get() {
            remarks.extend(linear.remarks.iter().cloned());
        }
        remarks
    }
}

/// Start values are written for the model's own first mode, and may contradict one that is forced.
fn drop_unfit_starts(flat: &mut Flat, ports: &Ports, settings: &Settings) -> Option<Diagnostic> {
    let starts = |flat: &Flat| Snapshot::take(flat, ports, At::Start, settings).is_ok_and(|it| it.failure().is_none());
    if flat.starts.is_empty() || starts(flat) {
        return None;
    }
    let written = std::mem::take(&mut flat.starts);
    if !starts(flat) {
        flat.starts = written;
        return None;
    }
    Some(Diagnostic::note("the storages' start values do not fit this mode, so they are left out"))
}

impl Signal {
    pub(crate) fn new(flat: &Flat, column: &Column) -> Self {
        let name = flat.exprs.as_var(column.expr).map(|variable| flat.variables[variable.index()].name);
        let description = name.and_then(|name| flat.description(name)).map(str::to_owned);
        Self { path: column.path.clone(), unit: column.unit.clone(), description }
    }
}
