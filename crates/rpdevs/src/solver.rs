//! Solves one equation for one of its two own variables, as a polynomial in time.

use halfarrow_expr::{Degree, ExprId, Graph, Leaf, Memo, VarId, taylor};
use halfarrow_model::Table;
use halfarrow_solve::Undefined;
use halfarrow_solve::linear::Pattern;
use halfarrow_solve::nonlinear::{self, Effort, Residuals, Shape};

use crate::formula::Formula;
use crate::outlook::Outlook;
use crate::series::{Series, WIDE};

/// The first arguments of every formula are two own variables and the time. The rest arrive as signals.
pub const OWN_ARGUMENTS: usize = 3;
/// Stands where a formula has no own variable.
pub const NO_VARIABLE: VarId = VarId(u32::MAX);

/// Makes formulas from a copy of the model's expressions.
pub struct Compiler<'a> {
    pub graph: Graph,
    tables: &'a [Table],
    exprs: Memo<ExprId>,
    degrees: Memo<Degree>,
    seen: Memo<()>,
}

impl<'a> Compiler<'a> {
    pub fn new(graph: Graph, tables: &'a [Table]) -> Self {
        Self { graph, tables, exprs: Memo::default(), degrees: Memo::default(), seen: Memo::default() }
    }

    pub fn leaves([first, second]: [VarId; 2]) -> Vec<Leaf> {
        vec![Leaf::Var(first), Leaf::Var(second), Leaf::Time]
    }

    pub fn formula(&mut self, root: ExprId, leaves: &mut Vec<Leaf>) -> Formula<'a> {
        Formula::new(&self.graph, root, leaves, self.tables, &mut self.exprs)
    }

    pub fn variables(&mut self, root: ExprId) -> Vec<VarId> {
        let mut variables = Vec::new();
        self.seen.clear();
        self.graph.visit(root, &mut self.seen, |id, _| variables.extend(self.graph.as_var(id)));
        variables
    }

    /// `[a, b]` if the expression is `a + b * variable`.
    pub fn affine(&mut self, root: ExprId, variable: VarId) -> Option<[ExprId; 2]> {
        self.degrees.clear();
        let degree = |leaf| if leaf == Leaf::Var(variable) { Degree::Linear } else { Degree::Moving };
        (self.graph.degree(root, ExprId::ZERO, &mut self.degrees, degree) < Degree::Nonlinear).then(|| {
            let slope = self.graph.partial(root, variable, &mut self.exprs);
            self.exprs.clear();
            let zeroed = |graph: &mut Graph, id| (graph.as_var(id) == Some(variable)).then_some(ExprId::ZERO);
            [self.graph.substitute(root, &mut self.exprs, zeroed), slope]
        })
    }

    /// For `residual = 0`, whose own variables are the first two `leaves`.
    pub fn equation(&mut self, residual: ExprId, own: [VarId; 2], leaves: &mut Vec<Leaf>) -> Equation<'a> {
        let explicit = own.map(|variable| {
            let [rest, slope] = self.affine(residual, variable).filter(|&[_, slope]| slope != ExprId::ZERO)?;
            let negated = self.graph.neg(rest);
            let solution = self.graph.div(negated, slope);
            Some(self.formula(solution, leaves))
        });
        let is_enough = own[1] == NO_VARIABLE && explicit[0].is_some();
        let implicit = (!is_enough).then(|| {
            let slopes = own.map(|variable| self.graph.partial(residual, variable, &mut self.exprs));
            self.exprs.clear();
            let magnitude = self.graph.magnitude(residual, ExprId::ZERO, &mut self.exprs);
            Box::new(Implicit {
                residual: self.formula(residual, leaves),
                slopes: slopes.map(|slope| self.formula(slope, leaves)),
                magnitude: self.formula(magnitude, leaves),
                newton: nonlinear::Solver::new(Pattern { starts: vec![0, 1], columns: vec![0] }, Shape::Nonlinear),
                point: Vec::new(),
            })
        });
        Equation { explicit, implicit }
    }
}

pub struct Equation<'a> {
    /// For each own variable in which it is linear.
    explicit: [Option<Formula<'a>>; 2],
    implicit: Option<Box<Implicit<'a>>>,
}

struct Implicit<'a> {
    residual: Formula<'a>,
    slopes: [Formula<'a>; 2],
    magnitude: Formula<'a>,
    newton: nonlinear::Solver,
    point: Vec<Series>,
}

/// Which own variable is wanted. The other is `offset + gain * wanted`.
#[derive(Clone, Copy)]
pub struct Question {
    pub wanted: usize,
    pub offset: Series,
    pub gain: Series,
    pub guess: f64,
}

impl Question {
    pub fn given(wanted: usize, other: Series, guess: f64) -> Self {
        Self { wanted, offset: other, gain: Series::ZERO, guess }
    }

    fn pose(&self, arguments: &mut [Series], answer: Series) {
        (arguments[self.wanted], arguments[1 - self.wanted]) = (answer, self.offset + self.gain * answer);
    }

    /// The residual's, by the wanted variable.
    fn slope(&self, slopes: &mut [Formula; 2], arguments: &[Series], outlook: &mut Outlook) -> f64 {
        let now = outlook.now;
        let mut by = |own: usize| slopes[own].evaluate(arguments, outlook).at(now);
        by(self.wanted) + if self.gain.is_zero() { 0.0 } else { self.gain.at(now) * by(1 - self.wanted) }
    }
}

impl Equation<'_> {
    /// The answer is not finite if there is none.
    pub fn solve(&mut self, question: Question, arguments: &mut [Series], outlook: &mut Outlook) -> Series {
        let question =
            Question { offset: question.offset.about(outlook.now), gain: question.gain.about(outlook.now), ..question };
        match (&mut self.explicit[question.wanted], &mut self.implicit) {
            (Some(explicit), _) if question.gain.is_zero() => {
                question.pose(arguments, Series::ZERO);
                explicit.evaluate(arguments, outlook)
            }
            (_, Some(implicit)) => implicit.solve(question, arguments, outlook),
            (_, None) => Series::steady(f64::NAN),
        }
    }
}

impl Implicit<'_> {
    /// Newton's method finds the value. Each further step with the same slope makes one more term right.
    fn solve(&mut self, question: Question, arguments: &mut [Series], outlook: &mut Outlook) -> Series {
        let now = outlook.now;
        let frozen = |series: &Series| Series::steady(series.at(now));
        self.point.clear();
        self.point.extend(arguments.iter().map(frozen));
        let Self { residual, slopes, magnitude, newton, point } = self;
        let still = Question { offset: frozen(&question.offset), gain: frozen(&question.gain), ..question };
        let mut system = Frozen { residual, slopes, magnitude, point, question: still, outlook: *outlook };
        let mut root = [question.guess];
        if newton.solve(&mut system, &mut root, Effort::Thorough).is_err() {
            return Series::steady(f64::NAN);
        }
        let (mut answer, before) = (Series::steady(root[0]), *outlook);
        let mut slope = 0.0;
        for pass in 0..WIDE {
            question.pose(arguments, answer);
            *outlook = before;
            let miss = self.residual.evaluate(arguments, outlook);
            if miss.is_constant() {
                return if miss.is_steady { answer } else { answer.unsteady() };
            }
            // On a kink, only the first pass shows which side's slope holds.
            if pass < 2 {
                slope = question.slope(&mut self.slopes, arguments, &mut before.clone());
            }
            let mut terms = taylor::sub(answer.terms_at(now), miss.terms_at(now).map(|term| term / slope));
            terms[0] = root[0];
            answer = Series::truncated(now, terms);
            if !terms[1].is_finite() {
                break;
            }
        }
        answer
    }
}

/// The equation at one time.
struct Frozen<'s, 'a> {
    residual: &'s mut Formula<'a>,
    slopes: &'s mut [Formula<'a>; 2],
    magnitude: &'s mut Formula<'a>,
    point: &'s mut [Series],
    question: Question,
    outlook: Outlook,
}

impl Residuals for Frozen<'_, '_> {
    fn residuals(&mut self, z: &[f64], r: &mut [f64]) -> Result<(), Undefined> {
        self.question.pose(self.point, Series::steady(z[0]));
        r[0] = self.residual.evaluate(self.point, &mut self.outlook).at(0.0);
        if r[0].is_finite() { Ok(()) } else { Err(Undefined) }
    }

    fn jacobian(&mut self, values: &mut [f64]) {
        values[0] = self.question.slope(self.slopes, self.point, &mut self.outlook);
    }

    fn magnitudes(&mut self, out: &mut [f64]) {
        out[0] = self.magnitude.evaluate(self.point, &mut self.outlook).at(0.0);
    }
}
