//! Draws a plot as SVG: panels stacked over one time axis, each with its legend to the right, and bands below.

use crate::axis::Axis;
use crate::bands::{Band, Stretch, stretches};
use crate::panel::{Panel, arrange};
use crate::plot::{Curve, Plot};
use crate::{label, spread};

/// Okabe and Ito's colours, which colour-blind readers can tell apart, without the yellow that fades on white.
const COLOURS: [&str; 7] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];
/// Viridis, without its palest end, for more curves than can have a style each.
const RAMP: [[f64; 3]; 5] = [[68., 1., 84.], [62., 74., 137.], [38., 130., 142.], [53., 183., 121.], [181., 222., 43.]];
const INK: &str = "#222222";
const SWITCH_COLOUR: &str = "#44546a";
const STEP_COLOUR: &str = "#00805e";

const FRAME_WIDTH: f64 = 720.0;
const TITLE_HEIGHT: f64 = 48.0;
const TIME_AXIS_HEIGHT: f64 = 56.0;
const PANEL_GAP: f64 = 20.0;
const LEGEND_LINE: f64 = 18.0;
const LEGEND_SAMPLE: f64 = 22.0;
const BAND_PITCH: f64 = 17.0;
const BAND_HEIGHT: f64 = 12.0;
/// Pulses that follow each other within this many pixels are drawn as a shade.
const LEAST_PERIOD: f64 = 3.0;
/// So that the shortest pulse shows.
const LEAST_PULSE_WIDTH: f64 = 1.0;
const SHADES: f64 = 20.0;
/// Of a digit at the font size of 13, which few letters exceed.
const CHARACTER_WIDTH: f64 = 8.3;
const LONGEST_NAME: usize = 40;

/// Where a panel is drawn.
#[derive(Clone, Copy)]
struct Frame {
    left: f64,
    top: f64,
    height: f64,
}

impl Frame {
    fn x(self, position: f64) -> f64 {
        self.left + FRAME_WIDTH * position
    }

    fn y(self, position: f64) -> f64 {
        self.top + self.height * (1.0 - position)
    }
}

impl Plot {
    pub fn svg(&self) -> String {
        let panels = arrange(&self.curves);
        let height: f64 = match panels.len() {
            0 | 1 => 400.0,
            2 => 240.0,
            _ => 170.0,
        };
        let time = Axis::for_time(self.times, 10);
        let axes: Vec<Axis> = panels
            .iter()
            .map(|panel| Axis::for_values(panel.range(), (height / 40.0).clamp(6.0, 9.0) as usize))
            .collect();
        let tick_width = axes.iter().flat_map(Axis::ticks).map(|tick| text_width(&tick.text)).fold(16.0, f64::max);
        let bands = &self.bands.drawn;
        let names = self.curves.iter().map(|curve| &curve.name).chain(bands.iter().map(|band| &band.name));
        let name_width = names.map(|name| text_width(&label(name, LONGEST_NAME))).fold(0.0, f64::max);
        let left = (tick_width + 46.0).round();
        let frame = |k: usize| Frame { left, top: TITLE_HEIGHT + k as f64 * (height + PANEL_GAP), height };
        let last_panel = frame(panels.len().saturating_sub(1));
        let strip = Frame { left, top: last_panel.y(0.0) + PANEL_GAP / 2.0, height: BAND_PITCH * bands.len() as f64 };
        let last = if bands.is_empty() { last_panel } else { strip };
        let stretches: Vec<Vec<Stretch>> =
            bands.iter().map(|band| stretches(&band.pulses(&time, self.times.1, FRAME_WIDTH), LEAST_PERIOD)).collect();
        let footnote = self.footnote(&stretches);
        let page_width = (last.x(1.0) + LEGEND_SAMPLE + name_width.max(70.0) + 32.0).round();
        let page_height = last.y(0.0) + TIME_AXIS_HEIGHT + if footnote.is_empty() { 0.0 } else { LEGEND_LINE };

        let mut svg = Svg::default();
        svg.line(format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{page_width}" height="{page_height}" viewBox="0 0 {page_width} {page_height}" font-family="DejaVu Sans, Verdana, sans-serif" font-size="13" fill="{INK}">"#
        ));
        let mut title = label(&self.title, 60);
        if self.curves.len() < self.columns {
            title += &format!(" ({} of {} variables)", self.curves.len(), self.columns);
        }
        svg.line(format!("<title>{}</title>", escaped(&title)));
        svg.line(format!(r##"<rect width="{page_width}" height="{page_height}" fill="#ffffff"/>"##));
        svg.text(left, 30.0, r#"font-size="17""#, &title);
        for (k, (panel, axis)) in panels.iter().zip(&axes).enumerate() {
            svg.grid(frame(k), &time, axis);
            svg.value_axis(frame(k), panel, axis);
            svg.curves(frame(k), panel, &time, axis);
            svg.legend(frame(k), panel);
        }
        if panels.is_empty() {
            svg.text(last_panel.x(0.5), last_panel.y(0.5), r#"text-anchor="middle""#, "no variables");
        }
        for (k, (band, stretches)) in bands.iter().zip(&stretches).enumerate() {
            let top = strip.top + BAND_PITCH * (k + 1) as f64 - BAND_HEIGHT;
            svg.band(Frame { left, top, height: BAND_HEIGHT }, band, stretches);
        }
        for tick in time.ticks() {
            svg.text(last.x(tick.position), last.y(0.0) + 19.0, r#"text-anchor="middle""#, &tick.text);
        }
        svg.text(last.x(0.5), last.y(0.0) + 42.0, r#"text-anchor="middle""#, &time.caption("time", Some("s")));
        if !footnote.is_empty() {
            svg.text(left, page_height - 11.0, r##"font-size="11" fill="#666666""##, &footnote);
        }
        svg.line("</svg>".to_owned());
        svg.0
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

#[derive(Default)]
struct Svg(String);

impl Svg {
    fn line(&mut self, markup: String) {
        self.0.extend([&markup, "\n"]);
    }

    fn text(&mut self, x: f64, y: f64, attributes: &str, text: &str) {
        self.line(format!(r#"<text x="{x:.1}" y="{y:.1}" {attributes}>{}</text>"#, escaped(text)));
    }

    fn grid(&mut self, frame: Frame, time: &Axis, values: &Axis) {
        let Frame { left, top, height } = frame;
        let upright = time.ticks().into_iter().map(|tick| format!("M{:.1} {top}v{height}", frame.x(tick.position)));
        let level =
            values.ticks().into_iter().map(|tick| format!("M{left} {:.1}h{FRAME_WIDTH}", frame.y(tick.position)));
        self.line(format!(
            r##"<path d="{}" fill="none" stroke="#e4e4e4"/>"##,
            upright.chain(level).collect::<String>()
        ));
        self.line(format!(
            r##"<rect x="{left}" y="{top}" width="{FRAME_WIDTH}" height="{height}" fill="none" stroke="#777777"/>"##
        ));
    }

    fn value_axis(&mut self, frame: Frame, panel: &Panel, axis: &Axis) {
        for tick in axis.ticks() {
            self.text(frame.left - 7.0, frame.y(tick.position) + 4.5, r#"text-anchor="end""#, &tick.text);
        }
        let unit = panel.unit().map(|unit| label(unit, LONGEST_NAME));
        let room = ((frame.height + PANEL_GAP) / 7.3) as usize;
        let room = room.saturating_sub(axis.caption("", unit.as_deref()).chars().count()).max(8);
        let caption = axis.caption(&label(&panel.quantity(), room), unit.as_deref());
        self.text(-frame.y(0.5), 24.0, r#"text-anchor="middle" transform="rotate(-90)""#, &caption);
    }

    fn curves(&mut self, frame: Frame, panel: &Panel, time: &Axis, values: &Axis) {
        for (k, curve) in panel.curves.iter().enumerate() {
            let (data, is_dot) = path_data(curve, frame, time, values);
            let width = if is_dot { 7.0 } else { 1.6 };
            self.line(format!(
                r#"<path d="{data}" fill="none" {} stroke-width="{width}" stroke-linejoin="round" stroke-linecap="round"><title>{}</title></path>"#,
                stroke(k, panel.curves.len()),
                escaped(&label(&curve.name, 200)),
            ));
        }
    }

    fn band(&mut self, frame: Frame, band: &Band, stretches: &[Stretch]) {
        let Frame { left, top, height } = frame;
        let colour = if band.is_step { STEP_COLOUR } else { SWITCH_COLOUR };
        self.line(format!(r#"<g fill="{colour}"><title>{}</title>"#, escaped(&label(&band.name, 200))));
        self.line(format!(r##"<rect x="{left}" y="{top}" width="{FRAME_WIDTH}" height="{height}" fill="#f1f1f1"/>"##));
        // A shade is never quite empty or full, so that it differs from a band at rest.
        let opacity = |stretch: &Stretch| stretch.duty.map_or(1.0, |duty| 0.1 + 0.8 * (duty * SHADES).round() / SHADES);
        for run in stretches.chunk_by(|a, b| a.end == b.start && opacity(a) == opacity(b)) {
            let (start, end) = (run[0].start, run[run.len() - 1].end);
            let (x, width, shade) = if run[0].duty.is_some() {
                // Whole pixels leave no seam between shades.
                let shade = format!(r#" opacity="{:.2}""#, opacity(&run[0]));
                (start.round(), end.round() - start.round(), shade)
            } else {
                (start.min(FRAME_WIDTH - LEAST_PULSE_WIDTH), end - start, String::new())
            };
            let (x, width) = (left + x, width.max(LEAST_PULSE_WIDTH));
            self.line(format!(r#"<rect x="{x:.1}" y="{top}" width="{width:.1}" height="{height}"{shade}/>"#));
        }
        self.line("</g>".to_owned());
        let name = label(&band.name, LONGEST_NAME);
        self.text(frame.x(1.0) + 14.0, frame.y(0.5) + 4.5, r#"text-anchor="start""#, &name);
    }

    fn legend(&mut self, frame: Frame, panel: &Panel) {
        let count = panel.curves.len();
        let lines = (frame.height / LEGEND_LINE) as usize;
        let x = frame.x(1.0) + 14.0;
        let mut y = frame.top + 9.0;
        if count > lines {
            self.text(x, y + 4.5, r##"fill="#666666""##, &format!("{count} curves"));
            y += LEGEND_LINE;
        }
        for k in spread(count, if count > lines { lines - 1 } else { lines }) {
            self.line(format!(r#"<path d="M{x} {y}h{LEGEND_SAMPLE}" {} stroke-width="2.5"/>"#, stroke(k, count)));
            let name = label(&panel.curves[k].name, LONGEST_NAME);
            self.text(x + LEGEND_SAMPLE + 6.0, y + 4.5, r#"text-anchor="start""#, &name);
            y += LEGEND_LINE;
        }
    }
}

/// The path, and whether it is a single point.
fn path_data(curve: &Curve, frame: Frame, time: &Axis, values: &Axis) -> (String, bool) {
    let points = curve.points();
    let mut places: Vec<String> = points
        .iter()
        .map(|point| format!("{:.2} {:.2}", frame.x(time.position(point.time)), frame.y(values.position(point.value))))
        .collect();
    places.dedup();
    match &places[..] {
        [] => (String::new(), false),
        [only] => (format!("M{only}h0.01"), true),
        _ => (format!("M{}", places.join(" ")), false),
    }
}

fn stroke(index: usize, count: usize) -> String {
    if count <= 2 * COLOURS.len() {
        let dashes = if index < COLOURS.len() { "" } else { r#" stroke-dasharray="6 4""# };
        return format!(r#"stroke="{}"{dashes}"#, COLOURS[index % COLOURS.len()]);
    }
    let place = index as f64 / (count - 1) as f64 * (RAMP.len() - 1) as f64;
    let below = (place as usize).min(RAMP.len() - 2);
    let mix = |channel: usize| {
        RAMP[below][channel] + (place - below as f64) * (RAMP[below + 1][channel] - RAMP[below][channel])
    };
    format!(r##"stroke="#{:02x}{:02x}{:02x}""##, mix(0) as u8, mix(1) as u8, mix(2) as u8)
}

/// An estimate on the wide side, since the viewer picks the font.
fn text_width(text: &str) -> f64 {
    let width = |c: char| match c {
        'm' | 'w' | 'M' | 'W' | '−' | '…' | '\u{2e80}'.. => 13.0,
        'i' | 'l' | '.' | '[' | ']' | 't' | 'f' | 'r' => 5.4,
        _ if c.is_uppercase() || !c.is_ascii() => 10.0,
        _ => CHARACTER_WIDTH,
    };
    text.chars().map(width).sum()
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
