//! Counts work, and remembers the first thing that went wrong.

use std::cell::Cell;

/// Why the results of an algebra mean nothing from some point on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The budget is spent.
    TooLarge,
    /// A division by zero, or a function outside its domain.
    Undefined,
}

/// A unit is about one operation on one term.
pub(crate) struct Work {
    left: Cell<usize>,
    fault: Cell<Option<Fault>>,
}

impl Work {
    pub fn new(budget: usize) -> Self {
        Self { left: Cell::new(budget), fault: Cell::new(None) }
    }

    /// Whether work may go on.
    pub fn spend(&self, units: usize) -> bool {
        match self.left.get().checked_sub(units) {
            Some(left) => self.left.set(left),
            None => self.fail(Fault::TooLarge),
        }
        self.fault().is_none()
    }

    pub fn fail(&self, fault: Fault) {
        self.fault.set(self.fault().or(Some(fault)));
    }

    pub fn fault(&self) -> Option<Fault> {
        self.fault.get()
    }
}
