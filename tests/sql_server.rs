//! Whole packages that were written for SQL Server, run by the real binary against the stand-in for it.

#[allow(dead_code, reason = "only the writer of packages needs it")]
#[path = "cases/case.rs"]
mod case;
#[allow(dead_code, reason = "the cases use the rest")]
#[path = "cases/dtsx/mod.rs"]
mod dtsx;
#[allow(dead_code, reason = "each run here has variables of its own")]
mod support;
#[path = "cases/xml.rs"]
mod xml;

use std::fs;

use rowmill_tds_test_server::{BulkLoad, DATABASE, PASSWORD, TestServer, USER};
use rowmill_test_databases::{BackEnd, TestDatabase};
use tempfile::TempDir;

/// As the designer saves one.
const INTEGRATED: &str =
    r"Data Source=(localdb)\DW;Initial Catalog=warehouse;Provider=SQLNCLI11.1;Integrated Security=SSPI;";
const FAST_LOAD: &str = r#"AccessMode="3" OpenRowset="[dbo].[Facts]""#;

/// A folder for a package, and a database with the table `Facts`.
struct Site {
    folder: TempDir,
    database: TestDatabase,
}

impl Site {
    /// One whose `in.csv` has the ids from 1 to `count`.
    fn new(columns: &str, count: usize) -> Self {
        let site = Self { folder: TempDir::new().expect("a folder"), database: TestDatabase::new(BackEnd::Tds) };
        site.database.run(&format!("CREATE TABLE dbo.Facts ({columns})"));
        site.write("in.csv", &(1..=count).fold("id\n".to_owned(), |all, id| all + &id.to_string() + "\n"));
        site
    }

    fn server(&self) -> &TestServer {
        self.database.test_server().expect("the stand-in")
    }

    /// A connection string with no password.
    fn login(&self) -> String {
        format!("Server=127.0.0.1,{};Database={DATABASE};UID={USER};", self.server().port())
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.folder.path().join(name), text).expect("a file can be written");
    }

    /// Saves a package that loads `in.csv`. `more` goes inside its connection manager.
    fn save(&self, connection: &str, more: &str, destination: &str) {
        let package = format!(
            r#"<ConnectionManager refId="Package.ConnectionManagers[db]" ObjectName="db" CreationName="OLEDB">
                 {more}<ObjectData><ConnectionManager ConnectionString="{connection}"/></ObjectData>
               </ConnectionManager>
               <flow name="Load">
                 <read name="In" file="in.csv" columns="id i4"/>
                 <component name="Out" class="OLEDBDestination" connection="db" {destination}>
                   <input><inputColumn name="id" field="id"/><externalMetadataColumn name="id" type="i4"/></input>
                 </component>
               </flow>"#
        );
        self.write("Load.dtsx", &dtsx::expand(&package).to_string());
    }

    /// Runs the package, which must end with this code, say these things, and never the password.
    #[track_caller]
    fn run(&self, variables: &[(&str, &str)], code: i32, says: &[&str]) {
        let mut command = support::command(self.folder.path(), &["run", "Load.dtsx"]);
        let ended = support::finish(command.envs(variables.iter().copied()).spawn().expect("rowmill starts"));
        let said = ended.stdout + &ended.stderr;
        assert!(
            ended.code == code && says.iter().all(|text| said.contains(text)) && !said.contains(PASSWORD),
            "{said}"
        );
    }

    /// Runs a fast load with these settings, and gives what the server saw of it.
    #[track_caller]
    fn load(&self, settings: &str, says: &[&str]) -> Vec<BulkLoad> {
        let before = self.server().record().loads.len();
        self.save(&format!("{}PWD={PASSWORD}", self.login()), "", &format!("{FAST_LOAD} {settings}"));
        self.run(&[], 0, says);
        self.server().record().loads.split_off(before)
    }

    fn count(&self) -> String {
        self.database.rows("SELECT COUNT(*) FROM Facts").concat()
    }
}

#[test]
fn the_server_sees_each_option_as_its_hint() {
    let site = Site::new("id int", 3);
    for (settings, hints) in [
        (r#"FastLoadOptions="""#, ""),
        (r#"FastLoadOptions="TABLOCK""#, "TABLOCK"),
        (r#"FastLoadOptions="CHECK_CONSTRAINTS""#, "CHECK_CONSTRAINTS"),
        (r#"FastLoadOptions="FIRE_TRIGGERS""#, "FIRE_TRIGGERS"),
        (r#"FastLoadOptions="TABLOCK" FastLoadKeepNulls="true""#, "KEEP_NULLS TABLOCK"),
    ] {
        let seen: Vec<_> = site.load(settings, &[]).iter().map(|load| (load.hints.join(" "), load.rows)).collect();
        assert_eq!(seen, [(hints.to_owned(), 3)], "{settings}");
    }
    let unsent = r#"FastLoadOptions="ROWS_PER_BATCH = 5,KILOBYTES_PER_BATCH = 9,ORDER([id] ASC)""#;
    site.load(unsent, &["warning[hint-not-sent]", "ROWS_PER_BATCH, KILOBYTES_PER_BATCH, ORDER"]);
}

#[test]
fn an_identity_is_kept_by_sending_its_column() {
    let site = Site::new("id int IDENTITY(100, 1), units int DEFAULT 7", 2);
    assert_eq!(site.load(r#"FastLoadKeepIdentity="true""#, &[])[0].columns, ["id"]);
    assert_eq!(site.database.rows("SELECT * FROM Facts"), ["1|7", "2|7"]);
}

#[test]
fn each_commit_is_one_bulk_load() {
    let loads = Site::new("id int", 2500).load(r#"FastLoadMaxInsertCommitSize="1000""#, &[]);
    assert_eq!(Vec::from_iter(loads.iter().map(|load| load.rows)), [1000, 1000, 500]);
}

#[test]
fn a_columnstore_gets_whole_row_groups() {
    let site = Site::new("id int", 1_048_576 + 10);
    site.database.run("CREATE CLUSTERED COLUMNSTORE INDEX packed ON Facts");
    let loads = site.load(r#"FastLoadOptions="TABLOCK" FastLoadMaxInsertCommitSize="2147483647""#, &[]);
    assert_eq!(Vec::from_iter(loads.iter().map(|load| load.rows)), [1_048_576, 10]);
}

#[test]
fn a_connection_lost_in_a_load_fails_the_run_and_leaves_the_table() {
    let site = Site::new("id int", 100_000);
    site.database.run("INSERT INTO Facts VALUES (0)");
    site.save(&format!("{}PWD={PASSWORD}", site.login()), "", FAST_LOAD);
    site.server().drop_connection_after(50_000);
    site.run(&[], 1, &["error[connection-lost]", "127.0.0.1"]);
    assert_eq!(site.count(), "1");
}

#[test]
fn the_environment_moves_a_server_and_gives_it_a_login() {
    let site = Site::new("id int", 2);
    let host = format!("127.0.0.1,{}", site.server().port());
    let servers =
        format!("servers:\n  '(LocalDB)\\moved': {{ host: '{host}', user: {USER}, password: {{ env: KEY }} }}");
    site.write("rowmill.env.yaml", &servers);
    // LocalDB is refused before any connection, so nothing is reached if the expression or the map is not applied.
    let computed = r#"<PropertyExpression Name="ServerName">"(localdb)" + "\\MOVED"</PropertyExpression>"#;
    site.save(INTEGRATED, computed, FAST_LOAD);
    site.run(&[], 1, &["KEY is not set"]);
    site.run(&[("KEY", PASSWORD)], 0, &[]);
    assert_eq!(site.count(), "2");
}

#[test]
fn a_password_that_the_package_did_not_keep_is_asked_for() {
    let site = Site::new("id int", 2);
    site.save(&site.login(), "", FAST_LOAD);
    let logins = site.server().record().logins.len();
    let checked = support::rowmill(site.folder.path(), &["check", "Load.dtsx"]).stdout;
    assert!(checked.contains("needs-settings") && site.server().record().logins.len() == logins, "{checked}");
    site.run(&[], 1, &["error[login]", "Login failed", "has no password", "`servers:`"]);
    site.write(
        "rowmill.env.yaml",
        &format!("servers: {{ '127.0.0.1,{}': {{ password: {PASSWORD} }} }}", site.server().port()),
    );
    site.run(&[], 0, &[]);
}

#[test]
fn an_authority_may_be_named() {
    let site = Site::new("id int", 2);
    site.save(&format!("Provider=MSOLEDBSQL19;{}PWD={PASSWORD}", site.login()), "", FAST_LOAD);
    site.run(&[], 1, &["error[certificate]", "SSL_CERT_FILE"]);
    site.run(&[("SSL_CERT_FILE", &site.server().certificate().display().to_string())], 0, &[]);
    assert_eq!(site.server().record().logins.pop(), Some(true));
}

#[test]
fn a_missing_table_and_a_missing_column_are_named() {
    let site = Site::new("other int", 2);
    site.save(&format!("{}PWD={PASSWORD}", site.login()), "", FAST_LOAD);
    site.run(&[], 1, &["Facts", "`id`"]);
    site.database.run("DROP TABLE Facts");
    site.run(&[], 1, &["error[missing-table]", "Facts", "--create-tables"]);
}
