//! Balances of energy and activities, against closed forms.

use std::f64::consts::PI;

use halfarrow::{Format, Model, Options, ShowOptions, View};
use serde_json::Value;

use crate::{json, refusal};

fn energy(model: &str, stop: f64) -> Value {
    json(model, View::Energy, &ShowOptions::new().run(Options::new().stop(stop).rtol(1e-9)))
}

/// What was supplied, stored, dissipated and lost in jumps.
#[track_caller]
fn check(balance: &Value, expected: [f64; 4]) {
    let size = expected.iter().fold(0.0f64, |size, value| size.max(value.abs()));
    let keys = ["supplied", "stored", "dissipated", "lost_in_jumps", "residual"];
    for (key, value) in keys.iter().zip(expected.iter().chain(&[0.0])) {
        assert!((balance[key].as_f64().unwrap() - value).abs() <= 1e-6 * size, "{key} is not {value} in {balance}");
    }
}

#[track_caller]
fn check_element(balance: &Value, path: &str, key: &str, expected: f64) {
    let element = balance["elements"].as_array().unwrap().iter().find(|element| element["path"] == path).unwrap();
    assert!((element[key].as_f64().unwrap() - expected).abs() <= 1e-5 * expected.abs(), "{element}");
}

#[test]
fn charging_a_capacitor_loses_half_whichever_way_the_source_is_drawn() {
    check(&energy("Se:s(2) -> 1:j -> R:r(1), C:c(3)", 100.0), [12.0, 6.0, 6.0, 0.0]);
    check(&energy("1:j -> R:r(1), C:c(3), Se:s(-2)", 100.0), [12.0, 6.0, 6.0, 0.0]);
    check(&energy("Se:s(2) -> 1:j -> R:r(1e3), C:c(3e-12)", 1e-7), [12e-12, 6e-12, 6e-12, 0.0]);
}

#[test]
fn without_a_resistor_that_half_is_lost_in_the_jump() {
    check(&energy("Se:s(2 * step(1)) -> C:c(3)", 2.0), [12.0, 6.0, 0.0, 6.0]);
    let switched = energy("Se:s(2) -> 1:k(on = time > 1) -> C:c(3)", 2.0);
    check(&switched, [12.0, 6.0, 0.0, 6.0]);
    check_element(&switched, "k", "energy", 6.0);
    check_element(&switched, "c", "activity", 6.0);
    // The spring takes up q^4/4 of the source's 8 * 2.
    check(&energy("Se:s(8) -> 1:k(on = time > 1) -> C:c { e = q^3 }", 2.0), [16.0, 4.0, 0.0, 12.0]);
}

#[test]
fn what_an_action_takes_from_a_storage_is_lost_in_a_jump() {
    check(&energy("1:v -> I:m(2, f0 = 3); when time > 1 { m.f := -1 }", 2.0), [0.0, -8.0, 0.0, 8.0]);
    check(&energy("0:j -> C:c(q0 = 2) { e = q^3 }; when time > 1 { c.q := 1 }", 2.0), [0.0, -3.75, 0.0, 3.75]);
}

#[test]
fn activity_counts_energy_that_goes_to_and_fro() {
    // Each storage fills and empties twice in a period.
    let found = energy("1:v -> I:m(1), C:k(1, e0 = 2), R:r(0)", 20.0 * PI);
    check_element(&found, "m", "activity", 80.0);
    check_element(&found, "k", "share", 0.5);
    assert_eq!(found["elements"][2]["path"], "r");
}

#[test]
fn the_residual_shows_the_error_of_the_method() {
    // Each of Euler's steps multiplies the energy by 1 + h^2.
    let run = Options::new().stop(1.0).step(0.1).method(halfarrow::Method::Euler);
    let found = json("1:v -> I:m(1), C:k(1, e0 = 2)", View::Energy, &ShowOptions::new().run(run));
    assert!((found["residual"].as_f64().unwrap() + 2.0 * (1.01f64.powi(10) - 1.0)).abs() < 1e-12, "{found}");
}

#[test]
fn pulling_the_plates_of_a_capacitor_apart_supplies_energy() {
    check(&energy("0:j -> C:c(1 / (1 + time), q0 = 2)", 3.0), [6.0, 6.0, 0.0, 0.0]);
    check(&energy("0:j -> C:c(1 / (1 + 3 * step(1)), q0 = 2)", 3.0), [6.0, 6.0, 0.0, 0.0]);
}

#[test]
fn heat_is_its_flow_and_has_a_balance_of_its_own() {
    let typed = energy("Sf:s(2) -> HeatingResistor:wire(5) -> HeatCapacity:body(10, 300)", 3.0);
    check(&typed, [60.0, 0.0, 60.0, 0.0]);
    check(&typed["heat"], [60.0, 60.0, 0.0, 0.0]);

    let by_units = "Se:oven(400 [K]) -> 1:j -> R:wall(2 [K/W]), C:body(5 [J/K], e0 = 300 [K])";
    let found = energy(by_units, 1000.0);
    check(&found["heat"], [500.0, 500.0, 0.0, 0.0]);
    check_element(&found["heat"], "wall", "activity", 500.0);
    assert_eq!(found["supplied"], 0.0);
    let cooling = energy("0:j -> R:wall(2 [K/W]), C:body(5 [J/K], e0 = 30 [K])", 1000.0);
    check(&cooling["heat"], [0.0, -150.0, 150.0, 0.0]);
}

#[test]
fn temperature_and_entropy_flow_make_a_true_bond() {
    check(&energy("Se:s(300 [K]) -> 1:j -> Sf:sink(2 [W/K]), R:r(100)", 1.0), [400.0, 0.0, 400.0, 0.0]);
}

#[test]
fn other_pseudo_bonds_are_left_out_with_a_word() {
    let pipe = "Se:p(2 [Pa]) -> 1:k -> Sf:m(3 [kg/s])";
    assert!(refusal(pipe, View::Energy, &ShowOptions::new()).contains("the bonds of `p` and `m` carry power"));
    let both = format!("{pipe}; Se:s(2) -> R:r(1)");
    check(&energy(&both, 1.0), [4.0, 0.0, 4.0, 0.0]);
    let shown = Model::parse(&both).unwrap().show(View::Energy, Format::Text, &ShowOptions::new()).unwrap();
    assert!(shown.diagnostics()[0].message().contains("left out"));
    assert!(refusal("var x = time", View::Energy, &ShowOptions::new()).contains("no bonds"));
}

#[test]
fn a_component_in_equations_is_accounted_for_at_its_ports() {
    let model = "model Half { port in a; port out b; b.f = a.f; b.e = a.e / 2 }; Se:s(4) -> Half:h -> R:r(1)";
    let found = energy(model, 1.0);
    check(&found, [8.0, 0.0, 4.0, 0.0]);
    check_element(&found, "h.b", "energy", -4.0);
}

#[test]
fn a_crank_passes_its_dead_centre() {
    let model = "Sf:motor(1) -> MTF:crank(sin(time)) -> 1:v -> R:r(1), I:m(1)";
    check(&energy(model, 2.0 * PI), [PI, 0.0, PI, 0.0]);
}

#[test]
fn of_elements_that_are_alike_none_is_singled_out_to_be_left_out() {
    let model = "Sf:s(1) -> 1:j; for k in 1..200 { j -> R:r[k](1) }";
    let shown = crate::text(model, View::Energy, halfarrow::Format::Text, &ShowOptions::new());
    assert!(!shown.contains("leave"), "{shown}");
}
