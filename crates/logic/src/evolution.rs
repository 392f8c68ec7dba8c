//! Decides one firing round of the charts, by the rules of IEC 60848.
//!
//! All transitions that can fire do so together. A step that one of them leaves and another enters stays active, and
//! nothing happens to it. A step that one transition both leaves and enters starts again. The end of an enclosing
//! step pre-empts the transitions inside it.
//!
//! The work of a firing round is proportional to the active steps, not to the size of the charts.

use halfarrow_model::{Charts, StepId};
use halfarrow_syntax::Diagnostic;

use crate::round::Round;
use crate::{Firing, errors};

/// What the transitions of this firing round do to a step.
#[derive(Clone, Copy, Default)]
struct Fate {
    left_by: Option<usize>,
    entered_by: Option<usize>,
    restarts: bool,
    has_ended: bool,
    has_begun: bool,
}

impl Fate {
    fn ends(self) -> bool {
        self.restarts || (self.left_by.is_some() && self.entered_by.is_none())
    }
}

pub(crate) struct Evolution {
    /// Includes every active step.
    active: Vec<StepId>,
    present_signals: Vec<usize>,
    firing: Vec<usize>,
    fates: Vec<Fate>,
    /// The steps that have a fate.
    affected: Vec<StepId>,
}

impl Evolution {
    pub fn new(charts: &Charts) -> Self {
        Self {
            active: Vec::with_capacity(charts.steps.len()),
            present_signals: Vec::new(),
            firing: Vec::with_capacity(charts.transitions.len()),
            fates: vec![Fate::default(); charts.steps.len()],
            affected: Vec::new(),
        }
    }

    /// Reads the situation from the held values.
    pub fn begin(&mut self, round: &Round) {
        let charts = &round.flat.charts;
        self.affected.drain(..).for_each(|step| self.fates[step.index()] = Fate::default());
        self.active.clear();
        self.active.extend((0..charts.steps.len()).filter(|&k| round.is_set(charts.steps[k].active)).map(StepId::new));
        self.present_signals.clear();
        self.present_signals.extend((0..charts.signals.len()).filter(|&k| round.is_set(charts.signals[k].present)));
    }

    pub fn start(&mut self, round: &mut Round) -> Result<(), Diagnostic> {
        round.rules.initial.iter().try_for_each(|&step| self.enter(round, step, None))
    }

    /// Says whether any transition fires.
    pub fn fire(&mut self, round: &mut Round) -> Result<bool, Diagnostic> {
        let charts = &round.flat.charts;
        self.present_signals.drain(..).for_each(|signal| round.remember(charts.signals[signal].present, 0.0));
        self.find_firing(round)?;
        if self.firing.is_empty() {
            return Ok(false);
        }
        self.decide_fates(round);
        let named = self.affected.len();
        for index in 0..named {
            let step = self.affected[index];
            let fate = self.fates[step.index()];
            if fate.left_by.is_some() {
                require_postconditions(round, step)?;
            }
            if fate.ends() {
                self.leave(round, step, fate.left_by)?;
            }
        }
        for index in 0..named {
            let step = self.affected[index];
            if let Some(cause) = self.fates[step.index()].entered_by {
                self.enter(round, step, Some(cause))?;
            }
        }
        self.active.retain(|step| !self.fates[step.index()].has_ended);
        for step in self.affected.drain(..) {
            if std::mem::take(&mut self.fates[step.index()]).has_begun {
                self.active.push(step);
            }
        }
        Ok(true)
    }

    fn find_firing(&mut self, round: &mut Round) -> Result<(), Diagnostic> {
        let (charts, rules) = (&round.flat.charts, round.rules);
        self.firing.clear();
        self.firing.extend(self.active.iter().flat_map(|step| &rules.steps[step.index()].exits));
        self.firing.sort_unstable();
        self.firing.dedup();
        let mut count = 0;
        'candidates: for place in 0..self.firing.len() {
            let index = self.firing[place];
            let (transition, rule) = (&charts.transitions[index], &rules.transitions[index]);
            if !round.holds(rule.enabled, transition.span)? {
                continue;
            }
            for id in &transition.from {
                let step = &charts.steps[id.index()];
                if round.is_set(step.active) && !round.holds(rules.steps[id.index()].may_leave, step.span)? {
                    continue 'candidates;
                }
            }
            if round.holds(rule.condition, transition.span)? {
                self.firing[count] = index;
                count += 1;
            }
        }
        self.firing.truncate(count);
        // The fate of an enclosing step must be known before the transitions inside it.
        self.firing.sort_unstable_by_key(|&index| (rules.around(index).count(), index));
        Ok(())
    }

    fn decide_fates(&mut self, round: &mut Round) {
        let charts = &round.flat.charts;
        for &index in &self.firing {
            if round.rules.around(index).any(|step| self.fates[step.index()].ends()) {
                continue;
            }
            let transition = &charts.transitions[index];
            round.reaction.firings.push(Firing::Transition(index));
            for &step in transition.from.iter().filter(|step| round.is_set(charts.steps[step.index()].active)) {
                let fate = &mut self.fates[step.index()];
                if fate.left_by.replace(index).is_none() && fate.entered_by.is_none() {
                    self.affected.push(step);
                }
            }
            for &step in &transition.to {
                let fate = &mut self.fates[step.index()];
                if fate.entered_by.replace(index).is_none() && fate.left_by.is_none() {
                    self.affected.push(step);
                }
                fate.restarts |= fate.left_by == Some(index);
            }
            for &signal in &transition.emits {
                round.remember(charts.signals[signal].present, 1.0);
                self.present_signals.push(signal);
            }
        }
    }

    /// Ends a step, if it is active, and all that it encloses.
    fn leave(&mut self, round: &mut Round, step: StepId, cause: Option<usize>) -> Result<(), Diagnostic> {
        let (active, rule) = (round.flat.charts.steps[step.index()].active, &round.rules.steps[step.index()]);
        if !round.is_set(active) || std::mem::replace(&mut self.fates[step.index()].has_ended, true) {
            return Ok(());
        }
        self.affected.push(step);
        rule.enclosed.iter().try_for_each(|&inner| self.leave(round, inner, cause))?;
        round.remember(active, 0.0);
        round.reaction.firings.push(Firing::Step { step, active: false, cause });
        round.act(&rule.on_exit)
    }

    /// Begins a step, unless it stays active, and the initial steps that it encloses.
    fn enter(&mut self, round: &mut Round, step: StepId, cause: Option<usize>) -> Result<(), Diagnostic> {
        let (steps, rule) = (&round.flat.charts.steps, &round.rules.steps[step.index()]);
        let (stated, fate) = (&steps[step.index()], &mut self.fates[step.index()]);
        if (round.is_set(stated.active) && !fate.has_ended) || std::mem::replace(&mut fate.has_begun, true) {
            return Ok(());
        }
        self.affected.push(step);
        round.remember(stated.active, 1.0);
        round.remember(stated.since, round.world.time);
        round.reaction.firings.push(Firing::Step { step, active: true, cause });
        round.act(&rule.on_entry)?;
        let mut initial = rule.enclosed.iter().filter(|inner| steps[inner.index()].is_initial);
        initial.try_for_each(|&inner| self.enter(round, inner, cause))
    }
}

fn require_postconditions(round: &mut Round, step: StepId) -> Result<(), Diagnostic> {
    let claims = &round.flat.charts.steps[step.index()].postconditions;
    for (claim, &gate) in claims.iter().zip(&round.rules.steps[step.index()].postconditions) {
        if !round.holds(gate, claim.span)? {
            return Err(errors::broken(round.flat, round.world.time, "postcondition", claim));
        }
    }
    Ok(())
}
