//! The PDF.

use halfarrow_document::{Align, Block, Document, Inline, Math, Table, drawing_as_pdf};

use crate::reader::{Page, read};
use crate::{DRAWING, random, untitled};

fn pages(document: &Document) -> Vec<Page> {
    read(&document.pdf().unwrap())
}

#[test]
fn nothing_crosses_the_margins() {
    // A4 is 595 by 842 points, and the margins are over 2 cm.
    for seed in 0..24 {
        for (k, page) in pages(&random::document(seed)).iter().enumerate() {
            let (number, runs) = page.runs.split_last().unwrap();
            assert_eq!(number.text, (k + 1).to_string());
            for run in runs {
                assert!(run.left > 61.5 && run.right < 534.0, "seed {seed}, page {}: {run:?}", k + 1);
                assert!(run.baseline > 71.0 && run.baseline < 779.0, "seed {seed}, page {}: {run:?}", k + 1);
            }
        }
    }
}

#[test]
fn a_broken_formula_keeps_every_term_in_order() {
    let sum = |terms: std::ops::Range<u32>| Math::Sum(terms.map(|k| Math::number(k.into())).collect());
    for count in [10, 100, 3000] {
        let root = Math::Call("sqrt".into(), vec![sum(1000 + count..1000 + 2 * count)]);
        let fraction = Math::Quotient(Box::new([sum(1000..1000 + count), root]));
        let pages = pages(&untitled([Block::Equations(vec![[Math::name("y"), fraction]])]));
        let numbers = pages.iter().flat_map(|page| &page.runs).filter_map(|run| run.text.parse::<u32>().ok());
        assert!(numbers.filter(|&number| number >= 1000).eq(1000..1000 + 2 * count), "{count}");
    }
}

#[test]
fn the_contents_give_each_headings_page_and_no_heading_ends_a_page() {
    let mut rng = fastrand::Rng::with_seed(1);
    let section = |k: usize| {
        let level = if k.is_multiple_of(4) { 1 } else { 2 };
        [Block::Heading(level, format!("Topic{k}")), Block::prose("word ".repeat(rng.usize(1..300)))]
    };
    let blocks = (0..80).flat_map(section).collect();
    let pages = pages(&Document { title: "Title".into(), has_contents: true, blocks });
    let lines: Vec<Vec<String>> = pages.iter().map(Page::lines).collect();
    let links: Vec<usize> = pages.iter().flat_map(|page| page.links.clone()).collect();
    assert!(pages.len() > 10 && !pages[1].links.is_empty() && links.len() == 80);
    for (k, link) in links.into_iter().enumerate() {
        let number = if k % 4 == 0 { format!("{}", k / 4 + 1) } else { format!("{}.{}", k / 4 + 1, k % 4) };
        let heading = format!("{number} Topic{k}");
        let page = lines.iter().position(|lines| lines.contains(&heading)).unwrap();
        let entry = lines.iter().flatten().find(|line| line.starts_with(&format!("{heading} "))).unwrap();
        assert!(entry.ends_with(&format!(" {}", page + 1)), "{entry}");
        assert_eq!(link, page + 1);
        assert_ne!(lines[page].last(), Some(&heading));
    }
}

#[test]
fn a_long_table_repeats_its_header_and_loses_no_row() {
    let rows = (0..200).map(|k| vec![Inline::Code(format!("p{k}")), Inline::Text(k.to_string())]).collect();
    let columns = vec![("Name".into(), Align::Left), ("Value".into(), Align::Right)];
    let pages = pages(&untitled([Block::Table(Table { columns, rows })]));
    assert!(pages.len() > 2 && pages.iter().all(|page| page.lines()[0] == "Name Value"));
    assert!(pages.iter().flat_map(|page| page.lines().split_off(1)).eq((0..200).map(|k| format!("p{k} {k}"))));
}

#[test]
fn a_character_that_no_font_has_is_spelt_by_its_number() {
    let pages = pages(&untitled([Block::prose("Größe Ω давление 温 🙂")]));
    assert_eq!(pages[0].lines(), ["Größe Ω давление [U+6E29] [U+1F642]"]);
}

#[test]
fn a_document_always_gives_the_same_bytes() {
    assert_eq!(random::document(3).pdf().unwrap(), random::document(3).pdf().unwrap());
    assert_eq!(pages(&Document::default()).len(), 1);
}

#[test]
fn a_drawing_is_vectors_and_text_on_a_page_of_its_size() {
    let pdf = drawing_as_pdf(DRAWING).unwrap();
    // A pixel is three quarters of a point.
    assert!(String::from_utf8_lossy(&pdf).contains("/MediaBox [0 0 300 150]"));
    let [page] = &read(&pdf)[..] else { panic!("not one page") };
    assert_eq!(page.runs.iter().map(|run| run.text.as_str()).collect::<String>(), "R: url(#frame)");
    assert_eq!((page.runs[0].left, page.runs[0].baseline), (30.0, 60.0));
    assert!(page.content.contains("10 20 m\n390 180 l\nS"), "{}", page.content);
    assert!(drawing_as_pdf("<svg").is_err());
}
