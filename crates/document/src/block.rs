//! What a document is made of. Every string is plain text, which each form of output escapes.

use crate::Math;

#[derive(Clone, Debug, Default)]
pub struct Document {
    pub title: String,
    /// Whether a table of contents follows the title.
    pub has_contents: bool,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug)]
pub enum Block {
    /// Level 1 is a section of a report, 2 a part of one, and 3 a part that the contents leave out.
    Heading(u8, String),
    Paragraph(Vec<Inline>),
    Table(Table),
    /// The two sides of each.
    Equations(Vec<[Math; 2]>),
    /// Lines in the model language.
    Code(String),
    /// `svg` is one of our own drawings. Plain text shows `text` in its place.
    Figure {
        svg: String,
        caption: String,
        text: String,
    },
}

#[derive(Clone, Debug)]
pub enum Inline {
    Text(String),
    /// A name or an expression as the user wrote it.
    Code(String),
    Math(Math),
    /// As the model language writes it: `J/(kg*K)`.
    Unit(String),
}

#[derive(Clone, Debug, Default)]
pub struct Table {
    pub columns: Vec<(String, Align)>,
    pub rows: Vec<Vec<Inline>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Align {
    Left,
    Right,
}

impl Table {
    /// A table whose columns have no names has no header.
    pub(crate) fn has_header(&self) -> bool {
        self.columns.iter().any(|(name, _)| !name.is_empty())
    }

    pub(crate) fn align(&self, column: usize) -> Align {
        self.columns.get(column).map_or(Align::Left, |&(_, align)| align)
    }
}

impl Block {
    /// A paragraph from our own words, in which `backticks` enclose names.
    pub fn prose(text: impl AsRef<str>) -> Self {
        let inline = |(k, part): (usize, &str)| if k % 2 == 0 { Inline::Text } else { Inline::Code }(part.to_owned());
        Self::Paragraph(text.as_ref().split('`').enumerate().filter(|(_, part)| !part.is_empty()).map(inline).collect())
    }
}
