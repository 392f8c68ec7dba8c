//! Applies patches one after another, and sums them up as changes of the first text.

use std::rc::Rc;

use halfarrow_syntax::{Offsets, Span};

use super::{Document, Patch, span};
use crate::{Change, Fallible, Range, by_hand};

pub struct History {
    first: Rc<Document>,
    present: Rc<Document>,
    /// What is left of the first text, in order.
    kept: Vec<Kept>,
}

/// A stretch of text at its old and new offsets, which count from one as spans do.
#[derive(Clone, Copy)]
struct Kept {
    old: u32,
    new: u32,
    length: u32,
}

impl History {
    pub fn new(document: Document) -> Self {
        let kept = vec![Kept { old: 1, new: 1, length: document.text().len() as u32 }];
        let first = Rc::new(document);
        Self { present: first.clone(), first, kept }
    }

    pub fn document(&self) -> Rc<Document> {
        self.present.clone()
    }

    pub fn commit(&mut self, patch: Patch) -> Fallible {
        let changes = patch.finish()?;
        if !changes.is_empty() {
            let text = self.record(&changes);
            let document = Document::parse(&text).map_err(|error| by_hand(format!("after this edit, {error}")))?;
            self.present = Rc::new(document);
        }
        Ok(())
    }

    /// Where what is left of a range of the first text stands now.
    pub fn follow(&self, range: Range) -> Option<Span> {
        let offsets = Offsets::new(self.first.text());
        let [start, end] = range.map(|unit| offsets.to_bytes(unit) as u32 + 1);
        let parts = self.kept.iter().filter_map(|kept| {
            let (from, to) = (start.max(kept.old), end.min(kept.old + kept.length));
            (from < to).then(|| span(from - kept.old + kept.new, to - kept.old + kept.new))
        });
        parts.reduce(Span::to)
    }

    /// If the first text was in the standard style, so is the last.
    pub fn finish(mut self) -> Vec<Change> {
        let (first, last) = (self.first.clone(), self.document());
        let text = match last.formatted() {
            Some(tidy) if tidy != last.text() && first.formatted().as_deref() == Some(first.text()) => {
                self.record(&respacing(last.text(), &tidy))
            }
            _ => last.text().to_owned(),
        };
        let offsets = Offsets::new(first.text());
        let end = Kept { old: first.text().len() as u32 + 1, new: text.len() as u32 + 1, length: 0 };
        let (mut changes, mut old, mut new) = (Vec::new(), 0, 0);
        for kept in self.kept.iter().chain([&end]) {
            let (old_end, new_end) = (kept.old as usize - 1, kept.new as usize - 1);
            if first.text()[old..old_end] != text[new..new_end] {
                let insert = text[new..new_end].to_owned();
                changes.push(Change { from: offsets.to_units(old), to: offsets.to_units(old_end), insert });
            }
            (old, new) = (old_end + kept.length as usize, new_end + kept.length as usize);
        }
        changes
    }

    /// The text after these changes of the present one.
    fn record(&mut self, changes: &[(Span, String)]) -> String {
        let document = &*self.present;
        let end = document.root().inside.end;
        let (mut text, mut from, mut kept, mut next) = (String::new(), 1, Vec::new(), 0);
        let narrow = changes.iter().filter_map(|(old, new)| narrowed(document, *old, new));
        for (old, new) in narrow.chain([(span(end, end), "")]) {
            while let Some(earlier) = self.kept.get(next) {
                let (start, end) = (earlier.new.max(from), old.start.min(earlier.new + earlier.length));
                if start < end {
                    let new = text.len() as u32 + 1 + start - from;
                    kept.push(Kept { old: earlier.old + start - earlier.new, new, length: end - start });
                }
                if earlier.new + earlier.length > old.start {
                    break;
                }
                next += 1;
            }
            text.extend([&document[span(from, old.start)], new]);
            from = old.end;
        }
        self.kept = kept;
        text
    }
}

/// A change without what it leaves as it is at either end, if it changes anything.
fn narrowed<'a>(document: &Document, old: Span, new: &'a str) -> Option<(Span, &'a str)> {
    fn common(pairs: impl Iterator<Item = (char, char)>) -> usize {
        pairs.take_while(|(left, right)| left == right).map(|(same, _)| same.len_utf8()).sum()
    }
    let text = &document[old];
    let head = common(text.chars().zip(new.chars()));
    let tail = common(text[head..].chars().rev().zip(new[head..].chars().rev()));
    (text != new).then(|| (span(old.start + head as u32, old.end - tail as u32), &new[head..new.len() - tail]))
}

/// The changes between two texts that differ only in white space.
fn respacing(old: &str, new: &str) -> Vec<(Span, String)> {
    let is_space = |character: char| character.is_whitespace() || matches!(character, '\u{200B}' | '\u{FEFF}');
    let gap = |text: &str, start: usize| start..text.len() - text[start..].trim_start_matches(is_space).len();
    let (mut changes, mut from, mut to) = (Vec::new(), 0, 0);
    loop {
        let (old_gap, new_gap) = (gap(old, from), gap(new, to));
        if old[old_gap.clone()] != new[new_gap.clone()] {
            changes.push((span(from as u32 + 1, old_gap.end as u32 + 1), new[new_gap.clone()].to_owned()));
        }
        let Some(next) = old[old_gap.end..].chars().next() else { return changes };
        (from, to) = (old_gap.end + next.len_utf8(), new_gap.end + next.len_utf8());
    }
}
