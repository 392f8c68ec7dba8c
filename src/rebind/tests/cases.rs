//! Each thing that must follow a parameter, and each reason to compile again.

use super::Trial;
use crate::{Model, Options};

const COMPILED: bool = true;
const REUSED: bool = false;

fn trial(text: &str, variable: &str) -> Trial {
    Trial::new(text, Model::parse(text).unwrap(), Options::new().stop(1.0).interval(0.125).variables([variable]))
}

/// Sets `path` to each value in turn, and checks the variable's last value against a closed form.
fn follows(text: &str, path: &str, variable: &str, exact: impl Fn(f64) -> f64, steps: &[(f64, bool)]) {
    let trial = trial(text, variable);
    for &(value, compiles) in steps {
        let (record, was_compiled) = trial.run(&[(path, value)]);
        assert_eq!((&record.error, was_compiled), (&None, compiles), "{text}\nwith {value}");
        let (last, wanted) = (record.rows.last().unwrap()[1], exact(value));
        assert!((last - wanted).abs() <= 1e-6 * wanted.abs() + 1e-9, "{text}\nwith {value}: {last}, not {wanted}");
    }
}

const ORDINARY: &[(f64, bool)] = &[(0.5, COMPILED), (0.25, REUSED), (0.7, REUSED)];

#[test]
fn all_that_can_be_set_is_rebound() {
    let charged = |c: f64| 1.0 - (-1.0 / c).exp();
    follows("param a = 1, c = 2 * a; Se:u(1) -> 1:j -> R:r(1), C:k(c)", "a", "k.e", |a| charged(2.0 * a), ORDINARY);
    follows("Se:u(1 [V]) -> 1:j -> R:r(1), C:k(0.2 [F])", "k.value", "k.e", charged, ORDINARY);
    follows("0:n -> C:k(1, e0 = 3), R:r(1)", "k.e0", "k.e", |start| start * (-1f64).exp(), ORDINARY);
    follows("input u; Sf:s(u) -> C:k(1)", "u", "k.e", |u| u, ORDINARY);
    follows("discrete d = 1; Sf:s(d) -> C:k(1)", "d", "k.e", |d| d, ORDINARY);
    let nested = "model Tank { param c = 1; Se:u(1) -> 1:j -> R:r(1), C:k(c) }\nTank:t(c = 3)";
    follows(nested, "t.c", "t.k.e", charged, ORDINARY);
}

#[test]
fn events_delays_and_starts_follow() {
    follows("param t = 1; Sf:s(step(t)) -> C:k(1)", "t", "k.e", |t| 1.0 - t, ORDINARY);
    follows("param top = 1; Sf:s(if k.e < top then 1 else 0) -> C:k(1)", "top", "k.e", |top| top, ORDINARY);
    follows("param lag = 1; var x = delay(time, lag)", "lag", "x", |lag| 1.0 - lag, ORDINARY);
    follows("param t = 1; var x = time; stop when x > t", "t", "x", |t| t, ORDINARY);
    let shared = "param c = 1; 0:n -> C:a(c, e0 = 1); n -> 1:j(on = time > 0.3) -> C:b(1)";
    let trial = trial(shared, "b.e");
    for (index, c) in [1.0, 3.0, 0.5].into_iter().enumerate() {
        let (record, was_compiled) = trial.run(&[("c", c)]);
        assert!((record.rows[8][1] - c / (c + 1.0)).abs() < 1e-9 && was_compiled == (index == 0), "{c}");
    }
    follows("param c = 1; Sf:s(1) -> 0:n -> C:a(c, e0 = 2), C:b(1)", "c", "b.e", |c| 2.0 + 1.0 / (c + 1.0), ORDINARY);
}

#[test]
fn sliding_and_the_times_of_charts_follow() {
    let friction =
        "param grip = 1; Se:push(0.2) -> 1:v -> I:m(1, f0 = 0.02), R:r { e = grip * sign(f) }; var x = integral(v.f)";
    follows(friction, "grip", "x", |grip| 0.02 * 0.02 / 2.0 / (grip - 0.2), &[(0.5, COMPILED), (0.25, REUSED)]);
    let path = "cycle.stir.min_time";
    let trial = Trial::new(path, Model::load("examples/batch_tank.bond").unwrap(), Options::new());
    let [short, long] = [600.0, 700.0].map(|time| trial.run(&[(path, time)]).0);
    assert!(short.error.is_none() && long.difference(&short).is_some());
    assert_eq!(trial.run(&[(path, 650.0)]).1, REUSED);
    trial.run(&[(path, 0.0)]);
}

#[test]
fn a_guess_picks_the_root() {
    let steps = [(3.0, COMPILED), (-3.0, REUSED), (1.0, REUSED)];
    follows("param g = 1; var x; x * x = 3 + time; guess x = g", "g", "x", |g| 2.0 * g.signum(), &steps);
}

#[test]
fn zeros_signs_and_decades_are_compiled_again() {
    let text = "Se:u(1) -> 1:j -> R:r(1), I:l(1)";
    let current = |l: f64| if l == 0.0 { 1.0 } else { 1.0 - (-1.0 / l).exp() };
    let steps = [(1.0, COMPILED), (0.0, COMPILED), (0.0, REUSED), (2.0, COMPILED), (-2.0, COMPILED), (-1.0, REUSED)];
    follows(text, "l.value", "l.f", current, &steps);
    follows(text, "l.value", "l.f", current, &[(1.0, COMPILED), (30.0, REUSED), (900.0, COMPILED), (1e3, REUSED)]);
}

#[test]
fn what_shapes_the_graph_is_compiled_again() {
    let steps = [(2.0, COMPILED), (2.0, REUSED), (3.0, COMPILED), (-1.0, COMPILED), (-2.0, COMPILED)];
    let bank = "Se:u(1) -> 0:j -> R:base(1); for k in -3..n { j -> R:r[k](1) }";
    follows(&format!("param n = 1; {bank}"), "n", "u.f", |n| n + 5.0, &steps);
    follows(&format!("model Bank {{ param n = 1; {bank} }}\nBank:b"), "b.n", "b.u.f", |n| n + 5.0, &steps);
}

#[test]
fn a_whole_exponent_is_part_of_the_code() {
    let steps = [(2.0, COMPILED), (3.0, COMPILED), (2.5, COMPILED), (2.7, REUSED), (0.5, REUSED)];
    follows("param n = 1; var x = (1 + time)^n", "n", "x", |n| 2f64.powf(n), &steps);
}

#[test]
fn a_cancellation_that_comes_or_goes_is_compiled_again() {
    // Through equal ratios the two capacitors follow each other. Through unequal ones both are held at zero.
    let text = "Sf:s(1) -> 0:a -> C:p(1), TF:t(2), TF:v(2); t -> 0:b; v -> b -> C:q(1)";
    let effort = |ratio: f64| if ratio == 2.0 { 0.8 } else { 0.0 };
    let steps = [(2.0, COMPILED), (2.0, REUSED), (2.1, COMPILED), (2.2, REUSED), (2.0, COMPILED)];
    follows(text, "v.value", "p.e", effort, &steps);
}

#[test]
fn checks_and_assertions_follow() {
    let trial = trial("param top = 2, p = 1; var x = time + pulse(p, 1); assert x < 1 + top, \"too far\"", "x");
    assert_eq!(trial.run(&[("top", 2.0), ("p", 1.0)]).0.error, None);
    let (record, was_compiled) = trial.run(&[("top", 0.6), ("p", 1.0)]);
    assert!(record.error.unwrap().contains("at time 0.6: too far") && !was_compiled);
    assert!(trial.run(&[("top", 2.0), ("p", -1.0)]).0.error.unwrap().contains("but is -1"));
    let (record, was_compiled) = trial.run(&[("top", 3.0), ("p", 2.0)]);
    assert!(record.error.is_none() && !was_compiled);
}

#[test]
fn other_texts_variables_and_methods_share_a_shelf() {
    let mut trial = trial("Sf:s(1) -> C:k(1)", "k.e");
    let last = |trial: &Trial| {
        let (record, was_compiled) = trial.run(&[("k.value", 4.0)]);
        ((record.rows.last().unwrap()[1] * 1e6).round() / 1e6, was_compiled)
    };
    assert_eq!(last(&trial), (0.25, COMPILED));
    let first = std::mem::replace(&mut trial.model, Model::parse("Se:s(1) -> C:k(1)").unwrap());
    assert_eq!(last(&trial), (1.0, COMPILED));
    trial.model = first;
    trial.options = trial.options.clone().stop(2.0).method(crate::Method::Bdf);
    assert_eq!(last(&trial), (0.5, REUSED));
    trial.options = trial.options.clone().variables(["k.q"]);
    assert_eq!(last(&trial), (2.0, COMPILED));
}

#[test]
fn quantised_methods_follow() {
    use crate::Method::{Cheqss3, Liqss3, Qss4, Rpdevs};
    // The capacitor charges until 0.5 s, and beside it `x' = -a x²` runs down from 1.
    let text = "param a = 1; Se:u(1) -> 1:j(on = time < 0.5) -> R:r(1), C:k(a)
        Sf:none(0) -> 0:n -> C:x(1, e0 = 1), R:leak { f = a * e^2 }";
    for method in [Qss4, Liqss3, Cheqss3, Rpdevs] {
        let options = Options::new().stop(1.0).interval(0.125).variables(["k.e", "x.e"]).method(method).quantum(1e-7);
        let options = if method == Rpdevs { options.order(4) } else { options };
        let trial = Trial::new(text, Model::parse(text).unwrap(), options);
        for a in [0.5, 0.25, 0.7] {
            let (record, _) = trial.run(&[("a", a)]);
            assert_eq!((&record.error, record.rows.len()), (&None, 9), "{method}");
            let wanted = [1.0 - (-0.5 / a).exp(), 1.0 / (1.0 + a)];
            let is_near = record.rows[8][1..].iter().zip(wanted).all(|(found, wanted)| (found - wanted).abs() < 1e-6);
            assert!(is_near, "{method} with {a}: {:?}, not {wanted:?}", record.rows[8]);
        }
    }
}
