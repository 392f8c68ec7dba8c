//! The lowest and the highest of each of some values over a stretch of a run.

/// Two ranges are alike if their ends differ by no more than this share of their width.
const ALIKE: f64 = 1e-3;
/// The solver's steps miss the peaks of a swing by less than this share.
const MISSED: f64 = 0.02;

#[derive(Default)]
pub(crate) struct Ranges(Vec<Option<[f64; 2]>>);

impl Ranges {
    pub fn widen(&mut self, place: usize, value: f64) {
        if place >= self.0.len() {
            self.0.resize(place + 1, None);
        }
        let [low, high] = self.0[place].unwrap_or([value; 2]);
        self.0[place] = Some([low.min(value), high.max(value)]);
    }

    pub fn all_move(&self) -> bool {
        self.0.iter().flatten().all(|[low, high]| low < high)
    }

    pub fn is_like(&self, other: &Self) -> bool {
        let is_like = |pair: (&Option<[f64; 2]>, &Option<[f64; 2]>)| match pair {
            (Some(a), Some(b)) => (0..2).all(|end| (a[end] - b[end]).abs() <= ALIKE * (a[1] - a[0])),
            (a, b) => a == b,
        };
        self.0.len() == other.0.len() && self.0.iter().zip(&other.0).all(is_like)
    }

    /// Whether any of them is.
    pub fn is_narrower_than(&self, other: &Self) -> bool {
        let mut pairs = self.0.iter().zip(&other.0).filter_map(|(a, b)| a.zip(*b));
        pairs.any(|(a, b)| a[1] - a[0] < (1.0 - MISSED) * (b[1] - b[0]))
    }
}
