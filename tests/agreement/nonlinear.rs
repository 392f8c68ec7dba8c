//! The printed equations of nonlinear models hold along a simulation.

use halfarrow::{Options, View};
use serde_json::Value;

use crate::formula::{Names, strings};
use crate::generate::Recipe;
use crate::specimen::{Specimen, for_specimens};
use crate::{assert_close, port_hamiltonian};

const STOP: f64 = 0.9;
const IMPLICIT: &str = "no closed form";

/// What each storage integrates. Any other state has its rate in the variable `rate`.
fn rate_path(state: &str) -> String {
    match state.rsplit_once('.') {
        Some((storage, "q")) => format!("{storage}.f"),
        Some((storage, "p")) => format!("{storage}.e"),
        _ => "rate".to_owned(),
    }
}

/// The parameters, and at the end of a run the inputs, the outputs and all variables that a result lists.
fn point(specimen: &Specimen, result: &Value) -> Names {
    let (mut model, mut names) = (specimen.changed(), specimen.params.clone().with("time", STOP));
    for (k, input) in specimen.inputs.iter().enumerate() {
        let speed = 1.3 + k as f64;
        model.set_expression(input, &format!("sin({speed}*time)"));
        for order in 0..4 {
            let value = speed.powi(order) * (speed * STOP + f64::from(order) * std::f64::consts::FRAC_PI_2).sin();
            names =
                names.with(&format!("{}{input}{}", "der(".repeat(order as usize), ")".repeat(order as usize)), value);
        }
    }
    let listed = |key: &str| result.get(key).map(strings).unwrap_or_default().into_iter().map(str::to_owned);
    let rates = listed("states").chain(listed("dependent")).map(|state| (format!("der({state})"), rate_path(&state)));
    let own = listed("states").chain(listed("dependent")).chain(listed("unknowns")).chain(specimen.outputs.clone());
    let wanted: Vec<(String, String)> = own.map(|path| (path.clone(), path)).chain(rates).collect();
    let options = Options::new().stop(STOP).interval(STOP).rtol(1e-9).variables(wanted.iter().map(|(_, path)| path));
    let results = model.run(&options).unwrap();
    wanted.iter().fold(names, |names, (name, path)| names.with(name, results.get(path).unwrap()[1]))
}

/// `ode` and `ph` may be refused for these reasons.
fn equations_hold(specimen: &Specimen, reasons: &[&str]) {
    let (model, text) = (specimen.as_written(), &specimen.text);
    let values =
        |names: &Names, paths: &mut dyn Iterator<Item = String>| paths.map(|path| names.0[&path]).collect::<Vec<_>>();
    let rates = |names: &Names, form: &Value| {
        values(names, &mut strings(&form["states"]).iter().map(|it| format!("der({it})")))
    };
    for view in [View::Dae, View::Ode] {
        let Some(form) = specimen.show_unless(&model, view, false, if view == View::Dae { &[] } else { reasons })
        else {
            continue;
        };
        let point = point(specimen, &form);
        let names = point.with_shared(&form);
        assert_close(
            &names.list(&form["out"]),
            &values(&point, &mut specimen.outputs.iter().cloned()),
            1e-7,
            "out",
            text,
        );
        if view == View::Ode {
            assert_close(&names.list(&form["der"]), &rates(&point, &form), 1e-7, "der", text);
            continue;
        }
        let sides = names.matrix(&form["equations"]);
        sides.iter().for_each(|sides| assert_close(&sides[..1], &sides[1..], 1e-6, "dae", text));
        let variables: usize = ["states", "dependent", "unknowns"].iter().map(|key| strings(&form[key]).len()).sum();
        assert_eq!(sides.len(), variables, "the equations are too many or too few in\n{text}");
    }
    if let Some(form) = specimen.show_unless(&model, View::Ph, false, reasons) {
        let point = point(specimen, &specimen.show(&model, View::Dae, false).unwrap());
        assert_close(&port_hamiltonian(&form, &point, text)[0], &rates(&point, &form), 1e-7, "ph", text);
    }
}

/// Of a model with the input `u`, the parameters `a` and `b`, and the output `y`.
fn hold(text: &str, reasons: &[&str]) {
    let (text, params) =
        (format!("param a = 2, b = 3\ninput u\n{text}"), Names::default().with("a", 0.7).with("b", 1.3));
    equations_hold(&Specimen { text, params, inputs: vec!["u".into()], outputs: vec!["y".into()] }, reasons);
}

#[test]
fn networks_with_nonlinear_resistors() {
    let reasons = [IMPLICIT, "no function of the states"];
    for_specimens(60, Recipe::of("NNRRCCIIEFT").nodes(4), |specimen| equations_hold(specimen, &reasons));
}

#[test]
fn laws_that_must_be_inverted() {
    let laws = ["e = a*f*abs(f)", "e = a*f^3", "e = a*log(1 + f/b)", "f = a*tanh(e/b)", "e = a*(exp(f) - 1)"];
    for law in laws.into_iter().chain(["e = a*sign(f)*abs(f)^1.75", "e = (f/a)*abs(f/a)", "e = b*tanh(f/9)"]) {
        hold(&format!("Se:source(u/2) -> 1:loop -> R:law {{ {law} }}, C:store(b, e0 = -0.2); output y = loop.f"), &[]);
    }
    let twins = "Se:source(u) -> 1:loop -> R:one { e = a*f*abs(f) }, R:two { e = b*f*abs(f) }, C:store(1, e0 = -0.5)";
    hold(&format!("{twins}; output y = one.e"), &[]);
}

#[test]
fn nonlinear_storages_have_their_energy() {
    let laws =
        ["a*q + b*q^3", "a*sin(b*q)", "a*q*abs(q)", "a/(5 - q)^2", "a*(exp(q/b) - 1)", "b*tanh(a*q)", "a*(q + 4)^1.4"];
    for law in
        laws.into_iter().chain(["if q > a/9 then b*(q - a/9) else 0", "max(a*q, b*q)", "a*sqrt(q + 3)", "a/(q + 3)"])
    {
        let text = format!(
            "Se:force(u) -> 1:speed -> I:mass(b), R:drag(a), C:spring(q0 = 0.5) {{ e = {law} }}; output y = spring.e"
        );
        hold(&text, &[]);
        let specimen = Specimen {
            text: format!("param a = 2, b = 3; input u; {text}"),
            params: Names::default(),
            inputs: vec![],
            outputs: vec![],
        };
        assert!(specimen.show(&specimen.as_written(), View::Ph, false).unwrap()["H"].is_string(), "{law}");
    }
}

#[test]
fn coupled_and_modulated_elements() {
    let coils = "I:first { f = 3*p + a*second.p }; 1:other -> R:load(b), I:second { f = a*first.p + 4*p }";
    hold(&format!("Se:source(u) -> 1:loop -> R:wire(1), {coils}; output y = load.e"), &[]);
    let plates = "Se:source(u) -> 1:loop -> R:wire(a), C:plates { e = q*(b + gap.q) }";
    hold(&format!("{plates}; 1:speed -> I:mass(1), C:gap {{ e = a*q + plates.q^2/2 }}; output y = gap.q"), &[]);
    let crank = "Se:motor(u) -> 1:shaft -> I:wheel(a); shaft -> MTF:crank(b*cos(angle)) -> 1:rod -> R:drag(1 + rod.f^2), C:spring(1)";
    hold(&format!("{crank}; var angle, rate = shaft.f; der(angle) = rate; output y = spring.e"), &[]);
    let tops = "Se:push(u) -> 1:one -> I:first(a, f0 = 1); one -> MGY:spin(b*first.p*time) -> 1:two -> I:second(b)";
    hold(&format!("{tops}; output y = second.f"), &[]);
}

#[test]
fn conditions_keep_both_branches() {
    let mass = "Se:force(u*(if time > 0.5 and not u < 0 then a else b)) -> 1:speed -> I:mass(b, f0 = 2)";
    hold(
        &format!("{mass}, R:friction {{ e = a/9*sign(f) + min(f, b) }}; output y = (mass.f > 9 or u > 0) + max(u, a)"),
        &[],
    );
    hold(
        "Se:source(u) -> 1:loop -> R:wire(a), R:diode { f = 0.1*(exp(e/b) - 1) }, C:store(1); output y = diode.e",
        &[IMPLICIT],
    );
}
