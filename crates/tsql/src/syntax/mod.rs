//! Reads a script of T-SQL as a [`Program`].
//!
//! Control flow is read here, from our own tokens. A query or an expression is cut out of them and given to `sqlparser`,
//! so that one which it cannot read spoils no other.

mod branches;
mod bridge;
mod calls;
mod dialect;
mod flow;
mod hints;
mod reader;
mod simple;

use std::sync::Arc;

use rowmill_diagnostic::{Result, SourceText};
use sqlparser::ast::{Expr, Ident};

use self::flow::Builder;
use self::reader::Reader;
use crate::program::{Excerpt, Parameter};
use crate::script::{call_escape, checked_tokens};
use crate::statement::Tree;
use crate::token::{Kind, Token, Tokens, tokens};
use crate::{Dialect, Markers, Program, SessionValue, Statement, TableName, Type, split};

/// How the message for a mistake in syntax starts.
pub(crate) const UNREADABLE: &str = "this cannot be read as T-SQL";

impl Program {
    /// Reads a script. A statement that cannot be read becomes a step that is refused, if its end can be found.
    /// `outer` are the variables that it is given, as by `sp_executesql`.
    pub fn parse(source: &Arc<SourceText>, markers: &Markers, outer: &[(String, Type)]) -> Result<Self> {
        let mut tokens = checked_tokens(source, Dialect::SqlServer, false)?;
        markers.mark(&mut tokens);
        let mut batches = Vec::new();
        for batch in split::to_run(source.text(), &tokens)? {
            let tokens = with_variables(&without_call_escapes(batch.tokens));
            let body = Builder::body(Reader::new(source, &tokens), outer.to_vec())?;
            batches.extend(std::iter::repeat_n(Arc::new(body), batch.times));
        }
        Ok(Self { batches })
    }
}

impl Parameter {
    /// Reads a list such as `@a int, @b varchar(9) OUTPUT`.
    pub fn parse_list(text: &str) -> Result<Vec<Self>> {
        let source = SourceText::written("SQL", text);
        let tokens = checked_tokens(&source, Dialect::SqlServer, false)?;
        Reader::new(&source, &tokens).whole(Reader::parameters)
    }
}

impl Statement {
    /// Gives one row: these variables, each converted to a type.
    pub fn converting(excerpt: Excerpt, variables: &[(String, Type)]) -> Self {
        let scalars = variables.iter().map(|(name, ty)| (Expr::Identifier(Ident::new(name)), Some(*ty)));
        Self::new(excerpt, Tree::Scalars(scalars.collect()))
    }

    /// Inserts one row of these variables.
    pub fn inserting(excerpt: Excerpt, table: &TableName, columns: &[String], variables: &[String]) -> Result<Self> {
        let dialect = Dialect::SqlServer;
        let columns = Vec::from_iter(columns.iter().map(|column| dialect.quote(column))).join(", ");
        let columns = if columns.is_empty() { columns } else { format!("({columns})") };
        let table = if table.table().starts_with('@') { table.to_string() } else { dialect.table(table) };
        let mut tokens = tokens(&format!("INSERT INTO {table} {columns} VALUES ({})", variables.join(", ")), dialect);
        tokens.iter_mut().for_each(|token| token.range = excerpt.bytes.clone());
        Reader::new(&excerpt.source, &tokens).statement()
    }
}

/// Makes an EXEC of each of ODBC's `{? = call p(?)}`.
fn without_call_escapes(tokens: &[Token]) -> Vec<Token> {
    let (mut plain, mut at) = (Vec::new(), 0);
    while let Some(token) = tokens.get(at) {
        let Some((open, call, close)) = call_escape(tokens, at) else {
            plain.push(token.clone());
            at += 1;
            continue;
        };
        plain.push(token.respelt(Kind::Word, "EXEC"));
        plain.extend_from_slice(&tokens[open + 1..call]);
        plain.extend(tokens[call + 1..close].iter().filter(|token| !token.is("( )")).cloned());
        plain.push(tokens[close].respelt(Kind::Sign, ";"));
        at = close + 1;
    }
    plain
}

/// Makes a variable of each marker, and of each call that only the interpreter can answer.
fn with_variables(tokens: &[Token]) -> Vec<Token> {
    const CALLS: &str =
        "scope_identity xact_state error_number error_message error_severity error_state error_line error_procedure";
    let (mut plain, mut at) = (Vec::new(), 0);
    while let Some(token) = tokens.get(at) {
        let is_call = tokens.has(at + 1, "(") && tokens.has(at + 2, ")") && !tokens.follows(at, ".");
        let name = match token.kind {
            Kind::Marker(position) => Some(format!("?{position}")),
            _ if is_call && token.is("rowcount_big") => Some(SessionValue::RowCount.name().to_owned()),
            _ if is_call && token.is(CALLS) => Some(format!("@@{}", token.text.to_lowercase())),
            _ => None,
        };
        let length = if name.is_some() && token.kind == Kind::Word { 3 } else { 1 };
        let range = token.range.start..tokens[at + length - 1].range.end;
        plain.push(name.map_or_else(|| token.clone(), |text| Token { kind: Kind::Variable, text, range }));
        at += length;
    }
    plain
}
