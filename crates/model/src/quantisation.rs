//! What a storage or a source asks of the quantised-state methods.

use crate::{Flat, NodeId};

/// A `C` is measured by its effort, an `I` by its flow, and a source by its value. Numbers are in SI.
#[derive(Clone, Debug, PartialEq)]
pub struct Quantisation {
    pub node: NodeId,
    /// Positive.
    pub quantum: Option<f64>,
    /// Positive: how far the value falls below its level before the next lower one is taken.
    pub hysteresis: Option<f64>,
    /// From 1 to 4. It is 1 wherever there is a hysteresis or there are levels.
    pub order: Option<usize>,
    /// None, or at least two that rise strictly. They exclude a quantum.
    pub levels: Vec<f64>,
}

/// A way off a level.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stair {
    /// The value at which it is taken.
    pub threshold: f64,
    /// The next level. There is none past the last, and the run must fail there.
    pub level: Option<f64>,
}

impl Quantisation {
    /// Whether the quantised value moves from level to level, rather than to the value itself.
    pub fn has_stairs(&self) -> bool {
        self.hysteresis.is_some() || !self.levels.is_empty()
    }

    /// The level at the start or after a jump, or `None` if the value is out of the levels' reach.
    pub fn level_of(&self, value: f64) -> Option<f64> {
        if self.levels.is_empty() {
            return Some(value);
        }
        let level = self.levels[self.levels.partition_point(|&level| level <= value).saturating_sub(1)];
        let [down, up] = self.stairs(level, 0.0);
        (down.threshold < value && value < up.threshold).then_some(level)
    }

    /// The ways down and up from a level. `quantum` spaces the levels unless they are listed.
    pub fn stairs(&self, level: f64, quantum: f64) -> [Stair; 2] {
        let (below, above) = if self.levels.is_empty() {
            (Some(level - quantum), Some(level + quantum))
        } else {
            let place = self.levels.partition_point(|&other| other < level);
            (place.checked_sub(1).map(|lower| self.levels[lower]), self.levels.get(place + 1).copied())
        };
        // Past either end, the last gap is repeated.
        let reach = |next: Option<f64>, opposite: Option<f64>| next.unwrap_or(2.0 * level - opposite.unwrap_or(level));
        let floor = self.hysteresis.filter(|_| below.is_some()).map_or(reach(below, above), |width| level - width);
        [Stair { threshold: floor, level: below }, Stair { threshold: reach(above, below), level: above }]
    }
}

impl Flat {
    pub fn quantisation_of(&self, node: NodeId) -> Option<&Quantisation> {
        self.quantisations.binary_search_by_key(&node, |it| it.node).ok().map(|place| &self.quantisations[place])
    }
}
