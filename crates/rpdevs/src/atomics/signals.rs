//! Sensors on bonds, and the blocks that the model's equations become.

use super::{Inputs, Outputs, Quantised, Shared, bond, signal};
use crate::equivalent::{Letter, on_bond};
use crate::outlook::Outlook;
use crate::series::Series;
use crate::solver::{Equation, Question};

/// A weighted sum of one variable of some bonds. It hears the head and the tail of each.
pub struct Sensor {
    pub letter: Letter,
    pub weights: Box<[f64]>,
}

impl Sensor {
    pub(super) fn output(&self, inputs: &Inputs, outputs: &mut Outputs, outlook: &mut Outlook) {
        let sum = self.weights.iter().enumerate().try_fold(Series::ZERO, |sum, (k, &weight)| {
            let ends = [2 * k, 2 * k + 1].map(|port| bond(inputs, port).map(|heard| heard.about(outlook.now)));
            Some(sum + on_bond(ends, self.letter)?.scaled(weight))
        });
        outputs.update(0, outlook.signal(sum));
    }
}

/// Solves an equation for its one unknown.
pub struct Function<'a> {
    equation: Equation<'a>,
    guess: f64,
    found: f64,
}

impl<'a> Function<'a> {
    pub fn new(equation: Equation<'a>, guess: f64) -> Self {
        Self { equation, guess, found: guess }
    }

    pub(super) fn output(
        &mut self,
        inputs: &Inputs,
        outputs: &mut Outputs,
        outlook: &mut Outlook,
        shared: &mut Shared,
    ) {
        let question = Question::given(0, Series::ZERO, self.guess);
        let answer = shared.arguments(inputs, 0, outlook.now).map(|it| self.equation.solve(question, it, outlook));
        self.found = answer.filter(Series::is_finite).map_or(self.guess, |answer| answer.at(outlook.now));
        outputs.update(0, outlook.signal(answer));
    }

    pub(super) fn transition(&mut self) {
        self.guess = self.found;
    }
}

pub struct Integrator<'a> {
    pub state: Quantised<'a>,
    /// An `energy` is not.
    pub is_counted: bool,
}

impl Integrator<'_> {
    pub(super) fn output(&self, outputs: &mut Outputs, outlook: &mut Outlook) {
        let shown = self.state.shown(outlook);
        outputs.update(0, outlook.signal(Some(shown)));
    }

    pub(super) fn transition(&mut self, inputs: &Inputs, outlook: &mut Outlook, shared: &mut Shared) {
        shared.steps += u64::from(self.state.step(outlook, |quantum| quantum) && self.is_counted);
        self.state.integrate(signal(inputs, 0), outlook);
        self.state.complete_start(outlook);
    }
}

/// Quantises the value of a source that has a quantum.
pub struct Quantiser<'a> {
    state: Quantised<'a>,
    has_begun: bool,
}

impl<'a> Quantiser<'a> {
    pub fn new(state: Quantised<'a>) -> Self {
        Self { state, has_begun: false }
    }

    pub(super) fn output(&self, inputs: &Inputs, outputs: &mut Outputs, outlook: &mut Outlook) {
        let shown =
            signal(inputs, 0).map(|it| if it.is_steady || !self.has_begun { it } else { self.state.shown(outlook) });
        outputs.update(0, outlook.signal(shown));
    }

    pub(super) fn transition(&mut self, inputs: &Inputs, outlook: &mut Outlook) {
        let Some(input) = signal(inputs, 0) else { return };
        if input.is_steady || !std::mem::replace(&mut self.has_begun, true) {
            self.state.set(0.0, outlook.now);
            self.state.exact = input;
            return outlook.wake_at(if input.is_steady { f64::INFINITY } else { outlook.now });
        }
        self.state.step(outlook, |quantum| quantum);
        self.state.follow(input, outlook);
    }
}
