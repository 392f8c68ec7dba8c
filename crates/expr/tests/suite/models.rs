//! The right-hand sides of large networks, written as a bond graph's equations come out.

use fastrand::Rng;
use halfarrow_expr::{Binary, ExprId, Graph, Unary};

use crate::check::{Case, vars};

fn over(graph: &mut Graph, x: ExprId, divisor: f64) -> ExprId {
    let divisor = graph.number(divisor);
    graph.div(x, divisor)
}

/// Capacitors joined by resistors, with a source at the first. `value` gives each part's, and `loss` each node's leak.
pub fn network(
    nodes: usize,
    branches: impl IntoIterator<Item = (usize, usize)>,
    mut value: impl FnMut() -> f64,
    loss: impl Fn(&mut Graph, ExprId) -> ExprId,
) -> Case {
    let mut graph = Graph::default();
    let efforts: Vec<_> = vars(&mut graph, nodes).into_iter().map(|q| over(&mut graph, q, value())).collect();
    let mut inflows = vec![Vec::new(); nodes];
    inflows[0].push(graph.unary(Unary::Sin, ExprId::TIME));
    for (from, to) in branches {
        let drop = graph.sub(efforts[from], efforts[to]);
        let flow = over(&mut graph, drop, value());
        inflows[to].push(flow);
        inflows[from].push(graph.neg(flow));
    }
    let rates = inflows.iter_mut().zip(efforts).map(|(inflows, effort)| {
        let (inflow, lost) = (graph.sum(inflows), loss(&mut graph, effort));
        graph.sub(inflow, lost)
    });
    let segments = vec![rates.collect()];
    Case::new(graph, nodes, segments)
}

pub fn no_loss(_: &mut Graph, _: ExprId) -> ExprId {
    ExprId::ZERO
}

pub fn uneven() -> impl FnMut() -> f64 {
    let mut rng = Rng::with_seed(3);
    move || 1.0 + rng.f64()
}

pub fn line(nodes: usize) -> impl Iterator<Item = (usize, usize)> {
    (1..nodes).map(|k| (k - 1, k))
}

pub fn ladder(nodes: usize) -> Case {
    network(nodes, line(nodes), || 0.3, no_loss)
}

pub fn rod(nodes: usize) -> Case {
    network(nodes, line(nodes), uneven(), |graph, effort| {
        let four = graph.number(4.0);
        let power = graph.binary(Binary::Pow, effort, four);
        let excess = graph.sub(power, ExprId::ONE);
        over(graph, excess, 3.0)
    })
}

pub fn diodes(nodes: usize) -> Case {
    network(nodes, line(nodes), uneven(), |graph, effort| {
        let scaled = over(graph, effort, 0.7);
        let growth = graph.unary(Unary::Exp, scaled);
        graph.sub(growth, ExprId::ONE)
    })
}

pub fn grid(nodes: usize) -> Case {
    let side = nodes.isqrt();
    let pairs = (0..side - 1).flat_map(|i| (0..side).map(move |j| (i, j)));
    let branches = pairs.flat_map(|(i, j)| [(i * side + j, (i + 1) * side + j), (j * side + i, j * side + i + 1)]);
    network(side * side, branches, uneven(), no_loss)
}

/// Random branches, and a hub that every tenth of them touches.
pub fn tangle_branches(nodes: usize) -> impl Iterator<Item = (usize, usize)> {
    let mut rng = Rng::with_seed(5);
    (0..3 * nodes).map(move |k| (if k % 10 == 0 { 1 } else { rng.usize(..nodes) }, rng.usize(..nodes)))
}

pub fn tangle(nodes: usize) -> Case {
    network(nodes, tangle_branches(nodes), uneven(), no_loss)
}

/// Coils and capacitors in turn.
pub fn lc_line(states: usize) -> Case {
    let mut graph = Graph::default();
    let mut chain = vec![graph.unary(Unary::Cos, ExprId::TIME)];
    chain.extend(vars(&mut graph, states).into_iter().map(|x| over(&mut graph, x, 0.3)));
    chain.push(over(&mut graph, chain[states], 2.0));
    let rates = chain.windows(3).map(|near| graph.sub(near[0], near[2])).collect();
    Case::new(graph, states, vec![rates])
}

/// Each rate needs the one before.
pub fn serial_chain(states: usize) -> Case {
    let mut graph = Graph::default();
    let mut carried = ExprId::TIME;
    let rates = vars(&mut graph, states).into_iter().map(|x| {
        let factor = graph.number(0.3);
        let damped = graph.mul(factor, carried);
        carried = graph.add(damped, x);
        graph.mul(carried, x)
    });
    let segments = vec![rates.collect()];
    Case::new(graph, states, segments)
}

/// One sum of all states, added from left to right, that every rate uses.
pub fn mean_field(states: usize) -> Case {
    let mut graph = Graph::default();
    let x = vars(&mut graph, states);
    let total = x.iter().fold(ExprId::ZERO, |sum, &x| graph.add(sum, x));
    let mean = over(&mut graph, total, states as f64);
    let rates = x.iter().map(|&x| graph.sub(mean, x)).collect();
    Case::new(graph, states, vec![rates])
}

/// Builds a model with about so many states.
pub type Family = fn(usize) -> Case;

pub const FAMILIES: [(&str, Family); 8] = [
    ("ladder", ladder),
    ("rod", rod),
    ("diodes", diodes),
    ("grid", grid),
    ("tangle", tangle),
    ("LC line", lc_line),
    ("serial chain", serial_chain),
    ("mean field", mean_field),
];
