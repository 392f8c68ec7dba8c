//! How a model is to be looked at.

use halfarrow_syntax::Diagnostic;
use halfarrow_views::Request;

use crate::{Error, Method, Options};

const MOST_POINTS: usize = 1_000_000;

/// An operating point, and with it a mode.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum At {
    /// The start values.
    #[default]
    Start,
    /// The rest that the model comes to.
    Steady,
    /// Where a run is after this many seconds.
    Time(f64),
}

/// The choices for [`Model::show`](crate::Model::show). A view takes no notice of those that do not concern it.
///
/// ```
/// use halfarrow::{At, ShowOptions};
///
/// let options = ShowOptions::new().at(At::Steady).inputs(["supply"]).outputs(["shaft.f"]).frequencies(0.1, 1e4);
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ShowOptions {
    pub(super) at: At,
    pub(super) inputs: Vec<String>,
    pub(super) outputs: Vec<String>,
    pub(super) run: Options,
    pub(super) methods: Vec<Method>,
    pub(super) request: Request,
}

fn strings(items: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    items.into_iter().map(Into::into).collect()
}

impl ShowOptions {
    /// Sets nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// The default is the start.
    pub fn at(self, at: At) -> Self {
        Self { at, ..self }
    }

    /// Inputs of the main model, sources, or signals that one equation sets, to take as the inputs. The default is the main model's inputs.
    pub fn inputs(self, paths: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { inputs: strings(paths), ..self }
    }

    /// The variables to take as the outputs. The default is the main model's outputs.
    pub fn outputs(self, paths: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { outputs: strings(paths), ..self }
    }

    /// Whether equations have the parameters' values in place of their names.
    pub fn numeric(mut self, wanted: bool) -> Self {
        self.request.numeric = wanted;
        self
    }

    /// Whether the formats for people give long lists and large matrices in full.
    pub fn all(mut self, wanted: bool) -> Self {
        self.request.all = wanted;
        self
    }

    /// The component or the chart to draw in place of the main model.
    pub fn open(mut self, path: &str) -> Self {
        self.request.open = Some(path.to_owned());
        self
    }

    /// Whether the insides of the components are drawn.
    pub fn flatten(mut self, wanted: bool) -> Self {
        self.request.flatten = wanted;
        self
    }

    /// The range of a frequency response, in rad/s. The default follows the model.
    pub fn frequencies(mut self, lowest: f64, highest: f64) -> Self {
        self.request.frequencies = Some([lowest, highest]);
        self
    }

    /// How many frequencies there are, evenly spaced on a logarithmic scale. The default is denser near resonances.
    pub fn points(mut self, count: usize) -> Self {
        self.request.points = Some(count);
        self
    }

    /// The settings of any run that the view makes. Their stop time and interval are those of a step response too.
    pub fn run(self, run: Options) -> Self {
        Self { run, ..self }
    }

    /// The methods whose runs a report overlays.
    pub fn methods(self, methods: impl IntoIterator<Item = Method>) -> Self {
        Self { methods: methods.into_iter().collect(), ..self }
    }

    /// The sections of a report, by name and in order. The default is all that apply.
    pub fn sections(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.request.sections = strings(names);
        self
    }

    pub(super) fn validate(&self) -> Result<(), Error> {
        self.run.validate()?;
        let message = match (self.at, self.request.frequencies, self.request.points) {
            (At::Time(time), ..) if !(time == 0.0 || (1e-290..1e290).contains(&time)) => {
                format!("`at` is {time:?}, but must be zero or a positive time")
            }
            (_, Some([low, high]), _) if !(1e-100 <= low && low < high && high <= 1e100) => {
                format!("the frequencies are {low:?} and {high:?}, but must be positive and rise")
            }
            (.., Some(points)) if !(2..=MOST_POINTS).contains(&points) => {
                format!("`points` is {points}, but must be from 2 to {MOST_POINTS}")
            }
            _ => return Ok(()),
        };
        Err(Error::usage(Diagnostic::error(message)))
    }
}
