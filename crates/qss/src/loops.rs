//! The series of an algebraic loop's unknowns.
//!
//! Newton's method gives their values. Each further entry is linear in the residuals' entry of the same order, with the
//! same Jacobian.

use std::ops::Range;

use halfarrow_equations::Loop;
use halfarrow_expr::{Degree, ExprId, Memo, Tables, taylor};
use halfarrow_solve::Undefined;
use halfarrow_solve::linear::{Lu, Pattern};
use halfarrow_solve::nonlinear::{Effort, Residuals, Shape, Solver};

use crate::Part;
use crate::forms::{Form, Forms};
use crate::tape::{self, Input, Instruction, Operand, Tape, Writer};

pub struct LoopCode {
    /// Its code is that of the residuals alone.
    pub tape: Tape,
    /// What the slopes and the magnitudes need besides.
    further: Part,
    /// Among those of all loops.
    pub unknowns: Range<usize>,
    pub registers: usize,
    /// Which of its own unknowns goes into which register.
    own: Vec<(usize, usize)>,
    residuals: Vec<Operand>,
    slopes: Vec<Operand>,
    magnitudes: Vec<Operand>,
    pattern: Pattern,
    shape: Shape,
}

impl LoopCode {
    pub fn new(its: &Loop, forms: &mut Forms, done: &mut Memo<Form>, writer: &mut Writer) -> Self {
        let unknowns = its.vars.start - forms.states()..its.vars.end - forms.states();
        let mut write = |roots: &[ExprId]| {
            let operands = roots.iter().map(|&root| writer.operand(forms.of(root, done), forms, done)).collect();
            (operands, writer.so_far())
        };
        let [(residuals, early), (slopes, _), (magnitudes, _)] =
            [write(&its.residuals), write(&its.slopes), write(&its.magnitudes)];
        let whole = writer.end();
        let shape = match its.degree {
            Degree::Nonlinear => Shape::Nonlinear,
            _ if its.slopes.iter().all(|&slope| done.of(slope).as_number().is_some()) => Shape::Constant,
            _ => Shape::Linear,
        };
        let own = writer.tapes.inputs[whole.inputs.range()].iter().filter_map(|&(input, register)| match input {
            Input::Unknown(k) if unknowns.contains(&(k as usize)) => {
                Some((k as usize - unknowns.start, register as usize))
            }
            _ => None,
        });
        Self {
            tape: Tape { inputs: whole.inputs, ..early },
            further: Part(early.code.1, whole.code.1),
            registers: 1 + whole.inputs.range().len() + whole.code.range().len(),
            own: own.collect(),
            unknowns,
            residuals,
            slopes,
            magnitudes,
            pattern: Pattern { starts: its.starts.clone(), columns: its.columns.clone() },
            shape,
        }
    }
}

pub struct LoopSolver {
    solver: Solver,
    lu: Lu<f64>,
    is_factored: bool,
    /// The evaluation for which the unknowns were last found.
    pub solved_for: u64,
    values: Vec<f64>,
    slopes: Vec<f64>,
    scalars: Vec<[f64; 1]>,
}

impl LoopSolver {
    pub fn new(code: &LoopCode) -> Self {
        Self {
            solver: Solver::new(code.pattern.clone(), code.shape),
            lu: Lu::new(&code.pattern, 0),
            is_factored: false,
            solved_for: 0,
            values: Vec::new(),
            slopes: vec![0.0; code.slopes.len()],
            scalars: Vec::new(),
        }
    }

    /// The registers hold the inputs. Writes the loop's own `unknowns`, which are NaN if it has no solution.
    pub fn solve<const M: usize>(
        &mut self,
        (code, instructions, tables): (&LoopCode, &[Instruction], &dyn Tables),
        registers: &mut [[f64; M]],
        unknowns: &mut [[f64; M]],
        guesses: &[f64],
        effort: Effort,
    ) {
        self.scalars.clear();
        self.scalars.extend(registers.iter().map(|series| [series[0]]));
        guesses.clone_into(&mut self.values);
        let mut equations = Equations { code, instructions, tables, registers: &mut self.scalars, is_complete: false };
        if self.solver.solve(&mut equations, &mut self.values, effort).is_err() {
            return unknowns.fill([f64::NAN; M]);
        }
        unknowns.iter_mut().zip(&self.values).for_each(|(series, &value)| *series = taylor::constant(value));
        if M > 1 && !(self.is_factored && code.shape == Shape::Constant) {
            equations.jacobian(&mut self.slopes);
            self.is_factored = self.lu.factor(0.0, &self.slopes).is_ok();
        }
        // At a singular point only the values are known, and the horizon keeps the step short.
        for k in (1..M).filter(|_| self.is_factored) {
            code.own.iter().for_each(|&(unknown, register)| registers[register] = unknowns[unknown]);
            tape::run(&instructions[code.tape.code.range()], registers, tables);
            self.values
                .iter_mut()
                .zip(&code.residuals)
                .for_each(|(value, residual)| *value = residual.read(registers)[k]);
            // The factors are those of minus the Jacobian.
            self.lu.solve(&mut self.values);
            unknowns.iter_mut().zip(&self.values).for_each(|(series, &value)| series[k] = value);
        }
    }
}

struct Equations<'a> {
    code: &'a LoopCode,
    instructions: &'a [Instruction],
    tables: &'a dyn Tables,
    registers: &'a mut [[f64; 1]],
    /// Whether the further code has run at the current point.
    is_complete: bool,
}

impl Equations<'_> {
    fn write_further(&mut self, operands: &[Operand], out: &mut [f64]) {
        if !std::mem::replace(&mut self.is_complete, true) {
            tape::run(&self.instructions[self.code.further.range()], self.registers, self.tables);
        }
        self.write(operands, out);
    }

    fn write(&self, operands: &[Operand], out: &mut [f64]) {
        out.iter_mut().zip(operands).for_each(|(value, operand)| [*value] = operand.read(self.registers));
    }
}

impl Residuals for Equations<'_> {
    fn residuals(&mut self, z: &[f64], r: &mut [f64]) -> Result<(), Undefined> {
        self.code.own.iter().for_each(|&(unknown, register)| self.registers[register] = [z[unknown]]);
        tape::run(&self.instructions[self.code.tape.code.range()], self.registers, self.tables);
        self.is_complete = false;
        self.write(&self.code.residuals, r);
        if r.iter().all(|value| value.is_finite()) { Ok(()) } else { Err(Undefined) }
    }

    fn jacobian(&mut self, values: &mut [f64]) {
        self.write_further(&self.code.slopes, values);
    }

    fn magnitudes(&mut self, out: &mut [f64]) {
        self.write_further(&self.code.magnitudes, out);
    }
}
