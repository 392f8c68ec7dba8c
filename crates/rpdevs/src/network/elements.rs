//! An atomic for each element and junction.

use halfarrow_expr::{ExprId, Leaf, VarId};
use halfarrow_model::{Flat, Kind, Law, NodeId, Quantity, Role};
use rustc_hash::FxHashMap;

use super::links::Attachment;
use super::{Builder, Built, End, Label, Place};
use crate::atomics::{
    Arm, Coupler, Diode, Junction, LawfulStorage, Modulus, Neighbour, Nonlinear, OnePort, Part, Quantised, Quantiser,
    Storage,
};
use crate::equivalent::Letter;
use crate::errors::refusal;
use crate::solver::Compiler;

/// Start values that differ by less than this share are the same.
const SAME: f64 = 1e-12;

/// The variables that the model has for its nodes' quantities.
pub(super) type Quantities = FxHashMap<(NodeId, Quantity), VarId>;

pub(super) fn quantities(flat: &Flat) -> Quantities {
    let quantity = |(index, variable): (usize, &halfarrow_model::Variable)| match variable.role {
        Role::Quantity(node, quantity) => Some(((node, quantity), VarId::new(index))),
        _ => None,
    };
    flat.variables.iter().enumerate().filter_map(quantity).collect()
}

pub(super) fn letter_of(quantity: Quantity) -> Letter {
    if matches!(quantity, Quantity::Flow | Quantity::Flow1 | Quantity::Flow2) { Letter::Flow } else { Letter::Effort }
}

/// What a storage with a constant value imposes, and that value.
fn plain_storage(flat: &Flat, node: NodeId) -> Option<(Letter, f64)> {
    match flat.nodes[node.index()].kind {
        Kind::Capacitor(Law::Linear(size)) => Some((Letter::Effort, flat.exprs.constant(size)?)),
        Kind::Inertia(Law::Linear(size)) => Some((Letter::Flow, flat.exprs.constant(size)?)),
        _ => None,
    }
}

impl<'a> Builder<'a> {
    pub(super) fn add_elements(&mut self) -> Built {
        let (flat, quantities) = (self.flat, quantities(self.flat));
        let nodes = || (0..flat.nodes.len()).map(NodeId::new);
        // Junctions come first, since they settle the starts of storages that act as one.
        let mut shared_starts = FxHashMap::default();
        for node in nodes() {
            match flat.nodes[node.index()].kind {
                Kind::Zero => self.add_junction(node, Letter::Flow, &mut shared_starts),
                Kind::One => self.add_junction(node, Letter::Effort, &mut shared_starts),
                _ => {}
            }
        }
        for node in nodes() {
            let own = |quantity, spare| quantities.get(&(node, quantity)).copied().unwrap_or(self.spare(spare));
            let (effort, flow, stored) = (own(Quantity::Effort, 0), own(Quantity::Flow, 1), own(Quantity::Stored, 2));
            match (flat.nodes[node.index()].kind, plain_storage(flat, node)) {
                (_, Some((gives, size))) => self.add_storage(node, gives, size, shared_starts.get(&node).copied())?,
                (Kind::Capacitor(law), _) => {
                    self.add_lawful_storage(node, Letter::Effort, law, [effort, stored, flow])?
                }
                (Kind::Inertia(law), _) => self.add_lawful_storage(node, Letter::Flow, law, [flow, stored, effort])?,
                (Kind::Resistor(Law::Implicit(law)), _) => {
                    let (own, mut leaves) = ([effort, flow], Compiler::leaves([effort, flow]));
                    let law = self.compiler.equation(law, own, &mut leaves);
                    let resistor = Nonlinear::new(law, own.map(|variable| self.starts.guess(variable)));
                    let atomic =
                        self.add_listening(Part::Nonlinear(Box::new(resistor)), Label::Node(node), 1, &leaves, 1);
                    self.attach(atomic, node);
                }
                (kind, _) => self.add_simple(node, kind),
            }
        }
        self.place_quantities();
        Ok(())
    }

    fn add_simple(&mut self, node: NodeId, kind: Kind) {
        let on = self.flat.switch_of(node).map(|switch| switch.on);
        match (kind, on) {
            (Kind::EffortSource(value), _) => self.add_source(node, Letter::Effort, value),
            (Kind::FlowSource(value), _) => self.add_source(node, Letter::Flow, value),
            (Kind::EffortDetector, _) => self.add_source(node, Letter::Flow, ExprId::ZERO),
            (Kind::FlowDetector, _) => self.add_source(node, Letter::Effort, ExprId::ZERO),
            (Kind::Resistor(Law::Linear(value)), _) => {
                self.add_modulated(&[node], [value], |[value]| Part::OnePort(OnePort::Resistor(value)));
            }
            (Kind::Transformer(value) | Kind::Gyrator(value), _) => {
                let is_gyrator = matches!(kind, Kind::Gyrator(_));
                self.add_modulated(&[node], [value], |[gain]| Part::Coupler(Coupler { is_gyrator, gains: [gain; 2] }));
            }
            (Kind::Switch, Some(on)) => {
                let on = self.compiler.graph.held(on);
                self.add_modulated(&[node], [on], |[on]| Part::OnePort(OnePort::Switch(on)));
            }
            (Kind::Diode, Some(on)) => {
                let atomic = self.add(Part::Diode(Diode { on }), Label::Node(node), 1, 2);
                self.senders.insert(Leaf::Held(on), End::new(atomic, 1));
                self.attach(atomic, node);
            }
            _ => {}
        }
    }

    pub(super) fn add_source(&mut self, node: NodeId, gives: Letter, value: ExprId) {
        let is_outflow = gives == Letter::Flow && self.links.at(node)[0].is_outward;
        let factor = if is_outflow { -1.0 } else { 1.0 };
        self.add_modulated(&[node], [value], |[value]| Part::OnePort(OnePort::Source(gives, value, factor)));
    }

    /// Adds an atomic with the bonds of the `nodes`, and then an input for each value that is not constant.
    pub(super) fn add_modulated<const N: usize>(
        &mut self,
        nodes: &[NodeId],
        values: [ExprId; N],
        part: impl FnOnce([Modulus; N]) -> Part<'a>,
    ) {
        let attachments: Vec<_> = nodes.iter().flat_map(|&node| self.links.at(node)).collect();
        let (bonds, mut signals) = (attachments.len(), Vec::new());
        let moduli = values.map(|value| {
            self.compiler.graph.constant(value).map(Modulus::Fixed).unwrap_or_else(|| {
                signals.push(value);
                Modulus::Signal(bonds + signals.len() - 1)
            })
        });
        let atomic = self.add(part(moduli), Label::Node(nodes[0]), bonds + signals.len(), bonds);
        self.attach_all(atomic, &attachments);
        for (port, value) in (bonds..).zip(signals) {
            let mut sink = self.components[atomic].input(port);
            if let Some(own) = self.flat.quantisation_of(nodes[0]) {
                let quantiser = Box::new(Quantiser::new(Quantised::new(0.0, self.order, Some(own))));
                let quantiser = self.add(Part::Quantiser(quantiser), Label::Value(nodes[0]), 1, 1);
                self.link(End::new(quantiser, 0), sink);
                sink = self.components[quantiser].input(0);
            }
            if let halfarrow_expr::Node::Leaf(leaf @ (Leaf::Var(_) | Leaf::Held(_))) = self.compiler.graph.node(value) {
                self.listeners.push((sink, leaf));
                continue;
            }
            let unknown = self.spare(0);
            let result = self.compiler.graph.var(unknown);
            let residual = self.compiler.graph.sub(result, value);
            let function = self.add_function(residual, unknown, Label::Value(nodes[0]));
            self.link(function, sink);
        }
    }

    fn attach(&mut self, atomic: usize, node: NodeId) {
        self.attach_all(atomic, &self.links.at(node));
    }

    fn attach_all(&mut self, atomic: usize, attachments: &[Attachment]) {
        for (port, attachment) in attachments.iter().enumerate() {
            self.plan.links[attachment.link as usize][usize::from(attachment.is_outward)] = End::new(atomic, port);
        }
    }

    fn add_junction(&mut self, node: NodeId, summed: Letter, shared_starts: &mut FxHashMap<NodeId, f64>) {
        let (flat, attachments) = (self.flat, self.links.at(node));
        let arm = |attachment: &Attachment| {
            let is_element = matches!(
                flat.nodes[attachment.neighbour.index()].kind,
                Kind::EffortSource(_) | Kind::FlowSource(_) | Kind::Resistor(Law::Linear(_))
            ) || plain_storage(flat, attachment.neighbour).is_some();
            let sign = if summed == Letter::Effort && !attachment.is_outward { -1.0 } else { 1.0 };
            Arm { sign, neighbour: if is_element { Neighbour::Element } else { Neighbour::Network } }
        };
        let mut arms: Box<[Arm]> = attachments.iter().map(arm).collect();

        // Storages that impose the common variable act as one, if they start alike.
        let twin = |(port, &Attachment { neighbour, .. }): (usize, &Attachment)| {
            let (_, size) = plain_storage(flat, neighbour).filter(|&(gives, size)| gives != summed && size > 0.0)?;
            Some((port, neighbour, size))
        };
        let twins: Vec<_> = attachments.iter().enumerate().filter_map(twin).collect();
        let written: Vec<_> = twins.iter().filter_map(|&(_, twin, size)| self.written_level(twin, size)).collect();
        if twins.len() > 1 && written.iter().all(|start| (start - written[0]).abs() <= SAME * start.abs()) {
            let total: f64 = twins.iter().map(|&(_, _, size)| size).sum();
            for &(port, twin, size) in &twins {
                arms[port].neighbour = Neighbour::Twin { first: twins[0].0, share: size / total };
                shared_starts.extend(written.first().map(|&start| (twin, start)));
            }
        }

        let on = flat.switch_of(node).map(|switch| Leaf::Held(switch.on));
        let junction = Junction { summed, arms, is_controlled: on.is_some() };
        let bonds = attachments.len();
        let atomic = self.add(Part::Junction(junction), Label::Node(node), bonds + usize::from(on.is_some()), bonds);
        self.listeners.extend(on.map(|on| (self.components[atomic].input(bonds), on)));
        self.attach_all(atomic, &attachments);
    }

    fn written_level(&self, storage: NodeId, size: f64) -> Option<f64> {
        self.starts.of_storage(storage).map(|start| if start.is_stored { start.value / size } else { start.value })
    }

    fn add_storage(&mut self, node: NodeId, gives: Letter, size: f64, shared_start: Option<f64>) -> Built {
        if size == 0.0 {
            return Err(self.refuse_element(node, "its value is zero"));
        }
        let start = shared_start.or(self.written_level(node, size));
        let state = Quantised::new(start.unwrap_or(0.0), self.order, self.flat.quantisation_of(node));
        // With switches, a mode that is only passed through would decide the start.
        let storage = Storage::new(gives, size, state, start.is_none() && self.flat.relations.is_empty());
        let atomic = self.add(Part::Storage(Box::new(storage)), Label::Node(node), 1, 1);
        self.attach(atomic, node);
        self.plan.states += 1;
        Ok(())
    }

    fn add_lawful_storage(
        &mut self,
        node: NodeId,
        gives: Letter,
        law: Law,
        [level, stored, supply]: [VarId; 3],
    ) -> Built {
        let graph = &mut self.compiler.graph;
        let residual = match law {
            Law::Implicit(residual) => residual,
            Law::Linear(size) => {
                let (level, stored) = (graph.var(level), graph.var(stored));
                let held = graph.mul(size, level);
                graph.sub(stored, held)
            }
        };
        let (own, used) = (self.flat.quantisation_of(node), self.compiler.variables(residual));
        if used.contains(&supply) || !used.contains(&level) {
            return Err(self.refuse_element(node, "its law does not give one variable of its bond from what it stores"));
        } else if own.is_some_and(|own| own.has_stairs()) {
            return Err(self.refuse_element(node, "`levels` and `hysteresis` need a constant value"));
        }
        let mut leaves = Compiler::leaves([level, stored]);
        let law = self.compiler.equation(residual, [level, stored], &mut leaves);
        let start = self.starts.of_storage(node);
        let state =
            Quantised::new(start.filter(|start| start.is_stored).map_or(0.0, |start| start.value), self.order, own);
        let storage =
            LawfulStorage::new(gives, law, state, start.filter(|start| !start.is_stored).map(|start| start.value));
        let atomic = self.add_listening(Part::LawfulStorage(Box::new(storage)), Label::Node(node), 1, &leaves, 2);
        self.attach(atomic, node);
        if let Some(place) = self.plan.places.get_mut(stored.index()) {
            *place = Some(Place::Output(End::new(atomic, 1)));
        }
        self.plan.states += 1;
        Ok(())
    }

    fn refuse_element(&self, node: NodeId, why: &str) -> halfarrow_syntax::Diagnostic {
        let label = Label::Node(node);
        refusal(&format!("cannot run `{}`: {why}", label.path(self.flat)), label.span(self.flat), "declared here")
    }

    /// Says where on the bonds the variables are that no atomic sends.
    fn place_quantities(&mut self) {
        let flat = self.flat;
        for (variable, place) in flat.variables.iter().zip(&mut self.plan.places).filter(|(_, place)| place.is_none()) {
            let single = |letter, link, weight| Some(Place::Bonds(letter, Box::new([(link, weight)])));
            *place = match variable.role {
                Role::Bond(bond, quantity) => single(letter_of(quantity), self.links.of_bond(bond), 1.0),
                Role::Quantity(node, quantity) => {
                    let (attachments, letter) = (self.links.at(node), letter_of(quantity));
                    match (flat.nodes[node.index()].kind, quantity, plain_storage(flat, node)) {
                        (_, Quantity::Stored, Some((gives, size))) => single(gives, attachments[0].link, size),
                        (Kind::Zero, Quantity::Flow, _) | (Kind::One, Quantity::Effort, _) => {
                            let summed = attachments.iter().filter(|_| flat.switch_of(node).is_some());
                            Some(Place::Bonds(
                                letter,
                                summed.map(|it| (it.link, if it.is_outward { -1.0 } else { 1.0 })).collect(),
                            ))
                        }
                        (_, Quantity::Effort2 | Quantity::Flow2, _) => single(letter, attachments[1].link, 1.0),
                        _ => single(letter, attachments[0].link, 1.0),
                    }
                }
                _ => None,
            };
        }
    }
}
