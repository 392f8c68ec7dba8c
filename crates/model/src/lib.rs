//! Names, units, flattening, causality and the standard library.
//!
//! Internal to `halfarrow`, which is the only public API.

mod causality;
mod columns;
mod files;
mod flat;
mod flatten;
pub mod limits;
mod lookup;
mod names;
mod program;
mod resolve;
mod suggest;
mod template;
mod units;
mod variables;

use std::path::Path;

use halfarrow_syntax::{Diagnostic, Sources};

pub use causality::{Causality, Stroke, causality};
pub use files::{Files, NoFiles};
pub use flat::*;
pub use names::{NameId, Names};
pub use program::Program;

/// `--set path=value`, with both sides in the model language.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Override {
    pub path: String,
    pub value: String,
}

/// A flat model, and what its author should know about it.
pub struct Flattened {
    pub flat: Flat,
    pub warnings: Vec<Diagnostic>,
}

/// Flattens the program's main model, or the one named. Of two overrides of one path, the later holds.
///
/// `sources` are those that the program was loaded into. They gain the overrides and any library file that is used.
///
/// # Errors
/// What is wrong with the model, along with any warnings.
pub fn flatten(
    program: &Program,
    model: Option<&str>,
    overrides: &[Override],
    files: &dyn Files,
    sources: &mut Sources,
) -> Result<Flattened, Vec<Diagnostic>> {
    let resolved = resolve::resolve(program, model, overrides, files, sources)?;
    match flatten::flatten(&resolved) {
        Ok(flat) => Ok(Flattened { flat, warnings: resolved.warnings }),
        Err(errors) => Err(errors.into_iter().chain(resolved.warnings).collect()),
    }
}

/// Flattens a model that needs no files. Its text is called `model.bond`.
///
/// # Errors
/// What is wrong with the model.
pub fn flatten_text(text: &str) -> Result<Flat, Vec<Diagnostic>> {
    let mut sources = Sources::default();
    let program = Program::from_text(Path::new("model.bond"), text, &NoFiles, &mut sources)?;
    Ok(flatten(&program, None, &[], &NoFiles, &mut sources)?.flat)
}
