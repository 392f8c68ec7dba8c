//! Gain against phase, over the contours of the closed loop's gain.

use std::f64::consts::{PI, TAU};

use halfarrow_control::Complex;
use halfarrow_render::{Glyph, Mark, Pane, Scale, Spacing};

use super::cells::brief;
use super::frequency::{POLAR, Response, decibels, degrees};
use super::margins::{gain_margin_label, phase_margin_label};
use crate::{Refusal, Request, Sheet, Subject};

/// In dB. Only some have room for a label.
const CONTOURS: [(f64, bool); 9] = [
    (6.0, false),
    (3.0, true),
    (1.0, true),
    (0.25, true),
    (-1.0, false),
    (-3.0, false),
    (-6.0, false),
    (-20.0, true),
    (-40.0, true),
];
/// Over more turns of the phase, or more decibels, contours would be a smudge.
const MOST_TURNS: f64 = 3.0;
const MOST_DECIBELS: f64 = 300.0;
/// How many decibels the plot reaches below 0 dB or below the highest gain, unless the frequencies are given.
const DEPTH: f64 = 60.0;

pub fn nichols(subject: &Subject, request: &Request) -> Result<Sheet, Refusal> {
    let mut response = Response::new(subject, request)?;
    let place = |log: Complex| [degrees(log), decibels(log)];
    let (mut marks, mut held) = (vec![Mark::level(0.0)], Vec::new());
    for (series, (curve, logs)) in response.curves.iter().zip(&response.samples.logs).enumerate() {
        let points = logs.iter().map(|log| log.map_or([f64::NAN; 2], place)).collect();
        marks.push(Mark::Curve { series, points, is_dashed: false, has_arrow: true });
        let tame = response.samples.frequencies.iter().zip(logs).filter(|(frequency, _)| curve.is_tame(**frequency));
        held.extend(tame.filter_map(|(_, log)| log.map(place)));
    }
    let floor = (held.iter().map(|place| place[1]).fold(f64::NEG_INFINITY, f64::max).min(0.0) - DEPTH).floor();
    held.retain(|place| place[1] >= floor || request.frequencies.is_some());
    if let Some(curve) = response.marked() {
        if let Some(crossing) = curve.margins.phase_crossovers.worst.filter(|it| response.is_in_range(it)) {
            marks.push(Mark::Span([[degrees(crossing.log), 0.0], place(crossing.log)], gain_margin_label(crossing)));
            held.push(place(crossing.log));
        }
        if let Some(crossing) = curve.margins.gain_crossovers.worst.filter(|it| response.is_in_range(it)) {
            let critical = [degrees(crossing.log) - crossing.phase_margin().to_degrees(), 0.0];
            marks.push(Mark::Span([critical, place(crossing.log)], phase_margin_label(crossing)));
            held.push(critical);
        }
    }
    // The critical point recurs every turn, and one must be in view.
    let (low, high) = Scale::new("", None, Spacing::Degrees, held.iter().map(|place| place[0])).range;
    let nearest = 360.0 * ((0.5 * (low + high) + 179.0) / 360.0).round() - 180.0;
    held.extend([[nearest - 20.0, -10.0], [nearest + 20.0, 10.0]]);
    let across = Scale::new("phase", Some("°"), Spacing::Degrees, held.iter().map(|place| place[0]));
    let up = Scale::new("gain", Some("dB"), Spacing::Decibels, held.iter().map(|place| place[1]));

    let [first, last] = [across.range.0, across.range.1].map(|phase| (phase / 360.0).floor() as i64);
    let has_contours =
        across.range.1 - across.range.0 <= 360.0 * MOST_TURNS && up.range.1 - up.range.0 <= MOST_DECIBELS;
    for critical in (first - 1..=last + 1).take(40).map(|turn| 360.0 * turn as f64 + 180.0) {
        marks.push(Mark::Point { series: None, at: [critical, 0.0], glyph: Glyph::Plus, label: String::new() });
        if has_contours {
            marks.extend(CONTOURS.map(|(gain, is_named)| contour(gain, critical, is_named && critical == nearest)));
        }
    }
    response.notes.push("The arrow points to higher frequencies, and + is the critical point −1.".to_owned());
    if has_contours {
        response.notes.push("Grey contours give the gain with unity feedback.".to_owned());
    }
    Ok(response.finish("Nichols chart", across, vec![Pane { up, marks }], POLAR))
}

/// Where `|G / (1 + G)|` is `gain` decibels, around the critical point at this phase. It starts where its label goes.
fn contour(gain: f64, critical: f64, is_named: bool) -> Mark {
    const COUNT: usize = 360;
    let size = 10f64.powf(gain / 20.0);
    let point = |k: usize| {
        // The steps are shortest where the closed loop's phase is zero, since the contour is farthest out there.
        let angle = PI - PI * (PI * k as f64 / COUNT as f64).cos();
        let closed = Complex::from_polar(size, angle.clamp(1e-9, TAU - 1e-9));
        let log = (closed / (closed - 1.0)).ln();
        [critical + degrees(log), decibels(log)]
    };
    let mut points: Vec<[f64; 2]> = (0..=COUNT).map(point).collect();
    if gain < 0.0 {
        // It is open, and its ends are a turn apart.
        points.push([f64::NAN; 2]);
        points.insert(COUNT / 2, points[COUNT / 2]);
        points.rotate_left(COUNT / 2 + 1);
    }
    Mark::Contour(points, if is_named { format!("{} dB", brief(gain)) } else { String::new() })
}
