//! The steady state.

use halfarrow_control::Stability;
use halfarrow_document::Align::{Left, Right};
use halfarrow_document::Block;
use halfarrow_document::Inline;
use halfarrow_model::{Kind, NodeId, Quantity, Role, Trigger};
use halfarrow_simulate::At;
use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use crate::listing::{code, number, shortened};
use crate::structure::{switch_table, switches};
use crate::{Format, Refusal, Request, Sheet, Subject};

const MOST_DENSE_STATES: usize = 300;

pub fn steady(subject: &Subject, request: &Request) -> Result<Sheet, Refusal> {
    let subject = subject.elsewhere(At::Steady, &paths(subject))?;
    let snapshot = subject.snapshot()?;
    let remarks = subject.remarks();
    let values = || subject.outputs.iter().zip(&snapshot.outputs);
    let rows = values().map(|(signal, &value)| {
        vec![code(&signal.path), number(value), Inline::Unit(signal.unit.clone().unwrap_or_default())]
    });
    let mut blocks = shortened(&[("Variable", Left), ("Steady value", Right), ("Unit", Left)], rows, request);
    let stability = stability(&subject);
    blocks.extend(stability.map(|(_, sentence)| Block::prose(sentence)));
    blocks.extend(switch_table(&subject.flat, &snapshot.structure, request));
    let bars = values().filter(|(_, value)| value.is_finite());
    let bars: Vec<_> = bars.map(|(signal, &value)| (signal.path.as_str(), signal.unit.as_deref(), value)).collect();
    let is_drawn = matches!(request.format, Format::Svg | Format::Png);
    Ok(Sheet {
        blocks,
        svg: is_drawn.then(|| halfarrow_render::value_bars(&format!("{}: steady state", subject.title), &bars)),
        json: json!({
            "values": Value::from_iter(values().map(|(signal, &value)| (signal.path.clone(), value + 0.0))),
            "stability": stability.map(|(word, _)| word),
            "states": snapshot.structure.states,
            "switches": switches(&subject.flat, &snapshot.structure),
        }),
        labels: Some(("variable".into(), subject.outputs.iter().map(|signal| signal.path.clone()).collect())),
        columns: vec![("value".into(), snapshot.outputs.clone())],
        remarks,
        ..Sheet::default()
    })
}

/// A word for programs and a sentence for people, unless the poles cannot tell.
fn stability(subject: &Subject) -> Option<(&'static str, &'static str)> {
    // The poles of one mode say nothing of a controller that samples.
    let is_sampled = subject.flat.whens.iter().any(|when| matches!(when.trigger, Trigger::Ticks(_)));
    let linear = subject.linear().ok().filter(|linear| linear.system.states > 0 && !is_sampled)?;
    match linear.system.stability(&linear.system.poles(MOST_DENSE_STATES).ok()?) {
        Stability::Stable => Some(("stable", "It is stable: small disturbances die away.")),
        Stability::Unstable => Some(("unstable", "It is unstable: the least disturbance leads away from it.")),
        Stability::Marginal | Stability::Drifting => {
            Some(("marginal", "It has poles on the imaginary axis: to first order, some disturbances do not die away."))
        }
        Stability::Unknown => None,
    }
}

/// The outputs or what a run would report, then the inputs, the storages, and the variables that have derivatives.
fn paths(subject: &Subject) -> Vec<String> {
    let flat = &subject.flat;
    let mut paths: Vec<String> = match subject.outputs.is_empty() {
        true => subject.fresh_flat().default_columns().into_iter().map(|column| column.path).collect(),
        false => subject.outputs.iter().map(|output| output.path.clone()).collect(),
    };
    paths.extend(flat.inputs.iter().map(|&input| flat.variable_path(input)));
    for (index, node) in flat.nodes.iter().enumerate() {
        let level = match node.kind {
            Kind::Capacitor(_) => Quantity::Effort,
            Kind::Inertia(_) => Quantity::Flow,
            _ => continue,
        };
        paths.extend([level, Quantity::Stored].map(|quantity| flat.quantity_path(NodeId::new(index), quantity)));
    }
    paths.extend(flat.variables.iter().filter_map(|variable| match variable.role {
        Role::Derivative(of) if flat.variables[of.index()].role == Role::Declared => Some(flat.variable_path(of)),
        _ => None,
    }));
    let mut seen = FxHashSet::default();
    paths.retain(|path| seen.insert(path.clone()));
    paths
}
