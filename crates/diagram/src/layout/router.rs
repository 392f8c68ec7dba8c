//! Finds a way of level and upright pieces between two boxes, by A* on a grid. It never enters a box or a label, and
//! shuns bends, crossings and other lines.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::PITCH;
use crate::geometry::{Point, Rect, point};

/// What is at a point of the grid.
const BLOCK: u8 = 1;
const NEAR_BLOCK: u8 = 2;
const LEVEL: u8 = 4;
const UPRIGHT: u8 = 8;
const SLANT: u8 = 16;
const TIP: u8 = 32;
const BESIDE_LEVEL: u8 = 64;
const BESIDE_UPRIGHT: u8 = 128;

const STEP: u32 = 10;
const BEND: u32 = 60;
/// The straight piece at each end, which has to hold an arrow.
const STUB: f64 = 16.0;
const BORDER: f64 = 200.0;
/// States that one search may visit, and all of them together.
const EACH: usize = 300_000;
const WORK: usize = 6_000_000;

type Cell = [i32; 2];
/// East, south, west and north.
const WAYS: [Cell; 4] = [[1, 0], [0, 1], [-1, 0], [0, -1]];
/// A cell, and the way in which it was entered.
type State = (Cell, u8);

/// Where a line may leave a box.
struct Gate {
    edge: Point,
    /// The end of the stub, and the way out.
    state: State,
    cost: u32,
}

pub(super) struct Router {
    first: Cell,
    size: Cell,
    marks: Vec<u8>,
    work: usize,
}

fn place([column, row]: Cell) -> Point {
    point(f64::from(column), f64::from(row)) * PITCH
}

/// The first and the last cell in a rectangle.
fn corners(rect: Rect) -> [Cell; 2] {
    [
        [rect.min.x, rect.min.y].map(|at| (at / PITCH).ceil() as i32),
        [rect.max.x, rect.max.y].map(|at| (at / PITCH).floor() as i32),
    ]
}

fn next([column, row]: Cell, way: u8) -> Cell {
    [column + WAYS[way as usize][0], row + WAYS[way as usize][1]]
}

impl Router {
    pub fn new(boxes: &[Rect]) -> Self {
        let [first, last] = corners(Rect::enclosing(boxes.iter().copied()).grown(BORDER));
        let size = [last[0] - first[0] + 1, last[1] - first[1] + 1];
        let mut router = Self { first, size, marks: vec![0; size[0] as usize * size[1] as usize], work: 0 };
        for &rect in boxes {
            router.add_block(rect);
            router.mark(rect.grown(STUB - 1.0), NEAR_BLOCK);
        }
        router
    }

    fn index(&self, cell: Cell) -> Option<usize> {
        let [column, row] = [cell[0] - self.first[0], cell[1] - self.first[1]];
        ((0..self.size[0]).contains(&column) && (0..self.size[1]).contains(&row))
            .then(|| row as usize * self.size[0] as usize + column as usize)
    }

    fn mark(&mut self, rect: Rect, mark: u8) {
        let [first, last] = corners(rect);
        for cell in (first[0]..=last[0]).flat_map(|column| (first[1]..=last[1]).map(move |row| [column, row])) {
            if let Some(index) = self.index(cell) {
                self.marks[index] |= mark;
            }
        }
    }

    pub fn add_block(&mut self, rect: Rect) {
        self.mark(rect.grown(2.5), BLOCK);
    }

    pub fn add_tip(&mut self, rect: Rect) {
        self.mark(rect, TIP);
    }

    pub fn add_line(&mut self, [a, b]: [Point; 2]) {
        let (rect, half) = (Rect::spanning(a, b), PITCH / 2.0);
        if rect.size().x.min(rect.size().y) < 1.0 {
            let [on, beside] = if rect.size().y < 1.0 { [LEVEL, BESIDE_LEVEL] } else { [UPRIGHT, BESIDE_UPRIGHT] };
            self.mark(rect.grown(half), on);
            return self.mark(rect.grown(3.0 * half - 1.0), beside);
        }
        for step in 0..=((b - a).length() / half) as u32 {
            self.mark(Rect::around(a + (b - a).unit() * (half * f64::from(step)), point(PITCH, PITCH)), SLANT);
        }
    }

    fn marks(&self, cell: Cell) -> u8 {
        self.index(cell).map_or(BLOCK, |index| self.marks[index])
    }

    /// The cost of entering a cell, whether or not it is blocked.
    fn toll(&self, (cell, way): State) -> u32 {
        let [along, across, beside] =
            if way % 2 == 0 { [LEVEL, UPRIGHT, BESIDE_LEVEL] } else { [UPRIGHT, LEVEL, BESIDE_UPRIGHT] };
        let tolls = [(along, 400), (TIP, 200), (across, 160), (SLANT, 50), (NEAR_BLOCK, 8), (beside, 4)];
        let marks = self.marks(cell);
        if marks == 0 {
            STEP
        } else {
            STEP + tolls.iter().filter(|(mark, _)| marks & mark != 0).map(|(_, toll)| toll).sum::<u32>()
        }
    }

    fn gates(&self, rect: Rect) -> Vec<Gate> {
        let [first, last] = corners(rect.grown(-2.5));
        let mut gates = Vec::new();
        for way in 0..4_u8 {
            let (axis, out) = (usize::from(way % 2), place(WAYS[way as usize]).unit());
            for across in first[1 - axis]..=last[1 - axis] {
                let mut cell = if way < 2 { last } else { first };
                cell[1 - axis] = across;
                let edge = rect.exit(place(cell), out);
                // The middle of a side is best, and its corners may be round.
                let aside = (edge - rect.centre()).dot(out.turned()).abs();
                let mut cost =
                    Some(aside as u32 / 2 + if aside > rect.size().reach(out.turned()) - 6.0 { 40 } else { 0 });
                while (place(cell) - edge).dot(out) < STUB {
                    cell = next(cell, way);
                    let is_blocked = self.marks(cell) & BLOCK != 0 && (place(cell) - edge).dot(out) > 2.5;
                    cost = cost.filter(|_| !is_blocked).map(|cost| cost + self.toll((cell, way)));
                }
                gates.extend(cost.map(|cost| Gate { edge, state: (cell, way), cost }));
            }
        }
        gates
    }

    /// `None` if there is no way, or no more work is allowed.
    pub fn route(&mut self, [tail, head]: [Rect; 2]) -> Option<Vec<Point>> {
        let (mut starts, mut goals) = (self.gates(tail), self.gates(head));
        if tail == head {
            starts.retain(|gate| gate.state.1 < 2);
            goals.retain(|gate| gate.state.1 >= 2);
        }
        let goals: FxHashMap<Cell, &Gate> = goals.iter().map(|gate| (gate.state.0, gate)).collect();
        let [first, last] = corners(head.grown(STUB + PITCH));
        // Too high an estimate makes the search much faster, and the way little worse.
        let greed = if self.work < WORK / 20 { STEP + 1 } else { 3 * STEP };
        let estimate = |cell: Cell| {
            greed
                * (0..2).map(|axis| (first[axis] - cell[axis]).max(cell[axis] - last[axis]).max(0) as u32).sum::<u32>()
        };

        let mut before: FxHashMap<State, Option<State>> = FxHashMap::default();
        let mut open: BinaryHeap<_> = starts
            .iter()
            .map(|gate| (Reverse(gate.cost + estimate(gate.state.0)), gate.cost, gate.state, None))
            .collect();
        let mut best: Option<(u32, State)> = None;
        while let Some((Reverse(bound), cost, state @ (cell, way), from)) = open.pop() {
            if best.is_some_and(|(least, _)| least <= bound) || before.len() > EACH || self.work > WORK {
                break;
            }
            if before.contains_key(&state) {
                continue;
            }
            before.insert(state, from);
            self.work += 1;
            if let Some(goal) = goals.get(&cell).filter(|goal| goal.state.1 != way) {
                let total = cost + goal.cost + if goal.state.1 % 2 == way % 2 { 0 } else { BEND };
                best = best.filter(|&(least, _)| least <= total).or(Some((total, state)));
            }
            for turn in [0, 1, 3] {
                let onward = (next(cell, (way + turn) % 4), (way + turn) % 4);
                if self.marks(onward.0) & BLOCK == 0 && !before.contains_key(&onward) {
                    let cost = cost + self.toll(onward) + if turn == 0 { 0 } else { BEND };
                    open.push((Reverse(cost + estimate(onward.0)), cost, onward, Some(state)));
                }
            }
        }
        let states: Vec<State> = std::iter::successors(Some(best?.1), |state| before[state]).collect();
        let start = starts.iter().find(|gate| Some(&gate.state) == states.last())?;
        let cells = states.iter().rev().map(|&(cell, _)| place(cell));
        Some(corners_only([start.edge].into_iter().chain(cells).chain([goals[&states[0].0].edge])))
    }
}

fn corners_only(points: impl Iterator<Item = Point>) -> Vec<Point> {
    let mut kept: Vec<Point> = Vec::new();
    for at in points {
        if matches!(kept[..], [.., a, b] if (b - a).turned().dot(at - b).abs() < 1e-6) {
            kept.pop();
        }
        kept.push(at);
    }
    kept
}
