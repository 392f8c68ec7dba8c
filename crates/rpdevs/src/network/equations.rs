//! Turns the model's equations into blocks: an integrator for each state, and a function for each equation.
//!
//! Equations are taken one at a time, whenever one has a single unknown. A port that is used in equations becomes a
//! source of the variable that they give it.

use halfarrow_equations::quoted_list;
use halfarrow_expr::{ExprId, Leaf, VarId};
use halfarrow_model::{Flat, Kind, NodeId, Quantity, Role};
use rustc_hash::FxHashMap;

use super::elements::{Quantities, letter_of, quantities};
use super::{Builder, Built, End, Label, Place};
use crate::atomics::{Coupler, Integrator, Part, Quantised};
use crate::equivalent::Letter;
use crate::errors::refusal;

/// The port and the quantity, if the variable is one of a port that is used in equations.
fn of_terminal(flat: &Flat, variable: VarId) -> Option<(NodeId, Quantity)> {
    match flat.variables[variable.index()].role {
        Role::Quantity(node, quantity) if flat.nodes[node.index()].kind == Kind::Terminal => Some((node, quantity)),
        _ => None,
    }
}

struct Sorting {
    quantities: Quantities,
    is_known: Vec<bool>,
    /// For each equation its unknowns at the outset, and how many are left.
    unknowns: Vec<Vec<VarId>>,
    left: Vec<usize>,
    is_used: Vec<bool>,
    users: FxHashMap<VarId, Vec<usize>>,
    ready: Vec<usize>,
    has_atomic: Vec<bool>,
}

impl Sorting {
    fn learn(&mut self, variable: VarId) {
        if std::mem::replace(&mut self.is_known[variable.index()], true) {
            return;
        }
        for &equation in self.users.get(&variable).into_iter().flatten() {
            self.left[equation] -= 1;
            self.ready.extend((self.left[equation] == 1).then_some(equation));
        }
    }

    /// The other variable of a port comes from the graph.
    fn sense_dual(&mut self, (port, quantity): (NodeId, Quantity)) {
        let dual = if quantity == Quantity::Effort { Quantity::Flow } else { Quantity::Effort };
        if let Some(&dual) = self.quantities.get(&(port, dual)) {
            self.learn(dual);
        }
    }
}

/// An equation that makes one port's variable a multiple of another's.
#[derive(Clone, Copy)]
struct Proportion {
    equation: usize,
    variables: [VarId; 2],
    letters: [Letter; 2],
    gain: ExprId,
}

impl Builder<'_> {
    pub(super) fn add_equations(&mut self) -> Built {
        let flat = self.flat;
        let residuals: Vec<_> = flat.equations.iter().map(|it| self.compiler.graph.sub(it.left, it.right)).collect();
        let mut sorting = self.begin_sorting(&residuals);
        self.add_two_ports(&mut sorting);
        for (index, variable) in flat.variables.iter().enumerate() {
            if let Role::Derivative(state) = variable.role {
                self.add_integrator(state, VarId::new(index), &mut sorting)?;
            }
        }
        // Where no equation is ready, a port takes the causality in which its equation is written, or else any.
        let written = flat.equations.iter().filter_map(|equation| flat.exprs.as_var(equation.left));
        let mut choices = written.chain((0..flat.variables.len()).map(VarId::new));
        loop {
            while let Some(equation) = sorting.ready.pop() {
                let unknown = sorting.unknowns[equation].iter().copied().find(|it| !sorting.is_known[it.index()]);
                let Some(unknown) = unknown else { continue };
                sorting.is_used[equation] = true;
                let function = self.add_function(residuals[equation], unknown, Label::Variable(unknown));
                self.determine(unknown, function, &mut sorting);
            }
            let is_open = |variable: &VarId| !sorting.is_known[variable.index()];
            let Some(port) = choices.by_ref().filter(is_open).find_map(|variable| of_terminal(flat, variable)) else {
                break;
            };
            sorting.sense_dual(port);
        }
        self.check_sorted(&sorting)
    }

    fn begin_sorting(&mut self, residuals: &[ExprId]) -> Sorting {
        let flat = self.flat;
        let is_on_bond = |index: usize| matches!(flat.variables[index].role, Role::Quantity(..) | Role::Bond(..));
        let is_known: Vec<_> = (0..flat.variables.len())
            .map(|index| is_on_bond(index) && of_terminal(flat, VarId::new(index)).is_none())
            .collect();
        let (mut unknowns, mut users) = (Vec::new(), FxHashMap::<_, Vec<_>>::default());
        for (equation, &residual) in residuals.iter().enumerate() {
            let mut own = self.compiler.variables(residual);
            own.retain(|variable| !is_known[variable.index()]);
            own.iter().for_each(|&variable| users.entry(variable).or_default().push(equation));
            unknowns.push(own);
        }
        let left: Vec<_> = unknowns.iter().map(Vec::len).collect();
        let ready = (0..left.len()).rev().filter(|&equation| left[equation] == 1).collect();
        let (is_used, has_atomic) = (vec![false; left.len()], vec![false; flat.nodes.len()]);
        Sorting { quantities: quantities(flat), is_known, unknowns, left, is_used, users, ready, has_atomic }
    }

    /// Makes a coupler of each two ports whose equations are those of a transformer or a gyrator with two gains.
    fn add_two_ports(&mut self, sorting: &mut Sorting) {
        let proportions: FxHashMap<_, _> =
            (0..self.flat.equations.len()).filter_map(|it| self.proportion(it)).collect();
        let mut pairs: Vec<_> = proportions.keys().copied().collect();
        pairs.sort_unstable();
        for [first, second] in pairs {
            let (to_first, Some(&to_second)) = (proportions[&[first, second]], proportions.get(&[second, first]))
            else {
                continue;
            };
            let is_gyrator = to_first.letters[1] == Letter::Flow;
            // A port that takes power in is the head of its outer bond.
            let fits = [first, second].map(|port| self.links.at(port)[0].is_outward) == [false, true]
                && to_first.letters[0] == Letter::Effort
                && to_second.letters == [to_first.letters[1].dual(), Letter::Flow]
                && !(sorting.has_atomic[first.index()] || sorting.has_atomic[second.index()]);
            if !fits {
                continue;
            }
            let gains = [to_first.gain, to_second.gain];
            self.add_modulated(&[first, second], gains, |gains| Part::Coupler(Coupler { is_gyrator, gains }));
            for (port, proportion) in [(first, to_first), (second, to_second)] {
                (sorting.has_atomic[port.index()], sorting.is_used[proportion.equation]) = (true, true);
                sorting.unknowns[proportion.equation].clear();
                proportion.variables.into_iter().for_each(|variable| sorting.learn(variable));
            }
        }
    }

    fn proportion(&mut self, equation: usize) -> Option<([NodeId; 2], Proportion)> {
        let (flat, written) = (self.flat, self.flat.equations[equation]);
        let left = flat.exprs.as_var(written.left)?;
        let (port, quantity) = of_terminal(flat, left)?;
        let mut others = self.compiler.variables(written.right);
        others.retain(|&variable| of_terminal(flat, variable).is_some());
        let [right] = others[..] else { return None };
        let (other_port, other_quantity) = of_terminal(flat, right)?;
        let [rest, gain] = self.compiler.affine(written.right, right)?;
        let letters = [quantity, other_quantity].map(letter_of);
        (rest == ExprId::ZERO)
            .then_some(([port, other_port], Proportion { equation, variables: [left, right], letters, gain }))
    }

    fn add_integrator(&mut self, state: VarId, rate: VarId, sorting: &mut Sorting) -> Built {
        let (flat, label) = (self.flat, Label::Variable(state));
        if sorting.is_known[state.index()] {
            let what = format!("cannot differentiate `{}`", label.path(flat));
            return Err(refusal(&what, flat.variables[rate.index()].span, "only a state has a `der`"));
        }
        let is_counted = flat.variables[state.index()].role != Role::Energy;
        let integrator = Integrator { state: Quantised::new(self.starts.take(state), self.order, None), is_counted };
        let atomic = self.add(Part::Integrator(Box::new(integrator)), label, 1, 1);
        self.listeners.push((self.components[atomic].input(0), Leaf::Var(rate)));
        self.plan.states += usize::from(is_counted);
        self.determine(state, End::new(atomic, 0), sorting);
        Ok(())
    }

    fn determine(&mut self, variable: VarId, sender: End, sorting: &mut Sorting) {
        self.plan.places[variable.index()] = Some(Place::Output(sender));
        sorting.learn(variable);
        if let Some((port, quantity)) = of_terminal(self.flat, variable) {
            sorting.has_atomic[port.index()] = true;
            sorting.sense_dual((port, quantity));
            let value = self.compiler.graph.var(variable);
            self.add_source(port, letter_of(quantity), value);
        }
    }

    fn check_sorted(&self, sorting: &Sorting) -> Built {
        let flat = self.flat;
        let open = (0..flat.variables.len())
            .filter(|&index| !sorting.is_known[index])
            .map(|it| Label::Variable(VarId::new(it)));
        let is_bare = |&index: &usize| flat.nodes[index].kind == Kind::Terminal && !sorting.has_atomic[index];
        let open: Vec<_> =
            open.chain((0..flat.nodes.len()).filter(is_bare).map(|it| Label::Node(NodeId::new(it)))).collect();
        let unused = sorting.is_used.iter().position(|is_used| !is_used).map(|equation| flat.equations[equation].span);
        match (open.first(), unused) {
            (None, None) => Ok(()),
            (None, Some(span)) => {
                Err(refusal("cannot keep a constraint", span, "this equation has no unknown of its own"))
            }
            (Some(first), _) => {
                let names = quoted_list(open.iter().map(|label| label.path(flat)));
                let what = format!("solves one equation at a time, and finds none for {names}");
                Err(refusal(&what, unused.unwrap_or(first.span(flat)), "left over"))
            }
        }
    }
}
