//! Draws shares of a whole, or values, as horizontal bars.

use crate::axis::Axis;
use crate::page::{Frame, Svg, below, colour, width_of};
use crate::{label, short_number, spread};

const PAGE_WIDTH: f64 = 660.0;
const PITCH: f64 = 22.0;
const MOST_BARS: usize = 30;
const LONGEST_NAME: usize = 30;

/// Each bar has a name and a share from 0 to 1, which is shown in percent. Of very many, the first are drawn.
pub fn bar_chart(title: &str, caption: &str, bars: &[(&str, f64)]) -> String {
    let drawn: Vec<(String, f64)> =
        bars.iter().take(MOST_BARS).map(|&(name, share)| (label(name, LONGEST_NAME), 100.0 * share.max(0.0))).collect();
    let mut title = label(title, 70);
    if drawn.len() < bars.len() {
        title += &format!(" ({} of {})", drawn.len(), bars.len());
    }
    let left = (drawn.iter().map(|(name, _)| width_of(name)).fold(20.0, f64::max) + 22.0).round();
    let frame =
        Frame { left, top: below(&title), width: PAGE_WIDTH - left - 24.0, height: PITCH * drawn.len() as f64 + 8.0 };
    // The longest bar leaves room for its number.
    let axis = Axis::for_time((0.0, 1.2 * drawn.iter().map(|bar| bar.1).fold(0.1, f64::max)), 7);
    let mut svg = Svg::new([PAGE_WIDTH, frame.y(0.0) + 56.0], 15.0, &title);
    svg.grid(frame, &axis, None);
    for (k, (name, percent)) in drawn.iter().enumerate() {
        let (y, end) = (frame.top + 4.0 + PITCH * (k as f64 + 0.5), frame.x(axis.position(*percent)));
        svg.path(&format!("M{left} {y}H{end:.1}"), &format!(r#"stroke="{}" stroke-width="14""#, colour(0, 1)));
        svg.text(left - 7.0, y + 4.5, r#"text-anchor="end""#, name);
        let number = match percent {
            0.0 => "0%".to_owned(),
            ..0.01 => "<0.01%".to_owned(),
            ..1.0 => format!("{percent:.2}%"),
            _ => format!("{percent:.1}%"),
        };
        svg.text(end + 6.0, y + 4.5, r#"text-anchor="start""#, &number);
    }
    svg.bottom_axis(frame, &axis, &axis.caption(&label(caption, 60), Some("%")));
    svg.finish()
}

/// Each bar has a name, a unit and a finite value. Those with the same unit stand together and share a scale.
pub fn value_bars(title: &str, bars: &[(&str, Option<&str>, f64)]) -> String {
    const GAP: f64 = 14.0;
    let drawn: Vec<_> = spread(bars.len(), MOST_BARS).map(|k| bars[k]).collect();
    let mut units: Vec<Option<&str>> = Vec::new();
    drawn.iter().for_each(|bar| units.extend(Some(bar.1).filter(|unit| !units.contains(unit))));
    let value = |bar: &(&str, Option<&str>, f64)| format!("{} {}", short_number(bar.2), label(bar.1.unwrap_or(""), 16));
    let mut title = label(title, 70);
    if drawn.len() < bars.len() {
        title += &format!(" ({} of {})", drawn.len(), bars.len());
    }
    let left = (drawn.iter().map(|bar| width_of(&label(bar.0, LONGEST_NAME))).fold(20.0, f64::max) + 22.0).round();
    let width = PAGE_WIDTH - left - drawn.iter().map(|bar| width_of(&value(bar))).fold(20.0, f64::max) - 24.0;
    let mut svg = Svg::new([PAGE_WIDTH, 48.0 + PITCH * drawn.len() as f64 + GAP * units.len() as f64], 15.0, &title);
    let mut top = 48.0;
    for (series, &unit) in units.iter().enumerate() {
        let group = || drawn.iter().filter(|bar| bar.1 == unit);
        let (low, high) = group().fold((0.0f64, 0.0f64), |(low, high), bar| (low.min(bar.2), high.max(bar.2)));
        // Halves keep the range finite.
        let x = |value: f64| {
            left + if high > low { width * ((value / 2.0 - low / 2.0) / (high / 2.0 - low / 2.0)) } else { 0.0 }
        };
        svg.path(&format!("M{:.1} {top}v{}", x(0.0), PITCH * group().count() as f64), r##"stroke="#888888""##);
        for bar in group() {
            let (y, style) = (top + 0.5 * PITCH, format!(r#"stroke="{}" stroke-width="14""#, colour(series % 6, 6)));
            svg.path(&format!("M{:.1} {y}H{:.1}", x(0.0), x(bar.2)), &style);
            svg.text(left - 7.0, y + 4.5, r#"text-anchor="end""#, &label(bar.0, LONGEST_NAME));
            svg.text(x(bar.2.max(0.0)) + 6.0, y + 4.5, r#"text-anchor="start""#, &value(bar));
            top += PITCH;
        }
        top += GAP;
    }
    svg.finish()
}
