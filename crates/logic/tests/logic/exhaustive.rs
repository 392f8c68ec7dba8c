//! Compares `verify` with a search that drives the real logic through every state, one at a time.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use halfarrow_logic::verify::{Finding, Property, Verdict, verify};
use halfarrow_logic::{Firing, Phase};
use halfarrow_model::{Flat, Test};

use crate::bench::{Bench, flatten};
use crate::random::{ENSURE, INPUTS, LONGEST, model};

/// Time stands still here, and steps grow older instead, by this much at a time.
const NOW: f64 = 100.0;
const TICK: f64 = 0.5;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct State {
    memories: Vec<u64>,
    /// An index into [`PHASES`].
    phase: usize,
    is_settled: bool,
}

const PHASES: [Phase; 3] = [Phase::First, Phase::Starting, Phase::Running];

#[derive(Default)]
struct Facts {
    failures: BTreeSet<u8>,
    reached: BTreeSet<String>,
    /// The fewest firing rounds that break the first invariant.
    fewest: Option<usize>,
}

struct Search<'a> {
    /// Without the postcondition, which would end a run, and with it.
    benches: [Bench<'a>; 2],
    facts: Facts,
    is_timed: bool,
}

/// What a round did.
struct Outcome {
    next: Option<State>,
    rounds: usize,
    /// The charts that fired or were cleared, or all if the run ended.
    moved: BTreeSet<usize>,
}

impl Search<'_> {
    fn fail(&mut self, property: Property) {
        self.facts.failures.insert(property as u8);
    }

    fn save(&self, phase: usize, is_settled: bool) -> State {
        let Bench { flat, held, .. } = &self.benches[0];
        let kept =
            flat.relations.iter().zip(held).map(|(it, &value)| if it.test == Test::Memory { value } else { 0.0 });
        let mut memories: Vec<f64> = kept.collect();
        for step in &flat.charts.steps {
            let since = &mut memories[step.since.index()];
            *since = if held[step.active.index()] == 0.0 { 0.0 } else { since.max(NOW - LONGEST) };
        }
        State { memories: memories.iter().map(|value| (value + 0.0).to_bits()).collect(), phase, is_settled }
    }

    /// `None` if the inputs break an assumption.
    fn round(&mut self, state: &State, inputs: [f64; 2], wait: f64) -> Option<Outcome> {
        let flat = self.benches[0].flat;
        for bench in &mut self.benches {
            bench.held = state.memories.iter().map(|&bits| f64::from_bits(bits)).collect();
            flat.charts.steps.iter().for_each(|step| bench.held[step.since.index()] -= wait);
            flat.inputs.iter().zip(inputs).for_each(|(&input, value)| bench.give(input, value));
            bench.time = NOW;
        }
        self.benches[0].settle();
        let is_kept = flat.charts.assumptions.iter().all(|it| self.benches[0].evaluate(it.holds.value, NOW) != 0.0);
        if !is_kept && state.phase > 0 {
            return None;
        }
        let [plain, strict] = [0, 1].map(|bench| self.benches[bench].round(PHASES[state.phase]));
        if strict.is_err_and(|error| error.contains("postcondition")) {
            self.fail(Property::Postcondition);
        }
        let mut outcome = self.read_firings(flat);
        match plain {
            Ok(changed) => {
                let is_settled = !changed && outcome.rounds == 0;
                let phase = if state.phase == 0 || is_settled { (state.phase + 1).min(2) } else { state.phase };
                outcome.next = Some(self.save(phase, is_settled));
            }
            Err(error) => {
                self.fail(if error.contains("twice") { Property::Writes } else { Property::Settling });
                outcome.moved.extend(0..flat.charts.charts.len());
            }
        }
        Some(outcome)
    }

    fn read_firings(&mut self, flat: &Flat) -> Outcome {
        let (charts, firings) = (&flat.charts, self.benches[0].reaction.firings.clone());
        let mut outcome = Outcome { next: None, rounds: 0, moved: BTreeSet::new() };
        let chart = |transition: usize| charts.steps[charts.transitions[transition].from[0].index()].chart;
        let rank = |transition| (charts.charts[chart(transition)].enclosure.is_some(), transition);
        let mut active: BTreeSet<_> = BTreeSet::new();
        let (bench, mut together) = (&self.benches[0], Vec::<usize>::new());
        active.extend((0..charts.steps.len()).filter(|&k| bench.held[charts.steps[k].active.index()] != 0.0));
        // Going backwards from the last situation gives the one in which each transition fired.
        for firing in firings.iter().rev() {
            match *firing {
                Firing::Transition(index) => {
                    if together.last().is_none_or(|&later| rank(later) <= rank(index)) {
                        (outcome.rounds, together) = (outcome.rounds + 1, Vec::new());
                    }
                    let this = &charts.transitions[index];
                    let clashes = together.iter().map(|&other| &charts.transitions[other]).any(|other| {
                        (this.inclusive_branch.is_none() || this.inclusive_branch != other.inclusive_branch)
                            && this.from.iter().any(|step| other.from.contains(step) && active.contains(&step.index()))
                    });
                    if clashes {
                        self.fail(Property::Branches);
                    }
                    outcome.moved.insert(chart(index));
                    together.push(index);
                    continue;
                }
                Firing::Step { step, active: true, .. } => {
                    self.facts.reached.insert(flat.names.path(charts.steps[step.index()].name));
                    active.remove(&step.index());
                }
                Firing::Step { step, .. } => {
                    outcome
                        .moved
                        .extend((0..charts.charts.len()).filter(|&k| charts.charts[k].enclosure == Some(step)));
                    active.insert(step.index());
                }
                Firing::When(_) => {}
            }
            together.clear();
        }
        outcome
    }

    /// Whether rounds go on for ever with the same inputs.
    fn keeps_changing(&mut self, mut state: State, inputs: [f64; 2]) -> bool {
        let mut seen = BTreeSet::new();
        while !state.is_settled && seen.insert(state.clone()) {
            let Some(Outcome { next: Some(next), .. }) = self.round(&state, inputs, 0.0) else { return false };
            state = next;
        }
        !state.is_settled
    }

    /// Visits the states in order of their firing rounds from the start.
    fn run(mut self) -> Facts {
        let (flat, charts) = (self.benches[0].flat, &self.benches[0].flat.charts);
        let mut queue = BTreeSet::from([(0, self.save(0, false))]);
        let mut graph: HashMap<State, (Vec<State>, BTreeSet<usize>)> = HashMap::new();
        while let Some((rounds, state)) = queue.pop_first() {
            if graph.contains_key(&state) {
                continue;
            }
            let (mut successors, mut moved) = (Vec::new(), BTreeSet::new());
            let waits: &[f64] = if state.is_settled && self.is_timed { &[0.0, TICK] } else { &[0.0] };
            for (inputs, &wait) in INPUTS.into_iter().flat_map(|inputs| waits.iter().map(move |wait| (inputs, wait))) {
                let Some(outcome) = self.round(&state, inputs, wait) else { continue };
                moved.extend(outcome.moved);
                let Some(next) = outcome.next else { continue };
                self.benches[0].settle();
                if next.is_settled && self.benches[0].evaluate(charts.invariants[0].holds.value, NOW) == 0.0 {
                    self.fail(Property::Invariant);
                    self.facts.fewest.get_or_insert(rounds);
                }
                if self.keeps_changing(next.clone(), inputs) {
                    self.fail(Property::Settling);
                    moved.extend(0..charts.charts.len());
                }
                queue.insert((rounds + outcome.rounds, next.clone()));
                successors.push(next);
            }
            graph.insert(state, (successors, moved));
        }
        if is_stuck(flat, graph) {
            self.fail(Property::Deadlock);
        }
        self.facts
    }
}

fn is_stuck(flat: &Flat, graph: HashMap<State, (Vec<State>, BTreeSet<usize>)>) -> bool {
    let charts = &flat.charts;
    let mut can_move: HashMap<&State, BTreeSet<usize>> =
        graph.iter().map(|(it, (_, moved))| (it, moved.clone())).collect();
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        for (state, (successors, _)) in &graph {
            let later: Vec<usize> = successors.iter().flat_map(|next| &can_move[next]).copied().collect();
            later.into_iter().for_each(|chart| has_grown |= can_move.get_mut(state).unwrap().insert(chart));
        }
    }
    let waiting = || charts.transitions.iter().flat_map(|it| &it.from).map(|step| &charts.steps[step.index()]);
    can_move.iter().any(|(state, can_move)| {
        state.is_settled
            && waiting().any(|step| state.memories[step.active.index()] != 0 && !can_move.contains(&step.chart))
    })
}

/// Gives the number of models for each property and verdict.
fn compare(seeds: std::ops::Range<u64>, is_timed: bool) -> BTreeMap<(u8, u8), usize> {
    use Property::*;
    let mut counts = BTreeMap::new();
    for seed in seeds {
        let text = model(seed, is_timed);
        let lenient: Vec<&str> = text.lines().filter(|line| !line.starts_with(ENSURE)).collect();
        let (flat, lenient) = (flatten(&text), flatten(&lenient.join("\n")));
        let benches = [Bench::new(&lenient), Bench::new(&flat)];
        let facts = Search { benches, facts: Facts::default(), is_timed }.run();
        let findings = verify(&flat, &flat.inputs);
        let of = |property, verdict| findings.iter().find(|it| it.property == property && it.verdict == verdict);
        let context = || format!("seed {seed}:\n{text}\n{findings:?}");
        for property in [Deadlock, Settling, Branches, Writes, Postcondition, Invariant] {
            let verdict =
                [Verdict::Fails, Verdict::Unknown].into_iter().find(|&verdict| of(property, verdict).is_some());
            let expected = facts.failures.contains(&(property as u8)).then_some(Verdict::Fails);
            assert!(
                verdict == expected || (is_timed && verdict == Some(Verdict::Unknown)),
                "{property:?}, {}",
                context()
            );
            *counts.entry((property as u8, verdict.unwrap_or(Verdict::Holds) as u8)).or_default() += 1;
        }
        let listed = |verdict, path: &String| of(Reachability, verdict).is_some_and(|it| it.subjects.contains(path));
        // A round with a conflict reports steps that it never gets to activate.
        for step in flat.charts.steps.iter().filter(|_| !facts.failures.contains(&(Writes as u8))) {
            let path = flat.names.path(step.name);
            let agrees = facts.reached.contains(&path) != listed(Verdict::Fails, &path);
            assert!(if listed(Verdict::Unknown, &path) { is_timed } else { agrees }, "{path}, {}", context());
        }
        if let Some(Finding { trace, reason: None, .. }) = of(Invariant, Verdict::Fails) {
            let rounds = trace.iter().filter(|moment| moment.fired.iter().any(|it| it.contains("->"))).count();
            assert_eq!(Some(rounds), facts.fewest, "{}", context());
        }
    }
    counts
}

#[test]
fn without_timers_every_verdict_is_exact_and_traces_are_shortest() {
    let counts = compare(0..300, false);
    assert!(counts.len() == 6 * 2 && counts.values().all(|&count| count >= 10), "too little variety: {counts:?}");
}

#[test]
fn with_timers_no_verdict_is_wrong_and_few_are_unknown() {
    let counts = compare(1000..1040, true);
    let unknown: usize = counts.iter().filter(|(key, _)| key.1 == Verdict::Unknown as u8).map(|(_, count)| count).sum();
    assert!(10 * unknown < counts.values().sum(), "{counts:?}");
}
