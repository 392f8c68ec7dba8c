//! The library of atomics.
//!
//! An atomic's first ports, in and out, are those of its bonds. Signals come after them. Every message holds until the
//! next one from the same port.

mod coupler;
mod junction;
mod one_ports;
mod quantised;
mod signals;
mod storage;
mod switching;

pub use coupler::Coupler;
use halfarrow_devs::{Atomic, Instant};
use halfarrow_expr::HeldId;
pub use junction::{Arm, Junction, Neighbour};
pub use one_ports::{Nonlinear, OnePort};
pub use quantised::Quantised;
pub use signals::{Function, Integrator, Quantiser, Sensor};
pub use storage::{LawfulStorage, Storage};
pub use switching::{Diode, Threshold};

use crate::equivalent::{Equivalent, Message};
use crate::outlook::{Accuracy, Outlook, Trouble};
use crate::series::Series;

type Inputs<'i> = halfarrow_devs::Inputs<'i, Message>;
type Outputs<'o> = halfarrow_devs::Outputs<'o, Message>;

/// What the atomics tell the driver, and the room that they work in.
pub struct Shared {
    pub accuracy: Accuracy,
    pub is_starting: bool,
    pub held: Vec<f64>,
    /// Whether a held value has changed since the driver last looked.
    pub has_event: bool,
    pub last_event: f64,
    /// Changes of quantised states.
    pub steps: u64,
    /// How many atomics have a trouble.
    pub troubled: usize,
    arguments: Vec<Series>,
    partial_sums: Vec<Option<Equivalent>>,
}

impl Shared {
    pub fn new(accuracy: Accuracy, held: Vec<f64>) -> Self {
        Self {
            accuracy,
            is_starting: true,
            held,
            has_event: true,
            last_event: 0.0,
            steps: 0,
            troubled: 0,
            arguments: Vec::new(),
            partial_sums: Vec::new(),
        }
    }

    #[inline]
    pub fn outlook(&self, now: f64) -> Outlook {
        Outlook { now, due: f64::INFINITY, trouble: None, accuracy: self.accuracy, last_event: self.last_event }
    }

    /// Changes a held value, which its owner sends in the next instant.
    fn hold(&mut self, held: HeldId, value: f64, outlook: &mut Outlook) {
        self.held[held.index()] = value;
        (self.has_event, self.last_event, outlook.due) = (true, outlook.now, outlook.now);
    }

    /// The arguments of a formula whose signals are at the ports from `first` on, once all are known.
    fn arguments(&mut self, inputs: &Inputs, first: usize, now: f64) -> Option<&mut [Series]> {
        self.arguments.clear();
        self.arguments.extend([Series::ZERO, Series::ZERO, Series::TIME.about(now)]);
        for port in first..inputs.count() {
            self.arguments.push(signal(inputs, port)?.about(now));
        }
        Some(&mut self.arguments)
    }
}

#[inline]
fn bond<'i>(inputs: &Inputs<'i>, port: usize) -> Option<&'i Equivalent> {
    inputs.latest(port)?.as_bond()
}

#[inline]
fn signal(inputs: &Inputs, port: usize) -> Option<Series> {
    inputs.latest(port)?.as_signal()
}

/// An element's value.
#[derive(Clone, Copy)]
pub enum Modulus {
    Fixed(f64),
    /// It arrives at this port.
    Signal(usize),
}

impl Modulus {
    #[inline]
    fn read(self, inputs: &Inputs) -> Option<Series> {
        match self {
            Self::Fixed(value) => Some(Series::steady(value)),
            Self::Signal(port) => signal(inputs, port),
        }
    }
}

pub enum Part<'a> {
    Junction(Junction),
    Coupler(Coupler),
    OnePort(OnePort),
    Nonlinear(Box<Nonlinear<'a>>),
    Storage(Box<Storage<'a>>),
    LawfulStorage(Box<LawfulStorage<'a>>),
    Diode(Diode),
    Threshold(Box<Threshold<'a>>),
    Sensor(Sensor),
    Function(Box<Function<'a>>),
    Integrator(Box<Integrator<'a>>),
    Quantiser(Box<Quantiser<'a>>),
}

pub struct Block<'a> {
    pub part: Part<'a>,
    pub trouble: Option<Trouble>,
    due: f64,
    /// What the last call for output has learnt.
    notes: (f64, Option<Trouble>),
}

impl<'a> Block<'a> {
    /// It introduces itself at time zero.
    pub fn new(part: Part<'a>) -> Self {
        Self { part, trouble: None, due: 0.0, notes: (0.0, None) }
    }
}

impl Atomic for Block<'_> {
    type Message = Message;
    type Context = Shared;

    fn output(&mut self, now: Instant, inputs: &Inputs, outputs: &mut Outputs, shared: &mut Shared) {
        let outlook = &mut shared.outlook(now.time);
        match &mut self.part {
            Part::Junction(it) => it.output(inputs, outputs, outlook, shared),
            Part::Coupler(it) => it.output(inputs, outputs, outlook),
            Part::OnePort(it) => it.output(inputs, outputs, outlook),
            Part::Nonlinear(it) => it.output(inputs, outputs, outlook, shared),
            Part::Storage(it) => it.output(inputs, outputs, outlook),
            Part::LawfulStorage(it) => it.output(inputs, outputs, outlook, shared),
            Part::Diode(it) => it.output(inputs, outputs, outlook, shared),
            Part::Threshold(it) => it.output(outputs, shared),
            Part::Sensor(it) => it.output(inputs, outputs, outlook),
            Part::Function(it) => it.output(inputs, outputs, outlook, shared),
            Part::Integrator(it) => it.output(outputs, outlook),
            Part::Quantiser(it) => it.output(inputs, outputs, outlook),
        }
        self.notes = (outlook.due, outlook.trouble);
    }

    fn transition(&mut self, now: Instant, inputs: &Inputs, shared: &mut Shared) {
        let outlook = &mut Outlook { due: self.notes.0, trouble: self.notes.1, ..shared.outlook(now.time) };
        match &mut self.part {
            Part::Junction(_) | Part::Coupler(_) | Part::OnePort(_) | Part::Sensor(_) => {}
            Part::Nonlinear(it) => it.transition(),
            Part::Storage(it) => it.transition(inputs, outlook, shared),
            Part::LawfulStorage(it) => it.transition(inputs, outlook, shared),
            Part::Diode(it) => it.transition(inputs, outlook, shared),
            Part::Threshold(it) => it.transition(inputs, outlook, shared),
            Part::Function(it) => it.transition(),
            Part::Integrator(it) => it.transition(inputs, outlook, shared),
            Part::Quantiser(it) => it.transition(inputs, outlook),
        }
        shared.troubled =
            shared.troubled + usize::from(outlook.trouble.is_some()) - usize::from(self.trouble.is_some());
        (self.due, self.trouble) = (outlook.due, outlook.trouble);
    }

    #[inline]
    fn due(&self) -> f64 {
        self.due
    }
}
