//! Lowers Grafcet charts.

use halfarrow_expr::ExprId;
use halfarrow_syntax::Span;
use halfarrow_syntax::ast::Branching;

use super::lower::Value;
use super::{Fallible, Flattener, Scope, Stop, recover};
use crate::names::{InstanceId, Slot};
use crate::template::Expr;
use crate::template::chart as written;
use crate::units::Unit;
use crate::{Chart, Claim, Edge, Signal, Stated, Step, StepId, Test, Transition};

impl<'a> Flattener<'a> {
    /// Gives the steps and signals their memories, which may be read before the chart is defined.
    pub(super) fn declare_chart(&mut self, chart: &written::Chart, instance: InstanceId, span: Span) {
        let (first_chart, first_step) = (self.flat.charts.charts.len(), self.flat.charts.steps.len());
        self.flat.charts.charts.push(Chart { name: self.origins[instance.index()].name, span, enclosure: None });
        for &(written::Member { field, span }, enclosure) in &chart.nested {
            let name = self.flat.names.field(instance, field);
            self.flat.names.set(name, Slot::NestedChart);
            self.flat.charts.charts.push(Chart { name, span, enclosure: Some(StepId::new(first_step + enclosure)) });
        }
        for &written::Member { field, span } in &chart.signals {
            let name = self.flat.names.field(instance, field);
            self.flat.names.set(name, Slot::Signal(self.flat.charts.signals.len() as u32));
            let present = self.add_held(Test::Memory, ExprId::ZERO, name, span);
            self.flat.charts.signals.push(Signal { name, span, present });
        }
        for step in &chart.steps {
            let (name, span) = (self.flat.names.field(instance, step.member.field), step.member.span);
            // A sketch may have a name twice.
            if self.flat.names.slot(name) == Slot::Empty {
                self.flat.names.set(name, Slot::Step(StepId::new(self.flat.charts.steps.len())));
            }
            let [active, since] = [(); 2].map(|()| self.add_held(Test::Memory, ExprId::ZERO, name, span));
            self.flat.charts.steps.push(Step {
                name,
                span,
                chart: first_chart + step.chart,
                is_initial: step.is_initial,
                within: step.within.map(|holder| StepId::new(first_step + holder)),
                is_entry: step.marks.entry,
                is_exit: step.marks.exit,
                min_time: Default::default(),
                active,
                since,
                may_leave: ExprId::ONE,
                on_entry: Vec::new(),
                on_exit: Vec::new(),
                postconditions: Vec::new(),
            });
        }
        for step in &chart.steps {
            let activity = self.any_active(step.stands_for.clone().map(|inner| StepId::new(first_step + inner)));
            let activity = self.expr(activity);
            self.flat.activities.push(activity);
        }
    }

    fn any_active(&mut self, steps: impl Iterator<Item = StepId>) -> Value {
        let any = steps.fold(None, |any, step| {
            let active = self.flag(self.flat.charts.steps[step.index()].active);
            Some(any.map_or(active, |any| self.select(any, Value::number(1.0), active)))
        });
        any.unwrap_or(Value::number(0.0)).boolean()
    }

    /// Of two values that are 0 or 1.
    fn both(&mut self, first: Value, second: Value) -> Value {
        if second.literal() == Some(1.0) { first } else { self.select(first, second, Value::number(0.0)).boolean() }
    }

    pub(super) fn define_chart(&mut self, chart: &'a written::Chart, scope: &Scope<'a>) -> Fallible {
        let slot = |member: written::Member| self.flat.names.slot(self.flat.names.field(scope.chart, member.field));
        let Some(Slot::Step(first_step)) = chart.steps.first().map(|step| slot(step.member)) else {
            return Err(Stop::Failed);
        };
        let first_signal = match chart.signals.first().copied().map(slot) {
            Some(Slot::Signal(first)) => first as usize,
            _ => 0,
        };
        for (offset, step) in chart.steps.iter().enumerate() {
            recover(self.define_step(StepId::new(first_step.index() + offset), step, scope))?;
        }
        for transition in &chart.transitions {
            recover(self.define_transition(transition, first_step, first_signal, scope))?;
        }
        chart.properties.iter().try_for_each(|property| recover(self.define_property(property, scope)))
    }

    fn define_step(&mut self, id: StepId, written: &'a written::Step, scope: &Scope<'a>) -> Fallible {
        let scope = &Scope { owner: self.flat.charts.steps[id.index()].name, ..*scope };
        let may_leave = match self.set_or_written("min_time", written.min_time.as_ref(), scope) {
            Some((least, scope)) => {
                let text = self.resolved.texts.get(&least.span).cloned();
                self.flat.charts.steps[id.index()].min_time = text.unwrap_or_default();
                self.may_leave(id, least, &scope)?
            }
            None => ExprId::ONE,
        };
        let (on_entry, on_exit) = (self.actions(&written.on_entry, scope)?, self.actions(&written.on_exit, scope)?);
        let postconditions =
            written.postconditions.iter().map(|claim| self.claim(claim, &Scope { once: true, ..*scope }));
        let postconditions = postconditions.collect::<Fallible<_>>()?;
        let step = &mut self.flat.charts.steps[id.index()];
        (step.may_leave, step.on_entry, step.on_exit, step.postconditions) =
            (may_leave, on_entry, on_exit, postconditions);
        Ok(())
    }

    fn may_leave(&mut self, step: StepId, min_time: &'a Expr, scope: &Scope<'a>) -> Fallible<ExprId> {
        let scope = &Scope { active: self.flat.activities[step.index()], ..*scope };
        let least = self.lower(min_time, scope)?;
        self.require(least, |least| least >= 0.0, "a `min_time` must not be negative", min_time)?;
        self.units.duration(least.unit, scope.site("a `min_time` and of time", min_time.span));
        if least.literal() == Some(0.0) {
            return Ok(ExprId::ONE);
        }
        let elapsed = Value::varying(self.flat.step_time(step), Unit::TIME);
        let has_passed = self.test(Test::NotNegative, elapsed, least, min_time.span, scope);
        Ok(self.expr(has_passed))
    }

    fn define_transition(
        &mut self,
        written: &'a written::Transition,
        first_step: StepId,
        first_signal: usize,
        scope: &Scope<'a>,
    ) -> Fallible {
        let steps =
            |steps: &[usize]| steps.iter().map(|step| StepId::new(first_step.index() + step)).collect::<Vec<_>>();
        let from = steps(&written.from);
        let first = from.first().ok_or(Stop::Failed)?;
        let scope = &Scope { owner: self.flat.charts.steps[first.index()].name, ..*scope };
        // A join such as `not a` must not fire with nothing to leave.
        let mut enabled =
            if written.is_plain { Value::number(1.0).boolean() } else { self.any_active(from.iter().copied()) };
        for term in &written.join {
            let term = self.truth_of(term, scope)?;
            enabled = self.both(enabled, term);
        }
        // An idle transition's comparisons cause no events.
        let watched = self.branch(enabled, true, scope);
        let inclusive_branch = (written.branching == Branching::Each).then_some(self.flat.charts.transitions.len());
        let mut is_open = Value::number(1.0).boolean();
        for alternative in &written.alternatives {
            let holds = match &alternative.condition.value {
                Some(condition) => self.awaited(condition, &watched)?,
                None => Value::number(1.0).boolean(),
            };
            let condition = self.both(is_open, holds);
            if written.branching == Branching::First {
                let fails = self.negation(holds);
                is_open = self.both(is_open, fails);
            }
            let transition = Transition {
                span: alternative.span,
                from: from.clone(),
                enabled: self.expr(enabled),
                join: written.join_text.clone(),
                to: steps(&alternative.to),
                condition: Stated { value: self.expr(condition), text: alternative.condition.text.clone() },
                emits: alternative.emits.iter().map(|signal| first_signal + signal).collect(),
                inclusive_branch,
            };
            self.flat.charts.transitions.push(transition);
            self.check_growth(alternative.span)?;
        }
        Ok(())
    }

    pub(super) fn edge(&mut self, condition: Value, is_rising: bool, span: Span, scope: &Scope) -> Value {
        let (now, last) = (self.truth(condition), self.add_held(Test::Memory, ExprId::ZERO, scope.owner, span));
        let condition = self.expr(now);
        self.flat.charts.edges.push(Edge { condition, last });
        let before = self.flag(last);
        let (high, low) = if is_rising { (now, before) } else { (before, now) };
        let is_low = self.negation(low);
        self.both(high, is_low)
    }

    pub(super) fn define_property(&mut self, property: &'a written::Property, scope: &Scope<'a>) -> Fallible {
        let claim = self.claim(&property.claim, scope)?;
        let charts = &mut self.flat.charts;
        (if property.is_assumed { &mut charts.assumptions } else { &mut charts.invariants }).push(claim);
        self.check_growth(property.claim.span)
    }

    fn claim(&mut self, claim: &'a written::Claim, scope: &Scope<'a>) -> Fallible<Claim> {
        let truth = self.truth_of(&claim.holds.value, scope)?;
        let holds = Stated { value: self.expr(truth), text: claim.holds.text.clone() };
        Ok(Claim { holds, message: claim.message.clone(), owner: scope.owner, span: claim.span })
    }
}
