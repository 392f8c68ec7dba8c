//! Reads the structure of a model off its program, for the user.

use halfarrow_expr::VarId;
use halfarrow_model::{Flat, Kind, NodeId, Quantity};
use rustc_hash::FxHashMap;

use crate::dae::Dae;
use crate::describe::{Culprits, node_path, unknown_path};
use crate::program::Program;
use crate::system::{Meaning, Origin, RowId};

/// A storage is said to follow no more than this many things, so that the report stays linear in size.
const MOST_LEADERS: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Leader {
    State(VarId),
    /// A source or an equation that needs no other variable.
    Given(Origin),
}

impl Dae {
    /// The storages that have no state, each with the paths of what determines it.
    pub fn dependent_storages(&self, flat: &Flat, program: &Program) -> Vec<(NodeId, Vec<String>)> {
        if self.reduction.constraints.is_empty() {
            return Vec::new();
        }
        let system = &self.system;
        let mut leaders: FxHashMap<VarId, Vec<Leader>> = FxHashMap::default();
        let mut scratch = halfarrow_expr::Memo::default();
        let states: rustc_hash::FxHashSet<VarId> = program.vars[..program.known].iter().copied().collect();
        for rows in program.blocks.iter().filter(|rows| rows.iter().all(|&row| self.reduction.is_constraint(row))) {
            let mut found = Vec::new();
            for row in rows.iter().map(|&row| RowId(row)) {
                let mut vars: Vec<VarId> = system.plain_unknowns(row).map(|(var, _)| var).collect();
                system.hidden_unknowns(row, &mut scratch, |var| vars.push(var));
                let origin = system.origin(row);
                if vars.len() == 1 || matches!(origin.kind(flat), Some(Kind::EffortSource(_) | Kind::FlowSource(_))) {
                    found.push(Leader::Given(origin));
                }
                for var in vars {
                    found.extend(states.contains(&var).then_some(Leader::State(var)));
                    found.extend(leaders.get(&var).into_iter().flatten());
                }
            }
            found.sort_unstable();
            found.dedup();
            found.truncate(MOST_LEADERS);
            leaders.extend(rows.iter().map(|&row| (program.unknown_of(row), found.clone())));
        }

        let path = |leader: &Leader| match *leader {
            Leader::State(var) => Some(match system.meaning(var) {
                Meaning::Quantity(node, Quantity::Stored) => node_path(flat, node),
                _ => unknown_path(flat, system, var),
            }),
            Leader::Given(origin) => origin.source(flat).map(|(name, _)| flat.names.path(name)),
        };
        let dependent = self.storages.iter().filter(|storage| !states.contains(&storage.stored));
        dependent
            .map(|storage| {
                let own = node_path(flat, storage.node);
                let paths = leaders.get(&storage.stored).into_iter().flatten().filter_map(path);
                (storage.node, paths.filter(|path| !path.is_empty() && *path != own).collect())
            })
            .collect()
    }

    /// For each algebraic loop, the paths of its elements. What only couples dependent storages is not one.
    pub fn algebraic_loops(&self, flat: &Flat, program: &Program) -> Vec<Vec<String>> {
        let is_loop = |rows: &[u32]| {
            let origins = || rows.iter().map(|&row| self.system.origin(RowId(row)));
            // A soft switch and its one resistor are solved together, but are no loop.
            let is_soft = |origin: &Origin| matches!(origin, Origin::SoftSwitch(_));
            let others = || Culprits::new(flat, origins().filter(|origin| !is_soft(origin))).count();
            rows.len() > 1
                && (!origins().any(|origin| is_soft(&origin)) || others() > 1)
                && (!rows.iter().any(|&row| self.reduction.is_constraint(row))
                    || origins().any(|origin| matches!(origin.kind(flat), Some(Kind::Resistor(_)))))
        };
        let loops = program.blocks.iter().enumerate().filter(|(_, rows)| is_loop(rows));
        loops
            .map(|(block, rows)| {
                let mut paths: Vec<String> = program.culprits(flat, block).paths(flat).collect();
                if paths.is_empty() {
                    paths.extend(rows.iter().map(|&row| self.path(flat, program.unknown_of(row))));
                }
                paths.dedup();
                paths
            })
            .collect()
    }
}
