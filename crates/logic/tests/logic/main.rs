//! The logic and its verifier, on a bench that stands in for the simulator.

mod bench;
mod exhaustive;
mod random;
mod rounds;
mod verdicts;
