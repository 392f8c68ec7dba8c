//! Checks the reference itself against solutions in closed form.

use crate::generate::Recipe;
use crate::network::Law::{Capacitor, Coil, Current, Gyrator, Nonlinear, Resistor, Transformer, Voltage};
use crate::network::{Curve, Law, Network, Part, Port, Scales, Wave};
use crate::structure::normal_tree_order;
use crate::transient::{INTERVAL, simulate, systems};

const EFFORT: usize = 0;
const FLOW: usize = 1;

pub fn steady(offset: f64) -> Wave {
    Wave { offset, amplitude: 0.0, rate: 0.0 }
}

/// Each part has the plus and minus nodes of its ports.
pub fn network(parts: &[(Law, &[usize])]) -> Network {
    let part = |&(law, nodes): &(Law, &[usize])| {
        let ports = nodes.chunks(2).zip([matches!(law, Voltage(_) | Current(_)), true]);
        Part { law, ports: ports.map(|(ends, outward)| Port { plus: ends[0], minus: ends[1], outward }).collect() }
    };
    Network { nodes: 4, parts: parts.iter().map(part).collect(), scales: Scales::ONE, spelling: 0, is_padded: false }
}

/// Checks a variable of the last port.
#[track_caller]
fn check(parts: &[(Law, &[usize])], variable: usize, expected: impl Fn(f64) -> f64) {
    for (row, ports) in simulate(&network(parts)).unwrap().iter().enumerate() {
        let (actual, expected) = (ports[ports.len() - 1][variable].unwrap(), expected(row as f64 * INTERVAL));
        assert!((actual - expected).abs() < 1e-8, "row {row}: {actual}, not {expected}");
    }
}

#[test]
fn a_resonant_circuit_rings() {
    let parts: [(Law, &[usize]); 3] =
        [(Voltage(steady(2.0)), &[1, 0]), (Coil(0.5, None), &[1, 2]), (Capacitor(0.125, Some(1.0)), &[2, 0])];
    check(&parts, EFFORT, |t| 2.0 - (4.0 * t).cos());
}

#[test]
fn capacitors_in_series_take_one_charge_from_a_source() {
    let source = Voltage(Wave { offset: 4.0, amplitude: 2.0, rate: 3.0 });
    let parts: [(Law, &[usize]); 3] =
        [(source, &[1, 0]), (Capacitor(1.0, None), &[1, 2]), (Capacitor(3.0, None), &[2, 0])];
    check(&parts, EFFORT, |t| 1.0 + 0.5 * (3.0 * t).sin());
    check(&parts, FLOW, |t| 4.5 * (3.0 * t).cos());
}

#[test]
fn two_ports_follow_the_language() {
    let source: (Law, &[usize]) = (Voltage(steady(6.0)), &[1, 0]);
    check(&[source, (Transformer(3.0), &[1, 0, 2, 3]), (Resistor(4.0), &[2, 3])], FLOW, |_| 0.5);
    check(&[source, (Gyrator(3.0), &[1, 0, 2, 3]), (Capacitor(4.0, None), &[2, 3])], EFFORT, |t| 0.5 * t);
}

#[test]
fn a_cubic_resistor_drains_a_capacitor() {
    let drain = Nonlinear { gain: 1.0, curve: Curve::Cubic, of_current: false };
    check(&[(drain, &[1, 0]), (Capacitor(1.0, Some(1.0)), &[1, 0])], EFFORT, |t| {
        (2.0 * (2.0 * t).exp() - 1.0).powf(-0.5)
    });
}

#[test]
fn parallel_sources_must_agree_and_leave_their_currents_open() {
    let pair = |second| network(&[(Voltage(steady(1.0)), &[1, 0]), (Voltage(steady(second)), &[1, 0])]);
    assert!(simulate(&pair(2.0)).is_none());
    assert_eq!(simulate(&pair(1.0)).unwrap()[1][0], [Some(1.0), None]);
}

#[test]
fn the_determinant_has_the_order_of_the_normal_tree() {
    let mut orders = Vec::new();
    for network in (0..200).map(|seed| Recipe::of("RZCCCIIIEFN").draw(seed)) {
        if let Some([_, system]) = systems(&network) {
            orders.push(system.structure.order(&system.equations));
            assert_eq!(orders.last().copied(), normal_tree_order(&network));
        }
    }
    assert!((0..=4).all(|order| orders.contains(&order)));
}
