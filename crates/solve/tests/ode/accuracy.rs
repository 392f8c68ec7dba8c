//! The adaptive methods keep their tolerance, at any scale and however the driver limits and restarts them.

use halfarrow_solve::ode::{Method, Options};

use crate::problems::*;

#[test]
fn global_error_is_about_the_tolerance() {
    for method in ADAPTIVE {
        for rtol in [1e-3, 1e-6, 1e-9] {
            let mut problem = manufactured();
            let outcome = problem.errors(&problem.options(method, rtol, 10.0), 0, |t| 2.0 + t.sin());
            assert!(outcome.error() < 3.0 * 3.0 * rtol, "{method:?} {rtol}: {outcome:?}");
            let mut problem = oscillator(1.0);
            let outcome = problem.errors(&problem.options(method, rtol, 20.0), 0, f64::cos);
            assert!(outcome.error() < 8.0 * rtol, "{method:?} {rtol}: {outcome:?}");
        }
    }
}

#[test]
fn stiff_states_that_follow_a_forcing_interpolate_well() {
    for method in STIFF {
        for (rate, rtol) in [(1e2, 1e-6), (1e4, 1e-9), (1e6, 1e-4), (1e6, 1e-9), (1e12, 1e-6), (1e4, 1e-12)] {
            let mut problem = prothero_robinson(rate);
            let outcome = problem.errors(&problem.options(method, rtol, 30.0), 0, f64::sin);
            assert!(outcome.error() < 3.0 * rtol, "{method:?} {rate} {rtol}: {outcome:?}");
            assert!((outcome.work.steps as f64) < 100.0 * rtol.powf(-0.25), "{method:?} {rate} {rtol}: {outcome:?}");
        }
    }
}

/// Reference: Test Set for IVP Solvers (Bari), rescaled in time.
#[test]
fn stiff_van_der_pol() {
    for method in STIFF {
        let mut problem = van_der_pol(1000.0);
        let (integrator, outcome) = problem.solve(&problem.options(method, 1e-9, 2000.0));
        assert_eq!(outcome, Ok(()));
        assert!((integrator.state()[0] / 1.706167732170483 - 1.0).abs() < 1e-7, "{method:?}");
        assert!((integrator.state()[1] / -0.892809701024795e-3 - 1.0).abs() < 1e-7, "{method:?}");
        assert!(integrator.work().steps < 20_000, "{method:?}: {:?}", integrator.work());
    }
}

/// Reference: Test Set for IVP Solvers (Bari).
#[test]
fn robertson_over_eleven_decades() {
    for method in STIFF {
        let mut problem = robertson();
        let options = Options { atol: vec![1e-20; 3], ..problem.options(method, 1e-7, 1e11) };
        let (integrator, outcome) = problem.solve(&options);
        assert_eq!(outcome, Ok(()));
        for (x, expected) in
            integrator.state().iter().zip([2.083340149701255e-8, 8.333360770334713e-14, 0.999999979166505])
        {
            assert!((x / expected - 1.0).abs() < 5e-6, "{method:?}: {x} for {expected}");
        }
        assert!(integrator.work().steps < 3000, "{method:?}: {:?}", integrator.work());
    }
}

#[test]
fn quiet_states_do_not_dilute_the_error() {
    let n = 3000;
    for method in ADAPTIVE {
        let mut problem = Problem::sparse(
            vec![1.0; n],
            |i| vec![i],
            |_, x, dx| {
                dx.fill(0.0);
                dx[77] = -x[77] * x[77];
            },
            |_, x, values, _| {
                values.fill(0.0);
                values[77] = -2.0 * x[77];
            },
        );
        let outcome = problem.errors(&problem.options(method, 1e-6, 10.0), 77, |t| 1.0 / (1.0 + t));
        assert!(outcome.error() < 2e-6, "{method:?}: {outcome:?}");
    }
}

#[test]
fn the_scale_of_time_does_not_matter() {
    for method in ADAPTIVE.into_iter().chain([Method::Exact]) {
        let [reference, others @ ..] = [1.0, 1e-12, 1e9].map(|scale| {
            let mut problem = oscillator(1.0 / scale);
            problem.errors(&problem.options(method, 1e-6, 10.0 * scale), 0, |t| (t / scale).cos())
        });
        for outcome in others {
            assert!(outcome.error() < 5e-6, "{method:?}: {outcome:?}");
            assert!(outcome.work.steps.abs_diff(reference.work.steps) <= reference.work.steps / 5, "{method:?}");
        }
    }
}

#[test]
fn near_limits_cost_a_step_or_two_and_no_accuracy() {
    for method in ADAPTIVE {
        for gap in [4e-16, 1e-9, 1e-5, 1e-3] {
            let mut problem = manufactured();
            let options = problem.options(method, 1e-8, 10.0);
            let free_steps = problem.solve(&options).0.work().steps;
            let (mut integrator, mut x) = (problem.begin(&options), [0.0; 2]);
            for limit in (1..=10).flat_map(|k| [k as f64, k as f64 * (1.0 + gap)]) {
                let check = |integrator: &mut dyn halfarrow_solve::ode::Integrator, start: f64| {
                    let t = 0.5 * (start + integrator.time());
                    integrator.interpolate(t, None, &mut x);
                    assert!((x[0] - 2.0 - t.sin()).abs() < 1e-7, "{method:?} {gap} at {t}");
                };
                problem.advance(&mut *integrator, limit, check).unwrap();
            }
            let steps = integrator.work().steps;
            assert!(steps <= free_steps + 60, "{method:?} {gap}: {steps} for {free_steps}");
        }
    }
}

#[test]
fn restarts_keep_the_step() {
    for method in [Method::Auto, Method::Rk, Method::Rosenbrock, Method::Radau] {
        let mut problem = manufactured();
        let mut integrator = problem.begin(&problem.options(method, 1e-6, 10.0));
        for k in 1..=500 {
            let t = 0.02 * k as f64;
            problem.advance(&mut *integrator, t, |_, _| {}).unwrap();
            let x = integrator.state().to_vec();
            integrator.restart(t, &x);
        }
        assert!((integrator.state()[0] - 2.0 - 10f64.sin()).abs() < 1e-6, "{method:?}");
        assert!(integrator.work().steps < 510, "{method:?}: {:?}", integrator.work());
    }
}

#[test]
fn a_smooth_pulse_after_a_long_rest_is_seen() {
    for method in ADAPTIVE.into_iter().chain([Method::Exact]) {
        let jacobian = |t: f64, _| ([[0.0]], [-800.0 * (t - 7.3) * pulse(t - 7.0)]);
        let mut problem = Problem::dense([0.0], |t, _| [pulse(t - 7.0)], jacobian).linear().forced();
        let (integrator, _) = problem.solve(&Options { interval: 0.02, ..problem.options(method, 1e-6, 10.0) });
        assert!((integrator.state()[0] - 0.05 * std::f64::consts::PI.sqrt()).abs() < 1e-6, "{method:?}");
    }
}

#[test]
fn no_states() {
    let fixed = [Method::Euler, Method::Rk4, Method::Implicit, Method::ImplicitLinear];
    for method in ADAPTIVE.into_iter().chain([Method::Exact]).chain(fixed) {
        let mut problem = Problem::affine([], [], []);
        let (mut integrator, outcome) = problem.solve(&problem.options(method, 1e-6, 1.0));
        integrator.interpolate(0.999, None, &mut []);
        assert_eq!((outcome, integrator.work().steps), (Ok(()), if fixed.contains(&method) { 100 } else { 1 }));
    }
}
