//! Translates a segment to Cranelift's instructions, one chunk to a function.
//!
//! A result stays in a register unless another chunk or segment reads it. Whatever is more than a few machine
//! instructions calls the definition in `op`, so the answers are the interpreter's to the last bit.

use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::types::{F64, I32};
use cranelift_codegen::ir::{AbiParam, Function, InstBuilder, MemFlagsData, Signature, Value};
use cranelift_codegen::isa::TargetFrontendConfig;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};

use crate::code::{Instruction, Op, Slot};
use crate::tape::Extent;
use crate::{Binary, TableId, Tables, Tape, Unary};

/// The number of tasks in one function.
const CHUNK: usize = 500;

#[derive(Clone, Copy)]
enum Task {
    /// The instruction with this index in its segment.
    Compute(u32),
    Output {
        slot: Slot,
        position: u32,
    },
}

/// What the chunks know about a result of their segment.
#[derive(Clone, Copy, Default)]
struct Local {
    last_reader: u32,
    /// The chunk that computes it, and its value there.
    value: Option<(usize, Value)>,
}

/// The tasks of one segment.
pub(super) struct Schedule<'a> {
    tape: &'a Tape,
    first_instruction: u32,
    first_slot: Slot,
    tasks: Vec<Task>,
    locals: Vec<Local>,
}

impl<'a> Schedule<'a> {
    pub(super) fn new(tape: &'a Tape, extent: &Extent) -> Self {
        let first_instruction = extent.instructions.start;
        let first_slot = tape.first_result + first_instruction;
        let mut outputs: Vec<(Slot, u32)> = tape.outputs_of(extent).iter().copied().zip(0..).collect();
        outputs.sort_unstable();
        let mut outputs = outputs.into_iter().peekable();
        let mut tasks = Vec::new();
        // Each output is written as soon as it is known, which frees its register.
        for index in 0..=extent.instructions.len() as u32 {
            while let Some((slot, position)) = outputs.next_if(|&(slot, _)| slot < first_slot + index) {
                tasks.push(Task::Output { slot, position });
            }
            if first_instruction + index < extent.instructions.end {
                tasks.push(Task::Compute(index));
            }
        }
        let mut locals = vec![Local::default(); extent.instructions.len()];
        for (at, &task) in tasks.iter().enumerate() {
            let mut read = |slot: Slot| {
                if let Some(index) = slot.checked_sub(first_slot) {
                    locals[index as usize].last_reader = (at / CHUNK) as u32;
                }
            };
            match task {
                Task::Compute(index) => {
                    tape.code.get(first_instruction + index).operands().iter().copied().for_each(read)
                }
                Task::Output { slot, .. } => read(slot),
            }
        }
        Self { tape, first_instruction, first_slot, tasks, locals }
    }

    pub(super) fn chunks(&self) -> usize {
        self.tasks.len().div_ceil(CHUNK)
    }

    /// Fills the empty `function`.
    pub(super) fn lower(
        &mut self,
        chunk: usize,
        function: &mut Function,
        scratch: &mut FunctionBuilderContext,
        target: TargetFrontendConfig,
    ) {
        function.signature = Signature::new(target.default_call_conv);
        function.signature.params = vec![AbiParam::new(target.pointer_type()); 3];
        let mut builder = FunctionBuilder::new(function, scratch);
        let block = builder.create_block();
        builder.append_block_params_for_function_params(block);
        builder.switch_to_block(block);
        builder.seal_block(block);
        let [slots, out, tables] = [0, 1, 2].map(|k| builder.block_params(block)[k]);
        let mut emitter = Emitter { builder, target, tables };
        for &task in self.tasks.iter().skip(chunk * CHUNK).take(CHUNK) {
            // Loading at every use lets the load merge into its user, and leaves nothing to spill.
            let mut read = |slot: Slot| match slot
                .checked_sub(self.first_slot)
                .and_then(|index| self.locals[index as usize].value)
            {
                Some((home, value)) if home == chunk => value,
                _ => emitter.load(slots, slot),
            };
            match task {
                Task::Output { slot, position } => {
                    let value = read(slot);
                    emitter.store(value, out, position);
                }
                Task::Compute(index) => {
                    let instruction = self.tape.code.get(self.first_instruction + index);
                    let mut operands = [slots; 3];
                    for (operand, &slot) in operands.iter_mut().zip(instruction.operands()) {
                        *operand = read(slot);
                    }
                    let value = emitter.operation(instruction, operands);
                    let local = &mut self.locals[index as usize];
                    local.value = Some((chunk, value));
                    if local.last_reader as usize > chunk || self.tape.is_shared(self.first_instruction + index) {
                        emitter.store(value, slots, self.first_slot + index);
                    }
                }
            }
        }
        emitter.builder.ins().return_(&[]);
        emitter.builder.finalize(target);
    }
}

struct Emitter<'a> {
    builder: FunctionBuilder<'a>,
    target: TargetFrontendConfig,
    tables: Value,
}

impl Emitter<'_> {
    fn load(&mut self, array: Value, index: u32) -> Value {
        let (base, offset) = self.address(array, index);
        self.builder.ins().load(F64, MemFlagsData::trusted(), base, offset)
    }

    fn store(&mut self, value: Value, array: Value, index: u32) {
        let (base, offset) = self.address(array, index);
        self.builder.ins().store(MemFlagsData::trusted(), value, base, offset);
    }

    fn address(&mut self, array: Value, index: u32) -> (Value, i32) {
        let bytes = 8 * i64::from(index);
        if let Ok(offset) = i32::try_from(bytes) {
            return (array, offset);
        }
        let offset = self.builder.ins().iconst(self.target.pointer_type(), bytes);
        (self.builder.ins().iadd(array, offset), 0)
    }

    fn operation(&mut self, instruction: Instruction, [a, b, c]: [Value; 3]) -> Value {
        match instruction.op {
            Op::Add => self.builder.ins().fadd(a, b),
            Op::Sub => self.builder.ins().fsub(a, b),
            Op::Mul => self.builder.ins().fmul(a, b),
            Op::Div => self.builder.ins().fdiv(a, b),
            Op::Neg => self.builder.ins().fneg(a),
            Op::Unary(Unary::Abs) => self.builder.ins().fabs(a),
            Op::Unary(Unary::Sqrt) => self.builder.ins().sqrt(a),
            Op::Unary(op) => self.call(unary_function(op) as *const (), &[a]),
            Op::Binary(Binary::Min) => self.choose(FloatCC::LessThanOrEqual, [a, b], [a, b]),
            Op::Binary(Binary::Max) => self.choose(FloatCC::GreaterThanOrEqual, [a, b], [a, b]),
            Op::Binary(Binary::Less) => self.compare(FloatCC::LessThan, [a, b]),
            Op::Binary(Binary::LessEqual) => self.compare(FloatCC::LessThanOrEqual, [a, b]),
            Op::Binary(Binary::Equal) => self.compare(FloatCC::Equal, [a, b]),
            Op::Binary(Binary::Pow) => self.call(pow as *const (), &[a, b]),
            Op::Binary(Binary::Atan2) => self.call(atan2 as *const (), &[a, b]),
            Op::Binary(Binary::Add | Binary::Sub | Binary::Mul | Binary::Div) => {
                unreachable!("arithmetic has operations of its own")
            }
            Op::Select => {
                let zero = self.builder.ins().f64const(0.0);
                self.choose(FloatCC::NotEqual, [a, zero], [b, c])
            }
            Op::Lookup(order) => {
                let table = self.builder.ins().iconst(I32, i64::from(instruction.arguments[1]));
                let order = self.builder.ins().iconst(I32, i64::from(order));
                self.call(lookup as *const (), &[self.tables, table, order, a])
            }
        }
    }

    fn compare(&mut self, relation: FloatCC, operands: [Value; 2]) -> Value {
        let truths = [1.0, 0.0].map(|truth| self.builder.ins().f64const(truth));
        self.choose(relation, operands, truths)
    }

    /// `yes` if `a` and `b` are so related, `no` if not, and NaN if either is.
    fn choose(&mut self, relation: FloatCC, [a, b]: [Value; 2], [yes, no]: [Value; 2]) -> Value {
        let holds = self.builder.ins().fcmp(relation, a, b);
        let chosen = self.builder.ins().select(holds, yes, no);
        let nan = self.builder.ins().f64const(f64::NAN);
        let unordered = self.builder.ins().fcmp(FloatCC::Unordered, a, b);
        self.builder.ins().select(unordered, nan, chosen)
    }

    /// Calls an `extern "C"` function that returns a number.
    fn call(&mut self, function: *const (), arguments: &[Value]) -> Value {
        let mut signature = Signature::new(self.target.default_call_conv);
        signature.params.extend(arguments.iter().map(|&value| AbiParam::new(self.builder.func.dfg.value_type(value))));
        signature.returns.push(AbiParam::new(F64));
        let known = self.builder.func.dfg.signatures.iter().find(|(_, known)| **known == signature).map(|(id, _)| id);
        let signature = known.unwrap_or_else(|| self.builder.import_signature(signature));
        let address = self.builder.ins().iconst(self.target.pointer_type(), function as i64);
        let call = self.builder.ins().call_indirect(signature, address, arguments);
        self.builder.inst_results(call)[0]
    }
}

fn unary_function(op: Unary) -> extern "C" fn(f64) -> f64 {
    macro_rules! wrap {
        ($($name:ident)*) => {
            match op {
                $(Unary::$name => {
                    extern "C" fn apply(x: f64) -> f64 {
                        Unary::$name.apply(x)
                    }
                    apply
                })*
            }
        };
    }
    wrap!(Neg Abs Sign Floor Sqrt Exp Log Log10 Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh)
}

extern "C" fn pow(a: f64, b: f64) -> f64 {
    Binary::Pow.apply(a, b)
}

extern "C" fn atan2(a: f64, b: f64) -> f64 {
    Binary::Atan2.apply(a, b)
}

extern "C" fn lookup(tables: &&dyn Tables, table: u32, order: u32, x: f64) -> f64 {
    tables.lookup(TableId(table), order as u8, x)
}
