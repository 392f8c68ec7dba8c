//! Finds a point at which all rates vanish, with time standing still.
//!
//! Method: implicit Euler steps of growing length, which end as Newton's method. Unlike that, they keep every charge
//! and momentum that the model conserves, and so find the rest that belongs to the start.

use halfarrow_expr::Memo;
use halfarrow_logic::Phase;
use halfarrow_solve::linear::Lu;
use halfarrow_solve::nonlinear::Effort;
use halfarrow_solve::ode::Ode;

use crate::evaluation::NEAR_ZERO;
use crate::fault::Failure;
use crate::mode::Mode;
use crate::plant::Plant;
use crate::uneven;

/// The shortest and the longest step, in spans of the run.
const STEPS: [f64; 2] = [1e-12, 1e18];
const GROWTH: f64 = 30.0;
const MOST_STEPS: usize = 400;
const MOST_MODES: usize = 100;
/// At rest, a rate is below this share of its terms, and a step below the next share of its state.
const RATE_SHARE: f64 = 1e-12;
const STEP_SHARE: f64 = 1e-10;
/// A share of the absolute tolerance.
const NEGLIGIBLE: f64 = 1e-3;

/// Why there is no rest.
pub(crate) enum Unrest {
    /// This state moves on for ever.
    Drift {
        state: String,
        rises: bool,
    },
    /// These relations change again in every mode.
    Switching(Vec<usize>),
    Failed(Failure),
}

impl Plant<'_> {
    /// Moves to a rest at which no switch and no condition wants to change. The plant is of no use if there is none.
    pub fn come_to_rest(&mut self) -> Result<(), Unrest> {
        let mut changed = Vec::new();
        for _ in 0..MOST_MODES {
            self.effort = Effort::Thorough;
            let relaxed = self.relax();
            self.begin_event(false);
            if let Err(failure) = self.settle_instant(Phase::Running).and_then(|()| self.end_event()) {
                return relaxed.and(Err(Unrest::Failed(failure)));
            }
            self.journal.events.clear();
            if !self.passage.is_eventful() {
                return relaxed;
            }
            changed.clone_from(&self.passage.changed);
        }
        Err(Unrest::Switching(changed))
    }

    /// For each known value, whether it is an `energy` that acts on nothing, and so may grow at rest.
    pub fn accounts(&self) -> Vec<bool> {
        let Mode { recipe, routines, program, .. } = &*self.mode;
        let mut is_account: Vec<bool> =
            recipe.choice.states.iter().map(|&state| !self.dae.is_counted(self.flat, state)).collect();
        is_account.resize(program.known, false);
        if is_account.contains(&true) {
            let rates = routines.rates.roots.iter().zip(&is_account).filter(|&(_, &is_account)| !is_account);
            let roots = rates.map(|(root, _)| root).chain(&routines.settle.roots).chain(&routines.reads.roots);
            let needs = program.needs(&roots.copied().collect::<Vec<_>>(), &mut Memo::default());
            needs.known.into_iter().for_each(|var| is_account[var as usize] = false);
        }
        is_account
    }

    /// The same as [`come_to_rest`](Self::come_to_rest) with the held values as they are.
    fn relax(&mut self) -> Result<(), Unrest> {
        let mut search = Search::new(self);
        let start = search.point.clone();
        if search.run(self) {
            return Ok(());
        }
        self.mode.kernel.known_mut().copy_from_slice(&search.point);
        let moved = |k: usize| (search.point[k] - start[k]) / search.scales[k];
        let farthest = search.moving().max_by(|&a, &b| moved(a).abs().total_cmp(&moved(b).abs())).unwrap_or(0);
        let state = self.dae.path(self.flat, self.mode.program.vars[farthest]);
        Err(Unrest::Drift { state, rises: moved(farthest) >= 0.0 })
    }
}

struct Search {
    time: f64,
    span: f64,
    point: Vec<f64>,
    /// The absolute tolerances.
    scales: Vec<f64>,
    /// How many of the point's values are states. A coupled mode has its loops' unknowns after them.
    states: usize,
    is_account: Vec<bool>,
}

impl Search {
    fn new(plant: &Plant) -> Self {
        let (point, states) = (plant.mode.kernel.known().to_vec(), &plant.mode.recipe.choice.states);
        let is_account = plant.accounts();
        let (time, span, scales) = (plant.mode.kernel.time(), plant.setup.span, plant.mode.atol.clone());
        Self { time, span, point, scales, states: states.len(), is_account }
    }

    fn moving(&self) -> impl Iterator<Item = usize> {
        (0..self.point.len()).filter(|&k| !self.is_account[k])
    }

    fn rates(&self, plant: &mut Plant, point: &[f64]) -> Option<Vec<f64>> {
        let mut rates = vec![0.0; point.len()];
        plant.rhs(self.time, point, &mut rates).ok().map(|()| rates)
    }

    /// Returns whether it has found a rest, which is then the kernel's point.
    fn run(&mut self, plant: &mut Plant) -> bool {
        let Some(mut rates) = self.rates(plant, &self.point) else { return false };
        if self.moving().all(|k| rates[k] == 0.0) {
            let is_at_edge = !crate::all_finite(&plant.mode.kernel.values(&plant.mode.routines.rates, &plant.lookups));
            self.tidy(plant, if is_at_edge { NEAR_ZERO } else { NEGLIGIBLE });
            return true;
        }
        let pattern = plant.pattern().clone();
        let (mut lu, mut slopes) = (Lu::<f64>::new(&pattern, self.states), vec![0.0; pattern.columns.len()]);
        let [mut length, longest] = STEPS.map(|share| share * self.span);
        let mut stalls = 0;
        for _ in 0..MOST_STEPS {
            if plant.jacobian(self.time, &self.point, &mut slopes, None).is_err() {
                return false;
            }
            let factored = lu.factor(1.0 / length, &slopes).is_ok();
            let Some((point, new_rates, size)) = factored.then(|| self.step(plant, &mut lu, &rates, length)).flatten()
            else {
                length /= 8.0;
                continue;
            };
            (self.point, rates) = (point, new_rates);
            plant.mode.kernel.drop_anchor();
            if size <= 1.0 && self.is_at_rest(plant, &rates) {
                self.tidy(plant, NEGLIGIBLE);
                return true;
            }
            // A linear mode that the longest steps do not bring to rest has none.
            stalls += usize::from(length == longest && plant.mode.is_linear());
            if stalls > 3 {
                return false;
            }
            length = longest.min(GROWTH * length);
        }
        false
    }

    /// The next point, its rates, and the step's size in tolerances. `None` if the step is too long to be trusted.
    fn step(
        &self,
        plant: &mut Plant,
        lu: &mut Lu<f64>,
        rates: &[f64],
        length: f64,
    ) -> Option<(Vec<f64>, Vec<f64>, f64)> {
        let mut solve = |mut right: Vec<f64>| {
            right.resize(lu.pattern().size(), 0.0);
            lu.solve(&mut right);
            self.is_account.iter().zip(right).map(|(&is_account, it)| if is_account { 0.0 } else { it }).collect()
        };
        let step: Vec<f64> = solve(rates.to_vec());
        let point: Vec<f64> = self.point.iter().zip(&step).map(|(value, step)| value + step).collect();
        let size = |step: &[f64]| {
            let tolerance =
                |k: usize| STEP_SHARE * point[k].abs().max(self.point[k].abs()) + NEGLIGIBLE * self.scales[k];
            self.moving().map(|k| step[k].abs() / tolerance(k)).fold(0.0, f64::max)
        };
        let new_rates = self.rates(plant, &point).filter(|_| crate::all_finite(&point))?;
        let lag = |k: usize| if k < self.states { step[k] / length } else { 0.0 };
        let correction = solve((0..point.len()).map(|k| new_rates[k] - lag(k)).collect());
        let (size, correction) = (size(&step), size(&correction));
        (correction <= (0.5 * size).max(1.0) || plant.mode.is_linear()).then_some((point, new_rates, size))
    }

    /// Whether the rates are no more than rounding. The size of their terms shows when the states are moved a little.
    fn is_at_rest(&self, plant: &mut Plant, rates: &[f64]) -> bool {
        const SHIFT: f64 = 1e-7;
        let mut terms = vec![0.0f64; rates.len()];
        for round in 0..3 {
            let factor = |k: usize| if (k >> round) & 1 == 0 { -SHIFT } else { SHIFT } * uneven(k + round);
            let shifted: Vec<f64> = self.point.iter().enumerate().map(|(k, value)| value * (1.0 + factor(k))).collect();
            for (k, moved) in self.rates(plant, &shifted).into_iter().flatten().enumerate() {
                terms[k] = terms[k].max((moved - rates[k]).abs() / SHIFT);
            }
        }
        plant.mode.kernel.return_to_anchor();
        self.moving().all(|k| rates[k].abs() <= RATE_SHARE * terms[k] + 1e-9 * self.scales[k] / self.span)
    }

    /// Makes zero what is within a share of its tolerance, if that is a rest too, and leaves the kernel there.
    fn tidy(&mut self, plant: &mut Plant, share: f64) {
        let tidied = |(&value, scale): (&f64, &f64)| if value.abs() <= share * scale { 0.0 } else { value };
        let rough = self.point.clone();
        self.point = rough.iter().zip(&self.scales).map(tidied).collect();
        if !self.rates(plant, &self.point).is_some_and(|rates| self.is_at_rest(plant, &rates)) {
            self.point = rough;
        }
        self.rates(plant, &self.point);
    }
}
