//! Reads the text of a PDF back from its bytes, as a viewer would: by its fonts' widths and character maps.

use std::collections::HashMap;

/// A run of text, in points from the foot of the page.
#[derive(Debug)]
pub struct Run {
    pub text: String,
    pub left: f64,
    pub right: f64,
    pub baseline: f64,
}

pub struct Page {
    pub runs: Vec<Run>,
    /// For each link, the number of the page that it leads to.
    pub links: Vec<usize>,
    /// The drawing operators.
    pub content: String,
}

impl Page {
    /// From top to bottom, without the page number.
    pub fn lines(&self) -> Vec<String> {
        let mut runs: Vec<&Run> = self.runs.iter().filter(|run| run.baseline > 50.0).collect();
        runs.sort_by(|a, b| b.baseline.total_cmp(&a.baseline).then(a.left.total_cmp(&b.left)));
        let join = |line: &[&Run]| {
            let gap = |k: usize| if k > 0 && line[k].left - line[k - 1].right > 2.0 { " " } else { "" };
            let text: String = (0..line.len()).flat_map(|k| [gap(k), &line[k].text]).collect();
            text.split_whitespace().collect::<Vec<_>>().join(" ")
        };
        runs.chunk_by(|a, b| a.baseline == b.baseline).map(join).collect()
    }
}

struct Objects(HashMap<usize, String>);

/// One character for each byte.
fn latin(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}

fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    text.split_once(start).and_then(|(_, rest)| rest.split_once(end)).map_or("", |(inside, _)| inside)
}

fn references(text: &str) -> Vec<usize> {
    text.split_whitespace().step_by(3).map(|number| number.parse().unwrap()).collect()
}

impl Objects {
    fn follow(&self, text: &str, key: &str) -> &str {
        &self.0[&references(between(text, key, "R"))[0]]
    }

    fn stream(&self, text: &str, key: &str) -> String {
        let packed = between(self.follow(text, key), "stream\n", "\nendstream");
        let bytes: Vec<u8> = packed.chars().map(|c| c as u8).collect();
        latin(&miniz_oxide::inflate::decompress_to_vec_zlib(&bytes).unwrap())
    }

    /// Each code's character and width.
    fn font(&self, font: &str) -> HashMap<u16, (char, f64)> {
        let widths = between(self.follow(font, "/DescendantFonts ["), "/W [0 [", "]");
        let widths: Vec<f64> = widths.split_whitespace().map(|width| width.parse().unwrap()).collect();
        let map = self.stream(font, "/ToUnicode ");
        let pair = |line: &str| {
            let (code, character) = line.strip_prefix('<')?.strip_suffix('>')?.split_once("> <")?;
            let (code, character) = (u16::from_str_radix(code, 16).ok()?, u32::from_str_radix(character, 16).ok()?);
            Some((code, (char::from_u32(character)?, widths[usize::from(code)] / 1000.0)))
        };
        map.split_once("endcodespacerange").unwrap().1.lines().filter_map(pair).collect()
    }
}

/// The bytes of a string in either of its notations.
fn string(text: &str) -> Vec<u8> {
    let inside = &text[1..text.len() - 1];
    if text.starts_with('<') {
        return (0..inside.len()).step_by(2).map(|k| u8::from_str_radix(&inside[k..k + 2], 16).unwrap()).collect();
    }
    let (mut bytes, mut rest) = (Vec::new(), inside.bytes());
    while let Some(byte) = rest.next() {
        bytes.push(match if byte == b'\\' { rest.next() } else { None } {
            None => byte,
            Some(first @ b'0'..=b'3') => rest.by_ref().take(2).fold(first - b'0', |sum, digit| 8 * sum + digit - b'0'),
            Some(letter) => b"btnfr".iter().position(|&it| it == letter).map_or(letter, |k| [8, 9, 10, 12, 13][k]),
        });
    }
    bytes
}

pub fn read(pdf: &[u8]) -> Vec<Page> {
    let text = latin(pdf);
    let object = |text: &str| {
        let (head, body) = text.split_once(" 0 obj\n")?;
        Some((head.lines().last()?.parse().ok()?, body.to_owned()))
    };
    let objects = Objects(text.split("\nendobj").filter_map(object).collect());
    let kids = references(between(&text, "/Kids [", "]"));
    let page = |id: &usize| {
        let page = &objects.0[id];
        let resources = objects.follow(page, "/Resources ");
        let content = objects.stream(page, "/Contents ");
        let (mut runs, mut fonts) = (Vec::new(), HashMap::new());
        let (mut font, mut size, mut place) = ("", 0.0, [0.0; 2]);
        for (operands, operator) in content.lines().filter_map(|line| line.rsplit_once(' ')) {
            let numbers: Vec<f64> = operands.split(' ').filter_map(|word| word.parse().ok()).collect();
            match operator {
                "Tf" => (font, size) = (operands.split(' ').next().unwrap(), numbers[0]),
                "Td" => place = [numbers[0], numbers[1]],
                "Tm" => place = [numbers[4], numbers[5]],
                "Tj" => {
                    let font = fonts.entry(font).or_insert_with(|| objects.font(objects.follow(resources, font)));
                    let bytes = string(operands);
                    let glyphs = || bytes.chunks(2).map(|code| font[&u16::from_be_bytes([code[0], code[1]])]);
                    let [left, baseline] = place;
                    let right = left + size * glyphs().map(|(_, width)| width).sum::<f64>();
                    runs.push(Run { text: glyphs().map(|(character, _)| character).collect(), left, right, baseline });
                }
                _ => {}
            }
        }
        let target = |link: &usize| {
            let target = references(between(&objects.0[link], "/Dest [", "R"))[0];
            1 + kids.iter().position(|&kid| kid == target).unwrap()
        };
        Page { runs, links: references(between(page, "/Annots [", "]")).iter().map(target).collect(), content }
    };
    kids.iter().map(page).collect()
}
