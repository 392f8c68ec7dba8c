//! Every part of the standard library against a closed form.
//!
//! The models carry units, so they also show that each part's equations are dimensionally sound.

mod physics;

use std::f64::consts::{PI, TAU};

use halfarrow::{Model, Options};
use physics::{Curve, follows, run, second_order};

#[track_caller]
fn parse(text: &str) -> Model {
    Model::parse(text).unwrap_or_else(|error| panic!("{error}"))
}

/// A prime number of intervals keeps the rows away from the jumps.
#[track_caller]
fn check(text: &str, stop: f64, curves: &[Curve]) {
    follows(&parse(text), Options::new().stop(stop).interval(stop / 97.0), curves);
}

fn rise(t: f64, time_constant: f64) -> f64 {
    1.0 - (-t / time_constant).exp()
}

#[test]
fn sources_have_their_shapes() {
    check(
        "Step:jump(2 [V], 1 [s], 5 [V]); Ramp:ramp(2 [m/s], 1 [s], 5 [m])
         Sine:sine(2 [A], 3 [Hz], 90 [deg], 1 [A]); Chirp:chirp(2 [N], 1 [Hz], 4 [Hz/s])
         Sine:turning(omega = 60 [rpm]); Pulse:square(2 [V], 0.8 [s], 0.25, -1 [V])
         Sawtooth:saw(2 [V], 0.8 [s], 1 [V]); Triangle:triangle(2 [V], 0.8 [s], 1 [V])",
        3.0,
        &[
            ("jump.y", &|t| if t < 1.0 { 5.0 } else { 7.0 }),
            ("ramp.y", &|t| 5.0 + 2.0 * (t - 1.0).max(0.0)),
            ("sine.y", &|t| 1.0 + 2.0 * (3.0 * TAU * t).cos()),
            ("turning.y", &|t| (TAU * t).sin()),
            ("chirp.y", &|t| 2.0 * (TAU * (t + 2.0 * t * t)).sin()),
            ("square.y", &|t| if t % 0.8 < 0.2 { 1.0 } else { -1.0 }),
            ("saw.y", &|t| 1.0 + 2.5 * (t % 0.8)),
            ("triangle.y", &|t| 1.0 + 5.0 * (t % 0.8).min(0.8 - t % 0.8)),
        ],
    );
}

#[test]
fn static_blocks_map_their_input() {
    check(
        "var x = 1 [V/s] * time - 3 [V]
         Gain:gain(4 [A/V], u = x); Limiter:limiter(-1 [V], 2 [V], u = x); DeadZone:zone(-1 [V], 2 [V], u = x)",
        7.0,
        &[
            ("gain.y", &|t| 4.0 * (t - 3.0)),
            ("limiter.y", &|t| (t - 3.0).clamp(-1.0, 2.0)),
            ("zone.y", &|t| (t - 2.0).min(0.0) + (t - 5.0).max(0.0)),
        ],
    );
}

#[test]
fn linear_blocks_have_their_step_responses() {
    check(
        "Lag:lag(0.5 [s], 3 [A/V], u = 1 [V]); LeadLag:lead(2 [s], 0.5 [s], 3 [A/V], u = 1 [V])
         SecondOrder:ringing(4 [rad/s], 0.25, 3 [m/N], u = 1 [N])
         Lag:warm(0.5 [s], u = 0); initial warm.y = 2
         PI:two(2 [V/m], 3 [V/(m*s)], u = 1 [m], feedforward = 1 [V])
         PID:three(2 [V/m], 3 [V/(m*s)], 4 [V*s/m], u = 1 [m]); PID:plain(2, 0, 0, u = 1)",
        3.0,
        &[
            ("lag.y", &|t| 3.0 * rise(t, 0.5)),
            ("lead.y", &|t| 3.0 + 9.0 * (-2.0 * t).exp()),
            ("ringing.y", &second_order(2.0, 16.0, 3.0, 0.0, 0.0)),
            ("warm.y", &|t| 2.0 * (-2.0 * t).exp()),
            ("two.y", &|t| 3.0 + 3.0 * t),
            ("three.y", &|t| 2.0 + 3.0 * t + 20.0 * (-5.0 * t).exp()),
            ("plain.y", &|_| 2.0),
        ],
    );
}

#[test]
fn controllers_leave_their_limit_as_soon_as_the_error_turns() {
    // At the limit from t = 0.25, the integral obeys x' = 3 - 2x. Wound up, it would reach 10 at t = 5.
    let integral = 1.5 - f64::exp(-2.0 * 4.75);
    let output = |t: f64| if t < 5.0 { 1.0 + 2.0 * t } else { integral - 1.0 - 2.0 * (t - 5.0) }.clamp(-1.5, 1.5);
    check(
        "var error = if time < 5 then 1 [m] else -1 [m]
         PI:two(1 [V/m], 2 [V/(m*s)], -1.5 [V], 1.5 [V], u = error); PID:three(1, 2, 0, -1.5, 1.5, u = error)",
        7.0,
        &[("two.y", &output), ("three.y", &output)],
    );
}

#[test]
fn crossed_limits_are_an_error() {
    let error = parse("Limiter:limiter(2, 1, u = time)").run(&Options::new()).unwrap_err();
    assert!(error.to_string().contains("low is above its high"), "{error}");
}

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
fn a_wheel_accelerates_a_mass() {
    check(
        "Se:torque(9 [N*m]) -> 1:axle -> Flywheel:disc(1 [kg*m^2]), Wheel:wheel(0.5 [m])
         wheel -> Mass:cart(8 [kg])",
        2.0,
        &[("disc.angle", &|t| 1.5 * t * t), ("cart.velocity", &|t| 1.5 * t), ("cart.position", &|t| 0.75 * t * t)],
    );
}

#[test]
fn a_mass_rings_on_a_spring_from_its_start_values() {
    let deflection = second_order(0.5, 25.0, 0.0, 0.1, 3.0);
    check(
        "1:v -> Mass:body(2 [kg]), SpringDamper:mount(50 [N/m], 1 [N*s/m])
         initial body.velocity = 3 [m/s]; initial mount.deflection = 0.1 [m]",
        3.0,
        &[("mount.deflection", &deflection), ("body.position", &|t| deflection(t) - 0.1)],
    );
}

#[test]
fn drag_limits_a_fall() {
    check(
        "Se:weight(-18 [N]) -> 1:v -> Mass:body(2 [kg]), Drag:air(0.5 [N*s^2/m^2])",
        3.0,
        &[("v.f", &|t| -6.0 * (1.5 * t).tanh())],
    );
}

#[test]
fn smooth_friction_opposes_motion() {
    check(
        "Sf:drive(1 [m/s^2] * time - 1 [m/s]) -> SmoothFriction:pad(5 [N], 2 [N*s/m], 0.1 [m/s])
         1:v -> I:block(2 [kg], f0 = 6 [m/s]), SmoothFriction:floor(4 [N])",
        2.0,
        &[("pad.e", &|t| 5.0 * (10.0 * (t - 1.0)).tanh() + 2.0 * (t - 1.0)), ("v.f", &|t| 6.0 - 2.0 * t)],
    );
}

#[test]
fn a_mass_bounces_between_end_stops() {
    // Each contact lasts half a period of the mass on the stop's spring.
    let contact = PI / 10.0;
    let position = |t: f64| match t - 1.0 {
        since if since < 0.0 => t,
        since if since < contact => 1.0 + 0.1 * (10.0 * since).sin(),
        since if since < contact + 1.5 => 1.0 - (since - contact),
        since if since < 2.0 * contact + 1.5 => -0.5 - 0.1 * (10.0 * (since - contact - 1.5)).sin(),
        since => -0.5 + (since - 2.0 * contact - 1.5),
    };
    check(
        "1:v -> I:ball(1 [kg], f0 = 1 [m/s]), EndStop:walls(-0.5 [m], 1 [m], 100 [N/m])",
        4.0,
        &[("walls.position", &position)],
    );
}

#[test]
fn a_damped_end_stop_takes_energy_and_never_pulls() {
    let model = parse("1:v -> I:ball(1 [kg], f0 = 1 [m/s]), EndStop:wall(-9 [m], 1 [m], 100 [N/m], 5 [N*s/m])");
    let results = run(&model, Options::new().stop(2.0).variables(["wall.e", "v.f"]));
    assert!(results["wall.e"].iter().all(|&force| force >= 0.0));
    // An uncapped damper would give exp(-pi * 0.25 / sqrt(1 - 0.25^2)) = 0.44, and the cap only lessens the loss.
    let rebound = -results["v.f"].last().unwrap();
    assert!((0.44..0.7).contains(&rebound), "{rebound}");
}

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
fn a_valve_passes_flow_in_proportion_to_its_opening() {
    check(
        "Se:supply(-2 [bar]) -> Valve:valve(1 [cm^2], leakage = 0.01, opening = time / 1 [s] - 1)",
        3.0,
        &[("valve.f", &|t| -0.61 * 1e-4 * 20.0 * (t - 1.0).clamp(0.01, 1.0))],
    );
}

#[test]
fn a_check_valve_opens_above_its_cracking_pressure() {
    check(
        "Se:supply(1 [bar/s] * time - 2 [bar]) -> CheckValve:valve(1e-8 [m^3/(s*Pa)], 1 [bar], 0)
         Sf:pump(1 [L/s]) -> CheckValve:relief(1e-8 [m^3/(s*Pa)], 100 [bar], 1e-9)",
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
fn every_part_is_tested_here_and_documented_with_its_parameters() {
    let (tests, manual) = (include_str!("library.rs"), include_str!("../docs/library.md"));
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/crates/model/library")).unwrap() {
        let text = std::fs::read_to_string(file.unwrap().path()).unwrap();
        for part in text.split("\nmodel ").skip(1) {
            let name = part.split(' ').next().unwrap();
            assert!(tests.contains(&format!("{name}:")), "{name} is not tested");
            let parameters = part.lines().filter_map(|line| line.strip_prefix("  param ")?.split_once(" \""));
            let names: Vec<_> = parameters.map(|(declaration, _)| declaration.split(' ').next().unwrap()).collect();
            let documented = manual.split_once(&format!("| `{name}(")).and_then(|(_, row)| row.split_once(")`"));
            let documented = documented.unwrap_or_else(|| panic!("{name} is not documented")).0.split(", ");
            assert_eq!(documented.map(|parameter| parameter.split(' ').next().unwrap()).collect::<Vec<_>>(), names);
        }
    }
}
