//! The scene of a chart, a macro-step or an enclosing step. It is read from the text, so that wrong parts show too.

mod places;

use halfarrow_diagram::chart as diagram;
use halfarrow_model::NameId;
use halfarrow_syntax::ast::{self, Branching};
use halfarrow_syntax::{Span, Symbol};
use rustc_hash::FxHashMap;

use crate::findings;
use crate::level::{Level, Source};
use crate::places::Kept;
use crate::properties::property;
use crate::protocol::{Finding, Property, Scene, Step, Transition};
use crate::structure::Structure;
use crate::written::{Declared, inside, paths, sequences};

const MOST_STEPS: usize = 500;
const MOST_TRANSITIONS: usize = 1_000;

struct Chart<'s, 'a> {
    source: &'s Source<'a>,
    level: &'s Level<'a>,
    /// The outermost one, whose fields all the steps are.
    name: NameId,
    written: &'a ast::Grafcet,
    is_generated: bool,
    /// For a step, the names of what reads it outside the chart.
    driven: FxHashMap<Symbol, Vec<&'a str>>,
}

pub fn scene<'a>(source: &Source<'a>, level: &Level<'a>, structure: &Structure, keep: &Kept) -> Scene {
    let drawn = Chart::new(source, level).map(|chart| chart.scene(structure, keep));
    Scene { is_chart: true, ..drawn.unwrap_or_default() }
}

impl<'s, 'a> Chart<'s, 'a> {
    fn new(source: &'s Source<'a>, level: &'s Level<'a>) -> Option<Self> {
        let flat = source.flat;
        let name = flat.names.ancestry(level.name).find(|&name| source.holder(name) == level.component)?;
        let (span, Declared::Chart(written)) = level.written.declaration(flat.declared_at(name)?)? else { return None };
        let mut driven = FxHashMap::<_, Vec<_>>::default();
        for mention in level.written.mentions(written.name.symbol) {
            if let ([_, step], Some(reader)) = (&mention.path.segments[..], mention.reader) {
                let (readers, reader) = (driven.entry(step.name.symbol).or_default(), source.text.at(reader.span));
                readers.extend((!readers.contains(&reader)).then_some(reader));
            }
        }
        let is_generated = flat.names.index(name).is_some() || level.written.is_in_loop(span);
        Some(Self { source, level, name, written, is_generated, driven })
    }

    /// A step that encloses several charts shows them side by side.
    fn open_sequences(&self) -> Vec<&'a ast::Sequence> {
        if self.level.name == self.name {
            return vec![&self.written.body];
        }
        let wanted = self.source.path_in(self.name, self.level.name);
        let is_wanted = |name: ast::Name| self.source.text.at(name.span) == wanted;
        let mut steps = sequences(&self.written.body).into_iter().flat_map(|sequence| &sequence.steps);
        let found = steps.find_map(|step| match step.nested.iter().find(|chart| is_wanted(chart.name)) {
            Some(chart) => Some(vec![&chart.body]),
            None => is_wanted(step.name).then(|| inside(step).collect()),
        });
        found.unwrap_or_default()
    }

    fn scene(&self, structure: &Structure, keep: &Kept) -> Scene {
        let (source, open) = (self.source, self.open_sequences());
        let (mut numbers, mut written) = (FxHashMap::<Symbol, usize>::default(), Vec::new());
        for step in open.iter().flat_map(|sequence| &sequence.steps).take(MOST_STEPS) {
            numbers.entry(step.name.symbol).or_insert_with(|| {
                written.push(step);
                written.len() - 1
            });
        }
        let mut steps: Vec<Step> = written.iter().map(|step| self.step(step)).collect();
        let all_links = || {
            open.iter().flat_map(|it| &it.transitions).flat_map(|it| it.alternatives.iter().map(move |way| (it, way)))
        };
        let links: Vec<_> =
            all_links().filter_map(|(it, way)| self.link(it, way, &numbers)).take(MOST_TRANSITIONS).collect();

        let mut sequence = diagram::Sequence::default();
        for step in &written {
            let mut drawn = diagram::Step::default();
            (drawn.is_initial, drawn.is_entry) = (step.marks.initial, step.marks.entry);
            sequence.steps.push(drawn);
        }
        sequence.transitions = links.iter().map(|(_, link)| link.clone()).collect();
        let pins = self.pins(&mut steps, keep);
        places::arrange(&sequence, &mut steps, &pins);

        let ids = |ends: &[usize]| Vec::from_iter(ends.iter().map(|&step| steps[step].id.clone()));
        let mut met = FxHashMap::<String, usize>::default();
        let transition = |(span, link): &(Span, diagram::Transition)| {
            let (from, to) = (ids(&link.from), ids(&link.to));
            let id = format!("{} -> {}", from.join(", "), to.join(", "));
            let number = *met.entry(id.clone()).and_modify(|count| *count += 1).or_insert(1);
            let id = if number > 1 { format!("{id} #{number}") } else { id };
            let (condition, range) = (link.condition.clone(), source.text.range(*span));
            Transition { id, from, to, condition, range, is_generated: self.is_generated }
        };
        let transitions: Vec<_> = links.iter().map(transition).collect();

        let spans = written.iter().map(|step| extent(step)).chain(links.iter().map(|(span, _)| *span));
        let ids = steps.iter().map(|step| &step.id).chain(transitions.iter().map(|transition| &transition.id));
        let mut findings = self.findings(structure, &spans.zip(ids).collect::<Vec<_>>(), steps.len());
        let all_steps: usize = open.iter().map(|sequence| sequence.steps.len()).sum();
        if all_steps > MOST_STEPS || all_links().count() > MOST_TRANSITIONS {
            let message = format!("Only the first {} steps and {} transitions are drawn", steps.len(), links.len());
            findings.insert(0, Finding { help: None, ..findings::too_large(message) });
        }
        let scope = self.level.scope(source).filter(|_| open.len() == 1);
        Scene { scope, steps, transitions, findings, ..Scene::default() }
    }

    fn step(&self, step: &ast::Step) -> Step {
        let (source, text) = (self.source, self.source.text);
        let path_of = |name: ast::Name| format!("{}.{}", source.flat.names.path(self.name), text.at(name.span));
        let is_initial = step.marks.initial || step.marks.entry;
        let (kind, inside) = match &step.nested[..] {
            _ if step.expansion.is_some() => ("macro", Some(step.name)),
            [] => (if is_initial { "initial" } else { "plain" }, None),
            [only] => ("enclosing", Some(only.name)),
            _ => ("enclosing", Some(step.name)),
        };
        let [on_entry, on_exit] = [&step.on_entry, &step.on_exit]
            .map(|actions| Vec::from_iter(actions.iter().map(|action| text.on_one_line(action.span))));
        let claim = |claim: &ast::Claim| text.on_one_line(claim.span).trim_start_matches("ensure").trim().to_owned();
        let ensured: Vec<String> = step.ensure.iter().map(claim).collect();
        let listed = |name, description, lines: &[String]| Property {
            text: (!lines.is_empty()).then(|| lines.join("; ")),
            ..property(source, name, description, None)
        };
        let least = step.arguments.first().map(|argument| &argument.value);
        let properties = vec![
            listed("on entry", "What is done when it becomes active", &on_entry),
            listed("on exit", "What is done when it is left", &on_exit),
            listed("ensure", "What must hold when it is left", &ensured),
            Property {
                unit: Some("s".into()),
                ..property(source, "min_time", "The least time that it stays active", least)
            },
        ];
        let driven = self.driven.get(&step.name.symbol).into_iter().flatten().map(|&name| name.to_owned());
        let stored = [("↑", on_entry), ("↓", on_exit)];
        let stored = stored.iter().flat_map(|(arrow, lines)| lines.iter().map(move |line| format!("{arrow} {line}")));
        Step {
            id: text.at(step.name.span).to_owned(),
            path: path_of(step.name),
            kind,
            is_initial,
            at: [0.0; 2],
            is_placed: false,
            range: text.range(step.name.span),
            is_generated: self.is_generated,
            actions: driven.chain(stored).collect(),
            properties,
            inside: inside.map(path_of),
        }
    }

    /// `None` unless it has a step on each side.
    fn link(
        &self,
        transition: &ast::Transition,
        way: &ast::Alternative,
        numbers: &FxHashMap<Symbol, usize>,
    ) -> Option<(Span, diagram::Transition)> {
        let steps = |names: Vec<ast::Name>| {
            let mut steps = Vec::new();
            for step in names.iter().filter_map(|name| numbers.get(&name.symbol)) {
                steps.extend((!steps.contains(step)).then_some(*step));
            }
            (!steps.is_empty()).then_some(steps)
        };
        let from = steps(paths(&transition.from).iter().map(|path| path.segments[0].name).collect())?;
        let condition = way.condition.as_ref().map(|it| self.source.text.on_one_line(it.span)).unwrap_or_default();
        let span = if transition.branching == Branching::None { transition.span } else { way.span };
        Some((span, diagram::Transition { from, to: steps(way.to.clone())?, condition, emits: Vec::new() }))
    }

    fn pins(&self, steps: &mut [Step], keep: &Kept) -> Vec<Option<[f64; 2]>> {
        let flat = self.source.flat;
        let positions = flat.positions(self.level.component);
        let placed: FxHashMap<_, _> = positions.iter().filter_map(|it| Some((it.name?, it.at))).collect();
        let pin = |step: &mut Step| {
            let at = flat.name_at(self.name, &step.id).and_then(|name| placed.get(&name));
            step.is_placed = at.is_some();
            at.or_else(|| keep.get(&step.id)).copied()
        };
        steps.iter_mut().map(pin).collect()
    }

    /// `parts` are the steps and then the transitions, which are marked as bonds are.
    fn findings(&self, structure: &Structure, parts: &[(Span, &String)], steps: usize) -> Vec<Finding> {
        let errors = self.source.sketch.errors.iter().chain(structure.errors());
        let marked = errors.filter_map(|error| {
            let is_labelled = |span: Span| error.labels.iter().any(|label| span.contains(label.span));
            let ids = |parts: &[(Span, &String)]| {
                Vec::from_iter(parts.iter().filter(|(span, _)| is_labelled(*span)).map(|(_, id)| (*id).clone()))
            };
            let (nodes, bonds) = (ids(&parts[..steps]), ids(&parts[steps..]));
            let is_of_chart = self.level.name == self.name && is_labelled(self.written.span);
            let is_here = is_of_chart || !nodes.is_empty() || !bonds.is_empty();
            is_here.then(|| Finding { nodes, bonds, ..findings::of_error(error) })
        });
        marked.collect()
    }
}

/// From a step's name to the last thing that it says.
fn extent(step: &ast::Step) -> Span {
    let inner = inside(step).flat_map(|it| it.steps.iter().map(extent).chain(it.transitions.iter().map(|it| it.span)));
    let actions = step.on_entry.iter().chain(&step.on_exit).map(|action| action.span);
    let own = step.arguments.iter().map(|it| it.value.span).chain(step.ensure.iter().map(|claim| claim.span));
    let end = own.chain(actions).chain(inner).map(|span| span.end).fold(step.name.span.end, u32::max);
    Span { start: step.name.span.start, end }
}
