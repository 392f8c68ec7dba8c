//! What `check` reports: states, dependent storages and algebraic loops.

use halfarrow_simulate::analyse;

use super::*;

#[track_caller]
fn check_structure(model: &str, expected: &[&str]) {
    let flat = flatten_text(model).unwrap();
    let analysis = analyse(&flat);
    let mut lines: Vec<String> = analysis.diagnostics.iter().map(|diagnostic| diagnostic.message.clone()).collect();
    lines.push(format!("states: {}", analysis.states.join(" ")));
    for storage in &analysis.dependent_storages {
        let name = flat.names.path(flat.nodes[storage.node.index()].name);
        lines.push(format!("{name} follows {}", storage.follows.join(" ")));
    }
    lines.extend(analysis.algebraic_loops.iter().map(|paths| format!("loop: {}", paths.join(" "))));
    assert_eq!(lines, expected);
}

#[test]
fn the_first_of_rigidly_joined_masses_keeps_its_state() {
    check_structure("1:v -> I:cart(2), I:load(3), R:drag(1)", &["states: cart.p", "load follows cart"]);
    check_structure("1:v -> I:cart(2), I:load(3, f0 = 1)", &["states: load.p", "cart follows load"]);
}

#[test]
fn a_storage_follows_through_gears_and_from_sources() {
    check_structure("1:a -> I:motor(1), TF:gear(2); gear -> I:load(1)", &["states: motor.p", "load follows motor"]);
    check_structure("Se:u(time) -> 1:i -> C:a(1), C:b(1)", &["states: a.q", "b follows a u"]);
}

#[test]
fn a_pendulum_has_its_angle_and_angular_speed_as_states() {
    let model = "var theta; der(theta) = w.f
                 1:w -> MTF:x(cos(theta)) -> I:mx(1)
                 w -> MTF:y(sin(theta)) -> I:my(1)";
    check_structure(model, &["states: w.f theta", "mx follows w.f theta", "my follows w.f theta"]);
}

#[test]
fn separate_loops_are_listed_apart() {
    let model = "Se:u(1) -> 0:v -> 1:i, 1:j; i -> R:a(1), R:b(1); j -> R:c(1), R:d { e = f^3 }";
    check_structure(model, &["states: ", "loop: a b", "loop: c d"]);
    check_structure("var x, y; x = cos(y); y = x / 2", &["states: ", "loop: x y"]);
}
