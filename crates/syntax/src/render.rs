//! Prints a diagnostic with the source that it points at.
//!
//! Whatever the source holds, the result is short and safe for a terminal: only labelled lines are shown, long ones
//! are cut down to what surrounds their labels, and control characters are replaced.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::{Diagnostic, Label, Location, Severity, Sources, Span};

const MAX_LABELS: usize = 12;
const MAX_MESSAGE_CHARACTERS: usize = 1500;
/// A longer line is cut down to this many bytes, of which `LEAD` come before the label.
const WINDOW: u32 = 160;
const LEAD: u32 = 50;

/// Part of one line, with the labels that start in it.
struct Excerpt<'a> {
    location: Location,
    line: Span,
    shown: Span,
    labels: Vec<(AnnotationKind, &'a Label)>,
}

impl Diagnostic {
    /// The text for a terminal, without a final line end.
    pub fn render(&self, sources: &Sources, colour: bool) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let mut group = Group::with_title(level.primary_title(printable_message(&self.message)));
        let excerpts = excerpts(&self.labels, sources);
        let mut shown_files = Vec::new();
        for excerpt in &excerpts {
            let file = excerpt.location.file;
            if shown_files.contains(&file) {
                continue;
            }
            shown_files.push(file);
            let mut in_file: Vec<_> = excerpts.iter().filter(|other| other.location.file == file).collect();
            in_file.sort_by_key(|excerpt| excerpt.shown);
            let name = printable_message(sources.name(file));
            let lines = in_file[in_file.len() - 1].location.line - in_file[0].location.line;
            if in_file.iter().all(|excerpt| excerpt.shown == excerpt.line) && lines < 100_000 {
                group = group.element(snippet(&in_file, sources).path(name));
            } else {
                // A cut line would give the wrong column, so the place is stated apart from it.
                let Location { line, column, .. } = excerpt.location;
                group = group.element(Origin::path(name).line(line).char_column(column));
                group = group.elements(in_file.iter().map(|&excerpt| snippet(&[excerpt], sources)));
            }
        }
        if self.labels.len() > MAX_LABELS {
            group = group.element(Level::NOTE.message(format!("and {} more places", self.labels.len() - MAX_LABELS)));
        }
        if let Some(help) = &self.help {
            group = group.element(Level::HELP.message(printable_message(help)));
        }
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        let text = renderer.term_width(4 * WINDOW as usize).render(&[group]);
        // The renderer puts `:::` above an excerpt even if no file name follows, and a gutter where there is no source.
        let stray = if excerpts.is_empty() { "|" } else { ":::" };
        text.lines().filter(|line| uncoloured(line).trim() != stray).collect::<Vec<_>>().join("\n")
    }
}

fn uncoloured(line: &str) -> String {
    let mut pieces = line.split('\x1b');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| text + piece.split_once('m').map_or(piece, |(_, rest)| rest))
}

fn excerpts<'a>(labels: &'a [Label], sources: &Sources) -> Vec<Excerpt<'a>> {
    let mut excerpts: Vec<Excerpt> = Vec::new();
    for label in labels.iter().take(MAX_LABELS) {
        let Some(location) = sources.locate(label.span) else { continue };
        let kind = if excerpts.is_empty() { AnnotationKind::Primary } else { AnnotationKind::Context };
        let line = sources.line_span(location.file, location.line);
        let start = label.span.start.min(line.end);
        if let Some(excerpt) = excerpts.iter_mut().find(|other| (other.shown.start..=other.shown.end).contains(&start))
        {
            excerpt.labels.push((kind, label));
            continue;
        }
        let mut shown = line;
        if line.end - line.start > WINDOW {
            let text = sources.snippet(line);
            let boundary = |offset: u32| line.start + text.floor_char_boundary(offset as usize) as u32;
            let from = (start - line.start).saturating_sub(LEAD);
            shown = Span { start: boundary(from), end: boundary(from + WINDOW) };
        }
        excerpts.push(Excerpt { location, line, shown, labels: vec![(kind, label)] });
    }
    excerpts
}

/// `excerpts` are on different lines of one file, in order.
fn snippet<'a>(excerpts: &[&Excerpt], sources: &Sources) -> Snippet<'a, annotate_snippets::Annotation<'a>> {
    let (mut text, mut annotations) = (String::new(), Vec::new());
    let first_line = excerpts[0].location.line;
    let mut line = first_line;
    for excerpt in excerpts {
        while line < excerpt.location.line {
            // The renderer folds longer gaps, and shows a gap of one line.
            if line > first_line && text.ends_with('\n') && excerpt.location.line - line == 1 {
                let skipped = sources.snippet(sources.line_span(excerpt.location.file, line));
                text.push_str(&printable_prefix(skipped, WINDOW as usize));
            }
            text.push('\n');
            line += 1;
        }
        if excerpt.shown.start > excerpt.line.start {
            text.push('…');
        }
        let source = sources.snippet(excerpt.shown);
        let offset = |at: u32| {
            let before = &source[..source.floor_char_boundary(at.saturating_sub(excerpt.shown.start) as usize)];
            text.len() + before.chars().map(|character| printable(character).len_utf8()).sum::<usize>()
        };
        for (kind, label) in &excerpt.labels {
            let range = offset(label.span.start)..offset(label.span.end.max(label.span.start));
            annotations.push(kind.span(range).label((!label.text.is_empty()).then(|| printable_message(&label.text))));
        }
        text.extend(source.chars().map(printable));
        if excerpt.shown.end < excerpt.line.end {
            text.push('…');
        }
    }
    text.push('\n');
    Snippet::source(text).line_start(first_line).annotations(annotations)
}

/// Replaces what would steer the terminal or reorder the line.
fn printable(character: char) -> char {
    match character {
        '\t' => character,
        '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}' => char::REPLACEMENT_CHARACTER,
        _ if character.is_control() => char::REPLACEMENT_CHARACTER,
        _ => character,
    }
}

fn printable_message(message: &str) -> String {
    printable_prefix(message, MAX_MESSAGE_CHARACTERS)
}

fn printable_prefix(text: &str, limit: usize) -> String {
    let mut characters = text.chars();
    let mut prefix: String =
        characters.by_ref().take(limit).map(|c| if c == '\n' { c } else { printable(c) }).collect();
    prefix.extend(characters.next().map(|_| '…'));
    prefix
}
