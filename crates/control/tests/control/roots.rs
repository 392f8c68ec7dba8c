//! Matrices, poles and zeros.

use std::f64::consts::PI;

use fastrand::Rng;
use halfarrow_control::{Complex, Entry, Stability, System, Unfit};

use crate::assert_close;
use crate::systems::*;

#[track_caller]
fn assert_roots(found: &[Complex], expected: &[Complex], tolerance: f64) {
    let is_near = |(a, b): (&Complex, &Complex)| (a - b).norm() <= tolerance * b.norm();
    assert!(found.len() == expected.len() && found.iter().zip(expected).all(is_near), "{found:?} are not {expected:?}");
}

fn stability(system: &System) -> Stability {
    system.stability(&system.poles(500).unwrap())
}

#[test]
fn known_roots_are_found_whatever_the_units_of_the_states() {
    for seed in 0..200 {
        let mut rng = Rng::with_seed(seed);
        let states = rng.usize(1..8);
        let count = rng.usize(0..=states);
        let (poles, zeros) = (random_roots(&mut rng, states, 0.1), random_roots(&mut rng, count, 0.07));
        let numerator: Vec<f64> = polynomial(&zeros).iter().map(|term| -2.5 * term).collect();
        let transfer = rescaled(rational(&numerator, &polynomial(&poles)[..states]), &mut rng).transfer(0, 0).unwrap();
        assert_roots(&transfer.poles, &poles, 1e-9);
        assert_roots(&transfer.zeros, &zeros, 1e-7);
        assert_close(transfer.gain.unwrap(), -2.5, 1e-12);
    }
}

#[test]
fn a_dense_change_of_states_makes_no_spurious_zeros() {
    for seed in 0..100 {
        let mut rng = Rng::with_seed(seed);
        // Four lags in a row, seen through a reflection.
        let normal: Vec<f64> = (0..4).map(|_| rng.f64() + 0.1).collect();
        let square: f64 = normal.iter().map(|it| it * it).sum();
        let mirror = |i: usize, j: usize| f64::from(u8::from(i == j)) - 2.0 * normal[i] * normal[j] / square;
        let lags = |i: usize, j: usize| if i == j { -1.0 - i as f64 } else { f64::from(u8::from(i == j + 1)) };
        let entry = |i, j| (0..16).map(|k| mirror(i, k / 4) * lags(k / 4, k % 4) * mirror(k % 4, j)).sum();
        let a: Vec<Vec<f64>> = (0..4).map(|i| (0..4).map(|j| entry(i, j)).collect()).collect();
        let [b, c] = [0, 3].map(|end| [0, 1, 2, 3].map(|k| mirror(k, end)));
        let mut system = dense(&a, &b, &c, 0.0);
        system.a.iter_mut().chain(&mut system.b[0]).chain(&mut system.c).for_each(|entry| entry.error = 1e-15);
        let transfer = system.transfer(0, 0).unwrap();
        assert_eq!(transfer.zeros, [], "seed {seed}");
        assert_close(transfer.gain.unwrap(), 1.0, 1e-10);
    }
}

#[test]
fn slow_poles_keep_their_digits_beside_ones_that_are_twenty_decades_faster() {
    let poles = [-1e-9, -3e-8, -2.0, -1e11].map(Complex::from);
    assert_roots(&rational(&[1.0], &polynomial(&poles)[..4]).poles(500).unwrap().values, &poles, 1e-6);
}

#[test]
fn repeated_poles_are_equal_and_real() {
    for count in 2..=6 {
        let poles = vec![Complex::from(-0.7); count];
        let found = rational(&[1.0], &polynomial(&poles)[..count]).poles(500).unwrap().values;
        assert_roots(&found, &poles, 1e-12);
        assert!(found.iter().all(|pole| pole.im == 0.0));
    }
}

#[test]
fn a_free_chain_has_two_poles_at_zero_and_the_others_on_the_axis() {
    for (masses, are_all) in [(20, true), (2000, false)] {
        let poles = free_chain(masses).poles(500).unwrap();
        let pole = |k: usize| Complex::new(0.0, 2.0 * (0.5 * PI * (k / 2) as f64 / masses as f64).sin());
        let expected: Vec<Complex> =
            (0..poles.values.len()).map(|k| if k % 2 == 0 { pole(k) } else { -pole(k) }).collect();
        assert_roots(&poles.values, &expected, 1e-7);
        assert!(poles.are_all == are_all && poles.values.len() >= 10 && poles.values.iter().all(|pole| pole.re == 0.0));
    }
}

#[test]
fn a_ladder_has_its_known_poles_at_any_size() {
    for (stages, count) in [(1, 1), (60, 60), (10_000, 20)] {
        let pole = |k: usize| Complex::from(-4.0 * (0.5 * ladder_angle(stages, k)).sin().powi(2));
        assert_roots(&ladder(stages).poles(500).unwrap().values, &(0..count).map(pole).collect::<Vec<_>>(), 1e-7);
    }
    assert_eq!(ladder(60).transfer(0, 0).unwrap().zeros, []);
}

#[test]
fn repeated_poles_on_the_axis_are_unstable_only_if_they_are_coupled() {
    let mut twins = rational(&[1.0], &[3.0, 0.0]);
    twins.a.extend(twins.a.clone().iter().map(|entry| Entry::new(entry.row + 2, entry.column + 2, entry.value)));
    twins.states = 4;
    assert_eq!(stability(&twins), Stability::Marginal);
    assert_eq!(stability(&rational(&[1.0], &[9.0, 0.0, 6.0, 0.0])), Stability::Drifting);
    assert_eq!(stability(&dense(&[vec![0.0; 2], vec![0.0; 2]], &[1.0; 2], &[1.0; 2], 0.0)), Stability::Marginal);
    assert_eq!(stability(&free_chain(3)), Stability::Drifting);
    assert_eq!(stability(&rational(&[1.0], &[1.0, -1e-9])), Stability::Unstable);
    assert_eq!(stability(&rational(&[1.0], &[1.0, 1e-9])), Stability::Stable);
}

#[test]
fn a_common_factor_is_cancelled_and_a_near_one_is_kept() {
    let transfer = rational(&[2.0, 1.0], &[6.0, 5.0]).transfer(0, 0).unwrap();
    assert_roots(&[transfer.zeros, transfer.poles].concat(), &[Complex::from(-3.0)], 1e-12);
    assert_eq!(rational(&[2.000_001, 1.0], &[6.0, 5.0]).transfer(0, 0).unwrap().poles.len(), 2);
}

/// `x' = z + 3 u'`, `0 = -2 x - z + u` and `y = x`.
fn with_input_rate() -> System {
    let mut system = System { extras: 1, ..dense(&[vec![0.0]], &[0.0], &[1.0], 0.0) };
    system.a = vec![Entry::new(0, 1, 1.0), Entry::new(1, 0, -2.0), Entry::new(1, 1, -1.0)];
    system.b = vec![vec![Entry::new(1, 0, 1.0)], vec![Entry::new(0, 0, 3.0)]];
    System { d: vec![Vec::new(); 2], ..system }
}

#[test]
fn a_derivative_of_the_input_shifts_the_state() {
    let found = with_input_rate().state_space().unwrap();
    assert_eq!([found.a, found.b, found.c, found.d], [[[-2.0]], [[-5.0]], [[1.0]], [[3.0]]]);
    assert_eq!(found.shifts, [[[3.0]]]);
}

#[test]
fn what_has_no_dense_form_is_refused_by_its_cause() {
    let mut improper = with_input_rate();
    improper.d[1].push(Entry::new(0, 0, 1.0));
    assert_eq!(improper.state_space(), Err(Unfit::Improper { input: 0, output: 0 }));
    // (3 s + 1) / (s + 2) + s
    let zeros = [-1.0, 1.0].map(|sign| Complex::from(-2.5 - sign * 5.25f64.sqrt()));
    assert_roots(&improper.transfer(0, 0).unwrap().zeros, &zeros, 1e-12);
    let delayed = System { delayed: vec![(Entry::new(0, 0, 1.0), 1.0)], ..ladder(2) };
    assert_eq!(delayed.state_space(), Err(Unfit::Delayed));
    assert_eq!(ladder(2001).state_space(), Err(Unfit::TooLarge));
    assert_eq!(System { extras: 1, ..ladder(2) }.state_space(), Err(Unfit::Singular));
}
