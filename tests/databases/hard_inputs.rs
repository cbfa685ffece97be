//! Inputs that broke other ETL tools.

use rowmill_test_databases::{BackEnd, TestDatabase};

use crate::components::{BY_ROW, FAST, WRITE, destination, load, read, source};
use crate::site::{Site, said};
use crate::support::finish;

crate::tests! {
    everywhere:
        row_15_every_digit_survives,
        row_16_fast_load_cuts_and_the_text_format_rounds,
        row_17_only_the_second_key_is_rejected;
    on_sqlite: row_15_a_column_of_floats_refuses_it;
    to_postgresql: row_18_a_source_is_killed, row_19_nul_is_refused_and_the_rest_stay_distinct;
    on_tds: row_18_a_source_closes, row_20_a_guid_goes_to_postgresql_and_back;
    on_postgresql: row_17_one_bad_row_costs_under_twice_the_load;
}

const LONG: &str = "123456789012345.6789012345678";

fn row_15_every_digit_survives(site: &Site) {
    let values = [format!("-{LONG}"), LONG.to_owned()];
    site.input("amount", &values);
    site.dtsx(&load(FAST, "amount numeric(28,13)")).run("--create-tables");
    site.dtsx(&load(BY_ROW, "amount numeric(28,13)")).run("");
    site.flow(&[
        r#"read_table: { connection: db, table: target, columns: { amount: "decimal(28,13)" } }"#,
        "write_table: { connection: db, table: copy }",
    ])
    .run("--create-tables");
    assert_eq!(site.rows("SELECT DISTINCT CAST(amount AS varchar(40)) FROM copy ORDER BY 1"), values);
    let query = r#"AccessMode="2" SqlCommand="SELECT amount FROM copy ORDER BY amount""#;
    site.dtsx_flow(&[&source("OLEDBSource", query, "amount numeric(28,13)"), WRITE]).run("");
    assert_eq!(site.lines("out.csv"), [0, 0, 1, 1].map(|at| values[at].clone()));
}

fn row_15_a_column_of_floats_refuses_it(site: &Site) {
    site.sql("CREATE TABLE target (amount decimal(28,13))");
    site.input("amount", [LONG]);
    site.dtsx(&load(FAST, "amount numeric(28,13)")).fails("", &[LONG]);
    assert_eq!(site.rows("SELECT count(*) FROM target"), ["0"]);
}

fn row_16_fast_load_cuts_and_the_text_format_rounds(site: &Site) {
    site.sql("CREATE TABLE target (amount decimal(9,2))");
    site.input("amount", ["7.4567", "-7.4567"]);
    let loaded = || {
        let rows = site.rows("SELECT amount FROM target ORDER BY amount DESC");
        site.sql("DELETE FROM target");
        rows
    };
    for columns in ["amount numeric(9,4)", "amount r8"] {
        site.dtsx(&load(FAST, columns)).run("");
        assert_eq!(loaded(), ["7.45", "-7.45"]);
        site.dtsx(&load(BY_ROW, columns)).run("");
        assert_eq!(loaded(), ["7.46", "-7.46"]);
    }
    site.flow(&[
        r#"read_csv: { path: in.csv, columns: { amount: "decimal(9,4)" } }"#,
        "write_table: { connection: db, table: target }",
    ])
    .run("");
    assert_eq!(loaded(), ["7.46", "-7.46"]);
}

const REDIRECTING: [&str; 3] = [
    "read_csv: { path: in.csv, columns: { id: int32, name: text } }",
    "{ name: Out, write_table: { connection: db, table: target }, on_error: redirect }",
    "{ from: Out.errors, write_csv: { path: out.csv, columns: [id, name, error_message] } }",
];

fn row_17_only_the_second_key_is_rejected(site: &Site) {
    site.sql("CREATE TABLE target (id int PRIMARY KEY, name varchar(5))");
    site.input("id,name", ["1,a", "2,b", "2,c", "3,d"]);
    site.flow(&REDIRECTING).run("");
    assert_eq!(site.rows("SELECT * FROM target ORDER BY id"), ["1|a", "2|b", "3|d"]);
    let [reject] = &site.lines("out.csv")[..] else { panic!("there is not one reject") };
    let message = site.pick("UNIQUE constraint failed", "duplicate key value", "duplicate key");
    assert!(reject.starts_with("2,c,") && reject.contains(message), "{reject}");

    site.sql("DELETE FROM target");
    let columns = "id i4, name wstr(5)";
    let out = destination("OLEDBDestination", &format!("{FAST} redirect"), columns);
    site.dtsx_flow(&[&read(columns), &out, r#"<write name="File" file="out.csv" columns="id, name, ErrorCode"/>"#]);
    site.run("");
    assert_eq!(site.rows("SELECT * FROM target ORDER BY id"), ["1|a", "2|b", "3|d"]);
    // DTS_E_OLEDBDESTINATIONADAPTERSTATIC_INTEGRITYVIOLATION
    assert_eq!(site.lines("out.csv"), ["2,c,-1071607683"]);
}

fn row_17_one_bad_row_costs_under_twice_the_load(site: &Site) {
    const ROWS: usize = 100_000;
    // No rollback turns a sequence back, so these count every row and every statement that the server has worked on.
    site.sql(
        "CREATE SEQUENCE rows;; CREATE SEQUENCE statements;;
         CREATE TABLE target (id int PRIMARY KEY, name text, counted int DEFAULT 0 * nextval('rows'));;
         CREATE FUNCTION count_it() RETURNS trigger LANGUAGE plpgsql
             AS $$ BEGIN PERFORM nextval('statements'); RETURN NULL; END $$;;
         CREATE TRIGGER counts BEFORE INSERT ON target EXECUTE FUNCTION count_it()",
    );
    // With a trigger all rows go in one statement, which is the dearest to repeat.
    site.input("id,name", (1..=ROWS).map(|id| format!("{},a", if id == ROWS * 9 / 10 { 7 } else { id })));
    site.flow(&REDIRECTING).run("");
    assert_eq!(site.rows("SELECT count(*) FROM target"), [(ROWS - 1).to_string()]);
    assert_eq!(site.lines("out.csv").len(), 1);
    let count = |name| site.rows(&format!("SELECT last_value FROM {name}"))[0].parse::<usize>().expect("a count");
    assert!(count("rows") < 2 * ROWS, "{} rows", count("rows"));
    assert!(count("statements") <= 5, "{} statements", count("statements"));
}

fn row_18_a_source_is_killed(site: &Site) {
    let query = "SELECT id, repeat('x', 1000) AS name FROM generate_series(1, 1000) id \
        WHERE CASE WHEN id = 501 THEN pg_terminate_backend(pg_backend_pid()) AND pg_sleep(9) IS NULL ELSE true END";
    breaks_off(site, query, || {});
}

fn row_18_a_source_closes(site: &Site) {
    site.numbers(1000);
    let server = site.database.test_server().expect("it is the stand-in");
    breaks_off(site, "SELECT id, label AS name FROM numbers", || server.drop_connection_after(500));
}

/// Loads every back end from a query that ends its connection after 500 rows, once `prepare` has been called.
fn breaks_off(site: &Site, query: &str, prepare: impl Fn()) {
    site.yaml(&format!(
        r#"  target: sqlite:absent/unused.db
tasks:
  - name: Load
    flow:
      - read_query: {{ connection: db, query: "{query}" }}
      - write_table: {{ connection: target, table: target }}
  - {{ name: Failed, after: {{ task: Load, on: failure }}, create_folder: failed }}
  - {{ name: Succeeded, after: Load, create_folder: succeeded }}"#
    ));
    for (back_end, threads) in BackEnd::all().into_iter().zip(["1", "4"].into_iter().cycle()) {
        let target = TestDatabase::new(back_end);
        target.run("CREATE TABLE target (id int, name varchar(1000));\nINSERT INTO target VALUES (0, 'old')");
        let connection = format!("target={}", target.target());
        let arguments = ["--connection", &connection, "--threads", threads, "--piece-bytes", "300"];
        prepare();
        said(finish(site.start_on(site.database.target(), &arguments)), 1, &["error[connection-lost]"]);
        std::fs::remove_dir(site.path("failed")).expect("the failure path was taken");
        assert!(!site.path("succeeded").exists());
        assert_eq!(target.rows("SELECT * FROM target"), ["0|old"]);
    }
}

fn row_19_nul_is_refused_and_the_rest_stay_distinct(site: &Site) {
    // The array makes a COPY use its text format, and the trigger makes row-by-row mode use INSERT.
    site.sql("CREATE TABLE target (id int, name text, list int[])");
    site.input("id,given,list", ["1,a\0b,{}", "2,empty,{}", "3,,{}", "4,NULL,{}", "5,\\N,{}"]);
    let derive = r#"<component name="Derive" class="DerivedColumn"><output>
        <outputColumn name="name" type="wstr(9)" Expression='REPLACE(#{given}, "empty", "")'/></output></component>"#;
    let rejects = r#"<write name="File" file="out.csv" columns="id"/>"#;
    let check = |settings: &str, columns: &str| {
        let out = destination("OLEDBDestination", &format!("{settings} redirect"), columns);
        site.dtsx_flow(&[&read("id i4, given wstr(9), list wstr(9)"), derive, &out, rejects]).run("");
        let rows = site.rows("SELECT id, coalesce('<' || name || '>', 'nothing') FROM target ORDER BY id");
        assert_eq!(rows, ["2|<>", "3|nothing", "4|<NULL>", "5|<\\N>"]);
        assert_eq!(site.lines("out.csv"), ["1"]);
        site.sql("DELETE FROM target");
    };
    check(FAST, "id i4, name wstr(9)");
    check(FAST, "id i4, name wstr(9), list wstr(9)");
    site.trigger();
    check(BY_ROW, "id i4, name wstr(9)");
}

fn row_20_a_guid_goes_to_postgresql_and_back(site: &Site) {
    const GUID: &str = "00112233-4455-6677-8899-aabbccddeeff";
    site.sql(&format!("CREATE TABLE first (id uniqueidentifier);; INSERT INTO first VALUES ('{GUID}')"));
    site.yaml(
        "  other: sqlite:absent/unused.db
tasks:
  - flow:
      - read_table: { connection: db, table: first }
      - write_table: { connection: other, table: second }
  - flow:
      - read_table: { connection: other, table: second }
      - write_table: { connection: db, table: third }",
    );
    for back_end in [BackEnd::PostgreSql, BackEnd::Odbc] {
        let other = TestDatabase::new(back_end);
        let arguments = ["--connection", &format!("other={}", other.target()), "--create-tables"];
        said(finish(site.start_on(site.database.target(), &arguments)), 0, &[]);
        // Each server prints it, so that two mistakes of ours cannot cancel.
        assert_eq!(other.rows("SELECT id::text, pg_typeof(id)::text FROM second"), [format!("{GUID}|uuid")]);
    }
    assert_eq!(site.rows("SELECT lower(CAST(id AS varchar(36))) FROM third"), [GUID; 2]);
}
