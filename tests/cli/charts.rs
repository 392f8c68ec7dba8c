//! `show hoare` and `verify`.

use serde_json::{Value, json};

use crate::{Folder, RC};

const DOOR: &str = "input position
param slack = 0
discrete unlock, motor
grafcet door {
  signal moving
  initial step shut { on exit { unlock := true } }
  step opening { on entry { motor := 1 }; ensure position > 0.9; ensure unlock or motor < 0 }
  step open
  shut -> opening when position < 0.1 and time > 1 emit moving
  opening -> open when position >= 1 - slack
}
";

#[test]
fn a_triple_has_the_condition_then_signals_and_actions_then_what_the_next_step_ensures() {
    let folder = Folder::with_model(DOOR);
    let expected = "door.shut -> door.opening
  PRECONDITION:  position < 0.1 and time > 1
  SIGNALS:       door.moving
  ACTIONS:       unlock := true; motor := 1
  POSTCONDITION: position > 0.9 and (unlock or motor < 0)
";
    let text = folder.call("show m.bond hoare").succeeds();
    assert!(text.starts_with("start of door -> door.shut\n") && text.contains(expected), "{text}");
    let json: Value = folder.call("show m.bond hoare --json").succeeds().parse().unwrap();
    let last = json!({
        "chart": "door", "from": ["door.opening"], "to": ["door.open"],
        "precondition": "position >= 1 - slack", "signals": [], "actions": [], "postcondition": "true",
    });
    assert_eq!(json["triples"][2], last);
    let xml = folder.call("show m.bond hoare --xml").succeeds();
    assert!(xml.contains("<precondition>position &lt; 0.1 and time &gt; 1</precondition>"), "{xml}");
}

#[test]
fn the_name_of_a_file_chooses_the_format() {
    let folder = Folder::with_model(DOOR);
    for (name, flag) in [("t.txt", ""), ("t.json", " --json"), ("t.XML", " --xml")] {
        assert_eq!(folder.call(&format!("show m.bond hoare -o {name}")).succeeds(), "");
        assert_eq!(folder.read(name), folder.call(&format!("show m.bond hoare{flag}")).succeeds());
    }
}

#[test]
fn a_wrong_call_of_show_says_what_there_is() {
    let folder = Folder::with_model(DOOR);
    folder.call("show m.bond nothing").ends(2, "hoare");
    folder.call("show m.bond hoare -o m.bond").ends(2, ".xml");
    folder.call("show m.bond hoare --json -o t.xml").ends(2, "different formats");
    folder.call("show m.bond hoare --model Absent").ends(2, "Absent");
    assert_eq!(folder.names(), ["m.bond"]);
}

#[test]
fn verify_exits_with_one_and_a_trace_when_a_check_fails() {
    let folder = Folder::with_model(DOOR);
    assert!(folder.call("verify m.bond").succeeds().ends_with("7 proved, 0 failed, 0 unknown\n"));
    let text = folder.call("verify m.bond --set slack=0.5").ends(1, "");
    for part in ["fails    the postcondition `position > 0.9`", "at m.bond:7:", "1 s  ", "position >= 0.5", "`assume`"]
    {
        assert!(text.contains(part), "{part} in {text}");
    }
    let json: Value = folder.call("verify m.bond --set slack=0.5 --json").ends(1, "").parse().unwrap();
    let failure = json["checks"].as_array().unwrap().iter().find(|check| check["verdict"] == "fails").unwrap();
    assert_eq!([&json["verdict"], &failure["property"]], ["fails", "postcondition"]);
    assert_eq!((&failure["depends_on_plant"], &failure["line"]), (&json!(true), &json!(7)));
    assert_eq!(failure["trace"][2]["fired"], json!(["door.opening -> door.open"]));
}

#[test]
fn an_input_is_free_unless_it_is_set() {
    let text = Folder::with_model(DOOR).call("verify m.bond --set position=0").ends(1, "");
    assert!(text.contains("`door.open` can never be reached") && text.contains("stuck in `door.opening`"), "{text}");
}

#[test]
fn a_model_without_charts_is_no_failure_but_a_wrong_one_is() {
    for call in ["verify m.bond", "show m.bond hoare"] {
        assert!(Folder::with_model(RC).call(call).succeeds().contains("no charts"));
        Folder::with_model("grafcet g { initial step a; a -> b }").call(call).ends(1, "`b`");
    }
}
