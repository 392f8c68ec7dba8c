//! Sources, detectors, resistors and switches.

use super::{Inputs, Modulus, Outputs, Shared, bond};
use crate::equivalent::{Equivalent, Letter};
use crate::outlook::Outlook;
use crate::series::Series;
use crate::solver::{Equation, Question};

/// One that says the same whatever it hears.
pub enum OnePort {
    /// The factor is minus one for a flow out of it. A detector is a source of zero.
    Source(Letter, Modulus, f64),
    Resistor(Modulus),
    Switch(Modulus),
}

/// What a closed or an open switch imposes.
pub(super) fn contact(is_on: bool) -> Equivalent {
    Equivalent::imposed(if is_on { Letter::Effort } else { Letter::Flow }, Series::ZERO)
}

impl OnePort {
    #[inline]
    pub(super) fn output(&self, inputs: &Inputs, outputs: &mut Outputs, outlook: &mut Outlook) {
        let own = match *self {
            Self::Source(gives, value, factor) => {
                value.read(inputs).map(|it| Equivalent::imposed(gives, it).scaled(factor))
            }
            Self::Resistor(value) => {
                value.read(inputs).map(|slope| Equivalent { gives: Letter::Effort, value: Series::ZERO, slope })
            }
            Self::Switch(on) => on.read(inputs).map(|on| contact(!on.is_zero())),
        };
        outputs.update(0, outlook.offer(own, bond(inputs, 0)));
    }
}

/// A resistor with a law in its effort and flow. It has no equivalent, so it waits for that of the rest, and answers with
/// the variable at which the two meet.
pub struct Nonlinear<'a> {
    law: Equation<'a>,
    guesses: [f64; 2],
    found: [f64; 2],
}

impl<'a> Nonlinear<'a> {
    pub fn new(law: Equation<'a>, guesses: [f64; 2]) -> Self {
        Self { law, guesses, found: guesses }
    }

    pub(super) fn output(
        &mut self,
        inputs: &Inputs,
        outputs: &mut Outputs,
        outlook: &mut Outlook,
        shared: &mut Shared,
    ) {
        let rest = bond(inputs, 0);
        self.found = self.guesses;
        let answer = rest.zip(shared.arguments(inputs, 1, outlook.now)).map(|(rest, arguments)| {
            let (open, offset) = (rest.gives.dual(), if rest.gives == Letter::Flow { -rest.value } else { rest.value });
            let question =
                Question { wanted: open as usize, offset, gain: -rest.slope, guess: self.guesses[open as usize] };
            let answer = self.law.solve(question, arguments, outlook);
            if answer.is_finite() {
                self.found[open as usize] = answer.at(outlook.now);
            }
            Equivalent::imposed(open, answer.unsteady())
        });
        outputs.update(0, outlook.offer(answer, rest));
    }

    pub(super) fn transition(&mut self) {
        self.guesses = self.found;
    }
}
