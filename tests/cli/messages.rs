//! Where a message points, and who gets the blame.

use crate::{Folder, column};

const PARTS: &str = "model Root {\n  param end\n  output y = sqrt(end - time)\n}";

#[test]
fn an_error_inside_a_component_also_shows_the_line_that_declares_it() {
    for (line, label) in [
        ("Se:u(1) -> SpringDamper:s(0, 2)", "in `s`"),
        ("PID:control(1, 1, 1, low = 2, high = 1, u = time)", "in `control`"),
        ("Battery:left(1, 0), Battery:right(2, 0) -> 0:bus", "in `right`"),
        ("Root:roots[1..1, 2..2](-1)", "in `roots[1, 2]`"),
    ] {
        let folder = Folder::with_model(&format!("import \"parts.bond\"\n{line}"));
        folder.write("parts.bond", PARTS);
        let stderr = folder.call("run m.bond").stderr;
        for part in ["m.bond:2:", line] {
            assert!(stderr.contains(part), "{part} in {stderr}");
        }
        assert!(stderr.contains(&format!("- {label}")), "{stderr}");
    }
    Folder::with_model("Battery:a(1, 0), Battery:b(2, 0) -> 0:bus").call("check m.bond").ends(1, "m.bond:1:");
}

#[test]
fn the_status_tells_a_wrong_call_from_a_wrong_model() {
    let folder = Folder::with_model("param r = 1\nSe:u(1) -> R:load(1 / r)");
    for set in ["rr=1", "1+2=1", "r=1+", "r=unknown", "r=time", "load.q0=1"] {
        folder.call(&format!("check m.bond --set {set}")).ends(2, "error");
    }
    folder.call("check m.bond --set r=0").ends(1, "m.bond:2");
    folder.call("check m.bond --model M").ends(2, "defines no `model`");
    folder.write("--set.bond", "var x = unknown");
    folder.call("check -- --set.bond").ends(1, "`unknown`");
}

#[test]
fn an_undefined_constant_fails_only_when_its_branch_is_taken() {
    for value in ["1 / zero", "sqrt(-1) > 0", "table(\"t.csv\", 0 / zero)", "mod(time, zero)", "pulse(zero, 0.5)"] {
        let folder = Folder::with_model(&format!("param zero = 0\noutput y = if time < 1.5 then 7 else {value}"));
        folder.write("t.csv", "0,1\n1,2\n");
        assert_eq!(column(&folder.call("run m.bond --stop 1 --interval 1").succeeds(), 1), [7.0; 2], "{value}");
        folder.call("run m.bond --stop 2 --interval 1").ends(1, "`y`");
    }
}
