//! A model in a chosen situation, with what the views need of it. Each part is worked out when it is first asked for.

use std::cell::OnceCell;

use halfarrow_control::System;
use halfarrow_model::Flat;
use halfarrow_simulate::{Analysis, At, Frozen, Ports, Settings, Snapshot};
use halfarrow_syntax::Sources;

use crate::Refusal;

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
    structure: OnceCell<Result<Analysis, Refusal>>,
    snapshot: OnceCell<Result<Snapshot, Refusal>>,
    frozen: OnceCell<Result<Frozen, Refusal>>,
    linear: OnceCell<Result<Linear, Refusal>>,
}

#[derive(Clone, Debug)]
pub struct Signal {
    pub path: String,
    pub unit: Option<String>,
}

/// The model, linearised in its situation.
pub struct Linear {
    pub system: System,
    pub states: Vec<String>,
    /// The values that it is linearised about: of the states, the inputs and the outputs.
    pub about: [Vec<f64>; 3],
    /// Whether the model is linear anyway in this mode, so that the point does not matter.
    pub is_exact: bool,
}

impl Subject<'_> {
    /// The flat model once more, for a view that adds variables to it.
    pub fn fresh_flat(&self) -> Flat {
        (self.fresh)()
    }

    /// States, dependent storages, loops and the positions of the switches. A model without a start has these too.
    pub fn structure(&self) -> Result<&Analysis, Refusal> {
        todo!()
    }

    /// The equations of the mode, with the inputs left free.
    pub fn frozen(&self) -> Result<&Frozen, Refusal> {
        todo!()
    }

    /// As [`frozen`](Self::frozen) and in the same mode, but derived as if the parameters had these values.
    pub fn frozen_with(&self, params: &[f64]) -> Result<Frozen, Refusal> {
        todo!()
    }

    pub fn linear(&self) -> Result<&Linear, Refusal> {
        todo!()
    }
}
