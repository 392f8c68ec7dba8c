//! Turns a set of bad states into a verdict.

use fastrand::Rng;
use halfarrow_equations::quoted_list;
use halfarrow_model::{Flat, StepId};

use super::bits::Bit;
use super::encode::Kind;
use super::explain::{depends_on_plant, moments};
use super::explore::Space;
use super::runs::{Point, Run, Stop, affordable_moves, search};
use super::sets::{Bounded, Set, Sets};
use super::system::System;
use super::terms::Symbol;
use super::{Finding, Property, TooLarge, Verdict};

pub const TOO_LARGE: &str = "there are too many states; try `--model` on one component, or fewer parts with `--set`";
/// Of the failures of one property, this many are reported.
const MOST_FAILURES: usize = 10;

pub struct Checker<'s, 'a> {
    pub flat: &'a Flat,
    pub space: &'s Space<'s, 'a>,
    pub system: &'s System<'a>,
    pub sets: &'s Sets,
    /// The settled states after the start.
    pub stable: Set,
    /// What the states leave out, so that some of them may be no real ones.
    pub doubt: Option<String>,
}

pub enum Outcome<'r, 'a> {
    Never,
    /// The run, and whether none has fewer rounds of firing.
    Shown(Run<'r, 'a>, bool),
    Unknown(String),
}

/// A run that ends in a failure.
pub struct Evidence {
    pub points: Vec<Point>,
    /// The value of each node at the last point.
    pub values: Vec<bool>,
    /// The first point that is a bad state.
    pub arrival: usize,
}

impl<'s, 'a> Checker<'s, 'a> {
    pub fn new(space: &'s Space<'s, 'a>) -> Bounded<Self> {
        let (system, reached) = (space.system, &space.reached);
        let (sets, encoder) = (&system.sets, &system.machine.encoder);
        let occurs = |set, bit| Ok::<_, TooLarge>(!sets.and(set, &system.of(bit)?)?.is_false());
        let mut doubts = Vec::new();
        if occurs(&reached.settled, system.signs.timers_race)? {
            doubts.push("the order in which timers run out".to_owned());
        }
        if occurs(&reached.busy, system.signs.guesses)? {
            let mut names = Vec::new();
            for quantity in encoder.quantities.iter().filter(|quantity| quantity.kind != Kind::Plant) {
                let Some(atom) = quantity.atoms.last() else { continue };
                let is_guessed = encoder.latches[atom.latch.index()].free != Bit::FALSE;
                for leaf in encoder.symbols.leaves(&quantity.term).into_iter().filter(|_| is_guessed) {
                    if let Symbol::Memory(held) = encoder.symbols[leaf].symbol {
                        names.push(encoder.flat.names.path(encoder.flat.relations[held.index()].owner));
                    }
                }
            }
            doubts.push(format!("values of {} that are too many to follow", quoted_list(names)));
        }
        let stable = sets.and(&reached.settled, &sets.cube([(system.starting, false)]))?;
        let doubt = (!doubts.is_empty()).then(|| doubts.join(", or on "));
        Ok(Self { flat: encoder.flat, space, system, sets, stable, doubt })
    }

    /// Without a checker, all are unknown.
    pub fn findings(flat: &Flat, checker: Option<&Self>) -> Vec<Finding> {
        let run = |blank: Finding, check: &dyn Fn(&Self, Finding) -> Bounded<Vec<Finding>>| {
            let findings = checker.ok_or(TooLarge).and_then(|checker| check(checker, blank.clone()));
            findings.unwrap_or_else(|_| vec![blank.unknown(TOO_LARGE)])
        };
        // The cheap checks go first, since all share one bound on the work.
        let mut findings = Vec::new();
        for (index, claim) in flat.charts.invariants.iter().enumerate() {
            let blank = Finding::claim(flat, Property::Invariant, claim);
            findings.extend(run(blank, &|checker, blank| checker.invariant(blank, index)));
        }
        for (step, stated) in flat.charts.steps.iter().enumerate() {
            for (index, claim) in stated.postconditions.iter().enumerate() {
                let blank = Finding::claim(flat, Property::Postcondition, claim);
                findings.extend(run(blank, &|checker, blank| checker.postcondition(blank, step, index)));
            }
        }
        findings.extend(run(Finding::holds(Property::Branches), &Self::branches));
        findings.extend(run(Finding::holds(Property::Writes), &Self::writes));
        let promises = run(Finding::holds(Property::Assumptions), &Self::assumptions);
        findings.extend(
            promises.into_iter().filter(|it| it.verdict == Verdict::Fails || !flat.charts.assumptions.is_empty()),
        );
        findings.extend(run(Finding::holds(Property::Reachability), &Self::reachability));
        findings.extend(run(Finding::holds(Property::Settling), &Self::settling));
        findings.extend(run(Finding::holds(Property::Deadlock), &Self::deadlock));
        checker.into_iter().for_each(|checker| checker.note_ticks(&mut findings));
        findings.sort_by_key(|finding| finding.property as u8);
        findings
    }

    /// Ticks are free. That matters to what is said to be possible, if there is another clock to compare them with.
    fn note_ticks(&self, findings: &mut [Finding]) {
        const NOTE: &str = "`every` is taken as able to tick at any time, whatever its period";
        let ticks = self.system.latches().filter(|&latch| self.system.machine.encoder.is_tick(latch)).count();
        let says_possible = |finding: &&mut Finding| match finding.property {
            Property::Reachability => finding.verdict == Verdict::Holds,
            Property::Deadlock => finding.verdict != Verdict::Unknown,
            _ => finding.verdict == Verdict::Fails,
        };
        if ticks > 0 && ticks + self.system.signs.timers.len() > 1 {
            for finding in findings.iter_mut().filter(says_possible) {
                finding.reason = Some(finding.reason.take().map_or(NOTE.into(), |reason| format!("{reason}; {NOTE}")));
            }
        }
    }

    pub fn step_path(&self, step: StepId) -> String {
        self.flat.names.path(self.flat.charts.steps[step.index()].name)
    }

    pub fn undecided(&self) -> String {
        let doubt = self.doubt.as_deref().unwrap_or("comparisons that are taken as unrelated");
        format!("it depends on {doubt}, and no run that was tried settles the question")
    }

    /// Looks for a real run into `target`, for which `goal` is true: along a shortest path, on from there, and at random.
    pub fn pursue<'r>(&'r self, target: &Set, goal: &'r dyn Fn(&[bool]) -> bool) -> Bounded<Outcome<'r, 'a>> {
        if target.is_false() {
            return Ok(if self.space.is_complete { Outcome::Never } else { Outcome::Unknown(TOO_LARGE.into()) });
        }
        let (path, fewest) = self.space.path(target)?;
        let mut run = Run::new(self.system, goal);
        let end = run.follow(&path).and_then(|()| run.wander(affordable_moves(self.system), &mut Rng::with_seed(0)));
        let run = if end == Err(Stop::Arrived) { Some(run) } else { search(self.system, goal) };
        let Some(run) = run else { return Ok(Outcome::Unknown(self.undecided())) };
        let machine = &self.system.machine;
        let fires = |pair: &&[Point]| {
            let values = machine.encoder.bits.evaluate(&pair[0].state);
            machine.transitions.iter().any(|transition| transition.fires.within(&values))
        };
        let is_shortest = run.points.windows(2).filter(fires).count() == fewest;
        Ok(Outcome::Shown(run, is_shortest))
    }

    /// `blank` holds if no state of `bad` can be reached, and fails if a run reaches one.
    ///
    /// `describe` words the failure, and gives the bits that make it one, each with its point.
    pub fn judge(
        &self,
        mut blank: Finding,
        bad: &Set,
        describe: impl FnOnce(&mut Finding, &Evidence) -> Vec<(usize, Bit)>,
    ) -> Bounded<Finding> {
        let goal = |state: &[bool]| self.sets.contains(bad, state);
        let (mut run, is_shortest) = match self.pursue(bad, &goal)? {
            Outcome::Never => return Ok(blank),
            Outcome::Unknown(reason) => return Ok(blank.unknown(&reason)),
            Outcome::Shown(run, is_shortest) => (run, is_shortest),
        };
        let arrival = run.points.len() - 1;
        if blank.property == Property::Settling {
            run.go_round();
        }
        let values = self.system.machine.encoder.bits.evaluate(&run.points[run.points.len() - 1].state);
        let evidence = Evidence { points: run.points, values, arrival };
        let causes = describe(&mut blank, &evidence);
        Ok(Finding {
            verdict: Verdict::Fails,
            reason: (!is_shortest).then(|| "a shorter trace may exist".into()),
            depends_on_plant: depends_on_plant(self.system, &evidence.points, &causes),
            trace: moments(self.system, &evidence.points, &causes),
            ..blank
        })
    }

    /// One finding for each part that does not hold, or else `blank`.
    pub fn gather(&self, blank: Finding, parts: impl Iterator<Item = Bounded<Finding>>) -> Bounded<Vec<Finding>> {
        if !self.space.is_complete {
            let failures = parts.map_while(Result::ok).filter(|it| it.verdict == Verdict::Fails).take(MOST_FAILURES);
            let failures: Vec<Finding> = failures.collect();
            return if failures.is_empty() { Err(TooLarge) } else { Ok(failures) };
        }
        let (mut findings, mut failures) = (Vec::new(), 0);
        for part in parts {
            let Ok(finding) = part else {
                findings.push(blank.clone().unknown(TOO_LARGE));
                break;
            };
            failures += usize::from(finding.verdict == Verdict::Fails);
            findings.extend((finding.verdict != Verdict::Holds).then_some(finding));
            if failures == MOST_FAILURES {
                break;
            }
        }
        Ok(if findings.is_empty() { vec![blank] } else { findings })
    }
}

impl Evidence {
    /// Bits at the last point.
    pub fn finally(&self, bits: impl IntoIterator<Item = Bit>) -> Vec<(usize, Bit)> {
        bits.into_iter().map(|bit| (self.points.len() - 1, bit)).collect()
    }
}
