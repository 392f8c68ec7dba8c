//! What the caller asks of a view.

use halfarrow_simulate::Settings;
use serde_json::Value;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Text,
    Latex,
    Html,
    Pdf,
    Json,
    Xml,
    Csv,
    Svg,
    Png,
    Dot,
}

/// Numbers are finite and positive.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// A view may leave out what this format does not need.
    pub format: Format,
    /// Whether the parameters' values replace their names.
    pub numeric: bool,
    /// Whether long lists and large matrices are given in full in the forms for people. Data always is.
    pub all: bool,
    /// The path of the component or chart to draw in place of the main model.
    pub open: Option<String>,
    /// Whether the components' insides are drawn.
    pub flatten: bool,
    /// The lowest and the highest angular frequency, in rad/s.
    pub frequencies: Option<[f64; 2]>,
    /// How many frequencies.
    pub points: Option<usize>,
    /// Those of a step or an impulse response, where the caller gave them.
    pub stop: Option<f64>,
    pub interval: Option<f64>,
    /// The report's sections by name, or none for all that apply.
    pub sections: Vec<String>,
    /// The runs that a report overlays, each with its method's name. There is at least one.
    pub runs: Vec<(String, Settings)>,
    /// The paths that a report plots, or none for the model's own choice.
    pub variables: Vec<String>,
}

impl Request {
    /// The data, if that is what is asked for.
    pub(crate) fn json(&self, make: impl FnOnce() -> Value) -> Value {
        if self.format == Format::Json { make() } else { Value::Null }
    }
}
