//! Builds and evaluates the exact sparse Jacobian of a program's rates.
//!
//! The unknowns of loops, and any sum that would make many rows dense, are kept as extra unknowns with rows of their
//! own, in the form that [`Ode`](halfarrow_solve::ode::Ode) describes.

use halfarrow_equations::Program;
use halfarrow_expr::{Evaluator, ExprId, Gradients, Leaf, Machine, Segment, Tables, TapeBuilder};
use halfarrow_solve::linear::Pattern;

use crate::all_finite;
use crate::kernel::{Kernel, Routine};

/// Up to this many unknowns a dense matrix costs less than extra rows do.
const DENSE: usize = 48;
/// In larger models, a gradient with more entries gets a row of its own.
const WIDEST: usize = 16;
const TIME_COLUMN: u32 = u32::MAX;

pub(crate) struct Jacobian {
    pub pattern: Pattern,
    /// The entries, with zero for those that vary.
    constants: Vec<f64>,
    /// The places of the varying entries, and the rows that depend on time. The segment computes both, in that order.
    varying: Vec<u32>,
    timed: Vec<u32>,
    machine: Option<(Machine, Segment)>,
    values: Vec<f64>,
}

impl Jacobian {
    /// Without `may_link`, the only extra unknowns are those of loops.
    pub fn new(program: &mut Program, kernel: &Kernel, rates: &Routine, evaluator: Evaluator, may_link: bool) -> Self {
        let mut columns: Vec<u32> = (0..program.vars.len() as u32).collect();
        let mut size = program.known as u32;
        let mut residuals = Vec::new();
        for index in kernel.loops(rates) {
            for var in program.loops[index].vars.clone() {
                (columns[var], size) = (size, size + 1);
            }
            residuals.extend_from_slice(&program.loops[index].residuals);
        }

        let mut matrix = Assembler::default();
        let graph = &mut program.graph;
        let mut gradients = Gradients::new(size, if may_link && size as usize > DENSE { WIDEST } else { usize::MAX });
        for &root in rates.roots.iter().chain(&residuals) {
            let column = |leaf| Some(if let Leaf::Var(var) = leaf { columns[var.index()] } else { TIME_COLUMN });
            let gradient = gradients.of(graph, root, ExprId::ZERO, column);
            matrix.add_row(gradient.iter().map(|&(column, slope)| (column, slope, graph.constant(slope))));
        }
        for (link, gradient) in (size..).zip(gradients.links()) {
            let entries = gradient.iter().map(|&(column, slope)| (column, slope, graph.constant(slope)));
            matrix.add_row(entries.chain([(link, ExprId::MINUS_ONE, Some(-1.0))]));
        }
        drop(gradients);

        let Assembler { mut pattern, constants, varying, timed } = matrix;
        pattern.starts.insert(0, 0);
        let values = vec![0.0; varying.len() + timed.len()];
        let machine = (!values.is_empty()).then(|| {
            let mut builder = TapeBuilder::new(graph, kernel.layout);
            let segment = builder.segment(varying.iter().chain(&timed).map(|&(_, slope)| slope));
            (Machine::new(builder.finish(), evaluator), segment)
        });
        let [varying, timed] = [varying, timed].map(|slopes| slopes.into_iter().map(|(place, _)| place).collect());
        Self { pattern, constants, varying, timed, machine, values }
    }

    /// Computes the varying entries at the kernel's point, and returns whether all are finite.
    pub fn evaluate(&mut self, kernel: &Kernel, tables: &dyn Tables) -> bool {
        if let Some((machine, segment)) = &mut self.machine {
            machine.inputs_mut().copy_from_slice(kernel.machine.inputs());
            machine.run(*segment, tables, &mut self.values);
        }
        all_finite(&self.values[..self.varying.len()])
    }

    /// Writes what was last computed. An entry that is not finite becomes zero, which costs steps but not accuracy.
    pub fn write(&self, matrix: &mut [f64], by_time: Option<&mut [f64]>) {
        let scatter = |out: &mut [f64], places: &[u32], values: &[f64]| {
            for (&place, &value) in places.iter().zip(values) {
                out[place as usize] = if value.is_finite() { value } else { 0.0 };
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

#[derive(Default)]
struct Assembler {
    /// Without the start of the first row.
    pattern: Pattern,
    constants: Vec<f64>,
    varying: Vec<(u32, ExprId)>,
    timed: Vec<(u32, ExprId)>,
}

impl Assembler {
    /// Each entry is a column, a slope, and its value if that is constant.
    fn add_row(&mut self, entries: impl Iterator<Item = (u32, ExprId, Option<f64>)>) {
        for (column, slope, constant) in entries {
            if column == TIME_COLUMN {
                self.timed.push((self.pattern.starts.len() as u32, slope));
                continue;
            }
            let constant = constant.filter(|value| value.is_finite());
            if constant.is_none() {
                self.varying.push((self.constants.len() as u32, slope));
            }
            self.pattern.columns.push(column);
            self.constants.push(constant.unwrap_or(0.0));
        }
        self.pattern.starts.push(self.constants.len() as u32);
    }
}
