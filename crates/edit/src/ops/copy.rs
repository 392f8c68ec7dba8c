//! Writes a selection as model text that stands alone. What it reads outside itself keeps its name.

use std::collections::BTreeMap;

use halfarrow_syntax::ast::{Alternative, Branching, Marks, Name, Transition};

use super::{layout, steps};
use crate::read::{Body, Chart, Mentions, Selection, members_of_step};
use crate::text::{Document, span};
use crate::{Fallible, Point, Scope};

pub fn copy(document: &Document, scope: &Scope, places: &BTreeMap<String, Point>) -> Fallible<String> {
    if places.is_empty() {
        return Err("nothing is selected".into());
    }
    let body = Body::named(document, scope.model.as_deref())?;
    let (text, mut entries) = match &scope.chart {
        Some(path) => of_chart(&body, path, places)?,
        None => of_body(&body, places)?,
    };
    entries.sort_by(|one, other| one.0.cmp(&other.0));
    let lines = entries.iter().map(|(path, at)| layout::line(document, path, *at)).collect::<Fallible<Vec<_>>>()?;
    Ok(format!("{text}\n\n{}\n", document.braced("layout", &lines)))
}

type Placed = (String, Vec<(String, Point)>);

fn of_body(body: &Body, places: &BTreeMap<String, Point>) -> Fallible<Placed> {
    let (document, selection) = (body.document, Selection::new(body, places.keys())?);
    let lines: Vec<_> = selection.statements(|part| document[part].to_owned()).into_iter().map(|it| it.1).collect();
    let of_steps =
        layout::entries(body).filter(|it| it.path.segments.len() > 1 && selection.paths.contains(&it.path.span));
    let entries = of_steps.map(|entry| (document.compact(entry.path.span), entry.at)).chain(places.clone());
    Ok((lines.join("\n"), entries.collect()))
}

/// Steps are copied in a chart of their own.
fn of_chart(body: &Body, path: &str, places: &BTreeMap<String, Point>) -> Fallible<Placed> {
    let (document, chart, name) = (body.document, Chart::written(body, path)?, Chart::outermost(path));
    places.keys().try_for_each(|name| chart.step(name).map(drop))?;
    let (mut lines, mut inner) = (Vec::new(), Vec::new());
    for step in chart.sequence.steps.iter().filter(|step| places.contains_key(&document[step.name])) {
        let marks = Marks { initial: step.marks.initial || step.marks.entry, ..Marks::default() };
        let text = document.dedent(&document[chart.span_of(step)], step.name.span.start);
        lines.push(format!("{} {text}", steps::keywords(marks, step.expansion.is_some())));
        inner.extend(members_of_step(step)[1..].iter().map(|&member| format!("{name}.{}", &document[member])));
    }
    let (mentions, is_selected) = (Mentions::of(document), |step: Name| places.contains_key(&document[step]));
    for transition in &chart.sequence.transitions {
        let sources = transition.from.iter().flat_map(|from| mentions.within(from.span));
        if sources.filter(|it| it.target.is_some_and(|it| it.chart.is_some())).all(|it| is_selected(it.name)) {
            lines.extend(branches(document, transition, |way| way.to.iter().all(|&to| is_selected(to))));
        }
    }
    let written = layout::entries(body).map(|entry| (document.compact(entry.path.span), entry.at));
    let given = places.iter().map(|(step, &at)| (format!("{name}.{step}"), at));
    let entries = written.filter(|(path, _)| inner.contains(path)).chain(given).collect();
    Ok((document.braced(&format!("grafcet {name}"), &lines), entries))
}

/// A transition with some of its alternatives, unless it has none of them.
fn branches(document: &Document, transition: &Transition, keeps: impl Fn(&Alternative) -> bool) -> Option<String> {
    let kept: Vec<_> = transition.alternatives.iter().filter(|way| keeps(way)).map(|way| &document[way.span]).collect();
    let from = &document[span(transition.span.start, transition.from.last()?.span.end)];
    let keyword = if transition.branching == Branching::First { "first" } else { "each" };
    let text = match &kept[..] {
        [] => return None,
        _ if kept.len() == transition.alternatives.len() => document[transition.span].to_owned(),
        [only] => [from, document.arrow(), only].concat(),
        _ => format!("{from}{}{keyword} {{ {} }}", document.arrow(), kept.join("; ")),
    };
    Some(document.dedent(&text, transition.span.start))
}
