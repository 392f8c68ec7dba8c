//! Prints a document as one HTML page, which runs nothing and fetches nothing.

mod mathml;

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::font::Face;
use crate::formula::{self, Display, Notation};
use crate::outline::Heading;
use crate::{Align, Block, Document, Inline, Math, Table, printable};

/// In ems: what a printed page holds. On a narrower screen, a formula scrolls by itself.
const FORMULA_WIDTH: f32 = 42.0;
const IN_LINE_WIDTH: f32 = 18.0;
/// In print, a table of no more rows stays on one page.
const SHORT_TABLE: usize = 12;
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; font-src data:";

impl Document {
    pub fn html(&self) -> String {
        let (notation, outline) = (Notation::of(self), self.outline());
        let title = escaped(&self.title);
        let mut body = if title.is_empty() { String::new() } else { format!("<h1>{title}</h1>\n") };
        if self.has_contents && !outline.is_empty() {
            body += &contents(&outline);
        }
        let (mut headings, mut figures) = (outline.iter().enumerate(), 0);
        for block in &self.blocks {
            body += &match block {
                Block::Heading(..) => headings.next().map(|(index, it)| heading(index, it)).unwrap_or_default(),
                Block::Paragraph(parts) => {
                    format!("<p>{}</p>\n", parts.iter().map(|it| inline(it, &notation)).collect::<String>())
                }
                Block::Table(it) => table(it, &notation),
                Block::Equations(it) => equations(it, &notation),
                Block::Code(text) => {
                    let lines = text.lines().map(|line| escaped(&line.replace('\t', "  ")) + "\n");
                    format!("<pre>\n{}</pre>\n", lines.collect::<String>())
                }
                Block::Figure { svg, caption, .. } => {
                    figures += 1;
                    figure(svg, caption, figures)
                }
            };
        }
        // Without a font made for mathematics, which many machines lack, brackets do not grow.
        let font = body.contains("<math").then(|| {
            let data = BASE64_STANDARD.encode(Face::Math.data());
            format!("@font-face {{ font-family: \"Halfarrow Math\"; src: url(data:font/otf;base64,{data}); }}\n")
        });
        format!(
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\n\
             <title>{}</title>\n<style>\n{}{}</style>\n</head>\n<body>\n{body}</body>\n</html>\n",
            if title.is_empty() { "halfarrow" } else { &title },
            include_str!("style.css"),
            font.unwrap_or_default(),
        )
    }
}

fn escaped(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

fn label(heading: &Heading) -> String {
    let text = escaped(heading.text);
    if heading.number.is_empty() { text } else { format!("<span class=\"number\">{}</span> {text}", heading.number) }
}

fn contents(outline: &[Heading]) -> String {
    let entry = |(index, heading): (usize, &Heading)| {
        format!("<li class=\"rank{}\"><a href=\"#heading{index}\">{}</a></li>\n", heading.rank, label(heading))
    };
    let entries: String = outline.iter().enumerate().filter(|(_, it)| it.is_in_contents()).map(entry).collect();
    format!("<nav>\n<h2>Contents</h2>\n<ul>\n{entries}</ul>\n</nav>\n")
}

fn heading(index: usize, heading: &Heading) -> String {
    format!("<h{0} id=\"heading{index}\">{1}</h{0}>\n", heading.rank + 1, label(heading))
}

fn inline(inline: &Inline, notation: &Notation) -> String {
    match inline {
        Inline::Text(text) => escaped(text),
        Inline::Code(text) => format!("<code>{}</code>", escaped(text)),
        Inline::Math(math) => {
            let lines = formula::broken(notation.in_line(math), IN_LINE_WIDTH);
            lines.iter().map(mathml::math).collect::<Vec<_>>().join("<br>")
        }
        Inline::Unit(unit) => mathml::math(&formula::unit(unit)),
    }
}

fn table(table: &Table, notation: &Notation) -> String {
    let row = |tag: &str, cells: Vec<String>| {
        let cell = |(k, cell): (usize, String)| {
            format!("<{tag}{}>{cell}</{tag}>", if table.align(k) == Align::Right { " class=\"right\"" } else { "" })
        };
        format!("<tr>{}</tr>\n", cells.into_iter().enumerate().map(cell).collect::<String>())
    };
    let names = table.columns.iter().map(|(name, _)| escaped(name)).collect();
    let head = if table.has_header() { format!("<thead>\n{}</thead>\n", row("th", names)) } else { String::new() };
    let rows = table.rows.iter().map(|cells| row("td", cells.iter().map(|cell| inline(cell, notation)).collect()));
    let whole = if table.rows.len() <= SHORT_TABLE { " whole" } else { "" };
    format!("<div class=\"wide{whole}\"><table>\n{head}<tbody>\n{}</tbody>\n</table></div>\n", rows.collect::<String>())
}

fn equations(equations: &[[Math; 2]], notation: &Notation) -> String {
    // Browsers do not align the baselines of formulas in a table's cells, so each line is a line of text.
    let display = Display::new(equations, notation, FORMULA_WIDTH, 0.75);
    let mut lines = String::new();
    for line in &display.lines {
        let [left, mut right] = [&line.left, &line.right].map(mathml::math);
        if line.scale < 1.0 {
            right = format!("<small style=\"font-size: {:.2}em\">{right}</small>", line.scale);
        }
        lines += &format!("<div><span>{left}</span>{right}</div>\n");
    }
    let left = display.left_width;
    format!("<div class=\"wide\"><div class=\"equations\" style=\"--left: {left:.1}em\">\n{lines}</div></div>\n")
}

fn figure(svg: &str, caption: &str, number: usize) -> String {
    let svg = svg.find("<svg").map_or("", |start| &svg[start..]);
    let width = svg.split_once(" width=\"").and_then(|(_, rest)| rest.split('"').next()?.parse::<f64>().ok());
    let size = width.map(|width| format!(" style=\"--width: {width}px; max-width: {width}px\"")).unwrap_or_default();
    // The drawings of a page share its ids. A label cannot be mistaken for a tag, since its `<` is escaped.
    let mut drawing = String::new();
    for part in svg.split_inclusive('>') {
        let (text, tag) = part.split_at(part.find('<').unwrap_or(part.len()));
        let own = |tag: String, start: &str| tag.replace(start, &format!("{start}figure{number}-"));
        drawing.extend([text, &[" id=\"", "url(#", "href=\"#"].into_iter().fold(tag.to_owned(), own)]);
    }
    let caption = if caption.is_empty() { String::new() } else { format!(": {}", escaped(caption)) };
    format!(
        "<figure>\n<div class=\"wide\"{size}>\n{drawing}</div>\n<figcaption>Figure {number}{caption}</figcaption>\n</figure>\n"
    )
}
