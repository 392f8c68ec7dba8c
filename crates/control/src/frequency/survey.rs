//! Finds between which frequencies a response bends, and what it tends to below them.
//!
//! A small system's poles and zeros tell. Any other is scanned decade by decade, from above its fastest pole down into
//! rounding noise, for slopes that are not those of a power of `s`.

use std::f64::consts::{FRAC_PI_2, PI};

use super::probe::{Point, Probe};
use crate::rates::Rates;
use crate::{Complex, System, Transfer, Unfit};

/// Roots are sought if that is no more work than one transfer function of so many states.
const MOST_ROOTED_STATES: f64 = 300.0;
const SCANNED_DECADES: i32 = 19;
/// Keeps samples off the round frequencies at which people put undamped poles.
pub const OFFSET: f64 = 1.013_579;

/// `G ≈ coefficient s^order` at low frequencies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Asymptote {
    pub order: i32,
    pub coefficient: f64,
}

impl Asymptote {
    /// Where the phase starts.
    pub fn phase(self) -> f64 {
        FRAC_PI_2 * f64::from(self.order) - if self.coefficient < 0.0 { PI } else { 0.0 }
    }

    /// `G(0)`, unless it is infinite.
    pub fn limit(self) -> Option<f64> {
        (self.order >= 0).then_some(if self.order == 0 { self.coefficient } else { 0.0 })
    }
}

pub struct Survey {
    /// Holds every bend, with about a decade to spare at each end.
    pub range: [f64; 2],
    /// Where every pair has reached its asymptote.
    pub lowest: f64,
    /// For each pair, unless its response is zero.
    pub asymptotes: Vec<Option<Asymptote>>,
    /// For each pair, if the system is small.
    pub transfers: Option<Vec<Transfer>>,
}

impl Survey {
    pub fn new(system: &System, probe: &mut Probe) -> Result<Self, Unfit> {
        let pairs = system.inputs * system.outputs;
        let is_small = pairs as f64 * (system.states as f64).powi(3) <= MOST_ROOTED_STATES.powi(3);
        let transfer = |pair: usize| system.transfer(pair % system.inputs, pair / system.inputs).ok();
        let transfers: Option<Vec<Transfer>> = is_small.then(|| (0..pairs).map(transfer).collect()).flatten();
        let mut is_live = vec![true; pairs];
        let bends = match &transfers {
            Some(transfers) => {
                is_live = transfers.iter().map(|transfer| !transfer.is_zero()).collect();
                let sizes = transfers.iter().flat_map(|it| it.poles.iter().chain(&it.zeros)).map(|root| root.norm());
                sizes.filter(|&size| size > 0.0).flat_map(|size| [size / 10.0, size * 10.0]).collect()
            }
            None => scan(system, probe)?,
        };
        let decades = bends.iter().map(|frequency| frequency.log10().clamp(-100.0, 100.0));
        let low = decades.clone().reduce(f64::min).map_or(-1.0, |decade| (decade + 0.05).floor());
        let high = decades.reduce(f64::max).map_or(1.0, |decade| (decade - 0.05).ceil()).max(low + 2.0);
        let range = [low, high].map(|decade| 10f64.powi(decade as i32));

        let mut straightest: Vec<Option<Point>> = vec![None; pairs];
        let is_straight = |point: &Option<Point>| point.is_some_and(|point| point.bend() < 1e-6);
        // The higher decades are for a response that is lost in rounding at the lower ones.
        for decade in (-7..=0).rev().chain(1..=(high - low) as i32) {
            let is_wanted = |pair: usize| {
                is_live[pair] && if decade > 0 { straightest[pair].is_none() } else { !is_straight(&straightest[pair]) }
            };
            let wanted: Vec<usize> = (0..pairs).filter(|&pair| is_wanted(pair)).collect();
            if !wanted.is_empty() {
                let points = probe.at(Complex::new(0.0, OFFSET * range[0] * 10f64.powi(decade)), true);
                for pair in wanted {
                    let error = |point: &Point| point.bend().powi(2) + point.noise;
                    let candidates = straightest[pair].into_iter().chain(points[pair]);
                    straightest[pair] = candidates.min_by(|a, b| error(a).total_cmp(&error(b)));
                }
            }
        }
        let lowest = straightest.iter().flatten().map(|point| point.frequency).fold(range[0], f64::min);
        let at_rest = probe.at(Complex::ZERO, true);
        let asymptote = |(point, at_rest): (&Option<Point>, Option<Point>)| {
            let point = (*point)?;
            let order = point.slope.re.round();
            let log = point.log - order * Complex::new(0.0, point.frequency).ln();
            // Zero itself is more accurate, unless a pole there that the pair does not show spoils it.
            let is_better = |it: &Point| order == 0.0 && it.noise <= point.noise + point.bend().powi(2) + 1e-11;
            let at_rest = at_rest.filter(|it| is_better(it) && (it.log.re - log.re).abs() < 1e-4);
            Some(Asymptote { order: order as i32, coefficient: at_rest.map_or(log, |it| it.log).exp().re })
        };
        Ok(Self { range, lowest, asymptotes: straightest.iter().zip(at_rest).map(asymptote).collect(), transfers })
    }
}

/// Frequencies on both sides of every bend.
fn scan(system: &System, probe: &mut Probe) -> Result<Vec<f64>, Unfit> {
    let lags = || system.delayed.iter().map(|&(_, lag)| lag).filter(|&lag| lag > 0.0);
    let mut bends: Vec<f64> = lags().flat_map(|lag| [0.1 / lag, 10.0 / lag]).collect();
    // A loop through a delay may be faster than any pole without it.
    let mut undelayed = system.clone();
    undelayed.a.extend(system.delayed.iter().map(|&(entry, _)| entry));
    let radii = [system.clone(), undelayed].map(|system| Rates::new(system).map(|mut rates| rates.radius()));
    let radius = radii.into_iter().flatten().chain(lags().map(f64::recip)).reduce(f64::max).ok_or(Unfit::Singular)?;
    let top = if radius > 0.0 { radius.log10().ceil() as i32 + 2 } else { SCANNED_DECADES / 2 };
    let mut above: Vec<Option<Point>> = vec![None; system.inputs * system.outputs];
    for decade in (top - SCANNED_DECADES..=top).rev() {
        let frequency = 10f64.powi(decade);
        let points = probe.at(Complex::new(0.0, OFFSET * frequency), true);
        for (point, above) in points.iter().zip(&above) {
            let Some(point) = point else { continue };
            // A delay turns the phase for ever.
            let is_bent = if lags().any(|lag| lag * frequency > 1.0) {
                (point.slope.re - point.slope.re.round()).abs() > 0.05
            } else {
                point.bend() > 0.15
            };
            if is_bent {
                bends.extend([frequency / 10.0, frequency * 10.0]);
            } else if above.is_some_and(|above| above.slope.re.round() != point.slope.re.round()) {
                bends.extend([frequency / 10.0, frequency * 100.0]);
            }
        }
        above = points;
    }
    Ok(bends)
}
