//! Puts the steps of a sequence in rows, so that few links go up, and cuts a long sequence into parts.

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

/// The longest paths from the first steps, without the links that a depth-first search finds to close a cycle.
fn ranks(sequence: &Sequence) -> Vec<usize> {
    // The transitions are numbered after the steps.
    let steps = sequence.steps.len();
    let mut next = vec![Vec::new(); steps];
    for (number, transition) in (steps..).zip(&sequence.transitions) {
        transition.from.iter().for_each(|&step| next[step].push(number));
        next.push(transition.to.clone());
    }
    let is_first = |&step: &usize| {
        matches!(
            sequence.steps[step],
            Step { is_initial: true, .. } | Step { is_activated: true, .. } | Step { is_entry: true, .. }
        )
    };
    let (mut is_seen, mut finished) = (vec![false; next.len()], Vec::new());
    for root in (0..steps).filter(is_first).chain(0..steps) {
        let mut stack = Vec::from_iter((!std::mem::replace(&mut is_seen[root], true)).then_some((root, 0)));
        while let Some((vertex, done)) = stack.pop() {
            let Some(&after) = next[vertex].get(done) else {
                finished.push(vertex);
                continue;
            };
            stack.push((vertex, done + 1));
            stack.extend((!std::mem::replace(&mut is_seen[after], true)).then_some((after, 0)));
        }
    }
    let (mut ranks, mut is_ranked) = (vec![0; next.len()], vec![false; next.len()]);
    for &vertex in finished.iter().rev() {
        is_ranked[vertex] = true;
        for &after in next[vertex].iter().filter(|&&after| !is_ranked[after]) {
            ranks[after] = ranks[after].max(ranks[vertex] + usize::from(after < steps));
        }
    }
    ranks.truncate(steps);
    ranks
}
