//! The representations of a model, through the public API.

mod energy;
mod equations;
mod graph;
mod linear;
mod lists;
mod operating_points;
mod report;
mod steady;

use halfarrow::{Format, Model, ShowOptions, View};
use serde_json::Value;

#[track_caller]
fn text(model: &str, view: View, format: Format, options: &ShowOptions) -> String {
    let shown = Model::parse(model).unwrap().show(view, format, options).unwrap();
    shown.text().unwrap().to_owned()
}

#[track_caller]
fn json(model: &str, view: View, options: &ShowOptions) -> Value {
    serde_json::from_str(&text(model, view, Format::Json, options)).unwrap()
}

/// Why the view does not apply.
#[track_caller]
fn refusal(model: &str, view: View, options: &ShowOptions) -> String {
    Model::parse(model).unwrap().show(view, Format::Text, options).unwrap_err().to_string()
}
