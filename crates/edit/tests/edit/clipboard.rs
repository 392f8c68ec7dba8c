//! Copying and pasting.

use crate::support::*;

const MODEL: &str = "param k = 2
var x

Se:u(1) -> 1:v -> R:r(k * v.f), C:c(x), I:m(1)
der(x) = u.f # charge
";

#[test]
fn a_copy_has_the_bonds_and_equations_of_its_nodes() {
    let layout = "layout {\n  r at (1, 0)\n  v at (0, 0)\n  x at (2, 0)\n}\n";
    let expected = format!("var x\n1:v -> R:r(k * v.f)\nder(x) = u.f # charge\n\n{layout}");
    assert_eq!(page(MODEL).copy(&["v", "r", "x"]).unwrap(), expected);
    assert!(page("port in a, b: thermal\n").copy(&["a"]).unwrap().starts_with("port in a: thermal\n"));
    assert!(page("R:r[1..2](1)\n").copy(&["r[1]"]).unwrap_err().contains("edit it in the text"));
}

#[test]
fn a_paste_gets_free_names_and_still_reads_what_was_not_copied() {
    let snippet = page(MODEL).copy(&["v", "r", "x"]).unwrap();
    let expected = "param k = 2
var x
var x2

Se:u(1) -> 1:v -> R:r(k * v.f), C:c(x), I:m(1)
1:v2 -> R:r2(k * v2.f)
der(x) = u.f # charge
der(x2) = u.f # charge

layout {
  r2 at (11, 20)
  v2 at (10, 20)
  x2 at (12, 20)
}
";
    page(MODEL).gives(paste(&snippet), expected);
    assert_eq!(page(MODEL).send(&paste(&snippet)).unwrap().1.created, ["x2", "v2", "r2"]);
}

#[test]
fn a_new_name_captures_nothing_in_the_snippet() {
    page("0:j\n").gives(paste("0:j -> R:r(j2.e)"), "0:j\n0:j3 -> R:r(j2.e)\n");
    page("model M {}\n").model("M").gives(paste("# Note\r\n0:j;0:k"), "model M {\n  # Note\n  0:j\n  0:k\n}\n");
}

#[test]
fn steps_are_pasted_with_the_transitions_among_them() {
    let chart = "grafcet g {\n  initial step a\n  step b, c\n  a -> first { b when a.time > 1; c }\n  c -> a\n}\n";
    let text = page(chart).chart("g");
    let expected =
        chart.replace("b, c\n", "b, c\n  step a2\n  step b2\n").replace("a\n}", "a\n  a2 -> b2 when a2.time > 1\n}");
    let layout = "layout {\n  g.a2 at (10, 20)\n  g.b2 at (11, 20)\n}\n";
    text.gives(paste(&text.copy(&["a", "b"]).unwrap()), &format!("{expected}\n{layout}"));
    text.refuses(paste("0:j"), "only steps");
}

#[test]
fn what_is_no_part_of_a_body_is_refused() {
    page("").refuses(paste("Dear reader,"), "not model text");
    page("").refuses(paste("0:j }\nmodel X {"), "not model text");
    page("").refuses(paste("model X {}"), "pasted in the text");
    page("").refuses(paste("# only this"), "declares nothing");
    page("model M {}").model("M").refuses(paste("M:m"), "contain itself");
}
