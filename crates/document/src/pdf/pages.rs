//! Deals strips onto pages, and then fills in the page numbers.

use std::rc::Rc;

use super::{BOTTOM_MARGIN, PAGE, SIDE_MARGIN, TEXT_HEIGHT, TEXT_SIZE, TEXT_WIDTH, TOP_MARGIN};
use crate::font::Face;
use crate::piece::Piece;

/// Something as wide as the text at most, which no page break splits.
pub struct Strip {
    pub piece: Piece,
    /// The space above it, except at the top of a page.
    pub gap: f32,
    /// Whether the next strip belongs on the same page.
    pub keeps_next: bool,
    pub role: Role,
}

pub enum Role {
    Plain,
    /// With its place in the outline.
    Heading(usize),
    /// The line of the contents for a heading.
    Entry(usize, Face),
    /// A line of a table, which has the header above it at the top of a page.
    Row {
        header: Rc<Piece>,
    },
    /// It may shrink to fit the rest of a page.
    Figure {
        least_scale: f32,
    },
}

impl Strip {
    pub fn new(piece: Piece, gap: f32) -> Self {
        Self { piece, gap, keeps_next: false, role: Role::Plain }
    }
}

#[derive(Default)]
pub struct Page {
    /// Its baseline is the foot of the page.
    pub content: Piece,
    /// The headings by their places in the outline, each with the height of its top.
    pub headings: Vec<(usize, f32)>,
    pub entries: Vec<Entry>,
}

/// A link to a heading.
pub struct Entry {
    pub heading: usize,
    /// Left, bottom, right and top.
    pub area: [f32; 4],
    baseline: f32,
    text_end: f32,
    face: Face,
}

pub fn deal(strips: Vec<Strip>, headings: usize) -> Vec<Page> {
    let mut dealer = Dealer { pages: Vec::new(), page: Page::default(), used: 0.0 };
    let mut chain = Vec::new();
    for strip in strips {
        let ends_chain = !strip.keeps_next;
        chain.push(strip);
        if ends_chain {
            dealer.place_together(std::mem::take(&mut chain));
        }
    }
    dealer.turn();
    let mut pages = dealer.pages;
    let mut numbers = vec![0; headings];
    for (k, page) in pages.iter().enumerate() {
        page.headings.iter().for_each(|&(heading, _)| numbers[heading] = k + 1);
    }
    for (k, page) in pages.iter_mut().enumerate() {
        let mut content = std::mem::take(&mut page.content);
        for entry in &page.entries {
            content = content.with(0.0, entry.baseline, page_reference(entry, numbers[entry.heading]));
        }
        let number = Piece::text(&(k + 1).to_string(), Face::Roman, TEXT_SIZE).centred(PAGE[0]);
        page.content = content.with(0.0, BOTTOM_MARGIN - 32.0, number);
    }
    pages
}

/// The page number, after dots that line up from entry to entry.
fn page_reference(entry: &Entry, page: usize) -> Piece {
    const RESERVED: f32 = 22.0;
    let right = SIDE_MARGIN + TEXT_WIDTH;
    let pitch = Piece::text(" .", Face::Roman, TEXT_SIZE).width;
    let count = ((right - RESERVED - entry.text_end) / pitch) as usize;
    let dots = Piece::text(&" .".repeat(count), Face::Roman, TEXT_SIZE);
    let number = Piece::text(&page.to_string(), entry.face, TEXT_SIZE);
    let (dots_start, number_start) = (right - RESERVED - dots.width, right - number.width);
    dots.moved(dots_start, 0.0).with(number_start, 0.0, number)
}

struct Dealer {
    pages: Vec<Page>,
    page: Page,
    used: f32,
}

impl Dealer {
    fn turn(&mut self) {
        self.pages.push(std::mem::take(&mut self.page));
        self.used = 0.0;
    }

    fn place_together(&mut self, mut chain: Vec<Strip>) {
        let height: f32 = chain.iter().map(|strip| strip.gap + strip.piece.span()).sum();
        let excess = self.used + height - TEXT_HEIGHT;
        let fits = excess <= 0.0 || chain.iter_mut().any(|strip| shrink(strip, excess + 0.01));
        if !fits && self.used > 0.0 {
            self.turn();
        }
        chain.into_iter().for_each(|strip| self.place(strip));
    }

    fn place(&mut self, strip: Strip) {
        if self.used > 0.0 && self.used + strip.gap + strip.piece.span() > TEXT_HEIGHT + 0.01 {
            self.turn();
        }
        if let (0.0, Role::Row { header }) = (self.used, &strip.role) {
            self.place(Strip::new(Piece::clone(header), 0.0));
        }
        self.used += if self.used > 0.0 { strip.gap } else { 0.0 };
        let top = PAGE[1] - TOP_MARGIN - self.used;
        let baseline = top - strip.piece.height;
        match strip.role {
            Role::Heading(heading) => self.page.headings.push((heading, top)),
            Role::Entry(heading, face) => {
                let area = [SIDE_MARGIN, top - strip.piece.span(), SIDE_MARGIN + TEXT_WIDTH, top];
                self.page.entries.push(Entry {
                    heading,
                    area,
                    baseline,
                    text_end: SIDE_MARGIN + strip.piece.width,
                    face,
                });
            }
            _ => {}
        }
        self.used += strip.piece.span();
        self.page.content = std::mem::take(&mut self.page.content).with(SIDE_MARGIN, baseline, strip.piece);
    }
}

/// Whether the strip is a figure that could lose this much height, and now has.
fn shrink(strip: &mut Strip, excess: f32) -> bool {
    let scale = 1.0 - excess / strip.piece.span();
    let can = matches!(strip.role, Role::Figure { least_scale } if scale >= least_scale);
    if can {
        strip.piece = std::mem::take(&mut strip.piece).scaled(scale).centred(TEXT_WIDTH);
    }
    can
}
