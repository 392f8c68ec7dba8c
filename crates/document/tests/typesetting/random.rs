//! Seeded formulas and documents.

use fastrand::Rng;
use halfarrow_document::{Align, Block, Document, Inline, Math, Table};

const NAMES: [&str; 10] = [
    "x",
    "r1",
    "c_t",
    "omega",
    "spring.q",
    "s[12].cap.q",
    "specific_heat",
    "plant.boiler.drum[3].wall.e",
    "давление",
    "温度",
];

/// With about `size` names and numbers.
pub fn formula(rng: &mut Rng, size: usize) -> Math {
    if size <= 1 {
        return match rng.u8(..40) {
            0 => Math::name("long_".repeat(rng.usize(5..40))),
            1..8 => Math::number(rng.f64() * 10_f64.powi(rng.i32(-9..9))),
            _ => Math::name(NAMES[rng.usize(..NAMES.len())]),
        };
    }
    let kind = rng.u8(..14);
    let count = rng.usize(2..=size.min(9));
    let mut part = |share: usize| formula(rng, size / share);
    match kind {
        0..4 => Math::Sum((0..count).map(|_| part(count)).collect()),
        4..6 => Math::Product((0..count).map(|_| part(count)).collect()),
        6 | 7 => Math::Quotient(Box::new([part(2), part(2)])),
        8 => Math::Power(Box::new([part(2), part(8)])),
        9 => Math::Negative(Box::new(part(2))),
        10 => Math::Call(["sqrt", "abs", "der", "tanh"][count % 4].into(), vec![part(1)]),
        11 => Math::Call("max".into(), vec![part(2), part(2)]),
        12 => Math::If(Box::new([Math::Infix("<=", Box::new([part(6), part(6)])), part(3), part(3)])),
        _ => Math::Sum(vec![part(2), Math::Negative(Box::new(part(2)))]),
    }
}

fn words(rng: &mut Rng, most: usize) -> String {
    let count = rng.usize(1..=most);
    let mut word = || {
        let longest = if rng.u8(..60) == 0 { 200 } else { 10 };
        (0..rng.usize(1..longest)).map(|_| rng.lowercase()).collect::<String>()
    };
    (0..count).map(|_| word()).collect::<Vec<_>>().join(" ")
}

fn inline(rng: &mut Rng, most: usize) -> Inline {
    let size = rng.usize(..most);
    match rng.u8(..4) {
        0 => Inline::Math(formula(rng, size)),
        1 => Inline::Code(words(rng, 2)),
        _ => Inline::Text(words(rng, most)),
    }
}

fn block(rng: &mut Rng) -> Block {
    let [rows, columns, size] = [rng.usize(1..30), rng.usize(1..12), 1 << rng.usize(..9)];
    match rng.u8(..9) {
        0 => Block::Heading(rng.u8(1..3), words(rng, 14)),
        1 => Block::Paragraph((0..columns).map(|_| inline(rng, 30)).collect()),
        2 => Block::Code((0..rows).map(|_| words(rng, 30) + "\n").collect()),
        3 => Block::Table(Table {
            columns: (0..columns)
                .map(|k| (words(rng, 2), if k % 2 == 0 { Align::Left } else { Align::Right }))
                .collect(),
            rows: (0..rows / 2).map(|_| (0..columns).map(|_| inline(rng, 5)).collect()).collect(),
        }),
        4 => {
            let entries = (0..rows / 2).map(|_| (0..columns).map(|_| formula(rng, size / 50)).collect());
            let matrix = Math::Matrix(entries.collect());
            let right = if size < 100 && rng.bool() { Math::Product(vec![matrix, Math::name("x")]) } else { matrix };
            Block::Equations(vec![[Math::name("A"), right]])
        }
        _ => Block::Equations((0..columns.min(3)).map(|_| [formula(rng, size / 40), formula(rng, size)]).collect()),
    }
}

pub fn document(seed: u64) -> Document {
    let rng = &mut Rng::with_seed(seed);
    Document { title: words(rng, 9), has_contents: true, blocks: (0..12).map(|_| block(rng)).collect() }
}
