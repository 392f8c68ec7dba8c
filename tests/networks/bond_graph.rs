//! Writes a network as a bond graph: a 0-junction for each node and a 1-junction for each port.

use fastrand::Rng;

use super::network::{Curve, Islands, Law, Network, Port, Scales, Schedule, Wave};

const PADDING: &str = "for k in 1..36 { Se:pu[k](1) -> 1:pj[k] -> Diode:pd[k], R:pr[k](1), C:pc[k](k) }";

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

/// How a switch is written.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// A `Switch`, or any other part.
    OnePort,
    /// A controlled 1-junction between its nodes.
    Link,
    /// A controlled 0-junction with one bond, which is a short while it is off.
    Stub,
    /// It leads to a ground, and this node's 0-junction is controlled in its place.
    Node(usize),
    /// The 1-junction of the part that is in series with it, through this node, is controlled in its place.
    Series(usize),
}

impl Form {
    /// Whether it is on while the switch is open.
    pub fn is_inverted(self) -> bool {
        matches!(self, Self::Stub | Self::Node(_))
    }
}

/// The choices that do not change the physics.
pub struct Spelling {
    junctions: Vec<Junction>,
    /// For each part.
    pub forms: Vec<Form>,
    rng: Rng,
}

impl Spelling {
    /// Spelling zero is the plainest: grounds left out, nothing reversed or shuffled, and each switch a `Switch`.
    pub fn of(network: &Network) -> Self {
        let mut rng = Rng::with_seed(network.spelling);
        let plain = network.spelling == 0;
        let mut islands = Islands::new(network.nodes);
        for (_, port) in network.ports() {
            islands.join(port);
        }
        let junction = |node| match (islands.of(node) == node, if plain { 0 } else { rng.u8(..4) }) {
            (true, 0 | 1) => Junction::Omitted,
            (true, 2) => Junction::Pinned,
            (false, 3) => Junction::Reversed,
            _ => Junction::Plain,
        };
        let junctions = (0..network.nodes).map(junction).collect();
        let mut spelling = Self { junctions, forms: vec![Form::OnePort; network.parts.len()], rng };
        for (index, part) in network.parts.iter().enumerate() {
            if matches!(part.law, Law::Switch(_)) && !plain {
                let mut forms = spelling.merged_forms(network, part.ports[0]);
                forms.extend([Form::OnePort, Form::OnePort, Form::Link, Form::Stub]);
                // The merged forms come first, and are rarely possible.
                spelling.forms[index] = forms[if spelling.rng.bool() { 0 } else { spelling.rng.usize(..forms.len()) }];
            }
        }
        spelling
    }

    fn merged_forms(&self, network: &Network, switch: Port) -> Vec<Form> {
        let is_ground = |node: usize| matches!(self.junctions[node], Junction::Omitted | Junction::Pinned);
        let is_free = |node| {
            !is_ground(node)
                && !self.forms.iter().any(|form| matches!(*form, Form::Node(used) | Form::Series(used) if used == node))
        };
        let mut forms = Vec::new();
        for (node, far) in [(switch.plus, switch.minus), (switch.minus, switch.plus)] {
            let at_node: Vec<_> = network.ports().filter(|(_, port)| port.touches(node)).collect();
            let others: Vec<_> = at_node.iter().filter(|(law, _)| !matches!(law, Law::Switch(_))).collect();
            if let [(_, other)] = others[..]
                && at_node.len() == 2
                && is_free(node)
                && !other.touches(far)
                && !self.forms.iter().any(|form| matches!(*form, Form::Series(used) if other.touches(used)))
            {
                forms.push(Form::Series(node));
            }
            if is_ground(far) && is_free(node) && !others.is_empty() {
                forms.push(Form::Node(node));
            }
        }
        forms
    }
}

pub fn text(network: &Network) -> String {
    let Spelling { junctions, forms, mut rng } = Spelling::of(network);
    let plain = network.spelling == 0;
    let switch_as = |form| forms.iter().position(|&other| other == form);
    let node_name = |node| switch_as(Form::Node(node)).map_or(format!("n{node}"), |index| format!("x{index}"));
    let mut lines = Vec::new();
    for (node, &junction) in junctions.iter().enumerate() {
        let is_replaced = switch_as(Form::Node(node)).or(switch_as(Form::Series(node))).is_some();
        if junction != Junction::Omitted && !is_replaced && network.ports().any(|(_, port)| port.touches(node)) {
            lines.push(format!("0:n{node}"));
            if junction == Junction::Pinned {
                lines.push(format!("Se:ground{node}(0) -> n{node}"));
            }
        }
    }
    for (index, (part, &form)) in network.parts.iter().zip(&forms).enumerate() {
        let name = format!("x{index}");
        lines.push(declaration(part.law, &name, form, network));
        if matches!(form, Form::Node(_) | Form::Series(_)) {
            continue;
        }
        for (mut port, suffix) in part.ports.iter().copied().zip(["a", "b"]) {
            let mut controlled = (form == Form::Link).then(|| name.clone());
            for end in [&mut port.plus, &mut port.minus] {
                if let Some(switch) = switch_as(Form::Series(*end)) {
                    let Port { plus, minus, .. } = network.parts[switch].ports[0];
                    *end = if plus == *end { minus } else { plus };
                    controlled = Some(format!("x{switch}"));
                }
            }
            let is_grounded = junctions[port.minus] == Junction::Omitted && junctions[port.plus] == Junction::Plain;
            if is_grounded && controlled.is_none() && (plain || rng.bool()) {
                lines.push(bond(&node_name(port.plus), &name, port.outward));
                continue;
            }
            let branch = controlled.clone().unwrap_or(format!("j{index}{suffix}"));
            if form != Form::Link {
                lines.push(bond(&controlled.unwrap_or(format!("1:{branch}")), &name, port.outward));
            }
            for (node, is_minus) in [(port.plus, false), (port.minus, true)] {
                if junctions[node] != Junction::Omitted {
                    let reversed = port.outward ^ is_minus ^ (junctions[node] == Junction::Reversed);
                    lines.push(bond(&node_name(node), &branch, reversed));
                }
            }
        }
    }
    lines.extend(network.is_padded.then(|| PADDING.to_owned()));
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

fn declaration(law: Law, name: &str, form: Form, network: &Network) -> String {
    let Scales { time, voltage, current } = network.scales;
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
        Law::Diode => format!("Diode:{name}"),
        Law::Switch(schedule) => {
            let starts_on = schedule.starts_closed ^ form.is_inverted();
            let kind = match form {
                Form::OnePort => "Switch",
                Form::Link | Form::Series(_) => "1",
                Form::Stub | Form::Node(_) => "0",
            };
            let [on, off] = [starts_on, !starts_on].map(|at_first| condition(schedule, at_first, time));
            let has_memory = network.spelling % 4 == 1;
            if has_memory {
                format!("{kind}:{name}(on_when = {on}, off_when = {off})")
            } else {
                format!("{kind}:{name}(on = {on})")
            }
        }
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

/// A condition that changes at each turn of the schedule.
fn condition(schedule: Schedule, at_first: bool, time_unit: f64) -> String {
    let time = |tick| number(f64::from(tick) * Schedule::TICK * time_unit);
    if let Some((period, width)) =
        Schedule::PULSES.into_iter().find(|&pulses| Schedule::turns_of_pulses(pulses) == schedule.turns)
    {
        return format!("pulse({}, {width} / {period}) {} 0.5", time(period), if at_first { '>' } else { '<' });
    }
    let turns: Vec<String> = schedule.turning().map(time).collect();
    let (first, rest) = turns.split_at(usize::from(at_first).min(turns.len()));
    let spans = rest.chunks(2).map(|span| match span {
        [from, to] => format!("time >= {from} and time < {to}"),
        _ => format!("time > {}", span[0]),
    });
    let spans: Vec<String> = first.iter().map(|to| format!("time < {to}")).chain(spans).collect();
    if spans.is_empty() { at_first.to_string() } else { spans.join(" or ") }
}

/// Without the rounding errors of scaling.
fn number(value: f64) -> String {
    format!("{:?}", format!("{value:.12e}").parse::<f64>().unwrap())
}
