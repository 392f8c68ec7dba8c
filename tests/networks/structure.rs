//! Decides exactly whether nodal equations have a solution, what they leave open, and their order.
//!
//! Method: Gauss-Jordan elimination of the Laplace-transformed equations, in integers modulo a prime, so there is no
//! threshold. Values are read as the decimals that the model shows. All parts are passive, so the answers hold for
//! every step size and for every slope of a nonlinear resistor.

use crate::network::{Islands, Law, Network};
use crate::nodal::{Equation, Side, Terms};

const PRIME: u64 = (1 << 61) - 1;
/// Stands for any value of the Laplace variable, and with an offset for any slope.
const ARBITRARY: u64 = 0x0123_4567_89ab_cdef;

fn times(a: u64, b: u64) -> u64 {
    (u128::from(a) * u128::from(b) % u128::from(PRIME)) as u64
}

fn minus(a: u64, b: u64) -> u64 {
    (a + PRIME - b) % PRIME
}

/// By Fermat's little theorem.
fn inverse(a: u64) -> u64 {
    (0..61).rev().fold(1, |power, bit| times(times(power, power), if (PRIME - 2) >> bit & 1 == 1 { a } else { 1 }))
}

/// The value in billionths.
fn residue(value: f64) -> u64 {
    ((value * 1e9).round() as i64).rem_euclid(PRIME as i64) as u64
}

/// A regular part of the equations.
pub struct Structure {
    /// The other equations follow from these.
    pub rows: Vec<usize>,
    /// The other unknowns are free.
    pub columns: Vec<usize>,
    /// For each of `columns`, its equation after elimination.
    reduced: Vec<Vec<u64>>,
}

impl Structure {
    /// `None` if the equations contradict each other.
    pub fn of(equations: &[Equation]) -> Option<Self> {
        let size = equations.len();
        let mut rates = Vec::new();
        let mut matrix = matrix(equations, ARBITRARY);
        // The offsets must balance, and so must the amplitudes of each frequency.
        for (row, equation) in matrix.iter_mut().zip(equations) {
            row.resize(2 * size + 1, 0);
            if let Side::Source(wave) = equation.side {
                rates.push(wave.rate);
                row[size] = residue(wave.offset);
                row[size + 1 + rates.iter().position(|&rate| rate == wave.rate).unwrap()] = residue(wave.amplitude);
            }
        }
        let (pivots, _) = eliminate(&mut matrix, size);
        let (rows, columns): (Vec<_>, Vec<_>) = pivots.into_iter().unzip();
        let is_sound = (0..size).all(|row| rows.contains(&row) || matrix[row].iter().all(|&entry| entry == 0));
        let reduced = rows.iter().map(|&row| matrix[row][..size].to_vec()).collect();
        is_sound.then_some(Self { rows, columns, reduced })
    }

    /// Whether the sum has the same value in every solution.
    pub fn determines(&self, terms: &Terms) -> bool {
        let mut rest = vec![0; self.reduced[0].len()];
        subtract(&mut rest, 1, terms);
        for (row, &column) in self.reduced.iter().zip(&self.columns) {
            let factor = rest[column];
            rest.iter_mut().zip(row).for_each(|(rest, &entry)| *rest = minus(*rest, times(factor, entry)));
        }
        rest.iter().all(|&entry| entry == 0)
    }

    /// The number of natural frequencies: the degree of the determinant, found by repeated differences.
    pub fn order(&self, equations: &[Equation]) -> usize {
        let storages = equations.iter().filter(|equation| matches!(equation.side, Side::Storage { .. })).count();
        let determinant = |k: usize| {
            let full = matrix(equations, ARBITRARY + k as u64);
            let regular = |&row: &usize| self.columns.iter().map(|&column| full[row][column]).collect();
            eliminate(&mut self.rows.iter().map(regular).collect::<Vec<_>>(), self.columns.len()).1
        };
        let mut differences: Vec<u64> = (0..=storages).map(determinant).collect();
        let mut order = 0;
        while differences.iter().any(|&difference| difference != differences[0]) {
            differences = differences.windows(2).map(|pair| minus(pair[1], pair[0])).collect();
            order += 1;
        }
        order
    }
}

/// The capacitors in a normal tree and the coils outside it. `None` if there are two-ports or switches.
pub fn normal_tree_order(network: &Network) -> Option<usize> {
    let mut ports = Vec::new();
    for (law, port) in network.ports() {
        let rank = match law {
            Law::Voltage(_) | Law::Resistor(0.0) => 0,
            Law::Capacitor(..) => 1,
            Law::Resistor(_) | Law::Nonlinear { .. } => 2,
            Law::Coil(..) => 3,
            Law::Current(_) => 4,
            Law::Transformer(_) | Law::Gyrator(_) | Law::Switch(_) | Law::Diode => return None,
        };
        ports.push((rank, law, port));
    }
    ports.sort_by_key(|&(rank, ..)| rank);
    let mut islands = Islands::new(network.nodes);
    let in_tree = ports.iter().map(|&(_, law, port)| (law, islands.join(port)));
    Some(in_tree.filter(|branch| matches!(branch, (Law::Capacitor(..), true) | (Law::Coil(..), false))).count())
}

fn subtract(row: &mut [u64], factor: u64, terms: &Terms) {
    for &(unknown, coefficient) in terms {
        row[unknown] = minus(row[unknown], times(factor, residue(coefficient)));
    }
}

fn matrix(equations: &[Equation], laplace: u64) -> Vec<Vec<u64>> {
    let rows = equations.iter().zip(1..).map(|(equation, number)| {
        let mut row = vec![0; equations.len()];
        subtract(&mut row, PRIME - 1, &equation.terms);
        match &equation.side {
            Side::Storage { size, state, .. } => subtract(&mut row, times(laplace, residue(*size)), state),
            Side::Curve { argument, .. } | Side::Switch { flow: argument, .. } => {
                subtract(&mut row, inverse(ARBITRARY - number), argument)
            }
            Side::Zero | Side::Source(_) => {}
        }
        row
    });
    rows.collect()
}

/// Eliminates the first `columns` columns. Gives the row and column of each pivot, and the signed product of all.
fn eliminate(matrix: &mut [Vec<u64>], columns: usize) -> (Vec<(usize, usize)>, u64) {
    let (mut pivots, mut determinant) = (Vec::new(), 1);
    let mut unused: Vec<usize> = (0..matrix.len()).collect();
    for column in 0..columns {
        let Some(position) = unused.iter().position(|&row| matrix[row][column] != 0) else { continue };
        let row = unused.remove(position);
        let pivot = matrix[row][column];
        determinant = times(determinant, if position % 2 == 0 { pivot } else { PRIME - pivot });
        let scale = inverse(pivot);
        let scaled: Vec<u64> = matrix[row].iter().map(|&entry| times(entry, scale)).collect();
        for other in matrix.iter_mut().filter(|other| other[column] != 0) {
            let factor = other[column];
            other.iter_mut().zip(&scaled).for_each(|(entry, &part)| *entry = minus(*entry, times(factor, part)));
        }
        matrix[row] = scaled;
        pivots.push((row, column));
    }
    (pivots, determinant)
}
