//! LU factors of a tiny matrix, in a given order of rows, by loops that unroll completely.

use super::matrix::{BadPivot, Matrix};
use super::{LuCost, Scalar};

/// Beyond this size the sparse kernel is as fast on typical models.
pub const LARGEST: usize = 8;

pub struct Dense<T> {
    size: usize,
    /// The row of the matrix that has its pivot in each column.
    rows: [u8; LARGEST],
    /// Where each value goes among the factors.
    places: Vec<u8>,
    /// Where each shift goes.
    shift_places: Vec<u8>,
    /// By rows: L, the reciprocal pivot, and U with its unit diagonal left out.
    factors: Vec<T>,
}

macro_rules! unrolled {
    ($self:ident.$method:ident($argument:expr)) => {
        match $self.size {
            1 => $self.$method::<1>($argument),
            2 => $self.$method::<2>($argument),
            3 => $self.$method::<3>($argument),
            4 => $self.$method::<4>($argument),
            5 => $self.$method::<5>($argument),
            6 => $self.$method::<6>($argument),
            7 => $self.$method::<7>($argument),
            _ => $self.$method::<LARGEST>($argument),
        }
    };
}

/// Repeats a block for each index below a constant. The compiler does not unroll triangular nests by itself.
macro_rules! each {
    ($index:ident below $count:ident $body:block) => {
        each!($index, $count, $body, 0 1 2 3 4 5 6 7)
    };
    ($index:ident, $count:ident, $body:block, $($value:literal)*) => {
        $(if let Some($index) = const { if $value < $count { Some($value) } else { None::<usize> } } $body)*
    };
}

impl<T: Scalar> Dense<T> {
    /// `partners` has the column of each row's pivot. The size is from 1 to [`LARGEST`].
    pub fn new(matrix: Matrix<T>, partners: &[u32]) -> Self {
        let size = matrix.size();
        let place = |row: usize, column: usize| (partners[row] as usize * size + column) as u8;
        let mut rows = [0; LARGEST];
        let mut places = Vec::with_capacity(matrix.values.len());
        for row in 0..size {
            rows[partners[row] as usize] = row as u8;
            places.extend(matrix.pattern.row(row).map(|at| place(row, matrix.pattern.columns[at] as usize)));
        }
        let shift_places = (0..matrix.shifted).map(|row| place(row, row)).collect();
        Dense { size, rows, places, shift_places, factors: vec![T::ZERO; size * size] }
    }

    #[inline]
    pub fn factor(&mut self, matrix: Matrix<T>) -> Result<(), BadPivot> {
        unrolled!(self.factor_sized(matrix))
    }

    #[inline]
    pub fn solve(&self, rhs: &mut [T]) {
        unrolled!(self.solve_sized(rhs))
    }

    pub fn cost(&self) -> LuCost {
        let size = self.size as f64;
        LuCost { factor: T::FLOPS * size * size * (size / 3.0 + 2.0), solve: T::FLOPS * size * size }
    }

    fn factor_sized<const N: usize>(&mut self, matrix: Matrix<T>) -> Result<(), BadPivot> {
        let factors = &mut self.factors[..N * N];
        factors.fill(T::ZERO);
        for (&place, &value) in self.places.iter().zip(matrix.values) {
            factors[place as usize] = T::real(-value);
        }
        for &place in &self.shift_places {
            factors[place as usize] += matrix.shift;
        }
        let mut safe = true;
        each!(i below N {
            let mut row: [T; N] = std::array::from_fn(|j| factors[i * N + j]);
            let entry = row[i].size();
            let mut terms = entry;
            each!(k below N {
                if k < i {
                    terms += (row[k] * factors[k * N + i]).size();
                    for j in k + 1..N {
                        row[j] -= row[k] * factors[k * N + j];
                    }
                }
            });
            safe &= matrix.is_safe(row[i].size(), entry, terms);
            row[i] = row[i].reciprocal();
            for j in i + 1..N {
                row[j] *= row[i];
            }
            factors[i * N..][..N].copy_from_slice(&row);
        });
        if safe { Ok(()) } else { Err(BadPivot) }
    }

    fn solve_sized<const N: usize>(&self, rhs: &mut [T]) {
        let (factors, rhs) = (&self.factors[..N * N], &mut rhs[..N]);
        let mut x: [T; N] = std::array::from_fn(|i| rhs[self.rows[i] as usize]);
        each!(i below N {
            x[i] = (0..i).fold(x[i], |sum, k| sum - factors[i * N + k] * x[k]) * factors[i * N + i];
        });
        each!(back below N {
            let i = N - 1 - back;
            x[i] = (i + 1..N).rev().fold(x[i], |sum, j| sum - factors[i * N + j] * x[j]);
            rhs[i] = x[i];
        });
    }
}
