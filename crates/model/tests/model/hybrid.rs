//! Switches, discrete variables and `when` statements.

use halfarrow_expr::{ExprId, HeldId, Leaf, Node};
use halfarrow_model::{Control, Flat, Kind, Switch, Test, Trigger, Written};

use crate::support::*;

fn switch(flat: &Flat, path: &str) -> Switch {
    *flat.switch_of(node(flat, path)).expect(path)
}

fn start(flat: &Flat, held: HeldId) -> Option<f64> {
    let relation = flat.relations[held.index()];
    assert_eq!(relation.test, Test::Memory);
    flat.exprs.constant(relation.argument)
}

fn start_of(flat: &Flat, path: &str) -> Option<f64> {
    let place = flat.relations.iter().position(|relation| flat.names.path(relation.owner) == path);
    start(flat, HeldId::new(place.expect(path)))
}

fn paths(columns: Vec<halfarrow_model::Column>) -> Vec<String> {
    columns.into_iter().map(|column| column.path).collect()
}

#[test]
fn a_switch_follows_its_condition_and_may_be_read_above_it() {
    let flat = flat(
        "var y = j.on\nparam locked = 3
        Se:u(1) -> 1:j(on = time > 1) -> 0:k(on = locked) -> Switch:s(not j.on), 1:plain",
    );
    let state = |path: &str, time: f64| {
        let relation = flat.relations[switch(&flat, path).on.index()];
        assert_eq!((relation.test, relation.active), (Test::Positive, ExprId::ONE));
        assert_eq!(flat.names.path(relation.owner), path);
        evaluate(&flat, relation.argument, &[("time", time)])
    };
    assert_eq!(["j", "k", "s"].map(|path| [state(path, 0.0), state(path, 2.0)]), [[0.0, 1.0], [1.0, 1.0], [1.0, 0.0]]);
    assert_eq!(flat.exprs.node(definition(&flat, "y")), Node::Leaf(Leaf::Held(switch(&flat, "j").on)));
    assert_eq!((kind(&flat, "j"), kind(&flat, "s"), flat.switches.len()), (Kind::One, Kind::Switch, 3));
}

#[test]
fn a_memory_watches_only_the_guard_that_can_change_it() {
    let text = "Se:u(1) -> 1:j(on_when = c.e < 18, off_when = c.e > 22) -> 1:k(on_when = time > 1, initially = false)
        k -> C:c(1)";
    let flat = flat(text);
    let Control::Memory { on_when, off_when } = switch(&flat, "j").control else { panic!() };
    assert_eq!([on_when, off_when].map(|guard| evaluate(&flat, guard, &[("c.e", 17.0)])), [1.0, 0.0]);
    let is_watched = |guard| {
        let Node::Leaf(Leaf::Held(held)) = flat.exprs.node(guard) else { panic!() };
        evaluate(&flat, flat.relations[held.index()].active, &[])
    };
    assert_eq!([on_when, off_when].map(is_watched), [0.0, 1.0]);
    assert!(matches!(switch(&flat, "k").control, Control::Memory { off_when: ExprId::ZERO, .. }));
    assert_eq!(["j", "k"].map(|path| start(&flat, switch(&flat, path).on)), [Some(1.0), Some(0.0)]);

    let set = Case { set: &["j.initially=false", "k.on=time > 2"], ..case(text) }.flat();
    assert_eq!(
        set.switch_texts,
        [["c.e > 22", "c.e < 18"], ["time > 2", "time > 2"]].map(|texts| texts.map(Into::into))
    );
    assert_eq!((start(&set, switch(&set, "j").on), switch(&set, "k").control), (Some(0.0), Control::Condition));
}

#[test]
fn a_diode_tests_its_flow_while_it_conducts() {
    let flat = flat("Se:u(1) -> 1:j -> Diode:d, R:r(1)");
    let diode = switch(&flat, "d");
    let relation = flat.relations[diode.on.index()];
    let Node::Select(on, yes, no) = flat.exprs.node(relation.argument) else { panic!() };
    assert_eq!((relation.test, flat.exprs.node(on)), (Test::Conducts, Node::Leaf(Leaf::Held(diode.on))));
    assert_eq!([yes, no].map(|side| flat.variable_path(flat.exprs.as_var(side).unwrap())), ["d.f", "d.e"]);
}

#[test]
fn mistakes_in_switches() {
    fails("0:j(on = true, off_when = time > 1) -> R:r(1)", &["both `on` and `off_when`"]);
    fails("0:j(of_when = true) -> R:r(1)", &["no argument `of_when`", "`off_when`"]);
    fails("0:j(initially = time > 1) -> R:r(1)", &["`initially` cannot vary"]);
    fails("0:j -> Switch:s", &["needs a condition"]);
    fails("0:j -> Switch:s(true, on = false)", &["`on` twice"]);
    fails("0:j -> Diode:d(0.7)", &["too many arguments"]);
    fails("Diode:d -> 0:j", &["must point into it"]);
    fails("0:j -> R:r(j.on)", &["`j` has no `on`"]);
    fails("0:j(on = true) -> R:r(1)\nj.on = time > 1", &["cannot define `j.on`"]);
    Case { set: &["j.initially=true"], ..case("0:j(on = true) -> R:r(1)") }.fails(&["no argument `initially`", "`on`"]);
}

#[test]
fn a_discrete_is_a_held_value_with_a_constant_start() {
    let text = "var y = n == 3\nparam a = 2\ndiscrete n = a + 1, m\nfor k in 1..2 { discrete z[k] = k }";
    let flat = flat(text);
    assert_eq!(["n", "m", "z[2]"].map(|path| start_of(&flat, path)), [Some(3.0), Some(0.0), Some(2.0)]);
    assert_eq!((flat.relations.len(), evaluate(&flat, definition(&flat, "y"), &[])), (4, 1.0));
    let set = Case { set: &["m=5", "z[1]=a"], ..case(text) }.flat();
    assert_eq!(["m", "z[1]"].map(|path| start_of(&set, path)), [Some(5.0), Some(2.0)]);
    fails("discrete n = time", &["start value of a discrete cannot vary"]);
    fails("discrete n\nparam p = n", &["`p` cannot vary"]);
}

#[test]
fn held_values_are_columns() {
    let mut flat = flat("discrete n = 1 [V]\nSe:u(n) -> 1:j(on = true) -> 0:v -> C:c(1), Diode:d");
    assert_eq!(paths(flat.default_columns()), ["c.e", "n"]);
    assert_eq!(
        paths(flat.columns(&["*.on", "n*", "j.*", "j.energy"]).unwrap()),
        ["j.on", "d.on", "n", "j.e", "j.f", "j.on", "j.energy"]
    );
    let units: Vec<_> = flat.columns(&["n", "d.e", "d.on"]).unwrap().into_iter().map(|column| column.unit).collect();
    assert_eq!(units, [Some("V".to_owned()), Some("V".to_owned()), None]);
}

#[test]
fn actions_make_no_relations() {
    let flat = flat(
        "discrete n\nwhen x > 1 and # why\n  n < 2 { n := floor(x) + (x == 2); x := sign(x); m.f := 0 }
        var x\nder(x) = 1\n1:v -> I:m(1)",
    );
    let when = &flat.whens[0];
    assert_eq!((&*when.text, flat.relations.len(), start(&flat, when.last)), ("x > 1 and n < 2", 3, Some(0.0)));
    let target = |place: usize| match when.actions[place].target {
        Written::Discrete(held) => flat.names.path(flat.relations[held.index()].owner),
        Written::Continuous(variable) => flat.variable_path(variable),
    };
    assert_eq!([0, 1, 2].map(target), ["n", "x", "m.f"]);
    assert_eq!(evaluate(&flat, when.actions[0].value, &[("x", 2.0)]), 3.0);
}

#[test]
fn every_counts_periods_from_its_first_tick() {
    let flat = flat("discrete a, b\nwhen every(0.5) { a := time }\nwhen every(2, first = 3) { b := time }");
    let counts = |place: usize| {
        let Trigger::Ticks(count) = flat.whens[place].trigger else { panic!() };
        assert_eq!(start(&flat, flat.whens[place].last), Some(-1.0));
        [0.0, 3.0, 5.25].map(|time| evaluate(&flat, count, &[("time", time)]))
    };
    assert_eq!([counts(0), counts(1)], [[0.0, 6.0, 10.0], [-2.0, 0.0, 1.0]]);
    fails("when every(0) {}", &["must be positive"]);
    fails("when every(1, -1) {}", &["must not be negative"]);
    fails("when every(time) {}", &["cannot vary"]);
    fails("when every(1 [m]) {}", &["units", "disagree"]);
    fails("when every(1) and time > 2 {}", &["whole condition of a `when`"]);
    fails("var x = every(1)", &["whole condition of a `when`"]);
}

#[test]
fn mistakes_in_actions() {
    let plant = "param p = 1\ndiscrete n = 1 [m]\nvar y = time\n1:v(on = true) -> C:c(1), I:m(1), R:r(1)";
    for (action, words) in [
        ("p := 2", ["`p`", "`discrete`"]),
        ("y := 2", ["`y`", "not a state"]),
        ("r.f := 2", ["`r.f`", "has a `der`"]),
        ("c.f := 2", ["`c.f`", "`c.e`"]),
        ("m.e := 2", ["`m.e`", "`m.p`"]),
        ("v.on := 0", ["`v.on`", "`discrete`"]),
        ("c := 0", ["`c`", "`q`"]),
        ("n := 1; n := 2", ["`n`", "twice"]),
        ("c.q := 1; c.e := 2", ["`c`", "twice"]),
        ("n := 1 [s]", ["action", "disagree"]),
    ] {
        fails(&format!("{plant}\nwhen time > 1 {{ {action} }}"), &words);
    }
    fails("var x = time\nwhen noevent(x > 1) {}", &["makes no event"]);
    fails("0:j(on = sin(time)) -> R:r(1)", &["makes no event", "comparison"]);
    fails("discrete n\nn = n + 1", &["cannot define `n`", "n := "]);
    fails("discrete n\ninitial n = 1", &["cannot define `n`", "its start"]);
    fails("discrete n\n3 = 2 * n", &["no continuous variable"]);
}
