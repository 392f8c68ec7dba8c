//! Step and impulse responses.

use std::f64::consts::PI;

use halfarrow_control::{Entry, Fate, Stimulus, System, Trace, Transient};

use crate::assert_close;
use crate::systems::*;

fn respond(system: &System, stimulus: Stimulus) -> Transient {
    Transient::new(system, 0, 0, stimulus).unwrap()
}

#[track_caller]
fn assert_follows(trace: &Trace, tolerance: f64, expected: impl Fn(f64) -> f64) {
    assert_eq!(trace.times.len(), trace.values.len());
    for (&time, value) in trace.times.iter().zip(&trace.values) {
        assert!((value - expected(time)).abs() <= tolerance, "{value} is not {} at {time}", expected(time));
    }
}

#[test]
fn a_second_order_step_has_its_textbook_overshoot() {
    for (damping, frequency) in [(0.7, 1.0), (0.2, 1e9), (0.01, 1e-6)] {
        let root = (1.0_f64 - damping * damping).sqrt();
        let square = frequency * frequency;
        let mut step = respond(&rational(&[-3.0 * square], &[square, 2.0 * damping * frequency]), Stimulus::Step);
        let error = |time: f64| {
            let turn = root * frequency * time;
            (-damping * frequency * time).exp() * (turn.cos() + damping / root * turn.sin())
        };
        let (metrics, stop) = (step.metrics.unwrap(), step.horizon.unwrap());
        assert_follows(&step.sampled(stop, stop / 77.5).unwrap(), 1e-12, |time| 3.0 * (error(time) - 1.0));
        assert_close(metrics.overshoot.unwrap(), (-PI * damping / root).exp(), 1e-9);
        assert_close(metrics.peak.unwrap()[0], PI / (root * frequency), 1e-6);
        let settled = metrics.settling_time.unwrap();
        assert_close(error(settled).abs(), 0.02, 1e-7);
        assert!(settled < stop && (1..2000).all(|k| error(settled * (1.0 + f64::from(k) / 1e3)).abs() < 0.02));
    }
}

#[test]
fn a_lag_rises_and_settles_on_time_beside_a_far_faster_one() {
    let metrics = respond(&rational(&[1e12], &[1e12, 1e12 + 1.0]), Stimulus::Step).metrics.unwrap();
    assert_close(metrics.rise_time.unwrap(), 9f64.ln(), 1e-9);
    assert_close(metrics.settling_time.unwrap(), 50f64.ln(), 1e-9);
    assert_eq!((metrics.overshoot, metrics.peak), (Some(0.0), None));
}

#[test]
fn a_ladder_follows_its_modes_at_any_size() {
    for (stages, tolerance) in [(30, 1e-12), (600, 1e-8)] {
        let mode = |k: usize| {
            let angle = ladder_angle(stages, k);
            let weight = 4.0 * angle.sin() * (angle * stages as f64).sin() / (2 * stages + 1) as f64;
            (4.0 * (0.5 * angle).sin().powi(2), weight)
        };
        let modes: Vec<(f64, f64)> = (0..stages).map(mode).collect();
        let mut step = respond(&ladder(stages), Stimulus::Step);
        let stop = step.horizon.unwrap();
        assert!((5.0..10.0).contains(&(stop * modes[0].0)) && step.is_exact() == (stages == 30));
        let rise = |time: f64| modes.iter().map(|(rate, weight)| -weight / rate * (-rate * time).exp_m1()).sum();
        assert_follows(&step.sampled(stop, stop / 10.5).unwrap(), tolerance, rise);
        assert_close(rise(step.metrics.unwrap().settling_time.unwrap()), 0.98, 1e-7);
        let pulse = |time: f64| modes.iter().map(|(rate, weight)| weight * (-rate * time).exp()).sum();
        assert_follows(
            &respond(&ladder(stages), Stimulus::Impulse).traced(stop).unwrap(),
            tolerance * 1e3 / stop,
            pulse,
        );
    }
}

#[test]
fn dirac_parts_are_kept_apart_from_the_values() {
    // 5 s + 2 + 1 / (s + 1)
    let mut system = rational(&[3.0, 2.0], &[1.0]);
    system.b.push(Vec::new());
    system.d.push(vec![Entry::new(0, 0, 5.0)]);
    let [mut step, mut impulse] = [Stimulus::Step, Stimulus::Impulse].map(|stimulus| respond(&system, stimulus));
    assert_eq!((&step.impulses[..], &impulse.impulses[..]), (&[5.0][..], &[2.0, 5.0][..]));
    assert_follows(&step.sampled(3.0, 0.5).unwrap(), 1e-14, |time| 3.0 - (-time).exp());
    assert_follows(&impulse.sampled(3.0, 0.5).unwrap(), 1e-14, |time| (-time).exp());
}

#[test]
fn each_kind_of_pole_has_its_fate() {
    let fates = |denominator: &[f64]| {
        [Stimulus::Step, Stimulus::Impulse].map(|it| respond(&rational(&[1.0], denominator), it).fate)
    };
    assert_eq!(fates(&[4.0]), [Fate::Settles(0.25), Fate::Settles(0.0)]);
    assert_eq!(fates(&[4.0, 0.0]), [Fate::Oscillates; 2]);
    assert_eq!(fates(&[1.0, 0.0, 2.0, 0.0]), [Fate::Drifts; 2]);
    assert_eq!(fates(&[1.0, -0.1]), [Fate::Grows; 2]);
    let [Fate::Drifts, Fate::Settles(end)] = fates(&[0.0, 2.0]) else { panic!("an integrator holds an impulse") };
    assert_close(end, 0.5, 1e-10);
}

#[test]
fn an_unstable_response_ends_before_it_overflows() {
    let trace = respond(&rational(&[1.0], &[-1.0]), Stimulus::Impulse).sampled(2000.0, 100.0).unwrap();
    assert_eq!((trace.times.len(), trace.values.len()), (21, 4));
    assert_close(trace.values[3], 300f64.exp(), 1e-11);
}
