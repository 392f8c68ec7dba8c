//! One step of a method of order `N`: a state gets a new quantised twin, and the rates that read it follow.

use halfarrow_expr::{Tables, taylor};
use halfarrow_solve::ode::Work;
use halfarrow_solve::quantised::{Family, Schedule, shifted, value};

use crate::past::{Course, Past};
use crate::plan::{Curve, Plan, Row, Term};
use crate::quantise::Special;
use crate::series::{self, Evaluator, Point};
use crate::{Quantum, Surroundings, Trouble};

/// In time constants.
const STIFF_STEP: f64 = 8.0;

/// A quantised variable from some time on.
#[derive(Clone, Copy)]
pub struct Twin<const N: usize> {
    pub time: f64,
    pub q: [f64; N],
}

impl<const N: usize> Twin<N> {
    #[inline(always)]
    pub fn series(&self, time: f64) -> [f64; N] {
        shifted(self.q, time - self.time)
    }

    #[inline(always)]
    pub fn value(&self, time: f64) -> f64 {
        value(&self.q, time - self.time)
    }
}

/// A state or a source.
pub struct Member<const N: usize> {
    pub course: Course<N>,
    /// Where the state less its twin may be.
    pub band: [f64; 2],
    pub rule: Quantum,
    pub quantum: f64,
    /// The slope of its rate by its own twin, if that pulls it back and the method is implicit.
    pub slope: f64,
    /// For how many more steps that serves.
    pub slope_serves: u8,
    /// How long the series of its curve have lately held.
    pub trusted: f64,
    /// Whether its series will have run out when it is due.
    pub is_stale: bool,
    /// Among the [`Motion::specials`].
    pub special: Option<u32>,
}

impl<const N: usize> Member<N> {
    #[inline(always)]
    pub fn follow(&mut self, now: f64, q: [f64; N], rate: [f64; N]) -> f64 {
        self.course.follow(now, q, rate, self.band)
    }
}

impl Row {
    /// `own` is the series of its own twin.
    #[inline(always)]
    pub fn linear_part<const N: usize>(&self, own: [f64; N], terms: &[Term], twins: &[Twin<N>], now: f64) -> [f64; N] {
        let plus = |sum, term: &Term| taylor::add(sum, taylor::scale(term.weight, twins[term.var].series(now)));
        let mut sum = taylor::scale(self.own, own);
        sum[0] += self.constant;
        sum = plus(sum, &self.first);
        if self.further.is_empty() { sum } else { terms[self.further.range()].iter().fold(sum, plus) }
    }
}

/// Time always moves on, so no instant can last for ever.
#[inline(always)]
pub fn due(now: f64, wait: f64) -> f64 {
    let (due, soonest) = (now + wait, f64::from_bits(now.to_bits() + 1));
    if due > soonest { due } else { soonest }
}

pub struct Motion<const N: usize> {
    pub family: Family,
    pub span: f64,
    /// The members before this are states, and the others sources.
    pub states: usize,
    /// Whether no member is special.
    pub is_uniform: bool,
    pub members: Vec<Member<N>>,
    /// One for each row.
    pub twins: Vec<Twin<N>>,
    pub specials: Vec<Special>,
    pub schedule: Schedule,
    pub evaluator: Evaluator,
    pub past: Option<Past<N>>,
    pub work: Work,
    pub trouble: Option<Trouble>,
    /// Scratch space: the rows that a change reaches through relays, a mark for each row, and each row's slope.
    pub reached: Vec<usize>,
    pub is_reached: Vec<bool>,
    pub seeds: Vec<f64>,
}

impl<const N: usize> Motion<N> {
    #[inline(always)]
    pub fn step(&mut self, plan: &Plan, index: usize, now: f64, surroundings: &mut Surroundings) {
        // Asked for now, the row comes from memory while the member does.
        let Row { readers, feeds_relay, .. } = plan.rows[index];
        std::hint::black_box(feeds_relay);
        if self.members[index].special.is_some() || self.members[index].is_stale {
            if !self.quantise_with_care(plan, index, now, surroundings) {
                return self.update_any(plan, index, now, surroundings);
            }
        } else {
            self.quantise(plan, index, now, surroundings.tables);
        }
        self.work.steps += 1;
        if let Some(past) = &mut self.past {
            past.steps.push(now);
        }
        self.evaluator.move_on();
        if feeds_relay || self.members.len() > self.states {
            return self.follow_at_length(plan, index, now, surroundings);
        }
        for &reader in &plan.readers[readers.range()] {
            self.update(plan, reader as usize, now, surroundings);
        }
        self.update(plan, index, now, surroundings);
    }

    #[inline(never)]
    fn follow_at_length(&mut self, plan: &Plan, index: usize, now: f64, surroundings: &mut Surroundings) {
        let reached = self.reach(plan, index);
        let (members, relays) = reached.split_at(reached.partition_point(|&row| row < plan.first_relay));
        relays.iter().for_each(|&relay| self.refresh_relay(plan, relay, now));
        for &member in members.iter().chain([&index]) {
            self.update_any(plan, member, now, surroundings);
        }
        self.reached = reached;
    }

    /// The other rows that read a variable, themselves or through relays, in order.
    pub fn reach(&mut self, plan: &Plan, index: usize) -> Vec<usize> {
        let mut reached = std::mem::take(&mut self.reached);
        reached.clear();
        let (mut next, mut place) = (Some(index), 0);
        while let Some(var) = next {
            for &reader in &plan.readers[plan.rows[var].readers.range()] {
                if reader as usize != index && !std::mem::replace(&mut self.is_reached[reader as usize], true) {
                    reached.push(reader as usize);
                }
            }
            place += reached[place..].iter().take_while(|&&row| row < plan.first_relay).count();
            next = reached.get(place).copied();
            place += 1;
        }
        reached.iter().for_each(|&row| self.is_reached[row] = false);
        reached.sort_unstable();
        reached
    }

    pub fn refresh_relay(&mut self, plan: &Plan, relay: usize, now: f64) {
        self.twins[relay] =
            Twin { time: now, q: plan.rows[relay].linear_part([0.0; N], &plan.terms, &self.twins, now) };
    }

    #[inline(never)]
    pub fn update_any(&mut self, plan: &Plan, index: usize, now: f64, surroundings: &mut Surroundings) {
        if index < self.states {
            self.update(plan, index, now, surroundings);
        } else {
            let wait = self.source_wait(plan, index, now, surroundings);
            self.schedule.set(index, due(now, wait));
        }
    }

    /// Gives a state its rate anew, and works out when it is due.
    #[inline(always)]
    fn update(&mut self, plan: &Plan, index: usize, now: f64, surroundings: &mut Surroundings) {
        let (row, own) = (&plan.rows[index], self.twins[index].series(now));
        let rate = row.linear_part(own, &plan.terms, &self.twins, now);
        let Some(curve) = row.curve else {
            let wait = self.about_to_change(index).follow(now, own, rate);
            return self.schedule.set(index, due(now, wait));
        };
        let (curve, span) = (&plan.curves[curve as usize], self.span);
        let series = self.curved_part(plan, index, curve, now, surroundings.tables);
        let member = self.about_to_change(index);
        let wait = member.follow(now, own, taylor::add(rate, series));
        let (slope, mut horizon) = (member.slope, wait);
        if !member.trusts(curve.tape.bend, wait, span) {
            horizon = self.look_ahead(plan, index, (curve, series), (now, wait), surroundings);
        }
        // A stiff state magnifies what its series leaves out, and could then never come to rest.
        self.members[index].is_stale = (horizon < wait) | (-slope * horizon > STIFF_STEP);
        self.schedule.set(index, due(now, horizon));
    }

    #[inline(always)]
    pub fn about_to_change(&mut self, index: usize) -> &mut Member<N> {
        let member = &mut self.members[index];
        self.work.evaluations += 1;
        if let Some(past) = &mut self.past {
            past.keep(index, member.course);
        }
        member
    }

    /// The whole series of a row.
    pub fn row_series(&mut self, plan: &Plan, index: usize, now: f64, tables: &dyn Tables) -> [f64; N] {
        let row = &plan.rows[index];
        let curved = row.curve.map(|curve| self.curved_part(plan, index, &plan.curves[curve as usize], now, tables));
        let linear = row.linear_part(self.twins[index].series(now), &plan.terms, &self.twins, now);
        taylor::add(linear, curved.unwrap_or([0.0; N]))
    }

    #[inline(always)]
    fn curved_part(&mut self, plan: &Plan, index: usize, curve: &Curve, now: f64, tables: &dyn Tables) -> [f64; N] {
        let point = Point { row: index, time: taylor::time(now), var: |var| self.twins[var].series(now) };
        let series = self.evaluator.here(plan, curve, tables, &point);
        if series.iter().sum::<f64>().is_finite() {
            series
        } else if series[0].is_finite() {
            taylor::constant(series[0])
        } else {
            taylor::constant(self.value_at_edge(plan, index, curve, now, tables))
        }
    }

    /// A twin can be outside a law's domain while its state is inside, and a tank that runs dry is at zero only to within
    /// its quantum.
    #[cold]
    fn value_at_edge(&mut self, plan: &Plan, index: usize, curve: &Curve, now: f64, tables: &dyn Tables) -> f64 {
        for quanta in [0.0, 3.0] {
            let point = series::plain(index, now, |var| match self.members[..self.states].get(var) {
                Some(member) if member.course.value(now).abs() <= quanta * member.quantum => 0.0,
                Some(member) => member.course.value(now),
                None => self.twins[var].value(now),
            });
            let [value] = self.evaluator.elsewhere(plan, curve, tables, &point);
            if value.is_finite() {
                return value;
            }
        }
        self.trouble.get_or_insert(Trouble::Undefined(index));
        0.0
    }
}
