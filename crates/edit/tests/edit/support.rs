//! Makes edits as the page does: from JSON, and by applying the changes in UTF-16.

use halfarrow_edit::{Edit, Edited, Scope, Types, apply};
use halfarrow_model::LIBRARY;
use serde_json::{Value, json};

struct Library;

impl Types for Library {
    fn text_of(&self, name: &str) -> Option<String> {
        let heading = format!("model {name} ");
        LIBRARY.iter().find(|(_, text)| text.contains(&heading)).map(|(_, text)| (*text).to_owned())
    }
}

#[derive(Clone)]
pub struct Page {
    pub text: String,
    pub scope: Scope,
}

pub fn page(text: &str) -> Page {
    Page { text: text.into(), scope: Scope::default() }
}

impl Page {
    pub fn model(self, name: &str) -> Self {
        Self { scope: Scope { model: Some(name.into()), ..self.scope }, ..self }
    }

    pub fn chart(self, path: &str) -> Self {
        Self { scope: Scope { chart: Some(path.into()), ..self.scope }, ..self }
    }

    /// One edit, or an array of them.
    pub fn send(&self, edits: &Value) -> Result<(String, Edited), String> {
        let list = if edits.is_array() { edits.clone() } else { json!([edits]) };
        let edited = apply(&self.text, &self.scope, &serde_json::from_value::<Vec<Edit>>(list).unwrap(), &Library)?;
        assert!(edited.changes.windows(2).all(|pair| pair[0].to < pair[1].from), "{edited:?}");
        let mut units: Vec<_> = self.text.encode_utf16().collect();
        for change in edited.changes.iter().rev() {
            units.splice(change.from..change.to, change.insert.encode_utf16());
        }
        Ok((String::from_utf16(&units).unwrap(), edited))
    }

    /// The n-th name is placed at `(n, 0)`.
    pub fn copy(&self, names: &[&str]) -> Result<String, String> {
        let places = names.iter().zip(0..).map(|(&name, x)| (name.to_owned(), [f64::from(x), 0.0]));
        halfarrow_edit::copy(&self.text, &self.scope, &places.collect())
    }

    #[track_caller]
    pub fn gives(&self, edits: Value, expected: &str) -> Self {
        let (text, _) = self.send(&edits).unwrap();
        assert!(text == expected, "{edits} gives\n{text}\ninstead of\n{expected}");
        Self { text, ..self.clone() }
    }

    /// Expects the text with one part of it replaced.
    #[track_caller]
    pub fn changes(&self, edits: Value, old: &str, new: &str) -> Self {
        assert_eq!(self.text.matches(old).count(), 1, "`{old}` in\n{}", self.text);
        self.gives(edits, &self.text.replace(old, new))
    }

    #[track_caller]
    pub fn refuses(&self, edits: Value, words: &str) {
        match self.send(&edits) {
            Ok((text, _)) => panic!("{edits} gives\n{text}"),
            Err(message) => assert!(message.contains(words), "`{words}` is not in: {message}"),
        }
    }
}

fn end(path: &str) -> Value {
    path.split_once('.').map_or(json!({ "node": path }), |(node, port)| json!({ "node": node, "port": port }))
}

pub fn add(kind: &str, name: &str, arguments: &str) -> Value {
    json!({ "op": "add", "type": kind, "name": name, "arguments": arguments })
}

pub fn bond(from: &str, to: &str) -> Value {
    json!({ "op": "bond", "from": end(from), "to": end(to) })
}

pub fn reverse(from: &str, to: &str) -> Value {
    json!({ "op": "reverse", "from": end(from), "to": end(to) })
}

pub fn unbond(from: &str, to: &str) -> Value {
    json!({ "op": "remove", "bonds": [[end(from), end(to)]] })
}

pub fn remove(names: &[&str]) -> Value {
    json!({ "op": "remove", "names": names })
}

/// Empty text stands for null.
pub fn set(name: &str, property: &str, text: &str) -> Value {
    json!({ "op": "set", "name": name, "property": property, "text": (!text.is_empty()).then_some(text) })
}

pub fn rename(name: &str, to: &str) -> Value {
    json!({ "op": "rename", "name": name, "to": to })
}

pub fn retype(name: &str, kind: &str) -> Value {
    json!({ "op": "retype", "name": name, "type": kind })
}

pub fn describe(name: &str, text: &str) -> Value {
    json!({ "op": "describe", "name": name, "text": text })
}

pub fn place(places: Value) -> Value {
    json!({ "op": "move", "places": places })
}

pub fn paste(snippet: &str) -> Value {
    json!({ "op": "paste", "snippet": snippet, "offset": [10, 20] })
}

pub fn extract(names: &[&str]) -> Value {
    json!({ "op": "extract", "names": names, "type": "Part", "name": "part", "at": [0, 0] })
}
