//! The response of a large system, by sparse solves.
//!
//! Method: equal steps of the (3, 4) Padé approximant of the exponential, which has order 7 and damps stiff modes. In
//! partial fractions a step is two complex solves. The steps are halved until two runs agree, or the work is too much.

use halfarrow_solve::linear::{Lu, eigenvalues};

use super::{HUGE, Motion, Trace};
use crate::rates::Rates;
use crate::system::compressed;
use crate::{Complex, System, Unfit, largest};

/// The approximant's coefficients, from the lowest power.
const NUMERATOR: [f64; 4] = [840.0, 360.0, 60.0, 4.0];
const DENOMINATOR: [f64; 5] = [840.0, -480.0, 120.0, -16.0, 1.0];
const TOLERANCE: f64 = 1e-7;
/// The operations after which a run is not refined further.
const WORK: f64 = 3e9;
/// The first steps are cut into so many, since fast modes are still large there.
const START_CUTS: usize = 8;
const TRACE_INTERVALS: usize = 500;

pub struct Sparse {
    rates: Rates,
    motion: Motion,
    values: Vec<f64>,
    fractions: Vec<Fraction>,
    /// The step that the fractions are factorised for.
    step: f64,
    /// The last result of `sampled` for each request, since a trace and the rows often ask the same.
    known: Vec<(Asked, (Vec<f64>, f64))>,
}

/// The arguments of `sampled`.
type Asked = (f64, usize, Option<f64>);

/// `weight / (pole - z)`, and its conjugate.
struct Fraction {
    pole: Complex,
    weight: Complex,
    lu: Lu<Complex>,
}

impl Sparse {
    pub fn new(system: System, motion: Motion) -> Result<Self, Unfit> {
        let (pattern, values) = compressed(system.size(), system.a.clone());
        let mut companion = [0.0; 16];
        (0..3).for_each(|k| companion[5 * k + 1] = 1.0);
        (0..4).for_each(|k| companion[12 + k] = -DENOMINATOR[k]);
        let derivative = [1, 2, 3, 4].map(|power| power as f64 * DENOMINATOR[power]);
        let at =
            |polynomial: &[f64], z: Complex| polynomial.iter().rev().fold(Complex::ZERO, |sum, term| sum * z + term);
        let fraction = |rough: Complex| {
            let pole = rough - at(&DENOMINATOR, rough) / at(&derivative, rough);
            Fraction {
                pole,
                weight: -at(&NUMERATOR, pole) / at(&derivative, pole),
                lu: Lu::new(&pattern, system.states),
            }
        };
        let poles = eigenvalues(4, &companion).ok_or(Unfit::Inaccurate)?;
        let fractions = poles.into_iter().filter(|pole| pole.im > 0.0).map(fraction).collect();
        Ok(Self { rates: Rates::new(system)?, motion, values, fractions, step: 0.0, known: Vec::new() })
    }

    /// The output at the start, after `count` intervals and after the `rest`, with an estimate of its relative error.
    pub fn sampled(&mut self, interval: f64, count: usize, rest: Option<f64>) -> Result<(Vec<f64>, f64), Unfit> {
        let request = (interval, count, rest);
        if let Some((_, result)) = self.known.iter().find(|(other, _)| *other == request) {
            return Ok(result.clone());
        }
        // Many rows are first compared with a run of half as many.
        let mut stride = if count >= 100 { 2 } else { 1 };
        let mut rough = self.run(stride as f64 * interval, count / stride, rest.filter(|_| stride == 1), 1)?;
        let mut cuts = 2 / stride;
        loop {
            let values = self.run(interval, count, rest, cuts)?;
            let compared = values.iter().step_by(stride).zip(&rough);
            let change = compared.map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
            let error = change / largest(&values).max(f64::MIN_POSITIVE);
            let work: f64 = self.fractions.iter().map(|fraction| fraction.lu.cost().solve).sum();
            if error <= TOLERANCE || (work + 1e3) * (cuts * (count + 1)) as f64 > WORK {
                self.known.push((request, (values.clone(), error)));
                return Ok((values, error));
            }
            (rough, stride, cuts) = (values, 1, 2 * cuts);
        }
    }

    /// A quick look, without an estimate of the error.
    pub fn sketch(&mut self, stop: f64) -> Result<Trace, Unfit> {
        const COUNT: usize = 100;
        let interval = stop / COUNT as f64;
        let mut values = self.run(interval, COUNT, None, 1)?;
        // The first value of an impulse response may dwarf all that a plot could show.
        values.iter().copied().nth(1).into_iter().for_each(|second| values[0] = second);
        Ok(Trace { times: (0..=COUNT).map(|k| k as f64 * interval).collect(), values, ..Trace::default() })
    }

    /// Evenly spaced, but with the start run again more finely while it has a corner.
    pub fn traced(&mut self, stop: f64) -> Result<Trace, Unfit> {
        const HEAD: usize = 8;
        const ZOOM: usize = 16;
        let times = |interval: f64, count: usize| (0..=count).map(move |k| k as f64 * interval);
        let mut interval = stop / TRACE_INTERVALS as f64;
        let (values, error) = self.sampled(interval, TRACE_INTERVALS, None)?;
        let mut trace = Trace { times: times(interval, TRACE_INTERVALS).collect(), values, error, is_coarse: false };
        for _ in 0..6 {
            let Some(head) = trace.values.get(..=HEAD) else { break };
            let corner = head.windows(3).map(|it| (it[0] - 2.0 * it[1] + it[2]).abs()).fold(0.0, f64::max);
            if corner <= (0.005 + error) * largest(&trace.values) {
                break;
            }
            interval /= ZOOM as f64;
            trace.values.splice(..=HEAD, self.sampled(interval, HEAD * ZOOM, None)?.0);
            trace.times.splice(..=HEAD, times(interval, HEAD * ZOOM));
        }
        Ok(trace)
    }

    /// With each interval cut into `cuts` steps. It ends early if the output overflows.
    fn run(&mut self, interval: f64, count: usize, rest: Option<f64>, cuts: usize) -> Result<Vec<f64>, Unfit> {
        let (mut states, mut values) = (self.motion.start.clone(), Vec::new());
        for (k, length) in [0.0].into_iter().chain(std::iter::repeat_n(interval, count)).chain(rest).enumerate() {
            let steps = cuts * [0, START_CUTS, START_CUTS, 1][k.min(3)];
            (0..steps).try_for_each(|_| self.advance(&mut states, length / steps as f64))?;
            let value = self.rates.free(&states)[1][0] + self.motion.offset;
            if value.is_nan() || value.abs() >= HUGE {
                break;
            }
            values.push(value);
        }
        Ok(values)
    }

    fn advance(&mut self, states: &mut Vec<f64>, step: f64) -> Result<(), Unfit> {
        let mut next = vec![0.0; states.len()];
        for Fraction { pole, weight, lu } in &mut self.fractions {
            if step != self.step {
                lu.factor(*pole / step, &self.values).map_err(|_| Unfit::Inaccurate)?;
            }
            let (lead, weight) = (step / *pole, *weight * (2.0 / step));
            let mut rhs = Vec::with_capacity(lu.pattern().size());
            rhs.extend(states.iter().zip(&self.motion.forcing).map(|(state, forcing)| state + lead * forcing));
            rhs.resize(lu.pattern().size(), Complex::ZERO);
            lu.solve(&mut rhs);
            next.iter_mut().zip(&rhs).for_each(|(next, part)| *next += weight.re * part.re - weight.im * part.im);
        }
        (*states, self.step) = (next, step);
        Ok(())
    }
}
