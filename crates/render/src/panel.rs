//! Sorts curves into stacked panels, so that each has one unit and no curve is flattened by a far larger one.

use crate::plot::Curve;

/// Curves without a unit share a panel while their sizes are within this ratio.
const SIZE_RATIO: f64 = 12.0;
const MOST_PANELS_WITHOUT_UNIT: usize = 5;

pub struct Panel<'a> {
    /// At least one.
    pub curves: Vec<&'a Curve>,
}

impl Panel<'_> {
    pub fn unit(&self) -> Option<&str> {
        self.curves[0].unit.as_deref()
    }

    pub fn range(&self) -> (f64, f64) {
        let ranges = self.curves.iter().map(|curve| curve.range());
        ranges.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default()
    }

    /// What the curves have in common: a name, a name but for indices, or the last part of their paths.
    pub fn quantity(&self) -> String {
        let first = &self.curves[0].name;
        let all = |test: &dyn Fn(&str) -> bool| self.curves.iter().all(|curve| test(&curve.name));
        if all(&|name| name == first) {
            return first.clone();
        }
        if all(&|name| family(name) == family(first)) {
            return family(first);
        }
        variable(first).filter(|&word| all(&|name| variable(name) == Some(word))).unwrap_or("value").to_owned()
    }
}

fn variable(path: &str) -> Option<&str> {
    Some(match path.rsplit_once('.')?.1 {
        "e" | "e1" | "e2" => "effort",
        "f" | "f1" | "f2" => "flow",
        "q" => "displacement",
        "p" => "momentum",
        other => other,
    })
}

/// The path with `*` for its indices.
pub fn family(path: &str) -> String {
    let parts =
        path.split('[').map(|part| part.split_once(']').map_or(part.to_owned(), |(_, rest)| format!("*]{rest}")));
    parts.collect::<Vec<_>>().join("[")
}

/// Panels and their curves keep the order of the columns.
pub fn arrange(curves: &[Curve]) -> Vec<Panel<'_>> {
    // The members of a long array belong together, however their sizes fall off.
    let families: Vec<String> = curves.iter().map(|curve| family(&curve.name)).collect();
    let own_sizes: Vec<f64> = curves.iter().map(Curve::range).map(|(low, high)| high.max(-low)).collect();
    let size = |k: usize| {
        let members = || (0..curves.len()).filter(|&member| curves[member].run == 0 && families[member] == families[k]);
        let is_long = members().count() > MOST_PANELS_WITHOUT_UNIT;
        // Later runs go where the first one goes.
        let own = k - curves[k].run;
        if is_long { members().map(|member| own_sizes[member]).fold(0.0, f64::max) } else { own_sizes[own] }
    };
    let mut sizes: Vec<f64> = (0..curves.len()).filter(|&k| curves[k].unit.is_none()).map(size).collect();
    sizes.sort_by(|a, b| b.total_cmp(a));
    let ceilings = ceilings(&sizes);

    let mut panels: Vec<(usize, Panel)> = Vec::new();
    for (k, curve) in curves.iter().enumerate() {
        let size = size(k);
        let class = if curve.unit.is_some() { 0 } else { ceilings.iter().filter(|&&ceiling| ceiling >= size).count() };
        match panels.iter_mut().find(|(other, panel)| *other == class && panel.unit() == curve.unit.as_deref()) {
            Some((_, panel)) => panel.curves.push(curve),
            None => panels.push((class, Panel { curves: vec![curve] })),
        }
    }
    panels.into_iter().map(|(_, panel)| panel).collect()
}

/// The largest size in each class of `sizes`, which fall. Zero fits the smallest class.
fn ceilings(sizes: &[f64]) -> Vec<f64> {
    let mut ratio = SIZE_RATIO;
    loop {
        let mut ceilings: Vec<f64> = Vec::new();
        for &size in sizes.iter().filter(|&&size| size > 0.0) {
            if ceilings.last().is_none_or(|ceiling| size < ceiling / ratio) {
                ceilings.push(size);
            }
        }
        if ceilings.len() <= MOST_PANELS_WITHOUT_UNIT {
            return ceilings;
        }
        ratio *= 2.0;
    }
}

#[cfg(test)]
mod tests {
    use crate::Plot;

    fn panels(curves: &[(&str, Option<&str>, f64)]) -> Vec<(String, usize)> {
        let mut plot = Plot::new("", &curves.iter().map(|&(name, unit, _)| (name, unit)).collect::<Vec<_>>());
        plot.push(0.0, &curves.iter().map(|curve| curve.2).collect::<Vec<_>>());
        super::arrange(&plot.curves).iter().map(|panel| (panel.quantity(), panel.curves.len())).collect()
    }

    #[test]
    fn each_unit_has_a_panel() {
        let found = panels(&[("a.e", Some("V"), 1.0), ("a.f", Some("A"), 1.0), ("b.e", Some("V"), 1e6)]);
        assert_eq!(found, [("effort".to_owned(), 2), ("a.f".to_owned(), 1)]);
    }

    #[test]
    fn without_units_sizes_decide_but_a_long_array_stays_together() {
        let names = ["s[1].e", "s[2].e", "s[3].e", "s[4].e", "s[5].e", "s[6].e"];
        let mut curves = vec![("y[1]", None, -900.0), ("y[2]", None, 1e-5)];
        curves.extend(names.into_iter().zip(0..).map(|(name, k)| (name, None, 0.01f64.powi(k))));
        assert_eq!(panels(&curves), [("y[1]".to_owned(), 1), ("y[2]".to_owned(), 1), ("s[*].e".to_owned(), 6)]);
    }
}
