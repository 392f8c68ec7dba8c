//! Random sound models, written with comments, semicolons, line breaks and odd spacing.

use fastrand::Rng;

/// Builds a text in which `~` marks where a line may break, and a space where the spacing is free.
struct Builder<'a> {
    rng: &'a mut Rng,
    statements: Vec<String>,
    /// Nodes that have not been written yet, with their declarations.
    undeclared: Vec<(String, String)>,
    elements: usize,
}

/// The text, and the `model` that holds its graph, if any.
pub fn model(rng: &mut Rng) -> (String, Option<&'static str>) {
    let mut builder = Builder { rng, statements: Vec::new(), undeclared: Vec::new(), elements: 0 };
    builder.graph();
    builder.extras();
    let Builder { rng, mut statements, .. } = builder;
    if rng.bool() {
        rng.shuffle(&mut statements);
    }
    let library = "model Link { param g = 1 ; input w = 0 ; port in a ; port out b\n a -> 1:i -> R:r(g + w^2) , b }";
    let body = statements.join("\n");
    let (text, scope) = match rng.u8(..3) {
        0 => (format!("{library}\nmodel Main {{\n{body}\n}}"), Some("Main")),
        1 => (
            format!("{library}\nmodel Main {{\n{body}\n}}\nMain:main(3)\noutput top = main.j0.e + main.k"),
            Some("Main"),
        ),
        _ => (format!("{library}\n{body}"), None),
    };
    (scatter(rng, &text), scope)
}

impl Builder<'_> {
    fn pick(&mut self, choices: &[&str]) -> String {
        choices[self.rng.usize(..choices.len())].to_owned()
    }

    fn value(&mut self) -> String {
        self.pick(&["2", "k", "k * ~μ", "1 + x^2", "u", "2 + j0.f", "lag.y", "lag.tau", "1 + cycle.fill", "n + 1"])
    }

    /// Declares a node at one of its uses.
    fn mention(&mut self, name: &str) -> String {
        match self.undeclared.iter().position(|(other, _)| other == name) {
            Some(index) if self.rng.u8(..4) > 0 => self.undeclared.remove(index).1,
            _ => name.to_owned(),
        }
    }

    fn element(&mut self) -> String {
        self.elements += 1;
        let (name, value) = (format!("e_{}", self.elements), self.value());
        let declaration = match self.rng.u8(..5) {
            0 => format!("C:{name}( ~{value} , ~q0 = k )"),
            1 => format!("I:{name}({value}) \"# 𝑥; j0\""),
            2 => format!("R:{name} {{ e = f * ({value}) }}"),
            3 => format!("Se:{name}(value = {value})"),
            _ => format!("R:{name}({value})"),
        };
        self.undeclared.push((name.clone(), declaration));
        name
    }

    fn chain(&mut self, lists: &[Vec<String>]) {
        let list = |list: &Vec<String>| list.iter().map(|name| self.mention(name)).collect::<Vec<_>>().join(" , ~");
        let text = lists.iter().map(list).collect::<Vec<_>>().join(" -> ~");
        self.statements.push(text);
    }

    fn graph(&mut self) {
        let junctions: Vec<_> = (0..self.rng.usize(4..7)).map(|index| format!("j{index}")).collect();
        for name in &junctions {
            let declaration = self.pick(&["0:@", "1:@", "1:@(on = cycle.fill)"]).replace('@', name);
            self.undeclared.push((name.clone(), declaration));
        }
        let value = self.value();
        self.undeclared.push(("link".into(), format!("Link:link(k , w = {value})")));
        let lists = |lists: &[&[&str]]| Vec::from_iter(lists.iter().map(|it| it.iter().map(|&it| it.into()).collect()));
        self.chain(&lists(&[&["j0"], &["j1", "j2"], &["j3"]]));
        if self.rng.bool() {
            self.chain(&lists(&[&["j3"], &["link"], &["j0"]]));
        } else {
            self.chain(&lists(&[&["j3"], &["link.a"]]));
            self.chain(&lists(&[&["link.b", "j2"], &["j1"]]));
        }
        for (index, junction) in junctions.iter().enumerate() {
            let mut lists = vec![vec![junction.clone()], (0..self.rng.usize(1..4)).map(|_| self.element()).collect()];
            if index > 3 {
                lists.insert(0, vec![junctions[self.rng.usize(..index)].clone()]);
            }
            self.chain(&lists);
        }
        while !self.undeclared.is_empty() {
            let count = self.rng.usize(1..=self.undeclared.len().min(3));
            let list: Vec<_> = self.undeclared.drain(..count).map(|(_, declaration)| declaration).collect();
            self.statements.push(list.join(" , ~"));
        }
    }

    fn extras(&mut self) {
        let chart = "grafcet cycle {\ninitial step fill , wait(k)\nstep drain { on entry { n := n + 1 } }\n\
            fill , wait -> drain when e_1.e > k\ndrain -> first { fill , wait when x > 1\ndrain }\n}";
        let always = ["param k = 2 , ~μ = 3", "input u = 1 + time", "var x , z = e_2.f", "discrete n", chart];
        self.statements.splice(..0, always.map(String::from));
        self.statements.extend(["der(x) = ~z - x", "Lag:lag(tau = k)", "lag.u = e_1.f + u"].map(String::from));
        for statement in [
            "output y = e_3.e * x",
            "initial x = k",
            "assert e_2.f < 9 or x > 0 , \"e_2\"",
            "when x > 5 { x := 0 }",
            "for i in 1..2 { Se:s[i](e_1.e) -> R:load[i](k) }",
            "if k > 1 { j2 -> R:extra(1) }",
            "experiment { stop = 1\nplot e_1.e , ~x }",
            "layout { j0 at (1, 2)\ne_1 at (-3, 4)\ncycle.fill at (0, 0)\nj1 is blue }",
        ] {
            self.statements.extend((self.rng.u8(..3) > 0).then(|| statement.to_owned()));
        }
    }
}

fn scatter(rng: &mut Rng, text: &str) -> String {
    let (mut scattered, mut in_string, mess) = (String::new(), false, rng.u8(..4));
    let characters: Vec<_> = text.chars().chain(rng.bool().then_some('\n')).collect();
    for (index, &character) in characters.iter().enumerate() {
        in_string ^= character == '"';
        let is_odd = !in_string && rng.u8(..6) < mess;
        let is_needed = || characters[index - 1].is_alphanumeric() && characters[index + 1].is_alphanumeric();
        let options: &[&str] = match character {
            '~' if is_odd => &["", "", "\n", "\n\t", "#\n    "],
            '~' => &[""],
            ' ' if is_odd && is_needed() => &["  ", "\t", "\u{a0}"],
            ' ' if is_odd => &["", "  ", "\t"],
            '\n' if is_odd => &[";", " ; ", ";\n", "\n\n", "\n\n\n   ", " #\n", "; #\n", "\n#\n", "\n\n  #\n\n", " \n"],
            _ => {
                scattered.push(character);
                continue;
            }
        };
        scattered += &options[rng.usize(..options.len())].replace('#', &format!("# j0 -> k «{index}»"));
    }
    scattered
}
