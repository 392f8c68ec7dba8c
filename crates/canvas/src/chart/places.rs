//! Places a chart's steps in rows and columns.

use halfarrow_diagram::chart::Sequence;

use crate::protocol::{Point, Step};

const ROW: f64 = 110.0;
/// The width of a letter, and the room that a step needs without the words beside it.
const LETTER: f64 = 7.0;
const BARE: f64 = 130.0;
const MOST_LETTERS: usize = 34;
/// What steps keep between their centres.
const STEP_ROOM: Point = [100.0, 60.0];

pub fn arrange(sequence: &Sequence, steps: &mut [Step], pins: &[Option<Point>]) {
    let words = steps.iter().flat_map(|step| &step.actions).chain(sequence.transitions.iter().map(|it| &it.condition));
    let letters = words.map(|line| line.chars().count()).max().unwrap_or(0).min(MOST_LETTERS);
    let column = ((BARE + LETTER * letters as f64) / 20.0).ceil() * 20.0;
    let cells: Vec<Point> = sequence.cells().iter().map(|&[x, y]| [x as f64 * column, y as f64 * ROW]).collect();

    // A free step keeps its distance from the nearest one that is placed.
    let mut taken: Vec<Point> = pins.iter().flatten().copied().collect();
    for (step, (&cell, pin)) in steps.iter_mut().zip(cells.iter().zip(pins)) {
        step.at = pin.unwrap_or_else(|| {
            let distance = |other: &Point| (other[0] - cell[0]).abs() + (other[1] - cell[1]).abs();
            let placed = cells.iter().zip(pins).filter_map(|(cell, pin)| Some((cell, (*pin)?)));
            let nearest = placed.min_by(|a, b| distance(a.0).total_cmp(&distance(b.0)));
            let [x, y] = nearest.map_or(cell, |(its, pin)| [0, 1].map(|axis| pin[axis] + (cell[axis] - its[axis])));
            let in_row: Vec<f64> = taken.iter().filter(|it| (it[1] - y).abs() < STEP_ROOM[1]).map(|it| it[0]).collect();
            let is_free = in_row.iter().all(|other| (other - x).abs() >= STEP_ROOM[0]);
            let at = [if is_free { x } else { in_row.into_iter().fold(x, f64::max) + column }, y];
            taken.push(at);
            at
        });
    }
}
