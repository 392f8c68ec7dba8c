//! Orders the latches so that those which depend on each other are close, which keeps decision diagrams small.
//!
//! Steps follow the transitions depth first, so each parallel branch is one stretch. Any other latch goes beside the
//! step or transition that uses it with the fewest others. Charts that move in lockstep are better interleaved, which
//! a breadth-first search does (Cuthill and McKee). The narrower of the two orders is taken.

use halfarrow_model::{StepId, Written};
use rustc_hash::FxHashMap;

use super::bits::{Bit, LatchId};
use super::encode::Meaning;
use super::machine::Machine;

/// A group of more latches, or a latch in more groups, cannot be close to them all.
const CROWD: usize = 10;

pub fn order(machine: &Machine) -> Vec<LatchId> {
    let (by_steps, neighbours) = (by_steps(machine), neighbours(machine));
    let (mut interleaved, mut is_placed) = (Vec::new(), vec![false; by_steps.len()]);
    let (hubs, others): (Vec<LatchId>, Vec<LatchId>) =
        by_steps.iter().partition(|it| neighbours[it.index()].is_empty());
    for seed in hubs.into_iter().chain(others) {
        let mut next = interleaved.len();
        let mut found: &[LatchId] = &[seed];
        loop {
            interleaved.extend(found.iter().filter(|latch| !std::mem::replace(&mut is_placed[latch.index()], true)));
            let Some(latch) = interleaved.get(next).map(|latch: &LatchId| latch.index()) else { break };
            (found, next) = (&neighbours[latch], next + 1);
        }
    }
    let is_narrower = 2 * width(&interleaved, &neighbours) < width(&by_steps, &neighbours);
    choosers_first(machine, if is_narrower { interleaved } else { by_steps })
}

/// In `x > n`, the digits of `n` choose an atom of `x`. Below those atoms, they would need a node for each combination.
fn choosers_first(machine: &Machine, mut order: Vec<LatchId>) -> Vec<LatchId> {
    let mut keys = vec![0; order.len()];
    order.iter().enumerate().for_each(|(place, latch)| keys[latch.index()] = 2 * place + 1);
    for choice in &machine.encoder.choices {
        let [choosers, chosen] = choice.clone().map(|bits| machine.encoder.bits.support(bits));
        let Some(first) = chosen.iter().map(|latch| keys[latch.index()]).min() else { continue };
        choosers.iter().for_each(|latch| keys[latch.index()] = keys[latch.index()].min(first.saturating_sub(1)));
    }
    order.sort_by_key(|latch| keys[latch.index()]);
    order
}

/// For each latch, those that share a transition, a step's actions or a quantity with it.
fn neighbours(machine: &Machine) -> Vec<Vec<LatchId>> {
    let (encoder, charts) = (&machine.encoder, &machine.encoder.flat.charts);
    let latch = |meaning| encoder.known_latches.get(&meaning).copied();
    let mut groups: Vec<Vec<LatchId>> = Vec::new();
    for (transition, bits) in charts.transitions.iter().zip(&machine.transitions) {
        let steps = transition.from.iter().chain(&transition.to).map(|&step| Meaning::Step(step));
        let changed = steps.chain(transition.emits.iter().map(|&signal| Meaning::Signal(signal))).filter_map(latch);
        groups.push(changed.chain(encoder.bits.support([bits.condition])).collect());
    }
    for (step, mut group) in machine.owned_by_steps() {
        group.extend(latch(Meaning::Step(StepId::new(step))));
        groups.push(group);
    }
    groups.extend(encoder.quantities.iter().map(|quantity| quantity.atoms.iter().map(|atom| atom.latch).collect()));
    let mut counts = vec![0; encoder.latches.len()];
    groups.iter().flatten().for_each(|latch| counts[latch.index()] += 1);
    let mut neighbours = vec![Vec::new(); counts.len()];
    for mut group in groups {
        group.retain(|latch| counts[latch.index()] <= CROWD);
        if group.len() <= CROWD {
            group.iter().for_each(|latch| neighbours[latch.index()].extend(&group));
        }
    }
    neighbours
}

/// The most latches on one side of a cut that have a neighbour on the other. A diagram can be exponential in it.
fn width(order: &[LatchId], neighbours: &[Vec<LatchId>]) -> usize {
    let (mut places, mut closing) = (vec![0; order.len()], vec![0; order.len()]);
    order.iter().enumerate().for_each(|(place, latch)| places[latch.index()] = place);
    let (mut open, mut widest) = (0, 0);
    for (place, latch) in order.iter().enumerate() {
        closing[neighbours[latch.index()].iter().map(|it| places[it.index()]).fold(place, usize::max)] += 1;
        open = open + 1 - closing[place];
        widest = widest.max(open);
    }
    widest
}

fn by_steps(machine: &Machine) -> Vec<LatchId> {
    let (encoder, ranks) = (&machine.encoder, step_ranks(machine));
    let latches = &encoder.latches;
    // The size of the smallest group of each latch, and that group's place.
    let mut homes: Vec<Option<(usize, usize)>> = latches
        .iter()
        .map(|latch| match latch.meaning {
            Meaning::First | Meaning::Paused | Meaning::Starting | Meaning::Fresh => Some((0, 0)),
            Meaning::Step(step) => Some((0, ranks[step.index()])),
            _ => None,
        })
        .collect();
    let mut gather = |group: &[LatchId], place: usize| {
        for latch in group {
            let home = &mut homes[latch.index()];
            *home = Some(home.map_or((group.len(), place), |home| home.min((group.len(), place))));
        }
    };
    for (transition, bits) in encoder.flat.charts.transitions.iter().zip(&machine.transitions) {
        let place = transition.from.iter().map(|step| ranks[step.index()]).max().unwrap_or(0);
        gather(&encoder.bits.support([bits.condition]), place);
    }
    for (step, &place) in machine.steps.iter().zip(&ranks) {
        gather(&encoder.bits.support(step.postconditions.iter().copied()), place);
    }
    for (place, group) in machine.owned_by_steps() {
        gather(&group, ranks[place]);
    }
    // What no step uses joins whatever it shares a claim or an update with.
    let claims = machine.assumptions.iter().chain(&machine.invariants).chain(&machine.laws).map(|&claim| vec![claim]);
    let updates = latches.iter().filter(|it| !matches!(it.meaning, Meaning::Step(_))).map(|it| vec![it.now, it.next]);
    let mut groups: Vec<Vec<LatchId>> =
        claims.chain(updates).map(|bits: Vec<Bit>| encoder.bits.support(bits)).collect();
    groups.sort_by_key(Vec::len);
    for group in groups.iter().chain(&groups) {
        let place = group.iter().filter_map(|latch| Some(homes[latch.index()]?.1)).max().filter(|&place| place > 0);
        for latch in group {
            homes[latch.index()] = homes[latch.index()].or(place.map(|place| (group.len(), place)));
        }
    }
    let mut order: Vec<LatchId> = (0..latches.len()).map(LatchId::new).collect();
    order.sort_by_key(|latch| homes[latch.index()].map_or(usize::MAX, |home| home.1));
    order
}

impl Machine<'_> {
    /// For each step, the latches of its timer; for each of its actions, those of what it writes.
    fn owned_by_steps(&self) -> Vec<(usize, Vec<LatchId>)> {
        let mut digits: FxHashMap<_, Vec<LatchId>> = FxHashMap::default();
        let mut owned = Vec::new();
        for (latch, id) in self.encoder.latches.iter().zip((0..).map(LatchId)) {
            match latch.meaning {
                Meaning::Digit(held, _) => digits.entry(Written::Discrete(held)).or_default().push(id),
                Meaning::Atom(quantity, ..) => {
                    let term = &self.encoder.quantities[quantity.index()].term;
                    owned.extend(self.encoder.timed_step(term).map(|step| (step.index(), vec![id])));
                }
                _ => {}
            }
        }
        for (index, step) in self.rules.steps.iter().enumerate() {
            let written = step.on_entry.iter().chain(&step.on_exit).filter_map(|it| digits.get(&it.action.target));
            owned.push((index, written.flatten().copied().collect()));
        }
        owned
    }
}

/// From one. A step comes before those that it encloses, and a join's steps wait for its last branch.
fn step_ranks(machine: &Machine) -> Vec<usize> {
    let (charts, rules) = (&machine.encoder.flat.charts, &machine.rules);
    let (mut ranks, mut count) = (vec![0; charts.steps.len()], 0);
    let roots = rules.initial.iter().map(|step| step.index()).chain(0..ranks.len());
    let mut stack: Vec<usize> = roots.rev().collect();
    while let Some(step) = stack.pop() {
        if ranks[step] != 0 {
            continue;
        }
        count += 1;
        ranks[step] = count;
        for transition in rules.steps[step].exits.iter().rev().map(|&exit| &charts.transitions[exit]) {
            if transition.from.iter().all(|from| ranks[from.index()] != 0) {
                stack.extend(transition.to.iter().rev().map(|to| to.index()));
            }
        }
        let enclosed = rules.steps[step].enclosed.iter().rev().map(|inner| inner.index());
        stack.extend(enclosed.filter(|&inner| charts.steps[inner].is_initial));
    }
    ranks
}
