//! Says in the user's names why a model cannot be run this way.

use halfarrow_devs::{Fault, Stuck};
use halfarrow_equations::quoted_list;
use halfarrow_logic::short;
use halfarrow_model::{Kind, Law};
use halfarrow_syntax::{Diagnostic, Span};

use crate::Network;
use crate::atomics::Part;
use crate::equivalent::{Equivalent, Letter, Message};
use crate::network::{End, Label};
use crate::outlook::Trouble;

const USE_QSS: &str = "use `--method qss2`, or another of `qss1` to `qss4`, which solve the equations as a whole";

pub(crate) fn refusal(what: &str, span: Span, remark: &str) -> Diagnostic {
    Diagnostic::error(format!("the method `rpdevs` {what}")).label(span, remark).help(USE_QSS)
}

impl Network<'_> {
    fn names(&self, atomics: &[usize]) -> String {
        quoted_list(atomics.iter().map(|&atomic| self.plan.labels[atomic].path(self.flat)))
    }

    fn refuse(&self, what: &str, atomics: &[usize]) -> Diagnostic {
        let span = atomics.first().map_or(Span::NONE, |&atomic| self.plan.labels[atomic].span(self.flat));
        refusal(what, span, "this is one of them")
    }

    pub(crate) fn stuck(&self, Stuck { fault, time, members }: &Stuck) -> Diagnostic {
        let (names, time) = (self.names(members), short(*time));
        match fault {
            Fault::Unsettled => {
                self.refuse(&format!("finds that the messages of {names} never settle, at time {time}"), members)
            }
            Fault::Endless => self.refuse(&format!("finds that {names} would switch for ever at time {time}"), members),
        }
    }

    /// What keeps time from moving on.
    pub fn trouble(&self) -> Option<Diagnostic> {
        if self.shared.troubled == 0 {
            return None;
        }
        let blocks = self.simulator.atomics();
        let (trouble, first) = (0..blocks.len()).filter_map(|atomic| Some((blocks[atomic].trouble?, atomic))).min()?;
        let (name, span, time) = (self.names(&[first]), self.plan.labels[first].span(self.flat), short(self.time));
        Some(match trouble {
            Trouble::Undefined => Diagnostic::error(format!("{name} has no finite value at time {time}"))
                .label(span, "here")
                .help("look for a division by zero, a root of a negative number or a law with no solution; or try `--method qss2`"),
            Trouble::Jump => refusal(&format!("cannot make {name} jump, as it must at time {time}"), span, "a source or a switch sets it"),
            Trouble::Escape => Diagnostic::error(format!("{name} leaves its `levels` at time {time}"))
                .label(span, "declared here")
                .help("add levels that cover its motion"),
            Trouble::Equality => Diagnostic::error("`==` compares something that varies continuously")
                .label(span, "this would hold only for an instant")
                .help("compare with `<` or `>`"),
            Trouble::Unresolved => self.unresolved(&time),
        })
    }

    fn unresolved(&self, time: &str) -> Diagnostic {
        let peers = self.peers();
        let heard = |atomic: usize| peers[atomic].iter().filter_map(|&peer| Some((peer, *self.said(peer)?)));
        for (atomic, block) in self.simulator.atomics().iter().enumerate().filter(|(_, block)| block.trouble.is_some())
        {
            let rivals: Vec<(End, Equivalent)> = match &block.part {
                Part::Junction(junction) => {
                    let deciders: Vec<_> = heard(atomic).filter(|(_, it)| it.imposes(junction.summed.dual())).collect();
                    let speakers = (0..peers[atomic].len()).filter(|&port| junction.speaker(port) == port);
                    let decides = |port: &usize| deciders.iter().any(|&(end, _)| end == peers[atomic][*port]);
                    if speakers.filter(decides).nth(1).is_some() { deciders } else { Vec::new() }
                }
                _ => {
                    let clash = |(port, &peer): (usize, &End)| {
                        let own = End::new(atomic, port);
                        let (ours, theirs) = (*self.said(own)?, *self.said(peer)?);
                        ours.clashes_with(&theirs).then(|| vec![(own, ours), (peer, theirs)])
                    };
                    peers[atomic].iter().enumerate().find_map(clash).unwrap_or_default()
                }
            };
            if let Some((_, first)) = rivals.first() {
                let letter = if first.gives == Letter::Effort { "effort" } else { "flow" };
                let origins = self.origins(rivals.iter().map(|&(end, _)| end).collect(), &peers);
                let what = format!(
                    "cannot assign causality at time {time}: the {letter} at {} is set more than once, by {}",
                    self.names(&[atomic]),
                    self.names(&origins)
                );
                return self.refuse(&what, &origins);
            }
        }
        let waiting = self.waiting(&peers);
        self.refuse(
            &format!("cannot assign causality at time {time}: {} wait for each other in a loop", self.names(&waiting)),
            &waiting,
        )
    }

    /// For each atomic, the other ends of its bonds.
    pub(crate) fn peers(&self) -> Vec<Vec<End>> {
        let mut peers = vec![Vec::new(); self.plan.labels.len()];
        for (own, other) in self.plan.links.iter().flat_map(|&[head, tail]| [(head, tail), (tail, head)]) {
            let list: &mut Vec<End> = &mut peers[own.atomic as usize];
            list.resize(list.len().max(own.port as usize + 1), other);
            list[own.port as usize] = other;
        }
        peers
    }

    /// The elements from which these imposed variables stem.
    fn origins(&self, mut open: Vec<End>, peers: &[Vec<End>]) -> Vec<usize> {
        let (mut origins, mut is_seen) = (Vec::new(), vec![false; peers.len()]);
        while let Some(end) = open.pop() {
            let atomic = end.atomic as usize;
            if std::mem::replace(&mut is_seen[atomic], true) {
                continue;
            }
            let others =
                peers[atomic].iter().enumerate().filter(|&(port, _)| port != end.port as usize).map(|(_, &peer)| peer);
            let (before, gives) = (open.len(), self.said(end).map(|said| said.gives));
            match (&self.simulator.atomics()[atomic].part, gives) {
                (Part::Junction(_), Some(gives)) if !self.is_off(atomic) => {
                    open.extend(others.filter(|&peer| self.said(peer).is_some_and(|it| it.imposes(gives))));
                }
                (Part::Coupler(_), _) => open.extend(others),
                _ => {}
            }
            origins.extend((open.len() == before).then_some(atomic));
        }
        origins.sort_unstable();
        origins
    }

    fn is_off(&self, atomic: usize) -> bool {
        let Label::Node(node) = self.plan.labels[atomic] else { return false };
        self.flat.switch_of(node).is_some_and(|switch| self.shared.held[switch.on.index()] == 0.0)
    }

    /// Those that have nothing to say: resistors and signals if there are any, or else the loop of junctions.
    fn waiting(&self, peers: &[Vec<End>]) -> Vec<usize> {
        let is_silent =
            |atomic: usize, port| matches!(self.simulator.latest(atomic, port), None | Some(Message::Unknown));
        let silent_ports =
            |atomic: usize| (0..peers[atomic].len().max(1)).filter(|&port| is_silent(atomic, port)).count();
        let mut silent: Vec<_> = (0..peers.len()).filter(|&atomic| silent_ports(atomic) > 0).collect();
        silent.sort_by_key(|&atomic| match self.plan.labels[atomic] {
            Label::Node(node) if matches!(self.flat.nodes[node.index()].kind, Kind::Resistor(Law::Implicit(_))) => 0,
            Label::Node(_) if silent_ports(atomic) == peers[atomic].len() => 2,
            Label::Node(_) => 3,
            _ => 1,
        });
        silent
    }
}
