//! Reports.

use halfarrow::{ErrorKind, Format, Method, Model, Options, ShowOptions, View};

use crate::{refusal, text};

const STIFF_RC: &str = include_str!("../../examples/stiff_rc.bond");
const LAG: &str = "input u = 1; output y = store.e; Se:source(u) -> 1:series -> R:path(1), C:store(1)";

fn report(model: &str, options: &ShowOptions) -> String {
    text(model, View::Report, Format::Text, options)
}

/// Those underlined with hyphens.
fn sections(report: &str) -> Vec<&str> {
    let lines: Vec<&str> = report.lines().collect();
    lines
        .windows(2)
        .filter(|pair| !pair[0].is_empty() && pair[1] == "-".repeat(pair[0].len()))
        .map(|pair| pair[0])
        .collect()
}

/// With single spaces, so that wrapping and alignment do not matter.
fn words(report: &str) -> String {
    report.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn the_stiff_circuit_has_every_representation_and_both_step_responses() {
    let report = report(STIFF_RC, &ShowOptions::new());
    let expected = "Description, Diagram, Subsystems, Parameters, Structure, Causality, Equations, State matrices, \
                    Transfer function, Poles, Frequency response, Step response, Simulation, Energy, Source";
    assert_eq!(sections(&report).join(", "), expected);
    // The fast pole is near -1/epsilon, so Euler's method needs steps below 2 epsilon.
    let parts = [
        "a stiff system. This is the circuit",
        "epsilon 0.001 F The small capacitance",
        "a port in",
        "epsilon*s^2",
        "interval 0.1 s",
        "u input 1 V",
        "stable only for steps below 0.002 s",
    ];
    parts.iter().for_each(|part| assert!(words(&report).contains(part), "{part}\n{report}"));
    let html = text(STIFF_RC, View::Report, Format::Html, &ShowOptions::new());
    assert!(html.contains(">y (auto: exact)<") && html.contains(">y (implicit)<"));
}

#[test]
fn overlaid_runs_differ_as_their_formulas_do() {
    let options = ShowOptions::new().sections(["simulation"]).run(Options::new().stop(5.0).interval(0.25));
    let report = report(LAG, &options.methods([Method::Exact, Method::Implicit, Method::Euler]));
    // Each step multiplies the distance from 1 by a factor.
    let largest =
        |factor: f64| (0..=20).map(|k| (factor.powi(k) - (-0.25 * f64::from(k)).exp()).abs()).fold(0.0, f64::max);
    let expected = format!("Variable implicit euler y {:.4} {:.4}", largest(1.0 / 1.25), largest(0.75));
    assert!(words(&report).ends_with(&expected), "{expected}\n{report}");
    assert!(words(&report).contains("steps below 2 s. The fixed step of 0.25 s is within that."));
}

#[test]
fn no_run_is_added_to_a_model_that_is_not_stiff_at_its_interval() {
    let has_implicit = |interval: f64| {
        report(&format!("{LAG}; experiment {{ interval = {interval} }}"), &ShowOptions::new()).contains("implicit")
    };
    assert!(!has_implicit(1.9) && has_implicit(2.1));
}

#[test]
fn sections_come_as_they_are_asked_for() {
    let chosen = report(LAG, &ShowOptions::new().sections(["tf", "Equations", "nyquist", "ode"]));
    assert_eq!(sections(&chosen), ["Transfer function", "Equations", "Nyquist plot"]);
    let model = Model::parse(LAG).unwrap();
    for options in [ShowOptions::new().sections(["bodé"]), ShowOptions::new().run(Options::new().variables(["z"]))] {
        assert_eq!(model.show(View::Report, Format::Pdf, &options).unwrap_err().kind(), ErrorKind::Usage);
    }
    assert!(refusal(LAG, View::Report, &ShowOptions::new().sections(["x"])).contains("description, graph, subsystems"));
}

#[test]
fn what_does_not_apply_says_why() {
    let model = "0:node -> C:store(1, e0 = 1), R:leak(1)";
    let usual = report(model, &ShowOptions::new());
    assert!(!sections(&usual).contains(&"Transfer function"));
    assert!(
        words(&usual)
            .contains("Left out: Transfer function, Frequency response, Step response. The model has no input")
    );
    let asked =
        Model::parse(model).unwrap().show(View::Report, Format::Text, &ShowOptions::new().sections(["tf"])).unwrap();
    assert!(asked.text().unwrap().contains("--from SOURCE") && asked.diagnostics().len() == 1);
}

#[test]
fn a_failed_run_is_shown_as_far_as_it_got_but_a_wrong_model_is_an_error() {
    let model = "var x; der(x) = 1; assert x < 2.1, \"too far\"; experiment { stop = 5; interval = 1 }";
    let shown = Model::parse(model).unwrap().show(View::Report, Format::Text, &ShowOptions::new()).unwrap();
    let report = words(shown.text().unwrap());
    assert!(report.contains("The run failed at 2.1 s") && report.contains("too far"), "{report}");
    assert!(report.contains("Highest Last x 0 0 2"), "{report}");
    assert!(shown.diagnostics().iter().any(|warning| warning.to_string().contains("too far")));
    assert!(refusal("Se:a(1) -> 0:bus; Se:b(2) -> bus", View::Report, &ShowOptions::new()).contains("`a`"));
}

#[test]
fn a_subsystem_comes_once_with_its_comment_and_its_interface() {
    let model = "# The whole.\n\n# A leaky store.\n# It is linear.\nmodel Cell \"One cell\" {\n\
                 param r = (1 + 2) * 3 \"Leak\"; port in a; a -> 0:n -> R:leak(r), C:store(1) }\n\
                 Sf:feed(1) -> 1:j -> Cell:first, Cell:second";
    let report = words(&report(model, &ShowOptions::new().sections(["description", "subsystems"])));
    assert!(report.contains("--- The whole. With its subsystems"), "{report}");
    assert!(report.contains("Cell 2 first One cell") && report.contains("r parameter (1 + 2) * 3 Leak"), "{report}");
    assert_eq!(report.matches("A leaky store. It is linear.").count(), 1);
}

#[test]
fn a_large_model_gets_a_short_report() {
    let model = "param N = 300; input u = 1; output y = n[N].e; Se:source(u) -> 0:n[0]
                 for k in 1..N { n[k-1] -> 1:j[k] -> R:r[k](1), 0:n[k]; n[k] -> C:c[k](1) }";
    let pdf = Model::parse(model).unwrap().show(View::Report, Format::Pdf, &ShowOptions::new()).unwrap();
    let pages = String::from_utf8_lossy(pdf.bytes()).matches("/Type /Page\n").count();
    assert!((5..20).contains(&pages), "{pages}");
}

#[test]
fn descriptions_and_comments_stay_text() {
    let hostile = r"</p><script>x</script> \\input{y} `z` &amp;";
    let model = format!(
        "# {hostile}\nmodel Part \"{hostile}\" {{ param r = 1 \"{hostile}\"; port in a \"{hostile}\"; a -> R:path(r) }}
         input u = 1 \"{hostile}\"; Se:source(u) \"{hostile}\" -> Part:part \"{hostile}\"
         assert time < 1, \"{hostile}\""
    );
    let options = ShowOptions::new().sections(["all"]);
    let html = text(&model, View::Report, Format::Html, &options);
    assert!(
        !html.contains("<script")
            && html.contains("<p>&lt;/p&gt;&lt;script&gt;x&lt;/script&gt; \\input{y} `z` &amp;amp;</p>")
    );
    assert!(!text(&model, View::Report, Format::Latex, &options).contains("\\input"));
}

#[test]
fn a_run_that_diverges_does_not_flatten_the_others() {
    let options = ShowOptions::new().sections(["simulation"]).methods([Method::Euler, Method::Exact]);
    let page = text(STIFF_RC, View::Report, Format::Html, &options);
    let plot = &page[page.find("<svg").unwrap()..];
    // Larger values would get a prefix or a power of ten.
    assert!(page.contains("failed") && plot.contains(">y [V]<"), "{plot}");
    let ticks = plot.split("</text>").filter_map(|it| it.rsplit('>').next()?.replace('−', "-").parse::<f64>().ok());
    assert_eq!(ticks.map(f64::abs).reduce(f64::max), Some(10.0), "only the stop time is that large");
}
