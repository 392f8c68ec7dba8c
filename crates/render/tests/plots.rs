//! Whole plots, read back as a viewer would.

use halfarrow_render::{Plot, Terminal, final_values};
use resvg::tiny_skia::Pixmap;
use resvg::usvg::roxmltree::Document;

const PLAIN: Terminal = Terminal { columns: 60, colour: false };

fn plot(title: &str, columns: &[(&str, Option<&str>)], rows: u32, value: impl Fn(usize, f64) -> f64) -> Plot {
    let mut plot = Plot::new(title, columns);
    for time in (0..rows).map(|row| f64::from(row) / 100.0) {
        plot.push(time, &(0..columns.len()).map(|column| value(column, time)).collect::<Vec<_>>());
    }
    plot
}

fn texts(svg: &str) -> Vec<String> {
    let document = Document::parse(svg).unwrap();
    let texts = document.descendants().filter(|node| node.has_tag_name("text"));
    texts.map(|node| node.text().unwrap_or_default().to_owned()).collect()
}

#[test]
fn a_plot_has_a_title_axes_with_units_and_a_legend() {
    let columns = [("i.f", Some("A")), ("w.f", Some("rad/s"))];
    let texts = texts(&plot("motor", &columns, 101, |column, time| time * [0.004, 200.0][column]).svg());
    for wanted in ["motor", "time [s]", "i.f [mA]", "w.f [rad/s]", "i.f", "w.f", "200", "1.0"] {
        assert!(texts.iter().any(|text| text == wanted), "{wanted} in {texts:?}");
    }
}

#[test]
fn markup_and_control_characters_in_names_stay_text() {
    let plot = plot("<script>&\u{1}", &[("</text>\x1b[2J", None)], 3, |_, time| time);
    let texts = texts(&plot.svg());
    assert!(texts.contains(&"<script>&\u{fffd}".to_owned()) && texts.contains(&"</text>\u{fffd}[2J".to_owned()));
    assert!(!plot.braille(PLAIN).contains('\x1b'));
}

#[test]
fn odd_results_are_drawn_with_finite_coordinates() {
    for (columns, rows) in [(0, 5), (1, 0), (1, 1), (2, 2), (15, 3)] {
        for size in [0.0, 5e-324, 1e-12, 1.0, -1e12, f64::MAX] {
            let plot = plot("odd", &vec![("x", None); columns], rows, |column, _| size * [1.0, -1.0][column % 2]);
            let svg = plot.svg();
            assert!(!svg.contains("NaN") && !svg.contains("inf") && texts(&svg).contains(&"odd".to_owned()));
            for columns in [0, 24, 80, 500] {
                let text = plot.braille(Terminal { columns, colour: false });
                assert!(text.lines().all(|line| line.chars().count() <= columns.max(32)), "{text}");
            }
        }
    }
}

#[test]
fn a_sample_of_very_many_curves_is_drawn_and_declared() {
    let names: Vec<String> = (1..=1000).map(|k| format!("s[{k}].e")).collect();
    let columns: Vec<_> = names.iter().map(|name| (name.as_str(), None)).collect();
    let texts = texts(&plot("ladder", &columns, 3, |column, time| time / (1 + column) as f64).svg());
    for wanted in ["ladder (128 of 1000 variables)", "s[1].e", "s[1000].e", "128 curves"] {
        assert!(texts.iter().any(|text| text == wanted), "{wanted} in {texts:?}");
    }
}

#[test]
fn a_png_has_its_curve_and_its_text() {
    let image = |title| Pixmap::decode_png(&plot(title, &[("x", None)], 50, |_, time| time).png().unwrap()).unwrap();
    let greek = image("ω");
    assert!(greek.pixels().iter().any(|pixel| (pixel.red(), pixel.green(), pixel.blue()) == (0x00, 0x72, 0xb2)));
    // A missing font would give no text, and missing glyphs the same box.
    assert!(greek.data() != image("ж").data());
}

#[test]
fn a_rising_line_goes_from_the_bottom_left_to_the_top_right() {
    let text = plot("", &[("x", Some("m"))], 101, |_, time| 4.0 * time).braille(PLAIN);
    let lines: Vec<&str> = text.lines().collect();
    let first_dot = |line: &str| line.chars().position(|c| ('\u{2801}'..='\u{28ff}').contains(&c));
    let columns: Vec<usize> = lines.iter().filter_map(|line| first_dot(line)).collect();
    assert!(columns.len() == 13 && columns.is_sorted_by(|a, b| a > b), "{text}");
    assert!(lines[0].ends_with("x  [m]") && lines[1].starts_with("4.0 ┤") && lines[13].starts_with("  0 ┤"), "{text}");
}

#[test]
fn final_values_are_aligned_and_have_units() {
    let text = final_values(&[("shaft.f", Some("rad/s")), ("x", None)], 0.3, &[238.750_647, -1.5e-9]);
    assert_eq!(text, "at time 0.3 s\n  shaft.f  238.751 rad/s\n  x        -1.5e-9\n");
}

fn names(prefix: &str, count: u32) -> Vec<String> {
    (1..=count).map(|k| format!("{prefix}[{k}]")).collect()
}

/// The start and end of each mark on a band, as shares of the time axis, and its opacity.
fn marks(svg: &str, name: &str) -> Vec<[f64; 3]> {
    let document = Document::parse(svg).unwrap();
    let title = document.descendants().find(|node| node.has_tag_name("title") && node.text() == Some(name)).unwrap();
    let rects: Vec<[f64; 3]> = (title.next_siblings().filter(|node| node.has_tag_name("rect")))
        .map(|rect| ["x", "width", "opacity"].map(|key| rect.attribute(key).map_or(1.0, |text| text.parse().unwrap())))
        .collect();
    let [left, full, _] = rects[0];
    rects[1..].iter().map(|&[x, width, opacity]| [(x - left) / full, (x + width - left) / full, opacity]).collect()
}

#[test]
fn a_band_shows_when_it_is_on_however_briefly() {
    let mut plot = plot("", &[("x", None)], 401, |_, time| time).with_bands(&["<s>".to_owned()], &names("step", 2));
    for (name, time, on) in [("<s>", 1.0, true), ("step[1]", 1.0, true), ("step[1]", 1.0, false), ("<s>", 2.0, false)] {
        plot.set_band(name, time, on);
    }
    // A failed run has events after its last row.
    for (name, time, on) in [("<s>", 3.0, true), ("unknown", 3.0, true), ("<s>", 4.5, false), ("step[2]", 4.6, true)] {
        plot.set_band(name, time, on);
    }
    let svg = plot.svg();
    assert_eq!(marks(&svg, "<s>"), [[0.25, 0.5, 1.0], [0.75, 1.0, 1.0]]);
    assert!(matches!(marks(&svg, "step[1]")[..], [[0.25, 0.251..0.253, 1.0]]) && marks(&svg, "step[2]").is_empty());
    let text = plot.braille(Terminal { columns: 53, colour: false });
    let quarters = ["·", "▇", "·", "▇"].map(|cell| cell.repeat(10)).concat();
    assert!(text.contains(&format!("│{quarters} <s>\n")) && text.contains("·░·"), "{text}");
}

#[test]
fn very_many_bands_and_switchings_give_a_small_picture() {
    let switches = names("s", 200);
    let mut plot = plot("", &[("x", None)], 101, |_, time| time).with_bands(&switches, &["cycle.fill".to_owned()]);
    for period in (0..50_000).map(f64::from) {
        for name in [&switches[0], &switches[199]] {
            plot.set_band(name, period / 5e4, true);
            plot.set_band(name, (period + if period < 25e3 { 0.25 } else { 0.75 }) / 5e4, false);
        }
    }
    let svg = plot.svg();
    assert!(svg.len() < 20_000 && svg.contains("30 of 201 bands") && texts(&svg).contains(&"cycle.fill".to_owned()));
    let opacity_at = |place| marks(&svg, "s[200]").iter().find(|mark| (mark[0]..mark[1]).contains(&place)).unwrap()[2];
    assert_eq!([0.1, 0.45, 0.55, 0.9].map(opacity_at), [0.3, 0.3, 0.7, 0.7]);
    let text = plot.braille(PLAIN);
    assert!(text.contains("10 of 201 bands") && text.lines().all(|line| line.chars().count() <= 60), "{text}");
}
