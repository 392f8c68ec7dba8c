//! The numbers of a document's headings, and which holds which.

use crate::{Block, Document};

pub struct Heading<'a> {
    /// From 1 to 3. The highest in the document is 1.
    pub rank: usize,
    /// How many headings it stands under.
    pub depth: usize,
    /// Such as `2.1`. It is empty at the third rank, and in a document without sections.
    pub number: String,
    pub text: &'a str,
}

impl Heading<'_> {
    pub fn is_in_contents(&self) -> bool {
        self.rank <= 2
    }

    pub fn label(&self) -> String {
        if self.number.is_empty() { self.text.to_owned() } else { format!("{} {}", self.number, self.text) }
    }
}

impl Document {
    pub(crate) fn outline(&self) -> Vec<Heading<'_>> {
        let headings = self.blocks.iter().filter_map(|block| match block {
            Block::Heading(level, text) => Some((usize::from(*level).clamp(1, 3), text.as_str())),
            _ => None,
        });
        let top = headings.clone().map(|(level, _)| level).min().unwrap_or(1);
        let mut counts = [0; 3];
        let numbered = |(level, text): (usize, _)| {
            counts[level - 1] += 1;
            counts[level..].fill(0);
            let number = match level {
                1 => counts[0].to_string(),
                2 if counts[0] > 0 => format!("{}.{}", counts[0], counts[1]),
                _ => String::new(),
            };
            let depth = counts[..level - 1].iter().filter(|&&count| count > 0).count();
            Heading { rank: level - top + 1, depth, number, text }
        };
        headings.map(numbered).collect()
    }
}
