//! Changes of one document that are made together. No comment is lost by them.

use halfarrow_syntax::Span;
use rustc_hash::FxHashSet;

use super::{Document, span};
use crate::Fallible;

pub struct Patch<'a> {
    pub document: &'a Document,
    pub(super) changes: Vec<(Span, String)>,
    /// The statements to remove, each perhaps with its comments. Neighbours share separators and blank lines.
    pub(super) removed: Vec<Span>,
    /// The comments that have been written elsewhere.
    carried: FxHashSet<Span>,
}

impl<'a> Patch<'a> {
    pub fn new(document: &'a Document) -> Self {
        Self { document, changes: Vec::new(), removed: Vec::new(), carried: FxHashSet::default() }
    }

    pub fn replace(&mut self, old: Span, new: impl Into<String>) {
        self.changes.push((old, new.into()));
    }

    pub fn insert(&mut self, offset: u32, new: impl Into<String>) {
        self.replace(span(offset, offset), new);
    }

    pub fn delete(&mut self, old: Span) {
        self.replace(old, "");
    }

    /// Deletes the last part of something, with the space before it.
    pub fn delete_suffix(&mut self, old: Span) {
        self.delete(span(self.document.code_before(old.start), old.end));
    }

    /// Text that the caller will write elsewhere, comments and all.
    pub fn carry(&mut self, text: Span) -> &'a str {
        self.carried.extend(self.document.comments_in(text));
        &self.document[text]
    }

    /// Removes items of a list with their commas. If none would be left, it does nothing and says `false`.
    #[must_use]
    pub fn remove_items(&mut self, items: &[Span], goes: impl Fn(usize) -> bool) -> bool {
        let Some(last_kept) = (0..items.len()).rfind(|&item| !goes(item)) else { return false };
        for item in (0..items.len()).filter(|&item| goes(item)) {
            self.delete(if item < last_kept {
                span(items[item].start, items[item + 1].start)
            } else {
                span(items[item - 1].end, items[item].end)
            });
        }
        true
    }

    /// Removes items of the list that makes up a statement, and the statement with the last of them.
    pub fn remove_from_statement(&mut self, items: &[Span], goes: impl Fn(usize) -> bool) {
        if !self.remove_items(items, goes) {
            self.remove_statement(self.document.statement_at(items[0].start));
        }
    }

    /// The changes in order. The comments in what they delete move to lines of their own above.
    pub(super) fn finish(mut self) -> Fallible<Vec<(Span, String)>> {
        self.delete_removed();
        self.changes.sort_by_key(|(old, _)| *old);
        if self.changes.windows(2).any(|pair| pair[0].0.end > pair[1].0.start) {
            return Err(crate::by_hand("these changes get in each other's way"));
        }
        let (document, mut all) = (self.document, Vec::new());
        for (index, (old, _)) in self.changes.iter().enumerate() {
            for comment in document.comments_in(*old).filter(|comment| !self.carried.contains(comment)) {
                let line = line_above(document, &self.changes[..index], old.start);
                all.push((span(line, line), format!("{}{}\n", document.indent(line), &document[comment])));
            }
        }
        all.extend(self.changes);
        all.sort_by_key(|(old, _)| *old);
        Ok(all)
    }
}

/// The start of the offset's line, or of one above if that is inside an earlier change or another statement.
fn line_above(document: &Document, earlier: &[(Span, String)], offset: u32) -> u32 {
    let mut line = document.line_start(offset);
    loop {
        let others = document.statements_around(line).filter(|statement| statement.end <= offset);
        match others.chain(earlier.iter().map(|change| change.0)).find(|it| it.start < line && line < it.end) {
            Some(obstacle) => line = document.line_start(obstacle.start),
            None => return line,
        }
    }
}
