//! The numbers and depths of a document's headings.

use crate::{Block, Document};

pub struct Heading<'a> {
    /// From 1 to 3, and at most one more than the last heading's.
    pub depth: usize,
    /// Such as `2.1`. It is empty in a document without sections.
    pub number: String,
    pub text: &'a str,
}

impl Heading<'_> {
    pub fn is_in_contents(&self) -> bool {
        self.depth <= 2
    }

    pub fn label(&self) -> String {
        if self.number.is_empty() { self.text.to_owned() } else { format!("{} {}", self.number, self.text) }
    }
}

impl Document {
    pub(crate) fn outline(&self) -> Vec<Heading<'_>> {
        let headings = self.blocks.iter().filter_map(|block| match block {
            Block::Heading(level, text) => Some((usize::from(*level), text.as_str())),
            _ => None,
        });
        let top = headings.clone().map(|(level, _)| level).min().unwrap_or(1);
        let mut counts: Vec<usize> = Vec::new();
        let numbered = |(level, text)| {
            let depth = (counts.len() + 1).min(level - top + 1).min(3);
            counts.resize(depth, 0);
            counts[depth - 1] += 1;
            let number = counts.iter().map(usize::to_string).collect::<Vec<_>>().join(".");
            Heading { depth, number: if top == 1 && depth < 3 { number } else { String::new() }, text }
        };
        headings.map(numbered).collect()
    }
}
