//! The frequency response in the complex plane.

use std::f64::consts::TAU;

use halfarrow_control::Complex;
use halfarrow_render::{Glyph, Mark, Pane, Scale, Spacing};

use super::cells::brief;
use super::frequency::{CARTESIAN, Curve, Response};
use super::margins::{gain_margin_label, phase_margin_label};
use crate::{Refusal, Request, Sheet, Subject};

/// The largest angle between two points of a curve, in radians.
const ARC: f64 = 0.03;
/// A smaller curve would be a dot beside the point -1.
const LEAST_SIZE: f64 = 0.05;
/// Beside a larger one, the unit circle is a dot.
const MOST_SIZE: f64 = 15.0;

pub fn nyquist(subject: &Subject, request: &Request) -> Result<Sheet, Refusal> {
    let mut response = Response::new(subject, request)?;
    let samples = response.whole();
    let (mut marks, mut held) = (vec![Mark::level(0.0), Mark::upright(0.0)], vec![[0.0; 2]]);
    let mut notes =
        vec!["Arrows point to higher frequencies; the dashed branch is that of the negative ones.".to_owned()];
    for (series, (curve, logs)) in response.curves.iter().zip(&samples.logs).enumerate() {
        let points = locus(curve, &samples.frequencies, logs);
        let reach = reach(curve, logs);
        held.extend(points.iter().filter(|[x, y]| x.hypot(*y) <= reach));
        let mirrored = points.iter().rev().map(|&[x, y]| [x, -y]).collect();
        marks.push(Mark::Curve { series, points: mirrored, is_dashed: true, has_arrow: true });
        marks.push(Mark::Curve { series, points, is_dashed: false, has_arrow: true });
    }
    let size = held.iter().map(|[x, y]| x.hypot(*y)).fold(0.0, f64::max);
    if size >= LEAST_SIZE || size == 0.0 {
        held.push([-1.1, 0.0]);
        marks.push(Mark::Point { series: None, at: [-1.0, 0.0], glyph: Glyph::Plus, label: "−1".to_owned() });
    } else {
        notes.push("The point −1 is far to the left.".to_owned());
    }
    if size > MOST_SIZE {
        notes.push("The Nichols chart shows more of the neighbourhood of −1.".to_owned());
    } else if size >= LEAST_SIZE {
        let circle = (0..=180).map(|k| (TAU * f64::from(k) / 180.0).sin_cos().into());
        marks.push(Mark::Contour(circle.collect(), String::new()));
    }
    if let Some(curve) = response.marked() {
        let crossings = [
            curve.margins.phase_crossovers.worst.map(|it| (it, gain_margin_label(it))),
            curve.margins.gain_crossovers.worst.map(|it| (it, phase_margin_label(it))),
        ];
        for (crossing, label) in crossings.into_iter().flatten().filter(|_| size <= MOST_SIZE) {
            if request.frequencies.is_none() || response.is_in_range(&crossing) {
                marks.push(Mark::dot(0, [crossing.log.exp().re, crossing.log.exp().im], label));
            }
        }
        notes.extend(arcs(curve));
    }
    response.notes.extend(notes);
    let unit = response.marked().and_then(|curve| curve.pair.unit());
    let across = Scale::new("real part", unit.as_deref(), Spacing::Plane, held.iter().map(|place| place[0]));
    let up = Scale::new("imaginary part", unit.as_deref(), Spacing::Plane, held.iter().flat_map(|&[_, y]| [y, -y]));
    Ok(response.finish("Nyquist diagram", across, vec![Pane { up, marks }], CARTESIAN))
}

/// The branch of the positive frequencies, broken at each undamped pole.
fn locus(curve: &Curve, frequencies: &[f64], logs: &[Option<Complex>]) -> Vec<[f64; 2]> {
    let mut points = Vec::new();
    for (ends, logs) in frequencies.windows(2).zip(logs.windows(2)) {
        let next = curve.jumps.get(curve.jumps.partition_point(|jump| jump.frequency < ends[0]));
        match (logs[0].zip(logs[1]), next.filter(|jump| jump.frequency <= ends[1] && jump.order > 0)) {
            // The logarithm is nearly straight between samples, where the curve itself is not.
            (Some((from, to)), None) => {
                let steps = ((to.im - from.im).abs() / ARC).ceil().clamp(1.0, 200.0);
                let values = (0..=steps as usize).map(|k| (from + (to - from) * (k as f64 / steps)).exp());
                points.extend(values.map(|value| [value.re, value.im]));
            }
            _ => points.push([f64::NAN; 2]),
        }
    }
    points
}

/// The largest gain that the plot must hold. A curve that runs to infinity is shown around -1 and its crossings.
fn reach(curve: &Curve, logs: &[Option<Complex>]) -> f64 {
    let gains: Vec<f64> = logs.iter().flatten().map(|log| log.re.exp()).collect();
    let is_rising = gains.last_chunk().is_some_and(|[before, last]| *last > 1.01 * before && *last > MOST_SIZE);
    if curve.dc_gain().is_some() && !is_rising && curve.jumps.iter().all(|jump| jump.order < 0) {
        return f64::INFINITY;
    }
    let crossings = curve.margins.phase_crossovers.listed.iter().map(|crossing| crossing.log.re.exp());
    let least = gains.iter().copied().reduce(f64::min);
    crossings.chain(curve.dc_gain()).chain(least).filter(|gain| gain.is_finite()).fold(1.6, |a, b| b.abs().max(a)) * 1.5
}

/// How the curve is closed at infinity.
fn arcs(curve: &Curve) -> Vec<String> {
    let at_zero = curve.asymptote.map(|asymptote| (0.0, -asymptote.order));
    let poles = at_zero.into_iter().chain(curve.jumps.iter().map(|jump| (jump.frequency, jump.order)));
    let arc = |(frequency, order): (f64, i32)| {
        format!("At {} rad/s it closes by a clockwise arc of {}° at infinity.", brief(frequency), 180 * order)
    };
    poles.filter(|&(_, order)| order > 0).take(3).map(arc).collect()
}
