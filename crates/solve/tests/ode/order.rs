//! The order of convergence of each method and of its interpolant, with and without extra unknowns.

use halfarrow_solve::ode::{Method, Options};

use crate::problems::*;

fn both_forms(problem: impl Fn() -> Problem) -> [Problem; 2] {
    [problem(), problem().with_extra_unknowns()]
}

/// Checks that the errors of a single step, at its end and inside, fall at least as the given powers of its length.
#[track_caller]
fn check_local_order(method: Method, mut problem: Problem, exact: fn(f64) -> f64, h: f64, powers: [f64; 2]) {
    let mut errors = |h: f64| {
        // Tolerances so loose that the first step goes all the way.
        let options = Options { atol: vec![1e12; problem.start.len()], ..problem.options(method, 0.1, 1e4) };
        let options = Options { fixed_step: h, interval: 1.0, ..options };
        let (mut integrator, mut x) = (problem.begin(&options), problem.start.clone());
        problem.advance(&mut *integrator, h, |_, _| {}).unwrap();
        assert_eq!(integrator.work().steps, 1);
        integrator.interpolate(0.35 * h, None, &mut x);
        [integrator.state()[0] - exact(h), x[0] - exact(0.35 * h)]
    };
    let (long, short) = (errors(h), errors(0.5 * h));
    for i in 0..2 {
        let power = (long[i] / short[i]).abs().log2();
        assert!(power.is_finite() && power > powers[i] - 0.3, "{method:?}: power {power} from {long:?} to {short:?}");
    }
}

/// `x' = -x + exp(2 t)`.
fn forced_lag() -> Problem {
    let jacobian = |t: f64, _| ([[-1.0]], [2.0 * (2.0 * t).exp()]);
    Problem::dense([1.0], |t, [x]| [(2.0 * t).exp() - x], jacobian).linear().forced()
}

fn forced_lag_solution(t: f64) -> f64 {
    ((2.0 * t).exp() + 2.0 * (-t).exp()) / 3.0
}

#[test]
fn one_step_on_a_nonlinear_problem() {
    let orders = [
        (Method::Rk, [6.0, 5.0]),
        (Method::Rosenbrock, [6.0, 5.0]),
        (Method::Rk4, [5.0, 4.0]),
        (Method::Euler, [2.0, 2.0]),
        (Method::Implicit, [2.0, 2.0]),
        (Method::ImplicitLinear, [2.0, 2.0]),
    ];
    // `x' = (1 + t) x²`.
    let riccati =
        || Problem::dense([1.0], |t, [x]| [(1.0 + t) * x * x], |t, [x]| ([[2.0 * (1.0 + t) * x]], [x * x])).forced();
    for (method, powers) in orders {
        for problem in both_forms(riccati) {
            check_local_order(
                method,
                problem,
                |t| 1.0 / (1.0 - t - 0.5 * t * t),
                if method == Method::Rk4 { 0.005 } else { 0.04 },
                powers,
            );
        }
    }
}

#[test]
fn one_radau_step() {
    for problem in both_forms(forced_lag) {
        check_local_order(Method::Radau, problem, forced_lag_solution, 0.05, [6.0, 5.0]);
    }
}

#[test]
fn one_exact_step_under_a_forcing() {
    for problem in both_forms(forced_lag) {
        check_local_order(Method::Exact, problem, forced_lag_solution, 0.25, [7.0, 7.0]);
    }
}

#[test]
fn adaptive_runs_converge_at_their_order() {
    for (method, order) in [(Method::Rk, 5.0), (Method::Rosenbrock, 5.0), (Method::Radau, 5.0), (Method::Bdf, 5.0)] {
        for mut problem in both_forms(manufactured) {
            let [loose, tight] =
                [1e-7, 1e-11].map(|rtol| problem.errors(&problem.options(method, rtol, 10.0), 0, |t| 2.0 + t.sin()));
            let refinement = (tight.work.steps as f64 / loose.work.steps as f64).ln();
            for ratio in [loose.at_ends / tight.at_ends, loose.inside / tight.inside] {
                assert!(ratio.ln() / refinement > order - 0.7, "{method:?}: {loose:?} {tight:?}");
            }
        }
    }
}

#[test]
fn fixed_runs_converge_at_their_order() {
    for (method, order) in
        [(Method::Euler, 1.0), (Method::Rk4, 4.0), (Method::Implicit, 1.0), (Method::ImplicitLinear, 1.0)]
    {
        for mut problem in both_forms(manufactured) {
            let [long, short] = [0.01, 0.005].map(|fixed_step| {
                problem.errors(&Options { fixed_step, ..problem.options(method, 1e-6, 2.0) }, 0, |t| 2.0 + t.sin())
            });
            for ratio in [long.at_ends / short.at_ends, long.inside / short.inside] {
                assert!((ratio.log2() - order).abs() < 0.2, "{method:?}: {long:?} {short:?}");
            }
        }
    }
}
