//! Draws a plot as SVG: panels stacked over one time axis, each with its legend to the right, and bands below.

use crate::axis::Axis;
use crate::bands::{Band, Stretch, stretches};
use crate::page::{
    Frame, Glyph, LEGEND_LINE, LEGEND_SAMPLE, PANEL_GAP, Svg, below, colour, escaped, path_data, stroke, width_of,
};
use crate::panel::{Panel, arrange};
use crate::plot::{Curve, Plot, Point};
use crate::{label, spread};

const SWITCH_COLOUR: &str = "#44546a";
const STEP_COLOUR: &str = "#00805e";

const FRAME_WIDTH: f64 = 720.0;
/// Of a plot that is set on a page.
const NARROW_FRAME_WIDTH: f64 = 480.0;
const TIME_AXIS_HEIGHT: f64 = 56.0;
const BAND_PITCH: f64 = 17.0;
const BAND_HEIGHT: f64 = 12.0;
/// Pulses that follow each other within this many pixels are drawn as a shade.
const LEAST_PERIOD: f64 = 3.0;
/// So that the shortest pulse shows.
const LEAST_PULSE_WIDTH: f64 = 1.0;
const SHADES: f64 = 20.0;
const LONGEST_NAME: usize = 40;
/// What tells overlaid runs apart, after the first. Markers show even where the curves coincide.
const RUN_STYLES: [(&str, Glyph); 4] =
    [("7 4", Glyph::Circle), ("2 4", Glyph::Square), ("9 4 1 4", Glyph::Triangle), ("4 7", Glyph::Cross)];
const MARKERS: usize = 8;

impl Plot {
    pub fn svg(&self) -> String {
        let panels = arrange(&self.curves);
        let height: f64 = match panels.len() {
            0 | 1 if self.is_narrow => 280.0,
            _ if self.is_narrow => 170.0,
            0 | 1 => 400.0,
            2 => 240.0,
            _ => 170.0,
        };
        let width = if self.is_narrow { NARROW_FRAME_WIDTH } else { FRAME_WIDTH };
        let time = Axis::for_time(self.times, (width / 72.0) as usize);
        let axes: Vec<Axis> = panels
            .iter()
            .map(|panel| Axis::for_values(panel.range(), (height / 40.0).clamp(6.0, 9.0) as usize))
            .collect();
        let tick_width = axes.iter().flat_map(Axis::ticks).map(|tick| width_of(&tick.text)).fold(16.0, f64::max);
        let bands = &self.bands.drawn;
        let names = self
            .curves
            .iter()
            .map(|curve| self.legend_name(curve))
            .chain(bands.iter().map(|band| label(&band.name, LONGEST_NAME)));
        let name_width = names.map(|name| width_of(&name)).fold(0.0, f64::max);
        let left = (tick_width + 46.0).round();
        let mut title = label(&self.title, 60);
        if self.curves.len() < self.columns {
            title = format!("{title} ({} of {} variables)", self.curves.len(), self.columns).trim_start().to_owned();
        }
        let frame = |k: usize| Frame { left, top: below(&title) + k as f64 * (height + PANEL_GAP), width, height };
        let last_panel = frame(panels.len().saturating_sub(1));
        let strip =
            Frame { left, top: last_panel.y(0.0) + PANEL_GAP / 2.0, width, height: BAND_PITCH * bands.len() as f64 };
        let last = if bands.is_empty() { last_panel } else { strip };
        let stretches: Vec<Vec<Stretch>> =
            bands.iter().map(|band| stretches(&band.pulses(&time, self.times.1, width), LEAST_PERIOD)).collect();
        let footnote = self.footnote(&stretches);
        let page_width = (last.x(1.0) + LEGEND_SAMPLE + name_width.max(70.0) + 32.0).round();
        let page_height = last.y(0.0) + TIME_AXIS_HEIGHT + if footnote.is_empty() { 0.0 } else { LEGEND_LINE };

        let mut svg = Svg::new([page_width, page_height], left, &title);
        for (k, (panel, axis)) in panels.iter().zip(&axes).enumerate() {
            svg.grid(frame(k), &time, Some(axis));
            svg.value_axis(frame(k), panel, axis);
            self.draw_curves(&mut svg, frame(k), panel, [&time, axis]);
            self.draw_legend(&mut svg, frame(k), panel);
        }
        if panels.is_empty() {
            svg.text(last_panel.x(0.5), last_panel.y(0.5), r#"text-anchor="middle""#, "no variables");
        }
        for (k, (band, stretches)) in bands.iter().zip(&stretches).enumerate() {
            let top = strip.top + BAND_PITCH * (k + 1) as f64 - BAND_HEIGHT;
            svg.band(Frame { left, top, width, height: BAND_HEIGHT }, band, stretches);
        }
        svg.bottom_axis(last, &time, &time.caption("time", Some("s")));
        if !footnote.is_empty() {
            svg.footnote(if self.is_narrow { 8.0 } else { left }, page_height - 11.0, &footnote);
        }
        svg.finish()
    }

    fn legend_name(&self, curve: &Curve) -> String {
        let name = label(&curve.name, if self.is_narrow { LONGEST_NAME / 2 } else { LONGEST_NAME });
        self.runs.get(curve.run).map_or(name.clone(), |run| format!("{name} ({})", label(run, LONGEST_NAME / 2)))
    }

    fn draw_curves(&self, svg: &mut Svg, frame: Frame, panel: &Panel, [time, values]: [&Axis; 2]) {
        for (k, curve) in panel.curves.iter().enumerate() {
            let place = |point: &Point| [frame.x(time.position(point.time)), frame.y(values.position(point.value))];
            let places: Vec<[f64; 2]> = curve.points().iter().map(place).collect();
            let (stroke, marker) = style(panel, k);
            svg.curve(&path_data(&places), &stroke, &label(&curve.name, 200));
            let Some(marker) = marker else { continue };
            for turn in 0..MARKERS {
                let x = frame.x((turn as f64 + curve.run as f64 / self.runs.len() as f64) / MARKERS as f64);
                let Some(&place) = places.get(places.partition_point(|place| place[0] < x)) else { break };
                svg.glyph(marker, place, &colour(k, panel.curves.len()));
            }
        }
    }

    fn draw_legend(&self, svg: &mut Svg, frame: Frame, panel: &Panel) {
        let count = panel.curves.len();
        let lines = (frame.height / LEGEND_LINE) as usize;
        let x = frame.x(1.0) + 14.0;
        let mut y = frame.top + 9.0;
        if count > lines {
            svg.text(x, y + 4.5, r##"fill="#666666""##, &format!("{count} curves"));
            y += LEGEND_LINE;
        }
        for k in spread(count, if count > lines { lines - 1 } else { lines }) {
            let (stroke, marker) = style(panel, k);
            svg.legend_entry([x, y], &stroke, &self.legend_name(panel.curves[k]));
            marker.into_iter().for_each(|marker| svg.glyph(marker, [x + LEGEND_SAMPLE / 2.0, y], &colour(k, count)));
            y += LEGEND_LINE;
        }
    }

    /// What the bands leave out.
    fn footnote(&self, stretches: &[Vec<Stretch>]) -> String {
        let mut note = String::new();
        if stretches.len() < self.bands.count {
            note += &format!("{} of {} bands are drawn. ", stretches.len(), self.bands.count);
        }
        if stretches.iter().flatten().any(|stretch| stretch.duty.is_some()) {
            note += "Where a band changes too fast to draw, its shade shows the share of the time that it is on.";
        }
        note.trim_end().to_owned()
    }
}

impl Svg {
    fn value_axis(&mut self, frame: Frame, panel: &Panel, axis: &Axis) {
        let unit = panel.unit().map(|unit| label(unit, LONGEST_NAME));
        let room = ((frame.height + PANEL_GAP) / 7.3) as usize;
        let room = room.saturating_sub(axis.caption("", unit.as_deref()).chars().count()).max(8);
        let caption = axis.caption(&label(&panel.quantity(), room), unit.as_deref());
        self.left_axis(frame, axis, &caption);
    }

    fn band(&mut self, frame: Frame, band: &Band, stretches: &[Stretch]) {
        let Frame { left, top, width, height } = frame;
        let colour = if band.is_step { STEP_COLOUR } else { SWITCH_COLOUR };
        self.line(format!(r#"<g fill="{colour}"><title>{}</title>"#, escaped(&label(&band.name, 200))));
        self.line(format!(r##"<rect x="{left}" y="{top}" width="{width}" height="{height}" fill="#f1f1f1"/>"##));
        // A shade is never quite empty or full, so that it differs from a band at rest.
        let opacity = |stretch: &Stretch| stretch.duty.map_or(1.0, |duty| 0.1 + 0.8 * (duty * SHADES).round() / SHADES);
        for run in stretches.chunk_by(|a, b| a.end == b.start && opacity(a) == opacity(b)) {
            let (start, end) = (run[0].start, run[run.len() - 1].end);
            let (x, width, shade) = if run[0].duty.is_some() {
                // Whole pixels leave no seam between shades.
                let shade = format!(r#" opacity="{:.2}""#, opacity(&run[0]));
                (start.round(), end.round() - start.round(), shade)
            } else {
                (start.min(width - LEAST_PULSE_WIDTH), end - start, String::new())
            };
            let (x, width) = (left + x, width.max(LEAST_PULSE_WIDTH));
            self.line(format!(r#"<rect x="{x:.1}" y="{top}" width="{width:.1}" height="{height}"{shade}/>"#));
        }
        self.line("</g>".to_owned());
        let name = label(&band.name, LONGEST_NAME);
        self.text(frame.x(1.0) + 14.0, frame.y(0.5) + 4.5, r#"text-anchor="start""#, &name);
    }
}

/// A curve's stroke, and its run's marker.
fn style(panel: &Panel, index: usize) -> (String, Option<Glyph>) {
    let count = panel.curves.len();
    let Some(later) = panel.curves[index].run.checked_sub(1) else { return (stroke(index, count), None) };
    let (dashes, marker) = RUN_STYLES[later % RUN_STYLES.len()];
    (format!(r#"stroke="{}" stroke-dasharray="{dashes}""#, colour(index, count)), Some(marker))
}
