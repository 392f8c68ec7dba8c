//! Arranges equations in lines of a given width, in ems.

use super::breaking::{TALLEST, broken, fits};
use super::{COMMA, EQUALS, Form, Notation};
use crate::Math;

/// If a left side takes more than this share of the width, the equals signs are not aligned.
const WIDEST_LEFT: f32 = 0.42;

/// What the left sides may gain when another matrix is listed.
const LISTED_INDICES: f32 = 2.0;

/// The right parts start at one place, and the left parts end there.
pub struct Line {
    pub left: Form,
    pub right: Form,
    /// Of the right part, so that a matrix fits.
    pub scale: f32,
    /// Whether it goes on with the equation of the line above.
    pub continues: bool,
}

pub struct Display {
    pub lines: Vec<Line>,
    /// Of the left parts.
    pub left_width: f32,
}

/// An equation, or a sentence if there is no left side.
struct Statement {
    left: Option<Form>,
    right: Form,
    /// Whether it may follow the last statement on its line.
    runs_on: bool,
}

impl Display {
    /// A matrix shrinks down to `least_scale`. If it still does not fit, its entries are listed.
    pub fn new(equations: &[[Math; 2]], notation: &Notation, width: f32, least_scale: f32) -> Self {
        let widest_left = |statements: &[Statement]| {
            let lefts = statements.iter().filter_map(|it| it.left.as_ref().map(|left| left.set(1.0)));
            lefts.map(|left| if left.span() > TALLEST { f32::INFINITY } else { left.width }).fold(0.0, f32::max)
        };
        let statement = |[left, right]: &[Math; 2]| Statement {
            left: Some(notation.displayed(left)),
            right: notation.displayed(right),
            runs_on: false,
        };
        let whole: Vec<Statement> = equations.iter().map(statement).collect();
        let room = width - widest_left(&whole).min(WIDEST_LEFT * width) - LISTED_INDICES - EQUALS.width();
        let mut statements = Vec::new();
        for statement in whole {
            match statement {
                Statement { left: Some(left), right: Form::Matrix(rows), .. }
                    if scale(&Form::Matrix(rows.clone()), room) < least_scale =>
                {
                    statements.extend(entries(left, rows));
                }
                _ => statements.push(statement),
            }
        }
        let left_width = Some(widest_left(&statements)).filter(|&it| it <= WIDEST_LEFT * width);
        let mut display = Self { lines: Vec::new(), left_width: left_width.unwrap_or(0.0) };
        for statement in statements {
            display.add(statement, left_width.is_some(), width - display.left_width, least_scale);
        }
        display
    }

    fn add(&mut self, statement: Statement, is_aligned: bool, room: f32, least_scale: f32) {
        let nothing = || Form::Row(Vec::new());
        let Statement { left, right, runs_on } = statement;
        if let (true, Some(left), Some(last)) = (runs_on, &left, self.lines.last_mut()) {
            let parts = vec![last.right.clone(), COMMA, Form::Quad, left.clone(), EQUALS, right.clone()];
            if !last.continues && fits(&Form::Row(parts.clone()), room) {
                return last.right = Form::Row(parts);
            }
        }
        let has_matrix = has_matrix(&right);
        let (left, mut row) = match left {
            Some(left) if is_aligned => (left, vec![EQUALS]),
            Some(left) => (nothing(), vec![left, EQUALS]),
            None => (nothing(), Vec::new()),
        };
        row.push(right);
        let right = Form::Row(row);
        if let Some(scale) = has_matrix.then(|| scale(&right, room)).filter(|&scale| scale >= least_scale) {
            return self.lines.push(Line { left, right, scale, continues: false });
        }
        let mut left = Some(left);
        for right in broken(right, room) {
            let continues = left.is_none();
            self.lines.push(Line { left: left.take().unwrap_or_else(nothing), right, scale: 1.0, continues });
        }
    }
}

fn has_matrix(form: &Form) -> bool {
    match form {
        Form::Matrix(_) => true,
        Form::Row(parts) => parts.iter().any(has_matrix),
        Form::Fenced(_, inner, _) | Form::Scripts { base: inner, .. } => has_matrix(inner),
        _ => false,
    }
}

/// At which it fits.
fn scale(form: &Form, room: f32) -> f32 {
    let piece = form.set(1.0);
    (room / piece.width).min(TALLEST / piece.span()).min(1.0)
}

/// An equation for each entry of a matrix that is not zero.
fn entries(left: Form, rows: Vec<Vec<Form>>) -> Vec<Statement> {
    let (height, width) = (rows.len(), rows.first().map_or(0, Vec::len));
    let owner = match left {
        Form::Matrix(lefts) if lefts.iter().map(Vec::len).eq(rows.iter().map(Vec::len)) => {
            let pairs = lefts.into_iter().flatten().zip(rows.into_iter().flatten());
            return pairs.map(|(left, right)| Statement { left: Some(left), right, runs_on: false }).collect();
        }
        Form::Letter(..) | Form::Word(..) => left,
        _ => left.bracketed(),
    };
    let mut statements = Vec::new();
    for (i, row) in rows.into_iter().enumerate() {
        let present = row.into_iter().enumerate().filter(|(_, entry)| *entry != Form::Number("0".into()));
        for (k, (j, right)) in present.enumerate() {
            let indices = [i, j].into_iter().take(if width == 1 { 1 } else { 2 });
            let left = owner.clone().subscripted(Form::list(indices.map(|it| Form::Number((it + 1).to_string()))));
            statements.push(Statement {
                left: Some(left),
                right,
                runs_on: k > 0 || (width == 1 && !statements.is_empty()),
            });
        }
    }
    if statements.len() < height * width {
        let which = if statements.is_empty() { "all its entries" } else { "its other entries" };
        let words = Form::upright(&format!(" is {height} by {width}, and {which} are zero."));
        statements.push(Statement { left: None, right: Form::Row(vec![Form::Quad, owner, words]), runs_on: false });
    }
    statements
}
