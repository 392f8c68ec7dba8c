//! Checks the reference itself: against closed forms, and that it converges as the parasitic parts vanish.

use super::EVERYTHING;
use super::limit::{Limit, TICKS_A_ROW, VANISHING, simulate};
use crate::network::Law::{Capacitor, Coil, Diode, Resistor, Voltage};
use crate::network::{Law, Schedule, Wave};
use crate::properties::Failure;
use crate::reference_tests::{network, steady};
use crate::search::for_networks;

const SINE: Wave = Wave { offset: 0.0, amplitude: 1.0, rate: 4.0 };

/// It turns at 0.5.
fn switch(starts_closed: bool) -> Law {
    Law::Switch(Schedule { starts_closed, turns: 1 << 8 })
}

/// Checks the level of the last part, and the energy lost in jumps.
#[track_caller]
fn check(parts: &[(Law, &[usize])], lost: f64, expected: impl Fn(f64) -> f64) {
    let Limit { rows, divergence } = simulate(&network(parts), VANISHING).unwrap();
    assert!(divergence.is_none() && (rows[rows.len() - 1].lost - lost).abs() < 1e-5);
    for (row, tick) in rows.iter().zip((0..).step_by(TICKS_A_ROW as usize)) {
        let (actual, expected) = (row.levels[parts.len() - 1].unwrap(), expected(f64::from(tick) * Schedule::TICK));
        assert!((actual - expected).abs() < 1e-6, "tick {tick}: {actual}, not {expected}");
    }
}

#[test]
fn capacitors_share_their_charge() {
    let parts =
        [(Capacitor(1.0, Some(10.0)), &[1, 0][..]), (switch(false), &[1, 2]), (Capacitor(3.0, Some(2.0)), &[2, 0])];
    check(&parts, 24.0, |time| if time < 0.5 { 2.0 } else { 4.0 });
}

#[test]
fn an_opened_coil_loses_its_energy_unless_a_diode_takes_over() {
    check(&[(switch(true), &[1, 0]), (Coil(2.0, Some(3.0)), &[1, 0])], 9.0, |time| if time < 0.5 { 3.0 } else { 0.0 });
    let freewheel = [
        (Voltage(steady(2.0)), &[1, 0][..]),
        (switch(true), &[1, 2]),
        (Voltage(steady(1.0)), &[0, 3]),
        (Diode, &[3, 2]),
        (Coil(1.0, None), &[2, 0]),
    ];
    check(&freewheel, 0.0, |time| if time < 0.5 { 2.0 * time } else { (1.5 - time).max(0.0) });
}

#[test]
fn a_diode_holds_a_peak_and_a_bridge_rectifies() {
    let peak = [(Voltage(SINE), &[1, 0][..]), (Diode, &[1, 2]), (Capacitor(1.0, None), &[2, 0])];
    check(&peak, 0.0, |time| (4.0 * time).min(std::f64::consts::FRAC_PI_2).sin());
    let bridge = [
        (Voltage(SINE), &[1, 0][..]),
        (Diode, &[1, 2]),
        (Diode, &[0, 2]),
        (Diode, &[3, 1]),
        (Diode, &[3, 0]),
        (Resistor(2.0), &[2, 3]),
    ];
    check(&bridge, 0.0, |time| (4.0 * time).sin().abs() / 2.0);
}

#[test]
fn a_shorted_source_diverges() {
    for (short, time) in [(switch(false), 0.5), (Diode, std::f64::consts::FRAC_PI_4)] {
        let limit = simulate(&network(&[(Voltage(SINE), &[1, 0]), (short, &[0, 1])]), VANISHING).unwrap();
        let [from, to] = limit.divergence.unwrap();
        assert!(from <= time && time <= to && to - from < 1e-4, "{from} to {to}");
    }
}

/// The error goes as the short step, `sqrt(epsilon)`.
#[test]
fn the_reference_converges() {
    for_networks(10, EVERYTHING, |network| {
        let limit = simulate(network, VANISHING).filter(|limit| limit.divergence.is_none())?;
        let levels = |limit: &Limit| limit.rows.iter().flat_map(|row| row.levels.clone()).flatten().collect::<Vec<_>>();
        let expected = levels(&limit);
        let largest = expected.iter().fold(1.0, |largest, level| level.abs().max(largest));
        let check = |epsilon: f64| {
            let actual = simulate(network, epsilon).map(|limit| levels(&limit)).unwrap_or_default();
            let error = actual.iter().zip(&expected).fold(0.0, |error, (a, b)| (a - b).abs().max(error)) / largest;
            if actual.len() == expected.len() && error <= 100.0 * epsilon.sqrt() {
                return Ok(());
            }
            Err(Failure { kind: "no convergence", detail: format!("the error at {epsilon:e} is {error:e}") })
        };
        Some([1e-8, 1e-11, 1e-14].into_iter().try_for_each(check))
    });
}
