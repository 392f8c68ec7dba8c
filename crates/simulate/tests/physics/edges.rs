//! Laws with sharp bends, and laws that have no inverse where the model needs one.

use std::f64::consts::PI;

use super::*;

/// The default tolerances, with rows far apart so that they do not shorten the steps.
fn usual(stop: f64) -> Settings {
    Settings { rtol: 1e-6, interval: stop / 7.0, ..settings(stop) }
}

/// Classical Runge-Kutta on a scalar equation from zero, with a step far below its time scales.
fn reference(end: f64, step: f64, rate: impl Fn(f64, f64) -> f64) -> f64 {
    let count = (end / step).ceil();
    let h = end / count;
    (0..count as u64).fold(0.0, |x, k| {
        let t = k as f64 * h;
        let k1 = rate(t, x);
        let k2 = rate(t + h / 2.0, x + h / 2.0 * k1);
        let k3 = rate(t + h / 2.0, x + h / 2.0 * k2);
        x + h / 6.0 * (k1 + 2.0 * k2 + 2.0 * k3 + rate(t + h, x + h * k3))
    })
}

#[test]
fn a_peak_rectifier_is_topped_up_at_every_crest() {
    let kinked = |e: f64| e.max(0.0) / 0.1;
    let exponential = |e: f64| 1e-12 * ((e / 0.025).exp() - 1.0);
    let laws: [(&str, &dyn Fn(f64) -> f64); 2] =
        [("max(0, e) / 0.1", &kinked), ("1e-12 * (exp(e / 0.025) - 1)", &exponential)];
    for (law, flow) in laws {
        let model =
            format!("Se:u(10 * sin(100 * pi * time)) -> 1:i -> R:d {{ f = {law} }}, 0:v; v -> C:c(1e-3), R:load(1e5)");
        let rate = |t: f64, e: f64| (flow(10.0 * (100.0 * PI * t).sin() - e) - e / 1e5) / 1e-3;
        let wanted: Vec<f64> = (0..8).map(|k| reference(f64::from(k) / 7.0, 4e-6, rate)).collect();
        for method in [Method::Auto, Method::Rk, Method::Bdf, Method::Radau] {
            check_with(&model, ["c.e"], &Settings { method, ..usual(1.0) }, 3e-5, |t| {
                [wanted[(7.0 * t).round() as usize]]
            });
        }
    }
}

#[test]
fn a_blocking_diode_in_series_with_a_coil_takes_the_whole_voltage() {
    // So steep a diode drops about 2 mV, and the ideal half-wave rectifier has a closed form.
    let model = "Se:u(100 * sin(time)) -> 1:i -> R:d { f = 1e-9 * (exp(e / 1e-4) - 1) }, I:l(1), R:r(1)
                 output blocked = d.e < -1";
    let exact = |t: f64| {
        let phase = t % (2.0 * PI);
        let flow = 50.0 * (phase.sin() - phase.cos() + (-phase).exp());
        if flow >= 0.0 { [flow, 0.0, 0.0] } else { [0.0, 100.0 * t.sin(), 1.0] }
    };
    for method in [Method::Auto, Method::Bdf, Method::Radau, Method::Rosenbrock] {
        for rtol in [1e-6, 1e-9] {
            let settings = Settings { method, rtol, interval: 0.5, ..settings(15.0) };
            check_with(model, ["i.f", "d.e", "blocked"], &settings, 1e-4, exact);
        }
    }
}

#[test]
fn a_diode_may_block_a_coil_from_the_start() {
    let model = "Se:u(-time) -> 1:i -> R:d { f = 1e-12 * (exp(e / 0.025) - 1) }, I:l(1e-3)";
    check_with(model, ["d.e"], &usual(7.0), 1e-6, |t| [-t]);
}

#[test]
fn a_valve_that_shuts_stops_the_flow_and_takes_the_pressure() {
    for (law, flow) in [("open * e", 4.0), ("open * sign(e) * sqrt(abs(e))", 2.0)] {
        let model =
            format!("var open = 1 - step(2.5); Se:p(4) -> 1:i -> I:pipe(1, f0 = {flow}), R:valve {{ f = {law} }}");
        check_with(&model, ["i.f", "valve.e"], &usual(7.0), 1e-6, |t| [flow * (1.0 - step(t, 2.5)), 4.0]);
    }
}

#[test]
fn a_valve_that_closes_slowly_and_opens_again_is_followed() {
    // With f = a e and f' = 1 - e, an opening that falls as 1 - t gives f = (1 - t) * (-ln(1 - t)).
    let model = "Se:p(1) -> 1:i -> I:pipe(1), R:valve { f = (max(0, 1 - time) + step(2)) * e }";
    check_with(model, ["i.f"], &usual(3.3), 1e-4, |t| match t {
        ..1.0 => [-(1.0 - t) * (1.0 - t).ln()],
        _ => [step(t, 2.0) * (1.0 - (2.0 - t).exp())],
    });
}

#[test]
fn a_resistance_that_drops_to_zero_shorts_a_capacitor_onto_its_source() {
    let model = "Se:u(1 + time) -> 1:i -> C:c(2), MR:s(if time < 1.5 then 1 else 0)";
    check_with(model, ["c.e"], &usual(7.0), 1e-5, |t| [if t < 1.5 { t - 1.0 + (-t / 2.0).exp() } else { 1.0 + t }]);
    let (record, _) = simulate(model, &["c.f"], &usual(7.0));
    assert!((record.rows[4].1[0] - 2.0).abs() < 1e-4, "{:?}", record.rows);
}

#[test]
fn a_state_that_is_driven_out_of_a_domain_is_not_held_at_its_edge() {
    check_fails("var x, y; der(x) = -1; initial x = 2.5; der(y) = sqrt(x)", &["y"], &["`sqrt`", "time 2.5"]);
}

#[test]
fn a_jump_without_an_event_ends_the_run_instead_of_crawling() {
    let model = "var x; der(x) = noevent(if x > 0 then -1 else 1); initial x = 1.5";
    let (_, outcome) = simulate(model, &["x"], &Settings { method: Method::Bdf, ..usual(10.0) });
    assert!(matches!(&outcome.ending, Ending::Failed(errors) if errors[0].message.contains("never end: at time 1.5")));
}

#[test]
fn a_shut_square_law_valve_takes_the_whole_pressure() {
    for (opening, since) in [("max(0, 1 - time)", 1.0), ("0", 0.0)] {
        let model = format!(
            "var open = {opening}; Se:p(1e5) -> 1:i -> I:pipe(1e6), R:v {{ f = 1e-5 * open * sign(e) * sqrt(abs(e)) }}"
        );
        let (record, _) = simulate(&model, &["v.e"], &usual(3.3));
        assert_eq!(record.rows.len(), 8);
        assert!(record.rows.iter().all(|(time, row)| *time < since || (row[0] - 1e5).abs() < 0.1), "{:?}", record.rows);
    }
}

#[test]
fn a_bridge_of_diodes_behind_a_coil_charges_to_twice_a_step() {
    // Half a period of ringing leaves twice the source's voltage, less the drops of about 2 mV.
    let model = "model D { port in a; a.f = 1e-9 * (exp(a.e / 1e-4) - 1) }
                 Se:u(100) -> 1:s -> I:l(1), 0:live; Se:earth(0) -> 0:neutral
                 live -> 1:j1 -> D:d1, 0:plus
                 neutral -> 1:j2 -> D:d2, plus
                 0:minus -> 1:j3 -> D:d3, live
                 minus -> 1:j4 -> D:d4, neutral
                 plus -> 1:through -> minus, C:c(1)";
    check_with(model, ["c.e", "live.e"], &usual(7.0), 1e-4, |t| match t {
        ..PI => [100.0 * (1.0 - t.cos()); 2],
        _ => [200.0, 100.0],
    });
}
