//! Algebraic loops, implicit laws and floating networks.

use super::*;

#[test]
fn a_divider_over_fifteen_decades_keeps_its_digits() {
    let model = "Se:u(1) -> 1:i -> R:wire(1e-6), 0:v
                 v -> R:leak(1e9), 1:j
                 j -> R:link(1e-6), R:load(1e9)";
    let flow = 1.0 / (1e-6 + 0.5e9);
    check_with(model, ["i.f", "j.f", "wire.e", "load.e"], &settings(1.0), 1e-12, |_| {
        [flow, flow / 2.0, 1e-6 * flow, 1.0]
    });
}

#[test]
fn a_long_ladder_of_resistors_has_the_golden_ratio() {
    let model = "Se:u(1) -> 0:v[0]
                 for k in 1..3000 { v[k-1] -> 1:i[k] -> R:s[k](1), 0:v[k]; v[k] -> R:p[k](1) }";
    let ratio = (3.0 - 5f64.sqrt()) / 2.0;
    check_with(model, ["v[1].e", "v[40].e"], &settings(1.0), 1e-11, |_| [ratio, ratio.powi(40)]);
}

#[test]
fn a_capacitor_discharges_through_a_grid_of_resistors() {
    // Each row is a chain of 19 unit resistors, and by symmetry no flow crosses between rows.
    let model = "param N = 20
                 0:left -> C:c(2, e0 = 1)
                 for i in 1..N { for j in 2..N-1 { 0:v[i, j] } }
                 for i in 1..N { left -> 1:a[i] -> R:ra[i](1), v[i, 2]; v[i, N-1] -> R:rb[i](1) }
                 for i in 1..N { for j in 2..N-2 { v[i, j] -> 1:x[i, j] -> R:rx[i, j](1), v[i, j+1] } }
                 for i in 1..N-1 { for j in 2..N-1 { v[i, j] -> 1:y[i, j] -> R:ry[i, j](3), v[i+1, j] } }";
    check(model, ["c.e"], 2.0, |t| [(-t * 20.0 / 19.0 / 2.0).exp()]);
}

#[test]
fn a_modulated_resistor_may_pass_through_zero_in_a_loop() {
    check("Se:u(6) -> 1:i -> MR:a(time), R:b(2)", ["i.f", "a.e"], 4.0, |t| [6.0 / (2.0 + t), 6.0 * t / (2.0 + t)]);
}

#[test]
fn an_implicit_law_drains_a_tank_that_then_stays_empty() {
    let level = |t: f64| [(2.0 - t / 4.0).max(0.0).powi(2)];
    for law in ["e = 4 * f * abs(f)", "f = sqrt(e) / 2", "f = sign(e) * sqrt(abs(e)) / 2"] {
        let model = format!("0:bottom -> C:tank(1, e0 = 4), R:orifice {{ {law} }}");
        for stop in [12.0, 1e4] {
            check_with(&model, ["tank.e"], &Settings { rtol: 1e-6, ..settings(stop) }, 1e-5, level);
        }
    }
}

#[test]
fn square_law_pipes_share_a_flow_that_reverses() {
    let model = "Sf:pump(3 * sin(time)) -> 0:p -> R:a { e = f * abs(f) }, R:b { e = 4 * f * abs(f) }";
    check(model, ["a.f", "b.f"], 8.0, |t| [2.0 * t.sin(), t.sin()]);
}

#[test]
fn a_guess_picks_the_root_and_the_run_stays_on_it() {
    check("var x, y; x^2 = 4 + y; der(y) = 1; guess x = -1", ["x"], 5.0, |t| [-(4.0 + t).sqrt()]);
}

#[test]
fn piecewise_linear_diodes_settle_together() {
    let model = "model D { port in a; a.f = if a.e > 0 then a.e / 1e-3 else a.e / 1e6 }
                 Se:u(sin(time)) -> 0:live; Se:earth(0) -> 0:neutral
                 live -> 1:j1 -> D:d1, 0:plus
                 neutral -> 1:j2 -> D:d2, plus
                 0:minus -> 1:j3 -> D:d3, live
                 minus -> 1:j4 -> D:d4, neutral
                 plus -> 1:through -> minus, R:load(1)";
    check(model, ["load.e"], 10.0, |t| [t.sin().abs() / 1.002]);
}

#[test]
fn a_floating_circuit_runs_with_a_note() {
    let model = "0:a; 0:b; 0:c
                 a -> 1:i1 -> b, C:cap(0.5, e0 = 3)
                 b -> 1:i2 -> c, R:r1(1)
                 c -> 1:i3 -> a, R:r2(3)
                 output bent = exp(a.e - b.e)";
    check(model, ["cap.e", "bent"], 4.0, |t| [3.0 * (-t / 2.0).exp(), (3.0 * (-t / 2.0).exp()).exp()]);
    assert!(simulate(model, &["cap.e"], &settings(1.0)).0.remarks[0].contains("undetermined"));
}

#[test]
fn sources_that_agree_may_share_a_junction() {
    check("Se:a(2), Se:b(2) -> 0:v -> R:r(4)", ["r.f"], 1.0, |_| [0.5]);
    let delta = "1:ring
                 for k in 1..3 { Se:u[k](sin(time + 2 * pi * k / 3)) -> 0:v[k] -> ring, R:r[k](2) }";
    check(delta, ["r[3].f"], 6.0, |t| [t.sin() / 2.0]);
}

#[test]
fn an_ideal_amplifier_needs_no_causality() {
    let model = "model Nullor { port in sense; port out drive; sense.e = 0; sense.f = 0; output load = drive.f }
                 Se:u(1) -> 1:i -> R:r(2), 0:summing
                 summing -> Nullor:amp -> 0:out
                 summing -> 1:j -> C:c(0.25), out";
    check(model, ["out.e"], 2.0, |t| [-2.0 * t]);
}

#[test]
fn a_junction_with_very_many_bonds_stays_sparse() {
    let model = "param N = 5000
                 Se:u(1) -> 1:i -> R:source(1), 0:bus
                 for k in 1..N { bus -> 1:j[k] -> R:r[k](N), C:c[k](1 / N) }";
    let settings = Settings { method: Method::Bdf, rtol: 1e-7, ..settings(4.0) };
    check_with(model, ["c[7].e"], &settings, 1e-5, |t| [1.0 - (-t / 2.0).exp()]);
}

#[test]
fn a_huge_stiff_rod_takes_no_explicit_steps() {
    // Its first sine mode decays at the rate of that mode's eigenvalue.
    let model = "param N = 24000
                 var u[0..N]; u[0] = 0; u[N] = 0
                 for k in 1..N-1 { der(u[k]) = N^2 * (u[k-1] - 2 * u[k] + u[k+1]); initial u[k] = sin(pi * k / N) }";
    let rate = (2.0 * 24000.0 * (std::f64::consts::PI / 48000.0).sin()).powi(2);
    let outcome =
        check_with(model, ["u[12000]"], &Settings { rtol: 1e-4, ..settings(0.2) }, 2e-4, |t| [(-rate * t).exp()]);
    assert!(outcome.work.evaluations < outcome.work.steps + 20, "{:?}", outcome.work);
}
