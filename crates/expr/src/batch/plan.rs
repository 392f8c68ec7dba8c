//! Turns the groups of a forest into the steps of a program.
//!
//! The results of a group get consecutive slots. In a regular model the leaves of its trees are then evenly spaced,
//! and strips end where that spacing breaks.

use super::forest::{Forest, RECIPROCAL, ROW, SCALAR, SMALLEST_GROUP, ShapeId, VALUE, sorted_by};
use super::kernel::Kernel;
use super::{Column, Program, STRIP, Step, Strip, Work};
use crate::Tape;
use crate::code::Slot;
use crate::tape::Extent;

/// Evenly spaced trees get a strip of their own from this number on.
const SHORTEST_RUN: usize = 32;
/// The most families of trees that are looked for in one group.
const MOST_FAMILIES: usize = 6;
/// Rows up to this length are sorted by it, which makes the branch at their end predictable.
const LONGEST_SORTED_ROW: usize = 12;

// Estimates, in interpreted instructions.
const STEP_WORK: f64 = 10.0;
const LOOP_WORK: f64 = 5.0;
const LANE_WORK: f64 = 0.13;
const GATHER_WORK: f64 = 0.3;
const TERM_WORK: f64 = 0.5;

/// The place of a root that a strip writes straight to the outputs.
const DELIVERED: Slot = Slot::MAX;

impl Program {
    /// Plans the segment and adds the slots that it needs, unless a run would take more than `most_work`.
    pub(crate) fn plan(tape: &Tape, extent: &Extent, slots: &mut Vec<f64>, most_work: f64) -> Option<Self> {
        let forest = Forest::new(tape, extent, slots);
        let (roots, depths) = forest.sorted_roots();
        let key = |root: u32| (depths[root as usize], forest.shape_of(root));
        let group_sizes: Vec<u32> = roots.chunk_by(|&a, &b| key(a) == key(b)).map(|group| group.len() as u32).collect();

        let first_slot = tape.first_result + extent.instructions.start;
        let shared: Vec<u32> =
            (0..).zip(extent.instructions.clone()).filter(|at| tape.is_shared(at.1)).map(|at| at.0).collect();
        let mut planner = Planner {
            forest: &forest,
            slots,
            program: Self { row_ends: vec![0], ..Self::default() },
            // The depths have served, and their memory is at hand.
            places: depths,
            // If nobody else looks at the segment's own slots, they are free for another order.
            next_slot: if shared.is_empty() { first_slot } else { slots.len() as Slot },
            table: Vec::new(),
        };
        let outputs = || (0..).zip(tape.outputs_of(extent).iter().copied());
        for (position, slot) in outputs() {
            if let Some(writer) = forest.writer(slot) {
                planner.places[writer as usize] = position;
            }
        }
        let mut rest = &roots[..];
        for size in group_sizes {
            let group;
            (group, rest) = rest.split_at(size as usize);
            planner.add_group(group);
            if planner.program.work > most_work {
                return None;
            }
        }
        planner.program.outputs =
            outputs().map(|(position, slot)| (position, planner.moved(slot))).filter(|at| at.1 != DELIVERED).collect();
        planner.program.shared = shared.iter().map(|&at| (first_slot + at, planner.places[at as usize])).collect();

        let Planner { program, next_slot, .. } = planner;
        if let Some(more) = (next_slot as usize).checked_sub(slots.len()) {
            slots.reserve_exact(more);
            slots.resize(next_slot as usize, 0.0);
        }
        Some(program)
    }
}

struct Planner<'a> {
    forest: &'a Forest<'a>,
    slots: &'a [f64],
    program: Program,
    /// The slot of each root that is planned. Until then, its position if it is an output.
    places: Vec<Slot>,
    next_slot: Slot,
    /// For each tree of the present group: the slots of its leaves, then its position if it is only an output.
    table: Vec<Slot>,
}

impl Planner<'_> {
    #[inline]
    fn moved(&self, slot: Slot) -> Slot {
        self.forest.writer(slot).map_or(slot, |writer| self.places[writer as usize])
    }

    fn add_group(&mut self, roots: &[u32]) {
        match self.forest.shape_of(roots[0]) {
            ROW if roots.len() >= SMALLEST_GROUP || roots.iter().any(|&root| self.row_length(root) > SHORTEST_RUN) => {
                self.add_rows(roots);
            }
            shape if roots.len() >= SMALLEST_GROUP && shape != SCALAR => self.add_batch(shape, roots),
            _ => self.add_scalars(roots),
        }
    }

    fn add_step(&mut self, first_result: Slot, work: Work) {
        self.program.steps.push(Step { first_result, work });
        self.program.work += STEP_WORK;
    }

    fn place(&mut self, root: u32) {
        self.places[root as usize] = self.next_slot;
        self.next_slot += 1;
    }

    fn add_scalars(&mut self, roots: &[u32]) {
        let (first_result, start) = (self.next_slot, self.program.scalar.len());
        for &root in roots {
            self.add_scalar_tree(root);
        }
        let end = self.program.scalar.len();
        self.program.work += f64::from(end - start);
        match self.program.steps.last_mut() {
            Some(Step { work: Work::Scalar(range), .. }) => range.end = end,
            _ => self.add_step(first_result, Work::Scalar(start..end)),
        }
    }

    /// Recurs no deeper than the largest tree or the longest short row.
    fn add_scalar_tree(&mut self, index: u32) {
        let instruction = self.forest.instruction(index);
        for (k, &slot) in instruction.operands().iter().enumerate() {
            if let Some(inner) = self.forest.writer(slot).filter(|&writer| !self.forest.is_root(writer))
                && (k == 0 || slot != instruction.arguments[0])
            {
                self.add_scalar_tree(inner);
            }
        }
        let instruction = instruction.map(|slot| self.moved(slot));
        self.program.scalar.push(instruction);
        self.place(index);
    }

    fn row_length(&self, root: u32) -> usize {
        let mut length = 0;
        self.forest.terms(root, |_, _| length += 1);
        length
    }

    fn add_rows(&mut self, roots: &[u32]) {
        let (first_result, first_row) = (self.next_slot, self.program.row_ends.len() as u32);
        for root in sorted_by(roots, LONGEST_SORTED_ROW + 1, |root| self.row_length(root).min(LONGEST_SORTED_ROW)) {
            let start = self.program.term_slots.len();
            self.forest.terms(root, |factor, slot| {
                let slot = self.moved(slot);
                self.program.term_slots.push(slot);
                self.program.term_factors.push(factor);
            });
            let program = &mut self.program;
            program.term_slots[start..].reverse();
            program.term_factors[start..].reverse();
            program.row_ends.push(program.term_slots.len() as u32);
            program.work += TERM_WORK * (program.term_slots.len() - start) as f64;
            self.place(root);
        }
        self.add_step(first_result, Work::Rows(first_row..self.program.row_ends.len() as u32));
    }

    fn add_batch(&mut self, shape: ShapeId, roots: &[u32]) {
        let kernel = Kernel::new(self.forest, shape);
        self.program.registers.make_room_for(&kernel);
        let width = kernel.leaves.len() + 1;
        // The columns whose spacing matters.
        let spaced: Vec<usize> =
            (0..width).filter(|&k| kernel.leaves.get(k).is_none_or(|&leaf| leaf == VALUE)).collect();
        let families = self.count_families(roots, width, &spaced);
        let mut last_constants = vec![None; width];
        self.program.kernels.push(kernel);
        let separated: Vec<u32>;
        let mut rest = roots;
        if families > 1 {
            separated = (0..families).flat_map(|family| roots[family..].iter().step_by(families).copied()).collect();
            rest = &separated;
        }
        self.table.clear();
        while !rest.is_empty() {
            let window = rest.len().min(STRIP);
            self.tabulate(&rest[self.table.len() / width..window]);
            let len = strip_length(&self.table, width, &spaced);
            self.add_strip(&rest[..len], width, &mut last_constants);
            self.table.drain(..len * width);
            rest = &rest[len..];
        }
    }

    fn tabulate(&mut self, roots: &[u32]) {
        let mut table = std::mem::take(&mut self.table);
        for &root in roots {
            self.forest.leaves(root, &mut |slot| table.push(self.moved(slot)));
            table.push(if self.forest.is_only_output(root) { self.places[root as usize] } else { 0 });
        }
        self.table = table;
    }

    /// Trees of one shape may alternate between families, as the two directions of a grid do. Finds, from samples,
    /// the period at which most leaves are contiguous.
    fn count_families(&mut self, roots: &[u32], width: usize, spaced: &[usize]) -> usize {
        const SAMPLES: usize = 16;
        if roots.len() < 4 * SHORTEST_RUN {
            return 1;
        }
        let mut scores = [0; MOST_FAMILIES + 1];
        for sample in 1..=SAMPLES {
            // The golden ratio keeps the samples out of step with any period of the model.
            let at = ((sample as f64 * 0.618_034).fract() * (roots.len() - MOST_FAMILIES) as f64) as usize;
            self.table.clear();
            self.tabulate(&roots[at..=at + MOST_FAMILIES]);
            for (period, score) in scores.iter_mut().enumerate().skip(1) {
                *score += spaced.iter().filter(|&&k| self.table[period * width + k] == self.table[k] + 1).count();
            }
        }
        (2..=MOST_FAMILIES)
            .fold(1, |best, period| if scores[period] > scores[best] + SAMPLES / 2 { period } else { best })
    }

    /// `last_constants` remembers, for each column, a full strip of equal constants.
    fn add_strip(&mut self, roots: &[u32], width: usize, last_constants: &mut [Option<u32>]) {
        let (program, len) = (&mut self.program, roots.len());
        let table = &self.table[..len * width];
        let column = |k: usize| table[k..].iter().step_by(width).copied();
        let first_column = program.columns.len() as u32;
        let kernel = program.kernels.len() - 1;
        for (k, &leaf) in program.kernels[kernel].leaves.iter().enumerate() {
            let source = if leaf == VALUE {
                match even_stride(column(k)) {
                    Some(1) => Column::Contiguous(table[k]),
                    Some(stride) => Column::Strided(table[k], stride),
                    None => {
                        program.gathers.extend(column(k));
                        Column::Gathered((program.gathers.len() - len) as u32)
                    }
                }
            } else {
                let values = column(k).map(|slot| self.slots[slot as usize]);
                let values = values.map(|value| if leaf == RECIPROCAL { value.recip() } else { value });
                Column::Constants(pack(&mut program.constants, values, &mut last_constants[k]))
            };
            if matches!(source, Column::Strided(..) | Column::Gathered(_)) {
                program.work += GATHER_WORK * len as f64;
            }
            program.columns.push(source);
        }
        program.work += program.kernels[kernel].size() as f64 * (LOOP_WORK + LANE_WORK * len as f64);

        let only_outputs = roots.iter().all(|&root| self.forest.is_only_output(root));
        let outputs = even_stride(column(width - 1)).filter(|&stride| only_outputs && stride > 0);
        let outputs = outputs.map(|stride| (table[width - 1], stride as u32));
        let columns = first_column..program.columns.len() as u32;
        self.add_step(self.next_slot, Work::Strip(Strip { kernel: kernel as u32, len: len as u32, columns, outputs }));
        for &root in roots {
            match outputs {
                Some(_) => self.places[root as usize] = DELIVERED,
                None => self.place(root),
            }
        }
    }
}

/// Appends the values and returns their start, unless they all equal those of the strip at `uniform`.
fn pack(constants: &mut Vec<f64>, values: impl Iterator<Item = f64>, uniform: &mut Option<u32>) -> u32 {
    let start = constants.len();
    constants.extend(values);
    let first = constants[start];
    if constants[start..].iter().any(|value| value.to_bits() != first.to_bits()) {
        return start as u32;
    }
    match *uniform {
        Some(known) if constants[known as usize].to_bits() == first.to_bits() => {
            constants.truncate(start);
            known
        }
        _ => {
            constants.resize(start + STRIP, first);
            *uniform.insert(start as u32)
        }
    }
}

fn even_stride(mut slots: impl Iterator<Item = Slot>) -> Option<i32> {
    let first = slots.next()?;
    let Some(mut previous) = slots.next() else { return Some(1) };
    let stride = previous.wrapping_sub(first);
    slots.all(|slot| slot.wrapping_sub(std::mem::replace(&mut previous, slot)) == stride).then_some(stride as i32)
}

/// How many trees of the table go into the next strip: a long run of even spacing, or all that come before one.
fn strip_length(table: &[Slot], width: usize, spaced: &[usize]) -> usize {
    let trees = table.len() / width;
    let mut run_start = 0;
    for tree in 2..trees {
        let step = |tree: usize, k: usize| table[tree * width + k].wrapping_sub(table[(tree - 1) * width + k]);
        if spaced.iter().any(|&k| step(tree, k) != step(tree - 1, k)) {
            if tree - run_start >= SHORTEST_RUN {
                return tree;
            }
            run_start = tree - 1;
        } else if run_start > 0 && tree + 1 - run_start >= SHORTEST_RUN {
            return run_start;
        }
    }
    trees
}
