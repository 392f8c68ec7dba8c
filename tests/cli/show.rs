//! `show`, `linearize` and `report`: their flags, formats and files.

use serde_json::{Value, json};

use crate::{Folder, RC};

const VALVE: &str = "input u = 2; output y = tank.e
Sf:tap(u) -> 0:bottom -> C:tank(4), R:leak(1), 1:valve(on = time > 1 [s]); valve -> R:pipe(1)\n";

fn pole(folder: &Folder, flags: &str) -> Value {
    folder.call(&format!("linearize m.bond --json{flags}")).succeeds().parse::<Value>().unwrap()["A"][0][0].clone()
}

#[test]
fn the_mode_comes_from_the_time_or_from_the_flag() {
    let folder = Folder::with_model(VALVE);
    for (flags, expected) in [("", -0.25), (" --at 1500ms", -0.5), (" --at steady", -0.5), (" --mode valve=on", -0.5)] {
        assert_eq!(pole(&folder, flags), expected, "{flags}");
    }
    assert_eq!(pole(&folder, " --at 2 --mode val*=OFF"), -0.25);
    let check = |flags: &str| folder.call(&format!("check m.bond --json {flags}")).succeeds().parse::<Value>().unwrap();
    assert_eq!(check("--at 2")["switches"], json!({ "valve": true }));
    assert!(folder.call("check m.bond --mode valve=on").succeeds().contains("(depends on the mode)"));
}

#[test]
fn wrong_calls_say_what_would_be_right() {
    let folder = Folder::with_model(VALVE);
    for (call, saying) in [
        ("show m.bond bodee", "bode"),
        ("show m.bond ode --mode valve", "valve=off"),
        ("check m.bond --mode pipe=on", "the switches are `valve`"),
        ("linearize m.bond --at later", "start, steady, or a time"),
        ("linearize m.bond --at -1", "positive time"),
        ("show m.bond tf --from tank", "`u` and `tap`"),
        ("show m.bond tf --to tank.z", "tank.z"),
        ("show m.bond tf --csv", "does not come as csv"),
        ("show m.bond tf -o tf.svg", ".tex"),
        ("show m.bond bode --json -o bode.svg", "different formats"),
        ("show m.bond bode --frequencies 10,1", "must be positive and rise"),
        ("show m.bond bode --points 1", "from 2"),
        ("report m.bond", "--output"),
        ("report m.bond -o r.pdf --method exact,magic", "no method `magic`"),
    ] {
        folder.call(call).ends(2, saying);
    }
    assert_eq!(folder.names(), ["m.bond"]);
}

#[test]
fn each_extension_gets_its_format() {
    let folder = Folder::with_model(VALVE);
    let starts =
        [("svg", "<svg"), ("csv", "variable,value\ny,1\n"), ("json", "{"), ("HTML", "<!DOCTYPE"), ("tex", "\\")];
    let outputs: String = starts.iter().map(|(extension, _)| format!(" -o s.{extension}")).collect();
    folder.call(&format!("show m.bond steady -o s.png -o s.pdf{outputs}")).succeeds();
    for (extension, start) in starts {
        assert!(folder.read(&format!("s.{extension}")).starts_with(start), "{extension}");
    }
    for (name, start) in [("s.png", b"\x89PNG"), ("s.pdf", b"%PDF")] {
        assert!(std::fs::read(folder.path(name)).unwrap().starts_with(start));
    }
    assert!(folder.call("show m.bond graph").succeeds().starts_with("<svg"));
}

#[test]
fn a_refusal_changes_no_file_and_the_models_table_is_never_overwritten() {
    let folder = Folder::with_model(RC);
    folder.write("old.json", "old");
    folder.call("show m.bond tf -o old.json").ends(1, "--from");
    folder.write("t.csv", "0,1\n1,2\n");
    folder.write("m.bond", "Se:s(table(\"t.csv\", time)) -> R:r(1)");
    folder.call("show m.bond energy -o t.csv").ends(2, "is read by the model");
    assert_eq!([folder.read("old.json"), folder.read("t.csv")], ["old", "0,1\n1,2\n"]);
}
