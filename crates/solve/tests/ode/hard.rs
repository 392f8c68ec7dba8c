//! Kinks, infinite slopes, edges of the domain and solutions that cease to exist.

use halfarrow_solve::ode::{Method, Options, StepError};

use crate::problems::*;

/// The stiff methods that can rest on a kink.
const ITERATING: [Method; 3] = [Method::Radau, Method::Bdf, Method::Auto];

fn signed_root(x: f64) -> f64 {
    x.abs().sqrt().copysign(x)
}

fn root_slope(x: f64) -> f64 {
    0.5 / x.abs().sqrt()
}

/// Two tanks joined by an orifice, the first fed by `inflow`.
fn two_tanks(levels: [f64; 2], inflow: f64) -> Problem {
    Problem::dense(
        levels,
        move |_, [a, b]| [inflow - signed_root(a - b), signed_root(a - b)],
        |_, [a, b]| ([[-1.0, 1.0], [1.0, -1.0]].map(|row| row.map(|sign| sign * root_slope(a - b))), [0.0; 2]),
    )
}

/// The solution of `x' = 1 - sqrt(x)` from zero, by bisection on `t = -2 (r + ln(1 - r))` with `r = sqrt(x)`.
fn filling(t: f64) -> f64 {
    let (mut low, mut high) = (0.0f64, 1.0);
    for _ in 0..60 {
        let r = 0.5 * (low + high);
        (low, high) = if -2.0 * (r + (-r).ln_1p()) < t { (r, high) } else { (low, r) };
    }
    low * low
}

#[test]
fn a_drained_tank_stays_empty_without_crawling() {
    for method in ITERATING {
        for (rtol, level) in [(1e-3, 4.0), (1e-6, 4.0), (1e-6, 0.37), (1e-9, 1.0), (1e-7, 900.0)] {
            let mut problem = Problem::scalar(level, |x| -signed_root(x), |x| -root_slope(x));
            let exact = |t: f64| (level.sqrt() - 0.5 * t).max(0.0).powi(2);
            let outcome = problem.errors(&problem.options(method, rtol, 1e4), 0, exact);
            assert!(outcome.error() < 5.0 * rtol * level, "{method:?} {rtol} {level}: {outcome:?}");
            assert!(outcome.work.steps < 600, "{method:?} {rtol} {level}: {outcome:?}");
        }
    }
}

#[test]
fn levelled_tanks_stay_level_without_crawling() {
    for method in ITERATING {
        for (rtol, level) in [(1e-3, 4.0), (1e-6, 4.0), (1e-6, 0.37), (1e-9, 1.0), (1e-7, 900.0)] {
            let mut problem = two_tanks([2.0 * level, level], 0.0);
            let exact = |t: f64| 1.5 * level + 0.5 * (level.sqrt() - t).max(0.0).powi(2);
            let outcome = problem.errors(&problem.options(method, rtol, 1e4), 0, exact);
            assert!(outcome.error() < 10.0 * rtol * level, "{method:?} {rtol} {level}: {outcome:?}");
            assert!(outcome.work.steps < 600, "{method:?} {rtol} {level}: {outcome:?}");
        }
    }
}

#[test]
fn an_infinite_slope_does_not_freeze_the_solution() {
    for method in ADAPTIVE {
        for rtol in [1e-3, 1e-6, 1e-9] {
            let mut problem = Problem::scalar(0.0, |x| 1.0 - x.sqrt(), |x| -root_slope(x));
            let outcome = problem.errors(&problem.options(method, rtol, 10.0), 0, filling);
            assert!(outcome.error() < 5.0 * rtol, "{method:?} {rtol}: {outcome:?}");
            // The difference of the levels obeys `d' = 1 - 2 sqrt(d)`.
            let mut problem = two_tanks([1.0, 1.0], 1.0);
            let exact = |t: f64| 1.0 + 0.5 * t + filling(4.0 * t) / 8.0;
            let outcome = problem.errors(&problem.options(method, rtol, 4.0), 0, exact);
            assert!(outcome.error() < 15.0 * rtol, "{method:?} {rtol}: {outcome:?}");
        }
    }
}

#[test]
fn a_long_step_from_before_a_restart_does_not_freeze_the_solution() {
    for method in ADAPTIVE {
        let mut resting = two_tanks([1.0, 1.0], 0.0);
        let (mut integrator, outcome) = resting.solve(&resting.options(method, 1e-6, 100.0));
        assert_eq!(outcome, Ok(()), "{method:?}");
        integrator.restart(100.0, &[1.0, 1.0]);
        two_tanks([1.0, 1.0], 1.0).advance(&mut *integrator, 101.0, |_, _| {}).unwrap();
        assert!((integrator.state()[0] - 1.5 - filling(4.0) / 8.0).abs() < 1e-5, "{method:?}");
    }
}

#[test]
fn a_state_is_released_when_a_stiff_stop_lets_go() {
    // `x' = -cos t`, but for a stop at zero that holds `x` until the force turns. A second state keeps steps busy.
    for method in ITERATING {
        let mut problem = Problem::dense(
            [0.0, 1.0],
            |t, [x, y]| [-t.cos() - 1e12 * x.min(0.0), -y * y],
            |t, [x, y]| ([[if x < 0.0 { -1e12 } else { 0.0 }, 0.0], [0.0, -2.0 * y]], [t.sin(), 0.0]),
        )
        .forced();
        let exact = |t: f64| if t < std::f64::consts::FRAC_PI_2 { 0.0 } else { 1.0 - t.sin() };
        let outcome = problem.errors(&problem.options(method, 1e-6, 4.0), 0, exact);
        assert!(outcome.error() < 1e-5 && outcome.work.steps < 500, "{method:?}: {outcome:?}");
    }
}

#[test]
fn kinks_cost_little_accuracy() {
    for method in ADAPTIVE {
        for rtol in [1e-4, 1e-6, 1e-8] {
            let mut problem = Problem::scalar(3.0, |x| -x.min(1.0), |x| if x < 1.0 { -1.0 } else { 0.0 });
            let exact = |t: f64| if t < 2.0 { 3.0 - t } else { (2.0 - t).exp() };
            let outcome = problem.errors(&problem.options(method, rtol, 5.0), 0, exact);
            assert!(outcome.error() < 30.0 * rtol, "{method:?} {rtol}: {outcome:?}");
        }
    }
}

#[test]
fn trial_points_outside_the_domain_shorten_the_step() {
    for method in ADAPTIVE {
        let mut problem = Problem::scalar(1.0, |x| if x < 0.0 { f64::NAN } else { -x }, |_| -1.0);
        let outcome = problem.errors(&problem.options(method, 1e-4, 200.0), 0, |t| (-t).exp());
        assert!(outcome.error() < 3e-4 && outcome.work.steps < 3000, "{method:?}: {outcome:?}");
    }
}

#[test]
fn leaving_the_domain_is_reported_at_its_edge() {
    for method in ADAPTIVE {
        for (start, speed) in [(0.0, 1.0), (1.0 - 1e-9, 1e-6)] {
            let mut problem = Problem::scalar(start, move |x| if x > 1.0 { f64::NAN } else { speed }, |_| 0.0);
            let (integrator, outcome) = problem.solve(&problem.options(method, 1e-6, 5.0));
            assert_eq!(outcome, Err(StepError::Undefined), "{method:?} {speed}");
            assert!((integrator.time() * speed / (1.0 - start) - 1.0).abs() < 1e-3, "{method:?} {speed}");
            assert!(integrator.work().steps < 20_000, "{method:?} {speed}: {:?}", integrator.work());
        }
    }
}

#[test]
fn a_pole_ends_the_run_and_names_its_state() {
    for method in ADAPTIVE {
        let jacobian = |_, [_, x]: [f64; 2]| ([[-1.0, 0.0], [0.0, 2.0 * x]], [0.0; 2]);
        let mut problem = Problem::dense([1.0, 1.0], |_, [y, x]| [-y, x * x], jacobian);
        let (integrator, outcome) = problem.solve(&problem.options(method, 1e-6, 10.0));
        assert!(matches!(outcome, Err(StepError::TooSmall { state: 1, .. })), "{method:?}: {outcome:?}");
        assert!((integrator.time() - 1.0).abs() < 1e-4 && integrator.work().steps < 3000, "{method:?}");
    }
}

#[test]
fn overflow_is_an_error() {
    for method in ADAPTIVE.into_iter().chain([Method::Exact]) {
        let mut problem = Problem::affine([1.0], [[1.0]], [0.0]);
        let (integrator, outcome) = problem.solve(&problem.options(method, 1e-4, 1e5));
        assert!(outcome.is_err() && (690.0..711.0).contains(&integrator.time()), "{method:?} at {}", integrator.time());
    }
}

#[test]
fn a_transient_below_the_resolution_of_time_is_passed_over() {
    for method in [Method::Auto, Method::Rosenbrock, Method::Radau] {
        let mut problem = Problem::scalar(0.0, |x| 1e18 * (1.0 - x), |_| -1e18);
        let mut integrator = problem.begin(&problem.options(method, 1e-6, 2e9));
        integrator.restart(1e9, &[0.0]);
        assert_eq!(problem.advance(&mut *integrator, 2e9, |_, _| {}), Ok(()), "{method:?}");
        assert!((integrator.state()[0] - 1.0).abs() < 1e-6, "{method:?}");
    }
}

#[test]
fn senseless_options_neither_panic_nor_hang() {
    for method in ADAPTIVE.into_iter().chain([Method::Exact]) {
        for value in [0.0, -1.0, f64::NAN] {
            let mut problem = Problem::affine([1.0], [[-1.0]], [0.0]);
            let options = Options { atol: vec![value], interval: value, ..problem.options(method, value, 1.0) };
            let outcome = problem.errors(&options, 0, |t| (-t).exp());
            assert!(outcome.error() < 1e-10, "{method:?} {value}: {outcome:?}");
        }
    }
}

#[test]
fn levelled_tanks_stay_level_while_other_states_move() {
    for method in ITERATING {
        for rtol in [1e-3, 1e-5, 1e-7, 1e-9] {
            let mut problem = Problem::dense(
                [8.0, 4.0, 1.0, 1.0, 0.0],
                |_, [a, b, c, u, v]| {
                    let (first, second) = (signed_root(a - b), signed_root(b - c));
                    [-first, 0.3 * (first - second), second, 0.01 * v, -0.01 * u]
                },
                |_, [a, b, c, ..]| {
                    let [g, h] = [a - b, b - c].map(|drop| root_slope(drop).min(1e50));
                    let mut matrix = [[0.0; 5]; 5];
                    matrix[0][..2].copy_from_slice(&[-g, g]);
                    matrix[1][..3].copy_from_slice(&[0.3 * g, -0.3 * (g + h), 0.3 * h]);
                    matrix[2][1..3].copy_from_slice(&[h, -h]);
                    (matrix[3][4], matrix[4][3]) = (0.01, -0.01);
                    (matrix, [0.0; 5])
                },
            );
            let level = (8.0 + 4.0 / 0.3 + 1.0) / (2.0 + 1.0 / 0.3);
            let mut integrator = problem.begin(&problem.options(method, rtol, 1e4));
            let outcome = problem.advance(&mut *integrator, 1e4, |integrator, start| {
                let error = (integrator.state()[0] / level - 1.0).abs();
                assert!(start < 20.0 || error < 10.0 * rtol, "{method:?} {rtol}: {error} at {start}");
            });
            assert!(outcome.is_ok() && integrator.work().steps < 10_000, "{method:?} {rtol}");
        }
    }
}

#[test]
fn a_brief_release_from_a_stiff_stop_is_not_stepped_over() {
    // The stop lets go for a tenth of each period; `y` sums what `x` does meanwhile.
    let (level, period) = (0.95, std::f64::consts::TAU);
    let half_width = f64::acos(level);
    let height = |t: f64| t.sin() + half_width.sin() - level * (t + half_width);
    let area: f64 = (0..100_000).map(|k| height(-half_width + 2e-5 * (f64::from(k) + 0.5)).max(0.0) * 2e-5).sum();
    for method in ITERATING {
        let mut problem = Problem::dense(
            [0.0, 0.0],
            move |t, [x, _]| [-t.cos() - level - 1e12 * x.min(0.0), x],
            |t, [x, _]| ([[if x < 0.0 { -1e12 } else { 0.0 }, 0.0], [1.0, 0.0]], [t.sin(), 0.0]),
        )
        .forced();
        let options = Options { interval: 0.6, ..problem.options(method, 1e-6, 20.0 * period) };
        let (integrator, outcome) = problem.solve(&options);
        assert_eq!(outcome, Ok(()));
        assert!((integrator.state()[1] / (20.0 * area) - 1.0).abs() < 1e-4, "{method:?}: {:?}", integrator.state());
    }
}

#[test]
fn friction_far_narrower_than_the_tolerance_sticks() {
    // Each half swing loses 2 of its amplitude, so the mass stops at -0.5.
    for rtol in [1e-3, 1e-4, 1e-6] {
        let grip = |v: f64| (1e7 * v).tanh();
        let mut problem = Problem::dense(
            [10.5, 0.0],
            move |_, [x, v]| [v, -x - grip(v)],
            move |_, [_, v]| ([[0.0, 1.0], [-1.0, -1e7 * (1.0 - grip(v).powi(2))]], [0.0; 2]),
        );
        let (integrator, outcome) = problem.solve(&problem.options(Method::Auto, rtol, 30.0));
        assert!(outcome.is_ok() && integrator.work().steps < 2000, "{rtol}: {:?}", integrator.work());
        assert!((integrator.state()[0] + 0.5).abs() < 20.0 * rtol, "{rtol}: {:?}", integrator.state());
    }
}
