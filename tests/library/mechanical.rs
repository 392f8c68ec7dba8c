//! Mechanical parts.

use std::f64::consts::PI;

use halfarrow::Options;

use crate::physics::{run, second_order};
use crate::{check, parse};

#[test]
fn a_wheel_accelerates_a_mass() {
    check(
        "Se:torque(9 [N*m]) -> 1:axle -> Flywheel:disc(1 [kg*m^2]), Wheel:wheel(0.5 [m])
         wheel -> Mass:cart(8 [kg])",
        2.0,
        &[("disc.angle", &|t| 1.5 * t * t), ("cart.velocity", &|t| 1.5 * t), ("cart.position", &|t| 0.75 * t * t)],
    );
}

#[test]
fn a_mass_rings_on_a_spring_from_its_start_values() {
    let deflection = second_order(0.5, 25.0, 0.0, 0.1, 3.0);
    check(
        "1:v -> Mass:body(2 [kg]), SpringDamper:mount(50 [N/m], 1 [N*s/m])
         initial body.velocity = 3 [m/s]; initial mount.deflection = 0.1 [m]",
        3.0,
        &[("mount.deflection", &deflection), ("body.position", &|t| deflection(t) - 0.1)],
    );
}

#[test]
fn drag_limits_a_fall() {
    check(
        "Se:weight(-18 [N]) -> 1:v -> Mass:body(2 [kg]), Drag:air(0.5 [N*s^2/m^2])",
        3.0,
        &[("v.f", &|t| -6.0 * (1.5 * t).tanh())],
    );
}

#[test]
fn smooth_friction_opposes_motion() {
    check(
        "Sf:drive(1 [m/s^2] * time - 1 [m/s]) -> SmoothFriction:pad(5 [N], 2 [N*s/m], 0.1 [m/s])
         1:v -> I:block(2 [kg], f0 = 6 [m/s]), SmoothFriction:floor(4 [N])",
        2.0,
        &[("pad.e", &|t| 5.0 * (10.0 * (t - 1.0)).tanh() + 2.0 * (t - 1.0)), ("v.f", &|t| 6.0 - 2.0 * t)],
    );
}

#[test]
fn a_mass_bounces_between_end_stops() {
    // Each contact lasts half a period of the mass on the stop's spring.
    let contact = PI / 10.0;
    let position = |t: f64| match t - 1.0 {
        since if since < 0.0 => t,
        since if since < contact => 1.0 + 0.1 * (10.0 * since).sin(),
        since if since < contact + 1.5 => 1.0 - (since - contact),
        since if since < 2.0 * contact + 1.5 => -0.5 - 0.1 * (10.0 * (since - contact - 1.5)).sin(),
        since => -0.5 + (since - 2.0 * contact - 1.5),
    };
    check(
        "1:v -> I:ball(1 [kg], f0 = 1 [m/s]), EndStop:walls(-0.5 [m], 1 [m], 100 [N/m])",
        4.0,
        &[("walls.position", &position)],
    );
}

#[test]
fn a_damped_end_stop_takes_energy_and_never_pulls() {
    let model = parse("1:v -> I:ball(1 [kg], f0 = 1 [m/s]), EndStop:wall(-9 [m], 1 [m], 100 [N/m], 5 [N*s/m])");
    let results = run(&model, Options::new().stop(2.0).variables(["wall.e", "v.f"]));
    assert!(results["wall.e"].iter().all(|&force| force >= 0.0));
    // An uncapped damper would give exp(-pi * 0.25 / sqrt(1 - 0.25^2)) = 0.44, and the cap only lessens the loss.
    let rebound = -results["v.f"].last().unwrap();
    assert!((0.44..0.7).contains(&rebound), "{rebound}");
}
