//! The bonds between elements. Those that meet at a component's port are one *link*.

use halfarrow_model::{BondId, Flat, Kind, NodeId};

use super::Built;
use crate::errors::refusal;

const NONE: u32 = u32::MAX;

/// A port of an atomic.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct End {
    pub atomic: u32,
    pub port: u32,
}

impl End {
    pub fn new(atomic: usize, port: usize) -> Self {
        Self { atomic: atomic as u32, port: port as u32 }
    }
}

/// A link as one of its nodes sees it.
#[derive(Clone, Copy)]
pub struct Attachment {
    pub link: u32,
    pub is_outward: bool,
    pub neighbour: NodeId,
}

pub struct Links {
    pub count: usize,
    of_bond: Vec<u32>,
    /// Sorted by their nodes, the inward ones first. A port has the link that passes through it.
    attachments: Vec<(NodeId, Attachment)>,
}

impl Links {
    pub fn new(flat: &Flat) -> Built<Self> {
        let is_port = |node: NodeId| flat.nodes[node.index()].kind == Kind::Port;
        let mut leaving = vec![0; flat.nodes.len()];
        flat.bonds.iter().enumerate().for_each(|(index, bond)| leaving[bond.tail.index()] = index);
        let mut links = Self { count: 0, of_bond: vec![NONE; flat.bonds.len()], attachments: Vec::new() };
        for (mut index, first) in flat.bonds.iter().enumerate().filter(|(_, bond)| !is_port(bond.tail)) {
            let link = links.count as u32;
            let head = loop {
                links.of_bond[index] = link;
                let head = flat.bonds[index].head;
                links.attachments.push((head, Attachment { link, is_outward: false, neighbour: first.tail }));
                if !is_port(head) {
                    break head;
                }
                index = leaving[head.index()];
            };
            links.attachments.push((first.tail, Attachment { link, is_outward: true, neighbour: head }));
            links.count += 1;
        }
        if let Some(index) = links.of_bond.iter().position(|&link| link == NONE) {
            return Err(refusal("cannot run a ring of ports with no element", flat.bonds[index].span, "on this ring"));
        }
        links.attachments.sort_by_key(|&(node, attachment)| (node, attachment.is_outward));
        Ok(links)
    }

    pub fn of_bond(&self, bond: BondId) -> u32 {
        self.of_bond[bond.index()]
    }

    pub fn at(&self, node: NodeId) -> Vec<Attachment> {
        let own = &self.attachments[self.attachments.partition_point(|&(other, _)| other < node)..];
        own.iter().take_while(|&&(other, _)| other == node).map(|&(_, attachment)| attachment).collect()
    }
}
