//! Fits a table's columns to a page. Lengths are in ems.

use crate::font::Face;
use crate::formula::Notation;
use crate::{Inline, Table, prose};

pub const COLUMN_GAP: f32 = 1.3;
/// Rather than wrap its cells more narrowly, a table is cut into parts.
const NARROWEST_WRAPPED: f32 = 8.0;
/// A name or a formula up to this wide stays whole, if the other columns can make room.
const WIDEST_WORD: f32 = 14.0;

#[derive(Clone, Copy)]
pub struct Column {
    pub index: usize,
    pub width: f32,
    pub is_wrapped: bool,
}

/// The columns of each part of the table. Every part repeats the first column.
pub fn fit(table: &Table, notation: &Notation, width: f32) -> Vec<Vec<Column>> {
    let header = |(name, _): &(String, _)| prose::widths(&Inline::Text(name.clone()), notation, Face::Bold);
    let mut widths: Vec<[f32; 2]> = table.columns.iter().map(header).collect();
    for row in &table.rows {
        widths.resize(widths.len().max(row.len()), [0.0; 2]);
        for (widest, cell) in widths.iter_mut().zip(row) {
            let own = prose::widths(cell, notation, Face::Roman);
            *widest = [0, 1].map(|k| widest[k].max(own[k]));
        }
    }
    let least = |index: usize| widths[index][1].min(NARROWEST_WRAPPED);
    let mut parts = Vec::new();
    let mut next = 1;
    while !widths.is_empty() && (parts.is_empty() || next < widths.len()) {
        let (mut part, mut used) = (vec![0], least(0));
        while next < widths.len() && (part.len() == 1 || used + COLUMN_GAP + least(next) <= width) {
            used += COLUMN_GAP + least(next);
            part.push(next);
            next += 1;
        }
        parts.push(share(&part, &widths, width - COLUMN_GAP * (part.len() - 1) as f32));
    }
    parts
}

/// All columns grow alike, first until no word is broken and then until no cell is wrapped, as far as the room goes.
fn share(indices: &[usize], widths: &[[f32; 2]], room: f32) -> Vec<Column> {
    let stages = |[word, whole]: [f32; 2]| {
        [NARROWEST_WRAPPED, word.clamp(NARROWEST_WRAPPED, WIDEST_WORD), whole].map(|it| it.min(whole))
    };
    let mut chosen: Vec<f32> = indices.iter().map(|&index| stages(widths[index])[0]).collect();
    for stage in 1..3 {
        let wanted = |k: usize| stages(widths[indices[k]])[stage];
        let mut order: Vec<usize> = (0..indices.len()).collect();
        order.sort_by(|&a, &b| (wanted(a) - chosen[a]).total_cmp(&(wanted(b) - chosen[b])));
        for (served, &k) in order.iter().enumerate() {
            let fair = (room - chosen.iter().sum::<f32>()).max(0.0) / (order.len() - served) as f32;
            chosen[k] = wanted(k).min(chosen[k] + fair);
        }
    }
    indices
        .iter()
        .zip(chosen)
        .map(|(&index, width)| Column { index, width, is_wrapped: width < widths[index][1] })
        .collect()
}
