//! The dense matrices A, B, C and D.

use crate::rates::{CleanRates, Drive, values};
use crate::{System, Unfit};

pub const MOST_DENSE_STATES: usize = 2000;
const MOST_ENTRIES: usize = 2 * MOST_DENSE_STATES * MOST_DENSE_STATES;

/// `ξ' = A ξ + B u` and `y = C ξ + D u`. Matrices are lists of rows.
#[derive(Clone, Debug, PartialEq)]
pub struct StateSpace {
    pub a: Vec<Vec<f64>>,
    pub b: Vec<Vec<f64>>,
    pub c: Vec<Vec<f64>>,
    pub d: Vec<Vec<f64>>,
    /// `ξ = x - shifts[0] u - shifts[1] u' - …`. There are none unless the rates of `x` involve derivatives of `u`.
    pub shifts: Vec<Vec<Vec<f64>>>,
}

impl System {
    pub fn state_space(&self) -> Result<StateSpace, Unfit> {
        let mut rates = CleanRates::new(self)?;
        if self.states > MOST_DENSE_STATES || (self.states + self.inputs) * (self.states + self.outputs) > MOST_ENTRIES
        {
            return Err(Unfit::TooLarge);
        }
        let drives: Vec<Drive> = (0..self.inputs).map(|input| rates.drive(input)).collect::<Result<_, _>>()?;
        for (input, drive) in drives.iter().enumerate() {
            if let Some(output) = drive.d[1..].iter().find_map(|part| part.iter().position(|entry| !entry.is_zero())) {
                return Err(Unfit::Improper { input, output });
            }
        }
        let matrix = |rows: usize, entry: &dyn Fn(&Drive, usize) -> f64| -> Vec<Vec<f64>> {
            (0..rows).map(|row| drives.iter().map(|drive| entry(drive, row)).collect()).collect()
        };
        let shift =
            |order: usize| matrix(self.states, &|it, row| it.shifts.get(order).map_or(0.0, |part| part[row].value));
        let [a, c] = rates.matrices()?.map(|rows| rows.into_iter().map(|row| values(&row)).collect());
        Ok(StateSpace {
            a,
            b: matrix(self.states, &|drive, row| drive.b[row].value),
            c,
            d: matrix(self.outputs, &|drive, row| drive.d[0][row].value),
            shifts: (0..drives.iter().map(|drive| drive.shifts.len()).max().unwrap_or(0)).map(shift).collect(),
        })
    }
}
