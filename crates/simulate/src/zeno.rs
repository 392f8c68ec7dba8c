//! Notices events that accumulate, and says at what time.
//!
//! The gaps between the changes of each relation are followed. If they shrink by a steady ratio, their sum is finite.
//! The run goes on for as long as it can tell the events apart, since the model may have a way to come to rest. But a
//! series of resets that just stops has been lost in rounding, as when a ball falls through its floor.

/// The series has ended when what is left of it is this share of the time.
const RESOLUTION: f64 = 1e-9;
/// It is taken seriously after this many steady ratios,
const STEADY: u32 = 3;
/// and is expected to go on once its gaps have shrunk by this factor.
const COMMITTED: f64 = 1e-3;

#[derive(Clone, Copy)]
struct Series {
    /// When the relation last changed at all.
    changed: f64,
    /// When it last turned true, the gap before that, and that gap's ratio to the one before it.
    time: f64,
    gap: f64,
    ratio: f64,
    /// The number of steady ratios in a row, and the gap at which they began.
    steady: u32,
    first_gap: f64,
}

#[derive(Clone, Copy)]
pub(crate) struct Accumulation {
    pub relation: usize,
    pub limit: f64,
    /// By this time the next event is overdue.
    deadline: f64,
    /// A relation that changes for the first time since then is news, which may be the model's way to rest.
    since: f64,
}

pub(crate) struct Zeno {
    series: Vec<Series>,
    expected: Vec<Accumulation>,
}

impl Zeno {
    pub fn new(relations: usize) -> Self {
        let never = Series {
            changed: f64::NEG_INFINITY,
            time: f64::NAN,
            gap: f64::NAN,
            ratio: f64::NAN,
            steady: 0,
            first_gap: 0.0,
        };
        Self { series: vec![never; relations], expected: Vec::new() }
    }

    /// Notes an instant at which the relations in `changed` did, and an action wrote to a state if it `is_reset`.
    pub fn note(&mut self, time: f64, changed: &[usize], held: &[f64], is_reset: bool) -> Result<(), Accumulation> {
        let mut quiet_since = f64::INFINITY;
        for &relation in changed {
            quiet_since = quiet_since.min(std::mem::replace(&mut self.series[relation].changed, time));
        }
        for &relation in changed.iter().filter(|&&relation| held[relation] != 0.0) {
            self.extend(relation, time, is_reset)?;
        }
        self.expected.retain(|expected| quiet_since >= expected.since);
        Ok(())
    }

    /// Call when the motion has come to slide, which is a way to rest.
    pub fn excuse(&mut self) {
        self.expected.clear();
    }

    /// The series whose next event has not come by `time`, if any.
    #[inline]
    pub fn overdue(&self, time: f64) -> Option<Accumulation> {
        self.expected.iter().copied().find(|expected| time > expected.deadline)
    }

    fn extend(&mut self, relation: usize, time: f64, is_reset: bool) -> Result<(), Accumulation> {
        let series = &mut self.series[relation];
        let (since, gap) = (series.time - series.gap, time - series.time);
        let ratio = gap / series.gap;
        let is_steady = ratio < 0.9999 && (ratio - series.ratio).abs() <= 0.1 * ratio.min(1.0 - ratio);
        if !is_steady {
            series.first_gap = series.gap;
        }
        *series = Series { time, gap, ratio, steady: if is_steady { series.steady + 1 } else { 0 }, ..*series };
        let known = self.expected.iter_mut().find(|expected| expected.relation == relation);
        if !is_steady {
            if let Some(expected) = known {
                (expected.deadline, expected.since) = (expected.deadline.max(time + 10.0 * gap), since);
            }
            return Ok(());
        }
        let left = gap * ratio / (1.0 - ratio);
        let accumulation = Accumulation { relation, limit: time + left, deadline: time + 4.0 * left + gap, since };
        match known {
            _ if series.steady >= STEADY && left <= RESOLUTION * time => return Err(accumulation),
            Some(expected) => *expected = accumulation,
            None if is_reset && gap <= COMMITTED * series.first_gap => self.expected.push(accumulation),
            None => {}
        }
        Ok(())
    }
}
