//! SQLite, built in: a database is a file, and a session is a connection to it in this process.

mod aggregates;
mod bind;
mod builtins;
mod catalog;
mod conversions;
mod digits;
mod exact;
mod functions;
mod operators;
mod read;
mod system;
mod text;
mod types;
mod waits;
mod write;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_model::paths;
use rowmill_tsql::{Dialect, Sql, Sums, TableName};
use rusqlite::config::DbConfig;
use rusqlite::fallible_iterator::FallibleIterator;
use rusqlite::{Batch, Connection, OpenFlags};

use self::bind::Bindings;
use self::builtins::Clock;
use self::waits::Waits;
use crate::{
    Described, Load, LocalPath, Parameter, Receiver, Refusal, Reply, Rows, Server, Session, Step, Table, Watch, codes,
};

/// The database in a file, which is what follows `sqlite:` in a target.
pub fn server(file: &str, local_path: LocalPath) -> Result<Arc<dyn Server>> {
    // Each session would have a database of its own in memory.
    if file.trim() == ":memory:" {
        return Err(Diagnostic::error(codes::BAD_TARGET, "a SQLite database needs a file")
            .help("name one, as in `sqlite:warehouse.db`"));
    }
    let path = local_path(file)?;
    let path = std::path::absolute(&path).map_err(|error| Diagnostic::io("find", &path, &error))?;
    Ok(Arc::new(File(path)))
}

struct File(PathBuf);

impl Server for File {
    fn dialect(&self) -> Option<Dialect> {
        Some(Dialect::Sqlite)
    }

    fn identity(&self) -> String {
        format!("sqlite:{}", paths::real(&self.0).display())
    }

    fn database_name(&self) -> Option<String> {
        Some(self.0.file_stem()?.to_string_lossy().into_owned())
    }

    fn secrets(&self) -> Vec<String> {
        Vec::new()
    }

    fn has_one_writer(&self) -> bool {
        true
    }

    fn is_absent(&self) -> bool {
        !self.0.exists()
    }

    fn connect(&self, watch: &Watch) -> Result<Box<dyn Session>> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let mut connection = Connection::open_with_flags(&self.0, flags).map_err(|_| unopened(&self.0))?;
        let (waits, sum_may_be_text) = (Waits::new(&self.0, watch), Arc::<AtomicBool>::default());
        let ready =
            waits.attach(&mut connection).and_then(|()| functions::register(&connection, sum_may_be_text.clone()));
        let clock = Clock::default();
        let ready = ready.and_then(|()| builtins::register(&connection, clock.clone()));
        let ready = ready.and_then(|()| allow_quoted_strings(&connection, false));
        // The cache is in KiB. Setting it reads the file, which shows whether that is a database.
        let settings = "PRAGMA foreign_keys = ON; PRAGMA cache_size = -32768";
        ready.and_then(|()| connection.execute_batch(settings)).map_err(|error| waits.explain(error))?;
        Ok(Box::new(Sqlite { connection, waits, sum_may_be_text, clock, tsql: Default::default() }))
    }
}

/// Whether an unknown name in double quotes is a string. A misspelt column would then give its name in every row.
fn allow_quoted_strings(connection: &Connection, allowed: bool) -> rusqlite::Result<()> {
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, allowed).map(drop)
}

fn unopened(path: &Path) -> Diagnostic {
    let (cause, help) = match path.parent().is_some_and(Path::is_dir) {
        true if path.is_dir() => ("it is a folder", "name a file"),
        true => ("it cannot be read or made", "check the permissions of the file and its folder"),
        false => ("its folder does not exist", "make the folder, or correct the path"),
    };
    Diagnostic::error(codes::UNREACHABLE, format!("cannot open the database {}: {cause}", path.display())).help(help)
}

struct Sqlite {
    connection: Connection,
    waits: Waits,
    sum_may_be_text: Arc<AtomicBool>,
    clock: Clock,
    tsql: crate::SessionState,
}

impl Sqlite {
    /// The result of a call into SQLite, with an error in our terms.
    fn checked<T>(&self, result: rusqlite::Result<T>) -> Result<T> {
        result.map_err(|error| self.waits.explain(error))
    }

    fn execute(&self, sql: &str) -> Result<()> {
        self.checked(self.connection.execute_batch(sql))
    }

    /// The text of the statement that runs next.
    fn text_to_run(&self, sql: &Sql, spelled: &[usize]) -> Result<String> {
        let Sums { text, may_be_text } = Sums::of(render(sql, spelled));
        super::whole(&text)?;
        self.sum_may_be_text.store(may_be_text, Relaxed);
        self.clock.release();
        Ok(text)
    }

    /// Runs any number of statements with a row of parameters.
    fn run_batch(
        &self,
        sql: &Sql,
        values: &Bindings,
        row: usize,
        mut receiver: Option<&mut dyn Receiver>,
    ) -> Result<Reply> {
        let spelled = self.spelled(values, row)?;
        let text = self.text_to_run(sql, &spelled)?;
        let (mut batch, mut reply) = (Batch::new(&self.connection, &text), Reply::default());
        while let Some(mut statement) = self.checked(batch.next())? {
            self.checked(values.bind_parameters(&mut statement, row, &spelled))?;
            let before = self.connection.total_changes();
            match receiver.take_if(|_| statement.column_count() > 0) {
                Some(receiver) => self.read(&mut statement, receiver)?,
                None => self.checked(write::finish(&mut statement))?,
            }
            if !statement.readonly() {
                // A statement that changes no rows, such as CREATE, leaves the count of the one before it.
                let changed = self.connection.total_changes() != before;
                reply.affected = Some(if changed { self.connection.changes() } else { 0 });
            }
        }
        Ok(reply)
    }
}

/// A statement's text with SQLite's markers. Those of `spelled` decimals make their text compare as a number.
fn render(sql: &Sql, spelled: &[usize]) -> String {
    let text = sql.render(|at| match spelled.contains(&at) {
        true => format!("(CAST(?{} AS TEXT) COLLATE decimal)", at + 1),
        false => format!("?{}", at + 1),
    });
    let mut words = text.split(|c: char| c.is_whitespace() || c == ';').filter(|word| !word.is_empty());
    let begins = words.next().is_some_and(|word| word.eq_ignore_ascii_case("begin"))
        && words.all(|word| word.eq_ignore_ascii_case("transaction"));
    if begins { BEGIN.to_owned() } else { text }
}

/// A transaction that took the write lock only at its first write could not wait for it, once it had read.
const BEGIN: &str = "BEGIN IMMEDIATE";

impl Session for Sqlite {
    fn dialect(&self) -> Dialect {
        Dialect::Sqlite
    }

    fn describe(&mut self, sql: &Sql, _parameters: &[Parameter], watch: &Watch) -> Result<Vec<Described>> {
        self.waits.watch(watch);
        self.checked(catalog::refresh(&self.connection))?;
        let text = self.text_to_run(sql, &[])?;
        let first = Batch::new(&self.connection, &text).find(|statement| Ok(statement.column_count() > 0));
        self.checked(first)?.map_or(Ok(Vec::new()), |statement| self.columns(&statement))
    }

    fn run(
        &mut self,
        sql: &Sql,
        parameters: &[Parameter],
        receiver: Option<&mut dyn Receiver>,
        watch: &Watch,
    ) -> Result<Reply> {
        if parameters.iter().any(|parameter| parameter.is_output) {
            return Err(Diagnostic::error(codes::SQL, "SQLite has no output parameters")
                .help("select the value, and take it from a single-row result"));
        }
        self.waits.watch(watch);
        self.checked(catalog::refresh(&self.connection))?;
        let values = Bindings::new(parameters.iter().map(|parameter| &parameter.value))?;
        let written = self.log_writes(&values, 1)?;
        self.keeping_digits(&written, &values, 0, || self.run_batch(sql, &values, 0, receiver))
    }

    fn run_each(&mut self, sql: &Sql, parameters: &Rows, watch: &Watch) -> Result<(), Refusal> {
        self.waits.watch(watch);
        self.repeat(sql, parameters)
    }

    fn table(&mut self, name: &TableName, watch: &Watch) -> Result<Option<Table>> {
        self.waits.watch(watch);
        self.checked(catalog::table(&self.connection, name))
    }

    fn load(
        &mut self,
        load: &Load,
        rows: &mut dyn Iterator<Item = Result<Rows>>,
        watch: &Watch,
    ) -> Result<(), Refusal> {
        self.waits.watch(watch);
        // A load's names come from the catalog, and the table's triggers may say `datetime("now")`.
        self.checked(allow_quoted_strings(&self.connection, true))?;
        let loaded = self.insert(load, rows);
        self.checked(allow_quoted_strings(&self.connection, false))?;
        loaded
    }

    fn transact(&mut self, step: Step, watch: &Watch) -> Result<()> {
        self.waits.watch(watch);
        match step {
            Step::Begin(_) => self.execute(BEGIN),
            Step::Commit => self.execute("COMMIT"),
            Step::Rollback if self.connection.is_autocommit() => Ok(()),
            Step::Rollback => self.execute("ROLLBACK"),
            Step::Save(number) => self.execute(&format!("SAVEPOINT rowmill_{number}")),
            Step::Undo(number) => self.execute(&format!("ROLLBACK TO rowmill_{number}; RELEASE rowmill_{number}")),
            Step::Keep(number) => self.execute(&format!("RELEASE rowmill_{number}")),
        }
    }

    fn tsql_state(&mut self) -> Option<&mut crate::SessionState> {
        Some(&mut self.tsql)
    }

    fn in_transaction(&mut self, _watch: &Watch) -> Result<bool> {
        Ok(!self.connection.is_autocommit())
    }
}
