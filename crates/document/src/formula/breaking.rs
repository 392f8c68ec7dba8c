//! Breaks a formula into lines. Lengths are in ems.
//!
//! A part that fits on a line stays whole. One that does not is opened up into its own parts, so that breaks fall as
//! far out as they can. A long fraction, root or choice keeps its shape, with several lines inside, while that is low
//! enough. Else it is spelt out along the line.

use super::{DOT, Form, Role, SLASH};
use crate::piece::{Item, wrap};

/// Of anything that cannot be split between pages.
pub(super) const TALLEST: f32 = 44.0;
/// Of the lines after the first, with room for the sign that starts them.
const INDENT: f32 = 1.0;
const LEADING_SIGN: f32 = 1.4;
/// One inside another. This also bounds the work.
const MOST_STACKS: u8 = 2;

/// No line is wider than `width`, if that holds a few letters.
pub fn broken(form: Form, width: f32) -> Vec<Form> {
    lines(form, width, MOST_STACKS)
}

pub(super) fn fits(form: &Form, width: f32) -> bool {
    let piece = form.set(1.0);
    piece.width <= width * 1.0001 && piece.span() <= TALLEST
}

fn lines(form: Form, width: f32, stacks: u8) -> Vec<Form> {
    if fits(&form, width) {
        return vec![form];
    }
    let mut opener = Opener { room: width - INDENT - LEADING_SIGN, stacks, parts: Vec::new() };
    opener.open(form);
    let parts = opener.parts;
    let item = |(k, part): (usize, &Form)| {
        // At the start of a line, a space that multiplies becomes a dot.
        let width = if *part == Form::Times { DOT.width() } else { part.width() };
        Item { width, gap: (k > 0 && may_break(&parts[k - 1], part)).then_some(0.0) }
    };
    let ranges = wrap(&parts.iter().enumerate().map(item).collect::<Vec<_>>(), width - INDENT);
    let mut parts = parts.into_iter();
    let line = |range: std::ops::Range<usize>| {
        let mut row: Vec<Form> = parts.by_ref().take(range.len()).collect();
        if range.start > 0 {
            if row[0] == Form::Times {
                row[0] = DOT;
            }
            row.insert(0, Form::Quad);
        }
        Form::Row(row)
    };
    ranges.into_iter().map(line).collect()
}

fn may_break(before: &Form, after: &Form) -> bool {
    let starts = matches!(after, Form::Times | Form::Sign(_, Role::Binary | Role::Relation | Role::Keyword));
    starts || *after == SLASH || matches!(before, Form::Sign(_, Role::Comma))
}

struct Opener {
    room: f32,
    /// How many more may nest.
    stacks: u8,
    parts: Vec<Form>,
}

impl Opener {
    fn open(&mut self, form: Form) {
        if fits(&form, self.room) {
            return self.parts.push(form);
        }
        if let Some(stacked) = self.stacked(&form).filter(|stacked| fits(stacked, self.room)) {
            return self.parts.push(stacked);
        }
        match form {
            Form::Row(parts) | Form::Lines(parts) => parts.into_iter().for_each(|part| self.open(part)),
            Form::Word(face, text) => self.parts.extend(text.chars().map(|c| Form::Word(face, c.into()))),
            Form::Number(text) => self.parts.extend(text.chars().map(|c| Form::Number(c.into()))),
            Form::Fenced(open, inner, close) => self.enclose(open, *inner, close),
            Form::Fraction(parts) => {
                let [numerator, denominator] = *parts;
                self.open(numerator.bracketed());
                self.parts.push(SLASH);
                self.open(denominator.bracketed());
            }
            Form::Root(inner) => {
                self.parts.push(Form::upright("sqrt"));
                self.open(inner.bracketed());
            }
            Form::Scripts { base, below, above } => self.scripts(*base, below, above),
            Form::Matrix(rows) => {
                let rows = rows.into_iter().map(|row| Form::Fenced('[', Box::new(Form::list(row)), ']'));
                self.enclose('[', Form::list(rows), ']');
            }
            Form::Cases(cases) => {
                let case = |[value, condition]: [Form; 2]| Form::Row(vec![value, Form::Quad, condition]);
                let cases = cases.into_iter().flat_map(|it| [Form::Sign(";", Role::Comma), case(it)]).skip(1);
                self.enclose('{', Form::Row(cases.collect()), '}');
            }
            Form::Letter(..) | Form::Sign(..) | Form::Times | Form::Thin | Form::Quad | Form::Fence(_) => {
                self.parts.push(form)
            }
        }
    }

    fn enclose(&mut self, open: char, inner: Form, close: char) {
        self.parts.push(Form::Fence(open));
        self.open(inner);
        self.parts.push(Form::Fence(close));
    }

    /// Scripts stay on the base's last part if they can.
    fn scripts(&mut self, base: Form, below: Option<Box<Form>>, above: Option<Box<Form>>) {
        match base {
            Form::Fenced(open, inner, close) => self.enclose(open, *inner, close),
            base => self.open(base),
        }
        for (sign, script) in [("_", below), ("^", above)] {
            let (Some(script), Some(last)) = (script, self.parts.last_mut()) else { continue };
            let attach = if sign == "_" { Form::subscripted } else { Form::raised };
            let scripted = attach(last.clone(), Form::clone(&script));
            if fits(&scripted, self.room) {
                *last = scripted;
            } else {
                self.parts.push(Form::upright(sign));
                self.open(script.bracketed());
            }
        }
    }

    fn stacked(&self, form: &Form) -> Option<Form> {
        /// Narrower lines would be harder to read than a formula spelt out.
        const NARROWEST: f32 = 14.0;
        if self.stacks == 0 || self.room < NARROWEST {
            return None;
        }
        let stack = |form: &Form, width: f32| match lines(form.clone(), width, self.stacks - 1) {
            mut lines if lines.len() == 1 => lines.remove(0),
            lines => Form::Lines(lines),
        };
        match form {
            Form::Fraction(parts) => Some(Form::Fraction(Box::new([0, 1].map(|k| stack(&parts[k], self.room - 0.8))))),
            Form::Fenced(open, inner, close) if matches!(**inner, Form::Cases(_)) => {
                let narrower = Self { room: self.room - 2.0, stacks: self.stacks, parts: Vec::new() };
                Some(Form::Fenced(*open, Box::new(narrower.stacked(inner)?), *close))
            }
            Form::Root(inner) => Some(Form::Root(Box::new(stack(inner, self.room - 1.5)))),
            Form::Cases(cases) => {
                let room = self.room - 2.8;
                let widest = |k: usize| cases.iter().map(|case| case[k].width()).fold(0.0, f32::max);
                let right = widest(1).min((room / 2.0).max(room - widest(0)));
                let case = |[value, condition]: &[Form; 2]| [stack(value, room - right), stack(condition, right)];
                Some(Form::Cases(cases.iter().map(case).collect()))
            }
            _ => None,
        }
    }
}
