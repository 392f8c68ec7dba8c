//! Interned identifiers, so that comparing and hashing a name costs one integer.

use std::sync::Arc;

use rustc_hash::FxHashMap;

/// An identifier in the [`Symbols`] that issued it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(u32);

impl Symbol {
    /// Symbols count up from zero in the order in which they were first interned.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One of these serves all the files of a model.
#[derive(Clone, Debug, Default)]
pub struct Symbols {
    texts: Vec<Arc<str>>,
    by_text: FxHashMap<Arc<str>, Symbol>,
}

impl Symbols {
    pub fn intern(&mut self, text: &str) -> Symbol {
        if let Some(symbol) = self.get(text) {
            return symbol;
        }
        let symbol = Symbol(u32::try_from(self.texts.len()).expect("the size of the sources caps the symbol count"));
        let text = Arc::<str>::from(text);
        self.texts.push(text.clone());
        self.by_text.insert(text, symbol);
        symbol
    }

    pub fn get(&self, text: &str) -> Option<Symbol> {
        self.by_text.get(text).copied()
    }

    pub fn text(&self, symbol: Symbol) -> &str {
        &self.texts[symbol.index()]
    }
}
