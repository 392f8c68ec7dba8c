use serde_json::{Value, json};

use crate::{each, examples, inspect, items, scene, with};

fn marks(text: &str, open: &str) -> Value {
    items(&scene(text, open)["findings"]).iter().map(|it| json!([it["kind"], it["nodes"], it["bonds"]])).collect()
}

#[test]
fn an_unfinished_graph_has_its_strokes_and_says_what_it_lacks() {
    let text = "Se:u(1) -> 1:j -> I:m, R:r(1)\nC:spare(1)\nj -> TF:gear(2)\nLag:lag(1)\nMass:body";
    let inspection = inspect(text, "");
    let scene = &inspection["scene"];
    assert_eq!(each(&scene["bonds"], "stroke"), json!(["to", "to", "from", "from"]));
    assert!(items(&scene["findings"]).iter().all(|finding| finding["kind"] == "incomplete"), "{:#}", scene["findings"]);
    let mut marked: Vec<_> = items(&scene["findings"]).iter().map(|it| it["nodes"].to_string()).collect();
    marked.sort();
    marked.dedup();
    assert_eq!(marked, ["body", "gear", "lag", "m", "spare"].map(|name| json!([name]).to_string()));
    assert_eq!(inspection["canRun"], false);
}

#[test]
fn wrong_bonds_and_unknown_types_are_drawn_and_marked() {
    assert_eq!(marks("Se:u(1) -> 0:j\nR:r(1) -> j", ""), json!([["error", ["r"], ["r -> j"]]]));
    assert_eq!(marks("Se:u(1) -> Motr:m -> R:r(1)", ""), json!([["error", ["m"], []]]));
    assert_eq!(each(&scene("Se:u(1) -> Motr:m -> R:r(1)", "")["bonds"], "id"), json!(["u -> m", "m -> r"]));
}

#[test]
fn an_error_inside_a_model_marks_its_component_and_then_its_node() {
    let text = "model M { port in a; a -> R:r(nothing) }\nSe:u(1) -> M:m";
    assert_eq!(marks(text, ""), json!([["error", ["m"], []]]));
    assert_eq!(marks(text, "m"), json!([["error", ["r"], []]]));
}

#[test]
fn two_sources_on_one_junction_conflict_whether_or_not_the_rest_is_finished() {
    for rest in ["", "\nC:spare(1)"] {
        let text = format!("Se:a(1), Se:b(2) -> 0:j -> R:r(1){rest}");
        let scene = scene(&text, "");
        let conflict = with(&scene["findings"], "kind", "conflict");
        assert_eq!(json!([conflict["nodes"], conflict["bonds"]]), json!([["a", "b", "j"], ["a -> j", "b -> j"]]));
        assert_eq!(inspect(&text, "")["canRun"], false);
    }
}

#[test]
fn two_equal_sources_conflict_but_run() {
    let text = "Se:a(1), Se:b(1) -> 0:j -> R:r(1)";
    assert_eq!(marks(text, ""), json!([["conflict", ["a", "b", "j"], ["a -> j", "b -> j"]]]));
    assert_eq!(inspect(text, "")["canRun"], true);
}

#[test]
fn the_second_mass_on_a_shaft_is_dependent_whether_or_not_the_rest_is_finished() {
    for rest in ["", "\nC:spare(1)"] {
        let scene = scene(&format!("Se:u(1) -> 1:v -> I:first(2), I:second(1){rest}"), "");
        let dependent = with(&scene["findings"], "kind", "dependent");
        assert_eq!(json!([dependent["nodes"], dependent["bonds"]]), json!([["second"], ["v -> second"]]));
    }
}

#[test]
fn resistors_in_series_form_a_loop() {
    let text = "Se:u(1) -> 1:i -> R:a(1), R:b(2)";
    assert_eq!(marks(text, ""), json!([["loop", ["i", "a", "b"], ["i -> a", "i -> b"]]]));
    assert_eq!(inspect(text, "")["canRun"], true);
}

#[test]
fn every_example_can_run_and_has_nothing_wrong() {
    for text in examples() {
        let inspection = inspect(&text, "");
        assert_eq!(inspection["canRun"], true, "{:#}", inspection["diagnostics"]);
        let findings = &inspection["scene"]["findings"];
        assert!(items(findings).iter().all(|it| it["kind"] == "loop" || it["kind"] == "dependent"), "{findings}");
    }
}
