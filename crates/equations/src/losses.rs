//! Accounts for the energy that a jump loses, and books it to the switches.

use halfarrow_expr::{ExprId, Leaf, Memo, VarId};
use halfarrow_model::{Flat, Law, NameId, NodeId, Role};
use rustc_hash::FxHashMap;

use crate::assemble::Storage;
use crate::dae::Dae;
use crate::jump::Moment;

/// The nodes and weights of the five-point Gauss rule, from the middle outwards.
const GAUSS: [(f64, f64); 3] =
    [(0.0, 0.5688888888888889), (0.5384693101056831, 0.47862867049936647), (0.906179845938664, 0.23692688505618908)];
const PANELS: usize = 16;

/// The two sides of a jump.
pub struct Leap<'a> {
    pub before: &'a [f64],
    pub after: &'a mut [f64],
    /// The values of [`Instant::impulses`](crate::Instant::impulses).
    pub impulses: &'a [f64],
}

impl Dae {
    /// The energy that a jump loses, which is the same however the resistances vanish. Also corrects the `energy` of
    /// the switches after it, and that of storages that are not linear.
    pub fn account(&self, flat: &Flat, leap: Leap, now: Moment) -> f64 {
        let Leap { before, after, impulses } = leap;
        let accounts = flat.variables.iter().zip(0..).filter(|(variable, _)| variable.role == Role::Energy);
        let accounts: FxHashMap<NameId, VarId> =
            accounts.filter_map(|(variable, index)| Some((variable.name, self.unknown(VarId(index))?))).collect();
        let account = |node: NodeId| accounts.get(&flat.nodes[node.index()].name).map(|var| var.index());
        let (mut lost, mut correction) = (0.0, 0.0);
        // Heat that moves is no loss.
        for storage in self.storages.iter().filter(|storage| !flat.is_thermal(storage.node)) {
            let [stored, level] = [storage.stored, storage.level].map(|var| [before[var.index()], after[var.index()]]);
            let (moved, chord) = (stored[1] - stored[0], 0.5 * (level[0] + level[1]));
            if moved == 0.0 || !chord.is_finite() {
                continue;
            }
            let mean = match storage.law {
                Law::Linear(_) => chord,
                Law::Implicit(law) => self.mean_level(storage, law, [stored, level], after, now),
            };
            lost += (level[1] - mean) * moved;
            correction += (mean - chord) * moved;
            account(storage.node).into_iter().for_each(|energy| after[energy] += (mean - chord) * moved);
        }

        // Each switch takes its impulses at its mean levels. With several in one jump that can make a share negative,
        // which no resistance would, so the others then make up for it.
        let mean = |var: VarId| 0.5 * (before[var.index()] + after[var.index()]);
        let shares = self.contacts.iter().zip(impulses.chunks_exact(2)).filter_map(|(contact, impulse)| {
            let node = flat.switches[contact.switch as usize].node;
            let share = impulse[0] * mean(contact.flow) + impulse[1] * mean(contact.effort);
            (!flat.is_thermal(node) && share.is_finite()).then_some((node, share))
        });
        let shares: Vec<(NodeId, f64)> = shares.collect();
        let total = shares.iter().map(|(_, share)| share).sum::<f64>() - correction;
        let positive: f64 = shares.iter().map(|(_, share)| share.max(0.0)).sum();
        for &(node, share) in shares.iter().filter(|_| total > 0.0 && positive > 0.0) {
            account(node)
                .into_iter()
                .for_each(|energy| after[energy] = before[energy] + total * share.max(0.0) / positive);
        }
        lost
    }

    fn mean_level(&self, storage: &Storage, law: ExprId, ends: [[f64; 2]; 2], point: &[f64], now: Moment) -> f64 {
        let mut known = Memo::default();
        mean_level(ends, |stored, level| {
            known.clear();
            self.system.graph.evaluate(law, &mut known, now.tables, |leaf| match leaf {
                Leaf::Var(var) if var == storage.stored => stored,
                Leaf::Var(var) if var == storage.level => level,
                leaf => now.leaf(point, leaf),
            })
        })
    }
}

/// A storage's level, averaged over what it takes up. Between its two ends the law, a `residual` in what is stored and
/// in the level, is solved by bisection.
pub fn mean_level([stored, level]: [[f64; 2]; 2], mut residual: impl FnMut(f64, f64) -> f64) -> f64 {
    let mut level_at = |fraction: f64| {
        let stored = stored[0] + fraction * (stored[1] - stored[0]);
        let [mut near, mut far] = level;
        let is_positive = residual(stored, near) > 0.0;
        for _ in 0..50 {
            let middle = 0.5 * (near + far);
            *if (residual(stored, middle) > 0.0) == is_positive { &mut near } else { &mut far } = middle;
        }
        near
    };
    let mut mean = 0.0;
    for panel in 0..PANELS {
        for (offset, weight) in GAUSS {
            let sides: &[f64] = if offset == 0.0 { &[1.0] } else { &[-1.0, 1.0] };
            for side in sides {
                mean += 0.5 * weight * level_at((panel as f64 + 0.5 + 0.5 * side * offset) / PANELS as f64);
            }
        }
    }
    mean / PANELS as f64
}
