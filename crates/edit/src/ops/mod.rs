//! The edits. Each is one or a few patches, and each patch sees the text that the one before it left.

mod arguments;
mod bonds;
mod copy;
mod declarations;
mod experiment;
mod extract;
mod layout;
mod paste;
mod placement;
mod properties;
mod remove;
mod rename;
mod steps;
mod transitions;

pub use copy::copy;

use crate::read::{Body, Chart};
use crate::text::{Document, History, Patch};
use crate::{Edit, Edited, Fallible, Point, Scope, Types};

pub struct Editor<'a> {
    history: History,
    scope: Scope,
    types: &'a dyn Types,
    created: Vec<String>,
}

impl<'a> Editor<'a> {
    pub fn new(document: Document, scope: &Scope, types: &'a dyn Types) -> Self {
        Self { history: History::new(document), scope: scope.clone(), types, created: Vec::new() }
    }

    pub fn finish(self) -> Edited {
        Edited { changes: self.history.finish(), created: self.created }
    }

    pub fn apply(&mut self, edit: &Edit) -> Fallible {
        let in_chart = self.scope.chart.is_some();
        match edit {
            Edit::Move { places } => self.place(places),
            Edit::Rename { name, to } => self.rename(name, to),
            Edit::Describe { name, text } => self.describe(name, text),
            Edit::Paste { snippet, offset } => self.paste(snippet, *offset),
            Edit::Experiment { key, text } => self.experiment(*key, given(text)),
            Edit::Remove { names, bonds, transitions } => {
                self.remove_transitions(transitions)?;
                self.remove_bonds(bonds)?;
                self.remove(names)
            }
            Edit::AddStep { name, is_initial, is_macro, at } => {
                let name = self.add_step(name, *is_initial, *is_macro)?;
                self.record(name, Some(*at))
            }
            Edit::SetInitial { name, is_initial } => self.set_initial(name, *is_initial),
            Edit::AddTransition { from, to, condition } => self.add_transition(from, to, condition),
            Edit::SetTransition { range, from, to, condition } => {
                self.set_transition(*range, [from.as_deref(), to.as_deref()], condition.as_deref())
            }
            Edit::Set { name, property, text } if in_chart => self.set_on_step(name, property, given(text)),
            _ if in_chart => Err("a chart holds only steps and transitions".into()),
            Edit::Set { name, property, text } => self.set(name, property, given(text)),
            Edit::Add { r#type, name, arguments, at } => {
                let name = self.add(r#type, name, given(arguments))?;
                self.record(name, *at)
            }
            Edit::Bond { from, to } => self.bond(from, to),
            Edit::Reverse { from, to } => self.reverse(from, to),
            Edit::Retype { name, r#type } => self.retype(name, r#type),
            Edit::Extract { names, r#type, name, at } => {
                let name = self.extract(names, r#type, name)?;
                self.record(name, Some(*at))
            }
        }
    }

    /// Notes a new name and gives it its place. An entry that was left over from an earlier one goes.
    fn record(&mut self, name: String, at: Option<Point>) -> Fallible {
        self.place(&[(name.clone(), at)].into())?;
        self.created.push(name);
        Ok(())
    }

    fn change<T>(&mut self, make: impl for<'d> FnOnce(&Body<'d>, &mut Patch<'d>) -> Fallible<T>) -> Fallible<T> {
        let document = self.history.document();
        let mut patch = Patch::new(&document);
        let made = make(&Body::named(&document, self.scope.model.as_deref())?, &mut patch)?;
        self.history.commit(patch)?;
        Ok(made)
    }

    /// The same with the scope's chart, if it has one.
    fn change_either<T>(
        &mut self,
        make: impl for<'d> FnOnce(&Body<'d>, Option<&Chart<'d>>, &mut Patch<'d>) -> Fallible<T>,
    ) -> Fallible<T> {
        let path = self.scope.chart.clone();
        self.change(|body, patch| make(body, path.map(|path| Chart::written(body, &path)).transpose()?.as_ref(), patch))
    }

    fn change_chart<T>(
        &mut self,
        make: impl for<'d> FnOnce(&Body<'d>, &Chart<'d>, &mut Patch<'d>) -> Fallible<T>,
    ) -> Fallible<T> {
        self.change_either(|body, chart, patch| {
            make(body, chart.ok_or("steps and transitions belong in a chart")?, patch)
        })
    }
}

/// A field that was left blank counts as null.
fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().map(str::trim).filter(|text| !text.is_empty())
}
