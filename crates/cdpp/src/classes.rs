//! The 17 classes of atomics, and their parameters.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Variable {
    Effort,
    Flow,
}

impl Variable {
    pub fn dual(self) -> Self {
        if self == Self::Effort { Self::Flow } else { Self::Effort }
    }

    pub fn letter(self) -> char {
        if self == Self::Effort { 'e' } else { 'f' }
    }

    pub fn word(self) -> &'static str {
        if self == Self::Effort { "effort" } else { "flow" }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Constant,
    Step,
    Sine,
    Pulse,
}

/// A resistor and a gyrator have the variable that they take in, and a source the one that it gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Serial,
    Parallel,
    Transformer,
    Gyrator(Variable),
    Capacitor,
    Inductor,
    Resistance(Variable),
    Source(Variable, Form),
}

pub const CLASSES: [(&str, Class); 17] = {
    use Variable::{Effort, Flow};
    [
        ("QBGSerialJunction", Class::Serial),
        ("QBGParallelJunction", Class::Parallel),
        ("QBGTransformer", Class::Transformer),
        ("QBGGyratorFlowIn", Class::Gyrator(Flow)),
        ("QBGGyratorEffortIn", Class::Gyrator(Effort)),
        ("QBGCapacitorFlowIn", Class::Capacitor),
        ("QBGInductorEffortIn", Class::Inductor),
        ("QBGResistanceFlowIn", Class::Resistance(Flow)),
        ("QBGResistanceEffortIn", Class::Resistance(Effort)),
        ("QBGSourceEffort_Constant", Class::Source(Effort, Form::Constant)),
        ("QBGSourceEffort_Step", Class::Source(Effort, Form::Step)),
        ("QBGSourceEffort_Sine", Class::Source(Effort, Form::Sine)),
        ("QBGSourceEffort_Pulse", Class::Source(Effort, Form::Pulse)),
        ("QBGSourceFlow_Constant", Class::Source(Flow, Form::Constant)),
        ("QBGSourceFlow_Step", Class::Source(Flow, Form::Step)),
        ("QBGSourceFlow_Sine", Class::Source(Flow, Form::Sine)),
        ("QBGSourceFlow_Pulse", Class::Source(Flow, Form::Pulse)),
    ]
};

impl Class {
    pub fn name(self) -> &'static str {
        CLASSES.iter().find(|entry| entry.1 == self).expect("every class is listed").0
    }

    /// Such a one wins a tie.
    pub fn is_structural(self) -> bool {
        matches!(self, Self::Serial | Self::Parallel | Self::Transformer | Self::Gyrator(_))
    }

    /// Whether `inward` gives the directions of its bonds. Otherwise its first bond points inward, and any second outward.
    pub fn lists_inward(self) -> bool {
        matches!(self, Self::Serial | Self::Parallel | Self::Source(..))
    }

    /// The numbers that define it, each with its default if it has one.
    pub fn numbers(self) -> &'static [(&'static str, Option<f64>)] {
        match self {
            Self::Serial | Self::Parallel => &[],
            Self::Transformer | Self::Gyrator(_) => &[("modulus", None)],
            Self::Capacitor => &[("capacitance", None)],
            Self::Inductor => &[("inductance", None)],
            Self::Resistance(_) => &[("resistance", None)],
            Self::Source(_, Form::Constant) => &[("value", None)],
            Self::Source(_, Form::Step) => &[("amplitude", None), ("offset", Some(0.0)), ("start", Some(0.0))],
            Self::Source(_, Form::Sine) => {
                &[("amplitude", None), ("offset", Some(0.0)), ("frequency", None), ("phase", Some(0.0))]
            }
            Self::Source(_, Form::Pulse) => {
                &[("amplitude", None), ("offset", Some(0.0)), ("period", None), ("width", Some(50.0))]
            }
        }
    }

    /// The numbers that may be left out altogether.
    pub fn options(self) -> &'static [&'static str] {
        match self {
            Self::Capacitor | Self::Inductor => &["initial", "quantum", "hysteresis", "levels"],
            Self::Source(..) => &["quantum"],
            _ => &[],
        }
    }
}
