//! Gives a state or a source its next twin.

use std::array::from_fn;

use halfarrow_expr::{Tables, taylor};
use halfarrow_model::Quantisation;
use halfarrow_solve::quantised::{Family, Quantised, explicit, implicit};

use crate::motion::{Motion, Twin};
use crate::past::Course;
use crate::plan::Plan;
use crate::series::Point;
use crate::tape::Bend;
use crate::{Quantum, Surroundings, Trouble};

/// Below this share of a state, a quantum would drown in rounding.
const FINEST: f64 = 1e-13;
/// A slope that takes longer than so many runs to act counts as none. Dividing by it would only magnify rounding.
const SLOWEST: f64 = 1e3;
/// A coefficient that shrinks by this factor in a step is mostly rounding.
const CANCELLED: f64 = 1e3;
/// The slope of a polynomial serves for this many steps, unless they are stiff.
const SLOPE_STEPS: u8 = 8;
/// A state this near a threshold, as a share of its band, is on it.
const ON_THRESHOLD: f64 = 1e-6;

pub enum Special {
    /// A state whose order is not the highest in the run, or is too high for its family.
    Order(usize),
    Stairs(Stairs),
    /// With its order.
    Source(usize),
}

pub struct Stairs {
    pub wishes: Quantisation,
    pub scale: f64,
    /// In the unit of the levels.
    pub level: Option<f64>,
}

impl Quantum {
    #[inline(always)]
    pub(crate) fn at(self, state: f64) -> f64 {
        let relative = if self.relative > FINEST { self.relative } else { FINEST } * state.abs();
        if relative > self.absolute { relative } else { self.absolute }
    }
}

impl<const N: usize> Motion<N> {
    #[inline(always)]
    pub fn quantise(&mut self, plan: &Plan, index: usize, now: f64, tables: &dyn Tables) {
        let quantised = self.of_order::<N>(plan, index, now, tables);
        self.take(index, now, quantised);
    }

    #[inline(always)]
    fn take(&mut self, index: usize, now: f64, Quantised { q, band }: Quantised<N>) {
        if !q.iter().sum::<f64>().is_finite() {
            self.trouble.get_or_insert(Trouble::Undefined(index));
            return;
        }
        (self.twins[index], self.members[index].band) = (Twin { time: now, q }, band);
    }

    #[inline(always)]
    fn of_order<const M: usize>(&mut self, plan: &Plan, index: usize, now: f64, tables: &dyn Tables) -> Quantised<N> {
        let member = &mut self.members[index];
        let Course { time, start, rest } = member.course.from(now);
        member.quantum = member.rule.at(start);
        let (quantum, course) = (member.quantum, Course { time, start, rest: resized::<N, M>(rest) });
        if self.family == Family::Explicit || M > 3 {
            let Quantised { q, band } = explicit(start, &course.rest, quantum);
            return Quantised { q: resized(q), band };
        }
        let mut slope = member.slope;
        if member.slope_serves == 0 {
            let bend = plan.rows[index].curve.map_or(Bend::None, |curve| plan.curves[curve as usize].tape.bend);
            member.slope_serves = if bend <= Bend::Gentle { SLOPE_STEPS } else { 1 };
            slope = self.own_slope(plan, index, now, tables);
        }
        let old = resized(self.twins[index].series(now));
        let (Quantised { q, band }, slope) = implicit_twin(self.family, &course, &old, (slope, self.span), quantum);
        let member = &mut self.members[index];
        (member.slope, member.slope_serves) = (slope, member.slope_serves - 1);
        Quantised { q: resized(q), band }
    }

    /// For a member that is special or stale. Returns whether its twin has changed.
    #[inline(never)]
    pub fn quantise_with_care(&mut self, plan: &Plan, index: usize, now: f64, surroundings: &Surroundings) -> bool {
        let (tables, is_stale) = (surroundings.tables, std::mem::take(&mut self.members[index].is_stale));
        self.evaluator.move_on();
        if is_stale && index < self.states {
            let rate = self.row_series(plan, index, now, tables);
            let (own, member) = (self.twins[index].series(now), self.about_to_change(index));
            member.follow(now, own, rate);
            member.slope_serves = 0;
        }
        let quantised = match self.members[index].special.map(|place| &self.specials[place as usize]) {
            Some(Special::Source(_)) if is_stale => return false,
            Some(Special::Source(_)) => {
                self.quantise_source(plan, index, now, tables);
                return true;
            }
            Some(Special::Stairs(_)) => return self.climb(index, now),
            Some(Special::Order(1)) => self.of_order::<1>(plan, index, now, tables),
            Some(Special::Order(2)) => self.of_order::<2>(plan, index, now, tables),
            Some(Special::Order(3)) => self.of_order::<3>(plan, index, now, tables),
            Some(Special::Order(_)) | None => self.of_order::<N>(plan, index, now, tables),
        };
        self.take(index, now, quantised);
        true
    }

    /// How many entries a member's twin has.
    pub fn order(&self, index: usize) -> usize {
        match self.members[index].special.map(|place| &self.specials[place as usize]) {
            Some(&(Special::Order(order) | Special::Source(order))) => order,
            Some(Special::Stairs(_)) => 1,
            None => N,
        }
    }

    pub fn quantise_source(&mut self, plan: &Plan, index: usize, now: f64, tables: &dyn Tables) {
        let mut q = self.row_series(plan, index, now, tables);
        q[self.order(index)..].fill(0.0);
        let quantum = self.members[index].rule.at(q[0]);
        self.members[index].quantum = quantum;
        self.take(index, now, Quantised { q, band: [-quantum, quantum] });
    }

    /// Takes a stair if a state with levels is on a threshold, or finds its level anew if it is beyond both. Returns
    /// whether the level has changed.
    pub fn climb(&mut self, index: usize, now: f64) -> bool {
        let member = &mut self.members[index];
        let Some(Special::Stairs(Stairs { wishes, scale, level })) =
            member.special.map(|place| &mut self.specials[place as usize])
        else {
            return false;
        };
        let course = member.course.from(now);
        let (value, rate, old) = (course.start / *scale, course.rest[0] / *scale, *level);
        let stairs = |level: f64| wishes.stairs(level, member.rule.at(level * *scale) / scale.abs());
        *level = match old.map(stairs) {
            Some([down, up]) => match ON_THRESHOLD * (up.threshold - down.threshold) {
                near if (value - up.threshold).abs() <= near && rate > 0.0 => up.level,
                near if (value - down.threshold).abs() <= near && rate < 0.0 => down.level,
                near if value > down.threshold - near && value < up.threshold + near => old,
                _ => wishes.level_of(value),
            },
            None => wishes.level_of(value),
        };
        let Some(level) = *level else {
            self.trouble.get_or_insert(Trouble::OutOfLevels(index));
            return false;
        };
        let [one, other] = stairs(level).map(|stair| (stair.threshold - level) * *scale);
        let (low, high, offset) = (one.min(other), one.max(other), course.start - level * *scale);
        // A state that starts on a threshold and moves away from it is inside.
        let margin = 0.1 * ON_THRESHOLD * (high - low);
        (member.band, member.quantum) = ([low.min(offset - margin), high.max(offset + margin)], high.max(-low));
        self.twins[index] = Twin { time: now, q: taylor::constant(level * *scale) };
        old != Some(level)
    }

    /// The exact slope of a state's rate by its own twin.
    #[inline(never)]
    pub fn own_slope(&mut self, plan: &Plan, index: usize, now: f64, tables: &dyn Tables) -> f64 {
        let row = &plan.rows[index];
        if row.feeds_relay {
            return self.slope_through_relays(plan, index, now, tables);
        }
        let Some(curve) = row.curve else { return row.own };
        let point =
            Point { row: index, time: [now, 0.0], var: |var| [self.twins[var].value(now), f64::from(var == index)] };
        row.own + self.evaluator.elsewhere(plan, &plan.curves[curve as usize], tables, &point)[1]
    }

    #[inline(never)]
    fn slope_through_relays(&mut self, plan: &Plan, index: usize, now: f64, tables: &dyn Tables) -> f64 {
        let reached = self.reach(plan, index);
        let linear = |index: usize, seeds: &[f64]| -> f64 {
            let row = &plan.rows[index];
            let terms = plan.terms[row.further.range()].iter().chain([&row.first]);
            row.own * seeds[index] + terms.map(|term| term.weight * seeds[term.var]).sum::<f64>()
        };
        self.seeds[index] = 1.0;
        for &relay in reached.iter().filter(|&&row| row >= plan.first_relay) {
            self.seeds[relay] = linear(relay, &self.seeds);
        }
        let point = Point { row: index, time: [now, 0.0], var: |var| [self.twins[var].value(now), self.seeds[var]] };
        let curve = plan.rows[index].curve.map(|curve| &plan.curves[curve as usize]);
        let curved = curve.map_or(0.0, |curve| self.evaluator.elsewhere(plan, curve, tables, &point)[1]);
        let slope = linear(index, &self.seeds) + curved;
        reached.iter().chain([&index]).for_each(|&row| self.seeds[row] = 0.0);
        self.reached = reached;
        slope
    }
}

/// Also returns the slope that it has used.
#[inline(always)]
pub fn implicit_twin<const N: usize>(
    family: Family,
    course: &Course<N>,
    old: &[f64; N],
    (slope, span): (f64, f64),
    quantum: f64,
) -> (Quantised<N>, f64) {
    let slope = if -slope * span * SLOWEST > 1.0 && slope.is_finite() { slope } else { 0.0 };
    let mut new = implicit(family, (course.start, &course.rest), old, slope, quantum);
    // After a stiff transient, the new twin is a small difference of huge numbers. A second step at once refines it.
    let [old_top, new_top] = [old[N - 1].abs(), new.q[N - 1].abs()];
    if N > 1 && -slope * f64::EPSILON * old_top * span.powi(N as i32) > quantum && old_top > CANCELLED * new_top {
        new.band = [0.0; 2];
    }
    (new, slope)
}

#[inline(always)]
fn resized<const FROM: usize, const TO: usize>(series: [f64; FROM]) -> [f64; TO] {
    from_fn(|k| if k < FROM { series[k] } else { 0.0 })
}
