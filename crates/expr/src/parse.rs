//! Parses tokens into postfix order: every node follows its operands, and the last node is the root.

use std::ops::Range;

use rowmill_types::{Column, ColumnId, DataType};

use crate::call::Bind;
use crate::operators::{self, Binary};
use crate::token::{Lexer, Token};
use crate::{Mistake, functions};

/// How deep parentheses, arguments and the middle parts of `? :` may nest. Chains are read in loops, and have no limit.
const MAX_DEPTH: usize = 200;

pub enum Syntax<'a> {
    Literal(Column),
    /// A component, if one is given, and a name.
    Column(Option<&'a str>, &'a str),
    Lineage(ColumnId),
    /// A namespace, if one is given, and a name.
    Variable(Option<&'a str>, &'a str),
    /// `NULL(…)` of this kind of type, after this many sizes.
    Null(DataType, usize),
    /// A cast to this kind of type, after this many sizes and its operand.
    Cast(DataType, usize),
    /// The operator or function of this name, after this many operands.
    Apply(&'static str, Bind, usize),
}

pub struct Node<'a> {
    pub syntax: Syntax<'a>,
    /// Its bytes in the source, with its operands.
    pub part: Range<usize>,
}

pub fn parse(source: &str) -> Result<Vec<Node<'_>>, Mistake> {
    let mut lexer = Lexer::new(source);
    let mut tokens = vec![lexer.token()?];
    while !matches!(tokens.last(), Some((Token::End, _))) {
        tokens.push(lexer.token()?);
    }
    let mut parser = Parser { source, tokens, at: 0, depth: 0, nodes: Vec::new() };
    parser.expression()?;
    match parser.peek(0) {
        Token::End => Ok(parser.nodes),
        _ => Err(parser.unexpected("an operator")),
    }
}

struct Parser<'a> {
    source: &'a str,
    /// They end with [`Token::End`], which is never passed.
    tokens: Vec<(Token<'a>, Range<usize>)>,
    at: usize,
    depth: usize,
    nodes: Vec<Node<'a>>,
}

impl<'a> Parser<'a> {
    fn peek(&self, ahead: usize) -> &Token<'a> {
        self.tokens.get(self.at + ahead).map_or(&Token::End, |token| &token.0)
    }

    /// The bytes of the next token.
    fn part(&self) -> Range<usize> {
        self.tokens[self.at].1.clone()
    }

    /// The bytes from `start` to the end of the last token that was read.
    fn since(&self, start: usize) -> Range<usize> {
        start..self.tokens[self.at - 1].1.end
    }

    fn eat(&mut self, symbol: &str) -> bool {
        let found = matches!(self.peek(0), Token::Symbol(next) if *next == symbol);
        self.at += usize::from(found);
        found
    }

    fn expect(&mut self, symbol: &str) -> Result<(), Mistake> {
        if self.eat(symbol) { Ok(()) } else { Err(self.unexpected(&format!("`{symbol}`"))) }
    }

    fn unexpected(&self, wanted: &str) -> Mistake {
        let found = match self.peek(0) {
            Token::End => "the expression ends".to_owned(),
            Token::Literal(_) => "found a value".to_owned(),
            _ => format!("found `{}`", &self.source[self.part()]),
        };
        Mistake::new("syntax", format!("expected {wanted}, but {found}"), &self.part())
    }

    fn emit(&mut self, syntax: Syntax<'a>, start: usize) {
        self.nodes.push(Node { syntax, part: self.since(start) });
    }

    /// Emits nodes that group to the right, and so all end here.
    fn emit_nested(&mut self, pending: Vec<(Syntax<'a>, usize)>) {
        pending.into_iter().rev().for_each(|(syntax, start)| self.emit(syntax, start));
    }

    fn expression(&mut self) -> Result<(), Mistake> {
        if self.depth > MAX_DEPTH {
            let message = format!("the expression nests more than {MAX_DEPTH} deep");
            return Err(Mistake::new("limit", message, &self.part()).help("compute a part of it in an earlier step"));
        }
        self.depth += 1;
        let mut conditionals = Vec::new();
        loop {
            let start = self.part().start;
            self.chain()?;
            if !self.eat("?") {
                break;
            }
            self.expression()?;
            self.expect(":")?;
            conditionals.push((Syntax::Apply("? :", operators::conditional, 3), start));
        }
        self.emit_nested(conditionals);
        self.depth -= 1;
        Ok(())
    }

    /// Operands with binary operators between them.
    fn chain(&mut self) -> Result<(), Mistake> {
        let mut waiting: Vec<(&Binary, usize)> = Vec::new();
        loop {
            let mut start = self.part().start;
            self.prefixed()?;
            let next = if let Token::Symbol(symbol) = self.peek(0) { operators::binary(symbol) } else { None };
            let precedence = next.map_or(0, |next| next.precedence);
            while let Some((operator, left)) = waiting.pop_if(|(operator, _)| operator.precedence >= precedence) {
                start = left;
                self.emit(Syntax::Apply(operator.symbol, operator.bind, 2), start);
            }
            let Some(next) = next else { return Ok(()) };
            self.at += 1;
            waiting.push((next, start));
        }
    }

    /// An operand after any unary operators and casts.
    fn prefixed(&mut self) -> Result<(), Mistake> {
        let mut prefixes = Vec::new();
        loop {
            let start = self.part().start;
            if let Token::Symbol(symbol) = *self.peek(0)
                && let Some(bind) = operators::unary(symbol)
            {
                self.at += 1;
                prefixes.push((Syntax::Apply(symbol, bind, 1), start));
            } else if self.at_cast() {
                let (kind, sizes) = self.data_type()?;
                prefixes.push((Syntax::Cast(kind, sizes), start));
            } else {
                break;
            }
        }
        self.operand()?;
        self.emit_nested(prefixes);
        Ok(())
    }

    /// A misspelled type counts where no column could stand, since columns too may be called `DT_…`.
    fn at_cast(&self) -> bool {
        let (Token::Symbol("("), Token::Word(name)) = (self.peek(0), self.peek(1)) else { return false };
        let only_a_cast = match (self.peek(2), self.peek(3)) {
            (Token::Symbol(","), _) | (Token::Symbol(")"), Token::Symbol("(")) => true,
            (Token::Symbol(")"), next) => !matches!(next, Token::Symbol(_) | Token::End),
            _ => false,
        };
        DataType::named(name).is_some() || (only_a_cast && name.to_ascii_uppercase().starts_with("DT_"))
    }

    /// `(DT_NUMERIC, 10, 2)`: the kind of type, and the number of its sizes.
    fn data_type(&mut self) -> Result<(DataType, usize), Mistake> {
        self.expect("(")?;
        let Token::Word(name) = *self.peek(0) else { return Err(self.unexpected("a type such as DT_I4")) };
        let kind = DataType::named(name).ok_or_else(|| {
            Mistake::new("unknown-type", format!("there is no type `{name}`"), &self.part())
                .suggest(name, DataType::names())
        })?;
        self.at += 1;
        Ok((kind, self.rest_of_list()?))
    }

    /// Reads up to the `)` of a list whose first item has been read, and counts the other items.
    fn rest_of_list(&mut self) -> Result<usize, Mistake> {
        let mut count = 0;
        while self.eat(",") {
            self.expression()?;
            count += 1;
        }
        self.expect(")").map(|()| count)
    }

    fn operand(&mut self) -> Result<(), Mistake> {
        let start = self.part().start;
        if self.eat("(") {
            self.expression()?;
            return self.expect(")");
        }
        let syntax = match (self.peek(0), self.peek(1)) {
            (&(Token::Word(name) | Token::Bracketed(name)), Token::Symbol("(")) => self.call(name)?,
            _ => self.leaf()?,
        };
        self.emit(syntax, start);
        Ok(())
    }

    fn call(&mut self, name: &str) -> Result<Syntax<'a>, Mistake> {
        let part = self.part();
        self.at += 1;
        if name.eq_ignore_ascii_case("NULL") {
            return self.data_type().map(|(kind, sizes)| Syntax::Null(kind, sizes));
        }
        let function = functions::named(name, &part)?;
        self.expect("(")?;
        let mut count = 0;
        if !self.eat(")") {
            self.expression()?;
            count = 1 + self.rest_of_list()?;
        }
        function.check_count(count, &self.since(part.start))?;
        Ok(Syntax::Apply(function.name, function.bind, count))
    }

    fn leaf(&mut self) -> Result<Syntax<'a>, Mistake> {
        let syntax = match (self.peek(0), self.peek(1), self.peek(2)) {
            (
                &(Token::Word(component) | Token::Bracketed(component)),
                Token::Symbol("."),
                &(Token::Word(name) | Token::Bracketed(name)),
            ) => {
                self.at += 2;
                Syntax::Column(Some(component), name)
            }
            (&Token::Word(word), ..) => match word.to_ascii_uppercase().as_str() {
                "TRUE" => Syntax::Literal(Column::int(DataType::Bool, 1)),
                "FALSE" => Syntax::Literal(Column::int(DataType::Bool, 0)),
                "NULL" => {
                    return Err(Mistake::new("syntax", "NULL needs a type", &self.part())
                        .help("write NULL(DT_I4) or the like for a value, and ISNULL(…) for a test"));
                }
                _ => Syntax::Column(None, word),
            },
            (&Token::Bracketed(name), ..) => Syntax::Column(None, name),
            (Token::Literal(value), ..) => Syntax::Literal(value.clone()),
            (&Token::Lineage(id), ..) => Syntax::Lineage(id),
            (&Token::Variable(namespace, name), ..) => Syntax::Variable(namespace, name),
            (Token::Symbol(_) | Token::End, ..) => return Err(self.unexpected("a value")),
        };
        self.at += 1;
        Ok(syntax)
    }
}
