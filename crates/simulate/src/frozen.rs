//! The equations of one mode with chosen inputs left free, for reading and for linearising.

use halfarrow_equations::{Asked, Dae, Delay, Depth, Moment, Program};
use halfarrow_expr::{Evaluator, ExprId, TableId, Tables, VarId};
use halfarrow_model::{Flat, Table};
use halfarrow_syntax::Diagnostic;

use crate::compiler::Compiler;
use crate::fault::Failure;
use crate::kernel::Kernel;
use crate::mode::Recipe;
use crate::surfaces::Mixture;
use crate::tables::interpolate;
use crate::{Snapshot, all_finite};

/// Switches are hard here, unless they slide, so the equations are those of their positions. Other held values occur.
pub struct Frozen {
    pub time: f64,
    pub held: Vec<f64>,
    pub dae: Dae,
    pub program: Program,
    /// Unknowns of `dae`, and the first variables of `program`. Those of its loops follow.
    pub states: Vec<VarId>,
    /// These three are in the program's graph.
    pub rates: Vec<ExprId>,
    pub outputs: Vec<ExprId>,
    pub delays: Vec<Delay>,
    /// The `n`-th derivative of input `k` is the node `Lookup(first_input + k, n, TIME)`.
    pub first_input: TableId,
    /// Whether the rates are a mixture of two sides of a threshold.
    pub slides: bool,
    /// The model may have equations and yet no values, such as when its start is contradictory.
    pub values: Result<Values, Vec<Diagnostic>>,
}

pub struct Values {
    /// For each variable of the program.
    pub vars: Vec<f64>,
    pub inputs: Vec<f64>,
    /// For each table that is the past of a signal, what its delay gives.
    delayed: Vec<f64>,
}

impl Values {
    /// Answers lookups with the inputs and the delayed signals at rest.
    pub fn tables<'a>(&'a self, flat: &'a Flat) -> impl Tables + 'a {
        Resting { flat, values: self }
    }
}

struct Resting<'a> {
    flat: &'a Flat,
    values: &'a Values,
}

impl Tables for Resting<'_> {
    fn lookup(&self, table: TableId, order: u8, at: f64) -> f64 {
        match self.flat.tables.get(table.index()) {
            _ if at.is_nan() => at,
            Some(Table::Data { x, y }) => interpolate(x, y, order, at),
            _ if order > 0 => 0.0,
            Some(Table::History { .. }) => self.values.delayed[table.index()],
            None => self.values.inputs[table.index() - self.flat.tables.len()],
        }
    }
}

impl Snapshot {
    /// The equations of its mode, derived as if the parameters had the values `params`, if there are any.
    ///
    /// # Errors
    /// The equations are singular once the inputs are free.
    pub fn freeze(&self, flat: &Flat, params: &[f64]) -> Result<Frozen, Vec<Diagnostic>> {
        let deeper = |failure: Failure| match failure.singular {
            true => self.freeze_to(Depth::Resistors, flat, params).map_err(|_| failure),
            false => Err(failure),
        };
        self.freeze_to(self.depth, flat, params).or_else(deeper).map_err(|failure| failure.diagnostics)
    }

    fn freeze_to(&self, depth: Depth, flat: &Flat, params: &[f64]) -> Result<Frozen, Failure> {
        let asked = Asked { params: params.to_vec(), ..self.asked.clone() };
        let mut compiler = Compiler::new(flat, asked, &self.setup, true, depth);
        compiler.switching = self.switching.clone();
        let surfaces = &self.recipe.surfaces;
        for (switch, is_soft) in flat.switches.iter().zip(&mut compiler.switching.is_soft) {
            *is_soft &= surfaces.iter().flat_map(|surface| &surface.followers).any(|&(k, _)| k == switch.on.index());
        }
        let dae = compiler.derive(&self.held, depth)?;
        let point = self.point.as_ref().map(|point| dae.adopt(&self.dae, point));
        let mut values = Values {
            vars: Vec::new(),
            inputs: self.asked.free.iter().map(|&input| self.value(input)).collect(),
            delayed: vec![0.0; flat.tables.len()],
        };
        for (delay, &value) in dae.signals.delays.iter().zip(&self.delayed) {
            values.delayed[delay.table.index()] = value;
        }

        let mut choice = dae.choose_states(flat).map_err(Failure::singular)?;
        if let (true, Ok(point)) = (choice.movable, &point) {
            let slopes =
                dae.slopes_at(point, Moment { time: self.time, held: &self.held, tables: &values.tables(flat) });
            choice = dae.improve_states(&slopes, &choice).unwrap_or(choice);
        }
        let recipe = Recipe { choice, is_coupled: false, surfaces: surfaces.clone() };
        let mut program = compiler.program(&dae, &recipe, surfaces, &self.held)?;
        let (signals, states) = (&dae.signals, recipe.choice.states);
        let mut rates: Vec<ExprId> = states.iter().map(|&state| program.value(dae.rate(state))).collect();
        let mut outputs = signals.columns.iter().map(|&column| program.express(column)).collect();
        let delayed = signals.delays.iter().flat_map(|delay| [delay.source, delay.lag]);
        let mut delayed: Vec<ExprId> = delayed.map(|expr| program.express(expr)).collect();
        if !surfaces.is_empty() {
            let mut relations: Vec<_> =
                signals.relations.iter().map(|its| its.map(|expr| program.express(expr))).collect();
            let others = &mut [&mut outputs, &mut delayed];
            Mixture::new(flat, &signals.tests, &mut program, surfaces, &mut rates, &mut relations, others);
        }
        let delays = signals.delays.iter().zip(delayed.chunks_exact(2));
        let delays = delays.map(|(delay, exprs)| Delay { source: exprs[0], lag: exprs[1], ..*delay }).collect();

        let values = point.map_err(Vec::clone).map(|point| {
            let vars = self.solve_loops(&mut program, &point, &values.tables(flat));
            Values { vars, ..values }
        });
        let (time, held, first_input) = (self.time, self.held.clone(), TableId::new(flat.tables.len()));
        let slides = !surfaces.is_empty();
        Ok(Frozen { time, held, dae, program, states, rates, outputs, delays, first_input, slides, values })
    }

    /// The program's variables at a point. Its loops are solved again only where the point does not have their values.
    fn solve_loops(&self, program: &mut Program, point: &[f64], tables: &dyn Tables) -> Vec<f64> {
        let given: Vec<f64> = program.vars.iter().map(|unknown| point[unknown.index()]).collect();
        if all_finite(&given) && self.recipe.surfaces.is_empty() {
            return given;
        }
        let vars = (0..program.vars.len()).map(|var| program.graph.var(VarId::new(var))).collect();
        let (mut kernel, [vars]) = Kernel::new(program, self.held.len(), [vars], Evaluator::Interpreter);
        kernel.set_time(self.time);
        kernel.held_mut().copy_from_slice(&self.held);
        kernel.known_mut().copy_from_slice(&given[..program.known]);
        kernel.seed(program, point);
        kernel.values(&vars, tables)
    }
}
