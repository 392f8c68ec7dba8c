//! Keeps what a model says for readers: descriptions, which variables are its interface, and its `layout`.

use halfarrow_syntax::Span;
use halfarrow_syntax::ast::{self, LayoutEntry, StatementKind};

use super::{Resolver, Scope};
use crate::names::TemplateId;

impl Resolver<'_> {
    /// `span` is that of the declaration.
    pub(super) fn describe(&mut self, name: ast::Name, span: Span, description: &Option<ast::Text>, scope: &Scope) {
        let Some(description) = description else { return };
        let layout = &mut self.resolved.templates[scope.template.index()].layout;
        let descriptions = layout.outline.descriptions.entry(layout.by_symbol[&name.symbol]).or_default();
        descriptions.push((span, description.value.clone()));
    }

    /// An entry is not checked here, since it must not affect a run.
    pub(super) fn keep_positions(&mut self, statement: &ast::Statement, template: TemplateId) {
        let StatementKind::Layout(entries) = &statement.kind else { return };
        for entry in entries {
            if let LayoutEntry::At { node, x, y, .. } = entry {
                self.resolved.templates[template.index()].layout.outline.positions.push((node.clone(), [*x, *y]));
            }
        }
    }
}
