//! Runs a large segment as SIMD batches and CSR products.
//!
//! `forest` cuts the segment into small trees and finds those of one shape, `plan` lays them out so that a regular
//! model reads and writes contiguous memory, and `kernel` computes one shape for a strip of trees at once. Sums of
//! rare shapes become the rows of a CSR product, and what is left goes to the interpreter.
//!
//! Nothing is reordered or multiplied out: every difference is taken where the tape takes it, and a value with
//! several users is computed once. Only division by a constant, which becomes a product, and `exp` round differently.

mod forest;
mod kernel;
mod plan;

use std::ops::Range;

use pulp::{Arch, Simd, WithSimd};

use crate::Tables;
use crate::code::{Code, Slot, indices};
use kernel::{Kernel, Registers};

/// The most trees in a strip. The registers of a kernel then fit in the first-level cache.
const STRIP: usize = 256;

/// Where a strip finds one leaf of all its trees.
#[derive(Clone, Copy)]
enum Column {
    Contiguous(Slot),
    Strided(Slot, i32),
    /// The slots are in [`Program::gathers`], from this index on.
    Gathered(u32),
    /// The values are in [`Program::constants`], from this index on.
    Constants(u32),
}

/// Trees of one shape that are computed together.
struct Strip {
    kernel: u32,
    len: u32,
    columns: Range<u32>,
    /// The first position and the stride, if the results are outputs and nothing else. They then take no slots.
    outputs: Option<(u32, u32)>,
}

enum Work {
    Strip(Strip),
    /// A range of [`Program::row_ends`].
    Rows(Range<u32>),
    /// A range of [`Program::scalar`].
    Scalar(Range<u32>),
}

/// Writes consecutive slots, and reads only lower ones.
struct Step {
    first_result: Slot,
    work: Work,
}

#[derive(Default)]
pub(crate) struct Program {
    steps: Vec<Step>,
    kernels: Vec<Kernel>,
    columns: Vec<Column>,
    gathers: Vec<Slot>,
    constants: Vec<f64>,
    /// Starts with a zero, so each row also finds its start.
    row_ends: Vec<u32>,
    term_slots: Vec<Slot>,
    term_factors: Vec<f64>,
    scalar: Code,
    /// The position and the slot of each output that no strip writes.
    outputs: Vec<(u32, Slot)>,
    /// For each result that other segments read: its slot on the tape, and its slot here.
    shared: Vec<(Slot, Slot)>,
    unpublished: bool,
    registers: Registers,
    work: f64,
}

impl Program {
    /// The estimated time of a run, in interpreted instructions.
    pub(crate) fn work(&self) -> f64 {
        self.work
    }

    pub(crate) fn run(&mut self, slots: &mut [f64], tables: &dyn Tables, out: &mut [f64]) {
        Arch::new().dispatch(Run { program: self, slots, tables, out });
        for &(position, slot) in &self.outputs {
            out[position as usize] = slots[slot as usize];
        }
        self.unpublished = !self.shared.is_empty();
    }

    /// Whether other segments would find the results of the last run.
    pub(crate) fn is_published(&self) -> bool {
        !self.unpublished
    }

    /// Copies the shared results to the slots that the tape gives them.
    pub(crate) fn publish(&mut self, slots: &mut [f64]) {
        for &(on_tape, here) in &self.shared {
            slots[on_tape as usize] = slots[here as usize];
        }
        self.unpublished = false;
    }

    #[inline(always)]
    fn run_strip(&self, strip: &Strip, registers: &mut Registers, known: &[f64], results: &mut [f64]) {
        let len = results.len();
        let columns = &self.columns[indices(&strip.columns)];
        for (column, loaded) in columns.iter().zip(&mut registers.loaded) {
            let loaded = &mut loaded.0[..len];
            match *column {
                Column::Contiguous(_) | Column::Constants(_) => {}
                Column::Strided(slot, 0) => loaded.fill(known[slot as usize]),
                Column::Strided(first, 2) => {
                    let (pairs, _) = known[first as usize..][..2 * (len - 1)].as_chunks::<2>();
                    for (value, pair) in loaded.iter_mut().zip(pairs) {
                        *value = pair[0];
                    }
                    loaded[len - 1] = known[first as usize + 2 * (len - 1)];
                }
                Column::Strided(first, stride) => {
                    for (value, k) in loaded.iter_mut().zip(0..) {
                        *value = known[(first as isize + k * stride as isize) as usize];
                    }
                }
                Column::Gathered(first) => {
                    for (value, &slot) in loaded.iter_mut().zip(&self.gathers[first as usize..]) {
                        *value = known[slot as usize];
                    }
                }
            }
        }
        let loaded = &registers.loaded;
        let column = |index: usize| match columns[index] {
            Column::Contiguous(first) => &known[first as usize..][..len],
            Column::Constants(first) => &self.constants[first as usize..][..len],
            Column::Strided(..) | Column::Gathered(_) => &loaded[index].0[..len],
        };
        self.kernels[strip.kernel as usize].run(column, &mut registers.computed, results);
    }

    #[inline(always)]
    fn run_rows(&self, rows: &Range<u32>, known: &[f64], results: &mut [f64]) {
        let bounds = self.row_ends[rows.start as usize - 1..rows.end as usize].windows(2);
        for (result, bounds) in results.iter_mut().zip(bounds) {
            let row = bounds[0] as usize..bounds[1] as usize;
            let terms = self.term_slots[row.clone()].iter().zip(&self.term_factors[row]);
            // Adding to -0 changes no number, not even a zero.
            *result = terms.fold(-0.0, |sum, (&slot, factor)| sum + factor * known[slot as usize]);
        }
    }
}

/// One run of a program. Everything below it is inlined, so that it is compiled for each instruction set.
struct Run<'a> {
    program: &'a mut Program,
    slots: &'a mut [f64],
    tables: &'a dyn Tables,
    out: &'a mut [f64],
}

impl WithSimd for Run<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let Self { program, slots, tables, out } = self;
        let mut registers = std::mem::take(&mut program.registers);
        let mut spread = [0.0; STRIP];
        for step in &program.steps {
            let (known, fresh) = slots.split_at_mut(step.first_result as usize);
            match &step.work {
                Work::Strip(strip) => {
                    let results = match strip.outputs {
                        None => fresh,
                        Some((first, 1)) => &mut out[first as usize..],
                        Some(_) => &mut spread[..],
                    };
                    program.run_strip(strip, &mut registers, known, &mut results[..strip.len as usize]);
                    if let Some((first, stride @ 2..)) = strip.outputs {
                        for (k, &value) in spread[..strip.len as usize].iter().enumerate() {
                            out[first as usize + k * stride as usize] = value;
                        }
                    }
                }
                Work::Rows(rows) => program.run_rows(rows, known, fresh),
                Work::Scalar(range) => program.scalar.interpret(range, step.first_result, slots, tables),
            }
        }
        program.registers = registers;
    }
}
