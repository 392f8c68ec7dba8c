//! Drives the logic as the simulator does, with a plant whose values the test gives.

use std::collections::HashMap;

use halfarrow_expr::{ExprId, Leaf, Memo, NoTables, VarId};
use halfarrow_logic::{Logic, Phase, Reaction, World};
use halfarrow_model::{Flat, Test};

#[track_caller]
pub fn flatten(text: &str) -> Flat {
    halfarrow_model::flatten_text(text).unwrap_or_else(|errors| panic!("{errors:?} in\n{text}"))
}

pub struct Bench<'a> {
    pub flat: &'a Flat,
    pub logic: Logic<'a>,
    pub reaction: Reaction,
    pub held: Vec<f64>,
    pub time: f64,
    /// Any other variable follows its equation, or is zero.
    given: HashMap<VarId, f64>,
}

impl<'a> Bench<'a> {
    pub fn new(flat: &'a Flat) -> Self {
        let held = flat.relations.iter().map(|it| flat.exprs.constant(it.argument).filter(|_| it.test == Test::Memory));
        let held = held.map(|start| start.unwrap_or(0.0)).collect();
        Self { flat, logic: Logic::new(flat), reaction: Reaction::default(), held, time: 0.0, given: HashMap::new() }
    }

    /// A bench whose first instant is over.
    pub fn started(flat: &'a Flat) -> Self {
        let mut bench = Self::new(flat);
        bench.start().unwrap();
        bench
    }

    pub fn start(&mut self) -> Result<(), String> {
        self.round(Phase::First)?;
        while self.round(Phase::Starting)? {}
        self.at(0.0, &[])
    }

    /// Settles an instant at which some variables change.
    pub fn at(&mut self, time: f64, changes: &[(&str, f64)]) -> Result<(), String> {
        self.time = time;
        changes.iter().for_each(|&(path, value)| self.give(self.variable(path), value));
        while self.round(Phase::Running)? {}
        let values = self.values();
        let world = World { time, held: &mut self.held, values: &values, tables: &NoTables };
        self.logic.check(world).map_err(|error| error.message)
    }

    pub fn give(&mut self, variable: VarId, value: f64) {
        self.given.insert(variable, value);
    }

    /// Says whether anything changed.
    pub fn round(&mut self, phase: Phase) -> Result<bool, String> {
        self.settle();
        let values = self.values();
        let world = World { time: self.time, held: &mut self.held, values: &values, tables: &NoTables };
        self.logic.round(world, phase, &mut self.reaction).map_err(|error| error.message)?;
        self.given.extend(self.reaction.writes.iter().map(|write| (write.target, write.value)));
        Ok(self.reaction.changed)
    }

    /// An inactive relation keeps its stale value.
    pub fn settle(&mut self) {
        let soon = self.time * (1.0 + 1e-14) + 1e-300;
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for (index, relation) in self.flat.relations.iter().enumerate() {
                if relation.test == Test::Memory || self.evaluate(relation.active, soon) == 0.0 {
                    continue;
                }
                let argument = self.evaluate(relation.argument, soon);
                let value = match relation.test {
                    Test::Floor => argument.floor(),
                    Test::Zero => f64::from(argument == 0.0),
                    Test::NotNegative => f64::from(argument >= 0.0),
                    _ => f64::from(argument > 0.0),
                };
                has_changed |= std::mem::replace(&mut self.held[index], value) != value;
            }
        }
    }

    fn values(&self) -> Vec<f64> {
        self.logic.reads().iter().map(|&read| self.evaluate(read, self.time)).collect()
    }

    pub fn evaluate(&self, expr: ExprId, time: f64) -> f64 {
        let exprs = &self.flat.exprs;
        exprs.evaluate(expr, &mut Memo::default(), &NoTables, |leaf| match leaf {
            Leaf::Held(held) => self.held[held.index()],
            Leaf::Var(var) => self.given.get(&var).copied().unwrap_or_else(|| {
                let equation = self.flat.equations.iter().find(|equation| exprs.as_var(equation.left) == Some(var));
                equation.map_or(0.0, |equation| self.evaluate(equation.right, time))
            }),
            _ => time,
        })
    }

    fn variable(&self, path: &str) -> VarId {
        (0..self.flat.variables.len()).map(VarId::new).find(|&var| self.flat.variable_path(var) == path).unwrap()
    }

    /// A discrete, the memory of a junction, or a variable that was written.
    pub fn get(&self, path: &str) -> f64 {
        let mut relations = self.flat.relations.iter();
        let held = relations.position(|it| it.test == Test::Memory && self.flat.names.path(it.owner) == path);
        held.map_or_else(|| self.given[&self.variable(path)], |held| self.held[held])
    }

    /// The last names of the active steps, with spaces between.
    pub fn situation(&self) -> String {
        let active = self.flat.charts.steps.iter().filter(|step| self.held[step.active.index()] != 0.0);
        let paths: Vec<String> = active.map(|step| self.flat.names.path(step.name)).collect();
        paths.iter().filter_map(|path| path.rsplit('.').next()).collect::<Vec<_>>().join(" ")
    }
}
