//! Works out what can be known of a sketch's causality: all of it if it is sound and not huge, else the strokes.

use halfarrow_model::{Causality, ModeDependence, NodeId, Sketch, causality, mode_dependence};
use halfarrow_simulate::{Analysis, analyse};
use halfarrow_syntax::{Diagnostic, Severity};

/// The nodes and variables of a model whose equations are derived at every edit.
const MOST_ANALYSED: usize = 5_000;

pub struct Structure {
    pub analysis: Analysis,
    /// Whether the equations were derived, and have no error.
    pub is_solved: bool,
    pub causality: Causality,
    pub modes: ModeDependence,
}

impl Structure {
    pub fn new(sketch: &Sketch) -> Self {
        let flat = &sketch.flat;
        let size = flat.nodes.len() + flat.variables.len() + flat.relations.len();
        let is_analysed = sketch.is_sound() && (1..=MOST_ANALYSED).contains(&size);
        let mut analysis = if is_analysed { analyse(flat) } else { Analysis::default() };
        analysis.diagnostics = flat.names.trace_all(analysis.diagnostics);
        if sketch.is_cut {
            let note =
                "the model is too large to draw whole, so its arrays and loops are cut short and it is not checked";
            analysis.diagnostics.push(Diagnostic::note(note).help("a run uses all of it"));
        } else if sketch.is_sound() && size > MOST_ANALYSED {
            let note = "the model is so large that its equations are checked only when it runs";
            analysis.diagnostics.push(Diagnostic::note(note));
        }
        let dependent: Vec<NodeId> = analysis.dependent_storages.iter().map(|storage| storage.node).collect();
        Self {
            is_solved: is_analysed && analysis.diagnostics.iter().all(|it| it.severity != Severity::Error),
            causality: causality(flat, &dependent, &analysis.switches_on),
            modes: mode_dependence(flat),
            analysis,
        }
    }

    pub fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.analysis.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error)
    }
}
