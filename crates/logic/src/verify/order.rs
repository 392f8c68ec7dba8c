//! Orders the latches so that those which depend on each other are close, which keeps decision diagrams small.
//!
//! Steps follow the transitions depth first, so each parallel branch is one stretch. Any other latch goes beside the
//! step or transition that uses it with the fewest others.

use super::bits::{Bit, LatchId};
use super::encode::Meaning;
use super::machine::Machine;

pub fn order(machine: &Machine) -> Vec<LatchId> {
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
        use halfarrow_model::Written::Discrete;
        let mut digits: rustc_hash::FxHashMap<_, Vec<LatchId>> = Default::default();
        let mut owned = Vec::new();
        for (latch, id) in self.encoder.latches.iter().zip((0..).map(LatchId)) {
            match latch.meaning {
                Meaning::Digit(held, _) => digits.entry(Discrete(held)).or_default().push(id),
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
