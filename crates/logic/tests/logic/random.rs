//! Writes small random models that use every construct of the logic.

use fastrand::Rng;

/// The values of the inputs `x` and `b`, one in each range that the conditions tell apart.
pub const INPUTS: [[f64; 2]; 8] =
    [[0.0, 0.0], [1.0, 0.0], [1.5, 0.0], [3.0, 0.0], [0.0, 1.0], [1.0, 1.0], [1.5, 1.0], [3.0, 1.0]];
/// No timer is compared with more.
pub const LONGEST: f64 = 2.0;
/// Marks the postcondition, which a model can do without.
pub const ENSURE: &str = "ensure";

struct Writer {
    rng: Rng,
    steps: Vec<String>,
    is_timed: bool,
    has_junction: bool,
}

impl Writer {
    fn pick(&mut self, options: &[&str]) -> String {
        options[self.rng.usize(..options.len())].into()
    }

    fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }

    fn step(&mut self) -> String {
        self.steps[self.rng.usize(..self.steps.len())].clone()
    }

    fn atom(&mut self) -> String {
        match self.rng.u8(..12) {
            0..=5 => self.pick(&[
                "x > 1",
                "x >= 1",
                "x < 1",
                "x > 2",
                "2 * x <= 4",
                "b > 0",
                "b <= 0",
                "x > n + 1 and n < 2",
            ]),
            6..=7 => self.pick(&["flag", "not flag", "n == 0", "n > 1", "n < 2", "high"]),
            8 if self.has_junction => "j.on".into(),
            9 | 10 if self.is_timed => format!("{}.time {}", self.step(), self.pick(&[">= 1", "> 2", "< 1"])),
            _ => self.pick(&["", "not "]) + &self.step(),
        }
    }

    fn formula(&mut self) -> String {
        if self.chance(60) {
            self.atom()
        } else {
            format!("({}) {} ({})", self.atom(), self.pick(&["and", "and", "or"]), self.atom())
        }
    }

    fn trigger(&mut self) -> String {
        if self.chance(15) { self.pick(&["g.s", "g.s or b > 0", "g.s and flag"]) } else { self.formula() }
    }

    fn condition(&mut self) -> String {
        match self.rng.u8(..10) {
            0..=2 => format!("{}({})", self.pick(&["rising", "falling"]), self.atom()),
            _ => self.trigger(),
        }
    }

    fn action(&mut self) -> String {
        self.pick(&["flag := true", "flag := not flag", "flag := x > 2", "n := 0", "n := if n < 2 then n + 1 else 0"])
    }

    fn declarations(&mut self, names: &[String], inside_last: &str) -> String {
        let mut text = String::new();
        for (index, name) in names.iter().enumerate() {
            let initial = if index == 0 || self.chance(10) { "initial " } else { "" };
            let min_time = if self.is_timed && self.chance(40) { self.pick(&["(1)", "(2)"]) } else { String::new() };
            text += &format!("{initial}step {name}{min_time} {{\n");
            for moment in ["entry", "exit"] {
                if self.chance(15) {
                    text += &format!("on {moment} {{ {} }}\n", self.action());
                }
            }
            text += if index + 1 == names.len() { inside_last } else { "" };
            text += "}\n";
        }
        text
    }

    fn transitions(&mut self, names: &[String], signal: &str) -> String {
        let (count, mut text) = (names.len(), String::new());
        for index in 0..count + self.rng.usize(..2) {
            let [from, to] =
                [index % count, if self.chance(80) { (index + 1) % count } else { self.rng.usize(..count) }];
            let [partner, other] = [from, to].map(|step| &names[(step + self.rng.usize(1..count)) % count]);
            let (from, to, condition) = (&names[from], &names[to], self.condition());
            let emit = if self.chance(25) { signal } else { "" };
            text += &match self.rng.u8(..16) {
                0 => format!("{from}, {partner} -> {to} when {condition}{emit}\n"),
                1 => format!("{from} or {partner} -> {to} when {condition}{emit}\n"),
                2 | 3 => format!("{from} -> {to}, {other} when {condition}{emit}\n"),
                4 | 5 => {
                    let (kind, second) = (self.pick(&["first", "each"]), self.condition());
                    format!("{from} -> {kind} {{ {to} when {condition}{emit}; {other} when {second} }}\n")
                }
                _ => format!("{from} -> {to} when {condition}{emit}\n"),
            };
        }
        text
    }
}

pub fn model(seed: u64, is_timed: bool) -> String {
    let mut rng = Rng::with_seed(seed);
    let names = |letter: char, count: usize| Vec::from_iter((0..count).map(|k| format!("{letter}{k}")));
    let outer = names('s', rng.usize(2..5));
    let (inner, beside) =
        (names('i', 2 * usize::from(rng.u8(..3) == 0)), names('p', 2 * usize::from(rng.u8(..3) == 0)));
    let in_g = outer.iter().chain(&inner).map(|name| format!("g.{name}"));
    let steps = in_g.chain(beside.iter().map(|name| format!("h.{name}"))).collect();
    let mut writer = Writer { has_junction: rng.u8(..6) == 0, rng, steps, is_timed };
    let mut inside = format!("{ENSURE} {}\n", writer.formula());
    if !inner.is_empty() {
        inside += &format!(
            "grafcet inner {{\n{}{}}}\n",
            writer.declarations(&inner, ""),
            writer.transitions(&inner, " emit s")
        );
    }
    let mut text = "input x, b\ndiscrete flag, n\nvar high = flag and x > 1\n".to_owned();
    text += &format!(
        "grafcet g {{\nsignal s\n{}{}}}\n",
        writer.declarations(&outer, &inside),
        writer.transitions(&outer, " emit s")
    );
    if !beside.is_empty() {
        text += &format!("grafcet h {{\n{}{}}}\n", writer.declarations(&beside, ""), writer.transitions(&beside, ""));
    }
    if writer.chance(30) {
        text += &format!("when {} {{ {} }}\n", writer.trigger(), writer.action());
    }
    if writer.chance(20) {
        text += &format!("assume not ({} and {})\n", writer.step(), writer.pick(&["x > 1", "b > 0"]));
    }
    text += &format!("invariant not ({} and ({}))\n", writer.step(), writer.formula());
    // Only what a chart or a claim reads is verified.
    text += "invariant n + flag >= 0\n";
    if writer.has_junction {
        let (on, off) = (writer.trigger(), writer.trigger());
        text += &format!("Se:e(1) -> 1:j(on_when = {on}, off_when = {off}) -> R:r(1)\ninvariant j.on >= 0\n");
    }
    text
}
