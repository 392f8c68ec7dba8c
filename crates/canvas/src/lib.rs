//! What the editor shows of a model's text, however unfinished that is.
//!
//! The JSON is that of `editor/src/protocol.ts`, and offsets are in UTF-16 code units as there.
//!
//! Internal to `halfarrow`, which is the only public API.

use std::collections::BTreeMap;
use std::path::Path;

use halfarrow_model::Files;
use halfarrow_syntax::{Diagnostic, Sources};
use serde_json::{Value, json};

/// A text that is being edited.
#[derive(Clone, Copy)]
pub struct Doc<'a> {
    /// Imports and tables are relative to it.
    pub path: &'a Path,
    pub text: &'a str,
    pub model: Option<&'a str>,
    pub files: &'a dyn Files,
}

/// An `Inspection`.
pub fn inspect(_doc: Doc, _open: &str, _keep: &BTreeMap<String, [f64; 2]>) -> Value {
    Value::Null
}

/// The answer to `complete`.
pub fn complete(_doc: Doc, offset: usize) -> Value {
    json!({ "from": offset, "options": [] })
}

/// The `Part`s: the elements, and then the standard library.
pub fn palette() -> Value {
    json!([])
}

/// The text of the imported file or the library's file that holds this `model`.
pub fn text_of_type(_doc: Doc, _name: &str) -> Option<String> {
    None
}

/// A `Diagnostic`. The document is the first of the sources.
pub fn diagnostic(_diagnostic: &Diagnostic, _sources: &Sources) -> Value {
    Value::Null
}
