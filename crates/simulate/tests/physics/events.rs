//! Events from comparisons and sources, and what ends a run.

use std::f64::consts::PI;

use super::*;

#[test]
fn a_row_at_an_event_shows_the_value_after_it() {
    let model = "output late = time > 0.3, early = time <= 0.3, wave = pulse(0.2, 0.5), stair = floor(time / 0.1)";
    let settings = Settings { interval: 0.1, ..settings(0.7) };
    for method in [Method::Auto, Method::Euler, Method::Exact] {
        check_with(model, ["late", "early", "wave", "stair"], &Settings { method, ..settings.clone() }, 0.0, |t| {
            let k = (t * 10.0).round();
            [step(k, 3.0), 1.0 - step(k, 3.0), 1.0 - k % 2.0, k]
        });
    }
}

#[test]
fn a_crossing_that_is_undone_within_a_step_is_found() {
    let model = "0:v -> C:c(1, e0 = -1), I:l(1); output above = integral(c.e > 0.9999)";
    let width = 2.0 * 0.9999f64.acos();
    let settings = Settings { rtol: 1e-11, ..settings(32.0 * PI) };
    check_with(model, ["above"], &settings, 1e-5, |t| [width * (t / (2.0 * PI)).round()]);
}

#[test]
fn a_guard_is_followed_while_the_states_allow_huge_steps() {
    let model = "var angle; der(angle) = 100; output on = integral(sin(angle) > 0.5)";
    check(model, ["on"], 3.2 * PI, |t| [t / 3.0]);
}

#[test]
fn a_sawtooth_of_a_state_integrates_exactly() {
    check("var x; der(x) = -2; output area = integral(mod(x, 1))", ["area"], 8.0, |t| [t / 2.0]);
}

#[test]
fn a_branch_is_not_evaluated_outside_its_domain() {
    let model = "var x; der(x) = -1; initial x = 1; output area = integral(if x > 0 then sqrt(x) else 0)";
    check(model, ["area"], 2.0, |t| [2.0 / 3.0 * (1.0 - (1.0 - t).max(0.0).powf(1.5))]);
    check("output y = if time < 1 then (if log(1 - time) < -1 then 2 else 1) else 0", ["y"], 2.0, |t| {
        [1.0 + step(t, 1.0 - (-1f64).exp()) - 2.0 * step(t, 1.0)]
    });
}

#[test]
fn a_smooth_narrow_bump_is_not_stepped_over() {
    check("Sf:kick(exp(-((time - 703) / 1e-3)^2)) -> C:c(1e-3)", ["c.e"], 1000.0, |t| [PI.sqrt() * step(t, 703.0)]);
    check("Sf:kick(max(0, 1 - 1e3 * abs(time - 703))) -> C:c(1e-3)", ["c.e"], 1000.0, |t| [step(t, 703.0)]);
}

#[test]
fn discrete_values_may_be_tested_for_equality() {
    check("var gear = floor(time); output y = integral(gear == 1)", ["y"], 4.0, |t| [(t - 1.0).clamp(0.0, 1.0)]);
    check_fails("var x; der(x) = 1; output y = x == 1", &["y"], &["`y`", "continuous"]);
}

#[test]
fn stop_when_ends_with_a_row_at_that_time() {
    let (record, outcome) =
        simulate("Se:g(-2) -> I:ball(1); stop when integral(ball.f) < -2", &["ball.f"], &settings(10.0));
    let (time, values) = record.rows.last().unwrap();
    assert!(matches!(outcome.ending, Ending::Stopped));
    assert!((time - 2f64.sqrt()).abs() < 1e-8 && (values[0] + 8f64.sqrt()).abs() < 1e-8);
}

#[test]
fn a_failed_assertion_keeps_the_rows_and_gives_the_time() {
    let model = "Sf:tap(1) -> C:tank(1); assert tank.q < 3.25, \"the tank overflows\"";
    assert_eq!(check_fails(model, &["tank.q"], &["3.25", "the tank overflows"]).rows.len(), 4);
}

#[test]
fn chattering_and_accumulating_events_end_the_run() {
    check_fails("output y = sign(sin(1 / (2 - time)))", &["y"], &["`y`", "Zeno", "time 1.99999"]);
    check_fails("output y = pulse(1e-12, 0.5)", &["y"], &["`y`", "chatter"]);
    check_fails("var y = if y > 0 then -1 else 1", &["y"], &["`y`", "never settle"]);
}
