//! Resolves the arguments that turn a junction or a `Switch` on and off.

use halfarrow_syntax::{Diagnostic, ast};

use super::{Resolver, Scope};
use crate::template::{CONTROLS, Control, ElementKind};

impl Resolver<'_> {
    /// `None` for a plain junction. Only a `Switch` takes `on` without its name.
    pub(super) fn control(
        &mut self,
        kind: ElementKind,
        node: &ast::NodeDeclaration,
        scope: &mut Scope,
    ) -> Option<Box<Control>> {
        let (name, positional) = (node.name.symbol, usize::from(kind == ElementKind::Switch));
        if node.arguments.is_empty() {
            if kind == ElementKind::Switch {
                self.error(node.span, |this| {
                    Diagnostic::error(format!("`{}` needs a condition", this.text(name)))
                        .label(node.span, "declared without one")
                        .help(format!("say when it conducts, such as `Switch:{}(on = time > 1)`", this.text(name)))
                });
            }
            return None;
        }
        let mut control = Control::default();
        for (position, argument) in node.arguments.iter().enumerate() {
            let place = match argument.name {
                Some(written) => CONTROLS.iter().position(|&known| known == self.text(written.symbol)),
                None => (position < positional).then_some(position),
            };
            let value = self.expr(&argument.value, scope);
            self.keep_text(value.span);
            match place.filter(|&place| control[place].is_none()) {
                Some(place) => control[place] = Some(value),
                None => self.stray_argument(node, argument, &CONTROLS, positional),
            }
        }
        let memory = (1..CONTROLS.len()).find_map(|place| Some((CONTROLS[place], control[place].as_ref()?.span)));
        if let (Some(on), Some((other, span))) = (&control[0], memory) {
            self.error(span, |this| {
                Diagnostic::error(format!("`{}` has both `on` and `{other}`", this.text(name)))
                    .label(span, "this gives it a memory")
                    .label(on.span, "this decides its state at all times")
                    .help("give either `on`, or any of `on_when`, `off_when` and `initially`")
            });
        }
        Some(Box::new(control))
    }
}
