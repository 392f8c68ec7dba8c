//! The method `rpdevs`, and the files of CD++.

mod beyond;
mod cdpp;
mod random;
mod refusals;
mod thesis;

use halfarrow::{Method, Model, Options, Results};

#[track_caller]
fn parse(text: &str) -> Model {
    Model::parse(text).unwrap_or_else(|error| panic!("{error}"))
}

/// A prime number of intervals keeps the rows away from the jumps.
fn until(stop: f64) -> Options {
    Options::new().stop(stop).interval(stop / 23.0)
}

fn rpdevs(options: Options, order: u8, quantum: f64) -> Options {
    options.method(Method::Rpdevs).order(order).quantum(quantum)
}

#[track_caller]
fn run(model: &Model, options: Options) -> Results {
    model.run(&options).unwrap_or_else(|error| panic!("{error}"))
}

/// The first value that differs by more than a share of its curve's size, or of one.
fn disagreement(found: &Results, expected: &Results, share: f64) -> Option<String> {
    assert_eq!(found.time(), expected.time());
    found.variables().iter().zip(expected.variables()).find_map(|(ours, theirs)| {
        let (path, wanted) = (ours.path(), &expected[theirs.path()]);
        let scale = wanted.iter().fold(1.0, |largest: f64, value| largest.max(value.abs()));
        let row = (0..wanted.len()).find(|&row| (found[path][row] - wanted[row]).abs() > share * scale)?;
        Some(format!("{path} at {} is {}, not {}", found.time()[row], found[path][row], wanted[row]))
    })
}

/// At every order.
#[track_caller]
fn agrees_with_auto(text: &str, stop: f64, variables: &str) {
    let (model, options) = (parse(text), until(stop).variables(variables.split(' ')));
    let expected = run(&model, options.clone().rtol(1e-9));
    for (order, quantum, share) in [(1, 2e-4, 2e-2), (2, 1e-6, 2e-4), (3, 1e-7, 2e-5), (4, 1e-7, 2e-5)] {
        let found = run(&model, rpdevs(options.clone(), order, quantum));
        assert_eq!(disagreement(&found, &expected, share), None, "at order {order}");
    }
}

#[track_caller]
fn assert_follows(results: &Results, path: &str, tolerance: f64, exact: impl Fn(f64) -> f64) {
    for (&time, &found) in results.time().iter().zip(&results[path]) {
        assert!((found - exact(time)).abs() <= tolerance, "{path} at {time} is {found}, not {}", exact(time));
    }
}
