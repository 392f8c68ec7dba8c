//! Parts that stick or collide.

use std::f64::consts::PI;

use halfarrow::Options;

use crate::{check, parse};

#[test]
fn a_block_breaks_away_at_the_static_level_and_slides_at_the_kinetic_one() {
    let speed = |t: f64| if t < 3.0 { 0.0 } else { (t - 3.0) * (t + 3.0 - 4.0) / 4.0 };
    check(
        "Se:push(1 [N/s] * time) -> 1:v -> I:block(2 [kg]), DryFriction:floor(0.2, 0.3, load = 10 [N])
         Se:pull(-time) -> 1:w -> I:other(2), DryFriction:even(2)",
        5.0,
        &[
            ("v.f", &speed),
            ("floor.e", &|t| if t < 3.0 { t } else { 2.0 }),
            ("floor.stuck", &|t| f64::from(t < 3.0)),
            ("w.f", &|t| -(t - 2.0).max(0.0).powi(2) / 4.0),
        ],
    );
}

#[test]
fn a_moving_block_slides_to_rest_and_stays() {
    check(
        "Se:slope(1 [N]) -> 1:v -> I:block(2 [kg], f0 = -6 [m/s]), DryFriction:floor(3 [N], 4 [N])",
        5.0,
        &[("v.f", &|t| (2.0 * t - 6.0).min(0.0)), ("floor.e", &|t| if t < 3.0 { -3.0 } else { 1.0 })],
    );
}

#[test]
fn an_oscillator_loses_as_much_in_each_swing_and_then_sticks() {
    // The turning points are 7.5, -5.5, 3.5 and -1.5, where the spring is below the static level.
    let deflection = |t: f64| match (t / PI) as u32 {
        0 => 1.0 + 6.5 * t.cos(),
        1 => -1.0 + 4.5 * t.cos(),
        2 => 1.0 + 2.5 * t.cos(),
        _ => -1.5,
    };
    check("1:v -> I:mass(1), C:spring(1, q0 = 7.5), DryFriction:floor(1, 2)", 13.0, &[("spring.q", &deflection)]);
}

#[test]
fn friction_needs_no_mass() {
    // Behind a spring it holds until the force is 3, and then lets that drop to 2. It sticks when the drive turns.
    let force = |t: f64| match t {
        ..3.0 => t,
        ..5.0 => 2.0,
        ..10.0 => 7.0 - t,
        _ => -2.0,
    };
    check(
        "Sf:drive(if time < 5 then 1 else -1) -> 0:link -> C:spring(1), DryFriction:pad(2, 3)
         Se:push(4 * sin(time)) -> 1:v -> R:oil(0.5), DryFriction:seal(2)
         Sf:crank(cos(time)) -> DryFriction:forced(2, 3)",
        12.0,
        &[
            ("spring.e", &force),
            ("v.f", &|t| 2.0 * (4.0 * t.sin() - (4.0 * t.sin()).clamp(-2.0, 2.0))),
            ("forced.e", &|t| 2.0 * t.cos().signum()),
        ],
    );
}

#[test]
fn at_the_start_only_momentum_or_the_static_level_makes_it_slide() {
    check(
        "Sf:belt(-2) -> 0:grip -> I:parcel(1), DryFriction:rubber(1, 3)
         Se:push(2.5) -> 1:v -> R:oil(1), DryFriction:seal(2, 3)
         Se:shove(4) -> 1:w -> R:grease(1), DryFriction:gland(2, 3)
         Se:lean(-2.5) -> DryFriction:wall(2, 3)
         0:hub -> C:wound(1, e0 = 2.5), DryFriction:catch(2, 3)",
        3.0,
        &[
            ("parcel.f", &|t| -t.min(2.0)),
            ("v.f", &|_| 0.0),
            ("w.f", &|_| 2.0),
            ("wall.f", &|_| 0.0),
            ("wound.e", &|_| 2.5),
        ],
    );
}

#[test]
fn a_brake_stops_a_wheel_and_holds_it_until_released() {
    let speed = |t: f64| match t {
        ..1.0 => 5.0 + t,
        ..6.0 => (6.0 - 2.0 * (t - 1.0)).max(0.0),
        _ => t - 6.0,
    };
    check(
        "Se:load(2 [N*m]) -> 1:w -> I:wheel(2 [kg*m^2], f0 = 5 [rad/s]), Brake:brake(12 [N*m], engagement = pedal)
         var pedal = if time > 1 and time < 6 then 0.5 else 0",
        8.0,
        &[("w.f", &speed), ("brake.locked", &|t| f64::from((4.0..6.0).contains(&t)))],
    );
}

#[test]
fn a_clutch_slips_locks_and_slips_again_when_overloaded() {
    // The speeds meet at 2.5 after 2.5 s. From t = 5, staying locked would take a torque of 6.
    let engine = |t: f64| (10.0 - 3.0 * (t - 1.0)).clamp(2.5, 10.0) + 5.0 * (t - 5.0).max(0.0);
    check(
        "Se:drive(8 [N*m] * step(5)) -> 1:w -> I:engine(1 [kg*m^2], f0 = 10 [rad/s])
         w -> Clutch:clutch(3 [N*m], 4 [N*m], engagement = time > 1) -> Flywheel:load(3 [kg*m^2])",
        7.0,
        &[
            ("engine.f", &engine),
            ("load.speed", &|t| (t - 1.0).clamp(0.0, 2.5) + (t - 5.0).max(0.0)),
            ("clutch.locked", &|t| f64::from((3.5..5.0).contains(&t))),
        ],
    );
}

#[test]
fn a_ball_bounces_to_rest_on_a_stop_and_can_be_lifted_off() {
    // Dropped from 5 m, it lands at t = 1, and each flight lasts half as long as the one before, until t = 3.
    let height = |t: f64| match t {
        ..1.0 => 5.0 - 5.0 * t * t,
        ..3.0 => {
            let flight = (3.0 - t).log2().ceil().exp2() / 2.0;
            let since = t - (3.0 - 2.0 * flight);
            5.0 * since * (flight - since)
        }
        _ => (t - 4.0).max(0.0).powi(2),
    };
    check(
        "Se:force(if time < 4 then -20 [N] else 4 [N]) -> 1:v -> I:ball(2 [kg]), HardStop:floor(0 [m], restitution = 0.5)
         initial floor.position = 5 [m]",
        5.0,
        &[("floor.position", &height), ("floor.e", &|t| if (3.0..4.0).contains(&t) { -20.0 } else { 0.0 })],
    );
}

#[test]
fn a_lively_ball_comes_to_rest_too() {
    // The flights add up to (1 + 0.95) / (1 - 0.95) = 39 s.
    let model = parse("Se:g(-10) -> 1:v -> I:ball(1), HardStop:floor(-5, restitution = 0.95)");
    let results = crate::physics::run(&model, Options::new().stop(39.1).variables(["v.f", "floor.e"]));
    assert_eq!([results["v.f"].last(), results["floor.e"].last()], [Some(&0.0), Some(&-10.0)]);
}

#[test]
fn an_elastic_mass_runs_to_and_fro_between_stops() {
    check(
        "1:v -> I:puck(3 [kg], f0 = 1 [m/s]), HardStop:walls(-1 [m], 1 [m], 1)",
        10.0,
        &[("walls.position", &|t| ((t + 3.0) % 4.0 - 2.0).abs() - 1.0)],
    );
}

#[test]
fn a_sliding_block_rebounds_and_friction_turns_with_it() {
    // It meets the stop at t = 1 with a speed of 4.
    check(
        "1:v -> I:block(1, f0 = 5), DryFriction:floor(1, 2), HardStop:wall(high = 4.5, restitution = 0.5)",
        4.0,
        &[("v.f", &|t| if t < 1.0 { 5.0 - t } else { (t - 3.0).min(0.0) })],
    );
}

#[test]
fn a_stop_holds_a_piston_that_has_no_mass() {
    let position = |t: f64| if t < PI { (1.0 - t.cos()).min(0.5) } else { (-0.5 - t.cos()).max(-0.5) };
    check("Se:push(sin(time)) -> 1:v -> R:oil(1), HardStop:ends(-0.5, 0.5)", 6.0, &[("ends.position", &position)]);
}

#[test]
fn backlash_passes_momentum_on_once_the_gap_is_closed() {
    // The gaps close at t = 1. The elastic pair then parts at the speed at which it met, and meets again at t = 3.
    check(
        "1:a -> I:driver(1 [kg], f0 = 4 [m/s]), Backlash:dead(8 [m])\ndead -> I:driven(3 [kg])
         1:b -> I:hammer(1, f0 = 4), Backlash:live(8, 1)\nlive -> I:anvil(3)",
        4.0,
        &[
            ("driver.f", &|t| if t < 1.0 { 4.0 } else { 1.0 }),
            ("driven.f", &|t| f64::from(t >= 1.0)),
            ("dead.position", &|t| 4.0 * t.min(1.0)),
            ("hammer.f", &|t| if (1.0..3.0).contains(&t) { -2.0 } else { 4.0 }),
            ("anvil.f", &|t| if (1.0..3.0).contains(&t) { 2.0 } else { 0.0 }),
        ],
    );
}

#[test]
fn impossible_contacts_are_errors() {
    for (part, saying) in [
        ("DryFriction:x(2, 1)", "between zero and the static one"),
        ("HardStop:x(1, 2)", "must start between its stops"),
        ("HardStop:x(-1, 1, 1.5)", "between 0 and 1"),
    ] {
        let error = parse(&format!("1:v -> I:mass(1), {part}")).run(&Options::new()).unwrap_err();
        assert!(error.to_string().contains(saying), "{error}");
    }
}
