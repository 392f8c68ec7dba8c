//! Spreads the domains of typed ports through bonds, junctions and ports, and reports where two of them meet.

use std::collections::VecDeque;

use halfarrow_syntax::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Fallible, Flattener, Stop, recover};
use crate::domains::{Domain, Regions, TypedPort};
use crate::incidence::Incidence;
use crate::suggest::listed;
use crate::{BondId, NodeId};

#[derive(Default)]
pub(super) struct Typing {
    /// In order of their nodes.
    pub ports: Vec<TypedPort>,
    pub regions: Option<Regions>,
    /// The nodes whose `power` or `energy` was lowered before their domains were known.
    pub powers_read: Vec<NodeId>,
}

impl Typing {
    fn port(&self, node: NodeId) -> Option<TypedPort> {
        self.ports.binary_search_by_key(&node, |port| port.node).ok().map(|place| self.ports[place])
    }
}

impl Flattener<'_> {
    pub(super) fn spread_domains(&mut self) -> Fallible {
        if self.typing.ports.is_empty() {
            return Ok(());
        }
        let regions = Regions::new(&self.flat);
        let (mut domains, mut mixed, mut incidence) = (vec![None; regions.count], FxHashSet::default(), None);
        for place in 0..self.typing.ports.len() {
            let port = self.typing.ports[place];
            let region = regions.of_node(port.node);
            if *domains[region].get_or_insert(port.domain) != port.domain && mixed.insert(region) {
                recover(self.report_clash(port, incidence.get_or_insert_with(|| Incidence::new(&self.flat))))?;
            }
        }
        let is_thermal = |node: NodeId| domains[regions.of_node(node)] == Some(Domain::Thermal);
        let was_misread = self.typing.powers_read.iter().any(|&node| is_thermal(node) != self.flat.is_thermal(node));
        self.flat.thermal = (0..self.flat.nodes.len()).map(NodeId::new).map(is_thermal).collect();
        self.typing.regions = Some(regions);
        if was_misread { Err(Stop::Restart) } else { Ok(()) }
    }

    fn report_clash(&mut self, start: TypedPort, incidence: &Incidence) -> Fallible {
        let Some((first, arrivals)) = self.nearest_other(start, incidence) else { return Ok(()) };
        // Back from there, as far as the next typed port.
        let (mut node, mut bonds, mut between) = (first.node, Vec::new(), Vec::new());
        let second = loop {
            let (bond, from) = arrivals[&node];
            bonds.push(self.flat.bonds[bond.index()]);
            match self.typing.port(from) {
                Some(port) => break port,
                None => between.push(from),
            }
            node = from;
        };
        // The outermost bond is the one that brings the two together.
        let depth = |node: NodeId| self.flat.names.ancestry(self.flat.nodes[node.index()].name).count();
        let bond = bonds.iter().min_by_key(|bond| depth(bond.tail) + depth(bond.head)).ok_or(Stop::Failed)?.span;
        Err(self.error(bond, |this| {
            let path = |node: NodeId| this.path(this.flat.nodes[node.index()].name);
            let [one, other] = [first, second].map(|port| format!("{} port `{}`", port.domain.name(), path(port.node)));
            let between: Vec<_> = between.into_iter().map(path).collect();
            let way = if between.is_empty() { String::new() } else { format!(", through {}", listed(&between)) };
            Diagnostic::error(format!("the {one} is bonded to the {other}{way}"))
                .label(bond, "no converter stands between the two domains")
                .label(first.span, format!("`{}` is {}", path(first.node), first.domain.name()))
                .label(second.span, format!("`{}` is {}", path(second.node), second.domain.name()))
                .help(format!("put {} between them", converter([first.domain, second.domain])))
        }))
    }

    /// The nearest port of another domain, and for each node on the way the bond and the node that led to it.
    fn nearest_other(&self, start: TypedPort, incidence: &Incidence) -> Option<(TypedPort, Arrivals)> {
        let (mut arrivals, mut open) = (Arrivals::default(), VecDeque::from([start.node]));
        while let Some(node) = open.pop_front() {
            if let Some(port) = self.typing.port(node).filter(|port| port.domain != start.domain) {
                return Some((port, arrivals));
            }
            for &id in incidence.of(node) {
                let bond = self.flat.bonds[id.index()];
                let next = if bond.head == node { bond.tail } else { bond.head };
                if next != start.node && !self.flat.nodes[next.index()].kind.is_two_port() {
                    arrivals.entry(next).or_insert_with(|| {
                        open.push_back(next);
                        (id, node)
                    });
                }
            }
        }
        None
    }
}

type Arrivals = FxHashMap<NodeId, (BondId, NodeId)>;

fn converter(domains: [Domain; 2]) -> &'static str {
    let are = |pair: [Domain; 2]| pair.iter().all(|domain| domains.contains(domain));
    match domains {
        _ if are([Domain::Thermal, Domain::Entropy]) => "a `HeatToEntropy`",
        _ if domains.contains(&Domain::Thermal) => "a part that gives off heat, such as a `HeatingResistor`,",
        _ if are([Domain::Rotational, Domain::Translational]) => "a `Wheel` or a `TF`",
        _ => "a `TF` or a `GY`",
    }
}
