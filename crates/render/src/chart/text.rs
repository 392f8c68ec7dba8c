//! Draws a chart's curves in braille characters.

use super::lines::visible;
use super::{Chart, Mark};
use crate::Terminal;
use crate::axis::Axis;
use crate::terminal::{Canvas, bottom_axis};

const WIDTH: usize = 68;

impl Chart {
    /// For 80 columns, without colours. It is empty if a pane has several curves, which could not be told apart.
    pub fn braille(&self) -> String {
        let (across, height) = (self.across.axis(6), if self.panes.len() == 1 { 12 } else { 7 });
        let axes: Vec<Axis> = self.panes.iter().map(|pane| pane.up.axis(height.min(8)).out_to_ticks()).collect();
        let margin = axes.iter().flat_map(Axis::ticks).map(|tick| tick.text.chars().count()).max().unwrap_or(0);
        let mut text = String::new();
        for (pane, up) in self.panes.iter().zip(&axes) {
            let mut curves = pane.marks.iter().filter(|mark| matches!(mark, Mark::Curve { .. }));
            let (Some(Mark::Curve { points, .. }), None) = (curves.next(), curves.next()) else { return String::new() };
            let mut canvas = Canvas::new(WIDTH, height);
            visible([&across, up], points).into_iter().for_each(|stretch| canvas.draw(stretch.into_iter(), 0));
            text += &format!("{:margin$}  {}\n", "", pane.up.caption(up, WIDTH));
            text += &canvas.lines(up, margin, Terminal { columns: WIDTH, colour: false });
        }
        text + &bottom_axis(&across, &self.across.caption(&across, WIDTH), margin, WIDTH)
    }
}
