//! Linear analysis of bond graphs.

use halfarrow::{At, Format, Options, ShowOptions, View};
use serde_json::{Value, json};

use crate::{json, refusal, text};

/// Its natural frequency is 2 rad/s, and its damping ratio 0.25.
const RESONATOR: &str = "input u = 0; Se:s(u) -> 1:v -> I:m(1), C:k(0.25), R:b(1); output y = k.e";
const PLOTTED: [View; 6] = [View::Poles, View::Bode, View::Nyquist, View::Nichols, View::Step, View::Impulse];

#[track_caller]
fn assert_near(found: &Value, expected: f64) {
    assert!(
        found.as_f64().is_some_and(|it| (it - expected).abs() <= 1e-8 * expected.abs()),
        "{found} is not {expected}"
    );
}

#[test]
fn a_resonator_has_its_textbook_figures() {
    let options = ShowOptions::new();
    let pole = &json(RESONATOR, View::Poles, &options)["poles"][0];
    for (key, expected) in [("damping", 0.25), ("natural_frequency", 2.0), ("time_constant", 2.0)] {
        assert_near(&pole[key], expected);
    }
    let bode = &json(RESONATOR, View::Bode, &options)["responses"][0];
    assert_near(&bode["phase_margin"]["omega"], 7f64.sqrt());
    assert_near(&bode["phase_margin"]["deg"], (7f64.sqrt() / 3.0).atan().to_degrees());
    assert_eq!((&bode["gain_margin"], &bode["closed_loop_stable"]), (&Value::Null, &json!(true)));
    let step = &json(RESONATOR, View::Step, &options)["responses"][0];
    assert_near(&step["overshoot_percent"], 100.0 * (-std::f64::consts::PI / 15f64.sqrt()).exp());
}

#[test]
fn data_comes_at_the_frequencies_and_the_times_that_are_asked_for() {
    let column = |csv: &str, k: usize| -> Vec<String> {
        csv.lines().map(|line| line.split(',').nth(k).unwrap().into()).collect()
    };
    let bode = text(RESONATOR, View::Bode, Format::Csv, &ShowOptions::new().frequencies(0.1, 100.0).points(4));
    assert_eq!(column(&bode, 0), ["omega", "0.1", "1", "10", "100"]);
    assert_near(&column(&bode, 1)[2].parse().unwrap(), 10.0 * 1.6f64.log10());
    let options = ShowOptions::new().run(Options::new().stop(0.35).interval(0.1));
    let step = text(RESONATOR, View::Step, Format::Csv, &options);
    assert_eq!(column(&step, 0), ["time", "0", "0.1", "0.2", "0.3", "0.35"]);
}

/// A current into a connected network of elements of these kinds, whose values spread over six decades.
fn network(kinds: &[&str], rng: &mut fastrand::Rng) -> String {
    let nodes = rng.usize(2..7);
    let mut model: String = (1..=nodes).map(|node| format!("0:v{node}\n")).collect();
    model += &format!("input u = 0\nSf:source(u) -> v1\noutput y = v{nodes}.e\n");
    for k in 0..nodes + rng.usize(1..6) {
        let from = if k < nodes { k + 1 } else { rng.usize(1..=nodes) };
        let (to, kind) = (rng.usize(0..from), kinds[rng.usize(..kinds.len())]);
        let usual = [("R", 1e3), ("I", 1e-3), ("C", 1e-9)].into_iter().find(|it| it.0 == kind).unwrap().1;
        let element = format!("{kind}:e{k}({:e})", usual * 10f64.powf(6.0 * rng.f64() - 3.0));
        model += &if to == 0 {
            format!("v{from} -> {element}\n")
        } else {
            format!("v{from} -> 1:b{k} -> v{to}, {element}\n")
        };
    }
    model
}

#[test]
fn rounding_never_makes_a_passive_network_unstable_or_a_lossless_one_damped() {
    for seed in 0..120 {
        let (kinds, zero_part): (&[&str], _) =
            [(&["R", "I", "C"][..], None), (&["I", "C"], Some("real")), (&["R", "C"], Some("imaginary"))][seed % 3];
        let model = network(kinds, &mut fastrand::Rng::with_seed(seed as u64));
        let found = json(&model, View::Poles, &ShowOptions::new());
        assert!(found["stability"] == "stable" || found["stability"] == "marginal", "{model}{found:#}");
        let is_as_it_must_be = |pole: &Value| zero_part.is_none_or(|part| pole[part] == 0.0);
        assert!(found["poles"].as_array().unwrap().iter().all(is_as_it_must_be), "{model}{found:#}");
    }
}

#[test]
fn a_capacitor_on_a_source_has_no_matrices_but_a_response_with_a_dirac_part() {
    let model = "input u = 0; Se:s(u) -> 0:n -> C:c(2), R:r(4); output y = s.f";
    assert!(refusal(model, View::Linearize, &ShowOptions::new()).contains("`y` follows a derivative of `u`"));
    assert_near(&json(model, View::Poles, &ShowOptions::new())["transfers"][0]["zeros"][0]["real"], -0.125);
    assert!(text(model, View::Impulse, Format::Text, &ShowOptions::new()).contains("0.25 δ(t) + 2 δ'(t)"));
}

#[test]
fn a_capacitive_divider_has_shifted_states() {
    let model = "input u = 0; Se:s(u) -> 1:a -> C:c1(1), 0:n; n -> C:c2(3), R:r(2); output y = r.e";
    let found = json(model, View::Linearize, &ShowOptions::new());
    assert_near(&found["A"][0][0], -0.125);
    assert_near(&found["D"][0][0], 0.25);
    // Either capacitor takes the charge of both in series.
    assert_near(&found["shifts"][0][0][0], 0.75);
}

#[test]
fn a_nonlinear_model_names_its_operating_point() {
    let model = "input u = 2; Sf:s(u) -> 0:n -> C:tank(1, e0 = 1), R:hole { f = sqrt(e) }; output y = tank.e";
    let steady = ShowOptions::new().at(At::Steady);
    assert!(
        text(model, View::Poles, Format::Text, &steady).contains("at the steady state, where `u` = 2, `tank.q` = 4")
    );
    assert_near(&json(model, View::Linearize, &steady)["operating_point"]["outputs"][0], 4.0);
    let advice = |options: &ShowOptions| {
        let shown = halfarrow::Model::parse(model).unwrap().show(View::Bode, Format::Json, options).unwrap();
        shown.diagnostics().iter().any(|it| it.to_string().contains("--at steady"))
    };
    assert!(advice(&ShowOptions::new()) && !advice(&steady));
}

#[test]
fn what_does_not_apply_says_what_to_do() {
    let closed = "Se:s(1) -> 1:v -> R:r(2), C:c(3)";
    assert!(refusal(closed, View::Bode, &ShowOptions::new()).contains("--from SOURCE --to PATH"));
    assert!(refusal(closed, View::Step, &ShowOptions::new().inputs(["s"])).contains("has no output"));
    assert_near(&json(closed, View::Poles, &ShowOptions::new())["poles"][0]["time_constant"], 6.0);
    let late = "input u = 0; output y = 3 * delay(u, 2)";
    for view in [View::Linearize, View::Poles, View::Step] {
        assert!(refusal(late, view, &ShowOptions::new()).contains("`delay`"));
    }
    assert_near(&json(late, View::Bode, &ShowOptions::new())["responses"][0]["dc_gain"], 3.0);
    let endless = ShowOptions::new().run(Options::new().stop(1.0).interval(1e-7));
    assert!(refusal(RESONATOR, View::Step, &endless).contains("--interval"));
}

#[test]
fn odd_responses_are_drawn_with_finite_coordinates() {
    let models = [
        "output y = 0 * u",
        "output y = -1e-200 * u",
        "output y = der(u)",
        "output y = integral(integral(u))",
        "var x; der(x) = 1e9 * x + u; output y = x, z = u",
        "Se:s(u) -> 1:v -> I:m(1), C:k(1); output y = k.e",
    ];
    for (model, view) in models.into_iter().flat_map(|model| PLOTTED.map(|view| (model, view))) {
        let svg = text(&format!("input u = 0; {model}"), view, Format::Svg, &ShowOptions::new());
        assert!(
            svg.ends_with("</svg>\n") && !svg.contains("NaN") && !svg.replace("infinity", "").contains("inf"),
            "{model}: {view}"
        );
    }
}

#[test]
fn a_switched_model_says_which_mode_is_analysed() {
    let model = "input u; output y = c.e; Se:s(u) -> 1:valve(on = time < 1) -> R:r(1), C:c(1)";
    let options = ShowOptions::new();
    assert!(crate::text(model, View::Linearize, halfarrow::Format::Text, &options).contains("With `valve` on"));
    assert!(crate::text(model, View::Bode, halfarrow::Format::Svg, &options).contains("With valve on"));
}
