//! Sets an argument, a law, a definition or a description.

use halfarrow_syntax::Span;
use halfarrow_syntax::ast::{Declaration, ExprKind, NodeDeclaration, StatementKind};

use super::Editor;
use super::arguments::Arguments;
use crate::read::{Body, Interface, Nesting, What};
use crate::text::{Patch, fragment, span};
use crate::{Fallible, by_hand};

impl Editor<'_> {
    pub(super) fn set(&mut self, name: &str, property: &str, text: Option<&str>) -> Fallible {
        let (types, missing) = (self.types, || format!("`{name}` has no property `{property}`"));
        let interface = self.change(|body, patch| match body.find_one(name)?.what {
            What::Node(node) => {
                let interface = Interface::of_type(body.document, types, &body.document[node.type_name])?;
                let arguments = Arguments::new(body.document, node.name, &node.arguments, &interface.positional);
                let is_stray = arguments.find(property).is_some() || property == "law" && !node.laws.is_empty();
                if !(interface.takes(property) || interface.takes_law && property == "law" || is_stray) {
                    return Err(missing());
                }
                let goes = |other: &str| match text {
                    None => other == property,
                    Some(_) => interface.is_element && exclude_each_other(property, other),
                };
                arguments.remove(patch, &interface.positional, |name, _| name.is_some_and(goes));
                if goes("law") {
                    remove_law(patch, node);
                }
                Ok(Some(interface))
            }
            What::Value(_, value) if property == "definition" => define(body, patch, value, text).map(|()| None),
            _ => Err(missing()),
        })?;
        let Some(interface) = interface else { return Ok(()) };
        self.change(|body, patch| {
            let What::Node(node) = body.find_one(name)?.what else { return Err(missing()) };
            let arguments = Arguments::new(body.document, node.name, &node.arguments, &interface.positional);
            let is_free = !interface.is_element && arguments.find(property).is_none();
            if is_free && set_equation(body, patch, &format!("{name}.{property}"), text)? {
                return Ok(());
            }
            match (text, node.laws.first().zip(node.laws.last())) {
                (None, _) => {}
                (Some(text), laws) if interface.is_element && property == "law" => match laws {
                    Some((first, last)) => patch.replace(first.span.to(last.span), fragment::law(text)?),
                    None => patch.insert(arguments.end(), format!(" {{ {} }}", fragment::law(text)?)),
                },
                (Some(text), _) => {
                    let leads = interface.is_element && property == "value";
                    arguments.put(patch, property, fragment::expression(text)?, leads);
                }
            }
            Ok(())
        })
    }

    /// An empty description is removed.
    pub(super) fn describe(&mut self, name: &str, text: &str) -> Fallible {
        self.change_either(|body, chart, patch| {
            let (old, end) = match chart {
                Some(chart) => {
                    let step = chart.step(name)?;
                    (&step.description, Arguments::new(body.document, step.name, &step.arguments, &[]).end())
                }
                None => {
                    let declared = body.find_one(name)?;
                    match declared.what {
                        What::Node(node) => (&node.description, declared.span.end),
                        What::Value(_, value) => (&value.description, declared.span.end),
                        What::Port(_, port) => (&port.description, declared.span.end),
                        What::Chart(chart) => (&chart.description, chart.span.end),
                    }
                }
            };
            match (old, text.trim().is_empty()) {
                (Some(old), true) => patch.delete_suffix(old.span),
                (Some(old), false) => patch.replace(old.span, fragment::quoted(text)),
                (None, true) => {}
                (None, false) => patch.insert(end, format!(" {}", fragment::quoted(text))),
            }
            Ok(())
        })
    }
}

/// An element that is given both is an error, so the new one takes the other's place.
fn exclude_each_other(one: &str, other: &str) -> bool {
    let excludes = |pair| {
        matches!(pair, ("value", "law") | ("q0", "e0") | ("p0", "f0") | ("on", "on_when" | "off_when" | "initially"))
    };
    excludes((one, other)) || excludes((other, one))
}

pub fn remove_law(patch: &mut Patch, node: &NodeDeclaration) {
    if let Some(block) = patch.document.block_in(node.span) {
        patch.delete_suffix(block.braces());
    }
}

pub fn remove_definition(patch: &mut Patch, declaration: &Declaration, value: Span) {
    patch.delete(span(patch.document.with_indices(declaration.name).end, value.end));
}

fn define(body: &Body, patch: &mut Patch, declaration: &Declaration, text: Option<&str>) -> Fallible {
    match (&declaration.value, text) {
        (Some(old), Some(text)) => patch.replace(old.span, fragment::expression(text)?),
        (Some(old), None) => remove_definition(patch, declaration, old.span),
        (None, _) if set_equation(body, patch, &body.document[declaration.name], text)? => {}
        (None, Some(text)) => {
            patch.insert(declaration.name.span.end, [body.document.equals(), fragment::expression(text)?].concat());
        }
        (None, None) => {}
    }
    Ok(())
}

/// Changes or removes the equation that has this path alone on its left, and says whether there is one.
fn set_equation(body: &Body, patch: &mut Patch, path: &str, text: Option<&str>) -> Fallible<bool> {
    let mut bindings = body.all_statements.iter().filter_map(|&(statement, nesting)| {
        let StatementKind::Equation(equation) = &statement.kind else { return None };
        let ExprKind::Path(left) = &equation.left.kind else { return None };
        (body.document.compact(left.span) == path).then_some((statement.span, equation.right.span, nesting))
    });
    match (bindings.next(), bindings.next(), text) {
        (None, ..) => return Ok(false),
        (Some((_, _, Nesting::For)), ..) => return Err(by_hand(format!("`{path}` is bound in a `for`"))),
        (_, Some(_), _) => return Err(by_hand(format!("`{path}` has more than one equation"))),
        (Some((_, right, _)), _, Some(text)) => patch.replace(right, fragment::expression(text)?),
        (Some((statement, ..)), _, None) => patch.remove_statement(statement),
    }
    Ok(true)
}
