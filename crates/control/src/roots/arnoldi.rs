//! The slowest poles of a large system.
//!
//! Method: Arnoldi's iteration on `(σ I - A)⁻¹`, with a sparse LU. A Ritz value is taken if the last quarter of the
//! iteration has not moved it. A repeated pole may be found only once.

use halfarrow_solve::linear::Lu;

use super::eigenvalues::by_qr;
use super::sorted;
use crate::graph::balance;
use crate::rates::Rates;
use crate::system::compressed;
use crate::{Complex, System, Unfit, largest, scatter};

const DIMENSION: usize = 80;
const MOST_POLES: usize = 20;
const TOLERANCE: f64 = 1e-7;

/// There is at least one.
pub fn slowest(system: &System) -> Result<Vec<Complex>, Unfit> {
    let radius = Rates::new(system.clone())?.radius();
    let scales = balance(system.size(), &system.a);
    let mut entries = system.a.clone();
    entries.iter_mut().for_each(|entry| entry.value *= scales[entry.column] / scales[entry.row]);
    let (pattern, values) = compressed(system.size(), entries);
    let mut lu = Lu::new(&pattern, system.states);
    let mut hessenberg = |shift: f64, dimension: usize| {
        lu.factor(shift, &values).map_err(|_| Unfit::Inaccurate)?;
        Ok::<_, Unfit>(iterate(&mut lu, system, dimension))
    };
    // Short runs find the scale of the slowest poles. With a shift far below it, one at zero drowns the others.
    let mut shift = radius;
    for trial in (0..7).map(|k| radius * 10f64.powi(2 * k - 12)) {
        let Ok(matrix) = hessenberg(trial, 10) else { continue };
        if let Some(third) = ritz_values(&matrix, trial)?.get(2)
            && largest(matrix.iter().flatten()) * (third - trial).norm() < 1e8
        {
            shift = trial.max(0.1 * third.norm());
            break;
        }
    }
    let matrix = hessenberg(shift, DIMENSION)?;
    let found = ritz_values(&matrix, shift)?;
    let shorter = if matrix.len() < DIMENSION { matrix.len() } else { DIMENSION * 3 / 4 };
    let earlier: Vec<Vec<f64>> = matrix[..shorter].iter().map(|row| row[..shorter].to_vec()).collect();
    let earlier = ritz_values(&earlier, shift)?;
    // Rounding moves a pole at zero, and splits a double one by far more, but evenly.
    let noise = (1e-9 * shift).max(f64::EPSILON * radius);
    let is_split = |pole: &Complex| found.iter().any(|other| (other + pole).norm() <= noise.max(1e-2 * pole.norm()));
    let is_zero =
        |pole: &Complex| pole.norm() <= noise || (pole.norm() <= (1e-7 * radius).min(0.1 * shift) && is_split(pole));
    let has_converged = |pole: &&Complex| {
        is_zero(pole) || earlier.iter().any(|other| (other - *pole).norm() <= TOLERANCE * pole.norm())
    };
    let cleaned = |pole: &Complex| {
        let [re, im] = [pole.re, pole.im].map(|part| if part.abs() <= TOLERANCE * pole.norm() { 0.0 } else { part });
        if is_zero(pole) { Complex::ZERO } else { Complex::new(re, im) }
    };
    let poles = sorted(found.iter().take_while(has_converged).take(MOST_POLES).map(cleaned).collect());
    if poles.is_empty() { Err(Unfit::Inaccurate) } else { Ok(poles) }
}

/// From the nearest to the shift.
fn ritz_values(hessenberg: &[Vec<f64>], shift: f64) -> Result<Vec<Complex>, Unfit> {
    let values = by_qr(hessenberg).ok_or(Unfit::Inaccurate)?;
    Ok(values.iter().rev().map(|value| shift - Complex::ONE.fdiv(*value)).collect())
}

/// The columns of the Hessenberg matrix, which is smaller than `dimension` if the iteration finds an invariant space.
fn iterate(lu: &mut Lu<f64>, system: &System, dimension: usize) -> Vec<Vec<f64>> {
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let mut vector: Vec<f64> = (0..system.states as u64).map(scatter).collect();
    let mut length = dot(&vector, &vector).sqrt();
    let (mut basis, mut columns): (Vec<Vec<f64>>, Vec<Vec<f64>>) = (Vec::new(), Vec::new());
    for k in 0..dimension {
        vector.iter_mut().for_each(|entry| *entry /= length);
        basis.push(vector.clone());
        vector.resize(system.size(), 0.0);
        lu.solve(&mut vector);
        vector.truncate(system.states);
        let before = dot(&vector, &vector).sqrt();
        let mut column = vec![0.0; dimension + 1];
        // One pass of Gram-Schmidt leaves too much of the dominant directions.
        for (j, other) in basis.iter().enumerate().chain(basis.iter().enumerate()) {
            let share = dot(other, &vector);
            column[j] += share;
            vector.iter_mut().zip(other).for_each(|(entry, other)| *entry -= share * other);
        }
        length = dot(&vector, &vector).sqrt();
        column[k + 1] = length;
        columns.push(column);
        if length <= 1e-14 * before {
            break;
        }
    }
    columns.iter_mut().for_each(|column| column.truncate(basis.len()));
    columns
}
