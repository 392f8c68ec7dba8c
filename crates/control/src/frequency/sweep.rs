//! Follows a response from its low asymptote upwards, in steps short enough to draw it and to count the phase's turns.
//!
//! Each sample has the response's slope too. A step is split until the slopes at its ends foretell its change.

use std::f64::consts::{LN_10, PI, TAU};

use super::probe::{HAIRLINE, Point, Probe};
use super::survey::{Asymptote, OFFSET, Survey};
use super::wrapped;
use crate::{Complex, System, Transfer, Unfit};

/// The operations that a sweep may take: about a second.
const WORK: f64 = 3e9;
/// Of all pairs together.
const MOST_VALUES: usize = 1_000_000;
/// Up to this cost, every sample is checked for rounding noise.
const CHEAP: f64 = 1e5;
/// A resonance that is narrower than this share of its frequency counts as undamped.
const NARROWEST: f64 = 1e-9;
/// A plot ends by itself after so many turns of the phase.
const MOST_TURNS: f64 = 6.0;
/// A delay's turns are all alike, so fewer will do.
const MOST_DELAYED_TURNS: f64 = 2.0;

pub struct Sweep {
    pub(super) probe: Probe,
    pub(super) survey: Survey,
    /// For each pair, with the phase unwrapped.
    pub(super) curves: Vec<Vec<Point>>,
    frequencies: Vec<f64>,
    range: [f64; 2],
    is_cut_short: bool,
    most_turns: f64,
}

/// The response at rising frequencies.
#[derive(Clone, Debug)]
pub struct Samples {
    pub frequencies: Vec<f64>,
    /// For each pair, `ln |G| + j phase` at each frequency. `None` where `G` is zero, infinite or lost in rounding.
    pub logs: Vec<Vec<Option<Complex>>>,
}

/// A pole or a zero on the imaginary axis.
#[derive(Clone, Copy, Debug)]
pub struct Jump {
    pub frequency: f64,
    /// Positive for a pole. The phase falls by this many half turns.
    pub order: i32,
}

type Sample = (f64, Vec<Option<Point>>);

impl Sweep {
    /// Covers the frequencies at which the response bends or has a gain of one, and the `wanted` ones.
    pub fn new(system: &System, wanted: Option<[f64; 2]>) -> Result<Self, Unfit> {
        let mut probe = Probe::new(system);
        let survey = Survey::new(system, &mut probe)?;
        let (curves, range) = (vec![Vec::new(); survey.asymptotes.len()], survey.range);
        let most_turns = if system.delayed.is_empty() { MOST_TURNS } else { MOST_DELAYED_TURNS };
        let mut sweep = Self { probe, survey, curves, frequencies: Vec::new(), range, is_cut_short: false, most_turns };
        let mut ends = [sweep.survey.lowest, range[1] * if system.delayed.is_empty() { 1e3 } else { 1.0 }];
        for crossover in sweep.outer_crossovers() {
            ends = [ends[0].min(crossover / 10.0), ends[1].max(crossover * 10.0)];
            if (range[0] / 1e3..range[1] * 1e3).contains(&crossover) {
                let [low, high] = [(crossover / 2.0).log10().floor(), (crossover * 2.0).log10().ceil()];
                sweep.range = [sweep.range[0].min(10f64.powf(low)), sweep.range[1].max(10f64.powf(high))];
            }
        }
        sweep.range = wanted.unwrap_or(sweep.range);
        sweep.follow(sweep.seeds([ends[0].min(sweep.range[0] / 2.0), ends[1].max(sweep.range[1] * 1.1)]));
        if wanted.is_none() {
            let end = sweep
                .curves
                .iter()
                .filter(|curve| !curve.is_empty())
                .map(|it| end_of_interest(it, most_turns))
                .reduce(f64::max);
            let high = sweep.range[1].min(end.unwrap_or(f64::INFINITY)).min(sweep.reach().unwrap_or(f64::INFINITY));
            sweep.range = [sweep.range[0].min(10f64.powf(high.log10().floor() - 1.0)), high];
        }
        Ok(sweep)
    }

    /// The wanted frequencies, or else those worth showing.
    pub fn range(&self) -> [f64; 2] {
        self.range
    }

    /// From one asymptote to the other, or to the [`reach`](Self::reach).
    pub fn whole_range(&self) -> [f64; 2] {
        [self.frequencies[0], self.frequencies[self.frequencies.len() - 1]]
    }

    /// Where the gain has plunged for good, or the phase has turned so often that more would flatten a plot.
    pub fn end_of_interest(&self, pair: usize) -> f64 {
        end_of_interest(&self.curves[pair], self.most_turns)
    }

    /// Where the sweep stopped, if the response has too many resonances or turns to follow. Above it no margin is
    /// sought, and the phase may be wrong by whole turns.
    pub fn reach(&self) -> Option<f64> {
        self.frequencies.last().copied().filter(|_| self.is_cut_short)
    }

    /// `None` if the response is zero.
    pub fn asymptote(&self, pair: usize) -> Option<Asymptote> {
        self.survey.asymptotes[pair]
    }

    /// Only a small system has one.
    pub fn transfer(&self, pair: usize) -> Option<&Transfer> {
        self.survey.transfers.as_ref().map(|transfers| &transfers[pair])
    }

    pub fn jumps(&self, pair: usize) -> Vec<Jump> {
        let jump = |ends: &[Point]| {
            let order = ends[0].jump_to(&ends[1])?;
            Some(Jump { frequency: ends[0].frequency * (f64::from(order) / ends[0].slope.re).exp(), order })
        };
        self.curves[pair].windows(2).filter_map(jump).collect()
    }

    /// How many frequencies can be asked of [`evenly`](Self::evenly) for about a minute's work.
    pub fn most_points(&self) -> usize {
        ((60.0 * WORK / self.probe.cost()) as usize).clamp(1000, MOST_VALUES / self.curves.len().clamp(1, 1000))
    }

    /// At `count` frequencies across the range, evenly spaced in the logarithm.
    pub fn evenly(&mut self, count: usize) -> Samples {
        self.sampled(log_spaced(self.range, count))
    }

    /// Between these frequencies, densest where the response bends.
    pub fn adaptively(&mut self, [low, high]: [f64; 2]) -> Samples {
        let mut frequencies = vec![low, high];
        frequencies.extend(self.frequencies.iter().filter(|&&frequency| low < frequency && frequency < high));
        if let Some(reach) = self.reach().filter(|&reach| reach < high) {
            frequencies.extend(log_spaced([reach.max(low), high], 200));
        }
        frequencies.sort_by(f64::total_cmp);
        frequencies.dedup();
        self.sampled(frequencies)
    }

    fn sampled(&mut self, frequencies: Vec<f64>) -> Samples {
        let mut logs = vec![Vec::new(); self.curves.len()];
        let mut latest: Vec<Option<Point>> = vec![None; self.curves.len()];
        for &frequency in &frequencies {
            let is_known = self.frequencies.binary_search_by(|known| known.total_cmp(&frequency)).is_ok();
            let fresh = if is_known { None } else { Some(self.sample(frequency).1) };
            for (pair, curve) in self.curves.iter().enumerate() {
                let below = curve[..curve.partition_point(|point| point.frequency <= frequency)].last().copied();
                let nearest = below.into_iter().chain(latest[pair]).max_by(|a, b| a.frequency.total_cmp(&b.frequency));
                let point = match &fresh {
                    Some(points) => points[pair].and_then(|point| self.unwrapped(pair, nearest, point)),
                    None => below.filter(|point| point.frequency == frequency),
                };
                latest[pair] = point;
                logs[pair].push(point.map(|point| point.log));
            }
        }
        Samples { frequencies, logs }
    }

    fn unwrapped(&self, pair: usize, before: Option<Point>, point: Point) -> Option<Point> {
        let start = self.asymptote(pair)?.phase();
        Some(match self.transfer(pair) {
            Some(transfer) => point.near(start + transfer.turn(point.frequency)),
            None => before.map_or(point.near(start), |before| before.continued(point)),
        })
    }

    pub(super) fn sample(&mut self, frequency: f64) -> Sample {
        let is_checked =
            self.probe.cost() <= CHEAP || !(self.survey.range[0]..self.survey.range[1]).contains(&frequency);
        let mut points = self.probe.at(Complex::new(0.0, frequency), is_checked);
        points.iter_mut().zip(&self.survey.asymptotes).for_each(|(point, live)| *point = live.and(*point));
        (frequency, points)
    }

    /// Where the asymptotes have a gain of one, outside the bends.
    fn outer_crossovers(&mut self) -> Vec<f64> {
        let [low, high] = self.survey.range;
        let crossover = |point: Point| point.frequency * (-point.log.re / point.slope.re.round()).exp();
        let mut at = |frequency: f64| self.sample(OFFSET * frequency).1.into_iter().flatten().map(crossover);
        let below = at(low).filter(|crossover| (low * 1e-30..2.0 * low).contains(crossover));
        below.chain(at(high).filter(|crossover| (high / 2.0..high * 1e30).contains(crossover))).collect()
    }

    /// The frequencies to start from, falling.
    fn seeds(&self, ends: [f64; 2]) -> Vec<f64> {
        let grid = |[low, high]: [f64; 2], density: f64| {
            let count = ((high.log10() - low.log10()) * density).ceil() as usize + 1;
            log_spaced([low * OFFSET, high * OFFSET], count.clamp(2, 2000))
        };
        let density = if self.probe.cost() <= CHEAP { 20.0 } else { 5.0 };
        let mut seeds = [grid(ends, 1.0), grid(self.survey.range, 5.0), grid(self.range, density)].concat();
        seeds.sort_by(f64::total_cmp);
        seeds.dedup_by(|later, kept| *later < 1.01 * *kept);
        // A lightly damped pole beside a zero leaves no trace a little way off.
        for root in self.survey.transfers.iter().flatten().flat_map(|it| it.poles.iter().chain(&it.zeros)) {
            if root.im > 10.0 * root.re.abs() {
                let offset = root.re.abs().max(100.0 * NARROWEST * root.im);
                seeds.extend([root.im - offset, root.im + offset]);
            }
        }
        seeds.sort_by(|a, b| b.total_cmp(a));
        seeds.dedup_by(|later, kept| *later > (1.0 - NARROWEST) * *kept);
        seeds
    }

    fn follow(&mut self, mut seeds: Vec<f64>) {
        let most = ((WORK / self.probe.cost()) as usize).clamp(600, 40_000).min(MOST_VALUES / self.curves.len().max(1));
        let mut pending: Vec<Sample> = Vec::new();
        while let Some((frequency, points)) = pending.pop().or_else(|| seeds.pop().map(|seed| self.sample(seed))) {
            if self.frequencies.len() >= most {
                self.is_cut_short = true;
                return;
            }
            let last = self.frequencies.last().copied().unwrap_or(frequency);
            let is_rough = |(curve, next): (&Vec<Point>, &Option<Point>)| match (
                curve.last().filter(|point| point.frequency == last),
                next,
            ) {
                (Some(point), Some(next)) => !point.leads_to(next) || may_touch_a_margin(point, next),
                (None, None) => false,
                _ => frequency > 1.05 * last,
            };
            if frequency > last * (1.0 + NARROWEST) && self.curves.iter().zip(&points).any(is_rough) {
                // Off centre, so as not to land on the root that two seeds enclose.
                let middle = self.sample(last * (frequency / last).powf(0.48));
                pending.extend([(frequency, points), middle]);
                continue;
            }
            self.frequencies.push(frequency);
            for (pair, point) in points.into_iter().enumerate() {
                let point = point.and_then(|point| self.unwrapped(pair, self.curves[pair].last().copied(), point));
                self.curves[pair].extend(point);
            }
        }
    }
}

/// Whether the gain may cross one, or the phase -180°, and cross back before the next point.
fn may_touch_a_margin(point: &Point, next: &Point) -> bool {
    let width = point.width(next);
    let may_touch = |[from, to]: [f64; 2], slopes: [f64; 2]| {
        let is_turning_back = from * to > 0.0 && from * slopes[0] < 0.0 && to * slopes[1] > 0.0;
        is_turning_back
            && (point.noise..slopes[0].abs() * width).contains(&from.abs())
            && to.abs() < slopes[1].abs() * width
    };
    width > HAIRLINE * HAIRLINE
        && (may_touch([point.log.re, next.log.re], [point.slope.re, next.slope.re])
            || may_touch([point, next].map(|it| wrapped(it.log.im + PI)), [point.slope.im, next.slope.im]))
}

fn end_of_interest(curve: &[Point], most_turns: f64) -> f64 {
    let tame = curve.iter().filter(|point| point.slope.norm() < 100.0);
    let peak = tame.map(|point| point.log.re).fold(f64::NEG_INFINITY, f64::max);
    let is_faint = |point: &Point| point.log.re < peak - 6.0 * LN_10;
    let last_strong = curve.iter().rposition(|point| !is_faint(point)).unwrap_or(0);
    let plunge = curve[last_strong..].iter().find(|point| is_faint(point) && (-1e3..-10.5).contains(&point.slope.re));
    let is_spun = |point: &&Point| (point.log.im - curve[0].log.im).abs() > most_turns * TAU;
    let rising = curve.iter().position(|point| !is_faint(point)).unwrap_or(0);
    plunge.into_iter().chain(curve[rising..].iter().find(is_spun)).map(|it| it.frequency).fold(f64::INFINITY, f64::min)
}

fn log_spaced([low, high]: [f64; 2], count: usize) -> Vec<f64> {
    let (first, last) = (low.log10(), high.log10());
    let frequency = |k: usize| match k {
        0 => low,
        _ if k == count - 1 => high,
        _ => 10f64.powf(first + (last - first) * k as f64 / (count - 1) as f64),
    };
    (0..count).map(frequency).collect()
}
