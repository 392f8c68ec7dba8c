//! The blocks of a text and the names in them, found from its tokens alone, since it is half written.

use halfarrow_syntax::{TokenKind, tokenize};

#[derive(Clone, Copy)]
pub struct Word<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    pub start: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    File,
    Model,
    /// Of a `for` or an `if`.
    Block,
    Chart,
    /// Of a macro-step.
    Macro,
    Step,
    Actions,
    Law,
    Experiment,
    Layout,
}

pub struct Block<'a> {
    pub place: Place,
    pub outer: Option<usize>,
    /// Of a model; or the type of the element whose law it is.
    pub name: &'a str,
    pub description: Option<&'a str>,
    pub entries: Vec<Entry<'a>>,
}

#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub name: &'a str,
    /// The keyword that declares it, or `node`.
    pub role: &'a str,
    /// Of a node.
    pub type_name: &'a str,
    pub description: Option<&'a str>,
    /// The block of a chart.
    pub inside: Option<usize>,
    pub start: usize,
}

pub struct Outline<'a> {
    /// The file comes first.
    pub blocks: Vec<Block<'a>>,
    /// The block at the cursor, and the words of its statement before the cursor.
    pub here: usize,
    pub before: Vec<Word<'a>>,
}

pub fn words(text: &str) -> impl Iterator<Item = Word<'_>> {
    tokenize(text, 0).into_iter().map(|token| {
        let (start, end) = (token.span.start as usize, token.span.end as usize);
        Word { kind: token.kind, text: &text[start..end], start }
    })
}

impl<'a> Outline<'a> {
    pub fn new(text: &'a str, cursor: usize) -> Self {
        use TokenKind::*;
        let file = Block { place: Place::File, outer: None, name: "", description: None, entries: Vec::new() };
        let mut outline = Self { blocks: vec![file], here: 0, before: Vec::new() };
        let (mut block, mut statement, mut has_passed) = (0, Vec::<Word>::new(), false);
        for word in words(text).filter(|word| !matches!(word.kind, Space | Comment)) {
            if word.start >= cursor && !std::mem::replace(&mut has_passed, true) {
                (outline.here, outline.before) = (block, statement.clone());
            }
            let last = statement.last().map(|last| last.kind);
            let goes_on = matches!(last, Some(Comma | Arrow | OpenParen | Plus | Minus | Star | Slash | Equals));
            match word.kind {
                // The line of the cursor is unfinished, however it ends.
                LineEnd if goes_on && !(has_passed && statement[0].start <= cursor) => continue,
                LineEnd | Semicolon | End => outline.declare(&statement, block),
                OpenBrace => block = outline.open(&statement, block),
                CloseBrace => {
                    outline.declare(&statement, block);
                    block = outline.blocks[block].outer.unwrap_or(0);
                }
                _ => {
                    statement.push(word);
                    continue;
                }
            }
            statement.clear();
        }
        outline
    }

    /// A block and those around it, up to its model or the file.
    pub fn scopes(&self, block: usize) -> impl Iterator<Item = usize> {
        let outer = |&block: &usize| self.blocks[block].outer.filter(|_| self.blocks[block].place != Place::Model);
        std::iter::successors(Some(block), outer).take(halfarrow_syntax::MAX_NESTING)
    }

    pub fn models(&self) -> impl Iterator<Item = (usize, &Block<'a>)> {
        self.blocks.iter().enumerate().filter(|(_, block)| block.place == Place::Model)
    }

    /// The block that owns what is declared in this one: its outermost chart, or else its model.
    fn owner(&self, block: usize) -> usize {
        let chart = self.scopes(block).filter(|&outer| self.blocks[outer].place == Place::Chart).last();
        chart.or_else(|| self.scopes(block).last()).unwrap_or(0)
    }

    fn open(&mut self, statement: &[Word<'a>], outer: usize) -> usize {
        let text = |place: usize| statement.get(place).map_or("", |word| word.text);
        let (number, has) = (self.blocks.len(), |keyword| statement.iter().take(3).any(|word| word.text == keyword));
        let colon = statement.iter().rposition(|word| word.kind == TokenKind::Colon).filter(|&colon| colon > 0);
        let (place, name) = match (text(0), colon) {
            (_, Some(colon)) => (Place::Law, text(colon - 1)),
            ("model", _) => (Place::Model, text(1)),
            ("grafcet", _) => (Place::Chart, ""),
            ("experiment", _) => (Place::Experiment, ""),
            ("layout", _) => (Place::Layout, ""),
            ("when" | "on", _) => (Place::Actions, ""),
            _ if has("macro") => (Place::Macro, ""),
            _ if has("step") && !has("if") => (Place::Step, ""),
            _ => (Place::Block, ""),
        };
        self.declare(statement, outer);
        let declared = statement.get(1).map(|&word| entry(word, text(0), ""));
        let mut entries = Vec::new();
        match (text(0), place, self.owner(outer)) {
            (_, Place::Chart, owner) => {
                self.blocks[owner].entries.extend(declared.map(|entry| Entry { inside: Some(number), ..entry }));
            }
            ("for", ..) => entries.extend(declared),
            _ => {}
        }
        // A model is never inside anything, whatever braces were left open before it.
        let outer = Some(if place == Place::Model { 0 } else { outer });
        self.blocks.push(Block { place, outer, name, description: description(statement), entries });
        number
    }

    fn declare(&mut self, statement: &[Word<'a>], block: usize) {
        let is_mark = |word: &&Word| matches!(word.text, "initial" | "entry" | "exit");
        let (role, rest) = match &statement[statement.iter().take_while(is_mark).count()..] {
            [port, _, rest @ ..] if port.text == "port" => (port.text, rest),
            [keyword, rest @ ..] if rest.first().is_some_and(|name| name.kind == TokenKind::Name) => {
                (keyword.text, rest)
            }
            _ => ("", statement),
        };
        let mut entries = Vec::new();
        match role {
            "param" | "var" | "input" | "output" | "discrete" | "port" | "step" | "macro" | "signal" | "fn" => {
                for item in items(rest).filter(|item| item.first().is_some_and(|name| name.kind == TokenKind::Name)) {
                    entries.push(Entry { description: description(item), ..entry(item[0], role, "") });
                }
            }
            _ => {
                let is_node = |three: &&[Word]| three[1].kind == TokenKind::Colon && three[2].kind == TokenKind::Name;
                entries
                    .extend(statement.windows(3).filter(is_node).map(|three| entry(three[2], "node", three[0].text)));
            }
        }
        let owner = self.owner(block);
        self.blocks[owner].entries.extend(entries);
    }
}

fn entry<'a>(name: Word<'a>, role: &'a str, type_name: &'a str) -> Entry<'a> {
    Entry { name: name.text, role, type_name, description: None, inside: None, start: name.start }
}

fn description<'a>(words: &[Word<'a>]) -> Option<&'a str> {
    words.last().filter(|word| word.kind == TokenKind::Text).map(|word| word.text.trim_matches('"'))
}

/// What stands between the commas outside any brackets.
fn items<'w, 'a>(words: &'w [Word<'a>]) -> impl Iterator<Item = &'w [Word<'a>]> {
    let mut depth = 0;
    words.split(move |word| {
        depth += nesting(word);
        word.kind == TokenKind::Comma && depth == 0
    })
}

pub fn nesting(word: &Word) -> i32 {
    match word.kind {
        TokenKind::OpenParen | TokenKind::OpenBracket => 1,
        TokenKind::CloseParen | TokenKind::CloseBracket => -1,
        _ => 0,
    }
}
