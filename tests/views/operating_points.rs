//! Linearising in the mode and at the point that is asked for.

use halfarrow::{At, ErrorKind, Model, ShowOptions, StateSpace};

#[track_caller]
fn linear(model: &str, at: At) -> StateSpace {
    Model::parse(model).unwrap().linearize(&ShowOptions::new().at(at)).unwrap()
}

#[track_caller]
fn refusal(model: &str, at: At) -> String {
    Model::parse(model).unwrap().linearize(&ShowOptions::new().at(at)).unwrap_err().to_string()
}

/// The pole, the residue and the direct part of a system with one state, whatever that state is.
#[track_caller]
fn check_lag(system: &StateSpace, expected: [f64; 3]) {
    assert_eq!(system.states.len(), 1, "{system:?}");
    let found = [system.a[0][0], system.c[0][0] * system.b[0][0], system.d[0][0]];
    let is_near = |k: usize| (found[k] - expected[k]).abs() <= 1e-7 * expected[k].abs() + 1e-14;
    assert!((0..3).all(is_near), "{found:?} is not {expected:?}");
}

#[test]
fn a_draining_tank_is_linearised_at_its_level_at_that_time() {
    // sqrt(e) = 2 - t/2.
    let model = "input u = 0; output y = tank.e; Sf:tap(u) -> 0:j -> C:tank(1, e0 = 4), R:hole { f = sqrt(e) }";
    for time in [0.0, 1.0, 3.0] {
        check_lag(&linear(model, At::Time(time)), [-0.5 / (2.0 - 0.5 * time), 1.0, 0.0]);
    }
    assert!(refusal(model, At::Steady).contains("the rate of `tank.q` has no finite"));
}

#[test]
fn an_implicit_law_gives_its_slope_without_being_inverted() {
    // At e = 2 the flow is 1, and de/df = 4.
    let model = "input u = 2; output y = r.f; Se:s(u) -> 1:j -> R:r { e = f + f^3 }, C:c(0.5)";
    check_lag(&linear(model, At::Start), [-0.5, -0.125, 0.25]);
}

#[test]
fn the_mode_is_the_one_that_holds_at_the_time() {
    let model = "input u; output y = a.f; Se:s(u) -> 1:w -> I:a(2), R:r(4), 0:slip
        slip -> I:b(6), Switch:free(on = time > 1)";
    check_lag(&linear(model, At::Time(0.5)), [-0.5, 0.125, 0.0]);
    for time in [1.0, 2.0] {
        assert_eq!(linear(model, At::Time(time)).a, [[-2.0, 0.0], [0.0, 0.0]]);
    }
}

#[test]
fn a_forced_mode_overrules_the_control_and_start_values_that_do_not_fit() {
    let mut model = Model::parse(
        "input u; output y = a.e; Sf:s(u) -> 0:left -> C:a(1, e0 = 1), R:r(2), 1:tie(on = false); tie -> C:b(3, e0 = 5)",
    )
    .unwrap();
    assert_eq!(model.check().states().len(), 2);
    let tied = model.force("tie", true).linearize(&ShowOptions::new()).unwrap();
    check_lag(&tied, [-0.125, 0.25, 0.0]);
    assert!(tied.diagnostics[0].message().contains("start values do not fit"));
    assert_eq!(model.check().dependent_storages().len(), 1);

    let error = model.force("tye", true).linearize(&ShowOptions::new()).unwrap_err();
    assert!(error.kind() == ErrorKind::Usage && error.to_string().contains("did you mean `tie`"), "{error}");
}

#[test]
fn a_diode_can_be_forced_against_its_will() {
    let mut model = Model::parse("input u = -1; output y = c.e; Se:s(u) -> 1:j -> Diode:d[1], R:r(2), C:c(1)").unwrap();
    check_lag(&model.linearize(&ShowOptions::new()).unwrap(), [0.0; 3]);
    check_lag(&model.force("d[*]", true).linearize(&ShowOptions::new()).unwrap(), [-0.5, 0.5, 0.0]);
}

#[test]
fn a_mass_that_sticks_takes_no_notice_of_its_input() {
    let model = |force: f64| {
        format!("input u = {force}; output y = m.f; Se:s(u) -> 1:v -> I:m(2, f0 = 1), R:r {{ e = sign(f) + f }}")
    };
    check_lag(&linear(&model(0.5), At::Time(9.0)), [0.0; 3]);
    check_lag(&linear(&model(0.5), At::Steady), [0.0; 3]);
    check_lag(&linear(&model(3.0), At::Steady), [-0.5, 0.5, 0.0]);
}

#[test]
fn a_pendulum_in_cartesian_coordinates_swings_at_the_frequency_of_its_length() {
    let system = linear(
        "var x, y, pull; der(der(x)) = -pull * x; der(der(y)) = -pull * y - 8; x^2 + y^2 = 4
        initial x = 0; guess y = -2",
        At::Start,
    );
    let a = &system.a;
    assert_eq!((a.len(), a[0][0] + a[1][1]), (2, 0.0));
    assert!((a[0][0] * a[1][1] - a[0][1] * a[1][0] - 4.0).abs() < 1e-9, "{a:?}");
}

#[test]
fn capacitors_in_series_across_the_input_pass_part_of_it_at_once() {
    // y/u = s / (4 s + 2).
    let model = "input u; output y = b.e; Se:s(u) -> 1:j -> C:a(1), 0:v; v -> C:b(3), R:r(0.5)";
    check_lag(&linear(model, At::Start), [-0.5, -0.125, 0.25]);
}

#[test]
fn any_source_and_any_variable_can_be_the_input_and_the_output() {
    let model = Model::parse("Se:s(9) -> 1:j -> I:l(2), R:r { e = f^2 }; initial l.f = 1").unwrap();
    let options = ShowOptions::new().inputs(["s"]).outputs(["r.power"]).at(At::Steady);
    let system = model.linearize(&options).unwrap();
    assert_eq!(system.inputs, ["s.e"]);
    check_lag(&system, [-3.0, 13.5, 0.0]);
    assert_eq!(model.linearize(&options.inputs(["r"])).unwrap_err().kind(), ErrorKind::Usage);
}

#[test]
fn an_input_that_the_model_computes_is_cut_with_a_note() {
    let system = linear("input u = -5 * y; output y; der(y) = u - y", At::Start);
    check_lag(&system, [-1.0, 1.0, 0.0]);
    assert!(system.diagnostics[0].message().contains("`u` is taken as a free input"));
}

#[test]
fn slopes_that_have_no_formula_at_the_point_are_limits_and_kinks_are_named() {
    let lag = |law: &str| format!("input u; output y; der(y) = u - ({law})");
    for (law, pole) in [("y * sqrt(abs(y))", 0.0), ("y * abs(y) + 2 * y", -2.0)] {
        let system = linear(&lag(law), At::Start);
        check_lag(&system, [pole, 1.0, 0.0]);
        assert!(system.diagnostics.is_empty(), "{system:?}");
    }
    assert!(linear(&lag("max(y, 0)"), At::Start).diagnostics[0].message().contains("`y` has a kink"));
    assert!(refusal(&lag("sqrt(abs(y))"), At::Start).contains("the rate of `y` has no finite slope at the start"));
}

#[test]
fn an_account_of_energy_is_a_state_only_where_an_output_reads_it() {
    let circuit = "input u = 3; Se:s(u) -> 1:j -> R:r(1), I:l(1, f0 = 3); var used = r.energy";
    assert_eq!(linear(circuit, At::Start).states, ["l.p"]);
    assert_eq!(linear(&format!("{circuit}; output y = used"), At::Start).a, [[-1.0, 0.0], [6.0, 0.0]]);
}

#[test]
fn what_has_no_matrices_says_why() {
    assert!(refusal("input u; output y; der(y) = u - delay(y, 1)", At::Start).contains("delay"));
    assert!(refusal("var x; der(x) = 1; stop when x > 1", At::Time(2.0)).contains("ends the run at time 1"));
    assert!(refusal("var x; der(x) = 1", At::Time(-1.0)).contains("positive time"));
}

#[test]
fn a_signal_can_be_the_input_of_a_closed_loop_or_open_it() {
    let model = Model::parse(
        "model Gain { input u; output y = 3 * u }
        Step:goal(1); Gain:gain(u = goal.y - x); output x; der(x) = gain.y - x",
    )
    .unwrap();
    let from = |path| model.linearize(&ShowOptions::new().inputs([path]));
    check_lag(&from("goal.y").unwrap(), [-4.0, 3.0, 0.0]);
    let open = from("gain.u").unwrap();
    check_lag(&open, [-1.0, 3.0, 0.0]);
    assert!(open.diagnostics[0].to_string().contains("open"));
    assert_eq!(from("x").unwrap_err().kind(), ErrorKind::Usage);
}

#[test]
fn a_point_on_a_threshold_gets_a_warning() {
    let model = "input push = 0.5; output v = m.f; Se:s(push) -> 1:w -> I:m(2), R:dry { e = sign(f) }";
    let is_warned = |model: &str, at: At| {
        let options = ShowOptions::new().at(at);
        [halfarrow::View::Tf, halfarrow::View::Linearize].map(|view| {
            let shown = Model::parse(model).unwrap().show(view, halfarrow::Format::Json, &options).unwrap();
            shown.diagnostics().iter().any(|warning| warning.to_string().contains("`dry` is exactly on a threshold"))
        })
    };
    assert_eq!(is_warned(model, At::Start), [true; 2]);
    assert_eq!(is_warned(model, At::Time(1.0)), [false; 2]);
    assert_eq!(is_warned(&model.replace("m(2)", "m(2, f0 = 1)"), At::Start), [false; 2]);
}
