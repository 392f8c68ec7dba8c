//! The zeros, the poles and the gain from one input to one output.
//!
//! Method: the reduction of Emami-Naeini and Van Dooren (1982), which removes the zeros at infinity one by one before any
//! eigenvalue is sought. It is done by pivoted elimination in place of reflections, so that an entry that is zero by the
//! system's structure stays zero. The result is checked against the sparse frequency response.

use std::f64::consts::PI;

use super::eigenvalues::eigenvalues;
use super::sorted;
use super::square::{Square, nonzeros};
use crate::frequency::{Probe, wrapped};
use crate::rates::CleanRates;
use crate::{Complex, Entry, MOST_DENSE_STATES, Noisy, System, Unfit};

/// A pole and a zero cancel if they differ by no more than this share.
const CANCELLING: f64 = 1e-9;
/// How well the factors must give the frequency response.
const AGREEMENT: f64 = 1e-4;

/// `gain (s - zeros[0]) (s - zeros[1]) … / ((s - poles[0]) (s - poles[1]) …)`, without common factors.
///
/// Roots go from the slowest to the fastest, each complex one just before its conjugate.
#[derive(Clone, Debug)]
pub struct Transfer {
    pub zeros: Vec<Complex>,
    pub poles: Vec<Complex>,
    /// `None` if it is too large or too small for an `f64`, as in a long ladder.
    pub gain: Option<f64>,
    /// The gain that goes with factors `1 - s / root`, and `s` for a root at zero. It may overflow.
    pub low_gain: f64,
}

impl System {
    /// An improper one has more zeros than poles. One that is zero has no roots.
    pub fn transfer(&self, input: usize, output: usize) -> Result<Transfer, Unfit> {
        let pair = self.between(input, output);
        let mut rates = CleanRates::new(&pair)?;
        if pair.states > MOST_DENSE_STATES {
            return Err(Unfit::TooLarge);
        }
        let ([a, c], drive) = (rates.matrices()?, rates.drive(0)?);
        let d: Vec<Noisy> = drive.d.iter().map(|part| part[0]).collect();
        let Some((zeros, factors)) = numerator(system_matrix(&a, &drive.b, &c[0], &d))? else {
            return Ok(Transfer { zeros: Vec::new(), poles: Vec::new(), gain: Some(0.0), low_gain: 0.0 });
        };
        let log_gain: Complex = factors.iter().map(|&factor| Complex::from(factor).ln()).sum();
        let gain = [factors.iter().product(), log_gain.exp().re].into_iter().find(|gain: &f64| gain.is_normal());
        let mut transfer = Transfer { zeros, poles: eigenvalues(Square(a))?, gain, low_gain: 0.0 };
        transfer.cancel();
        let logs = |roots: &[Complex]| roots.iter().filter(|it| it.norm() > 0.0).map(|it| (-it).ln()).sum::<Complex>();
        transfer.low_gain = (log_gain + logs(&transfer.zeros) - logs(&transfer.poles)).exp().re;
        if transfer.agrees(log_gain, &pair) { Ok(transfer) } else { Err(Unfit::Inaccurate) }
    }

    /// The poles after the output is subtracted from the input: the zeros of `1 + G`.
    pub fn closed_loop_poles(&self, input: usize, output: usize) -> Result<Vec<Complex>, Unfit> {
        let mut pair = self.between(input, output);
        let direct = pair.d[0].first().copied().unwrap_or(Entry::new(0, 0, 0.0));
        pair.d[0] = vec![Entry { value: direct.value + 1.0, error: direct.error.max(f64::EPSILON), ..direct }];
        let transfer = pair.transfer(0, 0)?;
        if transfer.is_zero() { Err(Unfit::Singular) } else { Ok(transfer.zeros) }
    }
}

impl Transfer {
    pub fn is_zero(&self) -> bool {
        self.gain == Some(0.0)
    }

    /// How far the phase turns from zero up to this frequency. A root on the axis counts as slightly damped.
    pub(crate) fn turn(&self, frequency: f64) -> f64 {
        let turn = |root: &Complex| {
            let angle = |frequency: f64| (frequency - root.im).atan2(root.re.abs());
            if root.re > 0.0 { angle(0.0) - angle(frequency) } else { angle(frequency) - angle(0.0) }
        };
        let total = |roots: &[Complex]| roots.iter().filter(|&&root| root != Complex::ZERO).map(turn).sum::<f64>();
        total(&self.zeros) - total(&self.poles)
    }

    fn cancel(&mut self) {
        self.poles.retain(|pole| pole.im >= 0.0);
        self.zeros.retain(|zero| {
            let is_same = |pole: &Complex| {
                (pole - zero).l1_norm() <= CANCELLING * pole.l1_norm() && (pole.im > 0.0) == (zero.im > 0.0)
            };
            zero.im >= 0.0 && self.poles.iter().position(is_same).map(|k| self.poles.remove(k)).is_none()
        });
        for roots in [&mut self.zeros, &mut self.poles] {
            *roots = sorted(std::mem::take(roots));
        }
    }

    fn agrees(&self, log_gain: Complex, pair: &System) -> bool {
        let mut sizes: Vec<f64> = self.poles.iter().chain(&self.zeros).map(|root| root.norm()).collect();
        sizes.retain(|&size| size > 0.0);
        sizes.sort_by(f64::total_cmp);
        sizes.dedup_by(|later, kept| *later < 3.0 * *kept);
        let mut probe = Probe::new(pair);
        sizes.into_iter().all(|size| {
            let s = Complex::from_polar(1.1 * size, 0.4 * PI);
            let logs = |roots: &[Complex]| roots.iter().map(|root| (s - root).ln()).sum::<Complex>();
            probe.at(s, true)[0].is_none_or(|point| {
                let error = log_gain + logs(&self.zeros) - logs(&self.poles) - point.log;
                error.re.abs() + wrapped(error.im).abs() <= AGREEMENT + point.noise
            })
        })
    }
}

/// `[A b; c d]`. Where the output follows derivatives of the input, those are made states, which adds no zero.
fn system_matrix(a: &[Vec<Noisy>], b: &[Noisy], c: &[Noisy], d: &[Noisy]) -> Square {
    let size = a.len() + d.len();
    let mut rows: Vec<Vec<Noisy>> = a.iter().zip(b).map(|(row, &b)| [row, &[b][..]].concat()).collect();
    rows.resize(size - 1, Vec::new());
    rows.push([c, d].concat());
    rows.iter_mut().for_each(|row| row.resize(size, Noisy::default()));
    (a.len()..size - 1).for_each(|k| rows[k][k + 1] = Noisy::exact(1.0));
    Square(rows)
}

/// Its roots, and the factors of its leading coefficient.
type Numerator = (Vec<Complex>, Vec<f64>);

/// `None` if it is zero.
fn numerator(mut matrix: Square) -> Result<Option<Numerator>, Unfit> {
    matrix.balance();
    let mut factors = Vec::new();
    while let Some(mut output) = matrix.0.pop() {
        let count = matrix.size();
        let direct = output.remove(count);
        let pivot = nonzeros(&output).max_by(|a, b| a.1.value.abs().total_cmp(&b.1.value.abs()));
        if let Some((state, _)) = pivot {
            make_output_a_state(&mut matrix.0, &output, state);
        }
        if !direct.is_zero() {
            // The input that holds the output at zero leaves a motion whose poles are the zeros.
            for row in &mut matrix.0 {
                let input = row.remove(count);
                pivot.into_iter().for_each(|(state, weight)| row[state].add_product(input, -weight / direct));
            }
            factors.push(direct.value);
            return Ok(Some((eigenvalues(matrix)?, factors)));
        }
        let Some((state, weight)) = pivot else { break };
        // An output that stays at zero has a rate of zero, which becomes the output.
        factors.push(weight.value);
        matrix.0[state..].rotate_left(1);
        matrix.0.iter_mut().for_each(|row| _ = row.remove(state));
    }
    Ok(None)
}

/// Changes one state of `[A b]` to a multiple of `output · x`.
fn make_output_a_state(rows: &mut [Vec<Noisy>], output: &[Noisy], state: usize) {
    let others = nonzeros(output).filter(|&(k, _)| k != state);
    let weights: Vec<(usize, Noisy)> = others.map(|(k, weight)| (k, weight / output[state])).collect();
    let mut own = std::mem::take(&mut rows[state]);
    for &(k, weight) in &weights {
        own.iter_mut().zip(&rows[k]).for_each(|(own, &entry)| own.add_product(weight, entry));
    }
    rows[state] = own;
    for row in rows {
        let factor = -row[state];
        weights.iter().for_each(|&(k, weight)| row[k].add_product(factor, weight));
    }
}
