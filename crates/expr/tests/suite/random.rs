//! Seeded random graphs, compared bit for bit.

use fastrand::Rng;
use halfarrow_expr::{Binary, Evaluator, ExprId, Graph, HeldId, Layout, ParamId, TableId, Unary};

use crate::check::{BINARY, Case, EVALUATORS, SPECIAL, Tolerance, UNARY, vars};

/// Whether to use the two operations that batches round differently.
#[derive(Clone, Copy, PartialEq)]
enum Rounding {
    Any,
    SameInBatches,
}

/// Adds an operation on members of `pool`, mostly recent ones.
fn grow(graph: &mut Graph, pool: &mut Vec<ExprId>, rng: &mut Rng, rounding: Rounding) {
    let [a, mut b, c] = [(); 3].map(|()| {
        let reach = if rng.bool() { 3 } else { pool.len() };
        pool[pool.len() - 1 - rng.usize(..reach)]
    });
    let node = match rng.u32(..20) {
        0 => graph.select(a, b, c),
        1 => graph.lookup(TableId(rng.u32(..3)), rng.u8(..3), a),
        2..5 => match UNARY[rng.usize(..UNARY.len())] {
            Unary::Exp if rounding == Rounding::SameInBatches => graph.neg(a),
            op => graph.unary(op, a),
        },
        kind => {
            let op = BINARY[rng.usize(..if kind < 9 { BINARY.len() } else { 3 })];
            match (op, graph.constant(b)) {
                (Binary::Div, Some(_)) if rounding == Rounding::SameInBatches => b = graph.number(-4.0),
                // Whole powers become products on the tape.
                (Binary::Pow, Some(_)) => b = graph.number(1.25),
                _ => {}
            }
            graph.binary(op, a, b)
        }
    };
    pool.push(node);
}

/// `copies` cells of one random pattern, each wired to other variables and to the cell before.
fn case(seed: u64, operations: usize, copies: usize, rounding: Rounding) -> Case {
    let mut rng = Rng::with_seed(seed);
    let mut graph = Graph::default();
    let stride = rng.usize(1..=3);
    let x = vars(&mut graph, stride * copies + 3);
    let (shuffled, chained, uniform) = (rng.bool(), rng.u8(..4) == 0, rng.bool());
    let mut segments = vec![Vec::new(); rng.usize(1..=4)];
    let mut previous = x[0];
    for copy in 0..copies {
        let neighbour = if shuffled { x[rng.usize(..x.len())] } else { x[stride * copy + 1] };
        let param = graph.param(ParamId::new(if uniform { 0 } else { copy }), 0.1 + rng.f64());
        let mut pool = vec![graph.held(HeldId(1)), ExprId::TIME, graph.number(2.5), param];
        pool.extend([if chained { previous } else { x[x.len() - 1 - copy] }, neighbour, x[stride * copy]]);
        // A few cells break the pattern.
        let mut pattern = Rng::with_seed(if rng.u8(..50) == 0 { rng.u64(..) } else { !seed });
        for _ in 0..operations {
            grow(&mut graph, &mut pool, &mut pattern, rounding);
        }
        previous = pool[pool.len() - 1];
        for roots in &mut segments {
            roots.extend((0..pattern.usize(..=2 + operations / 8)).map(|_| pool[pattern.usize(..pool.len())]));
        }
        segments[0].push(previous);
    }
    segments.reverse();
    Case { graph, layout: Layout { vars: x.len(), held: 2 }, segments }
}

#[track_caller]
fn check(seeds: std::ops::Range<u64>, operations: usize, copies: usize, rounding: Rounding, evaluators: &[Evaluator]) {
    for seed in seeds {
        let case = case(seed, 1 + operations * (1 + seed as usize % 4) / 4, copies, rounding);
        let mut rng = Rng::with_seed(seed);
        let points = case.points(12, || match rng.u8(..20) {
            0 => SPECIAL[rng.usize(..SPECIAL.len())],
            _ => 2.5 * rng.f64() - 1.0,
        });
        case.check(evaluators, &points, Tolerance::Exact, &format!("seed {seed}"));
    }
}

#[test]
fn machine_code_gives_the_bits_of_the_interpreter() {
    check(0..200, 60, 1, Rounding::Any, &[Evaluator::Interpreter, Evaluator::Native]);
}

#[test]
fn small_graphs_agree() {
    check(200..400, 40, 1, Rounding::SameInBatches, &EVALUATORS);
}

#[test]
fn large_graphs_without_a_pattern_agree() {
    check(400..412, 6000, 1, Rounding::SameInBatches, &EVALUATORS);
}

#[test]
fn repeated_cells_agree() {
    check(500..520, 24, 100, Rounding::SameInBatches, &EVALUATORS);
    check(520..640, 24, 700, Rounding::SameInBatches, &[Evaluator::Batched]);
}

#[test]
fn more_shapes_than_the_planner_numbers_agree() {
    let mut rng = Rng::with_seed(7);
    let mut graph = Graph::default();
    let x = vars(&mut graph, 5000);
    let roots = (0..20_000).map(|_| {
        (0..12).fold(x[rng.usize(..x.len())], |tree, _| {
            let op = [Binary::Add, Binary::Sub, Binary::Mul, Binary::Div, Binary::Min, Binary::Max][rng.usize(..6)];
            graph.binary(op, tree, x[rng.usize(..x.len())])
        })
    });
    let segments = vec![roots.collect()];
    let case = Case::new(graph, x.len(), segments);
    case.check(&[Evaluator::Batched], &case.points(1, || rng.f64() - 0.3), Tolerance::Exact, "many shapes");
}
