//! What a run leaves in its output files, however it ends.

use std::fs;

use crate::{Folder, RC, assert_follows, charging};

#[test]
fn one_run_writes_every_format() {
    let folder = Folder::with_model(RC);
    folder.write("a.csv", "old");
    let stdout = folder.call("run m.bond --vars cap.e -o a.csv -o a.parquet -o a.mat -o a.SVG -o a.png").succeeds();
    assert_eq!(stdout, "");
    assert_follows(&folder.read("a.csv"), 1e-4, charging);
    assert!(folder.read("a.SVG").contains("cap.e [V]"));
    for (name, magic) in [("a.parquet", &b"PAR1"[..]), ("a.mat", b"MATLAB 5.0"), ("a.png", b"\x89PNG")] {
        assert!(fs::read(folder.path(name)).unwrap().starts_with(magic), "{name}");
    }
    assert_eq!(folder.names().len(), 6);
}

#[test]
fn a_failed_run_keeps_its_rows_and_its_statistics() {
    let folder = Folder::with_model("output y = 2 * time\nassert time < 2.5, \"too late\"");
    let stdout = folder.call("run m.bond --interval 1 --vars y -o a.csv -o - --stats s.json").ends(1, "too late");
    assert_eq!(stdout, "time,y\n0,0\n1,2\n2,4\n");
    assert_eq!(folder.read("a.csv"), stdout);
    assert_eq!(folder.json("s.json")["ending"], "failed");
}

#[test]
fn a_model_that_fails_before_its_first_row_leaves_files_alone() {
    for model in ["Se:a(1) ->", "Se:a(nothing) -> R:r(1)", "Se:a(1), Se:b(2) -> 0:bus -> R:r(1)"] {
        let folder = Folder::with_model(model);
        folder.write("a.csv", "old");
        assert_eq!(folder.call("run m.bond -o a.csv -o b.parquet -o - --stats s.json").ends(1, "m.bond:1"), "");
        assert_eq!(folder.read("a.csv"), "old");
        assert_eq!(folder.names(), ["a.csv", "m.bond"]);
    }
}

#[test]
fn a_table_is_not_overwritten_by_the_results() {
    let folder = Folder::with_model("output y = table(\"data.csv\", time)");
    folder.write("data.csv", "0,1\n");
    folder.call("run m.bond -o data.csv").ends(2, "read by the model");
    assert_eq!(folder.read("data.csv"), "0,1\n");
}

#[test]
fn a_bad_table_is_a_wrong_model() {
    let folder = Folder::with_model("output y = table(\"data.csv\", time)");
    folder.write("data.csv", "t,y\n1,1\n0,1\n");
    folder.call("run m.bond").ends(1, "line 3");
}
