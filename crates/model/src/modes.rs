//! Finds the bonds whose causality depends on the positions of the switches.
//!
//! The strokes of the sequential procedure are compared over all positions if that is cheap, and over a sample if not.
//! Whether a run can reach a position is not asked.

use crate::{Flat, causality};

/// How many nodes and bonds may be visited, over all positions.
const WORK: usize = 1 << 20;
const MOST_POSITIONS: usize = 1 << 10;

#[derive(Clone, Debug, Default)]
pub struct ModeDependence {
    /// Indexed by `BondId`: whether its stroke is at the other end in some position of the switches.
    pub bonds: Vec<bool>,
    /// False if only some positions were tried, so that more bonds may depend on them.
    pub is_complete: bool,
}

pub fn mode_dependence(flat: &Flat) -> ModeDependence {
    let (switches, mut bonds) = (flat.switches.len(), vec![false; flat.bonds.len()]);
    if switches == 0 {
        return ModeDependence { bonds, is_complete: true };
    }
    let affordable = (WORK / (flat.nodes.len() + flat.bonds.len())).clamp(2, MOST_POSITIONS);
    let is_complete = switches <= affordable.ilog2() as usize;
    let is_on = |trial: usize, switch: usize| match trial {
        _ if is_complete => trial >> switch & 1 == 1,
        1 => true,
        _ => is_on_in_sample(trial, switch),
    };
    let all_off = causality(flat, &[], &vec![false; switches]).strokes;
    for trial in 1..if is_complete { 1 << switches } else { affordable } {
        let positions: Vec<bool> = (0..switches).map(|switch| is_on(trial, switch)).collect();
        for ((varies, first), now) in bonds.iter_mut().zip(&all_off).zip(causality(flat, &[], &positions).strokes) {
            *varies |= *first != now;
        }
    }
    ModeDependence { bonds, is_complete }
}

/// A fixed scatter, in which from one to seven eighths of the switches are on.
fn is_on_in_sample(trial: usize, switch: usize) -> bool {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let mixed = ((trial as u64) << 32 | switch as u64).wrapping_mul(ODD);
    (mixed ^ mixed >> 29).wrapping_mul(ODD) >> 61 <= (trial % 7) as u64
}
