//! Records when switches are on and steps are active, in bounded memory.
//!
//! A band keeps its pulses exactly until they are too many. Then neighbours that are closer than a pixel merge, and
//! keep the time that they were on.

use std::collections::HashMap;

use crate::axis::Axis;
use crate::panel::family;
use crate::spread;

/// More would dwarf the curves.
const MOST_BANDS: usize = 30;
const MOST_PULSES: usize = 4096;
/// A merged pulse is at most this share of the run.
const RESOLUTION: f64 = 1.0 / 1024.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Pulse {
    pub start: f64,
    pub end: f64,
    /// Less than its length if it was merged.
    pub on: f64,
}

pub(crate) struct Band {
    pub name: String,
    pub is_step: bool,
    pulses: Vec<Pulse>,
    on_since: Option<f64>,
}

impl Band {
    fn set(&mut self, time: f64, on: bool) {
        if on {
            self.on_since.get_or_insert(time);
        } else if let Some(start) = self.on_since.take() {
            self.pulses.push(Pulse { start, end: time, on: time - start });
        }
        if self.pulses.len() == MOST_PULSES {
            self.pulses.dedup_by(|later, first| {
                let is_near = later.end - first.start <= RESOLUTION * time;
                if is_near {
                    *first = Pulse { start: first.start, end: later.end, on: first.on + later.on };
                }
                is_near
            });
        }
    }

    /// The pulses up to the time `last`, measured along an axis that is `width` long.
    pub fn pulses(&self, time: &Axis, last: f64, width: f64) -> Vec<Pulse> {
        let open = self.on_since.map(|start| Pulse { start, end: last, on: last - start });
        let place = |pulse: Pulse| {
            let share = if pulse.end > pulse.start { pulse.on / (pulse.end - pulse.start) } else { 1.0 };
            let [start, end] = [pulse.start, pulse.end.min(last)].map(|end| width * time.position(end).clamp(0.0, 1.0));
            Pulse { start, end, on: share * (end - start) }
        };
        self.pulses.iter().copied().chain(open).filter(|pulse| pulse.start <= last).map(place).collect()
    }
}

#[derive(Default)]
pub(crate) struct Bands {
    pub drawn: Vec<Band>,
    /// How many there are, drawn or not.
    pub count: usize,
    by_name: HashMap<String, usize>,
}

impl Bands {
    pub fn new(switches: &[String], steps: &[String]) -> Self {
        let names: Vec<&str> = steps.iter().chain(switches).map(String::as_str).collect();
        let band =
            |k: usize| Band { name: names[k].to_owned(), is_step: k < steps.len(), pulses: Vec::new(), on_since: None };
        let drawn: Vec<Band> = sample(&names, MOST_BANDS).into_iter().map(band).collect();
        let by_name = drawn.iter().map(|band| band.name.clone()).zip(0..).collect();
        Self { drawn, count: names.len(), by_name }
    }

    pub fn set(&mut self, name: &str, time: f64, on: bool) {
        if let Some(&index) = self.by_name.get(name) {
            self.drawn[index].set(time, on);
        }
    }
}

/// At most `most` indices, in order. Long arrays are thinned first, so that they do not crowd out single names.
pub(crate) fn sample(names: &[&str], most: usize) -> Vec<usize> {
    let mut families: HashMap<String, Vec<usize>> = HashMap::new();
    for (index, name) in names.iter().enumerate() {
        families.entry(family(name)).or_default().push(index);
    }
    let fits = |each: &usize| families.values().map(|members| members.len().min(*each)).sum::<usize>() <= most;
    let each = (2..=most).rev().find(fits).unwrap_or(2);
    let mut kept: Vec<usize> =
        families.values().flat_map(|members| spread(members.len(), each).map(|k| members[k])).collect();
    kept.sort_unstable();
    spread(kept.len(), most).map(|k| kept[k]).collect()
}

/// A part of a band that is drawn in one shade.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Stretch {
    pub start: f64,
    pub end: f64,
    /// For pulses that are too dense to draw, the share of the time that they are on.
    pub duty: Option<f64>,
}

/// Joins pulses that follow each other within `least_period`. Whole periods are joined, so there is no moiré.
pub(crate) fn stretches(pulses: &[Pulse], least_period: f64) -> Vec<Stretch> {
    let is_dense = |k: usize| pulses.get(k + 1).is_some_and(|next| next.start - pulses[k].start < least_period);
    let (mut stretches, mut k) = (Vec::new(), 0);
    while let Some(&Pulse { start, end, .. }) = pulses.get(k) {
        let (first, mut on) = (k, 0.0);
        while is_dense(k) && pulses[k].start - start < 2.0 * least_period {
            on += pulses[k].on;
            k += 1;
        }
        if k == first {
            stretches.push(Stretch { start, end, duty: None });
            k += 1;
        } else if pulses[k].start > start {
            stretches.push(Stretch { start, end: pulses[k].start, duty: Some(on / (pulses[k].start - start)) });
        }
    }
    stretches
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_million_pulses_keep_their_duty_and_a_long_one_its_ends() {
        let mut bands = Bands::new(&["s".to_owned()], &[]);
        let mut pulse = |start, end| [(start, true), (end, false)].map(|(time, on)| bands.set("s", time, on));
        pulse(1e5, 3e5);
        for period in (500_000..1_500_000).map(f64::from) {
            pulse(period, period + 0.25);
        }
        assert!(bands.drawn[0].pulses.len() < MOST_PULSES);
        let stretches = stretches(&bands.drawn[0].pulses(&Axis::for_time((0.0, 2e6), 10), 2e6, 720.0), 2.5);
        let [long, dense @ .., _] = &stretches[..] else { panic!("{stretches:?}") };
        assert!((long.start - 36.0).abs() < 1e-9 && (long.end - 108.0).abs() < 1e-9 && long.duty.is_none());
        assert!(dense.len() > 50 && dense.iter().all(|stretch| (stretch.duty.unwrap() - 0.25).abs() < 1e-6));
    }

    #[test]
    fn an_array_is_thinned_before_single_names_are() {
        let mut names: Vec<String> = (1..=200).map(|k| format!("d[{k}]")).collect();
        names.insert(70, "main".to_owned());
        let kept = sample(&names.iter().map(String::as_str).collect::<Vec<_>>(), 4);
        assert_eq!(kept.into_iter().map(|k| &names[k]).collect::<Vec<_>>(), ["d[1]", "main", "d[100]", "d[200]"]);
    }
}
