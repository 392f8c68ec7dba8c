//! Derivatives against finite differences and closed forms.

use fastrand::Rng;
use halfarrow_expr::{Binary, ExprId, Gradients, Graph, HeldId, Leaf, Memo, Scaled, Slope, TableId, Unary};

use crate::check::{BINARY, Sines, UNARY, vars};

/// The point holds the variables, then the time. Every held value is 1.5.
fn value(graph: &Graph, root: ExprId, point: &[f64]) -> f64 {
    graph.evaluate(root, &mut Memo::default(), &Sines, |leaf| column(leaf, point).map_or(1.5, |k| point[k as usize]))
}

fn column(leaf: Leaf, point: &[f64]) -> Option<u32> {
    match leaf {
        Leaf::Var(var) => Some(var.0),
        Leaf::Time => Some(point.len() as u32 - 1),
        _ => None,
    }
}

/// Central differences of the fourth order.
fn difference(graph: &Graph, root: ExprId, point: &[f64], k: usize) -> f64 {
    const STEP: f64 = 1e-4;
    let at = |steps: f64| {
        let mut moved = point.to_vec();
        moved[k] += steps * STEP;
        value(graph, root, &moved)
    };
    (8.0 * (at(1.0) - at(-1.0)) - (at(2.0) - at(-2.0))) / (12.0 * STEP)
}

fn partial(graph: &mut Graph, root: ExprId, point: &[f64], k: usize) -> ExprId {
    let rate = |_: &mut Graph, leaf| if column(leaf, point) == Some(k as u32) { ExprId::ONE } else { ExprId::ZERO };
    graph.derivative(root, &mut Memo::default(), rate)
}

trait Evaluated: Slope {
    fn at(self, graph: &Graph, point: &[f64]) -> f64;
}

impl Evaluated for ExprId {
    fn at(self, graph: &Graph, point: &[f64]) -> f64 {
        value(graph, self, point)
    }
}

impl Evaluated for Scaled {
    fn at(self, graph: &Graph, point: &[f64]) -> f64 {
        self.offset + self.scale * value(graph, self.expr, point)
    }
}

/// The dense gradient, with the links multiplied out, and the number of links.
fn gradient<S: Evaluated>(graph: &mut Graph, root: ExprId, point: &[f64], widest: usize) -> (Vec<f64>, usize) {
    let mut gradients = Gradients::<S>::new(point.len() as u32, widest);
    let last = gradients.of(graph, root, ExprId::ZERO, |leaf| column(leaf, point)).to_vec();
    assert!(last.len() <= widest);
    let unit = |k| (0..point.len()).map(|j| f64::from(j == k)).collect();
    let mut dense: Vec<Vec<f64>> = (0..point.len()).map(unit).collect();
    for row in gradients.links().chain([&last[..]]) {
        assert!(row.is_sorted_by(|a, b| a.0 < b.0));
        let mut sum = vec![0.0; point.len()];
        for &(column, entry) in row {
            let entry = entry.at(graph, point);
            sum.iter_mut().zip(&dense[column as usize]).for_each(|(sum, part)| *sum += entry * part);
        }
        dense.push(sum);
    }
    (dense.pop().unwrap(), gradients.links().len())
}

#[track_caller]
fn check(graph: &mut Graph, root: ExprId, point: &[f64], context: &str) {
    let gradients = [1, 3, usize::MAX]
        .map(|widest| {
            [gradient::<ExprId>(graph, root, point, widest).0, gradient::<Scaled>(graph, root, point, widest).0]
        })
        .concat();
    for k in 0..point.len() {
        let expected = difference(graph, root, point, k);
        let symbolic = partial(graph, root, point, k);
        for actual in gradients.iter().map(|gradient| gradient[k]).chain([value(graph, symbolic, point)]) {
            // Rounding in the differences is about 1e-12 of the function's value.
            let bound = 1e-8 * (1.0 + expected.abs());
            assert!((actual - expected).abs() < bound, "{context}, column {k}: {actual}, not {expected}");
        }
    }
}

#[test]
fn every_operation_has_the_right_first_and_second_derivative() {
    let mut graph = Graph::default();
    let x = vars(&mut graph, 2);
    let held = graph.held(HeldId(0));
    let (a, b) = (graph.mul(x[0], ExprId::TIME), graph.div(x[1], held));
    let mut roots = UNARY.map(|op| graph.unary(op, a)).to_vec();
    roots.extend(BINARY.iter().flat_map(|&op| [graph.binary(op, a, b), graph.binary(op, a, x[0])]));
    let condition = graph.binary(Binary::Less, a, b);
    roots.extend([graph.select(condition, a, b), graph.lookup(TableId(2), 0, a)]);
    for root in roots {
        for point in [[0.4, 1.3, 0.9], [0.7, 0.2, 1.1], [-0.6, -0.3, 0.8]] {
            if !value(&graph, root, &point).is_nan() {
                let context = format!("{:?} at {point:?}", graph.node(root));
                check(&mut graph, root, &point, &context);
                let slope = partial(&mut graph, root, &point, 0);
                check(&mut graph, slope, &point, &format!("the slope of {context}"));
            }
        }
    }
}

#[test]
fn random_smooth_graphs_match_finite_differences() {
    for seed in 0..100 {
        let mut rng = Rng::with_seed(seed);
        let mut graph = Graph::default();
        let mut pool = vars(&mut graph, 6);
        pool.extend([ExprId::TIME, graph.number(0.7)]);
        for _ in 0..25 {
            let (a, b) = (pool[pool.len() - 1 - rng.usize(..2)], pool[rng.usize(..pool.len())]);
            let combined = graph.binary(BINARY[rng.usize(..3)], a, b);
            let bounded = [Unary::Sin, Unary::Cos, Unary::Tanh, Unary::Atan, Unary::Neg][rng.usize(..5)];
            pool.push(graph.unary(bounded, combined));
        }
        let point: Vec<f64> = (0..7).map(|_| 2.0 * rng.f64() - 1.0).collect();
        check(&mut graph, pool[pool.len() - 1], &point, &format!("seed {seed}"));
    }
}

#[test]
fn a_long_product_is_cut_into_links() {
    let mut graph = Graph::default();
    let product = vars(&mut graph, 200).into_iter().fold(ExprId::TIME, |product, x| graph.mul(product, x));
    let point: Vec<f64> = (0..=200).map(|k| 1.0 + f64::from(k).sin() / 4.0).collect();
    let (gradient, links) = gradient::<Scaled>(&mut graph, product, &point, 8);
    // Each link takes in the one before and eight more factors.
    assert_eq!(links, 25);
    let total: f64 = point.iter().product();
    for (actual, x) in gradient.iter().zip(&point) {
        assert!((actual * x / total - 1.0).abs() < 1e-13);
    }
}

#[test]
fn powers_of_zero_have_finite_slopes() {
    let mut graph = Graph::default();
    let x = vars(&mut graph, 2);
    let power = graph.binary(Binary::Pow, x[0], x[1]);
    assert_eq!(gradient::<Scaled>(&mut graph, power, &[0.0, 2.0, 0.0], 8).0, [0.0; 3]);
    assert_eq!(gradient::<Scaled>(&mut graph, power, &[0.0, 1.0, 0.0], 8).0, [1.0, 0.0, 0.0]);
}

#[test]
fn a_branch_not_taken_does_not_spoil_the_slope() {
    let mut graph = Graph::default();
    let x = vars(&mut graph, 1)[0];
    let (positive, root) = (graph.binary(Binary::Less, ExprId::ZERO, x), graph.unary(Unary::Sqrt, x));
    let guarded = graph.select(positive, root, x);
    assert_eq!(gradient::<Scaled>(&mut graph, guarded, &[-4.0, 0.0], 8).0, [1.0, 0.0]);
    assert_eq!(gradient::<Scaled>(&mut graph, guarded, &[4.0, 0.0], 8).0, [0.25, 0.0]);
}
