//! The Jacobian of an implicit method, the factors of `shift I - f_x`, and a test of whether to believe them.
//!
//! Implicit methods divide residuals and error estimates by `shift I - f_x`. A Jacobian that overstates the stiffness
//! (a stale one, or that of `sqrt` near zero) thus freezes a state and hides the error too. [`Linearisation::verify`]
//! exposes that by pushing the doubtful states a little further than their tolerance.

use super::track::{Problem, Setback, Stride, Track};
use super::vector::{Largest, Tolerance, accumulate, combine, scatter, wide};
use crate::Undefined;
use crate::linear::Lu;

/// The push of [`Linearisation::verify`], in tolerances.
const PUSH: f64 = 2.0;

pub struct Linearisation {
    pub values: Vec<f64>,
    /// `[F_t; G_t]`, or empty if the method does not use it.
    pub by_time: Vec<f64>,
    lu: Lu<f64>,
    /// The shift of the factors, if they are those of the present values.
    pub shift: Option<f64>,
    states: usize,
    /// States and extra unknowns: the length of a vector to solve for.
    pub size: usize,
    pub is_linear: bool,
    /// Whether the values belong to the problem since the last restart.
    pub is_known: bool,
    /// Whether the next Jacobian is to be taken at a distance `push` from the point.
    is_displaced: bool,
    push: Vec<f64>,
    point: Vec<f64>,
    reaction: Vec<f64>,
}

/// Rough counts of floating-point operations.
#[derive(Clone, Copy)]
pub struct Costs {
    pub evaluation: f64,
    pub solve: f64,
    pub factor: f64,
}

impl Linearisation {
    pub fn new(problem: &mut Problem, with_time: bool) -> Self {
        let states = problem.ode.states();
        let pattern = problem.ode.pattern();
        let size = pattern.size();
        Self {
            values: vec![0.0; pattern.columns.len()],
            by_time: vec![0.0; if with_time { size } else { 0 }],
            lu: Lu::new(pattern, states),
            shift: None,
            states,
            size,
            is_linear: false,
            is_known: false,
            is_displaced: false,
            // Linear problems never touch these, so the system need not back them with memory.
            push: vec![0.0; states],
            point: vec![0.0; states],
            reaction: vec![0.0; size],
        }
    }

    pub fn restart(&mut self) {
        self.is_known = false;
        self.is_displaced = false;
    }

    pub fn costs(&self) -> Costs {
        let cost = self.lu.cost();
        let evaluation = 2.0 * self.values.len() as f64 + 6.0 * self.size as f64;
        Costs { evaluation, solve: cost.solve, factor: cost.factor }
    }

    /// Evaluates the Jacobian at `(t, x)`, unless it cannot have changed.
    pub fn update(&mut self, problem: &mut Problem, t: f64, x: &[f64], tolerance: &Tolerance) -> Result<(), Undefined> {
        let with_time = !self.by_time.is_empty() && !problem.ode.is_autonomous();
        if !self.is_known {
            self.is_linear = problem.ode.is_linear();
            self.by_time.fill(0.0);
        } else if self.is_linear && !with_time {
            return Ok(());
        }
        if !(self.is_known && self.is_linear) {
            self.shift = None;
        }
        self.is_known = false;
        let is_displaced = std::mem::take(&mut self.is_displaced);
        if !(is_displaced && self.evaluate(problem, t, x, 1.0, with_time).is_ok())
            && self.evaluate(problem, t, x, 0.0, with_time).is_err()
        {
            self.scatter_push(x, tolerance);
            self.evaluate(problem, t, x, 1.0, with_time).or_else(|_| self.evaluate(problem, t, x, 0.0, with_time))?;
        }
        self.is_known = true;
        Ok(())
    }

    fn evaluate(&mut self, problem: &mut Problem, t: f64, x: &[f64], push: f64, timed: bool) -> Result<(), Undefined> {
        let point = if push == 0.0 {
            x
        } else {
            combine(&mut self.point, [(push, &self.push), (1.0, x)]);
            &self.point
        };
        problem.work.jacobians += 1;
        problem.ode.jacobian(t, point, &mut self.values, timed.then_some(&mut self.by_time))
    }

    fn scatter_push(&mut self, x: &[f64], tolerance: &Tolerance) {
        (0..x.len()).for_each(|i| self.push[i] = 0.1 * scatter(i).abs() * tolerance.allowed(i, x[i]));
    }

    /// Whether a setback has shown that the Jacobian is better taken a little way off the point.
    pub fn is_discredited(&self) -> bool {
        self.is_displaced
    }

    /// Factorises `shift I - f_x`, unless that is done.
    pub fn factor(&mut self, problem: &mut Problem, shift: f64, track: &Track) -> Result<(), Setback> {
        if self.shift == Some(shift) {
            return Ok(());
        }
        problem.work.factorisations += 1;
        self.shift = self.lu.factor(shift, &self.values).ok().map(|()| shift);
        if self.shift.is_none() && !self.is_linear {
            // At an infinite slope, huge entries swallow the shift however short the step.
            self.scatter_push(&track.x, &track.tolerance);
            self.is_displaced = true;
        }
        self.shift.map(|_| ()).ok_or(Setback::Singular)
    }

    /// Multiplies the states' part of `vector`, which has [`Self::size`] entries, by `(shift I - f_x)^-1`.
    #[inline]
    pub fn solve(&mut self, vector: &mut [f64]) {
        if self.size > self.states {
            vector[self.states..].fill(0.0);
        }
        self.lu.solve(vector);
    }

    /// Like [`Self::solve`], with a right-hand side for the extra unknowns too.
    #[inline]
    pub fn solve_whole(&mut self, vector: &mut [f64]) {
        self.lu.solve(vector);
    }

    /// Checks that the states at the trial point, where `f` exceeds the solution's `slope` by `residual`, are truly
    /// held near the root of that residual. Costs at most one evaluation and one solve.
    ///
    /// Each state with a residual that matters is pushed the way it points. The residual must then change sign, or
    /// a Newton step must take back a fair part of the push.
    pub fn verify(
        &mut self,
        problem: &mut Problem,
        track: &Track,
        stride: Stride,
        slope: &[f64],
        residual: &[f64],
    ) -> Result<(), Setback> {
        let (x, tolerance, n) = (&track.other, &track.tolerance, self.states);
        for i in 0..n {
            let allowed = tolerance.allowed(i, x[i]);
            let matters = stride.length * residual[i].abs() > allowed;
            self.push[i] = if matters { (PUSH * allowed).copysign(residual[i]) } else { 0.0 };
        }
        combine(&mut self.point, [(1.0, &self.push), (1.0, x)]);
        let mut reaction = std::mem::take(&mut self.reaction);
        // A state that is pushed out of the domain is within the tolerance of its edge, and can go no further.
        let mut is_frozen = false;
        if problem.rhs(stride.end, &self.point, &mut reaction).is_ok() {
            accumulate(&mut reaction[..n], [(-1.0, slope), (-self.shift.unwrap_or(0.0), &self.push)]);
            let mut is_doubtful = false;
            for i in 0..n {
                let unopposed = reaction[i] * self.push[i].signum() > 0.0 && self.push[i] != 0.0;
                self.point[i] = if unopposed { 0.25 * self.push[i].abs() } else { 0.0 };
                is_doubtful |= unopposed;
            }
            if is_doubtful {
                self.solve(&mut reaction);
                is_frozen = self.point.iter().zip(&reaction).any(|(least, taken_back)| taken_back.abs() < *least);
            }
        }
        self.reaction = reaction;
        self.is_displaced = is_frozen;
        if is_frozen { Err(Setback::Frozen) } else { Ok(()) }
    }
}

/// Whether a correction at the trial point left some residual nearly as it was `before`, and large enough to matter
/// over the step. Only then is [`Linearisation::verify`] worth its cost.
#[inline]
pub fn is_unmoved(track: &Track, stride: Stride, before: &[f64], residual: &[f64]) -> bool {
    let (absolute, relative) = (&track.tolerance.absolute[..], track.tolerance.relative);
    let excess = wide(
        absolute.len(),
        #[inline(always)]
        move || {
            let n = absolute.len();
            let (x, before, residual) = (&track.other[..n], &before[..n], &residual[..n]);
            let mut excess = Largest::default();
            for i in 0..n {
                let unmoved = (residual[i] - before[i]).abs() < 0.5 * before[i].abs();
                let matters = stride.length * residual[i].abs() > absolute[i] + relative * x[i].abs();
                excess.include(if unmoved & matters { 1.0 } else { 0.0 });
            }
            excess.get()
        },
    );
    excess > 0.0
}
