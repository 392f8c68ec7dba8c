//! Decides the held values: at an instant, until they agree with their own consequences, and between instants,
//! when the next one changes.
//!
//! A relation that is affine in time needs no search, since its crossing can be computed. It takes the value that it
//! has just after the present instant.

use std::hash::BuildHasher;

use halfarrow_equations::{Dae, Program, quoted_list};
use halfarrow_expr::{Degree, Depends, ExprId, Graph, Leaf, Memo, Tables};
use halfarrow_model::{Flat, Test};
use halfarrow_solve::nonlinear::Effort;
use halfarrow_syntax::Diagnostic;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::just_after;
use crate::kernel::{Kernel, Routine};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Timing {
    /// It changes only when other held values do.
    Discrete,
    Scheduled,
    Crossing,
}

pub(crate) struct Guards {
    tests: Vec<(Test, Timing)>,
    /// For each relation: whether it is active, then its argument as an offset and a rate in time.
    parts: Vec<f64>,
    /// The relations that changed when they were last settled.
    pub changed: Vec<usize>,
    /// When the next scheduled relation changes.
    pub next_event: f64,
}

/// The expressions for [`Guards::settle`] and for [`Guards::margins`].
pub(crate) struct GuardRoots {
    pub settle: Vec<ExprId>,
    pub watch: Vec<ExprId>,
}

pub(crate) enum Unsettled {
    /// This root of the routine has no value.
    Undefined(usize),
    /// These relations keep changing.
    Cycle(Vec<usize>),
}

/// Splits expressions that are affine in time, and depend on no variable, into an offset and a rate.
#[derive(Default)]
pub(crate) struct Affine {
    degrees: Memo<Degree>,
    offsets: Memo<ExprId>,
    rates: Memo<ExprId>,
}

impl Affine {
    pub fn holds(&mut self, graph: &Graph, expr: ExprId) -> bool {
        let depends = graph.depends(expr);
        depends.any(Depends::TIME)
            && !depends.any(Depends::VAR)
            && graph.degree(expr, ExprId::ZERO, &mut self.degrees, |_| Degree::Linear) == Degree::Linear
    }

    pub fn split(&mut self, graph: &mut Graph, expr: ExprId) -> [ExprId; 2] {
        let offset = graph.substitute(expr, &mut self.offsets, |_, id| (id == ExprId::TIME).then_some(ExprId::ZERO));
        let rate = |_: &mut Graph, leaf| if leaf == Leaf::Time { ExprId::ONE } else { ExprId::ZERO };
        [offset, graph.derivative(expr, &mut self.rates, rate)]
    }
}

impl Guards {
    pub fn new(flat: &Flat, dae: &Dae, program: &mut Program) -> (Self, GuardRoots) {
        let mut roots = GuardRoots { settle: Vec::new(), watch: Vec::new() };
        let mut affine = Affine::default();
        let mut tests = Vec::new();
        for (relation, exprs) in flat.relations.iter().zip(&dae.signals.relations) {
            let [argument, active] = exprs.map(|expr| program.express(expr));
            let graph = &mut program.graph;
            let moves = |expr| graph.depends(expr).any(Depends::CONTINUOUS);
            let (timing, [offset, rate]) = match (moves(argument), moves(active)) {
                (false, false) => (Timing::Discrete, [argument, ExprId::ZERO]),
                (true, false) if affine.holds(graph, argument) => (Timing::Scheduled, affine.split(graph, argument)),
                _ => (Timing::Crossing, [argument, ExprId::ZERO]),
            };
            roots.settle.extend([active, offset, rate]);
            if timing == Timing::Crossing {
                roots.watch.extend([active, argument]);
            }
            tests.push((relation.test, timing));
        }
        (Self { tests, parts: vec![0.0; roots.settle.len()], changed: Vec::new(), next_event: f64::INFINITY }, roots)
    }

    /// Refuses `==` on values that change between events, which would hold at no time that a solver visits.
    pub fn check_equalities(flat: &Flat, dae: &Dae, program: &mut Program) -> Result<(), Diagnostic> {
        for (relation, &[argument, _]) in flat.relations.iter().zip(&dae.signals.relations) {
            let argument = program.express(argument);
            if relation.test == Test::Zero && program.graph.depends(argument).any(Depends::CONTINUOUS) {
                return Err(Diagnostic::error(format!(
                    "{} tests continuous values for equality",
                    owners(flat, [relation.owner])
                ))
                .label(relation.span, "`==` and `!=` need values that change only in events")
                .help("use `<` or `>`, or compare within a tolerance: `abs(a - b) < 1e-6`"));
            }
        }
        Ok(())
    }

    pub fn count(&self) -> usize {
        self.tests.len()
    }

    /// The number of values that [`margins`](Self::margins) writes.
    pub fn margin_count(&self) -> usize {
        self.crossings().map(|(_, test)| if test == Test::Floor { 2 } else { 1 }).sum()
    }

    fn crossings(&self) -> impl Iterator<Item = (usize, Test)> {
        self.tests
            .iter()
            .enumerate()
            .filter(|(_, (_, timing))| *timing == Timing::Crossing)
            .map(|(k, &(test, _))| (k, test))
    }

    /// How far each relation is from changing, given the values of the `watch` roots. Negative once it has.
    pub fn margins(&self, held: &[f64], watched: &[f64], out: &mut [f64]) {
        // Subtracting the smallest number makes zero itself count as crossed.
        const STRICT: f64 = f64::MIN_POSITIVE;
        let mut slots = out.iter_mut();
        for ((k, test), pair) in self.crossings().zip(watched.chunks_exact(2)) {
            let (active, argument) = (pair[0] != 0.0, pair[1]);
            let mut write = |margin: f64| {
                slots.next().into_iter().for_each(|slot| *slot = if active { margin } else { f64::INFINITY })
            };
            match (test, held[k] != 0.0) {
                (Test::Positive, true) => write(argument - STRICT),
                (Test::Positive, false) => write(-argument),
                (Test::NotNegative, true) => write(argument),
                (Test::NotNegative, false) => write(-argument - STRICT),
                (Test::Conducts | Test::Memory, _) => write(f64::INFINITY),
                (Test::Zero, is_zero) => write(if (argument == 0.0) == is_zero { 1.0 } else { -1.0 }),
                (Test::Floor, _) => {
                    write(argument - held[k]);
                    write(held[k] + 1.0 - argument - STRICT);
                }
            }
        }
    }

    /// Repeats the tests at the kernel's point until none changes.
    ///
    /// All relations change together, which can cycle where they share an algebraic loop. Then only the first changes
    /// in each round (Murty's rule), which always ends for a passive network.
    pub fn settle(&mut self, kernel: &mut Kernel, routine: &Routine, tables: &dyn Tables) -> Result<(), Unsettled> {
        /// No history is kept of this many rounds, which is all that most instants take.
        const CAREFREE: usize = 3;
        self.changed.clear();
        let mut visited = FxHashSet::default();
        let mut one_at_a_time = false;
        let mut recent = 0;
        for round in 0..1000 + 10 * self.count() {
            kernel.evaluate(routine, tables, Effort::Thorough, &mut self.parts);
            let (time, before) = (kernel.time(), self.changed.len());
            let (mut undefined, mut next_events) = (None, [f64::INFINITY; 2]);
            for (k, (&(test, timing), parts)) in self.tests.iter().zip(self.parts.chunks_exact(3)).enumerate() {
                let (active, offset, rate) = (parts[0], parts[1], parts[2]);
                if active == 0.0 {
                    continue;
                }
                let (value, next) = decide(test, offset, if timing == Timing::Scheduled { rate } else { 0.0 }, time);
                if let Some(part) = parts.iter().position(|part| part.is_nan()).or(value.is_infinite().then_some(1)) {
                    undefined = undefined.or(Some(3 * k + part));
                } else if value != kernel.held()[k] && !(one_at_a_time && self.changed.len() > before) {
                    kernel.held_mut()[k] = value;
                    self.changed.push(k);
                }
                // Of crossings within rounding of each other the last counts, so that all lie behind the instant.
                if just_after(next) < next_events[0] {
                    next_events = [next, next];
                } else if next <= just_after(next_events[0]) {
                    next_events[1] = next_events[1].max(next);
                }
            }
            if self.changed.len() == before {
                self.next_event = next_events[1];
                return undefined.map_or(Ok(()), |root| Err(Unsettled::Undefined(root)));
            }
            let fingerprint = || {
                FxBuildHasher
                    .hash_one(kernel.held().iter().map(|value| value.to_bits().rotate_left(12)).collect::<Vec<_>>())
            };
            if round >= CAREFREE && !visited.insert(fingerprint()) {
                if std::mem::replace(&mut one_at_a_time, true) {
                    break;
                }
                visited.clear();
                recent = self.changed.len();
            }
        }
        Err(Unsettled::Cycle(self.changed.split_off(recent)))
    }
}

/// The test's result for the argument `offset + rate * t` just after `time`, and when that result ends.
fn decide(test: Test, offset: f64, rate: f64, time: f64) -> (f64, f64) {
    let reaches = |level: f64| (level - offset) / rate;
    let now = just_after(time);
    match test {
        Test::Zero => (f64::from(offset == 0.0), f64::INFINITY),
        Test::Positive if rate == 0.0 => (f64::from(offset > 0.0), f64::INFINITY),
        Test::NotNegative if rate == 0.0 => (f64::from(offset >= 0.0), f64::INFINITY),
        Test::Floor if rate == 0.0 => (offset.floor(), f64::INFINITY),
        Test::Floor => {
            // The times of the jumps decide, so that value and time cannot disagree by rounding.
            let (direction, exit) = if rate > 0.0 { (1.0, 1.0) } else { (-1.0, 0.0) };
            let earlier = (offset + rate * now).floor() - direction;
            let value = (0..3).map(|k| earlier + f64::from(k) * direction).find(|value| reaches(value + exit) > now);
            value.map_or((earlier, just_after(now)), |value| (value, reaches(value + exit)))
        }
        _ if reaches(0.0) <= now => (f64::from(rate > 0.0), f64::INFINITY),
        _ => (f64::from(rate < 0.0), reaches(0.0)),
    }
}

/// Names the owners of relations.
pub(crate) fn owners(flat: &Flat, names: impl IntoIterator<Item = halfarrow_model::NameId>) -> String {
    let list = quoted_list(names.into_iter().map(|name| flat.names.path(name)).filter(|path| !path.is_empty()));
    if list.is_empty() { "the model".into() } else { list }
}

/// An error that marks some relations. `message` gets the names of their owners.
pub(crate) fn blame(flat: &Flat, relations: &[usize], message: impl FnOnce(String) -> String) -> Diagnostic {
    let relations = || relations.iter().map(|&k| &flat.relations[k]);
    let mut spans: Vec<_> = relations().map(|relation| relation.span).collect();
    spans.sort_unstable();
    spans.dedup();
    let error = Diagnostic::error(message(owners(flat, relations().map(|relation| relation.owner))));
    spans.into_iter().take(4).fold(error, |error, span| error.label(span, "this keeps changing"))
}
