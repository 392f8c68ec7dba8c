//! Step and impulse responses from one input to one output, from rest.

mod exact;
mod metrics;
mod sparse;

use std::f64::consts::TAU;

use self::exact::Exact;
pub use self::metrics::Metrics;
use self::sparse::Sparse;
use crate::frequency::{Probe, Survey};
use crate::rates::{CleanRates, values};
use crate::{Asymptote, Complex, System, Unfit, largest};

const MOST_EXACT_STATES: usize = 200;
/// A response ends where it outgrows this.
const HUGE: f64 = 1e150;
/// A plot ends once the response stays within this share of its swing.
const TAIL: f64 = 0.005;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stimulus {
    Step,
    Impulse,
}

/// What a response does in the long run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    /// At this value.
    Settles(f64),
    Oscillates,
    /// As a power of time.
    Drifts,
    /// Exponentially.
    Grows,
    /// It has not settled within the time that was searched.
    Unknown,
}

/// A response at rising times. It has fewer values than times if it overflows.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub times: Vec<f64>,
    pub values: Vec<f64>,
    /// An estimate of the values' error, as a share of the largest. It is zero for an exact response.
    pub error: f64,
    /// Whether the times were meant to follow every oscillation, and are too few.
    pub is_coarse: bool,
}

pub struct Transient {
    /// The weights of `δ(t)`, `δ'(t)` and so on, which the values leave out. The last is not zero.
    pub impulses: Vec<f64>,
    pub fate: Fate,
    /// A time that shows what happens, unless nothing sets one.
    pub horizon: Option<f64>,
    /// Only a response that settles has them.
    pub metrics: Option<Metrics>,
    engine: Engine,
}

enum Engine {
    Constant(f64),
    Exact(Exact),
    Sparse(Box<Sparse>),
}

/// `x' = A x + forcing` from `start`, with the output `C x + offset`.
struct Motion {
    start: Vec<f64>,
    forcing: Vec<f64>,
    offset: f64,
}

impl Transient {
    pub fn new(system: &System, input: usize, output: usize, stimulus: Stimulus) -> Result<Self, Unfit> {
        let pair = system.between(input, output);
        let mut rates = CleanRates::new(&pair)?;
        let drive = rates.drive(0)?;
        let (mut impulses, rest): (Vec<f64>, _) =
            (drive.d.iter().map(|part| part[0].value).collect(), vec![0.0; pair.states]);
        let motion = match stimulus {
            Stimulus::Step => Motion { start: rest, forcing: values(&drive.b), offset: impulses.remove(0) },
            Stimulus::Impulse => Motion { start: values(&drive.b), forcing: rest, offset: 0.0 },
        };
        impulses.pop_if(|weight| *weight == 0.0);
        let survey = Survey::new(&pair, &mut Probe::new(&pair))?;
        let poles = match survey.transfers {
            Some(mut transfers) => transfers.remove(0).poles,
            None => pair.poles(MOST_EXACT_STATES).map(|poles| poles.values).unwrap_or_default(),
        };
        let Some(asymptote) = survey.asymptotes[0].filter(|_| pair.states > 0) else {
            let (fate, engine) = (Fate::Settles(motion.offset), Engine::Constant(motion.offset));
            return Ok(Self { impulses, fate, horizon: None, metrics: None, engine });
        };
        let fate = fate(&poles, asymptote, stimulus);
        let horizon = horizon(&poles, fate);
        let engine = if pair.states <= MOST_EXACT_STATES {
            Engine::Exact(Exact::new(rates.matrices()?, motion, poles))
        } else {
            Engine::Sparse(Box::new(Sparse::new(pair, motion)?))
        };
        let mut transient = Self { impulses, fate, horizon, metrics: None, engine };
        if let Fate::Settles(end) = fate {
            transient.measure(end, horizon.unwrap_or(1.0 / survey.range[0]), stimulus)?;
        }
        transient.horizon = transient.horizon.map(round_up);
        Ok(transient)
    }

    /// At each multiple of the interval, and at the stop.
    pub fn sampled(&mut self, stop: f64, interval: f64) -> Result<Trace, Unfit> {
        let count = (stop / interval * (1.0 + 1e-12)).floor() as usize;
        // Dividing gives 0.3 where multiplying gives 0.30000000000000004.
        let rate = Some(interval.recip().round()).filter(|rate| (rate * interval - 1.0).abs() < 1e-15);
        let mut times: Vec<f64> =
            (0..=count).map(|k| rate.map_or(k as f64 * interval, |rate| k as f64 / rate)).collect();
        let rest = Some(stop - times[count]).filter(|&rest| rest > 1e-9 * interval.min(stop));
        times.extend(rest.map(|_| stop));
        let (values, error) = match &mut self.engine {
            Engine::Constant(value) => (vec![*value; times.len()], 0.0),
            Engine::Exact(exact) => (exact.sampled(interval.min(stop), count, rest), 0.0),
            Engine::Sparse(sparse) => sparse.sampled(interval.min(stop), count, rest)?,
        };
        Ok(Trace { times, values, error, is_coarse: false })
    }

    /// Up to the stop, at times that are densest where the response is fast.
    pub fn traced(&mut self, stop: f64) -> Result<Trace, Unfit> {
        match &mut self.engine {
            Engine::Constant(_) => self.sampled(stop, stop),
            Engine::Exact(exact) => Ok(exact.traced(stop)),
            Engine::Sparse(sparse) => sparse.traced(stop),
        }
    }

    /// Whether it comes from the matrix exponential, and not from steps in time.
    pub fn is_exact(&self) -> bool {
        !matches!(self.engine, Engine::Sparse(_))
    }

    /// The highest frequency at which the response still rings after this time, as far as is known.
    pub fn ringing(&self, time: f64) -> f64 {
        let Engine::Exact(exact) = &self.engine else { return 0.0 };
        largest(exact.poles.iter().filter(|pole| pole.re * time > -5.0).map(|pole| &pole.im))
    }

    /// Lengthens the span until the response has settled at `end`, and finds the horizon and the metrics.
    fn measure(&mut self, end: f64, mut span: f64, stimulus: Stimulus) -> Result<(), Unfit> {
        for _ in 0..12 {
            let trace = match &mut self.engine {
                Engine::Sparse(sparse) => sparse.sketch(span)?,
                _ => self.traced(span)?,
            };
            if trace.values.len() < trace.times.len() {
                break;
            }
            let is_step = stimulus == Stimulus::Step;
            let swing = trace.values.iter().map(|value| (value - end).abs()).fold(0.0, f64::max);
            let band = (TAIL * if is_step && end != 0.0 { swing.min(end.abs()) } else { swing }).max(1e-7 * end.abs());
            let last = trace.values.iter().rposition(|value| (value - end).abs() > band);
            let settled = last.map(|last| trace.times[(last + 1).min(trace.times.len() - 1)]);
            if settled.is_some_and(|time| time > 0.7 * span) {
                span *= 3.0;
                continue;
            }
            self.horizon = settled.map(|time| 1.1 * time);
            self.metrics = Some(match &mut self.engine {
                Engine::Exact(exact) => Metrics::new(&trace, end, stimulus, &mut exact.evaluator(span)),
                _ => {
                    let trace = self.traced(round_up(self.horizon.unwrap_or(span)))?;
                    Metrics::new(&trace, end, stimulus, &mut |time| trace.interpolated(time))
                }
            });
            return Ok(());
        }
        self.fate = Fate::Unknown;
        Ok(())
    }
}

fn fate(poles: &[Complex], asymptote: Asymptote, stimulus: Stimulus) -> Fate {
    let order = asymptote.order + i32::from(stimulus == Stimulus::Impulse);
    let undamped: Vec<f64> = poles.iter().filter(|pole| pole.re == 0.0 && pole.im > 0.0).map(|pole| pole.im).collect();
    let is_resonant = undamped.windows(2).any(|both| both[1] - both[0] <= 1e-13 * both[1]);
    match (Asymptote { order, ..asymptote }).limit() {
        _ if poles.iter().any(|pole| pole.re > 0.0) => Fate::Grows,
        Some(end) if undamped.is_empty() => Fate::Settles(end),
        Some(_) if !is_resonant => Fate::Oscillates,
        _ => Fate::Drifts,
    }
}

/// A first guess for a response that settles.
fn horizon(poles: &[Complex], fate: Fate) -> Option<f64> {
    let time = |pole: &Complex| match fate {
        Fate::Grows => (pole.re > 0.0).then(|| (4.0 / pole.re).min(100.0 * TAU / pole.im.abs())),
        Fate::Settles(_) => (pole.re < 0.0).then(|| -10.0 / pole.re),
        _ => (pole.norm() > 0.0).then(|| (5.0 / pole.re.abs()).min(5.0 * TAU / pole.im.abs())),
    };
    poles.iter().filter_map(time).reduce(if fate == Fate::Grows { f64::min } else { f64::max })
}

fn round_up(time: f64) -> f64 {
    let decade = time.log10().floor() - 1.0;
    let round = |digits: i32| format!("{digits}e{decade}").parse().unwrap_or(time);
    [10, 12, 15, 20, 25, 30, 40, 50, 60, 80, 100].map(round).into_iter().find(|&it| it >= time * 0.999).unwrap_or(time)
}
