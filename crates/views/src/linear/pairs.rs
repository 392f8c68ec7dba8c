//! The pairs of an input and an output that a view looks at.

use halfarrow_document::Block;
use halfarrow_syntax::Diagnostic;
use serde_json::{Value, json};

use super::wants_all;
use crate::{Refusal, Request, Sheet, Signal, Subject};

const MOST_PAIRS: usize = 400;
/// People see so many unless they ask for all.
const SHOWN_PAIRS: usize = 6;

#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub input: usize,
    pub output: usize,
    pub from: &'a Signal,
    pub to: &'a Signal,
}

impl<'a> Pair<'a> {
    /// Output by output, as the sweep numbers them.
    pub fn all(subject: &'a Subject) -> impl Iterator<Item = Self> {
        let of_output =
            |(output, to)| subject.inputs.iter().enumerate().map(move |(input, from)| Self { input, output, from, to });
        subject.outputs.iter().enumerate().flat_map(of_output)
    }

    /// Those to show of a response such as `a step response`, which needs at least one.
    pub fn shown(subject: &'a Subject, request: &Request, response: &str) -> Result<Vec<Self>, Refusal> {
        let (lack, help) = match (subject.inputs.is_empty(), subject.outputs.is_empty()) {
            (true, true) => {
                ("neither", "name them with `--from SOURCE --to PATH`, or declare an `input` and an `output`")
            }
            (true, false) => ("no input", "take a source as the input with `--from SOURCE`, or declare an `input`"),
            (false, true) => ("no output", "name any variable with `--to PATH`, or declare an `output`"),
            (false, false) => {
                let count = subject.inputs.len() * subject.outputs.len();
                if count > MOST_PAIRS {
                    let error = format!(
                        "there are {count} pairs of an input and an output, and at most {MOST_PAIRS} can be analysed"
                    );
                    return Err(Diagnostic::error(error).help("choose fewer with `--from` and `--to`").into());
                }
                return Ok(Self::first(subject, request));
            }
        };
        let error = format!("{response} needs an input and an output, and the model has {lack}");
        Err(Diagnostic::error(error).help(help).into())
    }

    /// As many as the request wants, which may be none.
    pub fn first(subject: &'a Subject, request: &Request) -> Vec<Self> {
        Self::all(subject).take(if wants_all(request) { MOST_PAIRS } else { SHOWN_PAIRS }).collect()
    }

    /// For legends and columns.
    pub fn name(&self) -> String {
        format!("{}/{}", self.to.path, self.from.path)
    }

    /// Such as `from u to y`.
    pub fn route(&self) -> String {
        format!("from {} to {}", self.from.path, self.to.path)
    }

    pub fn heading(&self) -> Block {
        Block::Heading(2, format!("From {} to {}", self.from.path, self.to.path))
    }

    /// Of the gain, if it has one and it is known.
    pub fn unit(&self) -> Option<String> {
        let (over, under) = self.to.unit.as_ref().zip(self.from.unit.as_ref()).filter(|(over, under)| over != under)?;
        let grouped =
            |unit: &str, signs: &[char]| if unit.contains(signs) { format!("({unit})") } else { unit.to_owned() };
        Some(format!("{}/{}", grouped(over, &['/']), grouped(under, &['/', '*'])))
    }

    /// An object that names the pair, with these members.
    pub fn json(&self, members: Value) -> Value {
        merged(json!({ "input": self.from.path, "output": self.to.path }), members)
    }
}

/// Such as `Step response from u to y`. Several pairs are named by the legend.
pub fn titled(name: &str, pairs: &[Pair]) -> String {
    if let [only] = pairs { format!("{name} {}", only.route()) } else { name.to_owned() }
}

/// Says so if only the first pairs are shown.
pub fn note_omitted(sheet: &mut Sheet, subject: &Subject, shown: usize) {
    let count = subject.inputs.len() * subject.outputs.len();
    if shown < count {
        let note = Diagnostic::note(format!("only {shown} of the {count} pairs of an input and an output are shown"));
        let all = if count <= MOST_PAIRS { ", or give `--all`" } else { "" };
        sheet.remarks.push(note.help(format!("choose with `--from` and `--to`{all}")));
    }
}

pub fn paths(signals: &[Signal]) -> Vec<&str> {
    signals.iter().map(|signal| signal.path.as_str()).collect()
}

/// An object that names the inputs and the outputs, with these members.
pub fn with_ports(subject: &Subject, members: Value) -> Value {
    merged(json!({ "inputs": paths(&subject.inputs), "outputs": paths(&subject.outputs) }), members)
}

pub fn merged(mut object: Value, more: Value) -> Value {
    if let (Some(object), Value::Object(more)) = (object.as_object_mut(), more) {
        object.extend(more);
    }
    object
}
