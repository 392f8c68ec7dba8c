//! A value, and the quantised one that others see until the two are a quantum apart.

use halfarrow_model::Quantisation;

use crate::outlook::{Accuracy, Outlook, ROUNDING, Trouble};
use crate::series::Series;

/// A start on a sliding threshold has no terms that hold, and would be completed for ever.
const MOST_COMPLETIONS: u8 = 12;

pub struct Quantised<'a> {
    pub(super) exact: Series,
    shown: Series,
    /// How far `exact` may be below and above `shown`.
    band: [f64; 2],
    due: f64,
    order: usize,
    own: Option<&'a Quantisation>,
    /// Whether nothing has been shown since it was set.
    is_fresh: bool,
    completions: u8,
}

impl<'a> Quantised<'a> {
    pub fn new(start: f64, order: usize, own: Option<&'a Quantisation>) -> Self {
        let (exact, order) = (Series::level(start, false), own.and_then(|own| own.order).unwrap_or(order));
        Self { exact, shown: exact, band: [0.0; 2], due: 0.0, order, own, is_fresh: true, completions: 0 }
    }

    #[inline]
    pub(super) fn is_due(&self, now: f64) -> bool {
        self.due <= now
    }

    /// Gives it a value, which it shows in the next instant.
    pub(super) fn set(&mut self, value: f64, now: f64) {
        (self.exact, self.due, self.is_fresh) = (Series::level(value, false), now, true);
    }

    pub(super) fn is_near(&self, value: f64, now: f64) -> bool {
        (self.exact.at(now) - value).abs() <= self.band[1] - self.band[0]
    }

    #[inline]
    pub(super) fn quantum(&self, value: f64, accuracy: &Accuracy) -> f64 {
        let given = self.own.and_then(|own| own.quantum).or(accuracy.quantum);
        given.unwrap_or(accuracy.atol.max(accuracy.rtol * value.abs())).max(ROUNDING * value.abs())
    }

    /// What others see from now on.
    #[inline]
    pub(super) fn shown(&self, outlook: &mut Outlook) -> Series {
        if !self.is_due(outlook.now) {
            return self.shown;
        }
        let Some(own) = self.own.filter(|own| own.has_stairs()) else {
            return Series::polynomial(outlook.now, self.exact.terms_at(outlook.now), self.order);
        };
        let (value, level) = (self.exact.at(outlook.now), self.shown.at(0.0));
        let stairs = own.stairs(level, self.quantum(level, &outlook.accuracy));
        let next = if self.is_fresh { own.level_of(value) } else { stairs[usize::from(value > level)].level };
        Series::level(
            next.unwrap_or_else(|| {
                outlook.fail(Trouble::Escape);
                value
            }),
            false,
        )
    }

    /// Takes the step, if one is due, and says whether that was a change of state. `narrowed` may lessen the quantum.
    #[inline]
    pub(super) fn step(&mut self, outlook: &mut Outlook, narrowed: impl FnOnce(f64) -> f64) -> bool {
        if !self.is_due(outlook.now) {
            return false;
        }
        self.shown = self.shown(outlook);
        let level = self.shown.at(outlook.now);
        let quantum = narrowed(self.quantum(level, &outlook.accuracy));
        self.band = match self.own.filter(|own| own.has_stairs()) {
            Some(own) => own.stairs(level, quantum).map(|stair| stair.threshold - level),
            None => [-quantum, quantum],
        };
        !std::mem::take(&mut self.is_fresh)
    }

    #[inline]
    pub(super) fn integrate(&mut self, rate: Option<Series>, outlook: &mut Outlook) {
        let rate = rate.map(|rate| outlook.cut(rate));
        match rate {
            Some(rate) if rate.is_finite() => {}
            Some(_) => outlook.fail(Trouble::Undefined),
            None => outlook.fail(Trouble::Unresolved),
        }
        let rate = rate.filter(Series::is_finite).unwrap_or(Series::ZERO);
        self.follow(rate.integral(outlook.now, self.exact.at(outlook.now)), outlook);
    }

    /// At the start, each further instant gives the shown value one more term. A diode needs them to break a tie.
    #[inline]
    pub(super) fn complete_start(&mut self, outlook: &mut Outlook) {
        let completed = || Series::polynomial(0.0, self.exact.terms_at(0.0), self.order);
        let may_complete = self.order > 1 && self.completions < MOST_COMPLETIONS && outlook.trouble.is_none();
        if outlook.now == 0.0 && may_complete && completed() != self.shown {
            self.completions += 1;
            (self.due, self.is_fresh, outlook.due) = (0.0, true, 0.0);
        }
    }

    /// Takes a new course, and works out when that leaves the band.
    #[inline]
    pub(super) fn follow(&mut self, exact: Series, outlook: &mut Outlook) {
        let now = outlook.now;
        self.exact = exact;
        self.due = match (exact - self.shown).stay(now, self.band) {
            _ if outlook.trouble.is_some_and(|trouble| matches!(trouble, Trouble::Escape | Trouble::Undefined)) => {
                f64::INFINITY
            }
            0.0 => now,
            wait => (now + wait).max(now.next_up()),
        };
        outlook.wake_at(self.due);
    }
}
