//! The poles of a system, and what they say of its stability.

use super::eigenvalues::eigenvalues;
use super::square::Square;
use super::{arnoldi, sorted};
use crate::rates::CleanRates;
use crate::{Complex, Entry, Noisy, System, Unfit};

/// A block of up to so many states is always solved densely.
const SMALL_BLOCK: usize = 100;
/// The work of telling repeated poles on the axis apart is at most that of one dense matrix of this size.
const MOST_RANK_STATES: usize = 1000;

#[derive(Clone, Debug)]
pub struct Poles {
    /// From the slowest to the fastest, each complex pole just before its conjugate.
    pub values: Vec<Complex>,
    /// If not, they are the slowest.
    pub are_all: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stability {
    /// Every pole has a negative real part.
    Stable,
    /// Some lie on the imaginary axis, and every free motion is bounded.
    Marginal,
    /// Repeated poles on the axis are coupled, so that a free motion grows as a power of time.
    Drifting,
    /// A pole has a positive real part.
    Unstable,
    /// No pole that was found has a positive real part, but the system is too large to tell more.
    Unknown,
}

impl System {
    /// All poles, if that is no more work than a dense matrix of `most_dense` states. Otherwise the slowest.
    pub fn poles(&self, most_dense: usize) -> Result<Poles, Unfit> {
        if !self.delayed.is_empty() {
            return Err(Unfit::Delayed);
        }
        let (mut values, mut known_to) = (Vec::new(), f64::INFINITY);
        let mut allowance = (most_dense as f64).powi(3);
        for block in self.blocks().into_iter().filter(|block| block.states > 0) {
            let work = if block.states <= SMALL_BLOCK { 0.0 } else { (block.states as f64).powi(3) };
            if work <= allowance {
                allowance -= work;
                values.extend(eigenvalues(block.dense()?)?);
            } else {
                let slowest = arnoldi::slowest(&block)?;
                known_to = known_to.min(slowest[slowest.len() - 1].norm());
                values.extend(slowest);
            }
        }
        values.retain(|pole| pole.norm() <= known_to * (1.0 + 1e-6) || pole.re > 0.0);
        Ok(Poles { values: sorted(values), are_all: known_to.is_infinite() })
    }

    pub fn stability(&self, poles: &Poles) -> Stability {
        if poles.values.iter().any(|pole| pole.re > 0.0) {
            return Stability::Unstable;
        }
        if !poles.are_all {
            return Stability::Unknown;
        }
        let on_axis = poles.values.iter().filter(|pole| pole.re == 0.0 && pole.im >= 0.0);
        let frequencies: Vec<f64> = on_axis.map(|pole| pole.im).collect();
        let repeated: Vec<&[f64]> = frequencies.chunk_by(|a, b| b - a <= 1e-13 * b).filter(|it| it.len() > 1).collect();
        if repeated.is_empty() {
            return if frequencies.is_empty() { Stability::Stable } else { Stability::Marginal };
        }
        let work: f64 = repeated.iter().map(|group| if group[0] == 0.0 { 1.0 } else { 8.0 }).sum();
        let is_small = work * (self.states as f64).powi(3) <= (MOST_RANK_STATES as f64).powi(3);
        let Some(Ok(mut matrix)) = is_small.then(|| self.dense()) else { return Stability::Unknown };
        matrix.balance();
        let is_defective = |group: &&[f64]| eigenvectors(&matrix, group[0]) < group.len();
        if repeated.iter().any(is_defective) { Stability::Drifting } else { Stability::Marginal }
    }

    fn dense(&self) -> Result<Square, Unfit> {
        let [a, _] = CleanRates::new(&Self { outputs: 0, c: Vec::new(), ..self.clone() })?.matrices()?;
        Ok(Square(a))
    }

    /// The diagonal blocks of the block triangular form, without inputs and outputs.
    fn blocks(&self) -> Vec<Self> {
        let mut places = vec![(0, 0); self.size()];
        let mut blocks = Vec::new();
        for members in self.graph().blocks() {
            members.iter().enumerate().for_each(|(k, &member)| places[member] = (blocks.len(), k));
            let states = members.partition_point(|&member| member < self.states);
            blocks.push(Self { states, extras: members.len() - states, ..Self::default() });
        }
        for entry in &self.a {
            let ((block, row), (other, column)) = (places[entry.row], places[entry.column]);
            if block == other {
                blocks[block].a.push(Entry { row, column, ..*entry });
            }
        }
        blocks
    }
}

/// How many independent eigenvectors belong to the eigenvalue `j frequency`.
fn eigenvectors(matrix: &Square, frequency: f64) -> usize {
    if frequency == 0.0 {
        return matrix.clone().nullity();
    }
    let size = matrix.size();
    let mut real_form = vec![vec![Noisy::default(); 2 * size]; 2 * size];
    for (k, row) in matrix.0.iter().enumerate() {
        real_form[k][..size].copy_from_slice(row);
        real_form[size + k][size..].copy_from_slice(row);
        real_form[k][size + k] = Noisy::within(frequency, 1e-12);
        real_form[size + k][k] = -real_form[k][size + k];
    }
    Square(real_form).nullity() / 2
}
