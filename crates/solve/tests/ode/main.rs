//! Holds the integrators to closed forms and published solutions, through their public interface.

mod accuracy;
mod choice;
mod exact;
mod fixed;
mod hard;
mod order;
mod problems;
