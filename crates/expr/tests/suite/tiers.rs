//! When `Auto` changes evaluator, and that the answers stay the same when it does.

use fastrand::Rng;
use halfarrow_expr::{Evaluator, ExprId, Graph, Layout, Machine, NoTables, TapeBuilder, Unary};

use crate::check::{Case, EVALUATORS, Tolerance, vars};
use crate::large::with_jacobian;
use crate::models::{diodes, ladder, rod, serial_chain};

/// Runs the first segment `runs` times at changing points. Now and then runs and checks them all.
#[track_caller]
fn busiest_after(case: &Case, runs: usize) -> Evaluator {
    let mut rng = Rng::with_seed(1);
    let mut machine = Machine::new(case.tape(), Evaluator::Auto);
    for run in 1..=runs {
        if run < 12 || run % (1 + runs / 50) == 0 || run == runs {
            let inputs = &case.points(1, || rng.f64())[0];
            case.check_machine(&mut machine, inputs, Tolerance::OfLargest(64.0), &format!("run {run}"));
        } else {
            machine.inputs_mut()[0] = rng.f64();
            case.run(&mut machine, 0);
        }
    }
    machine.busiest()
}

#[test]
fn a_short_run_stays_in_the_interpreter() {
    assert_eq!(busiest_after(&rod(4), 10_000), Evaluator::Interpreter);
    assert_eq!(busiest_after(&ladder(5000), 5), Evaluator::Interpreter);
}

#[test]
fn a_hot_small_model_is_compiled() {
    assert_eq!(busiest_after(&with_jacobian(rod(4)), 200_000), Evaluator::Native);
}

#[test]
fn a_large_model_is_batched() {
    assert_eq!(busiest_after(&with_jacobian(diodes(3000)), 100), Evaluator::Batched);
}

#[test]
fn a_serial_chain_is_compiled_rather_than_batched() {
    assert_eq!(busiest_after(&serial_chain(400), 100), Evaluator::Interpreter);
    assert_eq!(busiest_after(&serial_chain(400), 20_000), Evaluator::Native);
}

#[test]
fn a_medium_model_moves_on_from_batches_to_machine_code() {
    let case = with_jacobian(rod(45));
    assert_eq!(busiest_after(&case, 100), Evaluator::Batched);
    assert_eq!(busiest_after(&case, 200_000), Evaluator::Native);
}

#[test]
fn many_tiny_segments_pass_results_along() {
    let mut graph = Graph::default();
    let mut carried = ExprId::TIME;
    let segments = vars(&mut graph, 300).into_iter().map(|x| {
        let (sum, square) = (graph.add(carried, x), graph.mul(x, x));
        let quotient = graph.div(square, sum);
        carried = graph.unary(Unary::Sqrt, quotient);
        vec![graph.sub(carried, x)]
    });
    let segments = segments.collect();
    let case = Case::new(graph, 300, segments);
    let mut rng = Rng::with_seed(2);
    let mut machine = Machine::new(case.tape(), Evaluator::Auto);
    for inputs in case.points(30, || 0.5 + rng.f64()) {
        case.check_machine(&mut machine, &inputs, Tolerance::Exact, "tiny segments");
        for segment in (0..1000).flat_map(|_| 0..300) {
            machine.run(halfarrow_expr::Segment(segment), &NoTables, &mut [0.0]);
        }
    }
    assert_eq!(machine.busiest(), Evaluator::Native);
}

#[test]
fn a_segment_does_not_rely_on_a_forgotten_one() {
    let mut graph = Graph::default();
    let x = vars(&mut graph, 2);
    let sum = graph.add(x[0], x[1]);
    let square = graph.mul(sum, sum);
    let cube = graph.mul(square, sum);
    for evaluator in EVALUATORS {
        let mut builder = TapeBuilder::new(&graph, Layout { vars: 2, held: 0 });
        let first = builder.segment([sum]);
        let mark = builder.mark();
        builder.segment([square]);
        builder.forget(mark);
        let (last, empty) = (builder.segment([cube, sum, ExprId::ONE, x[1], cube]), builder.segment([]));
        let mut machine = Machine::new(builder.finish(), evaluator);
        machine.inputs_mut()[..2].copy_from_slice(&[1.0, 2.0]);
        let mut out = [0.0; 5];
        machine.run(first, &NoTables, &mut out[..1]);
        machine.run(empty, &NoTables, &mut []);
        machine.run(last, &NoTables, &mut out);
        assert_eq!(out, [27.0, 3.0, 1.0, 2.0, 27.0], "{evaluator:?}");
    }
}

#[test]
fn a_machine_can_move_to_another_thread() {
    let case = ladder(3);
    let mut machine = Machine::new(case.tape(), Evaluator::Native);
    let run = move || case.check_machine(&mut machine, &[1.0, 2.0, 4.0, 0.5], Tolerance::Exact, "other thread");
    std::thread::spawn(run).join().unwrap();
}
