//! Records curves for drawing, in bounded memory.
//!
//! Rows fall into buckets, and a bucket keeps only its lowest and its highest point, so no peak is lost. When there
//! are too many buckets, neighbours merge.

use crate::bands::Bands;

/// At least half of these are in use, which is one for each pixel of a plot's width.
const MOST_BUCKETS: usize = 4096;
/// More could not be told apart.
const MOST_CURVES: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Point {
    pub time: f64,
    pub value: f64,
}

#[derive(Clone, Copy)]
struct Bucket {
    low: Point,
    high: Point,
}

impl Bucket {
    fn absorb(&mut self, later: Self) {
        if later.low.value < self.low.value {
            self.low = later.low;
        }
        if later.high.value > self.high.value {
            self.high = later.high;
        }
    }
}

pub(crate) struct Curve {
    pub name: String,
    pub unit: Option<String>,
    /// Which of the overlaid runs it belongs to.
    pub run: usize,
    column: usize,
    ends: Option<[Point; 2]>,
    buckets: Vec<Bucket>,
}

impl Curve {
    /// In order of time.
    pub fn points(&self) -> Vec<Point> {
        let Some([first, last]) = self.ends else { return Vec::new() };
        let in_order = |&Bucket { low, high }| if low.time <= high.time { [low, high] } else { [high, low] };
        let mut points = vec![first];
        points.extend(self.buckets.iter().flat_map(in_order).chain([last]));
        points.dedup();
        points
    }

    /// The lowest and the highest value, or zeros if there is no row.
    pub fn range(&self) -> (f64, f64) {
        let ranges = self.buckets.iter().map(|bucket| (bucket.low.value, bucket.high.value));
        ranges.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default()
    }
}

/// Variables against time.
pub struct Plot {
    pub(crate) title: String,
    pub(crate) curves: Vec<Curve>,
    /// How many variables there are, drawn or not.
    pub(crate) columns: usize,
    pub(crate) bands: Bands,
    pub(crate) times: (f64, f64),
    /// The names of the runs, if several are overlaid.
    pub(crate) runs: Vec<String>,
    pub(crate) is_narrow: bool,
    rows: u64,
    bucket_rows: u64,
}

impl Plot {
    /// Takes each column's name and unit. Of very many, an evenly spread sample is drawn, and the plot says so.
    pub fn new(title: &str, columns: &[(&str, Option<&str>)]) -> Self {
        let curve = |column: usize| {
            let (name, unit) = columns[column];
            Curve {
                name: name.to_owned(),
                unit: unit.map(str::to_owned),
                run: 0,
                column,
                ends: None,
                buckets: Vec::new(),
            }
        };
        let curves = crate::spread(columns.len(), MOST_CURVES).map(curve).collect();
        let (title, bands) = (title.to_owned(), Bands::default());
        Self {
            title,
            curves,
            columns: columns.len(),
            bands,
            times: (0.0, 0.0),
            runs: Vec::new(),
            is_narrow: false,
            rows: 0,
            bucket_rows: 1,
        }
    }

    /// Adds a band under the curves for each name. Of very many, a sample is drawn, and the plot says so.
    pub fn with_bands(self, switches: &[String], steps: &[String]) -> Self {
        Self { bands: Bands::new(switches, steps), ..self }
    }

    /// Finished plots of the same columns in one, each with its run's name. The title and the bands are the first's.
    pub fn overlay(runs: Vec<(String, Self)>) -> Self {
        let (names, plots): (Vec<String>, Vec<Self>) = runs.into_iter().unzip();
        let joined = plots.into_iter().enumerate().reduce(|(_, mut all), (run, plot)| {
            all.curves.extend(plot.curves.into_iter().map(|curve| Curve { run, ..curve }));
            all.columns += plot.columns;
            all.times = (all.times.0.min(plot.times.0), all.times.1.max(plot.times.1));
            (run, all)
        });
        let mut plot = joined.map_or_else(|| Self::new("", &[]), |(_, plot)| plot);
        plot.curves.sort_by_key(|curve| curve.column);
        Self { runs: if names.len() > 1 { names } else { Vec::new() }, ..plot }
    }

    /// Makes the drawing small enough for its text to be legible across a printed page.
    pub fn for_page(self) -> Self {
        Self { is_narrow: true, ..self }
    }

    /// Bands start off. Times must not fall, and a name without a band is ignored.
    pub fn set_band(&mut self, name: &str, time: f64, on: bool) {
        self.bands.set(name, time, on);
    }

    /// Times must not fall, and all numbers must be finite.
    pub fn push(&mut self, time: f64, values: &[f64]) {
        if self.rows == self.bucket_rows * MOST_BUCKETS as u64 {
            self.halve();
        }
        let starts_bucket = self.rows.is_multiple_of(self.bucket_rows);
        for curve in &mut self.curves {
            let point = Point { time, value: values[curve.column] };
            curve.ends.get_or_insert([point; 2])[1] = point;
            let single = Bucket { low: point, high: point };
            match curve.buckets.last_mut() {
                Some(bucket) if !starts_bucket => bucket.absorb(single),
                _ => curve.buckets.push(single),
            }
        }
        self.times = (if self.rows == 0 { time } else { self.times.0 }, time);
        self.rows += 1;
    }

    fn halve(&mut self) {
        for Curve { buckets, .. } in &mut self.curves {
            for k in 0..MOST_BUCKETS / 2 {
                let mut merged = buckets[2 * k];
                merged.absorb(buckets[2 * k + 1]);
                buckets[k] = merged;
            }
            buckets.truncate(MOST_BUCKETS / 2);
        }
        self.bucket_rows *= 2;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_keeps_its_peaks_and_its_ends_in_few_points() {
        let mut plot = Plot::new("", &[("x", None)]);
        for row in 0..1_000_000 {
            let value = match row {
                123_457 => 9.0,
                123_458 => -7.0,
                _ => f64::from(row % 5),
            };
            plot.push(f64::from(row), &[value]);
        }
        let points = plot.curves[0].points();
        assert!(points.len() <= 2 * MOST_BUCKETS + 2);
        assert!(points.is_sorted_by(|a, b| a.time < b.time));
        for (time, value) in [(0.0, 0.0), (123_457.0, 9.0), (123_458.0, -7.0), (999_999.0, 4.0)] {
            assert!(points.contains(&Point { time, value }), "{time}");
        }
    }

    #[test]
    fn a_short_run_keeps_every_row() {
        let mut plot = Plot::new("", &[("x", None)]);
        (0..501).for_each(|row| plot.push(f64::from(row), &[1.0]));
        assert_eq!(plot.curves[0].points().len(), 501);
    }
}
