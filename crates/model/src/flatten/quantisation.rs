//! Evaluates and checks an element's `quantum`, `hysteresis`, `order` and `levels`.

use halfarrow_syntax::{Diagnostic, Span};

use super::{Fallible, Flattener, Scope, Stop};
use crate::template::{Element, ElementKind, Expr, QUANTISING};
use crate::{NodeId, Quantisation, Quantity};

impl<'a> Flattener<'a> {
    pub(super) fn quantise(&mut self, node: NodeId, element: &'a Element, scope: &Scope<'a>) -> Fallible {
        if element.quantising.is_none() && !self.overrides_arguments() {
            return Ok(());
        }
        let written = |place: usize| element.quantising.as_ref().map_or(&[][..], |all| &all[place]);
        let by_effort = matches!(element.kind, ElementKind::Capacitor | ElementKind::EffortSource);
        let measure = (node, if by_effort { Quantity::Effort } else { Quantity::Flow });
        let mut given = [None; 3];
        for (place, &name) in element.kind.quantising().iter().enumerate().take(given.len()) {
            let Some((expr, scope)) = self.set_or_written(name, written(place).first(), scope) else { continue };
            let is_order = name == "order";
            let value = self.quantising_number(name, expr, (!is_order).then_some(measure), &scope)?;
            if is_order && ![1.0, 2.0, 3.0, 4.0].contains(&value) {
                return Err(self.misquantised(
                    name,
                    &format!("must be 1, 2, 3 or 4, but is {value}"),
                    expr.span,
                    &scope,
                ));
            } else if value <= 0.0 {
                return Err(self.misquantised(name, &format!("must be positive, but is {value}"), expr.span, &scope));
            }
            given[place] = Some((value, expr.span));
        }
        let levels = self.levels(written(3), measure, scope)?;
        let [quantum, hysteresis, order] = given;
        if let Some((_, span)) = quantum.filter(|_| !levels.is_empty()) {
            return Err(self.misquantised(
                QUANTISING[0],
                "cannot stand beside `levels`, which replace it",
                span,
                scope,
            ));
        }
        let has_stairs = hysteresis.is_some() || !levels.is_empty();
        if let Some((_, span)) = order.filter(|&(order, _)| has_stairs && order > 1.0) {
            return Err(self.misquantised(QUANTISING[2], "must be 1 beside `hysteresis` or `levels`", span, scope));
        }
        let [quantum, hysteresis, order] = given.map(|it| it.map(|(value, _)| value));
        let order = if has_stairs { Some(1) } else { order.map(|order| order as usize) };
        if quantum.is_some() || order.is_some() {
            self.flat.quantisations.push(Quantisation { node, quantum, hysteresis, order, levels });
        }
        Ok(())
    }

    fn levels(&mut self, written: &'a [Expr], measure: (NodeId, Quantity), scope: &Scope<'a>) -> Fallible<Vec<f64>> {
        let mut levels: Vec<f64> = Vec::with_capacity(written.len());
        for expr in written {
            let level = self.quantising_number("levels", expr, Some(measure), scope)?;
            if let Some(before) = levels.last().filter(|&&before| before >= level) {
                let fault = format!("must rise strictly, but {level} follows {before}");
                return Err(self.misquantised("levels", &fault, expr.span, scope));
            }
            levels.push(level);
        }
        match written {
            [only] => Err(self.misquantised("levels", "must be at least two", only.span, scope)),
            _ => Ok(levels),
        }
    }

    /// A constant in the unit of `measure`.
    fn quantising_number(
        &mut self,
        name: &str,
        expr: &'a Expr,
        measure: Option<(NodeId, Quantity)>,
        scope: &Scope<'a>,
    ) -> Fallible<f64> {
        let value = self.constant(expr, &format!("`{name}`"), scope)?;
        if let Some((node, quantity)) = measure {
            let unit = self.unit_of(node, quantity, expr.span, scope);
            self.units.same(unit, value.unit, scope.site("what is quantised and its steps", expr.span));
        }
        let number = self.commit_to(value).filter(|number| number.is_finite());
        number.ok_or_else(|| self.misquantised(name, "must be finite", expr.span, scope))
    }

    fn misquantised(&mut self, name: &str, fault: &str, span: Span, scope: &Scope<'a>) -> Stop {
        self.error(span, |this| {
            Diagnostic::error(format!("the `{name}` of `{}` {fault}", this.path(scope.owner))).label(span, "given here")
        })
    }
}
