//! What the editor is told of a text.

mod charts;
mod completion;
mod findings;
mod graphs;
mod palette;
mod robustness;
mod values;

use std::collections::BTreeMap;
use std::path::Path;

use halfarrow_canvas::Doc;
use halfarrow_model::Files;
use serde_json::Value;

const PARTS: &str =
    "model Load \"A lossy coil\" {\n  param r, l = 2\n  port in a\n  a -> 1:i -> R:res(r), I:coil(l)\n}\n";

/// Holds `parts.bond` alone.
struct Folder;

impl Files for Folder {
    fn read(&self, path: &Path) -> std::io::Result<Vec<u8>> {
        if path.ends_with("parts.bond") { Ok(PARTS.into()) } else { Err(std::io::ErrorKind::NotFound.into()) }
    }

    fn table(&self, _: &Path, _: Option<&str>) -> Result<(Vec<f64>, Vec<f64>), String> {
        Err("there is no such file".into())
    }
}

fn doc(text: &str) -> Doc<'_> {
    Doc { path: Path::new("rig.bond"), text, model: None, files: &Folder }
}

fn inspect(text: &str, open: &str) -> Value {
    halfarrow_canvas::inspect(doc(text), open, &BTreeMap::new())
}

fn scene(text: &str, open: &str) -> Value {
    let mut inspection = inspect(text, open);
    assert!(inspection["scene"].is_object(), "{inspection:#}");
    inspection["scene"].take()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap_or_else(|| panic!("{list} is no list"))
}

fn strings(list: &Value) -> Vec<&str> {
    items(list).iter().map(|item| item.as_str().unwrap()).collect()
}

/// One field of each item.
fn each(list: &Value, field: &str) -> Value {
    items(list).iter().map(|item| item[field].clone()).collect()
}

fn with<'a>(list: &'a Value, field: &str, value: &str) -> &'a Value {
    items(list).iter().find(|item| item[field] == value).unwrap_or_else(|| panic!("no {field} `{value}` in {list:#}"))
}

/// As a browser would cut it out.
fn under(text: &str, range: &Value) -> String {
    let [from, to] = [0, 1].map(|end| range[end].as_u64().unwrap() as usize);
    String::from_utf16(&text.encode_utf16().collect::<Vec<_>>()[from..to]).unwrap()
}

fn examples() -> Vec<String> {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples")).unwrap();
    let mut paths: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "bond"));
    paths.sort();
    assert!(paths.len() > 10);
    paths.iter().map(|path| std::fs::read_to_string(path).unwrap()).collect()
}
