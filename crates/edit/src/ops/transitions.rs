//! Adds, changes and removes the transitions of a chart. On the canvas each alternative of a branch is one.

use halfarrow_syntax::Span;
use halfarrow_syntax::ast::{Alternative, Branching, ExprKind, Transition};
use rustc_hash::FxHashSet;

use super::Editor;
use crate::read::Chart;
use crate::text::{Patch, fragment, holds, span};
use crate::{Fallible, Range, by_hand};

const MISSING: &str = "there is no such transition in this chart";

impl Editor<'_> {
    pub(super) fn add_transition(&mut self, from: &[String], to: &[String], condition: &str) -> Fallible {
        self.change_chart(|body, chart, patch| {
            let text = [&list(chart, from)?, body.document.arrow(), &list(chart, to)?, &guard(condition)?].concat();
            insert_transitions(chart, patch, &[text]);
            Ok(())
        })
    }

    pub(super) fn set_transition(
        &mut self,
        range: Range,
        [from, to]: [Option<&[String]>; 2],
        condition: Option<&str>,
    ) -> Fallible {
        let place = self.history.follow(range).ok_or(MISSING)?;
        self.change_chart(|body, chart, patch| {
            let (document, (transition, way)) = (body.document, find(chart, place)?);
            let sources = extent(transition.from.iter().map(|from| from.span));
            let targets = extent(way.to.iter().map(|to| to.span));
            let changed = |old: Span, steps: Option<&[String]>| -> Fallible<Option<String>> {
                let new = steps.map(|steps| list(chart, steps)).transpose()?;
                Ok(new.filter(|new| new.replace(' ', "") != document.compact(old)))
            };
            if let Some(new) = changed(sources, from)? {
                if transition.alternatives.len() > 1 {
                    return Err(by_hand(format!("this is one of the branches from `{}`", &document[sources])));
                } else if !transition.from.iter().all(|from| matches!(from.kind, ExprKind::Path(_))) {
                    return Err(by_hand(format!("this transition starts from the formula `{}`", &document[sources])));
                }
                patch.replace(sources, new);
            }
            if let Some(new) = changed(targets, to)? {
                patch.replace(targets, new);
            }
            let has_later = transition.branching == Branching::First && transition.alternatives.last() != Some(way);
            match (condition.map(str::trim), &way.condition) {
                (None, _) => {}
                (Some(""), _) if has_later => {
                    return Err("this branch needs a condition, or those after it would never be taken".into());
                }
                (Some(""), Some(old)) => patch.delete(span(targets.end, old.span.end)),
                (Some(new), Some(old)) => patch.replace(old.span, fragment::expression(new)?),
                (Some(new), None) => patch.insert(targets.end, guard(new)?),
            }
            Ok(())
        })
    }

    pub(super) fn remove_transitions(&mut self, ranges: &[Range]) -> Fallible {
        if ranges.is_empty() {
            return Ok(());
        }
        let places =
            ranges.iter().map(|&range| self.history.follow(range)).collect::<Option<Vec<_>>>().ok_or(MISSING)?;
        self.change_chart(|_, chart, patch| {
            let gone = places.iter().map(|&place| Ok(find(chart, place)?.1.span)).collect::<Fallible<Vec<_>>>()?;
            for transition in &chart.sequence.transitions {
                let ways = transition.alternatives.iter().map(|way| way.span);
                if ways.clone().all(|way| gone.contains(&way)) {
                    patch.remove_statement(transition.span);
                } else {
                    ways.filter(|way| gone.contains(way)).for_each(|way| patch.remove_statement(way));
                }
            }
            Ok(())
        })
    }
}

pub fn insert_transitions(chart: &Chart, patch: &mut Patch, transitions: &[String]) {
    let last = chart.sequence.transitions.last().map(|transition| transition.span);
    let last = last.or(chart.sequence.steps.last().map(|step| step.name.span));
    patch.insert_statements(chart.block, last.map_or(0, |last| chart.block.count_to(last.start)), transitions);
}

/// Takes steps out of the transitions. One goes when it has no step left to come from, or none to go to.
pub fn unlink(chart: &Chart, patch: &mut Patch, steps: &FxHashSet<Span>) {
    for transition in &chart.sequence.transitions {
        let from_goes =
            |item: usize| matches!(&transition.from[item].kind, ExprKind::Path(path) if steps.contains(&path.span));
        let leads_nowhere = |way: &Alternative| way.to.iter().all(|to| steps.contains(&to.span));
        let from: Vec<_> = transition.from.iter().map(|from| from.span).collect();
        if transition.alternatives.iter().all(leads_nowhere) || !patch.remove_items(&from, from_goes) {
            patch.remove_statement(transition.span);
            continue;
        }
        for way in &transition.alternatives {
            let to: Vec<_> = way.to.iter().map(|to| to.span).collect();
            patch.remove_from_statement(&to, |item| steps.contains(&to[item]));
        }
    }
}

/// The place is that of an alternative, or of a whole transition that has just one.
fn find<'a>(chart: &Chart<'a>, place: Span) -> Fallible<(&'a Transition, &'a Alternative)> {
    let transition = chart.sequence.transitions.iter().find(|it| holds(it.span, place)).ok_or(MISSING)?;
    match &transition.alternatives[..] {
        [only] => Ok((transition, only)),
        ways => Ok((transition, ways.iter().find(|way| holds(way.span, place)).ok_or(MISSING)?)),
    }
}

fn extent(spans: impl Iterator<Item = Span>) -> Span {
    spans.reduce(Span::to).unwrap_or(Span::NONE)
}

fn list(chart: &Chart, steps: &[String]) -> Fallible<String> {
    for (index, step) in steps.iter().enumerate() {
        chart.step(step)?;
        if steps[..index].contains(step) {
            return Err(format!("`{step}` stands twice on one side of this transition"));
        }
    }
    match steps {
        [] => Err("a transition needs a step on each side".into()),
        _ => Ok(steps.join(chart.document.comma())),
    }
}

fn guard(condition: &str) -> Fallible<String> {
    Ok(if condition.trim().is_empty() { String::new() } else { format!(" when {}", fragment::expression(condition)?) })
}
