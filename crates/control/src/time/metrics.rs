//! The figures by which a response that settles is judged. A trace brackets each, and a search locates it.

use super::{Stimulus, Trace};

/// The settling band, as a share of the final value, or of the peak where the response is no rise.
const BAND: f64 = 0.02;
/// An overshoot below this share is rounding.
const LEAST_OVERSHOOT: f64 = 1e-6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Metrics {
    /// From 10% to 90% of the final value. Only a step response with a final value other than zero is a rise.
    pub rise_time: Option<f64>,
    /// Of a rise, as a share of the final value.
    pub overshoot: Option<f64>,
    /// The time and the value of the overshoot, or else of the largest value.
    pub peak: Option<[f64; 2]>,
    /// From when it stays within 2%. `None` if the trace ends before.
    pub settling_time: Option<f64>,
    /// Whether the trace is too coarse or too inaccurate for more than a few digits.
    pub is_rough: bool,
}

type Evaluator<'a> = &'a mut dyn FnMut(f64) -> f64;

impl Metrics {
    /// `at` gives the response between the trace's times, and `end` is its final value.
    pub(super) fn new(trace: &Trace, end: f64, stimulus: Stimulus, at: Evaluator) -> Self {
        let is_rise = stimulus == Stimulus::Step && end != 0.0;
        let height = |value: f64| if is_rise { value / end } else { value.abs() };
        let top = trace.values.iter().map(|&value| height(value)).fold(f64::NEG_INFINITY, f64::max);
        let highest = trace.crests(&height, top - 0.01 * top.abs()).take(20).map(|k| trace.summit(k, &height, at));
        let peak = highest.reduce(|a, b| if height(b[1]) > height(a[1]) { b } else { a });
        let peak = peak.filter(|&[_, value]| {
            height(value) > if is_rise { 1.0 + LEAST_OVERSHOOT } else { (1.0 + LEAST_OVERSHOOT) * end.abs() }
        });

        let mut reaches = |share: f64| match trace.values.iter().position(|&value| height(value) >= share)? {
            0 => Some(0.0),
            k => Some(boundary([trace.times[k - 1], trace.times[k]], &mut |time| height(at(time)) < share)),
        };
        let rise_time = if !is_rise { None } else { reaches(0.9).zip(reaches(0.1)).map(|(to, from)| to - from) };
        let band = BAND * peak.filter(|_| !is_rise).map_or(end, |[_, value]| value).abs();
        Self {
            rise_time,
            overshoot: is_rise.then(|| peak.map_or(0.0, |[_, value]| height(value) - 1.0)),
            peak,
            settling_time: trace.settling_time(&|value| (value - end).abs(), band, at),
            is_rough: trace.is_coarse || trace.error > 1e-4,
        }
    }
}

impl Trace {
    /// By the cubic through the nearest four values.
    pub fn interpolated(&self, time: f64) -> f64 {
        let count = self.values.len();
        let first = self.times.partition_point(|&other| other < time).saturating_sub(2).min(count.saturating_sub(4));
        let nodes = || first..count.min(first + 4);
        let weight = |k: usize| -> f64 {
            nodes().filter(|&j| j != k).map(|j| (time - self.times[j]) / (self.times[k] - self.times[j])).product()
        };
        nodes().map(|k| weight(k) * self.values[k]).sum()
    }

    /// The values that measure at least `least`, and no less than their neighbours.
    fn crests(&self, measure: &dyn Fn(f64) -> f64, least: f64) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.values.len()).filter(move |&k| {
            let (own, around) = (measure(self.values[k]), k.saturating_sub(1)..(k + 2).min(self.values.len()));
            own >= least && self.values[around].iter().all(|&value| measure(value) <= own)
        })
    }

    /// The time and the value at the top of a crest, by golden section.
    fn summit(&self, crest: usize, measure: &dyn Fn(f64) -> f64, at: Evaluator) -> [f64; 2] {
        let (mut low, mut high) =
            (self.times[crest.saturating_sub(1)], self.times[(crest + 1).min(self.values.len() - 1)]);
        let mut best = [self.times[crest], self.values[crest]];
        for _ in 0..32 {
            let far = if high - best[0] > best[0] - low { high } else { low };
            let time = best[0] + 0.382 * (far - best[0]);
            let mut worse = [time, at(time)];
            if measure(worse[1]) > measure(best[1]) + 1e-15 * measure(best[1]).abs() {
                std::mem::swap(&mut best, &mut worse);
            }
            *(if worse[0] < best[0] { &mut low } else { &mut high }) = worse[0];
        }
        best
    }

    fn settling_time(&self, distance: &dyn Fn(f64) -> f64, band: f64, at: Evaluator) -> Option<f64> {
        let Some(last) = self.values.iter().rposition(|&value| distance(value) > band) else { return Some(0.0) };
        // A later crest may leave the band between two times.
        let later = self.crests(distance, 0.99 * band).rev().take_while(|&k| k > last).take(50);
        let summit = later.map(|k| (k, self.summit(k, distance, at))).find(|(_, [_, value])| distance(*value) > band);
        let (k, from) = summit.map_or((last, self.times[last]), |(k, [time, _])| (k, time));
        Some(boundary([from, *self.times.get(k + 1)?], &mut |time| distance(at(time)) > band))
    }
}

/// Where a test that holds at the first time and fails at the second changes, by bisection.
fn boundary([mut low, mut high]: [f64; 2], holds: &mut dyn FnMut(f64) -> bool) -> f64 {
    for _ in 0..36 {
        let middle = 0.5 * (low + high);
        *(if holds(middle) { &mut low } else { &mut high }) = middle;
    }
    0.5 * (low + high)
}
