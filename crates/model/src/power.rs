//! Says which bonds carry power, and keeps accounts of the energy that passes them.

use halfarrow_expr::ExprId;

use crate::variables::Attribute;
use crate::{Flat, Kind, Law, NodeId, Quantity};

/// What a bond carries. Without units or typed ports, it is taken to be power.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cargo {
    /// Its effort times its flow.
    Power,
    /// A pseudo bond whose flow is already a power.
    Heat,
    /// Any other pseudo bond, such as one of mass flow.
    Unknown,
}

/// In the direction of the node's bond.
#[derive(Clone, Copy)]
pub struct Account {
    pub power: ExprId,
    /// Its integral since the start.
    pub energy: ExprId,
}

impl Flat {
    /// For a two-port, that of its first bond or of its second.
    pub fn cargo(&self, node: NodeId, is_second: bool) -> Cargo {
        match &self.units {
            _ if self.is_thermal(node) && !is_second => Cargo::Heat,
            Some(units) => units.cargo(2 * node.0 + u32::from(is_second)),
            None => Cargo::Power,
        }
    }

    /// Makes all that the units show to carry heat count as `thermal`.
    pub fn infer_heat(&mut self) {
        self.thermal = (0..self.nodes.len()).map(|node| self.cargo(NodeId::new(node), false) == Cargo::Heat).collect();
    }

    /// Opens the account of a one-port, of a junction, or of one side of a two-port.
    pub fn account(&mut self, node: NodeId, is_second: bool) -> Account {
        let crate::Node { kind, name, span } = self.nodes[node.index()];
        if !kind.is_two_port() {
            let [power, energy] = [Attribute::Power, Attribute::Energy].map(|its| self.attribute(node, its));
            return Account { power, energy };
        }
        let side = if is_second { [Quantity::Effort2, Quantity::Flow2] } else { [Quantity::Effort1, Quantity::Flow1] };
        let [effort, flow] = side.map(|quantity| self.attribute(node, Attribute::Quantity(quantity)));
        let power = if self.cargo(node, is_second) == Cargo::Heat { flow } else { self.exprs.mul(effort, flow) };
        Account { power, energy: self.integral(power, name, span) }
    }

    /// What a storage holds as a function of its state, if it holds heat or its law is linear.
    pub fn stored_energy(&mut self, node: NodeId) -> Option<ExprId> {
        let level = match self.nodes[node.index()].kind {
            Kind::Capacitor(_) if self.is_thermal(node) => {
                return Some(self.attribute(node, Attribute::Quantity(Quantity::Stored)));
            }
            Kind::Capacitor(Law::Linear(_)) => Quantity::Effort,
            Kind::Inertia(Law::Linear(_)) if !self.is_thermal(node) => Quantity::Flow,
            _ => return None,
        };
        let [stored, level] = [Quantity::Stored, level].map(|its| self.attribute(node, Attribute::Quantity(its)));
        let (half, product) = (self.exprs.number(0.5), self.exprs.mul(stored, level));
        Some(self.exprs.mul(half, product))
    }
}
