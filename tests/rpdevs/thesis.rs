//! What the thesis on PowerRPDEVS and the paper on M/CD++ describe.

use std::ops::ControlFlow;

use halfarrow::{Observer, Options};

use crate::{agrees_with_auto, assert_follows, parse, rpdevs, run, until};

const OSCILLATOR: &str = "Se:force(10) -> 1:v -> C:spring(0.2, e0 = 24), I:mass(2), R:damper(0.1)";

#[test]
fn the_oscillator_takes_the_steps_of_the_thesis() {
    let omega = f64::sqrt(2.5 - 0.025 * 0.025);
    let force = |t: f64| 10.0 + 14.0 * (-0.025 * t).exp() * ((omega * t).cos() + 0.025 / omega * (omega * t).sin());
    for (order, quantum, steps) in [(1, 1e-3, 579_103.0), (2, 1e-5, 66_071.0)] {
        let results = run(&parse(OSCILLATOR), rpdevs(until(60.0).variables(["spring.e"]), order, quantum));
        assert!((results.statistics().steps as f64 / steps - 1.0).abs() < 0.01, "{:?}", results.statistics());
        // The linear error bound.
        assert_follows(&results, "spring.e", 263.0 * quantum, force);
    }
}

#[test]
fn steps_grow_as_a_root_of_the_quantum() {
    for (order, quantum) in [(1, 0.05), (2, 1e-3), (3, 1e-5), (4, 1e-6)] {
        let steps = |quantum| run(&parse(OSCILLATOR), rpdevs(until(20.0), order, quantum)).statistics().steps as f64;
        let ratio = steps(quantum / 2f64.powi(order.into())) / steps(quantum);
        assert!((ratio - 2.0).abs() < 0.1, "order {order}: {ratio}");
    }
}

#[test]
fn equivalent_resistances_pass_through_junctions_and_two_ports() {
    let model = parse(
        "Se:u(12) -> 1:a -> R:r1(2), 0:b; b -> R:r2(6), TF:t(2)
         t -> 1:c -> R:r3(1), GY:g(2); g -> 1:d -> R:r4(5), R:r5(3)",
    );
    let results = run(&model, rpdevs(until(1.0).variables(["a.f", "c.f", "d.f", "t.e1", "g.e2"]), 1, 1.0));
    for (path, value) in [("a.f", 2.4), ("c.f", 2.4), ("d.f", 0.6), ("t.e1", 7.2), ("g.e2", 4.8)] {
        assert_follows(&results, path, 1e-14, |_| value);
    }
}

#[test]
fn storages_on_one_junction_act_as_one_and_follow_a_source() {
    agrees_with_auto("Se:u(3) -> 1:i -> I:a(1, f0 = 1), I:b(3), R:r(2)", 3.0, "a.e a.f b.e b.p");
    agrees_with_auto("Sf:j(sin(time)) -> 0:v -> C:a(1), R:r(2), C:b(0.5)", 3.0, "a.f b.f b.q v.e");
    agrees_with_auto("Se:u(3) -> 0:v -> C:c(2), R:r(2)", 1.0, "c.q c.f u.f");
}

#[test]
fn an_efficiency_loses_power_in_both_directions() {
    let (series, parallel) = ("1:j -> I:store(1)", "0:j -> C:store(1)");
    for (part, loads) in [("LossyTF", [series, parallel]), ("LossyGY", [parallel, series])] {
        for (source, load) in ["Se", "Sf"].into_iter().zip(loads) {
            let text = format!("{source}:u(3 * sin(time)) -> {part}:two(2, 0.8) -> {load}, R:r(1)");
            let results = run(&parse(&text), rpdevs(until(7.0).variables(["two.a.power", "two.b.power"]), 3, 1e-7));
            let powers = || results["two.a.power"].iter().zip(&results["two.b.power"]);
            assert!(powers().all(|(a, b)| (if *a > 0.0 { 0.8 * a - b } else { a - 0.8 * b }).abs() < 1e-9), "{text}");
            assert!(powers().any(|(a, _)| *a > 0.1) && powers().any(|(a, _)| *a < -0.1), "{text}");
            agrees_with_auto(&text, 7.0, "store.energy r.energy");
        }
    }
}

#[test]
fn a_storage_steps_through_its_own_levels() {
    // The charge rises at 1 for 3.5 s, and then falls.
    let text = "Sf:j(if time < 3.5 then 1 else -1) -> C:c(1, levels = [0, 1, 3, 4], hysteresis = 0.25)";
    let results = run(&parse(text), rpdevs(until(7.0).variables(["c.e"]), 3, 1e-9));
    let level =
        |t| [(1.0, 0.0), (3.0, 1.0), (4.25, 3.0), (6.25, 1.0), (8.0, 0.0)].iter().find(|it| t < it.0).unwrap().1;
    assert_follows(&results, "c.e", 0.0, level);
    assert_eq!(results.statistics().steps, 4);
    let error = parse(text).run(&rpdevs(until(9.0), 1, 1.0)).unwrap_err().to_string();
    assert!(error.contains("`c` leaves its `levels` at time 8"), "{error}");
}

#[test]
fn own_quanta_and_orders_come_before_those_of_the_run() {
    let model = parse("Sf:j(time, quantum = 0.5) -> R:r(1); Sf:k(1) -> C:c(1, quantum = 0.25, order = 1)");
    let results = run(&model, rpdevs(until(2.9).variables(["r.f", "c.e"]), 1, 1e-3));
    assert_follows(&results, "r.f", 1e-12, |t| (t / 0.5).floor() * 0.5);
    let results = run(&model, rpdevs(until(2.9).variables(["c.e"]), 4, 1e-3));
    assert_follows(&results, "c.e", 1e-12, |t| (t / 0.25).floor() * 0.25);
}

#[test]
fn the_work_of_a_step_does_not_grow_with_the_model() {
    let mut ladder = parse(
        "model Section { port in a; port out b; a -> 1:i -> R:r(1), 0:v; v -> C:c(1), b }
         param N = 10; Section:s[1..N]; Se:u(1) -> s[1]; for k in 1..N-1 { s[k] -> s[k+1] }; s[N] -> De:tip",
    );
    let mut work = |sections, stop| {
        let results = run(ladder.set("N", sections), rpdevs(until(stop).variables(["tip.e"]), 2, 1e-4));
        results.statistics().evaluations
    };
    assert_eq!(work(50.0, 3.0) - work(50.0, 1.0), work(2000.0, 3.0) - work(2000.0, 1.0));
}

#[test]
fn the_trace_shows_how_the_divider_gets_its_causality() {
    struct Lines(Vec<String>);
    impl Observer for Lines {
        fn row(&mut self, _: f64, _: &[f64]) -> ControlFlow<()> {
            ControlFlow::Continue(())
        }

        fn trace(&mut self, line: &str) -> ControlFlow<()> {
            self.0.push(line.trim().to_owned());
            ControlFlow::Continue(())
        }
    }
    let (model, mut lines) = (parse("Se:u(48) -> 1:loop -> R:a(8), R:b(4)"), Lines(Vec::new()));
    model.prepare(&rpdevs(Options::new().trace(true), 1, 1.0)).unwrap().stream(&mut lines).unwrap();
    let expected = [
        "time 0",
        "round 1: u -> loop: effort 48",
        "round 1: a -> loop: resistance 8",
        "round 1: b -> loop: resistance 4",
        "round 2: loop -> u: flow 4",
        "round 2: loop -> a: flow 4",
        "round 2: loop -> b: flow 4",
    ];
    assert_eq!(lines.0, expected);
}
