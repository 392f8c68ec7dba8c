//! Large models, and those past the limits. Work that is not linear would keep these from ending.

use halfarrow_model::causality;

use crate::support::*;

#[test]
fn a_long_ladder_adds_no_expression_or_variable_for_each_section() {
    let mut flat = flat(
        "model Section { param r, c; port in a; port out b; a -> 1:i -> R:res(r), 0:v; v -> C:cap(c), b }
         param N = 100000
         Section:s[1..N](r = 1 [Ohm] / N, c = 1 [F])
         Se:source(1 [V]) -> s[1]
         for k in 1..N-1 { s[k] -> s[k+1] }
         s[N] -> De:tip",
    );
    assert_eq!((flat.nodes.len(), flat.bonds.len(), flat.variables.len()), (600_002, 600_001, 0));
    assert!(flat.exprs.size() < 10);
    assert_eq!(causality(&flat, &[], &[]).unresolved, []);
    assert_eq!(flat.columns(&["tip.e"]).unwrap()[0].unit.as_deref(), Some("V"));
}

#[test]
fn a_junction_takes_many_bonds() {
    let flat = flat("Se:u(1) -> 1:j\nfor k in 1..100000 { j -> R:r[k](k) }");
    assert_eq!(causality(&flat, &[], &[]).free_choices.len(), 99_999);
}

#[test]
fn long_chains_of_parameters_work_in_either_order() {
    let lines: Vec<_> = (1..=100_000).map(|k| format!("param p{k} = p{} + 1\n", k - 1)).collect();
    for chain in [lines.concat(), lines.iter().rev().map(String::as_str).collect()] {
        let flat = flat(&format!("{chain}param p0 = 0\nvar x[p100000..p100000] = 0"));
        assert_eq!(flat.names.path(flat.variables[0].name), "x[100000]");
        assert!(flat.params.iter().all(|param| param.structural));
    }
    fails(&format!("{}param p0 = p100000", lines.concat()), &["depends on itself"]);
}

#[test]
fn a_large_first_iteration_is_not_taken_for_all() {
    let flat = flat("for k in 1..2000 { if k == 1 { var big[1..60000] = 0 } }");
    assert_eq!(flat.variables.len(), 60_000);
}

#[test]
fn models_past_the_limits_are_refused() {
    let doubling: String = (1..60).map(|k| format!("model M{k} {{ M{0}:a; M{0}:b }}\n", k - 1)).collect();
    for text in [
        "C:c[1..1e12](1)",
        "var x[1..1e8]",
        "var x[1..1e5, 1..1e5]",
        "var x[1, 1, 1, 1, 1, 1, 1, 1, 1]",
        "for i in 1..9000 { for j in 1..9000 { var x[i, j] } }",
        "for i in 1..1e6 { for j in i..1e6 { var x[i, j] } }",
        "for i in 1..1e5 { for j in 1..1e5 { if i != j { var x[i, j] } } }",
        "var x\nfor i in 1..1e4 { for j in 1..1e4 { for k in 1..1e4 { x = 1 } } }",
        "model A { var x; for k in 1..1e5 { x = k } }\nA:a[1..1e5]",
        "model A { var x[1..1000] }\nmodel B { A:a[1..1000] }\nB:b[1..1000]",
        "model T { param n, at; if n > 0 { T:a(n - 1, 2 * at); T:b(n - 1, 2 * at + 1) } }\nT:t(60, 1)",
        &format!("model M0 {{ var x }}\n{doubling}"),
        "model Nest { Nest:inner[1..1000] }\nNest:outer",
        "fn f(x) = if x > 0 then f(x - 1) else 0\nvar y = f(time)",
        "fn f(n) = if n < 2 then 1 else f(n - 1) + f(n - 2)\nvar y = f(80)",
        &format!("fn f(n) = {}f(n + 1){}\nvar y = f(0)", "sin(1 + ".repeat(40), ")".repeat(40)),
    ] {
        fails(text, &["limit"]);
    }
    fails("model Nest { Nest:inner }\nNest:outer", &["`Nest` contains itself"]);
}
