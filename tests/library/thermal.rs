//! Thermal parts.

use crate::{check, rise};

#[test]
fn a_body_cools_through_a_wall_and_a_film() {
    // 0.1 K/W for the wall and 0.05 K/W for the film.
    check(
        "0:inside -> HeatCapacity:body(2 [kJ/K], 80 [degC]), 1:path
         path -> Conduction:wall(0.5 [W/(m*K)], 2 [m^2], 10 [cm]), Convection:film(10 [W/(m^2*K)], 2 [m^2])
         path -> Se:air(20 [degC])",
        600.0,
        &[("body.temperature", &|t| 353.15 - 60.0 * rise(t, 300.0)), ("film.f", &|t| 400.0 * (-t / 300.0).exp())],
    );
}

#[test]
fn a_body_radiates_into_space() {
    let temperature = |t: f64| (1e-9 + 3.0 * 5.670374419e-8 * 0.8 * 0.5 / 1000.0 * t).powf(-1.0 / 3.0);
    check(
        "0:surface -> HeatCapacity:body(1 [kJ/K], 1000 [K]), Radiation:glow(0.5 [m^2], 0.8)
         glow -> Se:space(0 [K])
         Se:cold(300 [K]) -> Radiation:back(1 [m^2]) -> Se:hot(400 [K])",
        100.0,
        &[("body.temperature", &temperature), ("hot.f", &|_| -5.670374419e-8 * 175e8)],
    );
}

#[test]
fn a_resistor_turns_its_loss_into_heat() {
    check(
        "Sf:j(5 [A]) -> HeatingResistor:wire(2 [Ohm], 0.004 [1/K], 300 [K]) -> HeatCapacity:body(1 [J/K], 300 [K])
         Sf:spin(3 [m/s]) -> HeatingResistor:brake(10 [N*s/m]) -> HeatCapacity:disc(9 [J/K], 300 [K])",
        5.0,
        &[
            ("body.temperature", &|t| 300.0 + 250.0 * (0.2 * t).exp_m1()),
            ("j.e", &|t| 10.0 * (0.2 * t).exp()),
            ("disc.temperature", &|t| 300.0 + 10.0 * t),
        ],
    );
}

#[test]
fn heat_becomes_entropy_at_its_temperature() {
    // A body of 50 J/K on the true bond has the temperature T0 * exp(S / 50).
    check(
        "Sf:heater(100 [W]) -> HeatToEntropy:wall -> C:body { e = 300 [K] * exp(q / 50 [J/K]) }
         output supplied = heater.energy",
        60.0,
        &[
            ("body.e", &|t| 300.0 + 2.0 * t),
            ("body.q", &|t| 50.0 * (t / 150.0).ln_1p()),
            ("supplied", &|t| 100.0 * t),
            ("body.energy", &|t| 100.0 * t),
            ("wall.heat.power", &|_| 100.0),
        ],
    );
}
