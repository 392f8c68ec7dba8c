//! The margins and the other figures of a frequency response, for people and as data.

use halfarrow_control::{Complex, Crossing, Margins};
use halfarrow_document::Block;
use serde_json::{Value, json};

use super::cells::{brief, counted, facts, quantity, rounded, table};
use super::frequency::{Curve, decibels};

/// Of more crossings than are located, so many are listed.
const SAMPLE: usize = 3;

/// Rounding noise is not shown as a margin.
fn shown(value: f64) -> String {
    rounded(clean(value), 4)
}

fn clean(value: f64) -> f64 {
    (value * 1e6).round() / 1e6
}

/// For a plot.
pub fn gain_margin_label(crossing: Crossing) -> String {
    format!("GM {} dB at {} rad/s", brief(clean(-decibels(crossing.log))), brief(crossing.frequency))
}

pub fn phase_margin_label(crossing: Crossing) -> String {
    format!("PM {}° at {} rad/s", brief(clean(crossing.phase_margin().to_degrees())), brief(crossing.frequency))
}

fn gain_margin(crossing: Crossing) -> String {
    if crossing.log.re.is_finite() { format!("{} dB", shown(-decibels(crossing.log))) } else { "-∞ dB".to_owned() }
}

fn phase_margin(crossing: Crossing) -> String {
    format!("{}°", shown(crossing.phase_margin().to_degrees()))
}

pub fn summary(curve: &Curve) -> Vec<Block> {
    let Some(asymptote) = curve.asymptote else {
        return vec![Block::prose("The output does not respond to this input: the gain is zero at every frequency.")];
    };
    let Margins { gain_crossovers, phase_crossovers, peak, bandwidth } = &curve.margins;
    let at = |text: String, crossing: Crossing| format!("{text} at {} rad/s", rounded(crossing.frequency, 5));
    let dc_gain = match asymptote.limit() {
        None => format!("infinite, with {} at zero", counted(asymptote.order.unsigned_abs() as usize, "pole")),
        Some(0.0) => "0".to_owned(),
        Some(gain) => {
            format!("{} ({} dB)", quantity(gain, curve.pair.unit().as_deref()), shown(20.0 * gain.abs().log10()))
        }
    };
    let height =
        |log: Complex| if log.re.is_finite() { format!("{} dB", shown(decibels(log))) } else { "infinite".to_owned() };
    let mut rows = vec![("DC gain", dc_gain)];
    rows.extend(peak.map(|peak| ("peak", at(height(peak.log), peak))));
    rows.extend(bandwidth.map(|bandwidth| ("bandwidth", quantity(bandwidth, Some("rad/s")))));
    let kinds = [
        ("Gain margin", phase_crossovers, gain_margin as fn(Crossing) -> String, "the phase does not cross -180°"),
        ("Phase margin", gain_crossovers, phase_margin, "the gain does not cross 0 dB"),
    ];
    let mut all = Vec::new();
    for (name, crossings, margin, lack) in kinds {
        let worst = crossings.worst.map_or(format!("none: {lack}"), |worst| at(margin(worst), worst));
        rows.push((
            name,
            if crossings.count > 1 { format!("{worst}, the least of {}", crossings.count) } else { worst },
        ));
        let several = crossings.listed.iter().filter(|_| crossings.count > 1);
        let several = several.take(if crossings.count > crossings.listed.len() { SAMPLE } else { usize::MAX });
        all.extend(several.map(|&it| vec![name.to_owned(), margin(it), rounded(it.frequency, 5)]));
    }
    let in_right_half = |count: usize| format!("unstable, with {} in the right half-plane", counted(count, "pole"));
    if let Some([open, closed, on_axis]) = curve.unstable {
        rows.extend((open > 0).then(|| ("open loop", in_right_half(open))));
        rows.push((
            "with unity feedback",
            match (closed, on_axis) {
                (0, 0) => "stable".to_owned(),
                (0, _) => format!("{} on the imaginary axis", counted(on_axis, "pole")),
                _ => in_right_half(closed),
            },
        ));
    }
    let crossings = (!all.is_empty()).then(|| table(&["Crossing", "Margin", "Frequency [rad/s]"], all));
    [facts(rows)].into_iter().chain(crossings).collect()
}

pub fn figures(curve: &Curve) -> Value {
    let Margins { gain_crossovers, phase_crossovers, peak, bandwidth } = &curve.margins;
    let gain = |it: &Crossing| json!({ "db": -decibels(it.log), "omega": it.frequency });
    let phase = |it: &Crossing| json!({ "deg": it.phase_margin().to_degrees(), "omega": it.frequency });
    json!({
        "dc_gain": curve.dc_gain(),
        "peak": peak.map(|it| json!({ "db": decibels(it.log), "omega": it.frequency })),
        "bandwidth": bandwidth,
        "gain_margin": phase_crossovers.worst.as_ref().map(gain),
        "phase_margin": gain_crossovers.worst.as_ref().map(phase),
        "gain_margins": Value::from_iter(phase_crossovers.listed.iter().map(gain)),
        "phase_margins": Value::from_iter(gain_crossovers.listed.iter().map(phase)),
        "closed_loop_stable": curve.unstable.map(|[_, closed, on_axis]| closed + on_axis == 0),
    })
}
