//! The values that can have a slider.

use halfarrow_model::NameId;
use halfarrow_syntax::ast::{self, Role};
use halfarrow_syntax::{Span, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::inspection::MOST_LISTED;
use crate::level::Source;
use crate::properties::property;
use crate::protocol::{Defaulted, Parameter, Scene};
use crate::written::{Declared, argument};

pub fn parameters(source: &Source, scene: &Scene) -> Vec<Parameter> {
    let mut all = of_main_model(source);
    let nodes = scene
        .nodes
        .iter()
        .filter(|node| matches!(node.role, "element" | "component"))
        .map(|node| (&node.id, &node.path, &node.properties, node.is_generated));
    let steps = scene.steps.iter().map(|step| (&step.id, &step.path, &step.properties, step.is_generated));
    let mut shaping = FxHashMap::default();
    for (id, path, properties, is_generated) in nodes.chain(steps) {
        let owner = source.deepest(NameId::ROOT, path);
        for property in properties.iter().filter(|property| property.is_plain_number) {
            // Text that others share cannot take the value of one.
            let (range, default) = match (&property.text, is_generated) {
                (Some(_), false) => (source.text.range(property.span), None),
                (Some(_), true) => (None, None),
                (None, false) => (None, property.default.clone()),
                (None, true) => continue,
            };
            let is_structural = source.model_of(owner).is_some_and(|model| {
                *shaping.entry((model.span, &property.name)).or_insert_with(|| shapes(source, model, &property.name))
            });
            all.extend(property.value.map(|value| Parameter {
                path: format!("{path}.{}", property.name),
                value,
                unit: property.unit.clone(),
                description: property.description.clone(),
                range,
                default: default.map(|text| Defaulted { text, owner: id.clone(), property: property.name.clone() }),
                conversion: property.conversion,
                is_structural,
            }));
        }
    }
    all.truncate(MOST_LISTED);
    all
}

fn of_main_model(source: &Source) -> Vec<Parameter> {
    let (flat, written) = (source.flat, source.written(source.model_of(NameId::ROOT)));
    let parameters = flat.params.iter().filter_map(|param| {
        let declaration = match written.declaration(param.span) {
            Some((_, Declared::Value(_, declaration))) => Some(declaration),
            _ => None,
        };
        let text = property(source, "", "", declaration.and_then(|it| it.value.as_ref()));
        Some(Parameter {
            value: text.value.or_else(|| source.sketch.parameter(param.name)).filter(|value| value.is_finite())?,
            path: flat.names.path(param.name),
            unit: flat.unit_of_name(param.name),
            description: flat.description(param.name).map(str::to_owned),
            range: source.text.range(param.span).filter(|_| flat.names.index(param.name).is_none()),
            default: None,
            conversion: text.conversion,
            is_structural: param.structural,
        })
    });
    parameters.take(MOST_LISTED).collect()
}

/// Whether a parameter of a model reaches an index, a range or an `if` statement, there or in a component.
fn shapes<'a>(source: &Source<'a>, model: &'a ast::Model, parameter: &str) -> bool {
    let written = source.written(Some(model));
    let first = written.arguments(Role::Param).find(|it| source.text.at(it.name.span) == parameter);
    let mut open: Vec<(&ast::Model, Symbol)> = Vec::from_iter(first.map(|it| (model, it.name.symbol)));
    let mut seen = FxHashSet::<(Span, Symbol)>::default();
    while let Some((model, name)) = open.pop() {
        if !seen.insert((model.span, name)) {
            continue;
        }
        let written = source.written(Some(model));
        for mention in written.mentions(name) {
            match written.declaration(mention.path.span) {
                _ if mention.shapes => return true,
                Some((_, Declared::Value(Role::Param, derived))) => open.push((model, derived.name.symbol)),
                Some((_, Declared::Node(node))) => open.extend(passed_to(source, node, mention.path.span)),
                _ => {}
            }
        }
    }
    false
}

/// The model and the parameter of a component whose argument holds this span.
fn passed_to<'a>(source: &Source<'a>, node: &ast::NodeDeclaration, span: Span) -> Option<(&'a ast::Model, Symbol)> {
    let model = source.sketch.model_named(node.type_name.symbol)?;
    let written = source.written(Some(model));
    let mut parameters = written.arguments(Role::Param).map(|it| it.name.symbol).enumerate();
    let found = parameters.find(|&(position, name)| {
        argument(&node.arguments, |its| its.symbol == name, Some(position)).is_some_and(|it| it.span.contains(span))
    });
    found.map(|(_, name)| (model, name))
}
