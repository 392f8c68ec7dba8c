//! The report's equations: the best form that the model allows, and no more of it than anyone would read.

use halfarrow_document::{Block, Inline, Math};
use halfarrow_syntax::Diagnostic;

use super::{View, counted};
use crate::{Format, Refusal, Request, Sheet, Subject, equations, linear};

/// For one section.
const MOST_EQUATIONS: usize = 40;
/// Of names and numbers in one section, which is about three pages.
const MOST_SYMBOLS: usize = 2500;
/// A model with more states gets a sentence in place of its matrices and transfer functions.
const MOST_STATES: usize = 24;

pub fn dae(subject: &Subject, request: &Request) -> Result<Sheet, Refusal> {
    equations::dae(subject, request).map(|sheet| with_notation(sheet, request))
}

pub fn ode(subject: &Subject, request: &Request) -> Result<Sheet, Refusal> {
    let sheet = symbolic_or_numeric(equations::ode, subject, request);
    sheet.or_else(|refusal| equations::dae(subject, request).map_err(|_| refusal)).map(|it| with_notation(it, request))
}

/// In numbers for a nonlinear model, and for a large one, whose matrices are then only described.
pub fn ss(subject: &Subject, request: &Request) -> Result<Sheet, Refusal> {
    let symbolic = is_small(subject, request).then(|| equations::ss(subject, request).ok()).flatten();
    symbolic.filter(|it| is_readable(it, request)).map_or_else(|| linear::linearize(subject, request), Ok)
}

pub fn tf(subject: &Subject, request: &Request) -> Result<Sheet, Refusal> {
    if !is_small(subject, request) {
        let error = Diagnostic::error(format!("a model of over {MOST_STATES} states has too long a formula to read"));
        return Err(error.help("its poles and its frequency response say more, and `--all` tries it anyway").into());
    }
    symbolic_or_numeric(equations::tf, subject, request)
}

fn is_small(subject: &Subject, request: &Request) -> bool {
    request.all || subject.structure().is_ok_and(|structure| structure.states.len() <= MOST_STATES)
}

fn is_readable(sheet: &Sheet, request: &Request) -> bool {
    request.all || sheet.blocks.iter().map(symbols_in).sum::<usize>() <= MOST_SYMBOLS
}

fn symbolic_or_numeric(view: View, subject: &Subject, request: &Request) -> Result<Sheet, Refusal> {
    let symbolic = view(subject, request);
    if request.numeric || symbolic.as_ref().is_ok_and(|sheet| is_readable(sheet, request)) {
        return symbolic;
    }
    match view(subject, &Request { numeric: true, ..request.clone() }) {
        Ok(mut sheet) if symbolic.is_err() || is_readable(&sheet, request) => {
            sheet
                .blocks
                .insert(0, Block::prose("In symbols this would be too long, so the parameters' values stand in."));
            Ok(sheet)
        }
        _ => symbolic,
    }
}

/// Says how a path is typeset, by one that occurs.
fn with_notation(mut sheet: Sheet, request: &Request) -> Sheet {
    let sides = sheet.blocks.iter().flat_map(|block| if let Block::Equations(all) = block { &all[..] } else { &[] });
    let path = sides.flatten().flat_map(leaves).find_map(|leaf| match leaf {
        Math::Name(path) if path.contains('.') => Some(path.clone()),
        _ => None,
    });
    if let Some(path) = path.filter(|_| request.format != Format::Text) {
        let words = |text: &str| Inline::Text(text.to_owned());
        let example = Inline::Math(Math::name(&path));
        let sentence = [words("A subscript names the owner: "), example, words(" is "), Inline::Code(path), words(".")];
        sheet.blocks.insert(0, Block::Paragraph(sentence.into()));
    }
    sheet
}

/// The names and numbers, from left to right.
fn leaves(math: &Math) -> impl Iterator<Item = &Math> {
    math.parts().filter(|part| matches!(part, Math::Name(_) | Math::Number(_)))
}

fn symbols_in(block: &Block) -> usize {
    if let Block::Equations(equations) = block { equations.iter().flatten().flat_map(leaves).count() } else { 0 }
}

/// Leaves out the equations after the first few pages, and says so.
pub fn abridged(mut blocks: Vec<Block>, request: &Request) -> Vec<Block> {
    let (mut kept, mut symbols, mut left_out) = (0, 0, 0);
    for block in blocks.iter_mut().filter(|_| !request.all) {
        let Block::Equations(equations) = block else { continue };
        equations.retain(|equation| {
            let size = equation.iter().flat_map(leaves).count();
            let fits = kept < MOST_EQUATIONS && symbols + size <= MOST_SYMBOLS;
            (kept, symbols) = if fits { (kept + 1, symbols + size) } else { (kept, symbols) };
            left_out += usize::from(!fits);
            fits
        });
    }
    blocks.retain(|block| !matches!(block, Block::Equations(equations) if equations.is_empty()));
    if left_out > 0 {
        let rest = counted(left_out, "equation that is", "equations that are");
        blocks.push(Block::prose(format!("`--all` adds {rest} left out here for length.")));
    }
    blocks
}
