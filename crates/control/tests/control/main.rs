//! Linear analysis against closed forms, and on systems that are built from known roots.

mod frequency;
mod roots;
mod systems;
mod time;

#[track_caller]
fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance * expected.abs(), "{found:e} is not {expected:e}");
}
