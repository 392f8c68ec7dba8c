//! Writes a network as a bond graph: a 0-junction for each node and a 1-junction for each port.

use fastrand::Rng;

use crate::network::{Curve, Islands, Law, Network, Scales, Wave};

/// How a node is written.
#[derive(Clone, Copy, PartialEq)]
enum Junction {
    Plain,
    /// All its bonds are reversed, so its effort is the opposite of the potential.
    Reversed,
    /// A ground, held by a source of zero effort.
    Pinned,
    /// A ground, left out.
    Omitted,
}

/// Spelling zero is the plainest: grounds left out, nothing reversed or shuffled.
pub fn text(network: &Network) -> String {
    let mut rng = Rng::with_seed(network.spelling);
    let plain = network.spelling == 0;
    let mut islands = Islands::new(network.nodes);
    for (_, port) in network.ports() {
        islands.join(port);
    }
    let mut lines = Vec::new();
    let mut junctions = Vec::new();
    for node in 0..network.nodes {
        let junction = match (islands.of(node) == node, if plain { 0 } else { rng.u8(..4) }) {
            (true, 0 | 1) => Junction::Omitted,
            (true, 2) => Junction::Pinned,
            (false, 3) => Junction::Reversed,
            _ => Junction::Plain,
        };
        junctions.push(junction);
        if junction != Junction::Omitted && network.ports().any(|(_, port)| port.plus == node || port.minus == node) {
            lines.push(format!("0:n{node}"));
            if junction == Junction::Pinned {
                lines.push(format!("Se:ground{node}(0) -> n{node}"));
            }
        }
    }
    for (index, part) in network.parts.iter().enumerate() {
        let name = format!("x{index}");
        lines.push(declaration(part.law, &name, network.scales));
        for (port, suffix) in part.ports.iter().zip(["a", "b"]) {
            let is_grounded = junctions[port.minus] == Junction::Omitted && junctions[port.plus] == Junction::Plain;
            if is_grounded && (plain || rng.bool()) {
                lines.push(bond(&format!("n{}", port.plus), &name, port.outward));
                continue;
            }
            let branch = format!("j{index}{suffix}");
            lines.push(bond(&format!("1:{branch}"), &name, port.outward));
            for (node, is_minus) in [(port.plus, false), (port.minus, true)] {
                if junctions[node] != Junction::Omitted {
                    let reversed = port.outward ^ is_minus ^ (junctions[node] == Junction::Reversed);
                    lines.push(bond(&format!("n{node}"), &branch, reversed));
                }
            }
        }
    }
    if !plain {
        rng.shuffle(&mut lines);
    }
    lines.join("\n")
}

/// The paths of each port's effort and flow, in the order of [`Network::ports`].
pub fn port_paths(network: &Network) -> Vec<[String; 2]> {
    let paths = network.parts.iter().enumerate().flat_map(|(index, part)| {
        let numbers: &[&str] = if part.ports.len() == 1 { &[""] } else { &["1", "2"] };
        numbers.iter().map(move |number| ["e", "f"].map(|letter| format!("x{index}.{letter}{number}")))
    });
    paths.collect()
}

fn bond(tail: &str, head: &str, reversed: bool) -> String {
    if reversed { format!("{head} -> {tail}") } else { format!("{tail} -> {head}") }
}

fn declaration(law: Law, name: &str, Scales { time, voltage, current }: Scales) -> String {
    let impedance = voltage / current;
    let start = |key: &str, value: Option<f64>, unit: f64| {
        value.map(|value| format!(", {key} = {}", number(value * unit))).unwrap_or_default()
    };
    let wave = |wave: Wave, unit: f64| match [wave.offset * unit, wave.amplitude * unit, wave.rate / time].map(number) {
        [offset, ..] if wave.amplitude == 0.0 => offset,
        [offset, amplitude, rate] => format!("{offset} + {amplitude} * sin({rate} * time)"),
    };
    match law {
        Law::Resistor(value) => format!("R:{name}({})", number(value * impedance)),
        Law::Capacitor(value, e0) => {
            format!("C:{name}({}{})", number(value * time / impedance), start("e0", e0, voltage))
        }
        Law::Coil(value, f0) => format!("I:{name}({}{})", number(value * time * impedance), start("f0", f0, current)),
        Law::Voltage(value) => format!("Se:{name}({})", wave(value, voltage)),
        Law::Current(value) => format!("Sf:{name}({})", wave(value, current)),
        Law::Transformer(ratio) => format!("TF:{name}({ratio})"),
        Law::Gyrator(ratio) => format!("GY:{name}({})", number(ratio * impedance)),
        Law::Nonlinear { gain, curve, of_current } => {
            let (effort, flow) = (("e", voltage), ("f", current));
            let ((x, x_unit), (y, y_unit)) = if of_current { (flow, effort) } else { (effort, flow) };
            let x = if x_unit == 1.0 { x.to_owned() } else { format!("({x} / {})", number(x_unit)) };
            let bend = match curve {
                Curve::Cubic => format!("{x}^3"),
                Curve::Orifice => format!("{x} * abs({x})"),
                Curve::Diode => format!("exp({x}) - 1"),
            };
            format!("R:{name} {{ {y} = {} * ({x} + {bend}) }}", number(gain * y_unit))
        }
    }
}

/// Without the rounding errors of scaling.
fn number(value: f64) -> String {
    format!("{:?}", format!("{value:.12e}").parse::<f64>().unwrap())
}
