//! Decides which end of each bond sets its effort.
//!
//! Follows the sequential causality assignment procedure: sources, then storages with integral causality preferred,
//! then resistors, propagating after every choice. Ties break by declaration order, so results are repeatable.
//!
//! The strokes explain a model to people; equations do not depend on them. So no model is refused: where the rules
//! cannot all hold, as on some loops of junctions, the place is recorded and the procedure goes on.

use crate::incidence::Incidence;
use crate::{BondId, Flat, Kind, NodeId};

/// The end of a bond that bears the causal stroke. That end is given the effort, and answers with the flow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stroke {
    Tail,
    Head,
}

#[derive(Clone, Debug, Default)]
pub struct Causality {
    /// Indexed by `BondId`.
    pub strokes: Vec<Stroke>,
    /// Nodes whose causal rule the strokes break, in order.
    pub unresolved: Vec<NodeId>,
    /// Those of them whose rule is broken by the sources and switches alone, before any choice.
    pub conflicts: Vec<NodeId>,
    /// Nodes whose causality nothing forced, other than storages.
    pub free_choices: Vec<NodeId>,
    incidence: Incidence,
    /// Indexed by `NodeId`: whether a switch is on.
    positions: Vec<Option<bool>>,
}

/// Assigns a stroke to every bond. The storages in `dependent` are tried after all others.
///
/// `switches_on` has the position of each of the model's switches, or is empty if they are not known.
pub fn causality(flat: &Flat, dependent: &[NodeId], switches_on: &[bool]) -> Causality {
    let incidence = Incidence::new(flat);
    let mut positions = vec![None; flat.nodes.len()];
    for (switch, &is_on) in flat.switches.iter().zip(switches_on) {
        positions[switch.node.index()] = Some(is_on);
    }
    let nodes = || (0..flat.nodes.len()).map(NodeId::new);
    let kind = |node: NodeId| flat.nodes[node.index()].kind;
    let mut procedure = Procedure {
        flat,
        incidence: &incidence,
        positions: &positions,
        strokes: vec![None; flat.bonds.len()],
        tallies: vec![Tally::default(); flat.nodes.len()],
        changed: Vec::new(),
    };

    // All sources come before any propagation, so that a conflict shows at a junction and not at a source.
    for node in nodes() {
        if let Some(given_effort) = fixed_causality(kind(node), positions[node.index()]) {
            for &bond in incidence.of(node) {
                procedure.assign(bond, node, given_effort);
            }
        }
    }
    procedure.changed.extend(nodes().filter(|&node| incidence.of(node).len() == 1 && is_junction(kind(node))));
    procedure.propagate();
    let is_settled = |node: &NodeId| {
        let Tally { efforts, flows } = procedure.tallies[node.index()];
        (efforts + flows) as usize == incidence.of(*node).len()
    };
    let conflicts = nodes().filter(is_settled).filter(|&node| !procedure.rule_holds(node)).collect();

    let mut is_dependent = vec![false; flat.nodes.len()];
    for node in dependent {
        is_dependent[node.index()] = true;
    }
    for last in [false, true] {
        for node in nodes().filter(|node| is_dependent[node.index()] == last) {
            match kind(node) {
                Kind::Capacitor(_) => procedure.choose(node, last),
                Kind::Inertia(_) => procedure.choose(node, !last),
                _ => false,
            };
        }
    }

    let resistors = nodes().filter(|&node| matches!(kind(node), Kind::Resistor(_) | Kind::Terminal));
    let free_choices = resistors.chain(nodes()).filter(|&node| procedure.choose(node, false)).collect();
    let unresolved = nodes().filter(|&node| !procedure.rule_holds(node)).collect();
    let strokes = procedure.strokes.iter().map(|stroke| stroke.unwrap_or(Stroke::Head)).collect();
    Causality { strokes, unresolved, conflicts, free_choices, incidence, positions }
}

impl Causality {
    /// The bonds of a node, in order.
    pub fn bonds(&self, node: NodeId) -> &[BondId] {
        self.incidence.of(node)
    }

    /// Whether `node` is given the effort of one of its bonds.
    pub fn is_given_effort(&self, flat: &Flat, bond: BondId, node: NodeId) -> bool {
        stroke_is_at(flat, bond, self.strokes[bond.index()], node)
    }

    /// A few words on a node's causality, such as `integral` or `effort set by supply`.
    pub fn describe(&self, flat: &Flat, node: NodeId) -> String {
        let role = self.role(flat, node);
        match self.positions[node.index()] {
            Some(true) => format!("on: {role}"),
            Some(false) => format!("off: {role}"),
            None => role,
        }
    }

    fn role(&self, flat: &Flat, node: NodeId) -> String {
        if self.unresolved.binary_search(&node).is_ok() {
            return "not settled by the sequential procedure".to_owned();
        }
        let given = |bond: &BondId| self.is_given_effort(flat, *bond, node);
        let bonds = self.bonds(node);
        let given_effort = bonds.first().is_some_and(given);
        let inward_given = bonds.iter().find(|bond| flat.bonds[bond.index()].head == node).is_some_and(given);
        let set_by = |variable: &str, bond: Option<&BondId>| {
            let Some(bond) = bond.map(|bond| flat.bonds[bond.index()]) else { return String::new() };
            let other = if bond.head == node { bond.tail } else { bond.head };
            format!("{variable} set by {}", flat.names.path(flat.nodes[other.index()].name))
        };
        let kind = flat.nodes[node.index()].kind;
        let imposed = self.positions[node.index()].and_then(|is_on| fixed_causality(kind, Some(is_on)));
        match kind {
            _ if imposed == Some(true) => "sets the flow to zero",
            _ if imposed == Some(false) => "sets the effort to zero",
            Kind::Zero => return set_by("effort", bonds.iter().find(|bond| given(bond))),
            Kind::One => return set_by("flow", bonds.iter().find(|bond| !given(bond))),
            Kind::EffortSource(_) => "sets the effort",
            Kind::FlowSource(_) => "sets the flow",
            Kind::EffortDetector => "reads the effort",
            Kind::FlowDetector => "reads the flow",
            Kind::Capacitor(_) if given_effort => "derivative",
            Kind::Inertia(_) if !given_effort => "derivative",
            Kind::Capacitor(_) | Kind::Inertia(_) => "integral",
            Kind::Resistor(_) | Kind::Terminal | Kind::Switch | Kind::Diode if given_effort => "flow from effort",
            Kind::Resistor(_) | Kind::Terminal | Kind::Switch | Kind::Diode => "effort from flow",
            Kind::Transformer(_) if inward_given => "e2 from e1, f1 from f2",
            Kind::Transformer(_) => "e1 from e2, f2 from f1",
            Kind::Gyrator(_) if inward_given => "flows from efforts",
            Kind::Gyrator(_) => "efforts from flows",
            Kind::Port if inward_given => "passes the effort along its bonds",
            Kind::Port => "passes the flow along its bonds",
        }
        .to_owned()
    }
}

/// Whether a node that has no choice is given the effort.
fn fixed_causality(kind: Kind, is_on: Option<bool>) -> Option<bool> {
    match (kind, is_on) {
        (Kind::EffortSource(_) | Kind::FlowDetector, _) | (Kind::Zero, Some(false)) => Some(false),
        (Kind::FlowSource(_) | Kind::EffortDetector, _) | (Kind::One, Some(false)) => Some(true),
        (Kind::Switch | Kind::Diode, Some(is_on)) => Some(!is_on),
        _ => None,
    }
}

fn is_junction(kind: Kind) -> bool {
    matches!(kind, Kind::Zero | Kind::One)
}

/// Whether the one bond that differs from the others gives the node its effort. Ports and transformers follow the
/// rule of a 0-junction with two bonds.
fn strong_bond(kind: Kind) -> Option<bool> {
    match kind {
        Kind::Zero | Kind::Port | Kind::Transformer(_) => Some(true),
        Kind::One => Some(false),
        _ => None,
    }
}

fn stroke_is_at(flat: &Flat, bond: BondId, stroke: Stroke, node: NodeId) -> bool {
    (flat.bonds[bond.index()].head == node) == (stroke == Stroke::Head)
}

/// How many of a node's bonds give it their effort, and how many their flow. Counting keeps large junctions linear.
#[derive(Clone, Copy, Default)]
struct Tally {
    efforts: u32,
    flows: u32,
}

impl Tally {
    fn count(self, given_effort: bool) -> u32 {
        if given_effort { self.efforts } else { self.flows }
    }
}

struct Procedure<'a> {
    flat: &'a Flat,
    incidence: &'a Incidence,
    positions: &'a [Option<bool>],
    strokes: Vec<Option<Stroke>>,
    tallies: Vec<Tally>,
    changed: Vec<NodeId>,
}

impl Procedure<'_> {
    /// Says whether the bond was still open.
    fn assign(&mut self, bond: BondId, node: NodeId, given_effort: bool) -> bool {
        if self.strokes[bond.index()].is_some() {
            return false;
        }
        let ends = self.flat.bonds[bond.index()];
        let (stroke, given, giver) = if (ends.head == node) == given_effort {
            (Stroke::Head, ends.head, ends.tail)
        } else {
            (Stroke::Tail, ends.tail, ends.head)
        };
        self.strokes[bond.index()] = Some(stroke);
        self.tallies[given.index()].efforts += 1;
        self.tallies[giver.index()].flows += 1;
        self.changed.extend([given, giver]);
        true
    }

    /// Gives the node's open bonds this causality, one at a time. Says whether any was open.
    fn choose(&mut self, node: NodeId, given_effort: bool) -> bool {
        let mut chose = false;
        for &bond in self.incidence.of(node) {
            chose |= self.assign(bond, node, given_effort);
            self.propagate();
        }
        chose
    }

    fn propagate(&mut self) {
        while let Some(node) = self.changed.pop() {
            let (bonds, tally) = (self.incidence.of(node), self.tallies[node.index()]);
            let open = bonds.len() as u32 - tally.efforts - tally.flows;
            let kind = self.flat.nodes[node.index()].kind;
            let forced = match strong_bond(kind) {
                _ if open == 0 => continue,
                Some(strong) if tally.count(strong) > 0 => !strong,
                Some(strong) if open == 1 => strong,
                None if matches!(kind, Kind::Gyrator(_)) => tally.efforts > 0,
                _ => continue,
            };
            for &bond in bonds {
                self.assign(bond, node, forced);
            }
        }
    }

    fn rule_holds(&self, node: NodeId) -> bool {
        let (kind, tally) = (self.flat.nodes[node.index()].kind, self.tallies[node.index()]);
        match (fixed_causality(kind, self.positions[node.index()]), strong_bond(kind)) {
            (Some(given_effort), _) => tally.count(!given_effort) == 0,
            (None, Some(given_effort)) => tally.count(given_effort) == 1,
            (None, None) => !matches!(kind, Kind::Gyrator(_)) || tally.efforts != 1,
        }
    }
}
