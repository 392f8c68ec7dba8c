//! Cuts lines to a pane, and thins them out.

use crate::axis::Axis;

/// Points nearer than this share of the pane's width are in one column.
const COLUMN: f64 = 1.0 / 1200.0;
/// Keeps the arithmetic of cutting finite and accurate.
const FAR: f64 = 1e9;

/// Along both axes, from 0 to 1 within the pane.
pub fn position([across, up]: [&Axis; 2], [x, y]: [f64; 2]) -> [f64; 2] {
    [across.position(x).clamp(-FAR, FAR), up.position(y).clamp(-FAR, FAR)]
}

pub fn is_inside(position: [f64; 2]) -> bool {
    position.iter().all(|share| (-1e-9..=1.0 + 1e-9).contains(share))
}

/// The stretches of a line that lie in the pane, as positions.
pub fn visible(axes: [&Axis; 2], points: &[[f64; 2]]) -> Vec<Vec<[f64; 2]>> {
    let positions: Vec<[f64; 2]> = points.iter().map(|&point| position(axes, point)).collect();
    let mut stretches: Vec<Vec<[f64; 2]>> = Vec::new();
    for [from, to] in positions.windows(2).filter_map(|ends| clipped(ends[0], ends[1])) {
        match stretches.last_mut().filter(|stretch| stretch.last() == Some(&from)) {
            Some(stretch) => stretch.push(to),
            None => stretches.push(vec![from, to]),
        }
    }
    stretches.iter().map(|stretch| thinned(stretch)).collect()
}

/// Method: Liang and Barsky's.
fn clipped(from: [f64; 2], to: [f64; 2]) -> Option<[[f64; 2]; 2]> {
    if is_inside(from) && is_inside(to) {
        return Some([from, to]);
    }
    let (mut enters, mut leaves) = (0.0_f64, 1.0_f64);
    for k in 0..2 {
        let [low, high] = [0.0, 1.0].map(|edge| (edge - from[k]) / (to[k] - from[k]));
        (enters, leaves) = (enters.max(low.min(high)), leaves.min(low.max(high)));
    }
    let at = |share: f64| [0, 1].map(|k| (from[k] + share * (to[k] - from[k])).clamp(0.0, 1.0));
    let is_whole = from.iter().chain(&to).all(|share| !share.is_nan());
    (is_whole && enters < leaves)
        .then(|| [if enters == 0.0 { from } else { at(enters) }, if leaves == 1.0 { to } else { at(leaves) }])
}

/// Of a run of points in one column, only the ends and the extremes show.
fn thinned(positions: &[[f64; 2]]) -> Vec<[f64; 2]> {
    let mut kept = Vec::new();
    for run in positions.chunk_by(|a, b| (a[0] / COLUMN) as i64 == (b[0] / COLUMN) as i64) {
        let by_height = |a: &usize, b: &usize| run[*a][1].total_cmp(&run[*b][1]);
        let (lowest, highest) = ((0..run.len()).min_by(by_height), (0..run.len()).max_by(by_height));
        kept.extend(
            [Some(0), lowest.min(highest), lowest.max(highest), Some(run.len() - 1)]
                .into_iter()
                .flatten()
                .map(|k| run[k]),
        );
    }
    kept.dedup();
    kept
}

/// The place halfway along the first turn or two of a line, and its direction there, if the line is long enough.
pub fn arrow(places: &[[f64; 2]]) -> Option<([f64; 2], [f64; 2])> {
    let length = |ends: &[[f64; 2]]| (ends[1][0] - ends[0][0]).hypot(ends[1][1] - ends[0][1]);
    let total: f64 = places.windows(2).map(length).sum();
    let mut left = (total > 40.0).then_some(0.4 * total.min(1500.0))?;
    for ends in places.windows(2) {
        if length(ends) > left {
            let direction = [0, 1].map(|k| (ends[1][k] - ends[0][k]) / length(ends));
            return Some(([0, 1].map(|k| ends[0][k] + left * direction[k]), direction));
        }
        left -= length(ends);
    }
    None
}
