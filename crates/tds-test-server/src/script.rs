//! Cuts a batch into statements, which need no semicolons.

use crate::Result;
use crate::tokens::{Token, has, syntax};

/// The words that open a statement.
const VERBS: &str = "select insert update delete merge truncate create alter drop begin commit rollback save set \
    declare exec execute print use if while return waitfor raiserror throw";

#[derive(Debug, Clone)]
pub enum Statement {
    Simple(Vec<Token>),
    Block(Vec<Statement>),
    If(Vec<Token>, Box<Statement>, Box<Statement>),
    While(Vec<Token>, Box<Statement>),
}

/// A batch as one block.
pub fn parse(mut tokens: &[Token]) -> Result<Statement> {
    if has(tokens, 0, "create") && has(tokens, 1, "proc procedure trigger") {
        return Ok(Statement::Simple(tokens.to_vec()));
    }
    let block = block(&mut tokens)?;
    if tokens.is_empty() { Ok(block) } else { Err(syntax(tokens)) }
}

fn block(tokens: &mut &[Token]) -> Result<Statement> {
    let mut statements = Vec::new();
    while skip(tokens, ";") {}
    while !tokens.is_empty() && !has(tokens, 0, "end") {
        statements.push(statement(tokens)?);
    }
    Ok(Statement::Block(statements))
}

fn skip(tokens: &mut &[Token], keyword: &str) -> bool {
    let is_there = has(tokens, 0, keyword);
    *tokens = &tokens[usize::from(is_there)..];
    is_there
}

fn statement(tokens: &mut &[Token]) -> Result<Statement> {
    let statement = if skip(tokens, "if") {
        let (condition, then) = (simple(tokens)?, statement(tokens)?);
        let otherwise = if skip(tokens, "else") { statement(tokens)? } else { Statement::Block(Vec::new()) };
        Statement::If(condition, then.into(), otherwise.into())
    } else if skip(tokens, "while") {
        Statement::While(simple(tokens)?, statement(tokens)?.into())
    } else if !has(tokens, 1, "tran transaction") && skip(tokens, "begin") {
        let block = block(tokens)?;
        skip(tokens, "end").then_some(block).ok_or_else(|| syntax(tokens))?
    } else {
        Statement::Simple(simple(tokens)?)
    };
    while skip(tokens, ";") {}
    Ok(statement)
}

/// The tokens up to the next statement.
fn simple(tokens: &mut &[Token]) -> Result<Vec<Token>> {
    // The verbs that may yet come within this statement.
    let inner = |verb: &Token| match verb {
        _ if verb.is("insert") => "select",
        _ if verb.is("update") => "set",
        _ if verb.is("alter") => "set drop",
        _ if verb.is("drop") => "if",
        _ if verb.is("with") => "select insert update delete",
        _ => "",
    };
    let (mut awaited, mut cases, mut end) = (inner(tokens.first().ok_or_else(|| syntax(tokens))?), 0, 1);
    while let Some(token) = tokens.get(end) {
        if token.is(awaited) && !(token.is("if") && end > 2) {
            awaited = inner(token);
        } else if token.is("values bulk add") {
            awaited = "";
        } else if token.is("case") {
            cases += 1;
        } else if cases > 0 {
            cases -= usize::from(token.is("end"));
        } else if token.is("; else end") || token.is(VERBS) && !has(tokens, end - 1, "union all except intersect as") {
            break;
        }
        end += 1;
    }
    let (own, rest) = tokens.split_at(end);
    *tokens = rest;
    Ok(own.to_vec())
}
