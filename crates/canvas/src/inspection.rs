//! Puts an `Inspection` together.

use halfarrow_model::{Kind, NameId, Sketch};
use halfarrow_syntax::{Severity, Sources};

use crate::level::{Level, Source};
use crate::places::Kept;
use crate::protocol::{Experiment, Inspection, Part, Scene};
use crate::structure::Structure;
use crate::text::Text;
use crate::{Doc, chart, graph, palette, parameters};

/// The longest list to choose from.
pub const MOST_LISTED: usize = 1_000;

pub fn inspect(doc: Doc, open: &str, keep: &Kept) -> Inspection {
    let mut sources = Sources::default();
    let sketch = Sketch::new(doc.path, doc.text, doc.model, doc.files, &mut sources);
    let text = Text::new(&sources);
    match sketch {
        Ok(mut sketch) => {
            let inspection = of_sketch(doc, &Source::new(&sketch, &text), open, keep);
            let plotted = sketch.flat.default_columns().into_iter().map(|column| column.path).collect();
            Inspection { plotted, ..inspection }
        }
        Err(errors) => {
            Inspection { diagnostics: errors.iter().map(|it| text.diagnostic(it)).collect(), ..Inspection::default() }
        }
    }
}

fn of_sketch(doc: Doc, source: &Source, open: &str, keep: &Kept) -> Inspection {
    let Source { sketch, flat, text, .. } = *source;
    let (structure, level) = (Structure::new(sketch), Level::open(source, open));
    let draw = if level.is_chart() { chart::scene } else { graph::scene };
    let scene = Scene {
        open: flat.names.path(level.name),
        crumbs: level.crumbs(source, &doc.path.file_stem().unwrap_or_default().to_string_lossy()),
        ..draw(source, &level, &structure, keep)
    };
    let diagnostics = || sketch.diagnostics.iter().chain(&structure.analysis.diagnostics);
    let is_empty = flat.nodes.is_empty() && flat.variables.is_empty() && flat.relations.is_empty();
    let models = sketch.models.iter().map(|&name| text.at(name).to_owned());
    let sources = flat.nodes.iter().filter(|node| matches!(node.kind, Kind::EffortSource(_) | Kind::FlowSource(_)));
    let [inputs, outputs] = [&flat.inputs, &flat.outputs]
        .map(|variables| variables.iter().take(MOST_LISTED).map(|&it| flat.variable_path(it)).collect());
    Inspection {
        diagnostics: diagnostics().map(|diagnostic| text.diagnostic(diagnostic)).collect(),
        can_run: (sketch.is_cut || !is_empty) && diagnostics().all(|it| it.severity != Severity::Error),
        models: models.collect(),
        parts: parts(source, &level),
        parameters: parameters::parameters(source, &scene),
        scene: Some(scene),
        inputs,
        sources: sources.take(MOST_LISTED).map(|node| flat.names.path(node.name)).collect(),
        outputs,
        plotted: Vec::new(),
        has_charts: !flat.charts.charts.is_empty(),
        experiment: Experiment {
            stop: flat.experiment.stop,
            interval: flat.experiment.interval,
            method: flat.experiment.method.as_ref().map(|(method, _)| method.clone()),
        },
    }
}

/// Without the models that are open, which would come to hold themselves.
fn parts(source: &Source, level: &Level) -> Vec<Part> {
    let holders = source.flat.names.ancestry(level.name).chain([NameId::ROOT]);
    let open: Vec<_> = holders.filter_map(|holder| Some(source.model_of(holder)?.span)).collect();
    let models = source.sketch.models.iter().filter_map(|&name| source.sketch.model_at(name));
    let group = |span| if source.text.span.contains(span) { "This file" } else { "Imported" };
    let part = |model| palette::of_model(model, source.text.sources, group(model.span));
    models.filter(|model| !open.contains(&model.span)).map(part).collect()
}
