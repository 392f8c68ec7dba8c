//! Electrical parts.

use std::f64::consts::{PI, TAU};

use crate::physics::second_order;
use crate::{check, rise};

#[test]
fn a_battery_drives_a_coil() {
    check(
        "Battery:battery(12 [V], 1 [Ohm]) -> Coil:coil(2 [H], 3 [Ohm])",
        2.0,
        &[
            ("coil.f", &|t| 3.0 * rise(t, 0.5)),
            ("battery.e", &|t| 12.0 - 3.0 * rise(t, 0.5)),
            ("battery.charge", &|t| 3.0 * (t - 0.5 * rise(t, 0.5))),
        ],
    );
}

#[test]
fn coupled_coils_obey_their_inductance_matrix() {
    // The mutual inductance is 0.8 * sqrt(2 * 8) = 3.2 H.
    let secondary = |t| 3.2 / 2.0 * 10.0 / 5.0 * rise(t, (8.0 - 3.2 * 3.2 / 2.0) / 5.0);
    check(
        "Se:u(10 [V]) -> CoupledCoils:coils(2 [H], 8 [H], 0.8) -> R:load(5 [Ohm])",
        2.0,
        &[("load.f", &secondary), ("u.f", &|t| (10.0 * t + 3.2 * secondary(t)) / 2.0)],
    );
}

#[test]
fn a_diode_drops_the_logarithm_of_its_current() {
    check(
        "Sf:j(1 [mA] + 1 [A/s] * time) -> ShockleyDiode:d(1 [nA], 2, 25 [mV])",
        1.0,
        &[("d.e", &|t| 0.05 * ((1e-3 + t) / 1e-9).ln_1p())],
    );
}

#[test]
fn feedback_trades_an_amplifiers_gain_for_bandwidth() {
    // The output resistance and the load divide by 0.95, and a tenth of the output is fed back.
    let closed = 0.095 + 1e-3;
    check(
        "OpAmp:amplifier(1000, 1 [kHz], 50 [Ohm], u = 1 [V] - load.e / 10) -> R:load(950 [Ohm])",
        0.01,
        &[("load.e", &|t| 0.95 / closed * rise(t, 1.0 / (TAU * 1e3 * closed)))],
    );
}

#[test]
fn a_motor_spins_up_a_geared_flywheel() {
    let (resistance, inductance, k, inertia, friction) = (1.2, 0.01, 0.05, 1e-4 + 0.01 / 100.0, 1e-5);
    let a = resistance / inductance + friction / inertia;
    let b = (resistance * friction + k * k) / (inductance * inertia);
    let top_speed = 12.0 * k / (resistance * friction + k * k);
    let speed = second_order(a, b, top_speed, 0.0, 0.0);
    let current = second_order(a, b, friction * top_speed / k, 0.0, 12.0 / inductance);
    check(
        "Se:u(12 [V]) -> DCMotor:motor(1.2 [Ohm], 10 [mH], 0.05 [N*m/A], 1e-4 [kg*m^2], 1e-5 [N*m*s/rad])
         motor -> Gear:gear(10) -> Flywheel:load(0.01 [kg*m^2])",
        0.5,
        &[
            ("motor.speed", &speed),
            ("motor.current", &current),
            ("motor.torque", &|t| k * current(t)),
            ("load.speed", &|t| speed(t) / 10.0),
        ],
    );
}

#[test]
fn a_thyristor_conducts_from_its_gate_until_its_current_ends() {
    // The gate at 1 finds it forward-biased, and the one at 4 does not. A coil carries the current on past pi.
    let phase = |t: f64| t % TAU;
    check(
        "var gate = mod(time - 1, 2 * pi) < 0.1 or mod(time - 4, 2 * pi) < 0.1
         Se:mains(10 [V] * sin(time)) -> 0:bus -> 1:i, 1:j
         i -> Thyristor:first(gate = gate), R:lamp(2 [Ohm])
         j -> Thyristor:second(gate = gate), I:coil(2 [H])",
        13.0,
        &[
            ("lamp.f", &|t| if (1.0..PI).contains(&phase(t)) { 5.0 * t.sin() } else { 0.0 }),
            ("coil.f", &|t| 5.0 * (1.0_f64.cos() - t.cos()).max(0.0)),
            ("second.conducting", &|t| f64::from((1.0..TAU - 1.0).contains(&phase(t)))),
        ],
    );
}

#[test]
fn a_fired_thyristor_takes_the_current_from_another() {
    check(
        "Se:plus(sin(time)) -> 1:a -> Thyristor:upper(gate = mod(time, 2 * pi) < 1), 0:out
         Se:minus(-sin(time)) -> 1:b -> Thyristor:lower(gate = mod(time - 4, 2 * pi) < 0.1), out
         out -> Sf:load(2)",
        12.0,
        &[("out.e", &|t| if t % TAU < 4.0 { t.sin() } else { -t.sin() })],
    );
}
