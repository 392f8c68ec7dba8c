//! Adding, removing and reversing bonds in chains and fans.

use serde_json::json;

use crate::support::*;

const LOOP: &str = "Se:v(1) -> 1:loop -> R:r(2), C:c(1), I:i(3)\n";

#[test]
fn drawing_from_an_empty_page_gives_one_chain_in_any_order() {
    let nodes = [add("Se", "v", "1"), add("1", "loop", ""), add("R", "r", "2"), add("C", "c", "1"), add("I", "i", "3")];
    let loose = page("").gives(json!(nodes), "Se:v(1)\n1:loop\nR:r(2)\nC:c(1)\nI:i(3)\n");
    for place in 0..4 {
        let mut bonds = vec![bond("loop", "r"), bond("loop", "c"), bond("loop", "i")];
        bonds.insert(place, bond("v", "loop"));
        loose.gives(json!(bonds), LOOP);
    }
}

#[test]
fn a_bond_joins_a_chain_only_if_that_adds_no_other() {
    let text = page("Se:v(1) -> 1:a -> 0:b -> R:r(1)\nC:c(1)\n");
    text.gives(bond("a", "c"), "Se:v(1) -> 1:a -> 0:b -> R:r(1)\nC:c(1)\n".replace("C:c", "a -> C:c").as_str());
    text.gives(bond("b", "c"), "Se:v(1) -> 1:a -> 0:b -> R:r(1), C:c(1)\n");
    text.gives(bond("c", "a"), "Se:v(1), C:c(1) -> 1:a -> 0:b -> R:r(1)\n");
    page("0:a -> 1:b, 1:c\n\nexperiment { stop = 1 }\n").changes(bond("b", "c"), "1:c\n", "1:c\nb -> c\n");
}

#[test]
fn a_bond_follows_the_style_and_leaves_comments_with_their_nodes() {
    page("0:a->R:r(1),R:s(1)\nC:c(1)").gives(bond("a", "c"), "0:a->R:r(1),R:s(1),C:c(1)\n");
    page("0:a -> R:r(1)\nC:c(1) # store\n").changes(bond("a", "c"), "R:r(1)", "R:r(1), c");
    let long = format!("0:a -> R:r(1) \"{}\"\nC:c(1)\n", "x".repeat(100));
    page(&long).changes(bond("a", "c"), "C:c", "a -> C:c");
}

#[test]
fn a_port_is_named_only_if_it_must_be() {
    let text = page("model M {\n  port in a, b\n  port out c\n}\n\nM:m\n0:j\n");
    text.changes(bond("m.c", "j"), "M:m\n0:j", "M:m -> 0:j");
    text.changes(bond("j", "m.b"), "0:j", "0:j -> m.b").changes(unbond("j", "m.b"), " -> m.b", "");
    text.refuses(bond("j", "m.d"), "`m` has no port `d`");
    page("Se:v(1) -> Mass:m(1)\n").gives(unbond("v", "m.p"), "Se:v(1)\nMass:m(1)\n");
}

#[test]
fn removing_a_bond_splits_the_chain_and_keeps_each_declaration() {
    page(LOOP).gives(unbond("v", "loop"), "Se:v(1)\n1:loop -> R:r(2), C:c(1), I:i(3)\n");
    page(LOOP).gives(unbond("loop", "c"), "Se:v(1) -> 1:loop -> R:r(2), I:i(3)\nC:c(1)\n");
    page("0:a -> 1:b, 1:c -> 0:d\n").gives(unbond("a", "b"), "0:a -> 1:c\n1:b, c -> 0:d\n");
    page("0:a; 0:b; a -> b; 0:c\n").gives(unbond("a", "b"), "0:a; 0:b; 0:c\n");
    page("if x { 0:a -> 1:b -> 0:c }\n").gives(unbond("a", "b"), "if x { 0:a; 1:b -> 0:c }\n");
}

#[test]
fn comments_and_line_breaks_in_a_chain_survive() {
    let text = page("0:j ->\n  R:a(1), # first\n  R:b(2), # second\n  R:c(3) # third\n");
    text.gives(remove(&["b"]), "0:j ->\n  R:a(1), # first\n  # second\n  R:c(3) # third\n");
}

#[test]
fn reversing_twice_restores_the_chain() {
    let reversed = page(LOOP).gives(reverse("v", "loop"), "1:loop -> R:r(2), C:c(1), I:i(3), Se:v(1)\n");
    reversed.gives(reverse("loop", "v"), LOOP);
    page("0:a -> 1:b # note\n").gives(reverse("a", "b"), "1:b -> 0:a # note\n");
    page("if x { 0:a -> 1:b -> 0:c }\n").gives(reverse("b", "c"), "if x { 0:a -> 1:b; 0:c -> b }\n");
}

#[test]
fn what_an_if_declares_is_bonded_in_its_branch() {
    let text = page("0:j\nif x { R:a(1) } else { R:b(1) }\n");
    text.changes(bond("j", "a"), "R:a", "j -> R:a");
    text.refuses(bond("a", "b"), "different branches");
}

#[test]
fn bonds_of_a_for_are_refused_and_written_ones_to_its_members_are_not() {
    let text = page("0:j\nfor k in 1..N { j -> 1:s[k] }\ns[N] -> De:tip\n");
    text.refuses(unbond("j", "s[2]"), "is made by a `for`: edit it in the text");
    text.refuses(reverse("j", "s[2]"), "edit it in the text");
    text.refuses(remove(&["j"]), "edit it in the text");
    text.refuses(remove(&["s[2]"]), "`s[2]` is made by a `for`: edit it in the text");
    text.changes(reverse("s[9]", "tip"), "s[N] -> De:tip", "De:tip -> s[N]");
    text.changes(json!([add("R", "r", "1"), bond("s[2]", "r")]), "tip\n", "tip\ns[2] -> R:r(1)\n");
}

#[test]
fn senseless_bonds_are_refused() {
    let text = page(&format!("param k = 1\n{LOOP}"));
    text.refuses(bond("loop", "loop"), "itself");
    text.refuses(bond("loop", "r"), "already bonded");
    text.refuses(bond("loop", "k"), "`k` takes no bond");
    text.refuses(bond("loop", "nothing"), "there is no `nothing`");
    text.refuses(bond("loop", "r[1]; x"), "is not a name");
    text.refuses(reverse("r", "loop"), "there is no bond from `r` to `loop`");
}

#[test]
fn the_uses_of_a_model_name_its_port_once_it_has_a_second() {
    let model = "model M {\n  port in a\n  port out b\n}\n";
    let uses = "Se:u(1) -> M:m -> s[1]\nM:s[1..2]\nfor k in 1..1 { s[k] -> s[k+1] -> R:r[k](1) }\n";
    let named = "Se:u(1) -> m.a\nM:m -> s[1].a\nM:s[1..2]\nfor k in 1..1 { s[k+1] -> R:r[k](1); s[k] -> s[k+1].a }\n";
    let expected = model.replace("b\n", "b\n  port in c\n") + named;
    page(&format!("{model}{uses}")).model("M").gives(add("port in", "c", ""), &expected);
}
