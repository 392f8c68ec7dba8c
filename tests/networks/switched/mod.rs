//! Networks with timed switches, controlled junctions and diodes, against the limit of small resistances.

mod limit;
mod properties;
mod reference_tests;

use halfarrow::Method;

use crate::generate::{Recipe, Values};
use crate::search::for_networks;
use properties::{
    fails_in_time, follows_the_limit, follows_the_limit_by, follows_the_limit_by_default, follows_the_limit_roughly,
    jumps_as_the_limit_does,
};

const EVERYTHING: Recipe = Recipe::of("RRRCCIIEFTSsDd").nodes(5);

#[test]
fn resistors_and_switches() {
    for_networks(15, Recipe::of("RRREFSSs"), follows_the_limit);
}

#[test]
fn resistors_and_diodes() {
    for_networks(15, Recipe::of("RRRREFDDd"), follows_the_limit);
}

#[test]
fn switches_tie_capacitors() {
    for_networks(15, Recipe::of("RCCCESSs").nodes(5), jumps_as_the_limit_does);
}

#[test]
fn switches_interrupt_coils() {
    for_networks(15, Recipe::of("RIIIEFSSs").nodes(5), jumps_as_the_limit_does);
}

#[test]
fn diodes_commutate() {
    for_networks(15, Recipe::of("RRCIIEDDd").nodes(5), follows_the_limit);
}

#[test]
fn diodes_see_impulses() {
    for_networks(10, Recipe::of("RCCCCESssDDd").nodes(5), jumps_as_the_limit_does);
    for_networks(10, Recipe::of("RIIIIESssDDd").nodes(5), follows_the_limit);
    for_networks(10, Recipe::of("RCCCIIIETSssDDd").nodes(7), jumps_as_the_limit_does);
}

#[test]
fn bridges_float() {
    for_networks(8, Recipe::of("RRCIEsB").nodes(3), follows_the_limit);
}

#[test]
fn passive_networks_gain_no_energy() {
    for_networks(20, Recipe::of("RCCIITSSsDd").nodes(5), follows_the_limit);
}

#[test]
fn transformers_and_gyrators() {
    for_networks(15, EVERYTHING, follows_the_limit);
    for_networks(10, Recipe::of("RRCCIIETGSsDd").nodes(5), follows_the_limit);
}

#[test]
fn round_values_that_tie() {
    for_networks(15, EVERYTHING.values(Values::Round), follows_the_limit);
}

#[test]
fn other_scales_of_time_and_impedance() {
    for_networks(15, EVERYTHING.values(Values::Rescaled), follows_the_limit);
}

#[test]
fn larger_networks() {
    for_networks(2, Recipe::of("RRRRRCCIIESsDd").nodes(10), follows_the_limit);
}

#[test]
fn all_methods_agree() {
    for method in [Method::Rk, Method::Rosenbrock, Method::Bdf, Method::Radau] {
        for_networks(3, EVERYTHING, |network| follows_the_limit_by(network, |options| options.method(method)));
    }
}

#[test]
fn all_evaluators_agree() {
    for evaluator in ["native", "batched"] {
        for_networks(4, EVERYTHING, |network| follows_the_limit_by(network, |options| options.evaluator(evaluator)));
    }
}

#[test]
fn steady_sources() {
    for_networks(20, Recipe::of("RRCCIIEFTSsDd").steady(), follows_the_limit);
}

#[test]
fn default_tolerances() {
    for_networks(40, EVERYTHING.values(Values::Rescaled), follows_the_limit_by_default);
}

#[test]
fn loose_tolerances() {
    for_networks(20, Recipe::of("RRCCIIETSsDDddB"), |network| {
        follows_the_limit_roughly(network, 5e-2, |options| options.rtol(1e-3))
    });
}

#[test]
fn fixed_steps() {
    for (method, tolerance) in [(Method::Rk4, 1e-3), (Method::Implicit, 5e-2)] {
        for_networks(5, Recipe::of("RRCCIIESsDDd"), |network| {
            follows_the_limit_roughly(network, tolerance, |options| options.method(method).step(1.0 / 1024.0))
        });
    }
}

#[test]
fn quantised_states() {
    for (method, rtol) in [(Method::Qss1, 1e-4), (Method::Qss3, 1e-6), (Method::Liqss2, 1e-5), (Method::Cheqss3, 1e-6)]
    {
        for_networks(6, Recipe::of("RRCCIIETSsDDddB"), |network| {
            follows_the_limit_roughly(network, 100.0 * rtol, |options| options.method(method).rtol(rtol))
        });
    }
}

#[test]
fn coils_commutate_in_bridges() {
    for_networks(20, Recipe::of("IIIEDDDDdB").nodes(4), follows_the_limit_by_default);
}

#[test]
fn capacitors_charge_through_bridges() {
    for_networks(20, Recipe::of("CCCIEFDDDddB").nodes(4), follows_the_limit_by_default);
}

#[test]
fn many_diodes() {
    for_networks(10, Recipe::of("RCIEsDDDddB").nodes(8), follows_the_limit_by_default);
}

#[test]
fn many_diodes_that_tie() {
    for_networks(10, Recipe::of("RCIEsDDDddB").values(Values::Round), follows_the_limit_by_default);
}

#[test]
fn within_a_large_model() {
    for_networks(8, Recipe::of("RRRRCCIEFTSsDddd").padded(), follows_the_limit);
}

#[test]
fn resistors_over_many_decades() {
    for_networks(20, Recipe::of("RRRCCIIESsDDd").values(Values::Spread), follows_the_limit_by_default);
}

#[test]
fn a_shorted_source_ends_the_run_when_it_is_shorted() {
    for_networks(30, Recipe::of("RRCIEFSSsDd").nodes(4), fails_in_time);
}
