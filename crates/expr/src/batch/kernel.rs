//! Computes one shape of tree for a whole strip, one operation at a time, in loops that the compiler vectorises.

use super::STRIP;
use super::forest::{CONSTANT, Forest, RECIPROCAL, SAME, ShapeId, VALUE};
use crate::code::Op;
use crate::{Binary, Unary, select};

/// One value for each tree of a strip.
#[derive(Clone)]
#[repr(align(64))]
pub(super) struct Lanes(pub(super) [f64; STRIP]);

#[derive(Default)]
pub(super) struct Registers {
    /// One for each column, used by those that are not contiguous.
    pub(super) loaded: Vec<Lanes>,
    pub(super) computed: Vec<Lanes>,
}

impl Registers {
    pub(super) fn make_room_for(&mut self, kernel: &Kernel) {
        self.loaded.resize(self.loaded.len().max(kernel.leaves.len()), Lanes([0.0; STRIP]));
        self.computed.resize(self.computed.len().max(kernel.registers), Lanes([0.0; STRIP]));
    }
}

#[derive(Clone, Copy)]
enum Argument {
    Column(usize),
    Register(usize),
}

struct Operation {
    op: Op,
    arguments: [Argument; 3],
    /// The last operation writes the strip's results instead.
    register: usize,
}

#[derive(Default)]
pub(super) struct Kernel {
    operations: Vec<Operation>,
    /// The kind of each leaf, from left to right.
    pub(super) leaves: Vec<ShapeId>,
    registers: usize,
}

impl Kernel {
    pub(super) fn new(forest: &Forest, shape: ShapeId) -> Self {
        let mut kernel = Self::default();
        kernel.add(forest, shape, &mut Vec::new());
        kernel
    }

    pub(super) fn size(&self) -> usize {
        self.operations.len()
    }

    fn add(&mut self, forest: &Forest, shape: ShapeId, free: &mut Vec<usize>) -> Argument {
        if matches!(shape, VALUE | CONSTANT | RECIPROCAL) {
            self.leaves.push(shape);
            return Argument::Column(self.leaves.len() - 1);
        }
        let shape = forest.shape(shape);
        let mut arguments = [Argument::Column(0); 3];
        for (k, &part) in shape.operands[..shape.op.arity()].iter().enumerate() {
            arguments[k] = if part == SAME { arguments[0] } else { self.add(forest, part, free) };
        }
        let register = free.pop().unwrap_or(self.registers);
        self.registers = self.registers.max(register + 1);
        for argument in arguments {
            if let Argument::Register(used) = argument
                && !free.contains(&used)
            {
                free.push(used);
            }
        }
        self.operations.push(Operation { op: shape.op, arguments, register });
        Argument::Register(register)
    }

    #[inline(always)]
    pub(super) fn run<'a>(&self, column: impl Fn(usize) -> &'a [f64], registers: &mut [Lanes], results: &mut [f64]) {
        let len = results.len();
        for (index, operation) in self.operations.iter().enumerate() {
            let (below, rest) = registers.split_at_mut(operation.register);
            let (own, above) = rest.split_at_mut(1);
            let y = if index + 1 == self.operations.len() { &mut *results } else { &mut own[0].0[..len] };
            let argument = |k: usize| match operation.arguments[k] {
                Argument::Column(index) => column(index),
                Argument::Register(index) if index < below.len() => &below[index].0[..len],
                Argument::Register(index) => &above[index - below.len() - 1].0[..len],
            };
            let (a, b) = (argument(0), argument(1));
            match operation.op {
                Op::Add => zip(y, a, b, |a, b| a + b),
                Op::Sub => zip(y, a, b, |a, b| a - b),
                Op::Mul => zip(y, a, b, |a, b| a * b),
                Op::Div => zip(y, a, b, |a, b| a / b),
                Op::Neg => map(y, a, |x| -x),
                Op::Unary(Unary::Abs) => map(y, a, |x| Unary::Abs.apply(x)),
                Op::Unary(Unary::Sign) => map(y, a, |x| Unary::Sign.apply(x)),
                Op::Unary(Unary::Floor) => map(y, a, |x| Unary::Floor.apply(x)),
                Op::Unary(Unary::Sqrt) => map(y, a, |x| Unary::Sqrt.apply(x)),
                Op::Unary(Unary::Exp) => exp(y, a),
                Op::Unary(op) => map(y, a, |x| op.apply(x)),
                Op::Binary(Binary::Min) => zip(y, a, b, |a, b| Binary::Min.apply(a, b)),
                Op::Binary(Binary::Max) => zip(y, a, b, |a, b| Binary::Max.apply(a, b)),
                Op::Binary(Binary::Less) => zip(y, a, b, |a, b| Binary::Less.apply(a, b)),
                Op::Binary(Binary::LessEqual) => zip(y, a, b, |a, b| Binary::LessEqual.apply(a, b)),
                Op::Binary(op) => zip(y, a, b, |a, b| op.apply(a, b)),
                Op::Select => {
                    for (y, ((&condition, &yes), &no)) in y.iter_mut().zip(a.iter().zip(b).zip(argument(2))) {
                        *y = select(condition, yes, no);
                    }
                }
                Op::Lookup(_) => unreachable!("lookups are left to the interpreter"),
            }
        }
    }
}

#[inline(always)]
fn map(y: &mut [f64], x: &[f64], function: impl Fn(f64) -> f64) {
    for (y, &x) in y.iter_mut().zip(x) {
        *y = function(x);
    }
}

#[inline(always)]
fn zip(y: &mut [f64], a: &[f64], b: &[f64], function: impl Fn(f64, f64) -> f64) {
    for (y, (&a, &b)) in y.iter_mut().zip(a.iter().zip(b)) {
        *y = function(a, b);
    }
}

/// The exponential, to one unit in the last place.
///
/// Method: `x = k ln 2 + r` with `|r| <= ln 2 / 2`, and Taylor's series for `exp(r)` to the 13th power. Arguments
/// whose result may not be a normal number go to the standard library.
#[inline(always)]
fn exp(y: &mut [f64], x: &[f64]) {
    const LIMIT: f64 = 700.0;
    // Adding this rounds to a whole number, and leaves that number in the low bits.
    const ROUNDER: f64 = (3_u64 << 51) as f64;
    // The high part has few enough bits for its product with `k` to be exact.
    const LN_2_HIGH: f64 = f64::from_bits(0x3fe6_2e42_fee0_0000);
    const LN_2_LOW: f64 = f64::from_bits(0x3dea_39ef_3579_3c76);
    const INVERSE_FACTORIALS: [f64; 14] = {
        let (mut table, mut factorial, mut n) = ([1.0; 14], 1.0, 1);
        while n < table.len() {
            factorial *= n as f64;
            table[n] = 1.0 / factorial;
            n += 1;
        }
        table
    };
    for (y, &x) in y.iter_mut().zip(x) {
        let rounded = x * std::f64::consts::LOG2_E + ROUNDER;
        let k = rounded - ROUNDER;
        let r = (x - k * LN_2_HIGH) - k * LN_2_LOW;
        // Pairs of terms, so that the chain of dependent operations is short.
        let pair = |n: usize| INVERSE_FACTORIALS[n] + r * INVERSE_FACTORIALS[n + 1];
        let r2 = r * r;
        let r4 = r2 * r2;
        let tail = (pair(2) + r2 * pair(4)) + r4 * ((pair(6) + r2 * pair(8)) + r4 * (pair(10) + r2 * pair(12)));
        *y = (1.0 + (r + r2 * tail)) * f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52);
    }
    if x.iter().filter(|x| x.abs() <= LIMIT).count() < x.len() {
        for (y, &x) in y.iter_mut().zip(x).filter(|(_, x)| !(-LIMIT..=LIMIT).contains(*x)) {
            *y = Unary::Exp.apply(x);
        }
    }
}
