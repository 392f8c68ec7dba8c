//! Flattens as much as it can of a model that is unfinished, wrong or huge.
//!
//! What has an error is left out, except for bonds. A model that is too large is flattened again with its arrays, its
//! loops and its hierarchy cut short.

use halfarrow_syntax::{Diagnostic, Severity, Span};
use rustc_hash::FxHashSet;

use super::lower::Value;
use super::size::Size;
use super::{Fallible, Flattener, Scope, Stop, on_deep_stack};
use crate::limits::MAX_EXPANSION;
use crate::names::Slot;
use crate::template::{Path, Resolved, Step};
use crate::{Flat, NameId, WrittenBond};

/// The value of a parameter that has none. As a size it shows the pattern of a loop.
const STAND_IN: f64 = 3.0;

/// Calls that are expanded, so that a sketch is quick.
const MOST_CALLS: u64 = 2 * MAX_EXPANSION;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Cut {
    pub members: u64,
    pub depth: usize,
}

const WHOLE: Cut = Cut { members: u64::MAX, depth: usize::MAX };
const CUTS: [Cut; 6] = [
    WHOLE,
    Cut { members: 200, depth: 16 },
    Cut { members: 16, depth: 8 },
    Cut { members: 4, depth: 4 },
    Cut { members: 2, depth: 2 },
    Cut { members: 1, depth: 1 },
];

pub(super) struct Sketching {
    pub cut: Cut,
    /// After a limit has been passed, which a function may be to blame for.
    skips_calls: bool,
    pub bonds: Vec<WrittenBond>,
    has_faults: bool,
    has_stand_ins: bool,
    unvalued: FxHashSet<NameId>,
    /// Ends of bonds that name a port which their component does not have.
    lost_ends: FxHashSet<Span>,
}

pub(crate) struct Sketched {
    pub flat: Flat,
    pub bonds: Vec<WrittenBond>,
    /// If it is cut, only a limit that it was seen to pass.
    pub errors: Vec<Diagnostic>,
    pub is_cut: bool,
    pub has_stand_ins: bool,
    /// Those whose values are missing or have errors.
    pub unvalued: FxHashSet<NameId>,
}

pub(crate) fn sketch(resolved: &Resolved) -> Result<Sketched, Vec<Diagnostic>> {
    on_deep_stack(|| {
        let (mut limits, mut skips_calls) = (Vec::new(), false);
        for (number, cut) in CUTS.into_iter().enumerate() {
            // What is left of a model after the last cut is no larger than its text.
            let size = if number + 1 == CUTS.len() { Size::surveyed() } else { Size::on_trial() };
            let (mut flattener, outcome) = attempt(resolved, cut, skips_calls, size);
            match (outcome, flattener.sketch.take()) {
                (Err(Stop::Large), _) | (_, None) => skips_calls |= flattener.size.calls > MOST_CALLS,
                (Err(Stop::Abort), _) => {
                    limits.extend(flattener.errors.pop().filter(|_| limits.is_empty()));
                    skips_calls = true;
                }
                (_, Some(sketch)) => {
                    let ((flat, errors), is_cut) = (flattener.finish(), cut != WHOLE);
                    let Sketching { bonds, has_stand_ins, unvalued, .. } = *sketch;
                    let errors = if is_cut { limits } else { errors };
                    return Ok(Sketched { flat, bonds, errors, is_cut, has_stand_ins, unvalued });
                }
            }
        }
        Err(limits)
    })
}

fn attempt(resolved: &Resolved, cut: Cut, skips_calls: bool, mut size: Size) -> (Flattener<'_>, Fallible) {
    let has_faults = resolved.warnings.iter().any(|diagnostic| diagnostic.severity == Severity::Error);
    let (mut structural, mut thermal) = Default::default();
    loop {
        let mut flattener = Flattener::new(resolved, structural, size);
        let (bonds, has_stand_ins, unvalued, lost_ends) = Default::default();
        let sketch = Sketching { cut, skips_calls, bonds, has_faults, has_stand_ins, unvalued, lost_ends };
        (flattener.flat.thermal, flattener.sketch) = (thermal, Some(Box::new(sketch)));
        match flattener.run() {
            Err(Stop::Restart) => size = flattener.size.restarted(),
            outcome => return (flattener, outcome),
        }
        (structural, thermal) = (flattener.structural, flattener.flat.thermal);
    }
}

impl<'a> Flattener<'a> {
    /// Whether statements may have been dropped for errors in their names.
    pub(super) fn has_faults(&self) -> bool {
        self.sketch.as_ref().is_some_and(|sketch| sketch.has_faults)
    }

    pub(super) fn has_stand_ins(&self) -> bool {
        self.sketch.as_ref().is_some_and(|sketch| sketch.has_stand_ins)
    }

    pub(super) fn check_sketched_call(&self) -> Fallible {
        match &self.sketch {
            Some(sketch) if sketch.skips_calls => Err(Stop::Failed),
            Some(_) if self.size.calls > MOST_CALLS => Err(Stop::Large),
            _ => Ok(()),
        }
    }

    /// In a sketch, a value for a parameter that has none.
    pub(super) fn stand_in(&mut self, name: NameId) -> Option<Value> {
        let sketch = self.sketch.as_mut()?;
        sketch.has_stand_ins = true;
        sketch.unvalued.insert(name);
        Some(Value::number(STAND_IN))
    }

    /// Whether it is a component of a type that does not exist.
    pub(super) fn is_unknown(&self, name: NameId) -> bool {
        matches!(self.flat.names.slot(name), Slot::Instance(instance) if self.template(instance).is_unknown)
    }

    /// Whether an error has already said why this end of a bond has no port.
    pub(super) fn is_excused(&self, (name, span): (NameId, Span)) -> bool {
        self.is_unknown(name) || self.sketch.as_ref().is_some_and(|sketch| sketch.lost_ends.contains(&span))
    }

    /// In a sketch, a bond to a port that does not exist ends at the component.
    pub(super) fn sketch_end(&mut self, path: &'a Path, scope: &Scope<'a>, stop: Stop) -> Fallible<NameId> {
        if self.sketch.is_none() || stop != Stop::Failed {
            return Err(stop);
        }
        let mut name = self.flat.names.field(scope.instance, path.field);
        for step in path.steps.iter().take_while(|step| matches!(step, Step::Index(_))) {
            let key = self.key(step, scope)?;
            name = self.flat.names.child(name, key).ok_or(stop)?;
        }
        match (self.flat.names.slot(name), &mut self.sketch) {
            (Slot::Instance(_), Some(sketch)) => sketch.lost_ends.insert(path.span),
            _ => return Err(stop),
        };
        Ok(name)
    }

    /// Of two declarations of a name, only the first is defined.
    pub(super) fn sketch_one(&mut self, name: NameId, number: u32, scope: &Scope<'a>) -> Fallible {
        let span = scope.template.declarations[number as usize].span;
        if self.flat.declared_at(name).is_some_and(|first| first != span) {
            return Ok(());
        }
        let result = self.define_one(name, number, scope);
        if let (Err(_), Some(sketch)) = (result, &mut self.sketch) {
            sketch.unvalued.insert(name);
        }
        result
    }
}
