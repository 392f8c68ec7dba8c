//! Notices events that accumulate, and says at what time.
//!
//! The gaps between the changes of each relation are followed. If they shrink by a steady ratio, their sum is finite.
//! The run goes on for as long as it can tell the events apart, since the model may have a way to come to rest. But a
//! series of resets that just stops, with its trigger still true, has been lost in the solver's error: the ball has
//! fallen through its floor.

use crate::plant::Plant;
use crate::settling::Passage;

/// A series has ended when what is left of it is the first share of its length, or the second of the time,
const RESOLUTION: [f64; 2] = [1e-9, 1e-12];
/// after this many steady ratios.
const STEADY: u32 = 3;
/// One whose gaps have steadily shrunk by this factor is expected to go on.
const COMMITTED: f64 = 1e-2;

#[derive(Clone, Copy)]
struct Series {
    /// When the relation last changed at all.
    changed: f64,
    /// When it last counted, the gap before that, and that gap's ratio to the one before it.
    time: f64,
    gap: f64,
    ratio: f64,
    /// The number of steady ratios in a row, and the gap at which they began.
    steady: u32,
    first_gap: f64,
    /// While the gaps are below this, it is expected to go on, however unsteady the solver's error makes them.
    committed_below: f64,
    /// Whether it counts when it triggers a reset, and not when it turns true.
    resets: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Accumulation {
    pub relation: usize,
    pub limit: f64,
}

/// A reset whose trigger should turn back.
#[derive(Clone, Copy)]
struct Expectation {
    accumulation: Accumulation,
    deadline: f64,
    /// A relation that changes for the first time since then is news, which may be the model's way to rest.
    since: f64,
}

pub(crate) struct Zeno {
    series: Vec<Series>,
    expected: Vec<Expectation>,
}

impl Zeno {
    pub fn new(relations: usize) -> Self {
        let [time, gap, ratio, first_gap] = [f64::NAN; 4];
        let never = Series {
            changed: f64::NEG_INFINITY,
            time,
            gap,
            ratio,
            steady: 0,
            first_gap,
            committed_below: 0.0,
            resets: false,
        };
        Self { series: vec![never; relations], expected: Vec::new() }
    }

    /// Notes the instant that the plant has just passed.
    pub fn note(&mut self, plant: &mut Plant, time: f64) -> Result<(), Accumulation> {
        let Passage { changed, has_written, has_slid, .. } = &plant.passage;
        let mut quiet_since = if *has_slid { f64::NEG_INFINITY } else { f64::INFINITY };
        self.expected.retain(|expected| !changed.contains(&expected.accumulation.relation));
        for &relation in changed {
            let series = &mut self.series[relation];
            quiet_since = quiet_since.min(std::mem::replace(&mut series.changed, time));
            if !has_written && !series.resets && plant.mode.kernel.held()[relation] != 0.0 {
                self.extend(relation, time)?;
            }
        }
        let has_switched = || plant.flat.switches.iter().any(|switch| changed.contains(&switch.on.index()));
        // A switch that moves with a reset may be what holds the ball.
        let is_free = *has_written && !has_switched();
        for index in 0..if *has_written { plant.passage.crossed.len() } else { 0 } {
            let relation = plant.passage.crossed[index];
            let Series { time: last, gap: last_gap, .. } = self.series[relation];
            self.series[relation].resets = true;
            let accumulation = self.extend(relation, time)?;
            let Series { gap, committed_below, .. } = self.series[relation];
            let is_committed = gap <= committed_below;
            if is_free && plant.passage.changed.contains(&relation) && (is_committed || plant.recoils(relation)) {
                self.expected.push(Expectation { accumulation, deadline: time + gap, since: last - last_gap });
            }
        }
        self.expected.retain(|expected| quiet_since >= expected.since);
        Ok(())
    }

    pub fn is_steady(&self, relation: usize) -> bool {
        self.series[relation].steady >= STEADY
    }

    /// The series whose trigger has not turned back by `time`, if any.
    #[inline]
    pub fn overdue(&self, time: f64) -> Option<Accumulation> {
        self.expected.iter().find(|expected| time > expected.deadline).map(|expected| expected.accumulation)
    }

    /// Where the series is heading, which is an error once it is there.
    fn extend(&mut self, relation: usize, time: f64) -> Result<Accumulation, Accumulation> {
        let series = &mut self.series[relation];
        let gap = time - series.time;
        let ratio = gap / series.gap;
        let is_steady = ratio < 0.9999 && (ratio - series.ratio).abs() <= 0.1 * ratio.min(1.0 - ratio);
        let (steady, first_gap) = if is_steady { (series.steady + 1, series.first_gap) } else { (0, series.gap) };
        let committed_below = match series.committed_below {
            _ if is_steady && gap <= COMMITTED * first_gap => 4.0 * gap,
            below if gap <= below => below,
            _ => 0.0,
        };
        *series = Series { time, gap, ratio, steady, first_gap, committed_below, ..*series };
        let left = if ratio < 0.9999 { gap * ratio / (1.0 - ratio) } else { 0.0 };
        let accumulation = Accumulation { relation, limit: time + left };
        let resolution = (RESOLUTION[0] * first_gap / (1.0 - ratio)).max(RESOLUTION[1] * time);
        if steady >= STEADY && left <= resolution { Err(accumulation) } else { Ok(accumulation) }
    }
}
