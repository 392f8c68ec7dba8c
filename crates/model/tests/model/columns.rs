//! The variables that are reported.

use halfarrow_model::Column;

use crate::support::*;

const MODEL: &str = "
model Cell { param c = 2; port in a; a -> C:cap(c) }
param N = 2
var x[1..2, 1..2] = 0
Se:u(1) -> 0:v
for k in 1..N { v -> Cell:s[k] }";

fn paths(columns: Vec<Column>) -> Vec<String> {
    columns.into_iter().map(|column| column.path).collect()
}

#[test]
fn paths_keep_their_spelling() {
    let mut flat = flat(MODEL);
    let asked = ["x[1,2]", "s[N].cap.q", "s[1].e", "u.power", "u.energy", "N", "s[1].c"];
    let columns = flat.columns(&asked).unwrap();
    let point =
        [("x[1, 2]", 1.0), ("s[2].cap.q", 2.0), ("s[1].a.e", 3.0), ("u.e", 4.0), ("u.f", 5.0), ("u.energy", 6.0)];
    let values: Vec<_> = columns.iter().map(|column| evaluate(&flat, column.expr, &point)).collect();
    assert_eq!(values, [1.0, 2.0, 3.0, 20.0, 6.0, 2.0, 2.0]);
    assert_eq!(paths(columns), asked);
}

#[test]
fn wildcards_match_any_text_but_not_power_or_energy_unasked() {
    let matching = |pattern| paths(flat(MODEL).columns(&[pattern]).unwrap());
    assert_eq!(matching("s[*].cap.e"), ["s[1].cap.e", "s[2].cap.e"]);
    assert_eq!(matching("x[*,2]"), ["x[1, 2]", "x[2, 2]"]);
    assert_eq!(matching("s[1].cap.*"), ["s[1].cap.e", "s[1].cap.f", "s[1].cap.q"]);
    assert_eq!(matching("*.q"), ["s[1].cap.q", "s[2].cap.q"]);
    assert_eq!(matching("v.*"), ["v.e"]);
    assert_eq!(matching("u*energy"), ["u.energy"]);
    assert_eq!(matching("s[*].c"), ["s[1].c", "s[2].c"]);
}

#[test]
fn each_wrong_path_is_explained() {
    let asked = ["s[1].cpa.e", "s[3].cap.e", "u", "u.q", "s[1", "", "*.p", "n[*].e", "u.e.f"];
    let expected =
        ["`cap`", "1 to 2", "`u.e`", "no `q`", "not a path", "not a path", "matches", "`N`", "is a variable"];
    let errors = flat(MODEL).columns(&asked).unwrap_err();
    assert_eq!(errors.len(), expected.len());
    for (error, word) in errors.iter().zip(expected) {
        says(error, &[word]);
    }
}

#[test]
fn the_default_is_the_plot_or_the_outputs_or_the_storages_or_the_elements() {
    let default = |text: &str| paths(flat(text).default_columns());
    let storages = "Se:u(1) -> 1:j -> C:c(1), I:i(1)\nvar x = 0\n";
    assert_eq!(default(&format!("{storages}output y = 0\nexperiment {{ plot j.f }}")), ["j.f"]);
    assert_eq!(default(&format!("{storages}output y = 0")), ["y"]);
    assert_eq!(default(storages), ["c.e", "i.f", "x"]);
    assert_eq!(default("Se:u(1) -> 1:j -> R:r(1)"), ["u.e", "u.f", "r.e", "r.f"]);
    assert_eq!(default("var x[1..500] = 0").len(), 100);
}
