//! Notices a run that will never get to its end.

/// Watches how much time a number of steps or events covers.
pub(crate) struct Pace {
    window: u64,
    count: u64,
    since: f64,
}

impl Pace {
    pub fn new(window: u64) -> Self {
        Self { window, count: 0, since: 0.0 }
    }

    /// Counts one more at `time`. When that fills the window, returns their mean distance.
    pub fn count(&mut self, time: f64) -> Option<f64> {
        self.count += 1;
        (self.count == self.window).then(|| {
            self.count = 0;
            (time - std::mem::replace(&mut self.since, time)) / self.window as f64
        })
    }
}

/// The limits on steps and events.
pub(crate) struct Patience {
    stop: f64,
    interval: f64,
    /// The rejected steps when the window of steps last began.
    rejected: u64,
    steps: Pace,
    /// A short window for events at one instant, and a long one, which a burst of real events does not fill.
    burst: Pace,
    events: Pace,
    /// Whether a clock has caused any event in the long window.
    is_clocked: bool,
}

/// At a pace that needs more than these to reach the stop time, the run ends.
const MOST_STEPS: f64 = 1e10;
/// Where most steps need several tries, the solver is stuck on a jump and not following a motion.
const MOST_STUMBLES: f64 = 1e7;
const STEP_WINDOW: u64 = 200_000;
const MOST_EVENTS: f64 = 1e9;
/// Where no clock sets the pace, so many events are chatter.
const MOST_CROSSINGS: f64 = 1e7;

impl Patience {
    pub fn new(stop: f64, interval: f64, relations: usize) -> Self {
        let burst = 200 + 4 * relations as u64;
        Self {
            stop,
            interval,
            rejected: 0,
            steps: Pace::new(STEP_WINDOW),
            burst: Pace::new(burst),
            events: Pace::new(100_000 + burst),
            is_clocked: false,
        }
    }

    /// Counts a step. Returns the mean step if the run crawls. Sliding along a threshold with a kink makes jumps too.
    pub fn step(&mut self, time: f64, is_sliding: bool, rejected: impl FnOnce() -> u64) -> Option<f64> {
        let step = self.steps.count(time)?;
        let before = std::mem::replace(&mut self.rejected, rejected());
        let most = if is_sliding || 2 * (self.rejected - before) > STEP_WINDOW { MOST_STUMBLES } else { MOST_STEPS };
        (step * most < self.stop - time && 2.0 * step < self.interval).then_some(step)
    }

    /// Counts an event. Returns the mean gap if events chatter or accumulate.
    pub fn event(&mut self, time: f64, is_located: bool) -> Option<f64> {
        self.is_clocked |= !is_located;
        let stuck = self.burst.count(time).filter(|&gap| gap < 1e-12 * time.max(0.1 * self.stop));
        stuck.or(self.events.count(time).filter(|&gap| {
            gap * if std::mem::take(&mut self.is_clocked) { MOST_EVENTS } else { MOST_CROSSINGS } < self.stop - time
        }))
    }
}
