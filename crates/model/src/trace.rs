//! Leads a message about the inside of a component back to the line that declares the component.
//!
//! A model's text is shared by all its instances, so a label in it does not say which one is meant, and a label in
//! the library shows nothing that the user wrote. The paths in backticks, which every message has, do say it.

use halfarrow_syntax::{Diagnostic, Label, Span};

use crate::names::{Key, Slot};
use crate::{NameId, Names};

/// Components that one message is traced to. Recursion could otherwise bury it.
const MOST_TRACED: usize = 6;

impl Names {
    /// Adds the declarations of the components that the message names and that its labels point into.
    pub fn trace(&self, mut diagnostic: Diagnostic) -> Diagnostic {
        let mut labels = diagnostic.labels.clone();
        for name in diagnostic.message.split('`').skip(1).step_by(2).map(|path| self.deepest_in(path)) {
            let own = labels.len();
            for holder in self.ancestry(name) {
                let Slot::Instance(instance) = self.slot(holder) else { continue };
                let declared = self.declared_at(instance);
                let is_labelled = |span: Span| labels.iter().any(|label| span.contains(label.span));
                // An argument of the component may be labelled already, which is just as good.
                if is_labelled(self.layout(instance).span) && !is_labelled(declared) {
                    labels.push(Label { span: declared, text: format!("in {}", self.quoted(holder)) });
                }
            }
            // The outermost are those that the user is sure to have written.
            labels[own..].reverse();
        }
        diagnostic.labels.extend(labels.into_iter().skip(diagnostic.labels.len()).take(MOST_TRACED));
        diagnostic
    }

    pub fn trace_all(&self, diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
        diagnostics.into_iter().map(|diagnostic| self.trace(diagnostic)).collect()
    }

    /// Follows text such as `der(s[3].cap.q)` for as long as it names something.
    fn deepest_in(&self, text: &str) -> NameId {
        let path = text.rsplit('(').next().unwrap_or(text);
        let steps = path.split(['.', '[', ',', ' ', ']', ')']).filter(|step| !step.is_empty());
        let mut name = NameId::ROOT;
        for step in steps {
            let key = step.parse().ok().map(Key::Index).or_else(|| self.symbols.get(step).map(Key::Field));
            let Some(child) = key.and_then(|key| self.child(name, key)) else { break };
            name = child;
        }
        name
    }
}
