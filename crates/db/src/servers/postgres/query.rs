//! Statements and their results.

use std::sync::atomic::Ordering::Relaxed;

use futures_util::{StreamExt, TryStreamExt, stream};
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_tsql::Sql;
use rowmill_types::Column;
use tokio_postgres::types::{FromSql, Type};
use tokio_postgres::{RowStream, Statement};

use super::decode::Decoder;
use super::encode::{self, Printed};
use super::{Halt, Postgres, Standing, types};
use crate::query::unterminated;
use crate::{Parameter, Receiver, Refusal, Reply, Rows, Watch, codes};

/// How many statements of a pipeline are on their way at once.
const IN_FLIGHT: usize = 512;

/// A result is large if it goes on after a batch of this many bytes.
const LARGE: usize = 1 << 16;

/// A statement that the server has parsed.
pub struct Prepared {
    pub statement: Statement,
    text: String,
    /// The position among the given values of each of its parameters.
    positions: Vec<usize>,
}

/// The first word of a statement, in lower case.
pub fn verb(mut text: &str) -> String {
    loop {
        text = text.trim_start_matches(|c: char| c.is_whitespace() || c == '(');
        let comment = [("--", "\n"), ("/*", "*/")].into_iter().find(|(open, _)| text.starts_with(open));
        match comment.and_then(|(_, close)| text.split_once(close)) {
            Some((_, rest)) => text = rest,
            None => return text.chars().take_while(char::is_ascii_alphabetic).collect::<String>().to_ascii_lowercase(),
        }
    }
}

/// A value as it came.
struct Raw<'a>(&'a [u8]);

impl<'a> FromSql<'a> for Raw<'a> {
    fn from_sql(_: &Type, bytes: &'a [u8]) -> Result<Self, Box<dyn std::error::Error + Sync + Send>> {
        Ok(Self(bytes))
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}

impl Postgres {
    /// Has a statement parsed. SQL Server converts a parameter to whatever its place needs, and PostgreSQL does so
    /// only with one of no type. So where a type does not fit, or none can be worked out, it is asked again.
    pub(super) fn prepare(&self, sql: &Sql, values: &[Column], watch: &Watch) -> Result<Prepared, Halt> {
        let mut positions: Vec<usize> = sql.parameters().collect();
        positions.sort_unstable();
        positions.dedup();
        let text = sql.render(|position| format!("${}", positions.partition_point(|&other| other <= position)));
        let declared = positions.iter().map(|&at| values.get(at).map(|value| types::of_parameter(value.data_type())));
        let mut declared: Vec<Type> =
            declared.collect::<Option<_>>().ok_or_else(|| Diagnostic::error(codes::SQL, "a parameter has no value"))?;
        let guarded = !declared.is_empty() && self.standing.get() == Standing::InTransaction;
        let (mut first_error, mut is_loosened) = (None, false);
        loop {
            let parse = async {
                let prepare = self.client.prepare_typed(&text, &declared);
                if !guarded {
                    return Ok(prepare.await);
                }
                let (saved, prepared) =
                    futures_util::future::join(self.client.batch_execute("SAVEPOINT rowmill"), prepare).await;
                let end = if prepared.is_ok() { "RELEASE rowmill" } else { "ROLLBACK TO rowmill; RELEASE rowmill" };
                saved.and(self.client.batch_execute(end).await).map(|()| prepared)
            };
            let error = match self.wait(watch, parse)? {
                Ok(statement) => return Ok(Prepared { statement, text, positions }),
                Err(error) => error,
            };
            let untyped = error.as_db_error().and_then(|error| {
                let digits: String =
                    error.message().split_once('$')?.1.chars().take_while(char::is_ascii_digit).collect();
                digits.parse::<usize>().ok()?.checked_sub(1).filter(|&at| declared.get(at) == Some(&Type::UNKNOWN))
            });
            match (error.code().map(|code| code.code()), untyped) {
                (Some("42P18" | "42P08"), Some(at)) => declared[at] = Type::TEXT,
                (Some("42883" | "42804"), _) if !is_loosened && !declared.is_empty() => {
                    is_loosened = true;
                    declared.fill(Type::UNKNOWN);
                }
                _ => {
                    if !guarded && self.standing.get() == Standing::InTransaction {
                        self.standing.set(Standing::Failed);
                    }
                    return Err(first_error.unwrap_or(error).into());
                }
            }
            first_error.get_or_insert(error);
        }
    }

    pub(super) fn query(
        &self,
        sql: &Sql,
        parameters: &[Parameter],
        receiver: Option<&mut dyn Receiver>,
        watch: &Watch,
    ) -> Result<Reply, Halt> {
        if sql.parameters().any(|at| parameters.get(at).is_some_and(|parameter| parameter.is_output)) {
            let problem = Diagnostic::error("unsupported", "output parameters are not supported on PostgreSQL");
            return Err(problem.help("CALL gives its outputs as a row: read them as a single-row result").into());
        }
        let row = Rows { columns: parameters.iter().map(|parameter| parameter.value.clone()).collect(), len: 1 };
        encode::refuse_nul(&row).map_err(Halt::Ours)?;
        let Prepared { mut statement, text, positions } = self.prepare(sql, &row.columns, watch)?;
        let printed: Vec<Printed> = positions.iter().map(|&at| Printed::new(&row.columns[at])).collect();
        let values = printed.iter().map(|column| column.value(0));
        let Some(receiver) = receiver.filter(|_| !statement.columns().is_empty()) else {
            return Ok(Reply {
                affected: Some(self.wait(watch, self.client.execute_raw(&statement, values))?),
                ..Reply::default()
            });
        };
        receiver.begin(&statement.columns().iter().map(types::described).collect::<Vec<_>>())?;
        if !statement.columns().iter().all(types::is_readable) {
            let text = with_texts(&text, &statement);
            statement = self.wait(watch, self.client.prepare_typed(&text, statement.params()))?;
        }
        // The server takes an eighth longer to send the same rows by COPY.
        let rows = self.wait(watch, self.client.query_raw(&statement, values))?;
        self.receive(rows, Decoder::new(statement.columns()), receiver, watch)
    }

    fn receive(
        &self,
        rows: RowStream,
        mut decoder: Decoder,
        receiver: &mut dyn Receiver,
        watch: &Watch,
    ) -> Result<Reply, Halt> {
        let (mut rows, bytes, mut count) = (Box::pin(rows), receiver.batch_bytes().max(1), 0);
        loop {
            let fill = async {
                while decoder.bytes < bytes {
                    let Some(row) = rows.try_next().await? else { return Ok(true) };
                    decoder
                        .row(|at| row.try_get::<_, Option<Raw>>(at).ok().map(|value| value.map(|Raw(bytes)| bytes)))?;
                }
                Ok::<_, Halt>(false)
            };
            self.is_flowing.store(count > 0 && bytes >= LARGE, Relaxed);
            let filled = self.wait(watch, fill);
            self.is_flowing.store(false, Relaxed);
            let has_ended = filled?;
            if let Some(batch) = decoder.finish() {
                count += batch.len as u64;
                if let Err(problem) = receiver.take(batch) {
                    // Outside a transaction the rest is only in the way. Inside, cancelling would end that too.
                    if !has_ended && self.standing.get() == Standing::Idle {
                        drop(rows);
                        self.cancel();
                    }
                    return Err(problem.into());
                }
            }
            if has_ended {
                return Ok(Reply { affected: Some(count), ..Reply::default() });
            }
        }
    }

    /// Runs a statement for each row, without waiting for one before sending the next.
    pub(super) fn pipeline(&self, sql: &Sql, rows: &Rows, watch: &Watch) -> Result<(), Refusal> {
        encode::refuse_nul(rows)?;
        let Prepared { statement, positions, .. } = self.prepare(sql, &rows.columns, watch)?;
        let printed: Vec<Printed> = positions.iter().map(|&at| Printed::new(&rows.columns[at])).collect();
        let run = |row| self.client.execute_raw(&statement, printed.iter().map(move |column| column.value(row)));
        let (mut answers, mut done) = (stream::iter(0..rows.len).map(run).buffered(IN_FLIGHT), 0);
        while done < rows.len {
            let some = async {
                for _ in 0..IN_FLIGHT.min(rows.len - done) {
                    answers.try_next().await?;
                    done += 1;
                }
                Ok::<_, Halt>(())
            };
            self.wait(watch, some).map_err(|halt| Refusal { row: Some(done as u64), ..halt.into() })?;
        }
        Ok(())
    }
}

/// A query with each column whose binary form we do not know as text.
fn with_texts(text: &str, statement: &Statement) -> String {
    let names: Vec<String> = (0..statement.columns().len()).map(|at| format!("c{at}")).collect();
    let value = |(name, column)| if types::is_readable(column) { String::clone(name) } else { format!("{name}::text") };
    let values: Vec<String> = names.iter().zip(statement.columns()).map(value).collect();
    format!(
        "WITH result ({}) AS (\n{}\n) SELECT {} FROM result",
        names.join(", "),
        unterminated(text),
        values.join(", ")
    )
}
