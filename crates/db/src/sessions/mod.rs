//! Which session a task gets: one from the run's pool, its package's retained one, or its transaction's.

mod holders;
mod lease;
mod porting;
mod transaction;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rowmill_diagnostic::{Diagnostic, Result, Topic};
use rowmill_host::{Access, Host, Mode};
use rowmill_model::connections::Database;
use rowmill_model::{ConnectionKind, Name};
use rowmill_tsql::{Dialect, Porting, Sql};

use self::holders::Holders;
pub use self::lease::Lease;
pub(crate) use self::lease::Pin;
use self::lease::Pool;
use self::porting::Folders;
pub use self::transaction::Transaction;
use crate::interpreter::Created;
use crate::recorded::Recorded;
use crate::{Connection, Server, Session, Watch, codes};

/// How long a report waits for one step's columns, the login included.
const REPORT_PATIENCE: Duration = Duration::from_secs(10);

/// A package's own sessions, by the name of their connection and its database.
type Retained = BTreeMap<(String, String), Arc<Pin>>;

/// The sessions that one part of a run can reach. Clones share them, and they close with the last.
#[derive(Clone, Default)]
pub struct Sessions {
    pool: Arc<Pool>,
    retained: Arc<Mutex<Retained>>,
    holders: Arc<Holders>,
    folders: Arc<Folders>,
    /// The transaction that this part is in.
    pub transaction: Option<Arc<Transaction>>,
    /// The tables that packages record, if missing ones are to be created.
    recorded: Option<Arc<Recorded>>,
    created: Arc<Created>,
    /// What each connection that has been resolved lacks, by its name.
    lacking: Arc<Mutex<BTreeMap<String, Diagnostic>>>,
    /// In a report, the databases that have not answered, and why.
    silent: Option<Arc<Mutex<BTreeMap<String, Diagnostic>>>>,
}

impl Sessions {
    /// Those of a new run.
    pub fn new(create_tables: bool) -> Self {
        Self { recorded: create_tables.then(Arc::default), ..Self::default() }
    }

    /// Those of a report such as `check`, which only asks for columns. They only read, and wait for nothing long.
    pub fn of_report(create_tables: bool) -> Self {
        Self { silent: Some(Arc::default()), ..Self::new(create_tables) }
    }

    /// Those of a package that this part of the run starts.
    #[must_use]
    pub fn for_package(&self) -> Self {
        Self { retained: Arc::default(), ..self.clone() }
    }

    /// Closes those that the package has retained, and returns the connections whose open transaction that rolls back.
    pub fn close_retained(&self) -> Vec<String> {
        let retained = std::mem::take(&mut *self.retained.lock());
        retained.into_iter().filter(|(_, pin)| pin.close()).map(|((name, _), _)| name).collect()
    }

    /// The settings that the connections in use still need, as far as is known without trying them.
    pub fn lacking(&self) -> Vec<Diagnostic> {
        self.lacking.lock().values().cloned().collect()
    }

    /// Resolves a connection as it is at this moment. It does not connect yet.
    pub fn link(&self, name: &Name, host: &dyn Host, watch: &Watch) -> Result<Link> {
        let ConnectionKind::Database(settings) = host.connection(name)? else {
            let message = format!("`{}` is not a database connection", name.text);
            return Err(Diagnostic::error("wrong-connection", message).at(name.place.clone()));
        };
        let server = crate::server(&settings, &|path| host.local_path(path, Access::Other))
            .or_else(|problem| match host.mode() {
                Mode::Rehearsal if problem.code != "unsupported" => Ok(crate::servers::unknown()),
                _ if [crate::codes::NO_SERVER, crate::codes::NEEDS_TARGET].contains(&problem.code) => {
                    Err(problem.about(Topic::SecretConnection, &name.text))
                }
                _ => Err(problem),
            })
            .map_err(|problem| about(&name.text, problem).at(name.place.clone()))?;
        server.secrets().iter().for_each(|secret| host.keep_secret(secret));
        let lack = server
            .lacks()
            .map(|lack| about(&name.text, lack).at(name.place.clone()).about(Topic::SecretConnection, &name.text));
        self.lacking.lock().extend(lack.map(|lack| (name.text.clone(), lack)));
        let porting = Arc::new(self.folders.porting(&settings.porting, &*server)?);
        let identity = server.identity();
        let retained = settings
            .retain_same_connection
            .then(|| self.retained.lock().entry((name.text.clone(), identity.clone())).or_default().clone());
        let pin = match &self.transaction {
            Some(transaction) => Some(transaction.pin(&identity, retained)),
            None => retained,
        };
        let (name, sessions, mut watch) = (name.text.clone(), self.clone(), watch.clone());
        if let Some(is_stuck) = watch.is_stuck.clone().filter(|_| server.has_one_writer()) {
            pin.iter().for_each(|pin| self.holders.add(&identity, &name, pin));
            let (holders, identity) = (self.holders.clone(), identity.clone());
            watch.deadlock = Some(Arc::new(move || if is_stuck() { holders.check(&identity) } else { Ok(()) }));
        }
        let (mode, collations) = (host.mode().clone(), Arc::default());
        Ok(Link { name, settings, porting, server, identity, pin, sessions, watch, collations, mode })
    }
}

/// What makes a server refuse every change in a session, if it can.
fn read_only(dialect: Dialect) -> Option<&'static str> {
    match dialect {
        Dialect::PostgreSql => Some("SET SESSION CHARACTERISTICS AS TRANSACTION READ ONLY"),
        Dialect::MySql => Some("SET SESSION TRANSACTION READ ONLY"),
        Dialect::Sqlite => Some("PRAGMA query_only = ON"),
        _ => None,
    }
}

/// Whether a server keeps a query from writing: SQL Server always does, and some others in a session that only reads.
pub(crate) fn is_guarded(dialect: Dialect) -> bool {
    dialect == Dialect::SqlServer || read_only(dialect).is_some()
}

/// A problem with a connection itself, under its name.
fn about(connection: &str, mut problem: Diagnostic) -> Diagnostic {
    problem.message = format!("the connection `{connection}`: {}", problem.message);
    problem
}

/// What a report says in place of columns that only running the SQL would show.
pub(crate) fn not_asked() -> Diagnostic {
    Diagnostic::warning(
        codes::NOT_ASKED,
        "the server may have to run this SQL to tell its columns, so it was not asked",
    )
    .help("list the `columns` with their types, so that the rest of the flow can be checked")
}

/// A connection, resolved for one task.
#[derive(Clone)]
pub struct Link {
    /// Its name in the package.
    pub name: String,
    /// Its settings.
    pub settings: Database,
    /// How its T-SQL runs on another server than SQL Server.
    pub porting: Arc<Porting>,
    /// What it connects to.
    pub server: Arc<dyn Server>,
    pub(crate) identity: String,
    /// The one session that it must use, if it is retained or in a transaction.
    pub(crate) pin: Option<Arc<Pin>>,
    sessions: Sessions,
    pub(crate) watch: Watch,
    pub(crate) collations: Arc<std::sync::OnceLock<rowmill_tsql::collation::Collations>>,
    /// What its run may do: a rehearsal gets no session, and a diverted run one that only reads.
    pub(crate) mode: Mode,
}

impl Link {
    /// A connection outside any package or run.
    pub fn new(name: &str, settings: Database, server: Arc<dyn Server>) -> Self {
        let (name, identity, (porting, sessions, watch)) = (name.to_owned(), server.identity(), Default::default());
        let (collations, mode) = Default::default();
        Self { name, settings, porting, server, identity, pin: None, sessions, watch, collations, mode }
    }

    /// The same for a task or a component that may say for itself whether its SQL is T-SQL.
    #[must_use]
    pub fn speaking(mut self, tsql: Option<bool>) -> Self {
        self.settings.speaks_tsql = tsql.unwrap_or(self.settings.speaks_tsql);
        self
    }

    /// The same for a caller that keeps one lease over many calls, each of which sees what the last has left.
    #[must_use]
    pub fn keeping(mut self) -> Self {
        (self.pin, self.settings.retain_same_connection) = (Some(Arc::default()), true);
        self
    }

    /// Whether its session outlasts the task, and with it any temporary table or open transaction.
    pub fn is_lasting(&self) -> bool {
        self.pin.is_some()
    }

    /// What messages call its database.
    pub fn database(&self) -> &str {
        &self.identity
    }

    /// Whether it is in a container's transaction.
    pub fn is_transacted(&self) -> bool {
        self.sessions.transaction.is_some()
    }

    /// Whether a diverted run may send this SQL. Its functions count as harmless only if its `result_is_wanted`, and
    /// the server keeps them from writing.
    pub fn only_reads(&self, script: &str, result_is_wanted: bool) -> bool {
        let server = self.server.dialect().unwrap_or(Dialect::Standard);
        let written_in = if self.settings.speaks_tsql { Dialect::SqlServer } else { server };
        rowmill_tsql::only_reads_in(script, written_in, result_is_wanted && is_guarded(server))
    }

    /// Takes a session for a while. A lasting one is waited for if another task has it.
    pub fn lease(&self) -> Result<Lease> {
        rowmill_model::fence::admit_remote(&self.name).map_err(|_| {
            let message =
                format!("viewing does not connect to `{}`, so its columns are not shown or checked", self.name);
            Diagnostic::error(codes::UNREACHABLE, message).help("`rowmill check` does connect")
        })?;
        if self.mode == Mode::Rehearsal {
            let message = format!("a rehearsal does not connect to `{}`", self.name);
            return Err(Diagnostic::error(codes::UNREACHABLE, message));
        } else if self.mode != Mode::Real && self.server.is_absent() {
            return Err(Diagnostic::error(codes::MISSING_TABLE, format!("{} does not exist", self.identity)));
        }
        let connect = || self.server.connect(&self.watch).map_err(|problem| about(&self.name, problem));
        let mut lease = match &self.pin {
            Some(pin) => pin.lease(self.sessions.transaction.as_ref().map(|own| &own.owner), &self.watch, connect)?,
            None => self.sessions.pool.lease(&self.identity, connect)?,
        };
        if let Some(sql) = read_only(lease.dialect()).filter(|_| self.mode != Mode::Real || self.is_of_report()) {
            lease.run(&Sql::new(sql), &[], None, &self.watch)?;
        }
        if let Some(transaction) = self.sessions.transaction.as_ref().filter(|_| !self.is_of_report()) {
            transaction.join(&self.identity, &mut *lease, &self.watch)?;
        }
        Ok(lease)
    }

    /// Works on a session, whose waits end after `timeout` seconds unless that is 0.
    pub fn with<R>(&self, timeout: u32, work: impl FnOnce(&mut Connection) -> Result<R>) -> Result<R> {
        work(&mut self.connection(&mut *self.lease()?, timeout))
    }

    /// Whether it serves a report, and not a run.
    pub(crate) fn is_of_report(&self) -> bool {
        self.sessions.silent.is_some()
    }

    /// Works on a session as [`Self::with`] does. A report gives up after a while, and then asks that database no more.
    pub(crate) fn asking<R>(mut self, work: impl FnOnce(&mut Connection) -> Result<R>) -> Result<R> {
        let Some(silent) = self.sessions.silent.clone() else { return self.with(0, work) };
        silent.lock().get(&self.identity).cloned().map_or(Ok(()), Err)?;
        let start = Instant::now();
        self.watch.cancellation = self.watch.cancellation.within(Some(REPORT_PATIENCE));
        let answer = self.with(0, work);
        if start.elapsed() < REPORT_PATIENCE {
            return answer;
        }
        let message = format!("it did not tell its columns within {} s", REPORT_PATIENCE.as_secs());
        let problem = about(&self.name, Diagnostic::error(codes::TIMEOUT, message))
            .help("see whether the server is up and a table is locked, or list the `columns` with their types");
        silent.lock().insert(self.identity, problem.clone());
        Err(problem)
    }

    /// Puts a session that has been leased to work in the same way.
    pub fn connection<'a>(&'a self, session: &'a mut dyn Session, timeout: u32) -> Connection<'a> {
        Connection::new(self, session, self.watch.within(timeout))
    }

    /// The same database on sessions of its own, outside any task or transaction.
    pub(crate) fn apart(&self) -> Self {
        Self { pin: None, sessions: Sessions::default(), watch: Watch::default(), ..self.clone() }
    }

    /// The same, but creating no table.
    pub(crate) fn without_creating(&self) -> Self {
        Self { sessions: Sessions { recorded: None, ..self.sessions.clone() }, ..self.clone() }
    }

    /// The procedures that the run's scripts have created.
    pub(crate) fn created(&self) -> &Created {
        &self.sessions.created
    }

    /// The tables that packages record, if missing ones are to be created.
    pub(crate) fn recorded(&self) -> Option<&Recorded> {
        self.sessions.recorded.as_deref()
    }
}
