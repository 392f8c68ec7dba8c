//! Reads a text straight from its syntax tree, as the facts that an edit may or may not touch.

use halfarrow_syntax::ast::{LayoutEntry, Node, Statement, StatementKind};
use halfarrow_syntax::{Parsed, Sources, Span, Symbols, Token, TokenKind as K, parse};

pub struct Written {
    sources: Sources,
    parsed: Parsed,
    /// Of the scope: nodes outside any block, bonds outside any block, and the names of its values and charts.
    pub nodes: Vec<String>,
    pub bonds: Vec<[String; 2]>,
    pub others: Vec<String>,
    /// The charts outside any block, with their steps.
    pub charts: Vec<(String, Vec<String>)>,
    /// Of the whole text: each declaration, bond, step, transition, place and other statement, without its spacing.
    pub facts: Vec<String>,
    /// Of the whole text, in order.
    statements: Vec<Span>,
}

impl Written {
    #[track_caller]
    pub fn new(text: &str, scope: Option<&str>) -> Self {
        let mut sources = Sources::default();
        let file = sources.add_text("text", text).unwrap();
        let parsed = parse(&sources, file, &mut Symbols::default());
        assert!(parsed.diagnostics.is_empty(), "{text}\n{:?}", parsed.diagnostics);
        let (file, (nodes, bonds, others, charts, facts, statements)) = (parsed.file.clone(), Default::default());
        let mut written = Self { sources, parsed, nodes, bonds, others, charts, facts, statements };
        for model in &file.models {
            let is_scope = Some(written.sources.snippet(model.name.span)) == scope;
            model.body.iter().for_each(|statement| written.read(statement, is_scope));
        }
        file.body.iter().for_each(|statement| written.read(statement, scope.is_none()));
        written.statements.sort_unstable();
        written
    }

    fn tokens(&self, span: Span) -> impl Iterator<Item = &Token> {
        let first = self.parsed.tokens.partition_point(|token| token.span.start < span.start);
        self.parsed.tokens[first..].iter().take_while(move |token| token.span.start < span.end)
    }

    fn words(&self, span: Span) -> String {
        let code = self.tokens(span).filter(|it| !matches!(it.kind, K::Space | K::LineEnd | K::Comment | K::Semicolon));
        code.map(|token| self.sources.snippet(token.span)).collect::<Vec<_>>().join(" ")
    }

    fn fact(&mut self, kind: &str, span: Span) {
        self.facts.push(format!("{kind}: {}", self.words(span)));
    }

    fn end(&self, node: &Node) -> String {
        match node {
            Node::Refer(path) => self.words(path.span),
            Node::Declare(node) if node.indices.is_empty() => self.words(node.name.span),
            Node::Declare(node) => {
                let rest = self.words(node.name.span.to(node.span));
                rest[..=rest.find(']').unwrap()].to_owned()
            }
        }
    }

    fn read(&mut self, statement: &Statement, is_scope: bool) {
        self.statements.push(statement.span);
        match &statement.kind {
            StatementKind::Chain(lists) => self.read_chain(lists, is_scope),
            StatementKind::Declare { role, items } => {
                for item in items {
                    self.fact(&format!("{role:?}"), item.span);
                    self.others.extend(is_scope.then(|| self.sources.snippet(item.name.span).to_owned()));
                }
            }
            StatementKind::Layout(entries) => entries.iter().for_each(|entry| match entry {
                LayoutEntry::At { span, .. } => self.fact("place", *span),
                LayoutEntry::Unknown(span) => self.facts.push(self.words(*span).replace(' ', "_")),
            }),
            StatementKind::Experiment(experiment) => {
                experiment.settings.iter().for_each(|(name, value)| self.fact("setting", name.span.to(value.span)));
                experiment.plot.iter().for_each(|path| self.fact("plot", path.span));
            }
            StatementKind::Grafcet(chart) if is_scope => {
                let steps = chart.body.steps.iter().map(|step| self.words(step.name.span)).collect();
                self.others.push(self.words(chart.name.span));
                self.charts.push((self.words(chart.name.span), steps));
                self.fact("chart", statement.span);
            }
            _ => self.fact("statement", statement.span),
        }
    }

    fn read_chain(&mut self, lists: &[Vec<Node>], is_scope: bool) {
        for node in lists.iter().flatten() {
            if let Node::Declare(declaration) = node {
                self.fact("node", declaration.span);
                let name = self.end(node);
                self.nodes.extend((is_scope && declaration.indices.is_empty()).then_some(name));
            }
        }
        for pair in lists.windows(2) {
            for bond in pair[0].iter().flat_map(|tail| pair[1].iter().map(move |head| [tail, head])) {
                let ends = bond.map(|node| self.end(node));
                self.facts.push(format!("bond: {} -> {}", ends[0], ends[1]));
                let is_plain = !ends.iter().any(|end| end.contains('['));
                self.bonds.extend((is_scope && is_plain).then(|| ends.map(|end| end.replace(' ', ""))));
            }
        }
    }

    pub fn comments(&self) -> Vec<&str> {
        let comments = self.parsed.tokens.iter().filter(|token| token.kind == K::Comment);
        let mut comments: Vec<_> = comments.map(|token| self.sources.snippet(token.span)).collect();
        comments.sort_unstable();
        comments
    }

    /// The exact text of each statement that has none of these words.
    pub fn statements_without(&self, words: &[&str]) -> impl Iterator<Item = &str> {
        let is_other = |span: &&Span| !has_any(&self.words(**span), words);
        self.statements.iter().filter(is_other).map(|&span| self.sources.snippet(span))
    }
}

pub fn has_any(fact: &str, words: &[&str]) -> bool {
    fact.split(' ').any(|word| words.contains(&word))
}

/// What only the first has, and what only the second has, with repeats counted.
pub fn difference(before: &[String], after: &[String]) -> (Vec<String>, Vec<String>) {
    let (mut lost, mut gained) = (Vec::new(), after.to_vec());
    for fact in before {
        match gained.iter().position(|other| other == fact) {
            Some(index) => drop(gained.remove(index)),
            None => lost.push(fact.clone()),
        }
    }
    (lost, gained)
}
