//! Modulation, nonlinear laws, signals and switches, which the thesis leaves for later.

use halfarrow::{Ending, Method, Options};

use crate::{agrees_with_auto, assert_follows, parse, rpdevs, run, until};

#[test]
fn sources_wake_from_rest_and_show_their_bumps_and_kinks() {
    let charge =
        |flow: &str| run(&parse(&format!("Sf:j({flow}) -> C:c(1)")), rpdevs(until(10.0).variables(["c.e"]), 2, 1e-6));
    assert_follows(&charge("1 - cos(time)"), "c.e", 1e-4, |t| t - t.sin());
    assert_follows(&charge("8 * (time / 10)^7"), "c.e", 1e-4, |t| 10.0 * (t / 10.0).powi(8));
    assert_follows(&charge("abs(time - 3)"), "c.e", 1e-5, |t| 4.5 + (t - 3.0) * (t - 3.0).abs() / 2.0);
    assert_follows(&charge("sqrt(time)"), "c.e", 1e-4, |t| t.powf(1.5) / 1.5);
    let area = std::f64::consts::PI.sqrt();
    assert_follows(&charge("1e3 * exp(-(1e3 * (time - 5))^2)"), "c.e", 1e-4, |t| if t > 5.0 { area } else { 0.0 });
}

#[test]
fn modulated_elements() {
    agrees_with_auto(
        "Se:u(5) -> 1:i -> R:a(2 + sin(time)), R:b(2 - sin(time)), 0:v; v -> C:c(1), R:load(1 + time)",
        5.0,
        "a.e b.f c.e",
    );
    agrees_with_auto(
        "Se:u(1) -> 1:w -> I:crank(1), R:r(0.2), TF:rod(sin(time)); rod -> 1:v -> C:k(1), R:d(1)",
        7.0,
        "w.f k.q rod.e1",
    );
    agrees_with_auto("Se:u(2) -> 1:i -> R:r(1), GY:g(cos(time)); g -> 1:w -> I:m(1), R:d(1)", 5.0, "i.f w.f g.e1");
    agrees_with_auto("Se:u(2) -> 1:i -> R:r(1), C:c(2 + sin(time), e0 = 1), I:l(1 + c.e^2)", 5.0, "c.e c.q l.p i.f");
}

#[test]
fn nonlinear_laws() {
    agrees_with_auto(
        "Se:u(2 * cos(1.5 * time)) -> 1:v -> I:m(1), R:air { e = 0.4 * f * abs(f) }, C:k(q0 = 1) { e = q + 5 * q^3 }",
        5.0,
        "k.q k.e air.e",
    );
    agrees_with_auto(
        "Se:u(2 * sin(time)) -> 1:i -> R:r(1), R:d { f = 1e-9 * (exp(e / 0.05) - 1) }, C:c(1)",
        7.0,
        "c.e d.e i.f",
    );
    agrees_with_auto("Se:u(sin(time)) -> R:orifice { e = f * abs(f) }; var x = integral(orifice.f)", 7.0, "x");
    agrees_with_auto("Sf:j(1) -> 0:v -> R:r(2), C:c(e0 = 1) { q = e + e^3 }", 5.0, "c.q c.e");
}

#[test]
fn a_root_of_a_magnitude_passes_through_zero() {
    for law in ["sign(e) * sqrt(abs(e))", "sqrt(max(e, 0))"] {
        agrees_with_auto(
            &format!("Se:u(sin(3 * time)) -> R:valve {{ f = {law} }}; var x = integral(valve.f)"),
            20.0,
            "x",
        );
    }
}

#[test]
fn friction_that_sticks_from_the_start_chatters_within_a_few_quanta() {
    let model = parse("Se:u(0.5) -> 1:v -> I:m(1), R:dry { e = sign(f) }");
    assert_follows(&run(&model, rpdevs(until(1.0).variables(["v.f"]), 2, 1e-3)), "v.f", 3e-3, |_| 0.0);
}

#[test]
fn signals_and_ports_with_equations() {
    agrees_with_auto(
        "PI:pi(2, 1, -3, 3, u = 2 - lag.y); Lag:lag(0.2, u = w.f); Se:u(pi.y) -> 1:w -> I:m(1), R:d(1)",
        6.0,
        "w.f pi.y m.energy",
    );
    agrees_with_auto("Se:u(1) -> 1:v -> Mass:m(1), R:d(0.5), EndStop:wall(-1, 1, 50, 1)", 6.0, "m.position m.velocity");
    agrees_with_auto("model Body { port in a; 2 * der(a.f) = a.e }; Se:u(1) -> 1:v -> Body:b, R:d(1)", 4.0, "b.f b.e");
    agrees_with_auto("var x, y; x^3 + x = time; der(y) = x - y; initial y = 2", 4.0, "x y");
}

#[test]
fn a_diode_takes_over_a_coil_and_then_holds_it_at_zero() {
    let buck = "Se:supply(24) -> 1:feed -> Switch:s(on = pulse(1, 0.3) > 0.5), 0:node
        Se:ground(0) -> 1:back -> Diode:d, node
        node -> 1:i -> I:coil(1), 0:v; v -> C:c(1), R:load(10)";
    agrees_with_auto(buck, 8.0, "c.e coil.f d.f d.e s.f");
    agrees_with_auto(
        "Se:u(sin(2 * time)) -> 1:i -> Diode:d, R:r(0.5), I:l(0.3), 0:v; v -> C:c(1), R:load(3)",
        8.0,
        "c.e l.f",
    );
}

#[test]
fn a_diode_across_an_empty_capacitor_conducts_from_the_start() {
    let model = parse("Sf:j(2) -> 0:v -> Diode:d, C:c(1)");
    assert_follows(&run(&model, rpdevs(until(1.0).variables(["d.f"]), 2, 1e-3)), "d.f", 0.0, |_| 2.0);
}

#[test]
fn junctions_with_memory_charts_and_actions_log_the_events_of_auto() {
    let text = "Sf:tap(2) -> 0:tank -> C:c(1), 1:drain(on_when = c.e > 3, off_when = c.e < 1, initially = false)
        drain -> R:r(0.25)
        discrete n = 0, sampled = 0
        when c.e > 2 { n := n + 1 }
        when every(1.1) { sampled := c.e }
        grafcet g { initial step idle; step busy(min_time = 0.9); idle -> busy when drain.on; busy -> idle }
        stop when n > 3.5";
    let options = until(20.0).events(true).variables(["c.e", "n", "sampled"]);
    let (expected, found) =
        (run(&parse(text), options.clone().rtol(1e-9)), run(&parse(text), rpdevs(options, 3, 1e-7)));
    assert_eq!((found.statistics().ending, found.events().len()), (Ending::Stopped, expected.events().len()));
    for (found, expected) in found.events().iter().zip(expected.events()) {
        assert!(
            (found.time - expected.time).abs() < 1e-5
                && (found.kind, &found.subject) == (expected.kind, &expected.subject)
        );
    }
    assert!((found["sampled"].last().unwrap() - expected["sampled"].last().unwrap()).abs() < 1e-5);
}

#[test]
fn a_crossing_counts_once_although_its_quantised_value_is_set_back() {
    let mut model =
        parse("param level = 0; Se:u(1) -> 1:i -> R:r(1), C:c(1); discrete n = 0; when c.e > level { n := n + 1 }");
    for level in 1..90 {
        let results = run(model.set("level", f64::from(level) / 100.0), rpdevs(until(5.0).variables(["n"]), 2, 0.02));
        assert_eq!(results["n"].last(), Some(&1.0), "at {level}");
    }
}

#[test]
fn without_a_quantum_the_tolerances_suit_picofarads() {
    let model = parse("Se:u(5 * sin(1e9 * time)) -> 1:i -> R:r(1e3), C:c(1e-12)");
    let results = run(&model, Options::new().stop(1e-8).method(Method::Rpdevs).variables(["c.e"]));
    assert_follows(&results, "c.e", 1e-4, |t| 2.5 * ((1e9 * t).sin() - (1e9 * t).cos() + (-1e9 * t).exp()));
}
