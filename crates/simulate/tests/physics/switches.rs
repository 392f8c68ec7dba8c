//! Ideal switches: causality that changes, jumps, shorts and the energy that is lost.

use super::*;

#[test]
fn capacitors_share_their_charge_and_the_switch_takes_the_loss() {
    let model = "0:a -> C:full(1, e0 = 10), 1:link(on = time > 1); link -> C:low(3, e0 = 2)";
    check(model, ["full.e", "low.e", "full.energy", "low.energy", "link.energy", "link.e"], 2.0, |t| match t {
        ..1.0 => [10.0, 2.0, 0.0, 0.0, 0.0, 8.0],
        _ => [4.0, 4.0, 8.0 - 50.0, 24.0 - 6.0, 24.0, 0.0],
    });
    let (record, _) = simulate(model, &["full.e"], &settings(2.0));
    assert!(matches!(record.losses()[..], [lost] if (lost - 24.0).abs() < 1e-12), "{:?}", record.events);
}

#[test]
fn a_geared_clutch_conserves_momentum_through_its_gear() {
    let model = "1:a -> I:one(1, f0 = 10), 0:clutch(on = time > 1); clutch -> TF:gear(0.5) -> I:two(8)";
    check(model, ["one.f", "two.f", "clutch.energy"], 2.0, |t| match t {
        ..1.0 => [10.0, 0.0, 0.0],
        _ => [10.0 / 3.0, 5.0 / 3.0, 100.0 / 3.0],
    });
}

#[test]
fn a_nonlinear_storage_loses_what_it_held() {
    let model = "0:v -> C:c(q0 = 2) { e = q + q^3 }, Switch:s(on = time > 1)";
    check(model, ["c.q", "c.energy", "s.energy"], 2.0, |t| {
        [2.0 - 2.0 * step(t, 1.0), -6.0 * step(t, 1.0), 6.0 * step(t, 1.0)]
    });
}

#[test]
fn a_source_that_charges_a_capacitor_at_once_loses_half() {
    let model = "Se:u(4) -> 1:i -> Switch:s(on = time > 1), C:c(2)";
    check(model, ["u.energy", "c.energy", "s.energy"], 2.0, |t| [32.0, 16.0, 16.0].map(|it| it * step(t, 1.0)));
}

#[test]
fn a_mode_that_is_passed_through_leaves_the_states_alone() {
    let model = "discrete safe = 0; when time > 1 { safe := 1 }
        0:v -> C:c(1, e0 = 5), Switch:s(on = time > 1 and not safe)";
    check(model, ["c.e", "s.on"], 2.0, |_| [5.0, 0.0]);
}

#[test]
fn a_short_that_is_passed_through_is_no_error() {
    let model = "discrete handed = 0; when time > 1 { handed := 1 }
        Se:a(1) -> 1:first(on = not handed) -> 0:bus -> R:load(2)
        Se:b(3) -> 1:second(on = time > 1) -> bus";
    check(model, ["load.f"], 2.0, |t| [0.5 + step(t, 1.0)]);
}

#[test]
fn a_short_or_a_cut_that_stays_names_its_time_and_elements() {
    let record =
        check_fails("Se:u(1) -> 0:v -> R:r(1), Switch:s(on = time > 2.5)", &["r.f"], &["`s` shorts `u`", "2.5"]);
    assert_eq!(record.rows.len(), 3);
    check_fails("Sf:j(1) -> 1:valve(on = time < 3) -> C:c(1)", &["c.e"], &["`valve` blocks the flow of `j`", "time 3"]);
    check_fails("var x; der(x) = 1; MSe:u(1 + x) -> Switch:s(on = time > 2)", &["x"], &["`s` shorts `u`", "time 2"]);
    check_fails("Se:u(sin(time)) -> Diode:d", &["d.f"], &["`d` shorts `u`"]);
}

#[test]
fn a_source_with_its_own_resistance_can_be_shorted() {
    check("MSe:u(6 - 2 * s.f) -> Switch:s(on = time > 1)", ["s.f"], 2.0, |t| [3.0 * step(t, 1.0)]);
}

#[test]
fn parallel_switches_share_the_flow_and_series_ones_the_effort() {
    let parallel = "Sf:j(6) -> 0:v -> Switch:a(on = true), Switch:b(on = time > 1)";
    check(parallel, ["a.f", "b.f"], 2.0, |t| [6.0 - 3.0 * step(t, 1.0), 3.0 * step(t, 1.0)]);
    let series = "Se:u(6) -> 1:i -> R:r(1), Switch:a(on = false), Switch:b(on = time < 1)";
    check(series, ["a.e", "b.e"], 2.0, |t| [6.0 - 3.0 * step(t, 1.0), 3.0 * step(t, 1.0)]);
}

#[test]
fn written_start_values_bind_only_the_settled_mode() {
    let pair = |control: &str| format!("0:a -> C:x(1, e0 = 10), 1:link({control}); link -> C:y(1, e0 = 2)");
    check(&pair("off_when = x.e > 0"), ["x.e", "y.e"], 1.0, |_| [10.0, 2.0]);
    check_fails(&pair("on = true"), &["x.e"], &["`x`", "`y`", "at the start"]);
    check("0:a -> C:x(1, e0 = 10), 1:link(on = true); link -> C:y(1)", ["y.e"], 1.0, |_| [10.0]);
}

#[test]
fn a_junction_whose_guards_undo_each_other_never_settles() {
    let model = "Se:u(1) -> 1:relay(on_when = r.f < 0.5, off_when = time > 2 and r.f > 0.5) -> R:r(1)";
    check_fails(model, &["r.f"], &["`relay`", "never settle", "time 2"]);
    check_fails("Se:u(1) -> 1:j(on = r.f < 0.5) -> R:r(1)", &["r.f"], &["`j`", "never settle"]);
}

#[test]
fn switches_beside_resistors_share_one_compiled_mode() {
    let model = "Se:u(1) -> 0:bus; for k in 1..50 { bus -> 1:j[k](on = time > k / 50) -> R:r[k](2), C:c[k](1) }";
    let outcome = check_with(model, ["c[25].e"], &settings(2.0), 1e-7, |t| [1.0 - (-(t - 0.5).max(0.0) / 2.0).exp()]);
    assert_eq!((outcome.modes, outcome.events), (1, 50));
}

#[test]
fn a_mode_is_compiled_once() {
    let model = "Sf:j(1) -> 0:v -> C:c(1), Switch:s(on = pulse(0.25, 0.25))";
    let outcome = check_with(model, ["c.e"], &settings(10.0), 1e-9, |t| [(t % 0.25 - 0.0625).max(0.0)]);
    assert!(outcome.modes == 2 && outcome.events == 80, "{outcome:?}");
}

#[test]
fn a_switch_may_change_the_states_of_a_pendulum() {
    // The brake stops the bob dead, and lets it go again from where it stood: at the bottom, where it then stays.
    let model = "var angle; der(angle) = w.f; initial angle = -1
        1:w(on = not (caught and time < 5)) -> I:bob(1), MSe:weight(sin(angle))
        discrete caught = 0; when angle > 0 { caught := 1 }";
    let (record, _) = simulate(model, &["angle", "w.energy"], &settings(8.0));
    let [angle, lost] = record.rows.last().unwrap().1[..] else { unreachable!() };
    assert!(angle.abs() < 1e-8 && (lost - (1.0 - 1f64.cos())).abs() < 1e-7, "{angle} {lost}");
}

#[test]
fn a_short_is_found_when_it_begins_even_between_rows() {
    check_fails("Se:u(sin(5 * time)) -> Switch:s(on = time < 0.05)", &["s.f"], &["`s` shorts `u`"]);
    check_fails("Se:u(time - 2.5) -> 0:v -> I:l(1), Diode:d", &["l.f"], &["`d` shorts `u`", "time 2.5"]);
}

#[test]
fn the_accounts_of_sources_that_share_a_flow_can_be_asked_for() {
    check("Se:a(2), Se:b(2) -> 0:v", ["a.energy", "b.energy"], 1.0, |_| [0.0; 2]);
}

#[test]
fn small_linear_modes_are_exact_at_any_tolerance() {
    let model = "Se:u(5) -> 1:i -> Diode:d, I:l(1), C:c(1)";
    let loose = Settings { rtol: 1e-2, ..settings(8.0) };
    let outcome = check_with(model, ["c.e"], &loose, 1e-13, |t| [5.0 - 5.0 * t.min(std::f64::consts::PI).cos()]);
    assert_eq!(outcome.method, Method::Exact);
}

#[test]
fn a_fast_ring_that_is_not_excited_does_not_slow_the_search() {
    let model = "1:ring -> I:l(1e-9), C:c(1e-9); Sf:j(1) -> C:tank(1); output late = tank.e > 0.7";
    let outcome = check_with(model, ["late"], &settings(1.0), 0.0, |t| [step(t, 0.7)]);
    assert!(outcome.work.steps < 10_000, "{outcome:?}");
}

#[test]
fn many_switches_that_each_clamp_a_storage_share_one_mode() {
    let model = "discrete late = 0; when time > 0.75 { late := 1 }
        for k in 1..10 {
          Se:u[k](1) -> 1:j[k](on = time < k / 10 or time > 1.25) -> R:r[k](1), I:l[k](1)
          Sf:s[k](1) -> 0:v[k] -> C:c[k](2), Switch:short[k](on = time > 0.75 and (k < 5 or not late))
        }";
    let outcome = check_quietly(model, ["l[5].f", "l[5].p", "c[1].e", "c[5].e"], 2.1, |t| {
        let flow = if t < 0.5 { 1.0 - (-t).exp() } else { (1.0 - (1.25 - t).exp()).max(0.0) };
        [flow, flow, 0.5 * t * (1.0 - step(t, 0.75)), 0.5 * t]
    });
    assert_eq!(outcome.modes, 1);
}

#[test]
fn a_clamp_whose_impulse_is_looked_at_gives_it() {
    let model = "for k in 1..10 { Se:u[k](1) -> 1:j[k](on = time < 1) -> I:l[k](1) }; output flux = integral(j[3].e)";
    check_quietly(model, ["flux"], 2.1, |t| [t * step(t, 1.0)]);
}

#[test]
fn a_steady_start_is_that_of_the_settled_mode() {
    let stuck = "Se:push(1) -> 1:v -> I:mass(1), R:drag(1), DryFriction:floor(5); initial der(mass.f) = 0";
    check(stuck, ["mass.f"], 1.0, |_| [0.0]);
    check(&stuck.replace("push(1)", "push(7)"), ["mass.f"], 1.0, |_| [2.0]);
    let tank =
        "Sf:q(2) -> 0:p -> C:tank(1), 1:out; out -> Diode:valve, R:pipe { e = f * abs(f) }; initial der(tank.q) = 0";
    check(tank, ["tank.e"], 1.0, |_| [4.0]);
    let relay = "Sf:heat(if c.e < 20 then 30 else 0) -> 0:v -> C:c(1), R:wall(1); initial der(c.q) = 0";
    check_fails(relay, &["c.e"], &["no start was found"]);
}

#[test]
fn switches_that_only_rounding_parts_move_together() {
    let model = "Se:u(1) -> 1:high(on = sin(2 * pi * time) > 0) -> 0:node -> I:coil(1)
        node -> 1:low(on = sin(2 * pi * time + pi) > 0) -> Se:ground(0)";
    check(model, ["coil.f"], 30.1, |t| [0.5 * t.floor() + t.fract().min(0.5)]);
    check(&model.replace("2 * pi", "2000 * pi"), ["coil.f"], 0.0101, |t| {
        [5e-4 * (1e3 * t).floor() + (t % 1e-3).min(5e-4)]
    });
}
