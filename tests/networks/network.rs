//! An electrical network: parts between numbered nodes.
//!
//! Values are in units in which time, voltage and impedance are of the order of one. [`Scales`] converts them to SI.

/// `offset + amplitude * sin(rate * time)`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Wave {
    pub offset: f64,
    pub amplitude: f64,
    pub rate: f64,
}

impl Wave {
    pub fn at(self, time: f64) -> f64 {
        self.offset + self.amplitude * (self.rate * time).sin()
    }
}

/// A rising function through the origin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Curve {
    Cubic,
    Orifice,
    Diode,
}

impl Curve {
    /// The value and the slope.
    pub fn at(self, x: f64) -> (f64, f64) {
        match self {
            Self::Cubic => (x + x * x * x, 1.0 + 3.0 * x * x),
            Self::Orifice => (x + x * x.abs(), 1.0 + 2.0 * x.abs()),
            Self::Diode => (x + x.exp_m1(), 1.0 + x.exp()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Law {
    Resistor(f64),
    /// `v = gain * curve(i)` if `of_current`, else `i = gain * curve(v)`.
    Nonlinear {
        gain: f64,
        curve: Curve,
        of_current: bool,
    },
    /// With the start voltage, if one is written.
    Capacitor(f64, Option<f64>),
    /// With the start current, if one is written.
    Coil(f64, Option<f64>),
    Voltage(Wave),
    /// The flow along the source's bond.
    Current(Wave),
    Transformer(f64),
    Gyrator(f64),
    Switch(Schedule),
    /// Conducts from `plus` to `minus`.
    Diode,
}

/// When a switch is closed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Schedule {
    pub starts_closed: bool,
    /// Bit `k` is set if it turns at the time `k * TICK`.
    pub turns: u32,
}

impl Schedule {
    pub const TICK: f64 = 1.0 / 16.0;
    pub const TICKS: u32 = u32::BITS;

    /// Pairs of a period and the width of its pulse, in ticks. None turns at the last tick.
    pub const PULSES: [(u32, u32); 5] = [(3, 1), (5, 1), (5, 3), (6, 3), (7, 5)];

    pub fn turns_of_pulses((period, width): (u32, u32)) -> u32 {
        (1..Self::TICKS).filter(|tick| [0, width].contains(&(tick % period))).map(|tick| 1 << tick).sum()
    }

    pub fn turning(self) -> impl Iterator<Item = u32> {
        (0..Self::TICKS).filter(move |tick| self.turns >> tick & 1 == 1)
    }

    /// From that tick to the next.
    pub fn is_closed(self, tick: u32) -> bool {
        self.starts_closed ^ (self.turning().filter(|&turn| turn <= tick).count() % 2 == 1)
    }
}

/// Its voltage is that of `plus` over `minus`, and its current enters the part at `plus`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Port {
    pub plus: usize,
    pub minus: usize,
    /// Whether the bond points away from the part. Its flow is then the opposite of the current.
    pub outward: bool,
}

impl Port {
    pub fn touches(self, node: usize) -> bool {
        self.plus == node || self.minus == node
    }

    /// The bond's flow for a unit current.
    pub fn sign(self) -> f64 {
        if self.outward { -1.0 } else { 1.0 }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    pub law: Law,
    pub ports: Vec<Port>,
}

/// The SI values of the units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scales {
    pub time: f64,
    pub voltage: f64,
    pub current: f64,
}

impl Scales {
    pub const ONE: Self = Self { time: 1.0, voltage: 1.0, current: 1.0 };
}

#[derive(Clone, Debug, PartialEq)]
pub struct Network {
    /// Some may be unused.
    pub nodes: usize,
    pub parts: Vec<Part>,
    pub scales: Scales,
    /// Seeds the choices that do not change the physics: grounds, directions and the order of statements.
    pub spelling: u64,
    /// Whether many unrelated diodes and storages stand beside it, so that it is solved as a large model is.
    pub is_padded: bool,
}

impl Network {
    /// In the order of the parts.
    pub fn ports(&self) -> impl Iterator<Item = (Law, Port)> {
        self.parts.iter().flat_map(|part| part.ports.iter().map(|&port| (part.law, port)))
    }
}

/// Which nodes are connected so far.
pub struct Islands(Vec<usize>);

impl Islands {
    pub fn new(nodes: usize) -> Self {
        Self((0..nodes).collect())
    }

    /// The lowest node that `node` is connected to.
    pub fn of(&self, node: usize) -> usize {
        self.0[node]
    }

    /// Returns whether the ends were apart.
    pub fn join(&mut self, port: Port) -> bool {
        let (a, b) = (self.0[port.plus], self.0[port.minus]);
        self.0.iter_mut().filter(|island| **island == a.max(b)).for_each(|island| *island = a.min(b));
        a != b
    }
}
