//! The steps and transitions in one pair of braces: those of a chart, a nested chart or a macro-step.

use halfarrow_syntax::Span;
use halfarrow_syntax::ast::{Grafcet, Name, Sequence, Step};

use super::{Body, Target, What};
use crate::Fallible;
use crate::text::{Block, Document};

pub struct Chart<'a> {
    pub document: &'a Document,
    body: usize,
    /// The outermost chart, whose names all that is inside it shares.
    root: &'a Grafcet,
    pub sequence: &'a Sequence,
    pub block: &'a Block,
    pub is_macro: bool,
}

impl<'a> Chart<'a> {
    /// For a change of what the chart says.
    pub fn written(body: &Body<'a>, path: &str) -> Fallible<Self> {
        body.find_one(Self::outermost(path))?;
        Self::at(body, path)
    }

    /// The path is the outermost chart's id, and ends with the name of any macro-step or nested chart in it.
    pub fn at(body: &Body<'a>, path: &str) -> Fallible<Self> {
        let (document, missing) = (body.document, || format!("there is no chart `{path}` here"));
        let What::Chart(root) = body.find(Self::outermost(path))?[0].what else { return Err(missing()) };
        let (holder, sequence, is_macro) = match path.rsplit_once('.') {
            None => (root.name, &root.body, false),
            Some((_, name)) => inside(document, &root.body, name).ok_or_else(missing)?,
        };
        let block = document.block_after(holder.span.end);
        Ok(Self { document, body: body.number, root, sequence, block, is_macro })
    }

    pub fn outermost(path: &str) -> &str {
        path.split_once('.').map_or(path, |(outermost, _)| outermost)
    }

    pub fn step(&self, name: &str) -> Fallible<&'a Step> {
        let found = self.sequence.steps.iter().find(|step| self.document[step.name] == *name);
        found.ok_or_else(|| format!("there is no step `{name}` here"))
    }

    /// All that is written about a step, without the keywords before it.
    pub fn span_of(&self, step: &Step) -> Span {
        let items = self.document.items(self.document.statement_at(step.name.span.start));
        items.into_iter().find(|item| item.start == step.name.span.start).unwrap_or(step.name.span)
    }

    pub fn has(&self, name: &str) -> bool {
        members(&self.root.body).iter().any(|&member| self.document[member] == *name)
    }

    pub fn target(&self, member: Name) -> Target<'a> {
        Target { body: self.body, chart: Some(&self.document[self.root.name]), name: &self.document[member] }
    }
}

/// The names of its steps, signals and nested charts, however deep they stand.
pub fn members(sequence: &Sequence) -> Vec<Name> {
    sequence.signals.iter().map(|signal| signal.name).chain(sequence.steps.iter().flat_map(members_of_step)).collect()
}

/// The step's own name, and those declared inside it.
pub fn members_of_step(step: &Step) -> Vec<Name> {
    let mut names = vec![step.name];
    names.extend(step.expansion.iter().flat_map(members));
    for chart in &step.nested {
        names.push(chart.name);
        names.extend(members(&chart.body));
    }
    names
}

/// A step that encloses charts stands for the first of them.
fn inside<'a>(document: &Document, sequence: &'a Sequence, name: &str) -> Option<(Name, &'a Sequence, bool)> {
    sequence.steps.iter().find_map(|step| {
        let expansion = step.expansion.iter().map(|expansion| (step.name, expansion, true));
        let mut insides = expansion.chain(step.nested.iter().map(|chart| (chart.name, &chart.body, false)));
        insides.find_map(|found| match document[step.name] == *name || document[found.0] == *name {
            true => Some(found),
            false => inside(document, found.1, name),
        })
    })
}
