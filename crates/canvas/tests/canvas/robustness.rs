//! Any text gets an answer that holds together.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;

use crate::{doc, each, examples, inspect, items, strings};

type Places = BTreeMap<String, [f64; 2]>;

/// As the editor would keep them.
fn places(text: &str) -> Places {
    let place =
        |node: &Value| (node["id"].as_str().unwrap().to_owned(), [0, 1].map(|axis| node["at"][axis].as_f64().unwrap()));
    items(&inspect(text, "")["scene"]["nodes"]).iter().map(place).collect()
}

/// Also opens one of the things that the level shows.
fn check(text: &str, open: &str, keep: &Places, random: &mut fastrand::Rng) {
    let inspection = std::panic::catch_unwind(|| halfarrow_canvas::inspect(doc(text), open, keep))
        .unwrap_or_else(|_| panic!("at `{open}`:\n{text}"));
    let scene = &inspection["scene"];
    if scene.is_null() {
        return assert!(!items(&inspection["diagnostics"]).is_empty(), "{text}");
    }
    let ids = |lists: [&str; 2]| {
        let all: Vec<Value> = lists.iter().flat_map(|list| items(&each(&scene[list], "id")).to_vec()).collect();
        let distinct: HashSet<Value> = all.iter().cloned().collect();
        assert_eq!(distinct.len(), all.len(), "{text}");
        distinct
    };
    let (nodes, links) = (ids(["nodes", "steps"]), ids(["bonds", "transitions"]));
    assert!(
        items(&scene["bonds"])
            .iter()
            .all(|it| nodes.contains(&it["from"]["node"]) && nodes.contains(&it["to"]["node"]))
    );
    for finding in items(&scene["findings"]) {
        assert!(items(&finding["nodes"]).iter().all(|id| nodes.contains(id)), "{text}");
        assert!(items(&finding["bonds"]).iter().all(|id| links.contains(id)), "{text}");
    }
    let shown: Vec<_> = items(&scene["nodes"]).iter().chain(items(&scene["steps"])).collect();
    assert!(shown.iter().all(|node| node["at"][0].is_f64() && node["at"][1].is_f64()), "{text}");
    let opens = |it: &&&Value| it["role"] == "component" || it["role"] == "chart" || it["inside"].is_string();
    let inner = random.choice(shown.iter().filter(opens).map(|it| it["path"].as_str().unwrap()).collect::<Vec<_>>());
    if let Some(inner) = inner.filter(|inner| scene["open"] == open && *inner != open && open.len() < 30) {
        check(text, inner, &Places::new(), random);
    }
}

const ROUNDS: usize = 40;

#[test]
fn examples_that_are_cut_off() {
    let mut random = fastrand::Rng::with_seed(1);
    for text in examples() {
        let keep = places(&text);
        let line_ends = text.match_indices('\n').map(|(end, _)| end);
        let anywhere = random.choose_multiple(text.char_indices().map(|(end, _)| end), ROUNDS / 2);
        for end in line_ends.chain(anywhere) {
            check(&text[..end], "", &keep, &mut random);
            let answer = halfarrow_canvas::complete(doc(&text[..end]), end + 1);
            assert!(answer["from"].as_u64().unwrap() <= end as u64);
        }
    }
}

#[test]
fn examples_that_are_mutated() {
    let odd =
        "0 1 -1 1e308 1e9 R C I TF GY Se Sf De Switch Diode PID time e f on in out step initial input param x[1] a.b";
    let (mut random, odd) = (fastrand::Rng::with_seed(2), Vec::from_iter(odd.split(' ')));
    for text in examples() {
        let keep = places(&text);
        let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
        for _ in 0..ROUNDS {
            let mut lines: Vec<String> =
                text.lines().filter(|line| !line.starts_with('#')).map(str::to_owned).collect();
            for _ in 0..random.usize(1..4) {
                let [line, other] = [(); 2].map(|()| random.usize(..lines.len()));
                let mut word = |line: &str| {
                    random
                        .choice(Vec::from_iter(line.split(|it| !is_word(it)).filter(|it| !it.is_empty())))
                        .unwrap_or("")
                        .to_owned()
                };
                let (old, new) = (word(&lines[line]), word(&lines[other]));
                lines[line] = match random.u8(..6) {
                    0 => String::new(),
                    1 => lines[other].clone(),
                    2 => lines[line].rsplit("->").collect::<Vec<_>>().join(" -> "),
                    3 => lines[line].replacen(&old, odd[random.usize(..odd.len())], 1),
                    _ => lines[line].replacen(&old, &new, 1),
                };
            }
            let mutant = lines.join("\n");
            check(&mutant, "", &keep, &mut random);
            halfarrow_canvas::complete(doc(&mutant), random.usize(..=mutant.len()));
        }
    }
}

#[test]
fn texts_without_bounds() {
    let doubling: String = (1..40).map(|k| format!("fn f{k}(x) = f{0}(x) + f{0}(x + 1)\n", k - 1)).collect();
    let texts = [
        "model M { M:a; M:b }\nM:m".to_owned(),
        "for i in 1..1e9 { for j in 1..1e9 { for k in 1..j { R:r[i, j, k](1) } } }".to_owned(),
        "0:a; 1:b; for k in 1..20000 { a -> b }".to_owned(),
        format!("fn f0(x) = sin(x)\n{doubling}var y = f39(time)"),
        "Se:u(1) -> 0:j -> R:r(1)\nlayout { u at (1e308, -1e308); j at (-1e308, 0) }".to_owned(),
        format!("var y = {}1{}", "(".repeat(5_000), ")".repeat(5_000)),
        "grafcet g { initial step a; step a; a -> a; a -> a; 1 -> a; b -> c }\ngrafcet g {}".to_owned(),
        "grafcet g { initial macro m { entry step s { grafcet m { initial step t } } } }".to_owned(),
    ];
    for text in texts {
        check(&text, "", &Places::new(), &mut fastrand::Rng::with_seed(3));
        assert!(strings(&inspect(&text, "[.9]]")["models"]).len() < 2);
    }
}
