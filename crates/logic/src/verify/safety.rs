//! The checks that one state can fail.

use std::cell::RefCell;

use halfarrow_equations::quoted_list;
use halfarrow_model::{Claim, StepId};
use rustc_hash::FxHashSet;

use super::bits::Bit;
use super::checker::{Checker, Outcome, TOO_LARGE};
use super::encode::Meaning;
use super::explain::transition_text;
use super::runs::search;
use super::sets::{Bounded, Set};
use super::{Finding, Verdict};
use crate::errors::target_path;

/// The most steps for which no run is found before the rest are given up as well.
const MOST_MISSES: usize = 20;

fn break_claim(finding: &mut Finding, claim: &Claim) {
    finding.message += " can be false";
    finding.message.extend(claim.message.iter().flat_map(|message| [": ", message]));
}

impl Checker<'_, '_> {
    fn within(&self, set: &Set, bit: Bit) -> Bounded {
        self.sets.and(set, &self.system.of(bit)?)
    }

    pub fn invariant(&self, blank: Finding, index: usize) -> Bounded<Vec<Finding>> {
        let (holds, encoder) = (self.system.machine.invariants[index], &self.system.machine.encoder);
        let finding = self.judge(blank, &self.within(&self.stable, !holds)?, |finding, evidence| {
            break_claim(finding, &self.flat.charts.invariants[index]);
            // It also takes that the active steps which it names stay so.
            let named = encoder.bits.support([holds]).into_iter().map(|latch| &encoder.latches[latch.index()]);
            let steps =
                named.filter(|latch| matches!(latch.meaning, Meaning::Step(_)) && latch.now.within(&evidence.values));
            evidence.finally(steps.map(|step| step.next).chain([holds]))
        });
        Ok(vec![finding?])
    }

    pub fn postcondition(&self, blank: Finding, step: usize, index: usize) -> Bounded<Vec<Finding>> {
        let bits = &self.system.machine.steps[step];
        let bad = self.within(&self.within(&self.space.reached.all, bits.is_left)?, !bits.postconditions[index])?;
        let finding = self.judge(blank, &bad, |finding, evidence| {
            break_claim(finding, &self.flat.charts.steps[step].postconditions[index]);
            evidence.finally([bits.is_left, bits.postconditions[index]])
        });
        Ok(vec![finding?])
    }

    /// No step is left by two transitions at once, unless they are alternatives of one inclusive branch.
    pub fn branches(&self, blank: Finding) -> Bounded<Vec<Finding>> {
        let (machine, transitions) = (&self.system.machine, &self.flat.charts.transitions);
        // A macro-step has the exits of its exit step.
        let mut seen = FxHashSet::default();
        let forks =
            machine.rules.steps.iter().enumerate().filter(|(_, it)| it.exits.len() > 1 && seen.insert(&it.exits));
        let parts = forks.map(|(step, rule)| {
            let (mut one, mut two) = (self.sets.constant(false), self.sets.constant(false));
            let branch = |exit: usize| transitions[exit].inclusive_branch;
            for group in rule.exits.chunk_by(|&a, &b| branch(a).is_some() && branch(a) == branch(b)) {
                let mut fires = self.sets.constant(false);
                for &exit in group {
                    fires = self.sets.or(&fires, &self.system.of(machine.transitions[exit].fires)?)?;
                }
                (one, two) = (self.sets.or(&one, &fires)?, self.sets.or(&two, &self.sets.and(&one, &fires)?)?);
            }
            let bad = self.sets.and(&self.space.reached.all, &self.within(&two, machine.steps[step].active)?)?;
            let path = self.step_path(StepId::new(step));
            let message = format!("the branches from `{path}` are exclusive");
            let span = self.flat.charts.steps[step].span;
            let blank = Finding { message, subjects: vec![path], span, ..blank.clone() };
            self.judge(blank, &bad, |finding, evidence| {
                let fires = |exit: usize| machine.transitions[exit].fires;
                let fired = || rule.exits.iter().copied().filter(|&exit| fires(exit).within(&evidence.values));
                let list = quoted_list(fired().map(|exit| transition_text(self.flat, exit)));
                finding.message =
                    format!("the branches from `{}` are not exclusive: {list} can fire together", finding.subjects[0]);
                finding.span = fired().next_back().map_or(span, |exit| transitions[exit].span);
                evidence.finally(fired().map(fires))
            })
        });
        self.gather(blank.clone(), parts)
    }

    pub fn writes(&self, blank: Finding) -> Bounded<Vec<Finding>> {
        let parts = self.system.machine.rivals.iter().zip(&self.system.signs.conflicts).map(|(rivals, &conflict)| {
            let first = rivals[0].0.action;
            let path = target_path(self.flat, first.target);
            let message = format!("`{path}` is never written twice at once");
            let blank = Finding { message, subjects: vec![path], span: first.span, ..blank.clone() };
            self.judge(blank, &self.within(&self.space.reached.all, conflict)?, |finding, evidence| {
                let running = || rivals.iter().filter(|(_, runs)| runs.within(&evidence.values));
                finding.message = format!("`{}` can be written twice at once", finding.subjects[0]);
                finding.span = running().next_back().map_or(first.span, |(it, _)| it.action.span);
                evidence.finally(running().map(|&(_, runs)| runs))
            })
        });
        self.gather(blank.clone(), parts)
    }

    /// The resting states for which no values of the plant keep its promises.
    pub fn contradictions(&self) -> Bounded {
        let resting = &self.space.reached.resting;
        self.sets.minus(resting, &self.space.leading(resting, &self.space.moves.answer, &self.system.valid)?)
    }

    /// Without this, assumptions that contradict each other would prove anything.
    pub fn assumptions(&self, blank: Finding) -> Bounded<Vec<Finding>> {
        let machine = &self.system.machine;
        let finding = self.judge(blank, &self.contradictions()?, |finding, evidence| {
            finding.message = if machine.assumptions.is_empty() {
                "no position of the switches agrees with their own conditions".into()
            } else {
                "no plant can keep the assumptions after this trace, so nothing beyond it is checked".into()
            };
            let mut claims = self.flat.charts.assumptions.iter().zip(&machine.assumptions);
            finding.span = claims.find(|(_, bit)| !bit.within(&evidence.values)).map_or(finding.span, |it| it.0.span);
            evidence.finally(self.memories_in(machine.assumptions.iter().copied()))
        });
        Ok(vec![finding?])
    }

    /// The latches below some bits that are not the plant's.
    pub fn memories_in(&self, bits: impl IntoIterator<Item = Bit>) -> impl Iterator<Item = Bit> {
        let encoder = &self.system.machine.encoder;
        let latches = encoder.bits.support(bits).into_iter();
        latches.filter(|&latch| !encoder.is_plant(latch)).map(|latch| encoder.latches[latch.index()].now)
    }

    /// A step counts as reached if it is only passed through.
    pub fn reachability(&self, blank: Finding) -> Bounded<Vec<Finding>> {
        let latch = |step| self.system.machine.encoder.id(Meaning::Step(step));
        let occurs = self.sets.ever_true(&self.space.reached.all);
        let (mut doubtful, mut never): (Vec<StepId>, Vec<StepId>) =
            (0..self.flat.charts.steps.len()).map(StepId::new).partition(|&step| occurs[latch(step).index()]);
        if self.doubt.is_none() {
            doubtful.clear();
        }
        if !self.space.is_complete {
            doubtful.append(&mut never);
        }
        let doubtful = RefCell::new(doubtful);
        let all_seen = |state: &[bool]| {
            let mut doubtful = doubtful.borrow_mut();
            doubtful.retain(|&step| !state[latch(step).index()]);
            doubtful.is_empty()
        };
        search(self.system, &all_seen);
        let (mut misses, unseen) = (0, doubtful.borrow().clone());
        for step in unseen {
            if misses < MOST_MISSES && doubtful.borrow().contains(&step) {
                let target = self.sets.and(&self.space.reached.all, &self.sets.cube([(latch(step), true)]))?;
                let is_seen = |state: &[bool]| all_seen(state) || state[latch(step).index()];
                misses += usize::from(!matches!(self.pursue(&target, &is_seen)?, Outcome::Shown(..)));
            }
        }
        let about = |steps: &[StepId], predicate: &str| {
            let subjects: Vec<String> = steps.iter().map(|&step| self.step_path(step)).collect();
            let message = format!("{} {predicate}", quoted_list(subjects.iter().cloned()));
            Some(Finding {
                message,
                subjects,
                span: self.flat.charts.steps[steps.first()?.index()].span,
                ..blank.clone()
            })
        };
        let reason = if self.space.is_complete { self.undecided() } else { TOO_LARGE.into() };
        let failure = about(&never, "can never be reached").map(|it| Finding { verdict: Verdict::Fails, ..it });
        let unknown = about(&doubtful.borrow(), "can be reached").map(|finding| finding.unknown(&reason));
        let findings: Vec<Finding> = failure.into_iter().chain(unknown).collect();
        Ok(if findings.is_empty() { vec![blank] } else { findings })
    }
}
