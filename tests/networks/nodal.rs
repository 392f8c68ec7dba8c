//! The equations of modified nodal analysis.
//!
//! The unknowns are the potential of each node, then the current of each port. The equations are Kirchhoff's current
//! law at each node, then one law for each port. No node is a ground: `structure` finds what that leaves open.

use crate::network::{Law, Network, Port, Schedule, Wave};
use crate::wide::Wide;

/// A sum of unknowns with coefficients.
pub type Terms = Vec<(usize, f64)>;

/// Says that `terms` equals `side`.
pub struct Equation {
    pub terms: Terms,
    pub side: Side,
}

pub enum Side {
    Zero,
    Source(Wave),
    /// `size` times the rate of `state`.
    Storage {
        size: f64,
        state: Terms,
        start: Option<f64>,
    },
    /// `gain` times the curve at `argument`.
    Curve {
        gain: f64,
        curve: crate::network::Curve,
        argument: Terms,
    },
    /// A small or a large resistance times `flow`. A diode has no schedule.
    Switch {
        flow: Terms,
        schedule: Option<Schedule>,
    },
}

pub fn voltage(port: Port) -> Terms {
    vec![(port.plus, 1.0), (port.minus, -1.0)]
}

/// The flow of the bond at each port.
pub fn flows(network: &Network) -> Vec<Terms> {
    network.ports().zip(network.nodes..).map(|((_, port), unknown)| vec![(unknown, port.sign())]).collect()
}

pub fn equations(network: &Network) -> Vec<Equation> {
    let mut equations: Vec<_> = (0..network.nodes).map(|_| Equation { terms: Vec::new(), side: Side::Zero }).collect();
    for ((_, port), current) in network.ports().zip(network.nodes..) {
        equations[port.plus].terms.push((current, 1.0));
        equations[port.minus].terms.push((current, -1.0));
    }
    let mut flows = flows(network).into_iter();
    for part in &network.parts {
        let (e, f) = (voltage(part.ports[0]), flows.next().unwrap());
        let mut add = |terms, side| equations.push(Equation { terms, side });
        match part.law {
            Law::Resistor(resistance) => add(less(&e, resistance, &f), Side::Zero),
            Law::Nonlinear { gain, curve, of_current: true } => add(e, Side::Curve { gain, curve, argument: f }),
            Law::Nonlinear { gain, curve, of_current: false } => add(f, Side::Curve { gain, curve, argument: e }),
            Law::Capacitor(size, start) => add(f, Side::Storage { size, state: e, start }),
            Law::Coil(size, start) => add(e, Side::Storage { size, state: f, start }),
            Law::Voltage(wave) => add(e, Side::Source(wave)),
            Law::Current(wave) => add(f, Side::Source(wave)),
            Law::Switch(schedule) => add(e, Side::Switch { flow: f, schedule: Some(schedule) }),
            Law::Diode => add(e, Side::Switch { flow: f, schedule: None }),
            Law::Transformer(ratio) => {
                add(less(&e, ratio, &voltage(part.ports[1])), Side::Zero);
                add(less(&flows.next().unwrap(), ratio, &f), Side::Zero);
            }
            Law::Gyrator(ratio) => {
                add(less(&e, ratio, &flows.next().unwrap()), Side::Zero);
                add(less(&voltage(part.ports[1]), ratio, &f), Side::Zero);
            }
        }
    }
    equations
}

/// The equations of the first instant, in which a storage with a written start value acts as a source.
pub fn start_equations(network: &Network) -> Vec<Equation> {
    let pinned = equations(network).into_iter().map(|equation| match equation.side {
        Side::Storage { state, start: Some(offset), .. } => {
            Equation { terms: state, side: Side::Source(Wave { offset, amplitude: 0.0, rate: 0.0 }) }
        }
        Side::Source(wave) => Equation { side: Side::Source(Wave { amplitude: 0.0, ..wave }), ..equation },
        _ => equation,
    });
    pinned.collect()
}

pub fn sum(terms: &Terms, x: &[Wide]) -> Wide {
    terms.iter().fold(Wide::default(), |sum, &(unknown, coefficient)| sum + x[unknown] * coefficient.into())
}

/// `a - factor * b`.
fn less(a: &Terms, factor: f64, b: &Terms) -> Terms {
    a.iter().copied().chain(b.iter().map(|&(unknown, coefficient)| (unknown, -factor * coefficient))).collect()
}
