//! Solves a block of equations as far as algebra can, and leaves the rest as a loop.
//!
//! Unknowns that occur only linearly are eliminated symbolically, with pivots chosen by their present values; tearing
//! by structure alone can lose every digit. A large block is reduced only while that causes no fill, so a grid stays
//! a sparse implicit system.

use std::ops::Range;

use halfarrow_expr::{Degree, ExprId, Gradients, Graph, Leaf, Memo, VarId};
use rustc_hash::FxHashMap;

use crate::eliminate::{Algebra, Entry, Matrix};
use crate::program::{Form, Leftover, Program};
use crate::system::{Factor, RowId, System, Term};

/// Equations that must be solved numerically.
#[derive(Clone, Debug)]
pub struct Loop {
    /// Its unknowns, among the program's variables.
    pub vars: Range<usize>,
    /// No older node depends on them.
    pub oldest: ExprId,
    pub residuals: Vec<ExprId>,
    /// For each residual, the sum of the sizes of its terms.
    pub magnitudes: Vec<ExprId>,
    /// The Jacobian by rows: where each row starts, and each entry's column and expression.
    pub starts: Vec<u32>,
    pub columns: Vec<u32>,
    pub slopes: Vec<ExprId>,
    pub degree: Degree,
    pub(crate) block: usize,
}

/// Blocks up to this size are eliminated whatever the fill.
const SMALL: usize = 64;
/// A pivot row longer than this is worth avoiding at some cost in accuracy.
const WIDE: usize = 32;

impl Program {
    pub(crate) fn solve_block(
        &mut self,
        system: &System,
        block: usize,
        rows: &[u32],
        guesses: &FxHashMap<VarId, f64>,
        work: &mut Workspace,
    ) {
        let (oldest, first_var, imported) = (ExprId::new(self.graph.size()), self.vars.len(), self.imported.count());
        let mut unknowns: Vec<VarId> = rows.iter().map(|&row| self.unknown_of(row)).collect();
        unknowns.sort_unstable();
        let column_of = |var: VarId| unknowns.binary_search(&var).ok();
        let mut torn = vec![false; rows.len()];
        for &row in rows {
            system.hidden_unknowns(RowId(row), &mut work.seen, |var| {
                column_of(var).into_iter().for_each(|k| torn[k] = true)
            });
        }
        if torn.contains(&true) {
            torn.iter_mut().zip(&unknowns).for_each(|(torn, var)| *torn |= guesses.contains_key(var));
        }
        let mut matrix = Matrix::new();
        for (&var, &torn) in unknowns.iter().zip(&torn) {
            matrix.add_column();
            if torn {
                self.introduce(var);
            }
        }

        work.degrees.clear();
        let mut columns = Columns { unknowns: &unknowns, bent: Vec::new(), places: FxHashMap::default() };
        let mut rests: Vec<ExprId> = rows
            .iter()
            .map(|&row| self.enter_row(system.terms(RowId(row)), &mut matrix, &mut columns, oldest, work))
            .collect();
        // States go last, so that at a singular start it is they that are left at zero.
        for states in [false, true] {
            let linear = (0..rows.len()).filter(|&k| !torn[k] && system.rate(unknowns[k]).is_some() == states);
            matrix.sweep(&mut self.graph, linear.map(|k| k as u32), |matrix, column| {
                pivot_row(matrix, column, rows.len())
            });
        }
        for operation in &matrix.operations {
            let (target, pivot) = (operation.target as usize, operation.pivot as usize);
            rests[target] = self.graph.reduced(Some(rests[target]), operation.tag, rests[pivot]);
        }
        for k in (0..rows.len()).filter(|&k| !torn[k] && matrix.is_live(k as u32) && matrix.count(k as u32) > 0) {
            self.introduce(unknowns[k]);
        }

        let vars = first_var..self.vars.len();
        let mut residuals = Vec::new();
        let mut degree = Degree::Fixed;
        for k in matrix.live_rows() {
            let residual = self.row_sum(&columns, matrix.entries(k).iter(), rests[k as usize]);
            match self.degree_in_block(residual, oldest, work) {
                its if (its > Degree::Moving || self.form == Form::Undivided) && residuals.len() < vars.len() => {
                    degree = degree.max(its);
                    residuals.push(residual);
                }
                _ => self.leftovers.push(Leftover { block, row: RowId(rows[k as usize]), residual }),
            }
        }
        // What a singular block leaves undetermined is zero.
        residuals.extend(
            (vars.start + residuals.len()..vars.end).map(|var| self.graph.var(VarId::new(var))).collect::<Vec<_>>(),
        );

        if let ([residual], true) = (&residuals[..], degree < Degree::Nonlinear && self.form == Form::Solved) {
            let solution = self.solve_linear(*residual, oldest, work);
            self.values[self.vars[first_var].index()] = solution;
            let leftovers = self.leftovers.iter_mut().rev().take_while(|leftover| leftover.block == block);
            work.rewritten.clear();
            for expr in columns.bent.iter_mut().chain(leftovers.map(|leftover| &mut leftover.residual)) {
                *expr = with_unknown(&mut self.graph, *expr, oldest, solution, &mut work.rewritten);
            }
            self.imported.truncate(imported);
        } else if !residuals.is_empty() {
            self.add_loop(block, vars, oldest, residuals, degree.max(Degree::Linear), work);
        }

        for &(row, column) in matrix.pivots.iter().rev() {
            let (lead, others): (Vec<_>, Vec<_>) = matrix.entries(row).iter().partition(|entry| entry.column == column);
            let sum = self.row_sum(&columns, others.into_iter(), rests[row as usize]);
            let quotient = self.graph.div(sum, lead[0].tag);
            self.values[unknowns[column as usize].index()] = self.graph.neg(quotient);
        }
    }

    /// Adds the terms that hold the block's unknowns to the matrix, and returns the sum of the rest, which follows the
    /// row operations as one expression.
    fn enter_row(
        &mut self,
        terms: &[Term],
        matrix: &mut Matrix<ExprId>,
        columns: &mut Columns,
        oldest: ExprId,
        work: &mut Workspace,
    ) -> ExprId {
        let (mut entries, mut rest) = (Vec::new(), Vec::new());
        for term in terms {
            let column = match term.atom.factor() {
                Factor::Unknown(var) => columns.unknowns.binary_search(&var).ok().map(|column| column as u32),
                Factor::Opaque(source) => {
                    let expr = self.express(source);
                    (self.degree_in_block(expr, oldest, work) > Degree::Moving).then(|| {
                        *columns.places.entry(source).or_insert_with(|| {
                            columns.bent.push(expr);
                            matrix.add_column()
                        })
                    })
                }
            };
            match column.zip(self.system.graph.constant(term.coefficient)) {
                Some((column, value)) => entries.push(Entry { column, value, tag: self.express(term.coefficient) }),
                None => rest.push(term),
            }
        }
        matrix.add_row(entries, |column| (column as usize) < columns.unknowns.len());
        self.combine(rest.into_iter(), false)
    }

    fn degree_in_block(&self, expr: ExprId, oldest: ExprId, work: &mut Workspace) -> Degree {
        let leaf = |leaf| if matches!(leaf, Leaf::Var(_)) { Degree::Linear } else { Degree::Moving };
        self.graph.degree(expr, oldest, &mut work.degrees, leaf)
    }

    fn row_sum<'a>(
        &mut self,
        columns: &Columns,
        entries: impl Iterator<Item = &'a Entry<ExprId>>,
        rest: ExprId,
    ) -> ExprId {
        let mut terms = vec![rest];
        for entry in entries {
            let factor = match columns.unknowns.get(entry.column as usize) {
                Some(&unknown) => self.value(unknown),
                None => columns.bent[entry.column as usize - columns.unknowns.len()],
            };
            terms.push(self.graph.mul(entry.tag, factor));
        }
        self.graph.sum(&mut terms)
    }

    /// The root of a residual that is linear in the only variable among the nodes from `oldest` on.
    fn solve_linear(&mut self, residual: ExprId, oldest: ExprId, work: &mut Workspace) -> ExprId {
        work.gradients.reset();
        let gradient = work.gradients.of(&mut self.graph, residual, oldest, |_| Some(0));
        let slope = gradient.first().map_or(ExprId::ZERO, |&(_, slope)| slope);
        work.rewritten.clear();
        let offset = with_unknown(&mut self.graph, residual, oldest, ExprId::ZERO, &mut work.rewritten);
        let quotient = self.graph.div(offset, slope);
        self.graph.neg(quotient)
    }

    pub(crate) fn add_loop(
        &mut self,
        block: usize,
        vars: Range<usize>,
        oldest: ExprId,
        residuals: Vec<ExprId>,
        degree: Degree,
        work: &mut Workspace,
    ) {
        let (mut starts, mut columns, mut slopes) = (vec![0], Vec::new(), Vec::new());
        work.gradients.reset();
        for &residual in &residuals {
            let column = |leaf| if let Leaf::Var(var) = leaf { Some((var.index() - vars.start) as u32) } else { None };
            for &(column, slope) in work.gradients.of(&mut self.graph, residual, oldest, column) {
                columns.push(column);
                slopes.push(slope);
            }
            starts.push(columns.len() as u32);
        }
        work.rewritten.clear();
        let magnitudes =
            residuals.iter().map(|&residual| self.graph.magnitude(residual, oldest, &mut work.rewritten)).collect();
        self.loops.push(Loop { vars, oldest, residuals, magnitudes, starts, columns, slopes, degree, block });
    }
}

/// What the columns of a block's matrix stand for: its unknowns, then the nonlinear terms that hold them. Carrying
/// those as columns gives each residual one coefficient for each, so an iteration has little to compute.
struct Columns<'a> {
    unknowns: &'a [VarId],
    bent: Vec<ExprId>,
    /// The column of each nonlinear term, by its expression in the system.
    places: FxHashMap<ExprId, u32>,
}

/// Memory that all blocks share, since each table is as long as the graph.
#[derive(Default)]
pub(crate) struct Workspace {
    pub seen: Memo<()>,
    degrees: Memo<Degree>,
    rewritten: Memo<ExprId>,
    gradients: Gradients,
}

/// `expr` with `value` for the only variable among the nodes from `oldest` on.
fn with_unknown(graph: &mut Graph, expr: ExprId, oldest: ExprId, value: ExprId, done: &mut Memo<ExprId>) -> ExprId {
    graph.substitute(expr, done, |graph, id| if id < oldest { Some(id) } else { graph.as_var(id).map(|_| value) })
}

fn pivot_row(matrix: &Matrix<ExprId>, column: u32, block_size: usize) -> Option<u32> {
    let mut row = matrix.choose(column, 0.1, |_| true)?;
    if matrix.entries(row).len() > WIDE {
        row = matrix.choose(column, 1e-6, |_| true)?;
    }
    let (across, down) = (matrix.entries(row).len(), matrix.count(column));
    (block_size <= SMALL || (across - 1) * (down - 1) < across + down).then_some(row)
}
