//! Gives each thing that varies one symbol, in the user's name if it has one, and else in a name that the user has not.

use std::cell::{OnceCell, RefCell};

use halfarrow_document::Math;
use halfarrow_equations::Standing;
use halfarrow_expr::{HeldId, VarId};
use halfarrow_model::Flat;
use halfarrow_simulate::Frozen;
use halfarrow_symbolic::{Algebra, Factor};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Subject;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Thing {
    Unknown(VarId),
    Input {
        index: usize,
        order: u8,
    },
    /// What comes out of one of the mode's delays.
    Delayed {
        index: usize,
        order: u8,
    },
    /// What goes into one.
    Undelayed(VarId),
    /// A discrete, a step, or anything else that only events change.
    Memory(HeldId),
    Time,
}

pub(super) struct Symbols<'a> {
    subject: &'a Subject<'a>,
    frozen: &'a Frozen,
    algebra: &'a Algebra,
    factors: RefCell<FxHashMap<Thing, Factor>>,
    things: RefCell<FxHashMap<Factor, Thing>>,
    /// The first part of each path that ends in digits, without those. It is in lower case, since some readers ignore case.
    taken: OnceCell<FxHashSet<String>>,
    /// The last number that each stem was given.
    counts: RefCell<FxHashMap<&'static str, usize>>,
    /// The names that we have made up, each with what it stands for.
    invented: RefCell<FxHashMap<Thing, [String; 2]>>,
}

pub(super) fn rate_of(name: Math) -> Math {
    Math::Call("der".into(), vec![name])
}

/// A letter of our own, changed if a parameter has it.
pub(super) fn stand_in(flat: &Flat, letter: &str) -> String {
    let mut name = letter.to_owned();
    while flat.params.iter().any(|param| flat.names.path(param.name) == name) {
        name.push('_');
    }
    name
}

fn taken(flat: &Flat) -> FxHashSet<String> {
    let names = (flat.params.iter().map(|it| it.name))
        .chain(flat.nodes.iter().map(|it| it.name))
        .chain(flat.variables.iter().map(|it| it.name))
        .chain(flat.relations.iter().map(|it| it.owner));
    let stem = |name| {
        let first = flat.names.path(name).split(['.', '[']).next()?.to_lowercase();
        let stem = first.trim_end_matches(|letter: char| letter.is_ascii_digit());
        (stem.len() < first.len()).then(|| stem.to_owned())
    };
    names.filter_map(stem).collect()
}

impl<'a> Symbols<'a> {
    pub fn new(subject: &'a Subject<'a>, frozen: &'a Frozen, algebra: &'a Algebra) -> Self {
        let (factors, things, taken, counts, invented) = Default::default();
        let symbols = Self { subject, frozen, algebra, factors, things, taken, counts, invented };
        // Terms are written in this order.
        let inputs = (0..subject.inputs.len()).map(|index| Thing::Input { index, order: 0 });
        for thing in inputs.chain(frozen.states.iter().map(|&state| Thing::Unknown(state))) {
            symbols.of(thing);
        }
        symbols
    }

    pub fn of(&self, thing: Thing) -> Factor {
        if let Some(factor) = self.existing(thing) {
            return factor;
        }
        let factor = self.algebra.variable(self.name(thing));
        self.factors.borrow_mut().insert(thing, factor);
        self.things.borrow_mut().insert(factor, thing);
        factor
    }

    pub fn existing(&self, thing: Thing) -> Option<Factor> {
        self.factors.borrow().get(&thing).copied()
    }

    pub fn thing(&self, factor: Factor) -> Option<Thing> {
        self.things.borrow().get(&factor).copied()
    }

    pub fn name(&self, thing: Thing) -> Math {
        let (flat, dae) = (&self.subject.flat, &self.frozen.dae);
        let raised = |name: Math, order: u8| (0..order).fold(name, |name, _| rate_of(name));
        match thing {
            Thing::Unknown(unknown) | Thing::Undelayed(unknown) => match dae.standing(flat, unknown) {
                Standing::Junction | Standing::Named => Math::Name(dae.path(flat, unknown)),
                Standing::Rate(of) => rate_of(self.name(Thing::Unknown(of))),
                standing => {
                    let stem = if standing == Standing::Integral { "x" } else { "z" };
                    let path = dae.path(flat, unknown);
                    let meaning = || match path.split_once(" in ") {
                        Some((what, "the main model")) => format!("the {what} in the main model"),
                        Some((what, owner)) => format!("the {what} in `{owner}`"),
                        None => format!("an unknown behind `{path}`"),
                    };
                    self.invent(Thing::Unknown(unknown), stem, meaning)
                }
            },
            Thing::Input { index, order } => raised(Math::name(&self.subject.inputs[index].path), order),
            Thing::Delayed { order, .. } => raised(Math::name("delay"), order),
            Thing::Time => Math::Name(stand_in(flat, "time")),
            Thing::Memory(held) => {
                let owner = flat.names.path(flat.relations[held.index()].owner);
                if flat.charts.steps.iter().any(|step| step.since == held) {
                    self.invent(thing, "t", || format!("the time at which `{owner}` was entered"))
                } else if flat.charts.edges.iter().any(|edge| edge.last == held) {
                    self.invent(thing, "z", || "the value before the instant of the condition of an edge".to_owned())
                } else {
                    Math::Name(owner)
                }
            }
        }
    }

    fn invent(&self, thing: Thing, stem: &'static str, meaning: impl FnOnce() -> String) -> Math {
        Math::name(&self.invented.borrow_mut().entry(thing).or_insert_with(|| [self.fresh(stem), meaning()])[0])
    }

    /// The stem with a number. The user has no name of that form.
    pub fn fresh(&self, stem: &'static str) -> String {
        let (taken, mut counts) = (self.taken.get_or_init(|| taken(&self.subject.flat)), self.counts.borrow_mut());
        let (count, mut free) = (counts.entry(stem).or_default(), stem.to_owned());
        while taken.contains(&free) {
            free.push_str(stem);
        }
        *count += 1;
        format!("{free}{count}")
    }

    /// Each name that was made up for a variable, and what it stands for.
    pub fn invented(&self) -> Vec<[String; 2]> {
        let mut names: Vec<_> = self.invented.borrow().values().cloned().collect();
        names.sort_by(|[a, _], [b, _]| (a.len(), a).cmp(&(b.len(), b)));
        names
    }
}
