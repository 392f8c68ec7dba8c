//! A run with other values of its sliders uses what an earlier one compiled.

use serde_json::json;

use super::runs::frames;
use super::{Server, doc};
use crate::Folder;

#[test]
fn a_run_is_compiled_again_only_if_its_model_has_changed() {
    let folder = Folder::with_model("");
    let part = |flow: u32| folder.write("part.bond", &format!("model Tap {{ Sf:tap({flow}) -> C:tank(1) }}"));
    let rows = |height: u32| folder.write("rows.csv", &format!("x,y\n0,{height}\n1,{height}\n"));
    let text = "import \"part.bond\"\nTap:t\nvar level = t.tank.e * table(\"rows.csv\", time)";
    let server = Server::start(&folder, "m.bond");
    let run = |text: &str, capacity: f64, level: f64, was_compiled: bool| {
        let settings = json!({ "stop": 1, "set": { "t.tank.value": capacity } });
        let request = json!({ "doc": doc(text), "settings": settings, "variables": ["level"] });
        let (messages, numbers) = frames(server.post("run", &request));
        assert_eq!(messages.last().unwrap()["wasCompiled"], was_compiled, "{level}");
        assert!((numbers.last().unwrap() - level).abs() < 1e-9, "{:?}, not {level}", numbers.last());
    };
    part(1);
    rows(1);
    run(text, 2.0, 0.5, true);
    run(text, 4.0, 0.25, false);
    run(text, -4.0, -0.25, true);
    rows(3);
    run(text, -2.0, -1.5, false);
    part(5);
    run(text, -2.0, -7.5, true);
    run(&text.replace(" * ", " + "), -2.0, 0.5, true);
    run(text, -1.0, -15.0, false);
}
