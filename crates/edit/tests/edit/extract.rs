//! Making a component of a selection.

use crate::support::*;

#[test]
fn what_crosses_the_edge_becomes_the_interface() {
    let before = "# A motor.
param k = 0.05

Se:supply(12 - speed.f) -> 1:current -> GY:emf(k) -> 1:speed
current -> R:winding(1.2)
# The mechanics.
speed -> I:rotor(1e-4), R:bearing(winding.f^2) # warm

experiment { plot speed.f }

layout { current at (0, 0); speed at (5, 5) }
";
    let after = "# A motor.

model Part {
  param k
  input winding_f
  output speed_f = speed.f
  port in current

  current -> GY:emf(k) -> 1:speed
  # The mechanics.
  speed -> I:rotor(1e-4), R:bearing(winding_f^2) # warm

  layout {
    current at (0, 0)
    speed at (5, 5)
  }
}

param k = 0.05

Se:supply(12 - part.speed_f) -> 1:current -> Part:part(k = k, winding_f = winding.f)
current -> R:winding(1.2)

experiment { plot part.speed.f }

layout { current at (0, 0); part at (0, 0) }
";
    page(before).gives(extract(&["emf", "speed", "rotor", "bearing"]), after);
}

#[test]
fn a_part_of_a_model_takes_its_functions_and_bindings_and_is_still_reached_from_above() {
    let before = "model M {
  fn twice(x) = 2 * x
  input u
  var z = twice(l.y)
  output y = z
  Limiter:l(-1, 1)
  l.u = u
}

M:m(u = time)
assert m.l.y < 2
";
    let after = "model Part {
  fn twice(x) = 2 * x
  input u
  output z = twice(l.y)

  Limiter:l(-1, 1)
  l.u = u
}

model M {
  fn twice(x) = 2 * x
  input u
  output y = part.z
  Part:part(u = u)

  layout {
    part at (0, 0)
  }
}

M:m(u = time)
assert m.part.l.y < 2
";
    page(before).model("M").gives(extract(&["l", "z", "u"]), after);
}

#[test]
fn several_cut_bonds_get_ports_of_their_own() {
    let (text, _) = page("Se:u(1) -> 0:j -> R:a(1), R:b(2)\n").send(&extract(&["a", "b"])).unwrap();
    assert!(text.contains("  port in j_a, j_b\n\n  j_a -> R:a(1)\n  j_b -> R:b(2)\n"), "{text}");
    assert!(text.contains("0:j -> part.j_a, part.j_b\n"), "{text}");
}

#[test]
fn what_cannot_move_is_refused() {
    page("0:j\nfor k in 1..2 { j -> R:r[k](1) }\n").refuses(extract(&["j"]), "`j` is bonded in a `for`");
    page("if x { 0:j }\n").refuses(extract(&["j"]), "`j` is declared in an `if`");
    page("input u\n").refuses(extract(&["u"]), "select a node");
    let counter = page("discrete n\ngrafcet g { initial step a { on entry { n := 1 } } }\n");
    counter.refuses(extract(&["g"]), "select `n` too");
}
