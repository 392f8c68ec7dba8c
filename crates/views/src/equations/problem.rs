//! Equations with a choice of their unknowns, sorted into the blocks that must be solved together.

use halfarrow_equations::sorted_blocks;
use halfarrow_expr::{ExprId, Graph, Leaf, Memo, Node, VarId};

pub(super) struct Problem {
    /// Each is zero.
    pub rows: Vec<ExprId>,
    /// For each row, all variables in it.
    pub incidence: Vec<Vec<VarId>>,
    /// Each after those that it needs.
    pub blocks: Vec<Block>,
    block_of: Vec<Option<usize>>,
}

pub(super) struct Block {
    pub rows: Vec<usize>,
    /// In order.
    pub unknowns: Vec<VarId>,
}

/// What some expressions need.
pub(super) struct Needs {
    /// In order.
    pub blocks: Vec<usize>,
    /// For each variable, the number of rows and expressions that use it.
    pub uses: Vec<u32>,
}

pub(super) fn variables_in(graph: &Graph, root: ExprId, scratch: &mut Memo<()>) -> Vec<VarId> {
    let mut variables = Vec::new();
    graph.visit(root, scratch, |_, node| {
        if let Node::Leaf(Leaf::Var(variable)) = node {
            variables.push(variable);
        }
    });
    scratch.clear();
    variables
}

impl Problem {
    /// `is_unknown` has a place for every variable of the graph. Rows that cannot all be paired form one block.
    pub fn new(graph: &Graph, rows: Vec<ExprId>, is_unknown: &[bool]) -> Self {
        let mut scratch = Memo::default();
        let incidence: Vec<_> = rows.iter().map(|&row| variables_in(graph, row, &mut scratch)).collect();
        let unknowns = |row: &Vec<VarId>| row.iter().copied().filter(|it| is_unknown[it.index()]).collect::<Vec<_>>();
        let unknowns: Vec<_> = incidence.iter().map(unknowns).collect();
        let mut blocks: Vec<Block> = match sorted_blocks(&unknowns, is_unknown.len()) {
            Some(blocks) => {
                let parts = blocks.into_iter().map(|pairs| pairs.into_iter().unzip());
                parts.map(|(rows, unknowns)| Block { rows, unknowns }).collect()
            }
            None => vec![Block { rows: (0..rows.len()).collect(), unknowns: unknowns.concat() }],
        };
        let mut block_of = vec![None; is_unknown.len()];
        for (index, block) in blocks.iter_mut().enumerate() {
            block.rows.sort_unstable();
            block.unknowns.sort_unstable();
            block.unknowns.dedup();
            block.unknowns.iter().for_each(|unknown| block_of[unknown.index()] = Some(index));
        }
        Self { rows, incidence, blocks, block_of }
    }

    /// `companion` names a variable that is needed whenever another is, as a state's rate is with the state.
    pub fn needs(&self, mut wanted: Vec<VarId>, companion: impl Fn(VarId) -> Option<VarId>) -> Needs {
        let (mut uses, mut is_needed) = (vec![0; self.block_of.len()], vec![false; self.blocks.len()]);
        while let Some(variable) = wanted.pop() {
            uses[variable.index()] += 1;
            if uses[variable.index()] > 1 {
                continue;
            }
            wanted.extend(companion(variable));
            let Some(index) = self.block_of[variable.index()] else { continue };
            if !std::mem::replace(&mut is_needed[index], true) {
                wanted.extend(self.blocks[index].rows.iter().flat_map(|&row| &self.incidence[row]));
            }
        }
        Needs { blocks: (0..is_needed.len()).filter(|&index| is_needed[index]).collect(), uses }
    }
}
