//! Lowers controlled junctions, `Switch` and `Diode`.

use std::sync::Arc;

use halfarrow_expr::{ExprId, HeldId};
use halfarrow_syntax::Span;

use super::{Fallible, Flattener, Scope};
use crate::template::{self, CONTROLS, Expr};
use crate::variables::Attribute;
use crate::{Control, NameId, NodeId, Quantity, Switch, Test};

impl<'a> Flattener<'a> {
    /// Gives it its state, which may be read before the switch is defined.
    pub(super) fn declare_switch(&mut self, node: NodeId, name: NameId, span: Span) {
        let on = self.add_held(Test::Positive, ExprId::ZERO, name, span);
        self.flat.switches.push(Switch { node, on, control: Control::Condition, is_read: false });
        self.flat.switch_texts.push(Default::default());
    }

    /// A diode has no `written` control.
    pub(super) fn define_switch(
        &mut self,
        node: NodeId,
        written: Option<&'a template::Control>,
        scope: &Scope<'a>,
    ) -> Fallible {
        let place = self.flat.switches.partition_point(|switch| switch.node < node);
        let on = self.flat.switches[place].on;
        let (control, test, argument) = match written {
            Some(written) => {
                self.flat.switch_texts[place] = self.control_texts(written, scope);
                self.controlled(on, written, scope)?
            }
            None => {
                let [flow, effort] =
                    [Quantity::Flow, Quantity::Effort].map(|its| self.flat.attribute(node, Attribute::Quantity(its)));
                let on = self.flat.exprs.held(on);
                (Control::Diode, Test::Conducts, self.flat.exprs.select(on, flow, effort))
            }
        };
        self.flat.switches[place].control = control;
        let relation = &mut self.flat.relations[on.index()];
        (relation.test, relation.argument) = (test, argument);
        Ok(())
    }

    /// Setting `on` replaces a memory.
    fn controlled(
        &mut self,
        on: HeldId,
        written: &'a template::Control,
        scope: &Scope<'a>,
    ) -> Fallible<(Control, Test, ExprId)> {
        if let Some((condition, scope)) = self.control_argument(written, 0, scope) {
            return Ok((Control::Condition, Test::Positive, self.condition(condition, &scope)?));
        }
        // A guard is watched only in the state that it ends, so the other one causes no events.
        let is_on = self.flag(on);
        let mut guard = |place: usize, state: bool| match self.control_argument(written, place, scope) {
            Some((guard, scope)) => {
                let watched = self.branch(is_on, state, &scope);
                self.condition(guard, &watched)
            }
            None => Ok(ExprId::ZERO),
        };
        let control = Control::Memory { on_when: guard(1, false)?, off_when: guard(2, true)? };
        let start = match self.control_argument(written, 3, scope) {
            Some((initially, scope)) => {
                let value = self.constant(initially, "`initially`", &scope)?;
                let truth = self.truth(value);
                self.expr(truth)
            }
            None => ExprId::ONE,
        };
        Ok((control, Test::Memory, start))
    }

    fn control_texts(&mut self, written: &'a template::Control, scope: &Scope<'a>) -> [Arc<str>; 2] {
        let mut text = |place: usize| {
            let (argument, _) = self.control_argument(written, place, scope)?;
            self.resolved.texts.get(&argument.span).cloned()
        };
        match text(0) {
            Some(condition) => [condition.clone(), condition],
            None => [text(2).unwrap_or_default(), text(1).unwrap_or_default()],
        }
    }

    /// One of [`CONTROLS`] as it is set or written, and the scope that it stands in.
    fn control_argument(
        &mut self,
        written: &'a template::Control,
        place: usize,
        scope: &Scope<'a>,
    ) -> Option<(&'a Expr, Scope<'a>)> {
        self.set_or_written(CONTROLS[place], written[place].as_ref(), scope)
    }
}
