//! Real values as linear combinations of symbols, so that comparisons of the same thing are recognised.

use std::hash::{Hash, Hasher};

use halfarrow_expr::{Binary, HeldId, TableId, Unary, VarId, typed_id};
use halfarrow_model::Flat;
use rustc_hash::FxHashMap;

use crate::short;

/// A larger formula is neither evaluated nor printed.
const MOST_OPERATIONS: usize = 100;

typed_id!(
    /// An index into [`Symbols`].
    SymbolId
);

impl SymbolId {
    /// The first, so it leads any term that has it.
    pub const TIME: Self = Self(0);
}

/// A number that can be a key.
#[derive(Clone, Copy, Debug, Default)]
pub struct Number(pub f64);

impl Number {
    fn key(self) -> u64 {
        // Adding zero gives both zeros one spelling.
        (self.0 + 0.0).to_bits().rotate_left(20)
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Number {}

impl Hash for Number {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Term {
    /// Sorted, and without zeros.
    pub parts: Vec<(SymbolId, Number)>,
    pub offset: Number,
}

impl Term {
    pub fn number(value: f64) -> Self {
        Self { parts: Vec::new(), offset: Number(value) }
    }

    pub fn of(symbol: SymbolId) -> Self {
        Self { parts: vec![(symbol, Number(1.0))], offset: Number(0.0) }
    }

    pub fn constant(&self) -> Option<f64> {
        self.parts.is_empty().then_some(self.offset.0)
    }

    /// Applies a linear function.
    pub fn map(&self, function: impl Fn(f64) -> f64) -> Self {
        let parts = self.parts.iter().map(|&(symbol, factor)| (symbol, Number(function(factor.0))));
        Self { parts: parts.filter(|(_, factor)| factor.0 != 0.0).collect(), offset: Number(function(self.offset.0)) }
    }

    pub fn plus(&self, other: &Self, scale: f64) -> Self {
        let mut parts = [&self.parts[..], &other.map(|factor| factor * scale).parts].concat();
        parts.sort_by_key(|&(symbol, _)| symbol);
        let sums = parts.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].0, Number(same.iter().map(|p| p.1.0).sum())));
        let parts = sums.filter(|(_, factor)| factor.0 != 0.0).collect();
        Self { parts, offset: Number(self.offset.0 + other.offset.0 * scale) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    Time,
    Var(VarId),
    /// A held value that the plant decides.
    Settled(HeldId),
    /// A discrete, or the time at which a step began.
    Memory(HeldId),
    Unary(Unary, Term),
    Binary(Binary, Term, Term),
    Lookup(TableId, u8, Term),
}

pub struct Entry {
    pub symbol: Symbol,
    /// The symbols without operands that it is made of.
    pub leaves: Vec<SymbolId>,
    /// Whether it may take any value at any time. So may a function of time that is not linear.
    pub is_plant: bool,
    operations: usize,
}

pub struct Symbols {
    entries: Vec<Entry>,
    known: FxHashMap<Symbol, SymbolId>,
}

impl Default for Symbols {
    fn default() -> Self {
        let mut symbols = Self { entries: Vec::new(), known: FxHashMap::default() };
        symbols.intern(Symbol::Time);
        symbols
    }
}

impl std::ops::Index<SymbolId> for Symbols {
    type Output = Entry;

    fn index(&self, id: SymbolId) -> &Entry {
        &self.entries[id.index()]
    }
}

impl Symbols {
    pub fn count(&self) -> usize {
        self.entries.len()
    }

    pub fn intern(&mut self, symbol: Symbol) -> SymbolId {
        if let Some(&id) = self.known.get(&symbol) {
            return id;
        }
        let id = SymbolId::new(self.entries.len());
        let parts = match &symbol {
            Symbol::Unary(_, a) | Symbol::Lookup(_, _, a) => a.parts.clone(),
            Symbol::Binary(_, a, b) => [&a.parts[..], &b.parts].concat(),
            _ => Vec::new(),
        };
        let operands = || parts.iter().map(|&(operand, _)| &self[operand]);
        let is_plant = matches!(symbol, Symbol::Var(_) | Symbol::Settled(_) | Symbol::Lookup(..))
            || operands().any(|operand| operand.is_plant || operand.symbol == Symbol::Time);
        let operations = operands().fold(1, |count, operand| operand.operations.saturating_add(count));
        let leaves = if parts.is_empty() { vec![id] } else { self.leaves(&Term { parts, offset: Number(0.0) }) };
        self.known.insert(symbol.clone(), id);
        self.entries.push(Entry { symbol, leaves, is_plant, operations });
        id
    }

    pub fn leaves(&self, term: &Term) -> Vec<SymbolId> {
        let mut leaves: Vec<_> = term.parts.iter().flat_map(|&(symbol, _)| &self[symbol].leaves).copied().collect();
        leaves.sort_unstable();
        leaves.dedup();
        leaves
    }

    pub fn unary(&mut self, op: Unary, a: &Term) -> Term {
        match (op, a.constant()) {
            (_, Some(value)) => Term::number(op.apply(value)),
            (Unary::Neg, _) => a.map(|factor| -factor),
            _ => Term::of(self.intern(Symbol::Unary(op, a.clone()))),
        }
    }

    pub fn binary(&mut self, op: Binary, a: &Term, b: &Term) -> Term {
        match (op, a.constant(), b.constant()) {
            (_, Some(a), Some(b)) => Term::number(op.apply(a, b)),
            (Binary::Add, ..) => a.plus(b, 1.0),
            (Binary::Sub, ..) => a.plus(b, -1.0),
            (Binary::Mul, Some(scale), _) if scale.is_finite() => b.map(|factor| scale * factor),
            (Binary::Mul, _, Some(scale)) if scale.is_finite() => a.map(|factor| scale * factor),
            (Binary::Div, _, Some(divisor)) if divisor.is_normal() => a.map(|factor| factor / divisor),
            _ => Term::of(self.intern(Symbol::Binary(op, a.clone(), b.clone()))),
        }
    }

    /// `leaf` gives NaN for what it does not know, and then so does this.
    pub fn evaluate(&self, term: &Term, leaf: &dyn Fn(SymbolId) -> f64) -> f64 {
        let value = |id: SymbolId| match &self[id].symbol {
            _ if self[id].operations > MOST_OPERATIONS => f64::NAN,
            Symbol::Unary(op, a) => op.apply(self.evaluate(a, leaf)),
            Symbol::Binary(op, a, b) => op.apply(self.evaluate(a, leaf), self.evaluate(b, leaf)),
            Symbol::Lookup(..) => f64::NAN,
            _ => leaf(id),
        };
        term.parts.iter().map(|&(symbol, factor)| factor.0 * value(symbol)).sum::<f64>() + term.offset.0
    }

    /// The term after `leaf := value`, if that can be said simply.
    pub fn substitute(&self, term: &Term, leaf: SymbolId, value: &Term) -> Option<Term> {
        let known = |id| if id == leaf { value.constant().unwrap_or(f64::NAN) } else { f64::NAN };
        term.parts.iter().try_fold(Term::number(term.offset.0), |sum, &(symbol, factor)| {
            let part = if symbol == leaf {
                value.clone()
            } else if self[symbol].leaves.contains(&leaf) {
                Term::number(Some(self.evaluate(&Term::of(symbol), &known)).filter(|value| !value.is_nan())?)
            } else {
                Term::of(symbol)
            };
            Some(sum.plus(&part, factor.0))
        })
    }

    /// The term in the model language.
    pub fn text(&self, flat: &Flat, term: &Term) -> String {
        let parts = term.parts.iter().map(|&(symbol, factor)| (factor.0, Some(symbol)));
        let offset = (term.offset.0 != 0.0 || term.parts.is_empty()).then_some((term.offset.0, None));
        let mut text = String::new();
        for (factor, symbol) in parts.chain(offset) {
            text += [["", "-"], [" + ", " - "]][usize::from(!text.is_empty())][usize::from(factor < 0.0)];
            text += &match symbol.map(|symbol| self.name(flat, symbol)) {
                Some(name) if factor.abs() == 1.0 => name,
                Some(name) => format!("{} * {name}", short(factor.abs())),
                None => short(factor.abs()),
            };
        }
        text
    }

    fn name(&self, flat: &Flat, id: SymbolId) -> String {
        let owner = |held: &HeldId| flat.names.path(flat.relations[held.index()].owner);
        let operand = |term: &Term| {
            let text = self.text(flat, term);
            if text.contains([' ', '-']) { format!("({text})") } else { text }
        };
        match &self[id].symbol {
            _ if self[id].operations > MOST_OPERATIONS => "…".into(),
            Symbol::Time => "time".into(),
            Symbol::Var(var) => flat.variable_path(*var),
            Symbol::Settled(held) if flat.switches.iter().any(|switch| switch.on == *held) => owner(held) + ".on",
            Symbol::Settled(held) => format!("a condition in {}", owner(held)),
            Symbol::Memory(held) if flat.charts.steps.iter().any(|step| step.since == *held) => {
                format!("the start of {}", owner(held))
            }
            Symbol::Memory(held) => owner(held),
            Symbol::Unary(op, a) => format!("{}({})", op.name(), self.text(flat, a)),
            Symbol::Binary(op @ (Binary::Min | Binary::Max | Binary::Atan2), a, b) => {
                format!("{}({}, {})", op.name(), self.text(flat, a), self.text(flat, b))
            }
            Symbol::Binary(op, a, b) => format!("{} {} {}", operand(a), op.name(), operand(b)),
            Symbol::Lookup(_, _, a) => format!("table({})", self.text(flat, a)),
        }
    }
}
