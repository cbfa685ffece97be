//! Gives our tokens to `sqlparser`. It has a thousand keywords, and a word is one here only where it is one in T-SQL.

use rowmill_diagnostic::{Diagnostic, Result};
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Location, Span, Token as Theirs, TokenWithSpan, Word};

use super::dialect::TransactSql;
use super::reader::{Reader, unreadable};
use super::{branches, hints};
use crate::Statement;
use crate::statement::Tree;
use crate::token::{Kind, Token, Tokens};

/// The most levels of parentheses and CASE.
const MOST_NESTED: usize = 100;

/// The most operators on the way to one operand. A chain of them makes a tree that deep.
const DEEPEST: usize = 1_000;

impl Reader<'_> {
    /// The rest, as the statement that `read` makes of it.
    pub(super) fn tree(&mut self, read: impl FnOnce(&mut Parser) -> Result<Tree, ParserError>) -> Result<Statement> {
        let (tree, recursion_limit) = self.parsed(read)?;
        Ok(Statement { recursion_limit, ..Statement::new(self.excerpt(), tree) })
    }

    /// What `read` makes of all the rest, and the limit of recursion there.
    pub(super) fn parsed<T>(
        &mut self,
        read: impl FnOnce(&mut Parser<'static>) -> Result<T, ParserError>,
    ) -> Result<(T, Option<u32>)> {
        // Their arguments have a grammar of their own.
        let is_remote =
            |pair: &&[Token]| pair.has(0, "openrowset opendatasource openxml changetable") && pair.has(1, "(");
        if let Some(call) = self.rest().windows(2).find(is_remote) {
            return Err(self.refuse(&call[0].text.to_uppercase()));
        }
        let hints::Plain { tokens, recursion_limit } = hints::strip(self)?;
        self.at = self.tokens.len();
        let too_deep = || {
            let limits = format!("more than {MOST_NESTED} levels, or {DEEPEST} operators in a chain");
            let problem = Diagnostic::error("limit", format!("the statement has {limits}"));
            problem.at(self.excerpt().place()).help("split it into simpler statements")
        };
        if is_too_deep(&tokens) {
            return Err(too_deep());
        }
        let parser = Parser::new(&TransactSql).with_recursion_limit(3 * MOST_NESTED);
        let mut parser = parser.with_tokens_with_locations(convert(&branches::enclose(tokens)));
        let whole = read(&mut parser).and_then(|read| match parser.peek_token() {
            TokenWithSpan { token: Theirs::EOF, .. } => Ok(read),
            next => parser.expected("the end of the statement", next),
        });
        whole.map(|read| (read, recursion_limit)).map_err(|error| match error {
            ParserError::RecursionLimitExceeded => too_deep(),
            ParserError::ParserError(message) | ParserError::TokenizerError(message) => self.explain(&message),
        })
    }

    /// One of the parser's messages in our words. What it found is left to the place, since that may be a secret.
    fn explain(&self, message: &str) -> Diagnostic {
        let (message, byte) = message.rsplit_once(" at Line: 1, Column: ").unwrap_or((message, ""));
        let token =
            byte.parse().ok().and_then(|byte: usize| self.tokens.iter().find(|token| token.range.start == byte));
        let expected = message.strip_prefix("Expected: ").and_then(|rest| rest.split_once(", found"));
        let cause = expected.map_or(message.to_owned(), |(what, _)| format!("{what} is expected"));
        unreadable(&cause)
            .at(token.map_or_else(|| self.excerpt().place(), |token| self.source.place(token.range.clone())))
    }
}

fn is_too_deep(tokens: &[Token]) -> bool {
    // For each open level: its set operators, the other operators of its latest item, and the comparisons and the like
    // in that item's latest operand. T-SQL chains none of those, but the parser would.
    let (mut levels, mut depth) = (vec![[0; 3]], 0);
    tokens.iter().any(|token| {
        let count = levels.len();
        let Some([sets, operators, comparisons]) = levels.last_mut() else { return false };
        if token.is(", when then else select and or join apply") {
            *comparisons = 0;
        }
        *comparisons += usize::from(token.is("= < > : like in at pivot unpivot"));
        let is_chained = *comparisons > MOST_NESTED;
        match () {
            _ if token.is("( case") => levels.push([0; 3]),
            _ if token.is(") end") && count > 1 => {
                depth -= levels.pop().map_or(0, |[sets, operators, _]| sets + operators)
            }
            _ if token.is(", when then else select") => depth -= std::mem::take(operators),
            _ if token.is("union except intersect") => (*sets, depth) = (*sets + 1, depth + 1),
            _ if token.is("+ - * / % & | ^ and or not join apply is collate") => {
                (*operators, depth) = (*operators + 1, depth + 1);
            }
            _ => {}
        }
        is_chained || depth > DEEPEST || levels.len() > MOST_NESTED
    })
}

fn convert(tokens: &[Token]) -> Vec<TokenWithSpan> {
    let (mut theirs, mut at, mut clause) = (Vec::new(), 0, "");
    while let Some(token) = tokens.get(at) {
        // The words of these clauses are keywords only inside them.
        if token.is("for") && tokens.has(at + 1, "xml json") {
            clause = "xml json path raw auto explicit root type elements binary base64 include_null_values";
        } else if token.is("offset") && is_keyword(tokens, at) {
            clause = "row rows";
        } else if token.is("select from") {
            clause = "";
        }
        let (length, converted) = match token.kind {
            // The parser takes only a number after FETCH, and any value after LIMIT.
            _ if token.is("fetch") && tokens.has(at + 1, "first next") => (2, vec![Theirs::make_keyword("LIMIT")]),
            _ if token.is("row rows") && tokens.has(at + 1, "only") => (2, Vec::new()),
            Kind::Word if token.is(clause) || is_keyword(tokens, at) => (1, vec![Theirs::make_keyword(&token.text)]),
            _ => plain(tokens, at),
        };
        let location = |byte: usize| Location::new(1, byte as u64);
        let span = Span::new(location(token.range.start), location(tokens[at + length - 1].range.end));
        theirs.extend(converted.into_iter().map(|token| TokenWithSpan::new(token, span)));
        at += length;
    }
    theirs
}

/// The functions that are called without parentheses.
const NILADIC: &str = "current_timestamp current_date current_user session_user system_user user";

fn is_keyword(tokens: &[Token], at: usize) -> bool {
    let (is, before, after) = (|any| tokens.has(at, any), |any| tokens.follows(at, any), |any| tokens.has(at + 1, any));
    let has_amount =
        |at: usize| tokens.get(at).is_some_and(|token| matches!(token.kind, Kind::Number | Kind::Variable));
    let is_zone = |at: usize| {
        tokens.has(at, "at") && tokens.has(at.wrapping_add(1), "time") && tokens.has(at.wrapping_add(2), "zone")
    };
    let in_change = || tokens.iter().any(|token| token.is("insert update delete merge"));
    let opens_value = || {
        tokens.has_name(at + 1)
            || has_amount(at + 1)
            || after("$ ( case convert null")
            || tokens.get(at + 1).is_some_and(|next| next.kind == Kind::Text)
    };
    !before(".")
        && (!tokens[at].is_name() && !is(NILADIC)
            || is("apply") && before("cross outer")
            || is("cast try_cast try_convert") && after("(")
            || is("trim") && after("(") && tokens.has(at + 3, "from")
            || is("partition") && after("by")
            || is("within") && after("group") && tokens.has(at + 2, "(")
            || is("ties rollup cube") && before("with") && !after("as (")
            || is("rollup cube") && after("(") && before("by , (")
            || is("grouping") && after("sets")
            || is("sets") && before("grouping")
            || is("rows range") && (after("unbounded current") || tokens.has(at + 2, "preceding"))
            || is("rows range") && after("between") && tokens.has(at + 3, "preceding following row")
            || is("unbounded") && after("preceding following")
            || is("preceding following") && (before("unbounded") || has_amount(at.wrapping_sub(1)))
            || is("row") && before("current")
            || is("offset") && (has_amount(at + 1) || after("("))
            || (0..3).any(|back| is_zone(at.wrapping_sub(back)))
            || is("output using") && opens_value() && !before(", set select") && in_change())
}

/// How many tokens stand here for one thing that is no keyword, and what it is to the parser.
fn plain(tokens: &[Token], at: usize) -> (usize, Vec<Theirs>) {
    let word =
        |text: &str, quote_style| Theirs::Word(Word { value: text.into(), quote_style, keyword: Keyword::NoKeyword });
    let cast = |value: Theirs, ty: &str| {
        let keyword = Theirs::make_keyword;
        vec![keyword("CAST"), Theirs::LParen, value, keyword("AS"), word(ty, None), Theirs::RParen]
    };
    let (token, after) = (&tokens[at], |any| tokens.has(at + 1, any));
    let next = tokens.get(at + 1).filter(|next| next.range.start == token.range.end);
    let text = token.text.clone();
    let one = match token.kind {
        Kind::Word if token.is(NILADIC) && !tokens.follows(at, ".") => {
            return (1, vec![word(&text, None), Theirs::LParen, Theirs::RParen]);
        }
        Kind::Word if token.is("double") && after("precision") => return (2, vec![word("float", None)]),
        Kind::Word if token.is("char character") && after("varying") => return (2, vec![word("varchar", None)]),
        Kind::Word | Kind::Variable | Kind::Marker(_) | Kind::Unclosed => word(&text, None),
        Kind::Quoted => word(&text, Some('[')),
        Kind::Text if is_alias(tokens, at) => word(&text, Some('[')),
        // Its N is the one byte that is neither a quote nor in the text.
        Kind::Text if token.range.len() > text.len() + text.matches('\'').count() + 2 => {
            Theirs::NationalStringLiteral(text)
        }
        Kind::Text => Theirs::SingleQuotedString(text),
        Kind::Number if text.starts_with("0x") || text.starts_with("0X") => Theirs::HexStringLiteral(text[2..].into()),
        Kind::Number => Theirs::Number(text, false),
        Kind::Sign => match (text.as_str(), next) {
            ("{", _) if after("d ts") && tokens.has(at + 3, "}") => {
                return (4, cast(Theirs::SingleQuotedString(tokens[at + 2].text.clone()), "datetime"));
            }
            ("$", Some(next)) if next.kind == Kind::Number => {
                return (2, cast(Theirs::Number(next.text.clone(), false), "money"));
            }
            ("$", Some(next)) if next.kind == Kind::Word => return (2, vec![word(&format!("${}", next.text), None)]),
            (".", _) if after(".") => return (1, vec![Theirs::Period, word("", Some('['))]),
            ("<", _) if after(">") => return (2, vec![Theirs::Neq]),
            ("!", _) if after("=") => return (2, vec![Theirs::Neq]),
            ("<", _) if after("=") => return (2, vec![Theirs::LtEq]),
            (">", _) if after("=") => return (2, vec![Theirs::GtEq]),
            ("!", _) if after("< >") => return (2, vec![if after("<") { Theirs::GtEq } else { Theirs::LtEq }]),
            (sign, _) => self::sign(sign),
        },
    };
    (1, vec![one])
}

/// Whether the string here names a column, as in `AS 'a'` and `SELECT 'a' = 1`.
fn is_alias(tokens: &[Token], at: usize) -> bool {
    let follows_number = tokens.get(at.wrapping_sub(1)).is_some_and(|token| token.kind == Kind::Number);
    let opens_item = follows_number || tokens.follows(at, "select distinct all percent ties , )");
    tokens.follows(at, "as") && !tokens.has(0, "create alter") || opens_item && tokens.has(at + 1, "=")
}

fn sign(text: &str) -> Theirs {
    match text {
        "(" => Theirs::LParen,
        ")" => Theirs::RParen,
        "," => Theirs::Comma,
        "." => Theirs::Period,
        "=" => Theirs::Eq,
        "<" => Theirs::Lt,
        ">" => Theirs::Gt,
        "+" => Theirs::Plus,
        "-" => Theirs::Minus,
        "*" => Theirs::Mul,
        "/" => Theirs::Div,
        "%" => Theirs::Mod,
        "&" => Theirs::Ampersand,
        "|" => Theirs::Pipe,
        "^" => Theirs::Caret,
        "~" => Theirs::Tilde,
        other => Theirs::Char(other.chars().next().unwrap_or_default()),
    }
}
