//! The fixed-step methods follow their recurrences, keep to their grid, and refuse to be unstable.

use halfarrow_solve::ode::{Method, Options, StepError};

use crate::problems::*;

fn run(mut problem: Problem, method: Method, fixed_step: f64, span: f64) -> Result<f64, StepError> {
    let (integrator, outcome) = problem.solve(&Options { fixed_step, ..problem.options(method, 1e-6, span) });
    outcome.map(|()| integrator.state()[0])
}

#[test]
fn implicit_steps_follow_their_recurrences() {
    for method in [Method::Implicit, Method::ImplicitLinear] {
        let slope = |x: f64| if method == Method::Implicit { -3.0 * x * x } else { -12.0 };
        let expected = (0..4).fold(2.0, |x: f64, _| x - 0.25 * x.powi(3) / (1.0 - 0.25 * slope(x)));
        let problem = Problem::scalar(2.0, |x| -x.powi(3), |x| -3.0 * x * x);
        assert!((run(problem, method, 0.25, 1.0).unwrap() - expected).abs() < 1e-14, "{method:?}");
    }
}

#[test]
fn steps_end_on_multiples_and_return_to_them_after_a_cut() {
    for method in [Method::Euler, Method::Rk4, Method::Implicit, Method::ImplicitLinear] {
        let mut problem = Problem::affine([1.0], [[-1.0]], [0.0]);
        let mut integrator = problem.begin(&Options { fixed_step: 0.1, ..problem.options(method, 1e-6, 1000.0) });
        let mut ends = Vec::new();
        for limit in [0.3, 0.35, 0.6, 0.7, 1000.0] {
            problem.advance(&mut *integrator, limit, |integrator, _| ends.push(integrator.time())).unwrap();
        }
        assert_eq!(ends[..8], [0.1, 0.2, 0.3, 0.35, 0.4, 0.5, 0.6, 0.7]);
        assert!(ends[8..].iter().copied().eq((8..=10_000).map(|k| f64::from(k) * 0.1)), "{method:?}");
    }
}

#[test]
fn unstable_steps_diverge_long_before_overflow() {
    let stiff = || Problem::affine([0.0, 0.0], [[-1.0, 1.0], [0.0, -1000.0]], [0.0, 1000.0]);
    for (method, stable, unstable) in [(Method::Euler, 0.00199, 0.00202), (Method::Rk4, 0.00278, 0.0028)] {
        assert!((run(stiff(), method, stable, 1.0).unwrap() - 0.632).abs() < 0.002);
        assert_eq!(run(stiff(), method, unstable, 1.0), Err(StepError::Diverged { state: 1 }));
        assert!(matches!(run(stiff(), method, 0.1, 0.5), Err(StepError::Diverged { .. })));
        assert!(matches!(run(ladder(50), method, 3e-4, 0.1), Err(StepError::Diverged { .. })));
    }
    assert!(matches!(run(oscillator(1.0), Method::Euler, 0.1, 100.0), Err(StepError::Diverged { .. })));
    assert!(matches!(run(oscillator(1.0), Method::Rk4, 2.9, 100.0), Err(StepError::Diverged { .. })));
}

#[test]
fn an_unstable_step_is_blamed_for_the_overflow_that_it_causes() {
    for method in [Method::Euler, Method::Rk4] {
        let cubic = Problem::scalar(2.0, |x| -x.powi(3), |_| unreachable!());
        assert_eq!(run(cubic, method, 1.0, 20.0), Err(StepError::Diverged { state: 0 }));
        let tank = Problem::scalar(1.0, |x| -1.0 - x.sqrt(), |_| unreachable!());
        assert_eq!(run(tank, method, 0.01, 20.0), Err(StepError::Undefined));
    }
}

#[test]
fn real_growth_is_not_divergence() {
    for method in [Method::Euler, Method::Rk4] {
        assert!(run(Problem::affine([1.0], [[1.0]], [0.0]), method, 0.1, 100.0).unwrap() > 1e40);
        assert!(run(Problem::affine([1.0, 0.0], [[1.0, 5.0], [-5.0, 1.0]], [0.0; 2]), method, 1e-3, 30.0).is_ok());
        assert!(run(van_der_pol(5.0), method, 0.01, 200.0).is_ok());
        assert!(run(oscillator(1.0), method, 0.001, 100.0).is_ok());
        let resonance = Problem::dense([0.0; 2], |t, [x, v]| [v, t.sin() - x], |_, _| unreachable!()).forced();
        assert!(run(resonance, method, 0.002, 100.0).is_ok());
        let tank = Problem::scalar(4.0, |x| -x.abs().sqrt().copysign(x), |_| unreachable!());
        assert!(run(tank, method, 0.01, 10.0).unwrap().abs() < 1e-3);
    }
}

#[test]
fn impossible_steps_are_errors() {
    let growth = || Problem::affine([1.0], [[2.0]], [0.0]);
    assert_eq!(run(growth(), Method::Implicit, 0.5, 1.0), Err(StepError::Singular));
    assert!(run(growth(), Method::Euler, 0.5, 1e4).is_err());
    for step in [0.0, -1.0, 1e-200, f64::NAN] {
        assert!(matches!(run(growth(), Method::Rk4, step, 1.0), Err(StepError::TooSmall { .. })));
    }
}
