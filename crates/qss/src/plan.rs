//! What each variable is computed from, and who reads it, for the present held values.

use halfarrow_expr::Memo;

use crate::forms::{Atom, Form, Forms};
use crate::loops::LoopCode;
use crate::tape::{Bend, Input, Operand, Tape, Tapes, Writer};
use crate::{Part, Source, Start, TooDense};

/// Readers and instructions in all, which keeps a plan below a few gigabytes.
const MOST_ENTRIES: usize = 40_000_000;

/// The rate of a state, or the value of a source or a relay.
#[derive(Clone, Copy, Default)]
pub struct Row {
    pub constant: f64,
    /// Its terms in other variables. The first is at hand, and may have no weight.
    pub first: Term,
    pub further: Part,
    /// The rest, if there is any.
    pub curve: Option<u32>,
    /// The weight of the row's own variable.
    pub own: f64,
    /// The other rows that read its variable, in order.
    pub readers: Part,
    pub feeds_relay: bool,
}

impl Row {
    /// The weight of a variable in the row at `index`.
    pub fn weight(&self, index: usize, var: usize, terms: &[Term]) -> f64 {
        let mut others = terms[self.further.range()].iter().chain([&self.first]);
        if var == index { self.own } else { others.find(|term| term.var == var).map_or(0.0, |term| term.weight) }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Term {
    pub var: usize,
    pub weight: f64,
}

pub struct Curve {
    pub tape: Tape,
    pub result: Operand,
}

#[derive(Default)]
pub struct Plan {
    /// The states, the sources, and then the relays, each of which reads only variables before it.
    pub rows: Vec<Row>,
    pub first_relay: usize,
    pub terms: Vec<Term>,
    pub readers: Vec<u32>,
    pub curves: Vec<Curve>,
    pub tapes: Tapes,
    /// Those of the program's loops that some rate needs.
    pub loops: Vec<Option<LoopCode>>,
    held: Vec<(usize, f64)>,
}

impl Plan {
    pub fn new(start: &Start, sources: &[Source]) -> Result<Self, TooDense> {
        let (mut forms, mut done, mut writer) = (Forms::new(start, sources), Memo::default(), Writer::default());
        let mut plan = Self { first_relay: start.rates.len() + sources.len(), ..Self::default() };
        let mut definitions: Vec<Form> = start.rates.iter().map(|&rate| forms.of(rate, &mut done)).collect();
        plan.loops.resize_with(start.program.loops.len(), || None);
        if !plan.loops.is_empty() {
            for index in start.program.needs(start.rates, &mut Memo::default()).loops {
                let mut code = LoopCode::new(&start.program.loops[index], &mut forms, &mut done, &mut writer);
                plan.link(start, &mut code.tape, &mut writer.tapes);
                plan.loops[index] = Some(code);
                plan.check_size(&writer.tapes, 0)?;
            }
        }
        definitions.extend(forms.sources.iter().map(|source| source.unwrap_or_default()).chain(forms.relays.clone()));

        let (mut links, mut reads) = (Vec::new(), Vec::new());
        for (index, form) in definitions.into_iter().enumerate() {
            let ([linear, rest], start_of_terms) = (forms.split(form), plan.terms.len());
            let (mut own, mut first) = (0.0, None);
            for &(atom, weight) in &forms.terms[linear.terms.range()] {
                let Atom::Var(var) = atom else { unreachable!("variables sort first") };
                let term = Term { var: var as usize, weight };
                match first {
                    _ if term.var == index => own = weight,
                    None => first = Some(term),
                    Some(_) => plan.terms.push(term),
                }
                reads.push(var);
            }
            let curve = (!rest.terms.is_empty()).then(|| {
                writer.row = index as u32;
                let (result, mut tape) = (writer.operand(rest, &forms, &done), writer.end());
                // The members of an array share their curve, which then stays in the cache.
                if !plan.curves.last().is_some_and(|last| last.result == result && writer.drop_twin(tape, last.tape)) {
                    plan.link(start, &mut tape, &mut writer.tapes);
                    plan.curves.push(Curve { tape, result });
                }
                reads.extend(plan.variables_behind(index, plan.curves[plan.curves.len() - 1].tape, &writer.tapes));
                plan.curves.len() as u32 - 1
            });
            let (first, further) =
                (first.unwrap_or(Term { var: index, weight: 0.0 }), Part::since(start_of_terms, &plan.terms));
            plan.rows.push(Row { constant: linear.constant, first, further, curve, own, ..Row::default() });
            reads.sort_unstable();
            reads.dedup();
            links.extend(reads.drain(..).filter(|&var| var as usize != index).map(|var| (var, index as u32)));
            plan.check_size(&writer.tapes, links.len())?;
        }
        plan.list_readers(links);
        Ok(Self { tapes: writer.tapes, held: forms.held, ..plan })
    }

    /// Whether it still holds for these held values.
    pub fn suits(&self, held: &[f64]) -> bool {
        self.held.iter().all(|&(index, value)| held[index] == value)
    }

    pub fn loop_code(&self, index: u32) -> &LoopCode {
        self.loops[index as usize].as_ref().expect("a tape lists only loops that were compiled")
    }

    /// The variables that a row's tape reads, itself or through its loops.
    pub fn variables_behind<'a>(&'a self, row: usize, tape: Tape, tapes: &'a Tapes) -> impl Iterator<Item = u32> {
        let loops = tapes.loops[tape.loops.range()].iter().map(|&index| (0, self.loop_code(index).tape));
        loops.chain([(row as u32, tape)]).flat_map(|(row, tape)| {
            tapes.inputs[tape.inputs.range()].iter().filter_map(move |(input, _)| match input {
                Input::Var(offset) => Some(row.wrapping_add(*offset)),
                _ => None,
            })
        })
    }

    /// Gives a tape the loops behind its inputs, and their bends. A loop's own unknowns have no code yet.
    fn link(&self, start: &Start, tape: &mut Tape, tapes: &mut Tapes) {
        let mut needed = Vec::new();
        for (input, _) in &tapes.inputs[tape.inputs.range()] {
            let Input::Unknown(unknown) = *input else { continue };
            let index =
                start.program.loops.partition_point(|its| its.vars.end <= start.states.len() + unknown as usize);
            needed.extend(self.loops[index].as_ref().map(|_| index as u32));
        }
        needed.sort_unstable();
        needed.dedup();
        for place in 0..needed.len() {
            let earlier = self.loop_code(needed[place]).tape;
            // Even a polynomial's root can move as steeply as it likes.
            tape.bend = tape.bend.max(if earlier.bend == Bend::Gentle { Bend::Sharp } else { earlier.bend });
            needed.extend(&tapes.loops[earlier.loops.range()]);
        }
        needed.sort_unstable();
        needed.dedup();
        let first = tapes.loops.len();
        tapes.loops.extend(needed);
        tape.loops = Part::since(first, &tapes.loops);
    }

    fn check_size(&self, tapes: &Tapes, links: usize) -> Result<(), TooDense> {
        if links + tapes.code.len() + tapes.loops.len() > MOST_ENTRIES { Err(TooDense(MOST_ENTRIES)) } else { Ok(()) }
    }

    /// Each link is a variable and a row that reads it.
    fn list_readers(&mut self, mut links: Vec<(u32, u32)>) {
        links.sort_unstable();
        for group in links.chunk_by(|a, b| a.0 == b.0) {
            let (row, first) = (&mut self.rows[group[0].0 as usize], self.readers.len());
            self.readers.extend(group.iter().map(|link| link.1));
            row.readers = Part::since(first, &self.readers);
            row.feeds_relay = group[group.len() - 1].1 as usize >= self.first_relay;
        }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.rows[..])
            + size_of_val(&self.terms[..])
            + size_of_val(&self.readers[..])
            + size_of_val(&self.tapes.code[..])
    }
}
