//! Adds, removes and reverses bonds.

use halfarrow_syntax::Span;
use halfarrow_syntax::ast::{Direction, Node};

use super::Editor;
use super::placement::{self, Section};
use crate::read::{Body, Chain, Interface, Nesting, What, end_of};
use crate::text::{Block, Document, Patch, Spacing, holds};
use crate::{End, Fallible, Types, by_hand};

/// A bond as it is written.
#[derive(Clone, Copy)]
struct Bond<'a> {
    chain: Chain<'a>,
    nodes: [&'a Node; 2],
}

fn spans(nodes: [&Node; 2]) -> [Span; 2] {
    nodes.map(Node::span)
}

impl Editor<'_> {
    pub(super) fn bond(&mut self, from: &End, to: &End) -> Fallible {
        let types = self.types;
        self.change(|body, patch| {
            let ends = [shortest(body, types, from, Direction::Out)?, shortest(body, types, to, Direction::In)?];
            if ends[0].node == ends[1].node && from.port == to.port {
                return Err(format!("`{from}` cannot be bonded to itself"));
            }
            let is_it = |bond: Bond| bond.nodes.map(|node| end_of(body.document, node)) == ends;
            if bonds(body).any(|bond| bond.chain.nesting == Nesting::None && is_it(bond)) {
                return Err(format!("`{from}` is already bonded to `{to}`"));
            }
            link(body, patch, common_block(body, &ends)?, &ends);
            Ok(())
        })
    }

    /// For ends that are sound and as they are to be written, and are declared outside any `if`.
    pub(super) fn link(&mut self, ends: &[End; 2]) -> Fallible {
        self.change(|body, patch| {
            link(body, patch, body.block, ends);
            Ok(())
        })
    }

    pub(super) fn remove_bonds(&mut self, ends: &[[End; 2]]) -> Fallible {
        self.change(|body, patch| {
            let mut gone = Vec::new();
            for [from, to] in ends {
                gone.push(spans(find(body, [from, to], &gone)?.nodes));
            }
            for chain in body.chains().filter(|chain| gone.iter().any(|bond| holds(chain.span, bond[0]))) {
                chain.rewrite(patch, &chain.pieces(|_| true, |bond| !gone.contains(&spans(bond))));
            }
            Ok(())
        })
    }

    pub(super) fn reverse(&mut self, from: &End, to: &End) -> Fallible {
        let cut = self.change(|body, patch| {
            let Bond { chain, nodes: [tail, head] } = find(body, [from, to], &[])?;
            let mut pieces = chain.pieces(|_| true, |bond| spans(bond) != spans([tail, head]));
            let stays_here = chain.nesting == Nesting::If || chain.nodes().count() == 2;
            if stays_here {
                pieces.retain(|piece| !matches!(&piece[..], [list] if list == &[tail] || list == &[head]));
                pieces.push(vec![vec![head], vec![tail]]);
            }
            chain.rewrite(patch, &pieces);
            Ok((!stays_here).then(|| [head, tail].map(|node| end_of(body.document, node))))
        })?;
        cut.map_or(Ok(()), |ends| self.link(&ends))
    }

    /// Before the model gets a second port of this direction, the bonds to its first must name that.
    pub(super) fn name_only_port(&mut self, direction: Direction) -> Fallible {
        loop {
            let document = self.history.document();
            let (bodies, model) = (Body::all(&document), Body::named(&document, self.scope.model.as_deref())?);
            let (interface, end) = (Interface::of_model(&model), usize::from(direction == Direction::In));
            let unnamed = bodies.iter().find_map(|user| {
                Some((user.number, bonds(user).find(|bond| reaches_unnamed_port(user, bond.nodes[end], &model))?))
            });
            let Some((port, (user, Bond { chain, nodes }))) = interface.only_port(direction).zip(unnamed) else {
                return Ok(());
            };
            let mut patch = Patch::new(&document);
            if matches!(nodes[end], Node::Refer(_)) && chain.bonds().all(|other| other[1 - end] != nodes[end]) {
                patch.insert(nodes[end].span().end, format!(".{port}"));
                self.history.commit(patch)?;
                continue;
            }
            chain.rewrite(&mut patch, &chain.pieces(|_| true, |other| other != nodes));
            self.history.commit(patch)?;
            let mut ends = nodes.map(|node| end_of(&document, node));
            ends[end].port = Some(port.to_owned());
            let block = document.block_at(chain.span.start);
            self.change(|model, patch| {
                let after = model.document;
                let block = if block.is_file() { after.root() } else { after.block_after(block.braces().start) };
                link(&Body::all(after)[user], patch, block, &ends);
                Ok(())
            })?;
        }
    }
}

/// Whether a node in a chain is a component of this model, with no port named.
pub fn reaches_unnamed_port(body: &Body, node: &Node, model: &Body) -> bool {
    let (document, end) = (body.document, end_of(body.document, node));
    let name = end.node.split('[').next().unwrap_or_default();
    let is_of_model =
        |what| matches!(what, What::Node(it) if document.model_number(&document[it.type_name]) == Some(model.number));
    end.port.is_none() && body.declarations(name).any(|declared| is_of_model(declared.what))
}

fn bonds<'a>(body: &Body<'a>) -> impl Iterator<Item = Bond<'a>> {
    body.chains().flat_map(|chain| chain.bonds().map(move |nodes| Bond { chain, nodes }))
}

/// An index that is written as an expression is not evaluated: it is taken to fit if nothing else can be meant.
fn find<'a>(body: &Body<'a>, ends: [&End; 2], taken: &[[Span; 2]]) -> Fallible<Bond<'a>> {
    let (mut exact, mut possible) = (Vec::new(), Vec::new());
    for bond in bonds(body).filter(|bond| !taken.contains(&spans(bond.nodes))) {
        let fits = [0, 1].map(|end| fit(&end_of(body.document, bond.nodes[end]), ends[end]));
        match fits {
            [Some(true), Some(true)] => exact.push(bond),
            [Some(_), Some(_)] => possible.push(bond),
            _ => {}
        }
    }
    let name = format!("the bond from `{}` to `{}`", ends[0], ends[1]);
    let names_its_ports = |bond: &Bond| [0, 1].map(|end| end_of(body.document, bond.nodes[end]).port == ends[end].port);
    let is_alike = |bond: &Bond| {
        std::ptr::eq(body.document.block_at(bond.chain.span.start), body.document.block_at(exact[0].chain.span.start))
    };
    let found = if exact.is_empty() { &possible } else { &exact };
    match found.iter().max_by_key(|bond| names_its_ports(bond)) {
        None => Err(format!("there is no bond from `{}` to `{}`", ends[0], ends[1])),
        _ if found.iter().any(|bond| bond.chain.nesting == Nesting::For) => Err(by_hand(name + " is made by a `for`")),
        _ if exact.is_empty() && found.len() > 1 || !exact.iter().all(is_alike) => {
            Err(by_hand(name + " could be one of several"))
        }
        Some(&bond) => Ok(bond),
    }
}

/// Whether a written end is certainly the wanted one, or `None` if it is certainly not.
fn fit(written: &End, wanted: &End) -> Option<bool> {
    if written.port.is_some() && wanted.port.is_some() && written.port != wanted.port {
        return None;
    }
    if written.node == wanted.node.replace(' ', "") {
        return Some(true);
    }
    let ((array, indices), (wanted_array, _)) = (written.node.split_once('[')?, wanted.node.split_once('[')?);
    let is_literal = indices.trim_end_matches(']').split(',').all(|index| index.parse::<i32>().is_ok());
    (array == wanted_array && !is_literal).then_some(false)
}

/// Checks an end, and leaves out a port that goes without saying.
fn shortest(body: &Body, types: &dyn Types, end: &End, direction: Direction) -> Fallible<End> {
    let (document, node) = (body.document, end.node.replace(' ', ""));
    let interface = match body.find(&end.node)?[0].what {
        What::Node(_) if end.port.is_none() => Interface::default(),
        What::Node(node) => Interface::of_type(document, types, &document[node.type_name])?,
        What::Port(..) => Interface::default(),
        _ => return Err(format!("`{node}` takes no bond: it can be read as a signal")),
    };
    match end.port.as_deref() {
        Some(port) if !interface.ports.iter().any(|(name, _)| name == port) => {
            Err(format!("`{node}` has no port `{port}`"))
        }
        port if port == interface.only_port(direction) => Ok(End { node, port: None }),
        _ => Ok(End { node, port: end.port.clone() }),
    }
}

/// A bond to what an `if` declares stands in the same branch.
fn common_block<'a>(body: &Body<'a>, ends: &[End; 2]) -> Fallible<&'a Block> {
    let [one, other] = ends.each_ref().map(|end| match body.find(&end.node).as_deref() {
        Ok([declared]) if declared.nesting == Nesting::If => body.document.block_at(declared.statement.span.start),
        _ => body.block,
    });
    match (holds(one.inside, other.inside), holds(other.inside, one.inside)) {
        (true, _) => Ok(other),
        (_, true) => Ok(one),
        _ => Err(by_hand(format!("`{}` and `{}` are declared in different branches", ends[0], ends[1]))),
    }
}

/// Writes a bond onto a chain that can take it, or else on a line of its own.
fn link(body: &Body, patch: &mut Patch, block: &Block, ends: &[End; 2]) {
    let document = body.document;
    let mut chains: Vec<_> = body.chains().filter(|it| std::ptr::eq(document.block_at(it.span.start), block)).collect();
    let touches =
        |chain: &&Chain| chain.nodes().any(|node| ends.iter().any(|end| end.node == end_of(document, node).node));
    let last_use = chains.iter().rfind(touches).map(|chain| chain.span.start);
    // A lone declaration rather joins a chain than starts one.
    chains.sort_by_key(|chain| chain.lists.len() == 1);
    for chain in &chains {
        for (new, offset, before, after) in openings(document, chain, ends) {
            let loose = chains.iter().find_map(|other| Some((other, loose_node(document, other, &ends[new])?)));
            let loose = loose.filter(|(other, _)| other.span != chain.span);
            let text = loose.map_or_else(|| ends[new].to_string(), |(_, node)| document[node.span()].to_owned());
            let text = [before, &text, after].concat();
            if document.has_room(offset, &text) {
                if let Some((other, loose)) = loose {
                    other.rewrite(patch, &other.pieces(|node| node.span() != loose.span(), |_| true));
                }
                return patch.insert(offset, text);
            }
        }
    }
    let mut written = ends.each_ref().map(End::to_string);
    let mut lists = chains.iter().filter(|chain| chain.nodes().count() > 1).flat_map(|chain| [(chain, 1), (chain, 0)]);
    if let Some((list, end, node)) =
        lists.find_map(|(list, end)| Some((list, end, loose_node(document, list, &ends[end])?)))
    {
        list.rewrite(patch, &list.pieces(|other| other.span() != node.span(), |_| true));
        written[end] = document[node.span()].to_owned();
        if last_use == Some(list.span.start) && node.span().start == list.span.start {
            let line_break = document.statement_break(list.span);
            return patch.insert(list.span.start, written.join(document.arrow()) + &line_break);
        }
    }
    let text = written.join(document.arrow());
    match last_use {
        None if std::ptr::eq(block, body.block) => placement::insert(body, patch, Section::Graph, &text),
        _ => {
            let spacing = if std::ptr::eq(block, body.block) { Spacing::Line } else { Spacing::Inline };
            patch.insert_statement(block, block.count_to(last_use.unwrap_or(u32::MAX)), &text, spacing);
        }
    }
}

/// The ways in which a chain can gain this bond and no other: which end is written where, and between what.
fn openings(document: &Document, chain: &Chain, ends: &[End; 2]) -> Vec<(usize, u32, &'static str, &'static str)> {
    let is_only = |list: Option<&Vec<Node>>, end: usize| {
        list.is_some_and(|list| matches!(&list[..], [node] if end_of(document, node) == ends[end]))
    };
    let (lists, comma, arrow) = (chain.lists, document.comma(), document.arrow());
    let first_list_end = lists[0].last().map_or(chain.span.end, |node| node.span().end);
    let ways = [
        (is_only(lists.iter().nth_back(1), 0), (1, chain.span.end, comma, "")),
        (is_only(lists.last(), 0), (1, chain.span.end, arrow, "")),
        (is_only(lists.first(), 1), (0, chain.span.start, "", arrow)),
        (is_only(lists.get(1), 1), (0, first_list_end, comma, "")),
    ];
    ways.into_iter().filter_map(|(is_open, way)| is_open.then_some(way)).collect()
}

/// The end's declaration, if it stands here without bonds or comments and so can move to where it is bonded.
fn loose_node<'a>(document: &Document, chain: &Chain<'a>, end: &End) -> Option<&'a Node> {
    let [list] = chain.lists else { return None };
    let node = list.iter().find(|node| end_of(document, node) == *end)?;
    let has_comments = list.len() == 1 && document.with_comments(chain.span) != chain.span;
    (!has_comments && !document[node.span()].contains('\n')).then_some(node)
}
