//! Solves one of a program's loops on a machine.

use std::ops::Range;

use halfarrow_equations::{Loop, Program};
use halfarrow_expr::{Degree, ExprId, Graph, Leaf, Machine, Memo, Node, Segment, Tables, TapeBuilder};
use halfarrow_solve::Undefined;
use halfarrow_solve::linear::Pattern;
use halfarrow_solve::nonlinear::{Effort, Residuals, Shape, Solver, Tracker, Unsolved};

use crate::all_finite;

pub(crate) struct Runner {
    /// Which of the program's loops it solves.
    pub index: usize,
    pub vars: Range<usize>,
    /// What the iteration does not change, and how many values that is.
    fixed: (Segment, usize),
    segments: Segments,
    solver: Solver,
    tracker: Tracker,
}

#[derive(Clone, Copy)]
struct Segments {
    residuals: Segment,
    /// A single nonlinear equation has none: its slope follows its residual, since each iteration needs both.
    slopes: Option<Segment>,
    magnitudes: Segment,
}

impl Runner {
    pub fn new(
        builder: &mut TapeBuilder,
        program: &Program,
        index: usize,
        seen: &mut Memo<()>,
        degrees: &mut Memo<Degree>,
    ) -> Self {
        let its = &program.loops[index];
        let is_single = its.degree == Degree::Nonlinear && its.vars.len() == 1 && its.slopes.len() == 1;
        let fixed = fixed_parts(&program.graph, its, seen, degrees);
        let fixed = (builder.segment(fixed.iter().copied()), fixed.len());
        let residuals = builder.segment(its.residuals.iter().chain(its.slopes.iter().filter(|_| is_single)).copied());
        let shared = builder.mark();
        let mut unshared = |roots: &[ExprId]| {
            let segment = builder.segment(roots.iter().copied());
            builder.forget(shared);
            segment
        };
        let slopes = (!is_single).then(|| unshared(&its.slopes));
        let segments = Segments { residuals, slopes, magnitudes: unshared(&its.magnitudes) };
        let solver = solver(program, its);
        Self { index, vars: its.vars.clone(), fixed, segments, solver, tracker: Tracker::default() }
    }

    /// Forgets the factors and the slopes that it has worked out.
    pub fn forget(&mut self, program: &Program) {
        (self.solver, self.tracker) = (solver(program, &program.loops[self.index]), Tracker::default());
    }

    /// How much scratch space it needs.
    pub fn fixed_count(&self) -> usize {
        self.fixed.1
    }

    /// Moves `solution` to the machine's point, and leaves it among the inputs; or on failure leaves NaN there.
    /// A `precision` above zero lets the iteration stop short of rounding.
    #[inline]
    pub fn solve(
        &mut self,
        machine: &mut Machine,
        tables: &dyn Tables,
        scratch: &mut [f64],
        solution: &mut [f64],
        effort: Effort,
        precision: f64,
    ) -> Result<(), Unsolved> {
        machine.run(self.fixed.0, tables, &mut scratch[..self.fixed.1]);
        let mut equations = Equations { machine, tables, first: self.vars.start, segments: self.segments, slope: 0.0 };
        if self.segments.slopes.is_none()
            && precision > 0.0
            && let Some(root) = self.tracker.follow(solution[0], precision, |z| equations.single(z))
        {
            solution[0] = root;
            return Ok(());
        }
        self.solver.solve(&mut equations, solution, effort).inspect_err(|_| {
            let undefined = vec![f64::NAN; solution.len()];
            equations.residuals(&undefined, &mut undefined.clone()).ok();
        })
    }
}

fn solver(program: &Program, its: &Loop) -> Solver {
    let shape = match its.degree {
        Degree::Nonlinear => Shape::Nonlinear,
        _ if its.slopes.iter().all(|&slope| program.graph.constant(slope).is_some()) => Shape::Constant,
        _ => Shape::Linear,
    };
    Solver::new(Pattern { starts: its.starts.clone(), columns: its.columns.clone() }, shape)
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
    segments: Segments,
    /// Of a single equation, at the current point.
    slope: f64,
}

impl Equations<'_> {
    /// The residual and the slope of a single equation.
    #[inline]
    fn single(&mut self, z: f64) -> [f64; 2] {
        let mut out = [0.0; 2];
        self.machine.inputs_mut()[self.first] = z;
        self.machine.run(self.segments.residuals, self.tables, &mut out);
        out
    }
}

impl Residuals for Equations<'_> {
    fn residuals(&mut self, z: &[f64], r: &mut [f64]) -> Result<(), Undefined> {
        if self.segments.slopes.is_none() {
            [r[0], self.slope] = self.single(z[0]);
        } else {
            self.machine.inputs_mut()[self.first..][..z.len()].copy_from_slice(z);
            self.machine.run(self.segments.residuals, self.tables, r);
        }
        if all_finite(r) { Ok(()) } else { Err(Undefined) }
    }

    fn jacobian(&mut self, values: &mut [f64]) {
        match self.segments.slopes {
            Some(slopes) => self.machine.run(slopes, self.tables, values),
            None => values[0] = self.slope,
        }
    }

    fn magnitudes(&mut self, out: &mut [f64]) {
        self.machine.run(self.segments.magnitudes, self.tables, out);
    }
}
