//! Takes a model from instant to instant.
//!
//! Atomics outside loops give their outputs once, in order. Those in loops give them in rounds, each of which sees only
//! the round before, so no result depends on how the atomics are numbered.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use halfarrow_solve::quantised::Schedule;

use crate::ports::{Change, Wire};
use crate::routes::Routes;
use crate::{Atomic, Coupled, Inputs, Instant, Outputs};

/// The rounds of an instant, and the instants at one time, may be this many,
const PATIENCE: usize = 1000;
/// and this many more for each atomic that they might pass through.
const PATIENCE_PER_ATOMIC: usize = 8;

/// A change of an output, for a log.
#[derive(Clone, Copy, Debug)]
pub struct Sent<'a, M> {
    /// From 1 in each instant.
    pub round: usize,
    pub atomic: usize,
    pub port: usize,
    /// `None` withdraws what was sent.
    pub message: Option<&'a M>,
}

/// Why time cannot go on. The simulator is of no use afterwards.
#[derive(Clone, Debug, PartialEq)]
pub struct Stuck {
    pub fault: Fault,
    pub time: f64,
    /// The atomics that take part, in order.
    pub members: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The outputs around a loop never settle.
    Unsettled,
    /// Transitions follow each other for ever at one time.
    Endless,
}

#[derive(Clone, Copy, Default)]
struct Status {
    is_imminent: bool,
    is_involved: bool,
    is_waiting: bool,
}

pub struct Simulator<A: Atomic> {
    atomics: Vec<A>,
    routes: Routes,
    wires: Vec<Wire<A::Message>>,
    has_sent: Vec<bool>,
    schedule: Schedule,
    /// What the schedule holds for each atomic.
    times: Vec<f64>,
    agenda: Agenda,
    round: Vec<u32>,
    changes: Vec<Change<A::Message>>,
    /// The wires that were written in this instant.
    written: Vec<u32>,
    time: f64,
    instants_at_time: usize,
    /// Who took part in the second half of the rounds or instants that are allowed.
    suspects: [Vec<usize>; 2],
    calls: u64,
}

/// The atomics of an instant.
#[derive(Default)]
struct Agenda {
    statuses: Vec<Status>,
    involved: Vec<u32>,
    /// The rank being worked on, those of it that wait for a call, and those of higher ranks with their ranks.
    rank: Option<u32>,
    next: Vec<u32>,
    later: BinaryHeap<Reverse<(u32, u32)>>,
}

impl Agenda {
    #[inline]
    fn call(&mut self, atomic: u32, rank: u32) {
        let status = &mut self.statuses[atomic as usize];
        if !std::mem::replace(&mut status.is_involved, true) {
            self.involved.push(atomic);
        }
        match std::mem::replace(&mut status.is_waiting, true) {
            true => {}
            false if self.rank == Some(rank) => self.next.push(atomic),
            false => self.later.push(Reverse((rank, atomic))),
        }
    }

    /// Fills `round`, and says whether anything was left to do.
    #[inline]
    fn next_round(&mut self, round: &mut Vec<u32>) -> bool {
        round.clear();
        if self.next.is_empty() {
            self.rank = self.later.peek().map(|Reverse((rank, _))| *rank);
            while let Some(&Reverse((_, atomic))) = self.later.peek().filter(|next| Some(next.0.0) == self.rank) {
                self.later.pop();
                round.push(atomic);
            }
        } else {
            std::mem::swap(round, &mut self.next);
        }
        !round.is_empty()
    }
}

impl<A: Atomic> Simulator<A> {
    /// Time starts at zero.
    pub fn new(model: Coupled<A>) -> Self {
        let (routes, count) = (Routes::new(&model), model.atomics.len());
        let mut simulator = Self {
            atomics: model.atomics,
            wires: vec![Wire::SILENT; routes.wire_count()],
            has_sent: vec![false; routes.wire_count()],
            routes,
            schedule: Schedule::new(count),
            times: vec![f64::INFINITY; count],
            agenda: Agenda { statuses: vec![Status::default(); count], ..Agenda::default() },
            round: Vec::new(),
            changes: Vec::new(),
            written: Vec::new(),
            time: 0.0,
            instants_at_time: 0,
            suspects: Default::default(),
            calls: 0,
        };
        (0..count).for_each(|atomic| simulator.reschedule(atomic));
        simulator
    }

    pub fn atomics(&self) -> &[A] {
        &self.atomics
    }

    /// When the next atomic is due.
    #[inline]
    pub fn next_time(&self) -> f64 {
        self.schedule.first().0
    }

    /// Which that is, if the time is finite.
    pub fn next_atomic(&self) -> usize {
        self.schedule.first().1
    }

    /// How often an atomic has been asked for its output.
    pub fn output_calls(&self) -> u64 {
        self.calls
    }

    /// The last message from an atomic's port.
    #[inline]
    pub fn latest(&self, atomic: usize, port: usize) -> Option<&A::Message> {
        self.wires[self.routes.wires(atomic)][port].latest()
    }

    /// What the last instant left at an output of the model.
    pub fn output(&self, port: usize) -> impl Iterator<Item = &A::Message> {
        self.routes.feeds.of(port).iter().filter_map(|&wire| self.wires[wire as usize].present())
    }

    /// Passes an instant at a time from the last one's to [`next_time`](Self::next_time), with messages at the model's
    /// inputs.
    ///
    /// # Errors
    /// The instant has no end, or it is one too many at its time.
    pub fn step(
        &mut self,
        time: f64,
        inputs: &[(usize, A::Message)],
        context: &mut A::Context,
        mut log: impl FnMut(Sent<A::Message>),
    ) -> Result<(), Stuck> {
        debug_assert!(self.time <= time && time <= self.next_time() && time.is_finite());
        self.written.drain(..).for_each(|wire| self.wires[wire as usize].end_instant());
        if std::mem::replace(&mut self.time, time) < time {
            self.instants_at_time = 0;
            self.suspects[Fault::Endless as usize].clear();
        }
        while let (_, atomic) = self.schedule.first()
            && self.next_time() <= time
        {
            self.times[atomic] = f64::INFINITY;
            self.schedule.set(atomic, f64::INFINITY);
            self.agenda.statuses[atomic].is_imminent = true;
            self.agenda.call(atomic as u32, self.routes.ranks[atomic]);
        }
        for &(port, message) in inputs {
            self.wires[port].put(&Some(message));
            self.deliver(port as u32);
        }
        self.settle(context, &mut log)?;
        self.instants_at_time += 1;
        self.watch(Fault::Endless, self.instants_at_time, self.atomics.len())?;
        for place in 0..self.agenda.involved.len() {
            let atomic = self.agenda.involved[place] as usize;
            let Status { is_imminent, .. } = std::mem::take(&mut self.agenda.statuses[atomic]);
            let inputs = Inputs { ports: self.routes.inputs(atomic), feeds: &self.routes.feeds, wires: &self.wires };
            if is_imminent || !inputs.is_empty() {
                self.atomics[atomic].transition(Instant { time, is_imminent }, &inputs, context);
                self.reschedule(atomic);
            }
        }
        self.agenda.involved.clear();
        Ok(())
    }

    fn settle(&mut self, context: &mut A::Context, log: &mut impl FnMut(Sent<A::Message>)) -> Result<(), Stuck> {
        let (mut round, mut repeats) = (0, 0);
        self.suspects[Fault::Unsettled as usize].clear();
        while self.agenda.next_round(&mut self.round) {
            round += 1;
            (0..self.round.len()).for_each(|place| self.ask(self.round[place] as usize, context));
            for place in 0..self.changes.len() {
                let Change { atomic, wire, ref message } = self.changes[place];
                let (atomic, port) = (atomic as usize, wire as usize - self.routes.wires(atomic as usize).start);
                log(Sent { round, atomic, port, message: message.as_ref() });
                self.wires[wire as usize].put(message);
                self.deliver(wire);
            }
            if !self.agenda.next.is_empty() {
                repeats += 1;
                self.watch(Fault::Unsettled, repeats, self.routes.looped)?;
            }
            self.changes.clear();
        }
        Ok(())
    }

    #[inline]
    fn ask(&mut self, atomic: usize, context: &mut A::Context) {
        let status = &mut self.agenda.statuses[atomic];
        status.is_waiting = false;
        let own = self.routes.wires(atomic);
        let inputs = Inputs { ports: self.routes.inputs(atomic), feeds: &self.routes.feeds, wires: &self.wires };
        let mut outputs = Outputs {
            atomic: atomic as u32,
            first_wire: own.start,
            wires: &self.wires[own.clone()],
            has_sent: &mut self.has_sent[own],
            changes: &mut self.changes,
        };
        if status.is_imminent || !inputs.is_empty() {
            let now = Instant { time: self.time, is_imminent: status.is_imminent };
            self.atomics[atomic].output(now, &inputs, &mut outputs, context);
            self.calls += 1;
        }
        outputs.withdraw_the_rest();
    }

    #[inline]
    fn deliver(&mut self, wire: u32) {
        self.written.push(wire);
        for &receiver in self.routes.receivers.of(wire as usize) {
            self.agenda.call(receiver, self.routes.ranks[receiver as usize]);
        }
    }

    #[inline]
    fn reschedule(&mut self, atomic: usize) {
        let due = self.atomics[atomic].due();
        let time = if due > self.time { due } else { self.time };
        if std::mem::replace(&mut self.times[atomic], time) != time {
            self.schedule.set(atomic, time);
        }
    }

    /// Fails once there have been too many rounds or instants for this many atomics.
    #[inline]
    fn watch(&mut self, fault: Fault, count: usize, atomics: usize) -> Result<(), Stuck> {
        let most = PATIENCE + PATIENCE_PER_ATOMIC * atomics;
        if count <= most / 2 {
            return Ok(());
        }
        let (suspects, agenda) = (&mut self.suspects[fault as usize], &self.agenda);
        match fault {
            Fault::Unsettled => suspects.extend(self.changes.iter().map(|change| change.atomic as usize)),
            Fault::Endless => {
                let involved = agenda.involved.iter().map(|&atomic| atomic as usize);
                suspects.extend(involved.filter(|&atomic| agenda.statuses[atomic].is_imminent));
            }
        }
        if count > most || suspects.len() > 2 * self.atomics.len() {
            suspects.sort_unstable();
            suspects.dedup();
        }
        if count > most { Err(Stuck { fault, time: self.time, members: std::mem::take(suspects) }) } else { Ok(()) }
    }
}
