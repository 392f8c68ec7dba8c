//! The polynomials that the states have had in the present batch, so that the driver can search it for events.

use std::array::from_fn;

use halfarrow_solve::quantised::{advanced, exit_time, value};

const RECIPROCALS: [f64; 4] = [1.0, 0.5, 1.0 / 3.0, 0.25];

/// A state from some time on.
#[derive(Clone, Copy)]
pub struct Course<const N: usize> {
    pub time: f64,
    pub start: f64,
    pub rest: [f64; N],
}

impl<const N: usize> Course<N> {
    pub fn resting(time: f64, start: f64) -> Self {
        Self { time, start, rest: [0.0; N] }
    }

    #[inline(always)]
    pub fn value(&self, time: f64) -> f64 {
        let elapsed = time - self.time;
        self.start + elapsed * value(&self.rest, elapsed)
    }

    #[inline(always)]
    pub fn from(&self, time: f64) -> Self {
        let (start, rest) = advanced(self.start, self.rest, time - self.time);
        Self { time, start, rest }
    }

    /// Goes on at a new rate, and returns how long it stays in the band about its twin `q`.
    #[inline(always)]
    pub fn follow(&mut self, now: f64, q: [f64; N], rate: [f64; N], band: [f64; 2]) -> f64 {
        let (start, rest): (_, [f64; N]) = (self.value(now), from_fn(|k| rate[k] * RECIPROCALS[k]));
        *self = Self { time: now, start, rest };
        exit_time::<N>(start - q[0], from_fn(|k| if k + 1 < N { rest[k] - q[k + 1] } else { rest[k] }), band)
    }
}

struct Entry<const N: usize> {
    course: Course<N>,
    state: usize,
    earlier: Option<u32>,
}

pub struct Past<const N: usize> {
    entries: Vec<Entry<N>>,
    latest: Vec<Option<u32>>,
    /// When each step of the batch was taken.
    pub steps: Vec<f64>,
}

impl<const N: usize> Past<N> {
    pub fn new(states: usize) -> Self {
        Self { entries: Vec::new(), latest: vec![None; states], steps: Vec::new() }
    }

    pub fn clear(&mut self) {
        self.entries.drain(..).for_each(|entry| self.latest[entry.state] = None);
        self.steps.clear();
    }

    /// Keeps a course that is about to be replaced.
    pub fn keep(&mut self, state: usize, course: Course<N>) {
        let earlier = self.latest[state].replace(self.entries.len() as u32);
        self.entries.push(Entry { course, state, earlier });
    }

    pub fn value(&self, state: usize, present: &Course<N>, time: f64) -> f64 {
        let (mut course, mut earlier) = (present, self.latest[state]);
        while let Some(place) = earlier.filter(|_| course.time > time) {
            let entry = &self.entries[place as usize];
            (course, earlier) = (&entry.course, entry.earlier);
        }
        course.value(time)
    }
}
