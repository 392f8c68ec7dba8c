//! How the names of a document look in its formulas: `spring.q` is q with the subscript spring, and `omega` is ω.
//!
//! Names that would look alike, such as `r1` and `r_1`, are printed as they are spelt.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Form;
use crate::font::Face;
use crate::{Block, Document, Inline, Math};

/// Without the letters that look Latin.
#[rustfmt::skip]
pub const GREEK: [(&str, char); 34] = [
    ("alpha", 'α'), ("beta", 'β'), ("gamma", 'γ'), ("delta", 'δ'), ("epsilon", 'ε'), ("zeta", 'ζ'), ("eta", 'η'),
    ("theta", 'θ'), ("iota", 'ι'), ("kappa", 'κ'), ("lambda", 'λ'), ("mu", 'μ'), ("nu", 'ν'), ("xi", 'ξ'), ("pi", 'π'),
    ("rho", 'ρ'), ("sigma", 'σ'), ("tau", 'τ'), ("upsilon", 'υ'), ("phi", 'φ'), ("chi", 'χ'), ("psi", 'ψ'),
    ("omega", 'ω'), ("Gamma", 'Γ'), ("Delta", 'Δ'), ("Theta", 'Θ'), ("Lambda", 'Λ'), ("Xi", 'Ξ'), ("Pi", 'Π'),
    ("Sigma", 'Σ'), ("Upsilon", 'Υ'), ("Phi", 'Φ'), ("Psi", 'Ψ'), ("Omega", 'Ω'),
];
/// A longer name could not be broken if it were a subscript.
const LONGEST_SYMBOL: usize = 64;

#[derive(Default)]
pub struct Notation {
    spelt: FxHashSet<String>,
}

impl Notation {
    pub fn of(document: &Document) -> Self {
        let names = names(document);
        let mut looks: FxHashMap<Form, Vec<&str>> = FxHashMap::default();
        for name in names {
            if let Some(form) = symbol(name) {
                looks.entry(form).or_default().push(name);
            }
        }
        let alike = looks.into_values().filter(|names| names.len() > 1).flatten();
        Self { spelt: alike.filter(|name| name.chars().count() > 1).map(str::to_owned).collect() }
    }

    pub(super) fn name(&self, name: &str) -> Form {
        symbol(name).filter(|_| !self.spelt.contains(name)).unwrap_or_else(|| Form::Word(Face::Mono, name.to_owned()))
    }
}

fn names(document: &Document) -> FxHashSet<&str> {
    fn formula(inline: &Inline) -> Option<&Math> {
        if let Inline::Math(math) = inline { Some(math) } else { None }
    }
    let mut formulas: Vec<&Math> = Vec::new();
    for block in &document.blocks {
        match block {
            Block::Paragraph(inlines) => formulas.extend(inlines.iter().filter_map(formula)),
            Block::Table(table) => formulas.extend(table.rows.iter().flatten().filter_map(formula)),
            Block::Equations(equations) => formulas.extend(equations.iter().flatten()),
            Block::Heading(..) | Block::Code(_) | Block::Figure { .. } => {}
        }
    }
    let names = formulas.into_iter().flat_map(Math::parts).filter_map(|part| match part {
        Math::Name(name) | Math::Call(name, _) => Some(name.as_str()),
        _ => None,
    });
    names.collect()
}

fn letter(text: &str) -> Option<Form> {
    let greek = || GREEK.iter().find(|(name, letter)| *name == text || text.chars().eq([*letter]));
    match text.as_bytes() {
        [latin] if latin.is_ascii_alphabetic() => Some(Form::Letter(char::from(*latin), 0)),
        _ => greek().map(|&(_, letter)| Form::Letter(letter, 0)),
    }
}

fn subscript(text: &str) -> Form {
    let is_number = text.bytes().all(|byte| byte.is_ascii_digit());
    letter(text).unwrap_or_else(|| if is_number { Form::Number(text.to_owned()) } else { Form::upright(text) })
}

/// `None` for what is no path.
fn symbol(path: &str) -> Option<Form> {
    match path {
        "time" => return Some(Form::Letter('t', 0)),
        "true" | "false" => return Some(Form::upright(path)),
        _ if path.chars().count() > LONGEST_SYMBOL => return None,
        _ => {}
    }
    let (owner, leaf) = path.rsplit_once('.').map_or((None, path), |(owner, leaf)| (Some(owner), leaf));
    let (word, indices) = match leaf.split_once('[') {
        Some((word, indices)) => (word, Some(indices.strip_suffix(']')?)),
        None => (leaf, None),
    };
    if word.is_empty() || !word.chars().all(|c| c.is_alphanumeric() || c == '_') {
        return None;
    }
    let mut parts = word.split('_');
    let head = parts.next()?;
    let stem = head.trim_end_matches(|c: char| c.is_ascii_digit());
    let (base, mut scripts) = match letter(stem).filter(|_| parts.clone().all(|part| !part.is_empty())) {
        Some(base) => (base, [&head[stem.len()..]].into_iter().filter(|it| !it.is_empty()).chain(parts).collect()),
        None => (Form::Word(Face::Italic, word.to_owned()), Vec::new()),
    };
    scripts.extend(indices.into_iter().flat_map(|indices| indices.split(',').map(str::trim)).chain(owner));
    if scripts.iter().any(|script| script.is_empty()) {
        return None;
    }
    Some(if scripts.is_empty() { base } else { base.subscripted(Form::list(scripts.into_iter().map(subscript))) })
}
