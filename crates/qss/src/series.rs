//! Evaluates a curve as a series of any length, after the loops that it needs.

use halfarrow_expr::{Tables, taylor};
use halfarrow_solve::nonlinear::Effort;

use crate::loops::LoopSolver;
use crate::plan::{Curve, Plan};
use crate::tape::{self, Input, Tape};

const LONGEST: usize = 4;

/// Where a curve is evaluated: for which row, and the series of time and of each variable.
pub struct Point<const M: usize, F: Fn(usize) -> [f64; M]> {
    pub row: usize,
    pub time: [f64; M],
    pub var: F,
}

#[derive(Default)]
pub struct Evaluator {
    /// After [`LONGEST`] zeros, which are register 0 for every length.
    registers: Vec<f64>,
    unknowns: Vec<f64>,
    /// The loops' last solutions on the motion itself.
    pub guesses: Vec<f64>,
    solvers: Vec<Option<LoopSolver>>,
    /// Rises whenever the point changes, so that all the rates at one point share a loop's solution.
    point: u64,
}

impl Evaluator {
    pub fn new(plan: &Plan, unknowns: usize) -> Self {
        Self {
            registers: vec![0.0; LONGEST * (plan.tapes.registers + 1)],
            unknowns: vec![0.0; LONGEST * unknowns],
            guesses: vec![0.0; unknowns],
            solvers: plan.loops.iter().map(|code| code.as_ref().map(LoopSolver::new)).collect(),
            point: 1,
        }
    }

    #[inline(always)]
    pub fn move_on(&mut self) {
        self.point += 1;
    }

    /// At the present point of the motion.
    #[inline(always)]
    pub fn here<const M: usize>(
        &mut self,
        plan: &Plan,
        curve: &Curve,
        tables: &dyn Tables,
        point: &Point<M, impl Fn(usize) -> [f64; M]>,
    ) -> [f64; M] {
        if !curve.tape.loops.is_empty() {
            self.solve_loops(plan, curve.tape, tables, point, Effort::Thorough);
        }
        self.run(plan, curve, tables, point)
    }

    /// At any other point, which leaves no trace.
    #[inline(always)]
    pub fn elsewhere<const M: usize>(
        &mut self,
        plan: &Plan,
        curve: &Curve,
        tables: &dyn Tables,
        point: &Point<M, impl Fn(usize) -> [f64; M]>,
    ) -> [f64; M] {
        if !curve.tape.loops.is_empty() {
            self.move_on();
            self.solve_loops(plan, curve.tape, tables, point, Effort::Quick);
            self.move_on();
        }
        self.run(plan, curve, tables, point)
    }

    #[inline(always)]
    fn run<const M: usize>(
        &mut self,
        plan: &Plan,
        curve: &Curve,
        tables: &dyn Tables,
        point: &Point<M, impl Fn(usize) -> [f64; M]>,
    ) -> [f64; M] {
        let registers = load(&mut self.registers, &self.unknowns, plan, (point.row, curve.tape), point);
        tape::run(&plan.tapes.code[curve.tape.code.range()], registers, tables);
        curve.result.read(registers)
    }

    #[inline(never)]
    fn solve_loops<const M: usize>(
        &mut self,
        plan: &Plan,
        tape: Tape,
        tables: &dyn Tables,
        point: &Point<M, impl Fn(usize) -> [f64; M]>,
        effort: Effort,
    ) {
        for &index in &plan.tapes.loops[tape.loops.range()] {
            let (code, Some(solver)) = (plan.loop_code(index), &mut self.solvers[index as usize]) else { continue };
            if std::mem::replace(&mut solver.solved_for, self.point) == self.point {
                continue;
            }
            let registers = load(&mut self.registers, &self.unknowns, plan, (0, code.tape), point);
            let registers = &mut registers[..code.registers];
            let unknowns = &mut self.unknowns.as_chunks_mut::<M>().0[code.unknowns.clone()];
            let guesses = &mut self.guesses[code.unknowns.clone()];
            solver.solve((code, &plan.tapes.code, tables), registers, unknowns, guesses, effort);
            if effort == Effort::Thorough && unknowns[0][0].is_finite() {
                guesses.iter_mut().zip(unknowns).for_each(|(guess, series)| *guess = series[0]);
            }
        }
    }
}

/// The registers, with a tape's inputs in them.
#[inline(always)]
fn load<'a, const M: usize>(
    registers: &'a mut [f64],
    unknowns: &[f64],
    plan: &Plan,
    (row, tape): (usize, Tape),
    point: &Point<M, impl Fn(usize) -> [f64; M]>,
) -> &'a mut [[f64; M]] {
    let registers = registers[LONGEST - M..].as_chunks_mut::<M>().0;
    for &(input, register) in &plan.tapes.inputs[tape.inputs.range()] {
        registers[register as usize] = match input {
            Input::Var(offset) => (point.var)(offset.wrapping_add(row as u32) as usize),
            Input::Time => point.time,
            Input::Unknown(unknown) => unknowns.as_chunks::<M>().0[unknown as usize],
        };
    }
    registers
}

/// A point for a plain value.
#[inline(always)]
pub fn plain(row: usize, time: f64, var: impl Fn(usize) -> f64) -> Point<1, impl Fn(usize) -> [f64; 1]> {
    Point { row, time: taylor::constant(time), var: move |index| [var(index)] }
}
