use super::*;

const STARTS: [f64; 13] = [0.0, 1e-300, -1e-9, 0.3, 1.0, -1.0, 1.0 + f64::EPSILON, 5.0, 17.0, -50.0, 5e3, 1e9, -1e9];

/// `law(z) = target`.
fn equation(law: Law, target: f64) -> Equations {
    let mut equations = Equations::new(1);
    equations.tie(0, 0.0, 1.0, law);
    equations.constants[0] = -target;
    equations
}

#[track_caller]
fn check(mut equations: Equations, root: f64, effort: Effort) {
    for start in STARTS {
        let found = equations.solve(&[start], effort);
        assert!(found.as_ref().is_ok_and(|z| (z[0] - root).abs() <= 1e-13 * root.abs() + 1e-100), "{start}: {found:?}");
    }
}

#[test]
fn flat_and_infinite_slopes() {
    check(equation(SQUARE, 9.0), 3.0, Effort::Quick);
    check(equation(SQUARE, 0.25e-20), 0.5e-10, Effort::Quick);
    check(equation(SQUARE, 0.0), 0.0, Effort::Quick);
    check(equation(|z| (z * z * z, 3.0 * z * z), 0.0), 0.0, Effort::Quick);
    check(equation(ROOT, -3.0), -9.0, Effort::Quick);
    check(equation(ROOT, 0.0), 0.0, Effort::Quick);
    check(equation(|z| ROOT(z - 1.0), 1e-10), 1.0, Effort::Quick);
    check(equation(|z| ((z - 2.0).cbrt(), (z - 2.0).cbrt().powi(-2) / 3.0), 0.0), 2.0, Effort::Quick);
    check(equation(|z| (z.tanh(), z.cosh().powi(-2)), 0.5), 0.5f64.atanh(), Effort::Quick);
    check(equation(|z| ((z - 4.0).max(0.0), f64::from(z > 4.0)), 2.0), 6.0, Effort::Quick);
}

#[test]
fn a_diode_behind_a_resistor() {
    for supply in [50.0, -50.0, 5000.0, 0.3] {
        // Solving for the other occurrence of the voltage gives a contraction.
        let mut voltage = 0.0;
        for _ in 0..500 {
            let forward = 0.025 * ((supply - voltage) / 1e3 / 1e-12f64).ln_1p();
            voltage = if supply > 1.0 { forward } else { supply - 1e3 * DIODE(voltage).0 };
        }
        let mut by_voltage = equation(DIODE, 0.0);
        by_voltage.tie(0, supply, 1e-3, LINEAR);
        check(by_voltage, voltage, Effort::Quick);
        let mut by_current = equation(LINEAR, 0.0);
        by_current.add(0, -1.0, DIODE, supply, &[(0, -1e3)]);
        check(by_current, if supply > 1.0 { (supply - voltage) / 1e3 } else { DIODE(voltage).0 }, Effort::Thorough);
    }
}

#[test]
fn limited_domains() {
    check(equation(|z| (z.sqrt(), 0.5 / z.sqrt()), 2.0), 4.0, Effort::Quick);
    check(equation(|z| (z.sqrt(), 0.5 / z.sqrt()), 1e-20), 1e-40, Effort::Quick);
    check(equation(|z| (z.ln(), 1.0 / z), -3.0), (-3f64).exp(), Effort::Thorough);
    check(equation(|z| ((z - 1e4).ln(), 1.0 / (z - 1e4)), 0.0), 10_001.0, Effort::Thorough);
    check(equation(|z| (z.asin(), 1.0 / (1.0 - z * z).sqrt()), 1.5), 1.5f64.sin(), Effort::Thorough);
}

#[test]
fn roots_beyond_a_pole_or_a_local_minimum() {
    check(equation(|z| (1.0 / (z - 1.0), -(z - 1.0).powi(-2)), 2.0), 1.5, Effort::Thorough);
    check(equation(|z| (z * z * z - 3.0 * z, 3.0 * z * z - 3.0), -18.0), -3.0, Effort::Thorough);
}

#[test]
fn poles_jumps_and_gaps_are_not_roots() {
    let pole: Law = |z| (z - 1.0 + 1.0 / (z - 1.0), 1.0 - (z - 1.0).powi(-2));
    let jump: Law = |z| (z + (z - 0.2).signum(), 1.0);
    let above: Law = |z| (z * z + 1.0, 2.0 * z);
    let edge: Law = |z| (z.sqrt() + 1.0, 0.5 / z.sqrt());
    for (law, start) in [pole, jump, above, edge].into_iter().flat_map(|law| STARTS.map(|start| (law, start))) {
        let mut equations = equation(law, 0.0);
        assert_eq!(equations.solve(&[start], Effort::Thorough), Err(Unsolved::NoConvergence), "from {start}");
        assert!(equations.solve(&[start], Effort::Quick).is_err() && equations.evaluations < 250);
    }
    assert_eq!(equation(|_| (f64::NAN, 0.0), 0.0).solve(&[1.0], Effort::Thorough), Err(Unsolved::Undefined));
}

#[test]
fn a_warm_start_is_cheap() {
    let mut equations = equation(SQUARE, 9.0);
    assert!((equations.solve(&[3.001], Effort::Quick).unwrap()[0] - 3.0).abs() < 1e-14);
    assert_eq!((equations.evaluations, equations.jacobians, equations.doubts), (3, 2, 0));
    assert!(size_of::<Solver>() <= 24);
}

#[test]
fn linear_equations() {
    let mut equations = equation(|z| (4.0 * z, 4.0), 2.0);
    let mut solver = equations.solver(Shape::Constant);
    assert_eq!(equations.run(&mut solver, &[1e30], Effort::Quick), Ok(vec![0.5]));
    equations.constants[0] = 1.0;
    assert_eq!(equations.run(&mut solver, &[0.5], Effort::Quick), Ok(vec![-0.25]));
    assert_eq!(equations.jacobians, 0);

    let mut empty = Equations::new(1);
    let mut solver = empty.solver(Shape::Linear);
    assert_eq!(empty.run(&mut solver, &[7.0], Effort::Quick), Ok(vec![7.0]));
    empty.constants[0] = 1.0;
    assert_eq!(empty.run(&mut solver, &[7.0], Effort::Quick), Err(Unsolved::Singular));
}
