//! The numerical analysis of the linearised model.

mod bode;
mod cells;
mod frequency;
mod margins;
mod matrices;
mod nichols;
mod nyquist;
mod pairs;
mod point;
mod pole_map;
mod poles;
mod slope;
mod transient;

pub use bode::bode;
use halfarrow_control::{MOST_DENSE_STATES, StateSpace, Unfit};
use halfarrow_document::Block;
use halfarrow_render::Chart;
use halfarrow_syntax::Diagnostic;
pub use matrices::linearize;
pub use nichols::nichols;
pub use nyquist::nyquist;
pub use poles::poles;
pub(crate) use slope::NoisySlope;
pub use transient::{impulse, step};

use crate::{Format, Refusal, Request, Sheet, Subject};

/// The dense matrices of the linearised model.
pub fn state_space(subject: &Subject) -> Result<StateSpace, Refusal> {
    subject.linear()?.system.state_space().map_err(|unfit| refusal(subject, unfit, "the state matrices"))
}

/// Why `what`, such as `the poles`, cannot be had, and what to do.
pub fn refusal(subject: &Subject, unfit: Unfit, what: &str) -> Refusal {
    let (cause, help) = match unfit {
        Unfit::Delayed => (
            "a `delay` has infinitely many states".to_owned(),
            "`show MODEL bode` and `nyquist` are exact with delays, and `run` gives a response in time".to_owned(),
        ),
        Unfit::Improper { input, output } => (
            format!("`{}` follows a derivative of `{}`", subject.outputs[output].path, subject.inputs[input].path),
            "choose other outputs with `--to PATH`, or put a resistance between the source and the storage that it \
             drives; `show MODEL poles` and `bode` work as it is"
                .to_owned(),
        ),
        Unfit::TooLarge => (
            "the model is too large for dense matrices".to_owned(),
            format!(
                "they may have {MOST_DENSE_STATES} states, and as many inputs and outputs; `show MODEL poles`, `bode` \
                 and `step` work at any size"
            ),
        ),
        Unfit::Singular => (
            format!("an algebraic loop has no unique linear solution {}", subject.place()),
            "choose another operating point with `--at steady` or `--at TIME`".to_owned(),
        ),
        Unfit::Inaccurate => (
            "rounding or overflow spoils the result".to_owned(),
            "look for parameters of extreme size, or try a smaller version of the model".to_owned(),
        ),
    };
    Diagnostic::error(format!("cannot find {what}: {cause}")).help(help).into()
}

/// Whether nothing may be left out for brevity.
fn wants_all(request: &Request) -> bool {
    request.all || matches!(request.format, Format::Json | Format::Csv)
}

/// Adds the chart as the sheet's drawing, and as its next block with this stand-in for plain text.
fn add_figure(sheet: &mut Sheet, chart: Chart, caption: String, text: String) {
    sheet.svg = Some(chart.svg());
    // In a document, the caption takes the title's place.
    let svg = Chart { title: String::new(), ..chart }.svg();
    sheet.blocks.push(Block::Figure { svg, caption, text });
}
