//! Refuses T-SQL that another server would accept, and take to mean something else.

use rowmill_diagnostic::Result;

use super::Translation;
use super::names::Names;
use super::outline::{Clause, Rows};
use super::sorts::{INTEGER_TYPES, Sort, Sorts, is_any};
use crate::Dialect::{MySql, PostgreSql, Sqlite};
use crate::token::{Kind, Tokens, same};

/// Refuses what needs no catalog to be seen.
pub(super) fn check_words(statement: &Translation) -> Result<()> {
    let Translation { tokens, outline, dialect, .. } = statement;
    let refuse = |at: usize, what: &str, remedy: &str| Err(statement.untranslated(at..at + 1, what, remedy));
    if tokens.has(0, "if while goto return declare begin end else") {
        let what = tokens[0].text.to_uppercase();
        return refuse(0, &what, "write plain statements, and leave conditions and variables to the package");
    }
    for item in outline.scopes.iter().flat_map(|scope| &scope.items) {
        if tokens.has(item.start + 1, "=") && tokens[item.start].kind != Kind::Variable {
            return refuse(item.start, "`alias = expression`", "write `expression AS alias`");
        }
    }
    for (at, token) in tokens.iter().enumerate() {
        let is_call = tokens.has(at + 1, "(");
        if token.kind == Kind::Variable {
            return refuse(at, &format!("the variable {}", token.text), "pass its value as a parameter");
        } else if token.is("$") || token.kind == Kind::Number && token.text.contains(['x', 'X']) {
            return refuse(at, "a binary or money constant", "pass its value as a parameter");
        } else if token.is("^") && *dialect == PostgreSql {
            return refuse(at, "`^`", "write `(a | b) - (a & b)`");
        } else if token.is("log") && is_call && !tokens.follows(at, ". into insert table references on from join") {
            return refuse(at, "LOG", "write LN or LOG10");
        } else if token.is("identity") && *dialect == Sqlite {
            return refuse(at, "IDENTITY", "declare the column as INTEGER PRIMARY KEY");
        } else if token.is("like") {
            check_pattern(statement, at)?;
        } else if let Some((_, target)) = statement.cast(at) {
            let name = &tokens[target].text;
            let is_same = match dialect {
                Sqlite => [INTEGER_TYPES, "float varchar nvarchar text ntext"].iter().any(|any| is_any(name, any)),
                _ => !is_any(name, "bit money timestamp"),
            };
            if !is_same {
                let what = format!("CAST to {}", name.to_lowercase());
                return refuse(target, &what, "convert the value in the data flow, or with the server's own functions");
            }
        }
    }
    check_target(statement)
}

/// Refuses the wildcards that only T-SQL has, and the escape that it lacks.
fn check_pattern(statement: &Translation, like: usize) -> Result<()> {
    let Translation { tokens, outline, dialect, .. } = statement;
    let ends = |&at: &usize| at > like && tokens.has(at, ") , and or then escape where group order union like");
    let end = outline.level(like..tokens.len()).find(ends).unwrap_or(tokens.len());
    for at in (like..end).filter(|&at| tokens[at].kind == Kind::Text) {
        let (what, remedy) = if tokens[at].text.contains('[') {
            ("LIKE with a set of characters", "join one LIKE for each character with OR")
        } else if tokens[at].text.contains('\\') && matches!(dialect, PostgreSql | MySql) && !tokens.has(end, "escape")
        {
            ("LIKE with a backslash", "add an ESCAPE clause that names another character")
        } else {
            continue;
        };
        return Err(statement.untranslated(at..at + 1, what, remedy));
    }
    Ok(())
}

/// In T-SQL the table of an UPDATE is the one of its name in FROM. Elsewhere that is a second table, and every row changes.
fn check_target(statement: &Translation) -> Result<()> {
    let Translation { tokens, outline, .. } = statement;
    let own = || outline.sources.iter().filter(|source| source.scope == 0);
    let Some(target) = own().find(|source| tokens.follows(source.tokens.start, "update")) else { return Ok(()) };
    let Rows::Table(name) = &target.rows else { return Ok(()) };
    for source in own().filter(|source| outline.places[source.tokens.start].1 == Clause::From) {
        let is_table = matches!(&source.rows, Rows::Table(other) if same(other.table(), name.table())
            && same(other.schema().unwrap_or("dbo"), name.schema().unwrap_or("dbo")));
        if is_table || source.alias.is_some_and(|alias| same(&tokens[alias].text, name.table())) {
            let remedy = "name the table only after UPDATE, and move the condition of its join to WHERE";
            return Err(statement.untranslated(source.tokens.clone(), "UPDATE of a table in its own FROM", remedy));
        }
    }
    Ok(())
}

/// Refuses what the catalog shows.
pub(super) fn check_names(names: &Names, sorts: &Sorts) -> Result<()> {
    let statement @ Translation { tokens, outline, dialect, .. } = names.of;
    for (source, name, spelling) in names.tables() {
        let refuse = |what, remedy| Err(statement.untranslated(source.tokens.clone(), what, remedy));
        let is_elsewhere = |other: Option<&str>| other.zip(name.database()).is_some_and(|(a, b)| !same(a, b));
        if name.0.len() > 3 {
            return refuse("a table on a linked server", "read it through a connection of its own");
        } else if names.tables().any(|(_, other, found)| found == spelling && is_elsewhere(other.database())) {
            return refuse("one table name in two databases", "give the two tables schemas of their own");
        }
    }
    for (at, token) in tokens.iter().enumerate() {
        let refuse = |what, remedy| Err(statement.untranslated(at..at + 1, what, remedy));
        if token.is("+ -") && matches!(dialect, Sqlite | MySql) {
            let sides = [sorts.operand_before(at), sorts.operand(at + 1, 0)];
            if sides.contains(&Some(Sort::Date)) {
                return refuse("arithmetic on a date", "use the server's own date functions");
            } else if token.is("+") && sides.contains(&Some(Sort::Text)) {
                return refuse("`+` on text", "write CONCAT(a, b), which takes NULL for empty text");
            }
        } else if *dialect == Sqlite && token.is("%") && sorts.has_fraction(at) {
            return refuse("`%` on a fraction", "write `a - b * CAST(a / b AS int)`");
        } else if *dialect == Sqlite && token.kind == Kind::Text && !is_iso(&token.text) && sorts.meets_date(at) {
            return refuse("a date in this form", "write it as in '2027-01-31'");
        } else if token.is("avg") && sorts.of(at + 2..outline.after(at + 1) - 1, 0) == Some(Sort::Integer) {
            return refuse(
                "AVG of integers, which T-SQL cuts to an integer,",
                "write SUM(x) / COUNT(x), or AVG(x * 1.0)",
            );
        } else if let Some((value, target)) = statement.cast(at)
            && *dialect != Sqlite
            && is_any(&tokens[target].text, INTEGER_TYPES)
            && sorts.of(value, 0) == Some(Sort::Fraction)
        {
            return refuse("CAST of a fraction to an integer, which T-SQL cuts,", "apply FLOOR or ROUND first");
        }
    }
    Ok(())
}

/// Whether text opens with a date as SQLite keeps one, and so compares rightly with those as text.
fn is_iso(text: &str) -> bool {
    let fits = |(byte, wanted): (u8, u8)| if wanted == b'0' { byte.is_ascii_digit() } else { byte == wanted };
    text.len() >= 10 && text.bytes().zip(*b"0000-00-00").all(fits)
}
