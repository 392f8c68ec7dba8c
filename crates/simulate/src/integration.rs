//! What moves a mode's states on: steps of all of them at once, or batches of quantised steps.

use halfarrow_solve::ode::{Integrator, Method, Work};

use crate::fault::Failure;
use crate::plant::Plant;
use crate::quantised::Quantised;

pub(crate) enum Integration {
    Stepping(Box<dyn Integrator>),
    Quantised(Quantised),
}

impl Integration {
    /// Begins anew at the kernel's point.
    pub fn restart(&mut self, plant: &Plant) -> Result<(), Failure> {
        match self {
            Self::Stepping(integrator) => integrator.restart(plant.mode.kernel.time(), plant.mode.kernel.known()),
            Self::Quantised(quantised) => quantised.restart(plant)?,
        }
        Ok(())
    }

    /// For the parts of a step that a batch never gets to.
    pub fn stepping(&mut self) -> &mut dyn Integrator {
        match self {
            Self::Stepping(integrator) => &mut **integrator,
            Self::Quantised(_) => unreachable!("a batch is neither checked nor taken again"),
        }
    }

    pub fn time(&self) -> f64 {
        match self {
            Self::Stepping(integrator) => integrator.time(),
            Self::Quantised(quantised) => quantised.engine.time(),
        }
    }

    pub fn interpolate(&mut self, time: f64, only: Option<&[u32]>, states: &mut [f64]) {
        match self {
            Self::Stepping(integrator) => integrator.interpolate(time, only, states),
            Self::Quantised(quantised) => quantised.engine.interpolate(time, only, states),
        }
    }

    pub fn method(&self) -> Method {
        match self {
            Self::Stepping(integrator) => integrator.method(),
            Self::Quantised(quantised) => Method::Quantised(quantised.scheme),
        }
    }

    pub fn work(&self) -> Work {
        match self {
            Self::Stepping(integrator) => integrator.work(),
            Self::Quantised(quantised) => quantised.engine.work(),
        }
    }

    pub fn bytes(&self) -> usize {
        match self {
            Self::Stepping(integrator) => integrator.bytes(),
            Self::Quantised(quantised) => quantised.engine.bytes(),
        }
    }
}
