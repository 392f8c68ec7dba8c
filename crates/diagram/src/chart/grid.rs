//! Gives steps, transitions and links their columns. Layers of steps and of transitions alternate.
//!
//! Each branch has columns of its own, and whatever joins branches stands under the first of them.

use super::Sequence;
use super::ranks::row_of;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum What {
    Step(usize),
    Transition(usize),
    /// A link that only passes through this layer.
    Passage,
}

pub(super) struct Item {
    pub what: What,
    pub layer: usize,
    pub column: usize,
    /// Indices of links, from left to right.
    pub ins: Vec<usize>,
    pub outs: Vec<usize>,
    /// The columns that it needs, with all that follows from it alone.
    breadth: usize,
}

/// From an item to one in the next layer, or up to a step.
pub(super) struct Link {
    pub to: usize,
    pub goes_up: bool,
    /// The columns of its two ends.
    pub start: usize,
    pub end: usize,
}

pub(super) struct Grid {
    /// The steps come first.
    pub items: Vec<Item>,
    pub links: Vec<Link>,
    /// The items of each layer, from left to right.
    pub layers: Vec<Vec<usize>>,
}

impl Grid {
    pub fn new(sequence: &Sequence, ranks: &[usize]) -> Self {
        let mut grid = Self { items: Vec::new(), links: Vec::new(), layers: Vec::new() };
        for (step, rank) in ranks.iter().enumerate() {
            grid.add(What::Step(step), 2 * rank);
        }
        // The way on goes straight down, and ways back or out stand to its right.
        let mut transitions: Vec<_> = sequence.transitions.iter().enumerate().collect();
        let mut is_left = vec![false; ranks.len()];
        sequence.transitions.iter().flat_map(|transition| &transition.from).for_each(|&step| is_left[step] = true);
        transitions.sort_by_key(|(_, transition)| {
            let row = row_of(transition, ranks);
            let onward = || transition.to.iter().filter(|&&step| ranks[step] > row);
            (onward().next().is_none(), !onward().any(|&step| is_left[step] && ranks[step] == row + 1))
        });
        for (number, transition) in transitions {
            let item = grid.add(What::Transition(number), 2 * row_of(transition, ranks) + 1);
            transition.from.iter().for_each(|&step| grid.link(step, item));
            transition.to.iter().for_each(|&step| grid.link(item, step));
        }
        for item in grid.layers.concat().into_iter().rev() {
            grid.items[item].breadth =
                grid.items[item].outs.iter().map(|&link| grid.breadth(link)).sum::<usize>().max(1);
        }
        (0..grid.layers.len()).for_each(|layer| grid.arrange(layer));
        grid
    }

    fn add(&mut self, what: What, layer: usize) -> usize {
        self.layers.resize(self.layers.len().max(layer + 1), Vec::new());
        self.layers[layer].push(self.items.len());
        self.items.push(Item { what, layer, column: 0, ins: Vec::new(), outs: Vec::new(), breadth: 1 });
        self.items.len() - 1
    }

    fn link(&mut self, mut from: usize, target: usize) {
        let goes_up = self.items[target].layer < self.items[from].layer;
        while from != target {
            let below = self.items[from].layer + 1;
            let to = if self.items[target].layer > below { self.add(What::Passage, below) } else { target };
            self.items[from].outs.push(self.links.len());
            self.items[to].ins.extend((!goes_up).then_some(self.links.len()));
            self.links.push(Link { to, goes_up, start: 0, end: 0 });
            from = to;
        }
    }

    fn breadth(&self, link: usize) -> usize {
        let (goes_up, item) = (self.links[link].goes_up, &self.items[self.links[link].to]);
        if !goes_up && item.ins.len() == 1 { item.breadth } else { 1 }
    }

    fn arrange(&mut self, layer: usize) {
        let mut members = std::mem::take(&mut self.layers[layer]);
        for &item in &members {
            self.items[item].ins.sort_by_key(|&link| self.links[link].start);
        }
        let above = |item: usize| self.items[item].ins.first().map(|&link| (self.links[link].start, link));
        members.sort_by_key(|&item| above(item).unwrap_or((usize::MAX, 0)));
        let mut free = 0;
        for &number in &members {
            let item = &self.items[number];
            let column = item.ins.first().map_or(free, |&link| self.links[link].start.max(free));
            // A transition's links stand side by side on its double lines.
            let has_bars = matches!(item.what, What::Transition(_));
            free = column;
            for &link in &item.ins {
                self.links[link].end = if has_bars { self.links[link].start.max(free) } else { column };
                free = self.links[link].end + 1;
            }
            let mut next = column;
            for &link in &item.outs {
                self.links[link].start = if has_bars { next } else { column };
                next += self.breadth(link);
            }
            free = free.max(column + item.breadth);
            self.items[number].column = column;
        }
        self.layers[layer] = members;
    }
}
