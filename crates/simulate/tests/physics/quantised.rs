//! The quantised-state methods against closed forms, their theory, and published counts of steps.

use std::f64::consts::PI;

use halfarrow_simulate::{Family, Scheme};

use super::*;

const FAMILIES: [Family; 4] = [Family::Explicit, Family::Implicit, Family::Extended, Family::Chebyshev];
const OSCILLATOR: &str = "Se:force(10) -> 1:v -> C:spring(0.2, e0 = 24), I:mass(2), R:damper(0.1)";

fn with(family: Family, order: usize, quantum: f64, stop: f64) -> Settings {
    Settings {
        method: Method::Quantised(Scheme { family, order }),
        quantum: Some(quantum),
        rtol: 1e-6,
        ..settings(stop)
    }
}

fn schemes() -> impl Iterator<Item = (Family, usize)> {
    FAMILIES.into_iter().flat_map(|family| (1..=3).map(move |order| (family, order))).chain([(Family::Explicit, 4)])
}

/// Checks every method, to a hundred times a quantum that suits its order.
#[track_caller]
fn check_all<const N: usize>(model: &str, paths: [&str; N], stop: f64, exact: impl Fn(f64) -> [f64; N]) {
    for (family, order) in schemes() {
        let quantum = [1e-4, 1e-6, 1e-7, 1e-7][order - 1];
        check_with(model, paths, &with(family, order, quantum, stop), 100.0 * quantum, &exact);
    }
}

fn steps(model: &str, settings: &Settings) -> f64 {
    let (_, outcome) = simulate(model, &[], settings);
    assert!(matches!(outcome.ending, Ending::Complete), "{:?}", outcome.ending);
    outcome.work.steps as f64
}

/// The spring's effort and the mass's flow.
fn oscillator(time: f64) -> [f64; 2] {
    let (decay, frequency) = (0.025, (2.5f64 - 0.025 * 0.025).sqrt());
    let (sine, cosine) = (frequency * time).sin_cos();
    let envelope = 14.0 * (-decay * time).exp();
    [10.0 + envelope * (cosine + decay / frequency * sine), -envelope * sine / (2.0 * frequency)]
}

#[test]
fn the_oscillator_takes_the_published_numbers_of_steps() {
    for (order, quantum, published) in [(1, 1e-3, 579_103.0), (2, 1e-5, 66_071.0), (3, 1e-5, 6347.0)] {
        let steps = steps(OSCILLATOR, &with(Family::Explicit, order, quantum, 60.0));
        assert!((steps / published - 1.0).abs() < 0.01, "order {order}: {steps}");
    }
}

#[test]
fn steps_grow_as_the_quantum_to_minus_one_over_the_order() {
    for (family, order) in schemes() {
        let (coarse, share) = ([1e-1, 1e-3, 1e-4, 1e-5][order - 1], 0.05f64.powi(order as i32));
        let [few, many] =
            [coarse, coarse * share].map(|quantum| steps(OSCILLATOR, &with(family, order, quantum, 20.0)));
        let power = (many / few).ln() / share.ln();
        assert!((power * order as f64 + 1.0).abs() < 0.06, "{family:?} {order}: {few}, then {many}");
    }
}

#[test]
fn the_newer_families_take_fewer_steps() {
    for order in 1..=3 {
        let quantum = [1e-2, 1e-4, 1e-5][order - 1];
        let [plain, _, extended, chebyshev] = FAMILIES.map(|it| steps(OSCILLATOR, &with(it, order, quantum, 20.0)));
        assert!(extended < 0.7 * plain && chebyshev < 0.7 * plain, "{order}: {plain}, {extended}, {chebyshev}");
    }
}

/// The bound is `|V| |Re(Λ)⁻¹ Λ| |V⁻¹| Δ`, and twice that for classic LIQSS.
#[test]
fn errors_stay_within_the_linear_bound() {
    // Eigenvalues -1 and -3 with eigenvectors (1, 1) and (1, -1) give two quanta.
    let pair = "0:a -> C:x(1, e0 = 2), R:left(1)\n0:b -> C:y(1), R:right(1)\na -> 1:link -> R:between(1), b";
    let decays = |time: f64| [(-time).exp() + (-3.0 * time).exp(), (-time).exp() - (-3.0 * time).exp()];
    // Eigenvectors (1, λ / 5), with |λ| = √2.5 and a real part of -0.025.
    let (size, gain) = (2.5f64.sqrt() / 5.0, 2.5 / 0.025 / (2.5f64 - 0.025 * 0.025).sqrt());
    let swinging = [gain * (1.0 + 1.0 / size), gain * (size + 1.0)];
    for (family, order) in schemes() {
        for quantum in [1e-2, 1e-3] {
            let within = |model, paths: [&str; 2], bounds: [f64; 2], exact: &dyn Fn(f64) -> [f64; 2]| {
                let (record, _) =
                    simulate(model, &paths, &Settings { interval: 0.05, ..with(family, order, quantum, 20.0) });
                assert_eq!(record.rows.len(), 401);
                let quanta = if family == Family::Implicit { 2.0 } else { 1.0 } * quantum;
                for (time, values) in &record.rows {
                    let is_within = (0..2).all(|k| (values[k] - exact(*time)[k]).abs() <= bounds[k] * quanta);
                    assert!(is_within, "{family:?} {order} at {time}: {values:?}");
                }
            };
            within(pair, ["x.e", "y.e"], [2.0, 2.0], &decays);
            within(OSCILLATOR, ["spring.e", "mass.f"], swinging, &oscillator);
        }
    }
}

#[test]
fn without_a_quantum_the_tolerances_count_in_each_storage_s_own_scale() {
    let settings = Settings { quantum: None, ..with(Family::Explicit, 3, 0.0, 5e-9) };
    let model = "Se:u(3) -> 1:i -> R:r(1000), C:c(1e-12)";
    check_with(model, ["c.e"], &settings, 2e-6, |t| [3.0 * (1.0 - (-1e9 * t).exp())]);
    let (record, _) =
        simulate("var x\nder(x) = -x\ninitial x = 1e-12", &["x"], &Settings { stop: 5.0, interval: 1.0, ..settings });
    assert!(record.remarks[0].contains("absolute tolerance"));
}

#[test]
fn nonlinear_laws_and_sources_are_followed() {
    check_all("0:v -> C:c(1, e0 = 1), R:r { f = e^3 }", ["c.e"], 4.0, |t| [(1.0 + 2.0 * t).powf(-0.5)]);
    check_all("Sf:j(1 - cos(time)) -> C:c(1)", ["c.e"], 7.0, |t| [t - t.sin()]);
    check_all("Sf:j(time^6) -> C:c(1)", ["c.e"], 1.5, |t| [t.powi(7) / 7.0]);
    check_all("Sf:j(abs(time - 1.3)) -> C:c(1)", ["c.e"], 2.0, |t| [(1.69 + (t - 1.3) * (t - 1.3).abs()) / 2.0]);
    // Here no twin ever steps by itself from order 2 on.
    check_all("var a, x\nder(a) = 1\nder(x) = sin(a)^5", ["x"], 2.0 * PI, |t| {
        [8.0 / 15.0 - t.cos() + 2.0 / 3.0 * t.cos().powi(3) - t.cos().powi(5) / 5.0]
    });
}

#[test]
fn a_narrow_bump_is_not_stepped_over() {
    let model = "Sf:j(1000 * exp(-((time - 5.3) / 1e-3)^2)) -> C:c(1)";
    check_all(model, ["c.e"], 10.0, |t| [PI.sqrt() * step(t, 5.3)]);
}

#[test]
fn loops_and_dependent_storages_are_solved() {
    let geared = "Se:torque(2) -> 1:a -> I:motor(0.1), TF:gear(0.25)\ngear -> 1:b -> I:load(4), R:drag(8)";
    check_all(geared, ["a.f"], 3.0, |t| [4.0 * (1.0 - (-t * 0.5 / 0.35).exp())]);
    // y + y³ = x with x' = -y (1 + 3 y²) is y' = -y.
    let implicit = "var x, y\ny + y^3 = x\nder(x) = -y * (1 + 3 * y^2)\ninitial x = 2";
    check_all(implicit, ["y"], 3.0, |t| [(-t).exp()]);
    let two = "var x, y, z\ny + z^3 = x + x^3\nz - y = y^3 - z^3\nder(x) = -(y + z) / 2\ninitial x = 1";
    check_all(two, ["x", "z"], 3.0, |t| [(-t).exp(); 2]);
}

#[test]
fn a_tank_runs_dry_and_stays_so() {
    let model = "0:v -> C:tank(1, e0 = 1), R:hole { f = sqrt(e) }";
    check_all(model, ["tank.e"], 4.0, |t| [(1.0 - t / 2.0).max(0.0).powi(2)]);
    let weir = "var h\nder(h) = -0.5 - (if h > 1 then sqrt(h - 1) else 0)\ninitial h = 2";
    let dry_at = 2.0 - 3f64.ln();
    for (family, order) in schemes() {
        let (record, _) = simulate(weir, &["h"], &with(family, order, 1e-4, 2.0));
        assert!((record.rows[16].1[0] - (1.0 - 0.5 * (2.0 - dry_at))).abs() < 1e-3, "{family:?} {order}");
    }
}

#[test]
fn events_delays_and_sliding_work_as_in_other_methods() {
    let diode = "1:i -> C:c(1, e0 = -1), Diode:d, I:l(1)";
    check_all(diode, ["c.e"], 6.0, |t| [-t.min(PI).cos()]);
    let switched = "Se:u(1) -> 1:i -> Switch:s(on = time > 1.1), R:r(1), C:c(1)";
    check_all(switched, ["c.e"], 4.0, |t| [1.0 - (1.1 - t).min(0.0).exp()]);
    check_all("var x\nder(x) = 0.5 * sin(time) - sign(x)\ninitial x = 1", ["x"], 8.0, |t| {
        [(1.5 - t - 0.5 * t.cos()).max(0.0)]
    });
    check_all("var x\nder(x) = -delay(x, 1)\ninitial x = 1", ["x"], 2.0, |t| {
        [1.0 - t + (t - 1.0).max(0.0).powi(2) / 2.0]
    });
}

#[test]
fn a_stiff_state_costs_the_implicit_families_nothing() {
    let model = |lag: f64| format!("Se:u(sin(time)) -> 1:i -> R:r(1), C:c({lag:e})");
    for (family, order) in schemes().filter(|&(family, _)| family != Family::Explicit) {
        let settings = with(family, order, 1e-3, 10.0);
        let [mild, stiff] =
            [1e-4, 1e-9].map(|lag| check_with(&model(lag), ["c.e"], &settings, 5e-3, |t| [t.sin()]).work.steps);
        assert!(
            stiff < 2 * mild + 100 && stiff < [30_000, 1500, 600][order - 1],
            "{family:?} {order}: {mild}, {stiff}"
        );
    }
}

#[test]
fn a_run_that_crawls_says_why_and_names_a_better_method() {
    let alone = |c: &str| format!("Se:u(1) -> 1:a -> R:r(1), 0:v\nv -> C:slow(1), 1:b\nb -> R:s(1), C:fast({c})");
    let together = "Sf:j(1) -> 0:a -> C:x(1), R:leak(1), 1:link\nlink -> R:r(1e-11), C:y(1)";
    let failure = |model: &str, settings: &Settings| {
        let Ending::Failed(errors) = simulate(model, &[], settings).1.ending else { panic!("it ran") };
        format!("{errors:?}")
    };
    let explicit = with(Family::Explicit, 2, 1e-3, 10.0);
    let error = failure(&alone("1e-10"), &explicit);
    assert!(error.contains("`fast.q` is stiff") && error.contains("`liqss2`"), "{error}");
    for (family, order) in [(Family::Explicit, 2), (Family::Implicit, 2), (Family::Chebyshev, 2)] {
        let error = failure(together, &with(family, order, 1e-3, 10.0));
        assert!(error.contains("stiff exchange") && error.contains("`bdf`"), "{error}");
    }
    let (record, outcome) = simulate(&alone("4e-6"), &[], &explicit);
    assert!(matches!(outcome.ending, Ending::Complete) && record.remarks[0].contains("crawls"), "{:?}", record.remarks);
    let error = failure("var x\nder(x) = x^2\ninitial x = 1", &with(Family::Explicit, 1, 1e-2, 2.0));
    assert!(error.contains("`x` changes too fast"), "{error}");
    let error = failure("var x\nder(x) = sqrt(1 - time)", &explicit);
    assert!(error.contains("sqrt"), "{error}");
}

#[test]
fn quiet_states_and_wide_junctions_add_no_work() {
    let line =
        |n: usize| format!("var u[1..{n}]\nder(u[1]) = 1 - u[1]\nfor k in 2..{n} {{ der(u[k]) = u[k-1]^2 - u[k] }}");
    let settings = with(Family::Explicit, 2, 1e-4, 3.0);
    assert_eq!(steps(&line(50), &settings), steps(&line(2000), &settings));

    // Equal branches on one junction act as one.
    let star = "0:hub -> C:centre(300, e0 = 1)\nfor k in 1..300 { hub -> 1:arm[k] -> R:r[k](1), C:c[k](1) }";
    let bare = "Sf:j(300) -> 0:hub -> R:leak(1 / 300)\nfor k in 1..300 { hub -> 1:arm[k] -> R:r[k](1), I:l[k](1) }";
    for family in [Family::Explicit, Family::Extended] {
        let settings = with(family, 2, 1e-3, 3.0);
        check_with(star, ["c[7].e"], &settings, 1e-2, |t| [0.5 * (1.0 - (-2.0 * t).exp())]);
        check_with(bare, ["l[7].f"], &settings, 1e-2, |t| [0.5 * (1.0 - (-2.0 * t).exp())]);
    }
}

/// `seen` integrates the twin of a ramp of this slope.
fn seen(slope: f64, arguments: &str, settings: &Settings) -> (Record, Outcome) {
    let model = format!("Sf:j({slope} * (1 - 2 * step(3))) -> C:c(2, {arguments})\nvar seen\nder(seen) = c.e");
    simulate(&model, &["seen"], &Settings { interval: 1.0, ..settings.clone() })
}

#[test]
fn a_storage_has_its_own_quantum_order_hysteresis_and_levels() {
    // The effort is t up to time 3, and then falls back to zero.
    let settings = with(Family::Explicit, 3, 1e-3, 6.0);
    let area = |arguments: &str, time: usize| seen(2.0, arguments, &settings).0.rows[time].1[0];
    for (arguments, time, wanted) in [
        ("quantum = 0.7", 3, 4.5),
        ("quantum = 0.7, order = 1", 3, 0.7 * (0.7 + 1.4 + 2.1) + 0.2 * 2.8),
        ("levels = [0, 0.5, 2, 2.5, 4]", 3, 1.5 * 0.5 + 0.5 * 2.0 + 0.5 * 2.5),
        // It holds 2.5 down to 2, then 2 down to 0.5.
        ("levels = [0, 0.5, 2, 2.5, 4]", 5, 3.0 + 2.5 + 2.0),
        // It holds 2.8 down to 2.6, then 2.1 down to 1.9.
        ("quantum = 0.7, hysteresis = 0.2", 4, 3.5 + 0.4 * 2.8 + 0.6 * 2.1),
    ] {
        assert!((area(arguments, time) - wanted).abs() < 1e-5, "{arguments}: {}", area(arguments, time));
    }
    let Ending::Failed(errors) = seen(2.0, "levels = [0, 1]", &settings).1.ending else { panic!("it ran") };
    assert!(errors[0].message.contains("`levels` at time 2"), "{errors:?}");
}

#[test]
fn a_source_has_its_own_quantum() {
    for (value, sign) in [("0.5 * time", 1.0), ("-0.5 * time", -1.0), ("1e-30 - 0.5 * time", -1.0)] {
        let model = format!("Se:u({value}, quantum = 0.25) -> 1:i -> I:l(1)");
        let area = |order| simulate(&model, &["l.f"], &with(Family::Explicit, order, 1e-2, 2.0)).0.rows[16].1[0];
        assert!((area(1) - sign * 0.5 * (0.25 + 0.5 + 0.75)).abs() < 1e-9, "{value}: {}", area(1));
        assert!((area(2) - sign).abs() < 1e-9, "{value}: {}", area(2));
    }
}
