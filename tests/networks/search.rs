//! Tries a property on many networks, and shrinks those that break it.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::bond_graph::text;
use crate::generate::Recipe;
use crate::network::{Law, Network, Scales, Schedule, Wave};
use crate::properties::{Failure, Verdict};

const MOST_REPORTS_OF_A_KIND: usize = 3;

/// Checks `count` networks that the property says something about.
#[track_caller]
pub fn for_networks(count: u64, recipe: Recipe, property: impl Fn(&Network) -> Verdict) {
    let count = count * std::env::var("HALFARROW_NETWORKS").map_or(1, |factor| factor.parse().expect("a whole number"));
    let property = |network: &Network| {
        catch_unwind(AssertUnwindSafe(|| property(network)))
            .unwrap_or_else(|_| Some(Err(Failure { kind: "a panic", detail: "its message is above".to_owned() })))
    };
    let verdicts = (0..100 * count).filter_map(|seed| Some((seed, property(&recipe.draw(seed))?)));
    let (mut checked, mut failed, mut reports) = (0, BTreeMap::new(), String::new());
    for (seed, verdict) in verdicts.take(count as usize) {
        checked += 1;
        let Err(failure) = verdict else { continue };
        let of_its_kind = failed.entry(failure.kind).or_insert(0);
        *of_its_kind += 1;
        if *of_its_kind <= MOST_REPORTS_OF_A_KIND {
            let (network, Failure { kind, detail }) = shrink(recipe.draw(seed), failure, property);
            reports += &format!("\n--- seed {seed}: {kind}\n{}\n{detail}\n", text(&network));
        }
    }
    assert!(failed.is_empty(), "of {checked} networks for {recipe:?}, these fail: {failed:?}\n{reports}");
    assert_eq!(checked, count, "the recipe rarely gives a network that the property covers");
}

fn shrink(mut network: Network, mut failure: Failure, property: impl Fn(&Network) -> Verdict) -> (Network, Failure) {
    loop {
        let smaller = simplifications(&network).into_iter().find_map(|candidate| {
            let same = property(&candidate)?.err().filter(|other| other.kind == failure.kind)?;
            Some((candidate, same))
        });
        match smaller {
            Some(found) => (network, failure) = found,
            None => return (network, failure),
        }
    }
}

fn simplifications(network: &Network) -> Vec<Network> {
    let mut candidates =
        vec![Network { spelling: 0, ..network.clone() }, Network { scales: Scales::ONE, ..network.clone() }];
    candidates.push(Network { is_padded: false, ..network.clone() });
    for (index, part) in network.parts.iter().enumerate() {
        let mut opened = network.clone();
        opened.parts.remove(index);
        for shorted in &part.ports {
            let mut merged = opened.clone();
            let ports = merged.parts.iter_mut().flat_map(|part| &mut part.ports);
            for node in ports.flat_map(|port| [&mut port.plus, &mut port.minus]).filter(|node| **node == shorted.plus) {
                *node = shorted.minus;
            }
            merged.parts.retain(|part| part.ports.iter().all(|port| port.plus != port.minus));
            candidates.push(merged);
        }
        candidates.push(opened);
        let mut plainer = network.clone();
        plainer.parts[index].law = match part.law {
            Law::Nonlinear { .. } => Law::Resistor(1.0),
            Law::Capacitor(value, _) => Law::Capacitor(value, None),
            Law::Coil(value, _) => Law::Coil(value, None),
            Law::Voltage(wave) => Law::Voltage(Wave { amplitude: 0.0, ..wave }),
            Law::Current(wave) => Law::Current(Wave { amplitude: 0.0, ..wave }),
            Law::Switch(schedule) => Law::Switch(Schedule {
                turns: schedule.turning().last().map_or(0, |tick| schedule.turns ^ 1 << tick),
                ..schedule
            }),
            law => law,
        };
        candidates.push(plainer);
        let mut rounder = network.clone();
        if let Law::Resistor(value) | Law::Capacitor(value, _) | Law::Coil(value, _) = &mut rounder.parts[index].law {
            *value = 1.0;
        }
        candidates.push(rounder);
    }
    candidates.retain(|candidate| candidate != network && !candidate.parts.is_empty());
    candidates
}
