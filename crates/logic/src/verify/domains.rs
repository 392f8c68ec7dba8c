//! Finds the values of each discrete that are worth telling apart.
//!
//! Actions are applied to the values found so far, whatever their conditions, until no new one turns up. A counter
//! would go on for ever, so it is followed only as far as the thresholds that it is compared with.

use std::collections::BTreeMap;

use halfarrow_expr::HeldId;
use halfarrow_model::Flat;
use rustc_hash::{FxHashMap, FxHashSet};

use super::TooLarge;
use super::machine::Machine;
use super::terms::{Number, Symbol, SymbolId, Term};

/// The most combinations of values to try, for one term and in all.
const MOST_COMBINATIONS: [usize; 2] = [5_000, 5_000_000];

pub type Domains = BTreeMap<HeldId, Domain>;

#[derive(Clone, Debug, PartialEq)]
pub struct Domain {
    pub points: Vec<f64>,
    /// Whether it may have other values. Those share the place after the points, and atoms describe them.
    pub is_open: bool,
}

impl Domain {
    pub const UNKNOWN: Self = Self { points: Vec::new(), is_open: true };

    pub fn digits(&self) -> u32 {
        (self.points.len() + usize::from(self.is_open)).next_power_of_two().ilog2()
    }

    pub fn place(&self, value: &Term) -> Option<usize> {
        let point = self.points.iter().position(|&point| Some(point) == value.constant());
        point.or(self.is_open.then_some(self.points.len()))
    }
}

pub fn start(flat: &Flat, held: HeldId) -> f64 {
    flat.exprs.constant(flat.relations[held.index()].argument).unwrap_or(f64::NAN)
}

/// In `rough` every domain is unknown. None gets more than `most` points.
pub fn discover(rough: &Machine, most: usize) -> Result<Domains, TooLarge> {
    let (flat, ranges) = (rough.encoder.flat, ranges(rough));
    let begin = |&held| (held, Domain { points: vec![start(flat, held)], is_open: false });
    let mut domains: Domains = rough.encoder.domains.keys().map(begin).collect();
    let (mut has_grown, mut work) = (true, 0);
    while std::mem::take(&mut has_grown) {
        for (symbol, writes) in &rough.writes {
            let Some(held) = discrete(rough, *symbol) else { continue };
            let [low, high] = ranges.get(symbol).copied().unwrap_or([f64::MIN, f64::MAX]);
            for (term, _) in writes {
                let (values, is_complete) = values(rough, term, &domains);
                work += 1 + values.len();
                let domain = domains.get_mut(&held).expect("every discrete has a domain");
                let before = (domain.points.len(), domain.is_open);
                domain.is_open |= !is_complete;
                for value in values {
                    match domain.points.contains(&value) {
                        true => {}
                        false if domain.points.len() < most && (low..=high).contains(&value) => {
                            domain.points.push(value)
                        }
                        false => domain.is_open = true,
                    }
                }
                has_grown |= before != (domain.points.len(), domain.is_open);
            }
            if work > MOST_COMBINATIONS[1] {
                return Err(TooLarge);
            }
        }
    }
    Ok(domains)
}

fn discrete(rough: &Machine, symbol: SymbolId) -> Option<HeldId> {
    let Symbol::Memory(held) = rough.encoder.symbols[symbol].symbol else { return None };
    rough.encoder.domains.contains_key(&held).then_some(held)
}

/// What a term comes to at the points of its symbols, and whether it can certainly be nothing else.
fn values(rough: &Machine, term: &Term, domains: &Domains) -> (Vec<f64>, bool) {
    let symbols = &rough.encoder.symbols;
    let leaves = symbols.leaves(term);
    let sources: Option<Vec<&Domain>> = leaves.iter().map(|&leaf| domains.get(&discrete(rough, leaf)?)).collect();
    let Some(sources) = sources else { return (Vec::new(), false) };
    let count = sources.iter().fold(1_usize, |count, domain| count.saturating_mul(domain.points.len()));
    let value = |combination: usize| {
        symbols.evaluate(term, &|leaf| {
            let place = leaves.partition_point(|&other| other < leaf);
            let stride: usize = sources[..place].iter().map(|domain| domain.points.len()).product();
            sources[place].points[combination / stride % sources[place].points.len()]
        })
    };
    // Arithmetic here may round otherwise than a run does.
    let is_complete = match sources[..] {
        [] => true,
        [source] => !source.is_open && *term == Term::of(leaves[0]),
        _ => false,
    };
    (if count <= MOST_COMBINATIONS[0] { (0..count).map(value).collect() } else { Vec::new() }, is_complete)
}

/// For each discrete that is only compared with constants and counts by itself, the range of those constants.
fn ranges(rough: &Machine) -> FxHashMap<SymbolId, [f64; 2]> {
    let symbols = &rough.encoder.symbols;
    let (mut marks, mut entangled) = (Vec::new(), FxHashSet::default());
    for quantity in &rough.encoder.quantities {
        match quantity.term.parts[..] {
            [(symbol, Number(1.0))] if discrete(rough, symbol).is_some() => {
                marks.extend(quantity.atoms.iter().map(|atom| (symbol, atom.threshold)));
            }
            _ => entangled.extend(symbols.leaves(&quantity.term)),
        }
    }
    for (&symbol, writes) in &rough.writes {
        marks.extend(discrete(rough, symbol).map(|held| (symbol, start(rough.encoder.flat, held))));
        for (term, _) in writes {
            marks.extend(term.constant().map(|value| (symbol, value)));
            let leaves = symbols.leaves(term);
            if leaves.iter().any(|&leaf| leaf != symbol) {
                entangled.extend(leaves.into_iter().chain([symbol]));
            }
        }
    }
    let mut ranges = FxHashMap::default();
    for (symbol, mark) in marks.into_iter().filter(|(symbol, mark)| mark.is_finite() && !entangled.contains(symbol)) {
        let [low, high] = ranges.entry(symbol).or_insert([mark; 2]);
        (*low, *high) = (mark.min(*low), mark.max(*high));
    }
    ranges
}
