//! Prints a formula as MathML Core.

use super::escaped;
use crate::font::Face;
use crate::formula::{Form, Role};

pub fn math(form: &Form) -> String {
    format!("<math>{}</math>", element(form, false))
}

/// Exactly one element. Scripts have no space about their signs.
fn element(form: &Form, is_script: bool) -> String {
    let inner = |form: &Form| element(form, is_script);
    match form {
        Form::Letter(letter, dots) => {
            let upright = if ('Α'..='Ω').contains(letter) { " mathvariant=\"normal\"" } else { "" };
            let letter = format!("<mi{upright}>{letter}</mi>");
            match dots {
                0 => letter,
                _ => format!("<mover accent=\"true\">{letter}<mo>{}</mo></mover>", if *dots == 1 { '˙' } else { '¨' }),
            }
        }
        Form::Word(face, text) => {
            let class = match face {
                Face::Italic => " class=\"word\"",
                Face::Mono => " class=\"spelt\"",
                _ => "",
            };
            format!("<mi mathvariant=\"normal\"{class}>{}</mi>", escaped(text).replace(' ', "&#160;"))
        }
        Form::Number(text) => format!("<mn>{}</mn>", escaped(text)),
        Form::Sign(text, role) => {
            let is_spaced = !is_script || matches!(role, Role::Keyword | Role::Opener);
            let [before, after] = if is_spaced { role.spaces() } else { [0.0; 2] };
            format!("<mo lspace=\"{before}em\" rspace=\"{after}em\" stretchy=\"false\">{}</mo>", escaped(text))
        }
        Form::Times => "<mo lspace=\"0\" rspace=\"0.167em\">&#x2062;</mo>".to_owned(),
        Form::Thin => "<mspace width=\"0.167em\"></mspace>".to_owned(),
        Form::Quad => "<mspace width=\"1em\"></mspace>".to_owned(),
        Form::Row(parts) => format!("<mrow>{}</mrow>", parts.iter().map(inner).collect::<String>()),
        Form::Fraction(parts) => format!("<mfrac>{}{}</mfrac>", inner(&parts[0]), inner(&parts[1])),
        Form::Scripts { base, below, above } => {
            let tag = match (below, above) {
                (Some(_), Some(_)) => "msubsup",
                (Some(_), None) => "msub",
                (None, _) => "msup",
            };
            let scripts: String = [below, above].into_iter().flatten().map(|script| element(script, true)).collect();
            format!("<{tag}>{}{scripts}</{tag}>", inner(base))
        }
        Form::Root(radicand) => format!("<msqrt>{}</msqrt>", inner(radicand)),
        Form::Fenced(open, form, close) => {
            let attributes = if form.is_tall() { GROWING } else { "stretchy=\"false\"" };
            format!("<mrow>{}{}{}</mrow>", fence(*open, attributes), inner(form), fence(*close, attributes))
        }
        Form::Fence(character) => {
            format!("<mrow>{}</mrow>", fence(*character, &format!("{GROWING} minsize=\"1.7em\"")))
        }
        Form::Matrix(rows) => {
            let grid = grid(rows.iter().map(Vec::as_slice), "");
            format!("<mrow>{}{grid}{}</mrow>", fence('[', GROWING), fence(']', GROWING))
        }
        Form::Cases(cases) => {
            format!("<mrow>{}{}</mrow>", fence('{', GROWING), grid(cases.iter().map(|case| &case[..]), FLUSH))
        }
        Form::Lines(lines) => grid(lines.chunks(1), FLUSH),
    }
}

const GROWING: &str = "stretchy=\"true\" symmetric=\"true\"";
const FLUSH: &str = " class=\"flush\" columnalign=\"left\"";

fn fence(character: char, attributes: &str) -> String {
    format!("<mo lspace=\"0\" rspace=\"0\" {attributes}>{character}</mo>")
}

fn grid<'a>(rows: impl Iterator<Item = &'a [Form]>, attributes: &str) -> String {
    let cell = |cell: &Form| format!("<mtd>{}</mtd>", element(cell, false));
    let row = |row: &[Form]| format!("<mtr>{}</mtr>", row.iter().map(cell).collect::<String>());
    format!("<mtable{attributes}>{}</mtable>", rows.map(row).collect::<String>())
}
