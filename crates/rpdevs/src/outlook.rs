//! What an atomic learns while it computes: how long its results hold, and whether they are sound.

use std::cmp::Ordering;

use crate::series::{KEPT, Series, WIDE};

/// Numbers that differ by less than this share are not told apart.
pub const ROUNDING: f64 = 64.0 * f64::EPSILON;
/// A function that is no polynomial is expanded again at least this often in a run,
const LEAST_EXPANSIONS: f64 = 64.0;
/// and after an event at times that grow by this factor, since all the terms that would warn of it may vanish there.
const GROWTH: f64 = 8.0;
/// The first of those times, as a share of the run.
const FIRST_STRIDE: f64 = 1e-7;
/// A function that would need shorter steps than this share of the time is at a singular point, and is stepped over.
const LEAST_STRIDE: f64 = 1e-12;
/// Stands in for an edge that is never reached.
const FAR: f64 = 1e100;

/// What keeps time from moving on, unless a later instant at the same time cures it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trouble {
    Undefined,
    /// A storage is held at a value that it does not have.
    Jump,
    /// A storage has left its levels.
    Escape,
    /// `==` on something continuous.
    Equality,
    /// A message is missing, or both ends of a bond impose the same variable.
    Unresolved,
}

#[derive(Clone, Copy, Debug)]
pub struct Accuracy {
    pub rtol: f64,
    pub atol: f64,
    pub quantum: Option<f64>,
    pub stop: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Outlook {
    pub now: f64,
    pub due: f64,
    pub trouble: Option<Trouble>,
    pub accuracy: Accuracy,
    pub last_event: f64,
}

impl Outlook {
    #[inline]
    pub fn fail(&mut self, trouble: Trouble) {
        self.trouble = Some(self.trouble.map_or(trouble, |other| other.min(trouble)));
    }

    #[inline]
    pub fn wake_at(&mut self, time: f64) {
        if time < self.due {
            self.due = time;
        }
    }

    /// However short the wait, time moves.
    #[inline]
    pub fn wake_in(&mut self, wait: f64) {
        self.wake_at((self.now + wait).max(self.now.next_up()));
    }

    /// The terms that a message may have. It is due again before the others matter.
    #[inline]
    pub fn cut(&mut self, series: Series) -> Series {
        if series.length() <= KEPT { series } else { self.cut_wide(series.terms_at(self.now)) }
    }

    fn cut_wide(&mut self, terms: [f64; WIDE]) -> Series {
        let Accuracy { rtol, quantum, stop, .. } = self.accuracy;
        let share = quantum.map_or(rtol, |quantum| rtol.min(quantum / terms[0].abs())).max(ROUNDING);
        let (stride, least) = (reach(&terms, share), LEAST_STRIDE * self.now.max(LEAST_STRIDE.sqrt() * stop));
        if stride >= least && terms.iter().all(|term| term.is_finite()) {
            let after_event = ((GROWTH - 1.0) * (self.now - self.last_event)).max(FIRST_STRIDE * stop);
            self.wake_in(stride.min(after_event).min(stop / LEAST_EXPANSIONS));
            return Series::polynomial(self.now, terms, KEPT);
        }
        // Only towards a pole does the logarithm of a function rise and bend upwards.
        let [value, slope, bend, ..] = terms;
        let is_pole = value * slope > 0.0 && 2.0 * value * bend > slope * slope;
        self.wake_in(least);
        Series::level(if is_pole { f64::INFINITY } else { value }, false)
    }

    /// The sign just after now. It is due again when that changes.
    pub fn sign(&mut self, series: Series) -> Ordering {
        if series.is_constant() {
            return series.at(0.0).partial_cmp(&0.0).unwrap_or(Ordering::Equal);
        }
        let mut terms = self.cut(series).terms_at(self.now);
        if terms[0].abs() <= terms[1].abs() * ROUNDING * self.now {
            terms[0] = 0.0;
        }
        let Some(lowest) = terms.iter().position(|&term| term != 0.0 && !term.is_nan()) else { return Ordering::Equal };
        terms.rotate_left(lowest);
        let band = if terms[0] > 0.0 { [0.0, FAR] } else { [-FAR, 0.0] };
        if terms[0].abs() < FAR {
            self.wake_in(Series::polynomial(self.now, terms, KEPT).stay(self.now, band));
        }
        terms[0].total_cmp(&0.0)
    }

    /// The value just after now, rounded down. It is due again when that changes.
    pub fn floor(&mut self, series: Series) -> f64 {
        let mut whole = series.at(self.now).floor();
        for _ in 0..2 {
            match [whole, whole + 1.0].map(|edge| self.sign(series - Series::steady(edge)).is_ge()) {
                [false, _] => whole -= 1.0,
                [_, true] if whole + 1.0 > whole => whole += 1.0,
                _ => break,
            }
        }
        whole
    }
}

/// About how long each dropped term stays below a share of the largest that is kept. No unit enters that.
fn reach(terms: &[f64; WIDE], share: f64) -> f64 {
    // The bits of a number are nearly its logarithm.
    let bits = |value: f64| value.abs().to_bits() as i64;
    let of_dropped = |high: usize| {
        let of_kept = |low: usize| (bits(share * terms[low]) - bits(terms[high])) / (high - low) as i64;
        (0..KEPT).filter(|&low| terms[low] != 0.0).map(of_kept).max().unwrap_or(i64::MIN)
    };
    let logarithm = (KEPT..WIDE).filter(|&high| terms[high] != 0.0).map(of_dropped).min().unwrap_or(i64::MAX);
    f64::from_bits(logarithm.saturating_add(bits(1.0)).clamp(0, bits(f64::MAX)) as u64)
}
