//! Sets a table as strips, with rules above, below and under its header.

use std::rc::Rc;

use super::TEXT_WIDTH;
use super::flow::BLOCK_GAP;
use super::pages::{Role, Strip};
use crate::columns::{self, COLUMN_GAP, Column};
use crate::font::Face;
use crate::formula::Notation;
use crate::piece::Piece;
use crate::prose::{self, Style};
use crate::{Align, Inline, Table};

const SIZE: f32 = 9.5;
/// A row of more lines may break across pages, and a header of more is not repeated.
const MOST_KEPT_LINES: usize = 5;
/// A table of no more lines stays on one page.
const SHORT_TABLE: usize = 8;

pub fn strips(table: &Table, notation: &Notation) -> Vec<Strip> {
    columns::fit(table, notation, TEXT_WIDTH / SIZE).iter().flat_map(|columns| part(table, columns, notation)).collect()
}

fn part(table: &Table, columns: &[Column], notation: &Notation) -> Vec<Strip> {
    let width = SIZE * (columns.iter().map(|column| column.width + COLUMN_GAP).sum::<f32>() - COLUMN_GAP);
    let centred = |piece: Piece| piece.moved((TEXT_WIDTH - width) / 2.0, 0.0);
    let rule = |thickness, above, below| centred(Piece::rule(width, thickness, 0.0).padded(above, below));
    let lines = |cells: &[Inline], face: Face| row(table, columns, cells, notation, face).into_iter().map(centred);
    let mut head = vec![rule(0.7, 0.0, 2.0)];
    if table.has_header() {
        let names: Vec<Inline> = table.columns.iter().map(|(name, _)| Inline::Text(name.clone())).collect();
        head.extend(lines(&names, Face::Bold).chain([rule(0.4, 1.5, 1.5)]));
    }
    let repeated = Rc::new(Piece::column(head.iter().take_while(|_| head.len() <= MOST_KEPT_LINES + 2).cloned()));
    let mut strips: Vec<Strip> = head.into_iter().map(|it| Strip { keeps_next: true, ..Strip::new(it, 0.0) }).collect();
    strips[0].gap = BLOCK_GAP;
    for (index, cells) in table.rows.iter().enumerate() {
        let lines = lines(cells, Face::Roman);
        let count = lines.len();
        for (k, line) in lines.enumerate() {
            let is_outer = index == 0 || index + 2 == table.rows.len();
            let keeps_next = if k + 1 == count { is_outer } else { count <= MOST_KEPT_LINES };
            let role = Role::Row { header: Rc::clone(&repeated) };
            strips.push(Strip { piece: line, gap: if k == 0 { 1.2 } else { 0.0 }, keeps_next, role });
        }
    }
    let kept = if strips.len() <= SHORT_TABLE + 3 { strips.len() } else { 1 };
    strips.iter_mut().rev().take(kept).for_each(|strip| strip.keeps_next = true);
    strips.push(Strip::new(rule(0.7, 2.0, 4.0), 0.0));
    strips
}

/// Each line of a row holds that line of every cell.
fn row(table: &Table, columns: &[Column], cells: &[Inline], notation: &Notation, face: Face) -> Vec<Piece> {
    let mut lines: Vec<Piece> = Vec::new();
    let mut left = 0.0;
    for column in columns {
        let width = column.width * SIZE;
        let cell = cells.get(column.index..=column.index).unwrap_or_default();
        for (k, line) in prose::lines(cell, notation, Style::new(face, SIZE), width * 1.0001).into_iter().enumerate() {
            lines.resize(lines.len().max(k + 1), Piece::default());
            let x = left + if table.align(column.index) == Align::Right { width - line.width } else { 0.0 };
            lines[k] = std::mem::take(&mut lines[k]).with(x, 0.0, line);
        }
        left += width + COLUMN_GAP * SIZE;
    }
    lines
}
