//! Systems whose answers are known.

use std::f64::consts::PI;

use fastrand::Rng;
use halfarrow_control::{Complex, Entry, System};

fn entries(triples: impl IntoIterator<Item = (usize, usize, f64)>) -> Vec<Entry> {
    triples.into_iter().filter(|it| it.2 != 0.0).map(|(row, column, value)| Entry::new(row, column, value)).collect()
}

/// With one input and one output.
pub fn dense(a: &[Vec<f64>], b: &[f64], c: &[f64], d: f64) -> System {
    let states = b.len();
    System {
        states,
        inputs: 1,
        outputs: 1,
        a: entries((0..states * states).map(|k| (k / states, k % states, a[k / states][k % states]))),
        b: vec![entries((0..states).map(|k| (k, 0, b[k])))],
        c: entries((0..states).map(|k| (0, k, c[k]))),
        d: vec![entries([(0, 0, d)])],
        ..System::default()
    }
}

/// From coefficients, the lowest power first. The denominator's leading one is left out.
pub fn rational(numerator: &[f64], denominator: &[f64]) -> System {
    let states = denominator.len();
    let unit = |one: usize| (0..states).map(|k| f64::from(u8::from(k == one))).collect::<Vec<f64>>();
    let a: Vec<Vec<f64>> = (1..states).map(unit).chain([denominator.iter().map(|term| -term).collect()]).collect();
    let term = |power: usize| numerator.get(power).copied().unwrap_or(0.0);
    let c: Vec<f64> = (0..states).map(|k| term(k) - term(states) * denominator[k]).collect();
    dense(&a, &unit(states - 1), &c, term(states))
}

/// The coefficients of the product of `s - root`, the lowest power first.
pub fn polynomial(roots: &[Complex]) -> Vec<f64> {
    let mut terms = vec![Complex::ONE];
    for root in roots {
        terms.insert(0, Complex::ZERO);
        (1..terms.len()).for_each(|k| terms[k - 1] = terms[k - 1] - root * terms[k]);
    }
    terms.iter().map(|term| term.re).collect()
}

/// Stable roots of distinct sizes, from `least` upwards, with both members of each complex pair.
pub fn random_roots(rng: &mut Rng, count: usize, least: f64) -> Vec<Complex> {
    let (mut roots, mut size) = (Vec::new(), least);
    while roots.len() < count {
        size *= 1.3 + rng.f64();
        let root = Complex::from_polar(size, PI * (0.501 + 0.45 * rng.f64()));
        if roots.len() + 1 < count && rng.bool() {
            roots.extend([root, root.conj()])
        } else {
            roots.push((-size).into())
        }
    }
    roots
}

/// The same system, with each state in a unit of its own from twenty decades.
pub fn rescaled(mut system: System, rng: &mut Rng) -> System {
    let units: Vec<f64> = (0..system.states).map(|_| 10f64.powf(20.0 * rng.f64() - 10.0)).collect();
    system.a.iter_mut().for_each(|entry| entry.value *= units[entry.row] / units[entry.column]);
    system.b[0].iter_mut().for_each(|entry| entry.value *= units[entry.row]);
    system.c.iter_mut().for_each(|entry| entry.value /= units[entry.column]);
    system
}

/// Unit resistors and capacitors, from the input's effort to that at the open end.
pub fn ladder(stages: usize) -> System {
    let diagonal = (0..stages).map(|k| (k, k, if k + 1 == stages { -1.0 } else { -2.0 }));
    let a = entries(diagonal.chain((1..stages).flat_map(|k| [(k, k - 1, 1.0), (k - 1, k, 1.0)])));
    System { states: stages, a, c: entries([(0, stages - 1, 1.0)]), ..dense(&[vec![0.0]], &[1.0], &[0.0], 0.0) }
}

/// The angle of the ladder's mode `k`, from zero on. Its pole is `-4 sin²(angle / 2)`.
pub fn ladder_angle(stages: usize, k: usize) -> f64 {
    (2 * k + 1) as f64 * PI / (2 * stages + 1) as f64
}

/// Unit masses that unit springs join, free at both ends. The states are the positions and then the momenta.
pub fn free_chain(masses: usize) -> System {
    let own = (0..masses).map(|k| (masses + k, k, if k == 0 || k + 1 == masses { -1.0 } else { -2.0 }));
    let neighbours = (1..masses).flat_map(|k| [(masses + k, k - 1, 1.0), (masses + k - 1, k, 1.0)]);
    let a = entries((0..masses).map(|k| (k, masses + k, 1.0)).chain(own).chain(neighbours));
    System { states: 2 * masses, a, b: vec![entries([(masses, 0, 1.0)])], ..dense(&[vec![0.0]], &[0.0], &[1.0], 0.0) }
}
