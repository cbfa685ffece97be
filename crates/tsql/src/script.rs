//! A script as the statements that a server is sent, one after the other.

use std::ops::Range;
use std::sync::Arc;

use rowmill_diagnostic::{Diagnostic, Result, SourceText};

use crate::split::{self, Batch};
use crate::token::{Kind, Token, Tokens, tokens};
use crate::{Dialect, Markers, Sql};

/// SQL as a package has it.
#[derive(Debug, Clone, Copy)]
pub struct Script<'a> {
    /// Any number of statements.
    pub text: &'a str,
    /// Whether it is T-SQL, or else the target's own.
    pub is_tsql: bool,
    /// How it marks its parameters.
    pub markers: &'a Markers,
}

/// What a server that speaks the dialect of a script is sent at once: each statement, or on SQL Server each batch.
pub fn statements(script: Script, dialect: Dialect) -> Result<Vec<Sql>> {
    let Script { text, is_tsql, markers } = script;
    let written_in = if is_tsql { Dialect::SqlServer } else { dialect };
    let mut tokens = checked_tokens(&SourceText::written("SQL", text), written_in, dialect == Dialect::SqlServer)?;
    markers.mark(&mut tokens);
    if written_in != Dialect::SqlServer {
        let ready = |tokens| verbatim(text, span(tokens), tokens);
        return Ok(split::at_semicolons(&tokens, dialect).into_iter().map(ready).collect());
    }
    let repeated = |batch: Batch| vec![for_sql_server(text, &batch); batch.times];
    Ok(split::to_run(text, &tokens)?.into_iter().flat_map(repeated).collect())
}

/// The tokens of a script, unless it is broken for any server. Only SQL Server `takes_nul`.
pub(crate) fn checked_tokens(source: &Arc<SourceText>, written_in: Dialect, takes_nul: bool) -> Result<Vec<Token>> {
    // Other servers take it for the end of the text, and would run a DELETE without its WHERE.
    if let Some(at) = source.text().find('\0').filter(|_| !takes_nul) {
        let problem = Diagnostic::error("sql", "the SQL has a NUL character").at(source.place(at..at + 1));
        return Err(problem.help("take it out; a file in UTF-16 needs a byte-order mark"));
    }
    let tokens = tokens(source.text(), written_in);
    if let Some(open) = tokens.last().filter(|last| last.kind == Kind::Unclosed) {
        let problem = Diagnostic::error("sql", "this quote or comment is never closed");
        let place = source.place(open.range.start..open.range.start + 1);
        return Err(problem.at(place).help("close it; inside a string, a quote is written twice"));
    }
    Ok(tokens)
}

/// The bytes from the first of these tokens to the last.
pub(crate) fn span(tokens: &[Token]) -> Range<usize> {
    tokens.first().zip(tokens.last()).map_or(0..0, |(first, last)| first.range.start..last.range.end)
}

/// These bytes as they are, but for the markers among their tokens.
pub(crate) fn verbatim(text: &str, bytes: Range<usize>, tokens: &[Token]) -> Sql {
    let (mut sql, mut done) = (Sql::default(), bytes.start);
    for token in tokens {
        if let Kind::Marker(position) = token.kind {
            // A driver's marker may be a word, which must not run into its neighbours as `?` could.
            let space = |is_needed| if is_needed { " " } else { "" };
            let (before, after) = (&text[done..token.range.start], &text[token.range.end..]);
            sql.push(before).push(space(before.ends_with(char::is_alphanumeric)));
            sql.parameter(position).push(space(after.starts_with(char::is_alphanumeric)));
            done = token.range.end;
        }
    }
    sql.push(&text[done..bytes.end]);
    sql
}

/// A batch as it is, with each of ODBC's `{? = call p(?)}` as an EXEC.
fn for_sql_server(text: &str, batch: &Batch) -> Sql {
    let bytes = &text[batch.bytes.clone()];
    let (mut done, end) = (batch.bytes.end - bytes.trim_start().len(), batch.bytes.start + bytes.trim_end().len());
    let (mut sql, mut rest) = (Sql::default(), batch.tokens);
    let copy = |sql: &mut Sql, tokens: &[Token]| _ = sql.append(&verbatim(text, span(tokens), tokens), 0);
    while let Some((open, call, close)) = (0..rest.len()).find_map(|at| call_escape(rest, at)) {
        sql.append(&verbatim(text, done..rest[open].range.start, &rest[..open]), 0).push("EXEC ");
        copy(&mut sql, &rest[open + 1..call]);
        sql.push(if call > open + 1 { " " } else { "" });
        let inside = &rest[call + 1..close];
        match (inside.iter().position(|token| token.is("(")), inside.split_last()) {
            (Some(arguments), Some((last, inside))) if last.is(")") => {
                copy(&mut sql, &inside[..arguments]);
                copy(sql.push(" "), &inside[arguments + 1..]);
            }
            _ => copy(&mut sql, inside),
        }
        (done, rest) = (rest[close].range.end, &rest[close + 1..]);
    }
    sql.append(&verbatim(text, done..end.max(done), rest), 0);
    sql
}

/// The positions of the opening brace, CALL and the closing brace, if a call escape starts here.
pub(crate) fn call_escape(tokens: &[Token], open: usize) -> Option<(usize, usize, usize)> {
    let call = open + if tokens.has(open + 2, "=") { 3 } else { 1 };
    if !tokens.has(open, "{") || !tokens.has(call, "call") {
        return None;
    }
    let mut depth = 1;
    let close = (call..tokens.len()).find(|&at| {
        depth += i64::from(tokens.has(at, "{")) - i64::from(tokens.has(at, "}"));
        depth == 0
    })?;
    Some((open, call, close))
}
