//! Comparisons and diodes, which own the held values. Each changes in a transition, so no loop through one is algebraic.

use halfarrow_expr::HeldId;
use halfarrow_model::Test;

use super::one_ports::contact;
use super::{Inputs, Outputs, Shared, bond};
use crate::equivalent::{Letter, Message};
use crate::formula::Formula;
use crate::outlook::{Outlook, Trouble};
use crate::series::Series;

fn held_signal(held: HeldId, shared: &Shared) -> Message {
    Message::Signal(Series::steady(shared.held[held.index()]))
}

pub struct Diode {
    pub on: HeldId,
}

impl Diode {
    pub(super) fn output(&self, inputs: &Inputs, outputs: &mut Outputs, outlook: &mut Outlook, shared: &Shared) {
        outputs.update(0, outlook.offer(Some(contact(shared.held[self.on.index()] != 0.0)), bond(inputs, 0)));
        outputs.update(1, held_signal(self.on, shared));
    }

    /// It conducts if the rest of the graph pushes forwards, be that with an effort or a flow. So a coil whose switch
    /// opens finds its way, although the two clash for an instant.
    pub(super) fn transition(&self, inputs: &Inputs, outlook: &mut Outlook, shared: &mut Shared) {
        let Some(rest) = bond(inputs, 0).map(|rest| rest.about(outlook.now)) else { return };
        let is_on = shared.held[self.on.index()] != 0.0;
        let own = contact(is_on);
        let push = own.meet(&rest, own.gives.dual());
        let is_idle_clash = push.is_none() && rest.value.is_zero() && rest.value.is_steady;
        let sign = outlook.sign(push.unwrap_or(if rest.gives == Letter::Flow { -rest.value } else { rest.value }));
        if is_idle_clash || (sign.is_ne() && sign.is_gt() != is_on) {
            shared.hold(self.on, f64::from(!is_on), outlook);
        }
    }
}

pub struct Threshold<'a> {
    held: HeldId,
    test: Test,
    argument: Formula<'a>,
    active: Formula<'a>,
    /// The argument as it was last seen.
    before: Option<Series>,
}

impl<'a> Threshold<'a> {
    pub fn new(held: HeldId, test: Test, argument: Formula<'a>, active: Formula<'a>) -> Self {
        Self { held, test, argument, active, before: None }
    }

    pub(super) fn output(&self, outputs: &mut Outputs, shared: &Shared) {
        outputs.update(0, held_signal(self.held, shared));
    }

    pub(super) fn transition(&mut self, inputs: &Inputs, outlook: &mut Outlook, shared: &mut Shared) {
        let (now, held, before) = (outlook.now, shared.held[self.held.index()], self.before.take());
        let Some(arguments) = shared.arguments(inputs, 0, now) else { return outlook.fail(Trouble::Unresolved) };
        if self.active.evaluate(arguments, outlook).is_zero() {
            return;
        }
        let argument = self.argument.evaluate(arguments, outlook);
        if !argument.is_finite() {
            return outlook.fail(Trouble::Undefined);
        } else if self.test == Test::Zero && !argument.is_steady {
            return outlook.fail(Trouble::Equality);
        }
        self.before = Some(argument);
        let verdict = self.verdict(argument, outlook);
        if verdict == held {
            return;
        }
        // A quantised value that is set back over the threshold, and heads for it again, has crossed only once.
        let [value, slope, ..] = argument.terms_at(now);
        let is_set_back = slope * (held - verdict) > 0.0
            && shared.last_event < now
            && before.is_some_and(|before| self.verdict(before, &mut outlook.clone()) == held);
        match before.filter(|_| is_set_back) {
            Some(before) => outlook.wake_in(2.0 * ((before.at(now) - value) / slope).abs()),
            None => shared.hold(self.held, verdict, outlook),
        }
    }

    fn verdict(&self, argument: Series, outlook: &mut Outlook) -> f64 {
        match self.test {
            Test::Floor => outlook.floor(argument),
            Test::NotNegative => f64::from(outlook.sign(argument).is_ge()),
            Test::Zero => f64::from(argument.is_zero()),
            _ => f64::from(outlook.sign(argument).is_gt()),
        }
    }
}
