//! The words and signs of SQL, each with its place. Any text has tokens, however wrong it is.

use std::ops::Range;

use crate::Dialect;

/// What a token is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    /// A keyword, or a name without quotes.
    Word,
    /// A name in brackets or quotes.
    Quoted,
    /// A string.
    Text,
    Number,
    /// `@name`.
    Variable,
    /// The parameter at this position.
    Marker(usize),
    /// One character of punctuation.
    Sign,
    /// A quote or a comment that is never closed, with the rest of the text.
    Unclosed,
}

/// A word, a value or a sign.
#[derive(Debug, Clone)]
pub(crate) struct Token {
    pub kind: Kind,
    /// What it says, without quotes.
    pub text: String,
    pub range: Range<usize>,
}

/// The reserved words of T-SQL that statements use. None is a name unless it is quoted.
const RESERVED: &str = "add all alter and any as asc begin between by cascade case check clustered collate column \
    commit constraint convert create cross current current_date current_time current_timestamp current_user database \
    declare default delete desc distinct drop else end escape except exec execute exists fetch for foreign from full \
    function grant group having identity if in index inner insert intersect into is join key left like merge \
    nonclustered not null of off on option or order outer over percent pivot primary procedure references right \
    rollback schema select set some table tablesample then to top transaction trigger truncate union unique unpivot \
    update user values view when where while with break continue goto return print raiserror open close deallocate \
    cursor use waitfor save tran proc revoke deny dbcc backup restore bulk checkpoint kill reconfigure shutdown";

impl Token {
    /// Whether it is one of these keywords or signs, which spaces part.
    pub fn is(&self, any: &str) -> bool {
        matches!(self.kind, Kind::Word | Kind::Sign) && any.split(' ').any(|one| one.eq_ignore_ascii_case(&self.text))
    }

    /// Another token in its place.
    pub fn respelt(&self, kind: Kind, text: &str) -> Self {
        Self { kind, text: text.to_owned(), range: self.range.clone() }
    }

    /// Whether T-SQL could take it for a name.
    pub fn is_name(&self) -> bool {
        self.kind == Kind::Quoted || self.kind == Kind::Word && !self.is(RESERVED)
    }
}

/// Looks at tokens by position, where one may be past either end.
pub(crate) trait Tokens {
    /// Whether the token here is one of these keywords or signs.
    fn has(&self, at: usize, any: &str) -> bool;

    /// Whether the token before this one is.
    fn follows(&self, at: usize, any: &str) -> bool {
        self.has(at.wrapping_sub(1), any)
    }

    /// Whether the token here could be a name.
    fn has_name(&self, at: usize) -> bool;
}

impl Tokens for [Token] {
    fn has(&self, at: usize, any: &str) -> bool {
        self.get(at).is_some_and(|token| token.is(any))
    }

    fn has_name(&self, at: usize) -> bool {
        self.get(at).is_some_and(Token::is_name)
    }
}

/// Whether two names are the same in any case.
pub(crate) fn same(one: &str, other: &str) -> bool {
    match one.is_ascii() && other.is_ascii() {
        true => one.eq_ignore_ascii_case(other),
        false => one.chars().flat_map(char::to_lowercase).eq(other.chars().flat_map(char::to_lowercase)),
    }
}

/// The tokens of text in a dialect. Spaces and comments lie between them.
pub(crate) fn tokens(text: &str, dialect: Dialect) -> Vec<Token> {
    let (mut tokens, mut start) = (Vec::new(), 0);
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let unclosed = || (rest.len(), Some((Kind::Unclosed, rest.into())));
        let (length, token) = next(rest, first, dialect).unwrap_or_else(unclosed);
        tokens.extend(token.map(|(kind, text)| Token { kind, text, range: start..start + length }));
        start += length;
    }
    tokens
}

/// The length of what opens the text, and the token that it is, if any. `None` if it is never closed.
fn next(rest: &str, first: char, dialect: Dialect) -> Option<(usize, Option<(Kind, String)>)> {
    use Dialect::{MySql, PostgreSql, SqlServer, Sqlite};
    let after = &rest[first.len_utf8()..];
    let plain = |kind, length: usize| Some((length, Some((kind, rest[..length].to_owned()))));
    let quoted = |kind, open: usize, close, escapes| {
        unquote(&rest[open..], close, escapes).map(|(length, text)| (open + length, Some((kind, text))))
    };
    let in_word = |c: char| c.is_alphanumeric() || "_$".contains(c) || dialect == SqlServer && "@#".contains(c);
    let word = || rest.len() - after.trim_start_matches(in_word).len();
    let line = || Some((rest.find(['\n', '\r']).unwrap_or(rest.len()), None));
    match first {
        _ if first.is_whitespace() || first == '\u{feff}' => Some((first.len_utf8(), None)),
        '-' if after.starts_with('-') => line(),
        '#' if dialect == MySql => line(),
        '/' if after.starts_with('*') => Some((comment(rest, matches!(dialect, SqlServer | PostgreSql))?, None)),
        '\'' => quoted(Kind::Text, 1, '\'', dialect == MySql),
        'N' | 'n' if dialect == SqlServer && after.starts_with('\'') => quoted(Kind::Text, 2, '\'', false),
        'E' | 'e' if dialect == PostgreSql && after.starts_with('\'') => quoted(Kind::Text, 2, '\'', true),
        '"' => quoted(Kind::Quoted, 1, '"', dialect == MySql),
        '[' if matches!(dialect, SqlServer | Sqlite) => quoted(Kind::Quoted, 1, ']', false),
        '`' if matches!(dialect, MySql | Sqlite) => quoted(Kind::Quoted, 1, '`', false),
        '$' if dialect == PostgreSql
            && let Some(tag) = dollar_tag(rest) =>
        {
            plain(Kind::Text, rest[tag.len()..].find(tag)? + 2 * tag.len())
        }
        '@' if after.starts_with(in_word) => plain(Kind::Variable, word()),
        '#' if dialect == SqlServer => plain(Kind::Word, word()),
        '0'..='9' => plain(Kind::Number, number(rest)),
        '.' if after.starts_with(|c: char| c.is_ascii_digit()) => plain(Kind::Number, number(rest)),
        _ if first.is_alphabetic() || first == '_' => plain(Kind::Word, word()),
        _ => plain(Kind::Sign, first.len_utf8()),
    }
}

/// The length of what follows an opening quote, up to and with the closing one, and what it says.
fn unquote(rest: &str, close: char, escapes: bool) -> Option<(usize, String)> {
    let (mut text, mut chars) = (String::new(), rest.char_indices().peekable());
    loop {
        match chars.next()? {
            (_, '\\') if escapes => text.push(chars.next()?.1),
            (at, c) if c == close && chars.next_if(|&(_, next)| next == close).is_none() => {
                return Some((at + 1, text));
            }
            (_, c) => text.push(c),
        }
    }
}

fn comment(rest: &str, nests: bool) -> Option<usize> {
    let (mut depth, mut at) = (1, 2);
    while depth > 0 {
        (depth, at) = match rest.as_bytes().get(at..at + 2)? {
            b"*/" => (depth - 1, at + 2),
            b"/*" if nests => (depth + 1, at + 2),
            _ => (depth, at + 1),
        };
    }
    Some(at)
}

/// The `$tag$` that opens a string of PostgreSQL's.
fn dollar_tag(rest: &str) -> Option<&str> {
    let end = rest[1..].trim_start_matches(|c: char| c.is_alphanumeric() || c == '_').strip_prefix('$')?;
    Some(&rest[..rest.len() - end.len()]).filter(|tag| !tag[1..].starts_with(|c: char| c.is_ascii_digit()))
}

fn number(rest: &str) -> usize {
    if let Some(hex) = rest.strip_prefix("0x").or(rest.strip_prefix("0X")) {
        return rest.len() - hex.trim_start_matches(|c: char| c.is_ascii_hexdigit()).len();
    }
    let digit = |c: char| c.is_ascii_digit();
    let after = rest.trim_start_matches(|c| digit(c) || c == '.');
    let exponent = after.strip_prefix(['e', 'E']).map(|power| power.strip_prefix(['+', '-']).unwrap_or(power));
    let end = exponent.filter(|power| power.starts_with(digit)).map_or(after, |power| power.trim_start_matches(digit));
    rest.len() - end.len()
}
