//! Boolean functions of the latches, as a graph of conjunctions and negations.

use halfarrow_expr::typed_id;
use rustc_hash::{FxHashMap, FxHashSet};

typed_id!(
    /// One bit of the state.
    LatchId
);

/// A node of [`Bits`], or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bit(u32);

impl Bit {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);

    pub fn node(self) -> usize {
        (self.0 / 2) as usize
    }

    pub fn is_negated(self) -> bool {
        self.0 % 2 == 1
    }

    /// Itself if `value` is true, else its negation.
    pub fn is(self, value: bool) -> Self {
        if value { self } else { !self }
    }

    /// Its value, given those of all nodes.
    pub fn within(self, values: &[bool]) -> bool {
        values[self.node()] != self.is_negated()
    }
}

impl From<bool> for Bit {
    fn from(value: bool) -> Self {
        Self::TRUE.is(value)
    }
}

impl std::ops::Not for Bit {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    False,
    Latch(LatchId),
    And(Bit, Bit),
}

pub struct Bits {
    /// A node comes after its operands.
    pub nodes: Vec<Node>,
    known: FxHashMap<Node, Bit>,
}

impl Default for Bits {
    fn default() -> Self {
        Self { nodes: vec![Node::False], known: FxHashMap::default() }
    }
}

impl Bits {
    pub fn add(&mut self, node: Node) -> Bit {
        *self.known.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            Bit(2 * (self.nodes.len() as u32 - 1))
        })
    }

    pub fn and(&mut self, a: Bit, b: Bit) -> Bit {
        match (a.min(b), a.max(b)) {
            (Bit::FALSE, _) => Bit::FALSE,
            (Bit::TRUE, other) => other,
            _ if a == b => a,
            _ if a == !b => Bit::FALSE,
            (a, b) => self.add(Node::And(a, b)),
        }
    }

    pub fn or(&mut self, a: Bit, b: Bit) -> Bit {
        !self.and(!a, !b)
    }

    /// Joins the bits pairwise, so that most intermediate results are small.
    pub fn all(&mut self, bits: impl IntoIterator<Item = Bit>) -> Bit {
        let mut bits: Vec<Bit> = bits.into_iter().collect();
        while bits.len() > 1 {
            bits = bits.chunks(2).map(|pair| self.and(pair[0], pair[pair.len() - 1])).collect();
        }
        bits.pop().unwrap_or(Bit::TRUE)
    }

    pub fn any(&mut self, bits: impl IntoIterator<Item = Bit>) -> Bit {
        !self.all(bits.into_iter().map(|bit| !bit))
    }

    /// Whether two or more are true.
    pub fn several(&mut self, bits: impl IntoIterator<Item = Bit>) -> Bit {
        let (mut one, mut two) = (Bit::FALSE, Bit::FALSE);
        for bit in bits {
            let second = self.and(one, bit);
            (one, two) = (self.or(one, bit), self.or(two, second));
        }
        two
    }

    pub fn select(&mut self, condition: Bit, yes: Bit, no: Bit) -> Bit {
        if yes == no {
            return yes;
        }
        let (yes, no) = (self.and(condition, yes), self.and(!condition, no));
        self.or(yes, no)
    }

    pub fn same(&mut self, a: Bit, b: Bit) -> Bit {
        self.select(a, b, !b)
    }

    /// The value of every node.
    pub fn evaluate(&self, state: &[bool]) -> Vec<bool> {
        let mut values = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            values.push(match *node {
                Node::False => false,
                Node::Latch(latch) => state[latch.index()],
                Node::And(a, b) => a.within(&values) && b.within(&values),
            });
        }
        values
    }

    /// The latches below some bits, sorted. Of a conjunction only the operands that `follow` gives are visited.
    pub fn trace(&self, roots: impl IntoIterator<Item = Bit>, follow: impl Fn(Bit, Bit) -> [Bit; 2]) -> Vec<LatchId> {
        let (mut stack, mut seen): (Vec<Bit>, _) = (roots.into_iter().collect(), FxHashSet::default());
        let mut latches = Vec::new();
        while let Some(bit) = stack.pop() {
            match self.nodes[bit.node()] {
                _ if !seen.insert(bit.node()) => {}
                Node::False => {}
                Node::Latch(latch) => latches.push(latch),
                Node::And(a, b) => stack.extend(follow(a, b)),
            }
        }
        latches.sort_unstable();
        latches
    }

    pub fn support(&self, roots: impl IntoIterator<Item = Bit>) -> Vec<LatchId> {
        self.trace(roots, |a, b| [a, b])
    }
}
