//! The formats of models other than the language itself: reading them, and writing a model in one.

use std::path::Path;

use halfarrow_model::{Files, Program};
use halfarrow_syntax::{self as syntax, FileId, Sources};

use crate::{Diagnostic, Error, ErrorKind, Model};

/// A format that a model can be written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ModelFormat {
    /// The model language, `.bond`.
    Bond,
    /// A coupled model of CD++, `.ma`.
    Cdpp,
}

impl ModelFormat {
    /// The one that a file's extension names.
    pub fn of_path(path: impl AsRef<Path>) -> Option<Self> {
        match path.as_ref().extension()?.to_ascii_lowercase().to_str()? {
            "bond" => Some(Self::Bond),
            "ma" => Some(Self::Cdpp),
            _ => None,
        }
    }
}

/// A model in another format, from [`Model::convert`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Converted {
    /// The contents of the file.
    pub text: String,
    /// Warnings, such as about what was left out.
    pub diagnostics: Vec<Diagnostic>,
    /// The files that the model was read from, with its imports and tables.
    pub files: Vec<std::path::PathBuf>,
}

impl Model {
    /// Writes the model in a format.
    ///
    /// # Errors
    /// The model is wrong, or has something that the format cannot hold. [`ModelFormat::Bond`] is the model's own text,
    /// which holds nothing that has been set, selected or forced.
    pub fn convert(&self, format: ModelFormat) -> Result<Converted, Error> {
        let mut model = self.flatten()?;
        let failure = |errors| Error::new(ErrorKind::Model, model.flat.names.trace_all(errors), &model.sources);
        let (text, warnings) = match format {
            ModelFormat::Cdpp => halfarrow_cdpp::export(&model.flat).map_err(failure)?,
            ModelFormat::Bond if self.has_choices() => {
                let error = syntax::Diagnostic::error(
                    "a `.bond` file is written as the model stands, without what is set or selected",
                );
                return Err(Error::usage(error.help("leave out `--set` and `--model`, and give them to the run")));
            }
            ModelFormat::Bond => {
                let formatted = crate::model::on_large_stack(|| {
                    syntax::format(&model.sources, main_text(&model.sources)).map_err(failure)
                });
                (formatted?, Vec::new())
            }
        };
        model.warnings.extend(Diagnostic::all(model.flat.names.trace_all(warnings), &model.sources));
        Ok(Converted { text, diagnostics: model.warnings, files: model.files })
    }
}

/// The first text in the model language.
fn main_text(sources: &Sources) -> FileId {
    sources.translation().or(sources.files().next()).expect("a model has a text")
}

/// Loads a file in the format that its extension names, or else in the model language.
pub(crate) fn load(path: &Path, files: &dyn Files, sources: &mut Sources) -> Result<Program, Vec<syntax::Diagnostic>> {
    if ModelFormat::of_path(path) != Some(ModelFormat::Cdpp) {
        return Program::from_path(path, files, sources);
    }
    let unreadable = |reason| vec![syntax::Diagnostic::error(format!("cannot read `{}`: {reason}", path.display()))];
    let file = sources.add_bytes(path.display().to_string(), &files.read(path).map_err(unreadable)?);
    let translation = file.and_then(|file| halfarrow_cdpp::import(sources, file)).map_err(|error| vec![error])?;
    sources.expect_translation(translation.origins);
    Program::from_text(path, &translation.text, files, sources)
}
