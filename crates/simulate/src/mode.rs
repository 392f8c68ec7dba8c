//! Compiles everything that a run evaluates, for one choice of states.

use halfarrow_equations::{Capacity, Choice, Dae, Form, Program};
use halfarrow_expr::{Degree, Depends, Evaluator, ExprId, Leaf, Memo, VarId};
use halfarrow_model::Flat;

use crate::bends::Bends;
use crate::fault::Failure;
use crate::forcing::Forcing;
use crate::guards::Guards;
use crate::jacobian::{Jacobian, JacobianPlan};
use crate::kernel::{Kernel, Routine};

pub(crate) struct Routines {
    pub rates: Routine,
    pub bends: Routine,
    pub watch: Routine,
    pub settle: Routine,
    /// For each delay, its source and its lag.
    pub delays: Routine,
    pub slopes: Routine,
    pub triggers: Routine,
    pub clocks: Routine,
    /// The columns, then the residual and the magnitude of each agreement.
    pub row: Routine,
    /// Every unknown, if the model can jump or change its states.
    pub point: Routine,
    /// Those capacities of the states that are not constant.
    pub capacities: Routine,
}

pub(crate) struct Mode {
    pub choice: Choice,
    pub program: Program,
    pub kernel: Kernel,
    pub routines: Routines,
    pub guards: Guards,
    pub forcing: Forcing,
    pub bends: Bends,
    /// Whether the loops' unknowns are integrated with the states, which they follow among the kernel's known values.
    pub is_coupled: bool,
    pub jacobian: Option<Jacobian>,
    pub jacobian_plan: JacobianPlan,
    pub autonomous: bool,
    pub has_nonlinear_loops: bool,
    /// Whether an `assert` or a `stop when` can trigger without an event.
    pub has_loose_triggers: bool,
    linear: Option<bool>,
}

impl Mode {
    pub fn new(
        flat: &Flat,
        dae: &Dae,
        choice: Choice,
        evaluator: Evaluator,
        is_coupled: bool,
    ) -> Result<Self, Failure> {
        let form = if is_coupled { Form::Undivided } else { Form::Solved };
        let mut program = dae.program(flat, &choice, form).map_err(Failure::singular)?;
        let opened = if is_coupled { program.open_loops() } else { Vec::new() };
        Guards::check_equalities(flat, dae, &mut program)?;
        let (guards, roots) = Guards::new(flat, dae, &mut program);
        let signals = &dae.signals;
        let rates: Vec<ExprId> =
            choice.states.iter().map(|&state| program.value(dae.rate(state))).chain(opened).collect();
        let unknowns = if choice.movable || dae.can_jump() { dae.unknowns() } else { 0 };
        let point = (0..unknowns).map(|unknown| program.value(VarId::new(unknown))).collect();
        let mut express =
            |exprs: &mut dyn Iterator<Item = ExprId>| exprs.map(|expr| program.express(expr)).collect::<Vec<_>>();
        let delays = express(&mut signals.delays.iter().flat_map(|delay| [delay.source, delay.lag]));
        let slopes = express(&mut dae.slopes().iter().copied().filter(|_| choice.movable));
        let triggers = express(&mut signals.triggers.iter().copied());
        let agreements = signals.agreements.iter().flat_map(|agreement| [agreement.residual, agreement.magnitude]);
        let row = express(&mut signals.columns.iter().copied().chain(agreements));
        let capacities = express(&mut choice.states.iter().filter_map(|&state| match dae.capacity(state) {
            Capacity::Constant(_) => None,
            Capacity::Varying(expr) => Some(expr),
        }));

        let residuals = program.loops.iter().flat_map(|its| &its.residuals);
        let driven = rates.iter().chain(residuals).chain(&roots.watch).chain(&delays).copied();
        let (forcing, clocks) = Forcing::new(&mut program.graph, driven);
        let residuals = Kernel::residuals_behind(&program, &rates);
        let dynamics = || rates.iter().chain(&residuals).copied();
        let (bends, arguments) = Bends::new(&mut program.graph, dynamics());
        let autonomous = !dynamics().any(|root| program.graph.depends(root).any(Depends::TIME));
        let has_loose_triggers =
            triggers.iter().any(|&trigger| program.graph.depends(trigger).any(Depends::CONTINUOUS));
        let lists =
            [rates, arguments, roots.watch, delays, slopes, roots.settle, triggers, clocks, row, point, capacities];
        let (kernel, [rates, arguments, watch, delays, slopes, settle, triggers, clocks, row, point, capacities]) =
            Kernel::new(&program, guards.count(), lists, evaluator);
        let routines = Routines {
            rates,
            bends: arguments,
            watch,
            settle,
            delays,
            slopes,
            triggers,
            clocks,
            row,
            point,
            capacities,
        };
        let loops: Vec<usize> = kernel.loops(&routines.rates).collect();
        let has_nonlinear_loops = loops.iter().any(|&index| program.loops[index].degree == Degree::Nonlinear);
        let jacobian_plan = JacobianPlan { loops, layout: kernel.layout, evaluator, may_link: !is_coupled };
        Ok(Self {
            choice,
            program,
            kernel,
            routines,
            guards,
            forcing,
            bends,
            is_coupled,
            jacobian: None,
            jacobian_plan,
            autonomous,
            has_loose_triggers,
            has_nonlinear_loops,
            linear: None,
        })
    }

    /// In a large model, builds the Jacobian while the rates' batches are planned. On a second core it then costs no
    /// time, even if the run never turns stiff.
    pub fn work_ahead(&mut self) {
        const LARGE: usize = 20_000;
        let Self { program, kernel, routines, jacobian_plan, .. } = self;
        if program.known < LARGE || std::thread::available_parallelism().is_ok_and(|cores| cores.get() == 1) {
            return;
        }
        self.jacobian = std::thread::scope(|scope| {
            let build = || Jacobian::new(program, &routines.rates.roots, jacobian_plan);
            let worker = std::thread::Builder::new().spawn_scoped(scope, build).ok()?;
            kernel.anticipate(&routines.rates);
            Some(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
    }

    /// The rates, and the residuals of their loops.
    fn dynamics(&self) -> impl Iterator<Item = ExprId> {
        let residuals = self.kernel.loops(&self.routines.rates).flat_map(|index| &self.program.loops[index].residuals);
        self.routines.rates.roots.iter().chain(residuals).copied()
    }

    /// Whether the Jacobian stays the same between events.
    pub fn is_linear(&mut self) -> bool {
        let linear = self.linear.unwrap_or_else(|| {
            let mut degrees = Memo::default();
            let leaf = |leaf| if leaf == Leaf::Time { Degree::Moving } else { Degree::Linear };
            self.dynamics()
                .all(|root| self.program.graph.degree(root, ExprId::ZERO, &mut degrees, leaf) <= Degree::Linear)
        });
        *self.linear.insert(linear)
    }
}
