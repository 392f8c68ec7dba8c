//! Where each message goes, with the ports of inner models bypassed.
//!
//! A *wire* holds what one port sends. The model's own inputs come first, and then each atomic's outputs.

use std::ops::Range;

use crate::Coupled;

const NONE: u32 = u32::MAX;

/// A list of numbers for each index.
pub(crate) struct Lists {
    starts: Vec<u32>,
    members: Vec<u32>,
}

impl Lists {
    fn new(count: usize, mut pairs: Vec<(u32, u32)>) -> Self {
        pairs.sort_unstable();
        pairs.dedup();
        let mut starts = vec![0; count + 1];
        pairs.iter().for_each(|&(index, _)| starts[index as usize + 1] += 1);
        (0..count).for_each(|index| starts[index + 1] += starts[index]);
        Self { starts, members: pairs.into_iter().map(|(_, member)| member).collect() }
    }

    #[inline]
    pub fn of(&self, index: usize) -> &[u32] {
        self.of_all(index..index + 1)
    }

    #[inline]
    pub fn of_all(&self, indices: Range<usize>) -> &[u32] {
        &self.members[self.starts[indices.start] as usize..self.starts[indices.end] as usize]
    }
}

pub(crate) struct Routes {
    /// For each atomic its first input and its first wire, and then the ends of both.
    firsts: Vec<(u32, u32)>,
    /// The wires that feed each input. The model's own outputs come first, and then each atomic's inputs.
    pub feeds: Lists,
    /// The atomics that each wire feeds.
    pub receivers: Lists,
    /// An atomic feeds only those of higher rank, unless both are of the one rank that holds every loop.
    pub ranks: Vec<u32>,
    /// How many atomics have that rank.
    pub looped: usize,
}

impl Routes {
    pub fn new<A>(model: &Coupled<A>) -> Self {
        let own = model.own;
        let mut wire_of = vec![NONE; model.ports as usize];
        (0..own.inputs).for_each(|port| wire_of[port as usize] = port);
        let mut sinks: Vec<_> = (0..own.outputs).map(|port| (own.inputs + port, NONE)).collect();
        let (mut firsts, mut wires) = (Vec::new(), own.inputs);
        for (atomic, component) in model.components.iter().enumerate() {
            firsts.push((sinks.len() as u32, wires));
            sinks.extend((0..component.inputs).map(|port| (component.first + port, atomic as u32)));
            for port in 0..component.outputs {
                wire_of[(component.first + component.inputs + port) as usize] = wires + port;
            }
            wires += component.outputs;
        }
        firsts.push((sinks.len() as u32, wires));

        let sources = Lists::new(wire_of.len(), model.links.iter().map(|(from, to)| (to.0, from.0)).collect());
        let (mut feeds, mut receivers, mut open) = (Vec::new(), Vec::new(), Vec::new());
        let mut last_visitor = vec![NONE; wire_of.len()];
        for (input, &(port, atomic)) in (0..).zip(&sinks) {
            open.extend_from_slice(sources.of(port as usize));
            while let Some(port) = open.pop().map(|port| port as usize) {
                match wire_of[port] {
                    _ if std::mem::replace(&mut last_visitor[port], input) == input => {}
                    NONE => open.extend_from_slice(sources.of(port)),
                    wire => {
                        feeds.push((input, wire));
                        receivers.extend((atomic != NONE).then_some((wire, atomic)));
                    }
                }
            }
        }
        let (feeds, receivers) = (Lists::new(sinks.len(), feeds), Lists::new(wires as usize, receivers));
        let mut routes = Self { firsts, feeds, receivers, ranks: Vec::new(), looped: 0 };
        routes.rank();
        routes
    }

    #[inline]
    pub fn inputs(&self, atomic: usize) -> Range<usize> {
        self.firsts[atomic].0 as usize..self.firsts[atomic + 1].0 as usize
    }

    #[inline]
    pub fn wires(&self, atomic: usize) -> Range<usize> {
        self.firsts[atomic].1 as usize..self.firsts[atomic + 1].1 as usize
    }

    pub fn wire_count(&self) -> usize {
        self.firsts.last().map_or(0, |&(_, wires)| wires as usize)
    }

    /// Peels off what no loop feeds, and then what feeds no loop.
    fn rank(&mut self) {
        let count = self.firsts.len() - 1;
        let edges = || {
            (0..count).flat_map(|from| self.receivers.of_all(self.wires(from)).iter().map(move |&to| (from as u32, to)))
        };
        let forward = Lists::new(count, edges().collect());
        let backward = Lists::new(count, edges().map(|(from, to)| (to, from)).collect());
        let (early, late) = (peeled(count, &forward, &backward), peeled(count, &backward, &forward));
        let core = early.len() as u32;
        self.ranks = vec![core; count];
        (core + 1..).zip(late.iter().rev()).for_each(|(rank, &atomic)| self.ranks[atomic as usize] = rank);
        (0..).zip(&early).for_each(|(rank, &atomic)| self.ranks[atomic as usize] = rank);
        self.looped = self.ranks.iter().filter(|&&rank| rank == core).count();
    }
}

/// Those that no loop precedes, each after its predecessors (Kahn's algorithm).
fn peeled(count: usize, successors: &Lists, predecessors: &Lists) -> Vec<u32> {
    let mut waiting: Vec<_> = (0..count).map(|atomic| predecessors.of(atomic).len()).collect();
    let mut order: Vec<_> = (0..count as u32).filter(|&atomic| waiting[atomic as usize] == 0).collect();
    let mut done = 0;
    while let Some(&atomic) = order.get(done) {
        for &next in successors.of(atomic as usize) {
            waiting[next as usize] -= 1;
            order.extend((waiting[next as usize] == 0).then_some(next));
        }
        done += 1;
    }
    order
}
