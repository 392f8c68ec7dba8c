//! Ranges, round ticks and captions of axes, for values of any size.

/// Values that differ by less than this share of their size are drawn as a constant, not as rounding noise.
const FLAT: f64 = 1e-10;
/// Smaller values are drawn as zero.
const TINY: f64 = 1e-290;
/// The share of the values' span that is left free at each end.
const MARGIN: f64 = 0.05;
/// From 1e-15 on.
const PREFIXES: [&str; 10] = ["f", "p", "n", "µ", "m", "", "k", "M", "G", "T"];
const PREFIXED_UNITS: [&str; 15] = ["s", "m", "V", "A", "N", "W", "J", "Pa", "C", "Wb", "Hz", "F", "H", "N*m", "m/s"];

pub struct Axis {
    /// Ticks and ends count multiples of ten to this power.
    exponent: i32,
    low: f64,
    high: f64,
    step: f64,
    warp: Warp,
}

/// What `low`, `high` and `step` count.
#[derive(Clone, Copy, PartialEq)]
enum Warp {
    Linear,
    Decades,
    /// Decades on both sides of a linear middle, which reaches to ten to this power and counts as one each way.
    SignedDecades(i32),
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
        let margin = MARGIN * (axis.high - axis.low);
        axis.low -= margin;
        axis.high += margin;
        axis
    }

    /// Spans the values and ends on ticks.
    pub fn between_ticks((low, high): (f64, f64), intervals: usize) -> Self {
        Self::new(low, high, intervals).ending_on_ticks(0.0)
    }

    /// For an axis with a margin: the same values, with ticks at the ends in its place.
    pub fn out_to_ticks(self) -> Self {
        self.ending_on_ticks(MARGIN / (1.0 + 2.0 * MARGIN))
    }

    fn ending_on_ticks(mut self, spare: f64) -> Self {
        let spare = spare * (self.high - self.low);
        self.low = ((self.low + spare) / self.step + 1e-3).floor() * self.step;
        self.high = ((self.high - spare) / self.step - 1e-3).ceil() * self.step;
        self
    }

    /// Spans the values with a margin, with the first of the `steps` that is long enough between ticks.
    pub fn with_steps(range: (f64, f64), steps: &[f64], intervals: usize) -> Self {
        let margin = MARGIN * (range.1 - range.0);
        match steps.iter().find(|&&step| step * intervals as f64 >= range.1 - range.0) {
            Some(&step) if range.1 - range.0 >= 2.0 * step => {
                Self { exponent: 0, low: range.0 - margin, high: range.1 + margin, step, warp: Warp::Linear }
            }
            _ => Self::for_values(range, intervals),
        }
    }

    /// Spans exactly the positive values. It is linear if they are too close for a logarithm to matter.
    pub fn logarithmic(range: (f64, f64), intervals: usize) -> Self {
        let (low, high) = (range.0.log10(), range.1.log10());
        if high - low < 0.7 {
            return Self::new(range.0, range.1, intervals.min(6));
        }
        Self { exponent: 0, low, high, step: ((high - low) / intervals as f64).ceil(), warp: Warp::Decades }
    }

    /// Spans values of both signs with a margin. It is logarithmic for sizes from `least` on.
    pub fn signed_logarithmic(range: (f64, f64), least: f64, intervals: usize) -> Self {
        let warp = Warp::SignedDecades(least.log10().floor() as i32);
        let mut axis = Self { exponent: 0, low: 0.0, high: 1.0, step: 1.0, warp };
        let (low, high) = (axis.position(range.0).min(-1.0), axis.position(range.1).max(0.0));
        let margin = MARGIN * (high - low);
        (axis.low, axis.high, axis.step) = (low - margin, high + margin, ((high - low) / intervals as f64).ceil());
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
        Self { exponent, low, high, step, warp: Warp::Linear }
    }

    pub fn position(&self, value: f64) -> f64 {
        self.share(match self.warp {
            Warp::Linear => value / 10f64.powi(self.exponent),
            Warp::Decades => value.max(0.0).log10(),
            Warp::SignedDecades(power) => {
                let size = value.abs() / 10f64.powi(power);
                if size > 1.0 { 1.0 + size.log10() } else { size }.copysign(value)
            }
        })
    }

    fn share(&self, count: f64) -> f64 {
        (count - self.low) / (self.high - self.low)
    }

    pub fn ticks(&self) -> Vec<Tick> {
        let decimals = (-self.step.log10() - 1e-6).ceil().max(0.0) as usize;
        let first = (self.low / self.step - 1e-4).ceil() as i64;
        let last = (self.high / self.step + 1e-4).floor() as i64;
        let tick = |k: i64| {
            let value = k as f64 * self.step;
            let text = match self.warp {
                Warp::Decades => round_number(1, value as i32),
                _ if k == 0 => "0".to_owned(),
                Warp::Linear => format!("{value:.decimals$}"),
                Warp::SignedDecades(power) => round_number(k.signum() as i32, power + value.abs() as i32 - 1),
            };
            Tick { position: self.share(value), text: text.replace('-', "−") }
        };
        if self.warp == Warp::Decades && self.high - self.low < 1.9 {
            let tick = |(position, digit, power)| Tick { position, text: round_number(digit, power) };
            return self.multiples(&[1, 2, 5]).map(tick).collect();
        }
        (first..=last).map(tick).collect()
    }

    /// The positions of the faint lines of a logarithmic axis.
    pub fn minor_ticks(&self) -> Vec<f64> {
        let digits: &[i32] = if self.step == 1.0 { &[2, 3, 4, 5, 6, 7, 8, 9] } else { &[1] };
        if self.warp == Warp::Decades {
            self.multiples(digits).map(|multiple| multiple.0).collect()
        } else {
            Vec::new()
        }
    }

    /// The position, the digit and the power of ten of each such multiple on a logarithmic axis.
    fn multiples(&self, digits: &[i32]) -> impl Iterator<Item = (f64, i32, i32)> {
        let multiple = |digit: i32, power: i32| (self.share(f64::from(digit).log10() + f64::from(power)), digit, power);
        let powers = self.low.floor() as i32..=self.high.ceil() as i32;
        let all = powers.flat_map(move |power| digits.iter().map(move |&digit| multiple(digit, power)));
        all.filter(|multiple| (-1e-6..1.0 + 1e-6).contains(&multiple.0))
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

/// `digit` times ten to the `power`.
fn round_number(digit: i32, power: i32) -> String {
    match (digit, power) {
        (_, -2..=3) => format!("{:.*}", power.min(0).unsigned_abs() as usize, f64::from(digit) * 10f64.powi(power)),
        (-1 | 1, _) => format!("{}{}", 10 * digit, superscript(power)),
        _ => format!("{digit}·10{}", superscript(power)),
    }
}

/// Gives each word that is a number, such as `-1.5e-9`, a true minus sign and a power of ten.
pub fn typeset_numbers(text: &str) -> String {
    let word = |word: &str| {
        let number = word.trim_start_matches(['(', '±']).trim_end_matches([',', '.', ')', 'j', '°', '%']);
        let set = match number.split_once('e').map(|(digits, power)| (digits, power.parse())) {
            _ if number.parse::<f64>().is_err() && !matches!(number, "-" | "-∞") => return word.to_owned(),
            Some((digits, Ok(power))) => format!("{digits}×10{}", superscript(power)),
            _ => number.to_owned(),
        };
        word.replacen(number, &set.replace('-', "−"), 1)
    };
    text.split(' ').map(word).collect::<Vec<_>>().join(" ")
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
