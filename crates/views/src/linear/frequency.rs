//! What the Bode, Nyquist and Nichols views share: the response and its data.

use std::f64::consts::LN_10;

use halfarrow_control::{Asymptote, Complex, Crossing, Jump, Margins, Samples, Sweep};
use halfarrow_render::{Chart, Pane, Scale};
use halfarrow_syntax::Diagnostic;
use serde_json::{Value, json};

use super::cells::{rounded, typeset};
use super::margins::{figures, summary};
use super::pairs::{Pair, merged, note_omitted, titled, with_ports};
use super::{add_figure, point, refusal};
use crate::{Format, Refusal, Request, Sheet, Subject};

/// Within this share of an undamped root's frequency, a gain may run off the plot.
const FLANK: f64 = 0.01;

/// A column of data: its name, and its value from `ln G`.
pub type Measure = (&'static str, fn(Complex) -> f64);
pub const POLAR: [Measure; 2] = [("gain_db", decibels), ("phase_deg", degrees)];
pub const CARTESIAN: [Measure; 2] = [("real", |log| log.exp().re), ("imaginary", |log| log.exp().im)];

pub fn decibels(log: Complex) -> f64 {
    log.re * (20.0 / LN_10)
}

pub fn degrees(log: Complex) -> f64 {
    log.im.to_degrees()
}

pub struct Response<'a> {
    subject: &'a Subject<'a>,
    request: &'a Request,
    sweep: Sweep,
    pub samples: Samples,
    pub curves: Vec<Curve<'a>>,
    sheet: Sheet,
    /// For the plot's small print.
    pub notes: Vec<String>,
}

pub struct Curve<'a> {
    pub pair: Pair<'a>,
    /// `None` if the response is zero.
    pub asymptote: Option<Asymptote>,
    pub margins: Margins,
    pub jumps: Vec<Jump>,
    /// How many poles lie right of the axis in the open loop, and right of it and on it in the closed one.
    pub unstable: Option<[usize; 3]>,
    /// A plot's scales need not hold what lies above this frequency.
    pub end: f64,
}

impl Curve<'_> {
    /// Whether a plot's scale should hold the gain at this frequency.
    pub fn is_tame(&self, frequency: f64) -> bool {
        let above = self.jumps.partition_point(|jump| jump.frequency < frequency * (1.0 - FLANK));
        frequency <= self.end && self.jumps.get(above).is_none_or(|jump| jump.frequency > frequency * (1.0 + FLANK))
    }

    pub fn dc_gain(&self) -> Option<f64> {
        self.asymptote.map_or(Some(0.0), Asymptote::limit)
    }
}

impl<'a> Response<'a> {
    pub fn new(subject: &'a Subject<'a>, request: &'a Request) -> Result<Self, Refusal> {
        let pairs = Pair::shown(subject, request, "a frequency response")?;
        let linear = subject.linear()?;
        let refused = |unfit| refusal(subject, unfit, "the frequency response");
        let mut sweep = Sweep::new(&linear.system, request.frequencies).map_err(refused)?;
        let samples = match request.points {
            Some(count) if count > sweep.most_points() => {
                let error = Diagnostic::error(format!("{count} points are too many for this model"));
                return Err(Refusal::usage(error.help(format!("ask for at most {}", sweep.most_points()))));
            }
            Some(count) => sweep.evenly(count),
            None => sweep.adaptively(sweep.range()),
        };
        let curve = |(k, pair): (usize, Pair<'a>)| {
            let unstable = sweep.transfer(k).filter(|it| !it.is_zero()).and_then(|open| {
                let closed = linear.system.closed_loop_poles(pair.input, pair.output).ok()?;
                let growing = |poles: &[Complex]| poles.iter().filter(|pole| pole.re > 0.0).count();
                Some([growing(&open.poles), growing(&closed), closed.iter().filter(|pole| pole.re == 0.0).count()])
            });
            let end = if request.frequencies.is_some() { f64::INFINITY } else { sweep.end_of_interest(k) };
            Curve {
                pair,
                asymptote: sweep.asymptote(k),
                margins: sweep.margins(k),
                jumps: sweep.jumps(k),
                unstable,
                end,
            }
        };
        let curves = pairs.into_iter().enumerate().map(curve).collect();
        let (sheet, notes) = (point::sheet(subject, linear), point::notes(subject, linear));
        Ok(Self { subject, request, sweep, samples, curves, sheet, notes })
    }

    pub fn range(&self) -> [f64; 2] {
        self.sweep.range()
    }

    /// From one asymptote to the other, unless the caller has chosen the frequencies.
    pub fn whole(&mut self) -> Samples {
        let is_chosen = self.request.frequencies.is_some() || self.request.points.is_some();
        if is_chosen { self.samples.clone() } else { self.sweep.adaptively(self.sweep.whole_range()) }
    }

    /// The curve whose margins a plot marks. Those of several would be clutter.
    pub fn marked(&self) -> Option<&Curve<'a>> {
        self.curves.first().filter(|_| self.curves.len() == 1)
    }

    pub fn is_in_range(&self, crossing: &Crossing) -> bool {
        (self.range()[0]..=self.range()[1]).contains(&crossing.frequency) && crossing.log.re.is_finite()
    }

    /// The sheet with this plot, and these columns for each pair.
    pub fn finish(mut self, name: &str, across: Scale, panes: Vec<Pane>, measures: [Measure; 2]) -> Sheet {
        let pairs: Vec<Pair> = self.curves.iter().map(|curve| curve.pair).collect();
        for curve in self.curves.iter().filter(|curve| curve.asymptote.is_none()).take(3) {
            self.notes.push(format!("The response {} is zero.", curve.pair.route()));
        }
        let (caption, series) = (titled(name, &pairs), pairs.iter().map(Pair::name).collect());
        let title = format!("{}: {caption}", self.subject.title);
        let chart = Chart { title, across, panes, series, notes: std::mem::take(&mut self.notes) };
        let is_blank = self.curves.iter().all(|curve| curve.asymptote.is_none());
        let text = if is_blank { String::new() } else { chart.braille() };
        add_figure(&mut self.sheet, chart, caption, text);
        for curve in &self.curves {
            self.sheet.blocks.push(curve.pair.heading());
            self.sheet.blocks.extend(summary(curve));
        }
        self.add_remarks();
        note_omitted(&mut self.sheet, self.subject, pairs.len());

        let column = |k: usize, (_, of): Measure| self.samples.logs[k].iter().map(move |log| log.map_or(f64::NAN, of));
        if self.request.format == Format::Json {
            let response = |(k, curve): (usize, &Curve)| {
                let data = [POLAR, CARTESIAN].concat().into_iter().map(|it| (it.0, Value::from_iter(column(k, it))));
                curve.pair.json(merged(figures(curve), data.collect()))
            };
            let responses = Value::from_iter(self.curves.iter().enumerate().map(response));
            self.sheet.json =
                with_ports(self.subject, json!({ "omega": self.samples.frequencies, "responses": responses }));
        }
        self.sheet.columns.push(("omega".to_owned(), self.samples.frequencies.clone()));
        for (k, pair) in pairs.iter().enumerate() {
            self.sheet
                .columns
                .extend(measures.map(|it| (format!("{}:{}", pair.name(), it.0), column(k, it).collect())));
        }
        typeset(self.sheet, self.request)
    }

    fn add_remarks(&mut self) {
        if let Some(reach) = self.sweep.reach() {
            let turns = if self.range()[1] > reach { ", and the phase there may be off by whole turns" } else { "" };
            self.sheet.remarks.push(Diagnostic::note(format!(
                "the response is too rugged to follow above {} rad/s, so no margin or peak is sought there{turns}",
                rounded(reach, 3)
            )));
        }
        let live = self.curves.iter().zip(&self.samples.logs).filter(|(curve, _)| curve.asymptote.is_some());
        let mut gaps = live.filter_map(|(curve, logs)| {
            let is_gap = |(log, &frequency): (&Option<Complex>, &f64)| log.is_none() && curve.is_tame(frequency);
            Some((curve.pair, logs.iter().zip(&self.samples.frequencies).position(is_gap)?))
        });
        if let Some((pair, first)) = gaps.next() {
            self.sheet.remarks.push(Diagnostic::note(format!(
                "`{}` has gaps, the first at {} rad/s, where its gain underflows or is lost in rounding",
                pair.name(),
                rounded(self.samples.frequencies[first], 3)
            )));
        }
    }
}
