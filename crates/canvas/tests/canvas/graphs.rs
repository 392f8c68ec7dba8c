use std::collections::BTreeMap;

use serde_json::json;

use crate::{PARTS, doc, each, inspect, items, scene, strings, under, with};

const OSCILLATOR: &str =
    "# 𝑥 and ω\nSe:push(1 [N]) -> 1:v -> I:mass(2 [kg]), C:spring(0.5)\nv -> R:damper((1 + 2) * 3)\n";

#[test]
fn a_graph_has_its_textbook_strokes_and_ranges_in_code_units() {
    let scene = scene(OSCILLATOR, "");
    assert_eq!(each(&scene["nodes"], "type"), json!(["Se", "1", "I", "C", "R"]));
    assert_eq!(each(&scene["bonds"], "id"), json!(["push -> v", "v -> mass", "v -> spring", "v -> damper"]));
    assert_eq!(each(&scene["bonds"], "stroke"), json!(["to", "to", "from", "from"]));
    assert!(items(&scene["bonds"]).iter().all(|bond| under(OSCILLATOR, &bond["range"]) == "->"));
    assert_eq!(under(OSCILLATOR, &with(&scene["nodes"], "id", "mass")["range"]), "I:mass(2 [kg])");
    let mentions = items(&with(&scene["nodes"], "id", "v")["mentions"]);
    assert_eq!(mentions.iter().map(|range| under(OSCILLATOR, range)).collect::<Vec<_>>(), ["v"]);
    assert_eq!((&scene["scope"], &scene["findings"]), (&json!({"model": null}), &json!([])));
}

#[test]
fn properties_have_their_texts_values_and_units() {
    let scene = scene(OSCILLATOR, "");
    let row = |node, name| {
        let property = with(&with(&scene["nodes"], "id", node)["properties"], "name", name);
        json!([property["text"], property["value"], property["unit"]])
    };
    assert_eq!(row("mass", "value"), json!(["2 [kg]", 2.0, "kg"]));
    assert_eq!(row("mass", "f0"), json!([null, null, "m/s"]));
    assert_eq!(row("damper", "value"), json!(["(1 + 2) * 3", 9.0, "kg/s"]));
}

#[test]
fn an_empty_text_is_an_empty_scene_and_a_broken_one_has_none() {
    let empty = inspect("", "");
    assert_eq!(json!([empty["scene"]["nodes"], empty["canRun"], empty["diagnostics"]]), json!([[], false, []]));
    let broken = inspect("Se:u(1) -> ", "");
    assert_eq!(json!([broken["scene"], broken["diagnostics"][0]["severity"]]), json!([null, "error"]));
}

#[test]
fn placed_nodes_stay_put_however_close_and_others_find_room() {
    let text = format!("{OSCILLATOR}layout {{ push at (5, 5); v at (15, 5) }}");
    let keep = BTreeMap::from([("mass".to_owned(), [300.0, -40.0]), ("push".to_owned(), [9.0, 9.0])]);
    let nodes = &halfarrow_canvas::inspect(doc(&text), "", &keep)["scene"]["nodes"];
    let places = each(nodes, "at");
    assert_eq!(json!(items(&places)[..3]), json!([[5.0, 5.0], [15.0, 5.0], [300.0, -40.0]]));
    assert_eq!(each(nodes, "isPlaced"), json!([true, true, false, false, false]));
    for free in 3..5 {
        let apart = |other: usize, axis: usize| {
            (places[free][axis].as_f64().unwrap() - places[other][axis].as_f64().unwrap()).abs()
        };
        assert!((0..free).all(|other| apart(other, 0) > 50.0 || apart(other, 1) > 30.0), "{places}");
    }
}

#[test]
fn components_open_down_to_the_library_and_only_the_documents_own_can_be_edited() {
    let text = "import \"parts.bond\"
        model Drive { port in a; port out b; a -> DCMotor:motor(1, 1, 1, 1) -> b }
        Se:u(1) -> Drive:d[1] -> Load:load(3)";
    let main = inspect(text, "");
    assert_eq!(each(&main["parts"], "arguments"), json!(["", "r = 1"]));
    assert_eq!(main["scene"]["bonds"][0]["to"], json!({"node": "d[1]", "port": "a"}));
    let drive = scene(text, "d[1]");
    assert_eq!(each(&drive["nodes"], "type"), json!(["port in", "port out", "DCMotor"]));
    assert_eq!(drive["scope"], json!({"model": "Drive"}));
    let motor = with(&drive["nodes"], "path", "d[1].motor");
    assert_eq!(with(&motor["properties"], "name", "inductance")["unit"], "H");
    assert_eq!(strings(&motor["variables"]), ["d[1].motor.current", "d[1].motor.speed", "d[1].motor.torque"]);
    let inside = scene(text, "d[1].motor");
    assert_eq!(each(&inside["crumbs"], "label"), json!(["rig", "d[1]", "motor"]));
    assert_eq!(json!([inside["scope"], with(&inside["nodes"], "id", "emf")["range"]]), json!([null, null]));
    assert_eq!(scene(text, "d[1].gone.deeper")["open"], "d[1]");
    assert_eq!(halfarrow_canvas::text_of_type(doc(text), "Load").as_deref(), Some(PARTS));
    assert!(halfarrow_canvas::text_of_type(doc(text), "DCMotor").unwrap().contains("model DCMotor"));
    assert_eq!(halfarrow_canvas::text_of_type(doc(text), "Nothing"), None);
}

#[test]
fn signals_name_the_property_that_reads_them() {
    let text = "PI:pid(1, 1)\npid.u = 1 - v.f\nSe:drive(pid.y) -> 1:v(on = time < 9) -> I:m(1)\noutput y = m.p";
    let scene = scene(text, "");
    let line = |from| {
        let signal = with(&scene["signals"], "from", from);
        json!([signal["to"], signal["property"], under(text, &signal["range"])])
    };
    assert_eq!(line("v"), json!(["pid", "u", "v.f"]));
    assert_eq!(line("pid"), json!(["drive", "value", "pid.y"]));
    assert_eq!(line("m"), json!(["y", "definition", "m.p"]));
    assert_eq!(with(&scene["nodes"], "id", "drive")["type"], "MSe");
    assert_eq!(with(&scene["nodes"], "id", "v")["switch"], json!({"path": "v", "condition": "time < 9", "isOn": true}));
    assert_eq!(with(&scene["bonds"], "id", "v -> m")["dependsOnMode"], true);
}

#[test]
fn what_a_loop_makes_is_marked_and_a_huge_level_says_that_it_is_shortened() {
    let ladder = |count| {
        format!("Se:u(1) -> 0:j[0]\nfor k in 1..{count} {{ j[k-1] -> 1:i[k] -> R:r[k](1), 0:j[k]; j[k] -> C:c[k](1) }}")
    };
    let small = scene(&ladder(2), "");
    assert_eq!(items(&small["nodes"]).iter().filter(|node| node["isGenerated"] == false).count(), 1);
    assert_eq!(items(&small["bonds"]).iter().filter(|bond| bond["isGenerated"] == false).count(), 1);
    assert_eq!(items(&scene(&ladder(125), "")["nodes"]).len(), 502);
    for count in [2_000, 100_000_000] {
        let large = inspect(&ladder(count), "");
        assert!(large["scene"]["findings"][0]["message"].as_str().unwrap().starts_with("Only"));
        assert_eq!(with(&large["scene"]["bonds"], "id", "j[3] -> c[3]")["variables"]["effort"], "c[3].e");
        assert!(items(&large["scene"]["nodes"]).len() < 1_000);
        assert_eq!(large["canRun"], true);
    }
}
