//! Draws the links of a chart: in the channels between its layers, and up its two sides.

use std::collections::BTreeMap;

use super::grid::Grid;
use super::symbols::PEN;
use crate::geometry::point;
use crate::picture::{INK, Picture};

/// Between level lines in a channel, and between upward links.
const TRACK: f64 = 10.0;
const LANE: f64 = 14.0;

/// A step, and whether its upward link runs on the left.
type Lane = (usize, bool);

/// Links in one channel that are joined by one level line.
#[derive(Default)]
struct Net {
    /// Where lines come down into the channel, and where they leave it downwards.
    tops: Vec<f64>,
    bottoms: Vec<f64>,
    lanes: Vec<Lane>,
    span: [f64; 2],
    /// Zero if it needs no level line.
    track: usize,
}

pub(super) struct Links {
    /// The channel above each layer, and one below the last.
    channels: Vec<Vec<Net>>,
    /// With its place, and the heights at which links join it.
    lanes: BTreeMap<Lane, (f64, Vec<f64>)>,
}

impl Links {
    /// `columns` are their places, and `sides` the two edges of each layer.
    pub fn new(grid: &Grid, columns: &[f64], sides: &[[f64; 2]]) -> Self {
        #[derive(PartialEq, Eq, PartialOrd, Ord)]
        enum Key {
            Item(usize),
            Lane(Lane),
        }
        let mut channels: Vec<BTreeMap<Key, Net>> = (0..=grid.layers.len()).map(|_| BTreeMap::new()).collect();
        let mut reaches: BTreeMap<Lane, [usize; 2]> = BTreeMap::new();
        for (number, item) in grid.items.iter().enumerate() {
            for link in item.outs.iter().map(|&link| &grid.links[link]) {
                let (channel, target) = (item.layer + 1, &grid.items[link.to]);
                if !link.goes_up {
                    // Links out of one step share a line, and so do links into one.
                    let key = if item.layer % 2 == 0 { number } else { link.to };
                    let net = channels[channel].entry(Key::Item(key)).or_default();
                    net.tops.push(columns[link.start]);
                    net.bottoms.push(columns[link.end]);
                    continue;
                }
                let lane = (link.to, link.start == item.column && grid.layers[item.layer][0] == number);
                let leaving = channels[channel].entry(Key::Lane(lane)).or_default();
                leaving.tops.push(columns[link.start]);
                leaving.lanes = vec![lane];
                let arriving = channels[target.layer].entry(Key::Item(link.to)).or_default();
                arriving.bottoms.push(columns[target.column]);
                arriving.lanes.push(lane);
                let reach = reaches.entry(lane).or_insert([target.layer, channel]);
                reach[1] = reach[1].max(channel);
            }
        }
        let lanes = lanes(reaches, sides);
        let channels = channels.into_iter().map(|nets| tracks(nets.into_values().collect(), &lanes)).collect();
        Self { channels, lanes }
    }

    /// Draws a channel from `top` down, and gives its bottom.
    pub fn draw_channel(&mut self, channel: usize, top: f64, picture: &mut Picture) -> f64 {
        let nets = &self.channels[channel];
        let bottom = top + TRACK * (1 + nets.iter().map(|net| net.track).max().unwrap_or(0)) as f64;
        for net in nets {
            let y = top + TRACK * net.track as f64;
            let mut span = net.span;
            net.tops.iter().for_each(|&x| picture.line([point(x, top), point(x, y)], PEN));
            for &x in &net.bottoms {
                // It steps aside where another net comes down the same column past it.
                if nets.iter().any(|other| other.track > net.track && other.tops.contains(&x)) {
                    let (aside, last) = (if x > span[0] { x - 7.0 } else { x + 7.0 }, bottom - 4.0);
                    picture.line([point(aside, y), point(aside, last), point(x, last), point(x, bottom)], PEN);
                    span = span.map(|end| if end == x { aside } else { end });
                } else {
                    picture.line([point(x, y), point(x, bottom)], PEN);
                }
            }
            if net.track > 0 {
                picture.line(span.map(|x| point(x, y)), PEN);
            }
            for lane in &net.lanes {
                self.lanes.entry(*lane).or_default().1.push(y);
            }
        }
        bottom
    }

    /// Once all channels are drawn.
    pub fn draw_lanes(&self, picture: &mut Picture) {
        for (x, heights) in self.lanes.values() {
            let [top, next, ..] = heights[..] else { continue };
            picture.line([point(*x, heights[heights.len() - 1]), point(*x, top)], PEN);
            picture.arrowhead(point(*x, (top + next) / 2.0 - 4.0), point(0.0, -1.0), INK);
        }
    }
}

/// Each runs outside the layers that it passes or meets, and short ones inside long ones.
fn lanes(reaches: BTreeMap<Lane, [usize; 2]>, sides: &[[f64; 2]]) -> BTreeMap<Lane, (f64, Vec<f64>)> {
    let mut reaches: Vec<_> = reaches.into_iter().collect();
    reaches.sort_by_key(|&(_, [top, bottom])| bottom - top);
    let around = |channel: usize| sides[channel.saturating_sub(1)..sides.len().min(channel + 1)].iter();
    let outermost = |a: [f64; 2], b: &[f64; 2]| [a[0].min(b[0]), a[1].max(b[1])];
    let mut edges: Vec<_> = (0..=sides.len()).map(|channel| around(channel).fold([0.0; 2], outermost)).collect();
    let place = |(lane @ (_, is_left), [top, bottom]): (Lane, [usize; 2])| {
        let (side, [left, right]) = (usize::from(!is_left), edges[top..=bottom].iter().fold([0.0; 2], outermost));
        let x = [left - LANE, right + LANE][side].round();
        edges[top..=bottom].iter_mut().for_each(|edge| edge[side] = x);
        (lane, (x, Vec::new()))
    };
    reaches.into_iter().map(place).collect()
}

/// Links that leave sideways run highest. Of those that shift to the right the last runs above the first, and of those
/// that shift to the left the first above the last, so that they do not cross.
fn tracks(mut nets: Vec<Net>, lanes: &BTreeMap<Lane, (f64, Vec<f64>)>) -> Vec<Net> {
    for net in &mut nets {
        for places in [&mut net.tops, &mut net.bottoms] {
            places.sort_by(f64::total_cmp);
            places.dedup();
        }
        net.lanes.sort_unstable();
        net.lanes.dedup();
        let places = net.tops.iter().chain(&net.bottoms).chain(net.lanes.iter().map(|lane| &lanes[lane].0));
        net.span = places.fold([f64::MAX, f64::MIN], |[low, high], &x| [low.min(x), high.max(x)]);
    }
    let order = |net: &Net| match (net.tops.last(), net.bottoms.last()) {
        (Some(&top), None) => (0, -top),
        (Some(&top), Some(&bottom)) if bottom > top => (2, -top),
        (Some(&top), Some(_)) => (1, top),
        (None, _) => (3, 0.0),
    };
    nets.sort_by(|a, b| order(a).0.cmp(&order(b).0).then(order(a).1.total_cmp(&order(b).1)));
    for number in 0..nets.len() {
        let [low, high] = nets[number].span;
        let above = nets[..number].iter().filter(|other| other.span[0] <= high && low <= other.span[1]);
        nets[number].track = if low == high { 0 } else { 1 + above.map(|other| other.track).max().unwrap_or(0) };
    }
    nets
}
