//! Notices a run that crawls, and tells why.
//!
//! Each window of steps follows one suspect: the state that was due when it began, and so likely a busy one. A smooth
//! motion goes the same way, and leaves its band on the same side, many times in a row. A stiff one keeps turning back.

use crate::{Cause, Crawl, Trouble};

/// A window has this many steps, and this many more for each state.
const WINDOW: [u64; 2] = [200_000, 50];
/// A suspect with fewer steps in its window proves nothing.
const FEWEST_STEPS: u64 = 200;
const TURNING_SHARE: f64 = 0.2;
/// A step that ends within this share of a quantum of the last has turned back in between.
const FUTILE: f64 = 0.1;
/// For so many steps, an event is reason enough to turn.
const AFTERMATH: u64 = 50;
/// In time constants.
const STIFF_STEP: f64 = 0.1;
/// A stiff run earns a warning if it needs this many windows in all, and is ended if it needs this many more steps.
const STIFF_WINDOWS: f64 = 10.0;
const MOST_STIFF_STEPS: f64 = 2e9;
/// A brief transient may be far slower than the rest, so any other run is judged only after some steps: these, and then
/// the number still to come, for a warning and for an error.
const SLOW: (u64, f64) = (20_000_000, 1e10);
const ENDLESS: (u64, f64) = (200_000_000, 1e12);
/// A solution runs away if so many windows in a row are shorter, down to steps of this share of the time.
const RUNAWAY: (u32, f64) = (20, 1e-11);

#[derive(Default)]
pub struct Pace {
    pub suspect: usize,
    suspect_steps: u64,
    turns: u64,
    last_seen: f64,
    /// The suspects' steps since the last event.
    pub undisturbed: u64,
    /// At its last step: its value, and whether it had risen and was above its twin.
    last: (f64, [bool; 2]),
    /// The time and the count of steps at which the window began.
    began: (f64, u64),
    last_length: f64,
    shorter_windows: u32,
    stiff_windows: u32,
    pub warning: Option<Crawl>,
}

impl Pace {
    /// Notes a step of the suspect.
    pub fn note(&mut self, now: f64, state: f64, twin: f64, quantum: f64) {
        let sides = [state > self.last.0, state > twin];
        let (before, sides_before) = std::mem::replace(&mut self.last, (state, sides));
        (self.suspect_steps, self.last_seen) = (self.suspect_steps + 1, now);
        self.undisturbed += 1;
        let has_turned = sides != sides_before || (state - before).abs() < FUTILE * quantum;
        self.turns += u64::from(has_turned && self.undisturbed > AFTERMATH);
    }

    /// Whether the suspect of a small model need not be followed for the rest of this window.
    pub fn has_seen_enough(&self, steps: u64) -> bool {
        steps > self.began.1 + WINDOW[0] / 64
    }

    pub fn is_due(&self, steps: u64, states: usize) -> bool {
        steps >= self.began.1 + WINDOW[0] + WINDOW[1] * states as u64
    }

    /// Ends the window. `slopes` are the suspect's own and the steepest of its readers', if the method is explicit.
    pub fn review(&mut self, (now, span): (f64, f64), steps: u64, slopes: [f64; 2], next: usize) -> Option<Trouble> {
        let (length, count) = (now - self.began.0, (steps - self.began.1) as f64);
        let (state, steps_left) = (std::mem::replace(&mut self.suspect, next), (span - now) / length * count);
        let (own_steps, turns) = (std::mem::take(&mut self.suspect_steps), std::mem::take(&mut self.turns));
        let step = (self.last_seen - self.began.0).max(0.0) / own_steps.max(1) as f64;
        self.began = (now, steps);
        let is_shorter = length < std::mem::replace(&mut self.last_length, length);
        self.shorter_windows = if is_shorter { self.shorter_windows + 1 } else { 0 };
        if self.shorter_windows >= RUNAWAY.0 && own_steps > 0 && step < RUNAWAY.1 * now {
            return Some(Trouble::RunsAway { state, step });
        }
        let is_turning = own_steps >= FEWEST_STEPS && turns as f64 > TURNING_SHARE * own_steps as f64;
        self.stiff_windows += u32::from(is_turning);
        let is_past = |(done, left): (u64, f64)| steps > done && steps_left > left;
        let (cause, is_slow, is_endless) = if is_turning && self.stiff_windows > 1 {
            let is_alone = slopes.map(|slope| -slope * step > STIFF_STEP) == [true, false];
            let cause = if is_alone { Cause::StiffAlone } else { Cause::StiffTogether };
            (cause, steps as f64 + steps_left > STIFF_WINDOWS * count, steps_left > MOST_STIFF_STEPS)
        } else {
            (Cause::SmallQuantum, is_past(SLOW), is_past(ENDLESS))
        };
        let crawl = Crawl { state, cause, steps_left };
        if is_slow && !is_endless {
            self.warning = Some(crawl);
        }
        is_endless.then_some(Trouble::Crawls(crawl))
    }
}
