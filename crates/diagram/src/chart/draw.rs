//! Puts the symbols of a sequence in their columns and layers, from the top down.

use super::Sequence;
use super::grid::{Grid, Item, What};
use super::links::Links;
use super::symbols::{self, PEN, STEP_HEIGHT};
use crate::geometry::{Rect, point};
use crate::picture::{BLUE, INK, NORMAL, Picture, Text, shortened};

/// Between columns.
const GAP: f64 = 26.0;
/// The height that the double lines of a fork or a join take, and how far they reach past their links.
const BARS: f64 = 12.0;
const OVERHANG: f64 = 20.0;

pub(super) fn picture(sequence: &Sequence, grid: &Grid) -> Picture {
    let names = sequence.steps.iter().filter(|step| !step.is_reference).map(|step| symbols::name(step).width());
    let width = (names.fold(STEP_HEIGHT - 20.0, f64::max) + 20.0).ceil();
    let symbol = |item: &Item| match item.what {
        What::Step(step) => symbols::step(&sequence.steps[step], width),
        What::Transition(transition) => symbols::transition(&sequence.transitions[transition]),
        What::Passage => Picture::default(),
    };
    let mut symbols: Vec<Picture> = grid.items.iter().map(symbol).collect();
    let bounds: Vec<Rect> = symbols.iter().map(Picture::bounds).collect();
    let columns = columns(grid, &bounds);
    let sides = |members: &Vec<usize>| {
        let placed = members.iter().map(|&item| bounds[item].moved(point(columns[grid.items[item].column], 0.0)));
        let ends = members.iter().map(|&item| &grid.items[item]).flat_map(|item| {
            item.ins
                .iter()
                .map(|&link| grid.links[link].end)
                .chain(item.outs.iter().map(|&link| grid.links[link].start))
        });
        let bars = ends.map(|column| Rect::around(point(columns[column], 0.0), point(2.0 * OVERHANG, 0.0)));
        let all = Rect::enclosing(placed.chain(bars));
        [all.min.x, all.max.x]
    };
    let mut links = Links::new(grid, &columns, &grid.layers.iter().map(sides).collect::<Vec<_>>());

    let (mut picture, mut top) = (Picture::default(), 0.0);
    for (layer, members) in grid.layers.iter().enumerate() {
        top = links.draw_channel(layer, top, &mut picture);
        let has_bars =
            |links: fn(&Item) -> usize| layer % 2 == 1 && members.iter().any(|&item| links(&grid.items[item]) > 1);
        let room = |has_bars: bool| if has_bars { BARS } else { 0.0 };
        let extent = Rect::enclosing(members.iter().map(|&item| bounds[item])).grown(2.0);
        let middle = (top + room(has_bars(|item| item.ins.len())) - extent.min.y).ceil();
        let bottom = (middle + extent.max.y + room(has_bars(|item| item.outs.len()))).ceil();
        for &number in members {
            let (item, x) = (&grid.items[number], columns[grid.items[number].column]);
            match item.what {
                What::Step(step) => {
                    let is_reference = sequence.steps[step].is_reference;
                    let half = if is_reference { NORMAL } else { STEP_HEIGHT / 2.0 };
                    if grid.links.iter().any(|link| link.to == number) {
                        picture.line([point(x, top), point(x, middle - half)], PEN);
                        if is_reference {
                            picture.arrowhead(point(x, middle - half + 3.0), point(0.0, 1.0), INK);
                        }
                    }
                    if !item.outs.is_empty() {
                        picture.line([point(x, middle + half), point(x, bottom)], PEN);
                    }
                }
                _ => {
                    let ins: Vec<_> = item.ins.iter().map(|&link| columns[grid.links[link].end]).collect();
                    let outs: Vec<_> = item.outs.iter().map(|&link| columns[grid.links[link].start]).collect();
                    let ends = [bars(&ins, top, 1.0, &mut picture), bars(&outs, bottom, -1.0, &mut picture)];
                    picture.line(ends.map(|y| point(x, y)), PEN);
                }
            }
            picture.insert(std::mem::take(&mut symbols[number]), bounds[number].min + point(x, middle));
        }
        top = bottom;
    }
    links.draw_channel(grid.layers.len(), top, &mut picture);
    links.draw_lanes(&mut picture);
    let corner = picture.bounds().min;
    picture.add(Text::new("", &shortened(&sequence.title, 80), NORMAL, BLUE).starting_at(corner - point(0.0, 20.0)));
    picture
}

/// Draws the double lines just inside a layer's edge, if several links meet there. Says where the stem starts.
fn bars(places: &[f64], edge: f64, inwards: f64, picture: &mut Picture) -> f64 {
    let [first, .., last] = *places else { return edge };
    let [outer, inner] = [2.0, 5.5].map(|depth| edge + inwards * depth);
    places.iter().for_each(|&x| picture.line([point(x, edge), point(x, outer)], PEN));
    for y in [outer, inner] {
        picture.line([point(first - OVERHANG, y), point(last + OVERHANG, y)], PEN);
    }
    inner
}

/// The place of each column. What is written beside a symbol must end before the next thing in its layer.
fn columns(grid: &Grid, bounds: &[Rect]) -> Vec<f64> {
    let links = grid.links.iter().flat_map(|link| [link.start, link.end]);
    let last = grid.items.iter().map(|item| item.column).chain(links).max().unwrap_or(0);
    let mut demands = vec![Vec::new(); last + 1];
    for pair in grid.layers.iter().flat_map(|members| members.windows(2)) {
        let distance = bounds[pair[0]].max.x + GAP - bounds[pair[1]].min.x;
        demands[grid.items[pair[1]].column].push((grid.items[pair[0]].column, distance));
    }
    let mut places: Vec<f64> = Vec::new();
    for demands in demands {
        let least = places.last().map_or(0.0, |before| before + 2.0 * OVERHANG + 10.0);
        places.push(demands.iter().map(|&(earlier, distance)| places[earlier] + distance).fold(least, f64::max).ceil());
    }
    places
}
