//! What is marked on a graph, and explained.

mod causal;
mod errors;

use halfarrow_syntax::Diagnostic;

use crate::graph::Shown;
use crate::protocol::{Bond, Finding, Node};

const MOST_FINDINGS: usize = 200;

/// Errors of a model that is merely not finished have one of these in their message.
const LACKS: [&str; 11] = [
    "has no bond",
    "has no inward bond",
    "has no outward bond",
    "needs a value",
    "has no value",
    "needs a condition",
    "is open",
    "is not bound",
    "is not used inside",
    "has no initial step",
    "has no entry step",
];
/// Errors of equations that contradict each other have one of these labels.
const CONFLICTS: [&str; 2] = ["part of the conflict", "this switch"];

/// A finding, and the nodes and bonds that it marks, by their places in the scene.
struct Marks {
    finding: Finding,
    nodes: Vec<usize>,
    bonds: Vec<usize>,
}

pub fn of_graph(shown: &Shown, nodes: &[Node], bonds: &[Bond]) -> Vec<Finding> {
    let named = |Marks { finding, nodes: mut marked, bonds: marked_bonds }: Marks| {
        marked.sort_unstable();
        marked.dedup();
        Finding {
            nodes: marked.into_iter().map(|node| nodes[node].id.clone()).collect(),
            bonds: marked_bonds.into_iter().map(|bond| bonds[bond].id.clone()).collect(),
            ..finding
        }
    };
    let all = errors::marks(shown).into_iter().chain(causal::marks(shown));
    all.filter(|marks| !marks.nodes.is_empty() || !marks.bonds.is_empty()).take(MOST_FINDINGS).map(named).collect()
}

/// With nothing marked yet.
pub fn of_error(error: &Diagnostic) -> Finding {
    let kind = match () {
        () if error.labels.iter().any(|label| CONFLICTS.contains(&label.text.as_str())) => "conflict",
        () if LACKS.iter().any(|lack| error.message.contains(lack)) => "incomplete",
        () => "error",
    };
    Finding { help: error.help.as_deref().map(sentence), ..finding(kind, &error.message, "") }
}

pub fn too_large(message: String) -> Finding {
    finding("incomplete", &message, "a run uses all of it; to see the whole pattern, make its arrays shorter")
}

fn finding(kind: &'static str, message: &str, help: &str) -> Finding {
    Finding { kind, message: sentence(message), help: Some(sentence(help)), nodes: Vec::new(), bonds: Vec::new() }
}

fn sentence(phrase: &str) -> String {
    let mut letters = phrase.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).chain((!phrase.ends_with(['.', '?'])).then_some('.')).collect()
}
