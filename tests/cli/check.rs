//! The report of `check`.

use serde_json::{Value, json};

use crate::{Folder, RC};

const MIXED: &str = "input u
output y = v.f
Se:push(u) -> 1:v -> I:cart(2), I:load(3)
Se:battery(1) -> 1:loop -> R:upper(1), R:lower(2)
";

#[test]
fn the_text_names_states_dependent_storages_loops_and_causality() {
    let text = Folder::with_model(MIXED).call("check m.bond").succeeds();
    let has_line = |words: &[&str]| text.lines().any(|line| words.iter().all(|word| line.contains(word)));
    for words in [&["1 state: cart.p"][..], &["load follows cart"], &["upper", "lower"], &["I:cart", "integral"]] {
        assert!(has_line(words), "{words:?} in {text}");
    }
}

#[test]
fn json_has_the_documented_keys() {
    let json: Value = Folder::with_model(MIXED).call("check m.bond --json").succeeds().parse().unwrap();
    for (key, path) in [("states", "cart.p"), ("inputs", "u"), ("outputs", "y"), ("dependent_storages", "load")] {
        assert_eq!(json[key], json!([path]));
    }
    let [only] = &json["algebraic_loops"].as_array().unwrap()[..] else { panic!("{json}") };
    assert!(["upper", "lower"].iter().all(|&name| only.as_array().unwrap().contains(&name.into())));
}

#[test]
fn json_is_printed_for_a_wrong_model_too() {
    for model in ["\nSe:a(1) -> )", "\nSe:a(nothing) -> R:r(1)", "\nSe:a(1), Se:b(2) -> 0:bus -> R:r(1)"] {
        let json: Value = Folder::with_model(model).call("check m.bond --json").ends(1, "m.bond:2").parse().unwrap();
        let first = &json["diagnostics"][0];
        assert_eq!(
            (&first["severity"], &first["file"], &first["line"]),
            (&json!("error"), &json!("m.bond"), &json!(2))
        );
        assert_eq!(json["states"], json!([]));
    }
    Folder::with_model(RC).call("check m.bond --set absent=1").ends(2, "absent");
}

#[test]
fn long_lists_are_shortened_unless_all_is_asked_for() {
    let folder = Folder::with_model("param N = 1\nfor k in 1..N { Sf:tap[k](1) -> C:tank[k](1) }");
    let short = folder.call("check m.bond --set N=500").succeeds();
    assert!(short.starts_with("500 states: tank[1].q") && short.lines().count() < 50 && !short.contains("tank[500]"));
    assert!(folder.call("check m.bond --set N=500 --all").succeeds().contains("tank[500].q"));
}
