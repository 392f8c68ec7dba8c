//! What `verify` says of charts whose answers were worked out by hand.

use halfarrow_logic::verify::Property::{self, *};
use halfarrow_logic::verify::{Finding, Verdict, verify};

use crate::bench::flatten;

fn findings(model: &str) -> Vec<Finding> {
    let flat = flatten(&format!("input x, y\n{model}"));
    verify(&flat, &flat.inputs)
}

/// Expects these properties to fail and all others to hold. Gives the failures.
#[track_caller]
fn check(model: &str, failing: &[Property]) -> Vec<Finding> {
    let mut findings = findings(model);
    findings.retain(|finding| finding.verdict != Verdict::Holds);
    let found: Vec<_> = findings.iter().map(|finding| (finding.property, finding.verdict)).collect();
    assert_eq!(found, Vec::from_iter(failing.iter().map(|&property| (property, Verdict::Fails))), "{findings:?}");
    findings
}

fn choice(first: &str, second: &str) -> String {
    format!("grafcet g {{ initial step a; step b, c; a -> b when {first}; a -> c when {second} }}")
}

#[test]
fn comparisons_of_one_signal_are_related() {
    check(&choice("x > 2", "x <= 2"), &[]);
    check(&choice("x > 2", "x <= 0.5"), &[]);
    check(&choice("2 * x > 4", "3 - x >= 1"), &[]);
    check(&choice("x > y", "y >= x"), &[]);
    check(&("var z = x / 2\n".to_owned() + &choice("x > 2", "z < 1")), &[]);
    let failures = check(&choice("x >= 2", "x <= 2"), &[Branches]);
    assert_eq!(failures[0].trace[1].plant, ["x >= 2", "x <= 2"]);
    assert!(failures[0].depends_on_plant);
    check(&choice("x > 2 and x < 1", "y > 0"), &[Reachability]);
}

#[test]
fn assumptions_constrain_the_plant_and_must_be_possible() {
    check(&choice("x > 0", "y > 0"), &[Branches]);
    check(&(choice("x > 0", "y > 0") + "\nassume x <= 0 or y <= 0"), &[]);
    check(&(choice("x > 0", "x < 0") + "\nassume not g.b"), &[Assumptions]);
}

#[test]
fn exclusive_and_inclusive_branches_are_meant() {
    check("grafcet g { initial step a; step b, c; a -> first { b when x > 0; c when y > 0 } }", &[]);
    check("grafcet g { initial step a; step b, c; a -> each { b when x > 0; c when y > 0 } }", &[]);
}

#[test]
fn a_timer_passes_its_thresholds_in_order() {
    let failures = check(&choice("a.time >= 1", "a.time >= 2"), &[Reachability]);
    assert_eq!(failures[0].subjects, ["g.c"]);
    let failures = check(&choice("a.time >= 3", "a.time > 3"), &[Branches]);
    assert_eq!((failures[0].trace[1].time, failures[0].depends_on_plant), (3.0, false));
    check("grafcet g { initial step a(min_time = 1) { ensure a.time >= 1 }; a -> a }", &[]);
}

#[test]
fn a_choice_into_a_join_is_a_deadlock_but_a_last_step_is_none() {
    let failures =
        check("grafcet g { initial step a; step b, c; a -> first { b when x > 0; c }; b, c -> a }", &[Deadlock]);
    assert_eq!(failures[0].trace.len(), 2);
    check("grafcet g { initial step a; step b; a -> b when x > 0 }", &[]);
    let late = check("grafcet g { initial step a; step b; a -> b when x > 0 and time < 5 }", &[Deadlock]);
    assert_eq!(late[0].trace.last().unwrap().time, 5.0);
}

#[test]
fn one_chart_can_be_stuck_while_another_goes_on() {
    let charts = "grafcet lamp { initial step on(1); step off(1); on -> off; off -> on }
      grafcet g { initial step a; step b; a -> b when x > 0; b -> a when lamp.on and lamp.off }";
    assert_eq!(check(charts, &[Deadlock])[0].subjects, ["g.b"]);
}

#[test]
fn a_loop_must_settle() {
    let failures = check("grafcet g { initial step ping; step pong; ping -> pong; pong -> ping }", &[Settling]);
    assert_eq!(
        (&failures[0].subjects[..], failures[0].depends_on_plant),
        (&["g.ping", "g.pong"].map(String::from)[..], false)
    );
    check(
        "discrete n\ngrafcet g { initial step a { on entry { n := n + 1 } }; step b; a -> a when n < 9; a -> b when n >= 9 }",
        &[],
    );
}

#[test]
fn counters_are_followed_as_far_as_they_are_compared() {
    let batches = |claim: &str| {
        format!(
            "discrete n\ngrafcet g {{ initial step a; step b {{ on entry {{ n := n + 1 }} }}
             a -> b when x > 1; b -> a when x < 0; invariant {claim} }}"
        )
    };
    check(&batches("n >= 0 and (a or n >= 1)"), &[]);
    assert_eq!(check(&batches("n != 3"), &[Invariant])[0].trace.len(), 1 + 5);
    check(&batches("n < 100"), &[Invariant]);
    check(&batches("n < 400"), &[Invariant]);
    // No run gets as far as the first, and the second is true only of whole numbers.
    for claim in ["n < 1e9", "n != 300.5"] {
        let findings = findings(&batches(claim));
        let finding = findings.iter().find(|finding| finding.property == Invariant).unwrap();
        assert!(finding.verdict == Verdict::Unknown && finding.reason.as_ref().unwrap().contains("`n`"), "{finding:?}");
    }
}

#[test]
fn a_threshold_may_move_with_a_counter() {
    let stairs = "discrete n\ngrafcet g { initial step a(1) { on exit { n := n + 1 } }; step b
      a -> first { b when n >= 40; a when x > 0.5 * n }; invariant a or n == 41 }";
    check(stairs, &[]);
}

#[test]
fn a_race_of_timers_is_reported_only_if_real_times_allow_it() {
    let race =
        |claim: &str| format!("grafcet g {{ initial step a(1), b(2); step c, d; a -> c; b -> d; invariant {claim} }}");
    assert_eq!(check(&race("not d"), &[Invariant])[0].trace.last().unwrap().time, 2.0);
    for finding in findings(&race("not (a and d)")) {
        assert_eq!(finding.verdict, if finding.property == Invariant { Verdict::Unknown } else { Verdict::Holds });
    }
    let watchdog = "grafcet g { initial step a(1), b; step c, alarm; a -> c; b -> alarm when a and b.time > 2 }";
    assert_eq!(findings(watchdog)[0].verdict, Verdict::Unknown);
}

#[test]
fn a_noted_time_is_a_timer() {
    let model = "discrete t0\ngrafcet g {
      initial step a; step b { on entry { t0 := time } }; step c
      a -> b when x > 0; b -> c when time - t0 > 4; invariant not c }";
    assert_eq!(check(model, &[Invariant])[0].trace.last().unwrap().time, 4.0);
}

#[test]
fn a_sample_of_the_plant_keeps_what_was_known_of_it() {
    let model = |claim: &str| {
        format!(
            "discrete level, copy\ngrafcet g {{
             initial step a; step b {{ on entry {{ level := 2 * x }} }}; step c {{ on entry {{ copy := level }} }}
             a -> b when x > 1; b -> c when x > level; invariant {claim} }}"
        )
    };
    check(&model("a or level > 2"), &[]);
    assert!(check(&model("a or level > 3"), &[Invariant])[0].depends_on_plant);
    assert_eq!(findings(&model("not c or copy > 2")).pop().unwrap().verdict, Verdict::Unknown);
}

#[test]
fn an_input_that_is_bound_to_a_signal_is_no_free_one() {
    let model = "input go = g.s
      grafcet g { signal s; initial step a; step b, c; a -> b when not go emit s; b -> c when go; invariant not b }";
    check(model, &[]);
}

#[test]
fn a_switch_follows_its_step() {
    let model = "Se:e(1) -> 1:i(on = g.a) -> 1:j(on = g.b) -> R:r(1)
      grafcet g { initial step a; step b; a -> b when x > 1; b -> a when x < 0; invariant not (i.on and j.on) }";
    check(model, &[]);
}

#[test]
fn a_failure_that_no_plant_can_avoid_does_not_depend_on_it() {
    let model = "discrete n
      grafcet g { initial step a(1); step b { on entry { n := 1 } }; step c { on entry { n := 2 } }; a -> b, c }
      grafcet h { initial step p; step q; p -> q when x > 0 }";
    let failures = check(model, &[Reachability, Writes]);
    assert_eq!((&*failures[1].subjects[0], failures[1].depends_on_plant), ("n", false));
}

/// A fork into branches of three steps, each with a sensor, a timer and a flag of its own, and a join.
fn branches(count: usize, claim: &str) -> String {
    let each = |line: &str, separator| {
        (1..=count).map(|k| line.replace('#', &k.to_string())).collect::<Vec<_>>().join(separator)
    };
    format!(
        "{}\ngrafcet g {{\ninitial step idle(1)\n{}\n{}\n{}\nidle -> {} when x > 0\n{}\n{} -> idle\ninvariant {claim} }}",
        each("input level#\ndiscrete full#", "\n"),
        each("step fill# { on entry { full# := false } }", "\n"),
        each("step soak#(min_time = #) { on entry { full# := true } }", "\n"),
        each("step done# { ensure full# }", "\n"),
        each("fill#", ", "),
        each("fill# -> soak# when level# > 2\nsoak# -> done# when level# < 1 or y > 0", "\n"),
        each("done#", ", "),
    )
}

#[test]
fn twenty_parallel_branches_are_within_the_bound() {
    check(&branches(20, "not (idle and soak7)"), &[]);
    let failures = check(&branches(20, "not (done1 and soak20)"), &[Invariant]);
    assert_eq!(failures[0].trace.len(), 1 + 3);
}

#[test]
fn two_long_charts_in_lockstep_are_within_the_bound() {
    let each = |line: &str| -> String {
        (0..30).map(|k| line.replace('#', &k.to_string()).replace('@', &((k + 1) % 30).to_string())).collect()
    };
    let leader = each("signal s#; step a#(1); a# -> a@ when h.b# and x > 0 emit s#\n");
    let follower = each("step b#; b# -> b@ when g.s#\n");
    let charts = format!("grafcet g {{ {leader} }}\ngrafcet h {{ {follower} }}\ninvariant g.a7 == h.b7");
    check(&charts.replace("step a0", "initial step a0").replace("step b0", "initial step b0"), &[]);
}

#[test]
fn a_verdict_that_rests_on_the_timing_of_ticks_says_so() {
    let model = "discrete n\nwhen every(1) { n := n + 1 }\ngrafcet g { initial step a; invariant n < 5 or time > 2 }";
    assert!(check(model, &[Invariant])[0].reason.as_ref().unwrap().contains("`every`"));
}

#[test]
fn a_blow_up_ends_in_unknown() {
    // Every order of variables keeps most pairs of this many crossed ones apart.
    let steps: String = (0..80).map(|k| format!("input u{k}\n")).collect();
    let chart = |k: usize| {
        let [p, q, r] = [7, 31, 53].map(|stride| (k * stride + 3) % 80);
        format!(
            "grafcet g{k} {{ initial step a; step b; a -> b when u{k} > 0 and g{p}.a != g{q}.b; b -> a when u{r} < 0 }}\n"
        )
    };
    let findings = findings(&(steps + &(0..80).map(chart).collect::<String>()));
    assert!(
        findings.iter().any(|it| it.verdict == Verdict::Unknown && it.reason.as_ref().unwrap().contains("too many"))
    );
}
