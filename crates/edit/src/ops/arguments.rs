//! Changes the arguments in the parentheses after a name.

use halfarrow_syntax::ast::{Argument, Name};
use halfarrow_syntax::{Span, TokenKind as K};

use crate::text::{Document, Patch, span};

pub struct Arguments<'a> {
    document: &'a Document,
    /// The end of the name and its indices.
    after: u32,
    written: &'a [Argument],
    /// What the arguments without a name stand for.
    positional: &'a [String],
}

impl<'a> Arguments<'a> {
    pub fn new(document: &'a Document, name: Name, written: &'a [Argument], positional: &'a [String]) -> Self {
        Self { document, after: document.with_indices(name).end, written, positional }
    }

    fn parentheses(&self) -> Option<Span> {
        self.document.brackets_after(self.after, K::OpenParen)
    }

    /// The end of the parentheses, or of what they would follow.
    pub fn end(&self) -> u32 {
        self.parentheses().map_or(self.after, |parentheses| parentheses.end)
    }

    fn name_of(&self, index: usize) -> Option<&'a str> {
        self.written[index].name.map(|name| &self.document[name]).or(self.positional.get(index).map(String::as_str))
    }

    fn spans(&self) -> Vec<Span> {
        self.written.iter().map(|it| it.name.map_or(it.value.span, |name| name.span.to(it.value.span))).collect()
    }

    pub fn find(&self, name: &str) -> Option<&'a Argument> {
        (0..self.written.len()).find(|&index| self.name_of(index) == Some(name)).map(|index| &self.written[index])
    }

    /// A new argument goes last with its name, unless it `leads`.
    pub fn put(&self, patch: &mut Patch, name: &str, value: &str, leads: bool) {
        if let Some(argument) = self.find(name) {
            return patch.replace(argument.value.span, value);
        }
        let (document, spans) = (self.document, self.spans());
        let text = if leads { value.to_owned() } else { [name, document.equals(), value].concat() };
        let (Some(first), Some(last)) = (spans.first(), spans.last()) else {
            return patch.replace(span(self.after, self.end()), format!("({text})"));
        };
        let comma = match document.starts_line(last.start) {
            true => format!(",\n{}", document.indent(last.start)),
            false => document.comma().to_owned(),
        };
        if leads { patch.insert(first.start, text + &comma) } else { patch.insert(last.end, comma + &text) }
    }

    /// Removes some. One that stays gets its name if its place among `positional` would make it another.
    pub fn remove(&self, patch: &mut Patch, positional: &[String], goes: impl Fn(Option<&str>, &Argument) -> bool) {
        let goes = |index: usize| goes(self.name_of(index), &self.written[index]);
        if !self.written.is_empty() && !patch.remove_items(&self.spans(), goes) {
            return patch.delete(span(self.after, self.end()));
        }
        let unnamed = (0..self.written.len()).filter(|&index| !goes(index) && self.written[index].name.is_none());
        let is_in_place =
            |&(place, index): &(usize, usize)| positional.get(place).map(String::as_str) == self.name_of(index);
        for (_, index) in unnamed.enumerate().skip_while(is_in_place) {
            if let Some(name) = self.name_of(index) {
                patch.insert(self.written[index].value.span.start, [name, self.document.equals()].concat());
            }
        }
    }
}
