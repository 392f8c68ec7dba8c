//! Evaluates lists of a program's expressions, after solving the loops that they need.
//!
//! A loop that cannot be solved yields NaN. So it fails only what depends on it, and not a branch that is not taken.

use std::ops::Range;

use halfarrow_equations::{Loop, Program};
use halfarrow_expr::{
    Degree, Evaluator, ExprId, Graph, Layout, Leaf, Machine, Memo, Node, Segment, Tables, TapeBuilder,
};
use halfarrow_solve::Undefined;
use halfarrow_solve::linear::Pattern;
use halfarrow_solve::nonlinear::{Effort, Residuals, Shape, Solver, Unsolved};

use crate::all_finite;

/// A list of expressions that a [`Kernel`] can evaluate.
pub(crate) struct Routine {
    pub roots: Vec<ExprId>,
    segment: Segment,
    /// How many of the kernel's loops are solved first.
    loops: usize,
    /// The known values that it reads, unless that is most of them.
    pub reads: Option<Vec<u32>>,
}

struct Runner {
    /// Which of the program's loops it solves.
    index: usize,
    vars: Range<usize>,
    /// What the iteration does not change, and how many values that is.
    fixed: (Segment, usize),
    residuals: Segment,
    slopes: Segment,
    magnitudes: Segment,
    solver: Solver,
}

pub(crate) struct Kernel {
    pub machine: Machine,
    pub layout: Layout,
    known: usize,
    runners: Vec<Runner>,
    /// The last solution for each variable after the known ones, and the one at the last accepted point.
    solutions: Vec<f64>,
    anchor: Vec<f64>,
    /// The program's loops that the last evaluation could not solve.
    pub unsolved: Vec<(usize, Unsolved)>,
    scratch: Vec<f64>,
}

impl Kernel {
    /// A routine also solves the loops of those before it, so the lists should come in order of how often they are
    /// evaluated.
    pub fn new<const N: usize>(
        program: &Program,
        held: usize,
        lists: [Vec<ExprId>; N],
        evaluator: Evaluator,
    ) -> (Self, [Routine; N]) {
        let layout = Layout { vars: program.vars.len(), held };
        let mut builder = TapeBuilder::new(&program.graph, layout);
        let mut runners: Vec<Runner> = Vec::new();
        let mut built = vec![false; program.loops.len()];
        let (mut seen, mut degrees) = (Memo::default(), Memo::default());
        let mut first = true;
        let routines = lists.map(|roots| {
            let hot = std::mem::take(&mut first);
            let needs =
                if hot && program.loops.is_empty() { Needs::default() } else { Needs::of(program, &roots, &mut seen) };
            for &index in needs.loops.iter().filter(|&&index| !std::mem::replace(&mut built[index], true)) {
                runners.push(Runner::new(&mut builder, program, index, &mut seen, &mut degrees));
            }
            let shared = builder.mark();
            let segment = builder.segment(roots.iter().copied());
            builder.forget(shared);
            // It may reuse what any earlier loop computes, whether or not it needs that loop's unknowns.
            let loops = if roots.is_empty() { 0 } else { runners.len() };
            let sparse = !hot && loops == 0 && 4 * needs.known.len() < program.known;
            Routine { roots, segment, loops, reads: sparse.then_some(needs.known) }
        });
        let solutions = vec![0.0; layout.vars - program.known];
        let kernel = Self {
            machine: Machine::new(builder.finish(), evaluator),
            layout,
            known: program.known,
            scratch: vec![0.0; runners.iter().map(|runner| runner.fixed.1).max().unwrap_or(0)],
            runners,
            anchor: solutions.clone(),
            solutions,
            unsolved: Vec::new(),
        };
        (kernel, routines)
    }

    pub fn known(&self) -> &[f64] {
        &self.machine.inputs()[..self.known]
    }

    pub fn known_mut(&mut self) -> &mut [f64] {
        &mut self.machine.inputs_mut()[..self.known]
    }

    pub fn held(&self) -> &[f64] {
        &self.machine.inputs()[self.layout.held()]
    }

    pub fn held_mut(&mut self) -> &mut [f64] {
        &mut self.machine.inputs_mut()[self.layout.held()]
    }

    pub fn time(&self) -> f64 {
        self.machine.inputs()[self.layout.time()]
    }

    pub fn set_time(&mut self, time: f64) {
        self.machine.inputs_mut()[self.layout.time()] = time;
    }

    /// The value that a leaf has now.
    pub fn input(&self, leaf: Leaf) -> f64 {
        match leaf {
            Leaf::Var(var) => self.machine.inputs()[var.index()],
            Leaf::Held(held) => self.held()[held.index()],
            _ => self.time(),
        }
    }

    /// Where the next iteration for a loop's variable begins.
    pub fn guess(&self, var: usize) -> f64 {
        self.solutions[var - self.known]
    }

    /// Starts the loops' iterations from a point, where it has finite values.
    pub fn seed(&mut self, program: &Program, point: &[f64]) {
        for (solution, unknown) in self.solutions.iter_mut().zip(&program.vars[self.known..]) {
            if let Some(&value) = point.get(unknown.index()).filter(|value| value.is_finite()) {
                *solution = value;
            }
        }
        self.drop_anchor();
    }

    /// Remembers the loops' solutions, so that a wild trial point cannot lead them onto another branch.
    pub fn drop_anchor(&mut self) {
        self.anchor.copy_from_slice(&self.solutions);
    }

    pub fn return_to_anchor(&mut self) {
        if !self.anchor.is_empty() {
            self.solutions.copy_from_slice(&self.anchor);
        }
    }

    /// The program's loops that a routine solves.
    pub fn loops(&self, routine: &Routine) -> impl Iterator<Item = usize> {
        self.runners[..routine.loops].iter().map(|runner| runner.index)
    }

    #[inline]
    pub fn evaluate(&mut self, routine: &Routine, tables: &dyn Tables, effort: Effort, out: &mut [f64]) {
        self.solve_loops(routine, tables, effort);
        self.machine.run(routine.segment, tables, out);
    }

    /// Whether moving the known values by `moves` leaves one of the routine's loops with no solution, or with one that
    /// differs by more than `change`, relative to its size or to one.
    pub fn is_touchy(&mut self, routine: &Routine, tables: &dyn Tables, moves: &[(usize, f64)], change: f64) -> bool {
        self.solve_loops(routine, tables, Effort::Quick);
        let (known, solutions, failures) = (self.known().to_vec(), self.solutions.clone(), self.unsolved.len());
        moves.iter().for_each(|&(index, by)| self.known_mut()[index] += by);
        self.solve_loops(routine, tables, Effort::Quick);
        let has_moved = |(new, old): (&f64, &f64)| (new - old).abs() > change * old.abs().max(1.0);
        let is_touchy = self.unsolved.len() > failures || self.solutions.iter().zip(&solutions).any(has_moved);
        self.known_mut().copy_from_slice(&known);
        self.solutions = solutions;
        is_touchy
    }

    /// For what is evaluated seldom.
    pub fn values(&mut self, routine: &Routine, tables: &dyn Tables) -> Vec<f64> {
        let mut values = vec![0.0; routine.roots.len()];
        self.evaluate(routine, tables, Effort::Thorough, &mut values);
        values
    }

    #[inline]
    pub fn solve_loops(&mut self, routine: &Routine, tables: &dyn Tables, effort: Effort) {
        self.unsolved.clear();
        for Runner { index, vars, fixed, residuals, slopes, magnitudes, solver } in &mut self.runners[..routine.loops] {
            self.machine.run(fixed.0, tables, &mut self.scratch[..fixed.1]);
            let solution = &mut self.solutions[vars.start - self.known..vars.end - self.known];
            let segments = [*residuals, *slopes, *magnitudes];
            let mut equations = Equations { machine: &mut self.machine, tables, first: vars.start, segments };
            if let Err(why) = solver.solve(&mut equations, solution, effort) {
                self.unsolved.push((*index, why));
                self.machine.inputs_mut()[vars.clone()].fill(f64::NAN);
                self.machine.run(*residuals, tables, &mut vec![0.0; vars.len()]);
            }
        }
    }
}

/// What a list of expressions needs, through its loops too.
#[derive(Default)]
struct Needs {
    loops: Vec<usize>,
    known: Vec<u32>,
}

impl Needs {
    fn of(program: &Program, roots: &[ExprId], seen: &mut Memo<()>) -> Self {
        let mut needs = Self::default();
        let mut needed = vec![false; program.loops.len()];
        let mut pending = roots.to_vec();
        while let Some(root) = pending.pop() {
            program.graph.visit(root, seen, |_, node| match node {
                Node::Leaf(Leaf::Var(var)) if var.index() < program.known => needs.known.push(var.0),
                Node::Leaf(Leaf::Var(var)) => {
                    let index = program.loops.partition_point(|its| its.vars.end <= var.index());
                    if !std::mem::replace(&mut needed[index], true) {
                        pending.extend(&program.loops[index].residuals);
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
}

impl Runner {
    fn new(
        builder: &mut TapeBuilder,
        program: &Program,
        index: usize,
        seen: &mut Memo<()>,
        degrees: &mut Memo<Degree>,
    ) -> Self {
        let its = &program.loops[index];
        let fixed = fixed_parts(&program.graph, its, seen, degrees);
        let fixed = (builder.segment(fixed.iter().copied()), fixed.len());
        let residuals = builder.segment(its.residuals.iter().copied());
        let shared = builder.mark();
        let [slopes, magnitudes] = [&its.slopes, &its.magnitudes].map(|roots| {
            let segment = builder.segment(roots.iter().copied());
            builder.forget(shared);
            segment
        });
        let shape = match its.degree {
            Degree::Nonlinear => Shape::Nonlinear,
            _ if its.slopes.iter().all(|&slope| program.graph.constant(slope).is_some()) => Shape::Constant,
            _ => Shape::Linear,
        };
        let solver = Solver::new(Pattern { starts: its.starts.clone(), columns: its.columns.clone() }, shape);
        Self { index, vars: its.vars.clone(), fixed, residuals, slopes, magnitudes, solver }
    }
}

/// The largest parts of a loop's residuals and slopes that are free of its unknowns.
fn fixed_parts(graph: &Graph, its: &Loop, seen: &mut Memo<()>, degrees: &mut Memo<Degree>) -> Vec<ExprId> {
    let mut parts = Vec::new();
    for &root in its.residuals.iter().chain(&its.slopes) {
        let stop = |graph: &mut &Graph, id| {
            let leaf = |leaf| if matches!(leaf, Leaf::Var(_)) { Degree::Linear } else { Degree::Moving };
            (graph.degree(id, its.oldest, degrees, leaf) <= Degree::Moving).then(|| {
                if graph.constant(id).is_none() && !matches!(graph.node(id), Node::Leaf(_)) {
                    parts.push(id);
                }
            })
        };
        seen.fold(&mut &*graph, root, stop, |_, _, _| {});
    }
    seen.clear();
    degrees.clear();
    parts
}

struct Equations<'a> {
    machine: &'a mut Machine,
    tables: &'a dyn Tables,
    first: usize,
    /// Residuals, slopes and magnitudes.
    segments: [Segment; 3],
}

impl Residuals for Equations<'_> {
    fn residuals(&mut self, z: &[f64], r: &mut [f64]) -> Result<(), Undefined> {
        match (z, &mut self.machine.inputs_mut()[self.first..]) {
            ([value], [input, ..]) => *input = *value,
            (_, inputs) => inputs[..z.len()].copy_from_slice(z),
        }
        self.machine.run(self.segments[0], self.tables, r);
        if all_finite(r) { Ok(()) } else { Err(Undefined) }
    }

    fn jacobian(&mut self, values: &mut [f64]) {
        self.machine.run(self.segments[1], self.tables, values);
    }

    fn magnitudes(&mut self, out: &mut [f64]) {
        self.machine.run(self.segments[2], self.tables, out);
    }
}
