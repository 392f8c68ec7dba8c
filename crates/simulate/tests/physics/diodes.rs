//! Ideal diodes, alone and solved together.

use std::f64::consts::PI;

use super::*;

const BRIDGE: &str = "Se:earth(0) -> 0:neutral
    live -> 1:j1 -> Diode:d1, 0:plus; neutral -> 1:j2 -> Diode:d2, plus
    0:minus -> 1:j3 -> Diode:d3, live; minus -> 1:j4 -> Diode:d4, neutral
    plus -> 1:through -> minus\n";

#[test]
fn a_freewheeling_diode_takes_the_flow_until_it_ends() {
    for diode in ["Diode:d", "1:d(on_when = d.e > 0, off_when = d.f < 0, initially = false)"] {
        let model = format!(
            "Se:u(2) -> 1:feed(on = time < 1) -> 0:node -> 1:i -> R:r(1), I:coil(1, f0 = 2)
            Se:drop(-1) -> 1:back -> node; back -> {diode}"
        );
        check(&model, ["coil.f"], 4.0, |t| [(3.0 * (-(t - 1.0).max(0.0)).exp() - 1.0).max(0.0)]);
    }
}

#[test]
fn closing_a_switch_turns_a_conducting_diode_off() {
    for diode in ["Diode:d", "1:d(on_when = d.e > 0, off_when = d.f < 0)"] {
        let model = format!(
            "Se:u(1) -> 1:feed(on = pulse(1, 0.5)) -> 0:node -> I:coil(1); Se:ground(0) -> 1:back -> node; back -> {diode}"
        );
        check(&model, ["coil.f"], 4.0, |t| [0.5 * t.floor() + t.fract().min(0.5)]);
    }
}

#[test]
fn a_bridge_on_a_coil_commutates() {
    for source in ["Se:u(sin(time))", "var x; der(x) = 1; MSe:u(sin(x))"] {
        let model = format!("{source} -> 0:live; {BRIDGE} through -> I:coil(1)");
        check(&model, ["coil.f"], 10.0, |t| [2.0 * (t / PI).floor() + 1.0 - (t % PI).cos()]);
    }
}

#[test]
fn all_four_diodes_conduct_while_a_line_inductance_reverses() {
    // The line's current goes from 1 to -1 under the source alone, and the load sees nothing meanwhile.
    let model = format!("Se:u(1 - 2 * step(1)) -> 1:line -> I:l(1, f0 = 1), 0:live; {BRIDGE} through -> Sf:load(1)");
    check(&model, ["l.f", "load.e"], 4.4, |t| [(2.0 - t).clamp(-1.0, 1.0), 1.0 - step(t, 1.0) + step(t, 3.0)]);
}

#[test]
fn three_phases_hand_the_load_on() {
    let model = "0:out -> R:load(2)
        for k in 0..2 { Se:u[k](cos(time - 2 * pi * k / 3)) -> 1:j[k] -> Diode:d[k], out }";
    check(model, ["load.f"], 13.0, |t| {
        [(0..3).map(|k| (t - 2.0 * PI * f64::from(k) / 3.0).cos()).fold(0.0, f64::max) / 2.0]
    });
}

#[test]
fn diodes_in_series_and_in_parallel_act_as_one() {
    let series = "Se:u(sin(time)) -> 1:i -> Diode:a, Diode:b, Diode:c, R:r(2)";
    check(series, ["r.f"], 13.0, |t| [t.sin().max(0.0) / 2.0]);
    let parallel = "Se:u(sin(time)) -> 1:i -> R:r(2), 0:pair; pair -> Diode:a, Diode:b";
    check(parallel, ["r.f"], 13.0, |t| [t.sin().max(0.0) / 2.0]);
}

#[test]
fn a_diode_passes_an_impulse_and_then_blocks() {
    let model = "0:a -> C:x(1, e0 = 4), 1:link(on = time > 1); link -> Diode:d, 0:b; Sf:tap(step(1)) -> b -> C:y(1)";
    check(model, ["x.e", "y.e"], 2.0, |t| if t < 1.0 { [4.0, 0.0] } else { [2.0, 1.0 + t] });
}

#[test]
fn a_diode_that_is_tied_at_the_start_shows_where_it_goes() {
    check("Se:u(sin(time)) -> 1:i -> Diode:d, C:c(2)", ["d.f", "c.e"], 8.0, |t| match t < PI / 2.0 {
        true => [2.0 * t.cos(), t.sin()],
        false => [0.0, 1.0],
    });
}

#[test]
fn a_coil_that_starts_with_a_flow_starts_with_its_diode_on() {
    check("1:i -> I:coil(1, f0 = 2), R:r(1), Diode:d", ["coil.f"], 3.0, |t| [2.0 * (-t).exp()]);
    check_fails("1:i -> I:coil(1, f0 = -2), R:r(1), Diode:d", &["coil.f"], &["`coil`", "start"]);
}

#[test]
fn a_resonant_charge_stops_at_twice_the_source() {
    for (capacity, inductance) in [(1.0, 1.0), (1e-12, 1e-6)] {
        let model = format!("Se:u(5) -> 1:i -> Diode:d, I:l({inductance}), C:c({capacity})");
        let rate = f64::sqrt(capacity * inductance).recip();
        check(&model, ["c.e"], 8.0 / rate, |t| [5.0 - 5.0 * (rate * t).min(PI).cos()]);
    }
}

#[test]
fn a_diode_beside_a_nonlinear_resistor_blocks() {
    check("Se:u(sin(time)) -> 1:i -> Diode:d, R:r { e = f * abs(f) }", ["r.f"], 10.0, |t| [t.sin().max(0.0).sqrt()]);
}

#[test]
fn diodes_see_the_impulses_of_the_start() {
    check("Sf:j(2) -> 0:v -> I:l(1), Diode:d", ["l.f", "d.f"], 1.0, |_| [0.0, 2.0]);
    check("0:v -> I:a(1, f0 = -2), I:b(1), Diode:d", ["a.f", "b.f"], 1.0, |_| [-2.0, 0.0]);
    check("Se:u(1 - time) -> 1:i -> Diode:d, C:c(1)", ["c.e", "c.energy"], 1.0, |_| [1.0, 0.0]);
}

#[test]
fn a_flow_passes_from_one_diode_to_its_opposite() {
    let model = "Sf:j(cos(time)) -> 0:v -> Diode:a; 1:back -> Diode:b, v";
    check(model, ["a.f", "b.f", "b.energy"], 10.0, |t| [t.cos().max(0.0), (-t.cos()).max(0.0), 0.0]);
}

#[test]
fn many_diodes_beside_resistors_are_kinks_unless_they_are_asked_about() {
    // Each capacitor charges from the ramp once that passes its own start.
    let model =
        "Se:u(time) -> 0:bus; for k in 1..40 { bus -> 1:j[k] -> Diode:d[k], R:r[k](1), C:c[k](1, e0 = k / 10) }";
    let exact = |t: f64| [if t < 2.0 { 2.0 } else { t - 1.0 + (2.0 - t).exp() }];
    let quiet = check_quietly(model, ["c[20].e"], 5.0, exact);
    let logged = check_with(model, ["c[20].e"], &settings(5.0), 1e-7, exact);
    assert_eq!([quiet.events, quiet.modes, logged.events, logged.modes], [0, 1, 40, 1]);
}

#[test]
fn many_diodes_in_series_with_coils_share_one_mode() {
    let model = "for k in 1..10 { Se:u[k](1 - 2 * step(k / 10)) -> 1:j[k] -> Diode:d[k], I:l[k](1) }";
    let outcome = check_quietly(model, ["l[3].f", "d[3].e"], 2.1, |t| [t.min(0.6 - t).max(0.0), -step(t, 0.6)]);
    assert_eq!(outcome.modes, 1);
}

#[test]
fn a_diode_commutates_through_a_modulated_transformer() {
    let model = "Se:u(1) -> MTF:ratio(1 / (1 + time)) -> 1:feed(on = time < 1 or time > 2) -> 0:node -> I:coil(1)
        Se:ground(0) -> 1:back -> Diode:d, node";
    let area = |t: f64| t + t * t / 2.0;
    check(model, ["coil.f"], 3.0, |t| [area(t.min(1.0)) + area(t.max(2.0)) - area(2.0)]);
}

#[test]
fn a_coil_keeps_its_flow_when_a_series_diode_and_a_bridge_commutate() {
    let model = format!("Se:u(sin(time)) -> 1:line -> Diode:series, 0:live; {BRIDGE} through -> I:coil(1, f0 = 1)");
    check(&model, ["coil.f"], 10.0, |t| {
        let phase = (t % (2.0 * PI)).min(PI);
        [2.0 + 2.0 * (t / (2.0 * PI)).floor() - phase.cos()]
    });
}

#[test]
fn diodes_that_all_want_to_turn_at_once_find_their_way() {
    // At the crest the bridge's diodes and the coil's meet in one instant, with the capacitor barely charged.
    let model = "0:n4; 0:n6; 0:n7; 0:n8; 0:n9; n4 -> 1:s -> n6; Se:u(-1.05 - 1.06 * sin(6.32 * time)) -> s
        n7 -> 1:a -> Diode:d1, n6; n7 -> Diode:d2; n7 -> 1:b -> I:coil(1), n6
        1:c -> Diode:d4, n8; n4 -> 1:d -> Diode:d5, n8; n9 -> Diode:d6; n9 -> 1:e -> Diode:d7, n4
        n8 -> 1:f -> C:cap(1), n9";
    let (_, outcome) = simulate(model, &["cap.e"], &Settings { rtol: 1e-6, ..settings(2.0) });
    assert!(matches!(outcome.ending, Ending::Complete) && outcome.events < 40, "{outcome:?}");
}

#[test]
fn a_wave_front_below_the_tolerance_passes_a_row_of_ratchets() {
    let model = "Se:push(3 * sin(time)) -> 1:v[0] -> I:m[0](1), R:drag(1)
        for k in 1..40 { v[k-1] -> 0:s[k] -> C:c[k](0.01), 1:v[k]; v[k] -> I:m[k](0.01), Diode:d[k], R:r[k] { e = 0.02 * f + 0.01 * f * abs(f) } }";
    let mut flat = flatten_text(model).unwrap();
    let (columns, mut record) = (flat.columns(&["d[*].f"]).unwrap(), Record { is_quiet: true, ..Record::default() });
    let outcome = run(&flat, &columns, &Settings { rtol: 1e-3, ..settings(10.0) }, &mut record);
    assert!(matches!(outcome.ending, Ending::Complete), "{outcome:?}");
    assert!(record.rows.iter().flat_map(|(_, flows)| flows).all(|&flow| flow > -1e-8));
}
