//! The examples that switch, against their solutions in closed form from one switching to the next.

mod physics;

use std::f64::consts::PI;

use halfarrow::{ErrorKind, EventKind, Model, Options, Results};
use physics::{follows, run, second_order};

#[track_caller]
fn example(name: &str) -> Model {
    let path = format!("{}/examples/{name}.bond", env!("CARGO_MANIFEST_DIR"));
    Model::load(path).unwrap_or_else(|error| panic!("{error}"))
}

/// Where a function that is positive at `from` and negative at `to` is zero.
fn zero_of(function: impl Fn(f64) -> f64, mut from: f64, mut to: f64) -> f64 {
    for _ in 0..60 {
        let middle = from.midpoint(to);
        *(if function(middle) > 0.0 { &mut from } else { &mut to }) = middle;
    }
    to
}

/// Holds the times after the start at which a switch turns off.
#[track_caller]
fn turns_off(results: &Results, switch: &str, expected: &[f64]) {
    let events = results.events().iter().filter(|event| event.subject == switch && event.time > 0.0);
    let times: Vec<f64> =
        events.filter(|event| event.kind == EventKind::Switch { on: false }).map(|event| event.time).collect();
    let is_near = times.iter().zip(expected).all(|(time, expected)| (time - expected).abs() < 1e-6 * expected);
    assert!(times.len() == expected.len() && is_near, "{switch} turns off at {times:?}, not {expected:?}");
}

#[test]
fn buck_converter() {
    let (coil, capacitor, load, period, on_time) = (220e-6, 47e-6, 10.0, 50e-6, 20e-6);
    let driven = |drive: f64, [current, voltage]: [f64; 2], t: f64| {
        let (a, b) = (1.0 / (load * capacitor), 1.0 / (coil * capacitor));
        [
            second_order(a, b, drive / load, current, (drive - voltage) / coil)(t),
            second_order(a, b, drive, voltage, (current - voltage / load) / capacitor)(t),
        ]
    };
    // The state at a phase of a period, and the phase at which the current has ended, if it has.
    let within_period = |start, phase: f64| {
        let opened = driven(12.0, start, phase.min(on_time));
        let coasting = |phase: f64| driven(0.0, opened, (phase - on_time).max(0.0));
        if phase <= on_time || coasting(phase)[0] > 0.0 {
            return (coasting(phase), None);
        }
        let dry = zero_of(|phase| coasting(phase)[0], on_time, phase);
        ([0.0, coasting(dry)[1] * ((dry - phase) / (load * capacitor)).exp()], Some(dry))
    };
    let (mut starts, mut diode_ends) = (vec![[0.0; 2]], Vec::new());
    for index in 0..50 {
        let (next, dry) = within_period(starts[index], period);
        starts.push(next);
        diode_ends.push(index as f64 * period + dry.unwrap_or(period));
    }
    assert!((5..45).contains(&starts.iter().filter(|start| start[0] == 0.0).count()), "both kinds of period occur");
    let state = |t: f64| {
        let index = (t / period) as usize;
        within_period(starts[index], t - index as f64 * period).0
    };
    let model = example("buck_converter");
    follows(&model, Options::new(), &[("coil.f", &|t| state(t)[0]), ("load.e", &|t| state(t)[1])]);
    turns_off(&run(&model, Options::new().events(true)), "freewheel", &diode_ends);
}

#[test]
fn bridge_rectifier() {
    let (peak, rate, capacitor, load) = (12.0, 100.0 * PI, 220e-6, 100.0);
    let lag: f64 = rate * load * capacitor;
    // The diodes block once the load alone would discharge the capacitor more slowly than the supply falls.
    let blocks = PI - lag.atan();
    let decaying = |angle: f64| blocks.sin() * ((blocks - angle) / lag).exp();
    let conducts = zero_of(|angle| decaying(angle + PI) - angle.sin(), 0.0, PI / 2.0);
    let is_conducting = |t: f64| rate * t < blocks || (conducts..blocks).contains(&(rate * t % PI));
    let voltage = |t: f64| {
        peak * if is_conducting(t) { (rate * t).sin().abs() } else { decaying(blocks + (rate * t - blocks) % PI) }
    };
    let current = |t: f64| f64::from(is_conducting(t)) * peak * ((rate * t).sin() + lag * (rate * t).cos()) / load;
    let model = example("bridge_rectifier");
    follows(&model, Options::new(), &[("load.e", &voltage), ("mains.f", &current)]);
}

/// The time of each impact, and the speed after it, which is zero for the last.
fn impacts() -> Vec<(f64, f64)> {
    let (mut time, mut speed) = (f64::sqrt(2.0 / 9.81), 0.8 * f64::sqrt(2.0 * 9.81));
    let mut impacts = Vec::new();
    while speed >= 0.05 {
        impacts.push((time, speed));
        (time, speed) = (time + 2.0 * speed / 9.81, 0.8 * speed);
    }
    impacts.push((time, 0.0));
    impacts
}

#[test]
fn bouncing_ball() {
    let impacts = impacts();
    let state = |t: f64| match impacts.iter().rfind(|impact| impact.0 <= t) {
        None => [1.0 - 9.81 * t * t / 2.0, -9.81 * t],
        Some((_, 0.0)) => [0.0; 2],
        Some((time, speed)) => [(t - time) * (speed - 9.81 * (t - time) / 2.0), speed - 9.81 * (t - time)],
    };
    let model = example("bouncing_ball");
    follows(&model, Options::new(), &[("height", &|t| state(t)[0]), ("ball.f", &|t| state(t)[1])]);
    let results = run(&model, Options::new().events(true));
    assert_eq!(results.events().iter().filter(|event| event.kind == EventKind::When).count(), impacts.len());
    turns_off(&results, "flight", &[impacts[impacts.len() - 1].0]);
}

#[test]
fn a_ball_that_never_rests_ends_the_run_at_its_zeno_point() {
    let error = example("bouncing_ball").set("least", 0.0).run(&Options::new()).unwrap_err();
    let accumulation = f64::sqrt(2.0 / 9.81) * (1.0 + 0.8) / (1.0 - 0.8);
    assert!(error.kind() == ErrorKind::Run && error.to_string().contains("Zeno"), "{error}");
    assert!((error.statistics().unwrap().time - accumulation).abs() < 1e-2, "{error}");
}
