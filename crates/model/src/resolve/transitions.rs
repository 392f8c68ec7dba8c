//! Resolves the transitions of a chart: the steps that they link, their joins, and their branches.

use halfarrow_syntax::ast::{self, Branching, ExprKind, Role};
use halfarrow_syntax::{Diagnostic, Span};

use super::charts::Outline;
use super::{Resolver, Scope};
use crate::Stated;
use crate::suggest::did_you_mean;
use crate::template::chart::{Alternative, Transition};

/// Where a transition stands.
#[derive(Clone, Copy)]
struct Place<'o, 'a> {
    outline: &'o Outline<'a>,
    sequence: usize,
}

impl Resolver<'_> {
    /// In the order of the source.
    pub(super) fn transitions(&mut self, outline: &Outline, scope: &mut Scope) -> Vec<Transition> {
        let mut written: Vec<_> = (outline.sequences.iter().enumerate())
            .flat_map(|(sequence, (_, inside))| inside.transitions.iter().map(move |transition| (transition, sequence)))
            .collect();
        written.sort_by_key(|(transition, _)| transition.span);
        (written.into_iter())
            .map(|(transition, sequence)| self.transition(transition, Place { outline, sequence }, scope))
            .collect()
    }

    fn transition(&mut self, written: &ast::Transition, place: Place, scope: &mut Scope) -> Transition {
        let (mut from, mut join, mut is_plain) = (Vec::new(), Vec::new(), true);
        for mut term in written.from.iter().cloned() {
            let (steps_before, errors_before) = (from.len(), self.errors);
            is_plain &= matches!(term.kind, ExprKind::Path(_));
            self.join_term(&mut term, &mut from, place, scope);
            if from.len() == steps_before && self.errors == errors_before {
                self.error(term.span, |_| not_a_step(term.span));
            }
            if self.errors == errors_before {
                join.push(self.expr(&term, scope));
            }
        }
        let (mut alternatives, mut excluded) = (Vec::new(), Vec::new());
        for alternative in &written.alternatives {
            let span = if written.branching == Branching::None { written.span } else { alternative.span };
            let to = alternative.to.iter().filter_map(|&name| self.linked_step(name, place));
            let to = distinct(to.flat_map(|step| place.outline.entered_with(step)).collect());
            let emits = distinct(alternative.emits.iter().filter_map(|&name| self.signal(name, place)).collect());
            scope.takes_edges = true;
            let value = alternative.condition.as_ref().map(|condition| self.expr(condition, scope));
            scope.takes_edges = false;
            let own = alternative.condition.as_ref().map(|condition| {
                let is_loose = matches!(condition.kind, ExprKind::Or(_) | ExprKind::If { .. });
                self.spelled(condition, is_loose && !excluded.is_empty())
            });
            let text = excluded.iter().cloned().chain(own).collect::<Vec<_>>().join(" and ").into();
            alternatives.push(Alternative { to, condition: Stated { value, text }, emits, span });
            if let (Branching::First, Some(condition)) = (written.branching, &alternative.condition) {
                let is_simple = matches!(condition.kind, ExprKind::Path(_) | ExprKind::Call { .. });
                excluded.push(format!("not {}", self.spelled(condition, !is_simple)));
            }
        }
        let terms = written.from.iter().filter(|_| !is_plain).map(|term| self.spelled(term, false));
        let join_text = terms.collect::<Vec<_>>().join(", ").into();
        Transition { from: distinct(from), join, is_plain, join_text, branching: written.branching, alternatives }
    }

    fn spelled(&self, condition: &ast::Expr, in_parentheses: bool) -> String {
        let text = self.stated((), condition.span).text;
        if in_parentheses { format!("({text})") } else { text.to_string() }
    }

    /// Lists the steps in what stands before an arrow, and puts each macro-step's exit step in its place.
    fn join_term(&mut self, term: &mut ast::Expr, from: &mut Vec<usize>, place: Place, scope: &Scope) {
        let operands: Vec<&mut ast::Expr> = match &mut term.kind {
            ExprKind::Path(path) => return self.join_path(path, from, place, scope),
            ExprKind::Number { .. } | ExprKind::Bool(_) | ExprKind::Text(_) => return,
            ExprKind::Call { arguments, .. } => arguments.iter_mut().map(|argument| &mut argument.value).collect(),
            ExprKind::Negate(inner) | ExprKind::Not(inner) => vec![inner],
            ExprKind::Power { base: left, exponent: right } | ExprKind::Compare { left, right, .. } => {
                vec![left, right]
            }
            ExprKind::Sum { first, rest } => {
                [&mut **first].into_iter().chain(rest.iter_mut().map(|(_, it)| it)).collect()
            }
            ExprKind::Product { first, rest } => {
                [&mut **first].into_iter().chain(rest.iter_mut().map(|(_, it)| it)).collect()
            }
            ExprKind::And(operands) | ExprKind::Or(operands) | ExprKind::List(operands) => {
                operands.iter_mut().collect()
            }
            ExprKind::If { branches, otherwise } => branches
                .iter_mut()
                .flat_map(|(condition, value)| [condition, value])
                .chain([&mut **otherwise])
                .collect(),
        };
        for operand in operands {
            self.join_term(operand, from, place, scope);
        }
    }

    fn join_path(&mut self, path: &mut ast::Path, from: &mut Vec<usize>, place: Place, scope: &Scope) {
        let (span, name, steps) = (path.span, path.segments[0].name, &place.outline.steps);
        if !place.outline.step_named.contains_key(&name.symbol) {
            let role = self.field(name, scope).map(|field| self.template(scope).fields[field as usize].role);
            if role == Some(Some(Role::Param)) || scope.locals.iter().any(|local| local.symbol == name.symbol) {
                return;
            }
            if role.is_some() || place.outline.signal_named.contains_key(&name.symbol) {
                return self.error(span, |_| not_a_step(span));
            }
        }
        if path.segments.len() > 1 || !path.segments[0].indices.is_empty() {
            return self.error(span, |_| not_a_step(span));
        }
        let Some(step) = self.linked_step(name, place) else { return };
        from.extend(std::iter::successors(Some(step), |&step| steps[step].exit));
        let last = steps[from[from.len() - 1]].written;
        path.segments[0].name.symbol = last.name.symbol;
        if last.expansion.is_some() {
            self.error(span, |this| {
                Diagnostic::error(format!("the macro-step `{}` has no exit step", this.text(last.name.symbol)))
                    .label(span, "this transition would wait for it")
                    .label(last.name.span, "declared here")
                    .help("mark the step that it ends with: `exit step name`")
            });
        }
    }

    /// A transition links only steps that stand in the same braces as itself.
    fn linked_step(&mut self, name: ast::Name, Place { outline, sequence }: Place) -> Option<usize> {
        let found = outline.step_named.get(&name.symbol).copied();
        if found.is_some_and(|step| outline.steps[step].sequence == sequence) {
            return found;
        }
        self.error(name.span, |this| {
            let holder = |sequence: usize| this.text(outline.sequences[sequence].0.symbol);
            let (wrong, here) = (this.text(name.symbol), holder(sequence));
            let Some(step) = found.map(|step| &outline.steps[step]) else {
                let known = outline.sequences[sequence].1.steps.iter().map(|step| this.text(step.name.symbol));
                return Diagnostic::error(format!("`{here}` has no step `{wrong}`"))
                    .label(name.span, "unknown step")
                    .help(did_you_mean(wrong, known).unwrap_or_else(|| format!("declare it with `step {wrong}`")));
            };
            let there = holder(step.sequence);
            Diagnostic::error(format!("a transition in `{here}` cannot link `{wrong}`, which is a step of `{there}`"))
                .label(name.span, "linked here")
                .label(step.written.name.span, "declared here")
                .help(format!("link the step that holds the other, or only read it: `when {wrong}`"))
        });
        None
    }

    fn signal(&mut self, name: ast::Name, Place { outline, .. }: Place) -> Option<usize> {
        let found = outline.signal_named.get(&name.symbol).copied();
        if found.is_none() {
            self.error(name.span, |this| {
                let wrong = this.text(name.symbol);
                let near = did_you_mean(wrong, outline.signal_named.keys().map(|&known| this.text(known)));
                Diagnostic::error(format!("this chart has no signal `{wrong}`"))
                    .label(name.span, "emitted here")
                    .help(near.unwrap_or_else(|| format!("declare it in the chart with `signal {wrong}`")))
            });
        }
        found
    }
}

fn not_a_step(span: Span) -> Diagnostic {
    Diagnostic::error("only steps of this chart can stand before a transition's arrow")
        .label(span, "not a step")
        .help("put any other condition after `when`")
}

fn distinct(mut numbers: Vec<usize>) -> Vec<usize> {
    numbers.sort_unstable();
    numbers.dedup();
    numbers
}
