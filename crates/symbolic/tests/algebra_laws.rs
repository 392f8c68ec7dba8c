//! The laws of a field, lowest terms and faithful printing, on seeded random rational functions.

use fastrand::Rng;
use halfarrow_document::Math;
use halfarrow_symbolic::{Algebra, Fault, Matrix, Pivots, Printer, Ratio, Row, Style, Sum};

const NAMES: [&str; 5] = ["a", "b", "c", "x", "y"];
const VALUES: [f64; 5] = [0.731, 1.913, -1.277, 0.583, 2.341];

/// Three constants and two variables.
fn algebra() -> (Algebra, Vec<Ratio>) {
    let algebra = Algebra::new(50_000_000).with_pi();
    let symbol = |k: usize| match k {
        ..3 => algebra.constant(Math::name(NAMES[k]), VALUES[k]).into(),
        _ => algebra.variable(Math::name(NAMES[k])).into(),
    };
    let symbols = (0..5).map(symbol).collect();
    (algebra, symbols)
}

/// One that is not zero, with its value.
fn polynomial(algebra: &Algebra, symbols: &[Ratio], rng: &mut Rng) -> (Ratio, f64) {
    let (mut sum, mut total) = (Ratio::from(0), 0.0);
    while sum.is_zero() || rng.u8(..3) > 0 {
        let mut value = [1.0, 1.0, -1.0, 2.0, -3.0, 0.1, 4.7][rng.usize(..7)];
        let mut term = algebra.number(value);
        for k in (0..rng.usize(..3)).map(|_| rng.usize(..symbols.len())).collect::<Vec<_>>() {
            (term, value) = (algebra.times(&term, &symbols[k]), value * VALUES[k]);
        }
        (sum, total) = (algebra.plus(&sum, &term), total + value);
    }
    (sum, total)
}

fn ratio(algebra: &Algebra, symbols: &[Ratio], rng: &mut Rng) -> (Ratio, f64) {
    let [above, below] = [(); 2].map(|()| polynomial(algebra, symbols, rng));
    (algebra.over(&above.0, &below.0), above.1 / below.1)
}

fn printed(algebra: &Algebra, sum: &Sum) -> (Math, Vec<(String, Math)>) {
    let (mut printer, mut count) = (Printer::new(algebra, Style::default()), 0..);
    let draft = printer.draft(sum);
    let printed = printer.finish(|| format!("w{}", count.next().unwrap()));
    (printed.fill(draft), printed.shared)
}

fn text(algebra: &Algebra, sum: impl Into<Sum>) -> String {
    printed(algebra, &sum.into()).0.to_string()
}

fn evaluate(math: &Math, shared: &[(String, Math)]) -> f64 {
    let value = |part: &Math| evaluate(part, shared);
    match math {
        Math::Number(text) => text.parse().unwrap(),
        Math::Name(name) => match NAMES.iter().position(|its| its == name) {
            Some(k) => VALUES[k],
            None => value(&shared.iter().find(|(its, _)| its == name).unwrap().1),
        },
        Math::Negative(inner) => -value(inner),
        Math::Sum(terms) => terms.iter().map(value).sum(),
        Math::Product(factors) => factors.iter().map(value).product(),
        Math::Quotient(parts) => value(&parts[0]) / value(&parts[1]),
        Math::Power(parts) => value(&parts[0]).powf(value(&parts[1])),
        _ => panic!("{math} is not rational"),
    }
}

/// The same polynomial, with nothing to show how it factors.
fn multiplied_out(algebra: &Algebra, polynomial: &Ratio) -> Ratio {
    let stranger = Ratio::from(algebra.constant(Math::name("z"), 1.0));
    algebra.plus(&algebra.plus(polynomial, &stranger), &-stranger)
}

#[test]
fn rational_functions_form_a_field() {
    for seed in 0..200 {
        let ((algebra, symbols), mut rng) = (algebra(), Rng::with_seed(seed));
        let [a, b, c] = [(); 3].map(|()| ratio(&algebra, &symbols, &mut rng).0);
        let (plus, times) = (|a: &Ratio, b: &Ratio| algebra.plus(a, b), |a: &Ratio, b: &Ratio| algebra.times(a, b));
        let same = |a: Ratio, b: Ratio| plus(&a, &-b).is_zero();
        assert!(same(plus(&plus(&a, &b), &c), plus(&a, &plus(&c, &b))), "seed {seed}");
        assert!(same(times(&a, &plus(&b, &c)), plus(&times(&a, &b), &times(&c, &a))), "seed {seed}");
        assert!(!same(plus(&a, &b), a.clone()), "seed {seed}");
        assert_eq!(
            algebra.over(&plus(&times(&a, &b), &times(&a, &c)), &times(&a, &plus(&b, &c))),
            1.into(),
            "seed {seed}"
        );
        assert_eq!(algebra.fault(), None, "seed {seed}");
    }
}

#[test]
fn hidden_common_factors_cancel() {
    for seed in 0..300 {
        let ((algebra, symbols), mut rng) = (algebra(), Rng::with_seed(seed));
        // Few symbols make the divisor share all of them with the cofactors, which is the hard case.
        let few = &symbols[..rng.usize(1..=4)];
        let [a, b, first, second] = [(); 4].map(|()| polynomial(&algebra, few, &mut rng).0);
        let common = algebra.times(&first, &second);
        let [above, below] = [&a, &b].map(|it| multiplied_out(&algebra, &algebra.times(it, &common)));
        let (hidden, plain) = (algebra.over(&above, &below), algebra.over(&a, &b));
        assert_eq!(text(&algebra, hidden), text(&algebra, plain), "seed {seed}");
        assert_eq!(algebra.fault(), None, "seed {seed}");
    }
}

#[test]
fn a_printed_formula_has_the_value_of_its_sum() {
    for seed in 0..600 {
        let ((algebra, symbols), mut rng) = (algebra(), Rng::with_seed(seed));
        let (mut sum, mut value, mut size) = (Sum::default(), 0.0, 1.0);
        for _ in 0..rng.usize(1..5) {
            let (term, its) = ratio(&algebra, &symbols[..if rng.bool() { 3 } else { 5 }], &mut rng);
            let k = rng.usize(3..5);
            (sum, value) = match rng.u8(..4) {
                0 => (
                    algebra.multiply(&sum, &algebra.add(&term.into(), &symbols[k].clone().into())),
                    value * (its + VALUES[k]),
                ),
                _ => (algebra.add(&sum, &algebra.times(&term, &symbols[k]).into()), value + its * VALUES[k]),
            };
            size = f64::max(size, value.abs());
        }
        for sum in [algebra.joined(&sum).into(), sum] {
            let (math, shared) = printed(&algebra, &sum);
            assert!((evaluate(&math, &shared) - value).abs() <= 1e-9 * size, "seed {seed}: {math} is not {value}");
            assert!(!["+ -", "- -", " 1*", "(1*", "--"].iter().any(|ugly| math.to_string().contains(ugly)), "{math}");
        }
    }
}

#[test]
fn elimination_solves_its_equations() {
    for seed in 0..40 {
        let ((algebra, symbols), mut rng) = (algebra(), Rng::with_seed(seed));
        let mut entry = || polynomial(&algebra, &symbols[..3], &mut rng).0;
        let rows: Vec<Row> = (0..3).map(|k| [k, (k + 1) % 3, 3].map(|column| (column, entry())).into()).collect();
        let mut matrix = Matrix::new(&algebra, 3);
        rows.iter().for_each(|row| matrix.add_equation(row.clone()));
        matrix.eliminate(Pivots::All, |_| true);
        let solutions = matrix.solutions();
        for row in &rows {
            let mut rest = Row::from([(3, row[&3].clone())]);
            row.range(..3).for_each(|(&k, entry)| algebra.add_row_to(&mut rest, entry, solutions[k].as_ref().unwrap()));
            assert!(rest.is_empty() && algebra.fault().is_none(), "seed {seed}");
        }
    }
}

#[test]
fn numbers_are_read_as_they_were_written() {
    use std::f64::consts::PI;
    let (algebra, symbols) = algebra();
    let cases = [
        (0.1 + 0.2, "0.3*x"),
        (1.0 / 3.0, "x/3"),
        (-2.0 / 3.0, "-2*x/3"),
        (4.7e-6, "4.7e-6*x"),
        (1.0 / 4.7e-12, "x/4.7e-12"),
        (0.2 * 0.01_f64.powi(3), "2e-7*x"),
        (100.0 * PI, "100*pi*x"),
        (0.5 / PI, "x/(2*pi)"),
        (2.0_f64.sqrt(), "1.4142135623730951*x"),
        (1e300, "1e300*x"),
        (1.0 + 1e-13, "1.0000000000001*x"),
    ];
    for (value, expected) in cases {
        assert_eq!(text(&algebra, algebra.times(&algebra.number(value), &symbols[3])), expected);
    }
}

#[test]
fn work_ends_at_the_budget_or_at_a_division_by_zero() {
    let small = Algebra::new(100_000);
    let symbol = |_| Ratio::from(small.constant(Math::name("a"), 1.0));
    // The denominator of this sum has 2^40 terms.
    (0..40)
        .map(symbol)
        .fold(Ratio::from(0), |sum, it| small.plus(&sum, &small.over(&1.into(), &small.plus(&it, &1.into()))));
    assert_eq!(small.fault(), Some(Fault::TooLarge));

    let (algebra, symbols) = algebra();
    algebra.over(&symbols[0], &algebra.plus(&symbols[1], &-symbols[1].clone()));
    assert_eq!(algebra.fault(), Some(Fault::Undefined));
}
