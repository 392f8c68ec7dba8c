//! Finds the nodes and bonds that an error is about.

use halfarrow_model::{Kind, NameId, Named};
use halfarrow_syntax::{Diagnostic, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Marks, of_error};
use crate::graph::Shown;

pub(super) fn marks(shown: &Shown) -> Vec<Marks> {
    let errors: Vec<_> = shown.source.sketch.errors.iter().chain(shown.structure.errors()).collect();
    if errors.is_empty() {
        return Vec::new();
    }
    // For a declaration, its nodes; for a `model`, the nodes that are or hold one of its components.
    let mut by_span = FxHashMap::<Span, Vec<usize>>::default();
    for node in 0..shown.names.len() {
        shown.declaration(node).inspect(|(span, _)| by_span.entry(*span).or_default().push(node));
    }
    for name in shown.source.flat.names.all() {
        if let (Some(node), Some(model)) = (shown.node_of(name), shown.source.model_of(name)) {
            by_span.entry(model.span).or_default().push(node);
        }
    }
    errors.into_iter().map(|error| of(shown, error, &by_span)).collect()
}

fn of(shown: &Shown, error: &Diagnostic, by_span: &FxHashMap<Span, Vec<usize>>) -> Marks {
    let Shown { source, level, .. } = *shown;
    let labels = || error.labels.iter().map(|label| label.span);
    let paths = || error.message.split('`').skip(1).step_by(2);
    let named_from = |from| Vec::from_iter(paths().filter_map(|path| shown.node_of(source.deepest(from, path))));
    let mut named = named_from(NameId::ROOT);
    if named.is_empty() {
        named = named_from(level.name);
    }
    let mut nodes = Vec::new();
    for label in labels() {
        let is_here = level.holds(source, label);
        let around = match is_here {
            true => level.written.declaration(label).map(|(span, _)| span),
            false => source.sketch.model_at(label).map(|model| model.span),
        };
        // One text may stand for many nodes, of which the message names those that are meant.
        let sharing = around.and_then(|span| by_span.get(&span)).map_or(&[][..], Vec::as_slice);
        let meant: Vec<_> = named.iter().filter(|node| sharing.contains(node) || is_here && around.is_none()).collect();
        if meant.is_empty() { nodes.extend(sharing) } else { nodes.extend(meant) }
    }
    let finding = of_error(error);
    let is_labelled = |bond: &usize| {
        let (_, bond) = shown.bonds[*bond];
        labels().any(|it| it == bond.spans[0].to(bond.spans[1]) || bond.id.is_none() && bond.spans.contains(&it))
    };
    let bonds = match finding.kind {
        "conflict" => ways_between(shown, &mut nodes),
        "error" => (0..shown.bonds.len()).filter(is_labelled).collect(),
        _ => Vec::new(),
    };
    Marks { finding, nodes, bonds }
}

/// The bonds that join the nodes, directly or at a junction next to two of them. Such a junction is added to the nodes.
pub(super) fn ways_between(shown: &Shown, nodes: &mut Vec<usize>) -> Vec<usize> {
    let (flat, mut marked) = (shown.source.flat, FxHashSet::from_iter(nodes.iter().copied()));
    let mut marked_neighbours = FxHashMap::<usize, usize>::default();
    for [one, other] in shown.bonds.iter().flat_map(|&([tail, head], _)| [[tail, head], [head, tail]]) {
        if marked.contains(&one) && !marked.contains(&other) {
            *marked_neighbours.entry(other).or_default() += 1;
        }
    }
    let is_junction = |node: usize| matches!(flat.named(shown.names[node]), Named::Node(id) if matches!(flat.nodes[id.index()].kind, Kind::Zero | Kind::One));
    nodes.extend(marked_neighbours.into_iter().filter(|&(node, count)| count > 1 && is_junction(node)).map(|it| it.0));
    marked.extend(nodes.iter());
    (0..shown.bonds.len()).filter(|&bond| shown.bonds[bond].0.iter().all(|end| marked.contains(end))).collect()
}
