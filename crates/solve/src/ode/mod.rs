//! Integrates ordinary differential equations.

mod interface;
mod rk;
mod track;
mod vector;

pub use interface::*;
use track::Stepper;

/// Why [`Method::Exact`] cannot solve a problem.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unsuitable {
    NotLinear,
    /// There are more than `limit` states.
    TooLarge { limit: usize },
}

/// Makes the integrator that `options` ask for. Call [`Integrator::restart`] before its first step.
pub fn integrator(ode: &mut dyn Ode, options: &Options) -> Result<Box<dyn Integrator>, Unsuitable> {
    let states = ode.states();
    Ok(Stepper::boxed(states, options, rk::Rk::new(states)))
}
