//! The bonds of every node, in one list.

use crate::{BondId, Flat, NodeId};

#[derive(Clone, Debug, Default)]
pub(crate) struct Incidence {
    starts: Vec<u32>,
    bonds: Vec<BondId>,
}

impl Incidence {
    pub fn new(flat: &Flat) -> Self {
        let mut starts = vec![0; flat.nodes.len() + 1];
        for bond in &flat.bonds {
            starts[bond.tail.index()] += 1;
            starts[bond.head.index()] += 1;
        }
        for node in 1..starts.len() {
            starts[node] += starts[node - 1];
        }
        let mut bonds = vec![BondId(0); 2 * flat.bonds.len()];
        for (index, bond) in flat.bonds.iter().enumerate().rev() {
            for end in [bond.tail, bond.head] {
                starts[end.index()] -= 1;
                bonds[starts[end.index()] as usize] = BondId::new(index);
            }
        }
        Self { starts, bonds }
    }

    pub fn of(&self, node: NodeId) -> &[BondId] {
        &self.bonds[self.starts[node.index()] as usize..self.starts[node.index() + 1] as usize]
    }
}
