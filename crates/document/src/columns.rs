//! Fits a table's columns to a page. Lengths are in ems.

use crate::Table;
use crate::font::Face;
use crate::formula::Notation;
use crate::piece::Piece;
use crate::prose::natural_width;

pub const COLUMN_GAP: f32 = 1.3;
/// Rather than wrap its cells more narrowly, a table is cut into parts.
const NARROWEST_WRAPPED: f32 = 9.0;

#[derive(Clone, Copy)]
pub struct Column {
    pub index: usize,
    pub width: f32,
    pub is_wrapped: bool,
}

/// The columns of each part of the table. Every part repeats the first column.
pub fn fit(table: &Table, notation: &Notation, width: f32) -> Vec<Vec<Column>> {
    let mut natural: Vec<f32> =
        table.columns.iter().map(|(name, _)| Piece::text(name, Face::Bold, 1.0).width).collect();
    for row in &table.rows {
        natural.resize(natural.len().max(row.len()), 0.0);
        for (widest, cell) in natural.iter_mut().zip(row) {
            *widest = widest.max(natural_width(cell, notation));
        }
    }
    let least = |index: usize| natural[index].min(NARROWEST_WRAPPED);
    let mut parts = Vec::new();
    let mut next = 1;
    while !natural.is_empty() && (parts.is_empty() || next < natural.len()) {
        let (mut part, mut used) = (vec![0], least(0));
        while next < natural.len() && (part.len() == 1 || used + COLUMN_GAP + least(next) <= width) {
            used += COLUMN_GAP + least(next);
            part.push(next);
            next += 1;
        }
        let cap = cap(part.iter().map(|&k| natural[k]).collect(), width - COLUMN_GAP * (part.len() - 1) as f32);
        let column = |index: usize| Column { index, width: natural[index].min(cap), is_wrapped: natural[index] > cap };
        parts.push(part.into_iter().map(column).collect());
    }
    parts
}

/// The width to which the widest columns must be cut for all to fit.
fn cap(mut widths: Vec<f32>, mut room: f32) -> f32 {
    widths.sort_by(|a, b| b.total_cmp(a));
    while let Some(narrowest) = widths.pop() {
        let share = room / (widths.len() + 1) as f32;
        if narrowest > share {
            return share;
        }
        room -= narrowest;
    }
    f32::INFINITY
}
