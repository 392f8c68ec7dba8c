//! Turns what is done on the canvas into the smallest change of the text.
//!
//! The types are those of `editor/src/protocol.ts`, and offsets are in UTF-16 code units as there.
//!
//! Internal to `halfarrow`, which is the only public API.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
pub struct Scope {}

#[derive(Deserialize)]
pub struct Edit {}

#[derive(Serialize)]
pub struct Edited {}

/// What the edits need to know of the types that the text does not define itself.
pub trait Types {
    /// The text that holds the `model` of this name: an imported file, or one of the standard library.
    fn text_of(&self, name: &str) -> Option<String>;
}

/// Makes the edits one after another.
///
/// # Errors
/// Why one cannot be made, as a sentence for the user.
pub fn apply(_text: &str, _scope: &Scope, _edits: &[Edit], _types: &dyn Types) -> Result<Edited, String> {
    Err("editing is not supported yet".into())
}

/// Model text for these nodes, with the bonds among them and with these places.
///
/// # Errors
/// As for [`apply`].
pub fn copy(_text: &str, _scope: &Scope, _places: &BTreeMap<String, [f64; 2]>) -> Result<String, String> {
    Err("copying is not supported yet".into())
}
