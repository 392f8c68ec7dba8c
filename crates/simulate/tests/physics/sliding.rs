//! Motion along thresholds.

use super::*;

#[test]
fn dry_friction_holds_until_the_push_exceeds_it() {
    let model = "Se:push(time) -> 1:v -> I:mass(1), R:friction { e = 2 * sign(f) }";
    check(model, ["v.f", "friction.e"], 4.0, |t| [0.5 * (t - 2.0).max(0.0).powi(2), t.min(2.0)]);
}

#[test]
fn a_mass_that_sticks_has_not_reversed() {
    let model = "Se:push(1) -> 1:v -> I:mass(1, f0 = 3), R:friction { e = 2 * sign(f) }
        discrete reversals = 0, stops = 0
        when v.f < 0 { reversals := reversals + 1 }; when v.f <= 0 { stops := stops + 1 }
        assert v.f >= 0; assert time < 3.1 or friction.e < 1.5";
    check(model, ["v.f", "reversals", "stops"], 7.0, |t| [(3.0 - t).max(0.0), 0.0, step(t, 3.0)]);
}

#[test]
fn the_mean_is_of_the_two_motions_and_not_of_the_signal() {
    let model = "var x, u = -sign(x); der(x) = 0.5 + u; output effort = integral(u^2), mean = u";
    check(model, ["x", "effort", "mean"], 4.0, |t| [0.0, t, -0.5]);
}

#[test]
fn a_thermostat_without_hysteresis_holds_its_level() {
    let reached = 10.0 * (3f64).ln() / 2.0;
    for control in ["on = room.e < 20", "on_when = room.e < 20, off_when = room.e > 20"] {
        let model = format!("Se:u(60) -> 1:heater({control}) -> R:r(1), 0:room; room -> C:air(10), R:walls(1)");
        check(&model, ["room.e", "heater.on", "r.power"], 16.0, |t| {
            let level = 30.0 * (1.0 - (-t / 5.0).exp());
            if t < reached { [level, 1.0, (60.0 - level).powi(2)] } else { [20.0, 0.5, 800.0] }
        });
    }
}

#[test]
fn a_converter_slides_on_its_flow_and_follows_a_new_target() {
    let model = "Se:u(4) -> 1:feed(on = coil.f < 2 - step(3)) -> 0:node -> 1:i -> I:coil(1), Se:load(1)
        Se:ground(0) -> 1:back -> node, Diode:d";
    check(model, ["coil.f", "u.f"], 4.8, |t| match t {
        _ if t < 2.0 / 3.0 => [3.0 * t, 3.0 * t],
        _ if t < 3.0 - 1e-9 => [2.0, 0.5],
        _ if t < 4.0 => [5.0 - t, 0.0],
        _ => [1.0, 0.25],
    });
}

#[test]
fn sliding_ends_when_its_switch_is_disabled() {
    let model = "Se:u(4) -> 1:feed(on = c.e < 1 and time < 2) -> R:r(1), 0:v; v -> C:c(1, e0 = 1), R:load(1)";
    check(model, ["c.e"], 4.0, |t| [(-(t - 2.0).max(0.0)).exp()]);
}

#[test]
fn stacked_blocks_stick_and_slip_together() {
    // The ground lets go at 1, and the top block slips once it would need more than 1 to keep up, which is at 3.
    let model = "Se:push(time) -> 1:low -> I:bottom(1), R:ground { e = sign(f) }, 0:between
        between -> R:contact { e = sign(f) }, I:top(1)";
    check(model, ["bottom.f", "top.f"], 4.8, |t| match t {
        ..3.0 => [0.25 * (t - 1.0).max(0.0).powi(2); 2],
        _ => [0.5 + 0.5 * (t - 2.0).powi(2), t - 2.0],
    });
}

#[test]
fn frictions_on_geared_shafts_hold_together() {
    let model = "Se:push(time) -> 1:a -> I:one(1), R:first { e = sign(f) }, TF:gear(2)
        gear -> 1:b -> I:two(1), R:second { e = sign(f) }";
    check(model, ["a.f"], 6.4, |t| [0.1 * (t - 3.0).max(0.0).powi(2)]);
}

#[test]
fn many_masses_stick_one_after_another() {
    let model = "for k in 1..12 { 1:v[k] -> I:m[k](1, f0 = k), R:r[k] { e = sign(f) } }";
    check(model, ["m[1].f", "m[7].f", "m[12].f"], 14.0, |t| [1.0, 7.0, 12.0].map(|start: f64| (start - t).max(0.0)));
}

#[test]
fn a_ring_of_contacts_holds_although_its_forces_are_not_unique() {
    let model = "Se:push(time) -> 1:a -> I:one(1), R:ga { e = sign(f) }, 0:ab; ab -> R:c { e = 3 * sign(f) }, 1:b
        b -> I:two(1), R:gb { e = sign(f) }";
    check(model, ["a.f", "b.f"], 4.8, |t| [0.25 * (t - 2.0).max(0.0).powi(2); 2]);
}

#[test]
fn friction_with_a_damper_needs_no_mass() {
    let model = "Se:push(time) -> R:r { e = 2 * sign(f) + f }";
    check(model, ["r.f"], 4.0, |t| [(t - 2.0).max(0.0)]);
}

#[test]
fn a_kick_frees_a_mass_that_sticks() {
    let model = "1:v -> I:mass(1, f0 = 1), R:r { e = sign(f) }; when time > 2 { mass.f := -1.5 }";
    check(model, ["v.f"], 4.8, |t| [if t < 2.0 { (1.0 - t).max(0.0) } else { (t - 3.5).min(0.0) }]);
}

#[test]
fn a_threshold_may_be_curved_or_behind_a_loop() {
    let circle = "var x, y, u = if x^2 + y^2 > 1 then -1 else 1; der(x) = u * x - y; der(y) = u * y + x; initial x = 1";
    check(circle, ["x", "y"], 10.0, |t| [t.cos(), t.sin()]);
    let model = "Se:push(time) -> 1:v -> I:mass { p = f + f^3 }, R:r { e = sign(f) }";
    check(model, ["mass.p"], 3.2, |t| [0.5 * (t - 1.0).max(0.0).powi(2)]);
    let model = "var x, y; y + y^3 = 10 * sign(x); der(x) = 1 - y; output area = integral(y^2)";
    check(model, ["x", "area"], 2.0, |t| [0.0, 4.0 * t]);
}

#[test]
fn sliding_is_logged_once_at_each_end() {
    let model = "Se:push(time - 1) -> 1:v -> I:mass(1, f0 = 1), R:friction { e = 1.5 * sign(f) }";
    let (record, _) = simulate(model, &["v.f"], &settings(4.0));
    let slides: Vec<_> = record.events.iter().map(|event| (event.kind, event.subject.as_str())).collect();
    assert_eq!(slides, [true, false].map(|begins| (EventKind::Slide { begins }, "friction")));
    assert!(
        (record.events[0].time - (2.5 - 4.25f64.sqrt())).abs() < 1e-8 && (record.events[1].time - 2.5).abs() < 1e-8
    );
}

#[test]
fn friction_in_series_with_a_spring_needs_no_mass() {
    // The end goes out by 1 and comes back. The spring yields at a quarter of that, either way.
    let model = "Sf:end(1 - 2 * step(1)) -> 0:force -> C:spring(0.25), R:friction { e = sign(f) }";
    check(model, ["spring.e"], 2.1, |t| [(4.0 * t).min(1.0).min((5.0 - 4.0 * t).max(-1.0))]);
    check(&model.replace("(0.25)", "(0.25, e0 = -0.5)"), ["spring.e"], 0.8, |t| [(4.0 * t - 0.5).min(1.0)]);
}

#[test]
fn a_block_on_a_belt_sticks_at_its_speed_time_after_time() {
    let model = "Sf:belt(0.1) -> 0:contact -> R:friction { e = sign(f) * (1 + 0.5 * exp(-(f / 0.05)^2)) }, 1:v
        v -> I:block(1), C:spring(1)";
    let (record, _) = simulate(model, &["block.f"], &Settings { interval: 0.5, rtol: 1e-6, ..settings(300.0) });
    let fastest = record.rows.iter().map(|(_, values)| values[0]).fold(0.0, f64::max);
    assert!(record.events.len() > 40 && (fastest - 0.1).abs() < 1e-11, "{fastest}");
}

#[test]
fn two_strict_comparisons_leave_no_gap_between_them() {
    let model = "Se:u(12) -> 1:high(on = l.f < 1) -> 0:node -> 1:i -> I:l(1e-3), R:r(5)
        node -> 1:low(on = l.f > 1) -> Se:ground(0)";
    check(model, ["l.f"], 1e-3, |t| [(2.4 * (1.0 - (-5e3 * t).exp())).min(1.0)]);
}

#[test]
fn a_body_leaves_a_stop_along_the_tangent() {
    let model = "Se:push(sin(time)) -> 1:v -> I:mass(1), Se:weight(0.5), HardStop:floor(low = 0)";
    let lift = std::f64::consts::FRAC_PI_6;
    check(model, ["mass.f"], 3.0, |t| [if t < lift { 0.0 } else { lift.cos() - t.cos() - (t - lift) / 2.0 }]);
}

#[test]
fn friction_with_one_level_breaks_away_and_sticks_again() {
    let model = "Sf:end(cos(time)) -> 0:force -> C:spring(0.5), DryFriction:pad(1)";
    check(model, ["spring.e"], 3.0, |t| {
        [if t < std::f64::consts::FRAC_PI_2 { (2.0 * t.sin()).min(1.0) } else { 2.0 * t.sin() - 1.0 }]
    });
}
