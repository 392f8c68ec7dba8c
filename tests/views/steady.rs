//! Steady states, and the reasons for having none.

use halfarrow::{Format, Model, ShowOptions, View};
use serde_json::Value;

use crate::{json, refusal};

#[track_caller]
fn check(model: &str, expected: &[(&str, f64)]) -> Value {
    let options = ShowOptions::new().outputs(expected.iter().map(|&(path, _)| path));
    let found = json(model, View::Steady, &options);
    for &(path, value) in expected {
        let got = found["values"][path].as_f64().unwrap();
        assert!((got - value).abs() <= 1e-7 * value.abs() + 1e-12, "{path} is {got}, not {value}");
    }
    found
}

#[track_caller]
fn check_none(model: &str, why: &str) {
    let message = refusal(model, View::Steady, &ShowOptions::new());
    assert!(message.contains("no steady state") && message.contains(why) && message.contains("help"), "{message}");
}

#[test]
fn charge_that_cannot_leave_is_shared() {
    for scale in ["1", "1e-12", "1e6"] {
        let model = format!("0:l -> C:a({scale}, e0 = 8), 1:j; j -> R:r(2), C:b(3 * {scale})");
        assert_eq!(check(&model, &[("a.e", 2.0), ("b.e", 2.0)])["stability"], "marginal");
    }
}

#[test]
fn a_mode_that_is_a_trillion_times_slower_than_another_is_followed_to_its_end() {
    check("Se:s(5) -> 1:a -> R:r(1e9), 0:v; v -> C:big(1), 1:b; b -> R:q(1), C:small(1e-3)", &[("small.e", 5.0)]);
}

#[test]
fn undamped_and_unstable_models_have_their_equilibria() {
    let spring = check("Se:g(6) -> 1:v -> I:m(1), C:k(0.5)", &[("k.q", 3.0), ("m.f", 0.0)]);
    assert_eq!(spring["stability"], "marginal");
    assert_eq!(check("var x; der(x) = 2 * x - 6", &[("x", 3.0)])["stability"], "unstable");
    let swing = "var a, w; der(a) = w; der(w) = 0.5 - sin(a)";
    check(swing, &[("a", std::f64::consts::FRAC_PI_6)]);
    let van_der_pol = "var x, v; der(x) = v; der(v) = (1 - x^2) * v - x + 0.5";
    assert_eq!(check(van_der_pol, &[("x", 0.5)])["stability"], "unstable");
}

#[test]
fn of_several_rests_it_is_the_one_that_the_start_leads_to() {
    for (start, rest) in [(0.01, 1.0), (-0.01, -1.0), (0.0, 0.0), (30.0, 1.0)] {
        check(&format!("var x; der(x) = x - x^3; initial x = {start}"), &[("x", rest)]);
    }
}

#[test]
fn sources_have_their_last_values() {
    for source in ["4 * step(0.1)", "4 * step(5000)", "4 * (1 - exp(-time))", "if time^2 > 900 then 4 else 1"] {
        check(&format!("Se:s({source}) -> 1:j -> R:r(1), C:c(1)"), &[("c.e", 4.0)]);
    }
}

#[test]
fn a_storage_without_a_leak_keeps_what_a_passing_source_brings() {
    check("Sf:s(exp(-time)) -> C:c(0.5)", &[("c.e", 2.0)]);
    check("Sf:s((time - 30)^2 < 1) -> C:c(1)", &[("c.e", 2.0)]);
}

#[test]
fn hard_laws_come_to_rest() {
    check("Sf:tap(3) -> 0:j -> C:tank(2), R:hole { f = 1.5 * sqrt(e) }", &[("tank.e", 4.0)]);
    check("0:j -> C:tank(2, e0 = 1), R:hole { f = sqrt(e) }", &[("tank.e", 0.0)]);
    check("1:v -> I:m(1, f0 = 1), R:drag { e = f * abs(f) }", &[("m.f", 0.0)]);
    check("Sf:s(1e-3) -> 0:j -> C:c(1e-9), R:d { f = 1e-14 * exp(e / 0.025) }", &[("c.e", 0.025 * 1e11f64.ln())]);
}

#[test]
fn switches_settle_with_the_states() {
    let clipped = "Sf:s(1) -> 0:j -> C:c(1), R:r(10), 1:k; k -> Diode:d, Se:limit(3)";
    assert_eq!(check(clipped, &[("c.e", 3.0), ("d.f", 0.7)])["switches"]["d"], true);
    // A coil overshoots, and the diode keeps twice the source's effort.
    check("Se:s(2) -> 1:j -> Diode:d, I:l(1), C:c(1)", &[("c.e", 4.0)]);
}

#[test]
fn samples_and_delays_are_run_to_their_rest() {
    let sampled = "discrete u = 0; var y; der(y) = u - y; when every(0.1) { u := u + 0.05 * (3 - y) }";
    check(sampled, &[("y", 3.0), ("u", 3.0)]);
    check("var y; der(y) = 2 - delay(y, 0.5)", &[("y", 2.0)]);
}

#[test]
fn energy_may_grow_at_rest_unless_something_depends_on_it() {
    let found = check("Se:s(2) -> 1:j -> R:r(1), I:l(1); var used = r.energy", &[("l.f", 2.0)]);
    assert_eq!(found["states"], serde_json::json!(["l.p"]));
    check("Se:cell(if r.energy < 5 then 2 else 0) -> R:r(1)", &[("r.energy", 5.0), ("r.f", 0.0)]);
    let all = json("Se:s(2) -> R:r(1)", View::Steady, &ShowOptions::new().outputs(["r.energy", "r.power"]));
    assert_eq!(all["values"], serde_json::json!({ "r.energy": null, "r.power": 4.0 }));
}

#[test]
fn what_never_rests_says_why() {
    check_none("Sf:tap(1) -> C:tank(1)", "`tank.q` keeps rising");
    check_none("Sf:tap(-1e-3) -> 0:l -> C:a(1), 1:j; j -> R:r(1e-3), C:b(1)", "keeps falling");
    check_none("Sf:tap(2) -> 0:j -> C:tank(1), R:hole { f = tanh(e) }", "`tank.q` keeps rising");
    check_none("Se:s(sin(time)) -> 1:j -> R:r(1), C:c(1)", "keeps changing with time");
    check_none("Se:s(pulse(1, 0.5)) -> 1:j -> R:r(1), C:c(1)", "`c.q` still changes");
    check_none("Se:s(sin(time) > 0.999) -> 1:j -> R:r(1), C:c(1)", "time");
    check_none(
        "Se:boiler(60) -> 1:heater(on_when = room.e < 18, off_when = room.e > 22) -> R:radiator(1), 0:room
        room -> C:air(1), R:wall(1)",
        "would switch for ever",
    );
}

#[test]
fn a_lightly_damped_swing_is_followed_to_its_rest() {
    let pendulum = Model::parse("var a, w; der(a) = w; der(w) = 0.75 - 0.025 * w - 4.905 * sin(a)").unwrap();
    let shown = pendulum.show(View::Steady, Format::Text, &ShowOptions::new()).unwrap();
    assert!(shown.diagnostics().is_empty(), "{:?}", shown.diagnostics());
}

#[test]
fn a_cycle_that_something_will_end_is_run_to_that_end() {
    check("Se:s(if time < 9000 then pulse(1, 0.5) else 3) -> 1:j -> R:r(1), C:c(1)", &[("c.e", 3.0)]);
    let counted = "discrete n; when s.e > 0.5 { n := min(n + 1, 9000) }
        Se:s(max(pulse(1, 0.5), 3 * (n - 8999))) -> 1:j -> R:r(1), C:c(1)";
    check(counted, &[("c.e", 3.0)]);
}
