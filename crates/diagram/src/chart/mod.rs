//! Draws Grafcet charts in the notation of IEC 60848.
//!
//! As in the standard, the expansion of a macro-step and an enclosed chart are drawn apart from the chart that has them.

mod draw;
mod grid;
mod links;
mod ranks;
mod symbols;

use halfarrow_model::{Flat, NameId, StepId};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::picture::Picture;

/// The most steps and links in a sequence that is drawn.
pub const MOST_IN_SEQUENCE: usize = 5_000;

/// The steps that stand in one pair of braces, and the transitions between them.
#[derive(Clone, Debug, Default)]
pub struct Sequence {
    /// Of the chart or of the macro-step.
    pub path: String,
    pub title: String,
    pub steps: Vec<Step>,
    pub transitions: Vec<Transition>,
}

#[derive(Clone, Debug, Default)]
pub struct Step {
    pub name: String,
    pub is_initial: bool,
    /// Whether it is an initial step of an enclosed chart, and so is entered with the step that encloses that.
    pub is_activated: bool,
    pub is_entry: bool,
    pub is_exit: bool,
    pub is_macro: bool,
    pub is_enclosing: bool,
    pub on_entry: Vec<String>,
    pub on_exit: Vec<String>,
    /// Its `min_time` and what it ensures.
    pub notes: Vec<String>,
    /// It only stands for a step in another part of a long sequence.
    is_reference: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Transition {
    /// Indices of steps.
    pub from: Vec<usize>,
    pub to: Vec<usize>,
    /// With any join that is not plain. Empty if it always holds.
    pub condition: String,
    pub emits: Vec<String>,
}

impl Sequence {
    /// The column and the row of each step, with the sequence in one piece.
    pub fn cells(&self) -> Vec<[usize; 2]> {
        let grid = grid::Grid::new(self, &ranks::ranks(self));
        grid.items[..self.steps.len()].iter().map(|step| [step.column, step.layer / 2]).collect()
    }

    /// A long sequence comes in several parts. `None` if it passes the limit.
    pub fn pictures(&self) -> Option<Vec<Picture>> {
        let links: usize = self.transitions.iter().map(|transition| transition.from.len() + transition.to.len()).sum();
        let draw = |(part, ranks): (Self, Vec<usize>)| draw::picture(&part, &grid::Grid::new(&part, &ranks));
        (self.steps.len() + links <= MOST_IN_SEQUENCE).then(|| ranks::parts(self).into_iter().map(draw).collect())
    }
}

/// The sequences of these charts, and of all that they enclose.
pub fn sequences(flat: &Flat, wanted: &[NameId]) -> Vec<Sequence> {
    let (charts, wanted) = (&flat.charts, wanted.iter().collect::<FxHashSet<_>>());
    let mut is_wanted: Vec<bool> = Vec::new();
    for chart in &charts.charts {
        let is_enclosed = chart.enclosure.is_some_and(|step| is_wanted[charts.steps[step.index()].chart]);
        is_wanted.push(is_enclosed || wanted.contains(&chart.name));
    }
    let enclosing: FxHashSet<_> = charts.charts.iter().filter_map(|chart| chart.enclosure).collect();
    let macros: FxHashSet<_> = charts.steps.iter().filter_map(|step| step.within).collect();
    let (mut sequences, mut numbers, mut places) = (Vec::new(), FxHashMap::default(), FxHashMap::default());
    for (id, step) in (0..).map(StepId).zip(&charts.steps).filter(|(_, step)| is_wanted[step.chart]) {
        let number = *numbers.entry((step.chart, step.within)).or_insert_with(|| {
            sequences.push(titled(flat, step));
            sequences.len() - 1
        });
        places.insert(id, (number, sequences[number].steps.len()));
        let drawn =
            Step { is_macro: macros.contains(&id), is_enclosing: enclosing.contains(&id), ..described(flat, step) };
        sequences[number].steps.push(drawn);
    }
    for transition in charts.transitions.iter().filter(|transition| places.contains_key(&transition.from[0])) {
        // A macro-step comes before the steps in it, which are entered and left with it.
        let sequence = places[&transition.from[0]].0;
        let own = |steps: &[StepId]| {
            steps.iter().map(|step| places[step]).filter(|place| place.0 == sequence).map(|place| place.1).collect()
        };
        let condition = match (&*transition.join, &*transition.condition.text) {
            ("", only) | (only, "") => only.to_owned(),
            (join, condition) => format!("{join} when {condition}"),
        };
        let emits = transition.emits.iter().map(|&signal| own_name(flat, charts.signals[signal].name)).collect();
        sequences[sequence].transitions.push(Transition {
            from: own(&transition.from),
            to: own(&transition.to),
            condition,
            emits,
        });
    }
    sequences
}

fn own_name(flat: &Flat, name: NameId) -> String {
    flat.names.path(name).rsplit('.').next().unwrap_or_default().to_owned()
}

/// The empty sequence that a step belongs to.
fn titled(flat: &Flat, step: &halfarrow_model::Step) -> Sequence {
    let (chart, name_of) = (&flat.charts.charts[step.chart], |step: StepId| flat.charts.steps[step.index()].name);
    let path = flat.names.path(step.within.map_or(chart.name, name_of));
    let title = match (step.within, chart.enclosure) {
        (Some(_), _) => format!("macro {path}"),
        (None, Some(enclosure)) => format!("grafcet {path}, in step {}", own_name(flat, name_of(enclosure))),
        (None, None) => format!("grafcet {path}"),
    };
    Sequence { path, title, ..Sequence::default() }
}

fn described(flat: &Flat, step: &halfarrow_model::Step) -> Step {
    let (starts, is_enclosed) =
        (step.is_initial && step.within.is_none(), flat.charts.charts[step.chart].enclosure.is_some());
    let [on_entry, on_exit] =
        [&step.on_entry, &step.on_exit].map(|actions| actions.iter().map(|action| action.text.to_string()).collect());
    let min_time = (!step.min_time.is_empty()).then(|| format!("min_time = {}", step.min_time));
    Step {
        name: own_name(flat, step.name),
        is_initial: starts && !is_enclosed,
        is_activated: starts && is_enclosed,
        is_entry: step.is_entry,
        is_exit: step.is_exit,
        on_entry,
        on_exit,
        notes: min_time
            .into_iter()
            .chain(step.postconditions.iter().map(|claim| format!("ensure {}", claim.holds.text)))
            .collect(),
        ..Step::default()
    }
}
