//! The rules at an instant.

use crate::bench::{Bench, flatten};

/// Gives `x` each value in turn, a second apart, and expects a situation and a value of `n` after each.
#[track_caller]
fn check(model: &str, script: &[(f64, &str, f64)]) {
    let flat = flatten(&format!("input x\ndiscrete n\n{model}"));
    let mut bench = Bench::started(&flat);
    for (second, &(x, situation, n)) in (1..).zip(script) {
        bench.at(f64::from(second), &[("x", x)]).unwrap();
        assert_eq!((&*bench.situation(), bench.get("n")), (situation, n), "at second {second}");
    }
}

/// The run fails when `x` becomes 1, at time 2.5.
#[track_caller]
fn check_failure(model: &str, words: &[&str]) {
    let flat = flatten(&format!("input x\ndiscrete n\n{model}"));
    let message = Bench::started(&flat).at(2.5, &[("x", 1.0)]).unwrap_err();
    assert!(words.iter().chain(&["time 2.5"]).all(|word| message.contains(word)), "{message}");
}

#[test]
fn a_when_fires_on_turning_true_but_not_at_the_start() {
    check("when x < 1 { n := n + 1 }", &[(0.0, "", 0.0), (2.0, "", 0.0), (0.0, "", 1.0), (-1.0, "", 1.0)]);
}

#[test]
fn every_ticks_at_the_start_and_once_a_period() {
    check("when every(2) { n := n + 1 }", &[(0.0, "", 1.0), (0.0, "", 2.0), (0.0, "", 2.0), (0.0, "", 3.0)]);
}

#[test]
fn actions_read_the_values_from_before_the_round() {
    let flat = flatten("input x\ndiscrete a = 1, b = 2\nwhen x > 0 { a := b }\nwhen x > 0 { b := a }");
    let mut bench = Bench::started(&flat);
    bench.at(1.0, &[("x", 1.0)]).unwrap();
    assert_eq!([bench.get("a"), bench.get("b")], [2.0, 1.0]);
}

#[test]
fn a_junction_remembers_between_its_guards() {
    let flat = flatten("input x\nSe:e(1) -> 1:j(on_when = x < 1, off_when = x > 2, initially = false) -> R:r(1)");
    let mut bench = Bench::started(&flat);
    for (x, on) in [(1.5, 1.0), (3.0, 0.0), (1.5, 0.0), (0.0, 1.0)] {
        bench.at(1.0, &[("x", x)]).unwrap();
        assert_eq!(bench.get("j"), on);
    }
}

#[test]
fn a_transient_step_runs_its_actions_but_no_when_sees_it() {
    let chart = "grafcet g {
      initial step a; step b { on entry { n := n + 1 }; on exit { n := 10 * n } }; step c
      a -> b when x > 0; b -> c when x > 1 }
      when g.b { n := n + 100 }";
    check(chart, &[(2.0, "c", 10.0)]);
    check(chart, &[(1.0, "b", 101.0), (2.0, "c", 1010.0)]);
}

#[test]
fn a_step_that_is_left_and_entered_just_stays_active() {
    let chart = "grafcet g {
      initial step a; initial step b { on entry { n := n + 1 } }; step c
      a -> b when x > 0; b -> c when a and x > 0 }";
    check(chart, &[(1.0, "b c", 1.0)]);
}

#[test]
fn a_loop_on_one_step_restarts_it() {
    let chart = "grafcet g { initial step a { on entry { n := n + 1 } }; a -> a when a.time >= 2 }";
    check(chart, &[(0.0, "a", 1.0), (0.0, "a", 2.0), (0.0, "a", 2.0), (0.0, "a", 3.0)]);
}

#[test]
fn a_timer_starts_afresh_when_its_step_comes_round_in_one_instant() {
    let chart = "grafcet g { initial step a(min_time = 2); step b { on entry { n := n + 1 } }; a -> b; b -> a }";
    check(chart, &[(0.0, "a", 0.0), (0.0, "a", 1.0), (0.0, "a", 1.0), (0.0, "a", 2.0)]);
}

#[test]
fn a_comparison_follows_what_an_action_has_written() {
    let climb = "grafcet g { initial step a; step b { on entry { n := n + 1 } }; a -> b when CONDITION; b -> a }";
    check(&climb.replace("CONDITION", "x > n"), &[(2.5, "a", 3.0), (0.0, "a", 3.0), (4.5, "a", 5.0)]);
    check(&("var error = x - n\n".to_owned() + &climb.replace("CONDITION", "error > 0")), &[(2.5, "a", 3.0)]);
}

#[test]
fn a_written_state_is_read_by_later_firing_rounds_and_reported_once() {
    let flat = flatten(
        "input x\nvar y\nder(y) = 1
        grafcet g { initial step a; step b { on entry { y := y + 1 } }; a -> b when x > 0 and y < 2.5; b -> a }",
    );
    let mut bench = Bench::started(&flat);
    bench.give(flat.inputs[0], 1.0);
    bench.round(halfarrow_logic::Phase::Running).unwrap();
    assert_eq!((bench.reaction.writes.len(), bench.get("y")), (1, 3.0));
}

#[test]
fn an_edge_is_used_once() {
    let chart = "grafcet g { initial step a; step b, c; a -> b when rising(x > 0); b -> c when rising(x > 0) }";
    check(chart, &[(1.0, "b", 0.0), (1.0, "b", 0.0), (0.0, "b", 0.0), (1.0, "c", 0.0)]);
    check("grafcet g { initial step a; step b; a -> b when rising(x < 1) }", &[(0.0, "a", 0.0)]);
}

#[test]
fn a_signal_lasts_one_firing_round_and_a_when_counts_each() {
    let charts = "grafcet g { signal s; initial step a; step b, c; a -> b when x > 0 emit s; b -> c emit s }
      grafcet h { initial step p; step q, r, t; p -> q when g.s; q -> r when g.s; r -> t when g.s }
      when g.s { n := n + 1 }";
    check(charts, &[(1.0, "c r", 2.0)]);
}

#[test]
fn a_signal_reaches_another_component_and_a_junction() {
    let model = "model Follower { input go\n grafcet f { initial step p; step q; p -> q when go } }
      grafcet g { signal s; initial step a; step b; a -> b when x > 0 emit s }
      Follower:follower(go = g.s)
      Se:e(1) -> 1:j(on_when = g.s, initially = false) -> R:r(1)
      when j.on and follower.f.q { n := 1 }";
    let flat = flatten(&format!("input x\ndiscrete n\n{model}"));
    let mut bench = Bench::started(&flat);
    bench.at(1.0, &[("x", 1.0)]).unwrap();
    assert_eq!(bench.get("n"), 1.0);
}

#[test]
fn leaving_an_enclosing_step_pre_empts_its_chart() {
    let chart = "grafcet g {
      initial step off
      step on { grafcet inner {
        initial step p { on exit { n := n + 1 }; ensure x < 0 }
        step q { on entry { n := 100 } }
        p -> q when x > 1 } }
      off -> on when x > 0 and x <= 1; on -> off when x > 1 }";
    check(chart, &[(1.0, "on p", 0.0), (2.0, "off", 1.0), (1.0, "on p", 1.0)]);
}

#[test]
fn the_plant_sees_the_initial_steps_before_any_condition_is_judged() {
    let model = "Se:e(1) -> 1:j(on = g.a) -> R:r(1)\ngrafcet g { initial step a; step b; a -> b when not j.on }";
    check(model, &[(0.0, "a", 0.0)]);
}

#[test]
fn failures_name_the_time_and_the_culprit() {
    check_failure("when x > 0 { n := 1 }\nwhen x > 0.5 { n := 1 }", &["`n`", "twice"]);
    check_failure("when x > 0 { n := sqrt(-x) }", &["`n`", "undefined"]);
    check_failure("when x > 0 { n := x / n }", &["`n`", "infinite"]);
    check_failure("grafcet g { initial step a { ensure n > 0 }; step b; a -> b when x > 0 }", &["n > 0", "`g.a`"]);
    check_failure("grafcet g { initial step a; invariant x < 1, \"too high\" }", &["invariant", "too high"]);
    check_failure("grafcet g { initial step a }\nassume x < 1", &["assumption `x < 1` fails"]);
    let cycle = "grafcet g { initial step a; step b { ACTION }; step c; a -> b when x > 0; b -> c; c -> b }";
    check_failure(&cycle.replace("ACTION", ""), &["never settles", "through `g.b` and `g.c`"]);
    check_failure(&cycle.replace("ACTION", "on entry { n := n + 1 }"), &["does not settle", "`g.b` and `g.c`"]);
}

#[test]
fn a_long_chart_is_passed_in_one_round() {
    let count = 20_000;
    let steps: String = (1..=count).map(|k| format!("step s{k} {{ on entry {{ n := n + 1 }} }}\n")).collect();
    let transitions: String = (0..count).map(|k| format!("s{k} -> s{} when n == {k}\n", k + 1)).collect();
    check(&format!("grafcet g {{\ninitial step s0\n{steps}{transitions}}}"), &[(0.0, "s20000", 20_000.0)]);
}
