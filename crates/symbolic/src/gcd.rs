//! Greatest common divisors of polynomials.
//!
//! Method: with all symbols but one given values modulo a prime, Euclid's algorithm shows the divisor's degree in that
//! one. Nearly always these degrees show that there is no divisor, that one polynomial divides the other, or that the
//! problem splits into smaller ones. What remains goes to the primitive remainder sequence.
//!
//! Every divisor is exact. An unlucky value, about one in 10^17, could only leave a factor uncancelled.

use std::collections::BTreeMap;

use num_bigint::BigInt;
use num_traits::{One, Signed, ToPrimitive};

use crate::Factor;
use crate::polynomial::{Polynomial, exponent_in, merge};
use crate::work::Work;

const PRIME: u64 = (1 << 61) - 1;

fn add(a: u64, b: u64) -> u64 {
    (a + b) % PRIME
}

fn multiply(a: u64, b: u64) -> u64 {
    let product = u128::from(a) * u128::from(b);
    add(product as u64 & PRIME, (product >> 61) as u64)
}

fn power(base: u64, exponent: i32) -> u64 {
    let bits = (0..exponent.ilog2()).rev();
    bits.fold(base, |so_far, bit| multiply(multiply(so_far, so_far), if exponent >> bit & 1 == 1 { base } else { 1 }))
}

/// A value that has no relation to those of other symbols.
fn point(symbol: Factor) -> u64 {
    let stir = |bits: u64, _| (bits ^ bits >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (0..3).fold(u64::from(symbol.0) + 1, stir) % PRIME
}

/// For each symbol, the polynomial along that symbol alone, in rising powers.
pub(crate) struct Images(BTreeMap<Factor, Vec<u64>>);

impl Images {
    pub fn of(polynomial: &Polynomial, work: &Work) -> Option<Self> {
        let (mut images, mut total) = (BTreeMap::<Factor, Vec<u64>>::new(), 0);
        for (monomial, coefficient) in &polynomial.terms {
            let size = (coefficient.magnitude() % PRIME).to_u64()?;
            let signed = if coefficient.is_negative() { PRIME - size } else { size };
            let value = monomial.iter().fold(signed, |value, &(its, times)| multiply(value, power(point(its), times)));
            total = add(total, value);
            for &(symbol, exponent) in monomial {
                let image = images.entry(symbol).or_default();
                image.resize(image.len().max(exponent as usize + 1), 0);
                image[exponent as usize] = add(image[exponent as usize], value);
                image[0] = add(image[0], PRIME - value);
            }
        }
        images.values_mut().for_each(|image| image[0] = add(image[0], total));
        let length: usize = images.values().map(Vec::len).sum();
        work.spend(polynomial.size() + length / 8).then_some(Self(images))
    }

    /// The degree of the common divisor in each symbol that it holds.
    fn shared(&self, other: &Self, work: &Work) -> Option<BTreeMap<Factor, usize>> {
        let mut degrees = BTreeMap::new();
        for (&symbol, image) in &self.0 {
            let Some(its) = other.0.get(&symbol) else { continue };
            work.spend(1 + image.len() * its.len() / 16).then_some(())?;
            degrees.extend(Some((symbol, euclid(image.clone(), its.clone()))).filter(|&(_, degree)| degree > 0));
        }
        Some(degrees)
    }

    fn has_degrees(&self, degrees: &BTreeMap<Factor, usize>) -> bool {
        self.0.iter().all(|(symbol, image)| degrees.get(symbol) == Some(&(image.len() - 1)))
    }
}

/// The degree of the greatest common divisor.
fn euclid(mut a: Vec<u64>, mut b: Vec<u64>) -> usize {
    loop {
        for image in [&mut a, &mut b] {
            while image.pop_if(|last| *last == 0).is_some() {}
        }
        if a.len() < b.len() {
            std::mem::swap(&mut a, &mut b);
        }
        let (Some(&high), Some(&low)) = (a.last(), b.last()) else { return a.len().saturating_sub(1) };
        let shift = a.len() - b.len();
        a.iter_mut().for_each(|value| *value = multiply(*value, low));
        a[shift..].iter_mut().zip(&b).for_each(|(value, &its)| *value = add(*value, PRIME - multiply(its, high)));
    }
}

/// The divisor of two polynomials that have no content, given their images. It has none either.
pub(crate) fn of_primitive(pair: [&Polynomial; 2], images: [&Images; 2], work: &Work) -> Option<Polynomial> {
    let degrees = images[0].shared(images[1], work)?;
    let Some((&main, _)) = degrees.iter().min_by_key(|&(symbol, degree)| images[0].0[symbol].len() - degree) else {
        return Some(Polynomial::one());
    };
    for k in 0..2 {
        if images[k].has_degrees(&degrees) && pair[1 - k].divided(pair[k], work).is_some() {
            return Some(pair[k].clone());
        }
    }
    if images.iter().any(|its| its.0.len() > degrees.len()) {
        let parts = pair.iter().flat_map(|its| its.by_powers(|symbol| !degrees.contains_key(&symbol)).into_values());
        return of_all(parts.collect(), work);
    }
    by_remainders(pair, main, work)
}

/// The divisor of polynomials that are not zero, without its numerical content.
pub(crate) fn of_all(mut parts: Vec<Polynomial>, work: &Work) -> Option<Polynomial> {
    parts.sort_by_key(|part| std::cmp::Reverse(part.terms.len()));
    let mut divisor = parts.pop()?;
    let mut monomial = divisor.take_content(work)?.1;
    while let Some(mut part) = parts.pop().filter(|_| !(divisor.is_number() && monomial.is_empty())) {
        monomial = merge(&monomial, &part.take_content(work)?.1, i32::min);
        if !divisor.is_number() {
            divisor = of_primitive([&divisor, &part], [&Images::of(&divisor, work)?, &Images::of(&part, work)?], work)?;
        }
    }
    divisor.times(&Polynomial::term(monomial, BigInt::one()), work)
}

/// What divides all coefficients of the powers of `main`, and the rest.
fn split(polynomial: &Polynomial, main: Factor, work: &Work) -> Option<[Polynomial; 2]> {
    let content = of_all(polynomial.by_powers(|symbol| symbol == main).into_values().collect(), work)?;
    let mut rest = polynomial.divided(&content, work)?;
    // The divisor that is sought has no factor `main`, so powers of it may go as well.
    rest.take_content(work)?;
    Some([content, rest])
}

fn by_remainders(pair: [&Polynomial; 2], main: Factor, work: &Work) -> Option<Polynomial> {
    let ([first, mut a], [second, mut b]) = (split(pair[0], main, work)?, split(pair[1], main, work)?);
    let leading = |polynomial: &Polynomial| {
        let (power, coefficient) = polynomial.by_powers(|symbol| symbol == main).pop_last().unwrap_or_default();
        (exponent_in(&power, main), coefficient)
    };
    loop {
        let (low, lead) = leading(&b);
        while let (high, top) = leading(&a)
            && !a.is_zero()
            && high >= low
        {
            let shift = Polynomial::term(merge(&[(main, high - low)], &[], |a, _| a), -BigInt::one());
            a = a.times(&lead, work)?.sum(top.times(&shift, work)?.times(&b, work)?);
        }
        if a.is_zero() {
            return b.times(&of_all(vec![first, second], work)?, work);
        }
        let [_, rest] = split(&a, main, work)?;
        (a, b) = (b, rest);
    }
}
