//! Sets of states as binary decision diagrams, with a bound on the work.
//!
//! Each latch has two adjacent variables: for its value before a move, and after it.

use std::cell::{Cell, RefCell};

pub use biodivine_lib_bdd::Bdd as Set;
use biodivine_lib_bdd::{BddPointer, BddVariable, BddVariableSet, op_function};
use rustc_hash::{FxHashMap, FxHashSet};

use super::TooLarge;
use super::bits::{Bit, Bits, LatchId, Node};

/// The most steps of one operation, which bounds its memory.
const MOST_AT_ONCE: usize = 6_000_000;
/// The parts of a conjunction are merged up to this many nodes.
const CLUSTER: usize = 20_000;

pub type Bounded<T = Set> = Result<T, TooLarge>;
type Operator = fn(Option<bool>, Option<bool>) -> Option<bool>;

pub struct Sets {
    variables: BddVariableSet,
    order: Vec<LatchId>,
    places: Vec<usize>,
    known: RefCell<FxHashMap<usize, Set>>,
    allowance: Cell<usize>,
}

/// A relation between states, as a conjunction that is too large to form.
pub struct Move {
    clusters: Vec<Set>,
    /// For each latch in order, whether the move may change it, and the last clusters that have its two variables.
    changes: Vec<Option<[usize; 2]>>,
}

impl Sets {
    pub fn new(order: Vec<LatchId>) -> Self {
        let mut places = vec![0; order.len()];
        order.iter().enumerate().for_each(|(place, latch)| places[latch.index()] = place);
        let count = u16::try_from(2 * order.len()).expect("the number of latches is capped");
        let variables = BddVariableSet::new_anonymous(count);
        Self { variables, order, places, known: RefCell::default(), allowance: Cell::new(0) }
    }

    /// Sets the number of steps that are left for all operations.
    pub fn allow(&self, steps: usize) {
        self.allowance.set(steps);
    }

    pub fn constant(&self, value: bool) -> Set {
        if value { self.variables.mk_true() } else { self.variables.mk_false() }
    }

    /// That a latch is true after a move.
    pub fn after(&self, latch: LatchId) -> Set {
        self.variables.mk_var(BddVariable::from_index(2 * self.places[latch.index()] + 1))
    }

    /// The states in which these latches have these values.
    pub fn cube(&self, values: impl IntoIterator<Item = (LatchId, bool)>) -> Set {
        let variable = |latch: LatchId| BddVariable::from_index(2 * self.places[latch.index()]);
        let values: Vec<_> = values.into_iter().map(|(latch, value)| (variable(latch), value)).collect();
        self.variables.mk_conjunctive_clause(&biodivine_lib_bdd::BddPartialValuation::from_values(&values))
    }

    /// Applies `op`, and quantifies away the variables that `hides` picks.
    ///
    /// The library asks the operator about every pair of nodes. Once the work is used up, it is told that the rest
    /// is empty, which ends the operation at once.
    fn apply(&self, a: &Set, b: &Set, op: Operator, hides: Option<&dyn Fn(usize) -> bool>) -> Bounded {
        let most = self.allowance.get().min(MOST_AT_ONCE);
        let steps = Cell::new(20 + (a.size() + b.size()) / 8);
        let counted = |op: Operator| {
            let steps = &steps;
            move |a, b| {
                steps.set(steps.get() + 1);
                if steps.get() > most { Some(false) } else { op(a, b) }
            }
        };
        let result = match hides {
            Some(hides) => {
                Set::binary_op_nested(a, b, |it| hides(it.to_index()), counted(op), counted(op_function::or))
            }
            None => Set::binary_op(a, b, counted(op)),
        };
        self.allowance.set(self.allowance.get().saturating_sub(steps.get()));
        if steps.get() > most { Err(TooLarge) } else { Ok(result) }
    }

    pub fn and(&self, a: &Set, b: &Set) -> Bounded {
        match (a.as_bool(), b.as_bool()) {
            (Some(false), _) | (_, Some(true)) => Ok(a.clone()),
            (Some(true), _) | (_, Some(false)) => Ok(b.clone()),
            _ => self.apply(a, b, op_function::and, None),
        }
    }

    pub fn or(&self, a: &Set, b: &Set) -> Bounded {
        match (a.as_bool(), b.as_bool()) {
            (Some(true), _) | (_, Some(false)) => Ok(a.clone()),
            (Some(false), _) | (_, Some(true)) => Ok(b.clone()),
            _ => self.apply(a, b, op_function::or, None),
        }
    }

    pub fn minus(&self, a: &Set, b: &Set) -> Bounded {
        if a.is_false() || b.is_false() { Ok(a.clone()) } else { self.apply(a, b, op_function::and_not, None) }
    }

    pub fn same(&self, a: &Set, b: &Set) -> Bounded {
        self.apply(a, b, op_function::iff, None)
    }

    pub fn all<'s>(&self, set: &Set, others: impl IntoIterator<Item = &'s Set>) -> Bounded {
        others.into_iter().try_fold(set.clone(), |set, other| self.and(&set, other))
    }

    /// The states that differ from one of the set only in the latches that `forgets` picks.
    pub fn forget(&self, set: &Set, forgets: impl Fn(LatchId) -> bool) -> Bounded {
        self.apply(set, &self.constant(true), op_function::and, Some(&|variable| forgets(self.order[variable / 2])))
    }

    /// The states in which a bit is true.
    pub fn of(&self, bits: &Bits, root: Bit) -> Bounded {
        let (mut known, mut stack) = (self.known.borrow_mut(), vec![root.node()]);
        while let Some(&node) = stack.last() {
            let set = match bits.nodes[node] {
                _ if known.contains_key(&node) => {
                    stack.pop();
                    continue;
                }
                Node::False => self.constant(false),
                Node::Latch(latch) => self.cube([(latch, true)]),
                Node::And(a, b) => {
                    let (Some(left), Some(right)) = (known.get(&a.node()), known.get(&b.node())) else {
                        stack.extend([a.node(), b.node()]);
                        continue;
                    };
                    match (a.is_negated(), b.is_negated()) {
                        (false, false) => self.and(left, right)?,
                        (false, true) => self.minus(left, right)?,
                        (true, false) => self.minus(right, left)?,
                        (true, true) => self.or(left, right)?.not(),
                    }
                }
            };
            known.insert(node, set);
        }
        let set = &known[&root.node()];
        Ok(if root.is_negated() { set.not() } else { set.clone() })
    }

    /// Merges the neighbours of a conjunction for as long as they stay small.
    pub fn clusters(&self, mut parts: Vec<Set>) -> Bounded<Vec<Set>> {
        parts.retain(|part| !part.is_true());
        loop {
            let (count, mut merged) = (parts.len(), Vec::new());
            let mut rest = parts.into_iter().peekable();
            while let Some(part) = rest.next() {
                let other = rest.peek().filter(|other| part.size() + other.size() < CLUSTER);
                let both = other.map(|other| self.and(&part, other)).transpose()?.filter(|both| both.size() < CLUSTER);
                merged.push(both.inspect(|_| drop(rest.next())).unwrap_or(part));
            }
            if merged.len() == count {
                return Ok(merged);
            }
            parts = merged;
        }
    }

    /// The move that may change these latches, each subject to its constraint.
    pub fn relation(&self, mut changes: Vec<(LatchId, Set)>) -> Bounded<Move> {
        changes.sort_by_key(|(latch, _)| self.places[latch.index()]);
        let mut relation = Move { clusters: Vec::new(), changes: vec![None; self.order.len()] };
        changes.iter().for_each(|(latch, _)| relation.changes[self.places[latch.index()]] = Some([0; 2]));
        relation.clusters = self.clusters(changes.into_iter().map(|(_, constraint)| constraint).collect())?;
        if relation.clusters.is_empty() {
            relation.clusters.push(self.constant(true));
        }
        for (index, cluster) in relation.clusters.iter().enumerate() {
            for variable in cluster.support_set().into_iter().map(BddVariable::to_index) {
                relation.changes[variable / 2].iter_mut().for_each(|last| last[variable % 2] = index);
            }
        }
        Ok(relation)
    }

    pub fn successors(&self, set: &Set, relation: &Move) -> Bounded {
        Ok(rename(self.product(set.clone(), relation, 0)?, relation, 0))
    }

    pub fn predecessors(&self, set: &Set, relation: &Move) -> Bounded {
        self.product(rename(set.clone(), relation, 1), relation, 1)
    }

    /// Hides the changed latches on one side of the move, each as early as it can.
    fn product(&self, mut set: Set, relation: &Move, side: usize) -> Bounded {
        for (index, cluster) in relation.clusters.iter().enumerate() {
            let hides = |variable: usize| {
                variable % 2 == side && relation.changes[variable / 2].is_some_and(|last| last[side] == index)
            };
            if !set.is_false() {
                set = self.apply(&set, cluster, op_function::and, Some(&hides))?;
            }
        }
        Ok(set)
    }

    /// For each latch, whether some state of the set has it true.
    pub fn ever_true(&self, set: &Set) -> Vec<bool> {
        // For each variable, the furthest that an edge from just above it reaches. What an edge skips is free.
        let (count, mut is_true) = (2 * self.order.len(), vec![false; self.order.len()]);
        let mut skips = vec![0; count + 1];
        skips[0] = if set.is_false() { 0 } else { set.var_of(set.root_pointer()).to_index() };
        for node in set.pointers().skip(2) {
            let variable = set.var_of(node).to_index();
            is_true[self.order[variable / 2].index()] |= !child(set, node, true).is_zero();
            for next in [false, true].map(|value| child(set, node, value)).into_iter().filter(|it| !it.is_zero()) {
                skips[variable + 1] = skips[variable + 1].max(set.var_of(next).to_index());
            }
        }
        let mut free_until = 0;
        for (variable, &until) in skips[..count].iter().enumerate() {
            free_until = until.max(free_until);
            is_true[self.order[variable / 2].index()] |= variable % 2 == 0 && variable < free_until;
        }
        is_true
    }

    pub fn contains(&self, set: &Set, state: &[bool]) -> bool {
        let mut node = set.root_pointer();
        while !node.is_terminal() {
            node = child(set, node, state[self.latch(set, node).index()]);
        }
        node.is_one()
    }

    /// Moves a state into the set by changing few latches, and only those that `may_change` picks.
    pub fn approach(&self, set: &Set, state: &mut [bool], may_change: impl Fn(LatchId) -> bool) -> bool {
        // Each node of the path, and whether its latch departs from the state.
        let (mut path, mut dead) = (Vec::<(BddPointer, bool)>::new(), FxHashSet::default());
        let mut node = set.root_pointer();
        while !node.is_one() {
            let mut departs = false;
            if node.is_zero() || dead.contains(&node) {
                loop {
                    let Some((parent, has_departed)) = path.pop() else { return false };
                    if !has_departed && may_change(self.latch(set, parent)) {
                        (node, departs) = (parent, true);
                        break;
                    }
                    dead.insert(parent);
                }
            }
            path.push((node, departs));
            node = child(set, node, state[self.latch(set, node).index()] != departs);
        }
        path.into_iter().for_each(|(node, departs)| state[self.latch(set, node).index()] ^= departs);
        true
    }

    fn latch(&self, set: &Set, node: BddPointer) -> LatchId {
        self.order[set.var_of(node).to_index() / 2]
    }
}

fn child(set: &Set, node: BddPointer, value: bool) -> BddPointer {
    if value { set.high_link_of(node) } else { set.low_link_of(node) }
}

/// Puts the changed latches, which are all on one side of the move, on this side.
fn rename(set: Set, relation: &Move, side: usize) -> Set {
    let mut nodes = set.to_nodes();
    for node in nodes.iter_mut().skip(2) {
        let place = node.var.to_index() / 2;
        if relation.changes[place].is_some() {
            node.var = BddVariable::from_index(2 * place + side);
        }
    }
    Set::from_nodes(&nodes).expect("a latch's variables are adjacent, so the order is kept")
}
