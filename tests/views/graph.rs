//! What the drawing of a model shows.

use halfarrow::{At, Format, Model, ShowOptions, View};
use serde_json::{Value, json};

use crate::{refusal, text};

const STAGES: &str = r#"
    model Stage { port in a; port out b; input gain = 1; output level = c.e
        a -> 1:i -> R:r(gain) "In series", 0:v; v -> C:c(1), b
        layout { i at (10, 20) } }
    input u; output y = second.level
    Se:source(u) -> Stage:first -> Stage:second(gain = 1 + first.level^2) -> De:probe"#;

fn graph(model: &str, options: ShowOptions) -> Value {
    crate::json(model, View::Graph, &options)
}

/// For each entry of a list, the values of some keys in one line.
fn lines(list: &Value, keys: &[&str]) -> Vec<String> {
    let word = |value: &Value| value.to_string().replace('"', "");
    let line = |entry: &Value| keys.iter().map(|&key| word(&entry[key])).collect::<Vec<_>>().join(" ");
    list.as_array().unwrap().iter().map(line).collect()
}

fn names_with(graph: &Value, key: &str, value: Value) -> Vec<String> {
    let nodes = graph["nodes"].as_array().unwrap().iter().filter(|node| node[key] == value);
    nodes.map(|node| node["name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_component_is_one_node_with_its_ports_named() {
    let graph = graph(STAGES, ShowOptions::new());
    let nodes = ["input u", "output y", "MSe source", "Stage first", "Stage second", "De probe"];
    assert_eq!(lines(&graph["nodes"], &["type", "name"]), nodes);
    let bonds = ["source null first a head", "first b second a head", "second b probe null head"];
    assert_eq!(lines(&graph["bonds"], &["from", "from_port", "to", "to_port", "stroke"]), bonds);
    let signals = ["u [] source []", "second [level] y []", "first [level] second [gain]"];
    assert_eq!(lines(&graph["signals"], &["from", "reads", "to", "sets"]), signals);
}

#[test]
fn an_opened_component_has_its_ports_and_its_own_layout() {
    let graph = graph(STAGES, ShowOptions::new().open("second"));
    assert_eq!(lines(&graph["bonds"], &["from", "to"]), ["a i", "i r", "i v", "v c", "v b"]);
    assert_eq!(lines(&graph["signals"], &["from", "to"]), ["gain r", "c level"]);
    assert_eq!(names_with(&graph, "position", json!([10.0, 20.0])), ["i"]);
    assert_eq!(names_with(&graph, "description", json!("In series")), ["r"]);
}

#[test]
fn flattening_removes_ports_and_looks_through_inner_variables() {
    let graph = graph(STAGES, ShowOptions::new().flatten(true));
    assert_eq!(names_with(&graph, "kind", json!("port")), [""; 0]);
    assert!(lines(&graph["bonds"], &["from", "to"]).contains(&"first.v second.i".to_owned()));
    assert_eq!(lines(&graph["signals"], &["from", "to"]), ["u source", "first.c second.r", "second.c y"]);
}

#[test]
fn an_acausal_equation_sets_the_variable_that_nothing_else_sets() {
    let graph = graph("input u; var x, z; 2 * der(x) + x = integral(u); x = 3 * z", ShowOptions::new());
    assert_eq!(lines(&graph["signals"], &["from", "to"]), ["u x", "x z"]);
}

#[test]
fn a_law_modulates_only_if_it_reads_more_than_its_own_variables() {
    let model = "Se:u(1) -> 1:j -> I:m(1), R:own { e = f * abs(f) }, R:other { e = f * (1 + m.p^2) }";
    assert_eq!(names_with(&graph(model, ShowOptions::new()), "type", json!("MR")), ["other"]);
}

#[test]
fn dependent_storages_and_loops_are_marked() {
    let masses = graph("Se:u(1) -> 1:j -> I:a(1), I:b(2)", ShowOptions::new());
    let [dependent] = &names_with(&masses, "dependent", json!(true))[..] else { panic!("{masses}") };
    // In derivative causality an inertia sets the effort.
    assert!(lines(&masses["bonds"], &["to", "stroke"]).contains(&format!("{dependent} tail")));
    let divider = graph("Se:u(1) -> 1:j -> R:a(1), R:b(2), C:c(1)", ShowOptions::new());
    assert_eq!(names_with(&divider, "loops", json!([1])), ["a", "b"]);
}

#[test]
fn a_switch_has_its_condition_and_its_position_and_marks_its_bonds() {
    let model = "Sf:pump(1) -> 0:tank -> C:c(1), 1:valve(on = time > 1); valve -> R:pipe(1)";
    let [before, after] = [At::Start, At::Time(2.0)].map(|at| graph(model, ShowOptions::new().at(at)));
    assert_eq!([names_with(&before, "on", json!(false)), names_with(&after, "on", json!(true))], [["valve"]; 2]);
    assert_eq!(names_with(&before, "conditions", json!(["on = time > 1"])), ["valve"]);
    // Only the pipe changes: a shut valve gives it its flow, and an open one its effort.
    let marks = ["tank false", "c false", "valve false", "pipe true"];
    assert_eq!(lines(&before["bonds"], &["to", "depends_on_mode"]), marks);
    assert_eq!([&before["bonds"][3]["stroke"], &after["bonds"][3]["stroke"]], ["tail", "head"]);
}

#[test]
fn a_chart_is_drawn_with_its_graph_or_alone() {
    let model = "Sf:pump(1) -> 0:tank -> C:c(1), 1:valve(on = g.drain); valve -> R:pipe(1)
        grafcet g { initial step fill; step drain; fill -> drain when c.q > 1 }";
    assert_eq!(
        lines(&graph(model, ShowOptions::new())["signals"], &["from", "reads", "to"]),
        ["g [drain] valve", "c [q] g"]
    );
    let [both, alone] =
        [ShowOptions::new(), ShowOptions::new().open("g")].map(|it| text(model, View::Graph, Format::Svg, &it));
    assert!(both.contains(":pump<") && both.contains("c.q &gt; 1"));
    assert!(!alone.contains(":pump<") && alone.contains("c.q &gt; 1"));
}

#[test]
fn a_wrong_path_lists_what_can_be_opened() {
    let message = refusal(STAGES, View::Graph, &ShowOptions::new().open("probe"));
    assert!(message.contains("`first` and `second`"), "{message}");
}

#[test]
fn a_model_whose_sources_conflict_is_still_drawn() {
    let shown = Model::parse("Se:a(1), Se:b(2) -> 0:j -> R:r(1)")
        .unwrap()
        .show(View::Graph, Format::Svg, &ShowOptions::new())
        .unwrap();
    assert!(shown.text().unwrap().contains("unsettled") && !shown.diagnostics().is_empty());
}

#[test]
fn a_long_array_loses_its_middle_unless_all_is_asked_for() {
    let model = "Se:u(1) -> 0:v[0]; for k in 1..600 { v[k-1] -> 1:i[k] -> R:r[k](1), 0:v[k]; v[k] -> C:c[k](1) }";
    let svg = text(model, View::Graph, Format::Svg, &ShowOptions::new());
    assert!(
        [":c[2]<", ">c[3..598]<", ":c[599]<", "not drawn"].iter().all(|words| svg.contains(words))
            && !svg.contains(":c[3]<")
    );
    let error = Model::parse(model).unwrap().show(View::Graph, Format::Svg, &ShowOptions::new().all(true)).unwrap_err();
    assert!(error.to_string().contains("--open") && error.to_string().contains("DOT"), "{error}");
    assert_eq!(text(model, View::Graph, Format::Dot, &ShowOptions::new()).matches(" -> ").count(), 1 + 4 * 600);
}

#[test]
fn the_text_lists_bonds_with_their_strokes() {
    let listing = text("Se:u(1) -> 1:j -> I:m(1), R:r(1)", View::Graph, Format::Text, &ShowOptions::new());
    assert!(listing.contains("1:j  --->| I:m") && listing.contains("1:j |--->  R:r"), "{listing}");
}

#[test]
fn text_from_the_model_stays_text() {
    let folder = tempfile::tempdir().unwrap();
    let name = "a&amp;b 'x'";
    std::fs::write(folder.path().join(format!("{name}.csv")), "t,y\n0,0\n1,1\n").unwrap();
    let model =
        format!("Se:Ω(1) -> 1:node(on = table(\"{name}.csv\", time)<2 and 1>time) -> R:digraph(1) \"</text><script>\"");
    std::fs::write(folder.path().join("m.bond"), model).unwrap();
    let model = Model::load(folder.path().join("m.bond")).unwrap();
    let [svg, dot, png] =
        [Format::Svg, Format::Dot, Format::Png].map(|it| model.show(View::Graph, it, &ShowOptions::new()).unwrap());
    let (svg, dot) = (svg.text().unwrap(), dot.text().unwrap());
    assert!(svg.contains("a&amp;amp;b") && svg.contains("&lt;2") && !svg.contains("<script"), "{svg}");
    assert!(dot.contains(r#"table(\"a&amp;amp;b"#) && dot.contains(r#""node" -> "digraph""#), "{dot}");
    assert!(png.bytes().starts_with(b"\x89PNG"));
}
