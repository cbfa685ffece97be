//! Statements that make, change and drop tables and their kin.

use crate::Result;
use crate::script::{self, Statement};
use crate::session::Session;
use crate::store::{self, COLUMNSTORE};
use crate::tokens::{Token, commas, has, object, syntax, until};
use crate::translate::quote;
use crate::types::{Field, Type};

impl Session {
    /// Runs a CREATE, an ALTER, a DROP or a TRUNCATE.
    pub fn define(&mut self, tokens: &[Token]) -> Result<()> {
        let at = until(tokens, "table view index trigger schema database proc procedure");
        let (head, tail) = (&tokens[..at], tokens.get(at + 1..).ok_or_else(|| syntax(tokens))?);
        let if_exists = has(tail, 0, "if") && has(tail, 1, "exists");
        let (name, rest) = object(&tail[2 * usize::from(if_exists)..]);
        let word = |token: &Token| token.name().unwrap_or_default().to_lowercase();
        let (own, parts) = (quote(&name), rest.first().and_then(Token::group));
        let sql = match (word(&tokens[0]).as_str(), word(&tokens[at]).as_str()) {
            ("create", "table") => {
                let parts = commas(parts.ok_or_else(|| syntax(rest))?).map(|part| self.part_of_table(part));
                create_table(&name, &parts.collect::<Result<Vec<_>>>()?)
            }
            ("alter", "table") if has(rest, 0, "add") => {
                format!("ALTER TABLE {own} ADD {}", self.part_of_table(&rest[1..])?)
            }
            ("alter", "table") => format!("ALTER TABLE {own} {}", self.translate(rest)?),
            ("truncate", "table") => {
                for counter in store::columns(&self.store, &name)?.iter().filter_map(|column| column.counter()) {
                    self.shared.state.lock().identities[counter] = None;
                }
                format!("DELETE FROM {own}")
            }
            ("create", "view") if has(rest, 0, "as") => format!("CREATE VIEW {own} AS {}", self.translate(&rest[1..])?),
            ("create", "index") if has(rest, 0, "on") => {
                let (table, keys) = object(&rest[1..]);
                if has(head, 1, "clustered") && has(head, 2, "columnstore") {
                    let first = quote(&store::columns(&self.store, &table)?[0].name);
                    format!(
                        "CREATE INDEX {} ON {} ({first}) WHERE 0",
                        quote(&format!("{COLUMNSTORE}{table}")),
                        quote(&table)
                    )
                } else {
                    let unique = if has(head, 1, "unique") { "UNIQUE" } else { "" };
                    format!("CREATE {unique} INDEX {own} ON {} {}", quote(&table), self.translate(keys)?)
                }
            }
            ("create", "trigger") if has(rest, 0, "on") => self.trigger(&name, &rest[1..])?,
            ("create", "proc" | "procedure") => return self.create_procedure(&name, rest),
            ("create", "schema") => {
                self.shared.state.lock().schemas.push(name.to_lowercase());
                return Ok(());
            }
            // Its options make no difference here.
            ("alter", "database") => return Ok(()),
            ("drop", kind) => format!("DROP {kind} {} {own}", if if_exists { "IF EXISTS" } else { "" }),
            _ => return Err(syntax(tokens)),
        };
        self.lock()?;
        Ok(self.store.execute_batch(&sql)?)
    }

    /// Makes the table of a SELECT INTO.
    pub fn create_like(&mut self, name: &str, fields: &[Field]) -> Result<()> {
        let columns: Vec<_> = fields.iter().map(|field| column(&field.name, field.kind)).collect();
        self.lock()?;
        Ok(self.store.execute_batch(&create_table(name, &columns))?)
    }

    /// A column or a constraint.
    fn part_of_table(&self, tokens: &[Token]) -> Result<String> {
        let mut tokens = tokens.to_vec();
        tokens.retain(|token| !token.is("clustered nonclustered persisted"));
        if has(&tokens, 0, "constraint primary unique foreign check") {
            return self.translate(&tokens[..until(&tokens, "with")]);
        }
        let name = tokens[0].name().ok_or_else(|| syntax(&tokens))?;
        if has(&tokens, 1, "as") {
            return Ok(format!("{} AS ({})", quote(name), self.translate(&tokens[2..])?));
        }
        let (kind, rest) = Type::read(&tokens[1..]).ok_or_else(|| syntax(&tokens[1..]))?;
        let (mut sql, mut rest) = (column(name, kind), rest.to_vec());
        let identity = until(&rest, "identity");
        if identity < rest.len() {
            rest.remove(identity);
            let has_steps = rest.get(identity).and_then(Token::group).is_some();
            let steps = if has_steps { self.translate(&[rest.remove(identity)])? } else { "(1, 1)".to_owned() };
            let identities = &mut self.shared.state.lock().identities;
            sql += &format!(" NOT NULL DEFAULT (identity({}, {})", identities.len(), &steps[1..]);
            identities.push(None);
        }
        // SQLite lets a key be NULL, and wants a call as a default in parentheses.
        sql += if until(&rest, "primary") < rest.len() { " NOT NULL" } else { "" };
        let call = until(&rest, "default") + 1;
        if rest.get(call + 1).and_then(Token::group).is_some() && rest[call].name().is_some() {
            let inner = rest.drain(call..call + 2).collect();
            rest.insert(call, Token::Group(inner));
        }
        Ok(format!("{sql} {}", self.translate(&rest)?))
    }

    /// A trigger for each of its events. It runs for each row, which is all that `inserted` or `deleted` then has.
    fn trigger(&self, name: &str, tokens: &[Token]) -> Result<String> {
        let (table, rest) = object(tokens);
        let (events, body) = rest.split_at(until(rest, "as"));
        let columns = store::columns(&self.store, &table)?;
        let mut statements = Vec::new();
        flatten(script::parse(body.get(1..).unwrap_or_default())?, &mut statements)?;
        let statements = statements.iter().filter(|own| !has(own, 0, "set")).map(|own| self.translate(own));
        let body = statements.map(|sql| Ok(sql? + ";")).collect::<Result<String>>()?;
        let row = |which: &str| {
            let each = columns.iter().map(|column| format!("{which}.{0} AS {0}", quote(&column.name)));
            format!("(SELECT {})", each.collect::<Vec<_>>().join(", "))
        };
        let body =
            body.replace(" inserted", &format!(" {}", row("NEW"))).replace(" deleted", &format!(" {}", row("OLD")));
        let events = events.iter().filter(|event| event.is("insert update delete")).filter_map(Token::name);
        let create = |event| {
            let name = quote(&format!("{name} {event}"));
            format!("CREATE TRIGGER {name} AFTER {event} ON {} BEGIN SELECT 1; {body} END;", quote(&table))
        };
        Ok(events.map(create).collect())
    }
}

/// The statements of a block that has no conditions.
fn flatten(statement: Statement, all: &mut Vec<Vec<Token>>) -> Result<()> {
    match statement {
        Statement::Simple(tokens) => all.push(tokens),
        Statement::Block(inner) => inner.into_iter().try_for_each(|inner| flatten(inner, all))?,
        Statement::If(condition, ..) | Statement::While(condition, _) => return Err(syntax(&condition)),
    }
    Ok(())
}

fn create_table(name: &str, parts: &[String]) -> String {
    format!("CREATE {} TABLE {} ({})", if name.starts_with('#') { "TEMP" } else { "" }, quote(name), parts.join(", "))
}

/// A column that refuses what its type cannot hold.
fn column(name: &str, kind: Type) -> String {
    let name = quote(name);
    format!("{name} {} CHECK (convert({name}, '{kind}') IS NOT NULL OR {name} IS NULL)", kind.declaration())
}
