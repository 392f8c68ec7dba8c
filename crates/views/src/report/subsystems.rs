//! The diagram of the main model, and each type of subsystem with its description, interface and diagram.

use halfarrow_document::Align::{Left, Right};
use halfarrow_document::{Block, Inline};
use halfarrow_model::{ModelType, NameId};
use halfarrow_syntax::ast::{self, Direction, Role, StatementKind, Text};
use halfarrow_syntax::{FileId, Sources, Symbols, parse};
use rustc_hash::FxHashMap;

use super::description::{cut, of_model};
use super::{counted, reason};
use crate::graph::for_page;
use crate::listing::{code, shortened, text};
use crate::{Refusal, Request, Sheet, Subject};

/// The others are only listed.
const MOST_TYPES: usize = 16;

pub fn graph(subject: &Subject, _: &Request) -> Result<Sheet, Refusal> {
    for_page(subject, None)
}

pub fn subsystems(subject: &Subject, request: &Request) -> Result<Sheet, Refusal> {
    let flat = &subject.flat;
    let types = flat.component_types();
    if types.is_empty() {
        return Ok(vec![Block::prose("The model has no subsystems.")].into());
    }
    let mut uses: FxHashMap<_, usize> = FxHashMap::default();
    for model in flat.names.all().filter_map(|name| flat.model_type(name)) {
        *uses.entry(model.span.map(|span| span.start)).or_default() += 1;
    }
    let row = |&(first, model): &(NameId, &ModelType)| {
        vec![
            code(&model.name),
            text(uses[&model.span.map(|span| span.start)].to_string()),
            code(flat.names.path(first)),
            text(if model.is_library { "library" } else { "" }),
            text(model.description.clone().unwrap_or_default()),
        ]
    };
    let columns = [("Type", Left), ("Uses", Right), ("First use", Left), ("From", Left), ("Description", Left)];
    let mut sheet = Sheet::from(shortened(&columns, types.iter().map(row), request));

    let shown = if request.all { types.len() } else { types.len().min(MOST_TYPES) };
    if shown < types.len() {
        let rest = counted(types.len() - shown, "more", "more");
        sheet.blocks.push(Block::prose(format!("The first {shown} types follow, and `--all` adds {rest}.")));
    }
    let mut trees = Trees { sources: subject.sources, symbols: Symbols::default(), files: FxHashMap::default() };
    for &(first, model) in &types[..shown] {
        sheet.blocks.push(Block::Heading(2, model.name.clone()));
        sheet.blocks.extend(of_model(model, subject.sources));
        let columns = [("Name", Left), ("Kind", Left), ("Default", Left), ("Description", Left)];
        sheet.blocks.extend(shortened(&columns, trees.interface(model).into_iter(), request));
        match for_page(subject, Some(&flat.names.path(first))) {
            Ok(diagram) => {
                sheet.blocks.extend(diagram.blocks);
                sheet.remarks.extend(diagram.remarks);
            }
            Err(refusal) => sheet.blocks.push(Block::prose(reason(&refusal))),
        }
    }
    Ok(sheet)
}

/// The flat model has only the values of one use, so an interface is read from the source.
struct Trees<'a> {
    sources: &'a Sources,
    symbols: Symbols,
    files: FxHashMap<FileId, ast::File>,
}

impl Trees<'_> {
    fn interface(&mut self, model: &ModelType) -> Vec<Vec<Inline>> {
        let sources = self.sources;
        let Some(file) = model.span.and_then(|span| sources.file_of(span)) else { return Vec::new() };
        let tree = self.files.entry(file).or_insert_with(|| parse(sources, file, &mut self.symbols).file);
        let mut rows = Vec::new();
        if let Some(written) = tree.models.iter().find(|written| Some(written.span) == model.span) {
            declarations(&written.body, sources, &mut rows);
        }
        rows
    }
}

fn declarations(statements: &[ast::Statement], sources: &Sources, rows: &mut Vec<Vec<Inline>>) {
    let words = |description: &Option<Text>| text(description.as_ref().map_or("", |it| &it.value));
    for statement in statements {
        match &statement.kind {
            StatementKind::Declare { role, items } => {
                let kind = match role {
                    Role::Param => "parameter",
                    Role::Input => "input",
                    Role::Output => "output",
                    Role::Var | Role::Discrete => continue,
                };
                for item in items {
                    // An expression's span lacks its outer brackets, so the declaration is split at its sign.
                    let end = item.description.as_ref().map_or(item.span.end, |it| it.span.start);
                    let written = sources.snippet(halfarrow_syntax::Span { end, ..item.span });
                    let (name, value) = written.split_once('=').unwrap_or((written, ""));
                    let default = if *role == Role::Output { String::new() } else { cut(value.trim()) };
                    rows.push(vec![code(name.trim()), text(kind), code(default), words(&item.description)]);
                }
            }
            StatementKind::Port { direction, items } => {
                for item in items {
                    let way = if *direction == Direction::In { "in" } else { "out" };
                    let domain = item.domain.map(|it| format!(", {}", sources.snippet(it.span))).unwrap_or_default();
                    let name = code(sources.snippet(item.name.span));
                    rows.push(vec![name, text(format!("port {way}{domain}")), code(""), words(&item.description)]);
                }
            }
            StatementKind::For { body, .. } => declarations(body, sources, rows),
            StatementKind::If { branches, otherwise } => {
                let bodies = branches.iter().map(|(_, body)| body).chain([otherwise]);
                bodies.for_each(|body| declarations(body, sources, rows));
            }
            _ => {}
        }
    }
}
