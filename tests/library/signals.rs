//! Signal sources and control blocks.

use std::f64::consts::TAU;

use halfarrow::Options;

use crate::physics::second_order;
use crate::{check, parse, rise};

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
