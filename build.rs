//! Lists the files of `examples/` for embedding in the binary, so that none can be forgotten.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=examples");
    let mut names = Vec::new();
    for entry in fs::read_dir("examples")? {
        names.extend(entry?.file_name().into_string());
    }
    names.retain(|name| !name.starts_with('.') && (name.ends_with(".bond") || name.ends_with(".csv")));
    names.sort();
    let entry =
        |name| format!(r#"({name:?}, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/", {name:?}))),"#);
    let folder = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(Path::new(&folder).join("examples.rs"), format!("&[{}]", names.iter().map(entry).collect::<String>()))
}
