//! Capacitors and inertias, which impose one variable of their bond and integrate the other.

use super::{Inputs, Outputs, Quantised, Shared, bond};
use crate::equivalent::{Equivalent, Letter};
use crate::outlook::{Outlook, ROUNDING, Trouble};
use crate::series::Series;
use crate::solver::{Equation, Question};

/// What a storage with a law holds moves by at most a quantum or this share of itself, even where the law is flat.
const MOST_SHARE: f64 = 1e-3;
const MOST_HALVINGS: usize = 200;

/// What flows into a storage that imposes this.
#[inline]
fn supply(own: &Equivalent, inputs: &Inputs, now: f64) -> Option<Series> {
    own.meet(&bond(inputs, 0)?.about(now), own.gives.dual())
}

/// One with a constant value. Its state is the variable that it imposes.
pub struct Storage<'a> {
    gives: Letter,
    inverse_size: f64,
    state: Quantised<'a>,
    /// Whether a source may decide its start.
    may_follow: bool,
    /// A source or a switch holds it at a steady value, so nothing flows into it.
    is_pinned: bool,
    /// When that began, and its value before.
    pinned_from: (f64, f64),
}

impl<'a> Storage<'a> {
    pub fn new(gives: Letter, size: f64, state: Quantised<'a>, may_follow: bool) -> Self {
        Self { gives, inverse_size: 1.0 / size, state, may_follow, is_pinned: false, pinned_from: (f64::NAN, 0.0) }
    }

    #[inline]
    fn own(&self, outlook: &mut Outlook) -> Equivalent {
        match self.is_pinned {
            true => Equivalent::imposed(self.gives.dual(), Series::ZERO),
            false => Equivalent::imposed(self.gives, self.state.shown(outlook)),
        }
    }

    #[inline]
    pub(super) fn output(&self, inputs: &Inputs, outputs: &mut Outputs, outlook: &mut Outlook) {
        let own = self.own(outlook);
        outputs.update(0, outlook.offer(Some(own), bond(inputs, 0)));
    }

    #[inline]
    pub(super) fn transition(&mut self, inputs: &Inputs, outlook: &mut Outlook, shared: &mut Shared) {
        let (now, own) = (outlook.now, self.own(outlook));
        shared.steps += u64::from(self.state.step(outlook, |quantum| quantum));
        let pin = bond(inputs, 0).filter(|rest| rest.imposes(self.gives) && rest.value.is_steady);
        let pin = pin.map(|rest| if self.gives == Letter::Flow { -rest.value.at(now) } else { rest.value.at(now) });
        let accepted = pin.filter(|&value| self.state.is_near(value, now) || (self.may_follow && shared.is_starting));
        if std::mem::replace(&mut self.is_pinned, accepted.is_some()) != accepted.is_some() {
            outlook.wake_at(now);
            // A position of the switches that is only passed through changes nothing.
            match self.pinned_from {
                _ if self.is_pinned => self.pinned_from = (now, self.state.exact.at(now)),
                (since, before) if since == now => self.state.exact = Series::level(before, false),
                _ => {}
            }
        }
        if let Some(value) = accepted {
            return self.state.set(value, now);
        } else if pin.is_some() {
            outlook.fail(Trouble::Jump);
        }
        let rate = if own.gives == self.gives { supply(&own, inputs, now) } else { None };
        self.state.integrate(rate.map(|rate| rate.scaled(self.inverse_size)), outlook);
        self.state.complete_start(outlook);
    }
}

/// One that is modulated or nonlinear. Its state is what it stores, which it also sends as a signal.
pub struct LawfulStorage<'a> {
    gives: Letter,
    /// In the imposed variable and the stored one.
    law: Equation<'a>,
    state: Quantised<'a>,
    /// The imposed variable at the start, if that is what was written.
    start: Option<f64>,
    guess: f64,
    /// What the last call for output found: the start of the state, and the imposed variable.
    found: (Option<f64>, Option<Series>),
}

impl<'a> LawfulStorage<'a> {
    pub fn new(gives: Letter, law: Equation<'a>, state: Quantised<'a>, start: Option<f64>) -> Self {
        Self { gives, law, state, start, guess: start.unwrap_or(0.0), found: (None, None) }
    }

    pub(super) fn output(
        &mut self,
        inputs: &Inputs,
        outputs: &mut Outputs,
        outlook: &mut Outlook,
        shared: &mut Shared,
    ) {
        let start = self.start.filter(|_| shared.is_starting).map(Series::steady);
        let arguments = shared.arguments(inputs, 1, outlook.now);
        let (stored, level) = match (start, arguments) {
            (Some(start), Some(arguments)) => {
                let stored = self.law.solve(Question::given(1, start, 0.0), arguments, &mut outlook.clone());
                let stored = Series::level(stored.at(outlook.now), false);
                (Some(stored), Some(self.law.solve(Question::given(0, stored, self.guess), arguments, outlook)))
            }
            (Some(start), None) => (None, Some(start)),
            (None, arguments) => {
                let stored = self.state.shown(outlook);
                let question = Question::given(0, stored, self.guess);
                (Some(stored), arguments.map(|arguments| self.law.solve(question, arguments, outlook)))
            }
        };
        let level = level.map(|level| outlook.cut(level).unsteady());
        self.found = (start.and(stored).map(|stored| stored.at(0.0)), level.filter(Series::is_finite));
        outputs.update(0, outlook.offer(level.map(|level| Equivalent::imposed(self.gives, level)), bond(inputs, 0)));
        outputs.update(1, outlook.signal(stored));
    }

    pub(super) fn transition(&mut self, inputs: &Inputs, outlook: &mut Outlook, shared: &mut Shared) {
        let now = outlook.now;
        if let Some(start) = self.found.0 {
            self.state.set(start, now);
        }
        let (Some(level), Some(arguments)) = (self.found.1, shared.arguments(inputs, 1, now)) else { return };
        self.guess = level.at(now);
        let (stored, allowed) = (self.state.exact.at(now), self.state.quantum(self.guess, &outlook.accuracy));
        let (law, guess, mut trial) = (&mut self.law, self.guess, *outlook);
        // The quantum is one of the imposed variable, so the law turns it into one of the stored.
        let narrowed = |plain: f64| {
            arguments.iter_mut().for_each(|argument| *argument = Series::steady(argument.at(now)));
            let mut width = plain.max(MOST_SHARE * stored.abs());
            for _ in 0..MOST_HALVINGS {
                let moves = [stored - width, stored + width].map(|edge| {
                    (law.solve(Question::given(0, Series::steady(edge), guess), arguments, &mut trial).at(now) - guess)
                        .abs()
                });
                match moves[0].max(moves[1]) / allowed {
                    excess if excess > 1.01 => width /= excess.min(16.0),
                    _ => break,
                }
            }
            width.max(ROUNDING * stored.abs())
        };
        let has_stepped = self.state.step(outlook, narrowed);
        shared.steps += u64::from(has_stepped);
        self.state.integrate(supply(&Equivalent::imposed(self.gives, level), inputs, now), outlook);
    }
}
