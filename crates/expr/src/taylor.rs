//! Arithmetic on truncated Taylor series, whose `k`-th entry multiplies the `k`-th power of the time from now.
//!
//! The first entry of a result is the operation's plain value. At a kink a series takes the side that holds just after
//! now. Where a slope is infinite, as that of a square root at zero, the later entries are not finite.

use std::array::from_fn;
use std::f64::consts::LOG10_E;

use crate::{Binary, TableId, Tables, Unary};

/// Whole powers up to this are products, which stay finite at zero.
const MOST_FACTORS: f64 = 16.0;

#[inline]
pub fn constant<const N: usize>(value: f64) -> [f64; N] {
    from_fn(|k| if k == 0 { value } else { 0.0 })
}

/// The series of time itself.
#[inline]
pub fn time<const N: usize>(now: f64) -> [f64; N] {
    from_fn(|k| if k == 0 { now } else { f64::from(k == 1) })
}

#[inline]
pub fn is_constant<const N: usize>(a: &[f64; N]) -> bool {
    a[1..].iter().all(|&entry| entry == 0.0)
}

#[inline]
pub fn add<const N: usize>(a: [f64; N], b: [f64; N]) -> [f64; N] {
    from_fn(|k| a[k] + b[k])
}

#[inline]
pub fn sub<const N: usize>(a: [f64; N], b: [f64; N]) -> [f64; N] {
    from_fn(|k| a[k] - b[k])
}

#[inline]
pub fn scale<const N: usize>(factor: f64, a: [f64; N]) -> [f64; N] {
    from_fn(|k| factor * a[k])
}

#[inline]
pub fn mul<const N: usize>(a: [f64; N], b: [f64; N]) -> [f64; N] {
    let mut product = scale(a[0], b);
    for j in 1..N {
        for k in j..N {
            product[k] += a[j] * b[k - j];
        }
    }
    product
}

#[inline]
pub fn div<const N: usize>(mut a: [f64; N], b: [f64; N]) -> [f64; N] {
    for j in 0..N {
        a[j] /= b[0];
        for k in j + 1..N {
            a[k] -= a[j] * b[k - j];
        }
    }
    a
}

/// The `k`-th entry of a `y` with `y' = slope * a'`. It needs only the earlier entries of the slope.
fn chained<const N: usize>(k: usize, a: &[f64; N], slope: &[f64; N]) -> f64 {
    (1..=k).map(|j| j as f64 * a[j] * slope[k - j]).sum::<f64>() / k as f64
}

/// The function of `a` that has this value now, and a slope that may be written in terms of the function itself.
fn chain<const N: usize>(value: f64, a: [f64; N], slope: impl Fn([f64; N]) -> [f64; N]) -> [f64; N] {
    let mut y = constant(value);
    for k in 1..N {
        y[k] = chained(k, &a, &slope(y));
    }
    y
}

/// The function whose slope is a second function, whose slope is `sign` times the first.
fn paired<const N: usize>(value: f64, slope: f64, sign: f64, a: [f64; N]) -> [f64; N] {
    let (mut y, mut slope) = (constant(value), constant(slope));
    for k in 1..N {
        (y[k], slope[k]) = (chained(k, &a, &slope), sign * chained(k, &a, &y));
    }
    y
}

pub fn unary<const N: usize>(op: Unary, a: [f64; N]) -> [f64; N] {
    let (value, one) = (op.apply(a[0]), constant(1.0));
    if is_constant(&a) {
        return constant(value);
    }
    match op {
        Unary::Neg => scale(-1.0, a),
        Unary::Abs => scale(if a < [0.0; N] { -1.0 } else { 1.0 }, a),
        Unary::Sign | Unary::Floor => constant(value),
        Unary::Sqrt => chain(value, a, |y| div(constant(0.5), y)),
        Unary::Exp => chain(value, a, |y| y),
        Unary::Log => chain(value, a, |_| div(one, a)),
        Unary::Log10 => chain(value, a, |_| div(constant(LOG10_E), a)),
        Unary::Sin => paired(value, a[0].cos(), -1.0, a),
        Unary::Cos => paired(value, -a[0].sin(), -1.0, a),
        Unary::Sinh => paired(value, a[0].cosh(), 1.0, a),
        Unary::Cosh => paired(value, a[0].sinh(), 1.0, a),
        Unary::Tan => chain(value, a, |y| add(one, mul(y, y))),
        Unary::Tanh => chain(value, a, |y| sub(one, mul(y, y))),
        Unary::Atan => chain(value, a, |_| div(one, add(one, mul(a, a)))),
        Unary::Asin | Unary::Acos => {
            let sign = constant(if op == Unary::Asin { 1.0 } else { -1.0 });
            let slope = div(sign, unary(Unary::Sqrt, sub(one, mul(a, a))));
            chain(value, a, |_| slope)
        }
    }
}

pub fn binary<const N: usize>(op: Binary, a: [f64; N], b: [f64; N]) -> [f64; N] {
    let value = op.apply(a[0], b[0]);
    if value.is_nan() || is_constant(&a) && is_constant(&b) {
        return constant(value);
    }
    // Arrays compare entry by entry, which is how their series compare just after now.
    let mut result = match op {
        Binary::Add => add(a, b),
        Binary::Sub => sub(a, b),
        Binary::Mul => mul(a, b),
        Binary::Div => div(a, b),
        Binary::Pow => power(value, a, b),
        Binary::Atan2 => {
            let radius = add(mul(a, a), mul(b, b));
            sub(chain(0.0, a, |_| div(b, radius)), chain(0.0, b, |_| div(a, radius)))
        }
        Binary::Min | Binary::Max if (a <= b) == (op == Binary::Min) => a,
        Binary::Min | Binary::Max => b,
        Binary::Less => return constant(f64::from(a < b)),
        Binary::LessEqual => return constant(f64::from(a <= b)),
        Binary::Equal => [0.0; N],
    };
    result[0] = value;
    result
}

fn power<const N: usize>(value: f64, base: [f64; N], exponent: [f64; N]) -> [f64; N] {
    if !is_constant(&exponent) {
        chain(value, mul(exponent, unary(Unary::Log, base)), |y| y)
    } else if exponent[0].fract() == 0.0 && (0.0..=MOST_FACTORS).contains(&exponent[0]) {
        (0..exponent[0] as u32).fold(constant(1.0), |product, _| mul(product, base))
    } else {
        chain(value, base, |y| div(scale(exponent[0], y), base))
    }
}

/// `if condition then yes else no`.
pub fn select<const N: usize>(condition: f64, yes: [f64; N], no: [f64; N]) -> [f64; N] {
    from_fn(|k| crate::select(condition, yes[k], no[k]))
}

/// A table's derivative of some order, at a moving argument.
pub fn lookup<const N: usize>(tables: &dyn Tables, table: TableId, order: u8, mut argument: [f64; N]) -> [f64; N] {
    let at = std::mem::take(&mut argument[0]);
    (0..N as u8).rev().fold([0.0; N], |higher, k| {
        let term = constant(tables.lookup(table, order.saturating_add(k), at));
        add(term, scale(1.0 / f64::from(k + 1), mul(higher, argument)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{ExprId, Graph, Memo, NoTables};

    const A: [f64; 4] = [0.4, -0.7, 0.3, 0.9];
    const B: [f64; 4] = [1.3, 0.5, -0.2, 0.6];

    /// The series by symbolic derivatives, of an operation on two polynomials in time.
    fn symbolic(operands: [[f64; 4]; 2], build: impl Fn(&mut Graph, [ExprId; 2]) -> ExprId) -> [f64; 4] {
        let mut graph = Graph::default();
        let operands = operands.map(|series| {
            series.iter().rev().fold(ExprId::ZERO, |sum, &entry| {
                let (moved, entry) = (graph.mul(sum, ExprId::TIME), graph.number(entry));
                graph.add(moved, entry)
            })
        });
        let mut expr = build(&mut graph, operands);
        [1.0, 1.0, 2.0, 6.0].map(|factorial| {
            let value = graph.evaluate(expr, &mut Memo::default(), &NoTables, |_| 0.0);
            expr = graph.derivative(expr, &mut Memo::default(), |_, _| ExprId::ONE);
            value / factorial
        })
    }

    #[track_caller]
    fn assert_close(got: [f64; 4], wanted: [f64; 4]) {
        assert!((0..4).all(|k| (got[k] - wanted[k]).abs() < 1e-12), "{got:?}, not {wanted:?}");
    }

    #[test]
    fn every_operation_has_the_series_of_its_derivatives() {
        use Binary::*;
        use Unary::*;
        for op in [Neg, Abs, Sign, Floor, Sqrt, Exp, Log, Log10, Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh, Tanh] {
            assert_close(unary(op, A), symbolic([A, B], |graph, [a, _]| graph.unary(op, a)));
        }
        for op in [Add, Sub, Mul, Div, Pow, Atan2, Min, Max, Less, LessEqual, Equal] {
            for pair in [[A, B], [B, A], [A, constant(3.0)], [A, constant(-1.5)], [constant(2.0), B]] {
                assert_close(binary(op, pair[0], pair[1]), symbolic(pair, |graph, [a, b]| graph.binary(op, a, b)));
            }
        }
    }

    #[test]
    fn at_zero_a_kink_takes_the_coming_side_and_a_whole_power_stays_finite() {
        let falling = [0.0, 0.0, -2.0, 1.0];
        assert_close(unary(Unary::Abs, falling), [0.0, 0.0, 2.0, -1.0]);
        assert_close(binary(Binary::Max, falling, [0.0; 4]), [0.0; 4]);
        assert_close(binary(Binary::Pow, time(0.0), constant(3.0)), [0.0, 0.0, 0.0, 1.0]);
        assert_close(unary(Unary::Sqrt, [0.0; 4]), [0.0; 4]);
    }

    #[test]
    fn a_lookup_is_composed_with_its_argument() {
        struct Exponential;
        impl Tables for Exponential {
            fn lookup(&self, _: TableId, order: u8, x: f64) -> f64 {
                2f64.powi(order.into()) * (2.0 * x).exp()
            }
        }
        assert_close(lookup(&Exponential, TableId(0), 1, A), scale(2.0, unary(Unary::Exp, scale(2.0, A))));
    }
}
