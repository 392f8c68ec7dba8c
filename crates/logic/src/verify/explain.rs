//! Tells a run as a trace, with only those values of the plant that matter to it.
//!
//! Causes are traced backwards: a conjunction that is true needs both operands, and one that is false needs only one.

use std::collections::BTreeMap;

use halfarrow_model::{Flat, StepId};

use super::Moment;
use super::bits::{Bit, LatchId, Node};
use super::encode::{Cut, Encoder, Meaning};
use super::runs::Point;
use super::system::System;
use crate::short;

/// Such as `g.a -> g.b, g.c`.
pub fn transition_text(flat: &Flat, index: usize) -> String {
    let transition = &flat.charts.transitions[index];
    let list = |steps: &[StepId]| {
        steps.iter().map(|step| flat.names.path(flat.charts.steps[step.index()].name)).collect::<Vec<_>>().join(", ")
    };
    format!("{} -> {}", list(&transition.from), list(&transition.to))
}

/// For each point, the latches that the plant has just set and that some of the causes rest on.
fn needs(system: &System, points: &[Point], causes: &[(usize, Bit)]) -> Vec<Vec<LatchId>> {
    let encoder = &system.machine.encoder;
    let of_plant = |latch: LatchId| encoder.is_plant(latch) || encoder.is_tick(latch);
    let mut reads_plant: Vec<bool> = Vec::new();
    for node in &encoder.bits.nodes {
        reads_plant.push(match *node {
            Node::False => false,
            Node::Latch(latch) => of_plant(latch),
            Node::And(a, b) => reads_plant[a.node()] || reads_plant[b.node()],
        });
    }
    let mut roots = vec![Vec::new(); points.len()];
    causes.iter().for_each(|&(point, bit)| roots[point].push(bit));
    let (mut needs, mut needed) = (vec![Vec::new(); points.len()], Vec::<LatchId>::new());
    for (index, point) in points.iter().enumerate().rev() {
        let values = encoder.bits.evaluate(&point.state);
        // A plant that changes at the same time may as well have done so at once: no step had to wait for it.
        let is_idle = !system.signs.stirs.iter().any(|bit| bit.within(&values));
        let is_skipped = is_idle && points.get(index + 1).is_some_and(|next| next.time == point.time);
        for &id in &needed {
            let latch = &encoder.latches[id.index()];
            roots[index].push(match latch.meaning {
                Meaning::Edge(_) | Meaning::Last(_) => latch.next,
                _ if is_skipped => latch.now,
                _ if latch.free.within(&values) => latch.free,
                _ => latch.next,
            });
            if latch.free.within(&values) && of_plant(id) {
                needs[index + 1].push(id);
            }
        }
        needed = encoder.bits.trace(roots[index].drain(..), |a, b| match (a.within(&values), b.within(&values)) {
            (true, true) => [a, b],
            (false, false) if reads_plant[a.node()] => [b, b],
            (false, _) => [a, a],
            (true, false) => [b, b],
        });
        if point.is_consulted {
            needs[index].extend(needed.extract_if(.., |latch| of_plant(*latch)));
        }
    }
    needs
}

pub fn depends_on_plant(system: &System, points: &[Point], causes: &[(usize, Bit)]) -> bool {
    needs(system, points, causes).iter().any(|needed| !needed.is_empty())
}

/// One moment for the start, one for each round in which something fires, and one for what is left to say.
pub fn moments(system: &System, points: &[Point], causes: &[(usize, Bit)]) -> Vec<Moment> {
    let (machine, encoder) = (&system.machine, &system.machine.encoder);
    let (flat, mut causes, mut all) = (encoder.flat, causes.to_vec(), Vec::new());
    for (index, point) in points.iter().enumerate() {
        let values = encoder.bits.evaluate(&point.state);
        let mut moment = Moment { time: point.time, ..Moment::default() };
        for (transition, bits) in machine.transitions.iter().enumerate().filter(|(_, it)| it.fires.within(&values)) {
            moment.fired.push(transition_text(flat, transition));
            causes.push((index, bits.fires));
        }
        for (&when, &fires) in machine.whens.iter().filter(|(_, fires)| fires.within(&values)) {
            moment.fired.push(format!("when {}", flat.whens[when].text));
            causes.push((index, fires));
        }
        let will_be_active =
            |&step: &StepId| encoder.latches[encoder.id(Meaning::Step(step)).index()].next.within(&values);
        let active = (0..machine.steps.len()).map(StepId::new).filter(will_be_active);
        moment.active = active.map(|step| flat.names.path(flat.charts.steps[step.index()].name)).collect();
        all.push(moment);
    }
    // What the reader knows of the plant, and the part of it that no moment has told yet.
    let (mut known, mut news, mut moments) = (Facts::new(), Facts::new(), Vec::<Moment>::new());
    let tell = |news: &mut Facts| std::mem::take(news).into_iter().filter_map(|it| atom_text(encoder, it)).collect();
    for (index, (moment, needed)) in all.into_iter().zip(needs(system, points, &causes)).enumerate() {
        let state = &points[index].state;
        if news.iter().any(|(latch, &value)| state[latch.index()] != value) {
            let active = moments.last().map(|moment| moment.active.clone()).unwrap_or_default();
            moments.push(Moment { time: points[index - 1].time, plant: tell(&mut news), fired: Vec::new(), active });
        }
        known.retain(|latch, value| state[latch.index()] == *value);
        for latch in needed {
            if !follows(encoder, &known, latch, state[latch.index()]) {
                known.insert(latch, state[latch.index()]);
                news.retain(|&other, value| !follows(encoder, &[(latch, state[latch.index()])].into(), other, *value));
                news.insert(latch, state[latch.index()]);
            }
        }
        let has_rest = !news.is_empty() || moments.last().is_some_and(|last| last.time < moment.time);
        if index == 0 || !moment.fired.is_empty() || (index + 1 == points.len() && has_rest) {
            moments.push(Moment { plant: tell(&mut news), ..moment });
        }
    }
    moments
}

type Facts = BTreeMap<LatchId, bool>;

/// Whether it goes without saying that a latch has this value.
fn follows(encoder: &Encoder, known: &Facts, latch: LatchId, value: bool) -> bool {
    let Meaning::Atom(quantity, ..) = encoder.latches[latch.index()].meaning else { return true };
    let cells = encoder.quantities[quantity.index()].cells().map(Vec::from_iter);
    let mut possible =
        cells.filter(|cell| cell.iter().all(|(atom, it)| known.get(atom).is_none_or(|known| known == it)));
    possible.all(|cell| cell.contains(&(latch, value)))
}

fn atom_text(encoder: &Encoder, (latch, value): (LatchId, bool)) -> Option<String> {
    let Meaning::Atom(quantity, cut, threshold) = encoder.latches[latch.index()].meaning else { return None };
    let name = encoder.symbols.text(encoder.flat, &encoder.quantities[quantity.index()].term);
    let operators = match cut {
        Cut::Equal if threshold.0 == 0.0 && !name.contains(' ') => {
            return Some(if value { format!("not {name}") } else { name });
        }
        Cut::Equal => ["!=", "=="],
        Cut::AtLeast => ["<", ">="],
        Cut::Above => ["<=", ">"],
    };
    Some(format!("{name} {} {}", operators[usize::from(value)], short(threshold.0 + 0.0)))
}
