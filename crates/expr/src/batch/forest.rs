//! Cuts a segment into trees, and groups those that can be computed together.
//!
//! An instruction with a single user belongs to that user's tree; every other one is a root. Trees of one shape and
//! one depth in the segment do not depend on each other, so they form a group. A tree whose shape is rare is taken
//! apart: its chains of sums become rows, and its other operations trees of their own.
//!
//! Every pass is linear, and the only hash table holds the distinct shapes.

use rustc_hash::FxHashMap;

use crate::Tape;
use crate::code::{Instruction, Op, Slot};
use crate::tape::Extent;

/// The most operations in a tree.
const LARGEST_TREE: u8 = 24;
/// Fewer trees than this are faster one by one.
pub(super) const SMALLEST_GROUP: usize = 8;
/// Shapes past this number count as rare. Single operations always get a shape, from the ids that remain.
const MOST_SHAPES: usize = 50_000;

/// A shape, or one of the constants below.
pub(super) type ShapeId = u16;
/// A leaf that varies.
pub(super) const VALUE: ShapeId = 0;
pub(super) const CONSTANT: ShapeId = 1;
/// A constant divisor, taken as a factor.
pub(super) const RECIPROCAL: ShapeId = 2;
/// The first operand again.
pub(super) const SAME: ShapeId = 3;
/// A tree for the interpreter.
pub(super) const SCALAR: ShapeId = 4;
/// A chain of sums.
pub(super) const ROW: ShapeId = 5;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Shape {
    pub(super) op: Op,
    pub(super) operands: [ShapeId; 3],
    size: u8,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Unused,
    /// Inside a tree.
    Inner,
    /// Inside a row.
    Term,
    /// A root that is one output and nothing else.
    Output,
    Root,
}

/// Instructions are numbered from the start of the segment.
pub(super) struct Forest<'a> {
    tape: &'a Tape,
    /// The values of the constants.
    slots: &'a [f64],
    first_instruction: u32,
    first_slot: Slot,
    roles: Vec<Role>,
    shape_of: Vec<ShapeId>,
    shapes: Vec<Shape>,
    shape_ids: FxHashMap<Shape, ShapeId>,
}

impl<'a> Forest<'a> {
    pub(super) fn new(tape: &'a Tape, extent: &Extent, slots: &'a [f64]) -> Self {
        let mut forest = Self {
            tape,
            slots,
            first_instruction: extent.instructions.start,
            first_slot: tape.first_result + extent.instructions.start,
            roles: vec![Role::Unused; extent.instructions.len()],
            shape_of: Vec::with_capacity(extent.instructions.len()),
            shapes: vec![Shape { op: Op::Add, operands: [VALUE; 3], size: 0 }; ROW as usize + 1],
            shape_ids: FxHashMap::default(),
        };
        forest.find_roots(extent);
        let counts = forest.find_shapes();
        forest.split_rare_trees(&counts);
        forest
    }

    #[inline]
    pub(super) fn instruction(&self, index: u32) -> Instruction {
        self.tape.code.get(self.first_instruction + index)
    }

    /// The instruction of this segment that writes `slot`.
    #[inline]
    pub(super) fn writer(&self, slot: Slot) -> Option<u32> {
        slot.checked_sub(self.first_slot)
    }

    #[inline]
    pub(super) fn is_root(&self, index: u32) -> bool {
        !matches!(self.roles[index as usize], Role::Inner | Role::Term)
    }

    #[inline]
    pub(super) fn is_only_output(&self, index: u32) -> bool {
        self.roles[index as usize] == Role::Output
    }

    #[inline]
    pub(super) fn shape_of(&self, index: u32) -> ShapeId {
        self.shape_of[index as usize]
    }

    #[inline]
    pub(super) fn shape(&self, id: ShapeId) -> Shape {
        self.shapes[id as usize]
    }

    /// The roots in an order of evaluation, and the depth of each instruction. A group is a run of equal depth and
    /// shape, in the order of the tape.
    pub(super) fn sorted_roots(&self) -> (Vec<u32>, Vec<u32>) {
        let mut depths: Vec<u32> = Vec::with_capacity(self.roles.len());
        let (mut roots, mut deepest) = (Vec::new(), 0);
        for index in 0..self.roles.len() as u32 {
            let mut depth = 0;
            for writer in self.instruction(index).operands().iter().filter_map(|&slot| self.writer(slot)) {
                depth = depth.max(depths[writer as usize] + u32::from(self.is_root(writer)));
            }
            depths.push(depth);
            deepest = deepest.max(depth);
            if self.is_root(index) {
                roots.push(index);
            }
        }
        roots = sorted_by(&roots, self.shapes.len(), |root| self.shape_of(root) as usize);
        (sorted_by(&roots, deepest as usize + 1, |root| depths[root as usize] as usize), depths)
    }

    /// Calls `leaf` for each leaf of the tree below `index`, from left to right.
    pub(super) fn leaves(&self, index: u32, leaf: &mut impl FnMut(Slot)) {
        let instruction = self.instruction(index);
        for (k, &slot) in instruction.operands().iter().enumerate() {
            match self.with_role(slot, Role::Inner) {
                _ if k > 0 && slot == instruction.arguments[0] => {}
                Some(inner) => self.leaves(inner, leaf),
                None => leaf(slot),
            }
        }
    }

    /// Calls `term` with each factor and slot of the row that ends at `index`, from the last added to the first.
    pub(super) fn terms(&self, mut index: u32, mut term: impl FnMut(f64, Slot)) {
        let mut scaled = |sign: f64, slot: Slot| match self.with_role(slot, Role::Term).and_then(|at| self.scaling(at))
        {
            Some((factor, slot)) => term(sign * factor, slot),
            None => term(sign, slot),
        };
        loop {
            let Instruction { op, arguments: [a, b, _] } = self.instruction(index);
            let sign = if op == Op::Sub { -1.0 } else { 1.0 };
            let link = |slot| self.with_role(slot, Role::Term).filter(|&at| self.is_sum(at));
            index = if let Some(next) = link(a) {
                scaled(sign, b);
                next
            } else if let Some(next) = link(b) {
                scaled(1.0, a);
                next
            } else {
                scaled(sign, b);
                return scaled(1.0, a);
            };
        }
    }

    fn find_roots(&mut self, extent: &Extent) {
        for index in 0..self.roles.len() as u32 {
            if self.tape.is_shared(self.first_instruction + index) {
                self.roles[index as usize] = Role::Root;
            }
            let instruction = self.instruction(index);
            // A lookup is never part of a batch, so it takes nothing in and nothing takes it in.
            let is_lookup = matches!(instruction.op, Op::Lookup(_));
            if is_lookup {
                self.roles[index as usize] = Role::Root;
            }
            for (k, &slot) in instruction.operands().iter().enumerate() {
                if k == 0 || slot != instruction.arguments[0] {
                    self.add_user(slot, if is_lookup { Role::Root } else { Role::Inner });
                }
            }
        }
        for &slot in self.tape.outputs_of(extent) {
            self.add_user(slot, Role::Output);
        }
    }

    #[inline]
    fn add_user(&mut self, slot: Slot, role_if_only: Role) {
        if let Some(writer) = self.writer(slot) {
            let role = &mut self.roles[writer as usize];
            *role = if *role == Role::Unused { role_if_only } else { Role::Root };
        }
    }

    /// Returns how often each shape occurs.
    fn find_shapes(&mut self) -> Vec<u32> {
        // A regular model repeats itself, so the shape that came after the previous one last time spares a search.
        let (mut successors, mut counts) = (Vec::new(), Vec::new());
        let mut previous = SCALAR;
        for index in 0..self.roles.len() as u32 {
            let instruction = self.instruction(index);
            let mut shape = self.describe(instruction);
            if shape.size > LARGEST_TREE {
                instruction.operands().iter().for_each(|&slot| self.cut(slot));
                shape = self.describe(instruction);
            }
            let expected = successors.get(previous as usize).copied().unwrap_or(SCALAR);
            let id = if self.shape(expected) == shape { expected } else { self.intern(shape) };
            if counts.len() < self.shapes.len() {
                counts.resize(self.shapes.len(), 0);
                successors.resize(self.shapes.len(), SCALAR);
            }
            counts[id as usize] += u32::from(id != SCALAR);
            successors[previous as usize] = id;
            self.shape_of.push(id);
            previous = id;
        }
        counts
    }

    #[inline(always)]
    fn describe(&self, Instruction { op, arguments: [a, b, c] }: Instruction) -> Shape {
        let part = |slot: Slot| match self.with_role(slot, Role::Inner) {
            Some(inner) => self.shape_of(inner),
            None if self.tape.is_constant(slot) => CONSTANT,
            None => VALUE,
        };
        let later_part = |k: usize, slot: Slot| match k < op.arity() {
            true if slot == a => SAME,
            true => part(slot),
            false => VALUE,
        };
        let (first, mut second, third, mut op) = (part(a), later_part(1, b), later_part(2, c), op);
        if matches!(op, Op::Div) && second == CONSTANT && has_reciprocal(self.slots[b as usize]) {
            (op, second) = (Op::Mul, RECIPROCAL);
        }
        let size = 1 + self.shape(first).size + self.shape(second).size + self.shape(third).size;
        Shape { op, operands: [first, second, third], size }
    }

    fn intern(&mut self, shape: Shape) -> ShapeId {
        if let Some(&id) = self.shape_ids.get(&shape) {
            return id;
        }
        let is_full = shape.size > 1 && self.shapes.len() >= MOST_SHAPES;
        if is_full || matches!(shape.op, Op::Lookup(_)) || shape.operands.contains(&SCALAR) {
            return SCALAR;
        }
        let id = self.shapes.len() as ShapeId;
        self.shapes.push(shape);
        self.shape_ids.insert(shape, id);
        id
    }

    fn split_rare_trees(&mut self, counts: &[u32]) {
        for index in (0..self.roles.len() as u32).rev() {
            let is_term = self.roles[index as usize] == Role::Term;
            let is_rare =
                || self.is_root(index) && (counts[self.shape_of(index) as usize] as usize) < 4 * SMALLEST_GROUP;
            if !is_term && !is_rare() {
                continue;
            }
            let instruction = self.instruction(index);
            if self.is_sum(index) {
                self.extend_row(instruction);
            }
            instruction.operands().iter().for_each(|&slot| self.cut(slot));
            if !is_term {
                let shape = if self.is_sum(index) { ROW } else { self.intern(self.describe(instruction)) };
                self.shape_of[index as usize] = shape;
            }
        }
    }

    /// Takes in the operands of a sum that a row can hold without changing the order of the additions.
    fn extend_row(&mut self, Instruction { op, arguments: [a, b, _] }: Instruction) {
        if a == b {
            return;
        }
        let mut may_continue = true;
        for slot in [a, b] {
            let Some(inner) = self.with_role(slot, Role::Inner) else { continue };
            let continues = may_continue && self.is_sum(inner) && (slot == a || op == Op::Add);
            if continues || self.scaling(inner).is_some() {
                self.roles[inner as usize] = Role::Term;
            }
            may_continue &= !continues;
        }
    }

    fn is_sum(&self, index: u32) -> bool {
        matches!(self.instruction(index).op, Op::Add | Op::Sub)
    }

    /// The factor and the operand of an instruction that only scales.
    fn scaling(&self, index: u32) -> Option<(f64, Slot)> {
        let Instruction { op, arguments: [a, b, _] } = self.instruction(index);
        let constant = |slot: Slot| self.tape.is_constant(slot).then(|| self.slots[slot as usize]);
        match op {
            Op::Neg => Some((-1.0, a)),
            Op::Mul => Some((constant(a)?, b)),
            Op::Div => Some((constant(b).filter(|&divisor| has_reciprocal(divisor))?.recip(), a)),
            _ => None,
        }
    }

    fn cut(&mut self, slot: Slot) {
        if let Some(inner) = self.with_role(slot, Role::Inner) {
            self.roles[inner as usize] = Role::Root;
        }
    }

    #[inline]
    fn with_role(&self, slot: Slot, role: Role) -> Option<u32> {
        self.writer(slot).filter(|&writer| self.roles[writer as usize] == role)
    }
}

/// Whether the reciprocal has full precision.
fn has_reciprocal(divisor: f64) -> bool {
    (1e-300..1e300).contains(&divisor.abs())
}

/// A stable counting sort by keys below `keys`.
pub(super) fn sorted_by(items: &[u32], keys: usize, key: impl Fn(u32) -> usize) -> Vec<u32> {
    let mut starts = vec![0_u32; keys + 1];
    for &item in items {
        starts[key(item) + 1] += 1;
    }
    for k in 1..keys {
        starts[k] += starts[k - 1];
    }
    let mut sorted = vec![0; items.len()];
    for &item in items {
        let next = &mut starts[key(item)];
        sorted[*next as usize] = item;
        *next += 1;
    }
    sorted
}
