//! Rational functions in lowest terms, kept as products so that only sums multiply anything out.

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{One, Signed, ToPrimitive, Zero};

use crate::algebra::Content;
use crate::gcd::{self, Images};
use crate::polynomial::{Monomial, Polynomial, exponent_in, integer_gcd, merge, words};
use crate::{Algebra, Factor, Fault};

/// No exponent is higher, so that none overflows.
const HIGHEST_POWER: i32 = 1 << 16;

/// A number times whole powers of factors. No factor of the numerator shares a divisor with one of the denominator.
/// Equal functions may be factored differently, so compare them by their difference.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Ratio {
    pub(crate) scale: Scale,
    /// In falling order, so what varies comes first.
    pub(crate) factors: Monomial,
}

/// A fraction in lowest terms, with a positive denominator.
pub(crate) type Scale = [BigInt; 2];

impl From<Factor> for Ratio {
    fn from(factor: Factor) -> Self {
        Self::product(vec![(factor, 1)])
    }
}

impl From<i32> for Ratio {
    fn from(whole: i32) -> Self {
        Self { scale: [whole.into(), BigInt::one()], factors: Vec::new() }
    }
}

impl From<BigRational> for Ratio {
    fn from(number: BigRational) -> Self {
        Self { scale: number.into_raw().into(), factors: Vec::new() }
    }
}

impl std::ops::Neg for Ratio {
    type Output = Self;

    fn neg(self) -> Self {
        let [above, below] = self.scale;
        Self { scale: [-above, below], ..self }
    }
}

impl Ratio {
    pub(crate) fn product(factors: Monomial) -> Self {
        Self { factors, ..1.into() }
    }

    pub(crate) fn terms_of(polynomial: &Polynomial) -> Vec<Self> {
        let term = |(factors, whole): (Monomial, BigInt)| Self { scale: [whole, BigInt::one()], factors };
        polynomial.terms.iter().cloned().map(term).collect()
    }

    pub fn is_zero(&self) -> bool {
        self.scale[0].is_zero()
    }

    pub(crate) fn is_negative(&self) -> bool {
        self.scale[0].is_negative()
    }

    pub(crate) fn number(&self) -> BigRational {
        BigRational::new_raw(self.scale[0].clone(), self.scale[1].clone())
    }

    /// Its number alone, without a sign.
    pub(crate) fn size(&self) -> Self {
        Self { scale: [self.scale[0].abs(), self.scale[1].clone()], factors: Vec::new() }
    }

    pub(crate) fn scale_as_float(&self) -> f64 {
        match [&self.scale[0], &self.scale[1]].map(ToPrimitive::to_i32) {
            [Some(above), Some(below)] => f64::from(above) / f64::from(below),
            _ => self.number().to_f64().unwrap_or(f64::NAN),
        }
    }

    /// The factors that vary.
    pub(crate) fn key(&self) -> &[(Factor, i32)] {
        &self.factors[..self.factors.partition_point(|(factor, _)| factor.varies())]
    }

    pub fn varies(&self) -> bool {
        !self.key().is_empty()
    }

    /// The constant part, and the part that varies.
    pub fn split(&self) -> [Self; 2] {
        let (key, constants) = self.factors.split_at(self.key().len());
        [Self { scale: self.scale.clone(), factors: constants.to_vec() }, Self::product(key.to_vec())]
    }

    /// The factor that it is, if it is nothing else.
    pub fn as_factor(&self) -> Option<Factor> {
        let [(factor, 1)] = self.factors[..] else { return None };
        self.scale.iter().all(One::is_one).then_some(factor)
    }

    pub fn factors(&self) -> impl Iterator<Item = Factor> {
        self.factors.iter().map(|&(factor, _)| factor)
    }

    pub(crate) fn exponent(&self, factor: Factor) -> i32 {
        exponent_in(&self.factors, factor)
    }

    /// Without any power of the factor.
    pub(crate) fn without(&self, factor: Factor) -> Self {
        let factors = self.factors.iter().copied().filter(|&(its, _)| its != factor).collect();
        Self { scale: self.scale.clone(), factors }
    }

    /// The polynomials of the numerator for a sign of 1, or those of the denominator for -1.
    pub(crate) fn polynomials(&self, sign: i32) -> impl Iterator<Item = Factor> {
        let chosen = move |&&(factor, exponent): &&(Factor, i32)| factor.is_polynomial() && exponent * sign > 0;
        self.factors.iter().filter(chosen).map(|&(factor, _)| factor)
    }
}

impl Algebra {
    pub fn times(&self, a: &Ratio, b: &Ratio) -> Ratio {
        self.try_times(a, b).unwrap_or_else(|| 0.into())
    }

    pub fn over(&self, a: &Ratio, b: &Ratio) -> Ratio {
        self.times(a, &self.raised(b, -1))
    }

    pub fn plus(&self, a: &Ratio, b: &Ratio) -> Ratio {
        match (a.is_zero(), b.is_zero()) {
            (true, _) => b.clone(),
            (_, true) => a.clone(),
            _ => self.try_plus(a, b).unwrap_or_else(|| 0.into()),
        }
    }

    pub fn raised(&self, base: &Ratio, exponent: i32) -> Ratio {
        let times = exponent.unsigned_abs();
        let bits = (base.scale[0].bits() + base.scale[1].bits()).saturating_sub(2).saturating_mul(times.into());
        if base.is_zero() && exponent < 0 {
            self.work.fail(Fault::Undefined);
        }
        if base.factors.iter().any(|&(_, its)| its.saturating_mul(exponent).saturating_abs() > HIGHEST_POWER) {
            self.work.fail(Fault::TooLarge);
        }
        if !self.spend(1 + (bits as usize / 256).saturating_pow(2)) {
            return 0.into();
        }
        let [above, below] = [0, 1].map(|k| base.scale[k].pow(times));
        let scale = match exponent < 0 {
            true if above.is_negative() => [-below, -above],
            true => [below, above],
            false => [above, below],
        };
        Ratio { scale, factors: merge(&base.factors, &[], |its, _| its * exponent) }
    }

    fn lowest_terms(&self, above: &BigInt, below: &BigInt) -> Option<Scale> {
        if below.is_one() || above.magnitude().is_one() {
            return Some([above.clone(), below.clone()]);
        }
        let divisor = integer_gcd(above, below, &self.work)?;
        Some([above / &divisor, below / &divisor])
    }

    fn try_times(&self, a: &Ratio, b: &Ratio) -> Option<Ratio> {
        let length = |ratio: &Ratio| words(&ratio.scale[0]) + words(&ratio.scale[1]);
        let cost = 1 + (a.factors.len() + b.factors.len()) / 8 + length(a) * length(b) / 64;
        if a.is_zero() || b.is_zero() || !self.spend(cost) {
            return None;
        }
        let [p, q] = self.lowest_terms(&a.scale[0], &b.scale[1])?;
        let [r, s] = self.lowest_terms(&b.scale[0], &a.scale[1])?;
        let mut product = Ratio { scale: [p * r, q * s], factors: merge(&a.factors, &b.factors, |a, b| a + b) };
        if product.factors.iter().any(|&(_, exponent)| exponent.abs() > HIGHEST_POWER) {
            self.work.fail(Fault::TooLarge);
            return None;
        }
        let meets = |a: &Ratio, b: &Ratio| a.polynomials(1).next().and(b.polynomials(-1).next()).is_some();
        if meets(a, b) || meets(b, a) {
            self.cancel(&mut product);
        }
        Some(product)
    }

    fn cancel(&self, ratio: &mut Ratio) {
        loop {
            let mut pairs = ratio.polynomials(1).flat_map(|a| ratio.polynomials(-1).map(move |b| [a, b]));
            let found = pairs.find_map(|pair| Some((pair, self.common_divisor(pair)?)));
            drop(pairs);
            let Some((pair, [divisor, rests @ ..])) = found else { return };
            for (factor, rest) in pair.into_iter().zip(rests) {
                let exponent = ratio.exponent(factor).signum();
                for (part, sign) in [(&[(factor, 1)][..], -1), (&divisor.factors, 1), (&rest.factors, 1)] {
                    ratio.factors = merge(&ratio.factors, part, |a, b| a + sign * exponent * b);
                }
            }
        }
    }

    fn common_divisor(&self, pair: [Factor; 2]) -> Option<[Ratio; 3]> {
        self.spend(1).then_some(())?;
        if let Some(known) = self.divisors.borrow().get(&pair) {
            return known.clone();
        }
        let entries = pair.map(|factor| self.entry(factor));
        let (Content::Polynomial(a), Content::Polynomial(b)) = (&*entries[0].content, &*entries[1].content) else {
            return None;
        };
        let images = |k: usize, its| entries[k].images.get_or_init(|| Images::of(its, &self.work)).as_ref();
        let divisor = gcd::of_primitive([a, b], [images(0, a)?, images(1, b)?], &self.work)?;
        let mut found = None;
        if !divisor.is_number() {
            let parts = [a.divided(&divisor, &self.work)?, b.divided(&divisor, &self.work)?];
            let [a, b] = parts.map(|part| self.ratio_of(part));
            found = Some([self.ratio_of(divisor), a, b]);
        }
        self.divisors.borrow_mut().insert(pair, found.clone());
        found.filter(|_| self.fault().is_none())
    }

    pub(crate) fn ratio_of(&self, mut polynomial: Polynomial) -> Ratio {
        let Some((number, mut factors)) = polynomial.take_content(&self.work) else { return 0.into() };
        if !polynomial.is_number() {
            factors = merge(&factors, &[(self.intern(Content::Polynomial(polynomial)), 1)], |a, b| a + b);
        }
        Ratio { scale: [number, BigInt::one()], factors }
    }

    fn try_plus(&self, a: &Ratio, b: &Ratio) -> Option<Ratio> {
        self.spend(2).then_some(())?;
        let common = merge(&a.factors, &b.factors, i32::min);
        let [for_b, for_a] = self.lowest_terms(&a.scale[1], &b.scale[1])?;
        let first = self.expanded(&a.scale[0] * &for_a, merge(&a.factors, &common, |a, b| a - b))?;
        let second = self.expanded(&b.scale[0] * for_b, merge(&b.factors, &common, |a, b| a - b))?;
        let outside = Ratio { scale: [BigInt::one(), &a.scale[1] * for_a], factors: common };
        self.try_times(&self.ratio_of(self.polynomial_with_identities(first.sum(second))), &outside)
    }

    /// Multiplies out positive powers.
    pub(crate) fn expanded(&self, number: BigInt, factors: Monomial) -> Option<Polynomial> {
        let (polynomials, symbols): (Monomial, _) = factors.into_iter().partition(|(factor, _)| factor.is_polynomial());
        let mut product = Polynomial::term(symbols, number);
        for (factor, exponent) in polynomials.into_iter().rev() {
            let Content::Polynomial(polynomial) = &*self.content(factor) else { return None };
            product = (0..exponent).try_fold(product, |product, _| product.times(polynomial, &self.work))?;
        }
        Some(product)
    }

    /// The same function, with whatever is constant taken out of the polynomials that vary.
    pub fn tidied(&self, ratio: &Ratio) -> Ratio {
        let split = |factor: Factor| {
            let Content::Polynomial(polynomial) = &*self.content(factor) else { return None };
            let content = gcd::of_all(polynomial.by_powers(Factor::varies).into_values().collect(), &self.work)?;
            let rest = if content.is_number() { None } else { polynomial.divided(&content, &self.work) }?;
            Some(self.times(&self.ratio_of(rest), &self.ratio_of(content)))
        };
        ratio.key().iter().fold(ratio.clone(), |tidied, &(factor, exponent)| match split(factor) {
            Some(parts) => self.times(&tidied.without(factor), &self.raised(&parts, exponent)),
            None => tidied,
        })
    }

    /// The number of terms in its polynomials.
    pub fn bulk(&self, ratio: &Ratio) -> usize {
        let terms = |factor: Factor| match &*self.content(factor) {
            Content::Polynomial(polynomial) => polynomial.terms.len(),
            _ => 0,
        };
        ratio.factors().filter(|factor| factor.is_polynomial()).map(terms).sum()
    }
}
