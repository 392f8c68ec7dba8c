//! Notices an operating point that lies exactly on the threshold of a comparison, where the equations jump.

use halfarrow_expr::{Depends, Leaf, Memo, Node};
use halfarrow_model::{Relation, Test};
use halfarrow_syntax::Diagnostic;

use crate::Subject;

/// A warning, if the least deviation would change a comparison that the equations use.
pub(crate) fn tie(subject: &Subject) -> Option<Diagnostic> {
    let (flat, snapshot) = (&subject.flat, subject.snapshot().ok()?);
    let frozen = subject.frozen().ok().filter(|frozen| !frozen.slides)?;
    let (mut used, mut seen) = (Vec::<&Relation>::new(), Memo::default());
    let residuals = frozen.program.loops.iter().flat_map(|its| &its.residuals);
    for &root in frozen.rates.iter().chain(&frozen.outputs).chain(residuals) {
        frozen.program.graph.visit(root, &mut seen, |_, node| {
            if let Node::Leaf(Leaf::Held(held)) = node {
                used.extend(flat.relations.get(held.index()));
            }
        });
    }
    let (tables, mut known) = (frozen.values.as_ref().ok()?.tables(flat), Memo::default());
    let leaf = |leaf| match leaf {
        Leaf::Var(variable) => snapshot.value(variable),
        Leaf::Held(held) => frozen.held.get(held.index()).copied().unwrap_or(0.0),
        _ => frozen.time,
    };
    let mut is_zero = |expr| flat.exprs.evaluate(expr, &mut known, &tables, leaf) == 0.0;
    let relation = used.into_iter().find(|relation| {
        matches!(relation.test, Test::Positive | Test::NotNegative)
            && flat.exprs.depends(relation.argument).any(Depends::VAR)
            && is_zero(relation.argument)
            && !is_zero(relation.active)
    })?;
    let (owner, place) = (flat.names.path(relation.owner), subject.place());
    let warning =
        Diagnostic::warning(format!("`{owner}` is exactly on a threshold {place}, which the result leaves out"));
    let help = "linearise to the side that you mean, or with `--at TIME` once the model has stuck or moved off";
    Some(warning.label(relation.span, "the least deviation may change this").help(help))
}
