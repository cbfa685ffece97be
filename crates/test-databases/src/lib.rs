//! A fresh, empty database on each back end, for any crate's tests. Whatever goes wrong here panics.
//!
//! The servers are those that `scripts/with-servers` starts.

mod answer;

use std::sync::Arc;

use rowmill_db::{Server, Session, Watch};
use rowmill_diagnostic::Result;
use rowmill_model::connections::{Database, Secret};
use rowmill_tds_test_server::TestServer;
use rowmill_tsql::{Dialect, Sql};
use tempfile::TempDir;

pub use answer::Answer;

/// A kind of server, and the way to it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BackEnd {
    /// A file in a temporary folder.
    Sqlite,
    /// The test server.
    PostgreSql,
    /// The same server through its ODBC driver.
    Odbc,
    /// The stand-in for SQL Server, in this process.
    Tds,
    /// A real SQL Server, where [`REAL_SQL_SERVER`] names one.
    SqlServer,
}

/// The variable with the URL of the database `master` on a SQL Server, for a login that may create databases.
pub const REAL_SQL_SERVER: &str = "ROWMILL_TEST_SQLSERVER";

impl BackEnd {
    /// Those that tests run on.
    pub fn all() -> Vec<Self> {
        let real = std::env::var_os(REAL_SQL_SERVER).map(|_| Self::SqlServer);
        [Self::Sqlite, Self::PostgreSql, Self::Odbc, Self::Tds].into_iter().chain(real).collect()
    }

    /// A word for the names of tests.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sqlite => "sqlite",
            Self::PostgreSql => "postgresql",
            Self::Odbc => "odbc",
            Self::Tds => "tds",
            Self::SqlServer => "sqlserver",
        }
    }

    /// The SQL that it speaks.
    pub fn dialect(self) -> Dialect {
        match self {
            Self::Sqlite => Dialect::Sqlite,
            Self::PostgreSql | Self::Odbc => Dialect::PostgreSql,
            Self::Tds | Self::SqlServer => Dialect::SqlServer,
        }
    }
}

/// The value of a variable that `scripts/with-servers` sets.
pub fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| {
        panic!("{name} is not set: run this test under scripts/with-servers, as in `scripts/with-servers cargo test`")
    })
}

/// The server that a target names.
pub fn server(target: &str) -> Result<Arc<dyn Server>> {
    rowmill_db::server(&Database { target: Secret::new(target), ..Database::default() }, &|path| Ok(path.into()))
}

fn connect(target: &str) -> Result<Box<dyn Session>> {
    server(target)?.connect(&Watch::default())
}

/// Runs one statement in a session of its own.
fn run(target: &str, sql: &str) -> Result<Answer> {
    let mut answer = Answer::default();
    connect(target)?.run(&Sql::new(sql), &[], Some(&mut answer), &Watch::default())?;
    Ok(answer)
}

/// The value of a result that a test cannot do without.
#[track_caller]
pub fn must<T>(result: Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(problem) => panic!("{problem}"),
    }
}

/// A database that is removed when this is dropped.
pub struct TestDatabase {
    back_end: BackEnd,
    target: String,
    home: Home,
}

enum Home {
    Folder {
        _folder: TempDir,
    },
    Process(TestServer),
    /// The target of a server's own database, and the statement that removes ours from there.
    Server {
        admin: String,
        removal: String,
    },
}

impl TestDatabase {
    /// Makes one. SQLite's file appears when it is first connected to.
    pub fn new(back_end: BackEnd) -> Self {
        let name = format!("test_{}", uuid::Uuid::new_v4().simple());
        let on_server = |admin: String, before_name: &str, own: &str, removal: String| {
            must(run(&admin, &format!("CREATE DATABASE {name}")));
            let (head, tail) = admin.rsplit_once(&format!("{before_name}{own}")).expect("the server's own database");
            (format!("{head}{before_name}{name}{tail}"), Home::Server { admin, removal })
        };
        let on_postgresql =
            |admin, before| on_server(admin, before, "postgres", format!("DROP DATABASE {name} WITH (FORCE)"));
        let (target, home) = match back_end {
            BackEnd::Sqlite => {
                let folder = TempDir::new().expect("a temporary folder");
                (format!("sqlite:{}", folder.path().join("test.db").display()), Home::Folder { _folder: folder })
            }
            BackEnd::PostgreSql => on_postgresql(variable("ROWMILL_TEST_POSTGRES"), "/"),
            BackEnd::Odbc => on_postgresql(variable("ROWMILL_TEST_ODBC"), "Database="),
            BackEnd::Tds => {
                let server = TestServer::start().expect("a free port");
                (server.url(), Home::Process(server))
            }
            BackEnd::SqlServer => {
                let alone = format!("EXEC ('ALTER DATABASE {name} SET SINGLE_USER WITH ROLLBACK IMMEDIATE')");
                // Babelfish cannot end the other sessions.
                let removal = format!("IF SERVERPROPERTY('Babelfish') IS NULL {alone}; DROP DATABASE {name}");
                on_server(variable(REAL_SQL_SERVER), "/", "master", removal)
            }
        };
        Self { back_end, target, home }
    }

    /// Its back end.
    pub fn back_end(&self) -> BackEnd {
        self.back_end
    }

    /// The stand-in that keeps it, if it is on [`BackEnd::Tds`].
    pub fn test_server(&self) -> Option<&TestServer> {
        if let Home::Process(server) = &self.home { Some(server) } else { None }
    }

    /// What `--connection NAME=…` takes.
    pub fn target(&self) -> &str {
        &self.target
    }

    /// A new session.
    #[track_caller]
    pub fn connect(&self) -> Box<dyn Session> {
        must(connect(&self.target))
    }

    /// Runs the server's own SQL in a new session. A semicolon at the end of a line ends a statement.
    #[track_caller]
    pub fn run(&self, script: &str) {
        let mut session = self.connect();
        for statement in script.split(";\n").filter(|statement| !statement.trim().is_empty()) {
            must(session.run(&Sql::new(statement), &[], None, &Watch::default()));
        }
    }

    /// The rows of a query in a new session, as [`Answer::lines`] gives them.
    #[track_caller]
    pub fn rows(&self, query: &str) -> Vec<String> {
        must(run(&self.target, query)).lines()
    }
}

impl Drop for TestDatabase {
    fn drop(&mut self) {
        if let Home::Server { admin, removal } = &self.home
            && let Err(problem) = run(admin, removal)
        {
            eprintln!("{problem}");
        }
    }
}
