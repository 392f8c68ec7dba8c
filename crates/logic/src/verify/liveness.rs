//! The checks that look ahead from a state: whether the charts settle, and whether they can move again.

use halfarrow_equations::quoted_list;
use halfarrow_model::StepId;
use halfarrow_syntax::Span;

use super::bits::{Bit, LatchId};
use super::checker::{Checker, Evidence};
use super::encode::Meaning;
use super::explore::States;
use super::sets::{Bounded, Set};
use super::terms::{SymbolId, Term};
use super::{Finding, TooLarge, Verdict};

impl Checker<'_, '_> {
    /// The states from which these busy ones and the resting ones follow each other for ever, with the plant still.
    fn restless(&self, busy: &Set) -> Bounded {
        let (sets, space) = (self.sets, self.space);
        let (mut busy, mut resting) = (busy.clone(), space.reached.resting.clone());
        loop {
            let both = sets.or(&busy, &resting)?;
            let going_on = space.leading(&busy, &space.moves.fire, &both)?;
            resting = space.leading(&resting, &space.moves.repeat, &going_on)?;
            busy = going_on;
            if sets.minus(&both, &sets.or(&busy, &resting)?)?.is_false() {
                return Ok(both);
            }
        }
    }

    /// Those of `maybe` that do so whatever the values that the states leave out.
    fn surely_restless(&self, maybe: &Set) -> Bounded {
        let busy = self.sets.and(maybe, &self.space.reached.busy)?;
        self.restless(&self.sets.minus(&busy, &self.system.of(self.system.signs.is_loose)?)?)
    }

    pub fn settling(&self, blank: Finding) -> Bounded<Vec<Finding>> {
        let maybe = self.restless(&self.space.reached.busy)?;
        let sure = self.sets.and(&self.surely_restless(&maybe)?, &self.space.reached.busy)?;
        if sure.is_false() && !maybe.is_false() {
            return Ok(vec![blank.unknown(&self.undecided())]);
        }
        Ok(vec![self.judge(blank, &sure, |finding, evidence| self.describe_loop(finding, evidence))?])
    }

    fn describe_loop(&self, finding: &mut Finding, evidence: &Evidence) -> Vec<(usize, Bit)> {
        let (machine, charts, points) = (&self.system.machine, &self.flat.charts, &evidence.points);
        let last = points.len() - 1;
        let first =
            (evidence.arrival..last).find(|&k| points[k].state == points[last].state).unwrap_or(evidence.arrival);
        let (mut steps, mut spans, mut causes) = (Vec::<StepId>::new(), Vec::<Span>::new(), Vec::new());
        for (index, point) in points.iter().enumerate().skip(first) {
            let values = machine.encoder.bits.evaluate(&point.state);
            let fired = charts.transitions.iter().zip(&machine.transitions).filter(|(_, it)| it.fires.within(&values));
            for (transition, bits) in fired {
                steps.extend(&transition.from);
                spans.push(transition.span);
                causes.push((index, bits.fires));
            }
            for (&when, &fires) in machine.whens.iter().filter(|(_, fires)| fires.within(&values)) {
                spans.push(self.flat.whens[when].span);
                causes.push((index, fires));
            }
            for latch in machine.encoder.latches.iter().filter(|it| it.now.within(&values) != it.next.within(&values)) {
                if let Meaning::Junction(junction) = latch.meaning {
                    spans.push(self.flat.relations[machine.rules.junctions[junction].on.index()].span);
                    causes.push((index, latch.next));
                }
            }
        }
        steps.sort_unstable();
        steps.dedup();
        finding.subjects = steps.into_iter().map(|step| self.step_path(step)).collect();
        finding.span = spans.first().copied().unwrap_or_default();
        finding.message = if finding.subjects.is_empty() {
            "a `when` or a junction can keep changing, and never settle".into()
        } else {
            format!("the charts can pass through {} for ever, and never settle", quoted_list(finding.subjects.clone()))
        };
        causes
    }

    /// A chart is stuck if one of its active steps has a transition, but none of its transitions can ever fire again.
    pub fn deadlock(&self, blank: Finding) -> Bounded<Vec<Finding>> {
        if !self.space.is_complete {
            return Err(TooLarge);
        }
        // A run that ends in another failure is not stuck.
        let (sets, reached) = (self.sets, &self.space.reached);
        let conflicts = sets.minus(&reached.all, &sets.all(&reached.all, &self.space.moves.is_sound)?)?;
        let ends = sets.or(&conflicts, &self.contradictions()?)?;
        let ends = sets.or(&ends, &self.surely_restless(&self.restless(&reached.busy)?)?)?;
        let parts = (0..self.flat.charts.charts.len()).map(|chart| self.stuck(blank.clone(), chart, &ends));
        self.gather(blank.clone(), parts)
    }

    fn stuck(&self, blank: Finding, chart: usize, ends: &Set) -> Bounded<Finding> {
        let (sets, machine, charts) = (self.sets, &self.system.machine, &self.flat.charts);
        let is_waiting =
            |&step: &usize| charts.steps[step].chart == chart && !machine.rules.steps[step].exits.is_empty();
        let steps: Vec<usize> = (0..charts.steps.len()).filter(is_waiting).collect();
        let exits = |step: usize| machine.rules.steps[step].exits.iter().map(|&exit| machine.transitions[exit]);
        let latch = |step: usize| machine.encoder.id(Meaning::Step(StepId::new(step)));
        let waiting = sets.minus(&self.stable, &sets.cube(steps.iter().map(|&step| (latch(step), false))))?;
        let cleared = charts.charts[chart].enclosure.map(|step| machine.steps[step.index()].ends);
        let firings = steps.iter().flat_map(|&step| exits(step)).map(|exit| exit.fires).chain(cleared);
        let is_still = sets.clusters(firings.map(|bit| self.system.of(!bit)).collect::<Bounded<_>>()?)?;
        let all = &self.space.reached.all;
        let moving = sets.or(ends, &sets.minus(all, &sets.all(all, &is_still)?)?)?;

        let path = self.flat.names.path(charts.charts[chart].name);
        let message = format!("`{path}` cannot get stuck");
        let blank = Finding { message, subjects: vec![path], span: charts.charts[chart].span, ..blank };
        let stuck = self.never_reaching(&waiting, moving.clone(), |can| self.space.before(&self.space.reached, can))?;
        let finding = self.judge(blank, &stuck, |finding, evidence| {
            let active = || steps.iter().copied().filter(|&step| machine.steps[step].active.within(&evidence.values));
            let paths: Vec<String> = active().map(|step| self.step_path(StepId::new(step))).collect();
            finding.message = format!("`{}` can get stuck in {}", finding.subjects[0], quoted_list(paths.clone()));
            finding.span = active().next().map_or(finding.span, |step| charts.steps[step].span);
            finding.subjects = paths;
            evidence.finally(self.memories_in(active().flat_map(exits).map(|exit| exit.fires)))
        })?;
        let is_sure =
            finding.verdict != Verdict::Holds || self.doubt.is_none() || self.surely_moves(chart, &waiting, &moving)?;
        Ok(if is_sure { finding } else { finding.unknown(&self.undecided()) })
    }

    /// Those of `states` that no number of steps back from `goal` gets to.
    fn never_reaching(&self, states: &Set, mut goal: Set, before: impl Fn(&Set) -> Bounded) -> Bounded {
        loop {
            let left = self.sets.minus(states, &goal)?;
            let more = if left.is_false() { left.clone() } else { self.sets.minus(&before(&goal)?, &goal)? };
            if more.is_false() {
                return Ok(left);
            }
            goal = self.sets.or(&goal, &more)?;
        }
    }

    /// Whether the plant can get a waiting chart moving whichever timer runs out first, and with no guess at a value.
    fn surely_moves(&self, chart: usize, waiting: &Set, moving: &Set) -> Bounded<bool> {
        let (sets, space, system) = (self.sets, self.space, self.system);
        let (encoder, timers) = (&system.machine.encoder, &system.signs.timers);
        let of_plant = |latch| encoder.is_plant(latch) || encoder.is_tick(latch);
        let is_own = |step: StepId| self.flat.charts.steps[step.index()].chart == chart;

        // While the chart waits, its own timers all run out. If it can then move whatever the other charts have
        // come to, it need not be asked how they get there.
        let mut late = sets.minus(waiting, &sets.forget(moving, of_plant)?)?;
        let mut any_runs = sets.constant(false);
        for timer in timers {
            let (term, runs) = (&encoder.quantities[timer.quantity].term, system.of(timer.is_running)?);
            if *term == Term::of(SymbolId::TIME) || encoder.timed_step(term).is_some_and(is_own) {
                late = sets.minus(&late, &runs)?;
            }
            any_runs = sets.or(&any_runs, &runs)?;
        }
        let is_foreign =
            |latch: LatchId| !matches!(encoder.latches[latch.index()].meaning, Meaning::Step(it) if is_own(it));
        let goal = sets.or(moving, &sets.minus(waiting, &sets.forget(&late, is_foreign)?)?)?;
        if sets.minus(waiting, &goal)?.is_false() {
            return Ok(true);
        }

        let mut steps = system.timer_steps()?;
        let mut stand_still = sets.constant(true);
        for &(atom, _) in &steps {
            stand_still = sets.and(&stand_still, &sets.same(&sets.cube([(atom, true)]), &sets.after(atom))?)?;
        }
        if let Some((_, step)) = steps.first_mut() {
            *step = sets.minus(step, &stand_still)?;
        }
        let (advance, timed) = (sets.relation(steps)?, sets.and(&self.stable, &any_runs)?);
        let busy = sets.minus(&space.reached.busy, &system.of(system.signs.guesses)?)?;
        let within_instant = States { busy, settled: sets.constant(false), ..space.reached.clone() };
        let left = self.never_reaching(waiting, goal, |goal| {
            let offered = sets.forget(goal, of_plant)?;
            let by_waiting = sets.minus(&timed, &space.leading(&timed, &advance, &offered.not())?)?;
            let at_once = sets.or(&space.before(&within_instant, goal)?, &sets.and(&self.stable, &offered)?)?;
            sets.or(&at_once, &by_waiting)
        })?;
        Ok(left.is_false())
    }
}
