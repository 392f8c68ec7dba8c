//! Typed ports: where their domains spread, and the units and powers that follow.

use crate::support::*;

#[track_caller]
fn check_units(text: &str, expected: &[(&str, &str)]) {
    let mut flat = flat(text);
    for (path, unit) in expected {
        assert_eq!(flat.columns(&[path]).unwrap()[0].unit.as_deref().unwrap_or_default(), *unit, "{path}");
    }
}

#[test]
fn each_domain_gives_its_units_to_a_model_that_writes_none() {
    for (domain, [effort, flow, stored]) in [
        ("electrical", ["V", "A", "C"]),
        ("translational", ["N", "m/s", "m"]),
        ("rotational", ["N*m", "rad/s", "rad"]),
        ("hydraulic", ["Pa", "m^3/s", "m^3"]),
        ("thermal", ["K", "W", "J"]),
        ("entropy", ["K", "W/K", "J/K"]),
    ] {
        check_units(
            &format!(
                "model M {{ port in a, b: {domain}; a -> R:r(1); b -> R:s(1) }}
                 M:m\nSe:u(1) -> 1:j -> C:c(1), m.a, TF:t(2)\nt -> R:far(1)\nSe:v(1) -> m.b\nvar y = c.e, w = c.energy"
            ),
            &[
                ("u.e", effort),
                ("y", effort),
                ("v.f", flow),
                ("c.q", stored),
                ("c.power", "W"),
                ("c.energy", "J"),
                ("w", "J"),
                ("far.e", ""),
            ],
        );
    }
}

#[test]
fn the_library_is_typed_and_takes_bare_numbers() {
    check_units(
        "Se:u(10 - motor.speed) -> DCMotor:motor(1, 1, 1, 1) -> Gear:gear(2) -> 1:j -> Flywheel:disc(1), SpringDamper:k(1)
         experiment { stop = 1 [s] }",
        &[("u.e", "V"), ("motor.torque", "N*m"), ("motor.speed", "rad/s"), ("disc.angle", "rad"), ("k.deflection", "rad")],
    );
}

#[test]
fn a_thermal_power_is_the_flow_and_any_other_a_product() {
    let mut flat =
        flat("var heat = r.power, true_power = c.power\nSf:s(1) -> 1:j -> R:r(1), HeatToEntropy:w\nw -> C:c(1)");
    let point = [("r.e", 2.0), ("r.f", 3.0), ("c.e", 5.0), ("c.f", 7.0), ("s.f", 11.0)];
    let column = flat.columns(&["s.power"]).unwrap()[0].expr;
    let powers = [definition(&flat, "heat"), definition(&flat, "true_power"), column];
    assert_eq!(powers.map(|power| evaluate(&flat, power, &point)), [3.0, 35.0, 11.0]);
}

#[test]
fn two_domains_need_a_converter() {
    fails("Battery:b(1, 1) -> Mass:m(1)", &["electrical port `b.b`", "translational port `m.a`", "`GY`"]);
    fails(
        "model Pass { port in a; port out b; a -> 0:inner -> b }
         Se:u(1) -> 1:j -> Flywheel:disc(1), Pass:p\np -> Mass:m(1)",
        &["`disc.a`", "`m.a`", "through `j`, `p.a`, `p.inner` and `p.b`", "`Wheel`"],
    );
    fails("Se:u(1) -> HeatToEntropy:w -> HeatCapacity:c(1, 300)", &["entropy port `w.b`", "`HeatToEntropy`"]);
    fails("model M { port in a: hydraulic; a -> Coil:c(1, 1) }\nSe:u(1) -> M:m", &["`m.a`", "`m.c.a`"]);
    fails("model M { port in a: electric; a -> R:r(1) }\nSe:u(1) -> M:m", &["no domain `electric`", "`electrical`"]);
    assert_eq!(flat("Battery:b(1, 1) -> GY:g(1) -> Mass:m(1)").bonds.len(), 6);
}

#[test]
fn a_written_unit_must_fit_the_domain() {
    fails("Se:u(1 [N]) -> Coil:c(1, 1)", &["`u`", "in N", "in V"]);
    fails("Se:u(1) -> Mass:m(2 [kg*m^2])", &["`m.body`", "kg*m^2", "must be in kg"]);
    fails("Se:u(1) -> Tank:t(1)\nstop when t.f > 2 [kg/s]", &["m^3/s and kg/s"]);
    fails("Se:u(1 [V]) -> Coil:c(1, 1)\nSe:a(1 [N]), Se:b(u.e) -> 1:j -> Mass:m(1)", &["`b`", "in V", "in N"]);
}
