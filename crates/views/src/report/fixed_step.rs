//! What a fixed step does to a stiff linear model.

use halfarrow_document::{Block, Inline, Math};
use halfarrow_simulate::{Method, Settings};

use crate::listing::text;
use crate::{Request, Subject};

/// The poles of a larger model take longer than its run.
const MOST_STATES: usize = 200;

/// The longest step at which Euler's method damps every damped mode of a linear model.
///
/// A step `h` multiplies the mode of a pole `p` by `1 + h p`, which is less than 1 in size while `h < -2 Re p / |p|²`.
pub fn stability_limit(subject: &Subject) -> Option<f64> {
    let flat = &subject.flat;
    let has_modes = !(flat.switches.is_empty() && flat.relations.is_empty() && flat.whens.is_empty());
    if has_modes || subject.structure().ok()?.states.len() > MOST_STATES {
        return None;
    }
    let linear = subject.linear().ok().filter(|linear| linear.is_exact)?;
    let poles = linear.system.poles(MOST_STATES).ok().filter(|poles| poles.are_all)?;
    let damped = poles.values.iter().filter(|pole| pole.re < -1e-9 * pole.norm());
    damped.map(|pole| -2.0 * pole.re / pole.norm() / pole.norm()).reduce(f64::min)
}

/// The caller's runs. A model that names an interval too long for an explicit step, and no method, gets an implicit
/// run as well: that is how it would have to be stepped at its interval.
pub fn methods(subject: &Subject, request: &Request, limit: Option<f64>) -> Vec<(String, Settings)> {
    let mut runs = request.runs.clone();
    if let [(_, settings)] = &request.runs[..]
        && settings.method == Method::Auto
        && subject.flat.experiment.interval.is_some()
        && limit.is_some_and(|limit| settings.step > limit)
    {
        runs.push(("implicit".to_owned(), Settings { method: Method::Implicit, ..settings.clone() }));
    }
    runs
}

pub fn explanation(limit: f64, step: f64) -> Block {
    let [limit_shown, step_shown] = [limit, step].map(|it| Inline::Math(Math::rounded(it, 3)));
    let verdict = if step > limit {
        " s is beyond that, so only an implicit method can take it. That stays stable, but blurs whatever is faster \
         than its step."
    } else {
        " s is within that."
    };
    let lead = "By this model's poles, Euler's explicit method is stable only for steps below ";
    Block::Paragraph(vec![text(lead), limit_shown, text(" s. The fixed step of "), step_shown, text(verdict)])
}
