//! The lists that describe a model.

use halfarrow::{At, Format, Model, ShowOptions, View};
use serde_json::json;

use crate::{json, text};

const CLUTCH: &str = "input u = 1 [N] \"The push\"; output y = a.f
    Se:s(u) -> 1:w -> I:a(2 [kg]), R:r(4), 0:slip(on = time < 1); slip -> I:b(6)";

#[test]
fn the_structure_is_that_of_the_mode() {
    let coupled = json(CLUTCH, View::Structure, &ShowOptions::new());
    assert_eq!(coupled["follows"]["b"][0], "a");
    let later = json(CLUTCH, View::Structure, &ShowOptions::new().at(At::Time(2.0)));
    assert_eq!((&later["states"], &later["switches"]), (&json!(["a.p", "b.p"]), &json!({ "slip": false })));
    assert!(Model::parse(CLUTCH).unwrap().check_at(At::Time(2.0)).dependent_storages().is_empty());
    assert!(text(CLUTCH, View::Structure, Format::Text, &ShowOptions::new()).contains("N     The push"));
}

#[test]
fn only_bonds_that_a_switch_can_turn_depend_on_the_mode() {
    let found = json(CLUTCH, View::Causality, &ShowOptions::new());
    let bonds = found["bonds"].as_array().unwrap().iter().filter(|bond| bond["depends_on_mode"] == true);
    assert_eq!(bonds.map(|bond| (&bond["to"], &bond["stroke"])).collect::<Vec<_>>(), [(&json!("b"), &json!("from"))]);
    let marked = Model::parse(CLUTCH)
        .unwrap()
        .check()
        .elements()
        .filter(|it| it.depends_on_mode)
        .map(|it| it.path)
        .collect::<Vec<_>>();
    assert_eq!(marked, ["slip", "b"]);
}

#[test]
fn parameters_have_their_values_in_si_and_their_definitions_as_written() {
    let model = "model Part { param k \"Gain\"; port in a; a -> R:r(2 * k) }
        param r = 4.7 [kOhm] \"Load\", N = 2, half = r / N
        Se:s(1 [V]) -> 1:j -> Part:p(half), C:c(1 [mF], e0 = 3 [V])";
    let found = json(model, View::Parameters, &ShowOptions::new());
    let first =
        json!({ "path": "r", "value": 4700.0, "unit": "Ohm", "definition": "4.7 [kOhm]", "description": "Load" });
    assert_eq!((&found["parameters"][0], &found["parameters"][2]["definition"]), (&first, &json!("r / N")));
    assert_eq!(found["component_parameters"][0]["description"], "Gain");
    let csv = text(model, View::Parameters, Format::Csv, &ShowOptions::new());
    assert_eq!(csv, "path,value\nr,4700\nN,2\nhalf,2350\np.k,2350\ns,1\nc,0.001\np.r,4700\nc.e,3\n");
}

#[test]
fn long_lists_are_shortened_only_for_people() {
    let model = "for k in 1..100 { Sf:s[k](1) -> C:c[k](k) }";
    let lines = |options| text(model, View::Structure, Format::Text, &options).lines().count();
    assert!(lines(ShowOptions::new()) < 40 && lines(ShowOptions::new().all(true)) > 100);
    assert_eq!(json(model, View::Structure, &ShowOptions::new())["states"][99], "c[100].q");
}

#[test]
fn a_shortened_list_has_every_array_and_what_comes_after_them() {
    let model = "for k in 1..100 { Sf:s[k](1) -> C:c[k](k) }; Se:push(1) -> I:last(1)";
    let shown = text(model, View::Structure, Format::Text, &ShowOptions::new());
    assert!(shown.contains("c[2].q") && !shown.contains("c[3].q"), "{shown}");
    assert!(shown.contains("101  last.p") && shown.contains("98 more"), "{shown}");
}

#[test]
fn a_shortened_ranking_has_its_top_ten() {
    let shown = text("for k in 1..50 { Sf:s[k](1) -> R:r[k](k) }", View::Energy, Format::Text, &ShowOptions::new());
    assert!(shown.contains("r[50]") && shown.contains("r[41]") && !shown.contains("r[40]"), "{shown}");
}
