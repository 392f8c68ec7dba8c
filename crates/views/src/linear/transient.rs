//! The step and the impulse response.

use halfarrow_control::{Fate, Metrics, Stimulus, Trace, Transient};
use halfarrow_document::Block;
use halfarrow_render::{Chart, Mark, Pane, Scale, Spacing};
use halfarrow_syntax::Diagnostic;
use serde_json::{Value, json};

use super::cells::{brief, facts, quantity, rounded, typeset};
use super::pairs::{Pair, note_omitted, titled, with_ports};
use super::{add_figure, point, refusal};
use crate::{Format, Refusal, Request, Sheet, Subject};

/// For a response that has no time of its own.
const DEFAULT_STOP: f64 = 10.0;
const LEAST_INTERVALS: f64 = 500.0;
const MOST_INTERVALS: f64 = 20_000.0;
const MOST_VALUES: f64 = 2e6;
/// Bounds the values asked for times the unknowns, and so the work.
const MOST_WORK: f64 = 5e8;
/// A larger error is reported.
const ACCURACY: f64 = 1e-4;
const MOST_PANES: usize = 4;

pub fn step(subject: &Subject, request: &Request) -> Result<Sheet, Refusal> {
    respond(subject, request, Stimulus::Step)
}

pub fn impulse(subject: &Subject, request: &Request) -> Result<Sheet, Refusal> {
    respond(subject, request, Stimulus::Impulse)
}

struct Curve<'a> {
    pair: Pair<'a>,
    transient: Transient,
    trace: Trace,
    /// That of the output.
    unit: Option<&'a str>,
}

fn respond(subject: &Subject, request: &Request, stimulus: Stimulus) -> Result<Sheet, Refusal> {
    let (name, words) = match stimulus {
        Stimulus::Step => ("Step response", "the step response"),
        Stimulus::Impulse => ("Impulse response", "the impulse response"),
    };
    let pairs = Pair::shown(subject, request, words)?;
    let linear = subject.linear()?;
    let size = (linear.system.states + linear.system.extras) as f64;
    let refused = |unfit| refusal(subject, unfit, words);
    check_work(pairs.len(), LEAST_INTERVALS, size)?;
    let curve = |&pair: &Pair<'_>| Transient::new(&linear.system, pair.input, pair.output, stimulus);
    let transients: Vec<Transient> = pairs.iter().map(curve).collect::<Result<_, _>>().map_err(refused)?;
    let stop = request.stop.unwrap_or_else(|| horizon(&transients));
    let is_data = matches!(request.format, Format::Json | Format::Csv);
    let interval = request.interval.or_else(|| is_data.then(|| interval(&transients, stop)));
    interval.map_or(Ok(()), |interval| check_work(pairs.len(), stop / interval, size))?;

    let mut curves = Vec::new();
    for (&pair, mut transient) in pairs.iter().zip(transients) {
        let trace = match interval {
            Some(interval) => transient.sampled(stop, interval),
            None => transient.traced(stop),
        };
        curves.push(Curve { pair, transient, trace: trace.map_err(refused)?, unit: pair.to.unit.as_deref() });
    }
    let mut sheet = point::sheet(subject, linear);
    sheet.remarks.extend(curves.iter().flat_map(|curve| remarks(curve, is_data)).take(10));
    note_omitted(&mut sheet, subject, pairs.len());
    if is_data {
        let times = &curves[0].trace.times;
        let responses = Value::from_iter(curves.iter().filter(|_| request.format == Format::Json).map(Curve::json));
        sheet.json = with_ports(subject, json!({ "time": times, "responses": responses }));
        sheet.columns.push(("time".to_owned(), times.clone()));
        sheet.columns.extend(curves.iter().map(|curve| (curve.pair.name(), curve.values().collect())));
        return Ok(sheet);
    }

    let mut notes = point::notes(subject, linear);
    let size = |pair: &Pair| quantity(1.0, pair.from.unit.as_deref());
    if pairs[0].from.unit.is_some() && pairs.iter().all(|pair| pair.from.unit == pairs[0].from.unit) {
        notes.push(match stimulus {
            Stimulus::Step => format!("The input steps by {}.", size(&pairs[0])),
            Stimulus::Impulse => format!("The impulse has an area of {} times 1 s.", size(&pairs[0])),
        });
    }
    let with_impulses = curves.iter().filter_map(|curve| Some((curve.pair.name(), curve.impulses()?)));
    notes.extend(
        with_impulses.take(3).map(|(name, impulses)| format!("{name} also has {impulses}, which is not drawn.")),
    );
    let (caption, series) = (titled(name, &pairs), pairs.iter().map(Pair::name).collect());
    let title = format!("{}: {}{}", subject.title, caption[..1].to_lowercase(), &caption[1..]);
    let end = curves.iter().filter_map(|curve| curve.trace.times[..curve.trace.values.len()].last().copied());
    let across = Scale::new("time", Some("s"), Spacing::Time, end.chain([0.0]));
    let chart = Chart { title, across, panes: panes(&curves), series, notes };
    let text = chart.braille();
    add_figure(&mut sheet, chart, caption, text);
    if curves.iter().all(|curve| curve.transient.is_exact()) {
        sheet.blocks.push(Block::prose("This is the exact response of the linear model, by the matrix exponential."));
    }
    sheet.blocks.extend(curves.iter().flat_map(|curve| [curve.pair.heading(), curve.summary()]));
    Ok(typeset(sheet, request))
}

fn check_work(pairs: usize, intervals: f64, unknowns: f64) -> Result<(), Refusal> {
    let values = pairs as f64 * intervals;
    if values <= LEAST_INTERVALS || (values <= MOST_VALUES && values * unknowns <= MOST_WORK) {
        return Ok(());
    }
    let error = Diagnostic::error(format!("{} values are too many for this model", rounded(values, 3)));
    Err(Refusal::usage(error.help("give a longer `--interval`, or choose fewer pairs with `--from` and `--to`")))
}

/// The longest, unless a response would explode before.
fn horizon(transients: &[Transient]) -> f64 {
    let growing = transients.iter().filter(|it| it.fate == Fate::Grows).filter_map(|it| it.horizon).reduce(f64::min);
    growing.or_else(|| transients.iter().filter_map(|it| it.horizon).reduce(f64::max)).unwrap_or(DEFAULT_STOP)
}

/// A round share of the stop, with some twenty rows to a period of what rings for long.
fn interval(transients: &[Transient], stop: f64) -> f64 {
    let needed = transients.iter().map(|it| 3.0 * stop * it.ringing(0.05 * stop)).fold(0.0, f64::max);
    let most = MOST_INTERVALS.min(MOST_VALUES / transients.len() as f64 / 2.5);
    let counts = [1.0, 2.0, 4.0, 10.0, 20.0, 40.0].map(|times| times * LEAST_INTERVALS);
    stop / counts.into_iter().find(|&count| count >= needed.min(most)).unwrap_or(MOST_INTERVALS)
}

fn remarks(curve: &Curve, is_data: bool) -> Vec<Diagnostic> {
    let (name, Trace { times, values, error, is_coarse }) = (curve.pair.name(), &curve.trace);
    let mut remarks = Vec::new();
    if let Some(impulses) = curve.impulses().filter(|_| is_data) {
        remarks.push(Diagnostic::note(format!("`{name}` also has {impulses}, which its values leave out")));
    }
    if let Some(time) = times.get(values.len()) {
        let warning = format!("`{name}` grows beyond all bounds, and its values end before time {}", rounded(*time, 4));
        remarks.push(Diagnostic::warning(warning).help("give an earlier `--stop`"));
    }
    if *error > ACCURACY {
        let warning =
            format!("`{name}` may be off by {}% of its size, since fast waves are smoothed", rounded(100.0 * error, 2));
        remarks.push(Diagnostic::warning(warning).help("give an earlier `--stop`, or use `run`"));
    }
    if *is_coarse {
        let note = Diagnostic::note(format!("`{name}` rings too fast to draw every swing"));
        remarks.push(note.help("give an earlier `--stop`"));
    }
    remarks
}

/// One for each output, or for each unit if the outputs are many.
fn panes(curves: &[Curve]) -> Vec<Pane> {
    let is_few = curves[curves.len() - 1].pair.output < MOST_PANES;
    let mut groups: Vec<Vec<(usize, &Curve)>> = Vec::new();
    for (series, curve) in curves.iter().enumerate() {
        let fits =
            |other: &Curve| if is_few { other.pair.output == curve.pair.output } else { other.unit == curve.unit };
        match groups.iter_mut().find(|group| fits(group[0].1)) {
            Some(group) => group.push((series, curve)),
            None => groups.push(vec![(series, curve)]),
        }
    }
    let pane = |group: &Vec<(usize, &Curve)>| {
        let first = group[0].1;
        let is_one_output = group.iter().all(|(_, curve)| curve.pair.output == first.pair.output);
        let values = group.iter().flat_map(|(_, curve)| curve.values()).chain([0.0]);
        let up = Scale::new(
            if is_one_output { &first.pair.to.path } else { "outputs" },
            first.unit,
            Spacing::Values,
            values,
        );
        let mut marks = if group.len() == 1 { first.landmarks(group[0].0) } else { Vec::new() };
        let line = |curve: &Curve| {
            curve.trace.times.iter().zip(&curve.trace.values).map(|(&time, &value)| [time, value]).collect()
        };
        marks.splice(..0, group.iter().map(|&(series, curve)| Mark::curve(series, line(curve))));
        Pane { up, marks }
    };
    groups.iter().map(pane).collect()
}

impl Curve<'_> {
    /// One for each time, and NaN after an overflow.
    fn values(&self) -> impl Iterator<Item = f64> {
        self.trace.values.iter().copied().chain(std::iter::repeat(f64::NAN)).take(self.trace.times.len())
    }

    fn final_value(&self) -> Option<f64> {
        if let Fate::Settles(value) = self.transient.fate { Some(value) } else { None }
    }

    /// Such as `2 δ(t) - 0.5 δ'(t)`.
    fn impulses(&self) -> Option<String> {
        let weights = self.transient.impulses.iter().enumerate().filter(|(_, weight)| **weight != 0.0);
        let terms = weights.map(|(order, &weight)| format!("{} δ{}(t)", rounded(weight, 5), "'".repeat(order)));
        terms.reduce(|sum, term| format!("{sum} + {term}")).map(|sum| sum.replace("+ -", "- "))
    }

    fn landmarks(&self, series: usize) -> Vec<Mark> {
        let mut marks = Vec::from_iter(self.final_value().map(Mark::level));
        let Some(Metrics { overshoot, peak, settling_time, .. }) = self.transient.metrics else { return marks };
        if let Some((peak, overshoot)) = peak.zip(overshoot).filter(|&(_, overshoot)| overshoot >= 0.001) {
            marks.push(Mark::dot(series, peak, format!("overshoot {}%", brief(100.0 * overshoot))));
        }
        if let Some(time) = settling_time.filter(|&time| time > 0.0 && Some(&time) <= self.trace.times.last()) {
            marks.push(Mark::dot(
                series,
                [time, self.trace.interpolated(time)],
                format!("settled after {} s", brief(time)),
            ));
        }
        marks
    }

    fn summary(&self) -> Block {
        let mut rows = Vec::from_iter(self.impulses().map(|impulses| ("impulse at time 0", impulses)));
        let start = self.trace.values.first().filter(|&&value| value != 0.0);
        rows.extend(start.map(|&value| ("first value", quantity(value, self.unit))));
        rows.push((
            "final value",
            match self.transient.fate {
                Fate::Settles(value) => quantity(value, self.unit),
                Fate::Oscillates => "none: it oscillates for ever".to_owned(),
                Fate::Drifts => "none: it grows without bound, as a power of time".to_owned(),
                Fate::Grows => "none: it is unstable, and grows exponentially".to_owned(),
                Fate::Unknown => "not found: it does not settle in the time that was searched".to_owned(),
            },
        ));
        if let Some(Metrics { rise_time, overshoot, peak, settling_time, is_rough }) = self.transient.metrics {
            let figure = |value: f64, digits: usize| {
                if is_rough { format!("about {}", rounded(value, 2)) } else { rounded(value, digits) }
            };
            let seconds = |time: f64| format!("{} s", figure(time, 5));
            let height = |value: f64| format!("{} {}", figure(value, 5), self.unit.unwrap_or_default());
            rows.extend(rise_time.map(|time| ("rise time, 10% to 90%", seconds(time))));
            rows.extend(overshoot.map(|share| ("overshoot", format!("{}%", figure(100.0 * share, 4)))));
            rows.extend(
                peak.map(|[time, value]| ("peak", format!("{} at {}", height(value).trim_end(), seconds(time)))),
            );
            rows.extend(settling_time.map(|time| ("settling time, to 2%", seconds(time))));
        }
        facts(rows)
    }

    fn json(&self) -> Value {
        let metrics = self.transient.metrics;
        self.pair.json(json!({
            "impulses": self.transient.impulses,
            "final_value": self.final_value(),
            "rise_time": metrics.and_then(|it| it.rise_time),
            "overshoot_percent": metrics.and_then(|it| it.overshoot).map(|share| 100.0 * share),
            "peak": metrics.and_then(|it| it.peak).map(|[time, value]| json!({ "time": time, "value": value })),
            "settling_time": metrics.and_then(|it| it.settling_time),
            "values": Value::from_iter(self.values()),
        }))
    }
}
