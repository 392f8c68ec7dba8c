use serde_json::json;

use crate::{each, scene, under, with};

const PLANT: &str = "discrete n = 0
Se:u(1) -> 1:inlet(on = cycle.fill) -> R:r(1)
grafcet cycle {
  initial step fill
  step heat(min_time = 2) { on entry { n := n + 1 }; ensure n > 0 }
  macro wash { entry step soak; exit step rinse { grafcet watch { initial step idle } }; soak -> rinse }
  fill -> heat, wash when fill.time > 1
  heat, wash -> first { fill when n < 3; heat }
}
layout { cycle.soak at (7, 8) }";

#[test]
fn a_chart_has_its_steps_in_rows_and_its_transitions() {
    let scene = scene(PLANT, "cycle");
    assert_eq!(scene["scope"], json!({"model": null, "chart": "cycle"}));
    assert_eq!(each(&scene["steps"], "kind"), json!(["initial", "plain", "macro"]));
    assert_eq!(each(&scene["steps"], "isInitial"), json!([true, false, false]));
    assert_eq!(each(&scene["steps"], "actions"), json!([["inlet"], ["↑ n := n + 1"], []]));
    assert_eq!(each(&scene["steps"][1]["properties"], "text"), json!(["n := n + 1", null, "n > 0", "2"]));
    let ids = json!(["fill -> heat, wash", "heat, wash -> fill", "heat, wash -> heat"]);
    assert_eq!(each(&scene["transitions"], "id"), ids);
    assert_eq!(under(PLANT, &scene["transitions"][1]["range"]), "fill when n < 3");
    let at = |step: usize, axis: usize| scene["steps"][step]["at"][axis].as_f64().unwrap();
    assert!(at(0, 1) < at(1, 1) && at(1, 1) == at(2, 1) && at(1, 0) != at(2, 0));
}

#[test]
fn macro_steps_and_enclosed_charts_open() {
    let wash = scene(PLANT, "cycle.wash");
    assert_eq!(with(&wash["steps"], "path", "cycle.soak")["at"], json!([7.0, 8.0]));
    assert_eq!(with(&wash["steps"], "id", "rinse")["inside"], "cycle.watch");
    let watch = scene(PLANT, "cycle.watch");
    assert_eq!(each(&watch["steps"], "path"), json!(["cycle.idle"]));
    assert_eq!(each(&watch["crumbs"], "open"), json!(["", "cycle", "cycle.wash", "cycle.watch"]));
}

#[test]
fn an_unfinished_chart_is_drawn_and_marked() {
    let wrong = scene("grafcet g { step a, b; a -> b when nothing }", "g");
    assert_eq!(each(&wrong["findings"], "kind"), json!(["incomplete", "error"]));
    assert_eq!(wrong["findings"][1]["bonds"], json!(["a -> b"]));
    assert_eq!(scene("grafcet g {}", "g")["isChart"], true);
}
