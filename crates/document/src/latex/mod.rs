//! Prints a document as LaTeX: a whole one if it has a title, else a fragment that needs only amsmath.

mod math;

use std::collections::BTreeSet;

use crate::columns::{self, COLUMN_GAP, Column};
use crate::font::code_point;
use crate::formula::{self, Display, Notation};
use crate::{Align, Block, Document, Inline, Math, Table};
use math::{escaped, math};

/// In ems, a little under the text of an `article` and that of our own pages.
const FRAGMENT_WIDTH: f32 = 33.5;
const DOCUMENT_WIDTH: f32 = 45.0;
/// Of a typewriter's letter at the size of code.
const CODE_LETTER: f32 = 0.43;

const PREAMBLE: &str = r"\documentclass[a4paper]{article}
\usepackage[T1]{fontenc}
\usepackage{lmodern}
\usepackage[margin=22mm]{geometry}
\usepackage{amsmath}
\usepackage{longtable}
\allowdisplaybreaks
\setlength{\parindent}{0pt}
\setlength{\parskip}{1ex}
\renewcommand{\arraystretch}{1.15}
\sloppy
";

impl Document {
    /// LaTeX cannot read our drawings, so only a figure's caption stands in its place.
    pub fn latex(&self) -> String {
        let is_whole = !self.title.is_empty();
        let width = if is_whole { DOCUMENT_WIDTH } else { FRAGMENT_WIDTH };
        let printer = Printer { notation: Notation::of(self), is_whole, width };
        let body = self.blocks.iter().map(|block| printer.block(block)).collect::<Vec<_>>().join("\n");
        if !is_whole {
            return body;
        }
        let title = escaped(&self.title);
        let contents = if self.has_contents { "\\tableofcontents\n" } else { "" };
        let declarations = declarations(title.chars().chain(body.chars()));
        format!(
            "{PREAMBLE}{declarations}\\title{{{title}}}\n\\author{{}}\n\\date{{}}\n\n\
             \\begin{{document}}\n\\maketitle\n{contents}\n{body}\n\\end{{document}}\n"
        )
    }
}

/// pdfLaTeX stops at a character that it does not know, so each such is given its number to print.
fn declarations(characters: impl Iterator<Item = char>) -> String {
    let declare = |c: char| {
        let (code, stand_in) = (u32::from(c), code_point(c));
        format!(
            "  \\ifcsname u8:\\detokenize{{{c}}}\\endcsname\\else\\DeclareUnicodeCharacter{{{code:04X}}}{{{{{stand_in}}}}}\\fi\n"
        )
    };
    let foreign: BTreeSet<char> = characters.filter(|c| !c.is_ascii()).collect();
    let lines: String = foreign.into_iter().map(declare).collect();
    if lines.is_empty() { lines } else { format!("\\ifdefined\\DeclareUnicodeCharacter\n{lines}\\fi\n") }
}

struct Printer {
    notation: Notation,
    is_whole: bool,
    width: f32,
}

impl Printer {
    fn block(&self, block: &Block) -> String {
        match block {
            Block::Heading(level, text) => {
                let (subs, star) =
                    (usize::from(*level).clamp(1, 3) - 1, if self.is_whole && *level < 3 { "" } else { "*" });
                format!("\\{}section{star}{{{}}}\n", "sub".repeat(subs), escaped(text))
            }
            Block::Paragraph(inlines) => {
                inlines.iter().map(|it| self.inline(it, self.width)).collect::<String>() + "\n"
            }
            Block::Table(table) => {
                let parts = columns::fit(table, &self.notation, self.width - COLUMN_GAP);
                parts.iter().map(|columns| self.table(table, columns)).collect::<Vec<_>>().join("\n")
            }
            Block::Equations(equations) => self.equations(equations),
            Block::Code(text) => self.code(text),
            Block::Figure { caption, .. } if self.is_whole => {
                format!("\\emph{{The PDF and HTML forms have a figure here:}} {}\n", escaped(caption))
            }
            Block::Figure { caption, .. } => format!("% A figure is left out: {}\n", escaped(caption)),
        }
    }

    fn inline(&self, inline: &Inline, width: f32) -> String {
        match inline {
            Inline::Text(text) => escaped(text),
            Inline::Code(text) if text.chars().count() as f32 * 0.53 > width.min(12.0) => {
                let parts: Vec<String> = text.split_inclusive(['.', '_', '/', '*']).map(escaped).collect();
                format!("\\texttt{{{}}}", parts.join("\\allowbreak{}"))
            }
            Inline::Code(text) => format!("\\texttt{{{}}}", escaped(text)),
            Inline::Unit(unit) if unit.is_empty() => String::new(),
            Inline::Unit(unit) => format!("\\({}\\)", math(&formula::unit(unit))),
            Inline::Math(formula) => {
                let lines = formula::broken(self.notation.in_line(formula), width);
                lines.iter().map(|line| format!("\\({}\\)", math(line))).collect::<Vec<_>>().join(" ")
            }
        }
    }

    fn table(&self, table: &Table, columns: &[Column]) -> String {
        let format = |column: &Column| match table.align(column.index) {
            _ if column.is_wrapped => format!("p{{{:.1}em}}", column.width),
            Align::Left => "l".to_owned(),
            Align::Right => "r".to_owned(),
        };
        let row = |cell: &dyn Fn(&Column) -> Option<String>| {
            let ragged = |column: &Column| {
                let lead = if column.is_wrapped { "\\rightskip=0pt plus 1fil\\relax " } else { "" };
                cell(column).map(|text| format!("{lead}{text}")).unwrap_or_default()
            };
            format!("  {} \\\\\n", columns.iter().map(ragged).collect::<Vec<_>>().join(" & "))
        };
        let mut body = "  \\hline\n".to_owned();
        if table.has_header() {
            body += &row(&|column| Some(format!("\\textbf{{{}}}", escaped(&table.columns.get(column.index)?.0))));
            body += "  \\hline\n";
        }
        body += if self.is_whole { "  \\endhead\n" } else { "" };
        for cells in &table.rows {
            body += &row(&|column| Some(self.inline(cells.get(column.index)?, column.width + 0.01)));
        }
        let (lead, name) = if self.is_whole { ("", "longtable") } else { ("\\noindent", "tabular") };
        let formats: String = columns.iter().map(format).collect();
        format!("{lead}\\begin{{{name}}}{{{formats}}}\n{body}  \\hline\n\\end{{{name}}}\n")
    }

    fn equations(&self, equations: &[[Math; 2]]) -> String {
        let lines = Display::new(equations, &self.notation, self.width, 1.0).lines;
        let lines: Vec<String> =
            lines.iter().map(|line| format!("  {} &{}", math(&line.left), math(&line.right).trim_start())).collect();
        if lines.is_empty() {
            String::new()
        } else {
            format!("\\begin{{align*}}\n{}\n\\end{{align*}}\n", lines.join(" \\\\\n"))
        }
    }

    /// Not `verbatim`, which the text could end.
    fn code(&self, text: &str) -> String {
        let mut body = String::new();
        for line in text.lines() {
            let characters: Vec<char> = line.replace('\t', "  ").trim_end().chars().collect();
            let parts =
                characters.chunks((self.width / CODE_LETTER) as usize).chain(characters.is_empty().then_some(&[][..]));
            for part in parts {
                body += &format!("\\mbox{{{}}}\\par\n", escaped(&part.iter().collect::<String>()).replace(' ', "~"));
            }
        }
        format!(
            "{{\\footnotesize\\ttfamily\\setlength{{\\parindent}}{{0pt}}\\setlength{{\\parskip}}{{0pt}}\n{body}}}\n"
        )
    }
}
