//! Finds room for the labels of marked points, clear of the curves and of each other.

use crate::page::Frame;

const CELL: f64 = 4.0;
pub const HEIGHT: f64 = 13.0;

/// How bad it is to write over each cell of a frame.
pub struct Room {
    frame: Frame,
    columns: usize,
    costs: Vec<u32>,
}

impl Room {
    pub fn new(frame: Frame) -> Self {
        let [columns, rows] = [frame.width, frame.height].map(|length| (length / CELL) as usize);
        Self { frame, columns, costs: vec![0; columns * rows] }
    }

    fn cell(&self, [x, y]: [f64; 2]) -> Option<usize> {
        let (column, row) = ((x - self.frame.left) / CELL, (y - self.frame.top) / CELL);
        let cell = row as usize * self.columns + column as usize;
        (column >= 0.0 && row >= 0.0 && (column as usize) < self.columns && cell < self.costs.len()).then_some(cell)
    }

    fn take(&mut self, place: [f64; 2], cost: u32) {
        if let Some(cell) = self.cell(place) {
            self.costs[cell] = self.costs[cell].max(cost);
        }
    }

    pub fn take_line(&mut self, places: &[[f64; 2]], cost: u32) {
        for ends in places.windows(2) {
            let steps = ((ends[1][0] - ends[0][0]).hypot(ends[1][1] - ends[0][1]) / CELL).ceil().max(1.0);
            for step in 0..=steps as usize {
                self.take([0, 1].map(|k| ends[0][k] + (ends[1][k] - ends[0][k]) * step as f64 / steps), cost);
            }
        }
    }

    /// Keeps labels off the box with this upper left corner.
    pub fn take_box(&mut self, corner: [f64; 2], width: f64) {
        spots(corner, width).for_each(|spot| self.take(spot, 30));
    }

    /// The upper left corner of a label near this place.
    pub fn place(&mut self, [x, y]: [f64; 2], width: f64) -> [f64; 2] {
        let around = |gap: f64| {
            let (right, left, middle) = (x + gap, x - gap - width, x - width / 2.0);
            let (above, below, level) = (y - 0.7 * gap - HEIGHT, y + 0.7 * gap, y - HEIGHT / 2.0);
            [
                [right, level],
                [left, level],
                [right, above],
                [left, above],
                [right, below],
                [left, below],
                [middle, above - 4.0],
                [middle, below + 4.0],
            ]
        };
        let cost = |corner: &[f64; 2]| -> u32 {
            spots(*corner, width).map(|spot| self.cell(spot).map_or(60, |cell| self.costs[cell])).sum()
        };
        let gaps = [8.0, 12.0, 22.0, 36.0, 54.0, 80.0].into_iter();
        let choices = gaps.flat_map(|gap| around(gap).map(|corner| (cost(&corner) + gap as u32, corner)));
        let corner = choices.min_by_key(|choice| choice.0).map_or([x, y], |choice| choice.1);
        self.take_box(corner, width);
        corner
    }
}

fn spots([x, y]: [f64; 2], width: f64) -> impl Iterator<Item = [f64; 2]> {
    let along = |start: f64, length: f64| {
        (0..=(length / CELL).ceil() as usize).map(move |k| start + length.min(k as f64 * CELL))
    };
    along(x, width).flat_map(move |x| along(y, HEIGHT).map(move |y| [x, y]))
}
