use std::collections::BTreeSet;

use halfarrow_diagram::chart::{Sequence, sequences};
use halfarrow_diagram::{Picture, Point, Rect, Shape};
use halfarrow_model::flatten_text;

use crate::{assert_legible, segments, texts};

fn all_sequences(model: &str) -> Vec<Sequence> {
    let flat = flatten_text(model).unwrap_or_else(|errors| panic!("{errors:?} in\n{model}"));
    sequences(&flat, &flat.charts.charts.iter().map(|chart| chart.name).collect::<Vec<_>>())
}

/// Transition `k` has the condition `x > k`.
fn random_chart(random: &mut fastrand::Rng, steps: usize) -> String {
    let mut lines = vec!["input x; discrete n\ngrafcet g { initial step s0".to_owned()];
    for k in 1..steps {
        let extras = ["", "", "(2)", " { on entry { n := n + 1 }; on exit { n := 0 } }"];
        lines.push(format!("step s{k}{}", extras[random.usize(..4)]));
    }
    for k in 1..steps + random.usize(..steps) {
        let (from, to) = if k < steps {
            (random.usize(k.saturating_sub(3)..k), k)
        } else {
            (random.usize(..steps), random.usize(..steps))
        };
        let [from, to] = [from, to].map(|first| match random.usize(..4 * steps) {
            second if second < steps && second != first => format!("s{first}, s{second}"),
            _ => format!("s{first}"),
        });
        lines.push(format!("{from} -> {to} when x > {k}"));
    }
    lines.join("\n") + "\n}"
}

/// Reads a drawing as a person would: lines are joined where one ends on another, and not where they cross.
fn steps_reached(picture: &Picture, start: Point, is_upwards: bool) -> BTreeSet<String> {
    let is_on = |at: Point, [a, b]: [Point; 2]| Rect::spanning(a, b).grown(0.6).overlaps(Rect::spanning(at, at));
    let meet = |a: [Point; 2], b: [Point; 2]| a.iter().any(|&end| is_on(end, b)) || b.iter().any(|&end| is_on(end, a));
    let is_bar = |shape: &Shape| matches!(shape, Shape::Line(_, pen) if pen.width > 2.0);
    let bars: Vec<_> = picture.shapes.iter().filter(|shape| is_bar(shape)).map(|bar| bar.bounds().centre()).collect();
    // A stem is cut at its transition, and the two lines of a fork or a join count as one.
    let mut open = vec![[start + Point { x: 0.0, y: if is_upwards { -2.0 } else { 2.0 } }; 2]];
    let mut rest = Vec::new();
    for [a, b] in segments(picture).into_iter().filter(|[a, b]| !bars.contains(&((*a + *b) * 0.5)) || a.x == b.x) {
        match bars.iter().find(|&&bar| is_on(bar, [a, b])) {
            Some(&bar) => rest.extend([a, b].map(|end| [end, bar + (end - bar).unit() * 2.0])),
            None => rest.push([a, b]),
        }
    }
    let are_double =
        |[a, b]: [Point; 2], [c, d]: [Point; 2]| a.x == c.x && b.x == d.x && a.x != b.x && (a.y - c.y).abs() < 4.0;
    // Only the transition's own double lines are passed.
    let all = rest.clone();
    let stem = *all.iter().find(|&&line| meet(open[0], line)).unwrap();
    rest.retain(|&line| {
        all.iter().all(|&twin| twin == line || !are_double(line, twin) || meet(stem, line) || meet(stem, twin))
    });
    let mut ends = Vec::new();
    while let Some(line) = open.pop() {
        open.extend(rest.extract_if(.., |other| meet(line, *other) || are_double(line, *other)));
        ends.extend(line);
    }
    let edge = |rect: &Rect| rect.centre() + Point { x: 0.0, y: if is_upwards { 18.0 } else { -18.0 } };
    let is_reached = |(text, rect): &(String, Rect)| {
        text.starts_with('s') && ends.iter().any(|&end| (end - edge(rect)).length() < 1.2)
    };
    texts(picture).into_iter().filter(is_reached).map(|(text, _)| text).collect()
}

#[test]
fn the_lines_of_random_charts_link_what_the_transitions_link() {
    let mut random = fastrand::Rng::with_seed(7);
    for steps in (2..11).cycle().take(90) {
        let model = random_chart(&mut random, steps);
        let [sequence] = &all_sequences(&model)[..] else { panic!("{model}") };
        let [picture] = &sequence.pictures().unwrap()[..] else { panic!("{model}") };
        assert_legible(picture, &model);
        for transition in &sequence.transitions {
            let (_, condition) = texts(picture).into_iter().find(|(text, _)| *text == transition.condition).unwrap();
            let bar = Point { x: condition.min.x - 16.0, y: condition.centre().y };
            for (steps, is_upwards) in [(&transition.from, true), (&transition.to, false)] {
                let names: BTreeSet<_> = steps.iter().map(|&step| sequence.steps[step].name.clone()).collect();
                assert_eq!(steps_reached(picture, bar, is_upwards), names, "{} in\n{model}", transition.condition);
            }
        }
    }
}

#[test]
fn macro_steps_and_enclosed_charts_are_drawn_apart() {
    let sequences = all_sequences(
        "grafcet g { initial step idle(min_time = 2 [min]); step a, b
           macro batch { entry step fill; exit step soak { grafcet lamp { initial step lit } }; fill -> soak }
           idle -> batch; batch -> a, b; a or b -> idle when time > 1 }",
    );
    let [chart, expansion, lamp] = &sequences[..] else { panic!("{sequences:?}") };
    assert_eq!(
        [&chart.title, &expansion.title, &lamp.title],
        ["grafcet g", "macro g.batch", "grafcet g.lamp, in step soak"]
    );
    let links: Vec<_> = chart.transitions.iter().map(|it| (&it.from[..], &it.to[..], it.condition.as_str())).collect();
    assert_eq!(links, [(&[0][..], &[3][..], ""), (&[3], &[1, 2], ""), (&[1, 2], &[0], "a or b when time > 1")]);
    assert!(chart.steps[0].is_initial && chart.steps[3].is_macro && lamp.steps[0].is_activated);
    assert!(expansion.steps[0].is_entry && expansion.steps[1].is_exit && expansion.steps[1].is_enclosing);
    assert_eq!(chart.steps[0].notes, ["min_time = 2 [min]"]);
}

#[test]
fn a_long_sequence_is_cut_into_parts_that_refer_to_each_other() {
    let steps: String = (1..24).map(|k| format!("step s{k}; s{} -> s{k}\n", k - 1)).collect();
    let model = format!("grafcet g {{ initial step s0\n{steps} s23 -> s0 }}");
    let parts = all_sequences(&model)[0].pictures().unwrap();
    assert_eq!(parts.len(), 3);
    for (part, expected) in parts.iter().zip([["from s23", "to s8"], ["from s7", "to s16"], ["from s15", "to s0"]]) {
        assert_legible(part, &model);
        assert!(expected.iter().all(|words| texts(part).iter().any(|(text, _)| text == words)), "{expected:?}");
    }
}
