//! Keeps the entries of `layout`. A step's is under its outermost chart, as `cycle.fill`.

use std::collections::BTreeMap;

use halfarrow_syntax::ast::{LayoutEntry, Path, StatementKind};
use halfarrow_syntax::{Span, TokenKind as K};

use super::Editor;
use super::placement::{self, Section};
use crate::read::{Body, Chart};
use crate::text::{Document, Patch};
use crate::{Fallible, Point};

pub struct Entry<'a> {
    pub path: &'a Path,
    pub at: Point,
    pub span: Span,
}

impl Editor<'_> {
    pub(super) fn place(&mut self, places: &BTreeMap<String, Option<Point>>) -> Fallible {
        let chart = self.scope.chart.clone();
        let mut paths = BTreeMap::new();
        self.change(|body, _| {
            let steps = chart.as_deref().map(|path| Chart::at(body, path)).transpose()?;
            for (id, &at) in places {
                match &steps {
                    Some(steps) => drop(steps.step(id)?),
                    None => drop(body.find(id)?),
                }
                let holder = chart.as_deref().map_or(String::new(), |path| format!("{}.", Chart::outermost(path)));
                paths.insert((holder + id).replace(' ', ""), at);
            }
            Ok(())
        })?;
        self.place_paths(&paths)
    }

    /// The paths are sound, and have no spaces.
    pub(super) fn place_paths(&mut self, places: &BTreeMap<String, Option<Point>>) -> Fallible {
        self.change(|body, patch| {
            let document = body.document;
            let mut new: BTreeMap<_, _> = places.iter().filter_map(|(path, at)| Some((path, (*at)?))).collect();
            for entry in entries(body) {
                let path = document.compact(entry.path.span);
                let Some(&Some(at)) = places.get(&path) else { continue };
                new.remove(&path);
                let keyword = document.token_after(entry.path.span.end).span;
                if let Some(old) = document.brackets_after(keyword.end, K::OpenParen).filter(|_| at != entry.at) {
                    patch.replace(old, point(document, at)?);
                }
            }
            let lines = new.into_iter().map(|(path, at)| line(document, path, at)).collect::<Fallible<Vec<_>>>()?;
            match layouts(body).last().map(|(layout, _)| document.block_after(layout.start)) {
                _ if lines.is_empty() => {}
                Some(block) => patch.insert_statements(block, block.statements.len(), &lines),
                None => placement::insert(body, patch, Section::Layout, &document.braced("layout", &lines)),
            }
            Ok(())
        })?;
        self.change(|body, patch| {
            remove_entries(body, patch, |path| places.get(&body.document.compact(path.span)) == Some(&None));
            Ok(())
        })
    }
}

pub fn entries<'a>(body: &Body<'a>) -> impl Iterator<Item = Entry<'a>> {
    layouts(body).flat_map(|(_, entries)| entries).filter_map(known)
}

/// A `layout` that is left with nothing goes too.
pub fn remove_entries(body: &Body, patch: &mut Patch, goes: impl Fn(&Path) -> bool) {
    for (layout, entries) in layouts(body) {
        let gone: Vec<_> = entries.iter().filter_map(known).filter(|it| goes(it.path)).map(|it| it.span).collect();
        if !patch.remove_from_block(body.document.block_after(layout.start), &gone) {
            patch.remove_statement(layout);
        }
    }
}

pub fn line(document: &Document, path: &str, at: Point) -> Fallible<String> {
    Ok(format!("{} at {}", path.replace(',', document.comma()), point(document, at)?))
}

fn point(document: &Document, at: Point) -> Fallible<String> {
    if !at.iter().all(|coordinate| coordinate.abs() < 1e9) {
        return Err("a place must lie within a billion units of the origin".into());
    }
    // Adding zero turns -0 into 0.
    let [x, y] = at.map(|coordinate| (coordinate * 100.0).round() / 100.0 + 0.0);
    Ok(format!("({x}{}{y})", document.comma()))
}

fn layouts<'a>(body: &Body<'a>) -> impl Iterator<Item = (Span, &'a [LayoutEntry])> {
    body.statements.iter().filter_map(|statement| match &statement.kind {
        StatementKind::Layout(entries) => Some((statement.span, &entries[..])),
        _ => None,
    })
}

fn known(entry: &LayoutEntry) -> Option<Entry<'_>> {
    let LayoutEntry::At { node, x, y, span } = entry else { return None };
    Some(Entry { path: node, at: [*x, *y], span: *span })
}
