//! The edits. Each is one or a few patches, and each patch sees the text that the one before it left.

mod arguments;
mod bonds;
mod declarations;
mod layout;
mod placement;
mod properties;
mod remove;
mod rename;

use crate::read::{Body, Chart};
use crate::text::{Document, History, Patch};
use crate::{Edit, Edited, Fallible, Scope, Types};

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
            Edit::Remove { names, bonds, .. } => {
                self.remove_bonds(bonds)?;
                self.remove(names)
            }
            _ if in_chart => Err("a chart holds only steps and transitions".into()),
            Edit::Set { name, property, text } => self.set(name, property, given(text)),
            Edit::Add { r#type, name, arguments, at } => {
                let name = self.add(r#type, name, given(arguments))?;
                self.record(name, *at)
            }
            Edit::Bond { from, to } => self.bond(from, to),
            Edit::Reverse { from, to } => self.reverse(from, to),
            Edit::Retype { name, r#type } => self.retype(name, r#type),
            _ => Err("this edit is not supported yet".into()),
        }
    }

    /// Notes a new name and gives it its place. An entry that was left over from an earlier one goes.
    fn record(&mut self, name: String, at: Option<crate::Point>) -> Fallible {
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
}

/// A field that was left blank counts as null.
fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().map(str::trim).filter(|text| !text.is_empty())
}
