//! Starts a motion, and takes its steps in batches.

use halfarrow_expr::taylor;
use halfarrow_solve::ode::Work;
use halfarrow_solve::quantised::{Family, Schedule};

use crate::horizon::FIRST_LOOK;
use crate::motion::{Member, Motion, Twin};
use crate::pace::Pace;
use crate::past::{Course, Past};
use crate::plan::Plan;
use crate::quantise::{Special, Stairs};
use crate::series::Evaluator;
use crate::{Crawl, Custom, Engine, Quantum, Setup, Source, Start, Surroundings, TooDense, Trouble, small};

/// Call [`Engine::restart`] before its first step.
pub fn engine(setup: Setup) -> Box<dyn Engine> {
    let orders = setup.customs.iter().filter_map(|custom| custom.wishes.order);
    match orders.fold(setup.scheme.order, usize::max) {
        1 => Box::new(Batches::<1>::new(setup)),
        2 => Box::new(Batches::<2>::new(setup)),
        3 => Box::new(Batches::<3>::new(setup)),
        _ => Box::new(Batches::<4>::new(setup)),
    }
}

struct Batches<const N: usize> {
    motion: Motion<N>,
    plan: Option<Plan>,
    sources: Vec<Source>,
    batch: usize,
    time: f64,
    /// Whether the twins have been set since the restart. That waits for the first batch, which knows its surroundings.
    has_begun: bool,
    pace: Pace,
}

impl<const N: usize> Batches<N> {
    fn new(Setup { scheme, quanta, customs, sources, span, batch, keeps_past }: Setup) -> Self {
        let states = quanta.len();
        let member = |rule: Quantum, special: Option<u32>| Member {
            course: Course::resting(0.0, 0.0),
            band: [0.0; 2],
            rule,
            quantum: rule.absolute,
            slope: 0.0,
            slope_serves: 0,
            trusted: FIRST_LOOK * span,
            is_stale: false,
            special,
        };
        let mut specials = vec![Special::Order(scheme.order), Special::Source(scheme.order)];
        let usual = (scheme.order < N).then_some(0);
        let mut members: Vec<_> = quanta.into_iter().map(|rule| member(rule, usual)).collect();
        members.extend(sources.iter().map(|it| member(Quantum { absolute: it.quantum, relative: 0.0 }, Some(1))));
        for Custom { state, wishes, scale } in customs {
            members[state].special = Some(specials.len() as u32);
            specials.push(if wishes.has_stairs() {
                Special::Stairs(Stairs { wishes, scale, level: None })
            } else {
                Special::Order(wishes.order.unwrap_or(scheme.order))
            });
        }
        let motion = Motion {
            family: scheme.family,
            span,
            states,
            is_uniform: members.iter().all(|member| member.special.is_none()),
            schedule: Schedule::new(members.len()),
            members,
            twins: Vec::new(),
            specials,
            evaluator: Evaluator::default(),
            past: keeps_past.then(|| Past::new(states)),
            work: Work::default(),
            trouble: None,
            reached: Vec::new(),
            is_reached: Vec::new(),
            seeds: Vec::new(),
        };
        Self { motion, plan: None, sources, batch, time: 0.0, has_begun: false, pace: Pace::default() }
    }
}

impl<const N: usize> Motion<N> {
    /// Gives each twin the series of its state, one entry in each pass, since the next needs the rates' last.
    fn begin(&mut self, plan: &Plan, now: f64, surroundings: &mut Surroundings) {
        for (index, member) in self.members[..self.states].iter_mut().enumerate() {
            member.quantum = member.rule.at(member.course.start);
            (member.band, member.is_stale, member.slope_serves) = ([-member.quantum, member.quantum], false, 0);
            self.twins[index] = Twin { time: now, q: taylor::constant(member.course.start) };
        }
        for index in 0..self.states {
            self.climb(index, now);
        }
        for index in self.states..plan.first_relay {
            self.quantise_source(plan, index, now, surroundings.tables);
        }
        for entry in 1..=N {
            (plan.first_relay..plan.rows.len()).for_each(|relay| self.refresh_relay(plan, relay, now));
            self.evaluator.move_on();
            for index in 0..self.states {
                if entry < self.order(index) {
                    let rate = self.row_series(plan, index, now, surroundings.tables);
                    self.twins[index].q[entry] = rate[entry - 1] / entry as f64;
                }
            }
        }
        for index in 0..self.members.len() {
            self.update_any(plan, index, now, surroundings);
            if !self.members[index].course.rest.iter().sum::<f64>().is_finite() {
                self.trouble.get_or_insert(Trouble::Undefined(index));
            }
        }
    }

    /// A state's own slope, and the steepest among those of the states that read it.
    fn slopes_around(&mut self, plan: &Plan, index: usize, now: f64, surroundings: &Surroundings) -> [f64; 2] {
        let mut readers = self.reach(plan, index);
        readers.retain(|&row| row < self.states);
        let mut slope = |state| self.own_slope(plan, state, now, surroundings.tables);
        [slope(index), readers.into_iter().map(slope).fold(0.0, f64::min)]
    }

    /// Returns the time up to which the states are known.
    fn run(
        &mut self,
        plan: &Plan,
        [from, until]: [f64; 2],
        batch: usize,
        pace: &mut Pace,
        around: &mut Surroundings,
    ) -> f64 {
        let is_plain = self.is_uniform && plan.curves.is_empty() && self.past.is_none();
        let may_sprint =
            is_plain && (1..=small::MOST_STATES).contains(&self.states) && pace.has_seen_enough(self.work.steps);
        let mut taken = if may_sprint { self.sprint(plan, until, batch) } else { 0 };
        loop {
            let (now, index) = self.schedule.first();
            if now >= until || taken >= batch && now > from {
                return now.min(until);
            }
            if index == pace.suspect && !may_sprint {
                let member = &self.members[index];
                pace.note(now, member.course.value(now), self.twins[index].value(now), member.quantum);
            }
            self.step(plan, index, now, around);
            if self.trouble.is_some() {
                return now;
            }
            taken += 1;
        }
    }
}

impl<const N: usize> Engine for Batches<N> {
    fn restart(&mut self, start: Start) -> Result<(), TooDense> {
        let motion = &mut self.motion;
        if !self.plan.as_ref().is_some_and(|plan| plan.suits(start.held)) {
            let plan = self.plan.insert(Plan::new(&start, &self.sources)?);
            motion.evaluator = Evaluator::new(plan, start.guesses.len());
            motion.twins = vec![Twin { time: 0.0, q: [0.0; N] }; plan.rows.len()];
            (motion.is_reached, motion.seeds) = (vec![false; plan.rows.len()], vec![0.0; plan.rows.len()]);
        }
        for (member, &state) in motion.members.iter_mut().zip(start.states) {
            member.course = Course::resting(start.time, state);
        }
        motion.past.iter_mut().for_each(Past::clear);
        (motion.evaluator.guesses, motion.trouble) = (start.guesses, None);
        (self.time, self.has_begun, self.pace.undisturbed) = (start.time, false, 0);
        Ok(())
    }

    fn advance(&mut self, until: f64, surroundings: &mut Surroundings) -> Result<(), Trouble> {
        let Self { motion, plan, pace, time, .. } = self;
        let (plan, from) = (plan.as_ref().expect("it has been restarted"), *time);
        if !std::mem::replace(&mut self.has_begun, true) {
            motion.begin(plan, from, surroundings);
        }
        if motion.trouble.is_none() && pace.is_due(motion.work.steps, motion.states) {
            let is_curable = motion.family == Family::Explicit && pace.suspect < motion.states;
            let slopes =
                if is_curable { motion.slopes_around(plan, pace.suspect, from, surroundings) } else { [0.0; 2] };
            motion.trouble = pace.review((from, motion.span), motion.work.steps, slopes, motion.schedule.first().1);
        }
        if motion.trouble.is_none() {
            motion.past.iter_mut().for_each(Past::clear);
            *time = motion.run(plan, [from, until], self.batch, pace, surroundings);
        }
        motion.trouble.filter(|_| *time == from).map_or(Ok(()), Err)
    }

    fn time(&self) -> f64 {
        self.time
    }

    fn interpolate(&self, time: f64, only: Option<&[u32]>, states: &mut [f64]) {
        let Motion { members, past, .. } = &self.motion;
        let mut write = |state: usize| {
            let course = &members[state].course;
            states[state] = past.as_ref().map_or_else(|| course.value(time), |past| past.value(state, course, time));
        };
        match only {
            Some(only) => only.iter().for_each(|&state| write(state as usize)),
            None => (0..self.motion.states).for_each(write),
        }
    }

    fn take_back(&mut self, time: f64) {
        if let Some(past) = &mut self.motion.past {
            let kept = past.steps.partition_point(|&step| step <= time);
            let undone = past.steps.drain(kept..).len() as u64;
            self.motion.work.steps -= undone;
            self.motion.work.rejected += undone;
        }
    }

    fn take_warning(&mut self) -> Option<Crawl> {
        self.pace.warning.take()
    }

    fn work(&self) -> Work {
        self.motion.work
    }

    fn bytes(&self) -> usize {
        2 * size_of_val(&self.motion.members[..]) + self.plan.as_ref().map_or(0, Plan::bytes)
    }
}
