//! Runs the segments of a tape.

use crate::tape::{Instruction, Operand, Source};
use crate::{Segment, Tables, Tape, select};

/// How a [`Machine`] runs its segments.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Evaluator {
    /// For each segment, whichever suits its size and how often it runs.
    #[default]
    Auto,
    Interpreter,
    Native,
    Batched,
}

pub struct Machine {
    tape: Tape,
    inputs: Vec<f64>,
    results: Vec<f64>,
}

impl Machine {
    /// All inputs start at zero.
    pub fn new(tape: Tape, _evaluator: Evaluator) -> Self {
        Self { inputs: vec![0.0; tape.layout.inputs()], results: vec![0.0; tape.instructions.len()], tape }
    }

    /// The inputs, as the tape's [`Layout`](crate::Layout) orders them.
    pub fn inputs(&self) -> &[f64] {
        &self.inputs
    }

    pub fn inputs_mut(&mut self) -> &mut [f64] {
        &mut self.inputs
    }

    /// The evaluator that has done most of the work so far. Never `Auto`.
    pub fn busiest(&self) -> Evaluator {
        Evaluator::Interpreter
    }

    /// Computes the segment and writes its outputs to `out`, which has exactly their number.
    pub fn run(&mut self, segment: Segment, tables: &dyn Tables, out: &mut [f64]) {
        let extent = self.tape.segments[segment.index()].clone();
        for k in extent.instructions {
            self.results[k as usize] = match self.tape.instructions[k as usize] {
                Instruction::Unary(op, a) => op.apply(self.read(a)),
                Instruction::Binary(op, a, b) => op.apply(self.read(a), self.read(b)),
                Instruction::Select(a, b, c) => select(self.read(a), self.read(b), self.read(c)),
                Instruction::Lookup(table, order, a) => tables.lookup(table, order, self.read(a)),
            };
        }
        for (value, k) in out.iter_mut().zip(extent.outputs) {
            *value = self.read(self.tape.outputs[k as usize]);
        }
    }

    fn read(&self, operand: Operand) -> f64 {
        match operand.source() {
            Source::Input(index) => self.inputs[index],
            Source::Constant(index) => self.tape.constants[index],
            Source::Result(index) => self.results[index],
        }
    }
}
