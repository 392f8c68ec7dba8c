//! Finds models and functions in a file's scope or in the standard library.
//!
//! A library file is parsed only when it mentions a name that was not found elsewhere, since start-up time counts.

use std::path::PathBuf;

use halfarrow_syntax::{Symbol, ast, parse};
use rustc_hash::FxHashMap;

use super::Resolver;
use crate::program::{Definition, Module};

/// The name and the text of each file of the standard library.
pub const LIBRARY: [(&str, &str); 8] = [
    ("library/signals.bond", include_str!("../../library/signals.bond")),
    ("library/digital.bond", include_str!("../../library/digital.bond")),
    ("library/electrical.bond", include_str!("../../library/electrical.bond")),
    ("library/mechanical.bond", include_str!("../../library/mechanical.bond")),
    ("library/contact.bond", include_str!("../../library/contact.bond")),
    ("library/hydraulic.bond", include_str!("../../library/hydraulic.bond")),
    ("library/thermal.bond", include_str!("../../library/thermal.bond")),
    ("library/lossy.bond", include_str!("../../library/lossy.bond")),
];

/// Picks the models or the functions.
pub(super) type Namespace = fn(&Module) -> &FxHashMap<Symbol, Definition>;

impl<'a> Resolver<'a> {
    /// The program's modules are followed by the library's.
    pub(super) fn module(&mut self, index: usize) -> &'a Module {
        let (program, library) = (self.program, self.library);
        program.modules.get(index).unwrap_or_else(|| {
            let file = index - program.modules.len();
            library[file].get_or_init(|| self.parse_library(file, index))
        })
    }

    pub(super) fn is_library(&self, module: usize) -> bool {
        module >= self.program.modules.len()
    }

    pub(super) fn in_library(&mut self, name: Symbol, namespace: Namespace) -> Option<Definition> {
        (0..LIBRARY.len()).find_map(|file| {
            let text = LIBRARY[file].1;
            let mut mentions = text.match_indices(self.text(name)).map(|(start, _)| text[..start].trim_end());
            let may_define = mentions.any(|before| before.ends_with("model") || before.ends_with("fn"));
            may_define.then(|| namespace(self.module(self.program.modules.len() + file)).get(&name).copied())?
        })
    }

    /// All that a module could have meant, for suggestions.
    pub(super) fn all_definitions(&mut self, module: usize, namespace: Namespace) -> Vec<Symbol> {
        let library = self.program.modules.len()..self.program.modules.len() + LIBRARY.len();
        library.chain([module]).flat_map(|module| namespace(self.module(module)).keys().copied()).collect()
    }

    fn parse_library(&mut self, file: usize, index: usize) -> Module {
        let (name, text) = LIBRARY[file];
        let tree = match self.sources.add_text(name, text) {
            Ok(source) => {
                let parsed = parse(self.sources, source, &mut self.resolved.symbols);
                self.diagnostics.extend(parsed.diagnostics);
                parsed.file
            }
            Err(error) => {
                self.diagnostics.push(error);
                ast::File::default()
            }
        };
        Module::new(tree, PathBuf::new(), index, &self.resolved.symbols, &mut self.diagnostics)
    }
}
