//! Reports a model's structure, and whether it can start.

use halfarrow_equations::{Choice, Dae, Depth, Form, Program};
use halfarrow_expr::Evaluator;
use halfarrow_model::Flat;

use crate::plant::{Plant, Setup};
use crate::{Analysis, DependentStorage};

/// Finds the model's structure and its start values, without simulating.
pub fn analyse(flat: &Flat) -> Analysis {
    let (span, rtol) = (flat.experiment.stop.filter(|&stop| stop > 0.0).unwrap_or(1.0), 1e-6);
    let setup = Setup {
        rtol,
        atol: crate::DEFAULT_ATOL_SHARE * rtol,
        span,
        evaluator: Evaluator::Interpreter,
        may_couple: true,
    };
    match Plant::new(flat, &[], setup) {
        Ok(plant) => describe(flat, &plant.dae, &plant.mode.choice, &plant.mode.program),
        Err(failure) => {
            // A model with a bad start still has a structure.
            let structure = Dae::derive(flat, &[], Depth::Junctions).ok().and_then(|dae| {
                let choice = dae.choose_states(flat).ok()?;
                Some(describe(flat, &dae, &choice, &dae.program(flat, &choice, Form::Solved).ok()?))
            });
            let mut analysis = structure.unwrap_or_default();
            analysis.diagnostics.extend(failure.diagnostics);
            analysis
        }
    }
}

fn describe(flat: &Flat, dae: &Dae, choice: &Choice, program: &Program) -> Analysis {
    let counted = choice.states.iter().filter(|&&state| dae.is_counted(flat, state));
    let dependent = dae.dependent_storages(flat, program).into_iter();
    Analysis {
        states: counted.map(|&state| dae.path(flat, state)).collect(),
        dependent_storages: dependent.map(|(node, follows)| DependentStorage { node, follows }).collect(),
        algebraic_loops: dae.algebraic_loops(flat, program),
        switches_on: vec![false; flat.switches.len()],
        diagnostics: dae.notes.clone(),
    }
}
