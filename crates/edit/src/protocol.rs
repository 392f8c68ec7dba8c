//! The requests and the answer, as `editor/src/protocol.ts` has them.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

pub type Point = [f64; 2];

/// From and to, in UTF-16 code units of the text that was sent.
pub type Range = [usize; 2];

/// Where an edit goes: a `model`, or the statements outside any; and a chart's path in it.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Scope {
    pub model: Option<String>,
    pub chart: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct End {
    pub node: String,
    pub port: Option<String>,
}

impl fmt::Display for End {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.node)?;
        self.port.iter().try_for_each(|port| write!(formatter, ".{port}"))
    }
}

/// In a chart's scope, names are those of steps.
#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "op", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Edit {
    Add {
        r#type: String,
        name: String,
        arguments: Option<String>,
        at: Option<Point>,
    },
    Remove {
        #[serde(default)]
        names: Vec<String>,
        #[serde(default)]
        bonds: Vec<[End; 2]>,
        #[serde(default)]
        transitions: Vec<Range>,
    },
    Bond {
        from: End,
        to: End,
    },
    Reverse {
        from: End,
        to: End,
    },
    Set {
        name: String,
        property: String,
        text: Option<String>,
    },
    Retype {
        name: String,
        r#type: String,
    },
    Describe {
        name: String,
        text: String,
    },
    Rename {
        name: String,
        to: String,
    },
    Move {
        places: BTreeMap<String, Option<Point>>,
    },
    Paste {
        snippet: String,
        offset: Point,
    },
    Extract {
        names: Vec<String>,
        r#type: String,
        name: String,
        at: Point,
    },
    Experiment {
        key: Setting,
        text: Option<String>,
    },
    AddStep {
        name: String,
        is_initial: bool,
        #[serde(default)]
        is_macro: bool,
        at: Point,
    },
    SetInitial {
        name: String,
        is_initial: bool,
    },
    AddTransition {
        from: Vec<String>,
        to: Vec<String>,
        condition: String,
    },
    SetTransition {
        range: Range,
        from: Option<Vec<String>>,
        to: Option<Vec<String>>,
        condition: Option<String>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Setting {
    Stop,
    Interval,
    Method,
    Plot,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Edited {
    /// In order, apart, and all in terms of the text that was sent.
    pub changes: Vec<Change>,
    /// The names of what is new.
    pub created: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Change {
    pub from: usize,
    pub to: usize,
    pub insert: String,
}
