//! Finds consistent values at the start, and after an event that makes dependent storages jump.

use halfarrow_equations::{Check, Dae, Instant, Moment};
use halfarrow_expr::VarId;
use halfarrow_model::Flat;
use halfarrow_solve::nonlinear::Effort;
use halfarrow_syntax::Span;

use crate::fault::{Failure, Fault};
use crate::guards::{Guards, Slack, Unsettled};
use crate::kernel::{Kernel, Routine};
use crate::mode::Conventions;
use crate::tables::Lookups;

pub(crate) struct InstantSolver {
    instant: Instant,
    pub kernel: Kernel,
    pub guards: Guards,
    settle: Routine,
    point: Routine,
    sources: Routine,
    checks: Routine,
    impulses: Routine,
}

impl InstantSolver {
    pub fn new(dae: &Dae, mut instant: Instant, conventions: &Conventions) -> Self {
        let program = &mut instant.program;
        let mut relations: Vec<_> =
            dae.signals.relations.iter().map(|its| its.map(|expr| program.express(expr))).collect();
        relations.iter_mut().zip(&instant.arguments).for_each(|(relation, &struck)| relation[0] = struck);
        // A jump finds the timers settled.
        let authorities = &conventions.authorities;
        let authorities =
            if instant.arguments.is_empty() { authorities } else { &conventions.only(authorities, false) };
        let (guards, roots) = Guards::new(&dae.signals.tests, &mut program.graph, &relations, authorities);
        let point = (0..dae.unknowns()).map(|unknown| program.value(VarId::new(unknown))).collect();
        let sources = dae.signals.delays.iter().map(|delay| program.express(delay.source)).collect();
        let checks = instant.checks.iter().flat_map(|check| [check.residual, check.magnitude]).collect();
        let (kernel, [settle, sources, point, checks, impulses]) = Kernel::new(
            program,
            relations.len(),
            [roots.settle, sources, point, checks, instant.impulses.clone()],
            conventions.evaluator,
        );
        Self { instant, kernel, guards, settle, point, sources, checks, impulses }
    }

    /// Leaves it as if it had just been compiled with these values of the parameters.
    pub fn rebind(&mut self, params: &[f64]) {
        self.instant.rebind(params);
        self.kernel.rebind(&self.instant.program);
        self.guards.forget();
    }

    pub fn bytes(&self) -> usize {
        20_000 + 120 * self.instant.program.graph.size()
    }

    /// Moves to time zero, and settles the relations there. Also gives each delayed signal its start value.
    pub fn start(&mut self, flat: &Flat, dae: &Dae, lookups: &mut Lookups, slack: &mut Slack) -> Result<(), Failure> {
        self.kernel.seed(&self.instant.program, &dae.first_guess());
        if !lookups.histories.is_empty() {
            // A condition may test a delayed signal, whose start may in turn depend on conditions.
            for _ in 0..3 {
                self.guards.settle(&mut self.kernel, &self.settle, lookups, slack).ok();
                let starts = self.kernel.values(&self.sources, lookups);
                lookups.histories.iter_mut().zip(starts).for_each(|(history, start)| history.start = start);
            }
        }
        match self.guards.settle(&mut self.kernel, &self.settle, lookups, slack) {
            // The mode meets a cycle again, and may slide.
            Ok(()) | Err(Unsettled::Cycle(_)) => Ok(()),
            Err(unsettled) => Err(self.fault(flat, lookups).unsettled(&self.settle, unsettled)),
        }
    }

    /// Moves to an instant, given the point before it and the values that are written in it.
    pub fn go_to(&mut self, now: Moment, before: &[f64], written: impl Iterator<Item = f64>) {
        self.kernel.set_time(now.time);
        self.kernel.held_mut().copy_from_slice(now.held);
        self.kernel.seed(&self.instant.program, before);
        let values = self.instant.before.iter().map(|unknown| before[unknown.index()]).chain(written);
        self.kernel.known_mut().iter_mut().zip(values).for_each(|(known, value)| *known = value);
    }

    /// Makes the held values agree with the instant, impulses included.
    pub fn settle(&mut self, flat: &Flat, lookups: &Lookups, slack: &mut Slack) -> Result<(), Failure> {
        let settled = self.guards.settle(&mut self.kernel, &self.settle, lookups, slack);
        settled.map_err(|unsettled| self.fault(flat, lookups).unsettled(&self.settle, unsettled))
    }

    /// Computes every unknown.
    pub fn point(&mut self, lookups: &Lookups, point: &mut Vec<f64>) {
        point.resize(self.point.roots.len(), 0.0);
        self.kernel.evaluate(&self.point, lookups, Effort::Thorough, point);
    }

    pub fn impulses(&mut self, lookups: &Lookups) -> Vec<f64> {
        self.kernel.values(&self.impulses, lookups)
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

    /// The first given value that cannot hold, and by how much it fails.
    pub fn failed_check(&mut self, lookups: &Lookups) -> Option<(Check, f64)> {
        if self.instant.checks.is_empty() {
            return None;
        }
        let checked = self.kernel.values(&self.checks, lookups);
        let mut checks = self.instant.checks.iter().zip(checked.chunks_exact(2));
        let failed = checks.find(|(_, values)| !(values[0].is_finite() && Check::holds(values[0], values[1])));
        failed.map(|(&check, values)| (check, values[0]))
    }

    /// Explains a failed check. `when` ends the message.
    pub fn contradiction(
        &self,
        flat: &Flat,
        lookups: &Lookups,
        (check, residual): (Check, f64),
        when: &str,
    ) -> Failure {
        match residual.is_finite() {
            true => self.instant.conflict(flat, &check, when).into(),
            false => self.fault(flat, lookups).failure(check.residual, "a given value", Span::NONE),
        }
    }

    pub fn is_switched(&self, check: &Check) -> bool {
        self.instant.is_switched(check)
    }

    fn fault<'a>(&'a self, flat: &'a Flat, lookups: &'a Lookups) -> Fault<'a> {
        Fault { flat, program: &self.instant.program, kernel: &self.kernel, tables: lookups }
    }
}
