//! `when`, sampling, writes to states, and events that accumulate.

use super::*;

fn ball(floor: f64, restitution: f64) -> String {
    format!(
        "var x; der(x) = ball.f; initial x = {floor} + 5; Se:weight(-10) -> I:ball(1)
        when x < {floor} {{ ball.f := -{restitution} * ball.f }}"
    )
}

#[test]
fn a_ball_ends_at_its_zeno_point_and_never_falls_through() {
    for (floor, restitution, limit) in
        [(0.0, 0.5, "time 3"), (1e3, 0.5, "time 3"), (1.0, 0.01, "1.0202"), (0.0, 0.75, "time 7")]
    {
        for (method, rtol) in [(Method::Auto, 1e-6), (Method::Rk, 1e-3), (Method::Radau, 1e-9), (Method::Bdf, 1e-9)] {
            let (record, outcome) =
                simulate(&ball(floor, restitution), &["x"], &Settings { method, rtol, ..settings(9.0) });
            let Ending::Failed(errors) = outcome.ending else { panic!("{method:?} {floor} {restitution}: it ran") };
            let message = &errors[0].message;
            assert!(message.contains("Zeno") && (method == Method::Bdf || message.contains(limit)), "{message}");
            assert!(record.rows.iter().all(|(_, values)| values[0] > floor - 1e-6));
        }
    }
}

#[test]
fn a_ball_that_is_put_back_on_its_floor_accumulates_too() {
    check_fails(&ball(0.0, 0.5).replace("{ ball.f", "{ x := 0; ball.f"), &["x"], &["Zeno", "time 3"]);
}

#[test]
fn a_ball_that_can_rest_does() {
    let model = "var x; der(x) = ball.f; initial x = 5; discrete rests = 0
        Se:weight(-10) -> 1:v(on = not rests) -> I:ball(1)
        when x < 0 { ball.f := if ball.f > -1e-6 then 0 else -0.5 * ball.f; rests := ball.f > -1e-6 }";
    let (record, outcome) = simulate(model, &["x", "v.e"], &settings(6.0));
    let last = &record.rows.last().unwrap().1;
    assert!(matches!(outcome.ending, Ending::Complete) && last[0].abs() < 1e-9 && last[1] == -10.0, "{outcome:?}");
}

#[test]
fn two_tanks_and_one_hose_accumulate_without_any_reset() {
    let model = "var a, b; initial a = 1; initial b = 1; discrete left = 1
        der(a) = 1.5 * left - 1; der(b) = 1.5 * (1 - left) - 1
        when a < 0 { left := 1 }; when b < 0 { left := 0 }";
    check_fails(model, &["a"], &["Zeno", "time 4"]);
}

#[test]
fn storages_that_are_tied_follow_a_written_one() {
    let model = "1:v -> I:a(1, f0 = 1), I:b(3); when time > 1 { b.f := -2 }";
    check(model, ["a.f"], 2.0, |t| [1.0 - 3.0 * step(t, 1.0)]);
    let model = "Sf:none(0) -> C:c { e = q^3 }; when time > 1 { c.e := 8 }";
    check(model, ["c.q"], 2.0, |t| [2.0 * step(t, 1.0)]);
}

#[test]
fn a_write_that_a_source_forbids_is_an_error() {
    check_fails("Se:u(1) -> C:c(1); when time > 2 { c.e := 3 }", &["c.e"], &["`c`", "`u`", "time 2"]);
}

#[test]
fn a_switch_undoes_a_write_by_a_jump() {
    let model = "1:v(on = false) -> I:mass(2); when time > 1 { mass.f := 3 }";
    check(model, ["mass.f"], 2.0, |_| [0.0]);
    assert_eq!(simulate(model, &["mass.f"], &settings(2.0)).0.losses(), [9.0]);
}

#[test]
fn a_written_flow_turns_a_diode_on_and_passes_a_switch_that_opens_with_it() {
    check("1:i -> I:coil(1), R:r(1), Diode:d; when time > 1 { coil.f := 2 }", ["coil.f"], 2.0, |t| {
        [2.0 * step(t, 1.0) * (1.0 - t).exp()]
    });
    let model = "discrete free = 0; 1:v(on = free) -> I:mass(1); when time > 1 { free := 1; mass.f := 5 }";
    check(model, ["mass.f"], 2.0, |t| [5.0 * step(t, 1.0)]);
}

#[test]
fn a_when_sees_an_impulse_once() {
    let model = "1:i -> I:coil(2, f0 = 3), Switch:s(on = time < 1)
        discrete sparks = 0; when abs(s.e) > 1e3 { sparks := sparks + 1 }";
    check(model, ["sparks", "coil.f"], 2.0, |t| [step(t, 1.0), 3.0 - 3.0 * step(t, 1.0)]);
}

#[test]
fn a_flow_that_ends_by_itself_is_no_impulse() {
    let model = "Se:u(100 * sin(100 * time)) -> 1:i -> Diode:d, R:r(1), I:l(0.01)
        discrete sparks = 0; when d.e < -1e3 { sparks := sparks + 1 }";
    check(model, ["sparks"], 3.0, |_| [0.0]);
    assert_eq!(simulate(model, &["sparks"], &settings(3.0)).0.losses(), []);
}

#[test]
fn a_row_of_balls_passes_a_blow_along_in_one_instant() {
    let model = "for k in 1..4 { Se:none[k](0) -> I:m[k](1) }; when time > 1 { m[1].f := 1 }
        for k in 1..3 { when m[k].f > m[k+1].f { m[k].f := m[k+1].f; m[k+1].f := m[k].f } }";
    check(model, ["m[1].f", "m[3].f", "m[4].f"], 2.0, |t| [0.0, 0.0, step(t, 1.0)]);
}

#[test]
fn sampling_begins_at_the_start() {
    let model = "discrete n = 0, seen = -1; var x; der(x) = 1; when every(0.5) { n := n + 1; seen := x }";
    check(model, ["n", "seen"], 4.0, |t| [1.0 + (2.0 * t).floor(), (2.0 * t).floor() / 2.0]);
}

#[test]
fn actions_that_undo_each_other_never_settle() {
    let model = "discrete a = 0; when time > 1 and a == 0 { a := 1 }; when a == 1 { a := 0 }";
    check_fails(model, &["a"], &["`a`", "never settle", "time 1"]);
    let model = "discrete n = 0, m = 0; when time > 1 and n == m { n := n + 1 }; when n > m { m := n }";
    check_fails(model, &["n"], &["`n`", "never settle", "time 1"]);
}

#[test]
fn bounces_are_followed_late_in_a_long_run() {
    let model = "Se:weight(-10 * step(1e5)) -> 1:v -> I:ball(1), HardStop:floor(low = -1, restitution = 0.8)";
    check_with(model, ["floor.position"], &settings(3e5), 1e-9, |t| [-step(t, 1e5)]);
}

#[test]
fn a_threshold_that_the_model_holds_is_not_seen_to_be_passed() {
    for stop in ["Diode:pawl", "DryFriction:pad(0.8)"] {
        let model = format!(
            "1:v -> I:mass(1, f0 = 1), Se:load(0.7), R:drag(0.3), {stop}; assert mass.f >= 0
            discrete reversals = 0; when mass.f < 0 {{ reversals := reversals + 1 }}"
        );
        check(&model, ["reversals"], 3.0, |_| [0.0]);
    }
    let model = "discrete open = 1; Sf:tap(-0.7 * open) -> C:tank(1.7, q0 = 1); when tank.q <= 0 { open := 0 }; assert tank.q >= 0";
    check(model, ["tank.q"], 3.0, |t| [(1.0 - 0.7 * t).max(0.0)]);
}

#[test]
fn bounces_far_below_the_tolerance_die_out() {
    let model = "Se:weight(-10) -> 1:v -> I:ball(1), Drag:air(0.01), HardStop:floor(low = -10, restitution = 0.9)";
    for method in [Method::Auto, Method::Rosenbrock, Method::Bdf, Method::Radau] {
        let (record, outcome) = simulate(model, &["ball.f"], &Settings { method, rtol: 1e-6, ..settings(30.0) });
        assert!(record.rows.last().unwrap() == &(30.0, vec![0.0]) && outcome.events < 400, "{outcome:?}");
    }
}
