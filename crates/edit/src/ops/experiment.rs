//! Changes the settings in `experiment`.

use halfarrow_syntax::ast::{Experiment, StatementKind};
use halfarrow_syntax::{Span, TokenKind as K};

use super::Editor;
use super::placement::{self, Section};
use crate::read::Body;
use crate::text::{Document, fragment};
use crate::{Fallible, Setting};

impl Editor<'_> {
    pub(super) fn experiment(&mut self, key: Setting, text: Option<&str>) -> Fallible {
        let value = text.map(|text| value_for(key, text)).transpose()?;
        let mut is_set = false;
        self.change(|body, patch| {
            for (statement, experiment) in experiments(body) {
                let mut values = written(body.document, experiment, key);
                if let Some(value) = value.as_ref().filter(|_| !is_set && !values.is_empty()) {
                    patch.replace(values.remove(0), value);
                    is_set = true;
                }
                let gone: Vec<_> = values.iter().map(|value| body.document.statement_at(value.start)).collect();
                if !patch.remove_from_block(body.document.block_after(statement.start), &gone) {
                    patch.remove_statement(statement);
                }
            }
            Ok(())
        })?;
        let Some(value) = value.filter(|_| !is_set) else { return Ok(()) };
        self.change(|body, patch| {
            let document = body.document;
            let line = [name_of(key), if key == Setting::Plot { " " } else { document.equals() }, &value].concat();
            match experiments(body).next() {
                Some((statement, experiment)) => {
                    let block = document.block_after(statement.start);
                    let after_settings = experiment.settings.last().map_or(0, |it| block.count_to(it.0.span.start));
                    let count = if key == Setting::Plot { block.statements.len() } else { after_settings };
                    patch.insert_statements(block, count, &[line]);
                }
                None => placement::insert(body, patch, Section::Experiment, &format!("experiment {{ {line} }}")),
            }
            Ok(())
        })
    }
}

fn name_of(key: Setting) -> &'static str {
    match key {
        Setting::Stop => "stop",
        Setting::Interval => "interval",
        Setting::Method => "method",
        Setting::Plot => "plot",
    }
}

/// A method may come with or without its quotes.
fn value_for(key: Setting, text: &str) -> Fallible<String> {
    Ok(match key {
        Setting::Plot => fragment::paths(text)?.to_owned(),
        Setting::Method if !text.starts_with('"') => fragment::quoted(text),
        _ => fragment::expression(text)?.to_owned(),
    })
}

fn experiments<'a>(body: &Body<'a>) -> impl Iterator<Item = (Span, &'a Experiment)> {
    body.statements.iter().filter_map(|statement| match &statement.kind {
        StatementKind::Experiment(experiment) => Some((statement.span, experiment)),
        _ => None,
    })
}

/// The values of the statements that have this key.
fn written(document: &Document, experiment: &Experiment, key: Setting) -> Vec<Span> {
    if key == Setting::Plot {
        let lists = experiment.plot.chunk_by(|path, _| document.token_after(path.span.end).kind == K::Comma);
        return lists.map(|list| list[0].span.to(list[list.len() - 1].span)).collect();
    }
    let settings = experiment.settings.iter().filter(|(name, _)| document[*name] == *name_of(key));
    settings.map(|(_, value)| value.span).collect()
}
