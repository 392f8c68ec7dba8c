//! Prints formulas and users' text in LaTeX, with no package but amsmath.

use crate::font::Face;
use crate::formula::{Form, GREEK, Role};
use crate::printable;

/// The columns that `bmatrix` allows.
const MOST_MATRIX_COLUMNS: usize = 10;

/// The command for a character that LaTeX knows only in formulas.
fn symbol(character: char) -> Option<String> {
    let name = match character {
        'ε' => "varepsilon",
        'φ' => "varphi",
        'µ' => "mu",
        '\u{2126}' => "Omega",
        '−' => return Some("-".to_owned()),
        '⋅' | '·' => "cdot",
        '×' => "times",
        '±' => "pm",
        '≤' => "le",
        '≥' => "ge",
        '≠' => "ne",
        '≈' => "approx",
        '∞' => "infty",
        '→' => "to",
        '←' => "gets",
        '∂' => "partial",
        _ => GREEK.iter().find(|(_, letter)| *letter == character)?.0,
    };
    Some(format!("\\{name} "))
}

/// For text mode. Nothing in the result is a command of the user's, or forms a ligature that changes its meaning.
pub fn escaped(text: &str) -> String {
    let mut result = String::new();
    for character in printable(text).chars() {
        match character {
            '#' | '$' | '%' | '&' | '_' | '{' | '}' => result.extend(['\\', character]),
            '\\' => result += "\\textbackslash{}",
            '^' => result += "\\textasciicircum{}",
            '~' => result += "\\textasciitilde{}",
            '<' => result += "\\textless{}",
            '>' => result += "\\textgreater{}",
            '|' => result += "\\textbar{}",
            '"' => result += "\\texttt{\\char34}",
            '`' => result += "\\textasciigrave{}",
            '-' if result.ends_with('-') => result += "{}-",
            // After `\\`, these would be taken for its options.
            '[' | '*' if result.is_empty() => result.extend(['{', '}', character]),
            _ => match symbol(character) {
                Some(symbol) => result += &format!("\\ensuremath{{{}}}", symbol.trim_end()),
                None => result.push(character),
            },
        }
    }
    result
}

pub fn math(form: &Form) -> String {
    print(form, false).trim_end().to_owned()
}

/// `is_nested` is whether LaTeX would make a fraction smaller here.
fn print(form: &Form, is_nested: bool) -> String {
    let inner = |form: &Form| print(form, is_nested).trim_end().to_owned();
    match form {
        Form::Letter(letter, dots) => {
            let letter = symbol(*letter).unwrap_or_else(|| letter.to_string());
            if *dots == 0 { letter } else { format!("\\{}ot{{{}}}", "d".repeat((*dots).into()), letter.trim_end()) }
        }
        Form::Word(face, text) => word(*face, text),
        Form::Number(text) if text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') => text.clone(),
        Form::Number(text) => word(Face::Roman, text),
        Form::Sign(text, role) => sign(text, *role),
        Form::Times | Form::Thin => "\\,".to_owned(),
        Form::Quad => "\\quad{}".to_owned(),
        Form::Row(parts) => parts.iter().map(|part| print(part, is_nested)).collect::<String>().replace("  ", " "),
        Form::Fraction(parts) => {
            let [top, bottom] = [0, 1].map(|k| nested(&parts[k]));
            format!("\\{}frac{{{top}}}{{{bottom}}}", if is_nested { "d" } else { "" })
        }
        Form::Scripts { base, below, above } => {
            let script = |sign: char, script: &Option<Box<Form>>| {
                script.as_ref().map(|script| format!("{sign}{{{}}}", math(script))).unwrap_or_default()
            };
            let base = if let Form::Scripts { .. } = **base { format!("{{{}}}", inner(base)) } else { inner(base) };
            format!("{base}{}{}", script('_', below), script('^', above))
        }
        Form::Root(radicand) => format!("\\sqrt{{{}}}", inner(radicand)),
        Form::Fenced(open, form, close) => match (form.is_tall(), open) {
            (true, _) => format!("\\left{open}{}\\right{close}", inner(form)),
            (false, '|') => format!("\\lvert {}\\rvert ", inner(form)),
            (false, '[') => format!("{{[}}{}]", inner(form)),
            (false, _) => format!("{open}{}{close}", inner(form)),
        },
        Form::Fence(fence @ ('{' | '}')) => format!("\\Big\\{fence}"),
        Form::Fence(fence) => format!("\\Big{}{fence}", if matches!(fence, '(' | '[') { "l" } else { "" }),
        Form::Matrix(rows) => {
            let body = grid(rows.iter().map(Vec::as_slice));
            match rows.iter().map(Vec::len).max().unwrap_or(0) {
                ..=MOST_MATRIX_COLUMNS => format!("\\begin{{bmatrix}}{body}\\end{{bmatrix}}"),
                count => format!("\\left[\\begin{{array}}{{@{{}}*{{{count}}}{{c}}@{{}}}}{body}\\end{{array}}\\right]"),
            }
        }
        Form::Cases(cases) => format!("\\begin{{cases}}{}\\end{{cases}}", grid(cases.iter().map(|case| &case[..]))),
        Form::Lines(lines) => format!("\\begin{{array}}{{@{{}}l@{{}}}}{}\\end{{array}}", grid(lines.chunks(1))),
    }
}

fn nested(form: &Form) -> String {
    print(form, true).trim().to_owned()
}

fn word(face: Face, text: &str) -> String {
    let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "_.[]".contains(c));
    let command = match (face, is_plain) {
        (Face::Italic, true) => "mathit",
        (Face::Italic, false) => "textit",
        (Face::Mono, _) => "texttt",
        (_, true) => "mathrm",
        (_, false) => "text",
    };
    format!("\\{command}{{{}}}", escaped(text))
}

fn sign(text: &str, role: Role) -> String {
    let sign: String = text.chars().map(|c| symbol(c).unwrap_or_else(|| c.to_string())).collect();
    match role {
        Role::Tight if text == "⋅" => "{\\cdot}".to_owned(),
        Role::Tight => sign,
        Role::Comma => format!("{sign} "),
        Role::Binary | Role::Relation => format!(" {} ", sign.trim_end()),
        Role::Keyword => format!("\\text{{ {text} }}"),
        Role::Opener => format!("\\text{{{text} }}"),
    }
}

fn grid<'a>(rows: impl Iterator<Item = &'a [Form]>) -> String {
    let mut body = String::new();
    let mut was_tall = None;
    for row in rows {
        let is_tall = row.iter().any(Form::is_tall);
        body += match was_tall.replace(is_tall) {
            None => "\n",
            Some(true) => " \\\\[2.5ex]\n",
            Some(false) if is_tall => " \\\\[0.8ex]\n",
            Some(false) => " \\\\\n",
        };
        body += &format!("    {}", row.iter().map(nested).collect::<Vec<_>>().join(" & "));
    }
    body + "\n  "
}
