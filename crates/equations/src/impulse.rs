//! Writes the balances of impulses, which say how dependent storages share a jump.
//!
//! Integrating an equation across an instant leaves only the unknowns that are impulsive there; a derivative
//! integrates to its variable's jump. This is the limit of a vanishing implicit step, so charge and momentum are
//! conserved. A constraint that is differentiated n times has impulses of n *levels*. A nonlinear function passes no
//! impulse on, as a limiter would not.

use halfarrow_expr::{Degree, ExprId, Gradients, Leaf, Memo, VarId};
use halfarrow_model::{Flat, Kind, Role};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::dae::Dae;
use crate::incidence::Lists;
use crate::jump::Past;
use crate::system::{Meaning, Origin, RowId, System};

#[derive(Default)]
pub(crate) struct Impulses {
    /// For an unknown and a level, the integral of that order of its highest derivative.
    unknowns: FxHashMap<(VarId, u8), VarId>,
    /// The impulse that each new row naturally determines.
    pub pairs: Vec<(RowId, VarId)>,
}

impl Impulses {
    /// Adds the balances to `system`, a copy of the DAE's.
    ///
    /// Given a `past`, an `energy` takes each impulse at the mean of the levels before and after. That is what a linear
    /// storage gains, and leaves the loss with the switch. A source is at its new level throughout.
    pub fn write(flat: &Flat, dae: &Dae, system: &mut System, mut past: Option<&mut Past>) -> Self {
        let mut impulses = Self::default();
        let reduction = &dae.reduction;
        let (mut gradients, mut degrees) = (Gradients::default(), Memo::default());
        let balances = impulses.spread(dae, system);
        let is_source = |kind| matches!(kind, Kind::EffortSource(_) | Kind::FlowSource(_));
        let sources: FxHashSet<_> =
            flat.nodes.iter().filter(|node| is_source(node.kind)).map(|node| node.name).collect();
        let mut earlier = Memo::default();
        for (row, level) in balances {
            let is_account = reduction.matching.column(row.0).is_some_and(|var| match system.meaning(VarId(var)) {
                Meaning::Signal(var) => {
                    let variable = flat.variables[var.index()];
                    variable.role == Role::Energy && !sources.contains(&variable.name)
                }
                _ => false,
            });
            let of = |var: VarId| {
                let key = (dae.system.base(var).0, level + reduction.slack(&dae.system, row.0, var));
                impulses.unknowns.get(&key).copied()
            };
            let resistor = match system.origin(row) {
                Origin::Law(node) => dae.implicit_resistors.binary_search_by_key(&node, |law| law.node).ok(),
                _ => None,
            };
            if let Some(resistor) = resistor {
                // No impulse passes a resistor of any size, and the law's own slope may be zero or infinite.
                let [effort, flow] = dae.implicit_resistors[resistor].vars;
                for (var, _) in system.partials(row, &mut gradients, |var| var == effort || var == flow) {
                    let sign = if var == effort { ExprId::MINUS_ONE } else { ExprId::ONE };
                    of(var).into_iter().for_each(|impulse| system.minus(sign, impulse));
                }
            } else {
                for (var, mut slope) in system.partials(row, &mut gradients, |var| of(var).is_some()) {
                    degrees.clear();
                    let leaf = |leaf| if leaf == Leaf::Var(var) { Degree::Linear } else { Degree::Moving };
                    if system.graph.degree(slope, ExprId::ZERO, &mut degrees, leaf) <= Degree::Moving {
                        if let Some(past) = past.as_mut().filter(|_| is_account) {
                            slope = mean_with_past(system, slope, past, &mut earlier);
                        }
                        of(var).into_iter().for_each(|impulse| system.minus(slope, impulse));
                    }
                }
            }
            let determined = reduction.matching.column(row.0).map(|var| impulses.unknowns[&(VarId(var), level)]);
            let balance = system.close(Origin::Impulse);
            impulses.pairs.extend(determined.map(|impulse| (balance, impulse)));
        }
        impulses
    }

    /// The jump of a variable that has a derivative, if it can have one.
    pub fn jump(&self, dae: &Dae, var: VarId) -> Option<VarId> {
        self.unknowns.get(&(var, dae.reduction.orders[var.index()])).copied()
    }

    /// The impulses of an unknown, with their levels.
    pub fn of(&self, dae: &Dae, var: VarId) -> impl Iterator<Item = (u8, VarId)> {
        let (base, order) = dae.system.base(var);
        let slack = dae.reduction.orders[base.index()].saturating_sub(order);
        (1..).map_while(move |level| Some((level, *self.unknowns.get(&(base, level + slack))?)))
    }

    /// Makes an impulse for everything downstream of a constraint, and returns the rows and levels that they reach.
    fn spread(&mut self, dae: &Dae, system: &mut System) -> Vec<(RowId, u8)> {
        let reduction = &dae.reduction;
        let determined = |row: u32| reduction.matching.column(row).map(VarId);
        let mut pending: Vec<(VarId, u8)> = Vec::new();
        for &(row, _) in &reduction.constraints {
            pending.extend((1..=reduction.times[row.index()]).filter_map(|level| Some((determined(row.0)?, level))));
        }
        if pending.is_empty() {
            return Vec::new();
        }
        let original = |row: u32, var: VarId| ((row as usize) < reduction.times.len()).then_some(var.0);
        let rows_of = Lists::of_rows(&dae.system, original).transposed(dae.unknowns());
        let mut reached = FxHashSet::default();
        while let Some((base, level)) = pending.pop() {
            if self.unknowns.contains_key(&(base, level)) {
                continue;
            }
            self.unknowns.insert((base, level), system.add_unknown(Meaning::Impulse(base)));
            for var in std::iter::once(base).chain(dae.system.rate(base)) {
                for &row in rows_of.of(var.index()) {
                    let level = level.saturating_sub(reduction.slack(&dae.system, row, var));
                    if level > reduction.times[row as usize] && reached.insert((RowId(row), level)) {
                        pending.extend(determined(row).map(|var| (var, level)));
                    }
                }
            }
        }
        let mut balances: Vec<_> = reached.into_iter().collect();
        balances.sort_unstable();
        balances
    }
}

fn mean_with_past(system: &mut System, expr: ExprId, past: &mut Past, done: &mut Memo<ExprId>) -> ExprId {
    let System { graph, unknowns, .. } = system;
    let before =
        graph.substitute(expr, done, |graph, id| graph.as_var(id).map(|var| graph.var(past.copy(unknowns, var))));
    if before == expr {
        return expr;
    }
    let (sum, half) = (graph.add(before, expr), graph.number(0.5));
    graph.mul(half, sum)
}
