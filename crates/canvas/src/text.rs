//! The document among the sources: its ranges, its diagnostics, and the files that it imports.

use std::path::Path;

use halfarrow_model::limits::MAX_FILES;
use halfarrow_syntax::{Diagnostic, Offsets, Severity, Sources, Span, Symbols, ast, decode, parse};

use crate::Doc;
use crate::protocol::{self, Label, Range};

pub struct Text<'a> {
    pub sources: &'a Sources,
    /// Of the document.
    pub span: Span,
    offsets: Offsets,
}

impl<'a> Text<'a> {
    pub fn new(sources: &'a Sources) -> Self {
        let span = sources.files().next().map_or(Span::NONE, |file| sources.span(file));
        Self { sources, span, offsets: Offsets::new(sources.snippet(span)) }
    }

    pub fn at(&self, span: Span) -> &'a str {
        self.sources.snippet(span)
    }

    /// Without its line ends and comments.
    pub fn on_one_line(&self, span: Span) -> String {
        let lines = self.at(span).lines().map(|line| line.split('#').next().unwrap_or(line).trim());
        if self.at(span).contains('\n') { lines.collect::<Vec<_>>().join(" ") } else { self.at(span).to_owned() }
    }

    /// `None` outside the document.
    pub fn range(&self, span: Span) -> Option<Range> {
        let units = |offset: u32| self.offsets.to_units(offset.saturating_sub(self.span.start) as usize);
        (span != Span::NONE && self.span.contains(span)).then(|| [units(span.start), units(span.end)])
    }

    pub fn diagnostic(&self, diagnostic: &Diagnostic) -> protocol::Diagnostic {
        let labels = diagnostic.labels.iter();
        protocol::Diagnostic {
            severity: match diagnostic.severity {
                Severity::Error => "error",
                Severity::Warning => "warning",
                Severity::Note => "note",
            },
            message: diagnostic.message.clone(),
            help: diagnostic.help.clone(),
            labels: labels
                .filter_map(|it| Some(Label { range: self.range(it.span)?, text: it.text.clone() }))
                .collect(),
            rendered: diagnostic.render(self.sources, false),
        }
    }
}

/// As much of one text as parses.
pub struct Tree {
    pub sources: Sources,
    pub file: ast::File,
}

impl Tree {
    pub fn new(text: &str) -> Self {
        let mut sources = Sources::default();
        let file = sources.add_text("", text).map(|file| parse(&sources, file, &mut Symbols::default()).file);
        Self { sources, file: file.unwrap_or_default() }
    }
}

/// The texts of the files that the document imports, as far as they can be read.
pub fn imported(doc: Doc) -> Vec<String> {
    let folder = doc.path.parent().unwrap_or(Path::new(""));
    let mut paths: Vec<_> = Tree::new(doc.text).file.imports.iter().map(|it| folder.join(&it.path.value)).collect();
    paths.sort_unstable();
    paths.dedup();
    paths
        .iter()
        .take(MAX_FILES)
        .filter_map(|path| Some(decode(&doc.files.read(path).ok()?).ok()?.to_string()))
        .collect()
}
