//! Resolves loops of closed switches and cuts through open ones, as the limit of equal small resistances would.
//!
//! Such a loop says one thing twice and leaves its circulating flow open. The redundant equation is replaced by the
//! balance of the efforts that small resistances would have. Parallel switches then share a flow equally, and a part
//! that floats sits midway. If the loop holds a source, the flow is as good as infinite, which is what turns a diode
//! off. Only a loop that is still there when everything has settled is an error. The infinite part is there only while
//! the held value after those of the relations is set, so that a solver can step past the time at which it appears.

use halfarrow_expr::{Binary, ExprId, Graph, HeldId, Leaf, Memo, Node, Unary, VarId};
use halfarrow_model::{Flat, Kind, Quantity};
use halfarrow_syntax::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::SHORT_SCALE;
use crate::assemble::Assembly;
use crate::dependence::{Agreement, fixed_unknown, peel};
use crate::describe::Culprits;
use crate::determinacy::generic;
use crate::eliminate::{Entry, Matrix, ingredients};
use crate::incidence::Lists;
use crate::switching::Setting;
use crate::system::{Atom, Factor, Meaning, Origin, RowId, System};

#[derive(Default)]
pub(crate) struct Shorts {
    pub agreements: Vec<Agreement>,
    /// Those that take part in any loop or cut.
    pub switches: Vec<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Column {
    Bond(VarId),
    /// A term of a source's value.
    Given(Atom),
    /// How much of a switch's equation has gone into a row. An index into the settings.
    Share(usize),
}

/// What an unknown can be computed from, without a look at the network's resistors and switches.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Basis {
    Time,
    States,
    Network,
}

type Row = (RowId, Vec<(Column, ExprId)>);

pub(crate) fn resolve_shorts(flat: &Flat, system: &mut System, assembly: &Assembly, settings: &[Setting]) -> Shorts {
    let mut shorts = Shorts::default();
    if settings.is_empty() {
        return shorts;
    }
    let rows = rigid_rows(flat, system, assembly, settings);
    let bonds = |k: RowId| {
        rows[k.index()]
            .1
            .iter()
            .filter_map(|(column, _)| if let Column::Bond(var) = column { Some(var.index()) } else { None })
    };
    let kept = peel(system.unknowns.len(), (0..rows.len()).map(RowId::new).collect(), bonds);
    let rows: Vec<&Row> = kept.into_iter().map(|k| &rows[k.index()]).collect();
    let tags = || rows.iter().flat_map(|(_, terms)| terms).map(|&(_, tag)| tag);
    if tags().any(|tag| system.graph.constant(tag).is_none()) {
        // No constant node then shows what cancels.
        tags().for_each(|tag| system.graph.pin(tag));
    }

    let mut matrix = Matrix::new();
    let (mut columns, mut places) = (Vec::new(), FxHashMap::default());
    for (_, terms) in &rows {
        let mut entry = |&(column, tag): &(Column, ExprId)| {
            let column = *places.entry(column).or_insert_with(|| {
                columns.push(column);
                matrix.add_column()
            });
            Entry {
                column,
                value: system.graph.constant(tag).unwrap_or_else(|| generic_value(&system.graph, tag)),
                tag,
            }
        };
        let entries: Vec<_> = terms.iter().map(&mut entry).collect();
        matrix.add_row(entries, |column| matches!(columns[column as usize], Column::Bond(_)));
    }
    // The switches' rows are pivots last, so that it is they that are left over.
    let is_switch = |k: u32| matches!(system.origin(rows[k as usize].0), Origin::Switch(_));
    let first_switch = (0..rows.len() as u32).find(|&k| is_switch(k)).unwrap_or(u32::MAX);
    for end in [first_switch, u32::MAX] {
        let bonds = (0..).zip(&columns).filter(|(_, column)| matches!(column, Column::Bond(_))).map(|(k, _)| k);
        matrix.sweep(&mut system.graph, bonds, |matrix, column| matrix.choose_among(column, 0.1, |row, _| row < end));
    }

    for k in matrix.live_rows().into_iter().filter(|&k| k >= first_switch) {
        let mut given = Vec::new();
        for entry in matrix.entries(k) {
            match columns[entry.column as usize] {
                Column::Share(index) => {
                    system.times(entry.tag, settings[index].free);
                    shorts.switches.push(settings[index].switch);
                }
                Column::Given(atom) => {
                    let factor = match atom.factor() {
                        Factor::Unknown(var) => system.graph.var(var),
                        Factor::Opaque(expr) => expr,
                    };
                    given.push(system.graph.mul(entry.tag, factor));
                }
                Column::Bond(_) => {}
            }
        }
        if !given.is_empty() {
            let residual = system.graph.sum(&mut given);
            let magnitude = system.graph.magnitude(residual, ExprId::ZERO, &mut Memo::default());
            let origins = ingredients(&matrix.operations, k).into_iter().map(|k| system.origin(rows[k as usize].0));
            let agreement = Agreement { residual, magnitude, conflict: conflict(flat, origins.collect()) };
            let (excess, scale) = (agreement.excess(&mut system.graph), system.graph.number(-SHORT_SCALE));
            let is_probing = system.graph.held(HeldId::new(flat.relations.len()));
            let excess = system.graph.select(is_probing, excess, ExprId::ZERO);
            system.expand(scale, excess);
            shorts.agreements.push(agreement);
        }
        system.close_as(rows[k as usize].0);
    }
    shorts
}

/// The equations that no flow and no effort can bend: junctions, ideal converters, sources and, last, switches.
fn rigid_rows(flat: &Flat, system: &mut System, assembly: &Assembly, settings: &[Setting]) -> Vec<Row> {
    let bases = bases(system, assembly);
    let ports: FxHashSet<VarId> = system.terminals.iter().flat_map(|&(_, vars)| vars).collect();
    let mut scratch = Memo::default();
    let mut rows = Vec::new();
    for row in system.row_ids() {
        let (origin, own) = (system.origin(row), assembly.source_of(row));
        let allowed = match origin.kind(flat) {
            Some(Kind::Transformer(_) | Kind::Gyrator(_)) => {
                rows.extend(converter_terms(system, row, &bases).map(|terms| (row, terms)));
                continue;
            }
            Some(Kind::EffortSource(_) | Kind::FlowSource(_)) => Basis::States,
            Some(Kind::Capacitor(_) | Kind::Inertia(_)) => continue,
            Some(Kind::Resistor(_)) if fixed_unknown(system, row).is_none() => continue,
            Some(_) => Basis::Time,
            // What a port's equation takes from a state may be a storage's law.
            None if matches!(origin, Origin::Equation(_))
                && system.plain_unknowns(row).any(|(var, _)| ports.contains(&var)) =>
            {
                Basis::Time
            }
            None => continue,
        };
        let mut needs = Basis::Time;
        system.hidden_unknowns(row, &mut scratch, |var| needs = needs.max(bases[var.index()]));
        let terms = system.terms(row).iter().map(|term| {
            let column = match term.atom.factor() {
                Factor::Unknown(var) if own.map_or(is_on_bond(system, var), |own| own == var) => Column::Bond(var),
                Factor::Unknown(var) => {
                    needs = needs.max(bases[var.index()]);
                    Column::Given(term.atom)
                }
                Factor::Opaque(_) => Column::Given(term.atom),
            };
            (column, term.coefficient)
        });
        let terms = terms.collect();
        if needs <= allowed {
            rows.push((row, terms));
        }
    }
    rows.extend(settings.iter().enumerate().map(|(index, setting)| {
        let zero = system.plain_unknowns(setting.row).map(|(var, coefficient)| (Column::Bond(var), coefficient));
        (setting.row, zero.chain([(Column::Share(index), ExprId::ONE)]).collect())
    }));
    rows
}

/// The value of a varying coefficient at no special point.
fn generic_value(graph: &Graph, expr: ExprId) -> f64 {
    match graph.node(expr) {
        Node::Unary(Unary::Neg, inner) => -generic_value(graph, inner),
        _ => generic(expr.0),
    }
}

fn is_on_bond(system: &System, var: VarId) -> bool {
    matches!(system.meaning(var), Meaning::Quantity(_, quantity) if quantity != Quantity::Stored)
}

/// A converter's equation, with a modulus that varies as a coefficient. There is none if the network decides that.
fn converter_terms(system: &mut System, row: RowId, bases: &[Basis]) -> Option<Vec<(Column, ExprId)>> {
    let mut terms = Vec::new();
    for term in system.terms(row).to_vec() {
        let (var, modulus) = match term.atom.factor() {
            Factor::Unknown(var) => (var, ExprId::ONE),
            Factor::Opaque(expr) => {
                let Node::Binary(Binary::Mul, a, b) = system.graph.node(expr) else { return None };
                let mut splits = [(a, b), (b, a)].into_iter().filter_map(|(var, modulus)| {
                    let (var, mut is_given) = (system.graph.as_var(var).filter(|&var| is_on_bond(system, var))?, true);
                    system.graph.visit(modulus, &mut Memo::default(), |_, node| {
                        is_given &= !matches!(node, Node::Leaf(Leaf::Var(its)) if bases[its.index()] == Basis::Network);
                    });
                    is_given.then_some((var, modulus))
                });
                splits.next().filter(|_| splits.next().is_none())?
            }
        };
        terms.push((Column::Bond(var), system.graph.mul(term.coefficient, modulus)));
    }
    terms.windows(2).all(|pair| pair[0].0 != pair[1].0).then_some(terms)
}

/// Follows the signal equations from time and the states, for as long as each has one unknown left.
fn bases(system: &System, assembly: &Assembly) -> Vec<Basis> {
    let is_state = |unknown: &crate::system::Unknown| unknown.rate.is_some();
    let mut bases: Vec<Basis> =
        system.unknowns.iter().map(|unknown| if is_state(unknown) { Basis::States } else { Basis::Network }).collect();
    assembly.storages.iter().for_each(|storage| bases[storage.level.index()] = Basis::States);
    let is_signal_row = |row: u32| matches!(system.origin(RowId(row)), Origin::Equation(_));
    let unknowns = Lists::of_rows(system, |row, var| is_signal_row(row).then_some(var.0));
    let rows_of = unknowns.transposed(bases.len());
    let mut pending: Vec<u32> = (0..unknowns.count() as u32).filter(|&row| is_signal_row(row)).collect();
    while let Some(row) = pending.pop() {
        let vars = unknowns.of(row as usize);
        let mut open = vars.iter().copied().filter(|&var| bases[var as usize] == Basis::Network);
        if let (Some(var), None) = (open.next(), open.next())
            && matches!(system.meaning(VarId(var)), Meaning::Signal(_))
        {
            let others = vars.iter().filter(|&&other| other != var).map(|&other| bases[other as usize]);
            bases[var as usize] = others.max().unwrap_or(Basis::Time);
            pending.extend(rows_of.of(var as usize));
        }
    }
    bases
}

fn conflict(flat: &Flat, origins: Vec<Origin>) -> Diagnostic {
    let has = |wanted: fn(Kind) -> bool| origins.iter().any(|origin| origin.kind(flat).is_some_and(wanted));
    let (is_short, is_cut) =
        (has(|kind| matches!(kind, Kind::EffortSource(_))), has(|kind| matches!(kind, Kind::FlowSource(_))));
    let is_switch = |origin: &Origin| matches!(origin, Origin::Switch(_));
    let is_source = |origin: &Origin| {
        matches!(origin, Origin::Equation(_))
            || matches!(origin.kind(flat), Some(Kind::EffortSource(_) | Kind::FlowSource(_) | Kind::Resistor(_)))
    };
    let switches = Culprits::all(flat, origins.iter().copied().filter(is_switch));
    let sources = Culprits::all(flat, origins.iter().copied().filter(is_source));
    let (switch_names, source_names) = (switches.listed(flat), sources.listed(flat));
    let ending = if switches.count() == 1 { "s" } else { "" };
    let (message, help) = match (is_short, is_cut) {
        (true, false) => (
            format!("{switch_names} short{ending} {source_names}"),
            "the flow would be infinite: put a resistance in the loop, or keep a switch open",
        ),
        (false, true) => (
            format!("{switch_names} block{ending} the flow of {source_names}"),
            "the effort would be infinite: give the flow another path, such as a resistance in parallel",
        ),
        _ => (
            format!("{switch_names} contradict{ending} {source_names}"),
            "put a resistance between them, or keep a switch in its other position",
        ),
    };
    let error = switches.mark(Diagnostic::error(message), "this switch");
    sources.mark(error, "this source").help(help)
}
