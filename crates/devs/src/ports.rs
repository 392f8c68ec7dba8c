//! An atomic's view of its ports. A message stays in its sender's wire, where the receivers read it.

use std::ops::Range;

use crate::routes::Lists;

/// Two places that change roles, so that no message is moved once it is written.
#[derive(Clone)]
pub(crate) struct Wire<M> {
    places: [Option<M>; 2],
    /// The place of the last message of an earlier instant.
    earlier: u8,
    /// The place of this instant's message, or `earlier` if there is none.
    present: u8,
}

impl<M: Copy + PartialEq> Wire<M> {
    pub const SILENT: Self = Self { places: [None; 2], earlier: 0, present: 0 };

    #[inline]
    pub fn present(&self) -> Option<&M> {
        if self.present == self.earlier { None } else { self.latest() }
    }

    #[inline]
    pub fn latest(&self) -> Option<&M> {
        self.places[usize::from(self.present & 1)].as_ref()
    }

    #[inline]
    fn earlier(&self) -> Option<&M> {
        self.places[usize::from(self.earlier & 1)].as_ref()
    }

    /// Replaces or withdraws this instant's message.
    #[inline]
    pub fn put(&mut self, message: &Option<M>) {
        self.present = self.earlier ^ u8::from(message.is_some());
        if message.is_some() {
            self.places[usize::from(self.present & 1)] = *message;
        }
    }

    #[inline]
    pub fn end_instant(&mut self) {
        self.earlier = self.present;
    }
}

pub struct Inputs<'a, M> {
    pub(crate) ports: Range<usize>,
    pub(crate) feeds: &'a Lists,
    pub(crate) wires: &'a [Wire<M>],
}

impl<'a, M: Copy + PartialEq> Inputs<'a, M> {
    #[inline]
    pub fn count(&self) -> usize {
        self.ports.len()
    }

    /// This instant's messages at a port: at most one from each port that is linked to it.
    #[inline]
    pub fn bag(&self, port: usize) -> impl Iterator<Item = &'a M> {
        self.feeding(port).filter_map(Wire::present)
    }

    /// The message of this instant, or else the last one before it, at a port with one link.
    #[inline]
    pub fn latest(&self, port: usize) -> Option<&'a M> {
        self.feeding(port).next()?.latest()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.feeds.of_all(self.ports.clone()).iter().all(|&wire| self.wires[wire as usize].present().is_none())
    }

    #[inline]
    fn feeding(&self, port: usize) -> impl Iterator<Item = &'a Wire<M>> {
        debug_assert!(port < self.count());
        let wires = self.wires;
        self.feeds.of(self.ports.start + port).iter().map(move |&wire| &wires[wire as usize])
    }
}

/// What a wire is to hold from the next round on.
pub(crate) struct Change<M> {
    pub atomic: u32,
    pub wire: u32,
    pub message: Option<M>,
}

/// A port takes one message in each call. What was sent in an earlier call of the instant, and is not sent again, is
/// withdrawn.
pub struct Outputs<'a, M> {
    pub(crate) atomic: u32,
    pub(crate) first_wire: usize,
    pub(crate) wires: &'a [Wire<M>],
    /// For each port.
    pub(crate) has_sent: &'a mut [bool],
    pub(crate) changes: &'a mut Vec<Change<M>>,
}

impl<M: Copy + PartialEq> Outputs<'_, M> {
    #[inline]
    pub fn send(&mut self, port: usize, message: M) {
        debug_assert!(!self.has_sent[port], "two messages at output {port}");
        self.has_sent[port] = true;
        if self.wires[port].present() != Some(&message) {
            self.change(port, Some(message));
        }
    }

    /// Sends a message unless it is the last one of an earlier instant, for receivers that read [`Inputs::latest`].
    #[inline]
    pub fn update(&mut self, port: usize, message: M) {
        if self.wires[port].earlier() != Some(&message) {
            self.send(port, message);
        }
    }

    #[inline]
    pub(crate) fn withdraw_the_rest(&mut self) {
        for port in 0..self.wires.len() {
            if !std::mem::take(&mut self.has_sent[port]) && self.wires[port].present().is_some() {
                self.change(port, None);
            }
        }
    }

    #[inline]
    fn change(&mut self, port: usize, message: Option<M>) {
        self.changes.push(Change { atomic: self.atomic, wire: (self.first_wire + port) as u32, message });
    }
}
