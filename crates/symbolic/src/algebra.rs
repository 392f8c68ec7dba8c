//! Owns the symbols and the polynomials that formulas are made of, each under one id.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use halfarrow_document::Math;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::gcd::Images;
use crate::identities::Partner;
use crate::polynomial::Polynomial;
use crate::work::Work;
use crate::{Fault, Function, Ratio, Sum};

/// A symbol, a bracket, a function's value or a polynomial in these. What varies sorts after what does not, then
/// polynomials after the others, then the newer after the older.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Factor(pub(crate) u32);

impl Factor {
    const VARIES: u32 = 1 << 31;
    const POLYNOMIAL: u32 = 1 << 30;

    pub fn varies(self) -> bool {
        self.0 & Self::VARIES != 0
    }

    pub(crate) fn is_polynomial(self) -> bool {
        self.0 & Self::POLYNOMIAL != 0
    }

    /// Higher than that of anything that it is made of.
    pub(crate) fn index(self) -> usize {
        (self.0 & (Self::POLYNOMIAL - 1)) as usize
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) enum Content {
    /// An index into the names.
    Symbol(usize),
    Bracket(Sum),
    /// Each argument is a bracket.
    Call(Function, Vec<Factor>),
    /// It has several terms and no content, and its first term is positive.
    Polynomial(Polynomial),
}

pub(crate) struct Entry {
    pub content: Rc<Content>,
    /// At the parameters' present values, or NaN if it varies.
    pub value: f64,
    pub images: OnceCell<Option<Images>>,
    /// A bracket's sum over one denominator.
    pub opened: OnceCell<Ratio>,
}

/// After a [`Fault`] every operation returns at once, with a result that means nothing. So ask for
/// [`fault`](Self::fault) before trusting any.
pub struct Algebra {
    pub(crate) work: Work,
    entries: RefCell<Vec<Rc<Entry>>>,
    ids: RefCell<FxHashMap<Rc<Content>, Factor>>,
    pub(crate) names: RefCell<Vec<Math>>,
    /// What the user calls some of the sums.
    pub(crate) labels: RefCell<FxHashMap<Factor, String>>,
    /// For two polynomials that share a divisor: it, and what is left of each.
    pub(crate) divisors: RefCell<FxHashMap<[Factor; 2], Option<[Ratio; 3]>>>,
    pub(crate) partners: RefCell<FxHashMap<Factor, Partner>>,
    pub(crate) pi: Option<Factor>,
}

impl Algebra {
    /// A unit of the budget takes some tenths of a microsecond.
    pub fn new(budget: usize) -> Self {
        let (entries, ids, names, labels, divisors, partners) = Default::default();
        Self { work: Work::new(budget), entries, ids, names, labels, divisors, partners, pi: None }
    }

    /// Makes it recognise the multiples of π among numbers, and leave sines and cosines of numbers as they are.
    #[must_use]
    pub fn with_pi(mut self) -> Self {
        self.pi = Some(self.constant(Math::name("pi"), std::f64::consts::PI));
        self
    }

    pub fn fault(&self) -> Option<Fault> {
        self.work.fault()
    }

    /// Counts the caller's own work, and says whether it may go on.
    pub fn spend(&self, units: usize) -> bool {
        self.work.spend(units)
    }

    /// A new symbol for a parameter, with its present value. Symbols are printed in the order in which they are made.
    pub fn constant(&self, name: Math, value: f64) -> Factor {
        self.symbol(name, false, value)
    }

    /// A new symbol by which sums are collected.
    pub fn variable(&self, name: Math) -> Factor {
        self.symbol(name, true, f64::NAN)
    }

    fn symbol(&self, name: Math, varies: bool, value: f64) -> Factor {
        let index = self.names.borrow().len();
        self.names.borrow_mut().push(name);
        self.add_entry(Rc::new(Content::Symbol(index)), varies, value)
    }

    /// Gives the name under which a sum is shown, should it be worth showing on its own. The first name stays.
    pub fn label(&self, sum: &Sum, name: impl FnOnce() -> String) {
        self.labels.borrow_mut().entry(self.enclosed(sum)).or_insert_with(name);
    }

    pub(crate) fn entry(&self, factor: Factor) -> Rc<Entry> {
        self.entries.borrow()[factor.index()].clone()
    }

    pub(crate) fn content(&self, factor: Factor) -> Rc<Content> {
        self.entries.borrow()[factor.index()].content.clone()
    }

    pub(crate) fn existing(&self, content: &Content) -> Option<Factor> {
        self.ids.borrow().get(content).copied()
    }

    pub(crate) fn intern(&self, content: Content) -> Factor {
        if let Some(factor) = self.existing(&content) {
            return factor;
        }
        let parts = content.parts();
        self.spend(2 + parts.len() / 4);
        let varies = parts.iter().any(|part| part.varies());
        let value = match &content {
            _ if varies => f64::NAN,
            Content::Symbol(_) => f64::NAN,
            Content::Bracket(sum) => self.value(sum),
            Content::Call(function, arguments) => {
                function.apply(&arguments.iter().map(|&argument| self.entry(argument).value).collect::<Vec<_>>())
            }
            Content::Polynomial(polynomial) => self.value(&Sum { terms: Ratio::terms_of(polynomial) }),
        };
        let content = Rc::new(content);
        let factor = self.add_entry(content.clone(), varies, value);
        self.ids.borrow_mut().insert(content, factor);
        factor
    }

    fn add_entry(&self, content: Rc<Content>, varies: bool, value: f64) -> Factor {
        let mut entries = self.entries.borrow_mut();
        let kind = if matches!(*content, Content::Polynomial(_)) { Factor::POLYNOMIAL } else { 0 };
        entries.push(Rc::new(Entry { content, value, images: OnceCell::new(), opened: OnceCell::new() }));
        Factor((entries.len() - 1) as u32 | kind | if varies { Factor::VARIES } else { 0 })
    }

    /// At the parameters' present values. It is NaN if the sum varies.
    pub fn value(&self, sum: &Sum) -> f64 {
        let entries = self.entries.borrow();
        let power = |&(factor, exponent): &(Factor, i32)| entries[factor.index()].value.powi(exponent);
        sum.terms.iter().map(|term| term.scale_as_float() * term.factors.iter().map(power).product::<f64>()).sum()
    }

    /// Everything that varies in these factors, however deep inside.
    pub(crate) fn inside(&self, factors: impl IntoIterator<Item = Factor>) -> FxHashSet<Factor> {
        let (mut pending, mut found): (Vec<_>, _) = (factors.into_iter().collect(), FxHashSet::default());
        while let Some(factor) = pending.pop() {
            if factor.varies() && found.insert(factor) && self.spend(1) {
                pending.extend(self.content(factor).parts());
            }
        }
        found
    }

    /// The variables in a sum, however deep inside, in order.
    pub fn variables_in(&self, sum: &Sum) -> Vec<Factor> {
        let mut variables: Vec<Factor> =
            self.inside(sum.factors()).into_iter().filter(|&it| self.is_symbol(it)).collect();
        variables.sort_unstable();
        variables
    }

    /// Whether it holds any constant besides plain numbers, however deep inside.
    pub fn has_constants(&self, ratio: &Ratio) -> bool {
        let holds_one = |factor: Factor| self.content(factor).parts().into_iter().any(|part| !part.varies());
        ratio.factors().any(|factor| !factor.varies()) || self.inside(ratio.factors()).into_iter().any(holds_one)
    }

    pub fn is_symbol(&self, factor: Factor) -> bool {
        matches!(*self.content(factor), Content::Symbol(_))
    }

    /// Whether a variable occurs in a factor.
    pub(crate) fn holds(&self, factor: Factor, variable: Factor) -> bool {
        factor.index() >= variable.index() && self.inside([factor]).contains(&variable)
    }
}

impl Content {
    /// With repeats.
    pub fn parts(&self) -> Vec<Factor> {
        match self {
            Self::Symbol(_) => Vec::new(),
            Self::Bracket(sum) => sum.factors().collect(),
            Self::Call(_, arguments) => arguments.clone(),
            Self::Polynomial(polynomial) => polynomial.symbols().collect(),
        }
    }
}
