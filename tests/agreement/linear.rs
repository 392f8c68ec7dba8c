//! Every form of a linear model has the response that a simulation shows.
//!
//! A passive network that is driven by `exp(s*time)` ends up following it with the gain `G(s)`.

use std::cell::Cell;

use halfarrow::{Options, View};
use serde_json::Value;

use crate::formula::{Names, solve, strings, times};
use crate::generate::{Recipe, Values};
use crate::specimen::{Specimen, for_specimens};
use crate::{assert_close, port_hamiltonian};

const S: f64 = 1.7;
/// By then the free motion is a billionth of the forced one.
const STOP: f64 = 14.0;
const IMPROPER: &str = "derivative of";

fn weights(specimen: &Specimen) -> Vec<f64> {
    (0..specimen.inputs.len()).map(|k| 1.0 + 0.618 * k as f64).collect()
}

/// The variables, for each unit of `exp(S*time)`.
fn simulated(specimen: &Specimen, paths: &[String]) -> Vec<f64> {
    let mut model = specimen.changed();
    for (input, weight) in specimen.inputs.iter().zip(weights(specimen)) {
        model.set_expression(input, &format!("{weight}*exp({S}*time)"));
    }
    let results = model.run(&Options::new().stop(STOP).interval(STOP).rtol(1e-10).variables(paths)).unwrap();
    paths.iter().map(|path| results.get(path).unwrap()[1] / (S * STOP).exp()).collect()
}

/// `C (s E - A)⁻¹ B u + D u`
fn response(form: &Value, names: &Names, inputs: &[f64]) -> Vec<f64> {
    let names = names.with_shared(form);
    if form.get("tf").is_some() {
        return times(&names.matrix(&form["tf"]), inputs);
    }
    let [mut pencil, b, c, d] = ["A", "B", "C", "D"].map(|key| names.matrix(&form[key]));
    let mass = form.get("E").map(|mass| names.matrix(mass));
    for (i, row) in pencil.iter_mut().enumerate() {
        for (k, entry) in row.iter_mut().enumerate() {
            *entry = S * mass.as_ref().map_or(f64::from(i == k), |mass| mass[i][k]) - *entry;
        }
    }
    times(&c, &solve(pencil, &times(&b, inputs))).iter().zip(times(&d, inputs)).map(|(a, b)| a + b).collect()
}

/// Returns whether it has a port-Hamiltonian form.
fn forms_agree(specimen: &Specimen) -> bool {
    let (written, changed, inputs, text) =
        (specimen.as_written(), specimen.changed(), weights(specimen), &specimen.text);
    let (names, numbers) = (specimen.params.clone().with("s", S), Names::default().with("s", S));
    let exact = response(&specimen.show_unless(&written, View::Tf, false, &[]).unwrap(), &names, &inputs);
    assert_close(&exact, &simulated(specimen, &specimen.outputs), 1e-6, "tf", text);
    let matrices = specimen.show_unless(&changed, View::Linearize, false, &[IMPROPER]);
    let reasons: &[&str] = if matrices.is_some() { &[] } else { &[IMPROPER] };
    let forms = [
        ("linearize", matrices, &numbers),
        ("ss", specimen.show_unless(&written, View::Ss, false, reasons), &names),
        ("descriptor", specimen.show_unless(&written, View::Descriptor, false, &[]), &names),
        ("tf in numbers", specimen.show_unless(&changed, View::Tf, true, &[]), &numbers),
        ("ss in numbers", specimen.show_unless(&changed, View::Ss, true, reasons), &numbers),
    ];
    for (what, form, names) in forms {
        form.iter().for_each(|form| assert_close(&response(form, names, &inputs), &exact, 1e-9, what, text));
    }

    let Some(form) = specimen.show_unless(&written, View::Ph, false, &["no function of the states"]) else {
        return false;
    };
    let [states, ports] = ["states", "outputs"].map(|key| strings(&form[key]));
    let paths: Vec<String> = states.iter().chain(&ports).map(|path| path.trim_start_matches('-').to_owned()).collect();
    let values = simulated(specimen, &paths);
    let given = paths.iter().zip(&values).chain(specimen.inputs.iter().zip(&inputs));
    let [rates, outputs] =
        port_hamiltonian(&form, &given.fold(names, |names, (name, &value)| names.with(name, value)), text);
    let sign = |path: &&str| if path.starts_with('-') { -1.0 } else { 1.0 };
    let factors = states.iter().map(|_| S).chain(ports.iter().map(sign));
    let expected: Vec<f64> = factors.zip(&values).map(|(factor, value)| factor * value).collect();
    assert_close(&[rates, outputs].concat(), &expected, 1e-6, "ph", text);
    true
}

fn agree(count: u64, recipe: Recipe) {
    let hamiltonians = Cell::new(0);
    for_specimens(count, recipe, |specimen| hamiltonians.set(hamiltonians.get() + u64::from(forms_agree(specimen))));
    assert!(6 * hamiltonians.get() >= count, "only {} networks have a port-Hamiltonian form", hamiltonians.get());
}

#[test]
fn passive_networks() {
    agree(50, Recipe::of("RRRCCIIEF").nodes(5));
}

#[test]
fn dependent_storages() {
    agree(30, Recipe::of("CCCCRRF").nodes(4));
    agree(30, Recipe::of("IIIIRRE").nodes(5));
}

#[test]
fn transformers_and_gyrators() {
    agree(50, Recipe::of("RRCCIIEFTTGG").nodes(5));
}

#[test]
fn present_values_that_are_zero_or_cancel() {
    agree(50, Recipe::of("RZZCCIIEFTTG").nodes(5).values(Values::Round));
}
