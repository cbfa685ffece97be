//! A folder and a fresh database, and the packages that run there.

use std::fs;
use std::path::Path;

use rowmill_test_databases::{BackEnd, TestDatabase};
use tempfile::TempDir;

use crate::support::{self, Ended};

/// The kinds of connection, each with a string that says it was made for SQL Server.
const KINDS: [(&str, &str); 5] = [
    ("OLEDB", "Provider=MSOLEDBSQL;Data Source=saved.invalid"),
    ("ODBC", "Driver={SQL Server};Server=saved.invalid"),
    ("ADO", "Provider=SQLOLEDB;Data Source=saved.invalid"),
    ("ADO.NET:SQL", "Data Source=saved.invalid"),
    ("ADO.NET:System.Data.OleDb.OleDbConnection", "Provider=SQLOLEDB;Data Source=saved.invalid"),
];

/// A database with the empty table `t (id, name)`, which packages reach as `Db`, and as `Kept` with one session.
pub struct Site {
    folder: TempDir,
    pub database: TestDatabase,
}

/// Runs a test on each back end that speaks one of these dialects, or on all.
pub fn on(dialects: &[&str], test: impl Fn(&Site)) {
    for back_end in BackEnd::all() {
        if dialects.is_empty() || dialects.contains(&&*format!("{:?}", back_end.dialect())) {
            println!("on {}", back_end.name());
            test(&Site::new(back_end));
        }
    }
}

pub fn everywhere(test: impl Fn(&Site)) {
    on(&[], test);
}

impl Site {
    pub fn new(back_end: BackEnd) -> Self {
        let database = TestDatabase::new(back_end);
        database.run("CREATE TABLE t (id int PRIMARY KEY, name varchar(20))");
        Self { folder: TempDir::new().expect("a temporary folder"), database }
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path().join(name), content).expect("a file can be written");
    }

    /// Saves a package in the text format.
    pub fn save_yaml(&self, name: &str, body: &str) {
        let connections = "{ Db: 'sqlite:no.db', Kept: { database: { target: 'sqlite:no.db', retain: true } } }";
        self.write(name, format!("rowmill: 1\nconnections: {connections}\n{body}"));
    }

    /// Saves a package in the shorthand of the cases, with connections of this kind.
    pub fn save_dtsx(&self, name: &str, kind: &str, body: &str) {
        let (_, saved) = KINDS.into_iter().find(|(own, _)| *own == kind).expect("a kind of connection");
        let [plain, kept] = [("Db", "False"), ("Kept", "True")]
            .map(|(name, retain)| connection(name, kind, &format!(r#"ConnectionString="{saved}" Retain="{retain}""#)));
        self.write(name, crate::dtsx::expand(&format!("{plain}{kept}{body}")).to_string());
    }

    /// The arguments that run a saved package on the database.
    pub fn arguments(&self, package: &str, more: &[&str]) -> Vec<String> {
        let mut arguments = ["run", package, "--checkpoint", "done.jsonl"].map(str::to_owned).to_vec();
        arguments.extend(["Db", "Kept"].map(|name| format!("--connection={name}={}", self.database.target())));
        arguments.into_iter().chain(more.iter().map(|&word| word.to_owned())).collect()
    }

    pub fn run(&self, package: &str, more: &[&str]) -> Ended {
        self.rowmill(&self.arguments(package, more).iter().map(String::as_str).collect::<Vec<_>>())
    }

    pub fn rowmill(&self, arguments: &[&str]) -> Ended {
        support::rowmill(self.path(), arguments)
    }

    pub fn yaml(&self, body: &str) -> Ended {
        self.save_yaml("p.yaml", body);
        self.run("p.yaml", &[])
    }

    pub fn dtsx(&self, body: &str) -> Ended {
        self.dtsx_through("OLEDB", body)
    }

    pub fn dtsx_through(&self, kind: &str, body: &str) -> Ended {
        self.save_dtsx("p.dtsx", kind, body);
        self.run("p.dtsx", &[])
    }

    /// Asserts the rows of `t`, and empties it.
    #[track_caller]
    pub fn leaves(&self, rows: &[&str]) {
        self.has(rows);
        self.database.run("DELETE FROM t");
    }

    #[track_caller]
    pub fn has(&self, rows: &[&str]) {
        assert_eq!(self.database.rows("SELECT id, name FROM t ORDER BY id"), rows);
    }
}

/// What a test expects of a run.
pub trait Expect: Sized {
    #[track_caller]
    fn exits(self, code: i32) -> Self;
    #[track_caller]
    fn says(self, text: &str) -> Self;
    #[track_caller]
    fn never(self, text: &str) -> Self;
}

impl Expect for Ended {
    fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}{}", self.stdout, self.stderr);
        self
    }

    fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no `{text}`: {}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    fn never(self, text: &str) -> Self {
        assert!(!self.stdout.contains(text) && !self.stderr.contains(text), "`{text}`: {}{}", self.stdout, self.stderr);
        self
    }
}

pub fn connection(name: &str, kind: &str, settings: &str) -> String {
    format!(
        r#"<ConnectionManager refId="Package.ConnectionManagers[{name}]" DTSID="{{{name}}}" ObjectName="{name}"
            CreationName="{kind}"><ObjectData><ConnectionManager {settings}/></ObjectData></ConnectionManager>"#
    )
}

/// An Execute SQL Task.
pub struct Sql {
    own: String,
    connection: &'static str,
    settings: String,
    bindings: String,
    children: String,
}

/// A task, whose name may be followed by that of the one it waits for, as in `B after A`.
pub fn sql(name: &str, text: &str) -> Sql {
    let own = format!(r#"name="{}""#, name.replace(" after ", r#"" after=""#));
    let settings = format!(r#"SqlStatementSource="{}""#, text.replace('<', "&lt;").replace('\n', "&#10;"));
    Sql { own, connection: "Db", settings, bindings: String::new(), children: String::new() }
}

impl Sql {
    pub fn kept(self) -> Self {
        Self { connection: "Kept", ..self }
    }

    /// Adds attributes that any task may have.
    pub fn own(self, attributes: &str) -> Self {
        Self { own: format!("{} {attributes}", self.own), ..self }
    }

    pub fn with(self, attributes: &str) -> Self {
        Self { settings: format!("{} {attributes}", self.settings), ..self }
    }

    pub fn holding(self, children: &str) -> Self {
        Self { children: children.to_owned(), ..self }
    }

    pub fn input(self, name: &str, variable: &str, data_type: i32) -> Self {
        self.parameter("Input", name, variable, data_type)
    }

    pub fn parameter(mut self, direction: &str, name: &str, variable: &str, data_type: i32) -> Self {
        self.bindings += &format!(
            r#"<ParameterBinding ParameterName="{name}" DtsVariableName="{variable}" ParameterDirection="{direction}"
                DataType="{data_type}" ParameterSize="-1"/>"#
        );
        self
    }

    pub fn result(mut self, kind: &str, bindings: &[(&str, &str)]) -> Self {
        for (name, variable) in bindings {
            self.bindings += &format!(r#"<ResultBinding ResultName="{name}" DtsVariableName="{variable}"/>"#);
        }
        self.with(&format!(r#"ResultType="ResultSetType_{kind}""#))
    }
}

impl std::fmt::Display for Sql {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { own, connection, settings, bindings, children } = self;
        let data = format!(r#"<SqlTaskData Connection="{{{connection}}}" {settings}>{bindings}</SqlTaskData>"#);
        write!(out, r#"<task class="ExecuteSQLTask" {own}>{data}{children}</task>"#)
    }
}

/// A Bulk Insert Task from `in.csv` into `t`, with the task's own attributes and then its settings.
pub fn bulk_insert(own: &str, database: &str, settings: &str) -> String {
    let file = connection("In", "FILE", r#"ConnectionString="in.csv""#);
    format!(
        r#"{file}<task class="BulkInsertTask" {own}><BulkInsertTaskData SourceConnectionName="{{In}}"
            DestinationConnectionName="{{{database}}}" DestinationTableName="[dbo].[t]" {settings}/></task>"#
    )
}

/// In the text format, a task that puts a row into `t` through a connection.
pub fn put(connection: &str, id: u32) -> String {
    format!("sql: {{ connection: {connection}, text: \"insert into t values ({id}, 'x')\" }}")
}

/// A task that loads `in.csv` into `t`.
pub fn load(connection: &str) -> String {
    let read = "read_csv: { path: in.csv, header: false, columns: { id: int32, name: text } }";
    format!("flow: [{read}, write_table: {{ connection: {connection}, table: t }}]")
}

/// A task that fails until there is a file `ok`.
pub const GATE: &str = "run: { program: test, arguments: [-e, ok] }";
