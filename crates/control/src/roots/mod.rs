//! Poles and zeros.

mod arnoldi;
mod eigenvalues;
mod poles;
mod square;
mod transfer;

pub use poles::{Poles, Stability};
pub use transfer::Transfer;

use crate::Complex;

/// From the slowest to the fastest, each complex root just before its conjugate.
fn sorted(mut roots: Vec<Complex>) -> Vec<Complex> {
    roots.retain(|root| root.im >= 0.0);
    roots.sort_by(|a, b| a.norm().total_cmp(&b.norm()).then(a.re.total_cmp(&b.re)));
    roots.into_iter().flat_map(|root| [root, root.conj()].into_iter().take(1 + usize::from(root.im > 0.0))).collect()
}
