//! Reads floating-point numbers as the short fractions that people wrote, and writes fractions as people would.

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{One, Signed, ToPrimitive};

use crate::{Algebra, Fault, Ratio};

/// What a few operations on written numbers can have lost.
const ROUNDING: f64 = 6.0 * f64::EPSILON;
/// A decimal with more digits is not taken for one that a person wrote.
const WRITTEN_DIGITS: usize = 10;
/// Nor is a divisor with more digits worth showing as one.
const DIVISOR_DIGITS: usize = 3;
const LARGEST_DENOMINATOR: f64 = 2e4;

fn ten_to(exponent: i32) -> BigRational {
    BigRational::from(BigInt::from(10)).pow(exponent)
}

/// The value of a number in Rust's exponential notation.
fn parse(text: &str) -> Option<BigRational> {
    let (mantissa, exponent) = text.split_once('e')?;
    let places = mantissa.split_once('.').map_or(0, |(_, places)| places.len()) as i32;
    let digits: BigInt = mantissa.replace('.', "").parse().ok()?;
    Some(ten_to(exponent.parse::<i32>().ok()? - places) * digits)
}

fn is_near(a: f64, b: f64) -> bool {
    (a - b).abs() <= ROUNDING * b.abs()
}

fn short_decimal(size: f64) -> Option<BigRational> {
    let rounded: f64 = format!("{size:.*e}", WRITTEN_DIGITS - 1).parse().ok()?;
    (rounded.is_normal() && is_near(size, rounded)).then(|| parse(&format!("{rounded:e}")))?
}

/// A power of ten times a convergent of the continued fraction.
fn short_fraction(size: f64) -> Option<BigRational> {
    let text = format!("{size:e}");
    let (mantissa, exponent) = text.split_once('e')?;
    let mantissa: f64 = mantissa.parse().ok()?;
    let (mut rest, mut older, mut newer) = (mantissa, [0.0, 1.0], [1.0, 0.0]);
    while newer[1] <= LARGEST_DENOMINATOR {
        if is_near(newer[0] / newer[1], mantissa) {
            let [above, below] = newer.map(|whole| BigInt::from(whole as i64));
            return Some(BigRational::new(above, below) * ten_to(exponent.parse().ok()?));
        }
        (older, newer) = (newer, [0, 1].map(|k| rest.floor() * newer[k] + older[k]));
        rest = rest.fract().recip();
    }
    None
}

fn short(size: f64) -> Option<BigRational> {
    short_decimal(size).or_else(|| Some(short_decimal(size.recip())?.recip())).or_else(|| short_fraction(size))
}

impl Algebra {
    /// The simplest number within rounding: 0.1 is a tenth, and so is 0.3 / 3.
    pub fn number(&self, value: f64) -> Ratio {
        if value == f64::from(value as i32) {
            return (value as i32).into();
        }
        if !value.is_finite() {
            self.work.fail(Fault::Undefined);
        }
        if !self.spend(16) {
            return 0.into();
        }
        let size = value.abs();
        let of_pi = |exponent: i32| {
            let factors = vec![(self.pi?, exponent)];
            Some(Ratio { factors, ..short(size / std::f64::consts::PI.powi(exponent))?.into() })
        };
        let read = (short(size).map(Ratio::from))
            .or_else(|| [1, -1, 2, -2].into_iter().find_map(of_pi))
            .or_else(|| parse(&format!("{size:e}")).map(Ratio::from))
            .unwrap_or_else(|| 0.into());
        if value < 0.0 { -read } else { read }
    }
}

/// How a positive number is written: as one decimal over another.
#[derive(Clone, Copy)]
pub(crate) struct Spelling {
    pub above: f64,
    pub below: f64,
    /// Whether nothing is lost.
    pub is_exact: bool,
}

/// The number of significant digits, if a decimal of a usual length is exact.
fn digits(number: &BigRational) -> Option<usize> {
    let text = format!("{:e}", number.to_f64().filter(|value| value.is_normal())?);
    let count = text.bytes().take_while(|&byte| byte != b'e').filter(u8::is_ascii_digit).count();
    let most = if number.is_integer() { 15 } else { WRITTEN_DIGITS };
    (count <= most && parse(&text)? == *number).then_some(count)
}

impl Spelling {
    /// `None` if the number is beyond the range of floating point.
    pub fn of(ratio: &Ratio, may_divide: bool) -> Option<Self> {
        let exact = |above, below| Some(Self { above, below, is_exact: true });
        let small = |whole: &BigInt| whole.abs().to_u32().map(f64::from);
        if let (Some(whole), true) = (small(&ratio.scale[0]), ratio.scale[1].is_one()) {
            return exact(whole, 1.0);
        }
        let (size, value) = (ratio.number().abs(), ratio.scale_as_float().abs());
        let (plain, inverse) = (digits(&size), digits(&size.recip()));
        match (small(size.numer()), small(size.denom())) {
            _ if !value.is_normal() => None,
            _ if !may_divide => Some(Self { above: value, below: 1.0, is_exact: plain.is_some() }),
            (Some(1.0), Some(below)) if below < 10.0 => exact(1.0, below),
            (Some(above), Some(below)) if plain.is_none() && above.max(below) < 10.0 => exact(above, below),
            _ if inverse
                .is_some_and(|inverse| inverse <= DIVISOR_DIGITS && plain.is_none_or(|plain| inverse + 1 < plain)) =>
            {
                exact(1.0, size.recip().to_f64()?)
            }
            (Some(above), Some(below)) if plain.is_none() && above.max(below) < 100.0 => exact(above, below),
            _ => Some(Self { above: value, below: 1.0, is_exact: plain.is_some() }),
        }
    }

    /// Roughly how much there is to read.
    pub fn length(self) -> usize {
        let length =
            |value: f64| if value == 1.0 { 0 } else { 1 + value.to_string().len().min(format!("{value:e}").len()) };
        if self.is_exact { length(self.above) + length(self.below) } else { 12 }
    }
}
