//! The tables of a model's values: its parameters, its components' parameters, its elements' values and its start.

use halfarrow_document::Align::{Left, Right};
use halfarrow_document::{Block, Inline, Math};
use halfarrow_expr::{Binary, Depends, ExprId, Leaf, Node, Unary};
use halfarrow_model::{Flat, Kind, Law, NameId, NodeId};
use serde_json::{Value, json};

use crate::listing::{code, family, shortened, text};
use crate::{Refusal, Request, Sheet, Subject};

/// A definition with more operations than this is left out.
const LONGEST_DEFINITION: usize = 40;
/// A value that was written has no more digits than this.
const DIGITS: usize = 10;

struct Line {
    path: String,
    /// An element's type.
    kind: &'static str,
    value: f64,
    unit: Option<String>,
    /// In the model language.
    definition: Option<String>,
    description: Option<String>,
}

pub fn parameters(subject: &Subject, request: &Request) -> Result<Sheet, Refusal> {
    let flat = &subject.flat;
    let line = |name: NameId, expr: ExprId| {
        Some(Line {
            path: flat.names.path(name),
            kind: "",
            value: flat.exprs.constant(expr)?,
            unit: flat.unit_of_name(name),
            definition: flat
                .exprs
                .depends(expr)
                .any(Depends::PARAM)
                .then(|| formula(flat, expr, &mut 0))
                .flatten()
                .map(|it| it.to_string()),
            description: flat.description(name).map(str::to_owned),
        })
    };
    let own = flat.params.iter().filter_map(|param| {
        let written = subject.sources.snippet(param.span).split_whitespace().collect::<Vec<_>>().join(" ");
        let is_plain = written.split(" [").next().is_some_and(|number| number.parse() == Ok(param.value));
        let line = line(param.name, param.definition)?;
        Some(if is_plain || written.contains('#') { line } else { Line { definition: Some(written), ..line } })
    });
    let inner = flat.component_params().filter_map(|(name, expr)| line(name, expr));
    let elements = flat.nodes.iter().enumerate().filter_map(|(index, node)| {
        let value = match node.kind {
            Kind::EffortSource(value) | Kind::FlowSource(value) | Kind::Transformer(value) | Kind::Gyrator(value) => {
                value
            }
            Kind::Resistor(Law::Linear(value))
            | Kind::Capacitor(Law::Linear(value))
            | Kind::Inertia(Law::Linear(value)) => value,
            _ => return None,
        };
        Some(Line {
            kind: node.kind.type_name(),
            unit: flat.unit_of_value(NodeId::new(index)),
            ..line(node.name, value)?
        })
    });
    let starts = flat.starts.iter().filter_map(|start| {
        let (path, unit) =
            (flat.quantity_path(start.node, start.quantity), flat.unit_of_quantity(start.node, start.quantity));
        Some(Line { path, unit, description: None, ..line(flat.nodes[start.node.index()].name, start.value)? })
    });
    let tables: [(&str, &str, Vec<Line>); 4] = [
        ("parameters", "Parameter", own.collect()),
        ("component_parameters", "Component's parameter", inner.collect()),
        ("elements", "Element", elements.collect()),
        ("starts", "Start of", starts.collect()),
    ];

    let mut blocks = Vec::new();
    for (_, heading, lines) in &tables {
        let columns = [
            (*heading, Left),
            ("Type", Left),
            ("Value", Right),
            ("Unit", Left),
            ("Definition", Left),
            ("Description", Left),
        ];
        let lines = if request.all { lines.iter().collect() } else { first_of_each_array(lines) };
        blocks.extend(shortened(&columns, lines.iter().map(|line| line.row()), request));
    }
    if blocks.is_empty() {
        blocks.push(Block::prose("The model has no parameters, and no element with a constant value."));
    } else if !request.all && tables.iter().any(|(.., lines)| first_of_each_array(lines).len() < lines.len()) {
        blocks.push(Block::prose("Members of a long array that are like its first are left out; `--all` lists them."));
    }
    let lines = || tables.iter().flat_map(|(.., lines)| lines);
    let json = request.json(|| {
        Value::from_iter(tables.iter().map(|(key, _, lines)| (*key, Value::from_iter(lines.iter().map(Line::json)))))
    });
    Ok(Sheet {
        blocks,
        json,
        labels: Some(("path".into(), lines().map(|line| line.path.clone()).collect())),
        columns: vec![("value".into(), lines().map(|line| line.value).collect())],
        ..Sheet::default()
    })
}

/// Of a long list, leaves out each line that differs from an earlier one only in its indices.
fn first_of_each_array(lines: &[Line]) -> Vec<&Line> {
    let mut seen = rustc_hash::FxHashSet::default();
    lines.iter().filter(|line| lines.len() <= 20 || seen.insert((family(&line.path), line.value.to_bits()))).collect()
}

impl Line {
    fn row(&self) -> Vec<Inline> {
        let digits = if self.definition.is_some() { 6 } else { DIGITS };
        vec![
            code(&self.path),
            code(self.kind),
            if self.value.is_finite() {
                Inline::Math(Math::rounded(self.value, digits))
            } else {
                text(self.value.to_string())
            },
            Inline::Unit(self.unit.clone().unwrap_or_default()),
            code(self.definition.clone().unwrap_or_default()),
            text(self.description.clone().unwrap_or_default()),
        ]
    }

    fn json(&self) -> Value {
        let mut json = json!({
            "path": self.path,
            "value": self.value,
            "unit": self.unit,
            "definition": self.definition,
            "description": self.description,
        });
        if !self.kind.is_empty() {
            json["type"] = json!(self.kind);
        }
        json
    }
}

/// A constant as it was written, but for the numbers that have been folded.
fn formula(flat: &Flat, expr: ExprId, size: &mut usize) -> Option<Math> {
    *size += 1;
    if *size > LONGEST_DEFINITION {
        return None;
    }
    let node = flat.exprs.node(expr);
    let operands: Vec<Math> = node.operands().map(|operand| formula(flat, operand, size)).collect::<Option<_>>()?;
    let pair = |operands: Vec<Math>| Box::<[Math; 2]>::try_from(operands).ok();
    Some(match node {
        Node::Leaf(Leaf::Param(param)) => Math::name(flat.names.path(flat.params[param.index()].name)),
        Node::Leaf(_) => match flat.exprs.constant(expr).filter(|value| value.is_finite())? {
            std::f64::consts::PI => Math::name("pi"),
            value => Math::rounded(value, 15),
        },
        Node::Unary(Unary::Neg, _) => Math::Negative(Box::new(operands.into_iter().next()?)),
        Node::Unary(op, _) => Math::Call(op.name().into(), operands),
        Node::Binary(op @ (Binary::Add | Binary::Sub), ..) => {
            let [first, second] = *pair(operands)?;
            let mut terms = if let Math::Sum(terms) = first { terms } else { vec![first] };
            terms.push(if op == Binary::Sub { Math::Negative(Box::new(second)) } else { second });
            Math::Sum(terms)
        }
        Node::Binary(Binary::Mul, _, b) if flat.exprs.literal(b).is_some() => {
            Math::Product(operands.into_iter().rev().collect())
        }
        Node::Binary(Binary::Mul, ..) => Math::Product(operands),
        Node::Binary(Binary::Div, ..) => Math::Quotient(pair(operands)?),
        Node::Binary(Binary::Pow, ..) => Math::Power(pair(operands)?),
        Node::Binary(op @ (Binary::Less | Binary::LessEqual | Binary::Equal), ..) => {
            Math::Infix(op.name(), pair(operands)?)
        }
        Node::Binary(op, ..) => Math::Call(op.name().into(), operands),
        Node::Select(..) => Math::If(operands.try_into().ok()?),
        Node::Lookup(..) => return None,
    })
}
