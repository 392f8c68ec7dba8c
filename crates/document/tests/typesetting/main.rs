//! Documents in each of their forms.

mod pages;
mod random;
mod reader;

use halfarrow_document::{Align, Block, Document, Inline, Math, Table};

const DRAWING: &str = r##"<svg xmlns="http://www.w3.org/2000/svg" width="400" height="200" viewBox="0 0 400 200">
<clipPath id="frame"><rect width="300" height="200"/></clipPath>
<path d="M10 20L390 180" fill="none" stroke="#0072b2" clip-path="url(#frame)"/>
<text x="30" y="60" font-size="13">R: url(#frame)</text></svg>"##;

fn untitled(blocks: impl IntoIterator<Item = Block>) -> Document {
    Document { blocks: blocks.into_iter().collect(), ..Document::default() }
}

fn name(path: &str) -> Math {
    Math::name(path)
}

fn call(function: &str, argument: Math) -> Math {
    Math::Call(function.into(), vec![argument])
}

fn minus(math: Math) -> Math {
    Math::Negative(Box::new(math))
}

fn over(numerator: Math, denominator: Math) -> Math {
    Math::Quotient(Box::new([numerator, denominator]))
}

fn squared(base: Math) -> Math {
    Math::Power(Box::new([base, Math::number(2.0)]))
}

/// Each in one document, as the right side of an equation.
fn latex_of(formulas: impl IntoIterator<Item = Math>) -> Vec<String> {
    let latex = untitled([Block::Equations(formulas.into_iter().map(|right| [name("y"), right]).collect())]).latex();
    let body = latex.trim_end().strip_suffix("\n\\end{align*}").unwrap();
    body.split("  y &= ").skip(1).map(|side| side.trim_end().trim_end_matches(" \\\\").to_owned()).collect()
}

#[test]
fn formulas_are_written_as_a_person_would() {
    let sum = || Math::Sum(vec![name("a"), minus(name("b"))]);
    let cases = [
        (name("epsilon"), r"\varepsilon"),
        (name("r1"), "r_{1}"),
        (name("tau_load"), r"\tau_{\mathrm{load}}"),
        (name("s[3].cap.q"), r"q_{\mathrm{s[3].cap}}"),
        (name("wall_area"), r"\mathit{wall\_area}"),
        (call("der", name("spring.q")), r"\dot{q}_{\mathrm{spring}}"),
        (call("der", call("der", name("x"))), r"\ddot{x}"),
        (call("der", name("level")), r"\frac{\mathrm{d}\,\mathit{level}}{\mathrm{d}t}"),
        (Math::number(1.5e-9), r"1.5 \times 10^{-9}"),
        (squared(Math::number(1e-9)), "(10^{-9})^{2}"),
        (squared(minus(name("a"))), "(-a)^{2}"),
        (squared(over(name("a"), name("b"))), r"\left(\frac{a}{b}\right)^{2}"),
        (Math::Sum(vec![name("c"), over(minus(sum()), name("c"))]), r"c - \frac{a - b}{c}"),
        (Math::Sum(vec![name("c"), minus(sum())]), "c - (a - b)"),
        (Math::Product(vec![Math::number(2.0), over(name("a"), name("b"))]), r"2 \cdot \frac{a}{b}"),
        (Math::Product(vec![name("a"), sum(), name("mass")]), r"a\,(a - b) \cdot \mathit{mass}"),
        (
            Math::Power(Box::new([name("a"), over(name("b"), Math::Product(vec![name("c"), name("x")]))])),
            r"a^{b/(c\,x)}",
        ),
        (call("sqrt", call("abs", name("x"))), r"\sqrt{\lvert x\rvert}"),
    ];
    let (formulas, expected): (Vec<Math>, Vec<&str>) = cases.into_iter().unzip();
    assert_eq!(latex_of(formulas), expected);
}

#[test]
fn units_are_typeset_but_stay_as_written_in_text() {
    let document = untitled([Block::Paragraph(vec![Inline::Unit("Ohm*m^2/(K*s^-1)".into())])]);
    assert_eq!(document.latex().trim(), r"\(\Omega {\cdot}\mathrm{m}^{2}/(\mathrm{K}{\cdot}\mathrm{s}^{-1})\)");
    assert_eq!(document.text(), "Ohm*m^2/(K*s^-1)\n");
}

#[test]
fn no_two_names_look_alike() {
    let names = [
        "r1", "r_1", "r[1]", "c.q", "q_c", "q.c", "omega", "ω", "t", "time", "x[1,2]", "x1_2", "x_", "x", "a.b.e",
        "e_a",
    ];
    let looks = latex_of(names.map(name));
    for (k, look) in looks.iter().enumerate() {
        assert!(!looks[..k].contains(look), "{} is {look} too", names[k]);
    }
}

#[test]
fn a_matrix_too_wide_for_the_page_lists_its_entries() {
    let row = |i: usize| (0..60).map(|j| Math::number(if j == 2 * i { 7.0 } else { 0.0 })).collect();
    let latex = untitled([Block::Equations(vec![[name("A"), Math::Matrix((0..3).map(row).collect())]])]).latex();
    for part in ["A_{1, 1} &= 7", "A_{2, 3} &= 7", "A_{3, 5} &= 7", "is 3 by 60, and its other entries are zero"] {
        assert!(latex.contains(part), "{latex}");
    }
}

#[test]
fn text_aligns_tables_equations_and_matrices() {
    let row = |path: &str, value: f64| vec![Inline::Code(path.into()), Inline::Math(Math::number(value))];
    let columns = vec![("Name".into(), Align::Left), ("Value".into(), Align::Right)];
    let matrix = Math::Matrix(vec![vec![minus(name("a")), name("b")], vec![name("c"), name("long")]]);
    let document = untitled([
        Block::Table(Table { columns, rows: vec![row("温度", 1.0), row("stiffness", 2.5e-9)] }),
        Block::Equations(vec![[call("der", name("x")), name("u")], [name("y"), name("x")]]),
        Block::Equations(vec![[name("A"), matrix]]),
    ]);
    let expected = "Name        Value\n温度            1\nstiffness  2.5e-9\n\n\
                    der(x) = u\ny      = x\n\nA = [[-a,    b],\n     [ c, long]]\n";
    assert_eq!(document.text(), expected);
    assert!(untitled([Block::prose("word ".repeat(99))]).text().lines().all(|line| line.len() <= 100));
}

/// The text in every place that a user's text can reach.
fn everywhere(text: &str) -> Document {
    let inlines = vec![
        Inline::Text(text.into()),
        Inline::Code(text.into()),
        Inline::Math(name(text)),
        Inline::Unit(format!("{text}^2/{text}")),
    ];
    let blocks = vec![
        Block::Heading(1, text.into()),
        Block::Paragraph(inlines.clone()),
        Block::Table(Table {
            columns: vec![(text.into(), Align::Left)],
            rows: inlines.into_iter().map(|it| vec![it]).collect(),
        }),
        Block::Equations(vec![[name(&format!("{text}.q")), call(text, Math::Number(text.into()))]]),
        Block::Code(text.into()),
        Block::Figure { svg: DRAWING.into(), caption: text.into(), text: text.into() },
    ];
    Document { title: text.into(), has_contents: true, blocks }
}

#[test]
fn hostile_text_stays_text() {
    let html = everywhere("<script>\"&lt;").html();
    assert!(!html.contains("<script") && html.contains("&lt;script&gt;&quot;&amp;lt;"));

    let latex = everywhere("\\input{x}%$^^5c\n&#").latex();
    assert!(!latex.contains("\\input") && !latex.contains("^^"));
    assert!(latex.contains(r"\section{\textbackslash{}input\{x\}\%\$\textasciicircum{}\textasciicircum{}5c \&\#}"));

    assert!(!everywhere("\u{1b}[2J\u{202e}").text().contains(['\u{1b}', '\u{202e}']));

    let hostile = ") >> /JavaScript (\\";
    let pdf = everywhere(hostile).pdf().unwrap();
    assert!(String::from_utf8_lossy(&pdf).contains(r"/Title (\) >> /JavaScript \(\\)"));
    assert_eq!(reader::read(&pdf)[0].lines()[0], hostile);
}

#[test]
fn a_page_of_html_is_whole_and_its_links_lead_somewhere() {
    let mut document = random::document(5);
    let figure = Block::Figure { svg: DRAWING.into(), caption: String::new(), text: String::new() };
    document.blocks.extend([Block::Heading(1, "Figures".into()), figure.clone(), figure]);
    let html = document.html();
    let tags: Vec<&str> = html.split('<').filter_map(|part| Some(part.split_once('>')?.0)).collect();
    let after = |start: &str, end: char| -> Vec<&str> {
        tags.iter().filter_map(|tag| Some(tag.split_once(start)?.1.split_once(end)?.0)).collect()
    };
    let ids = after(" id=\"", '"');
    let targets = [after("href=\"", '"'), after("url(", ')')].concat();
    assert!(targets.len() >= 3 && after("src=\"", '"').is_empty());
    for target in targets {
        assert_eq!(ids.iter().filter(|id| target.strip_prefix('#') == Some(id)).count(), 1, "{target}");
    }
    assert_eq!(html.matches(">R: url(#frame)<").count(), 2);

    let mut open = Vec::new();
    for tag in
        tags.iter().filter(|tag| !tag.ends_with('/') && !["!", "meta", "br"].iter().any(|it| tag.starts_with(it)))
    {
        match tag.strip_prefix('/') {
            Some(closed) => assert_eq!(open.pop(), Some(closed)),
            None => open.extend(tag.split(' ').next()),
        }
    }
    assert!(open.is_empty());
}
