//! The steps of a linear mode with a few plain states, as a dense matrix.
//!
//! So short a step is mostly spent in finding its data. Here each state has code of its own, with nothing to look up.

use std::array::from_fn;

use halfarrow_expr::taylor;
use halfarrow_solve::quantised::{Family, Quantised, explicit};

use crate::Quantum;
use crate::motion::{Motion, Twin, due};
use crate::past::Course;
use crate::plan::Plan;
use crate::quantise::implicit_twin;

pub const MOST_STATES: usize = 4;

/// States beyond the model's own are never due, and nothing reads them.
struct Small<const N: usize, const S: usize> {
    family: Family,
    span: f64,
    constants: [f64; S],
    weights: [[f64; S]; S],
    rules: [Quantum; S],
    courses: [Course<N>; S],
    twins: [Twin<N>; S],
    bands: [[f64; 2]; S],
    dues: [f64; S],
    evaluations: u64,
}

impl<const N: usize> Motion<N> {
    /// Takes at most `most` steps before `until`, and returns their number. It leaves a state that has no value to
    /// [`step`](Self::step).
    pub fn sprint(&mut self, plan: &Plan, until: f64, most: usize) -> usize {
        match (self.states <= 2, self.family == Family::Explicit || N > 3) {
            (true, true) => self.sprint_as::<2, true>(plan, until, most),
            (true, false) => self.sprint_as::<2, false>(plan, until, most),
            (false, true) => self.sprint_as::<MOST_STATES, true>(plan, until, most),
            (false, false) => self.sprint_as::<MOST_STATES, false>(plan, until, most),
        }
    }

    #[inline(never)]
    fn sprint_as<const S: usize, const IS_EXPLICIT: bool>(&mut self, plan: &Plan, until: f64, most: usize) -> usize {
        let (mut small, mut steps) = (Small::<N, S>::new(self, plan), 0);
        while steps < most {
            let is_first = |index: usize| (index + 1..S).all(|later| small.dues[index] <= small.dues[later]);
            let has_stepped = if is_first(0) {
                small.step::<IS_EXPLICIT>(0, until)
            } else if is_first(1) {
                small.step::<IS_EXPLICIT>(1, until)
            } else if is_first(2) {
                small.step::<IS_EXPLICIT>(2, until)
            } else {
                small.step::<IS_EXPLICIT>(3, until)
            };
            if !has_stepped {
                break;
            }
            steps += 1;
        }
        for (index, member) in self.members.iter_mut().enumerate().take(S) {
            (member.course, member.band) = (small.courses[index], small.bands[index]);
            self.twins[index] = small.twins[index];
            self.schedule.set(index, small.dues[index]);
        }
        self.work.steps += steps as u64;
        self.work.evaluations += small.evaluations;
        steps
    }
}

impl<const N: usize, const S: usize> Small<N, S> {
    #[inline(always)]
    fn new(motion: &Motion<N>, plan: &Plan) -> Self {
        let last = motion.states - 1;
        let member = |index: usize| &motion.members[index.min(last)];
        let weight = |row: usize, var: usize| plan.rows.get(row).map_or(0.0, |it| it.weight(row, var, &plan.terms));
        Self {
            family: motion.family,
            span: motion.span,
            constants: from_fn(|index| plan.rows[index.min(last)].constant),
            weights: from_fn(|row| from_fn(|var| weight(row, var))),
            rules: from_fn(|index| member(index).rule),
            courses: from_fn(|index| member(index).course),
            twins: from_fn(|index| motion.twins[index.min(last)]),
            bands: from_fn(|index| member(index).band),
            dues: from_fn(|index| if index <= last { motion.schedule.due(index) } else { f64::INFINITY }),
            evaluations: 0,
        }
    }

    #[inline(always)]
    fn step<const IS_EXPLICIT: bool>(&mut self, index: usize, until: f64) -> bool {
        let now = self.dues[index];
        let course = self.courses[index].from(now);
        if now >= until || !course.start.is_finite() {
            return false;
        }
        let (quantum, slope) = (self.rules[index].at(course.start), self.weights[index][index]);
        let Quantised { q, band } = if IS_EXPLICIT || N > 3 {
            explicit(course.start, &course.rest, quantum)
        } else {
            implicit_twin(self.family, &course, &self.twins[index].series(now), (slope, self.span), quantum).0
        };
        (self.twins[index], self.bands[index]) = (Twin { time: now, q }, band);
        let twins: [[f64; N]; S] = from_fn(|var| if var == index { q } else { self.twins[var].series(now) });
        // Written out, since a loop would not be unrolled.
        self.update(0, index, now, &twins);
        self.update(1, index, now, &twins);
        self.update(2, index, now, &twins);
        self.update(3, index, now, &twins);
        true
    }

    /// Gives a state its rate anew, if it is the one that has stepped or reads that.
    #[inline(always)]
    fn update(&mut self, row: usize, stepped: usize, now: f64, twins: &[[f64; N]; S]) {
        if row >= S || row != stepped && self.weights[row][stepped] == 0.0 {
            return;
        }
        // The new twin comes last, since it is the last to be known.
        let mut rate = taylor::constant(self.constants[row]);
        for later in 1..S + 1 {
            let var = (stepped + later) % S;
            rate = taylor::add(rate, taylor::scale(self.weights[row][var], twins[var]));
        }
        self.dues[row] = due(now, self.courses[row].follow(now, twins[row], rate, self.bands[row]));
        self.evaluations += 1;
    }
}
