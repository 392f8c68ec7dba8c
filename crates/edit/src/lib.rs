//! Turns what is done on the canvas into the smallest change of the text.
//!
//! `text` changes tokens, lines and blocks, `read` says what they mean, and `ops` has the edits. An edit is made in a few
//! patches, and the text is parsed after each, so none can leave a syntax error. Comments always survive. An edit needs
//! only text that parses: whether the model is sound is for the compiler to say.
//!
//! The types are those of `editor/src/protocol.ts`, and offsets are in UTF-16 code units as there.
//!
//! Internal to `halfarrow`, which is the only public API.

mod ops;
mod protocol;
mod read;
mod text;

use std::collections::BTreeMap;
use std::fmt::Display;

pub use protocol::*;
use text::Document;

/// The error is a sentence for the user.
type Fallible<T = ()> = Result<T, String>;

/// What the edits need to know of the types that the text does not define itself.
pub trait Types {
    /// The text that holds the `model` of this name: an imported file, or one of the standard library.
    fn text_of(&self, name: &str) -> Option<String>;
}

/// Makes the edits one after another.
///
/// # Errors
/// Why one cannot be made, as a sentence for the user.
pub fn apply(text: &str, scope: &Scope, edits: &[Edit], types: &dyn Types) -> Result<Edited, String> {
    let mut editor = ops::Editor::new(open(text)?, scope, types);
    edits.iter().try_for_each(|edit| editor.apply(edit))?;
    Ok(editor.finish())
}

/// Model text for these nodes, with the bonds among them and with these places.
///
/// # Errors
/// As for [`apply`].
pub fn copy(text: &str, scope: &Scope, places: &BTreeMap<String, Point>) -> Result<String, String> {
    ops::copy(&open(text)?, scope, places)
}

fn open(text: &str) -> Fallible<Document> {
    if text.contains('\r') {
        return Err("the text's lines must end in a line feed alone".into());
    }
    Document::parse(text).map_err(|error| format!("first correct the text: {error}"))
}

fn by_hand(reason: impl Display) -> String {
    format!("{reason}: edit it in the text")
}
