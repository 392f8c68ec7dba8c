//! Reduces the index: differentiates the constraints among states until the highest derivatives can be solved for.
//!
//! Method: Pantelides's algorithm, on counts alone as in Pryce's formulation. Only then are rows differentiated.

use halfarrow_expr::{Memo, VarId};
use halfarrow_model::Flat;
use halfarrow_syntax::Diagnostic;

use crate::describe::Culprits;
use crate::determinacy::determine;
use crate::incidence::Lists;
use crate::matching::{Matching, Search};
use crate::system::{RowId, System};

/// Physical models need two. Each one more can double the size of a nonlinear equation.
const MOST_DIFFERENTIATIONS: u8 = 20;

pub(crate) struct Reduction {
    /// For each original row, how often it is differentiated.
    pub times: Vec<u8>,
    /// For each unknown that is not a derivative, the order of its highest derivative.
    pub orders: Vec<u8>,
    /// The unknowns whose derivatives the model itself uses. These carry its past across an instant.
    pub differential: Vec<VarId>,
    /// Pairs each original row, in its highest derivative, with an unknown, in its highest.
    pub matching: Matching,
    /// Each row that is differentiated, and its first derivative. The higher ones follow that.
    pub constraints: Vec<(RowId, RowId)>,
}

impl Reduction {
    /// How many derivatives short of its highest `var` is, in the highest derivative of an original row.
    pub fn slack(&self, system: &System, row: u32, var: VarId) -> u8 {
        let (base, order) = system.base(var);
        self.orders[base.index()] - self.times[row as usize] - order
    }

    /// Whether a row is differentiated, or is itself a derivative.
    pub fn is_constraint(&self, row: u32) -> bool {
        self.times.get(row as usize).is_none_or(|&times| times > 0)
    }

    /// The unknown that each row and each derivative of a row naturally determines.
    pub fn pairs<'a>(&'a self, system: &'a System) -> impl Iterator<Item = (RowId, VarId)> + 'a {
        let pair = move |original: RowId, derivative: u8| {
            let base = VarId(self.matching.column(original.0).expect("every row is paired"));
            system.raised(base, self.orders[base.index()] - self.times[original.index()] + derivative)
        };
        let originals = (0..self.times.len()).map(RowId::new).map(move |row| (row, pair(row, 0)));
        originals.chain(self.constraints.iter().flat_map(move |&(row, first)| {
            (0..self.times[row.index()]).map(move |k| (RowId(first.0 + u32::from(k)), pair(row, k + 1)))
        }))
    }

    /// For each original row, the unknowns that have their highest derivative in its highest.
    pub fn leading(&self, system: &System) -> Lists {
        Lists::of_rows(system, |row, var| {
            ((row as usize) < self.times.len() && self.slack(system, row, var) == 0).then(|| system.base(var).0.0)
        })
    }

    fn undifferentiated(system: &System) -> Self {
        let mut orders = vec![0; system.unknowns.len()];
        let mut scratch = Memo::default();
        for row in system.row_ids() {
            let mut occurs = |var| {
                if let (base, order @ 1..) = system.base(var) {
                    orders[base.index()] = order;
                }
            };
            system.plain_unknowns(row).for_each(|(var, _)| occurs(var));
            system.hidden_unknowns(row, &mut scratch, occurs);
        }
        let mut reduction = Self {
            times: vec![0; system.row_count()],
            differential: system.unknown_ids().filter(|var| orders[var.index()] > 0).collect(),
            matching: Matching::empty(system.row_count(), orders.len()),
            orders,
            constraints: Vec::new(),
        };
        let leading = reduction.leading(system);
        reduction.matching.maximise(&leading);
        reduction
    }

    fn is_complete(&self, system: &System) -> bool {
        let bases = system.unknown_ids().filter(|&var| system.base(var).1 == 0).count();
        bases == system.row_count() && self.matching.free_rows().is_empty()
    }
}

/// Adds to `notes` what had to be given a value, of which there may be up to `redundant`.
pub(crate) fn reduce(
    flat: &Flat,
    system: &mut System,
    redundant: usize,
    notes: &mut Vec<Diagnostic>,
) -> Result<Reduction, Vec<Diagnostic>> {
    let mut reduction = Reduction::undifferentiated(system);
    if reduction.is_complete(system) {
        return Ok(reduction);
    }
    if let Some(note) = determine(flat, system, reduction.matching.clone(), redundant)? {
        notes.push(note);
        reduction = Reduction::undifferentiated(system);
        determine(flat, system, reduction.matching.clone(), 0)?;
    }

    let occurrences = Lists::of_rows(system, |_, var| Some(var.0));
    let mut matching = std::mem::take(&mut reduction.matching);
    let mut search = Search::new(system.unknowns.len());
    for start in matching.free_rows() {
        while !search.augment(&mut matching, start, |row| {
            let (reduction, system) = (&reduction, &*system);
            let vars = occurrences.of(row as usize).iter().map(|&var| VarId(var));
            vars.filter(move |&var| reduction.slack(system, row, var) == 0).map(move |var| system.base(var).0.0)
        }) {
            if search.rows.iter().any(|&row| reduction.times[row as usize] == MOST_DIFFERENTIATIONS) {
                return Err(vec![too_high(flat, system, &search.rows)]);
            }
            search.rows.iter().for_each(|&row| reduction.times[row as usize] += 1);
            search.columns.iter().for_each(|&var| reduction.orders[var as usize] += 1);
        }
    }
    reduction.matching = matching;

    for (var, &order) in system.unknown_ids().zip(&reduction.orders) {
        (0..order).fold(var, |var, _| system.make_rate(var));
    }
    let mut rates = Memo::default();
    for (row, &times) in system.row_ids().zip(&reduction.times).filter(|&(_, &times)| times > 0) {
        reduction.constraints.push((row, RowId::new(system.row_count())));
        (0..times).fold(row, |row, _| system.differentiate(row, &mut rates));
    }
    Ok(reduction)
}

fn too_high(flat: &Flat, system: &System, rows: &[u32]) -> Diagnostic {
    let culprits = Culprits::new(flat, rows.iter().map(|&row| system.origin(RowId(row))));
    let names = culprits.listed(flat);
    let message = format!("{names} would have to be differentiated past the limit of {MOST_DIFFERENTIATIONS} times");
    culprits
        .mark(Diagnostic::error(message), "part of the constraint")
        .help("prescribe a variable that is fewer integrations away from the unknown input")
}
