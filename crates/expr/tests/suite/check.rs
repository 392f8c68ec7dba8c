//! Compares the evaluators with a plain walk of the graph.

use halfarrow_expr::{
    Binary, Evaluator, ExprId, Graph, Layout, Leaf, Machine, Memo, Segment, TableId, Tables, Tape, TapeBuilder, Unary,
    VarId,
};

pub const EVALUATORS: [Evaluator; 4] = [Evaluator::Interpreter, Evaluator::Native, Evaluator::Batched, Evaluator::Auto];

pub const UNARY: [Unary; 17] = {
    use Unary::*;
    [Neg, Abs, Sign, Floor, Sqrt, Exp, Log, Log10, Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh, Tanh]
};

pub const BINARY: [Binary; 11] = {
    use Binary::*;
    [Add, Sub, Mul, Div, Pow, Atan2, Min, Max, Less, LessEqual, Equal]
};

pub const SPECIAL: [f64; 16] = {
    let (nan, inf) = (f64::NAN, f64::INFINITY);
    [nan, inf, -inf, 0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 3.0, 1e-310, 1e300, -1e300, 709.5, -720.0, -750.0]
};

/// Table `n` is `sin((n + 1) x)`.
pub struct Sines;

impl Tables for Sines {
    fn lookup(&self, table: TableId, order: u8, x: f64) -> f64 {
        let rate = f64::from(table.0 + 1);
        rate.powi(order.into()) * (rate * x + f64::from(order) * std::f64::consts::FRAC_PI_2).sin()
    }
}

pub fn vars(graph: &mut Graph, count: usize) -> Vec<ExprId> {
    (0..count).map(|k| graph.var(VarId::new(k))).collect()
}

/// A graph, and the roots of each segment.
pub struct Case {
    pub graph: Graph,
    pub layout: Layout,
    pub segments: Vec<Vec<ExprId>>,
}

impl Case {
    pub fn new(graph: Graph, vars: usize, segments: Vec<Vec<ExprId>>) -> Self {
        Self { graph, layout: Layout { vars, held: 0 }, segments }
    }

    pub fn tape(&self) -> Tape {
        let mut builder = TapeBuilder::new(&self.graph, self.layout);
        for roots in &self.segments {
            builder.segment(roots.iter().copied());
        }
        builder.finish()
    }

    pub fn expected(&self, inputs: &[f64]) -> Vec<Vec<f64>> {
        let mut known = Memo::default();
        let leaf = |leaf| match leaf {
            Leaf::Var(var) => inputs[var.index()],
            Leaf::Held(held) => inputs[self.layout.held()][held.index()],
            _ => inputs[self.layout.time()],
        };
        let mut evaluate = |&root: &ExprId| self.graph.evaluate(root, &mut known, &Sines, leaf);
        self.segments.iter().map(|roots| roots.iter().map(&mut evaluate).collect()).collect()
    }

    pub fn run(&self, machine: &mut Machine, segment: usize) -> Vec<f64> {
        let mut out = vec![12345.0; self.segments[segment].len()];
        machine.run(Segment::new(segment), &Sines, &mut out);
        out
    }

    /// Runs all segments in order at one point.
    #[track_caller]
    pub fn check_machine(&self, machine: &mut Machine, inputs: &[f64], tolerance: Tolerance, context: &str) {
        machine.inputs_mut().copy_from_slice(inputs);
        for (segment, expected) in self.expected(inputs).iter().enumerate() {
            tolerance.check(&self.run(machine, segment), expected, &format!("{context}, segment {segment}"));
        }
    }

    #[track_caller]
    pub fn check(&self, evaluators: &[Evaluator], points: &[Vec<f64>], tolerance: Tolerance, context: &str) {
        for &evaluator in evaluators {
            let mut machine = Machine::new(self.tape(), evaluator);
            for inputs in points {
                self.check_machine(&mut machine, inputs, tolerance, &format!("{context}, {evaluator:?}"));
            }
        }
    }

    pub fn points(&self, count: usize, mut value: impl FnMut() -> f64) -> Vec<Vec<f64>> {
        (0..count).map(|_| (0..self.layout.inputs()).map(|_| value()).collect()).collect()
    }
}

#[derive(Clone, Copy)]
pub enum Tolerance {
    /// The same bits, or NaN for NaN.
    Exact,
    /// In units of the machine epsilon, relative to each value.
    Relative(f64),
    /// In units of the machine epsilon, relative to the largest value.
    OfLargest(f64),
}

impl Tolerance {
    #[track_caller]
    pub fn check(self, actual: &[f64], expected: &[f64], context: &str) {
        assert_eq!(actual.len(), expected.len());
        let largest = expected.iter().fold(0.0, |largest, value| value.abs().max(largest));
        for (k, (&actual, &expected)) in actual.iter().zip(expected).enumerate() {
            let bound = match self {
                Self::Exact => 0.0,
                Self::Relative(units) => units * f64::EPSILON * expected.abs(),
                Self::OfLargest(units) => units * f64::EPSILON * largest,
            };
            let same = actual.to_bits() == expected.to_bits() || (actual.is_nan() && expected.is_nan());
            assert!(same || (actual - expected).abs() < bound, "{context}, output {k}: {actual:e}, not {expected:e}");
        }
    }
}
