//! The requirements that a model's charts state, as Hoare triples.

use halfarrow_model::{Flat, Step, StepId, Transition};

/// `{precondition} signals; actions {postcondition}`, for one transition or for the start of a chart.
///
/// Conditions and actions are the model's own text, so their names are relative to the chart.
///
/// ```
/// let model = halfarrow::Model::parse(
///     "discrete n
///      grafcet g {
///        initial step wait
///        step count { on entry { n := n + 1 }; ensure n > 0 }
///        wait -> count when time > 1
///      }",
/// )?;
/// let triple = &model.hoare_triples()?[1];
/// assert_eq!([&triple.precondition, &triple.actions[0], &triple.postcondition], ["time > 1", "n := n + 1", "n > 0"]);
/// # Ok::<(), halfarrow::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Triple {
    /// The path of the chart.
    pub chart: String,
    /// The paths of the steps that are left. The start of a chart has none.
    pub from: Vec<String>,
    /// The paths of the steps that are entered.
    pub to: Vec<String>,
    /// The transition's condition, or `true`.
    pub precondition: String,
    /// The paths of the signals that the transition emits.
    pub signals: Vec<String>,
    /// The exit actions of `from`, then the entry actions of `to`.
    pub actions: Vec<String>,
    /// All that the steps of `to` ensure, or `true`.
    pub postcondition: String,
}

/// For each chart, its start and then its transitions in order.
pub(crate) fn triples(flat: &Flat) -> Vec<Triple> {
    let charts = &flat.charts;
    let mut starts = vec![Vec::new(); charts.charts.len()];
    for (index, step) in charts.steps.iter().enumerate().filter(|(_, step)| step.is_initial) {
        starts[step.chart].push(StepId::new(index));
    }
    let starts = starts.iter().enumerate().map(|(chart, steps)| (chart, triple(flat, chart, None, steps)));
    let transitions = charts.transitions.iter().map(|transition| {
        let chart = charts.steps[transition.from[0].index()].chart;
        (chart, triple(flat, chart, Some(transition), &transition.to))
    });
    let mut triples: Vec<_> = starts.chain(transitions).collect();
    triples.sort_by_key(|&(chart, _)| chart);
    triples.into_iter().map(|(_, triple)| triple).collect()
}

fn triple(flat: &Flat, chart: usize, transition: Option<&Transition>, to: &[StepId]) -> Triple {
    let charts = &flat.charts;
    let steps = |ids: &[StepId]| -> Vec<&Step> { ids.iter().map(|step| &charts.steps[step.index()]).collect() };
    let (from, to) = (steps(transition.map_or(&[], |transition| &transition.from)), steps(to));
    let paths = |steps: &[&Step]| steps.iter().map(|step| flat.names.path(step.name)).collect();
    let actions = from.iter().flat_map(|step| &step.on_exit).chain(to.iter().flat_map(|step| &step.on_entry));
    let signals = transition.iter().flat_map(|transition| &transition.emits);
    Triple {
        chart: flat.names.path(charts.charts[chart].name),
        from: paths(&from),
        to: paths(&to),
        precondition: conjunction(transition.iter().map(|transition| &*transition.condition.text)),
        signals: signals.map(|&signal| flat.names.path(charts.signals[signal].name)).collect(),
        actions: actions.map(|action| action.text.to_string()).collect(),
        postcondition: conjunction(to.iter().flat_map(|step| &step.postconditions).map(|claim| &*claim.holds.text)),
    }
}

fn conjunction<'a>(conditions: impl Iterator<Item = &'a str>) -> String {
    let conditions: Vec<&str> = conditions.filter(|text| !text.is_empty()).collect();
    let binds_loosely = |text: &str| text.split(|c: char| !c.is_alphanumeric()).any(|word| matches!(word, "or" | "if"));
    let operand = |text: &&str| if binds_loosely(text) { format!("({text})") } else { (*text).to_owned() };
    match conditions[..] {
        [] => "true".into(),
        [only] => only.into(),
        _ => conditions.iter().map(operand).collect::<Vec<_>>().join(" and "),
    }
}
