//! Sets a document's blocks as strips, between which a page may break.

use std::io;

use super::pages::{Role, Strip};
use super::{TEXT_HEIGHT, TEXT_SIZE, TEXT_WIDTH, drawing, table};
use crate::font::Face;
use crate::formula::{Display, Notation};
use crate::outline::Heading;
use crate::piece::{Item, Piece, wrap};
use crate::prose::{self, Style};
use crate::{Block, Document, Inline, Math};

pub const BLOCK_GAP: f32 = 8.0;
const BODY: Style = Style { face: Face::Roman, size: TEXT_SIZE, is_justified: true };
/// Equations take the first of these sizes that saves them all from being broken.
const SMALLER_FORMULAS: [f32; 2] = [9.7, 9.0];
const LEAST_MATRIX_SIZE: f32 = 7.2;
/// Points for a pixel of a drawing, at which its labels are a little smaller than the text.
const FIGURE_SCALE: f32 = 0.64;
/// This leaves room for headings above a figure and its caption below.
const TALLEST_FIGURE: f32 = TEXT_HEIGHT - 120.0;
/// The smaller holds 120 columns.
const CODE_SIZES: [f32; 2] = [7.3, 9.0];
const CODE_INDENT: f32 = 8.0;

pub fn strips(document: &Document, outline: &[Heading]) -> io::Result<Vec<Strip>> {
    let mut flow = Flow { notation: Notation::of(document), strips: Vec::new() };
    flow.title(&document.title);
    if document.has_contents && !outline.is_empty() {
        flow.contents(outline);
    }
    let (mut headings, mut figures) = (outline.iter().enumerate(), 0);
    for (k, block) in document.blocks.iter().enumerate() {
        if k > 0 && belong_together(&document.blocks[k - 1], block, document.blocks.get(k + 1)) {
            flow.keep_last();
        }
        match block {
            Block::Heading(..) => headings.next().into_iter().for_each(|(index, it)| flow.heading(index, it)),
            Block::Paragraph(inlines) => flow.add(flow.lines(inlines, BODY, TEXT_WIDTH), 0.75 * BLOCK_GAP),
            Block::Table(it) => flow.strips.extend(table::strips(it, &flow.notation)),
            Block::Equations(equations) => flow.equations(equations),
            Block::Code(text) => flow.code(text),
            Block::Figure { svg, caption, .. } => {
                figures += 1;
                flow.figure(svg, caption, figures)?;
            }
        }
    }
    if let Some(strip) = flow.strips.last_mut() {
        strip.keeps_next = false;
    }
    Ok(flow.strips)
}

/// What introduces a display stays with it, and so does a last word on one.
fn belong_together(first: &Block, second: &Block, next: Option<&Block>) -> bool {
    let is_display = |block: &Block| matches!(block, Block::Equations(_) | Block::Table(_) | Block::Code(_));
    match (first, second) {
        (Block::Paragraph(_), _) => is_display(second),
        (_, Block::Paragraph(_)) => is_display(first) && matches!(next, None | Some(Block::Heading(..))),
        _ => false,
    }
}

struct Flow {
    notation: Notation,
    strips: Vec<Strip>,
}

impl Flow {
    fn lines(&self, inlines: &[Inline], style: Style, width: f32) -> Vec<Piece> {
        prose::lines(inlines, &self.notation, style, width)
    }

    fn text(&self, text: &str, face: Face, size: f32, width: f32) -> Vec<Piece> {
        self.lines(&[Inline::Text(text.to_owned())], Style::new(face, size), width)
    }

    /// The first and the last line are never alone on a page.
    fn add(&mut self, lines: Vec<Piece>, gap: f32) {
        let count = lines.len();
        for (k, line) in lines.into_iter().enumerate() {
            let keeps_next = k + 1 < count && (k == 0 || k + 2 == count);
            self.strips.push(Strip { keeps_next, ..Strip::new(line, if k == 0 { gap } else { 0.0 }) });
        }
    }

    fn keep_last(&mut self) {
        if let Some(strip) = self.strips.last_mut() {
            strip.keeps_next = true;
        }
    }

    fn pad_last(&mut self, below: f32) {
        if let Some(strip) = self.strips.last_mut() {
            strip.piece.depth += below;
        }
    }

    fn title(&mut self, title: &str) {
        if !title.is_empty() {
            self.add(self.text(title, Face::Bold, 22.0, TEXT_WIDTH), 0.0);
            self.strips.push(Strip::new(Piece::rule(TEXT_WIDTH, 0.8, 0.0), 5.0));
        }
    }

    fn contents(&mut self, outline: &[Heading]) {
        const PAGE_NUMBER: f32 = 36.0;
        self.add(self.text("Contents", Face::Bold, 14.0, TEXT_WIDTH), 18.0);
        self.keep_last();
        for (index, heading) in outline.iter().enumerate().filter(|(_, heading)| heading.is_in_contents()) {
            let (face, indent, gap) = if heading.rank == 1 { (Face::Bold, 0.0, 4.0) } else { (Face::Roman, 20.0, 0.0) };
            let number = Piece::text(&heading.number, face, TEXT_SIZE);
            let start = indent + (number.width + 6.0).max(20.0 + indent * 0.4);
            let mut lines = self.text(heading.text, face, TEXT_SIZE, TEXT_WIDTH - start - PAGE_NUMBER).into_iter();
            let first = number.moved(indent, 0.0).with(start, 0.0, lines.next().unwrap_or_default());
            self.strips.push(Strip { role: Role::Entry(index, face), ..Strip::new(first, gap) });
            self.add(lines.map(|line| line.moved(start, 0.0)).collect(), 0.0);
        }
    }

    fn heading(&mut self, index: usize, heading: &Heading) {
        let (size, gap) = [(14.0, 22.0), (11.5, 14.0), (TEXT_SIZE, 10.0)][heading.rank - 1];
        let number = Piece::text(&heading.number, Face::Bold, size);
        let start = if heading.number.is_empty() { 0.0 } else { number.width + 0.9 * size };
        let mut lines = self.text(heading.text, Face::Bold, size, TEXT_WIDTH - start).into_iter();
        let first = number.with(start, 0.0, lines.next().unwrap_or_default());
        self.strips.push(Strip { role: Role::Heading(index), keeps_next: true, ..Strip::new(first, gap) });
        self.strips.extend(lines.map(|line| Strip { keeps_next: true, ..Strip::new(line.moved(start, 0.0), 0.0) }));
    }

    fn equations(&mut self, equations: &[[Math; 2]]) {
        let arrange =
            |size: f32| (size, Display::new(equations, &self.notation, TEXT_WIDTH / size, LEAST_MATRIX_SIZE / size));
        let is_whole = |(_, display): &(f32, Display)| display.lines.iter().all(|line| !line.continues);
        let usual = arrange(TEXT_SIZE);
        let smaller = (!is_whole(&usual)).then(|| SMALLER_FORMULAS.into_iter().map(arrange).find(is_whole)).flatten();
        let (size, display) = smaller.unwrap_or(usual);
        let middle = display.left_width * size;
        let set = |left: Piece, right: Piece| {
            let x = middle - left.width;
            left.moved(x, 0.0).with(middle, 0.0, right).strutted(0.8 * size, 0.3 * size)
        };
        let lines = display.lines.iter().map(|it| set(it.left.set(size), it.right.set(it.scale * size)));
        let pieces: Vec<Piece> = lines.collect();
        let indent = (TEXT_WIDTH - pieces.iter().map(|piece| piece.width).fold(0.0, f32::max)) / 2.0;
        for (k, piece) in pieces.into_iter().enumerate() {
            let is_last = k + 1 == display.lines.len();
            let continues = display.lines[k].continues;
            let gap = match (k, continues) {
                (0, _) => BLOCK_GAP,
                (_, true) => 3.0,
                (_, false) => (0.3 * piece.span()).clamp(4.0, 9.0),
            };
            let keeps_next = !continues && !is_last && display.lines[k + 1].continues;
            self.strips.push(Strip { keeps_next, ..Strip::new(piece.moved(indent, 0.0), gap) });
        }
        self.pad_last(2.0);
    }

    fn code(&mut self, text: &str) {
        let room = TEXT_WIDTH - CODE_INDENT;
        let lines: Vec<_> = text.lines().map(|line| Face::Mono.glyphs(line.replace('\t', "  ").trim_end())).collect();
        let widest = lines.iter().map(|line| Piece::glyphs(line, 1.0).width).fold(1.0, f32::max);
        let size = (room / widest).clamp(CODE_SIZES[0], CODE_SIZES[1]);
        let arrow = Piece::text("↪ ", Face::Math, size);
        let mut pieces = Vec::new();
        for line in &lines {
            let item = |k: usize| Item {
                width: line[k].metrics().advance * size,
                gap: (k > 0 && line[k - 1].character == ' ').then_some(0.0),
            };
            let items: Vec<Item> = (0..line.len()).map(item).collect();
            let whole = Some(wrap(&items, room)).filter(|ranges| ranges.len() <= 1);
            let mut ranges = whole.unwrap_or_else(|| wrap(&items, room - arrow.width));
            ranges.resize(ranges.len().max(1), 0..0);
            for range in ranges {
                let lead = if range.start == 0 { Piece::default() } else { arrow.clone() };
                let row = Piece::row([lead, Piece::glyphs(&line[range], size)]).strutted(0.92 * size, 0.33 * size);
                let bar = Piece::rule(1.2, row.span(), 0.78).moved(0.0, -row.depth);
                pieces.push(bar.with(CODE_INDENT, 0.0, row));
            }
        }
        self.add(pieces, BLOCK_GAP);
    }

    fn figure(&mut self, svg: &str, caption: &str, number: usize) -> io::Result<()> {
        let scale = |width: f32, height: f32| FIGURE_SCALE.min(TEXT_WIDTH / width).min(TALLEST_FIGURE / height);
        // A reader turns the page only for labels that would be too small.
        let is_turned =
            |width, height| scale(width, height) < 0.36 && scale(height, width) > 1.2 * scale(width, height);
        let drawing = drawing(svg, is_turned)?;
        let scale = scale(drawing.width, drawing.height);
        let piece = drawing.scaled(scale).centred(TEXT_WIDTH);
        let role = Role::Figure { least_scale: (0.42 / scale).clamp(0.75, 1.0) };
        self.strips.push(Strip { role, keeps_next: true, ..Strip::new(piece, 1.25 * BLOCK_GAP) });
        let label = if caption.is_empty() { format!("Figure {number}") } else { format!("Figure {number}: {caption}") };
        let lines = self.text(&label, Face::Roman, 9.5, 0.9 * TEXT_WIDTH);
        self.add(lines.into_iter().map(|line| line.centred(TEXT_WIDTH)).collect(), 3.0);
        self.pad_last(4.0);
        Ok(())
    }
}
