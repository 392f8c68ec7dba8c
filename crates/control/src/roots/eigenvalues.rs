//! All eigenvalues of a dense matrix, with those that are zero, imaginary or repeated in truth given as such.
//!
//! Method: the matrix is split into irreducible blocks, each is balanced and rid of its kernel, and the QR algorithm does
//! the rest. That is accurate only relative to the largest eigenvalue, so a stiff block's small ones come from its inverse.

use super::sorted;
use super::square::Square;
use crate::graph::Graph;
use crate::{Complex, Unfit, largest};

/// From this ratio of the largest eigenvalue to the smallest, the inverse is consulted.
const STIFF: f64 = 1e6;
/// The error of a well-conditioned eigenvalue, relative to the matrix.
const ROUNDING: f64 = 32.0 * f64::EPSILON;
const MOST_REPEATS: usize = 12;

pub fn eigenvalues(matrix: Square) -> Result<Vec<Complex>, Unfit> {
    let (mut found, mut pending) = (Vec::new(), vec![matrix]);
    while let Some(matrix) = pending.pop() {
        let entries = matrix.entries();
        if entries.iter().any(|entry| !entry.value.is_finite()) {
            return Err(Unfit::Inaccurate);
        }
        for members in Graph::new(matrix.size(), entries.iter().map(|entry| (entry.row, entry.column))).blocks() {
            let mut block = matrix.part(&members);
            block.balance();
            if let Some(rest) = block.deflated() {
                found.resize(found.len() + block.size() - rest.size(), Complex::ZERO);
                pending.push(rest);
            } else {
                let rows = block.0.iter().map(|row| row.iter().map(|entry| entry.value).collect());
                found.extend(of_regular(rows.collect()).ok_or(Unfit::Inaccurate)?);
            }
        }
    }
    Ok(sorted(found))
}

fn of_regular(rows: Vec<Vec<f64>>) -> Option<Vec<Complex>> {
    let size = rows.len();
    let mut values = by_qr(&rows)?;
    let fastest = values[size - 1].norm();
    let mut errors = vec![ROUNDING * largest(rows.iter().flatten()); size];
    if fastest > STIFF * values[0].norm()
        && let Some(reciprocals) = inverse(rows).as_deref().and_then(by_qr)
    {
        let slow: Vec<Complex> = reciprocals.iter().rev().map(|value| Complex::ONE.fdiv(*value)).collect();
        let slowest = slow[0].norm();
        let mut count = slow.partition_point(|value| value.norm() < slowest.sqrt() * fastest.sqrt());
        // Both lists must be cut in the same gap.
        while (1..size).contains(&count) && slow[count].norm() < (1.0 + 1e-4) * slow[count - 1].norm() {
            count += 1;
        }
        for k in 0..count {
            (values[k], errors[k]) = (slow[k], ROUNDING * slow[k].norm() * (slow[k].norm() / slowest));
        }
    }
    join_repeated(&mut values);
    for (value, error) in values.iter_mut().zip(errors) {
        let noise = (error * (size as f64).sqrt()).clamp(1e-13 * value.norm(), 1e-6 * value.norm());
        [value.re, value.im] = [value.re, value.im].map(|part| if part.abs() <= noise { 0.0 } else { part });
    }
    let values = sorted(values);
    (values.len() == size && values.iter().all(|value| value.is_finite())).then_some(values)
}

/// From the smallest to the largest.
pub fn by_qr(rows: &[Vec<f64>]) -> Option<Vec<Complex>> {
    let norm = largest(rows.iter().flatten()).log2().round().exp2();
    let entries: Vec<f64> = rows.iter().flatten().map(|entry| entry / norm).collect();
    if !entries.iter().all(|entry| entry.is_finite()) {
        return None;
    }
    let mut values = halfarrow_solve::linear::eigenvalues(rows.len(), &entries)?;
    values.iter_mut().for_each(|value| *value *= norm);
    values.sort_by(|a, b| a.norm().total_cmp(&b.norm()));
    values.iter().all(|value| value.is_finite()).then_some(values)
}

/// Gauss-Jordan elimination in place, with partial pivoting.
fn inverse(mut rows: Vec<Vec<f64>>) -> Option<Vec<Vec<f64>>> {
    let mut swaps = Vec::new();
    for k in 0..rows.len() {
        let best = (k..rows.len()).max_by(|&a, &b| rows[a][k].abs().total_cmp(&rows[b][k].abs()))?;
        rows.swap(k, best);
        swaps.push((k, best));
        let mut own = std::mem::take(&mut rows[k]);
        let pivot = std::mem::replace(&mut own[k], 1.0);
        own.iter_mut().for_each(|entry| *entry /= pivot);
        for row in rows.iter_mut().filter(|row| row.get(k).is_some_and(|&entry| entry != 0.0)) {
            let factor = std::mem::take(&mut row[k]);
            row.iter_mut().zip(&own).for_each(|(entry, own)| *entry -= factor * own);
        }
        rows[k] = own;
    }
    for row in &mut rows {
        swaps.iter().rev().for_each(|&(a, b)| row.swap(a, b));
    }
    Some(rows)
}

/// Rounding scatters an eigenvalue of multiplicity `m` over a ring of radius `ε^(1/m)`. A group is replaced by its mean
/// if that changes its polynomial by no more than rounding.
fn join_repeated(values: &mut [Complex]) {
    let mut is_joined = vec![false; values.len()];
    for seed in 0..values.len() {
        let centre = values[seed];
        let distance = |k: usize| (values[k] - centre).l1_norm();
        let mut near: Vec<usize> =
            (0..values.len()).filter(|&k| !is_joined[k] && distance(k) <= 0.2 * centre.l1_norm()).collect();
        near.sort_by(|&a, &b| distance(a).total_cmp(&distance(b)));
        let repeated = |count: usize| {
            let group = || near[..count].iter().map(|&k| values[k]);
            let mean = group().sum::<Complex>() / count as f64;
            let moment =
                |power: usize| group().map(|it| ((it - mean) / mean.norm()).powu(power as u32)).sum::<Complex>();
            let limit = 1e-14 * (count as f64).exp2();
            (2..=count).all(|power| moment(power).norm() <= limit).then_some((count, mean))
        };
        if !is_joined[seed]
            && let Some((count, mean)) = (2..=near.len().min(MOST_REPEATS)).rev().find_map(repeated)
        {
            near[..count].iter().for_each(|&k| (values[k], is_joined[k]) = (mean, true));
        }
    }
}
