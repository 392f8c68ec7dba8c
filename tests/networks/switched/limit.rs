//! The reference for switched networks: nodal analysis in which a closed switch or a conducting diode is a resistance
//! of `epsilon`, and an open or blocking one a conductance of `epsilon`.
//!
//! Method: implicit Euler steps, each of which finds its diodes by Murty's least-index rule. Steps are extrapolated to
//! a length of zero, and halved where the error is large or a diode turns. A switching is followed by one step of
//! `sqrt(epsilon)`, which is long for the parasitic transient and short for all else.

use std::collections::HashMap;

use crate::network::{Law, Network, Schedule};
use crate::nodal::{self, Equation, Side, Terms, sum};
use crate::structure::Structure;
use crate::transient::extrapolate;
use crate::wide::{Factors, Wide};

/// Leaves an error of about 1e-7, and eight digits for the potential of a part that floats.
pub const VANISHING: f64 = 1e-15;
pub const TICKS_A_ROW: u32 = 2;
const ORDER: usize = 6;
const TOLERANCE: f64 = 1e-8;
const LONGEST_STEP: f64 = Schedule::TICK / 2.0;
/// A diode turns up to this much late, which leaves an error of its square.
const SHORTEST_STEP: f64 = LONGEST_STEP / 4096.0;
/// A diode is left alone while its wrong sign is within rounding.
const ROUNDING: f64 = 1e-8;

pub struct Row {
    /// The effort of each capacitor, and the flow of each coil and resistor, by part.
    pub levels: Vec<Option<f64>>,
    /// The energy that jumps have dissipated since the start.
    pub lost: f64,
}

pub struct Limit {
    pub rows: Vec<Row>,
    /// A span of time in which some value begins to grow as `1 / epsilon`. The rows end before it.
    pub divergence: Option<[f64; 2]>,
}

/// `None` if the network is contradictory whatever its switches do, or a written start value cannot hold.
pub fn simulate(network: &Network, epsilon: f64) -> Option<Limit> {
    let equations = nodal::equations(network);
    let structure = Structure::of(&equations)?;
    let level = |equation: &Equation| match equation.side {
        Side::Storage { start, .. } => start.unwrap_or(0.0).into(),
        _ => Wide::default(),
    };
    let mut now = Point { levels: equations.iter().map(level).collect(), unknowns: Vec::new(), closed: 0 };
    let mut circuit = Circuit { equations: &equations, structure, epsilon, last_turn: 0.0, factors: HashMap::new() };
    let (probes, short) = (probes(network), epsilon.sqrt());
    let (mut rows, mut lost) = (Vec::new(), 0.0);
    for tick in 0..=Schedule::TICKS {
        let time = f64::from(tick) * Schedule::TICK;
        let closed = circuit.scheduled(now.closed, tick);
        let switches = tick == 0 || closed != now.closed;
        if switches {
            let after = circuit.euler(&Point { closed, ..now.clone() }, time, short);
            for (equation, (&before, &after)) in equations.iter().zip(now.levels.iter().zip(&after.levels)) {
                let Side::Storage { size, start, .. } = equation.side else { continue };
                let jump = (after - before).rounded();
                if tick > 0 {
                    lost += size * jump * jump / 2.0;
                } else if start.is_some() && jump.abs() > 1e3 * short {
                    return None;
                }
            }
            (now, circuit.last_turn) = (after, time);
        }
        if tick % TICKS_A_ROW == 0 {
            // Two more short steps leave the impulses behind.
            let settled = (0..2).fold(now.clone(), |point, _| circuit.euler(&point, time, short));
            if circuit.diverges(&settled) {
                return Some(Limit { rows, divergence: Some([time; 2]) });
            }
            // A third shows the drift in each, which is taken back.
            let (later, steps) = (circuit.euler(&settled, time, short), 2.0 + f64::from(switches));
            let value = |terms: &Option<Terms>| {
                let terms = terms.as_ref()?;
                let [first, second] = [&settled, &later].map(|point| sum(terms, &point.unknowns).rounded());
                Some(first - steps * (second - first))
            };
            rows.push(Row { levels: probes.iter().map(value).collect(), lost });
        }
        if tick < Schedule::TICKS {
            match circuit.advance(&now, time, Schedule::TICK) {
                Ok(next) => now = next,
                Err(span) => return Some(Limit { rows, divergence: Some(span) }),
            }
        }
    }
    Some(Limit { rows, divergence: None })
}

fn probes(network: &Network) -> Vec<Option<Terms>> {
    let mut flows = nodal::flows(network).into_iter();
    let probes = network.parts.iter().map(|part| match (part.law, flows.nth(part.ports.len() - 1)) {
        (Law::Capacitor(..), _) => Some(nodal::voltage(part.ports[0])),
        (Law::Coil(..), flow) => flow,
        (Law::Resistor(value), flow) if value > 0.0 => flow,
        _ => None,
    });
    probes.collect()
}

#[derive(Clone)]
struct Point {
    /// By equation: the level of its storage, or zero.
    levels: Vec<Wide>,
    unknowns: Vec<Wide>,
    /// Bit `k` is set if equation `k` is that of a closed switch or a conducting diode.
    closed: u128,
}

struct Circuit<'a> {
    equations: &'a [Equation],
    structure: Structure,
    epsilon: f64,
    /// Steps grow slowly from then on, since a diode may soon turn for a short while.
    last_turn: f64,
    /// By what is closed, and the bits of the step.
    factors: HashMap<(u128, u64), Factors>,
}

impl Circuit<'_> {
    fn scheduled(&self, closed: u128, tick: u32) -> u128 {
        self.equations.iter().enumerate().fold(closed, |closed, (k, equation)| match equation.side {
            Side::Switch { schedule: Some(schedule), .. } => {
                closed & !(1 << k) | u128::from(schedule.is_closed(tick)) << k
            }
            _ => closed,
        })
    }

    /// Not for the step of a jump, whose impulses are large in a sound network too.
    fn diverges(&self, point: &Point) -> bool {
        point.unknowns.iter().any(|value| value.rounded().abs() > 1.0 / self.epsilon.sqrt())
    }

    /// The error is the span of the shortest step that diverges.
    fn advance(&mut self, from: &Point, time: f64, step: f64) -> Result<Point, [f64; 2]> {
        if step <= SHORTEST_STEP {
            let to = self.euler(from, time + step, step);
            if to.closed != from.closed {
                self.last_turn = time + step;
            }
            return if self.diverges(&to) { Err([time, time + step]) } else { Ok(to) };
        }
        if step <= LONGEST_STEP.min(8.0 * (time - self.last_turn))
            && let Some(to) = self.extrapolated(from, time, step)
        {
            return Ok(to);
        }
        let middle = self.advance(from, time, step / 2.0)?;
        self.advance(&middle, time + step / 2.0, step / 2.0)
    }

    /// `None` if a diode turns, or the error is too large.
    fn extrapolated(&mut self, from: &Point, time: f64, step: f64) -> Option<Point> {
        let mut table = Vec::new();
        for substeps in 1..=ORDER {
            let (mut point, length) = (from.clone(), step / substeps as f64);
            for substep in 1..=substeps {
                point = self.solve(&point.levels, from.closed, time + length * substep as f64, length);
                if self.wrong_diode(&point).is_some() || self.diverges(&point) {
                    return None;
                }
            }
            extrapolate(&mut table, point.unknowns);
            if substeps >= 3 {
                let [best, second] = [0, 1].map(|entry| self.point(table[entry].clone(), from.closed));
                let is_near =
                    |(&a, &b): (&Wide, &Wide)| (a - b).rounded().abs() <= TOLERANCE * (1.0 + a.rounded().abs());
                if best.levels.iter().zip(&second.levels).all(is_near) {
                    return self.wrong_diode(&best).is_none().then_some(best);
                }
            }
        }
        None
    }

    /// One implicit step that ends at `time`, with the diodes that agree with it.
    fn euler(&mut self, from: &Point, time: f64, step: f64) -> Point {
        let mut closed = from.closed;
        for _ in 0..10_000 {
            let to = self.solve(&from.levels, closed, time, step);
            match self.wrong_diode(&to) {
                Some(diode) => closed ^= 1 << diode,
                None => return to,
            }
        }
        panic!("the reference's diodes do not settle at {time}");
    }

    fn wrong_diode(&self, point: &Point) -> Option<usize> {
        self.equations.iter().enumerate().position(|(k, equation)| match &equation.side {
            Side::Switch { flow, schedule: None } if point.closed >> k & 1 == 1 => {
                sum(flow, &point.unknowns).rounded() < -ROUNDING
            }
            Side::Switch { schedule: None, .. } => sum(&equation.terms, &point.unknowns).rounded() > ROUNDING,
            _ => false,
        })
    }

    fn solve(&mut self, levels: &[Wide], closed: u128, time: f64, step: f64) -> Point {
        let (equations, structure, epsilon) = (self.equations, &self.structure, self.epsilon);
        let rate = Wide::from(1.0) / step.into();
        let factors = self.factors.entry((closed, step.to_bits())).or_insert_with(|| {
            let row = |&k: &usize| {
                let row = coefficients(&equations[k], equations.len(), rate, closed >> k & 1 == 1, epsilon);
                structure.columns.iter().map(|&column| row[column]).collect()
            };
            Factors::new(structure.rows.iter().map(row).collect())
        });
        let side = |&k: &usize| match equations[k].side {
            Side::Source(wave) => wave.at(time).into(),
            Side::Storage { size, .. } => levels[k] * rate * (-size).into(),
            _ => Wide::default(),
        };
        let solution = factors.solve(&structure.rows.iter().map(side).collect::<Vec<_>>());
        let mut unknowns = vec![Wide::default(); equations.len()];
        structure.columns.iter().zip(solution).for_each(|(&column, value)| unknowns[column] = value);
        self.point(unknowns, closed)
    }

    fn point(&self, unknowns: Vec<Wide>, closed: u128) -> Point {
        let level = |equation: &Equation| match &equation.side {
            Side::Storage { state, .. } => sum(state, &unknowns),
            _ => Wide::default(),
        };
        Point { levels: self.equations.iter().map(level).collect(), unknowns, closed }
    }
}

fn coefficients(equation: &Equation, unknowns: usize, rate: Wide, is_closed: bool, epsilon: f64) -> Vec<Wide> {
    let mut row = vec![Wide::default(); unknowns];
    let mut add = |terms: &Terms, factor: Wide| {
        terms.iter().for_each(|&(unknown, value)| row[unknown] = row[unknown] + factor * value.into());
    };
    let is_open = matches!(equation.side, Side::Switch { .. }) && !is_closed;
    add(&equation.terms, if is_open { epsilon } else { 1.0 }.into());
    match &equation.side {
        Side::Storage { size, state, .. } => add(state, rate * (-size).into()),
        Side::Switch { flow, .. } => add(flow, if is_open { -1.0 } else { -epsilon }.into()),
        Side::Curve { .. } => unreachable!("switched networks are linear"),
        Side::Zero | Side::Source(_) => {}
    }
    row
}
