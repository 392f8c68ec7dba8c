//! The two-ports with an efficiency.

use crate::check;

#[test]
fn a_lossy_transformer_takes_more_than_it_gives_and_returns_less_than_it_gets() {
    let text = "Sf:drive(if time < 1 [s] then 1 [m/s] else -1 [m/s]) -> LossyTF:lever(2, 0.8) -> Se:weight(10 [N])";
    check(text, 2.0, &[("drive.power", &|t| if t < 1.0 { 20.0 / 0.8 } else { -20.0 * 0.8 })]);
}

#[test]
fn a_lossy_gyrator_does_the_same() {
    let text = "Sf:drive(if time < 1 [s] then 1 [A] else -1 [A]) -> LossyGY:motor(2 [N/A], 0.8) -> Sf:belt(10 [m/s])";
    check(text, 2.0, &[("drive.power", &|t| if t < 1.0 { 20.0 / 0.8 } else { -20.0 * 0.8 })]);
}

#[test]
fn a_lossy_gear_holds_a_load_that_it_can_neither_lift_nor_drop() {
    let text = "Se:hand(9 [N]) -> LossyTF:gear(1, 0.8) -> 1:v -> I:load(1 [kg], f0 = 2.8 [m/s]), Se:weight(10 [N])";
    check(text, 2.0, &[("v.f", &|t| 2.8 * (1.0 - t).max(0.0))]);
}
