//! Hydraulic parts.

use std::f64::consts::{PI, TAU};

use crate::{check, rise};

#[test]
fn a_tank_drains_by_torricellis_law() {
    let level = |t: f64| (2.0 - 0.6 * 0.01 / 0.5 * (9.81_f64 / 2.0).sqrt() * t).powi(2);
    check(
        "0:bottom -> Tank:tank(0.5 [m^2], 800 [kg/m^3], 9.81 [m/s^2]), Orifice:hole(100 [cm^2], 0.6, 800 [kg/m^3], 1 [Pa])
         initial tank.level = 4 [m]",
        60.0,
        &[("tank.level", &level), ("tank.volume", &|t| 0.5 * level(t))],
    );
}

#[test]
fn a_throttle_valve_passes_flow_in_proportion_to_its_opening() {
    check(
        "Se:supply(-2 [bar]) -> ThrottleValve:valve(1 [cm^2], leakage = 0.01, opening = time / 1 [s] - 1)",
        3.0,
        &[("valve.f", &|t| -0.61 * 1e-4 * 20.0 * (t - 1.0).clamp(0.01, 1.0))],
    );
}

#[test]
fn a_relief_valve_opens_above_its_cracking_pressure() {
    check(
        "Se:supply(1 [bar/s] * time - 2 [bar]) -> ReliefValve:valve(1e-8 [m^3/(s*Pa)], 1 [bar], 0)
         Sf:pump(1 [L/s]) -> ReliefValve:relief(1e-8 [m^3/(s*Pa)], 100 [bar], 1e-9)",
        5.0,
        &[("valve.f", &|t| 1e-3 * (t - 3.0).max(0.0)), ("relief.e", &|_| 101e5)],
    );
}

#[test]
fn a_pipe_settles_to_poiseuilles_flow() {
    let radius = 0.005_f64;
    let steady = 100.0 * PI * radius.powi(4) / (8.0 * 0.01 * 2.0);
    check(
        "Se:head(100 [Pa]) -> LaminarPipe:pipe(2 [m], 1 [cm], 0.01 [Pa*s], 900 [kg/m^3])",
        1.0,
        &[("pipe.f", &|t| steady * rise(t, 900.0 * radius * radius / (8.0 * 0.01)))],
    );
}

#[test]
fn a_leaky_pump_pressurises_a_chamber() {
    // Ten turns a second displace 1e-4 m^3/s, all of which leaks at 100 bar.
    let pressure = |t| 1e7 * rise(t, 1e-3 / 1e9 / 1e-11);
    check(
        "Sf:shaft(600 [rpm]) -> Pump:pump(10 [cm^3/rev], 1e-11 [m^3/(s*Pa)]) -> Chamber:line(1 [L], 1 [GPa])",
        0.5,
        &[("line.e", &pressure), ("shaft.e", &|t| pressure(t) * 1e-5 / TAU)],
    );
}

#[test]
fn a_piston_pushes_with_pressure_times_area() {
    check(
        "Se:supply(10 [bar]) -> Piston:ram(20 [cm^2]) -> Mass:load(500 [kg])",
        1.0,
        &[("load.velocity", &|t| 4.0 * t), ("supply.f", &|t| 2e-3 * 4.0 * t)],
    );
}

#[test]
fn valves_are_tight_until_opened_and_then_level_their_tanks() {
    // Each square metre holds 1e-4 m^3/Pa, so the time constant is 1 s. With no resistance the levels meet at once.
    check(
        "Se:supply(0.2 [bar]) -> 1:line -> Valve:tap(1e4 [Pa*s/m^3], open = time > 1 and time < 2), Tank:tank(1, gravity = 10)
         0:left -> Tank:full(1), 1:link\nlink -> Valve:gate(open = time > 1), Tank:empty(3)
         initial full.level = 4",
        3.0,
        &[
            ("tank.level", &|t| 2.0 * rise((t - 1.0).clamp(0.0, 1.0), 1.0)),
            ("full.level", &|t| if t < 1.0 { 4.0 } else { 1.0 }),
            ("empty.level", &|t| f64::from(t >= 1.0)),
        ],
    );
}

#[test]
fn a_check_valve_passes_flow_one_way_and_traps_the_peak() {
    let excess = |t: f64| (2e5 * t.sin() - 1e5).max(0.0);
    check(
        "Se:pump(2 [bar] * sin(time)) -> 0:line -> CheckValve:drain(1 [bar], 1e8 [Pa*s/m^3]), 1:feed
         feed -> CheckValve:inlet(1 [bar]), Chamber:vessel(1 [L])",
        9.0,
        &[
            ("drain.f", &|t| excess(t) / 1e8),
            ("drain.open", &|t| f64::from(excess(t) > 0.0)),
            ("vessel.e", &|t| excess(t.min(PI / 2.0))),
        ],
    );
}
