//! Cuts the source into tokens.

use std::ops::Range;

use rowmill_types::{Column, ColumnId};

use crate::{Mistake, literal};

/// Those of two characters come first, so that the longest one wins.
const SYMBOLS: [&str; 24] = [
    "==", "!=", "<=", ">=", "&&", "||", "<", ">", "+", "-", "*", "/", "%", "&", "|", "^", "~", "!", "?", ":", "(", ")",
    ",", ".",
];

#[derive(Debug, Clone)]
pub enum Token<'a> {
    /// A number or a string.
    Literal(Column),
    /// A name without brackets, which may be a keyword.
    Word(&'a str),
    /// What stands between `[` and `]`.
    Bracketed(&'a str),
    /// `#147`.
    Lineage(ColumnId),
    /// A namespace, if one is given, and a name.
    Variable(Option<&'a str>, &'a str),
    Symbol(&'static str),
    End,
}

pub struct Lexer<'a> {
    source: &'a str,
    at: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(source: &'a str) -> Self {
        Self { source, at: 0 }
    }

    /// The next token and its bytes.
    pub fn token(&mut self) -> Result<(Token<'a>, Range<usize>), Mistake> {
        self.take_while(char::is_whitespace);
        let start = self.at;
        let mut ahead = self.rest().chars();
        let token = match (ahead.next(), ahead.next()) {
            (None, _) => Token::End,
            (Some('"'), _) => {
                let (text, end) = literal::string(self.source, start)?;
                self.at = end;
                Token::Literal(text)
            }
            (Some('0'..='9'), _) | (Some('.'), Some('0'..='9')) => Token::Literal(self.number()?),
            (Some('['), _) => Token::Bracketed(self.bracketed()?),
            (Some('@'), _) => self.variable()?,
            (Some('#'), _) => self.lineage()?,
            (Some(first), _) if starts_word(first) => Token::Word(self.take_while(continues_word)),
            (Some(first), _) => Token::Symbol(self.symbol(first)?),
        };
        Ok((token, start..self.at))
    }

    fn rest(&self) -> &'a str {
        &self.source[self.at..]
    }

    fn take_while(&mut self, mut wanted: impl FnMut(char) -> bool) -> &'a str {
        let rest = self.rest();
        let len = rest.find(|c| !wanted(c)).unwrap_or(rest.len());
        self.at += len;
        &rest[..len]
    }

    fn number(&mut self) -> Result<Column, Mistake> {
        let start = self.at;
        let hex = literal::hex_digits(self.rest()).is_some();
        let mut before = ' ';
        let text = self.take_while(|c| {
            let signs_exponent = !hex && matches!((std::mem::replace(&mut before, c), c), ('e' | 'E', '+' | '-'));
            c.is_alphanumeric() || c == '.' || signs_exponent
        });
        literal::number(text, &(start..self.at))
    }

    fn bracketed(&mut self) -> Result<&'a str, Mistake> {
        let Some((name, _)) = self.rest()[1..].split_once(']') else {
            return Err(Mistake::new("syntax", "this `[` is never closed", &(self.at..self.at + 1)));
        };
        self.at += name.len() + 2;
        Ok(name)
    }

    fn variable(&mut self) -> Result<Token<'a>, Mistake> {
        let start = self.at;
        self.at += 1;
        let name = if self.rest().starts_with('[') { self.bracketed()? } else { self.take_while(continues_word) };
        if name.is_empty() || self.rest().starts_with("::") {
            return Err(Mistake::new("syntax", "this is not the name of a variable", &(start..self.at))
                .help("write @Name, @[Any Name] or @[Namespace::Name]"));
        }
        Ok(match name.split_once("::") {
            Some((namespace, name)) => Token::Variable(Some(namespace), name),
            None => Token::Variable(None, name),
        })
    }

    fn lineage(&mut self) -> Result<Token<'a>, Mistake> {
        let start = self.at;
        self.at += 1;
        let id = self.take_while(|c| c.is_ascii_digit()).parse();
        id.map(|id| Token::Lineage(ColumnId(id))).map_err(|_| {
            Mistake::new("syntax", "`#` is not followed by the lineage id of a column", &(start..self.at))
                .help("name the column instead, as in [Any Name]")
        })
    }

    fn symbol(&mut self, first: char) -> Result<&'static str, Mistake> {
        if let Some(symbol) = SYMBOLS.into_iter().find(|symbol| self.rest().starts_with(symbol)) {
            self.at += symbol.len();
            return Ok(symbol);
        }
        let part = self.at..self.at + first.len_utf8();
        Err(Mistake::new("syntax", format!("`{}` has no meaning here", first.escape_debug()), &part).help(
            match first {
                '=' => "compare with `==`",
                '\'' | '‘' | '“' => "write text between plain double quotes",
                _ => "write a name that has such a character in brackets, as in [Any Name]",
            },
        ))
    }
}

fn starts_word(c: char) -> bool {
    c.is_alphabetic() || c == '_'
}

fn continues_word(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '@' | '$' | '#')
}
