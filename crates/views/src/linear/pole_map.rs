//! The map of the poles and the zeros.

use halfarrow_control::{Complex, Poles, Transfer};
use halfarrow_render::{Chart, Glyph, Mark, Pane, Scale, Spacing};

use super::pairs::Pair;
use super::poles::distinct;
use crate::Subject;

/// Roots whose sizes differ by more would crowd at the origin of linear axes.
const WIDE_SPREAD: f64 = 100.0;

/// The chart and its caption.
pub fn pole_map(
    subject: &Subject,
    poles: &Poles,
    transfers: &[(Pair, &Transfer)],
    mut notes: Vec<String>,
) -> (Chart, String) {
    let with_zeros: Vec<&(Pair, &Transfer)> = transfers.iter().filter(|(_, it)| !it.zeros.is_empty()).collect();
    let mut marks = vec![Mark::level(0.0), Mark::upright(0.0)];
    let mut add = |roots: &[Complex], series: Option<usize>, glyph: Glyph| {
        for (root, times) in distinct(roots) {
            let label = if times > 1 { format!("({times})") } else { String::new() };
            let places = [root.im, -root.im].into_iter().take(1 + usize::from(root.im > 0.0));
            marks.extend(places.map(|im| Mark::Point { series, at: [root.re, im], glyph, label: label.clone() }));
        }
    };
    for (series, (_, transfer)) in with_zeros.iter().enumerate() {
        add(&transfer.zeros, Some(series), Glyph::Circle);
    }
    add(&poles.values, None, Glyph::Cross);

    let roots = || poles.values.iter().chain(with_zeros.iter().flat_map(|(_, transfer)| &transfer.zeros));
    let sizes = || roots().map(|root| root.norm()).filter(|&size| size > 0.0);
    let (least, most) = (sizes().fold(f64::INFINITY, f64::min), sizes().fold(0.0, f64::max));
    let spacing = if most > WIDE_SPREAD * least { Spacing::SignedLogarithmic(least) } else { Spacing::Values };
    let size = if most > 0.0 { most } else { 1.0 };
    // Both axes of the plane stay in view, with room beside them.
    let widest = roots().map(|root| root.re.abs()).fold(0.0, f64::max);
    let (width, height) = match spacing {
        Spacing::Values => (0.1 * if widest > 0.0 { widest } else { size }, 0.2 * size),
        _ => (0.0, least),
    };
    let across = Scale::new("real part", Some("1/s"), spacing, roots().map(|root| root.re).chain([-width, width]));
    let is_real = roots().all(|root| root.im == 0.0);
    let up = if is_real {
        Scale::new("imaginary", None, Spacing::Values, [0.0])
    } else {
        Scale::new("imaginary part", Some("rad/s"), spacing, roots().map(|root| root.im).chain([-height, height]))
    };

    notes.push(match with_zeros[..] {
        [] => "Crosses are poles.".to_owned(),
        [(pair, _)] => format!("Crosses are poles, and circles the zeros {}.", pair.route()),
        _ => "Crosses are poles, and circles zeros.".to_owned(),
    });
    if spacing != Spacing::Values {
        notes.push(format!(
            "The {} logarithmic on both sides of zero.",
            if is_real { "real axis is" } else { "axes are" }
        ));
    }
    let kind = if poles.are_all { "Poles" } else { "Slowest poles" };
    let caption = format!("{kind}{}", if with_zeros.is_empty() { "" } else { " and zeros" });
    let title = format!("{}: {}", subject.title, caption.to_lowercase());
    let series = with_zeros.iter().map(|(pair, _)| pair.name()).collect();
    (Chart { title, across, panes: vec![Pane { up, marks }], series, notes }, caption)
}
