//! Gain and phase against frequency.

use halfarrow_control::Complex;
use halfarrow_render::{Mark, Pane, Scale, Spacing};

use super::frequency::{POLAR, Response, decibels, degrees};
use super::margins::{gain_margin_label, phase_margin_label};
use crate::{Refusal, Request, Sheet, Subject};

pub fn bode(subject: &Subject, request: &Request) -> Result<Sheet, Refusal> {
    let response = Response::new(subject, request)?;
    let (mut gain_marks, mut phase_marks) = (vec![Mark::level(0.0)], Vec::new());
    let (mut gains, mut phases) = (Vec::new(), Vec::new());
    if let Some(curve) = response.marked() {
        if let Some(crossing) = curve.margins.phase_crossovers.worst.filter(|it| response.is_in_range(it)) {
            let (frequency, gain, phase) = (crossing.frequency, decibels(crossing.log), degrees(crossing.log));
            let span = Mark::Span([[frequency, 0.0], [frequency, gain]], gain_margin_label(crossing));
            gain_marks.extend([Mark::upright(frequency), span]);
            phase_marks.extend([Mark::upright(frequency), Mark::level(phase)]);
            gains.push(0.0);
        }
        if let Some(crossing) = curve.margins.gain_crossovers.worst.filter(|it| response.is_in_range(it)) {
            let (frequency, phase) = (crossing.frequency, degrees(crossing.log));
            let limit = phase - crossing.phase_margin().to_degrees();
            let span = Mark::Span([[frequency, limit], [frequency, phase]], phase_margin_label(crossing));
            gain_marks.push(Mark::upright(frequency));
            phase_marks.extend([Mark::upright(frequency), Mark::level(limit), span]);
            phases.push(limit);
        }
    }
    for (series, (curve, logs)) in response.curves.iter().zip(&response.samples.logs).enumerate() {
        let samples = || response.samples.frequencies.iter().copied().zip(logs);
        let line = |of: fn(Complex) -> f64| {
            Mark::curve(series, samples().map(|(frequency, log)| [frequency, log.map_or(f64::NAN, of)]).collect())
        };
        gain_marks.push(line(decibels));
        phase_marks.push(line(degrees));
        gains.extend(samples().filter(|it| curve.is_tame(it.0)).filter_map(|it| it.1.map(decibels)));
        phases.extend(samples().filter(|it| it.0 <= curve.end).filter_map(|it| it.1.map(degrees)));
    }
    let panes = vec![
        Pane { up: Scale::new("gain", Some("dB"), Spacing::Decibels, gains), marks: gain_marks },
        Pane { up: Scale::new("phase", Some("°"), Spacing::Degrees, phases), marks: phase_marks },
    ];
    let across = Scale::new("frequency", Some("rad/s"), Spacing::Logarithmic, response.range());
    Ok(response.finish("Bode diagram", across, panes, POLAR))
}
