//! Turns expressions into straight-line code, cut into segments that run separately.
//!
//! Every instruction writes a slot of its own. A segment may read what an earlier segment computed, so the caller
//! must have run that one on the same inputs.

use std::ops::Range;

use crate::{Binary, ExprId, Graph, Leaf, Memo, Node, TableId, Unary, typed_id};

typed_id!(
    /// A part of a [`Tape`] that computes a list of expressions.
    Segment
);

/// The inputs of a tape: the variables, then the held values, then the time.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub vars: usize,
    pub held: usize,
}

impl Layout {
    pub fn held(self) -> Range<usize> {
        self.vars..self.time()
    }

    pub fn time(self) -> usize {
        self.vars + self.held
    }

    pub fn inputs(self) -> usize {
        self.time() + 1
    }
}

/// Where an instruction finds an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Input(usize),
    Constant(usize),
    /// The result of the instruction with this index.
    Result(usize),
}

/// A [`Source`] in four bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Operand(u32);

impl Operand {
    const INDEX: u32 = (1 << 30) - 1;

    pub(crate) fn new(source: Source) -> Self {
        match source {
            Source::Input(index) => Self(index as u32),
            Source::Constant(index) => Self(1 << 30 | index as u32),
            Source::Result(index) => Self(2 << 30 | index as u32),
        }
    }

    pub(crate) fn source(self) -> Source {
        let index = (self.0 & Self::INDEX) as usize;
        match self.0 >> 30 {
            0 => Source::Input(index),
            1 => Source::Constant(index),
            _ => Source::Result(index),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Instruction {
    Unary(Unary, Operand),
    Binary(Binary, Operand, Operand),
    Select(Operand, Operand, Operand),
    Lookup(TableId, u8, Operand),
}

/// The ranges of a tape's instructions and outputs that one segment owns.
#[derive(Clone, Debug)]
pub(crate) struct Extent {
    pub(crate) instructions: Range<u32>,
    pub(crate) outputs: Range<u32>,
}

#[derive(Clone)]
pub struct Tape {
    pub(crate) layout: Layout,
    pub(crate) constants: Vec<f64>,
    pub(crate) instructions: Vec<Instruction>,
    pub(crate) outputs: Vec<Operand>,
    pub(crate) segments: Vec<Extent>,
}

/// Whole powers up to this one become products, which are many times faster than `powf`.
const HIGHEST_PRODUCT: f64 = 16.0;

pub struct TapeBuilder<'a> {
    graph: &'a Graph,
    tape: Tape,
    emitted: Memo<Operand>,
}

impl<'a> TapeBuilder<'a> {
    /// Parameters take the values that they have in `graph`.
    pub fn new(graph: &'a Graph, layout: Layout) -> Self {
        let tape =
            Tape { layout, constants: Vec::new(), instructions: Vec::new(), outputs: Vec::new(), segments: Vec::new() };
        Self { graph, tape, emitted: Memo::default() }
    }

    /// A segment whose outputs are `roots`. It reuses the results of all earlier segments that are not forgotten.
    pub fn segment(&mut self, roots: impl IntoIterator<Item = ExprId>) -> Segment {
        let (first_instruction, first_output) = (self.tape.instructions.len(), self.tape.outputs.len());
        for root in roots {
            let output = self.emit(root);
            self.tape.outputs.push(output);
        }
        self.tape.segments.push(Extent {
            instructions: first_instruction as u32..self.tape.instructions.len() as u32,
            outputs: first_output as u32..self.tape.outputs.len() as u32,
        });
        Segment::new(self.tape.segments.len() - 1)
    }

    /// A point to go back to with [`forget`](Self::forget).
    pub fn mark(&self) -> usize {
        self.emitted.filled().len()
    }

    /// Keeps later segments from relying on those made since `mark`.
    pub fn forget(&mut self, mark: usize) {
        self.emitted.truncate(mark);
    }

    pub fn finish(self) -> Tape {
        self.tape
    }

    fn emit(&mut self, root: ExprId) -> Operand {
        let graph = self.graph;
        self.emitted.fold(
            &mut Emitter { graph, tape: &mut self.tape },
            root,
            |emitter, id| graph.constant(id).map(|value| emitter.constant(value)),
            |emitter, emitted, id| emitter.operation(graph.node(id), emitted),
        )
    }
}

struct Emitter<'a> {
    graph: &'a Graph,
    tape: &'a mut Tape,
}

impl AsRef<Graph> for Emitter<'_> {
    fn as_ref(&self) -> &Graph {
        self.graph
    }
}

impl Emitter<'_> {
    fn operation(&mut self, node: Node, emitted: &Memo<Operand>) -> Operand {
        let layout = self.tape.layout;
        let input = |index: usize| Operand::new(Source::Input(index));
        match node {
            Node::Leaf(Leaf::Var(var)) => {
                assert!(var.index() < layout.vars, "the layout holds every variable");
                input(var.index())
            }
            Node::Leaf(Leaf::Held(held)) => {
                assert!(held.index() < layout.held, "the layout holds every held value");
                input(layout.vars + held.index())
            }
            Node::Leaf(Leaf::Time) => input(layout.time()),
            Node::Leaf(Leaf::Number | Leaf::Param(_)) => unreachable!("constants are not operations"),
            Node::Unary(op, a) => self.push(Instruction::Unary(op, emitted.of(a))),
            Node::Binary(op, a, b) => match (op, self.graph.constant(b)) {
                (Binary::Pow, Some(0.5)) => self.push(Instruction::Unary(Unary::Sqrt, emitted.of(a))),
                (Binary::Pow, Some(n)) if n.fract() == 0.0 && (1.0..=HIGHEST_PRODUCT).contains(&n.abs()) => {
                    self.whole_power(emitted.of(a), n as i32)
                }
                _ => self.push(Instruction::Binary(op, emitted.of(a), emitted.of(b))),
            },
            Node::Select(a, b, c) => self.push(Instruction::Select(emitted.of(a), emitted.of(b), emitted.of(c))),
            Node::Lookup(table, order, a) => self.push(Instruction::Lookup(table, order, emitted.of(a))),
        }
    }

    fn whole_power(&mut self, base: Operand, exponent: i32) -> Operand {
        let (op, a, b) = match exponent {
            1 => return base,
            ..0 => (Binary::Div, self.constant(1.0), self.whole_power(base, -exponent)),
            _ if exponent % 2 == 1 => (Binary::Mul, self.whole_power(base, exponent - 1), base),
            _ => {
                let half = self.whole_power(base, exponent / 2);
                (Binary::Mul, half, half)
            }
        };
        self.push(Instruction::Binary(op, a, b))
    }

    fn constant(&mut self, value: f64) -> Operand {
        self.tape.constants.push(value);
        Operand::new(Source::Constant(self.tape.constants.len() - 1))
    }

    fn push(&mut self, instruction: Instruction) -> Operand {
        self.tape.instructions.push(instruction);
        Operand::new(Source::Result(self.tape.instructions.len() - 1))
    }
}
