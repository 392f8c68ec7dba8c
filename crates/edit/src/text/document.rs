//! A parsed text, with its blocks and lines.

use std::ops::Index;

use halfarrow_syntax::ast::{File, Name};
use halfarrow_syntax::{FileId, Sources, Span, Symbols, Token, TokenKind as K, Usage, format, parse};

use crate::Fallible;

/// No line is made longer than this by adding a bond or a `layout` entry to it.
pub const LINE_WIDTH: usize = 120;

pub struct Document {
    sources: Sources,
    id: FileId,
    /// The text after one line end, since spans count from one.
    padded: String,
    pub file: File,
    tokens: Vec<Token>,
    /// In the order in which they open. The first is the file.
    blocks: Vec<Block>,
}

/// The file, or what stands in a pair of braces.
pub struct Block {
    pub inside: Span,
    pub statements: Vec<Span>,
    parent: Option<usize>,
}

impl Block {
    pub fn is_file(&self) -> bool {
        self.parent.is_none()
    }

    /// With its braces.
    pub fn braces(&self) -> Span {
        span(self.inside.start - 1, self.inside.end + 1)
    }

    /// How many of its statements start at or before the offset.
    pub fn count_to(&self, offset: u32) -> usize {
        self.statements.partition_point(|statement| statement.start <= offset)
    }
}

pub fn span(start: u32, end: u32) -> Span {
    Span { start, end }
}

pub fn holds(outer: Span, inner: Span) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

impl Index<Span> for Document {
    type Output = str;

    fn index(&self, span: Span) -> &str {
        &self.padded[span.start as usize..span.end as usize]
    }
}

impl Index<Name> for Document {
    type Output = str;

    fn index(&self, name: Name) -> &str {
        &self[name.span]
    }
}

impl Document {
    /// # Errors
    /// The message of the first syntax error.
    pub fn parse(text: &str) -> Fallible<Self> {
        let mut sources = Sources::default();
        let id = sources.add_text("the text", text).map_err(|error| error.message)?;
        let parsed = parse(&sources, id, &mut Symbols::default());
        if let Some(error) = parsed.diagnostics.into_iter().next() {
            return Err(error.message);
        }
        let blocks = blocks(&parsed.tokens, sources.span(id));
        Ok(Self { sources, id, padded: format!("\n{text}"), file: parsed.file, tokens: parsed.tokens, blocks })
    }

    pub fn text(&self) -> &str {
        &self.padded[1..]
    }

    /// The models count from one.
    pub fn model_number(&self, name: &str) -> Option<usize> {
        self.file.models.iter().position(|model| self[model.name] == *name).map(|index| index + 1)
    }

    pub fn formatted(&self) -> Option<String> {
        format(&self.sources, self.id).ok()
    }

    pub fn tokens_in(&self, within: Span) -> &[Token] {
        let from = |offset| self.tokens.partition_point(|token| token.span.start < offset);
        &self.tokens[from(within.start)..from(within.end)]
    }

    pub fn comments_in(&self, within: Span) -> impl Iterator<Item = Span> {
        self.tokens_in(within).iter().filter(|token| token.kind == K::Comment).map(|token| token.span)
    }

    /// The text without its spaces and comments, by which paths are compared.
    pub fn compact(&self, within: Span) -> String {
        self.tokens_in(within).iter().filter(|token| is_code(token)).map(|token| &self[token.span]).collect()
    }

    /// The first token from the offset on that is no space. The end of the text counts as one.
    pub fn token_after(&self, offset: u32) -> Token {
        let rest = &self.tokens[self.tokens.partition_point(|token| token.span.start < offset)..];
        *rest.iter().find(|token| token.kind != K::Space).unwrap_or(&self.tokens[self.tokens.len() - 1])
    }

    /// The end of the last token before the offset that is no space, comment or line end.
    pub fn code_before(&self, offset: u32) -> u32 {
        self.tokens_in(span(0, offset)).iter().rfind(|token| is_code(token)).map_or(1, |token| token.span.end)
    }

    /// The brackets that open next after the offset, with what is in them, if they are of this kind.
    pub fn brackets_after(&self, offset: u32, kind: K) -> Option<Span> {
        let open = Some(self.token_after(offset)).filter(|token| token.kind == kind)?;
        let mut depth = 0;
        let close = self.tokens_in(span(open.span.start, u32::MAX)).iter().find(|token| {
            depth += nesting(token.kind);
            depth == 0
        })?;
        Some(open.span.to(close.span))
    }

    pub fn with_indices(&self, name: Name) -> Span {
        self.brackets_after(name.span.end, K::OpenBracket).map_or(name.span, |indices| name.span.to(indices))
    }

    /// The names of a path, without its indices.
    pub fn segments(&self, path: Span) -> Vec<&str> {
        let mut depth = 0;
        let names = self.tokens_in(path).iter().filter(|token| {
            depth += nesting(token.kind);
            depth == 0 && token.kind == K::Name
        });
        names.map(|name| &self[name.span]).collect()
    }

    /// The items of a statement that is keywords and a list, such as `port in a, b`.
    pub fn items(&self, statement: Span) -> Vec<Span> {
        let (mut parts, mut depth, mut is_new) = (Vec::<Span>::new(), 0, true);
        let code = self.tokens_in(statement).iter().filter(|token| is_code(token));
        for token in code.skip_while(|token| token.usage == Usage::Keyword) {
            depth += nesting(token.kind);
            match parts.last_mut() {
                _ if depth == 0 && token.kind == K::Comma => is_new = true,
                Some(part) if !is_new => part.end = token.span.end,
                _ => {
                    parts.push(token.span);
                    is_new = false;
                }
            }
        }
        parts
    }

    pub fn root(&self) -> &Block {
        &self.blocks[0]
    }

    /// The first block that opens in the span.
    pub fn block_in(&self, within: Span) -> Option<&Block> {
        let first = self.blocks.partition_point(|block| block.inside.start <= within.start);
        self.blocks.get(first).filter(|block| block.inside.end < within.end)
    }

    /// The first block that opens after the offset, where the grammar demands one.
    pub fn block_after(&self, offset: u32) -> &Block {
        self.block_in(span(offset, u32::MAX)).unwrap_or(self.root())
    }

    /// The innermost block around a token.
    pub fn block_at(&self, offset: u32) -> &Block {
        let mut block = &self.blocks[self.blocks.partition_point(|block| block.inside.start <= offset).max(1) - 1];
        while let Some(parent) = block.parent.filter(|_| block.inside.end <= offset) {
            block = &self.blocks[parent];
        }
        block
    }

    /// The innermost statement around a token.
    pub fn statement_at(&self, offset: u32) -> Span {
        let block = self.block_at(offset);
        block.statements[block.count_to(offset) - 1]
    }

    /// From the innermost outwards.
    pub fn statements_around(&self, offset: u32) -> impl Iterator<Item = Span> {
        let blocks = std::iter::successors(Some(self.block_at(offset)), |block| Some(&self.blocks[block.parent?]));
        blocks.filter_map(move |block| {
            block.statements[..block.count_to(offset)].last().copied().filter(|it| offset < it.end)
        })
    }

    pub fn line_start(&self, offset: u32) -> u32 {
        self.padded[..offset as usize].rfind('\n').map_or(1, |end| end as u32 + 1)
    }

    /// The offset of the line end, or of the end of the text.
    pub fn line_end(&self, offset: u32) -> u32 {
        self.padded[offset as usize..].find('\n').map_or(self.padded.len() as u32, |length| offset + length as u32)
    }

    pub fn line(&self, offset: u32) -> &str {
        &self[span(self.line_start(offset), self.line_end(offset))]
    }

    /// Counts from one.
    pub fn line_number(&self, offset: u32) -> usize {
        self.padded[..offset as usize].matches('\n').count()
    }

    /// Whether the line at the offset has room for this much more text.
    pub fn has_room(&self, offset: u32, text: &str) -> bool {
        self.line(offset).chars().count() + text.chars().count() <= LINE_WIDTH
    }

    /// Of the line that holds the offset.
    pub fn indent(&self, offset: u32) -> &str {
        let start = self.line_start(offset);
        &self[span(start, self.token_after(start).span.start)]
    }

    pub fn starts_line(&self, offset: u32) -> bool {
        self.token_after(self.line_start(offset)).span.start == offset
    }

    /// What follows a statement and its semicolons.
    pub fn token_after_statement(&self, statement: Span) -> Token {
        let mut token = self.token_after(statement.end);
        while token.kind == K::Semicolon {
            token = self.token_after(token.span.end);
        }
        token
    }

    pub fn ends_line(&self, statement: Span) -> bool {
        matches!(self.token_after_statement(statement).kind, K::LineEnd | K::Comment | K::End)
    }

    /// What to put between the statements that take the place of this one.
    pub fn statement_break(&self, statement: Span) -> String {
        let has_own_lines = self.starts_line(statement.start) && self.ends_line(statement);
        if has_own_lines { format!("\n{}", self.indent(statement.start)) } else { "; ".into() }
    }

    pub fn arrow(&self) -> &'static str {
        if self.is_tight(K::Arrow) { "->" } else { " -> " }
    }

    pub fn comma(&self) -> &'static str {
        if self.is_tight(K::Comma) { "," } else { ", " }
    }

    pub fn equals(&self) -> &'static str {
        if self.is_tight(K::Equals) { "=" } else { " = " }
    }

    /// Whether the first few such tokens all have no space after them.
    fn is_tight(&self, kind: K) -> bool {
        let mut uses = self.tokens.windows(2).filter(|pair| pair[0].kind == kind).take(8).peekable();
        uses.peek().is_some() && uses.all(|pair| is_code(&pair[1]))
    }

    /// One level of indentation, as this text has it.
    pub fn indent_unit(&self) -> &str {
        let outermost = self.blocks.iter().filter(|block| block.parent == Some(0));
        let first_lines =
            outermost.filter_map(|block| block.statements.first()).filter(|it| self.starts_line(it.start));
        first_lines.map(|statement| self.indent(statement.start)).find(|indent| !indent.is_empty()).unwrap_or("  ")
    }

    /// Of the line on which the statement that has this block starts.
    pub fn outer_indent(&self, block: &Block) -> &str {
        if block.is_file() { "" } else { self.indent(self.statement_at(block.inside.start - 1).start) }
    }

    /// Of a new line in the block.
    pub fn inner_indent(&self, block: &Block) -> String {
        match block.statements.iter().find(|statement| self.starts_line(statement.start)) {
            Some(statement) => self.indent(statement.start).to_owned(),
            None if block.is_file() => String::new(),
            None => [self.outer_indent(block), self.indent_unit()].concat(),
        }
    }

    /// A statement with the comments on the lines right above it, and the one after it. Those that open the file are
    /// about the file.
    pub fn with_comments(&self, statement: Span) -> Span {
        let mut start = statement.start;
        while self.starts_line(start) && self.line_start(start) > 1 {
            let first = self.token_after(self.line_start(self.line_start(start) - 1));
            if first.kind != K::Comment {
                break;
            }
            start = first.span.start;
        }
        let after = self.token_after_statement(statement);
        let has_own_comment = after.kind == K::Comment && self.starts_line(statement.start);
        span(
            if self.line_start(start) == 1 { statement.start } else { start },
            if has_own_comment { after.span.end } else { statement.end },
        )
    }

    /// Text that starts at this offset, with its later lines indented as if it stood at the margin.
    pub fn dedent(&self, text: &str, offset: u32) -> String {
        text.replace(&format!("\n{}", self.indent(offset)), "\n")
    }

    /// A block on lines of its own.
    pub fn braced(&self, head: &str, lines: &[String]) -> String {
        let unit = self.indent_unit();
        format!("{head} {{\n{unit}{}\n}}", indented(&lines.join("\n"), unit))
    }
}

/// Indents the lines after the first, except empty ones.
pub fn indented(text: &str, indent: &str) -> String {
    let mut lines = text.split('\n');
    let first = lines.next().unwrap_or_default().to_owned();
    lines.fold(first, |text, line| text + "\n" + if line.is_empty() { "" } else { indent } + line)
}

fn is_code(token: &Token) -> bool {
    !matches!(token.kind, K::Space | K::LineEnd | K::Comment | K::End)
}

pub fn nesting(kind: K) -> i32 {
    match kind {
        K::OpenParen | K::OpenBracket | K::OpenBrace => 1,
        K::CloseParen | K::CloseBracket | K::CloseBrace => -1,
        _ => 0,
    }
}

fn blocks(tokens: &[Token], whole: Span) -> Vec<Block> {
    let mut blocks = vec![Block { inside: whole, statements: Vec::new(), parent: None }];
    let mut open = 0;
    for token in tokens.iter().filter(|token| is_code(token)) {
        let kind = Some(token.kind).filter(|_| token.usage != Usage::Verbatim);
        if kind == Some(K::CloseBrace) {
            blocks[open].inside.end = token.span.start;
            open = blocks[open].parent.unwrap_or(0);
        }
        match blocks[open].statements.last_mut() {
            _ if kind == Some(K::Semicolon) => {}
            Some(statement) if !token.starts_statement => statement.end = token.span.end,
            _ => blocks[open].statements.push(token.span),
        }
        if kind == Some(K::OpenBrace) {
            let inside = span(token.span.end, token.span.end);
            blocks.push(Block { inside, statements: Vec::new(), parent: Some(open) });
            open = blocks.len() - 1;
        }
    }
    blocks
}
