//! Sets a formula in type, by the rules of appendix G of The TeXbook. The constants are Computer Modern's, in ems.

use super::{Form, Role};
use crate::font::{Face, grown};
use crate::piece::Piece;

/// The height of a minus sign, on which fractions and brackets are centred.
const AXIS: f32 = 0.25;
const RULE: f32 = 0.04;
const THIN_SPACE: f32 = 0.167;
const FRACTION_MARGIN: f32 = 0.12;
const NUMERATOR_RISE: f32 = 0.677;
const DENOMINATOR_DROP: f32 = 0.686;
const CLEARANCE: f32 = 0.13;
const SUPERSCRIPT_RISE: f32 = 0.39;
const SCRIPT_SPACE: f32 = 0.05;
const LOOSE_FENCE: f32 = 1.75;
const X_HEIGHT: f32 = 0.442;
/// Of a row of a matrix.
const STRUT: [f32; 2] = [0.88, 0.37];

impl Form {
    pub fn set(&self, size: f32) -> Piece {
        Setter { base: size, level: 0 }.set(self)
    }

    /// In ems.
    pub fn width(&self) -> f32 {
        self.set(1.0).width
    }

    /// Whether it needs more than a line of text's height.
    pub fn is_tall(&self) -> bool {
        self.set(1.0).span() > 1.6
    }
}

#[derive(Clone, Copy)]
struct Setter {
    base: f32,
    /// How deep in scripts.
    level: usize,
}

impl Setter {
    fn em(self) -> f32 {
        self.base * [1.0, 0.72, 0.58][self.level.min(2)]
    }

    fn set(self, form: &Form) -> Piece {
        let em = self.em();
        match form {
            Form::Letter(..) | Form::Word(..) => {
                let (piece, overhang) = self.symbol(form);
                Piece { width: piece.width + overhang, ..piece }
            }
            Form::Number(text) => Piece::text(text, Face::Roman, em),
            Form::Sign(text, role) => self.sign(text, *role),
            Form::Times | Form::Thin => Piece::space(THIN_SPACE * em),
            Form::Quad => Piece::space(em),
            Form::Row(parts) => Piece::row(parts.iter().map(|part| self.set(part))),
            Form::Fraction(parts) => self.fraction(parts),
            Form::Scripts { base, below, above } => self.scripts(base, below.as_deref(), above.as_deref()),
            Form::Root(inner) => self.root(self.set(inner)),
            Form::Fenced(open, inner, close) => self.fenced(*open, self.set(inner), Some(*close)),
            Form::Fence(fence) => self.on_axis(self.grown(*fence, LOOSE_FENCE * em)),
            Form::Matrix(rows) => self.fenced('[', self.grid(rows.iter().map(Vec::as_slice), true), Some(']')),
            Form::Cases(cases) => self.fenced('{', self.grid(cases.iter().map(|case| &case[..]), false), None),
            Form::Lines(lines) => self.grid(lines.chunks(1), false),
        }
    }

    /// With how far it leans out, which a subscript ignores.
    fn symbol(self, form: &Form) -> (Piece, f32) {
        let em = self.em();
        let (glyphs, dots) = match form {
            Form::Letter(letter, dots) => {
                let mut glyphs = Face::Math.glyphs(&italic(*letter).to_string());
                glyphs[0].character = *letter;
                (glyphs, *dots)
            }
            Form::Word(face, text) => (face.glyphs(text), 0),
            _ => return (self.set(form), 0.0),
        };
        let mut piece = Piece::glyphs(&glyphs, em);
        let Some(last) = glyphs.last().map(|glyph| glyph.metrics()) else { return (piece, 0.0) };
        let (width, rise) = (piece.width, (last.height - X_HEIGHT).max(0.0) * em);
        for k in 0..dots {
            let dot = Piece::text("˙", Face::Math, em);
            let centre = (last.accent + 0.22 * (f32::from(k) - f32::from(dots - 1) / 2.0)) * em;
            piece = piece.with(centre - dot.width / 2.0, rise, dot);
        }
        (Piece { width, ..piece }, last.overhang * em)
    }

    fn sign(self, text: &str, role: Role) -> Piece {
        let is_word = matches!(role, Role::Keyword | Role::Opener);
        let sign = Piece::text(text, if is_word { Face::Roman } else { Face::Math }, self.em());
        let [before, after] = role.spaces().map(|it| if self.level == 0 || is_word { it * self.em() } else { 0.0 });
        Piece::row([Piece::space(before), sign, Piece::space(after)])
    }

    fn fraction(self, parts: &[Form; 2]) -> Piece {
        let em = self.em();
        let [top, bottom] = [self.set(&parts[0]), self.set(&parts[1])];
        let bar = top.width.max(bottom.width) + 0.1 * em;
        let rise = (NUMERATOR_RISE * em).max((AXIS + CLEARANCE) * em + top.depth);
        let drop = (DENOMINATOR_DROP * em).max((CLEARANCE - AXIS) * em + bottom.height);
        let width = bar + 2.0 * FRACTION_MARGIN * em;
        top.centred(width)
            .moved(0.0, rise)
            .with(FRACTION_MARGIN * em, (AXIS - RULE / 2.0) * em, Piece::rule(bar, RULE * em, 0.0))
            .with(0.0, -drop, bottom.centred(width))
    }

    fn scripts(self, base: &Form, below: Option<&Form>, above: Option<&Form>) -> Piece {
        let em = self.em();
        let smaller = Self { level: self.level + 1, ..self };
        let (mut piece, overhang) = self.symbol(base);
        let is_symbol = matches!(base, Form::Letter(..) | Form::Word(..) | Form::Number(_));
        let (x, height, depth) =
            if is_symbol { (piece.width, 0.0, 0.0) } else { (piece.width, piece.height, piece.depth) };
        let above = above.map(|above| smaller.set(above));
        let rise = above.as_ref().map(|it| (SUPERSCRIPT_RISE * em).max(height - 0.3 * em).max(it.depth + 0.11 * em));
        if let Some(below) = below.map(|below| smaller.set(below)) {
            let ceiling = above.as_ref().zip(rise).map_or(0.345 * em, |(above, rise)| rise - above.depth - 0.16 * em);
            let drop = (0.18 * em).max(depth + 0.05 * em).max(below.height - ceiling);
            piece = piece.with(x, -drop, below);
        }
        if let Some((above, rise)) = above.zip(rise) {
            piece = piece.with(x + overhang, rise, above);
        }
        Piece { width: piece.width + SCRIPT_SPACE * em, ..piece }
    }

    /// Standing on the baseline.
    fn grown(self, character: char, span: f32) -> Piece {
        let em = self.em();
        let mut whole = Piece::default();
        for (glyph, foot) in grown(character, span / em) {
            let metrics = glyph.metrics();
            let part = Piece { depth: metrics.depth * em, ..Piece::glyphs(&[glyph], em) };
            whole = whole.with(0.0, (foot + metrics.depth) * em, part);
        }
        whole
    }

    fn on_axis(self, piece: Piece) -> Piece {
        let rise = AXIS * self.em() - (piece.height - piece.depth) / 2.0;
        piece.moved(0.0, rise)
    }

    fn fenced(self, open: char, inner: Piece, close: Option<char>) -> Piece {
        let em = self.em();
        let reach = 2.0 * (inner.height - AXIS * em).max(inner.depth + AXIS * em);
        let span = (0.88 * reach).max(reach - 0.4 * em);
        let [open, close] = [Some(open), close].map(|fence| fence.map(|fence| self.on_axis(self.grown(fence, span))));
        Piece::row([open, Some(inner), close].into_iter().flatten())
    }

    fn root(self, inner: Piece) -> Piece {
        let em = self.em();
        let needed = inner.span() + (CLEARANCE + RULE) * em;
        let sign = self.grown('√', needed);
        let top = inner.height + (CLEARANCE + RULE) * em + (sign.height - needed) / 2.0;
        let (x, foot) = (sign.width, top - sign.height);
        let bar = Piece::rule(inner.width + 0.08 * em, RULE * em, 0.0);
        sign.moved(0.0, foot).with(x, top - RULE * em, bar).with(x, 0.0, inner).padded(RULE * em, 0.0)
    }

    fn grid<'a>(self, rows: impl Iterator<Item = &'a [Form]>, is_centred: bool) -> Piece {
        let em = self.em();
        let rows: Vec<Vec<Piece>> = rows.map(|row| row.iter().map(|cell| self.set(cell)).collect()).collect();
        let mut widths = vec![0.0_f32; rows.iter().map(Vec::len).max().unwrap_or(0)];
        for (k, cell) in rows.iter().flat_map(|row| row.iter().enumerate()) {
            widths[k] = widths[k].max(cell.width);
        }
        let line = |row: Vec<Piece>| {
            let cells = row.into_iter().zip(&widths).flat_map(|(cell, &width)| {
                [Piece::space(em), if is_centred { cell.centred(width) } else { Piece { width, ..cell } }]
            });
            let margin = || [Piece::space(0.1 * em)];
            let line = Piece::row(margin().into_iter().chain(cells.skip(1)).chain(margin()));
            line.padded(0.17 * em, 0.17 * em).strutted(STRUT[0] * em, STRUT[1] * em)
        };
        self.on_axis(Piece::column(rows.into_iter().map(line)))
    }
}

/// The letter in Unicode's mathematical italic alphabets. Greek capitals stay upright, as in TeX.
fn italic(letter: char) -> char {
    let shifted = |first: char, start: u32| char::from_u32(start + u32::from(letter) - u32::from(first));
    match letter {
        'h' => Some('\u{210e}'),
        'A'..='Z' => shifted('A', 0x1d434),
        'a'..='z' => shifted('a', 0x1d44e),
        'α'..='ω' => shifted('α', 0x1d6fc),
        _ => None,
    }
    .unwrap_or(letter)
}
