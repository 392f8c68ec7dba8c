//! Straight-line code for what is not linear in a rate. Each rate has a short tape of its own.
//!
//! An operand is a register times a number plus a number, so most of an expression's constants cost no instruction.

use halfarrow_expr::{Binary, ExprId, Leaf, Memo, Node, TableId, Tables, Unary, taylor};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Part;
use crate::forms::{Atom, Form, Forms};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Input {
    /// Counted on from the row that the tape is for, round the end of `u32`.
    Var(u32),
    Time,
    /// Counted among the unknowns of all loops.
    Unknown(u32),
}

/// Register 0 holds zero.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Operand {
    register: u32,
    factor: f64,
    offset: f64,
}

impl Operand {
    #[inline(always)]
    pub fn read<const M: usize>(&self, registers: &[[f64; M]]) -> [f64; M] {
        let mut series = taylor::scale(self.factor, registers[self.register as usize]);
        series[0] += self.offset;
        series
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Op {
    Add,
    Mul,
    Unary(Unary),
    Binary(Binary),
    /// With the register of the condition.
    Select(u32),
    Lookup(TableId, u8),
}

#[derive(Clone, Copy, PartialEq)]
pub struct Instruction {
    op: Op,
    target: u32,
    a: Operand,
    b: Operand,
}

#[inline(always)]
pub fn run<const M: usize>(code: &[Instruction], registers: &mut [[f64; M]], tables: &dyn Tables) {
    for instruction in code {
        let (a, b) = (instruction.a.read(registers), instruction.b.read(registers));
        match instruction.op {
            Op::Mul => registers[instruction.target as usize] = taylor::mul(a, b),
            Op::Add => registers[instruction.target as usize] = taylor::add(a, b),
            _ => function(instruction, registers, tables),
        }
    }
}

#[inline(never)]
fn function<const M: usize>(instruction: &Instruction, registers: &mut [[f64; M]], tables: &dyn Tables) {
    let (a, b) = (instruction.a.read(registers), instruction.b.read(registers));
    registers[instruction.target as usize] = match instruction.op {
        Op::Unary(op) => taylor::unary(op, a),
        Op::Binary(op) => taylor::binary(op, a, b),
        Op::Select(condition) => taylor::select(registers[condition as usize][0], a, b),
        Op::Lookup(table, order) => taylor::lookup(tables, table, order, a),
        Op::Add | Op::Mul => unreachable!("the caller does arithmetic"),
    };
}

/// How far an expression can stray from its series.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Bend {
    #[default]
    None,
    /// A polynomial in the variables.
    Gentle,
    /// It may have a kink, a pole or a steep flank.
    Sharp,
    /// It moves even while all variables rest.
    Timed,
}

#[derive(Clone, Copy, Default)]
pub struct Tape {
    pub inputs: Part,
    pub code: Part,
    /// Those to solve first, in order.
    pub loops: Part,
    pub bend: Bend,
}

/// The arenas of all tapes.
#[derive(Default)]
pub struct Tapes {
    /// Each with its register.
    pub inputs: Vec<(Input, u32)>,
    pub code: Vec<Instruction>,
    pub loops: Vec<u32>,
    /// The most that any tape needs.
    pub registers: usize,
}

/// Writes one tape at a time.
#[derive(Default)]
pub struct Writer {
    pub tapes: Tapes,
    /// Zero for a loop.
    pub row: u32,
    tape: Tape,
    registers: FxHashMap<Atom, u32>,
    used: u32,
    seen: FxHashSet<ExprId>,
}

impl Writer {
    /// What has been written since the last [`end`](Self::end), without its loops.
    pub fn so_far(&self) -> Tape {
        let inputs = Part::since(self.tape.inputs.range().start, &self.tapes.inputs);
        Tape { inputs, code: Part::since(self.tape.code.range().start, &self.tapes.code), ..self.tape }
    }

    pub fn end(&mut self) -> Tape {
        let tape = self.so_far();
        self.tape = Tape { inputs: Part(tape.inputs.1, 0), code: Part(tape.code.1, 0), ..Tape::default() };
        self.tapes.registers = self.tapes.registers.max(std::mem::take(&mut self.used) as usize + 1);
        self.registers.clear();
        self.seen.clear();
        tape
    }

    /// Drops the tape that has just ended if it is the same as an earlier one, and returns whether it is.
    pub fn drop_twin(&mut self, tape: Tape, earlier: Tape) -> bool {
        let Tapes { inputs, code, .. } = &mut self.tapes;
        let is_same = inputs[tape.inputs.range()] == inputs[earlier.inputs.range()]
            && code[tape.code.range()] == code[earlier.code.range()];
        if is_same {
            inputs.truncate(tape.inputs.range().start);
            code.truncate(tape.code.range().start);
            (self.tape.inputs.0, self.tape.code.0) = (tape.inputs.0, tape.code.0);
        }
        is_same
    }

    /// Writes whatever the form needs that the tape does not have yet.
    pub fn operand(&mut self, form: Form, forms: &Forms, done: &Memo<Form>) -> Operand {
        let (graph, mut pending, mut missing) = (forms.as_ref(), vec![form], Vec::new());
        while let Some(form) = pending.pop() {
            for &(atom, _) in &forms.terms[form.terms.range()] {
                if let Atom::Node(id) = atom
                    && self.seen.insert(id)
                {
                    missing.push(id);
                    pending.extend(graph.node(id).operands().map(|operand| done.of(operand)));
                }
            }
        }
        missing.sort_unstable();
        for id in missing {
            let register = self.node(graph.node(id), forms, done);
            self.registers.insert(Atom::Node(id), register);
        }
        self.sum(form, forms)
    }

    fn node(&mut self, node: Node, forms: &Forms, done: &Memo<Form>) -> u32 {
        let mut operands = [Operand::default(); 3];
        operands.iter_mut().zip(node.operands()).for_each(|(it, id)| *it = self.sum(done.of(id), forms));
        let [a, b, c] = operands;
        let is_whole = |power: Operand| power.register == 0 && [2.0, 3.0, 4.0].contains(&power.offset);
        let (register, bend) = match node {
            Node::Leaf(Leaf::Var(var)) => (self.input(Input::Unknown(var.0 - forms.states() as u32)), Bend::None),
            Node::Leaf(_) => (self.input(Input::Time), Bend::Timed),
            Node::Binary(Binary::Add, ..) => (self.push(Op::Add, a, b), Bend::None),
            Node::Binary(Binary::Sub, ..) => {
                (self.push(Op::Add, a, Operand { factor: -b.factor, offset: -b.offset, ..b }), Bend::None)
            }
            Node::Binary(Binary::Mul, ..) => (self.push(Op::Mul, a, b), Bend::Gentle),
            Node::Binary(Binary::Pow, ..) if is_whole(b) => {
                let power = (1..b.offset as u32).fold(a, |power, _| plain(self.push(Op::Mul, power, a)));
                (power.register, Bend::Gentle)
            }
            Node::Binary(op, ..) => (self.push(Op::Binary(op), a, b), Bend::Sharp),
            Node::Unary(op, _) => (self.push(Op::Unary(op), a, b), Bend::Sharp),
            Node::Lookup(table, order, _) => (self.push(Op::Lookup(table, order), a, b), Bend::Sharp),
            Node::Select(..) => {
                let condition = self.push(Op::Add, a, Operand::default());
                (self.push(Op::Select(condition), b, c), Bend::Sharp)
            }
        };
        self.tape.bend = self.tape.bend.max(bend);
        register
    }

    /// The form's nodes have their registers.
    fn sum(&mut self, form: Form, forms: &Forms) -> Operand {
        let mut sum: Option<Operand> = None;
        for &(atom, factor) in &forms.terms[form.terms.range()] {
            let register = match (self.registers.get(&atom), atom) {
                (Some(&register), _) => register,
                (None, Atom::Var(var)) => self.input(Input::Var(var.wrapping_sub(self.row))),
                (None, Atom::Node(_)) => unreachable!("operands are written first"),
            };
            self.registers.insert(atom, register);
            let term = Operand { register, factor, offset: 0.0 };
            sum = Some(sum.map_or(term, |sum| plain(self.push(Op::Add, sum, term))));
        }
        Operand { offset: form.constant, ..sum.unwrap_or_default() }
    }

    fn input(&mut self, input: Input) -> u32 {
        self.used += 1;
        self.tapes.inputs.push((input, self.used));
        self.used
    }

    fn push(&mut self, op: Op, a: Operand, b: Operand) -> u32 {
        self.used += 1;
        self.tapes.code.push(Instruction { op, target: self.used, a, b });
        self.used
    }
}

fn plain(register: u32) -> Operand {
    Operand { register, factor: 1.0, offset: 0.0 }
}
