//! Recognises the four kinds of source that M/CD++ has, however they are written.

use std::f64::consts::{FRAC_PI_2, TAU};

use halfarrow_expr::{Binary, ExprId, Leaf, Node, Unary, VarId, select};
use halfarrow_model::{Flat, Role, Test};
use rustc_hash::FxHashMap;

use crate::classes::Form;

/// Deeper expressions, and so also circular definitions, are not recognised.
const MOST_DEPTH: usize = 200;

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    None,
    Step {
        start: f64,
    },
    Sine {
        omega: f64,
        phase: f64,
    },
    Pulse {
        period: f64,
        duty: f64,
    },
    /// The whole periods so far.
    Count {
        period: f64,
    },
}

/// `offset + slope * time + height * shape`.
#[derive(Clone, Copy)]
struct Wave {
    offset: f64,
    slope: f64,
    height: f64,
    shape: Shape,
}

impl Wave {
    fn constant(offset: f64) -> Self {
        Self { offset, slope: 0.0, height: 0.0, shape: Shape::None }
    }

    fn of(shape: Shape) -> Self {
        Self { height: 1.0, shape, ..Self::constant(0.0) }
    }

    fn as_constant(self) -> Option<f64> {
        (self.slope == 0.0 && self.height == 0.0).then_some(self.offset)
    }

    fn map(self, linear: impl Fn(f64) -> f64) -> Self {
        Self { offset: linear(self.offset), slope: linear(self.slope), height: linear(self.height), ..self }
    }

    fn plus(self, other: Self) -> Option<Self> {
        let (offset, slope, height) =
            (self.offset + other.offset, self.slope + other.slope, self.height + other.height);
        Some(Self { offset, slope, height, shape: common_shape(&[self, other])? })
    }

    /// Whether it is above zero.
    fn sign(self) -> Option<Self> {
        let Self { offset, slope, height, shape } = self;
        match shape {
            _ if slope == 0.0 => None,
            _ if height == 0.0 => {
                let step = Self::of(Shape::Step { start: -offset / slope });
                Some(if slope > 0.0 { step } else { Self { offset: 1.0, height: -1.0, ..step } })
            }
            // It is `slope` times the time since the period began, plus the offset.
            Shape::Count { period } if (height + slope * period).abs() <= 4.0 * f64::EPSILON * height.abs() => {
                let pulse = Self::of(Shape::Pulse { period, duty: (offset / height).clamp(0.0, 1.0) });
                Some(if slope < 0.0 { pulse } else { Self { offset: 1.0, height: -1.0, ..pulse } })
            }
            _ => None,
        }
    }
}

fn common_shape(waves: &[Wave]) -> Option<Shape> {
    let mut shapes = waves.iter().filter(|wave| wave.height != 0.0).map(|wave| wave.shape);
    let first = shapes.next().unwrap_or(Shape::None);
    shapes.all(|shape| shape == first).then_some(first)
}

/// Any function of waves that take two values, and switch between them together.
fn of_two_values<const N: usize>(waves: [Wave; N], function: impl Fn([f64; N]) -> f64) -> Option<Wave> {
    let shape =
        common_shape(&waves).filter(|shape| matches!(shape, Shape::None | Shape::Step { .. } | Shape::Pulse { .. }))?;
    let [low, high] = [0.0, 1.0].map(|level| function(waves.map(|wave| wave.offset + level * wave.height)));
    waves.iter().all(|wave| wave.slope == 0.0).then_some(Wave { offset: low, slope: 0.0, height: high - low, shape })
}

pub struct Waves<'a> {
    flat: &'a Flat,
    definitions: FxHashMap<VarId, ExprId>,
    known: FxHashMap<ExprId, Option<Wave>>,
}

impl<'a> Waves<'a> {
    pub fn new(flat: &'a Flat) -> Self {
        let definitions = flat.equations.iter().filter_map(|it| Some((flat.exprs.as_var(it.left)?, it.right)));
        let definitions = definitions.filter(|(variable, _)| flat.variables[variable.index()].role == Role::Declared);
        Self { flat, definitions: definitions.collect(), known: FxHashMap::default() }
    }

    pub fn constant(&mut self, expr: ExprId) -> Option<f64> {
        self.wave(expr, 0)?.as_constant().filter(|value| value.is_finite())
    }

    /// The kind of source, and its numbers in the order of its class.
    pub fn source(&mut self, expr: ExprId) -> Option<(Form, Vec<f64>)> {
        let Wave { offset, height, shape, .. } = self.wave(expr, 0).filter(|wave| wave.slope == 0.0)?;
        let (form, numbers) = match shape {
            _ if height == 0.0 => (Form::Constant, vec![offset]),
            Shape::Step { start } => (Form::Step, vec![height, offset, start]),
            Shape::Sine { omega, phase } => (Form::Sine, vec![height, offset, omega / TAU, phase]),
            Shape::Pulse { period, duty } => (Form::Pulse, vec![height, offset, period, 100.0 * duty]),
            Shape::None | Shape::Count { .. } => return None,
        };
        numbers.iter().all(|number| number.is_finite()).then_some((form, numbers))
    }

    /// Whether a variable has gone into a value that was recognised.
    pub fn has_used(&self, expr: ExprId) -> bool {
        self.known.contains_key(&expr)
    }

    fn wave(&mut self, expr: ExprId, depth: usize) -> Option<Wave> {
        if let Some(value) = self.flat.exprs.constant(expr) {
            return Some(Wave::constant(value));
        } else if let Some(&known) = self.known.get(&expr) {
            return known;
        }
        let wave = if depth < MOST_DEPTH { self.work_out(expr, depth + 1) } else { None };
        self.known.insert(expr, wave);
        wave
    }

    fn work_out(&mut self, expr: ExprId, depth: usize) -> Option<Wave> {
        match self.flat.exprs.node(expr) {
            Node::Leaf(Leaf::Time) => Some(Wave { slope: 1.0, ..Wave::constant(0.0) }),
            Node::Leaf(Leaf::Var(variable)) => self.wave(*self.definitions.get(&variable)?, depth),
            Node::Leaf(Leaf::Held(held)) => {
                let relation = self.flat.relations[held.index()];
                let argument = self.wave(relation.argument, depth)?;
                match relation.test {
                    Test::Positive => of_two_values([argument], |[it]| f64::from(it > 0.0)).or(argument.sign()),
                    Test::NotNegative => of_two_values([argument], |[it]| f64::from(it >= 0.0)).or(argument.sign()),
                    Test::Floor if argument.offset == 0.0 && argument.height == 0.0 && argument.slope > 0.0 => {
                        // The period as it was written, where there is one, is not rounded twice.
                        let written = match self.flat.exprs.node(relation.argument) {
                            Node::Binary(Binary::Div, ExprId::TIME, period) => self.constant(period),
                            _ => None,
                        };
                        Some(Wave::of(Shape::Count { period: written.unwrap_or(1.0 / argument.slope) }))
                    }
                    _ => None,
                }
            }
            Node::Unary(op, a) => match (op, self.wave(a, depth)?) {
                (Unary::Neg, a) => Some(a.map(|it| -it)),
                (Unary::Sin | Unary::Cos, Wave { offset, slope, height: 0.0, .. }) if slope != 0.0 => {
                    let phase = if op == Unary::Cos { offset + FRAC_PI_2 } else { offset };
                    Some(Wave::of(Shape::Sine { omega: slope, phase }))
                }
                (_, a) => of_two_values([a], |[a]| op.apply(a)),
            },
            Node::Binary(op, a, b) => {
                let (a, b) = (self.wave(a, depth)?, self.wave(b, depth)?);
                match (op, a.as_constant(), b.as_constant()) {
                    (Binary::Add, ..) => a.plus(b),
                    (Binary::Sub, ..) => a.plus(b.map(|it| -it)),
                    (Binary::Mul, Some(factor), _) => Some(b.map(|it| factor * it)),
                    (Binary::Mul | Binary::Div, _, Some(number)) => Some(a.map(|it| op.apply(it, number))),
                    _ => of_two_values([a, b], |[a, b]| op.apply(a, b)),
                }
            }
            Node::Select(condition, yes, no) => {
                let waves = [self.wave(condition, depth)?, self.wave(yes, depth)?, self.wave(no, depth)?];
                of_two_values(waves, |[condition, yes, no]| select(condition, yes, no))
            }
            Node::Leaf(Leaf::Number | Leaf::Param(_)) | Node::Lookup(..) => None,
        }
    }
}
