//! Finds consistent values at the start, and after an event that makes dependent storages jump.

use halfarrow_equations::{Check, Dae, Instant};
use halfarrow_expr::{Evaluator, VarId};
use halfarrow_model::Flat;

use crate::fault::{Failure, Fault};
use crate::guards::Guards;
use crate::kernel::{Kernel, Routine};
use crate::tables::Lookups;

pub(crate) struct InstantSolver {
    instant: Instant,
    pub kernel: Kernel,
    pub guards: Guards,
    settle: Routine,
    point: Routine,
    sources: Routine,
    checks: Routine,
}

impl InstantSolver {
    pub fn new(flat: &Flat, dae: &Dae, mut instant: Instant, evaluator: Evaluator) -> Self {
        let program = &mut instant.program;
        let (guards, roots) = Guards::new(flat, dae, program);
        let point = (0..dae.unknowns()).map(|unknown| program.value(VarId::new(unknown))).collect();
        let sources = dae.signals.delays.iter().map(|delay| program.express(delay.source)).collect();
        let checks = instant.checks.iter().flat_map(|check| [check.residual, check.magnitude]).collect();
        let (kernel, [settle, sources, point, checks]) =
            Kernel::new(program, guards.count(), [roots.settle, sources, point, checks], evaluator);
        Self { instant, kernel, guards, settle, point, sources, checks }
    }

    /// The point at time zero. Also gives each delayed signal its start value.
    pub fn start(&mut self, flat: &Flat, dae: &Dae, lookups: &mut Lookups) -> Result<Vec<f64>, Failure> {
        self.kernel.seed(&self.instant.program, &dae.first_guess());
        if !lookups.histories.is_empty() {
            // A condition may test a delayed signal, whose start may in turn depend on conditions.
            for _ in 0..3 {
                self.guards.settle(&mut self.kernel, &self.settle, lookups).ok();
                let starts = self.kernel.values(&self.sources, lookups);
                lookups.histories.iter_mut().zip(starts).for_each(|(history, start)| history.start = start);
            }
        }
        self.solve(flat, lookups)
    }

    /// The point after an instant, given the point and the held values before it.
    pub fn jump(
        &mut self,
        flat: &Flat,
        lookups: &Lookups,
        time: f64,
        before: &[f64],
        held: &[f64],
    ) -> Result<Vec<f64>, Failure> {
        self.kernel.set_time(time);
        self.kernel.held_mut().copy_from_slice(held);
        self.kernel.seed(&self.instant.program, before);
        for (known, unknown) in self.kernel.known_mut().iter_mut().zip(&self.instant.before) {
            *known = before[unknown.index()];
        }
        self.solve(flat, lookups)
    }

    /// Why one of these unknowns has no value in the point that was just found, if so.
    pub fn require(
        &self,
        flat: &Flat,
        dae: &Dae,
        lookups: &Lookups,
        point: &[f64],
        needed: &[VarId],
    ) -> Result<(), Failure> {
        let Some(&unknown) = needed.iter().find(|unknown| !point[unknown.index()].is_finite()) else { return Ok(()) };
        let subject = format!("`{}`", dae.path(flat, unknown));
        Err(self.fault(flat, lookups).failure(self.point.roots[unknown.index()], &subject, dae.span(flat, unknown)))
    }

    fn solve(&mut self, flat: &Flat, lookups: &Lookups) -> Result<Vec<f64>, Failure> {
        if let Err(unsettled) = self.guards.settle(&mut self.kernel, &self.settle, lookups) {
            return Err(self.fault(flat, lookups).unsettled(&self.settle, unsettled));
        }
        let checked = self.kernel.values(&self.checks, lookups);
        for (check, values) in self.instant.checks.iter().zip(checked.chunks_exact(2)) {
            if !values[0].is_finite() {
                return Err(self.fault(flat, lookups).failure(
                    check.residual,
                    "a start value",
                    halfarrow_syntax::Span::NONE,
                ));
            }
            if !Check::holds(values[0], values[1]) {
                return Err(self.instant.conflict(flat, check).into());
            }
        }
        Ok(self.kernel.values(&self.point, lookups))
    }

    fn fault<'a>(&'a self, flat: &'a Flat, lookups: &'a Lookups) -> Fault<'a> {
        Fault { flat, program: &self.instant.program, kernel: &self.kernel, tables: lookups }
    }
}
