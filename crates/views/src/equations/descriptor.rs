//! The view `descriptor`: `E x' = A x + B u`, in the variables of `dae`.

use halfarrow_equations::Standing;
use halfarrow_expr::VarId;
use halfarrow_symbolic::{Ratio, Row};
use rustc_hash::FxHashMap;

use super::linearised::Linearised;
use super::page::Page;
use super::reading::{Obstacle, Reading, read, require_ports};
use super::solver::Loops;
use super::state_space::introduce;
use super::symbols::Thing;
use crate::{Refusal, Request, Sheet, Subject};

pub fn descriptor(subject: &Subject, request: &Request) -> Result<Sheet, Refusal> {
    require_ports(subject, "descriptor form")?;
    let instead = "`show MODEL dae` has the same equations without their zeros, and `bode` works at any size";
    read(subject, request, write).map_err(|obstacle| obstacle.refusal("the descriptor form", instead))
}

fn write(reading: &Reading) -> Result<Sheet, Obstacle> {
    let linear = Linearised::new(reading, Loops::Kept, true, usize::MAX)?;
    linear.require_no_delay(reading)?;
    let (dae, causality) = (&reading.frozen.dae, &linear.causality);
    let lower = |thing: Thing| match thing {
        Thing::Unknown(rate) => {
            if let Standing::Rate(of) = dae.standing(reading.flat, rate) {
                Some(of)
            } else {
                None
            }
        }
        _ => None,
    };
    let mut dynamic: Vec<_> = linear.dynamic.iter().collect();
    dynamic.sort_by_key(|(own, _)| !causality.is_state[own.index()]);
    let mut variables: Vec<VarId> = dynamic.iter().map(|&&(own, _)| own).collect();
    variables.extend(linear.unknowns.iter().filter(|&&unknown| !causality.is_dynamic(reading, unknown)));
    // An output cannot hold a rate, so such a rate becomes a variable.
    let mut rates: Vec<VarId> = linear.outputs.iter().flatten().filter_map(|&(thing, _)| lower(thing)).collect();
    rates.sort_unstable();
    rates.dedup();
    variables.extend(rates.iter().map(|&own| dae.rate(own)));
    let places: FxHashMap<Thing, usize> = variables.iter().map(|&own| Thing::Unknown(own)).zip(0..).collect();

    let enter = |slopes: &[(Thing, Ratio)], has_rates: bool| {
        let mut rows: [Row; 3] = Default::default();
        for (thing, slope) in slopes {
            let (matrix, column, entry) = match (*thing, lower(*thing)) {
                (Thing::Input { index, .. }, _) => (2, index, slope.clone()),
                (_, Some(of)) if has_rates => (0, places[&Thing::Unknown(of)], -slope.clone()),
                _ => (1, places[thing], slope.clone()),
            };
            reading.algebra.add_entry_to(&mut rows[matrix], column, &entry);
        }
        rows
    };
    let own_equations = dynamic.iter().filter_map(|(own, slopes)| {
        Some([slopes.clone()?, vec![(Thing::Unknown(causality.solved_for(*own)), (-1).into())]].concat())
    });
    let mut equations: Vec<[Row; 3]> =
        own_equations.chain(linear.residuals.iter().cloned()).map(|it| enter(&it, true)).collect();
    let one = |own: VarId| Row::from([(places[&Thing::Unknown(own)], 1.into())]);
    equations.extend(rates.iter().map(|&own| [one(own), one(dae.rate(own)), Row::new()]));
    let outputs: Vec<[Row; 3]> = linear.outputs.iter().map(|slopes| enter(slopes, false)).collect();

    let names: Vec<String> =
        variables.iter().map(|&own| reading.symbols.name(Thing::Unknown(own)).to_string()).collect();
    let mut page = Page::new(reading);
    introduce(&mut page.outline, Some("E"), &names);
    for (key, rows, part) in
        [("E", &equations, 0), ("A", &equations, 1), ("B", &equations, 2), ("C", &outputs, 1), ("D", &outputs, 2)]
    {
        let columns = if part == 2 { reading.subject.inputs.len() } else { names.len() };
        page.matrix(key, &rows.iter().map(|row| row[part].clone()).collect::<Vec<_>>(), columns)?;
    }
    linear.describe(reading, &mut page);
    page.finish()
}
