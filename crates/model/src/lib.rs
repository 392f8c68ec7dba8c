//! Names, units, flattening, causality and the standard library.
//!
//! Internal to `halfarrow`, which is the only public API.

mod causality;
mod files;
mod flat;
pub mod limits;
mod names;
mod program;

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
    _program: &Program,
    _model: Option<&str>,
    _overrides: &[Override],
    _files: &dyn Files,
    _sources: &mut Sources,
) -> Result<Flattened, Vec<Diagnostic>> {
    todo!()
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

impl Flat {
    /// The variables and parameters that the paths name. `*` is a wildcard. May add variables and equations.
    pub fn columns(&mut self, _patterns: &[impl AsRef<str>]) -> Result<Vec<Column>, Vec<Diagnostic>> {
        todo!()
    }

    /// What to report when nothing is asked for.
    pub fn default_columns(&mut self) -> Vec<Column> {
        todo!()
    }

    /// What messages call a variable, such as `s[3].cap.e` or `der(x)`.
    pub fn variable_path(&self, _variable: halfarrow_expr::VarId) -> String {
        todo!()
    }
}
