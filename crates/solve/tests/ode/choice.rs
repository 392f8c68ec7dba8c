//! `Auto` ends up on a method that suits the problem, and wastes little on the way.

use halfarrow_solve::ode::{Integrator, Method, Options};

use crate::problems::*;

/// The integrator at the end, and the methods in turn with their counts of steps.
fn run(problem: &mut Problem, options: &Options) -> (Box<dyn Integrator>, Vec<(Method, u64)>) {
    let (mut integrator, mut turns) = (problem.begin(options), Vec::new());
    let count = |integrator: &mut dyn Integrator, _| match turns.last_mut() {
        Some((method, steps)) if *method == integrator.method() => *steps += 1,
        _ => turns.push((integrator.method(), 1)),
    };
    problem.advance(&mut *integrator, options.span, count).unwrap();
    (integrator, turns)
}

fn turns(mut problem: Problem, span: f64) -> Vec<(Method, u64)> {
    let options = problem.options(Method::Auto, 1e-6, span);
    run(&mut problem, &options).1
}

#[test]
fn small_linear_problems_are_stepped_exactly_and_followed_if_watched() {
    assert_eq!(turns(oscillator(1.0), 100.0), [(Method::Exact, 20)]);
    let mut problem = oscillator(1.0);
    let options = Options { watched: true, ..problem.options(Method::Auto, 1e-6, 100.0) };
    assert!(matches!(run(&mut problem, &options).1[..], [(Method::Exact, 100..200)]));
}

#[test]
fn a_problem_that_is_not_stiff_stays_explicit() {
    assert!(matches!(turns(van_der_pol(1.0), 200.0)[..], [(Method::Rk, _)]));
}

#[test]
fn stiffness_is_noticed_soon() {
    let turns = turns(robertson(), 4000.0);
    assert!(matches!(turns[..], [(Method::Rk, ..40), (Method::Radau, ..200)]), "{turns:?}");
}

#[test]
fn explicit_steps_return_when_the_stiffness_has_gone() {
    let mut problem = Problem::dense(
        [0.0],
        |t, [x]| [-1e6 * (-t).exp() * (x - t.sin()) + t.cos()],
        |t, [x]| ([[-1e6 * (-t).exp()]], [1e6 * (-t).exp() * (x - t.sin() + t.cos()) - t.sin()]),
    )
    .forced();
    let options = problem.options(Method::Auto, 1e-6, 200.0);
    let (integrator, turns) = run(&mut problem, &options);
    assert!(matches!(turns[..], [(Method::Rk, _), (Method::Radau, _), (Method::Rk, _)]), "{turns:?}");
    assert!((integrator.state()[0] - 200f64.sin()).abs() < 1e-5);
}

#[test]
fn a_long_ladder_goes_to_bdf_with_one_jacobian() {
    let mut problem = ladder(2000);
    let options = problem.options(Method::Auto, 1e-6, 0.5);
    let (integrator, turns) = run(&mut problem, &options);
    assert!(matches!(turns[..], [(Method::Bdf, ..1000)]), "{turns:?}");
    assert!((integrator.state()[1999] - ladder_tip(2000, 0.5)).abs() < 3e-6);
    assert_eq!(integrator.work().jacobians, 1);
}

#[test]
fn a_lossless_line_is_not_left_to_crawl() {
    let mut problem = line(2000);
    let options = problem.options(Method::Auto, 1e-4, 1.3);
    let (integrator, turns) = run(&mut problem, &options);
    // The pulse's peak arrives, and the load takes 4/3 of it.
    assert!((integrator.state()[3999] - 4.0 / 3.0).abs() < 1e-3, "{turns:?}");
    assert!(integrator.work().steps < 900, "{turns:?}");
}

#[test]
fn frequent_restarts_of_a_large_problem_keep_the_step_and_the_factors() {
    let mut problem = ladder(500);
    let mut integrator = problem.begin(&problem.options(Method::Auto, 1e-6, 1.0));
    for k in 1..=256 {
        let t = f64::from(k) / 256.0;
        problem.advance(&mut *integrator, t, |_, _| {}).unwrap();
        let x = integrator.state().to_vec();
        integrator.restart(t, &x);
    }
    assert!((integrator.state()[499] - ladder_tip(500, 1.0)).abs() < 2e-6);
    assert!(integrator.work().steps < 1000 && integrator.work().factorisations < 200, "{:?}", integrator.work());
}

#[test]
fn a_linear_problem_of_middle_size_turns_exact_once_that_pays() {
    let mut problem = line(25);
    (problem.is_autonomous, problem.start[20]) = (true, 1.0);
    let options = problem.options(Method::Auto, 1e-6, 1000.0);
    let mut integrator = problem.begin(&options);
    // The pulse is over by then, so the problem is truly autonomous.
    integrator.restart(2.0, &problem.start.clone());
    problem.advance(&mut *integrator, 1000.0, |_, _| {}).unwrap();
    assert!(integrator.method() == Method::Exact && integrator.work().steps < 400, "{:?}", integrator.work());
}
