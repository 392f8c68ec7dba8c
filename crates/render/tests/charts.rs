//! Charts, bars and overlaid runs, read back as a viewer would.

use halfarrow_render::{Chart, Mark, Pane, Plot, Scale, Spacing, bar_chart, typeset_numbers};
use resvg::usvg::roxmltree::Document;

fn texts(svg: &str) -> Vec<String> {
    let document = Document::parse(svg).unwrap();
    document
        .descendants()
        .filter(|node| node.has_tag_name("text"))
        .filter_map(|node| Some(node.text()?.into()))
        .collect()
}

/// The places of each stretch of the first curve.
fn stretches(svg: &str) -> Vec<Vec<[f64; 2]>> {
    let document = Document::parse(svg).unwrap();
    let data =
        document.descendants().find(|node| node.has_attribute("stroke-linejoin")).unwrap().attribute("d").unwrap();
    let places = |stretch: &str| {
        let numbers: Vec<f64> = stretch.split(' ').map(|number| number.parse().unwrap()).collect();
        numbers.as_chunks().0.to_vec()
    };
    data.split('M').skip(1).map(places).collect()
}

fn chart(spacings: [Spacing; 2], corners: [[f64; 2]; 2], points: Vec<[f64; 2]>) -> Chart {
    let [across, up] = [0, 1].map(|k| Scale::new("<b>", None, spacings[k], corners.map(|corner| corner[k])));
    let panes = vec![Pane { up, marks: vec![Mark::curve(0, points), Mark::dot(0, corners[0], "a & b".into())] }];
    Chart { title: "</svg>".into(), across, panes, series: vec!["y".into()], notes: Vec::new() }
}

#[test]
fn decades_are_evenly_spaced_and_text_stays_text() {
    let points = vec![[1e-3, 0.0], [10.0, -90.0], [1e5, -180.0]];
    let svg = chart([Spacing::Logarithmic, Spacing::Degrees], [points[0], points[2]], points).svg();
    let [first, middle, last] = stretches(&svg)[0][..] else { panic!("{svg}") };
    assert!((first[0] + last[0] - 2.0 * middle[0]).abs() < 0.02);
    for wanted in ["10⁻³", "0.1", "10⁵", "−90", "</svg>", "<b>", "a & b"] {
        assert!(texts(&svg).iter().any(|text| text == wanted), "{wanted}");
    }
}

#[test]
fn a_square_in_a_plane_is_square() {
    let points = vec![[0.0, 0.0], [3.0, 0.0], [3.0, 3.0]];
    let svg = chart([Spacing::Plane; 2], [[-40.0, 0.0], [3.0, 3.0]], points).svg();
    let [a, b, c] = stretches(&svg)[0][..] else { panic!("{svg}") };
    assert!(((b[0] - a[0]) - (b[1] - c[1])).abs() < 0.03);
}

#[test]
fn a_curve_is_broken_at_a_gap_and_cut_at_the_frame() {
    let points = vec![[0.0, 0.0], [1.0, 1.0], [2.0, f64::NAN], [3.0, 1.0], [4.0, 1e200], [5.0, 0.0]];
    let found = stretches(&chart([Spacing::Time, Spacing::Values], [[0.0, 0.0], [5.0, 1.0]], points).svg());
    assert_eq!(found.len(), 3);
    assert!(found.iter().flatten().all(|place| (48.0..=348.0).contains(&place[1])));
}

#[test]
fn bars_give_their_shares_in_percent() {
    let texts = texts(&bar_chart("motor", "activity", &[("<coil>", 0.875), ("rotor", 1e-9)]));
    for wanted in ["<coil>", "87.5%", "<0.01%", "activity [%]"] {
        assert!(texts.iter().any(|text| text == wanted), "{wanted} in {texts:?}");
    }
}

#[test]
fn overlaid_runs_share_a_panel_and_differ_in_their_dashes() {
    let run = |name: &str, size: f64| {
        let mut plot = Plot::new("", &[("y", None)]);
        (0..9).for_each(|row| plot.push(f64::from(row), &[size]));
        (name.to_owned(), plot)
    };
    let svg = Plot::overlay(vec![run("exact", 1.0), run("euler", 1e3)]).for_page().svg();
    let names: Vec<String> = texts(&svg).into_iter().filter(|text| text.starts_with('y')).collect();
    assert!(
        names.len() == 3 && names[1..] == ["y (exact)", "y (euler)"] && svg.contains("stroke-dasharray"),
        "{names:?}"
    );
}

#[test]
fn only_numbers_are_typeset() {
    assert_eq!(
        typeset_numbers("half-plane: -1.5e-9 ± 2e3j, (-3 dB) s^-1"),
        "half-plane: −1.5×10⁻⁹ ± 2×10³j, (−3 dB) s^-1"
    );
}
