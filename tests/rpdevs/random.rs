//! On random graphs, `rpdevs` either agrees with `auto` or refuses.

use fastrand::Rng;

use crate::{disagreement, parse, rpdevs, until};

/// A tree of junctions with a few more bonds, and the variables of its elements.
pub fn graph(random: &mut Rng, is_plain: bool) -> (String, Vec<String>) {
    let (mut text, mut variables) = (String::new(), Vec::new());
    let number = |random: &mut Rng| f64::from(random.u8(5..30)) / 10.0;
    let condition = |random: &mut Rng| format!("time {} {}", ["<", ">"][random.usize(..2)], number(random) + 0.013);
    let junctions = random.usize(1..6);
    for k in 0..junctions {
        let control =
            if !is_plain && random.u8(..12) == 0 { format!("(on = {})", condition(random)) } else { String::new() };
        text += &format!("{}:j{k}{control}\n", random.u8(..2));
    }
    let extra = usize::from(junctions > 2 && random.u8(..3) == 0);
    for k in 1..junctions + extra {
        let mut ends = [k % junctions, if k < junctions { random.usize(..k) } else { junctions - 1 }];
        random.shuffle(&mut ends);
        let modulus = number(random) * [1.0, -1.0][random.usize(..2)];
        let modulus = if !is_plain && random.u8(..4) == 0 {
            format!("{modulus} * (1.5 + sin(time))")
        } else {
            modulus.to_string()
        };
        let between = ["", "", "TF", "GY"][random.usize(..4)];
        let between = if between.is_empty() { String::new() } else { format!("{between}:t{k}({modulus}) -> ") };
        text += &format!("j{} -> {between}j{}\n", ends[0], ends[1]);
    }
    for k in 0..2 * junctions + random.usize(..3) {
        let (junction, a, b) = (k % junctions, number(random), number(random));
        let element = match if k == 0 { 0 } else { random.usize(..if is_plain { 10 } else { 16 }) } {
            0 => {
                let waves = [
                    format!("{a}"),
                    format!("{a} * cos({b} * time) - 1"),
                    format!("{a} * step({b} + 0.013)"),
                    format!("{a} * pulse({b} + 0.013, 0.4)"),
                ];
                let source = format!("{}:x{k}({})", ["Se", "Sf"][random.usize(..2)], waves[random.usize(..4)]);
                text += &if random.bool() {
                    format!("{source} -> j{junction}\n")
                } else {
                    format!("j{junction} -> {source}\n")
                };
                None
            }
            1 => Some(format!("C:x{k}({a})")),
            2 => Some(format!("I:x{k}({a})")),
            3 => Some(format!("C:x{k}({a}, e0 = {b})")),
            4 => Some(format!("I:x{k}({a}, p0 = {b})")),
            5..10 => Some(format!("R:x{k}({a})")),
            10 => Some(format!("R:x{k}({a} * (1.2 + sin({b} * time)))")),
            11 => Some(format!("R:x{k} {{ e = {a} * f + f^3 }}")),
            12 => Some(format!("C:x{k}(q0 = 0.5) {{ e = {a} * q + q^3 }}")),
            13 => Some(format!("I:x{k}({a} + sin(time)^2)")),
            14 => Some(format!("Switch:x{k}({})", condition(random))),
            _ => Some(format!("Diode:x{k}")),
        };
        // How ideal switches share an effort or a flow among themselves is only a convention.
        if !element.as_ref().is_some_and(|it| it.starts_with("Switch") || it.starts_with("Diode")) {
            variables.extend(["e", "f"].map(|letter| format!("x{k}.{letter}")));
        }
        text += &element.map(|element| format!("j{junction} -> {element}\n")).unwrap_or_default();
    }
    (text, variables)
}

#[test]
fn it_agrees_with_auto_or_refuses() {
    let seeds = std::env::var("HALFARROW_SEEDS").map_or(300, |seeds| seeds.parse().unwrap());
    let (mut agreed, mut faults) = ([0; 2], Vec::new());
    for seed in 0..seeds {
        let (mut random, is_plain) = (Rng::with_seed(seed), seed % 2 == 0);
        let (text, variables) = graph(&mut random, is_plain);
        let (model, options) = (parse(&text), until(3.0).variables(variables));
        let fault = match model.run(&rpdevs(options.clone(), random.u8(3..5), 1e-7)) {
            Err(error) => (!error.to_string().contains("qss")).then(|| error.to_string()),
            Ok(found) => {
                agreed[usize::from(is_plain)] += 1;
                model
                    .run(&options.rtol(1e-9))
                    .map_or_else(|error| Some(error.to_string()), |it| disagreement(&found, &it, 1e-4))
            }
        };
        faults.extend(fault.map(|fault| format!("seed {seed}: {fault}\n{text}")));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(agreed.iter().all(|&count| count > seeds / 8), "only {agreed:?} ran");
}
