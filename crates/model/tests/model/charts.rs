//! Grafcet charts, from their text to plain steps and transitions.

use halfarrow_expr::{ExprId, Leaf, Memo, NoTables};
use halfarrow_model::{Flat, StepId, Test};

use crate::support::*;

/// The value when the steps and signals in `active` are, and have been since time zero. Other memories are zero.
fn value_in(flat: &Flat, expr: ExprId, active: &[&str], time: f64) -> f64 {
    let steps = flat.charts.steps.iter().map(|step| (step.name, step.active));
    let flags: Vec<_> = steps.chain(flat.charts.signals.iter().map(|signal| (signal.name, signal.present))).collect();
    flat.exprs.evaluate(expr, &mut Memo::default(), &NoTables, |leaf| {
        let Leaf::Held(held) = leaf else { return time };
        let argument = || value_in(flat, flat.relations[held.index()].argument, active, time);
        f64::from(match flat.relations[held.index()].test {
            Test::Positive => argument() > 0.0,
            Test::NotNegative => argument() >= 0.0,
            _ => flags.iter().any(|&(name, flag)| flag == held && active.contains(&flat.names.path(name).as_str())),
        })
    })
}

fn names(flat: &Flat, steps: &[StepId]) -> String {
    steps.iter().map(|step| flat.names.path(flat.charts.steps[step.index()].name)).collect::<Vec<_>>().join(" ")
}

fn links(flat: &Flat) -> Vec<String> {
    let transitions = flat.charts.transitions.iter();
    transitions.map(|it| format!("{} > {}", names(flat, &it.from), names(flat, &it.to)).replace("g.", "")).collect()
}

fn column(flat: &mut Flat, path: &str) -> ExprId {
    flat.columns(&[path]).unwrap()[0].expr
}

#[test]
fn steps_have_times_actions_and_postconditions() {
    let mut flat = flat(
        "var y = g.heat.time\ndiscrete n
        grafcet g {
          initial step fill
          step heat, stir
          step drain(min_time = 2) { on entry { n := n + 1 }; on exit { n:=0 }; ensure y >= 0, \"cold\" }
          fill -> heat, stir when time >= 2
          heat, stir -> drain when heat.time >= 10
          drain -> fill
        }",
    );
    assert_eq!(links(&flat), ["fill > heat stir", "heat stir > drain", "drain > fill"]);
    let (join, drain) = (flat.charts.transitions[1].clone(), flat.charts.steps[3].clone());
    assert_eq!([&["g.heat"][..], &["g.heat", "g.stir"]].map(|on| value_in(&flat, join.enabled, on, 0.0)), [0.0, 1.0]);
    assert_eq!([9.0, 10.0].map(|time| value_in(&flat, join.condition.value, &["g.heat"], time)), [0.0, 1.0]);
    assert_eq!([1.0, 2.0].map(|time| value_in(&flat, drain.may_leave, &["g.drain"], time)), [0.0, 1.0]);
    let texts =
        [&join.condition.text, &drain.on_entry[0].text, &drain.on_exit[0].text, &drain.postconditions[0].holds.text];
    assert_eq!(texts.map(|text| &**text), ["heat.time >= 10", "n := n + 1", "n:=0", "y >= 0"]);
    // Two conditions and a `min_time`, each idle with its steps; the postcondition has none.
    let tests: Vec<_> = flat.relations.iter().filter(|relation| relation.test != Test::Memory).collect();
    let watched = |on: &[&str]| tests.iter().map(|test| value_in(&flat, test.active, on, 0.0)).collect::<Vec<_>>();
    assert_eq!([watched(&["g.fill", "g.heat"]), watched(&["g.drain"])], [[0.0, 1.0, 0.0], [1.0, 0.0, 0.0]]);
    assert_eq!(column(&mut flat, "g.heat.time"), definition(&flat, "y"));
    assert_eq!([&[][..], &["g.heat"]].map(|on| value_in(&flat, definition(&flat, "y"), on, 3.0)), [0.0, 3.0]);
    assert_eq!([flat.columns(&["g.*"]).unwrap().len(), flat.columns(&["g.*r.time"]).unwrap().len()], [4, 1]);
}

#[test]
fn a_min_time_can_be_set() {
    let flat = Case { set: &["g.a.min_time=3", "g.b.min_time=0"], ..case("grafcet g { initial step a, b(1) }") }.flat();
    let [a, b] = [0, 1].map(|step| flat.charts.steps[step].may_leave);
    assert_eq!(([2.0, 3.0].map(|time| value_in(&flat, a, &["g.a"], time)), b), ([0.0, 1.0], ExprId::ONE));
}

#[test]
fn charts_live_in_components_and_loops() {
    let flat = flat(
        "model Cell { grafcet g { signal s; initial step a; step b; a -> b emit s } }
        Cell:c[1..2]
        for k in 1..2 { grafcet h[k] { initial step a; a -> a when c[k].g.s and time > k } }
        invariant not (h[1].a and c[2].g.b), \"both\"\nassume time >= 0",
    );
    assert_eq!(links(&flat), ["h[1].a > h[1].a", "h[2].a > h[2].a", "c[1].a > c[1].b", "c[2].a > c[2].b"]);
    let second = flat.charts.transitions[1].condition.value;
    assert_eq!(["c[1].g.s", "c[2].g.s"].map(|signal| value_in(&flat, second, &[signal], 3.0)), [0.0, 1.0]);
    assert_eq!(flat.names.path(flat.charts.signals[flat.charts.transitions[3].emits[0]].name), "c[2].g.s");
    assert_eq!((flat.charts.invariants[0].message.as_deref(), flat.charts.assumptions.len()), (Some("both"), 1));
}

#[test]
fn a_macro_step_is_entered_at_its_entry_and_waits_for_its_exit() {
    let mut flat = flat(
        "grafcet g {
          initial macro m { entry step a; exit macro n { entry step b; exit step c; b -> c }; a -> n }
          step z { grafcet inner { initial step lit } }
          m -> z; z -> m
        }",
    );
    assert_eq!(links(&flat), ["b > c", "a > n b", "m n c > z", "z > m a"]);
    let initial: Vec<_> = (0..7).map(StepId::new).filter(|step| flat.charts.steps[step.index()].is_initial).collect();
    assert_eq!(names(&flat, &initial), "g.m g.a g.lit");
    let (leaving, reading) = (flat.charts.transitions[2].enabled, column(&mut flat, "g.m"));
    let inside = [&["g.m", "g.a"][..], &["g.m", "g.n", "g.c"], &["g.z"]];
    assert_eq!(inside.map(|on| value_in(&flat, leaving, on, 0.0)), [0.0, 1.0, 0.0]);
    assert_eq!(inside.map(|on| value_in(&flat, reading, on, 0.0)), [1.0, 1.0, 0.0]);
    let nested = &flat.charts.charts[flat.charts.steps[6].chart];
    assert_eq!([flat.names.path(nested.name), names(&flat, nested.enclosure.as_slice())], ["g.inner", "g.z"]);
}

#[test]
fn the_first_alternative_excludes_later_ones_and_each_does_not() {
    let chart = |word: &str| {
        flat(&format!(
            "grafcet g {{ initial step a; step b, c; a -> {word} {{ b when time > 2; c when time > 1 or b; a }} }}"
        ))
    };
    let taken = |flat: &Flat, time: f64| {
        flat.charts.transitions.iter().map(|it| value_in(flat, it.condition.value, &[], time)).collect::<Vec<_>>()
    };
    let (first, each) = (chart("first"), chart("each"));
    assert_eq!([0.0, 1.5, 3.0].map(|time| taken(&first, time)), [[0.0, 0.0, 1.0], [0.0, 1.0, 0.0], [1.0, 0.0, 0.0]]);
    assert_eq!(taken(&each, 1.5), [0.0, 1.0, 1.0]);
    assert_eq!(&*first.charts.transitions[1].condition.text, "not (time > 2) and (time > 1 or b)");
    assert_eq!([&first, &each].map(|flat| flat.charts.transitions[2].inclusive_branch), [None, Some(0)]);
}

#[test]
fn a_join_is_any_function_of_steps_but_needs_one_to_leave() {
    let flat = flat("param n = 2\ngrafcet g { initial step a, b, c; step z; a + b + c >= n -> z; not a or b -> z }");
    assert_eq!(links(&flat), ["a b c > z", "a b > z"]);
    let enabled = |place: usize| {
        let situations = [&[][..], &["g.b"], &["g.a", "g.c"]];
        situations.map(|on| value_in(&flat, flat.charts.transitions[place].enabled, on, 0.0))
    };
    assert_eq!([enabled(0), enabled(1)], [[0.0, 0.0, 1.0], [0.0, 1.0, 0.0]]);
}

#[test]
fn the_condition_of_an_edge_is_always_watched() {
    let flat =
        flat("grafcet g { initial step a; step b; a -> b when rising(time > 1); b -> a when falling(time > 1) }");
    let tests: Vec<_> = flat.relations.iter().filter(|relation| relation.test != Test::Memory).collect();
    assert_eq!((tests.len(), tests[0].active, flat.charts.edges.len()), (1, ExprId::ONE, 2));
    let after_false = |place: usize| value_in(&flat, flat.charts.transitions[place].condition.value, &[], 2.0);
    assert_eq!([after_false(0), after_false(1)], [1.0, 0.0]);
    fails("when rising(time > 1) {}", &["only stand in the condition of a transition"]);
}

#[test]
fn a_step_hides_a_name_of_the_model_only_where_it_could_be_meant() {
    let chart = "grafcet g { initial step fill, level; fill -> level when fill.f > 1 and fill.time > 2 and level }";
    let warnings = case(&format!("1:fill -> I:m(1)\nvar level = 1\n{chart}")).run().ok().unwrap().warnings;
    assert_eq!(warnings.len(), 1);
    says(&warnings[0], &["the chart's `level` hides"]);
}

#[test]
fn mistakes_in_charts() {
    for (inside, words) in [
        ("a -> bb", &["no step `bb`", "`b`"][..]),
        ("step b", &["`b` is defined twice"]),
        ("step c(max_time = 1)", &["no such argument", "`min_time`"]),
        ("step c(-1)", &["must not be negative"]),
        ("step c(1 [m])", &["units"]),
        ("step c { on entry { a := 1 } }", &["`g.a`", "only a transition"]),
        ("step c { grafcet n { step d } }", &["`n` has no initial step"]),
        ("step c { grafcet n { initial step d } }; a -> d", &["cannot link `d`", "step of `n`"]),
        ("macro m { step c }", &["no entry step"]),
        ("macro m { entry step c, d }", &["two entry steps"]),
        ("macro m { entry step c }; m -> a", &["no exit step"]),
        ("macro m { entry step c; c -> a }", &["in `m` cannot link `a`"]),
        ("macro m { entry step c }; a -> b when m.c", &["`g.m` has no `c`", "`g.c`"]),
        ("a -> b emit done", &["no signal `done`", "`signal done`"]),
        ("a and x -> b", &["only steps", "after `when`"]),
        ("a.time > 1 -> b", &["only steps"]),
        ("true -> b", &["only steps"]),
    ] {
        fails(&format!("var x = 1\ngrafcet g {{ initial step a; step b; {inside} }}"), words);
    }
    let chart = "grafcet g { initial step a }";
    fails(&format!("{chart}\nvar y = a"), &["`g.a`"]);
    fails(&format!("{chart}\nvar y = g"), &["a chart, not a value"]);
    fails(&format!("{chart}\nparam p = g.a.time"), &["cannot vary"]);
    fails(&format!("{chart}\ng.a = true"), &["cannot define `g.a`"]);
    fails(&format!("for k in 1..2 {{ {chart} }}"), &["declared twice", "index"]);
}
