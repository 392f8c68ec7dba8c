//! Random networks with a parameter for each part and an input for each source.

use halfarrow::{Error, Format, Model, Options, ShowOptions, View};
use serde_json::Value;

use crate::bond_graph::{port_paths, text};
use crate::formula::Names;
use crate::generate::Recipe;
use crate::network::Law;

pub struct Specimen {
    pub text: String,
    /// Other values of the parameters than those in the text.
    pub params: Names,
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
}

/// Tries the networks that are sound, of which there must be some.
pub fn for_specimens(count: u64, recipe: Recipe, check: impl Fn(&Specimen)) {
    let count = count * std::env::var("HALFARROW_NETWORKS").map_or(1, |times| times.parse().unwrap());
    let sound = (0..count).map(|seed| Specimen::draw(recipe, seed)).filter(Specimen::is_sound).inspect(check).count();
    assert!(3 * sound as u64 >= count, "only {sound} of {count} networks are sound");
}

impl Specimen {
    fn draw(recipe: Recipe, seed: u64) -> Self {
        let (network, mut rng) = (recipe.draw(seed), fastrand::Rng::with_seed(seed));
        let mut lines: Vec<String> = text(&network).lines().map(str::to_owned).collect();
        let (mut params, mut inputs) = (Names::default(), Vec::new());
        for (index, part) in network.parts.iter().enumerate() {
            let name = format!("k{index}");
            match part.law {
                Law::Voltage(_) | Law::Current(_) => {
                    lines.push(format!("input {name}"));
                    inputs.push(name.clone());
                }
                Law::Resistor(value)
                | Law::Capacitor(value, _)
                | Law::Coil(value, _)
                | Law::Transformer(value)
                | Law::Gyrator(value) => {
                    lines.push(format!("param {name} = {value}"));
                    params = params.with(&name, 0.5 + rng.f64());
                }
                _ => continue,
            }
            let line = lines.iter_mut().find(|line| line.contains(&format!(":x{index}("))).unwrap();
            *line = format!("{}({name})", line.split_once('(').unwrap().0);
        }
        let is_passive = |law: Law| matches!(law, Law::Resistor(_) | Law::Capacitor(..) | Law::Coil(..));
        let ports = network.ports().zip(port_paths(&network)).filter(|((law, _), _)| is_passive(*law));
        let outputs = ports.take(3).map(|(_, paths)| paths[rng.usize(..2)].clone()).collect();
        Self { text: lines.join("\n"), params, inputs, outputs }
    }

    /// Whether the simulator can solve it for any inputs, with either set of values.
    fn is_sound(&self) -> bool {
        let solves = |mut model: Model| {
            for (k, input) in self.inputs.iter().enumerate() {
                model.set_expression(input, &format!("sin({}.1*time)", k + 1));
            }
            model.run(&Options::new().stop(0.01)).is_ok()
        };
        !self.outputs.is_empty() && solves(self.as_written()) && solves(self.changed())
    }

    pub fn as_written(&self) -> Model {
        Model::parse(&self.text).unwrap()
    }

    pub fn changed(&self) -> Model {
        let mut model = self.as_written();
        self.params.0.iter().for_each(|(name, &value)| _ = model.set(name, value));
        model
    }

    pub fn show(&self, model: &Model, view: View, numeric: bool) -> Result<Value, Error> {
        let shown = model.show(view, Format::Json, &ShowOptions::new().outputs(&self.outputs).numeric(numeric))?;
        Ok(serde_json::from_str(shown.text().unwrap()).unwrap())
    }

    /// `None` if the view is refused for one of these reasons.
    #[track_caller]
    pub fn show_unless(&self, model: &Model, view: View, numeric: bool, reasons: &[&str]) -> Option<Value> {
        match self.show(model, view, numeric) {
            Err(error) if reasons.iter().any(|reason| error.to_string().contains(reason)) => None,
            shown => Some(shown.unwrap_or_else(|error| panic!("{view} is refused: {error}\n{}", self.text))),
        }
    }
}
