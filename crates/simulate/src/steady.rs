//! Finds the steady state: the rest that a model comes to when it runs on for ever.
//!
//! The model is run for longer and longer, and from the end of each run a rest is searched for. One that the run has
//! all but reached is the answer. If the model never settles, because it is undamped or unstable, the last one serves.

use std::ops::ControlFlow;

use halfarrow_expr::{Depends, VarId};
use halfarrow_model::Test;
use halfarrow_syntax::Diagnostic;

use crate::driver::Progress;
use crate::equilibrium::Unrest;
use crate::fault::{Failure, short};
use crate::guards::blame;
use crate::plant::Plant;
use crate::ranges::Ranges;
use crate::snapshot::Sitter;
use crate::{Ending, Snapshot};

const MOST_RUNS: usize = 10;
const GROWTH: f64 = 20.0;
/// Steps times states, over all runs. A small model counts as having `LEAST_STATES`.
const MOST_WORK: usize = 20_000_000;
const LEAST_STATES: usize = 50;
const CIRCLING_STEPS: usize = 5000;
/// A run has reached a rest if it is within this share of it, and is at rest itself if it moves by less than the next.
const NEAR: f64 = 1e-3;
const STILL: f64 = 1e-6;
/// Times at which a rest must hold too, as multiples of the run's length.
const LATER: [f64; 6] = [1013.7, 1729.1, 2718.3, 3141.6, 4669.2, 8314.5];
const ADVICE: &str = "look at the start or at a time instead, with `--at TIME`";

enum Finding {
    Reached(Snapshot),
    /// There is a rest, but the run is not near it.
    Distant(Snapshot),
    /// Something is due at this time.
    Waiting(f64, Failure),
    Nothing(Failure),
    /// Time alone keeps the model moving, so an earlier rest is none.
    Driven(Failure),
}

pub(crate) fn find(sitter: Sitter) -> Result<Snapshot, Failure> {
    let mut plant = sitter.start()?;
    let is_linear = plant.mode.is_linear() && sitter.flat.relations.is_empty() && !is_timed(&plant);
    let (mut stop, mut finding) = (plant.setup.span, examine(sitter, &mut plant, &Tail::default()));
    drop(plant);
    let (mut distant, mut reason, mut work, mut steps) = (None, None, 0, 0);
    let (mut earlier, mut tail) = (Tail::default(), Tail::default());
    for run in 0.. {
        match finding {
            Finding::Reached(snapshot) => return Ok(snapshot),
            Finding::Distant(snapshot) if is_linear => return Ok(snapshot),
            Finding::Distant(snapshot) => {
                // A model that has swung this often about one rest, and no less widely, is not on its way to any.
                let is_circling = steps > CIRCLING_STEPS
                    && !tail.states.is_narrower_than(&earlier.states)
                    && distant.as_ref().is_some_and(|last| snapshot.is_near(last, STILL));
                distant = Some(snapshot);
                if is_circling {
                    break;
                }
            }
            Finding::Nothing(failure) if is_linear => return Err(failure),
            // By then the model has had time to switch the source off.
            Finding::Driven(failure) if run >= 2 => return Err(failure),
            Finding::Nothing(failure) => reason = Some(failure),
            Finding::Driven(failure) => (distant, reason) = (None, Some(failure)),
            Finding::Waiting(time, failure) => (distant, reason, stop) = (None, Some(failure), stop.max(2.0 * time)),
        }
        if run == MOST_RUNS || steps > CIRCLING_STEPS && distant.is_none() && tail.repeats(&earlier) {
            break;
        }
        let followed = std::cell::RefCell::new(Tail { from: 0.5 * stop, ..Tail::default() });
        steps = 0;
        let watch = |plant: &Plant, progress| {
            followed.borrow_mut().follow(plant, progress);
            steps += 1;
            work += plant.mode.program.known.max(LEAST_STATES);
            if work > MOST_WORK { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let examined = sitter.run(stop, watch, |plant, ending| match ending {
            Ending::Complete => Ok(examine(sitter, plant, &followed.borrow())),
            Ending::Failed(errors) => Err(Some(errors)),
            Ending::Stopped => Err(Some(vec![Diagnostic::error("a `stop when` ends the run first").help(ADVICE)])),
            Ending::Interrupted => Err(None),
        })?;
        earlier = std::mem::replace(&mut tail, followed.into_inner());
        match examined {
            Ok(found) => (finding, stop) = (found, stop * GROWTH),
            Err(errors) => {
                // The first run's failure says more than a search from the start does.
                if let Some(mut errors) = errors.filter(|_| run == 0) {
                    errors
                        .iter_mut()
                        .take(1)
                        .for_each(|first| first.message.insert_str(0, "no steady state was found: "));
                    reason = Some(errors.into());
                }
                break;
            }
        }
    }
    let mut snapshot = distant.ok_or_else(|| reason.unwrap_or_else(|| none("nothing comes to rest".into()).into()))?;
    let note = "the model does not settle at this steady state by itself: it is undamped, unstable or very slow";
    snapshot.structure.diagnostics.push(Diagnostic::note(note));
    Ok(snapshot)
}

impl Snapshot {
    fn is_near(&self, other: &Self, share: f64) -> bool {
        let (Ok(own), Ok(others)) = (&self.point, &other.point) else { return false };
        let differs = |(a, b): (&f64, &f64)| (a - b).abs() > share * a.abs().max(b.abs()) + self.setup.atol;
        self.held == other.held && !own.iter().zip(others).any(differs)
    }
}

fn none(why: String) -> Diagnostic {
    Diagnostic::error(format!("the model has no steady state: {why}")).help(ADVICE)
}

fn examine(sitter: Sitter, plant: &mut Plant, tail: &Tail) -> Finding {
    let due = plant.next_tick.min(plant.mode.guards.next_event);
    if due.is_finite() || !plant.lookups.histories.is_empty() {
        // Samples and delays need time to pass, so only the run itself can show a rest.
        return match tail.restless(plant) {
            None if tail.is_long && (tail.events > 2 || !due.is_finite()) => Finding::Reached(sitter.note_rest(plant)),
            restless => {
                let subject =
                    restless.map_or("something".into(), |state| format!("`{}`", plant.dae.path(plant.flat, state)));
                let failure = none(format!("{subject} still changes at time {}", short(plant.mode.kernel.time())));
                Finding::Waiting(if due.is_finite() { due } else { 0.0 }, failure.into())
            }
        };
    }
    let (reached, held) = (States::of(plant), plant.mode.kernel.held().to_vec());
    let is_timed = is_timed(plant);
    let length = plant.mode.kernel.time().max(plant.setup.span);
    let mut first: Option<(States, Vec<f64>)> = None;
    for multiple in &LATER[..if is_timed { LATER.len() } else { 1 }] {
        if is_timed {
            plant.mode.kernel.set_time(multiple * length);
        }
        let mut row = Vec::new();
        let rested =
            plant.come_to_rest().and_then(|()| plant.row(&sitter.ports.outputs, &mut row).map_err(Unrest::Failed));
        if let Err(unrest) = rested {
            return if first.is_some() { Finding::Driven } else { Finding::Nothing }(explain(plant, unrest));
        }
        row.truncate(sitter.ports.outputs.len());
        let (states, first_row) = first.get_or_insert_with(|| (States::of(plant), row.clone()));
        let differs = |(a, b): (&f64, &f64)| (a - b).abs() > STILL * a.abs().max(b.abs()) + plant.setup.atol;
        let output = row.iter().zip(&*first_row).position(differs).map(|k| sitter.ports.outputs[k].path.clone());
        if let Some(path) = states.differ(plant, STILL).map(|state| plant.dae.path(plant.flat, state)).or(output) {
            let error = none(format!("`{path}` keeps changing with time"));
            return Finding::Driven(
                error.help(format!("hold the input or the source still with `--set`, or {ADVICE}")).into(),
            );
        }
    }
    if plant.next_tick.min(plant.mode.guards.next_event).is_finite() {
        return Finding::Nothing(none("a timer keeps running".into()).into());
    }
    match reached.differ(plant, NEAR) {
        _ if is_timed && tail.events > 2 => Finding::Driven(none("time keeps causing events".into()).into()),
        // A source that has died away may have left something in a storage.
        _ if is_timed && (length <= sitter.settings.stop.max(sitter.settings.interval) || tail.events > 0) => {
            Finding::Distant(sitter.note_rest(plant))
        }
        None if held == plant.mode.kernel.held() || tail.is_long => Finding::Reached(sitter.note_rest(plant)),
        _ => Finding::Distant(sitter.note_rest(plant)),
    }
}

fn is_timed(plant: &Plant) -> bool {
    let (routines, program) = (&plant.mode.routines, &plant.mode.program);
    let residuals = program.loops.iter().flat_map(|its| &its.residuals);
    let lists = [&routines.rates, &routines.row, &routines.settle, &routines.point];
    lists
        .iter()
        .flat_map(|list| &list.roots)
        .chain(residuals)
        .any(|&root| program.graph.depends(root).any(Depends::TIME))
}

fn explain(plant: &Plant, unrest: Unrest) -> Failure {
    match unrest {
        Unrest::Drift { state, rises } => {
            let error = none(format!("`{state}` keeps {}", if rises { "rising" } else { "falling" }));
            error.help(format!("add what would balance it, such as a leak or a friction, or {ADVICE}")).into()
        }
        Unrest::Switching(relations) => {
            let error = blame(plant.flat, &relations, |names| none(format!("{names} would switch for ever")).message);
            error.help(ADVICE).into()
        }
        Unrest::Failed(failure) => failure,
    }
}

/// The states that count, with their values.
#[derive(Default)]
struct States(Vec<(VarId, f64)>);

impl States {
    fn of(plant: &Plant) -> Self {
        Self(Self::tolerances(plant).map(|(state, value, _)| (state, value)).collect())
    }

    fn tolerances<'a>(plant: &'a Plant) -> impl Iterator<Item = (VarId, f64, f64)> + 'a {
        let states = plant.mode.recipe.choice.states.iter().zip(plant.mode.kernel.known()).zip(&plant.mode.atol);
        let states = states.map(|((&state, &value), &atol)| (state, value, atol));
        states.filter(|&(state, ..)| plant.dae.is_counted(plant.flat, state))
    }

    /// A state that the plant has otherwise, by more than this share.
    fn differ(&self, plant: &Plant, share: f64) -> Option<VarId> {
        let mut earlier = self.0.iter();
        let mut differing = Self::tolerances(plant).filter(|&(state, value, atol)| {
            let allowed = |old: f64| share * old.abs().max(value.abs()) + 100.0 * atol;
            earlier.next().is_none_or(|&(its, old)| its != state || (old - value).abs() > allowed(old))
        });
        differing.next().map(|(state, ..)| state)
    }
}

/// What happens in the second half of a run.
#[derive(Default)]
struct Tail {
    from: f64,
    /// Whether a run has covered it.
    is_long: bool,
    events: u64,
    earlier_events: u64,
    /// The last states before it, and one that has moved since.
    first: States,
    moved: Option<VarId>,
    states: Ranges,
    /// Of a count of periods, only whether it is odd.
    held: Ranges,
}

impl Tail {
    fn follow(&mut self, plant: &Plant, progress: Progress) {
        if progress.time <= self.from || self.first.0.is_empty() && !self.is_long {
            (self.first, self.earlier_events) = (States::of(plant), progress.events);
        }
        self.is_long = progress.time > self.from;
        self.events = progress.events - self.earlier_events;
        self.moved = self.moved.or_else(|| self.first.differ(plant, STILL));
        if self.is_long {
            States::tolerances(plant).for_each(|(state, value, _)| self.states.widen(state.index(), value));
            let is_count = |k: usize| plant.flat.relations.get(k).is_some_and(|relation| relation.test == Test::Floor);
            for (k, &value) in plant.mode.kernel.held().iter().enumerate() {
                self.held.widen(k, if is_count(k) { value.rem_euclid(2.0) } else { value });
            }
        }
    }

    /// Whether it is in the same cycle of events as that of a far shorter run. A held value that takes no part in the
    /// cycle may yet end it.
    fn repeats(&self, earlier: &Self) -> bool {
        self.events > 2
            && self.held.all_move()
            && self.held.is_like(&earlier.held)
            && self.states.is_like(&earlier.states)
    }

    fn restless(&self, plant: &Plant) -> Option<VarId> {
        self.moved.or_else(|| self.first.differ(plant, STILL))
    }
}
