//! The exact method is exact for awkward matrices, and reuses its propagators.

use halfarrow_solve::ode::{Method, Options, Unsuitable, integrator};

use crate::problems::*;

#[track_caller]
fn check(problem: impl Fn() -> Problem, span: f64, exact: impl Fn(f64) -> f64, bound: f64) {
    for mut problem in [problem(), problem().with_extra_unknowns()] {
        let outcome = problem.errors(&problem.options(Method::Exact, 1e-3, span), 0, &exact);
        assert!(outcome.error() < bound && outcome.work.steps == 20, "{outcome:?}");
    }
}

#[test]
fn stiff() {
    let problem = || Problem::affine([0.0, 0.0], [[-1.0, 1.0], [0.0, -1e14]], [0.0, 1e14]);
    check(problem, 10.0, |t| 1.0 - ((-t).exp() - 1e-14 * (-1e14 * t).exp()) / (1.0 - 1e-14), 1e-14);
}

#[test]
fn singular_and_defective() {
    let problem = || Problem::affine([1.0, 2.0, 0.0], [[0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [0.0; 3]], [0.0, 0.0, 6.0]);
    check(problem, 10.0, |t| 1.0 + 2.0 * t + t.powi(3), 1e-11);
    check(|| Problem::affine([1.0], [[0.0]], [2.0]), 10.0, |t| 1.0 + 2.0 * t, 1e-13);
}

#[test]
fn badly_scaled() {
    check(|| Problem::affine([1.0, 0.0], [[0.0, 1e15], [-1e-15, 0.0]], [0.0; 2]), 1000.0, f64::cos, 1e-11);
}

#[test]
fn many_states() {
    let mut problem = ladder(60);
    let outcome = problem.errors(&problem.options(Method::Exact, 1e-3, 1.0), 59, |t| ladder_tip(60, t));
    assert!(outcome.error() < 1e-12, "{outcome:?}");
}

#[test]
fn a_forcing_is_followed_to_the_tolerance() {
    for (rate, rtol) in [(0.0, 1e-6), (1.0, 1e-10), (1e3, 1e-6), (1e9, 1e-10)] {
        let mut problem = prothero_robinson(rate).linear();
        let outcome = problem.errors(&problem.options(Method::Exact, rtol, 100.0), 0, f64::sin);
        assert!(outcome.error() < rtol && outcome.work.steps < 3000, "{rate}: {outcome:?}");
    }
    let mut kinked = Problem::dense([0.0], |t, _| [(t - 0.777).abs()], |_, _| ([[0.0]], [0.0])).linear().forced();
    let exact = |t: f64| 0.5 * (0.777 * 0.777 + (t - 0.777) * (t - 0.777).abs());
    let outcome = kinked.errors(&kinked.options(Method::Exact, 1e-8, 2.0), 0, exact);
    assert!(outcome.error() < 3e-8 && outcome.work.steps < 100, "{outcome:?}");
}

#[test]
fn switching_between_matrices_builds_each_once() {
    let mut integrator = oscillator(1.0).begin(&oscillator(1.0).options(Method::Exact, 1e-6, 100.0));
    let mut phase = 0.0;
    for k in 1..=300 {
        let (omega, end) = (f64::from(1 + k % 3), 0.3 * f64::from(k) + 0.1 * f64::from(k).sin());
        phase += omega * (end - integrator.time());
        oscillator(omega).advance(&mut *integrator, end, |_, _| {}).unwrap();
        let x = integrator.state().to_vec();
        integrator.restart(end, &x);
    }
    assert!((integrator.state()[0] - f64::cos(phase)).abs() < 1e-11);
    assert_eq!(integrator.work().factorisations, 3);
}

#[test]
fn watched_steps_follow_an_oscillation_while_it_lasts() {
    let mut problem = Problem::affine([1.0, 0.0], [[-1.0, 100.0], [-100.0, -1.0]], [0.0; 2]);
    let mut integrator = problem.begin(&Options { watched: true, ..problem.options(Method::Exact, 1e-6, 1e4) });
    let check = |integrator: &mut dyn halfarrow_solve::ode::Integrator, start: f64| {
        assert!(start > 20.0 || 100.0 * (integrator.time() - start) < 1.6);
    };
    problem.advance(&mut *integrator, 1e4, check).unwrap();
    assert!(integrator.work().steps < 7000);
}

#[test]
fn unsuitable_problems_are_refused() {
    let refusal = |mut problem: Problem| {
        let options = problem.options(Method::Exact, 1e-6, 1.0);
        integrator(&mut problem, &options).err()
    };
    assert_eq!(refusal(robertson()), Some(Unsuitable::NotLinear));
    assert!(matches!(refusal(ladder(5000)), Some(Unsuitable::TooLarge { .. })));
}
