//! Sorts equations, and solves them into one expression for each unknown.
//!
//! The expressions share one graph, whose variables are the known values and then the unknowns of the loops that must
//! be solved numerically.

use std::sync::Arc;

use halfarrow_expr::{ExprId, Graph, Leaf, Memo, Node, Unary, VarId};
use halfarrow_model::Flat;
use halfarrow_syntax::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use crate::block::{Loop, Workspace};
use crate::dae::Dae;
use crate::describe::{Culprits, unknown_path};
use crate::incidence::Lists;
use crate::matching::Matching;
use crate::system::{Atom, Factor, RowId, System, Term};

/// How far a program solves its equations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// As far as algebra can.
    Solved,
    /// Without dividing by anything that varies, since it may be zero. A loop may be singular in its unknowns.
    Undivided,
}

pub struct Program {
    pub graph: Graph,
    /// For each variable of `graph`, the unknown that it stands for.
    pub vars: Vec<VarId>,
    /// How many of them are given.
    pub known: usize,
    /// Each after those that it needs.
    pub loops: Vec<Loop>,
    pub(crate) form: Form,
    pub(crate) system: Arc<System>,
    /// For each unknown; zero for one that no equation determines.
    pub(crate) values: Vec<ExprId>,
    pub(crate) imported: Memo<ExprId>,
    pub(crate) blocks: Lists,
    pub(crate) matching: Matching,
    pub(crate) leftovers: Vec<Leftover>,
    added: Vec<ExprId>,
    subtracted: Vec<ExprId>,
}

/// Both lists are in order.
#[derive(Default)]
pub struct Needs {
    pub loops: Vec<usize>,
    pub known: Vec<u32>,
}

/// A row that turned out to be a combination of the others in its block.
pub(crate) struct Leftover {
    pub block: usize,
    pub row: RowId,
    /// Zero if the rows agree.
    pub residual: ExprId,
}

impl Program {
    /// Solves the paired rows. `incidence` leaves out the known values.
    pub(crate) fn solve(
        system: Arc<System>,
        known: &[VarId],
        incidence: &Lists,
        matching: Matching,
        guesses: &FxHashMap<VarId, f64>,
        form: Form,
    ) -> Self {
        let blocks = matching.blocks(incidence);
        let mut program = Self {
            graph: Graph::default(),
            vars: Vec::new(),
            known: known.len(),
            loops: Vec::new(),
            form,
            values: vec![ExprId::ZERO; system.unknowns.len()],
            system: system.clone(),
            imported: Memo::default(),
            blocks: Lists::default(),
            matching,
            leftovers: Vec::new(),
            added: Vec::new(),
            subtracted: Vec::new(),
        };
        program.graph.reserve(system.term_count() + system.graph.size());
        known.iter().for_each(|&var| program.introduce(var));
        let mut work = Workspace::default();
        for (block, rows) in blocks.iter().enumerate() {
            if !matches!(*rows, [row] if program.solve_explicitly(&system, RowId(row), &mut work.seen)) {
                program.solve_block(&system, block, rows, guesses, &mut work);
            }
        }
        program.blocks = blocks;
        program
    }

    /// Makes the unknowns of all loops known values, and returns the residual for each. The form must be
    /// [`Undivided`](Form::Undivided), in which every variable that is not known belongs to a loop.
    pub fn open_loops(&mut self) -> Vec<ExprId> {
        self.known = self.vars.len();
        self.loops.drain(..).flat_map(|its| its.residuals).collect()
    }

    /// Takes the values of the parameters that its equations have been [given](Dae::rebind).
    pub fn rebind(&mut self, dae: &Dae, params: &[f64]) {
        self.graph.rebind(params);
        self.system = dae.system.clone();
    }

    /// The expression for an unknown.
    pub fn value(&self, unknown: VarId) -> ExprId {
        self.values[unknown.index()]
    }

    /// An expression in the unknowns, in terms of this program's variables.
    pub fn express(&mut self, expr: ExprId) -> ExprId {
        self.graph.import(&self.system.graph, expr, &mut self.imported, |_, var| self.values[var.index()])
    }

    /// Makes an unknown a variable of the graph.
    pub(crate) fn introduce(&mut self, unknown: VarId) {
        self.values[unknown.index()] = self.add_var(unknown);
    }

    pub(crate) fn add_var(&mut self, unknown: VarId) -> ExprId {
        self.vars.push(unknown);
        self.graph.var(VarId::new(self.vars.len() - 1))
    }

    /// What a list of expressions needs, through its loops too. `seen` is scratch space.
    pub fn needs(&self, roots: &[ExprId], seen: &mut Memo<()>) -> Needs {
        let mut needs = Needs::default();
        let mut needed = vec![false; self.loops.len()];
        let mut pending = roots.to_vec();
        while let Some(root) = pending.pop() {
            self.graph.visit(root, seen, |_, node| match node {
                Node::Leaf(Leaf::Var(var)) if var.index() < self.known => needs.known.push(var.0),
                Node::Leaf(Leaf::Var(var)) => {
                    let index = self.loops.partition_point(|its| its.vars.end <= var.index());
                    if !std::mem::replace(&mut needed[index], true) {
                        pending.extend(&self.loops[index].residuals);
                    }
                }
                _ => {}
            });
        }
        seen.clear();
        needs.loops = (0..needed.len()).filter(|&index| needed[index]).collect();
        needs.known.sort_unstable();
        needs
    }

    pub(crate) fn unknown_of(&self, row: u32) -> VarId {
        VarId(self.matching.column(row).expect("only paired rows are solved"))
    }

    /// Solves a row for its unknown, if that is a term of its own and nowhere else in it.
    fn solve_explicitly(&mut self, system: &System, row: RowId, scratch: &mut Memo<()>) -> bool {
        let unknown = self.unknown_of(row.0);
        let mut hidden = false;
        system.hidden_unknowns(row, scratch, |var| hidden |= var == unknown);
        let own = system.terms(row).iter().find(|term| term.atom == Atom::unknown(unknown));
        let Some(own) = own.filter(|_| !hidden) else { return false };
        let (negative, size) = self.signed(own.coefficient);
        let rest = self.combine(system.terms(row).iter().filter(|term| term.atom != own.atom), !negative);
        self.values[unknown.index()] = self.graph.div(rest, size);
        true
    }

    /// The sum of the terms, or its negative, as one difference.
    pub(crate) fn combine<'a>(&mut self, terms: impl Iterator<Item = &'a Term>, negated: bool) -> ExprId {
        for term in terms {
            let (negative, size) = self.signed(term.coefficient);
            let factor = match term.atom.factor() {
                Factor::Unknown(var) => self.value(var),
                Factor::Opaque(expr) => self.express(expr),
            };
            let product = self.graph.mul(size, factor);
            if negative == negated { &mut self.added } else { &mut self.subtracted }.push(product);
        }
        let (added, subtracted) = (self.graph.sum(&mut self.added), self.graph.sum(&mut self.subtracted));
        self.graph.sub(added, subtracted)
    }

    /// A coefficient as its written sign and the rest.
    #[inline]
    fn signed(&mut self, coefficient: ExprId) -> (bool, ExprId) {
        if matches!(coefficient, ExprId::ONE | ExprId::MINUS_ONE) {
            return (coefficient == ExprId::MINUS_ONE, ExprId::ONE);
        }
        let source = &self.system.graph;
        match (source.literal(coefficient), source.node(coefficient)) {
            (Some(value), _) => (value < 0.0, self.graph.number(value.abs())),
            (_, Node::Unary(Unary::Neg, size)) => (true, self.express(size)),
            _ => (false, self.express(coefficient)),
        }
    }

    pub(crate) fn culprits(&self, flat: &Flat, block: usize) -> Culprits {
        Culprits::new(flat, self.blocks.of(block).iter().flat_map(|&row| self.system.origins(RowId(row))))
    }

    /// Says that a loop has no solution. `why` ends the sentence.
    pub fn unsolved(&self, flat: &Flat, index: usize, why: &str) -> Diagnostic {
        let Loop { block, ref vars, .. } = self.loops[index];
        let culprits = self.culprits(flat, block);
        let unknowns =
            crate::quoted_list(self.vars[vars.clone()].iter().map(|&var| unknown_path(flat, &self.system, var)));
        let message = format!("the equations of {} cannot be solved for {unknowns} {why}", culprits.listed(flat));
        culprits.mark(Diagnostic::error(message), "solved here")
    }

    /// The first unknown whose expression holds the node, the element or variable whose equation gave it, and where.
    pub fn first_user(&self, flat: &Flat, node: ExprId) -> Option<(String, String, Span)> {
        let mut seen = Memo::default();
        let (block, rows) = self.blocks.iter().enumerate().find(|(_, rows)| {
            rows.iter().for_each(|&row| self.graph.visit(self.value(self.unknown_of(row)), &mut seen, |_, _| {}));
            seen.get(node).is_some()
        })?;
        let path = unknown_path(flat, &self.system, self.unknown_of(rows[0]));
        let culprits = self.culprits(flat, block);
        Some((path, culprits.paths(flat).next().unwrap_or_default(), culprits.first_span()))
    }
}

pub(crate) fn singular(flat: &Flat, culprits: &Culprits) -> Diagnostic {
    let message = format!("the equations of {} are singular: they have no solution, or many", culprits.listed(flat));
    culprits
        .mark(Diagnostic::error(message), "part of the loop")
        .help("look for values that cancel, such as a loop gain of exactly one, or resistances that sum to zero")
}
