//! Linearises a mode: the exact slopes of its rates, its loops and its outputs, as a sparse system.
//!
//! A loop's unknowns stay unknowns, so implicit laws need no inversion and a grid stays sparse.

use halfarrow_control::{Entry, System};
use halfarrow_expr::{
    Binary, Degree, Depends, ExprId, Gradients, Graph, Leaf, Memo, Node, Scaled, TableId, Tables, Unary, VarId,
};
use halfarrow_model::{Flat, Table};
use halfarrow_simulate::{Frozen, Values};
use halfarrow_syntax::Diagnostic;
use rustc_hash::FxHashMap;

use crate::linear::NoisySlope;
use crate::{Linear, Refusal, Subject, thresholds};

/// A gradient with more entries gets an unknown of its own.
const WIDEST: usize = 32;
/// The relative distances from which a kink or an undefined slope is looked at.
const DISTANCES: [f64; 2] = [1e-6, 1e-12];

/// What a variable of the [`Equations`] stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    /// A variable of the program, or a link.
    Unknown,
    Input {
        index: usize,
        order: usize,
    },
    Delayed {
        table: TableId,
    },
    /// What goes into a delay.
    Undelayed {
        table: TableId,
    },
}

/// A mode's expressions with numbers for its held values, and variables for its inputs and its delays.
struct Equations<'a> {
    flat: &'a Flat,
    frozen: &'a Frozen,
    values: &'a Values,
    graph: Graph,
    roles: Vec<Role>,
    point: Vec<f64>,
    added: FxHashMap<Role, ExprId>,
    done: Memo<ExprId>,
    /// The variables that anything needs, each with its rate or with a residual. A delayed signal has neither.
    rows: Vec<Option<ExprId>>,
    has_moving_delay: Option<TableId>,
}

pub(crate) fn linearise(subject: &Subject) -> Result<Linear, Refusal> {
    let (flat, frozen) = (&subject.flat, subject.frozen()?);
    let values = frozen.values.as_ref().map_err(Vec::clone)?;
    let mut equations = Equations {
        flat,
        frozen,
        values,
        graph: frozen.program.graph.clone(),
        roles: vec![Role::Unknown; values.vars.len()],
        point: values.vars.clone(),
        added: FxHashMap::default(),
        done: Memo::default(),
        rows: vec![None; values.vars.len()],
        has_moving_delay: None,
    };
    let outputs: Vec<ExprId> = frozen.outputs.iter().map(|&output| equations.fix(output)).collect();
    equations.gather(&outputs);
    let lags = equations.lags()?;
    let unknowns: Vec<usize> = (0..equations.rows.len()).filter(|&var| equations.rows[var].is_some()).collect();
    let states = unknowns.partition_point(|&var| var < frozen.states.len());
    let roots: Vec<ExprId> = equations.rows.iter().flatten().chain(&outputs).copied().collect();
    let at_point = equations.evaluate(&equations.point, roots.iter().copied());
    let name = |root: usize| match unknowns.get(root).map(|&var| frozen.program.vars.get(var)) {
        Some(Some(&unknown)) if root < states => format!("the rate of `{}`", frozen.dae.path(flat, unknown)),
        Some(Some(&unknown)) => format!("the equation for `{}`", frozen.dae.path(flat, unknown)),
        Some(None) => "a delayed signal".to_owned(),
        None => subject.outputs.get(root - unknowns.len()).map_or("a term".to_owned(), |it| format!("`{}`", it.path)),
    };
    let refusal = |what: &str, root: usize| {
        Diagnostic::error(format!("{} has no finite {what} {}", name(root), subject.place()))
            .help("linearise elsewhere, with other start values, `--at steady` or `--at TIME`")
    };
    if let Some(root) = at_point.iter().position(|value| !value.is_finite()) {
        return Err(refusal("value", root).into());
    }

    let (slopes, links) = equations.slopes(&roots);
    // A link is blamed on the first row that uses it.
    let root_of = |mut row: usize| {
        while let Some(link) = row.checked_sub(roots.len()) {
            let uses = |slope: &&Slope| slope.var == equations.roles.len() + link && slope.row != row;
            row = slopes.iter().find(uses).map_or(0, |slope| slope.row);
        }
        row
    };
    let (numbers, kink) = equations.numbers(&roots, &slopes).map_err(|row| refusal("slope", root_of(row)))?;
    let remarks = kink.map(|row| {
        let message = format!(
            "{} has a kink {}, so its slope is that of one side or the mean",
            name(root_of(row)),
            subject.place()
        );
        Diagnostic::warning(message).help("linearise a little to the side that you mean")
    });

    let mut places: Vec<Option<usize>> = vec![None; equations.roles.len() + links];
    let delayed = lags.iter().map(|lag| lag.delayed);
    let order = unknowns.iter().copied().chain(delayed).chain(equations.roles.len()..places.len());
    let size = order.enumerate().map(|(place, var)| places[var] = Some(place)).count();
    let mut system = System {
        states,
        extras: size - states,
        inputs: subject.inputs.len(),
        outputs: outputs.len(),
        b: vec![Vec::new()],
        d: vec![Vec::new()],
        ..System::default()
    };
    for (slope, value) in slopes.iter().zip(numbers).filter(|&(_, value)| value != 0.0) {
        let output = slope.row.checked_sub(unknowns.len()).filter(|&output| output < outputs.len());
        let row = slope.row.checked_sub(roots.len()).map_or(output.unwrap_or(slope.row), |link| size - links + link);
        let (list, column) = match equations.roles.get(slope.var) {
            Some(&Role::Input { index, order }) => {
                let orders = system.b.len().max(order + 1);
                [&mut system.b, &mut system.d].into_iter().for_each(|lists| lists.resize(orders, Vec::new()));
                (&mut if output.is_some() { &mut system.d } else { &mut system.b }[order], index)
            }
            _ => {
                (if output.is_some() { &mut system.c } else { &mut system.a }, places[slope.var].expect("it is needed"))
            }
        };
        list.push(Entry { row, column, value, error: slope.error });
    }
    for lag in &lags {
        let [row, column] = [lag.delayed, lag.source].map(|var| places[var].expect("it is needed"));
        system.a.push(Entry::new(row, row, -1.0));
        system.delayed.push((Entry::new(row, column, 1.0), lag.seconds));
    }

    let mut degrees = Memo::default();
    let degree = |leaf| if leaf == Leaf::Time { Degree::Moving } else { Degree::Linear };
    let is_exact =
        roots.iter().all(|&root| equations.graph.degree(root, ExprId::ZERO, &mut degrees, degree) <= Degree::Linear);
    Ok(Linear {
        system,
        states: unknowns[..states].iter().map(|&var| frozen.dae.path(flat, frozen.states[var])).collect(),
        about: [
            unknowns[..states].iter().map(|&var| values.vars[var]).collect(),
            values.inputs.clone(),
            at_point[unknowns.len()..].to_vec(),
        ],
        is_exact,
        rates: at_point[..states].to_vec(),
        remarks: remarks.into_iter().chain(thresholds::tie(subject)).collect(),
    })
}

/// Rows number the roots and then the links; variables go on with the links too.
struct Slope {
    row: usize,
    var: usize,
    formula: Scaled,
    error: f64,
}

struct Lag {
    delayed: usize,
    source: usize,
    seconds: f64,
}

impl Equations<'_> {
    fn fix(&mut self, root: ExprId) -> ExprId {
        let (mut graph, mut done) = (std::mem::take(&mut self.graph), std::mem::take(&mut self.done));
        let fixed = graph.substitute(root, &mut done, |graph, id| match graph.node(id) {
            _ if !graph.depends(id).any(Depends::HELD | Depends::TABLE) => Some(id),
            // The one after the relations says whether conditions are looking.
            Node::Leaf(Leaf::Held(held)) => {
                Some(graph.number(self.frozen.held.get(held.index()).copied().unwrap_or(0.0)))
            }
            Node::Lookup(table, order, _) => {
                let role = match self.flat.tables.get(table.index()) {
                    Some(Table::Data { .. }) => return None,
                    Some(Table::History { .. }) if order > 0 => *self.has_moving_delay.insert(table),
                    Some(Table::History { .. }) => table,
                    None => {
                        let role = Role::Input { index: table.index() - self.flat.tables.len(), order: order.into() };
                        return Some(self.variable(graph, role, table, order));
                    }
                };
                Some(self.variable(graph, Role::Delayed { table: role }, table, 0))
            }
            _ => None,
        });
        (self.graph, self.done) = (graph, done);
        fixed
    }

    fn variable(&mut self, graph: &mut Graph, role: Role, table: TableId, order: u8) -> ExprId {
        *self.added.entry(role).or_insert_with(|| {
            self.roles.push(role);
            self.rows.push(None);
            self.point.push(self.values.tables(self.flat).lookup(table, order, 0.0));
            graph.var(VarId::new(self.roles.len() - 1))
        })
    }

    /// Gives a row to each state that counts, and to all that those and the outputs need.
    fn gather(&mut self, outputs: &[ExprId]) {
        let Frozen { dae, program, states, rates, delays, .. } = self.frozen;
        let mut wanted: Vec<usize> = (0..states.len()).filter(|&k| dae.is_counted(self.flat, states[k])).collect();
        let (mut pending, mut seen) = (outputs.to_vec(), Memo::default());
        loop {
            for root in pending.drain(..) {
                self.graph.visit(root, &mut seen, |_, node| {
                    if let Node::Leaf(Leaf::Var(var)) = node {
                        wanted.push(var.index());
                    }
                });
            }
            let Some(var) = wanted.pop() else { return };
            let rows: Vec<(usize, ExprId)> = match self.roles[var] {
                _ if self.rows[var].is_some() => continue,
                Role::Unknown if var < states.len() => vec![(var, self.fix(rates[var]))],
                Role::Unknown => {
                    let its = &program.loops[program.loops.partition_point(|its| its.vars.end <= var)];
                    its.vars.clone().zip(&its.residuals).map(|(var, &residual)| (var, self.fix(residual))).collect()
                }
                Role::Delayed { table } => {
                    let delay = delays.iter().find(|delay| delay.table == table).expect("each history has its delay");
                    let (source, mut graph) = (self.fix(delay.source), std::mem::take(&mut self.graph));
                    let own = self.variable(&mut graph, Role::Undelayed { table }, table, 0);
                    self.graph = graph;
                    vec![(self.roles.len() - 1, self.graph.sub(source, own))]
                }
                Role::Input { .. } | Role::Undelayed { .. } => continue,
            };
            for (var, row) in rows {
                self.rows[var] = Some(row);
                pending.push(row);
            }
        }
    }

    fn lags(&mut self) -> Result<Vec<Lag>, Diagnostic> {
        let mut lags = Vec::new();
        for delay in &self.frozen.delays {
            let roles = [Role::Delayed { table: delay.table }, Role::Undelayed { table: delay.table }];
            let [Some(delayed), Some(source)] = roles.map(|role| self.graph.as_var(*self.added.get(&role)?)) else {
                continue;
            };
            let lag = self.fix(delay.lag);
            let is_plain = !self.graph.depends(lag).any(Depends::TIME) && self.has_moving_delay != Some(delay.table);
            // At rest, a lag that goes by the states acts as a constant one.
            let seconds = self.evaluate(&self.point, [lag])[0];
            if let (false, Table::History { span, .. }) =
                (is_plain && seconds >= 0.0, &self.flat.tables[delay.table.index()])
            {
                let error =
                    Diagnostic::error("a delay that changes with time, or is differentiated, cannot be linearised");
                return Err(error
                    .label(*span, "this one")
                    .help("give it a constant lag, or put a first-order lag in its place"));
            }
            lags.push(Lag { delayed: delayed.index(), source: source.index(), seconds });
        }
        Ok(lags)
    }

    fn evaluate(&self, point: &[f64], roots: impl IntoIterator<Item = ExprId>) -> Vec<f64> {
        let (tables, mut known) = (self.values.tables(self.flat), Memo::default());
        let leaf = |leaf| if let Leaf::Var(var) = leaf { point[var.index()] } else { self.frozen.time };
        roots.into_iter().map(|root| self.graph.evaluate(root, &mut known, &tables, leaf)).collect()
    }

    /// The slopes, and how many links they have.
    fn slopes(&mut self, roots: &[ExprId]) -> (Vec<Slope>, usize) {
        let (mut gradients, mut slopes) = (Gradients::<NoisySlope>::new(self.roles.len() as u32, WIDEST), Vec::new());
        let mut add = |row, gradient: &[(u32, NoisySlope)]| {
            slopes.extend(gradient.iter().map(|&(var, NoisySlope { formula, offset })| Slope {
                row,
                var: var as usize,
                formula,
                error: offset.error(),
            }));
        };
        for (row, &root) in roots.iter().enumerate() {
            let column = |leaf| if let Leaf::Var(var) = leaf { Some(var.0) } else { None };
            add(row, gradients.of(&mut self.graph, root, ExprId::ZERO, column));
        }
        for (link, gradient) in gradients.links().enumerate() {
            add(roots.len() + link, gradient);
            add(roots.len() + link, &[((self.roles.len() + link) as u32, NoisySlope::exact(-1.0))]);
        }
        (slopes, gradients.links().len())
    }

    /// The slopes' values and the row of a kink, or the row of a slope that is infinite.
    ///
    /// A formula can be undefined where the slope is not, as for `x * sqrt(abs(x))` at zero. Nearby points decide.
    fn numbers(&self, roots: &[ExprId], slopes: &[Slope]) -> Result<(Vec<f64>, Option<usize>), usize> {
        let at = |shift: f64| {
            let moved = |(k, &value): (usize, &f64)| {
                value + shift * (1.0 + (k as f64 * 0.618).fract()) * if value == 0.0 { 1e-6 } else { value.abs() }
            };
            let point: Vec<f64> = self.point.iter().enumerate().map(moved).collect();
            let values = self.evaluate(&point, slopes.iter().map(|slope| slope.formula.expr));
            let numbers = slopes.iter().zip(values).map(|(Slope { formula, .. }, value)| match formula.expr {
                ExprId::ZERO => formula.offset,
                _ => formula.offset + formula.scale * value,
            });
            numbers.collect::<Vec<f64>>()
        };
        let (mut numbers, mut kink) = (at(0.0), None);
        if numbers.iter().all(|number| number.is_finite()) && !self.has_tie(roots) {
            return Ok((numbers, None));
        }
        let [far, near] = DISTANCES.map(|distance| [at(-distance), at(distance)]);
        for (k, number) in numbers.iter_mut().enumerate() {
            let gap = |sides: &[Vec<f64>; 2]| (sides[0][k] - sides[1][k]).abs();
            if gap(&near) > 0.5 * gap(&far) && gap(&near) > 1e-6 * near[0][k].abs() {
                kink = kink.or(Some(slopes[k].row));
            }
            if !number.is_finite() {
                let side = (0..2).find(|&side| near[side][k].is_finite()).ok_or(slopes[k].row)?;
                *number = match near[side][k].abs() / far[side][k].abs() {
                    ratio if ratio > 1.1 => return Err(slopes[k].row),
                    ratio if ratio < 0.9 => 0.0,
                    _ => near[side][k],
                };
            }
        }
        Ok((numbers, kink))
    }

    /// Whether the point lies on the corner of an `abs`, a `min`, a `max` or a table.
    fn has_tie(&self, roots: &[ExprId]) -> bool {
        let (mut seen, mut operands, mut tables) = (Memo::default(), Vec::new(), false);
        for &root in roots {
            self.graph.visit(root, &mut seen, |id, node| match node {
                _ if !self.graph.depends(id).any(Depends::VAR) => {}
                Node::Unary(Unary::Abs, a) => operands.extend([a, ExprId::ZERO]),
                Node::Binary(Binary::Min | Binary::Max | Binary::Less | Binary::LessEqual, a, b) => {
                    operands.extend([a, b])
                }
                Node::Lookup(..) => tables = true,
                _ => {}
            });
        }
        tables || self.evaluate(&self.point, operands).chunks_exact(2).any(|pair| pair[0] == pair[1])
    }
}
