//! PostgreSQL, with rows in binary both ways.

mod cancel;
mod catalog;
mod connect;
mod decode;
mod encode;
mod errors;
mod hosts;
mod load;
mod query;
mod routines;
mod types;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_tsql::{Dialect, Sql, TableName};
use tokio::runtime::Runtime;
use tokio_postgres::{Client, SimpleQueryMessage};

pub use self::connect::server;
use self::connect::{Heard, Tls};
pub use self::encode::refuse_nul;
pub use self::load::reseeding;
pub use self::routines::routine;
use super::{GRACE, in_doubt};
use crate::{
    Described, Isolation, Load, Parameter, Receiver, Refusal, Reply, Rows, Session, Step, Table, Watch, codes,
};

/// The driver is asynchronous, and runs only while this session's caller waits.
struct Postgres {
    client: Client,
    connection: tokio::task::AbortHandle,
    runtime: Runtime,
    /// The settings for the one address that was reached.
    config: tokio_postgres::Config,
    tls: Tls,
    process: i32,
    heard: Arc<Heard>,
    standing: std::cell::Cell<Standing>,
    /// Whether a large result is being read.
    is_flowing: Arc<std::sync::atomic::AtomicBool>,
    tsql: crate::SessionState,
    sqlstate: Option<tokio_postgres::error::SqlState>,
}

/// Where a session stands, which the driver does not tell.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    Idle,
    InTransaction,
    /// A statement has failed in a transaction, which can now only be rolled back.
    Failed,
}

/// Why a call ended early.
enum Halt {
    /// The server or the driver refused.
    Driver(tokio_postgres::Error),
    /// We did, and the server may still be at work.
    Ours(Refusal),
}

impl From<tokio_postgres::Error> for Halt {
    fn from(error: tokio_postgres::Error) -> Self {
        Self::Driver(error)
    }
}

impl From<Diagnostic> for Halt {
    fn from(problem: Diagnostic) -> Self {
        Self::Ours(problem.into())
    }
}

impl From<Halt> for Refusal {
    fn from(halt: Halt) -> Self {
        match halt {
            Halt::Driver(error) => errors::refusal(&error),
            Halt::Ours(refusal) => refusal,
        }
    }
}

impl From<Halt> for Diagnostic {
    fn from(halt: Halt) -> Self {
        Refusal::from(halt).problem
    }
}

impl Postgres {
    /// Waits for the server.
    fn wait<T, E: Into<Halt>>(&self, watch: &Watch, call: impl Future<Output = Result<T, E>>) -> Result<T, Halt> {
        let result = self.runtime.block_on(watch.over(call)).inspect_err(|_| self.cancel());
        let result = result.map_err(Halt::from).and_then(|result| result.map_err(Into::into));
        if result.is_err() && self.standing.get() == Standing::InTransaction {
            self.standing.set(Standing::Failed);
        }
        result
    }

    /// Ends the statement that is running, and waits a little for that. A request that the server has not confirmed
    /// could yet hit the next statement, so there must be none.
    fn cancel(&self) {
        let request = cancel::request(self.client.cancel_token(), &self.config, &self.tls);
        match self.runtime.block_on(Watch::default().within(GRACE).over(request)) {
            Ok(_) => _ = self.runtime.block_on(Watch::brief().over(self.client.batch_execute(""))),
            Err(_) => self.close(),
        }
    }

    /// A commit may succeed though its wait has ended, so its answer is heard out.
    fn commit(&self, watch: &Watch) -> Result<()> {
        let mut answer = std::pin::pin!(self.client.batch_execute("COMMIT"));
        let (answer, ended) = match self.runtime.block_on(watch.over(&mut answer)) {
            Ok(answer) => (answer, None),
            Err(problem) => {
                self.cancel();
                let late = self.runtime.block_on(Watch::default().within(GRACE).over(answer));
                (late.inspect_err(|_| self.close()).map_err(|_| in_doubt(&problem))?, Some(problem))
            }
        };
        answer.map_err(|error| {
            let cause = errors::refusal(&error).problem;
            // A server that ends the session says so with an error of its own, whatever became of the commit.
            let is_refused = error.as_db_error().is_some() && cause.code != codes::CONNECTION_LOST;
            let problem = ended.unwrap_or(cause);
            if is_refused { problem } else { in_doubt(&problem) }
        })
    }

    /// Closes the connection, on which the server rolls back.
    fn close(&self) {
        self.connection.abort();
        // The task, and with it the socket, is dropped only when the runtime runs.
        _ = self.runtime.block_on(self.client.batch_execute(""));
    }

    /// Runs our own SQL, and returns its rows as text.
    fn simple(&self, sql: &str, watch: &Watch) -> Result<Vec<tokio_postgres::SimpleQueryRow>, Halt> {
        let row = |message| if let SimpleQueryMessage::Row(row) = message { Some(row) } else { None };
        Ok(self.wait(watch, self.client.simple_query(sql))?.into_iter().filter_map(row).collect())
    }

    /// Finds out where a package's own statement has left the session.
    fn learn_standing(&self, watch: &Watch) {
        // The two differ in every statement of a transaction but its first.
        let standing = match self.simple("SELECT pg_catalog.now() <> pg_catalog.statement_timestamp()", watch) {
            Ok(rows) if rows.iter().all(|row| row.get(0) == Some("f")) => Standing::Idle,
            Ok(_) => Standing::InTransaction,
            Err(_) => Standing::Failed,
        };
        self.standing.set(standing);
    }
}

/// The server answers COMMIT in a failed transaction by rolling back, with no error.
fn not_committed() -> Diagnostic {
    Diagnostic::error(codes::SQL, "the transaction was rolled back, since a statement in it had failed")
        .help("PostgreSQL commits nothing of a transaction after an error")
}

impl Session for Postgres {
    fn dialect(&self) -> Dialect {
        Dialect::PostgreSql
    }

    fn describe(&mut self, sql: &Sql, parameters: &[Parameter], watch: &Watch) -> Result<Vec<Described>> {
        let values: Vec<_> = parameters.iter().map(|parameter| parameter.value.clone()).collect();
        Ok(self.prepare(sql, &values, watch)?.statement.columns().iter().map(types::described).collect())
    }

    fn run(
        &mut self,
        sql: &Sql,
        parameters: &[Parameter],
        receiver: Option<&mut dyn Receiver>,
        watch: &Watch,
    ) -> Result<Reply> {
        let text = sql.render(|_| String::new());
        let verb = query::verb(&text);
        if verb == "copy" && rowmill_tsql::copies_through_client(&text) {
            return Err(Diagnostic::error("unsupported", "a script cannot COPY from STDIN or to STDOUT")
                .help("move the rows with a data flow or a bulk insert; pg_dump writes INSERTs with --inserts"));
        }
        let is_futile = self.standing.get() == Standing::Failed && ["commit", "end"].contains(&&*verb);
        self.heard.notices.lock().clear();
        let reply = self.query(sql, parameters, receiver, watch);
        self.sqlstate = if let Err(Halt::Driver(error)) = &reply { error.code().cloned() } else { None };
        if ["begin", "start", "commit", "end", "rollback", "abort", "prepare"].contains(&&*verb) {
            self.learn_standing(watch);
        }
        let reply = Reply { messages: std::mem::take(&mut self.heard.notices.lock()), ..reply? };
        // A script sets the encoding of its own file, as pg_dump's do, but its text has been decoded by now.
        if self.heard.is_recoded.load(Relaxed) {
            self.simple("SET client_encoding TO 'UTF8'", watch)?;
        }
        if is_futile { Err(not_committed()) } else { Ok(reply) }
    }

    fn run_each(&mut self, sql: &Sql, parameters: &Rows, watch: &Watch) -> Result<(), Refusal> {
        self.pipeline(sql, parameters, watch)
    }

    fn table(&mut self, name: &TableName, watch: &Watch) -> Result<Option<Table>> {
        Ok(self.find(name, watch)?)
    }

    fn load(
        &mut self,
        load: &Load,
        rows: &mut dyn Iterator<Item = Result<Rows>>,
        watch: &Watch,
    ) -> Result<(), Refusal> {
        self.copy_in(load, rows, watch)
    }

    fn transact(&mut self, step: Step, watch: &Watch) -> Result<()> {
        let sql = match step {
            Step::Begin(None) => "BEGIN".to_owned(),
            Step::Begin(Some(isolation)) => format!("BEGIN ISOLATION LEVEL {}", level(isolation)),
            Step::Commit => {
                let is_futile = self.standing.replace(Standing::Idle) == Standing::Failed;
                self.commit(watch)?;
                return if is_futile { Err(not_committed()) } else { Ok(()) };
            }
            Step::Rollback => "ROLLBACK".to_owned(),
            Step::Save(number) => format!("SAVEPOINT rowmill_{number}"),
            Step::Undo(number) => format!("ROLLBACK TO rowmill_{number}; RELEASE rowmill_{number}"),
            Step::Keep(number) => format!("RELEASE rowmill_{number}"),
        };
        let result = self.simple(&sql, watch);
        match step {
            Step::Rollback => self.standing.set(Standing::Idle),
            _ if result.is_ok() => self.standing.set(Standing::InTransaction),
            _ => {}
        }
        Ok(result.map(drop)?)
    }

    fn tsql_state(&mut self) -> Option<&mut crate::SessionState> {
        Some(&mut self.tsql)
    }

    fn in_transaction(&mut self, _watch: &Watch) -> Result<bool> {
        Ok(self.standing.get() != Standing::Idle)
    }

    fn reset(&mut self, watch: &Watch) -> bool {
        self.tsql = Default::default();
        // DISCARD ALL would also drop the statements that the driver keeps for itself.
        let all = "CLOSE ALL; RESET SESSION AUTHORIZATION; RESET ALL; UNLISTEN *; \
                   SELECT pg_catalog.pg_advisory_unlock_all(); DISCARD TEMP; DISCARD SEQUENCES";
        self.standing.get() == Standing::Idle && self.simple(all, watch).is_ok()
    }

    fn sqlstate(&self) -> Option<&str> {
        self.sqlstate.as_ref().map(|state| state.code())
    }

    fn blockers(&self) -> Option<Sql> {
        Some(blockers(self.process))
    }
}

/// The query for the sessions that the one with this process waits for.
pub fn blockers(process: i32) -> Sql {
    Sql::new(format!(
        "SELECT concat('process ', pid, ' (', concat_ws(', ', usename, nullif(application_name, ''), state), ')') \
         FROM pg_catalog.pg_stat_activity WHERE pid = ANY(pg_catalog.pg_blocking_pids({process}))"
    ))
}

fn level(isolation: Isolation) -> &'static str {
    match isolation {
        Isolation::ReadUncommitted | Isolation::ReadCommitted => "READ COMMITTED",
        Isolation::RepeatableRead | Isolation::Snapshot => "REPEATABLE READ",
        Isolation::Serializable => "SERIALIZABLE",
    }
}
