//! Ranges, round ticks and captions of axes, for values of any size.

/// Values that differ by less than this share of their size are drawn as a constant, not as rounding noise.
const FLAT: f64 = 1e-10;
/// Smaller values are drawn as zero.
const TINY: f64 = 1e-290;
/// From 1e-15 on.
const PREFIXES: [&str; 10] = ["f", "p", "n", "µ", "m", "", "k", "M", "G", "T"];
const PREFIXED_UNITS: [&str; 15] = ["s", "m", "V", "A", "N", "W", "J", "Pa", "C", "Wb", "Hz", "F", "H", "N*m", "m/s"];

pub struct Axis {
    /// Ticks and ends count multiples of ten to this power.
    exponent: i32,
    low: f64,
    high: f64,
    step: f64,
}

pub struct Tick {
    /// From 0 at the low end to 1 at the high end.
    pub position: f64,
    pub text: String,
}

impl Axis {
    /// Spans exactly the times, with at most about `intervals` between ticks.
    pub fn for_time((start, end): (f64, f64), intervals: usize) -> Self {
        Self::new(start, if end > start { end } else { start + 1.0 }, intervals)
    }

    /// Spans the values with a margin, so that no curve hides under the frame.
    pub fn for_values((low, high): (f64, f64), intervals: usize) -> Self {
        let mut axis = Self::new(low, high, intervals);
        let margin = 0.05 * (axis.high - axis.low);
        axis.low -= margin;
        axis.high += margin;
        axis
    }

    /// Spans the values and ends on ticks.
    pub fn between_ticks((low, high): (f64, f64), intervals: usize) -> Self {
        let mut axis = Self::new(low, high, intervals);
        axis.low = (axis.low / axis.step + 1e-3).floor() * axis.step;
        axis.high = (axis.high / axis.step - 1e-3).ceil() * axis.step;
        axis
    }

    fn new(low: f64, high: f64, intervals: usize) -> Self {
        let size = low.abs().max(high.abs());
        if size < TINY {
            return Self::new(-1.0, 1.0, intervals);
        }
        let exponent = if (0.02..1e4).contains(&size) { 0 } else { 3 * (size.log10() / 3.0 + 1e-9).floor() as i32 };
        let scale = 10f64.powi(exponent);
        let (mut low, mut high) = (low / scale, high / scale);
        if high - low <= FLAT * (size / scale) {
            low -= 0.1 * (size / scale);
            high += 0.1 * (size / scale);
        }
        let least = (high - low) / intervals as f64;
        let decade = 10f64.powf(least.log10().floor());
        let step = [1.0, 2.0, 5.0].into_iter().find(|round| round * decade >= least * 0.999).unwrap_or(10.0) * decade;
        Self { exponent, low, high, step }
    }

    pub fn position(&self, value: f64) -> f64 {
        (value / 10f64.powi(self.exponent) - self.low) / (self.high - self.low)
    }

    pub fn ticks(&self) -> Vec<Tick> {
        let decimals = (-self.step.log10() - 1e-6).ceil().max(0.0) as usize;
        let first = (self.low / self.step - 1e-4).ceil() as i64;
        let last = (self.high / self.step + 1e-4).floor() as i64;
        let tick = |k: i64| {
            let value = k as f64 * self.step;
            let text = if k == 0 { "0".to_owned() } else { format!("{value:.decimals$}").replace('-', "−") };
            Tick { position: (value - self.low) / (self.high - self.low), text }
        };
        (first..=last).map(tick).collect()
    }

    /// `name [unit]`, where the unit carries the ticks' power of ten.
    pub fn caption(&self, name: &str, unit: Option<&str>) -> String {
        let prefix = usize::try_from(self.exponent / 3 + 5).ok().and_then(|k| PREFIXES.get(k));
        let unit = match (unit, prefix) {
            (None, _) if self.exponent == 0 => return name.to_owned(),
            (None, _) => format!("×10{}", superscript(self.exponent)),
            (Some(unit), Some(prefix)) if self.exponent == 0 || PREFIXED_UNITS.contains(&unit) => {
                format!("{prefix}{unit}")
            }
            (Some(unit), _) => format!("×10{} {unit}", superscript(self.exponent)),
        };
        format!("{name} [{}]", typeset(&unit)).trim_start().to_owned()
    }
}

/// Turns `N*m^2` into `N·m²`.
fn typeset(unit: &str) -> String {
    let factor = |text: &str| {
        let power = text.split_once('^').and_then(|(base, exponent)| Some((base, exponent.parse().ok()?)));
        power.map_or(text.to_owned(), |(base, exponent)| format!("{base}{}", superscript(exponent)))
    };
    let product = |text: &str| text.split('*').map(factor).collect::<Vec<_>>().join("·");
    unit.split('/').map(product).collect::<Vec<_>>().join("/")
}

fn superscript(exponent: i32) -> String {
    const DIGITS: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    exponent.to_string().chars().map(|c| c.to_digit(10).map_or('⁻', |digit| DIGITS[digit as usize])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(axis: &Axis) -> Vec<String> {
        axis.ticks().into_iter().map(|tick| tick.text).collect()
    }

    #[test]
    fn ticks_are_round_and_the_caption_carries_their_scale() {
        let time = Axis::for_time((0.0, 3e-9), 6);
        assert_eq!(texts(&time), ["0", "0.5", "1.0", "1.5", "2.0", "2.5", "3.0"]);
        assert_eq!(time.caption("time", Some("s")), "time [ns]");
        let flow = Axis::for_values((-2e-5, 4.1e-5), 4);
        assert_eq!(texts(&flow), ["−20", "0", "20", "40"]);
        assert_eq!(flow.caption("", Some("m^3/s")), "[×10⁻⁶ m³/s]");
        assert_eq!(Axis::for_values((0.0, 2e12), 4).caption("x", None), "x [×10¹²]");
    }

    #[test]
    fn every_range_gets_a_few_distinct_ticks_and_holds_its_values() {
        let mut ranges = vec![(0.0, 0.0), (-f64::MAX, f64::MAX), (f64::MAX, f64::MAX), (0.0, 5e-324)];
        for exponent in -300..300 {
            let size = 10f64.powi(exponent);
            let shapes = [(0.0, 1.0), (-3.0, 7.7), (2.0, 2.0), (-5.0, -4.9), (1.0, 1.0 + 3e-10), (1.0, 1.0 + 1e-15)];
            ranges.extend(shapes.map(|(low, high)| (low * size, high * size)));
        }
        for range in ranges {
            let axis = Axis::for_values(range, 6);
            let mut texts = texts(&axis);
            let count = texts.len();
            texts.dedup();
            assert!((2..=8).contains(&count) && texts.len() == count, "{range:?}: {texts:?}");
            assert!([range.0, range.1].iter().all(|&end| (0.0..=1.0).contains(&axis.position(end))), "{range:?}");
        }
    }
}
