//! Steps and transitions.

use serde_json::{Value, json};

use crate::support::*;

const CHART: &str = "# Füllen
grafcet g {
  initial step a
  step b, c(2) # slow

  a -> b, c when x > 1
  b, c -> first { a when y; b }
}
";

fn chart() -> Page {
    page(CHART).chart("g")
}

fn range_of(part: &str) -> [usize; 2] {
    let start = CHART[..CHART.find(part).unwrap()].encode_utf16().count();
    [start, start + part.len()]
}

fn add_step(name: &str, is_initial: bool, is_macro: bool) -> Value {
    json!({ "op": "addStep", "name": name, "isInitial": is_initial, "isMacro": is_macro, "at": [1, 2] })
}

fn transition(from: &[&str], to: &[&str], condition: &str) -> Value {
    json!({ "op": "addTransition", "from": from, "to": to, "condition": condition })
}

fn change(part: &str, key: &str, value: Value) -> Value {
    json!({ "op": "setTransition", "range": range_of(part), key: value })
}

#[test]
fn steps_and_transitions_are_added_after_their_like() {
    let expected = CHART.replace("slow\n", "slow\n  step a2\n").replace("b }\n", "b }\n  a -> a2 when a.time > 1\n");
    let edits = json!([add_step("a", false, false), transition(&["a"], &["a2"], "a.time > 1")]);
    chart().gives(edits, &format!("{expected}\nlayout {{\n  g.a2 at (1, 2)\n}}\n"));
    chart().refuses(transition(&["a"], &["z"], ""), "there is no step `z`");
    chart().refuses(transition(&["a"], &[], ""), "a step on each side");
    chart().refuses(transition(&["a"], &["b"], "x emit y"), "is not a value");
    chart().refuses(add("R", "r", "1"), "only steps and transitions");
    page(CHART).refuses(add_step("s", false, false), "belong in a chart");
}

#[test]
fn a_macro_step_is_whole_and_can_be_edited_inside() {
    let whole =
        "grafcet g {\n  initial macro m {\n    entry step m_in\n    exit step m_out\n    m_in -> m_out\n  }\n}\n";
    let text = page("grafcet g {}\n").chart("g");
    let text = text.gives(add_step("m", true, true), &format!("{whole}\nlayout {{\n  g.m at (1, 2)\n}}\n"));
    let inside = text.chart("g.m").changes(place(json!({ "m_in": [3, 4] })), "2)\n", "2)\n  g.m_in at (3, 4)\n");
    inside.changes(json!({ "op": "setInitial", "name": "m_out", "isInitial": true }), "exit step", "entry exit step");
    inside.chart("g").gives(remove(&["m"]), "grafcet g {\n}\n");
}

#[test]
fn a_step_leaves_its_list_to_become_initial() {
    let initial = |name: &str, is_initial: bool| json!({ "op": "setInitial", "name": name, "isInitial": is_initial });
    chart().changes(initial("c", true), "b, c(2)", "b\n  initial step c(2)");
    chart().changes(initial("a", false), "initial ", "");
    chart().gives(initial("b", false), CHART);
}

#[test]
fn what_a_step_does_is_set_and_cleared() {
    chart().changes(set("c", "min_time", "3"), "(2)", "(3)");
    chart().changes(set("a", "min_time", "3"), "step a", "step a(min_time = 3)");
    chart().changes(describe("c", "Soak"), "(2)", "(2) \"Soak\"");
    let text = chart().changes(set("a", "on entry", "n := 1"), "step a", "step a { on entry { n := 1 } }");
    let text = text.changes(set("a", "on entry", "n := 2; m := 0"), "n := 1", "n := 2; m := 0");
    let text = text.changes(set("a", "ensure", "x, \"a;b\"; ensure y"), "0 }", "0 }; ensure x, \"a;b\"; ensure y");
    text.gives(json!([set("a", "on entry", ""), set("a", "ensure", "")]), CHART);
    chart().refuses(set("a", "on exit", "n := 1 }; on entry { n := 2"), "is not an action");
}

#[test]
fn a_transition_is_found_by_its_range_even_after_earlier_edits() {
    let fork = "a -> b, c when x > 1";
    chart().changes(change(fork, "condition", json!("")), " when x > 1", "");
    chart().changes(change(fork, "from", json!(["b", "c"])), "a -> b", "b, c -> b");
    chart().changes(change("a when y", "to", json!(["c"])), "a when y", "c when y");
    let expected = CHART.replace("step a", "step start").replace("a -> b, c", "start -> b").replace("{ a", "{ start");
    chart().gives(json!([rename("a", "start"), change(fork, "to", json!(["b"]))]), &expected);
    chart().refuses(change("a when y", "condition", json!("")), "needs a condition");
    chart().refuses(change("a when y", "from", json!(["a"])), "edit it in the text");
    chart().refuses(change("step a", "condition", json!("x")), "no such transition");
}

#[test]
fn removing_leaves_the_rest_of_forks_and_branches() {
    chart().changes(json!({ "op": "remove", "transitions": [range_of("a when y")] }), "a when y; ", "");
    chart().changes(
        json!({ "op": "remove", "transitions": [range_of("a -> b, c when x > 1")] }),
        "  a -> b, c when x > 1\n",
        "",
    );
    let without_b = CHART.replace("b, ", "").replace("; b", "");
    chart().gives(remove(&["b"]), &without_b);
    page(&format!("{CHART}1:j(on = g.b)\n")).chart("g").refuses(remove(&["b"]), "`b` is still used in line 9");
}

#[test]
fn the_steps_of_a_generated_chart_can_only_be_moved() {
    let text = page("for k in 1..2 { grafcet g[k] { initial step a } }\n").chart("g[2]");
    text.gives(place(json!({ "a": [1, 2] })), &format!("{}\nlayout {{\n  g[2].a at (1, 2)\n}}\n", text.text));
    text.refuses(rename("a", "b"), "`g[2]` is made by a `for`: edit it in the text");
}
