//! The equations of small models, as derived by hand, and what is refused.

use halfarrow::{At, Format, Model, ShowOptions, View};
use serde_json::{Value, json};

use crate::{refusal, text};

const MOTOR: &str = "param Ra = 1, La = 0.5, k = 0.1, J1 = 0.01, J2 = 2, n = 0.1, b = 0.3; input u; output speed = w2.f
    Se:supply(u) -> 1:i -> GY:emf(k) -> 1:w1 -> TF:gear(n) -> 1:w2
    i -> R:winding(Ra), I:coil(La); w1 -> I:rotor(J1); w2 -> I:load(J2), R:drag(b)";
const TANK: &str = "param c = 2, k = 1.5; input inflow = 3; output level = tank.e
    Sf:tap(inflow) -> 0:bottom -> C:tank(c, e0 = 1), R:orifice { f = k*sqrt(e) }";

fn shown(model: &str, view: View) -> Value {
    crate::json(model, view, &ShowOptions::new())
}

fn in_numbers(model: &str, view: View) -> Value {
    crate::json(model, view, &ShowOptions::new().numeric(true))
}

fn notes(model: &str, view: View) -> String {
    let shown = Model::parse(model).unwrap().show(view, Format::Text, &ShowOptions::new()).unwrap();
    shown.diagnostics().iter().map(ToString::to_string).collect()
}

#[track_caller]
fn assert_refused(model: &str, view: View, words: &[&str]) {
    let message = refusal(model, view, &ShowOptions::new());
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

/// A resistor and a capacitor in series, with these declarations and values.
fn lag(declarations: &str, r: &str, c: &str) -> String {
    format!("{declarations}; input u; output y = cap.e; Se:source(u) -> 1:loop -> R:res({r}), C:cap({c})")
}

/// `k` counts the sections.
fn ladder(sections: usize, declarations: &str, r: &str, c: &str) -> String {
    format!(
        "{declarations}; input u; output y = v[{sections}].e; Se:source(u) -> 0:v[0]
        for k in 1..{sections} {{ v[k-1] -> 1:i[k] -> R:res[k]({r}), 0:v[k]; v[k] -> C:cap[k]({c}) }}"
    )
}

#[test]
fn a_dependent_storage_is_eliminated_from_the_ode_and_kept_in_the_dae() {
    let ode = shown(MOTOR, View::Ode);
    assert_eq!(ode["states"], json!(["coil.p", "rotor.p"]));
    assert_eq!(ode["der"][0], "u - Ra*coil.p/La - k*rotor.p/J1");
    assert_eq!(ode["out"], json!(["n*rotor.p/J1"]));
    let dae = shown(MOTOR, View::Dae);
    assert_eq!(dae["equations"][1], json!(["der(rotor.p)", "k*coil.p/La - n^2*b*rotor.p/J1 - n*der(load.p)"]));
    assert_eq!(dae["equations"][2], json!(["load.p", "J2*n*rotor.p/J1"]));
    assert_eq!(shown(MOTOR, View::Descriptor)["E"], json!([["1", "0", "0"], ["0", "1", "n"], ["0", "0", "0"]]));
}

#[test]
fn transfer_functions_are_collected_by_powers_and_cancelled() {
    let stiff = ladder(2, "param epsilon = 1e-3", "1", "if k == 1 then 1 else epsilon");
    assert_eq!(shown(&stiff, View::Tf)["tf"], json!([["1/(epsilon*s^2 + (2*epsilon + 1)*s + 1)"]]));
    // A probe whose two time constants are equal divides by ten at every frequency.
    let probe = "param r = 1, c = 2; input u; output y = low.e; Se:source(u) -> 1:loop -> 0:high, 0:low
        high -> R:r1(9*r), C:c1(c/9); low -> R:r2(r), C:c2(c)";
    assert_eq!(shown(probe, View::Tf)["tf"], json!([["0.1"]]));
    let twins = "param r = 1, c = 2; input u; output y = source.f; Se:source(u) -> 0:rail
        for k in 1..50 { rail -> 1:branch[k] -> R:res[k](r), C:cap[k](c) }";
    assert_eq!(shown(twins, View::Tf)["tf"], json!([["50*c*s/(r*c*s + 1)"]]));
    assert_eq!(in_numbers(&lag("param r = 4.7e3", "r", "1e-6/4.7"), View::Tf)["tf"], json!([["1000/(s + 1000)"]]));
}

#[test]
fn a_value_that_is_zero_now_or_cancels_loses_no_term() {
    let model = lag("param r = 0, c = 1", "r", "c");
    assert_eq!(shown(&model, View::Tf)["tf"], json!([["1/(r*c*s + 1)"]]));
    assert_eq!(in_numbers(&model, View::Tf)["tf"], json!([["1"]]));
    assert!(notes(&model, View::Tf).contains("present values"));
    let gains = "param a = 2, b = 2, twice = 2*(a - b); input u; output y = (a - b)*u, z = twice*u";
    assert_eq!(shown(gains, View::Ode)["out"], json!(["(a - b)*u", "twice*u"]));
    let switched = "param a = 2, b = 3; input u; output y = b*u + (a > 5)*u";
    assert_eq!(shown(switched, View::Ode)["out"], json!(["b*u"]));
    assert!(notes(switched, View::Ode).contains("`a`"));
}

#[test]
fn our_names_avoid_the_users() {
    let result = shown(&lag("param s = 1, s_ = 2", "s", "s_"), View::Tf);
    assert_eq!((&result["variable"], &result["tf"]), (&json!("s__"), &json!([["1/(s*s_*s__ + 1)"]])));
    let result = shown("param x1 = 2, pi = 3; input u; output y = integral(x1*u + 3.141592653589793)", View::Ode);
    assert_eq!((&result["states"], &result["der"]), (&json!(["xx1"]), &json!(["x1*u + 3.141592653589793"])));
}

#[test]
fn signals_read_as_they_were_written() {
    let formulas = [
        "sin(2*pi*time)",
        "3*pulse(T, 0.25)",
        "u*step(T)",
        "delay(u, T)",
        "sign(u)",
        "floor(u/T)",
        "if u > T then count else u^1.5",
        "u > 1 and not (u < 0 or time > 3)",
        "chart.running*u",
    ];
    for formula in formulas {
        let model = format!(
            "param T = 2; input u = 1; discrete count = 0; grafcet chart {{ initial step running }}; output y = {formula}"
        );
        let expected = formula.replace("chart.running*u", "u*chart.running");
        assert_eq!(shown(&model, View::Ode)["out"][0], expected);
    }
}

#[test]
fn a_switched_model_has_the_equations_of_its_mode() {
    let model = "param r = 1, c = 2; Se:source(1) -> 1:valve(on = time > 1) -> R:res(r), C:cap(c)";
    assert_eq!(shown(model, View::Ode)["der"], json!(["0"]));
    let later = text(model, View::Ode, Format::Text, &ShowOptions::new().at(At::Time(2.0)));
    assert!(later.contains("`valve` on") && later.contains("der(cap.q) = (1 - cap.q/c)/r"), "{later}");
}

#[test]
fn nonlinear_models_are_linearised_at_their_point() {
    let result = shown(TANK, View::Ss);
    assert_eq!((&result["A"], &result["about"]), (&json!([["-k/(2*c*sqrt(2/c))"]]), &json!({ "tank.q": 2.0 })));
    // The level settles at (3/1.5)², where the orifice's slope is 1.5/(2*2).
    let steady = crate::json(TANK, View::Ss, &ShowOptions::new().at(At::Steady).numeric(true));
    assert!((steady["A"][0][0].as_str().unwrap().parse::<f64>().unwrap() + 0.1875).abs() < 1e-9);
    assert_refused(&TANK.replace("e0 = 1", "e0 = 0"), View::Tf, &["finite at the start", "--at"]);
    let pendulum = "param m = 1, l = 2, g = 9.81; input u; output angle; der(angle) = w.f; initial angle = 0.5
        Se:torque(u) -> 1:w -> MTF:tx(l*cos(angle)), MTF:ty(l*sin(angle))
        tx -> I:mx(m); ty -> 1:vy -> I:my(m); Se:weight(-m*g) -> vy";
    assert_eq!(shown(pendulum, View::Tf)["tf"], json!([["1/(m*l*(l*s^2 + g*cos(0.5)))"]]));
}

#[test]
fn derivatives_of_inputs_shift_the_state_or_rule_the_form_out() {
    let divider = "param c1 = 1, c2 = 2, r = 3; input u; output y = b.e
        Se:source(u) -> 1:i -> C:a(c1), 0:v; v -> C:b(c2), R:load(r)";
    let result = shown(divider, View::Ss);
    assert_eq!((&result["D"], &result["shift"]), (&json!([["c1/(c1 + c2)"]]), &json!(["c1*c2*u/(c1 + c2)"])));
    let improper = "param c = 1; input u; output y = source.f; Se:source(u) -> C:cap(c)";
    assert_eq!(shown(improper, View::Tf)["tf"], json!([["c*s"]]));
    assert_eq!(shown(improper, View::Ode)["out"], json!(["c*der(u)"]));
    assert_refused(improper, View::Ss, &["derivative of `u`", "tf", "descriptor"]);
}

#[test]
fn a_delay_is_exact_in_the_transfer_function() {
    let model = "param k = 1, T = 2; input u; output y; der(y) = u - k*delay(y, T)";
    assert_eq!(shown(model, View::Tf)["tf"], json!([["1/(s + k*exp(-T*s))"]]));
    assert_refused(model, View::Ss, &["delay", "tf"]);
}

#[test]
fn a_loop_without_a_closed_form_points_to_the_dae() {
    let model = "param r = 1, Is = 1e-9; Se:source(1) -> 1:i -> R:res(r), R:diode { f = Is*(exp(e) - 1) }, C:cap(1)";
    assert_refused(model, View::Ode, &["`diode.e`", "dae"]);
    assert_eq!(shown(model, View::Dae)["unknowns"], json!(["diode.e"]));
    let divider = "param a = 1, b = 2; Se:source(48) -> 1:i -> R:one(a), R:two(b)";
    assert_eq!(shown(divider, View::Dae)["equations"], json!([["(a + b)*i.f", "48"]]));
}

#[test]
fn the_port_hamiltonian_form_of_an_oscillator() {
    let result =
        shown("param m = 1, c = 2, b = 3; Se:force(10) -> 1:v -> C:spring(c), I:mass(m), R:damper(b)", View::Ph);
    assert_eq!(result["H"], "(spring.q^2/c + mass.p^2/m)/2");
    assert_eq!([&result["J"], &result["R"]], [&json!([["0", "1"], ["-1", "0"]]), &json!([["0", "0"], ["0", "b"]])]);
    assert_eq!([&result["G"], &result["outputs"]], [&json!([["0"], ["1"]]), &json!(["force.f"])]);
}

#[test]
fn what_is_not_port_hamiltonian_is_named() {
    assert_refused(
        "Se:pusher(-spring.q) -> 1:v -> C:spring(1), I:mass(1)",
        View::Ph,
        &["`pusher`", "active", "--from"],
    );
    assert_refused("Sf:tap(1) -> C:balloon(1 + time)", View::Ph, &["`balloon`", "`time`"]);
    assert_refused(
        "Sf:tap(1) -> C:a { e = q + 2*b.q }; Sf:other(1) -> C:b { e = q + a.q }",
        View::Ph,
        &["`b`", "energy"],
    );
    assert_refused("Sf:heater(1) -> HeatCapacity:block(2, 300)", View::Ph, &["pseudo"]);
}

#[test]
fn missing_ports_are_explained() {
    let model = "Se:source(1) -> 1:loop -> R:res(1), C:cap(1)";
    for view in [View::Ss, View::Tf, View::Descriptor] {
        assert_refused(model, view, &["--from", "--to"]);
    }
    assert_refused("Se:source(1) -> R:res(1)", View::Ode, &["no states", "--to"]);
}

#[test]
fn what_would_explode_is_refused_and_has_a_numeric_way() {
    let uneven = ladder(30, "for k in 1..30 { param r[k] = 1 + k/30, c[k] = 1/k }", "r[k]", "c[k]");
    assert_refused(&uneven, View::Tf, &["too large", "--numeric", "linearize", "bode"]);
    assert_eq!(in_numbers(&uneven, View::Tf)["tf"][0][0].as_str().unwrap().matches("*s + 1)").count(), 30);
    assert_eq!(shown(&uneven, View::Ss)["A"][29][29], "-1/(r[30]*c[30])");
}

#[test]
fn long_results_are_complete_as_data_and_short_for_people() {
    let long = ladder(1000, "param r = 1, c = 1", "r", "c");
    assert_eq!(shown(&long, View::Ode)["der"][499], "(cap[499].q - 2*cap[500].q + cap[501].q)/(r*c)");
    let short = text(&long, View::Ode, Format::Text, &ShowOptions::new());
    assert!(short.lines().count() < 12 && short.contains("der(cap[1000].q)") && short.contains("--all"), "{short}");
    // Each stage uses the one before twice, so written out in full the last would have 2^300 terms.
    let chain =
        "input u = 0.3; var x[0..300]; x[0] = u; output y = x[300]; for k in 1..300 { x[k] = x[k-1]*(1 - x[k-1]) }";
    assert!(text(chain, View::Ode, Format::Json, &ShowOptions::new()).len() < 50_000);
}

#[test]
fn a_pseudo_bond_has_no_energy_to_give_a_port_hamiltonian_form() {
    let tank = "Sf:pump(2 [kg/s]) -> 0:j -> C:tank(1e-3 [kg/Pa]), R:pipe(1000 [Pa*s/kg])";
    assert_refused(tank, View::Ph, &["pseudo bonds"]);
    assert_refused("Sf:heater(2 [W]) -> 0:j -> C:body(5 [J/K]), R:wall(3 [K/W])", View::Ph, &["pseudo bonds"]);
}

#[test]
fn many_parallel_resistors_stay_a_sum_of_reciprocals() {
    let model = "0:j -> C:cap(1); for k in 1..9 { param r[k] = k; j -> R:res[k](r[k]) }";
    let reciprocals: Vec<String> = (1..=9).map(|k| format!("1/r[{k}]")).collect();
    assert_eq!(shown(model, View::Ode)["der"][0], format!("-({})*cap.q", reciprocals.join(" + ")));
}

#[test]
fn a_bracket_that_terms_share_is_written_once() {
    let bridge = "param r1 = 1, r2 = 2, r3 = 3, r4 = 4, c = 0.5; input u; output y = cap.e
        Se:s(u) -> 0:top -> 1:a, 1:b; a -> R:ra(r1), 0:left; b -> R:rb(r2), 0:right
        left -> R:rc(r3), 1:mid; right -> R:rd(r4); mid -> C:cap(c), right";
    let gain = shown(bridge, View::Tf)["tf"][0][0].to_string();
    assert!(gain.contains("s + (r1 + r3)*(r2 + r4))"), "{gain}");
}

#[test]
fn a_parameter_that_takes_no_part_does_not_change_how_numbers_are_written() {
    let filter = "input u; output y = c.e; Se:s(u) -> 1:j -> I:l(220e-6), 0:k; k -> C:c(47e-6), R:r(10)";
    assert_eq!(shown(&format!("param unused = 1; {filter}"), View::Tf)["tf"], shown(filter, View::Tf)["tf"]);
}
