//! Where a new statement goes in a body: after the last of its kind, or else where such statements usually stand.

use halfarrow_syntax::ast::{Role, StatementKind};

use crate::read::Body;
use crate::text::{Patch, Spacing};

/// In the usual order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    Params,
    Inputs,
    Outputs,
    Variables,
    Ports,
    Graph,
    Equations,
    Charts,
    Experiment,
    Layout,
}

impl Section {
    pub fn of(statement: &StatementKind) -> Self {
        match statement {
            StatementKind::Declare { role: Role::Param, .. } => Self::Params,
            StatementKind::Declare { role: Role::Input, .. } => Self::Inputs,
            StatementKind::Declare { role: Role::Output, .. } => Self::Outputs,
            StatementKind::Declare { .. } => Self::Variables,
            StatementKind::Port { .. } => Self::Ports,
            StatementKind::Chain(_) | StatementKind::For { .. } | StatementKind::If { .. } => Self::Graph,
            StatementKind::Grafcet(_) => Self::Charts,
            StatementKind::Experiment(_) => Self::Experiment,
            StatementKind::Layout(_) => Self::Layout,
            _ => Self::Equations,
        }
    }

    /// The first of the sections that stand together with this one, with no blank line between them.
    pub fn paragraph(self) -> Self {
        match self {
            _ if self < Self::Graph => Self::Params,
            Self::Equations => Self::Graph,
            _ => self,
        }
    }
}

pub fn insert(body: &Body, patch: &mut Patch, section: Section, text: &str) {
    let sections: Vec<_> = body.statements.iter().map(|statement| Section::of(&statement.kind)).collect();
    let previous =
        sections.iter().rposition(|&other| other == section).or_else(|| sections.iter().rposition(|&it| it < section));
    let count = match (previous, body.statements.first()) {
        (Some(previous), _) => body.block.count_to(body.statements[previous].span.start),
        (None, Some(first)) => body.block.count_to(first.span.start) - 1,
        (None, None) => body.block.statements.len(),
    };
    let is_among_its_like = sections.get(previous.unwrap_or(0)).is_some_and(|it| it.paragraph() == section.paragraph());
    let spacing = if is_among_its_like && section != Section::Charts { Spacing::Line } else { Spacing::Paragraph };
    patch.insert_statement(body.block, count, text, spacing);
}
