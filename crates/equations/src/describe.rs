//! Puts unknowns and equations into the user's own names.

use halfarrow_expr::VarId;
use halfarrow_model::{Flat, Kind, NameId, NodeId};
use halfarrow_syntax::{Diagnostic, Span};

use crate::system::{Meaning, Origin, System};

/// A message lists no more names, and marks no more places, than this.
const SHOWN: usize = 6;

/// "`a`, `b` and `c`".
pub fn quoted_list(names: impl IntoIterator<Item = String>) -> String {
    let mut shown: Vec<String> = Vec::new();
    let mut more = 0;
    for name in names.into_iter().map(|name| format!("`{name}`")) {
        match (shown.contains(&name), shown.len() < SHOWN) {
            (true, _) => {}
            (false, true) => shown.push(name),
            (false, false) => more += 1,
        }
    }
    let last = if more > 0 { Some(format!("{more} more")) } else { shown.pop() }.unwrap_or_default();
    if shown.is_empty() { last } else { format!("{} and {last}", shown.join(", ")) }
}

pub(crate) fn node_path(flat: &Flat, node: NodeId) -> String {
    flat.names.path(flat.nodes[node.index()].name)
}

pub(crate) fn unknown_path(flat: &Flat, system: &System, var: VarId) -> String {
    match system.meaning(var) {
        Meaning::Quantity(node, quantity) => flat.quantity_path(node, quantity),
        Meaning::Signal(variable) => flat.variable_path(variable),
        Meaning::Rate(of) => format!("der({})", unknown_path(flat, system, of)),
        Meaning::Impulse(of) | Meaning::Copy(of) => unknown_path(flat, system, of),
    }
}

pub(crate) fn unknown_span(flat: &Flat, system: &System, var: VarId) -> Span {
    match system.meaning(var) {
        Meaning::Quantity(node, _) => flat.nodes[node.index()].span,
        Meaning::Signal(variable) => flat.variables[variable.index()].span,
        Meaning::Rate(of) | Meaning::Impulse(of) | Meaning::Copy(of) => unknown_span(flat, system, of),
    }
}

impl Origin {
    /// What the user wrote that gave rise to the equation.
    pub fn source(self, flat: &Flat) -> Option<(NameId, Span)> {
        let node = |node: NodeId| flat.nodes[node.index()];
        Some(match self {
            Self::Law(id) | Self::Storing(id) => (node(id).name, node(id).span),
            Self::Equation(k) => (flat.equations[k as usize].owner, flat.equations[k as usize].span),
            Self::Initial(k) => (flat.initial[k as usize].owner, flat.initial[k as usize].span),
            Self::Start(k) => (node(flat.starts[k as usize].node).name, flat.starts[k as usize].span),
            Self::Switch(k) | Self::SoftSwitch(k) => return Self::Law(flat.switches[k as usize].node).source(flat),
            Self::Action(var) => (flat.variables[var.index()].name, flat.variables[var.index()].span),
            Self::Default | Self::Impulse => return None,
        })
    }

    /// The kind of node whose law it is.
    pub fn kind(self, flat: &Flat) -> Option<Kind> {
        if let Self::Law(node) = self { Some(flat.nodes[node.index()].kind) } else { None }
    }

    pub fn is_junction(self, flat: &Flat) -> bool {
        matches!(self.kind(flat), Some(Kind::Zero | Kind::One))
    }
}

/// The elements and equations behind a set of rows, in the order of the text.
pub(crate) struct Culprits(Vec<(NameId, Span)>);

impl Culprits {
    /// Junctions count only if there is nothing else.
    pub fn new(flat: &Flat, origins: impl IntoIterator<Item = Origin>) -> Self {
        let (junctions, others): (Vec<_>, Vec<_>) = origins.into_iter().partition(|origin| origin.is_junction(flat));
        let others = Self::all(flat, others);
        if others.0.is_empty() { Self::all(flat, junctions) } else { others }
    }

    /// Junctions count too.
    pub fn all(flat: &Flat, origins: impl IntoIterator<Item = Origin>) -> Self {
        let mut found: Vec<_> = origins.into_iter().filter_map(|origin| origin.source(flat)).collect();
        found.sort_unstable_by_key(|&(name, span)| (span, name));
        found.dedup();
        Self(found)
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn first_span(&self) -> Span {
        self.0.first().map_or(Span::NONE, |&(_, span)| span)
    }

    /// Equations of the main model that bind no variable have no path.
    pub fn paths(&self, flat: &Flat) -> impl Iterator<Item = String> {
        self.0.iter().map(|&(name, _)| flat.names.path(name)).filter(|path| !path.is_empty())
    }

    pub fn listed(&self, flat: &Flat) -> String {
        let named = quoted_list(self.paths(flat));
        let is_one_name = self.0.windows(2).all(|pair| pair[0].0 == pair[1].0);
        match self.0.len() {
            _ if named.is_empty() => "the marked statements".into(),
            2.. if is_one_name => format!("the statements about {named}"),
            count if self.paths(flat).count() < count => format!("{named} and the other marked statements"),
            _ => named,
        }
    }

    /// Marks each place.
    pub fn mark(&self, diagnostic: Diagnostic, text: &str) -> Diagnostic {
        let mut spans: Vec<Span> = self.0.iter().map(|&(_, span)| span).collect();
        spans.dedup();
        spans.into_iter().take(SHOWN).fold(diagnostic, |diagnostic, span| diagnostic.label(span, text))
    }
}
