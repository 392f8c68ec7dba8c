//! Holds simulated curves to answers that are found without the simulator.

use halfarrow::{Model, Options, Results};

/// Relative to a curve's largest value. Far above the `rtol` of the runs, because errors add up over the steps.
const TOLERANCE: f64 = 2e-6;

/// A variable, and its value at each time.
pub type Curve<'a> = (&'a str, &'a dyn Fn(f64) -> f64);

#[track_caller]
pub fn run(model: &Model, options: Options) -> Results {
    let results = model.run(&options.rtol(1e-9)).unwrap_or_else(|error| panic!("{error}"));
    assert!(results.diagnostics().is_empty(), "{:?}", results.diagnostics());
    results
}

#[track_caller]
pub fn follows(model: &Model, options: Options, curves: &[Curve]) {
    let results = run(model, options.variables(curves.iter().map(|curve| curve.0)));
    for (path, exact) in curves {
        let expected: Vec<f64> = results.time().iter().map(|&time| exact(time)).collect();
        let scale = expected.iter().fold(0.0, |largest: f64, value| largest.max(value.abs()));
        for ((time, found), expected) in results.time().iter().zip(&results[path]).zip(expected) {
            assert!((found - expected).abs() <= TOLERANCE * scale, "{path} at {time} is {found}, not {expected}");
        }
    }
}

/// The solution of `y'' + a y' + b (y - rest) = 0` from `y(0) = start` and `y'(0) = slope`. Not for critical damping.
pub fn second_order(a: f64, b: f64, rest: f64, start: f64, slope: f64) -> impl Fn(f64) -> f64 {
    let (decay, offset) = (a / 2.0, start - rest);
    let rate = (b - decay * decay).abs().sqrt();
    let other = (slope + decay * offset) / rate;
    move |t| {
        if b > decay * decay {
            rest + (-decay * t).exp() * (offset * (rate * t).cos() + other * (rate * t).sin())
        } else {
            rest + ((offset + other) * ((rate - decay) * t).exp() + (offset - other) * ((-rate - decay) * t).exp())
                / 2.0
        }
    }
}
