//! Types, descriptions and layout, and the bonds that depend on the mode.

use halfarrow_model::{Flat, NameId, flatten_text, mode_dependence};

fn name(flat: &Flat, path: &str) -> NameId {
    flat.names.all().find(|&name| flat.names.path(name) == path).unwrap()
}

#[test]
fn a_description_follows_the_declaration_that_is_taken() {
    let flat = flatten_text(
        r#"model Load "Takes power" { param r = 1 "Resistance"; port in a
             if r > 1 { a -> R:x(r) "High" } else { a -> R:x(r) "Low" } }
           Load:l[1..2] "Both"; Se:u(1) -> 0:j -> l[1], l[2], Tank:t(1)"#,
    )
    .unwrap();
    let described = ["l[2]", "l[2].r", "l[1].x", "u"].map(|path| flat.description(name(&flat, path)));
    assert_eq!(described, [Some("Both"), Some("Resistance"), Some("Low"), None]);
    let mut types: Vec<_> =
        flat.component_types().into_iter().map(|(first, model)| (flat.names.path(first), model.is_library)).collect();
    types.sort();
    assert_eq!(types, [("l[1]".to_owned(), false), ("t".to_owned(), true)]);
    assert_eq!(flat.model_type(name(&flat, "l[1]")).unwrap().description.as_deref(), Some("Takes power"));
}

#[test]
fn a_file_without_statements_lends_its_layout() {
    let flat =
        flatten_text("model M { Se:u(1) -> R:r[3](1) }\nlayout { r[2 * 2 - 1] at (1, -2); r[9] at (0, 0) }").unwrap();
    let positions: Vec<_> = flat.positions(NameId::ROOT).iter().map(|position| (position.name, position.at)).collect();
    assert_eq!(positions, [(Some(name(&flat, "r[3]")), [1.0, -2.0]), (None, [0.0, 0.0])]);
}

#[test]
fn many_switches_are_sampled() {
    for (count, is_complete) in [(3, true), (40, false)] {
        let valves = format!("Se:u(1) -> 0:bus; for k in 1..{count} {{ bus -> 1:v[k](on = time > k) -> R:r[k](1) }}");
        let found = mode_dependence(&flatten_text(&valves).unwrap());
        // Only each resistor's bond turns.
        assert_eq!(found.bonds, [vec![false], [false, true].repeat(count)].concat());
        assert_eq!(found.is_complete, is_complete);
    }
}
