//! Finds the first time at which one of many margins turns negative, even if it recovers within the same step.
//!
//! Method: windows march along the solution with a width of their own. Five samples give each margin's Chebyshev
//! series, and a window is halved until every margin is clearly positive or clearly monotonic in it. The crossing is
//! then narrowed by regula falsi with the rule of Anderson and Björck.
//!
//! Limit: a spike that leaves no trace in any sample is missed.

use std::f64::consts::FRAC_1_SQRT_2;

/// The Chebyshev-Lobatto points, as fractions of a window.
const POINTS: [f64; 5] = [0.0, 0.5 - 0.5 * FRAC_1_SQRT_2, 0.5, 0.5 + 0.5 * FRAC_1_SQRT_2, 1.0];
/// A margin that this many halvings in a row do not resolve has a jump, a tangent or only noise there.
const MOST_HALVINGS: u32 = 20;
/// The search returns after this many windows, so that its caller stays responsive.
const MOST_WINDOWS: u32 = 1000;
/// Changes this small beside a margin's largest value are rounding.
const NOISE: f64 = 1e-14;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Found {
    /// No margin is negative up to this time, which may fall short of the end asked for.
    Clear(f64),
    /// A margin is negative or NaN at this time, and none was a rounding error before it.
    Crossing(f64),
}

pub struct Watcher {
    width: f64,
    /// Times this close are one, even near zero.
    instant: f64,
    samples: [Vec<f64>; 5],
    /// The time for which the first sample holds.
    sampled: Option<f64>,
    peaks: Vec<f64>,
    /// Changes that are ignored for the rest of this search.
    floors: Vec<f64>,
}

fn is_crossed(margin: f64) -> bool {
    margin < 0.0 || margin.is_nan()
}

impl Watcher {
    /// `width` is that of the first window. Each next one is at most twice as wide.
    pub fn new(margins: usize, width: f64) -> Self {
        let zeros = vec![0.0; margins];
        Self {
            width,
            instant: 1e-9 * width,
            samples: std::array::from_fn(|_| zeros.clone()),
            sampled: None,
            peaks: zeros.clone(),
            floors: zeros,
        }
    }

    /// Call when the margins have jumped.
    pub fn restart(&mut self) {
        self.sampled = None;
    }

    /// Searches from `start`, where no margin is negative, towards `end`. An infinite margin is not watched.
    pub fn search(&mut self, mut start: f64, end: f64, mut margins: impl FnMut(f64, &mut [f64])) -> Found {
        if self.peaks.is_empty() {
            return Found::Clear(end);
        }
        if self.sampled != Some(start) {
            margins(start, &mut self.samples[0]);
        }
        self.floors.fill(0.0);
        let (mut halvings, mut windows) = (0, 0);
        while start < end && windows < MOST_WINDOWS {
            let width = self.width.max(64.0 * f64::EPSILON * start);
            let stop = if start + 1.25 * width >= end { end } else { start + width };
            let times = POINTS.map(|point| if point == 1.0 { stop } else { start + point * (stop - start) });
            for (&time, sample) in times.iter().zip(&mut self.samples).skip(1) {
                margins(time, sample);
            }
            let last_try = halvings == MOST_HALVINGS || stop - start <= 256.0 * f64::EPSILON * stop;
            if !self.is_resolved(last_try) {
                self.width = 0.5 * (stop - start);
                halvings += 1;
                continue;
            }
            if let Some(k) = (1..5).find(|&k| self.samples[k].iter().any(|&margin| is_crossed(margin))) {
                self.sampled = None;
                self.samples.swap(0, k - 1);
                self.samples.swap(k, 4);
                return Found::Crossing(self.narrow([times[k - 1], times[k]], end, margins));
            }
            if halvings == 0 {
                self.width = self.width.max(2.0 * (stop - start));
            }
            (start, halvings, windows) = (stop, 0, windows + 1);
            self.samples.swap(0, 4);
        }
        self.sampled = Some(start);
        Found::Clear(start)
    }

    /// Whether the samples show all that each margin does in the window. `give_up` makes it so.
    fn is_resolved(&mut self, give_up: bool) -> bool {
        for k in 0..self.peaks.len() {
            let [a, b, c, d, e] = [0, 1, 2, 3, 4].map(|point| self.samples[point][k]);
            let (outer, inner) = (0.25 * (e - a), 0.5 * FRAC_1_SQRT_2 * (d - b));
            let (even, odd) = (0.125 * (a + e) + 0.25 * c, 0.25 * (b + d));
            let mean = even + odd;
            let [c1, c2, c3, c4] = [outer + inner, 0.25 * (a + e) - 0.5 * c, outer - inner, even - odd].map(f64::abs);
            let change = c1 + c2 + c3 + c4;
            if !change.is_finite() {
                continue;
            }
            self.peaks[k] = self.peaks[k].max(mean.abs());
            let positive = mean > c1 + c2 + 8.0 * (c3 + c4);
            let monotonic = c1 > 4.0 * c2 + 12.0 * c3 + 24.0 * c4;
            if positive || monotonic || change <= self.floors[k].max(NOISE * self.peaks[k]) {
                continue;
            }
            if !give_up {
                return false;
            }
            self.floors[k] = 4.0 * change;
        }
        true
    }

    /// Narrows a bracket whose margins are in the first and the last sample, and returns its later end.
    fn narrow(&mut self, [mut before, mut after]: [f64; 2], end: f64, mut margins: impl FnMut(f64, &mut [f64])) -> f64 {
        let tolerance = 2.0 * f64::EPSILON * after;
        // The weight of the margins at `before` against those at `after`.
        let mut weight = 1.0;
        let mut last_crossed = None;
        let mut earlier_widths = [f64::INFINITY; 5];
        while after - before > tolerance {
            let width = after - before;
            let (mut fraction, mut leader) = (1.0, 0);
            for (k, (early, &late)) in
                self.samples[0].iter().zip(&self.samples[4]).enumerate().filter(|(_, (_, late))| is_crossed(**late))
            {
                let its = weight * early / (weight * early - late);
                let its = if (0.0..=1.0).contains(&its) { its } else { 0.5 };
                if its <= fraction {
                    (fraction, leader) = (its, k);
                }
            }
            let fraction = if width > 0.5 * earlier_widths[0] { 0.5 } else { fraction };
            let [_, a, b, c, d] = earlier_widths;
            earlier_widths = [a, b, c, d, width];
            let time = (before + fraction * width).max(before + 0.5 * tolerance).min(after - 0.5 * tolerance);
            if time <= before || time >= after {
                break;
            }
            margins(time, &mut self.samples[2]);
            let crossed = self.samples[2].iter().any(|&margin| is_crossed(margin));
            // The end that stays loses weight by as much as the other has failed to gain.
            let gain = 1.0 - self.samples[2][leader] / self.samples[if crossed { 4 } else { 0 }][leader];
            let gain = if gain > 0.0 { gain } else { 0.5 };
            let kept = if last_crossed.replace(crossed) == Some(crossed) { weight } else { 1.0 };
            weight = if crossed { kept * gain } else { kept / gain };
            *if crossed { &mut after } else { &mut before } = time;
            self.samples.swap(2, if crossed { 4 } else { 0 });
        }
        // Crossings that only rounding parts are one. Right on a threshold both `x < 1` and `x > 1` are false, which is
        // no state that the motion stays in.
        let is_on_it = |margins: &[f64]| margins.iter().any(|&margin| (-f64::MIN_POSITIVE..0.0).contains(&margin));
        let crossed = |margins: &[f64]| margins.iter().filter(|&&margin| is_crossed(margin)).count();
        let (was_on_it, already) = (is_on_it(&self.samples[4]), crossed(&self.samples[4]));
        if !was_on_it && already == self.peaks.len() {
            return after;
        }
        let later = end.min(after + (32.0 * f64::EPSILON * after).max(self.instant));
        margins(later, &mut self.samples[2]);
        let is_better = crossed(&self.samples[2]) > already || (was_on_it && !is_on_it(&self.samples[2]));
        if is_better && crossed(&self.samples[2]) > 0 { later } else { after }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first_crossing(end: f64, margin: impl Fn(f64) -> f64) -> Option<f64> {
        let mut watcher = Watcher::new(1, 1e-6 * end);
        let mut start = 0.0;
        for _ in 0..1000 {
            match watcher.search(start, end, |time, out| out[0] = margin(time)) {
                Found::Crossing(time) => return Some(time),
                Found::Clear(time) if time == end => return None,
                Found::Clear(time) => start = time,
            }
        }
        panic!("the search crawls at {start}");
    }

    #[test]
    fn a_crossing_is_found_to_rounding_and_on_its_far_side() {
        let time = first_crossing(10.0, |time| 2.0 - time * time).unwrap();
        assert!((time - 2f64.sqrt()).abs() < 1e-15 && time * time > 2.0);
    }

    #[test]
    fn a_brief_dip_after_many_near_misses_is_found() {
        // The amplitude first exceeds one at the peak after 1000.
        let time = first_crossing(1e4, |time| 1.0 - 1e-3 * time * time.sin()).unwrap();
        let peak = (0.5 + 2.0 * 159.0) * std::f64::consts::PI;
        assert!(time < peak && time > peak - 0.04, "{time}");
    }

    #[test]
    fn tangents_kinks_jumps_and_noise_are_no_crossings() {
        assert_eq!(first_crossing(100.0, |time| 1.0 - time.cos()), None);
        assert_eq!(first_crossing(100.0, |time| (time - 7.0).abs()), None);
        assert_eq!(first_crossing(100.0, |time| time.floor()), None);
        assert_eq!(first_crossing(100.0, |time| (1.0 + (-time).exp() + time - time - 1.0).abs()), None);
    }

    #[test]
    fn the_edge_of_a_domain_counts_as_a_crossing() {
        let time = first_crossing(10.0, |time| 1.0 + (3.0 - time).sqrt()).unwrap();
        assert!((time - 3.0).abs() < 1e-14);
    }
}
