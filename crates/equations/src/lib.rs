//! From a flat bond graph to solvable equations.
//!
//! [`Dae::derive`] writes the equations down, eliminates the junction structure to expose what it hides, and
//! differentiates the constraints among storages. A [`Program`] is those equations sorted and solved for one choice
//! of states, or for the values at an [`Instant`].
//!
//! Internal to `halfarrow`, which is the only public API.

mod assemble;
mod block;
mod dae;
mod dependence;
mod describe;
mod determinacy;
mod eliminate;
mod impulse;
mod incidence;
mod instant;
mod matching;
mod program;
mod reduce;
mod report;
mod states;
mod system;

pub use block::Loop;
pub use dae::{Capacity, Dae, Delay, Signals};
pub use dependence::{Agreement, Depth};
pub use describe::quoted_list;
pub use instant::{Check, Instant, Start};
pub use program::{Form, Program};
pub use states::Choice;
