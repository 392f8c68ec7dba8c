//! Parameters and inputs.

use halfarrow_expr::{Depends, ExprId};

use crate::support::*;

#[test]
fn parameters_stay_symbols_unless_they_shape_the_graph() {
    let flat = flat(
        "0:j -> R:r(N * size), C:c(derived), I:i(N / half)
         param derived = 2 * size, size = 3, N = 2 * half, half = 2, flag = 1, index = 1
         var x[1..N] = if flag then 1 else 2
         var y = x[index]",
    );
    let params: Vec<_> = flat
        .params
        .iter()
        .map(|param| format!("{} {} {}", flat.names.path(param.name), param.value, param.structural))
        .collect();
    assert_eq!(params, ["derived 6 false", "size 3 false", "N 4 true", "half 2 true", "flag 1 true", "index 1 true"]);
    assert_eq!(flat.exprs.literal(value(&flat, "i")), Some(2.0));
    assert_eq!(flat.exprs.depends(value(&flat, "r")), Depends::PARAM);
    assert_eq!([constant(&flat, "r"), constant(&flat, "c")], [12.0, 6.0]);
}

#[test]
fn a_parameter_is_structural_through_a_component() {
    let flat = flat("model Row { param n, v; var x[1..n] = v }\nparam count = 2, level = 5\nRow:row(count, level)");
    assert_eq!([flat.params[0].structural, flat.params[1].structural], [true, false]);
    assert_eq!(flat.exprs.depends(definition(&flat, "row.x[2]")), Depends::PARAM);
}

#[test]
fn arguments_are_positional_or_named_and_defaults_follow_them() {
    let flat = flat(
        "model M { param a, b = 2 * a, c = b + 1; var sum = 100 * a + 10 * b + c }
         M:one(1); M:two(1, 5); M:three(c = 9, a = one.c)
         for k in 1..2 { param w[k] = k^2; M:row[k](w[k]) }",
    );
    let sums =
        ["one", "two", "three", "row[2]"].map(|name| flat.exprs.constant(definition(&flat, &format!("{name}.sum"))));
    assert_eq!(sums, [123.0, 156.0, 369.0, 489.0].map(Some));
}

#[test]
fn a_range_may_use_the_parameter_of_a_component_below_it() {
    assert_eq!(
        flat("var x[1..outer.inner.n] = 0\nmodel A { param n = 3 }\nmodel B { A:inner }\nB:outer").variables.len(),
        3
    );
}

#[test]
fn wrong_parameters_are_errors() {
    fails("param a = b, b = c, c = a", &["`a` depends on itself", "`b` and `c`"]);
    fails("param a", &["`a` has no value", "--set a="]);
    fails("model M { param size }\nM:m[1..3]", &["`m[1].size` has no value"]);
    fails("param a = sin(time)", &["`a` cannot vary", "`input`"]);
    fails("var x = 1\nmodel M { param a }\nM:m(x)", &["`m.a` cannot vary", "`input`"]);
    fails("param a = step(1)", &["`input`"]);
    fails("param a = integral(1)", &["`input`"]);
    fails("model M { param gain = 1 }\nM:m(gian = 2)", &["`gian`", "`gain`"]);
    fails("model M { param gain = 1; input u = 0 }\nM:m(1, 2)", &["too many"]);
    fails("model M { param gain = 1 }\nM:m(1, gain = 2)", &["`m.gain` is given twice"]);
    fails("model M { param gain = 1 }\nM:m\nm.gain = 2", &["no variable", "argument"]);
}

#[test]
fn a_constant_must_be_finite() {
    fails("param zero = 0, a = 1 / zero", &["`a`", "infinite"]);
    fails("var x = time * sqrt(-1)", &["`x`", "not a number"]);
    fails("var x = exp(1000)", &["infinite"]);
    assert_eq!(flat("param zero = 0, a = if zero > 0 then 1 / zero else 7").params[1].value, 7.0);
}

#[test]
fn every_input_gets_exactly_one_equation() {
    let flat = flat(
        "model M { input u = 1 }
         M:default; M:argument(u = 2); M:equation
         equation.u = 3
         input free, given = 4, bound = 0
         bound = 5
         output b = 0, a = 0",
    );
    let paths = ["default.u", "argument.u", "equation.u", "given", "bound"];
    assert_eq!(paths.map(|path| flat.exprs.constant(definition(&flat, path)).unwrap()), [1.0, 2.0, 3.0, 4.0, 5.0]);
    assert_eq!(definition(&flat, "free"), ExprId::ZERO);
    let names = |variables: &[_]| variables.iter().map(|&variable| flat.variable_path(variable)).collect::<Vec<_>>();
    assert_eq!(names(&flat.inputs), ["free", "given", "bound"]);
    assert_eq!(names(&flat.outputs), ["b", "a"]);
}

#[test]
fn an_input_of_a_component_is_bound_once() {
    fails("model M { input u }\nM:m", &["`m.u` is not bound"]);
    fails("model M { input u }\nM:m\n2 * m.u = 1", &["`m.u` is not bound"]);
    fails("model M { input u }\nM:m(u = 1)\nm.u = 2", &["`m.u` is bound twice"]);
    fails("model M { if false { input u } }\nM:m(u = 1)", &["`m.u` does not exist"]);
}
