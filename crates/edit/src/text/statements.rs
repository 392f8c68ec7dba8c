//! Inserts, replaces and removes whole statements, in the manner of their neighbours.

use halfarrow_syntax::{Span, TokenKind as K};

use super::document::indented;
use super::{Block, Patch, holds, span};

/// How a new statement stands among the others.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spacing {
    /// After a semicolon, if the block is on one line.
    Inline,
    Line,
    /// With blank lines around it.
    Paragraph,
}

impl Patch<'_> {
    /// Puts text, which is written as if at the margin, after the first `count` statements of a block.
    pub fn insert_statement(&mut self, block: &Block, count: usize, text: &str, spacing: Spacing) {
        let document = self.document;
        let indent = document.inner_indent(block);
        let text = indented(text, &indent);
        let blank = if spacing == Spacing::Paragraph { "\n" } else { "" };
        let (before, after) = (count.checked_sub(1).map(|last| block.statements[last]), block.statements.get(count));
        if !block.is_file() && !document[block.inside].contains('\n') {
            return self.insert_in_one_line(block, count, &text, spacing);
        }
        match (before, after) {
            (Some(before), _) if document.ends_line(before) => {
                let end = document.line_end(before.end);
                let is_crowded = after.is_some() && !document.line(end + 1).trim().is_empty();
                self.insert(end, format!("\n{blank}{indent}{text}{}", if is_crowded { blank } else { "" }));
            }
            (_, Some(&after)) if document.starts_line(after.start) => {
                let start = document.line_start(document.with_comments(after).start);
                let is_crowded = start > 1 && document.line(start - 1).trim_start().starts_with('#');
                self.insert(start, format!("{}{indent}{text}\n{blank}", if is_crowded { blank } else { "" }));
            }
            (_, Some(after)) => self.insert(after.start, format!("{text}\n{indent}")),
            (Some(before), None) => {
                let end = span(before.end, block.inside.end);
                self.replace(end, format!("\n{blank}{indent}{text}\n{}", document.outer_indent(block)));
            }
            (None, None) => {
                let comment = document.comments_in(block.inside).last();
                let rest = span(comment.map_or(block.inside.start, |comment| comment.end), block.inside.end);
                let lead = if block.is_file() && comment.is_none() { "" } else { "\n" };
                self.replace(rest, format!("{lead}{indent}{text}\n{}", document.outer_indent(block)));
            }
        }
    }

    fn insert_in_one_line(&mut self, block: &Block, count: usize, text: &str, spacing: Spacing) {
        let (document, statements) = (self.document, &block.statements);
        if spacing == Spacing::Inline {
            return match (count, statements.first()) {
                (_, None) => self.replace(block.inside, format!(" {text} ")),
                (0, Some(first)) => self.insert(first.start, format!("{text}; ")),
                _ => self.insert(statements[count - 1].end, format!("; {text}")),
            };
        }
        let (inner, outer) = (document.inner_indent(block), document.outer_indent(block));
        for gap in 0..=statements.len() {
            let start = gap.checked_sub(1).map_or(block.inside.start, |before| statements[before].end);
            let (end, indent) = statements.get(gap).map_or((block.inside.end, outer), |next| (next.start, &inner));
            let new = if gap == count { format!("\n{inner}{text}") } else { String::new() };
            self.replace(span(start, end), format!("{new}\n{indent}"));
        }
    }

    /// The new statements' own later lines are indented already.
    pub fn replace_statement(&mut self, statement: Span, new: &[String]) {
        if new.is_empty() {
            self.remove_statement(statement);
        } else {
            self.replace(statement, new.join(&self.document.statement_break(statement)));
        }
    }

    /// Puts statements after the first `count` of a block, and keeps a block on one line while they fit.
    pub fn insert_statements(&mut self, block: &Block, count: usize, new: &[String]) {
        if new.is_empty() {
            return;
        }
        let (document, inline) = (self.document, new.join("; "));
        let is_one_line = !block.is_file() && !document[block.inside].contains('\n');
        if is_one_line && !inline.contains(['\n', '#']) && document.has_room(block.inside.start, &inline) {
            self.insert_statement(block, count, &inline, Spacing::Inline);
        } else {
            self.insert_statement(block, count, &new.join("\n"), Spacing::Line);
        }
    }

    /// Removes some statements of a block. If that leaves it nothing, it does nothing and says `false`.
    #[must_use]
    pub fn remove_from_block(&mut self, block: &Block, gone: &[Span]) -> bool {
        let leaves_any = block.statements.iter().any(|statement| !gone.contains(statement))
            || self.document.comments_in(block.inside).next().is_some();
        self.removed.extend(gone.iter().filter(|_| leaves_any));
        leaves_any || gone.is_empty()
    }

    /// Gives one item of a statement such as `step a, b, c` other keywords, and keeps the order.
    pub fn reintroduce(&mut self, statement: Span, item: Span, keywords: &str) {
        let items = self.document.items(statement);
        let item = items.partition_point(|other| other.start < item.start);
        let old = self.document[span(statement.start, self.document.code_before(items[0].start))].to_owned();
        if old.split_whitespace().eq(keywords.split(' ')) {
            return;
        }
        let parts = [(&*old, &items[..item]), (keywords, &items[item..=item]), (&*old, &items[item + 1..])];
        let new: Vec<_> = (parts.into_iter())
            .filter_map(|(keywords, part)| Some(format!("{keywords} {}", self.carry(part.first()?.to(*part.last()?)))))
            .collect();
        self.replace_statement(statement, &new);
    }

    pub fn remove_statement(&mut self, statement: Span) {
        self.removed.push(statement);
    }

    /// Whether this is in a statement that goes.
    pub fn removes(&self, inner: Span) -> bool {
        self.removed.iter().any(|&statement| holds(statement, inner))
    }

    pub(super) fn delete_removed(&mut self) {
        let (document, mut removed) = (self.document, std::mem::take(&mut self.removed));
        removed.sort_unstable();
        removed.dedup();
        let mut lines = Vec::new();
        for run in merged(removed, |run, next| document.token_after_statement(run).span.start == next.start) {
            let (next, line) = (document.token_after_statement(run), document.line_start(run.start));
            let is_last = matches!(next.kind, K::LineEnd | K::End | K::Comment | K::CloseBrace);
            let block = document.block_at(run.start);
            let previous = block.statements[..block.count_to(run.start - 1)].last().filter(|it| it.end >= line);
            match previous {
                Some(previous) if is_last => self.delete(span(previous.end, run.end)),
                _ if !matches!(next.kind, K::LineEnd | K::End) => {
                    let empties = next.kind == K::CloseBrace && block.inside.start >= line && !block.is_file();
                    self.delete(span(if empties { block.inside.start } else { run.start }, next.span.start));
                }
                _ if document.starts_line(run.start) => lines.push(span(line, next.span.end)),
                _ => self.delete(span(document.code_before(run.start).max(line), next.span.start)),
            }
        }
        for lines in merged(lines, |run, next| document[span(run.end, next.start)].trim().is_empty()) {
            self.delete_lines(lines);
        }
    }

    /// Leaves one blank line where there was any, but none at the edge of a block.
    fn delete_lines(&mut self, mut lines: Span) {
        let document = self.document;
        let is_blank = |offset| document.token_after(document.line_start(offset)).kind == K::LineEnd;
        let (above, below) = (lines.start > 1 && is_blank(lines.start - 1), is_blank(lines.end));
        let is_first = lines.start == 1 || document.line(lines.start - 1).trim_end().ends_with('{');
        let is_last = matches!(document.token_after(lines.end).kind, K::End | K::CloseBrace);
        if below && (above || is_first) {
            lines.end = document.line_end(lines.end) + 1;
        } else if above && is_last {
            lines.start = document.line_start(lines.start - 1);
        }
        let had_blank = document[lines].contains("\n\n");
        self.replace(lines, if had_blank && !(above || below || is_first || is_last) { "\n" } else { "" });
    }
}

fn merged(spans: Vec<Span>, joins: impl Fn(Span, Span) -> bool) -> Vec<Span> {
    let mut runs: Vec<Span> = Vec::new();
    for next in spans {
        match runs.last_mut() {
            Some(run) if next.start < run.end => run.end = run.end.max(next.end),
            Some(run) if joins(*run, next) => run.end = next.end,
            _ => runs.push(next),
        }
    }
    runs
}
