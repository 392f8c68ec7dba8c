//! Electrical parts.

use std::f64::consts::TAU;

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
