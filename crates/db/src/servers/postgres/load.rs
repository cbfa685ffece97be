//! Bulk loads, by COPY unless the table has a rule for INSERT, which COPY would pass over.

use std::pin::Pin;

use bytes::Bytes;
use futures_util::SinkExt;
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_tsql::{Dialect, Sql};
use rowmill_types::{Column, DataType};
use tokio_postgres::CopyInSink;
use tokio_postgres::types::Type;

use super::{Halt, Postgres, encode};
use crate::{Filling, Load, Parameter, Refusal, Rows, TableColumn, Watch};

/// A COPY that is under way. Dropping it makes it fail.
struct Copying {
    sink: Pin<Box<CopyInSink<Bytes>>>,
    is_binary: bool,
    /// The rows of the load that came before it.
    before: u64,
}

/// Whether a column's binary form is that of its type in the type map. A domain or an array has a name of its own.
fn takes_binary(column: &TableColumn) -> bool {
    let name = column.sql_type.split('(').next().unwrap_or_default();
    column.data_type != Some(DataType::STRING)
        || (["text", "character varying", "json", "citext"].contains(&name) && !column.sql_type.ends_with(']'))
}

/// Whether a default is the same for every row of a transaction.
fn is_constant(default: &str) -> bool {
    let unquoted = default.split('\'').step_by(2).collect::<String>().replace("now()", "");
    // Before the parenthesis of anything but a call, the server prints a space or another parenthesis.
    !unquoted.as_bytes().windows(2).any(|pair| !b" (".contains(&pair[0]) && pair[1] == b'(')
}

/// The table of a load, and its columns in parentheses.
fn target(load: &Load) -> String {
    let dialect = Dialect::PostgreSql;
    let names: Vec<String> = load.columns.iter().map(|&at| dialect.quote(&load.table.columns[at].name)).collect();
    format!("{} ({})", dialect.table(&load.table.name), names.join(", "))
}

fn moved(refusal: impl Into<Refusal>, rows: u64) -> Refusal {
    let refusal = refusal.into();
    Refusal { row: refusal.row.map(|row| rows + row), ..refusal }
}

impl Postgres {
    pub(super) fn copy_in(
        &self,
        load: &Load,
        all: &mut dyn Iterator<Item = Result<Rows>>,
        watch: &Watch,
    ) -> Result<(), Refusal> {
        let columns: Vec<&TableColumn> = load.columns.iter().map(|&at| &load.table.columns[at]).collect();
        // COPY needs a column.
        if columns.is_empty() {
            let table = Dialect::PostgreSql.table(&load.table.name);
            for rows in all {
                let sql = format!("INSERT INTO {table} SELECT FROM pg_catalog.generate_series(1, {})", rows?.len);
                self.query(&Sql::new(sql), &[], None, watch)?;
            }
            return Ok(());
        }
        let numeric: Vec<bool> =
            columns.iter().map(|column| column.data_type.is_none_or(DataType::is_decimal)).collect();
        let mut constants = Vec::new();
        for column in &columns {
            let constant =
                column.default.as_deref().filter(|default| !load.settings.keep_nulls && is_constant(default));
            constants.push(constant.map(|_| self.defaults(column, 1, watch)).transpose()?);
        }
        let (insert, mut copying, mut sent) = (self.ruled_insert(load, watch)?, None::<Copying>, 0);
        for rows in all {
            let mut rows = rows?;
            encode::refuse_nul(&rows).map_err(|refusal| moved(refusal, sent))?;
            // COPY has no way to ask for a default, so the server is asked for the values.
            for ((values, column), constant) in rows.columns.iter_mut().zip(&columns).zip(&constants) {
                if load.settings.keep_nulls || column.default.is_none() || values.nulls().is_none() {
                    continue;
                }
                let empty: Vec<u32> = (0..rows.len as u32).filter(|&row| values.is_null(row as usize)).collect();
                let defaults = match constant {
                    Some(constant) => constant.repeat(empty.len()),
                    None => {
                        self.end_copy(copying.take(), watch)?;
                        self.defaults(column, empty.len(), watch)?
                    }
                };
                let defaults = as_type(&defaults, values.data_type(), column)?;
                *values = values.overlay(&defaults.spread(&empty, rows.len), &empty);
            }
            if let Some(insert) = &insert {
                self.pipeline(insert, &rows, watch).map_err(|refusal| moved(refusal, sent))?;
                sent += rows.len as u64;
                continue;
            }
            let binary =
                columns.iter().all(|column| takes_binary(column)).then(|| encode::binary(&rows, &numeric)).flatten();
            let is_binary = binary.is_some();
            self.end_copy(copying.take_if(|copying| copying.is_binary != is_binary), watch)?;
            let open = match &mut copying {
                Some(open) => open,
                none => none.insert(self.begin_copy(load, is_binary, sent, watch)?),
            };
            self.wait(watch, open.sink.send(binary.unwrap_or_else(|| encode::text(&rows)).into()))?;
            sent += rows.len as u64;
        }
        self.end_copy(copying, watch)?;
        let mut identities = columns.iter().filter(|column| column.filling == Filling::Identity);
        Ok(identities.try_for_each(|column| self.reseed(load, column, watch))?)
    }

    /// The INSERT of one row, if the table has a rule for it.
    fn ruled_insert(&self, load: &Load, watch: &Watch) -> Result<Option<Sql>, Halt> {
        let rules = "SELECT FROM pg_catalog.pg_rewrite \
                     WHERE ev_class = pg_catalog.to_regclass($1) AND ev_type = '3' AND ev_enabled <> 'D'";
        let table = Dialect::PostgreSql.table(&load.table.name);
        if !load.table.has_triggers
            || self.wait(watch, self.client.query_typed(rules, &[(&table, Type::TEXT)]))?.is_empty()
        {
            return Ok(None);
        }
        let mut sql = Sql::new(format!("INSERT INTO {} OVERRIDING SYSTEM VALUE VALUES (", target(load)));
        for at in 0..load.columns.len() {
            sql.push(if at > 0 { ", " } else { "" }).parameter(at);
        }
        sql.push(")");
        Ok(Some(sql))
    }

    fn begin_copy(&self, load: &Load, is_binary: bool, before: u64, watch: &Watch) -> Result<Copying, Halt> {
        // A COPY that does not start costs the session. So the table's lock and the right to insert are got first, by a
        // statement that runs nothing.
        if before == 0 {
            let (target, nulls) = (target(load), vec!["NULL"; load.columns.len()].join(", "));
            self.simple(
                &format!("EXPLAIN INSERT INTO {target} OVERRIDING SYSTEM VALUE SELECT {nulls} WHERE false"),
                watch,
            )?;
        }
        let format = if is_binary { "binary" } else { "text" };
        let sql = format!("COPY {} FROM STDIN (FORMAT {format})", target(load));
        // The driver follows a COPY that did not start with a second Sync, and would take the answer to that for the
        // next statement's.
        let mut sink = Box::pin(self.wait(watch, self.client.copy_in(&sql)).inspect_err(|_| self.close())?);
        if is_binary {
            self.wait(watch, sink.feed(Bytes::from_static(encode::HEADER)))?;
        }
        Ok(Copying { sink, is_binary, before })
    }

    fn end_copy(&self, copying: Option<Copying>, watch: &Watch) -> Result<(), Refusal> {
        let Some(Copying { mut sink, is_binary, before }) = copying else { return Ok(()) };
        let end = async {
            sink.feed(Bytes::from_static(if is_binary { encode::TRAILER } else { b"" })).await?;
            sink.as_mut().finish().await
        };
        self.wait(watch, end).map(drop).map_err(|halt| moved(halt, before))
    }

    /// A column's default for this many rows.
    fn defaults(&self, column: &TableColumn, count: usize, watch: &Watch) -> Result<Column> {
        let (default, sql_type) = (column.default.as_deref().unwrap_or("NULL"), &column.sql_type);
        let sql = Sql::new(format!("SELECT CAST({default} AS {sql_type}) FROM pg_catalog.generate_series(1, {count})"));
        let mut batches: Vec<Rows> = Vec::new();
        self.query(&sql, &[], Some(&mut batches), watch)?;
        let to = column.data_type.unwrap_or(DataType::STRING);
        let parts = batches.iter().flat_map(|rows| &rows.columns).map(|part| as_type(part, to, column));
        Column::concat(to, &parts.collect::<Result<Vec<_>>>()?)
            .ok_or_else(|| Diagnostic::internal("defaults are too long"))
    }

    /// Moves a counter past the values that were just given, as SQL Server does by itself.
    pub(super) fn reseed(&self, load: &Load, column: &TableColumn, watch: &Watch) -> Result<(), Halt> {
        let (sql, parameters) = reseeding(load, column);
        self.query(&sql, &parameters, None, watch).map(drop)
    }
}

/// The statement that does so, and its parameters.
pub fn reseeding(load: &Load, column: &TableColumn) -> (Sql, [Parameter; 2]) {
    let (table, name) = (Dialect::PostgreSql.table(&load.table.name), Dialect::PostgreSql.quote(&column.name));
    let mut sql = Sql::new("SELECT pg_catalog.setval(counter, top) FROM CAST(pg_catalog.pg_get_serial_sequence(");
    sql.parameter(0).push(", ").parameter(1).push(&format!(
        ") AS regclass) counter, pg_catalog.pg_sequence, (SELECT CAST(max({name}) AS bigint) AS top FROM {table}) given \
         WHERE seqrelid = counter AND seqincrement > 0 AND top <= seqmax AND pg_catalog.has_sequence_privilege(counter, 'UPDATE') \
         AND top >= coalesce(pg_catalog.pg_sequence_last_value(counter), seqstart)"
    ));
    (sql, [Column::text(&table).into(), Column::text(&column.name).into()])
}

fn as_type(defaults: &Column, to: DataType, column: &TableColumn) -> Result<Column> {
    let cast = crate::convert::from_server(defaults, to, rowmill_types::Rounding::HalfAway).clean();
    cast.map_err(|failure| {
        failure.diagnostic(&format!("the default of {}", column.name)).help("keep NULLs, or fill them in the flow")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_default_that_calls_a_function_may_differ_by_row() {
        for default in ["random()", "\"NextCode\"()", "next_()", "(1 + clé())"] {
            assert!(!is_constant(default), "{default}");
        }
        for default in ["7", "((1 + 2) * (3 + 4))", "'f()'::text", "now()"] {
            assert!(is_constant(default), "{default}");
        }
    }
}
