//! Puts the steps of a sequence in rows, so that few links go up, and cuts a long sequence into parts.

use std::collections::VecDeque;

use super::{Sequence, Step, Transition};

/// The rows of a sequence that is still drawn whole, and of each part of a longer one.
const MOST_ROWS: usize = 11;
const ROWS_IN_PART: usize = 8;

/// Each part with the row of each of its steps. Links between parts end in references.
pub(super) fn parts(sequence: &Sequence) -> Vec<(Sequence, Vec<usize>)> {
    let ranks = ranks(sequence);
    let rows = ranks.iter().max().map_or(0, |last| last + 1);
    if rows <= MOST_ROWS {
        return vec![(sequence.clone(), ranks)];
    }
    let count = rows.div_ceil(ROWS_IN_PART);
    let height = rows.div_ceil(count);
    let empty = |part: usize| Sequence {
        title: format!("{} ({} of {count})", sequence.title, part + 1),
        ..Sequence::default()
    };
    let mut parts: Vec<_> = (0..count).map(|part| (empty(part), Vec::new())).collect();
    let add = |(part, ranks): &mut (Sequence, Vec<usize>), step: Step, rank: usize| {
        part.steps.push(step);
        ranks.push(rank);
        ranks.len() - 1
    };
    let places: Vec<_> = (sequence.steps.iter().zip(&ranks))
        .map(|(step, rank)| add(&mut parts[rank / height], step.clone(), rank % height))
        .collect();
    for transition in &sequence.transitions {
        let rank = row_of(transition, &ranks);
        let part = rank / height;
        let mut linked = |steps: &[usize], word: &str, row: usize| -> Vec<usize> {
            let reference = |step: usize| Step {
                name: format!("{word} {}", sequence.steps[step].name),
                is_reference: true,
                ..Step::default()
            };
            let place = |&step: &usize| {
                if ranks[step] / height == part { places[step] } else { add(&mut parts[part], reference(step), row) }
            };
            steps.iter().map(place).collect()
        };
        let (from, to) =
            (linked(&transition.from, "from", rank % height), linked(&transition.to, "to", rank % height + 1));
        parts[part].0.transitions.push(Transition { from, to, ..transition.clone() });
        let mut note = |steps: &[usize], word: &str, others: &[usize]| {
            let names: Vec<_> = others.iter().take(3).map(|&other| sequence.steps[other].name.as_str()).collect();
            let more = if others.len() > names.len() { ", …" } else { "" };
            for &step in steps.iter().filter(|&&step| ranks[step] / height != part) {
                parts[ranks[step] / height].0.steps[places[step]]
                    .notes
                    .push(format!("{word} {}{more}", names.join(", ")));
            }
        };
        note(&transition.to, "from", &transition.from);
        note(&transition.from, "to", &transition.to);
    }
    parts
}

/// A transition stands just below the lowest step that it leaves.
pub(super) fn row_of(transition: &Transition, ranks: &[usize]) -> usize {
    transition.from.iter().map(|&step| ranks[step]).max().unwrap_or(0)
}

/// The longest paths from the first steps. Transitions are taken as a run would meet them, and a link that would close
/// a cycle is left out.
pub(super) fn ranks(sequence: &Sequence) -> Vec<usize> {
    let Sequence { steps, transitions, .. } = sequence;
    let mut leaving = vec![Vec::new(); steps.len()];
    for (number, transition) in transitions.iter().enumerate() {
        transition.from.iter().for_each(|&step| leaving[step].push(number));
    }
    let mut awaited: Vec<_> = transitions.iter().map(|transition| transition.from.len()).collect();
    // For each step, the transitions that lead down to it.
    let mut entering: Vec<Vec<usize>> = vec![Vec::new(); steps.len()];
    let mut is_met = vec![false; steps.len()];
    let is_first = |&step: &usize| steps[step].is_initial || steps[step].is_activated || steps[step].is_entry;
    for root in (0..steps.len()).filter(is_first).chain(0..steps.len()) {
        let mut queue = VecDeque::from([root]);
        while let Some(step) = queue.pop_front() {
            if std::mem::replace(&mut is_met[step], true) {
                continue;
            }
            for &number in &leaving[step] {
                awaited[number] -= 1;
                if awaited[number] == 0 {
                    let is_above = ancestors(transitions, &entering, number);
                    for &next in transitions[number].to.iter().filter(|&&next| !is_above[next] && !is_first(&next)) {
                        entering[next].push(number);
                        queue.push_back(next);
                    }
                }
            }
        }
    }
    let (mut ranks, mut has_changed) = (vec![0; steps.len()], true);
    while std::mem::take(&mut has_changed) {
        for step in 0..steps.len() {
            let rank = entering[step].iter().map(|&number| row_of(&transitions[number], &ranks) + 1).max().unwrap_or(0);
            has_changed |= std::mem::replace(&mut ranks[step], rank) != rank;
        }
    }
    ranks
}

/// For each step, whether links lead down from it to this transition.
fn ancestors(transitions: &[Transition], entering: &[Vec<usize>], transition: usize) -> Vec<bool> {
    let (mut is_above, mut is_seen, mut open) =
        (vec![false; entering.len()], vec![false; transitions.len()], vec![transition]);
    while let Some(number) = open.pop() {
        for &step in transitions[number].from.iter().filter(|&&step| !std::mem::replace(&mut is_above[step], true)) {
            open.extend(entering[step].iter().filter(|&&earlier| !std::mem::replace(&mut is_seen[earlier], true)));
        }
    }
    is_above
}
