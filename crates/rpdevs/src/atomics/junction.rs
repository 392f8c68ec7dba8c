//! A junction tells each neighbour what all the others amount to.

use super::{Inputs, Outputs, Shared, bond, signal};
use crate::equivalent::{Equivalent, Letter};
use crate::outlook::Outlook;
use crate::series::Series;

#[derive(Clone, Copy, PartialEq)]
pub enum Neighbour {
    /// Its message may depend on the junction's, so it gets the equivalent of the rest.
    Network,
    /// Its message does not, so it is simply told the variable that it leaves open.
    Element,
    /// One of several storages that act as one, with its share of their size. The first speaks for them all.
    Twin { first: usize, share: f64 },
}

#[derive(Clone, Copy)]
pub struct Arm {
    /// Minus one for a bond into a 1-junction.
    pub sign: f64,
    pub neighbour: Neighbour,
}

pub struct Junction {
    /// Effort for a 1-junction.
    pub summed: Letter,
    pub arms: Box<[Arm]>,
    /// Then a signal follows the bonds.
    pub is_controlled: bool,
}

impl Junction {
    pub(super) fn output(&self, inputs: &Inputs, outputs: &mut Outputs, outlook: &mut Outlook, shared: &mut Shared) {
        let (count, common, now) = (self.arms.len(), self.summed.dual(), outlook.now);
        if self.is_controlled && signal(inputs, count).is_none_or(|on| on.is_zero()) {
            let closed = signal(inputs, count).map(|_| Equivalent::imposed(common, Series::ZERO));
            return (0..count).for_each(|port| outputs.update(port, outlook.offer(closed, bond(inputs, port))));
        }
        let nothing = Equivalent::imposed(self.summed, Series::ZERO);
        let heard = |port: usize| match self.arms[port] {
            Arm { neighbour: Neighbour::Twin { first, .. }, .. } if first != port => Some(nothing),
            Arm { sign, .. } => bond(inputs, port).map(|equivalent| equivalent.about(now).scaled(sign)),
        };
        let decides =
            |port: &usize| self.speaker(*port) == *port && bond(inputs, *port).is_some_and(|it| it.imposes(common));
        let mut deciders = (0..count).filter(decides);
        if let (Some(strong), None) = (deciders.next(), deciders.next()) {
            let mut others = (0..count).filter(|&port| port != strong).map(heard);
            let rest =
                others.next().map_or(Some(nothing), |first| others.fold(first, |sum, next| self.join(sum, next)));
            let imposed = heard(strong);
            for port in 0..count {
                self.tell(port, if self.speaker(port) == strong { rest } else { imposed }, inputs, outputs, outlook);
            }
            return;
        }
        // Sums from both ends keep each message free of its own receiver's, to the last bit.
        let rests = &mut shared.partial_sums;
        rests.clear();
        rests.resize(count, Some(nothing));
        for port in 1..count {
            rests[port] = self.join(rests[port - 1], heard(port - 1));
        }
        let mut after = Some(nothing);
        for port in (1..count).rev() {
            after = self.join(after, heard(port));
            rests[port - 1] = self.join(rests[port - 1], after);
        }
        (0..count).for_each(|port| self.tell(port, rests[self.speaker(port)], inputs, outputs, outlook));
    }

    #[inline]
    pub fn speaker(&self, port: usize) -> usize {
        if let Neighbour::Twin { first, .. } = self.arms[port].neighbour { first } else { port }
    }

    /// What imposes the common variable does so whatever is unknown beside it.
    #[inline]
    fn join(&self, a: Option<Equivalent>, b: Option<Equivalent>) -> Option<Equivalent> {
        match (a, b) {
            (Some(a), Some(b)) => a.joined(b, self.summed),
            _ => a.or(b).filter(|known| known.imposes(self.summed.dual())),
        }
    }

    #[inline]
    fn tell(
        &self,
        port: usize,
        rest: Option<Equivalent>,
        inputs: &Inputs,
        outputs: &mut Outputs,
        outlook: &mut Outlook,
    ) {
        let Arm { sign, neighbour } = self.arms[port];
        let mut rest = rest.map(|rest| rest.scaled(if self.summed == Letter::Effort { -sign } else { 1.0 }));
        if let Some(known) = rest.filter(|rest| neighbour != Neighbour::Network && !rest.is_imposed())
            && let Some(element) = bond(inputs, self.speaker(port))
        {
            let open = element.gives.dual();
            rest =
                known.meet(&element.about(outlook.now), open).map(|value| Equivalent::imposed(open, value.unsteady()));
        }
        if let Neighbour::Twin { share, .. } = neighbour {
            rest = rest.map(|rest| if rest.gives == self.summed { rest.scaled(share) } else { rest });
        }
        outputs.update(port, outlook.offer(rest, bond(inputs, port)));
    }
}
