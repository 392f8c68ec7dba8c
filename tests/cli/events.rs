//! The log of `--events`, and the bands of `--bands`.

use crate::{Folder, RC};

/// At time 1, two capacitors share their charge, which loses 24 J.
const SHARING: &str = "0:left -> C:a(1, e0 = 10), 1:link
link -> Switch:tie[1, 2](on = time > 1), 0:right
right -> C:b(3, e0 = 2), 1:drain(on = time > 2)
drain -> R:load(1)
";
const HEADER: &str = "time,kind,subject,change,cause,lost_energy\n";

#[track_caller]
fn line<'a>(log: &'a str, start: &str) -> &'a str {
    log.lines().find(|line| line.starts_with(start)).unwrap_or_else(|| panic!("no `{start}` in\n{log}"))
}

#[test]
fn the_log_has_the_start_each_switching_and_the_loss_of_a_jump() {
    let folder = Folder::with_model(SHARING);
    assert!(folder.call("run m.bond --events e.csv").succeeds().starts_with("time,a.e,b.e\n"));
    let log = folder.read("e.csv");
    assert!(log.starts_with(HEADER) && log.lines().count() == 6, "{log}");
    line(&log, "0,switch,\"tie[1, 2]\",off,start,");
    line(&log, "0,switch,drain,off,start,");
    line(&log, "1,switch,\"tie[1, 2]\",on,");
    assert!(line(&log, "2,switch,drain,on,").contains("condition"), "{log}");
    let lost: f64 = line(&log, "1,jump,").rsplit(',').next().unwrap().parse().unwrap();
    assert!((lost - 24.0).abs() < 1e-9, "{log}");
    assert_eq!(folder.call("run m.bond --events -").succeeds(), log);
}

#[test]
fn firings_and_sliding_are_logged_and_steps_get_bands() {
    let folder = Folder::with_model(
        "discrete n = 0; var x
         der(x) = if x < 3 then 1 else -1
         when time > 2 { n := 1 }
         grafcet g { initial step a; step b, c; a -> b when time > 1; b -> c }",
    );
    let log = folder.call("run m.bond --events - -o p.svg --bands g").succeeds();
    let starts = ["0,step,g.a,entered,start,", "1,transition,g.a -> g.b,fired,time > 1,", "1,step,g.b,entered,"];
    for start in starts.into_iter().chain(["1,step,g.b,left,", "2,when,n,fired,time > 2,"]) {
        line(&log, start);
    }
    assert!(log.lines().last().unwrap().contains(",slide,x,began,"), "{log}");
    // In a frame of 720 pixels, the steps are active for a tenth of the run, an instant, and the rest.
    let svg = folder.read("p.svg");
    assert!(["72.0", "1.0", "648.0"].iter().all(|width| svg.contains(&format!(" width=\"{width}\""))), "{svg}");
}

#[test]
fn a_model_without_events_has_an_empty_log() {
    assert_eq!(Folder::with_model(RC).call("run m.bond --events -").succeeds(), HEADER);
}

#[test]
fn a_failed_run_keeps_its_events_but_a_wrong_model_leaves_the_log_alone() {
    let folder = Folder::with_model(&format!("{SHARING}assert time < 1.5, \"too late\""));
    folder.call("run m.bond --events e.csv").ends(1, "too late");
    let log = folder.read("e.csv");
    assert!(log.contains("\n1,jump,") && !log.contains("\n2,"), "{log}");
    folder.write("m.bond", "Se:a(1) -> Switch:short(on = true)");
    folder.call("run m.bond --events e.csv").ends(1, "short");
    assert_eq!(folder.read("e.csv"), log);
    assert_eq!(folder.call("run m.bond --events -").ends(1, "short"), "");
}

#[test]
fn the_log_clashes_with_nothing() {
    let folder = Folder::with_model(&format!("{SHARING}output y = table(\"t.csv\", time)"));
    folder.write("t.csv", "0,0\n1,1\n");
    for (args, saying) in [
        ("--events t.csv", "read by the model"),
        ("--events m.bond", "is CSV"),
        ("--events e.svg", "--bands"),
        ("--events a.csv -o ./a.csv", "twice"),
        ("--events a.csv --stats a.csv", "twice"),
        ("--events - -o -", "mixed"),
        ("--events nowhere/e.csv", "create its folder"),
    ] {
        assert_eq!(folder.call(&format!("run m.bond {args}")).ends(2, saying), "");
    }
    assert_eq!(folder.names(), ["m.bond", "t.csv"]);
}

#[test]
fn bands_are_drawn_for_all_switches_or_for_those_named() {
    let folder = Folder::with_model(SHARING);
    for (flags, expected) in [
        ("", [false, false]),
        (" --bands", [true, true]),
        (" --bands tie", [true, false]),
        (" --bands d*n", [false, true]),
        (" --bands tie[1,2] --bands drain", [true, true]),
    ] {
        folder.call(&format!("run m.bond{flags} -o p.svg")).succeeds();
        let svg = folder.read("p.svg");
        assert_eq!([">tie[1, 2]<", ">drain<"].map(|name| svg.contains(name)), expected, "{flags}");
        // They are on for 9 and 8 of the 10 s, in a frame of 720 pixels.
        assert_eq!(["width=\"648.0\"", "width=\"576.0\""].map(|mark| svg.contains(mark)), expected, "{flags}");
    }
}

#[test]
fn bands_that_cannot_be_drawn_are_explained() {
    let folder = Folder::with_model(SHARING);
    folder.call("run m.bond --bands drian -o p.svg").ends(2, "did you mean `drain`?");
    folder.call("run m.bond --bands -o a.csv").ends(0, "no output is a plot");
    Folder::with_model(RC).call("run m.bond --bands -o p.svg").ends(0, "no switch and no step");
}
