//! A transformer or a gyrator passes on what it hears, scaled.

use super::{Inputs, Modulus, Outputs, bond};
use crate::equivalent::{Equivalent, Letter};
use crate::outlook::Outlook;
use crate::series::Series;

/// `e1 = a * e2` and `f2 = b * f1`, or for a gyrator `e1 = a * f2` and `e2 = b * f1`. Only losses make `a` and `b` differ.
pub struct Coupler {
    pub is_gyrator: bool,
    pub gains: [Modulus; 2],
}

impl Coupler {
    pub(super) fn output(&self, inputs: &Inputs, outputs: &mut Outputs, outlook: &mut Outlook) {
        let gains = self.gains.map(|gain| gain.read(inputs).map(|gain| gain.about(outlook.now)));
        for side in 0..2 {
            let heard = bond(inputs, 1 - side).map(|heard| heard.about(outlook.now));
            let gains = gains[side].zip(gains[1 - side]);
            let told = gains.and_then(|(own, other)| self.pass(side, [own, other], heard, outlook.now));
            outputs.update(side, outlook.offer(told, bond(inputs, side)));
        }
    }

    fn pass(&self, side: usize, [own, other]: [Series; 2], heard: Option<Equivalent>, now: f64) -> Option<Equivalent> {
        let multiplied = if self.is_gyrator || side == 1 { Letter::Flow } else { Letter::Effort };
        let turned = |letter: Letter| if self.is_gyrator { letter.dual() } else { letter };
        if own.is_zero() {
            return Some(Equivalent::imposed(turned(multiplied), own));
        }
        let mut heard = heard?;
        // A modulus that moves may pass through zero, so it is a divisor only where that cannot be helped.
        if heard.gives != multiplied && !own.is_constant() && heard.slope.at(now) != 0.0 {
            heard = heard.inverted();
        }
        let (value, slope) = match (heard.gives == multiplied, heard.is_imposed()) {
            (true, _) => (heard.value * own, heard.slope * own * other),
            (false, true) => (heard.value / other, Series::ZERO),
            (false, false) => (heard.value / other, heard.slope / (own * other)),
        };
        let value = if self.is_gyrator && side == 1 { -value } else { value };
        Some(Equivalent { gives: turned(heard.gives), value, slope })
    }
}
