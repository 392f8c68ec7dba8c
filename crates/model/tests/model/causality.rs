//! Causal strokes, worked out by hand.

use halfarrow_model::{Stroke, causality};

use crate::support::*;

#[track_caller]
fn check(text: &str, dependent: &[&str], expected: &[(&str, &str)]) {
    let flat = flat(text);
    let causality = causality(&flat, &dependent.iter().map(|path| node(&flat, path)).collect::<Vec<_>>(), &[]);
    for (path, description) in expected {
        assert_eq!(causality.describe(&flat, node(&flat, path)), *description, "{path}");
    }
    assert_eq!(causality.unresolved, []);
}

#[test]
fn strokes_stand_where_the_effort_arrives() {
    let flat = flat("Se:u(1) -> 1:v -> I:m(1), C:c(1), R:r(1)");
    assert_eq!(causality(&flat, &[], &[]).strokes, [Stroke::Head, Stroke::Head, Stroke::Tail, Stroke::Tail]);
}

#[test]
fn causality_passes_through_two_ports_and_ports() {
    check(
        "model Load { port in a; a -> R:r(1) }\nSe:u(1) -> 1:i -> I:coil(1), GY:g(1)\ng -> TF:t(2) -> Load:l",
        &[],
        &[
            ("i", "flow set by coil"),
            ("g", "efforts from flows"),
            ("t", "e2 from e1, f1 from f2"),
            ("l.r", "flow from effort"),
        ],
    );
}

#[test]
fn the_later_or_the_named_storage_is_dependent() {
    let text = "1:v -> I:a(1), I:b(1)";
    check(text, &[], &[("a", "integral"), ("b", "derivative")]);
    check(text, &["a"], &[("a", "derivative"), ("b", "integral")]);
    check("Se:u(1) -> 0:v -> C:c(1), De:d", &[], &[("c", "derivative"), ("v", "effort set by u")]);
    check("0:open -> I:i(1)", &[], &[("i", "derivative")]);
}

#[test]
fn free_choices_and_conflicts_are_recorded() {
    let divider = flat("Se:u(1) -> 1:i -> R:a(1), R:b(1)");
    assert_eq!(causality(&divider, &[], &[]).free_choices, [node(&divider, "a")]);
    let conflict = flat("Se:a(1), Se:b(2) -> 0:bus -> R:r(1)");
    assert_eq!(causality(&conflict, &[], &[]).unresolved, [node(&conflict, "bus")]);
    let ring = flat("0:a -> 1:b -> 0:c -> 1:d -> a");
    assert_eq!(causality(&ring, &[], &[]).strokes.len(), 4);
}

#[test]
fn a_switch_that_is_off_acts_as_a_source_of_zero() {
    let flat = flat("Se:u(1) -> 1:j(on = true) -> I:coil(1), 0:k(on = true)\nk -> C:c(1), Diode:d");
    for (switches_on, expected) in [
        (
            [true, true, false],
            ["on: flow set by coil", "integral", "on: effort set by c", "integral", "off: sets the flow to zero"],
        ),
        (
            [false, true, true],
            [
                "off: sets the flow to zero",
                "derivative",
                "on: effort set by d",
                "derivative",
                "on: sets the effort to zero",
            ],
        ),
        (
            [true, false, false],
            [
                "on: flow set by coil",
                "integral",
                "off: sets the effort to zero",
                "derivative",
                "off: sets the flow to zero",
            ],
        ),
    ] {
        let causality = causality(&flat, &[], &switches_on);
        assert_eq!(["j", "coil", "k", "c", "d"].map(|path| causality.describe(&flat, node(&flat, path))), expected);
    }
}
