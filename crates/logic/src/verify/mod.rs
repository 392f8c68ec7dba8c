//! Checks the charts against every behaviour of the plant.
//!
//! One firing round becomes a Boolean machine (`encode`, `machine`, `updates`), whose reachable states are found with
//! decision diagrams (`system`, `explore`). The machine may do more than the model, never less, so what holds of it
//! holds of the model. A failure is reported only once a run with real times and values has shown it (`runs`).

mod bits;
mod checker;
mod domains;
mod encode;
mod explain;
mod explore;
mod liveness;
mod machine;
mod order;
mod runs;
mod safety;
mod sets;
mod system;
mod terms;
mod updates;

use halfarrow_expr::VarId;
use halfarrow_model::{Claim, Flat};
use halfarrow_syntax::Span;

use checker::{Checker, TOO_LARGE};
use domains::{Domains, discover};
use explore::Space;
use machine::Machine;
use system::{Signs, System};

/// Steps of the decision diagrams, for the search and again for the checks. Each takes a few seconds.
const ALLOWANCE: usize = 150_000_000;
/// How many values of a discrete are told apart: at first, if that is too much, and if it is too little.
const MOST_POINTS: [usize; 3] = [16, 2, 256];

/// The bound on the work was reached.
#[derive(Clone, Copy, Debug)]
struct TooLarge;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Property {
    Reachability,
    Deadlock,
    Settling,
    Branches,
    Writes,
    Postcondition,
    Invariant,
    Assumptions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Holds,
    Fails,
    Unknown,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub property: Property,
    pub verdict: Verdict,
    /// What goes wrong if it fails, and else what was checked.
    pub message: String,
    /// The paths of the steps, charts or variables that it is about.
    pub subjects: Vec<String>,
    pub span: Span,
    /// Why the verdict is unknown, or what else to know of it.
    pub reason: Option<String>,
    pub depends_on_plant: bool,
    pub trace: Vec<Moment>,
}

/// A line of a trace.
#[derive(Clone, Debug, Default)]
pub struct Moment {
    pub time: f64,
    /// What the plant must do for the trace to go on.
    pub plant: Vec<String>,
    /// The transitions and `when`s that fire together.
    pub fired: Vec<String>,
    /// The steps that are active afterwards.
    pub active: Vec<String>,
}

impl Finding {
    fn holds(property: Property) -> Self {
        let message = match property {
            Property::Reachability => "every step can be reached",
            Property::Deadlock => "no chart can get stuck",
            Property::Settling => "the charts always settle",
            Property::Branches => "branches are exclusive",
            Property::Writes => "no writes conflict",
            Property::Assumptions => "the plant can always keep its promises",
            Property::Postcondition | Property::Invariant => "",
        };
        Self {
            property,
            verdict: Verdict::Holds,
            message: message.into(),
            subjects: Vec::new(),
            span: Span::NONE,
            reason: None,
            depends_on_plant: false,
            trace: Vec::new(),
        }
    }

    fn claim(flat: &Flat, property: Property, claim: &Claim) -> Self {
        let kind = if property == Property::Invariant { "invariant" } else { "postcondition" };
        let owner = Some(flat.names.path(claim.owner)).filter(|path| !path.is_empty());
        let message = crate::errors::claim_text(flat, kind, claim);
        Self { message, subjects: Vec::from_iter(owner), span: claim.span, ..Self::holds(property) }
    }

    fn unknown(self, reason: &str) -> Self {
        Self { verdict: Verdict::Unknown, reason: Some(reason.into()), ..self }
    }
}

/// `free` are the variables whose equations are left out, so that the plant may give them any value.
///
/// The work is bounded, and the result is the same on every machine. A model without charts has no findings.
pub fn verify(flat: &Flat, free: &[VarId]) -> Vec<Finding> {
    if flat.charts.charts.is_empty() {
        return Vec::new();
    }
    let Ok(rough) = Machine::new(flat, free, Domains::new()) else { return Checker::findings(flat, None) };
    let run = |domains: &Option<Domains>| {
        let findings = domains.clone().and_then(|domains| attempt(flat, free, domains).ok());
        findings.unwrap_or_else(|| Checker::findings(flat, None))
    };
    let doubts = |findings: &[Finding]| {
        let count = |is_counted: fn(&&Finding) -> bool| findings.iter().filter(is_counted).count();
        [count(|finding| finding.verdict == Verdict::Unknown), count(|finding| finding.reason.is_some())]
    };
    let [usual, coarse, fine] = MOST_POINTS;
    let domains = discover(&rough, usual).ok();
    let first = run(&domains);
    if doubts(&first) == [0, 0] {
        return first;
    }
    let is_too_large = first.iter().any(|finding| finding.reason.as_deref() == Some(TOO_LARGE));
    let others = discover(&rough, if is_too_large { coarse } else { fine }).ok();
    if others == domains {
        return first;
    }
    std::cmp::min_by_key(first, run(&others), |findings| doubts(findings))
}

fn attempt(flat: &Flat, free: &[VarId], domains: Domains) -> Result<Vec<Finding>, TooLarge> {
    let mut machine = Machine::new(flat, free, domains)?;
    let signs = Signs::new(&mut machine);
    let system = System::new(machine, signs, ALLOWANCE)?;
    let space = Space::new(&system, ALLOWANCE)?;
    Ok(Checker::findings(flat, Some(&Checker::new(&space)?)))
}
