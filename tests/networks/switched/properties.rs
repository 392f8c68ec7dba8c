//! What must hold for a switched network.

use std::ops::ControlFlow;

use halfarrow::{Ending, Error, ErrorKind, EventKind, Model, Observer, Options, Results};

use super::limit::{self, Limit, TICKS_A_ROW, VANISHING};
use crate::bond_graph::{Form, Spelling, port_paths, text};
use crate::network::{Law, Network, Part, Schedule};
use crate::properties::{Failure, RTOL, Verdict, balance, run};

/// Relative to the largest level or energy of the run. The reference is good to a tenth of it.
const TOLERANCE: f64 = 2e-5;
/// The global error may be some hundred times the default `rtol`.
const DEFAULT_TOLERANCE: f64 = 5e-4;
/// For the accounts, in which the reference has no part.
const ENERGY_TOLERANCE: f64 = 1e-6;
/// How far from the reference's divergence the run may end. A source may leave zero as slowly as a parabola.
const TIME_TOLERANCE: f64 = 1e-3;
/// Far more than any of these networks needs.
const MOST_STEPS: u32 = 50_000;

type Checked = Result<(), Failure>;

fn require(holds: bool, kind: &'static str, detail: impl FnOnce() -> String) -> Checked {
    if holds { Ok(()) } else { Err(Failure { kind, detail: detail() }) }
}

/// A network with a limit runs and follows it, its switches keep their laws, and its energy is accounted for.
pub fn follows_the_limit(network: &Network) -> Verdict {
    follows_the_limit_by(network, |options| options)
}

/// Covers only the networks in which storages jump after the start, which are one in six.
pub fn jumps_as_the_limit_does(network: &Network) -> Verdict {
    limit::simulate(network, VANISHING)?.rows.last().filter(|row| row.lost > TOLERANCE)?;
    follows_the_limit(network)
}

pub fn follows_the_limit_by(network: &Network, choose: impl Fn(Options) -> Options) -> Verdict {
    let limit = limit::simulate(network, VANISHING).filter(|limit| limit.divergence.is_none())?;
    let checked_run = |with_energy| {
        let results = run_beside(network, &choose(options(network, with_energy)), &limit, TOLERANCE)?;
        keeps_the_laws(network, &results)?;
        balance(network, &results).map(|()| results)
    };
    // Energies add nonlinear equations, so the run without them may take another way through the solver.
    Some(checked_run(false).and_then(|_| checked_run(true)).and_then(|results| {
        logs_each_turn(network, &results)?;
        accounts_for_energy(network, &results, &limit)
    }))
}

/// As most people run a model: at the default tolerances, and asking for few variables.
pub fn follows_the_limit_by_default(network: &Network) -> Verdict {
    follows_the_limit_roughly(network, DEFAULT_TOLERANCE, |options| options)
}

pub fn follows_the_limit_roughly(network: &Network, tolerance: f64, choose: impl Fn(Options) -> Options) -> Verdict {
    let limit = limit::simulate(network, VANISHING).filter(|limit| limit.divergence.is_none())?;
    // A small resistor turns the permitted error of a capacitor into a large one of its own flow.
    let parts = one_ports(network)
        .filter(|(_, part)| matches!(part.law, Law::Capacitor(..) | Law::Coil(..) | Law::Resistor(0.1..)));
    let paths: Vec<_> = parts.map(|(name, part)| level(network, &name, part.law).0).collect();
    (!paths.is_empty())
        .then(|| run_beside(network, &choose(rows(network).variables(paths)), &limit, tolerance).map(drop))
}

fn run_beside(network: &Network, options: &Options, limit: &Limit, tolerance: f64) -> Result<Results, Failure> {
    ends(network, options)?;
    let results = run(network, options).map_err(|error| {
        let kind = if error.kind() == ErrorKind::Run { "the run fails" } else { "a sound network is refused" };
        Failure { kind, detail: error.to_string() }
    })?;
    require(results.time().len() == limit.rows.len(), "wrong rows", || format!("{:?}", results.time()))?;
    compare(network, &results, limit, tolerance).map(|()| results)
}

/// Turns chattering into a failure that can be shrunk.
fn ends(network: &Network, options: &Options) -> Checked {
    struct Steps(u32);
    impl Observer for Steps {
        fn row(&mut self, _: f64, _: &[f64]) -> ControlFlow<()> {
            ControlFlow::Continue(())
        }

        fn progress(&mut self, _: f64) -> ControlFlow<()> {
            self.0 += 1;
            if self.0 < MOST_STEPS { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        }
    }
    let simulation = Model::parse(&text(network)).and_then(|model| model.prepare(options));
    let Ok(run) = simulation.and_then(|simulation| simulation.stream(&mut Steps(0))) else { return Ok(()) };
    require(run.ending != Ending::Interrupted, "the run crawls", || format!("{} events by {:?}", run.events, run.time))
}

/// A network without a limit follows the reference until that diverges, and then gives an error.
pub fn fails_in_time(network: &Network) -> Verdict {
    let limit = limit::simulate(network, VANISHING)?;
    let [from, to] = limit.divergence?;
    let check = |error: Error| {
        let time = error.statistics().map_or(0.0, |statistics| statistics.time) / network.scales.time;
        let is_in_time = (from - TIME_TOLERANCE..to + TIME_TOLERANCE).contains(&time);
        let detail = || format!("the reference diverges at {:?}\n{error}", from * network.scales.time);
        require(error.kind() != ErrorKind::Usage, "the wrong kind of error", detail)?;
        require(is_in_time, "an error at the wrong time", detail)?;
        error.results().map_or(Ok(()), |results| compare(network, results, &limit, TOLERANCE))
    };
    let detail = format!("the reference diverges at {:?}", from * network.scales.time);
    Some(
        run(network, &options(network, false))
            .map_or_else(check, |_| Err(Failure { kind: "a contradiction is accepted", detail })),
    )
}

fn rows(network: &Network) -> Options {
    let tick = Schedule::TICK * network.scales.time;
    Options::new().stop(f64::from(Schedule::TICKS) * tick).interval(f64::from(TICKS_A_ROW) * tick)
}

fn options(network: &Network, with_energy: bool) -> Options {
    let mut paths: Vec<String> = port_paths(network).into_iter().flatten().collect();
    for (name, part) in one_ports(network) {
        paths.push(format!("{name}.power"));
        paths.extend(with_energy.then(|| format!("{name}.energy")));
        paths.extend(matches!(part.law, Law::Switch(_)).then(|| format!("{name}.on")));
    }
    let scales = network.scales;
    rows(network)
        .rtol(RTOL)
        .atol(RTOL * scales.voltage.min(scales.current).min(if with_energy { energy_unit(network) } else { f64::MAX }))
        .variables(paths)
        .events(with_energy)
}

fn one_ports(network: &Network) -> impl Iterator<Item = (String, &Part)> {
    let parts = network.parts.iter().enumerate().filter(|(_, part)| part.ports.len() == 1);
    parts.map(|(index, part)| (format!("x{index}"), part))
}

fn energy_unit(network: &Network) -> f64 {
    network.scales.voltage * network.scales.current * network.scales.time
}

/// The path and the unit of what the reference gives for a part.
fn level(network: &Network, name: &str, law: Law) -> (String, f64) {
    match law {
        Law::Capacitor(..) => (format!("{name}.e"), network.scales.voltage),
        _ => (format!("{name}.f"), network.scales.current),
    }
}

fn compare(network: &Network, results: &Results, limit: &Limit, tolerance: f64) -> Checked {
    let parts =
        network.parts.iter().enumerate().map(|(index, part)| (index, level(network, &format!("x{index}"), part.law)));
    let reported: Vec<_> = parts.filter(|(_, (path, _))| results.get(path).is_some()).collect();
    let levels = limit.rows.iter().flat_map(|row| reported.iter().filter_map(|part| row.levels[part.0]));
    let largest = levels.fold(1.0, |largest, level| level.abs().max(largest));
    for (row, (expected, time)) in limit.rows.iter().zip(results.time()).enumerate() {
        for (index, (path, unit)) in &reported {
            let Some(expected) = expected.levels[*index] else { continue };
            let actual = results[path][row];
            let kind = if row == 0 { "a wrong start" } else { "a wrong value" };
            require((actual / unit - expected).abs() <= tolerance * largest, kind, || {
                format!("{path} at {time:?} is {actual:?}, not {:.6e}", expected * unit)
            })?;
        }
    }
    Ok(())
}

/// Also covers the efforts and flows that the network leaves open.
fn keeps_the_laws(network: &Network, results: &Results) -> Checked {
    let (forms, paths) = (Spelling::of(network).forms, port_paths(network));
    for (row, time) in results.time().iter().enumerate() {
        let value =
            |path: &str, letter: usize| results[path][row] / [network.scales.voltage, network.scales.current][letter];
        let values = paths.iter().flat_map(|[effort, flow]| [value(effort, 0), value(flow, 1)]);
        let slack = ENERGY_TOLERANCE * values.fold(1.0, |largest, value| value.abs().max(largest));
        for (index, (part, form)) in network.parts.iter().zip(&forms).enumerate() {
            let both = || (value(&format!("x{index}.e"), 0), value(&format!("x{index}.f"), 1));
            let holds = match part.law {
                Law::Diode => matches!(both(), (e, f) if (-e).min(f).abs() <= slack),
                Law::Switch(schedule) => {
                    let (is_closed, (e, f)) = (schedule.is_closed(row as u32 * TICKS_A_ROW), both());
                    let is_on = results[&format!("x{index}.on")][row] == 1.0;
                    is_on == is_closed ^ form.is_inverted() && if is_closed { e } else { f }.abs() <= slack
                }
                _ => true,
            };
            require(holds, "a switch breaks its law", || format!("x{index} at {time:?} has (e, f) = {:?}", both()))?;
        }
    }
    Ok(())
}

fn logs_each_turn(network: &Network, results: &Results) -> Checked {
    let events = results.events();
    require(events.is_sorted_by(|a, b| a.time <= b.time), "a wrong log", || format!("out of order: {events:?}"))?;
    let forms: Vec<Form> = Spelling::of(network).forms;
    for (index, (part, form)) in network.parts.iter().zip(forms).enumerate() {
        let (name, tick) = (format!("x{index}"), Schedule::TICK * network.scales.time);
        let own = events.iter().filter(|event| event.subject == name);
        let logged: Vec<(f64, bool)> = own
            .filter_map(
                |event| if let EventKind::Switch { on } = event.kind { Some((event.time / tick, on)) } else { None },
            )
            .collect();
        let holds = match part.law {
            Law::Switch(schedule) => {
                let expected = [0].into_iter().chain(schedule.turning());
                let expected = expected.map(|turn| (f64::from(turn), schedule.is_closed(turn) ^ form.is_inverted()));
                expected.eq(logged.iter().map(|&(ticks, on)| ((ticks * 1e6).round() / 1e6, on)))
            }
            Law::Diode => logged.first().is_some_and(|first| first.0 == 0.0) && logged.is_sorted_by(|a, b| a.1 != b.1),
            _ => true,
        };
        require(holds, "a wrong log", || format!("{name} has the positions {logged:?}, by ticks"))?;
    }
    Ok(())
}

fn accounts_for_energy(network: &Network, results: &Results, limit: &Limit) -> Checked {
    let unit = energy_unit(network);
    let absorbed =
        |name: &str, part: &Part, row: usize| part.ports[0].sign() * results[&format!("{name}.energy")][row] / unit;
    let stored = |name: &str, part: &Part, row: usize| match (part.law, level(network, name, part.law)) {
        (Law::Capacitor(size, _) | Law::Coil(size, _), (path, unit)) => {
            size * (results[&path][row] / unit).powi(2) / 2.0
        }
        _ => 0.0,
    };
    let total = |of: &dyn Fn(&str, &Part) -> f64| one_ports(network).map(|(name, part)| of(&name, part)).sum::<f64>();
    let sizes =
        (0..limit.rows.len()).map(|row| total(&|name, part| absorbed(name, part, row).abs() + stored(name, part, row)));
    let scale = sizes.fold(1.0, f64::max);
    let slack = ENERGY_TOLERANCE * scale;
    let losses: Vec<(f64, f64)> = (results.events().iter())
        .filter_map(
            |event| if let EventKind::Jump { lost } = event.kind { Some((event.time, lost / unit)) } else { None },
        )
        .collect();
    require(losses.iter().all(|loss| loss.1 >= 0.0), "a jump gains energy", || format!("{losses:?}"))?;
    let is_passive = !network.parts.iter().any(|part| matches!(part.law, Law::Voltage(_) | Law::Current(_)));

    for (row, &time) in results.time().iter().enumerate() {
        let equal = |kind, what: &str, actual: f64, expected: f64, slack: f64| {
            require((actual - expected).abs() <= slack, kind, || {
                format!("{what} at {time:?} is {:.6e}, not {:.6e}", actual * unit, expected * unit)
            })
        };
        let before = row.saturating_sub(1);
        let gain = total(&|name, part| stored(name, part, row) - stored(name, part, before));
        equal("a passive network gains energy", "the gain", if is_passive { gain.max(0.0) } else { 0.0 }, 0.0, slack)?;
        for (name, part) in one_ports(network) {
            let (energy, path) = (absorbed(&name, part, row), format!("{name}.energy"));
            match part.law {
                Law::Capacitor(..) | Law::Coil(..) => {
                    let change = stored(&name, part, row) - stored(&name, part, 0);
                    equal("a storage's energy is not what it stores", &path, energy, change, slack)?;
                }
                Law::Voltage(_) | Law::Current(_) => {}
                _ => equal(
                    "a passive part supplies energy",
                    &path,
                    energy,
                    energy.max(absorbed(&name, part, before)),
                    slack,
                )?,
            }
        }
        equal("the energies do not balance", "their sum", total(&|name, part| absorbed(name, part, row)), 0.0, slack)?;
        // Energies count from the first row, which comes after any jump at the start.
        let logged =
            losses.iter().filter(|loss| loss.0 > 0.0 && loss.0 <= time * (1.0 + 1e-12)).map(|loss| loss.1).sum();
        equal("a wrong loss in the log", "the sum of losses", logged, limit.rows[row].lost, TOLERANCE * scale)?;
        let switches = total(&|name, part| match part.law {
            Law::Switch(_) | Law::Diode => absorbed(name, part, row),
            _ => 0.0,
        });
        equal("the switches' energy is not the loss", "their sum", switches, logged, slack)?;
    }
    Ok(())
}
