//! Seeded changes to the examples and to random networks. `HALFARROW_NETWORKS=20` tries twenty times as many.

#[allow(dead_code, reason = "it is shared with the tests of networks")]
#[path = "../../../tests/networks"]
mod networks {
    pub mod bond_graph;
    pub mod generate;
    pub mod network;
}

use fastrand::Rng;
use halfarrow_model::Kind;
use halfarrow_model::Law::Linear;

use self::networks::bond_graph;
use self::networks::generate::{Recipe, Values};
use self::networks::network::{Law, Network};
use super::Trial;
use crate::{Model, Options};

type Knobs = Vec<(String, f64)>;

fn effort() -> u64 {
    std::env::var("HALFARROW_NETWORKS").map_or(1, |factor| factor.parse().unwrap())
}

/// Alternates ordinary changes with wild ones. Returns how many ordinary ones ran, and how many of those compiled.
fn shake(trial: &Trial, knobs: &[(String, f64)], rng: &mut Rng) -> [usize; 2] {
    let mut counts = [0; 2];
    let mut values = knobs.to_vec();
    // The first run may learn of hard switches only after its start, which the second then compiles again.
    (0..2).for_each(|_| drop(trial.run(&values)));
    for _ in 0..3 {
        values[rng.usize(..knobs.len())].1 *= 2f64.powf(2.0 * rng.f64() - 1.0);
        let (record, was_compiled) = trial.run(&values);
        if record.error.is_none() {
            counts = [counts[0] + 1, counts[1] + usize::from(was_compiled)];
        }
    }
    for _ in 0..3 {
        let (mut wild, changed) = (values.clone(), rng.usize(..knobs.len()));
        let old = values[changed].1;
        wild[changed].1 = match rng.u8(..6) {
            0 => 0.0,
            1 => -old,
            2 => values[rng.usize(..knobs.len())].1,
            3 => [0.5, 1.0, 2.0][rng.usize(..3)],
            4 => old * 10f64.powf(4.0 * rng.f64() - 2.0),
            _ => old * 10f64.powi(rng.i32(-7..=7)),
        };
        trial.run(&wild);
        trial.run(&values);
    }
    counts
}

fn assert_mostly_reused(name: &str, [runs, compiled]: [usize; 2]) {
    println!("{name}: {compiled} of {runs} ordinary changes were compiled");
    assert!(runs > 0 && 4 * compiled <= runs);
}

/// The main model's parameters and the elements' constant values, at any depth, unless they shape the graph.
fn numbers(model: &Model) -> Knobs {
    let flat = model.flatten().unwrap().flat;
    let params = flat.params.iter().filter(|param| !param.structural);
    let values = flat.nodes.iter().filter_map(|node| match node.kind {
        Kind::Resistor(Linear(value))
        | Kind::Capacitor(Linear(value))
        | Kind::Inertia(Linear(value))
        | Kind::EffortSource(value)
        | Kind::FlowSource(value)
        | Kind::Transformer(value)
        | Kind::Gyrator(value) => Some((format!("{}.value", flat.names.path(node.name)), flat.exprs.literal(value)?)),
        _ => None,
    });
    params.map(|param| (flat.names.path(param.name), param.value)).chain(values).collect()
}

#[test]
fn examples() {
    let mut paths = Vec::from_iter(std::fs::read_dir("examples").unwrap().map(|entry| entry.unwrap().path()));
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "bond"));
    paths.sort();
    let mut total = [0; 2];
    for (seed, path) in (0..).zip(&paths) {
        let model = Model::load(path).unwrap();
        let (mut knobs, mut rng) = (numbers(&model), Rng::with_seed(seed));
        let trial = Trial::new(&path.display().to_string(), model, Options::new());
        for _ in 0..if knobs.is_empty() { 0 } else { effort() } {
            rng.shuffle(&mut knobs);
            let counts = shake(&trial, &knobs[..knobs.len().min(5)], &mut rng);
            total = [0, 1].map(|k| total[k] + counts[k]);
        }
    }
    assert_mostly_reused("examples", total);
}

fn arguments(network: &Network) -> Knobs {
    let mut knobs = Knobs::new();
    for (index, part) in network.parts.iter().enumerate() {
        let (value, start) = match part.law {
            Law::Resistor(value) | Law::Transformer(value) | Law::Gyrator(value) => (value, None),
            Law::Capacitor(value, start) => (value, start.map(|start| ("e0", start))),
            Law::Coil(value, start) => (value, start.map(|start| ("f0", start))),
            Law::Voltage(wave) | Law::Current(wave) if wave.amplitude == 0.0 => (wave.offset, None),
            _ => continue,
        };
        knobs.extend([("value", value)].into_iter().chain(start).map(|(key, it)| (format!("x{index}.{key}"), it)));
    }
    knobs
}

fn for_networks(count: u64, recipe: Recipe, options: &Options) {
    let mut total = [0; 2];
    for seed in 0..count * effort() {
        let network = recipe.draw(seed);
        let (text, knobs) = (bond_graph::text(&network), arguments(&network));
        let storing = network.parts.iter().enumerate().filter_map(|(index, part)| match part.law {
            Law::Capacitor(..) | Law::Coil(..) | Law::Resistor(_) | Law::Nonlinear { .. } => Some(index),
            _ => None,
        });
        let paths = Vec::from_iter(storing.flat_map(|index| ["e", "f"].map(|letter| format!("x{index}.{letter}"))));
        if !knobs.is_empty() && !paths.is_empty() {
            // No row falls on a switch's tick.
            let options = options.clone().stop(1.9).interval(0.19).variables(paths);
            let trial = Trial::new(&format!("seed {seed}\n{text}"), Model::parse(&text).unwrap(), options);
            let counts = shake(&trial, &knobs, &mut Rng::with_seed(seed));
            total = [0, 1].map(|k| total[k] + counts[k]);
        }
    }
    assert_mostly_reused(&format!("{recipe:?}"), total);
}

#[test]
fn smooth_networks() {
    for_networks(15, Recipe::of("RRRCCIIEF").steady(), &Options::new());
    for_networks(15, Recipe::of("RRZCCIIEFTGN"), &Options::new());
}

#[test]
fn networks_whose_values_cancel() {
    for_networks(30, Recipe::of("RRZCCIIEFTTGG").values(Values::Round), &Options::new());
}

#[test]
fn switched_networks() {
    for_networks(15, Recipe::of("RRRCCIIESsDd"), &Options::new());
    for_networks(10, Recipe::of("RRRCIETSsdB").values(Values::Round), &Options::new().events(true));
}

#[test]
fn machine_code_and_batches() {
    for evaluator in ["native", "batched"] {
        for_networks(5, Recipe::of("RRRCCIIEFTGNs"), &Options::new().evaluator(evaluator));
    }
}
