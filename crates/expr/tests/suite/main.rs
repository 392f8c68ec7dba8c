//! Holds every evaluator, and the derivatives, to the same answers.

mod calculus;
mod check;
mod large;
mod models;
mod operations;
mod random;
mod tiers;
