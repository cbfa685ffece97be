//! What is looked at before a run, what is created, and what is left alone.

use std::io::ErrorKind;
use std::net::TcpListener;

use crate::components::{FAST, WRITE, destination, flow, load, read, source};
use crate::site::{Site, said};
use crate::support::{self, Ended};

crate::tests! {
    everywhere:
        missing_tables_are_created_from_their_recorded_columns,
        a_source_reads_the_table_that_a_later_flow_records,
        a_missing_table_refuses_the_run_unless_it_is_not_looked_at,
        validating_changes_nothing;
    to_postgresql: validating_runs_no_query, another_database_is_a_schema;
    on_postgresql: checking_changes_nothing, checking_gives_up_on_a_locked_table;
    on_sqlite:
        checking_takes_no_lock, checking_makes_no_temporary_table,
        validating_runs_no_query, validating_makes_no_file, checking_connects_to_nothing, another_database_is_a_schema;
}

fn missing_tables_are_created_from_their_recorded_columns(site: &Site) {
    let columns = "Name wstr(5), Price numeric(9,2), Day dbDate, Paid bool";
    site.input("Name,Price,Day,Paid", ["pin,0.25,2024-02-29,True", ",,,"]);
    let out = destination("OLEDBDestination", FAST, &format!("-Key i4, {columns}, -Note wstr(9)"));
    site.dtsx_flow(&[&read(columns), &out]).fails("", &["error[missing-table]", "--create-tables"]);
    assert!(site.run("--create-tables").contains("Key as its identity"));
    assert!(!site.run("--create-tables").contains("identity"));
    let rows = site.rows("SELECT * FROM target ORDER BY 1");
    assert_eq!(rows[2..], ["3|pin|0.25|2024-02-29|true|NULL", "4|NULL|NULL|NULL|NULL|NULL"]);
}

fn a_source_reads_the_table_that_a_later_flow_records(site: &Site) {
    site.input("id", [1]);
    let query = source("OLEDBSource", r#"AccessMode="2" SqlCommand="SELECT count(*) AS n FROM Stage.Target""#, "n i4");
    let later = load(r#"AccessMode="3" OpenRowset="[Stage].[Target]""#, "id i4");
    site.dtsx(
        &(flow(&[&query, WRITE])
            + &later.replace(r#""Load""#, r#""Later" after="Load""#).replace(r#""In""#, r#""Ids""#)),
    );
    for count in ["0", "1"] {
        site.run("--create-tables");
        assert_eq!(site.lines("out.csv"), [count]);
    }
}

fn another_database_is_a_schema(site: &Site) {
    site.input("id", [1]);
    site.sql("CREATE TABLE target (id int)");
    let out = load(r#"AccessMode="3" OpenRowset="[Staging].[dbo].[Target]""#, "id i4");
    site.dtsx(&out).fails("", &["error[missing-table]", "databases: [Staging]"]);
    site.run("--create-tables");
    let table = site.pick("`Staging.Target`", "staging.target", "");
    assert_eq!(site.rows(&format!("SELECT count(*), (SELECT count(*) FROM target) FROM {table}")), ["1|0"]);
}

fn a_missing_table_refuses_the_run_unless_it_is_not_looked_at(site: &Site) {
    site.numbers(1);
    site.input("id", [1]);
    let first = r#"<flow name="First"><read name="Ids" file="in.csv" columns="id i4"/><write name="Copy" file="first.csv"/></flow>"#;
    let table = source("OLEDBSource", r#"AccessMode="0" OpenRowset="Target""#, "id i4");
    for second in [load(FAST, "id i4"), flow(&[&table, WRITE])] {
        let second = second.replace(r#""Load""#, r#""Load" after="First""#);
        site.dtsx(&format!("{first}{second}")).fails("", &["error[missing-table]", "set DelayValidation"]);
        assert!(!site.path("first.csv").exists());
        for (at, setting) in
            [("after=", r#"DelayValidation="True" "#), ("connection=", r#"validateExternalMetadata="False" "#)]
        {
            site.dtsx(&format!("{first}{}", second.replace(at, &format!("{setting}{at}"))));
            assert!(!site.fails("", &["error[missing-table]"]).contains("DelayValidation"));
            std::fs::remove_file(site.path("first.csv")).expect("the first flow has run");
        }
    }
}

fn validating_changes_nothing(site: &Site) {
    site.input("id", [1]);
    site.dtsx(&load(FAST, "id i4")).fails("--validate", &["error[missing-table]"]);
    site.run("--validate --create-tables");
    site.sql("CREATE TABLE target (id int)");
    site.run("--validate");
    assert_eq!(site.rows("SELECT count(*) FROM target"), ["0"]);
}

fn validating_runs_no_query(site: &Site) {
    site.numbers(1);
    site.flow(&["read_query: { connection: db, query: delete from numbers returning id }", "write_csv: out.csv"]);
    site.run("--validate");
    assert_eq!(site.rows("SELECT count(*) FROM numbers"), ["1"]);
}

fn validating_makes_no_file(site: &Site) {
    site.input("id", [1]);
    site.dtsx(&load(FAST, "id i4")).fails("--validate", &["does not exist"]);
    site.run("--validate --create-tables");
    assert!(!std::path::Path::new(site.database.target().trim_start_matches("sqlite:")).exists());
}

/// Gives `check` or `explain` a package in the text format, with the test's database.
fn report(site: &Site, command: &str) -> Ended {
    let target = format!("db={}", site.database.target());
    support::rowmill(&site.path(""), &[command, "Case.yaml", "--connection", &target])
}

/// A flow whose source leaves its columns to the server, and has a mistake that only they show.
fn asking(site: &Site, tsql: &str) {
    let source = format!("read_query: {{ connection: db, dialect: t-sql, query: \"{tsql}\" }}");
    site.flow(&[&source, "derive: { twice: idd * 2 }", "write_csv: out.csv"]);
}

fn checking_changes_nothing(site: &Site) {
    site.numbers(1);
    site.sql(
        "CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM numbers; SELECT 1';;
         CREATE FUNCTION harmless() RETURNS text LANGUAGE sql AS $$ SELECT 'off' $$",
    );
    asking(
        site,
        "declare @n int, @t varchar(9); set @t = dbo.set_config('default_transaction_read_only', dbo.harmless(), 'false'); \
         set @n = dbo.wipe(); select id from numbers",
    );
    for command in ["check", "explain"] {
        said(report(site, command), 1, &["did you mean `id`"]);
        assert_eq!(site.rows("SELECT count(*) FROM numbers"), ["1"]);
    }
}

fn checking_gives_up_on_a_locked_table(site: &Site) {
    site.numbers(1);
    site.sql("BEGIN;; LOCK TABLE numbers");
    let flow = "  - flow: [read_query: { connection: db, query: select * from numbers }, discard: {}]\n";
    site.yaml(&format!("tasks:\n{}", flow.repeat(100)));
    said(report(site, "check"), 1, &["error[timeout]", "did not tell its columns within 10 s"]);
}

fn checking_takes_no_lock(site: &Site) {
    site.numbers(1);
    site.sql("BEGIN IMMEDIATE");
    site.yaml("transaction: required\nflow: [read_table: { connection: db, table: numbers }, write_csv: out.csv]");
    said(report(site, "check"), 0, &["ready"]);
}

fn checking_makes_no_temporary_table(site: &Site) {
    site.numbers(1);
    for tsql in
        ["select id into #all from numbers; select id from #all", "declare @t table (id int); select id from @t"]
    {
        asking(site, tsql);
        said(report(site, "check"), 0, &["warning[not-asked]", "list the `columns`"]);
        site.fails("--validate", &["did you mean `id`"]);
    }
}

fn checking_connects_to_nothing(site: &Site) {
    let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
    listener.set_nonblocking(true).expect("it need not wait");
    let port = listener.local_addr().expect("it has an address").port();
    let check = || ["check", "explain"].map(|command| said(site.command(command, "text"), 0, &[]));

    site.yaml(&format!(
        "  server: postgresql://etl@127.0.0.1:{port}/sales
flow:
  - read_table: {{ connection: server, table: sales, columns: {{ id: int32 }} }}
  - write_table: {{ connection: server, table: target }}"
    ));
    check();
    let table = source("OLEDBSource", r#"AccessMode="0" OpenRowset="Sales""#, "id i4");
    site.dtsx_flow(&[&table, &destination("OLEDBDestination", FAST, "id i4")]);
    let saved = std::fs::read_to_string(site.path("Case.dtsx")).expect("it was just written");
    site.write(
        "Case.dtsx",
        saved.replace("Initial", &format!("Data Source=127.0.0.1,{port};User ID=etl;Password=pw;Initial")),
    );
    check();
    assert_eq!(listener.accept().map(drop).map_err(|error| error.kind()), Err(ErrorKind::WouldBlock));
}
