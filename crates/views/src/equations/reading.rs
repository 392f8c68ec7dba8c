//! What every view of the equations starts from: the mode, its symbols, and a budget of work.

use std::cell::RefCell;

use halfarrow_document::Math;
use halfarrow_equations::quoted_list;
use halfarrow_expr::VarId;
use halfarrow_model::Flat;
use halfarrow_simulate::Frozen;
use halfarrow_symbolic::{Algebra, Fault, Sum};
use halfarrow_syntax::Diagnostic;

use super::generic::Generic;
use super::symbols::Symbols;
use crate::{Refusal, Request, Sheet, Subject};

/// About half a second of algebra.
const BUDGET: usize = 2_000_000;
/// So that what is merely long is not refused.
const BUDGET_FOR_EACH_UNKNOWN: usize = 200;

pub(super) struct Reading<'a> {
    pub subject: &'a Subject<'a>,
    pub request: &'a Request,
    pub flat: &'a Flat,
    pub frozen: &'a Frozen,
    pub algebra: &'a Algebra,
    pub symbols: Symbols<'a>,
    /// For each parameter, its symbol or its number.
    pub params: Vec<Sum>,
    remarks: RefCell<Vec<Diagnostic>>,
}

/// Why there is no sheet.
pub(super) enum Obstacle {
    /// A numerical method may get past these two.
    TooLarge,
    NoFormula(Diagnostic),
    /// For people, unless they ask for all.
    TooLong,
    Refused(Refusal),
}

impl From<Refusal> for Obstacle {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<Diagnostic> for Obstacle {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Refused(diagnostic.into())
    }
}

impl Obstacle {
    /// `what` names the view, and `instead` says what to do if it is too large.
    pub fn refusal(self, what: &str, instead: &str) -> Refusal {
        match self {
            Self::TooLarge => Diagnostic::error(format!("{what} would be too large to write out")).help(instead).into(),
            Self::TooLong => Diagnostic::error(format!("{what} would fill pages"))
                .help(format!("`--all` and `--json` print everything; {instead}"))
                .into(),
            Self::NoFormula(diagnostic) => diagnostic.into(),
            Self::Refused(refusal) => refusal,
        }
    }
}

/// Lets `write` make a sheet, unless the algebra gives out on the way.
pub(super) fn read(
    subject: &Subject,
    request: &Request,
    write: impl FnOnce(&Reading) -> Result<Sheet, Obstacle>,
) -> Result<Sheet, Obstacle> {
    let (flat, present, mut remarks) = (&subject.flat, subject.frozen()?, Vec::new());
    let (derived, is_pinned) = match request.numeric || flat.params.iter().all(|param| param.structural) {
        true => (None, vec![true; flat.params.len()]),
        false => in_general(subject, present, &mut remarks),
    };
    let frozen = derived.as_ref().unwrap_or(present);
    let mut algebra = Algebra::new(BUDGET + BUDGET_FOR_EACH_UNKNOWN * frozen.dae.unknowns());
    if !request.numeric && flat.params.iter().all(|param| flat.names.path(param.name) != "pi") {
        algebra = algebra.with_pi();
    }
    let symbol = |(param, is_pinned): (&halfarrow_model::Param, bool)| match is_pinned || param.structural {
        true if param.value.is_finite() => algebra.number(param.value).into(),
        _ => algebra.constant(Math::Name(flat.names.path(param.name)), param.value).into(),
    };
    let params = flat.params.iter().zip(is_pinned).map(symbol).collect();
    let (symbols, remarks) = (Symbols::new(subject, frozen, &algebra), RefCell::new(remarks));
    let reading = Reading { subject, request, flat, frozen, algebra: &algebra, symbols, params, remarks };
    let sheet = write(&reading);
    match algebra.fault() {
        Some(Fault::TooLarge) => Err(Obstacle::TooLarge),
        Some(Fault::Undefined) if matches!(sheet, Err(Obstacle::NoFormula(_))) => sheet,
        Some(Fault::Undefined) => Err(Obstacle::NoFormula(
            Diagnostic::error("the equations divide by zero, or leave the domain of a function")
                .help("`check` names the place"),
        )),
        None => sheet.map(|sheet| Sheet { remarks: reading.remarks.take(), ..sheet }),
    }
}

/// The equations for almost all values of the parameters, and which of those must stay numbers.
fn in_general(subject: &Subject, present: &Frozen, remarks: &mut Vec<Diagnostic>) -> (Option<Frozen>, Vec<bool>) {
    let (flat, Generic { values, is_pinned }) = (&subject.flat, Generic::of(&subject.flat));
    let Ok(general) = subject.frozen_with(&values) else {
        let message = "the model has equations only for these very values of its parameters, so they stand as numbers";
        remarks.push(Diagnostic::note(message).help("where two values must agree, use one parameter for both"));
        return (None, vec![true; values.len()]);
    };
    let pinned = flat.params.iter().zip(&is_pinned).filter(|&(param, &is_pinned)| is_pinned && !param.structural);
    let pinned = quoted_list(pinned.map(|(param, _)| flat.names.path(param.name)));
    if !pinned.is_empty() {
        remarks.push(Diagnostic::note(format!("a condition depends on {pinned}, so the present values stand there")));
    }
    let [usual, now] = [&general, present].map(|frozen| frozen.states.len());
    if usual != now {
        let message =
            format!("the formulas are of order {usual}, but with the parameters' present values the order is {now}");
        remarks.push(Diagnostic::note(message).help("`--numeric` shows the equations for those values"));
    }
    (Some(general), is_pinned)
}

impl Reading<'_> {
    pub fn note(&self, remark: Diagnostic) {
        self.remarks.borrow_mut().push(remark);
    }

    /// The paths of some unknowns, for a message.
    pub fn listed(&self, unknowns: &[VarId]) -> String {
        quoted_list(unknowns.iter().map(|&unknown| self.frozen.dae.path(self.flat, unknown)))
    }

    /// Whether the user counts an unknown among the states, should it be one.
    pub fn is_counted(&self, state: VarId) -> bool {
        self.frozen.dae.is_counted(self.flat, state)
    }

    /// Refuses a mode in which switches may be sliding, so that they have no position.
    pub fn require_positions(&self) -> Result<(), Obstacle> {
        if self.frozen.slides && !self.flat.switches.is_empty() { Err(self.sliding()) } else { Ok(()) }
    }

    pub fn sliding(&self) -> Obstacle {
        let place = self.subject.place();
        let error =
            Diagnostic::error(format!("the model slides along a threshold {place}, between two sets of equations"));
        Obstacle::NoFormula(
            error.help("choose a side with `--mode` or `--at TIME`, or use `linearize` for the mixture"),
        )
    }
}

/// Refuses a view that relates outputs to inputs, if there are none of either.
pub(super) fn require_ports(subject: &Subject, what: &str) -> Result<(), Refusal> {
    let (missing, help) = match (subject.inputs.is_empty(), subject.outputs.is_empty()) {
        (false, false) => return Ok(()),
        (true, true) => (
            "no inputs and no outputs",
            "choose them with `--from SOURCE --to PATH`, or declare them with `input u` and `output y = …`",
        ),
        (true, false) => ("no inputs", "choose a source with `--from SOURCE`, or declare one with `input u`"),
        (false, true) => ("no outputs", "choose a variable with `--to PATH`, or declare one with `output y = …`"),
    };
    Err(Diagnostic::error(format!("the model has {missing}, so it has no {what}")).help(help).into())
}
