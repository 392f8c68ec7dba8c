//! Hands out the equations as they stand, for an algebra that solves them exactly.

use halfarrow_expr::{ExprId, Graph, Memo, VarId};
use halfarrow_model::{Flat, Kind, NodeId, Role};

use crate::dae::Dae;
use crate::incidence::Lists;
use crate::matching::Matching;
use crate::system::{Factor, Meaning};

pub struct Listing {
    /// Its variables are the unknowns. It extends the graph of [`Dae::signals`].
    pub graph: Graph,
    /// Each is zero.
    pub rows: Vec<ExprId>,
    /// The rows from here on are derivatives that index reduction has added.
    pub written: usize,
}

/// What an unknown is to the user.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// The common variable of a junction.
    Junction,
    /// Any other whose path the user can write.
    Named,
    Rate(VarId),
    Integral,
    Nameless,
}

impl Dae {
    pub fn listing(&self) -> Listing {
        let (mut graph, mut terms) = (self.system.graph.clone(), Vec::new());
        let residual = |row| {
            for term in self.system.terms(row) {
                let factor = match term.atom.factor() {
                    Factor::Unknown(var) => graph.var(var),
                    Factor::Opaque(expr) => expr,
                };
                terms.push(graph.mul(term.coefficient, factor));
            }
            graph.sum(&mut terms)
        };
        let rows = self.system.row_ids().map(residual).collect();
        Listing { graph, rows, written: self.reduction.times.len() }
    }

    pub fn standing(&self, flat: &Flat, unknown: VarId) -> Standing {
        match self.system.meaning(unknown) {
            Meaning::Quantity(node, _) if matches!(flat.nodes[node.index()].kind, Kind::Zero | Kind::One) => {
                Standing::Junction
            }
            Meaning::Quantity(..) => Standing::Named,
            Meaning::Signal(variable) => match flat.variables[variable.index()].role {
                Role::Integral => Standing::Integral,
                Role::Argument => Standing::Nameless,
                _ => Standing::Named,
            },
            Meaning::Rate(of) => Standing::Rate(of),
            Meaning::Impulse(_) | Meaning::Copy(_) => Standing::Nameless,
        }
    }

    /// Brings an expression of the flat model into a listing's graph.
    pub fn translate(&self, flat: &Flat, graph: &mut Graph, expr: ExprId, done: &mut Memo<ExprId>) -> ExprId {
        graph.import(&flat.exprs, expr, done, |graph, var| self.unknown(var).map_or(ExprId::ZERO, |it| graph.var(it)))
    }

    /// Each storage with what it stores, and with its level: a capacitor's effort or an inertia's flow.
    pub fn stores(&self) -> impl Iterator<Item = (NodeId, [VarId; 2])> {
        self.storages.iter().map(|storage| (storage.node, [storage.stored, storage.level]))
    }

    /// The effort and the flow of a resistor whose law is an equation. There are none while a sign in it acts as a switch.
    pub fn resistor_port(&self, node: NodeId) -> Option<[VarId; 2]> {
        let laws = &self.implicit_resistors;
        laws.binary_search_by_key(&node, |law| law.node).ok().map(|index| laws[index].vars)
    }
}

/// Pairs each row with one of the unknowns that it lists, and gives the pairs in blocks, each after those that it needs.
/// `None` if some row is left over.
pub fn sorted_blocks(rows: &[Vec<VarId>], unknowns: usize) -> Option<Vec<Vec<(usize, VarId)>>> {
    let mut incidence = Lists::default();
    for row in rows {
        row.iter().for_each(|var| incidence.push(var.0));
        incidence.close();
    }
    let mut matching = Matching::empty(rows.len(), unknowns);
    matching.maximise(&incidence);
    matching.free_rows().is_empty().then_some(())?;
    let pair = |&row: &u32| Some((row as usize, VarId(matching.column(row)?)));
    matching.blocks(&incidence).iter().map(|block| block.iter().map(pair).collect()).collect()
}
