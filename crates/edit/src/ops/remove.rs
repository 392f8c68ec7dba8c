//! Removes nodes, values, charts or steps, with their bonds, transitions, signal lines, plots and places.
//!
//! No name is left dangling: if a formula that stays still reads one, the removal is refused.

use halfarrow_syntax::Span;
use halfarrow_syntax::ast::{Direction, Experiment, Expr, ExprKind, Node, StatementKind};
use rustc_hash::FxHashSet;

use super::arguments::Arguments;
use super::bonds::reaches_unnamed_port;
use super::declarations::keep_domains;
use super::properties::remove_definition;
use super::{Editor, layout, transitions};
use crate::read::{Body, Chart, Interface, Mentions, Nesting, Site, Target, What, end_of, members_of_step};
use crate::text::{Document, Patch, holds};
use crate::{Fallible, Types, by_hand};

/// What is to go.
struct Doomed<'a> {
    targets: FxHashSet<Target<'a>>,
    declarations: Vec<Span>,
    mentions: Mentions<'a>,
    /// Those that lead to or through a target.
    paths: FxHashSet<Span>,
}

impl Editor<'_> {
    pub(super) fn remove(&mut self, names: &[String]) -> Fallible {
        if names.is_empty() {
            return Ok(());
        }
        let (types, first) = (self.types, self.history.document());
        self.change_either(|body, chart, patch| {
            let doomed = Doomed::new(body, chart, names)?;
            keep_domains(body, patch, |port| chart.is_none() && names.iter().any(|name| name == port));
            Body::all(body.document).iter().try_for_each(|other| doomed.unhook(other, types, patch))
        })?;
        self.change_either(|body, chart, patch| {
            let (document, doomed) = (body.document, Doomed::new(body, chart, names)?);
            if let Some(chart) = chart {
                remove_steps(chart, patch, &doomed.paths);
            }
            let dangling = doomed.mentions.of_targets(&doomed.targets).find(|mention| {
                !matches!(mention.site, Site::End | Site::Declaration)
                    && !doomed.declarations.iter().any(|&declaration| holds(declaration, mention.path))
                    && !patch.removes(mention.path)
            });
            if let Some(mention) = dangling {
                let (name, line) = (&document[mention.name], document.line(mention.path.start).trim());
                let number = first.text().lines().position(|it| it.trim() == line);
                let place = number.map_or(String::new(), |number| format!("line {}, ", number + 1));
                return Err(format!("`{name}` is still used in {place}`{line}`: change that first"));
            }
            Body::all(document).iter().try_for_each(|other| doomed.cut(other, body, patch))
        })
    }
}

impl<'a> Doomed<'a> {
    fn new(body: &Body<'a>, chart: Option<&Chart<'a>>, names: &[String]) -> Fallible<Self> {
        let (mut targets, mut declarations) = (FxHashSet::default(), Vec::new());
        for name in names {
            if let Some(chart) = chart {
                let step = chart.step(name)?;
                targets.extend(members_of_step(step).into_iter().map(|member| chart.target(member)));
                declarations.push(chart.span_of(step));
            } else {
                for declared in body.find_written(name)? {
                    targets.insert(body.target(declared.name));
                    declarations.push(declared.span);
                }
            }
        }
        let mentions = Mentions::of(body.document);
        let paths = mentions.of_targets(&targets).map(|mention| mention.path).collect();
        Ok(Self { targets, declarations, mentions, paths })
    }

    /// Whether a value is nothing but a signal line from what goes, as the canvas draws it.
    fn is_line(&self, value: &Expr) -> bool {
        let ExprKind::Path(path) = &value.kind else { return false };
        let source = &self.mentions.within(path.span)[0];
        !source.is_param && source.target.is_some_and(|target| target.chart.is_none() && self.targets.contains(&target))
    }

    /// Whether an `experiment` only plots what goes.
    fn is_all_of(&self, experiment: &Experiment, document: &Document, whole: Span) -> bool {
        let has_more = !experiment.settings.is_empty() || document.comments_in(whole).next().is_some();
        !has_more && !experiment.plot.is_empty() && experiment.plot.iter().all(|path| self.paths.contains(&path.span))
    }

    /// Removes all that only ties the targets to what stays.
    fn unhook(&self, body: &Body, types: &dyn Types, patch: &mut Patch) -> Fallible {
        let document = body.document;
        layout::remove_entries(body, patch, |path| self.paths.contains(&path.span));
        for declared in &body.declared {
            let is_line = |value: &Expr| !declared.is_generated() && self.is_line(value);
            match declared.what {
                What::Node(node) => {
                    let model = document.model_number(&document[node.type_name]);
                    let loses = |name: &str| {
                        self.targets.iter().any(|it| Some(it.body) == model && it.chart.is_none() && it.name == name)
                    };
                    let changes = self.targets.iter().any(|target| Some(target.body) == model);
                    if changes || node.arguments.iter().any(|argument| is_line(&argument.value)) {
                        let old = Interface::of_type(document, types, &document[node.type_name])?.positional;
                        let new: Vec<_> = old.iter().filter(|name| !loses(name)).cloned().collect();
                        let arguments = Arguments::new(document, node.name, &node.arguments, &old);
                        arguments.remove(patch, &new, |name, it| name.is_some_and(loses) || is_line(&it.value));
                    }
                }
                What::Value(_, declaration) => {
                    if let Some(value) = declaration.value.as_ref().filter(|value| is_line(value)) {
                        remove_definition(patch, declaration, value.span);
                    }
                }
                _ => {}
            }
        }
        for &(statement, nesting) in &body.all_statements {
            match &statement.kind {
                _ if nesting == Nesting::For => {}
                _ if self.mentions.is_about(statement, &self.paths) => patch.remove_statement(statement.span),
                StatementKind::Equation(it) if matches!(it.left.kind, ExprKind::Path(_)) && self.is_line(&it.right) => {
                    patch.remove_statement(statement.span);
                }
                StatementKind::Experiment(experiment) if self.is_all_of(experiment, document, statement.span) => {
                    patch.remove_statement(statement.span);
                }
                StatementKind::Experiment(experiment) => {
                    let mut plots: Vec<_> =
                        experiment.plot.iter().map(|it| document.statement_at(it.span.start)).collect();
                    plots.dedup();
                    for items in plots.into_iter().map(|plot| document.items(plot)) {
                        patch.remove_from_statement(&items, |item| self.paths.contains(&items[item]));
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Removes from a body the declarations, and the bonds to them. They are declared in `owner`.
    fn cut(&self, body: &Body, owner: &Body, patch: &mut Patch) -> Fallible {
        let document = body.document;
        let goes = |node: &Node| match node {
            Node::Declare(node) => self.declarations.contains(&node.span),
            Node::Refer(path) => self.paths.contains(&path.span),
        };
        let interface = Interface::of_model(owner);
        let loses_port = |node: &Node, direction| {
            let is_doomed = |name| self.targets.contains(&Target { body: owner.number, chart: None, name });
            interface.only_port(direction).is_some_and(is_doomed) && reaches_unnamed_port(body, node, owner)
        };
        let keeps = |[tail, head]: [&Node; 2]| !loses_port(tail, Direction::Out) && !loses_port(head, Direction::In);
        for chain in body.chains() {
            let cut = chain.nodes().find(|node| goes(node)).or(chain.bonds().find(|&it| !keeps(it)).map(|it| it[0]));
            match cut {
                None => {}
                Some(node) if chain.nesting == Nesting::For => {
                    return Err(by_hand(format!("`{}` has bonds that a `for` makes", end_of(document, node))));
                }
                Some(_) => chain.rewrite(patch, &chain.pieces(|node| !goes(node), keeps)),
            }
        }
        for (statement, _) in &body.all_statements {
            if let StatementKind::Declare { .. } | StatementKind::Port { .. } | StatementKind::Grafcet(_) =
                statement.kind
            {
                let items = document.items(statement.span);
                patch.remove_from_statement(&items, |item| self.declarations.contains(&items[item]));
            }
        }
        Ok(())
    }
}

fn remove_steps(chart: &Chart, patch: &mut Patch, paths: &FxHashSet<Span>) {
    let document = chart.document;
    let mut statements: Vec<_> =
        chart.sequence.steps.iter().map(|it| document.statement_at(it.name.span.start)).collect();
    statements.dedup();
    for items in statements.into_iter().map(|statement| document.items(statement)) {
        patch.remove_from_statement(&items, |item| paths.contains(&document.token_after(items[item].start).span));
    }
    transitions::unlink(chart, patch, paths);
}
