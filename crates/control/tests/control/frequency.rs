//! Frequency responses and margins.

use std::f64::consts::{FRAC_PI_2, PI};

use fastrand::Rng;
use halfarrow_control::{Complex, Entry, Margins, Sweep, System};

use crate::assert_close;
use crate::systems::*;

fn margins(system: &System) -> Margins {
    Sweep::new(system, None).unwrap().margins(0)
}

/// At a few points, so that the phase cannot be unwrapped from one to the next.
#[track_caller]
fn assert_response(system: &System, range: Option<[f64; 2]>, tolerance: f64, expected: impl Fn(Complex) -> Complex) {
    let samples = Sweep::new(system, range).unwrap().evenly(7);
    for (&frequency, found) in samples.frequencies.iter().zip(&samples.logs[0]) {
        let expected = expected(Complex::new(0.0, frequency));
        assert!(
            found.is_some_and(|it| (it - expected).norm() <= tolerance),
            "{found:?} is not {expected} at {frequency}"
        );
    }
}

/// With the input `lag` seconds late, by way of two extra unknowns.
fn delayed(mut system: System, lag: f64) -> System {
    let (early, late) = (system.states, system.states + 1);
    system.a.extend(system.b[0].iter().map(|entry| Entry::new(entry.row, late, entry.value)));
    system.a.extend([early, late].map(|k| Entry::new(k, k, -1.0)));
    let (b, delayed) = (vec![vec![Entry::new(early, 0, 1.0)]], vec![(Entry::new(late, early, 1.0), lag)]);
    System { extras: 2, b, delayed, ..system }
}

#[test]
fn the_response_is_the_product_of_its_factors_with_or_without_dense_roots() {
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        let (states, integrators) = (rng.usize(1..7), rng.usize(0..4));
        let count = rng.usize(0..states);
        let poles = random_roots(&mut rng, states, 0.1);
        let side = if rng.bool() { 1.0 } else { -1.0 };
        let zeros: Vec<Complex> = random_roots(&mut rng, count, 0.07).iter().map(|zero| zero * side).collect();
        let numerator = polynomial(&zeros);
        let denominator = [&vec![0.0; integrators], &polynomial(&poles)[..states]].concat();
        let system = rescaled(rational(&numerator, &denominator), &mut rng);
        let gain = numerator[0] / denominator[integrators];
        let start = Complex::new(gain.abs().ln(), if gain < 0.0 { -PI } else { 0.0 });
        let factors = |roots: &[Complex], s: Complex| roots.iter().map(|root| (1.0 - s / root).ln()).sum::<Complex>();
        let expected = |s: Complex| start - s.ln() * integrators as f64 + factors(&zeros, s) - factors(&poles, s);
        assert_response(&system, None, 1e-6, expected);
        // A delay rules out the dense methods.
        assert_response(&delayed(system, 0.3), Some([0.01, 300.0]), 1e-6, |s| expected(s) - 0.3 * s);
    }
}

#[test]
fn the_phase_of_a_long_ladder_turns_as_often_as_it_should() {
    const STAGES: usize = 3000;
    let expected = |s: Complex| {
        let poles = (0..STAGES).map(|k| 4.0 * (0.5 * ladder_angle(STAGES, k)).sin().powi(2));
        -poles.map(|pole| (1.0 + s / pole).ln()).sum::<Complex>()
    };
    assert!(expected(Complex::new(0.0, 0.03)).im < -100.0 * PI);
    assert_response(&ladder(STAGES), Some([1e-5, 0.03]), 1e-6, expected);
    let mut sweep = Sweep::new(&ladder(STAGES), None).unwrap();
    let slowest = ladder_angle(STAGES, 0).powi(2);
    assert!((slowest / 200.0..slowest / 5.0).contains(&sweep.range()[0]) && sweep.range()[1] > 100.0 * slowest);
    assert_close(sweep.asymptote(0).unwrap().limit().unwrap(), 1.0, 1e-8);
    // Its gain here is below 1e-2000.
    assert_eq!(sweep.adaptively([5.0, 6.0]).logs[0][0], None);
}

#[test]
fn the_margins_of_a_textbook_loop() {
    // 2 / (s (s + 1) (s + 2)) is at its limit with three times the gain.
    let Margins { gain_crossovers, phase_crossovers, .. } = margins(&rational(&[2.0], &[0.0, 2.0, 3.0]));
    let limit = phase_crossovers.worst.unwrap();
    assert_close(limit.frequency, 2f64.sqrt(), 1e-11);
    assert_close((-limit.log.re).exp(), 3.0, 1e-11);
    let crossover = gain_crossovers.worst.unwrap();
    let frequency = (0.5 * (17f64.sqrt() - 3.0)).sqrt();
    assert_close(crossover.frequency, frequency, 1e-11);
    assert_close(crossover.phase_margin(), FRAC_PI_2 - frequency.atan() - (0.5 * frequency).atan(), 1e-11);
}

#[test]
fn an_integrator_with_a_delay_has_a_gain_margin_every_turn() {
    let Margins { gain_crossovers, phase_crossovers, .. } = margins(&delayed(rational(&[0.5], &[0.0]), 2.0));
    assert_close(gain_crossovers.worst.unwrap().phase_margin(), FRAC_PI_2 - 1.0, 1e-10);
    assert_close(phase_crossovers.worst.unwrap().frequency, 0.25 * PI, 1e-10);
    assert_close(phase_crossovers.listed[1].frequency, 1.25 * PI, 1e-10);
}

#[test]
fn a_resonance_has_its_peak_its_bandwidth_and_both_crossings() {
    for damping in [0.3, 0.01, 1e-6] {
        let (level, middle) = (1.0_f64 - damping * damping, 1.0 - 2.0 * damping * damping);
        // The peak is a thousandth above 0 dB.
        let found = margins(&rational(&[1.001 * 2.0 * damping * level.sqrt()], &[1.0, 2.0 * damping]));
        assert_close(found.peak.unwrap().frequency, middle.sqrt(), 1e-10);
        assert_close(found.peak.unwrap().log.re.exp(), 1.001, 1e-9);
        assert_close(found.bandwidth.unwrap(), (middle + middle.hypot(1.0)).sqrt(), 1e-9);
        assert_eq!((found.gain_crossovers.count, found.phase_crossovers.count), (2, 0));
    }
}

#[test]
fn a_crossover_far_beyond_the_poles_is_found() {
    for gain in [1e-12, 1e14] {
        let frequency = margins(&rational(&[gain], &[0.0, 1.0])).gain_crossovers.worst.unwrap().frequency;
        assert_close(frequency * frequency.hypot(1.0), gain, 1e-10);
    }
}

#[test]
fn undamped_poles_turn_the_phase_down_and_zeros_up() {
    // (s² + 4) / ((s² + 1) (s² + 9))
    let system = rational(&[4.0, 0.0, 1.0], &[9.0, 0.0, 10.0, 0.0]);
    for system in [system.clone(), delayed(system, 0.0)] {
        let mut sweep = Sweep::new(&system, Some([0.7, 5.6])).unwrap();
        let jumps: Vec<_> = sweep.jumps(0).iter().map(|it| ((it.frequency * 1e6).round() / 1e6, it.order)).collect();
        assert_eq!(jumps, [(1.0, 1), (2.0, -1), (3.0, 1)]);
        let phases: Vec<f64> = sweep.evenly(4).logs[0].iter().map(|log| (log.unwrap().im / PI).round()).collect();
        assert_eq!(phases, [0.0, -1.0, 0.0, -1.0]);
        assert_eq!(sweep.margins(0).phase_crossovers.count, 0);
    }
}

#[test]
fn a_response_that_cancels_is_zero_and_not_noise() {
    let system = dense(&[vec![-1.0, 0.0], vec![0.0, -1.0]], &[0.1 + 0.2, 0.3], &[1.0, -1.0], 0.0);
    for system in [system.clone(), delayed(system, 1.0)] {
        let mut sweep = Sweep::new(&system, None).unwrap();
        assert_eq!(sweep.asymptote(0), None);
        assert!(sweep.evenly(9).logs[0].iter().all(Option::is_none));
    }
}
