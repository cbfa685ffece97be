//! Cuts a script into batches, and a batch into statements.

use std::ops::Range;

use rowmill_diagnostic::{Diagnostic, Result};

use crate::Dialect;
use crate::token::{Kind, Token, Tokens, tokens};

/// The words that open a statement of T-SQL. All are reserved.
pub(crate) const VERBS: &str = "select insert update delete merge truncate create alter drop begin commit rollback \
    save set declare exec execute print use if while return goto grant revoke deny dbcc waitfor raiserror bulk backup \
    restore checkpoint break continue open fetch close deallocate kill reconfigure shutdown";

/// The most times that GO repeats a batch. A line with a greater count is left for the server to refuse.
const MOST_REPEATS: usize = 10_000;
const MOST_REPEATED_MEGABYTES: usize = 64;

/// What stands between two GO lines.
pub(crate) struct Batch<'a> {
    pub bytes: Range<usize>,
    pub tokens: &'a [Token],
    pub times: usize,
}

/// The batches of a script, which GO lines part. One before `GO 3` is there three times, and an empty one not at all.
pub fn batches(script: &str) -> Vec<String> {
    let tokens = tokens(script, Dialect::SqlServer);
    let repeated = |batch: Batch| vec![script[batch.bytes].trim().to_owned(); batch.times];
    at_go(script, &tokens).into_iter().flat_map(repeated).collect()
}

/// Cuts a script that is to be run at its GO lines, unless their counts would repeat too much.
pub(crate) fn to_run<'a>(text: &str, tokens: &'a [Token]) -> Result<Vec<Batch<'a>>> {
    let batches = at_go(text, tokens);
    if batches.iter().map(|batch| batch.bytes.len() * (batch.times - 1)).sum::<usize>() > MOST_REPEATED_MEGABYTES << 20
    {
        let message = format!("the counts after GO repeat more than {MOST_REPEATED_MEGABYTES} MB of SQL");
        return Err(Diagnostic::error("limit", message).help("use a WHILE loop"));
    }
    Ok(batches)
}

/// Cuts at GO lines.
pub(crate) fn at_go<'a>(text: &str, tokens: &'a [Token]) -> Vec<Batch<'a>> {
    let (mut batches, mut first, mut start) = (Vec::new(), 0, 0);
    for (at, token) in tokens.iter().enumerate() {
        if let Some((length, times)) = go_line(text, tokens, at) {
            batches.push(Batch { bytes: start..token.range.start, tokens: &tokens[first..at], times });
            first = at + length;
            start = tokens[first - 1].range.end;
        }
    }
    batches.push(Batch { bytes: start..text.len(), tokens: &tokens[first..], times: 1 });
    batches.retain(|batch| !batch.tokens.is_empty());
    batches
}

/// The number of tokens in the GO line that starts here, and its count.
fn go_line(text: &str, tokens: &[Token], at: usize) -> Option<(usize, usize)> {
    let opens_line = |at: usize| match (tokens.get(at.wrapping_sub(1)), tokens.get(at)) {
        (Some(before), Some(token)) => text[before.range.end..token.range.start].contains(['\n', '\r']),
        _ => true,
    };
    if !tokens.has(at, "go") || !opens_line(at) {
        return None;
    }
    let (mut end, mut times) = (at + 1, 1);
    if !opens_line(end) && tokens[end].kind == Kind::Number {
        times = tokens[end].text.parse().ok().filter(|times| (1..=MOST_REPEATS).contains(times))?;
        end += 1;
    }
    end += usize::from(!opens_line(end) && tokens.has(end, ";"));
    opens_line(end).then_some((end - at, times))
}

/// Whether these tokens define something that has statements inside it.
pub(crate) fn defines_routine(tokens: &[Token]) -> bool {
    let kind = tokens.iter().skip(1).find(|token| !token.is("or alter replace temp temporary constraint"));
    tokens.has(0, "create alter") && kind.is_some_and(|kind| kind.is("trigger function procedure proc package"))
}

/// Cuts a server's own SQL at its semicolons.
pub(crate) fn at_semicolons(tokens: &[Token], dialect: Dialect) -> Vec<&[Token]> {
    cut(tokens, |rest| {
        let is_routine = defines_routine(rest);
        let is_block = rest.has(0, "declare begin") && !rest.has(1, "; transaction work");
        // The blocks of other servers have semicolons in their declarations too, and end with the text.
        if dialect == Dialect::Standard && (is_routine || is_block) {
            return rest.len();
        }
        let mut depth = 0_usize;
        for (at, token) in rest.iter().enumerate() {
            let in_body = is_routine && !rest.follows(at, ". end");
            if token.is("(") || in_body && token.is("begin case") {
                depth += 1;
            } else if token.is(")") || in_body && token.is("end") && !rest.has(at + 1, "if loop while repeat") {
                depth = depth.saturating_sub(1);
            } else if depth == 0 && token.is(";") {
                return at;
            }
        }
        rest.len()
    })
}

/// Cuts a batch of T-SQL, where a statement needs no semicolon.
pub(crate) fn at_verbs(tokens: &[Token]) -> Vec<&[Token]> {
    cut(tokens, statement_length)
}

/// How many tokens the first statement of T-SQL has. Of IF and WHILE that is the head alone.
pub(crate) fn statement_length(tokens: &[Token]) -> usize {
    if defines_routine(tokens) {
        return tokens.len();
    }
    // A view is alone in its batch.
    if tokens.has(0, "create alter") && tokens.has(if tokens.has(1, "or") { 3 } else { 1 }, "view") {
        return tokens.iter().position(|token| token.is(";")).unwrap_or(tokens.len());
    }
    // The latest verb that belongs to the statement, which tells what it may still need.
    let (mut verb, mut depth) = (0, usize::from(tokens.has(0, "(")));
    for (at, token) in tokens.iter().enumerate().skip(1) {
        if token.is("( case") {
            depth += 1;
        } else if token.is(") end") && depth > 0 {
            depth -= 1;
        } else if token.is(";") || depth == 0 && (token.is("end else") || opens_without_verb(tokens, at)) {
            return at;
        } else if token.is("values select") && tokens.has(verb, "insert") {
            verb = at;
        } else if depth == 0 && token.is(VERBS) {
            if !continues(tokens, verb, at) {
                return at;
            }
            verb = if tokens.has(0, "alter create") && !token.is("set") { verb } else { at };
        }
    }
    tokens.len()
}

/// Whether a statement starts here with a common table expression, a label or THROW, which is not reserved.
fn opens_without_verb(tokens: &[Token], at: usize) -> bool {
    let has_operand = tokens.get(at + 1).is_some_and(|next| matches!(next.kind, Kind::Number | Kind::Variable));
    tokens.has(at, "with") && tokens.has_name(at + 1) && tokens.has(at + 2, "as (") && !tokens.follows(at, "as for")
        || tokens.has_name(at) && tokens.has(at + 1, ":") && !tokens.has(at + 2, ":")
        || tokens.has(at, "throw") && (has_operand || tokens.has(0, "if while"))
}

/// Whether the verb here belongs to the statement so far.
fn continues(tokens: &[Token], verb: usize, at: usize) -> bool {
    const OBJECTS: &str = "table view index schema database sequence procedure proc function trigger type synonym";
    let is = |any| tokens.has(at, any);
    tokens.follows(at, ". as for then or do , grant revoke deny bulk union except intersect with") && !is("alter")
        || tokens.follows(at, "all") && tokens.follows(at - 1, "union")
        || is("fetch")
            && tokens.follows(at, "row rows")
            && tokens.has(at + 1, "first next")
            && !tokens.has(at + 2, "from")
        || tokens.has(verb, "alter") && tokens.has(1, "database") && is("set")
        || tokens.has(verb, "with") && is("select insert update delete merge")
        || tokens.has(verb, "insert") && is("exec execute")
        || tokens.has(verb, "update") && is("set") && !tokens.has(verb + 1, "statistics")
        || is("merge") && tokens.has(at + 1, "join")
        || is("if") && (tokens.follows(at, OBJECTS) || tokens.follows(at, "column constraint"))
        || is("alter") && tokens.follows(at, "or")
        || tokens.has(0, "alter create") && is("update delete") && tokens.follows(at, "on")
        || tokens.has(0, "alter create") && is("set") && tokens.has(at + 1, "null default not (")
        || tokens.has(0, "alter") && is("alter drop") && !tokens.has(at + 1, OBJECTS)
}

/// Cuts statements off the front, each of the length that `length` gives, which is never 0.
fn cut(mut rest: &[Token], length: impl Fn(&[Token]) -> usize) -> Vec<&[Token]> {
    let mut statements = Vec::new();
    while let Some(first) = rest.iter().position(|token| !token.is(";")) {
        let statement;
        (statement, rest) = rest[first..].split_at(length(&rest[first..]));
        statements.push(statement);
    }
    statements
}
