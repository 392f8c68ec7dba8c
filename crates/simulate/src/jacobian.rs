//! Builds and evaluates the exact sparse Jacobian of a program's rates.
//!
//! The unknowns of loops, and any sum that would make many rows dense, are kept as extra unknowns with rows of their
//! own, in the form that [`Ode`](halfarrow_solve::ode::Ode) describes.

use halfarrow_equations::Program;
use halfarrow_expr::{Evaluator, ExprId, Gradients, Layout, Leaf, Machine, Scaled, Segment, Tables, TapeBuilder};
use halfarrow_solve::linear::Pattern;

use crate::all_finite;
use crate::kernel::Kernel;

/// Up to this many unknowns a dense matrix costs less than extra rows do.
const DENSE: usize = 48;
/// In larger models, a gradient with more entries gets a row of its own.
const WIDEST: usize = 16;
/// The rows that share their intermediate gradients.
const BATCH: usize = 4096;
const TIME_COLUMN: u32 = u32::MAX;

/// What a Jacobian must know of the kernel that it goes with.
pub(crate) struct JacobianPlan {
    /// The program's loops that the rates need.
    pub loops: Vec<usize>,
    pub layout: Layout,
    pub evaluator: Evaluator,
    /// If not, the only extra unknowns are those of loops.
    pub may_link: bool,
}

pub(crate) struct Jacobian {
    pub pattern: Pattern,
    /// The constant part of each entry.
    constants: Vec<f64>,
    /// The varying entries with their places, and the slopes in time with their rows.
    varying: Vec<(u32, Scaled)>,
    timed: Vec<(u32, Scaled)>,
    /// Computes the expressions of both into `values`.
    machine: Option<(Machine, Segment)>,
    values: Vec<f64>,
}

impl Jacobian {
    pub fn new(program: &mut Program, rates: &[ExprId], plan: &JacobianPlan) -> Self {
        let JacobianPlan { ref loops, layout, evaluator, may_link } = *plan;
        let mut columns: Vec<u32> = (0..program.vars.len() as u32).collect();
        let mut size = program.known as u32;
        let mut residuals = Vec::new();
        for &index in loops {
            for var in program.loops[index].vars.clone() {
                (columns[var], size) = (size, size + 1);
            }
            residuals.extend_from_slice(&program.loops[index].residuals);
        }

        let pattern = Pattern { starts: vec![0], columns: Vec::with_capacity(8 * size as usize) };
        let (constants, (varying, timed, values)) = (Vec::with_capacity(8 * size as usize), Default::default());
        let mut jacobian = Self { pattern, constants, varying, timed, machine: None, values };
        // Its slopes hold the parameters as numbers, which a graph that outlasts them should not gather.
        let mut copy = program.graph.is_rebindable().then(|| program.graph.without_premises());
        let graph = copy.as_mut().unwrap_or(&mut program.graph);
        let mut gradients = Gradients::new(size, if may_link && size as usize > DENSE { WIDEST } else { usize::MAX });
        for (row, &root) in rates.iter().chain(&residuals).enumerate() {
            if row % BATCH == 0 {
                gradients.recycle();
            }
            let column = |leaf| Some(if let Leaf::Var(var) = leaf { columns[var.index()] } else { TIME_COLUMN });
            jacobian.add_row(gradients.of(graph, root, ExprId::ZERO, column).iter().copied());
        }
        for (link, gradient) in (size..).zip(gradients.links()) {
            jacobian.add_row(gradient.iter().copied().chain([(link, Scaled::constant(-1.0))]));
        }
        drop(gradients);

        jacobian.values = vec![0.0; jacobian.varying.len() + jacobian.timed.len()];
        if !jacobian.values.is_empty() {
            let mut builder = TapeBuilder::new(graph, layout);
            let segment = builder.segment(jacobian.varying.iter().chain(&jacobian.timed).map(|(_, slope)| slope.expr));
            jacobian.machine = Some((Machine::new(builder.finish(), evaluator), segment));
        }
        jacobian
    }

    fn add_row(&mut self, entries: impl Iterator<Item = (u32, Scaled)>) {
        for (column, slope) in entries {
            if column == TIME_COLUMN {
                self.timed.push((self.pattern.size() as u32, slope));
                continue;
            }
            if slope.expr != ExprId::ZERO {
                self.varying.push((self.constants.len() as u32, slope));
            }
            self.pattern.columns.push(column);
            self.constants.push(finite_or_zero(slope.offset));
        }
        self.pattern.starts.push(self.constants.len() as u32);
    }

    /// Computes the varying entries at the kernel's point, and returns whether all are finite.
    pub fn evaluate(&mut self, kernel: &Kernel, tables: &dyn Tables) -> bool {
        if let Some((machine, segment)) = &mut self.machine {
            machine.inputs_mut().copy_from_slice(kernel.machine.inputs());
            machine.run(*segment, tables, &mut self.values);
        }
        all_finite(&self.values[..self.varying.len()])
    }

    /// Writes what was last computed.
    pub fn write(&self, matrix: &mut [f64], by_time: Option<&mut [f64]>) {
        let scatter = |out: &mut [f64], slopes: &[(u32, Scaled)], values: &[f64]| {
            for ((place, slope), value) in slopes.iter().zip(values) {
                out[*place as usize] = finite_or_zero(slope.offset + slope.scale * value);
            }
        };
        matrix.copy_from_slice(&self.constants);
        scatter(matrix, &self.varying, &self.values);
        if let Some(by_time) = by_time {
            by_time.fill(0.0);
            scatter(by_time, &self.timed, &self.values[self.varying.len()..]);
        }
    }
}

/// A slope that is not finite is left out, which costs steps but not accuracy.
fn finite_or_zero(slope: f64) -> f64 {
    if slope.is_finite() { slope } else { 0.0 }
}
