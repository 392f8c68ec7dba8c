//! What the tests of this crate share.

#![allow(dead_code)]

use halfarrow_syntax::{FileId, Parsed, Sources, Symbols};

pub const EVERYTHING: &str = include_str!("everything.bond");

pub fn load(text: &str) -> (Sources, FileId) {
    let mut sources = Sources::default();
    let file = sources.add_text("model.bond", text).unwrap();
    (sources, file)
}

pub fn parse(text: &str) -> Parsed {
    let (sources, file) = load(text);
    halfarrow_syntax::parse(&sources, file, &mut Symbols::default())
}

pub fn errors(text: &str) -> Vec<String> {
    let (sources, _) = load(text);
    parse(text).diagnostics.iter().map(|diagnostic| diagnostic.render(&sources, false)).collect()
}

#[track_caller]
pub fn format(text: &str) -> String {
    let (sources, file) = load(text);
    halfarrow_syntax::format(&sources, file).unwrap_or_else(|_| panic!("{text}\n{}", errors(text).join("\n")))
}

/// The tree without its spans.
#[track_caller]
pub fn shape(text: &str) -> String {
    assert_eq!(errors(text), Vec::<String>::new(), "{text}");
    let tree = format!("{:?}", parse(text).file);
    tree.split("Span {")
        .map(|piece| piece.split_once('}').filter(|_| piece.starts_with(" start")).map_or(piece, |(_, rest)| rest))
        .collect()
}
