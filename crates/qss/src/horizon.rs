//! How long a series can be trusted.
//!
//! A curve strays from its series even while no twin steps: under a source, across a kink, or where the highest
//! coefficient happens to vanish. The twins are known ahead, so the curve is simply evaluated there and compared.

use halfarrow_expr::{Tables, taylor};
use halfarrow_solve::quantised::value;

use crate::Surroundings;
use crate::motion::{Member, Motion};
use crate::plan::{Curve, Plan};
use crate::series;
use crate::tape::Bend;

/// Each look ahead reaches at most this many times as far as the last that held.
const GROWTH: f64 = 4.0;
/// How much of the longest recent step counts at the next.
const MEMORY: f64 = 0.9;
/// No series is trusted unseen for more than this share of the run.
const LONG: f64 = 1e-2;
/// Nor, by the order, for more than this many times the recent steps.
const USUAL: [f64; 4] = [8.0, 8.0, 3.0, 2.0];
/// The first look of all, and the shortest first look, as shares of the run.
pub const FIRST_LOOK: f64 = 1e-6;
const LEAST_LOOK: f64 = 1e-14;
const BISECTIONS: usize = 40;

impl<const N: usize> Member<N> {
    /// Whether a series of this kind holds for `wait`, without a look.
    #[inline(always)]
    pub fn trusts(&mut self, bend: Bend, wait: f64, span: f64) -> bool {
        // In a step of the usual length, what a polynomial's series leaves out is of the size of a quantum anyway.
        if bend == Bend::Gentle && (wait <= USUAL[N - 1] * self.trusted) & (wait <= LONG * span) {
            let faded = MEMORY * self.trusted;
            self.trusted = if wait > faded { wait } else { faded };
            return true;
        }
        bend == Bend::None || N == 1 && bend != Bend::Timed
    }
}

impl<const N: usize> Motion<N> {
    /// The `wait` for a state's next step, or less if by then the error of its series would have moved it a quantum.
    #[inline(never)]
    pub fn look_ahead(
        &mut self,
        plan: &Plan,
        index: usize,
        (curve, series): (&Curve, [f64; N]),
        (now, wait): (f64, f64),
        surroundings: &mut Surroundings,
    ) -> f64 {
        let mut end = wait;
        if curve.tape.bend == Bend::Timed {
            end = end.min((surroundings.next_mark)(now) - now);
        } else if wait == f64::INFINITY && self.is_at_rest(plan, index, curve) {
            return wait;
        }
        let (end, left) = (end.min(self.span - now), self.span - now);
        let member = &self.members[index];
        let (quantum, trusted, memory) = (member.quantum, member.trusted, 1.0 / member.slope.abs());
        let (mut held, mut ahead) = (0.0, end.min(GROWTH * trusted.max(LEAST_LOOK * self.span)));
        while held < end {
            let (truth, foreseen) =
                (self.curve_at(plan, index, curve, now + ahead, surroundings.tables), value(&series, ahead));
            // The edge of a domain is approached a quantum at a time.
            let error = if truth.is_finite() { (truth - foreseen).abs() } else { foreseen.abs().max(series[0].abs()) };
            // A state that pulls itself back forgets old errors.
            let excess = error * ahead.min(memory) / quantum;
            if excess <= 1.0 || ahead <= 4.0 * f64::EPSILON * now {
                (held, ahead) = (ahead, end.min(GROWTH * ahead));
                if !truth.is_finite() {
                    break;
                }
            } else if held > 0.0 || ahead < f64::MIN_POSITIVE {
                break;
            } else {
                ahead *= (0.9 * excess.powf(-1.0 / (N + 1) as f64)).max(0.1);
            }
        }
        self.members[index].trusted = if held < end { held } else { held.max(MEMORY * trusted) };
        if held >= left { wait } else { held }
    }

    fn is_at_rest(&self, plan: &Plan, index: usize, curve: &Curve) -> bool {
        plan.variables_behind(index, curve.tape, &plan.tapes)
            .all(|var| taylor::is_constant(&self.twins[var as usize].q))
    }

    fn curve_at(&mut self, plan: &Plan, index: usize, curve: &Curve, time: f64, tables: &dyn Tables) -> f64 {
        self.evaluator.elsewhere(plan, curve, tables, &series::plain(index, time, |var| self.twins[var].value(time)))[0]
    }

    /// How long until a source is a quantum from its twin. If that is past the next mark, it is looked at again there.
    pub fn source_wait(&mut self, plan: &Plan, index: usize, now: f64, surroundings: &mut Surroundings) -> f64 {
        let (row, tables, end) = (&plan.rows[index], surroundings.tables, (surroundings.next_mark)(now) - now);
        let strays = |motion: &mut Self, ahead: f64| {
            let time = now + ahead;
            let curved =
                row.curve.map_or(0.0, |curve| motion.curve_at(plan, index, &plan.curves[curve as usize], time, tables));
            let error = row.linear_part([0.0; N], &plan.terms, &motion.twins, time)[0] + curved
                - motion.twins[index].value(time);
            error.is_nan() || error.abs() >= motion.members[index].quantum
        };
        let (mut held, mut ahead) = (0.0, end.min((self.members[index].trusted / GROWTH).max(LEAST_LOOK * self.span)));
        while held < end && !strays(self, ahead) {
            (held, ahead) = (ahead, end.min(1.5 * ahead));
        }
        for _ in 0..BISECTIONS {
            let middle = 0.5 * (held + ahead);
            *if held < ahead && strays(self, middle) { &mut ahead } else { &mut held } = middle;
        }
        let member = &mut self.members[index];
        (member.trusted, member.is_stale) = (ahead, held >= end);
        ahead
    }
}
