//! Finds the switches that can do no more than hold one storage at zero, and writes them as soft ones.
//!
//! A switch in series with an inertia, or across a capacitor, makes it dependent. But the rest of the network sees the
//! storage as a source either way, and the impulse of the jump stays between the two. So where nothing looks at that
//! impulse, the storage can keep its state, with a level and a rate of zero while it is held.

use halfarrow_expr::{ExprId, HeldId, VarId};
use halfarrow_model::{Flat, Kind, Law, Quantity, Role};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::assemble::{Assembly, Storage};
use crate::dae::Written;
use crate::switching::Contact;
use crate::system::{Origin, RowId, System};

/// Fewer have so few modes that it is better to compile each.
const FEWEST: usize = 8;

/// A state that the run must set to zero when an instant ends with `on` at `holds_at`.
#[derive(Clone, Copy)]
pub struct Clamp {
    pub on: HeldId,
    pub holds_at: bool,
    pub state: VarId,
}

/// For each switch that may be a clamp, its storage.
pub(crate) fn candidates(flat: &Flat, assembly: &Assembly, written: &[Written]) -> FxHashMap<u32, Storage> {
    let Assembly { system, storages, contacts, translator, .. } = assembly;
    let started =
        written.iter().map(|its| system.graph.as_var(its.left).filter(|_| system.graph.constant(its.right).is_some()));
    let started: Option<FxHashSet<VarId>> = started.map(|var| var.filter(|&var| system.base(var).1 == 0)).collect();
    let Some(started) = started.filter(|_| flat.variables.iter().all(|its| its.role != Role::Energy)) else {
        return FxHashMap::default();
    };
    // An impulse may also pass a port between the two.
    let mut seen = FxHashSet::default();
    let mut passing = FxHashSet::default();
    for (variable, unknown) in flat.variables.iter().zip(&translator.unknowns) {
        seen.extend(unknown.filter(|_| matches!(variable.role, Role::Bond(..))));
        let Role::Quantity(node, quantity) = variable.role else { continue };
        match flat.nodes[node.index()].kind {
            Kind::Port => {
                passing.extend(assembly.ports.get(&node).map(|vars| vars[usize::from(quantity == Quantity::Effort)]))
            }
            _ => seen.extend(*unknown),
        }
    }
    let mut users: FxHashMap<VarId, u32> = FxHashMap::default();
    contacts
        .iter()
        .flat_map(|contact| [contact.effort, contact.flow])
        .for_each(|var| *users.entry(var).or_default() += 1);
    let is_plain = |storage: &&Storage| {
        matches!(storage.law, Law::Linear(value) if system.graph.constant(value).is_some_and(|value| value > 0.0))
            && users.get(&storage.level) == Some(&1)
            && !started.contains(&storage.level)
            && !started.contains(&storage.stored)
    };
    let by_level: FxHashMap<VarId, &Storage> =
        storages.iter().filter(is_plain).map(|storage| (storage.level, storage)).collect();
    let candidate = |contact: &Contact| {
        let (storage, other) = [(contact.flow, contact.effort), (contact.effort, contact.flow)]
            .into_iter()
            .find_map(|(level, other)| Some((**by_level.get(&level)?, other)))?;
        // A diode turns off at zero, without an impulse.
        let is_diode = flat.nodes[flat.switches[contact.switch as usize].node.index()].kind == Kind::Diode;
        let is_seen = seen.contains(&other) || seen.contains(&storage.supply) || passing.contains(&storage.level);
        (is_diode || !is_seen).then_some((contact.switch, storage))
    };
    Some(contacts.iter().filter_map(candidate).collect::<FxHashMap<_, _>>())
        .filter(|all| all.len() >= FEWEST)
        .unwrap_or_default()
}

/// Makes the level of each clamp's storage zero while it is held.
pub(crate) fn rewrite_laws(system: &mut System, clamps: &[(Clamp, Storage)]) {
    let by_node: FxHashMap<_, _> = clamps.iter().map(|its| (its.1.node, its)).collect();
    for row in (0..if clamps.is_empty() { 0 } else { system.row_count() }).map(RowId::new) {
        let Origin::Law(node) = system.origin(row) else { continue };
        let Some(&&(clamp, Storage { law: Law::Linear(value), level, .. })) = by_node.get(&node) else { continue };
        let (on, stored) = (system.graph.held(clamp.on), system.graph.var(clamp.state));
        let [yes, no] = if clamp.holds_at { [ExprId::ZERO, stored] } else { [stored, ExprId::ZERO] };
        let stored = system.graph.select(on, yes, no);
        system.times(value, level);
        system.expand(ExprId::MINUS_ONE, stored);
        system.close_as(row);
    }
}
