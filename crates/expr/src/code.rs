//! Straight-line code over one flat array of slots, and its interpreter.
//!
//! Consecutive instructions write consecutive slots, so an instruction names only its operands.

use std::ops::Range;

use crate::{Binary, TableId, Tables, Unary, select};

/// An index into the array that holds inputs, constants and results.
pub(crate) type Slot = u32;

/// Arithmetic has variants of its own, since every evaluator treats it apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    Add,
    Sub,
    Mul,
    Div,
    Neg,
    Unary(Unary),
    Binary(Binary),
    Select,
    /// With the order of the derivative.
    Lookup(u8),
}

impl From<Unary> for Op {
    fn from(op: Unary) -> Self {
        if op == Unary::Neg { Self::Neg } else { Self::Unary(op) }
    }
}

impl From<Binary> for Op {
    fn from(op: Binary) -> Self {
        match op {
            Binary::Add => Self::Add,
            Binary::Sub => Self::Sub,
            Binary::Mul => Self::Mul,
            Binary::Div => Self::Div,
            _ => Self::Binary(op),
        }
    }
}

impl Op {
    #[inline]
    pub(crate) fn arity(self) -> usize {
        match self {
            Self::Neg | Self::Unary(_) | Self::Lookup(_) => 1,
            Self::Add | Self::Sub | Self::Mul | Self::Div | Self::Binary(_) => 2,
            Self::Select => 3,
        }
    }
}

/// An operation and its arguments: the operands, and after a lookup's operand its table.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Instruction {
    pub(crate) op: Op,
    pub(crate) arguments: [u32; 3],
}

impl Instruction {
    #[inline]
    pub(crate) fn operands(&self) -> &[Slot] {
        &self.arguments[..self.op.arity()]
    }

    /// The same operation on other operands.
    #[inline]
    pub(crate) fn map(mut self, mut operand: impl FnMut(Slot) -> Slot) -> Self {
        for slot in &mut self.arguments[..self.op.arity()] {
            *slot = operand(*slot);
        }
        self
    }
}

// The interpreter tests these bits in turn. A `match` would become an indirect jump, which some processors predict so
// badly that an instruction takes four times as long.
const SUM: u8 = 1;
const PRODUCT: u8 = 2;
const QUOTIENT: u8 = 4;
const NEGATION: u8 = 8;
/// In the place of a number's sign within its top byte.
const SUBTRACTS: u8 = 128;

/// An [`Instruction`] in twelve bytes. A selection's `b` is an index into [`Code::branches`].
#[derive(Clone, Copy)]
struct Packed {
    op: Op,
    flags: u8,
    a: u32,
    b: u32,
}

#[derive(Clone, Default)]
pub(crate) struct Code {
    packed: Vec<Packed>,
    branches: Vec<[Slot; 2]>,
}

impl Code {
    pub(crate) fn len(&self) -> u32 {
        self.packed.len() as u32
    }

    #[inline]
    pub(crate) fn push(&mut self, Instruction { op, arguments: [a, mut b, c] }: Instruction) {
        if op == Op::Select {
            self.branches.push([b, c]);
            b = self.branches.len() as u32 - 1;
        }
        let flags = match op {
            Op::Add => SUM,
            Op::Sub => SUM | SUBTRACTS,
            Op::Mul => PRODUCT,
            Op::Div => QUOTIENT,
            Op::Neg => NEGATION,
            _ => 0,
        };
        self.packed.push(Packed { op, flags, a, b });
    }

    #[inline]
    pub(crate) fn get(&self, index: u32) -> Instruction {
        let Packed { op, a, b, .. } = self.packed[index as usize];
        let [b, c] = if matches!(op, Op::Select) { self.branches[b as usize] } else { [b, 0] };
        Instruction { op, arguments: [a, b, c] }
    }

    /// Replaces each operand of the instructions in `range`.
    pub(crate) fn relocate(&mut self, range: Range<u32>, mut moved: impl FnMut(Slot) -> Slot) {
        for Packed { op, a, b, .. } in &mut self.packed[indices(&range)] {
            *a = moved(*a);
            match op.arity() {
                2 => *b = moved(*b),
                3 => self.branches[*b as usize] = self.branches[*b as usize].map(&mut moved),
                _ => {}
            }
        }
    }

    /// Runs the instructions in `range`, of which the first writes `first_result`.
    #[inline(always)]
    pub(crate) fn interpret(&self, range: &Range<u32>, first_result: Slot, slots: &mut [f64], tables: &dyn Tables) {
        for (result, packed) in (first_result as usize..).zip(&self.packed[indices(range)]) {
            let (x, b) = (slots[packed.a as usize], packed.b as usize);
            slots[result] = if packed.flags & SUM != 0 {
                x + f64::from_bits(slots[b].to_bits() ^ u64::from(packed.flags & SUBTRACTS) << 56)
            } else if packed.flags & PRODUCT != 0 {
                x * slots[b]
            } else if packed.flags & QUOTIENT != 0 {
                x / slots[b]
            } else if packed.flags & NEGATION != 0 {
                -x
            } else {
                self.apply_function(packed, x, slots, tables)
            };
        }
    }

    #[inline(never)]
    fn apply_function(&self, packed: &Packed, x: f64, slots: &[f64], tables: &dyn Tables) -> f64 {
        match packed.op {
            Op::Unary(op) => op.apply(x),
            Op::Binary(op) => op.apply(x, slots[packed.b as usize]),
            Op::Select => {
                let [yes, no] = self.branches[packed.b as usize];
                select(x, slots[yes as usize], slots[no as usize])
            }
            Op::Lookup(order) => tables.lookup(TableId(packed.b), order, x),
            Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Neg => unreachable!("arithmetic has flags"),
        }
    }
}

#[inline]
pub(crate) fn indices(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}
