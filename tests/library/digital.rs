//! Blocks that switch or sample.

use crate::check;

#[test]
fn a_relay_remembers_between_its_thresholds() {
    // The cosine falls below -0.5 at 2 pi / 3, and rises above 0.5 at 5 pi / 3.
    let is_up = |t: f64| !(2.0..5.0).contains(&(3.0 * t / std::f64::consts::PI % 6.0));
    check(
        "Relay:relay(-0.5 [m], 0.5 [m], -1 [V], 4 [V], u = 1 [m] * cos(time))
         Relay:idle(-2, 2, u = cos(time)); Relay:stuck(-2, 2, initially = true, u = cos(time))",
        13.0,
        &[("relay.y", &|t| if is_up(t) { 4.0 } else { -1.0 }), ("idle.y", &|_| 0.0), ("stuck.y", &|_| 1.0)],
    );
}

#[test]
fn a_relay_holds_a_level_between_its_thresholds() {
    // The level rises by 1 each second and falls by 2, so a cycle between 1 and 3 takes 3 s.
    let level = |t: f64| if t < 1.0 { t } else { 1.0 + ((t - 1.0) % 3.0).min(6.0 - 2.0 * ((t - 1.0) % 3.0)) };
    check("Relay:pump(1, 3, 1, -2, u = tank.e)\nSf:feed(pump.y) -> C:tank(1)", 11.0, &[("tank.e", &level)]);
}

#[test]
fn a_modulator_reads_its_duty_once_a_period() {
    let duty = |period: f64| (0.3 * period - 0.4).clamp(0.0, 1.0);
    let high_time = |t: f64| {
        let periods = (t / 0.1).floor();
        let before: f64 = (0..periods as u32).map(|period| 0.1 * duty(period.into())).sum();
        before + (t - 0.1 * periods).min(0.1 * duty(periods))
    };
    check(
        "PWM:bridge(0.1 [s], 24 [V], -12 [V], duty = 3 [1/s] * time - 0.4)\nvar flux = integral(bridge.y)",
        0.95,
        &[("flux", &|t| 24.0 * high_time(t) - 12.0 * t)],
    );
}

#[test]
fn a_sample_is_held_until_the_next() {
    check(
        "SampleHold:plain(0.4 [s], u = 1 [V] * cos(time)); SampleHold:late(0.4 [s], 1 [s], 7 [V], u = 1 [V/s] * time)",
        3.1,
        &[("plain.y", &|t| (t - t % 0.4).cos()), ("late.y", &|t| if t < 1.0 { 7.0 } else { t - (t - 1.0) % 0.4 })],
    );
}

#[test]
fn a_discrete_controller_sums_and_differences_its_samples() {
    // With the error 1 + t, sample k reads 1 + k / 2, and the sum of those so far is (k + 1) (1 + k / 4).
    let k = |t: f64| (t / 0.5).floor();
    let plain = |t: f64| 2.0 * (1.0 + k(t) / 2.0) + 1.5 * (k(t) + 1.0) * (1.0 + k(t) / 4.0) + 4.0 * k(t).min(1.0) + 1.0;
    check(
        "var error = 1 [m] + 1 [m/s] * time
         DiscretePID:plain(0.5 [s], 2 [V/m], 3 [V/(m*s)], 4 [V*s/m], u = error, feedforward = 1 [V])
         DiscretePID:filtered(0.5, 0, kd = 4, tau = 1.5, u = error)",
        3.1,
        &[("plain.y", &plain), ("filtered.y", &|t| 4.0 * (1.0 - 0.75_f64.powf(k(t))))],
    );
}

#[test]
fn a_discrete_controller_does_not_wind_up() {
    // The integral gains 0.5 a sample and stops at 1.25, where the output is at its limit.
    let output = |t: f64| {
        let k = t.floor();
        if k < 10.0 { 1.5 + 0.5 * k } else { -0.25 - 0.5 * (k - 10.0) }.clamp(-2.25, 2.25)
    };
    check(
        "DiscretePID:control(1, 1, 0.5, 0, -2.25, 2.25, u = if time < 9.5 then 1 else -1)",
        17.5,
        &[("control.y", &output)],
    );
}
