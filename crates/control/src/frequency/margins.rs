//! The margins, the peak and the bandwidth of a response, each found as a root between two samples of the sweep.

use std::f64::consts::{LN_2, PI, TAU};

use super::probe::Point;
use super::{Sweep, wrapped};
use crate::Complex;

/// Of more crossings, only those with the least margins are located.
const MOST_CROSSINGS: usize = 10;

#[derive(Clone, Copy, Debug)]
pub struct Crossing {
    pub frequency: f64,
    /// `ln |G| + j phase`. The real part is infinite on an undamped pole.
    pub log: Complex,
}

impl Crossing {
    /// How far the phase is above -180°, between -π and π.
    pub fn phase_margin(self) -> f64 {
        wrapped(self.log.im + PI)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Crossings {
    /// Those with the least margins, by frequency.
    pub listed: Vec<Crossing>,
    /// The one with the least margin, of either sign.
    pub worst: Option<Crossing>,
    /// How many there are.
    pub count: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Margins {
    /// Where the gain is one. Each has a phase margin.
    pub gain_crossovers: Crossings,
    /// Where the phase is -180°, give or take whole turns. Each has a gain margin.
    pub phase_crossovers: Crossings,
    /// The highest gain, unless that is at either end of the frequencies.
    pub peak: Option<Crossing>,
    /// Where the gain first falls below `G(0) / √2`.
    pub bandwidth: Option<f64>,
}

/// Two points between which the gain or the phase passes a level.
#[derive(Clone, Copy)]
struct Bracket {
    ends: [Point; 2],
    part: fn(&Point) -> f64,
    level: f64,
}

impl Bracket {
    fn estimate(&self) -> Crossing {
        let [from, to] = self.ends;
        let share = (self.level - (self.part)(&from)) / ((self.part)(&to) - (self.part)(&from));
        let mut log = from.log + (to.log - from.log) * share;
        if let Some(order) = from.jump_to(&to) {
            log.re = f64::INFINITY * f64::from(order);
        }
        Crossing { frequency: from.frequency * (share * from.width(&to)).exp(), log }
    }
}

impl Sweep {
    pub fn margins(&mut self, pair: usize) -> Margins {
        let Some(asymptote) = self.asymptote(pair) else { return Margins::default() };
        let curve = &self.curves[pair];
        let unit_gains = gain_brackets(curve, 0.0);
        let dc_gain = asymptote.limit().filter(|&gain| gain != 0.0);
        let half_power = dc_gain.and_then(|gain| gain_brackets(curve, gain.abs().ln() - 0.5 * LN_2).first().copied());
        let mut half_turns = phase_brackets(curve);
        half_turns.retain(|bracket| bracket.estimate().log.re > f64::NEG_INFINITY);
        let at_rest = dc_gain.filter(|&gain| gain < 0.0);
        let at_rest = at_rest.map(|gain| Crossing { frequency: 0.0, log: Complex::new((-gain).ln(), -PI) });
        Margins {
            gain_crossovers: self.crossings(pair, unit_gains, None, |it| it.phase_margin().abs()),
            phase_crossovers: self.crossings(pair, half_turns, at_rest, |it| it.log.re.abs()),
            peak: self.peak(pair),
            bandwidth: half_power.map(|bracket| self.locate(pair, bracket).frequency),
        }
    }

    fn crossings(
        &mut self,
        pair: usize,
        mut brackets: Vec<Bracket>,
        known: Option<Crossing>,
        margin: fn(Crossing) -> f64,
    ) -> Crossings {
        brackets.sort_by(|a, b| margin(a.estimate()).total_cmp(&margin(b.estimate())));
        let located = brackets.iter().take(MOST_CROSSINGS).map(|&bracket| self.locate(pair, bracket));
        let mut listed: Vec<Crossing> = located.chain(known).collect();
        listed.sort_by(|a, b| a.frequency.total_cmp(&b.frequency));
        // Of margins that are equal but for rounding, the first is taken.
        let worst = listed.iter().copied().reduce(|a, b| if margin(b) < margin(a) - 1e-8 { b } else { a });
        Crossings { listed, worst, count: brackets.len() + usize::from(known.is_some()) }
    }

    fn peak(&mut self, pair: usize) -> Option<Crossing> {
        if let Some(pole) = self.jumps(pair).into_iter().find(|jump| jump.order > 0) {
            return Some(Crossing { frequency: pole.frequency, log: Complex::new(f64::INFINITY, 0.0) });
        }
        let curve = &self.curves[pair];
        let floor = curve.first()?.log.re.max(curve.last()?.log.re) + 1e-6;
        let mut crests: Vec<&[Point]> =
            curve.windows(2).filter(|it| it[0].slope.re > 0.0 && it[1].slope.re <= 0.0).collect();
        let height = |ends: &[Point]| ends[0].log.re.max(ends[1].log.re);
        crests.retain(|ends| height(ends) > floor + ends[0].noise);
        crests.sort_by(|a, b| height(b).total_cmp(&height(a)));
        let bracket = |ends: &&[Point]| Bracket { ends: [ends[0], ends[1]], part: |point| point.slope.re, level: 0.0 };
        let brackets: Vec<Bracket> = crests.iter().take(3).map(bracket).collect();
        brackets.into_iter().map(|bracket| self.locate(pair, bracket)).max_by(|a, b| a.log.re.total_cmp(&b.log.re))
    }

    /// Method: regula falsi, with the Illinois rule against an end that stays.
    fn locate(&mut self, pair: usize, bracket: Bracket) -> Crossing {
        let Bracket { ends: [mut old, mut new], part, level } = bracket;
        let (first, mut weight) = (old, 1.0);
        if old.jump_to(&new).is_some() {
            return bracket.estimate();
        }
        for _ in 0..40 {
            let (old_miss, new_miss) = (weight * (part(&old) - level), part(&new) - level);
            let step = new.width(&old) * new_miss / (new_miss - old_miss);
            if step.is_nan() || step.abs() < 1e-13 {
                break;
            }
            let Some(point) = self.sample(new.frequency * step.exp()).1[pair] else { break };
            let point = first.continued(point);
            (old, weight) = if (part(&point) - level) * new_miss < 0.0 { (new, 1.0) } else { (old, 0.5 * weight) };
            new = point;
        }
        Crossing { frequency: new.frequency, log: new.log }
    }
}

/// Points that are on the level but for rounding are passed over, so a curve that runs along it does not cross it.
fn gain_brackets(curve: &[Point], level: f64) -> Vec<Bracket> {
    let clear: Vec<Point> = curve.iter().copied().filter(|it| (it.log.re - level).abs() > 100.0 * it.noise).collect();
    let crossing = clear.windows(2).filter(|ends| (ends[0].log.re > level) != (ends[1].log.re > level));
    crossing.map(|ends| Bracket { ends: [ends[0], ends[1]], part: |point| point.log.re, level }).collect()
}

fn phase_brackets(curve: &[Point]) -> Vec<Bracket> {
    let is_clear = |point: &Point| wrapped(point.log.im + PI).abs() > 100.0 * point.noise;
    let clear: Vec<Point> = curve.iter().copied().filter(is_clear).collect();
    let mut brackets = Vec::new();
    for ends in clear.windows(2) {
        let [from, to] = [ends[0], ends[1]].map(|point| ((point.log.im + PI) / TAU).floor() as i64);
        let bracket =
            |turn: i64| Bracket { ends: [ends[0], ends[1]], part: |it| it.log.im, level: turn as f64 * TAU - PI };
        brackets.extend((from.min(to) + 1..=from.max(to)).take(1000).map(bracket));
    }
    brackets
}
