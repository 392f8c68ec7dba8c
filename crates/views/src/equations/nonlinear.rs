//! The views `ode` and `dae`.

use halfarrow_document::Math;
use halfarrow_expr::VarId;
use halfarrow_symbolic::Sum;
use halfarrow_syntax::Diagnostic;

use super::page::Page;
use super::reading::{Obstacle, Reading, read};
use super::solver::Loops;
use super::symbols::Thing;
use super::written::{Solution, Written};
use crate::{Refusal, Request, Sheet, Subject};

/// The rate of each state and each output, in the states and the inputs.
pub fn ode(subject: &Subject, request: &Request) -> Result<Sheet, Refusal> {
    let instead = "`show MODEL dae` keeps the loops unsolved, and `linearize` gives the matrices as numbers";
    read(subject, request, |reading| write(reading, Loops::Solved))
        .map_err(|obstacle| obstacle.refusal("the state equations", instead))
}

/// The same, with dependent storages and algebraic loops left as equations.
pub fn dae(subject: &Subject, request: &Request) -> Result<Sheet, Refusal> {
    read(subject, request, |reading| write(reading, Loops::Kept)).map_err(|obstacle| {
        obstacle.refusal("the equations", "try `--numeric`, or `linearize` for matrices of numbers")
    })
}

fn write(reading: &Reading, loops: Loops) -> Result<Sheet, Obstacle> {
    let (dae, symbols, written) = (&reading.frozen.dae, &reading.symbols, Written::new(reading));
    reading.require_positions()?;
    let listing = dae.listing();
    let sources: Vec<VarId> = dae.signals.delays.iter().filter_map(|it| listing.graph.as_var(it.source)).collect();
    let roots: Vec<_> =
        dae.signals.columns.iter().copied().chain(dae.signals.delays.iter().map(|it| it.source)).collect();
    let Solution { solver, causality, needs, values } = written.solve(listing, &roots, loops, true)?;
    let is_needed = |own: &VarId| needs.uses[own.index()] > 0;
    let (states, dependent): (Vec<VarId>, Vec<VarId>) =
        causality.dynamic.iter().copied().filter(is_needed).partition(|own| causality.is_state[own.index()]);
    if states.is_empty() && dependent.is_empty() && roots.is_empty() && solver.implicit.is_empty() {
        let error = Diagnostic::error("the model has no states and no outputs, so there are no equations to show");
        return Err(error.help("choose variables with `--to PATH`, or declare one with `output y = …`").into());
    }

    let name = |unknown: VarId| symbols.name(Thing::Unknown(unknown));
    let equation = |unknown: VarId| (name(unknown), solver.value(unknown));
    let mut page = Page::new(reading);
    page.names("states", states.iter().copied().map(name));
    page.ports();
    if loops == Loops::Solved {
        page.equations("der", states.iter().map(|&state| equation(dae.rate(state))).collect());
    } else {
        let mut unknowns: Vec<VarId> = solver.implicit.iter().flat_map(|its| its.unknowns.iter().copied()).collect();
        unknowns.retain(|&unknown| !causality.is_dynamic(reading, unknown));
        page.names("dependent", dependent.iter().copied().map(name));
        page.names("unknowns", unknowns.iter().copied().map(name));
        let solved = states.iter().chain(&dependent).map(|&own| causality.solved_for(own));
        let solved = solved.filter(|&unknown| solver.is_solved(unknown)).map(equation).collect();
        page.relations("equations", solved, solver.implicit.iter().flat_map(|its| &its.residuals).collect());
        page.mention(
            &dependent,
            ["is no state: it follows from the others", "are no states: they follow from the others"],
        );
        page.mention(&unknowns, ["is the unknown of an algebraic loop", "are the unknowns of algebraic loops"]);
    }
    let outputs = reading.subject.outputs.iter().map(|output| Math::name(&output.path));
    page.equations("out", outputs.zip(values).collect::<Vec<(Math, Sum)>>());
    let mut delayed: Vec<VarId> =
        sources.into_iter().filter(|&it| symbols.existing(Thing::Undelayed(it)).is_some()).collect();
    delayed.sort_unstable();
    delayed.dedup();
    page.definitions(delayed.into_iter().filter(|&source| solver.is_solved(source)).map(equation).collect());
    page.finish()
}
