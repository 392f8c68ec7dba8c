//! `halfarrow show`: prints one representation of a model, in a format that the flags or the file's name choose.

mod hoare;

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use halfarrow_formats::Target;

use super::Outcome;
use super::args::ModelArgs;
use super::messages::{cannot_write, print, report, wrong_call};

#[derive(Args)]
pub struct ShowArgs {
    #[command(flatten)]
    model: ModelArgs,
    /// The representation
    #[arg(value_name = "WHAT")]
    what: What,
    /// Print JSON
    #[arg(long, conflicts_with = "xml")]
    json: bool,
    /// Print XML
    #[arg(long)]
    xml: bool,
    /// Write a .txt, .json or .xml file instead
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum What {
    /// The charts' transitions as Hoare triples
    Hoare,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Text,
    Json,
    Xml,
}

pub fn show(args: &ShowArgs) -> Outcome {
    let file = args.output.as_deref().filter(|&path| path != Path::new("-"));
    let format = format(args, file)?;
    let model = args.model.load().map_err(report)?;
    let text = match args.what {
        What::Hoare => hoare::render(&model.hoare_triples().map_err(report)?, format),
    };
    let Some(file) = file else { return print(&text) };
    let written = Target::create(file).and_then(|target| target.put(text.as_bytes()));
    written.or_else(|error| cannot_write(file, &error).into_outcome())
}

fn format(args: &ShowArgs, file: Option<&Path>) -> Outcome<Format> {
    let flagged = args.json.then_some(Format::Json).or(args.xml.then_some(Format::Xml));
    let Some(file) = file else { return Ok(flagged.unwrap_or(Format::Text)) };
    let named = match file.extension().map(|extension| extension.to_ascii_lowercase()) {
        None => return Ok(flagged.unwrap_or(Format::Text)),
        Some(extension) if extension == "txt" => Format::Text,
        Some(extension) if extension == "json" => Format::Json,
        Some(extension) if extension == "xml" => Format::Xml,
        Some(_) => {
            let message = format!("`{}` names no format that `show` writes", file.display());
            return Err(wrong_call(message, "end the name with .txt, .json or .xml"));
        }
    };
    if flagged.is_some_and(|flagged| flagged != named) {
        let message = format!("the flag and the name `{}` ask for different formats", file.display());
        return Err(wrong_call(message, "leave the flag out: the name is enough"));
    }
    Ok(named)
}
