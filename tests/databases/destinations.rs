//! Every destination in every access mode, and the options of a load.

use crate::components::{BY_ROW, FAST, destination, flow, load, read};
use crate::site::{MODES, Site};

crate::tests! {
    everywhere:
        every_access_mode,
        the_sql_server_destination_keeps_to_its_first_and_last_row,
        the_sql_server_destination_leaves_out_its_maximum_of_errors,
        the_text_format_writes_the_columns_that_it_lists,
        an_identity_is_kept_or_counted,
        a_null_is_kept_or_becomes_the_default,
        batches_stay_and_are_reported,
        two_destinations_report_exactly_their_batches,
        a_commit_size_does_not_commit_another_destination,
        row_by_row_mode_fires_triggers_in_order,
        a_fast_load_takes_children_before_their_parents,
        row_by_row_mode_needs_parents_first;
    on_real_servers: a_view_is_written_through;
    to_postgresql: an_identity_given_row_by_row_moves_the_counter;
}

const COLUMNS: &str = "Id i4, Name wstr(9)";
const READ: &str = "read_csv: { path: in.csv, columns: { id: int32, name: text(9) } }";

fn every_access_mode(site: &Site) {
    site.sql("CREATE TABLE target (name varchar(9), other int DEFAULT 7, id int)");
    site.input("Id,Name", ["1,Zoë", "2,"]);
    let ado_net = "ADO.NET:System.Data.SqlClient.SqlConnection, System.Data";
    let all_options = r#"AccessMode="3" OpenRowset="Target" FastLoadMaxInsertCommitSize="2147483647"
        FastLoadOptions="TABLOCK,CHECK_CONSTRAINTS,FIRE_TRIGGERS,ROWS_PER_BATCH = 5,ORDER([Id] ASC, Name)""#;
    for (connection, class, settings) in [
        ("OLEDB", "OLEDBDestination", BY_ROW),
        ("OLEDB", "OLEDBDestination", r#"AccessMode="1" OpenRowset="gone" OpenRowsetVariable="User::Table""#),
        ("OLEDB", "OLEDBDestination", r#"AccessMode="2" OpenRowset="gone" SqlCommand="SELECT * FROM [Target]""#),
        ("OLEDB", "OLEDBDestination", all_options),
        ("OLEDB", "OLEDBDestination", r#"AccessMode="4" OpenRowset="gone" OpenRowsetVariable="User::Table""#),
        ("OLEDB", "SQLServerDestination", r#"BulkInsertTableName="[dbo].[Target]" BulkInsertMaxErrors="-1""#),
        (ado_net, "ADONETDestination", r#"TableOrViewName='"dbo"."Target"' UseBulkInsertWhenPossible="true""#),
        (ado_net, "ADONETDestination", r#"TableOrViewName='"Target"' UseBulkInsertWhenPossible="false""#),
        ("ODBC", "SSISODBCDst", r#"TableName='"Target"' InsertMethod="0""#),
        ("ODBC", "SSISODBCDst", r#"TableName='"Target"' InsertMethod="1" BatchSize="1000" TransactionSize="0""#),
    ] {
        let flow = flow(&[&read(COLUMNS), &destination(class, settings, COLUMNS)]);
        site.dtsx_through(connection, &(flow + r#"<var name="Table" value="dbo.Target"/>"#)).run("");
        assert_eq!(site.rows("SELECT * FROM target ORDER BY id"), ["Zoë|7|1", "NULL|7|2"], "{class} {settings}");
        site.sql("DELETE FROM target");
    }
}

fn bulk_insert<'a>(site: &'a Site, settings: &str, columns: &str) -> &'a Site {
    let settings = format!(r#"BulkInsertTableName="Target" {settings}"#);
    site.dtsx_flow(&[&read(columns), &destination("SQLServerDestination", &settings, columns)])
}

fn the_sql_server_destination_keeps_to_its_first_and_last_row(site: &Site) {
    site.sql("CREATE TABLE target (id int)");
    site.input("id", 1..=900);
    for mode in MODES {
        bulk_insert(site, r#"BulkInsertFirstRow="200" BulkInsertLastRow="650""#, "id i4").run(mode);
        assert_eq!(site.rows("SELECT min(id), max(id), count(*) FROM target"), ["200|650|451"]);
        site.sql("DELETE FROM target");
    }
}

fn the_sql_server_destination_leaves_out_its_maximum_of_errors(site: &Site) {
    site.sql("CREATE TABLE target (id smallint PRIMARY KEY)");
    site.input("id", [1, 70_000, 2, 80_000, 3]);
    bulk_insert(site, r#"BulkInsertMaxErrors="1""#, "id i4").fails("", &["80000", "line 5"]);
    assert_eq!(site.rows("SELECT count(*) FROM target"), ["0"]);
    bulk_insert(site, r#"BulkInsertMaxErrors="2""#, "id i4").run("");
    assert_eq!(site.rows("SELECT id FROM target ORDER BY id"), ["1", "2", "3"]);
    // A broken constraint is not among those errors.
    site.input("id", [4, 3]);
    site.fails("", &["line 3"]);
    assert_eq!(site.rows("SELECT count(*) FROM target"), ["3"]);
}

fn the_text_format_writes_the_columns_that_it_lists(site: &Site) {
    // SQL Server counts each of these characters as two.
    let text = site.pick("varchar(3)", "varchar(3)", "nvarchar(6)");
    site.sql(&format!(r#"CREATE TABLE "Odd ""one""" ("select" int, "Full name" {text}, flag int)"#));
    site.input("id,name", ["1,😀😀😀"]);
    site.flow(&[
        READ,
        "derive: { yes: id == 1 }",
        r#"write_table: { connection: db, table: '[Odd "one"]', columns: { select: id, full name: name, flag: yes } }"#,
    ])
    .run("");
    assert_eq!(site.rows(r#"SELECT * FROM "Odd ""one""""#), ["1|😀😀😀|1"]);
    site.input("id,name", ["1,abc", "2,abcdefg"]);
    site.fails("", &["error[truncation]", "abcdefg", "line 3"]);
}

fn an_identity_is_kept_or_counted(site: &Site) {
    site.sql("CREATE TABLE target (id COUNTER, name varchar(9))");
    site.input("Id,Name", ["50,a", "40,b"]);
    site.dtsx(&load(FAST, COLUMNS)).run("");
    site.dtsx(&load(&format!(r#"{FAST} FastLoadKeepIdentity="true""#), COLUMNS)).run("");
    site.dtsx(&load(FAST, COLUMNS)).run("");
    assert_eq!(site.rows("SELECT * FROM target ORDER BY id"), ["1|a", "2|b", "40|b", "50|a", "51|a", "52|b"]);
}

/// SQL Server refuses an INSERT that gives an identity.
fn an_identity_given_row_by_row_moves_the_counter(site: &Site) {
    site.sql("CREATE TABLE target (id COUNTER, name varchar(9))");
    site.trigger();
    site.input("Id,Name", ["70,c"]);
    site.dtsx(&load(BY_ROW, COLUMNS)).run("");
    site.sql("INSERT INTO target (name) VALUES ('d')");
    assert_eq!(site.rows("SELECT * FROM target ORDER BY id"), ["70|c", "71|d"]);
}

fn a_null_is_kept_or_becomes_the_default(site: &Site) {
    let random = site.pick("(lower(hex(randomblob(16))))", "md5(random()::text)", "newid()");
    site.sql(&format!(
        "CREATE TABLE target (id int, name varchar(9) DEFAULT 'it''s (x)', price decimal(9,2) DEFAULT 1.5,
                              token varchar(36) DEFAULT {random})"
    ));
    site.input("id,name,price,token", (1..=300).map(|id| format!("{id},{}", if id == 2 { "b,2,t" } else { ",," })));
    let columns = "id i4, name wstr(9), price numeric(9,2), token wstr(32)";
    let loaded = || {
        let mut rows = site.rows("SELECT name, price FROM target WHERE id < 3 ORDER BY id");
        rows.extend(site.rows("SELECT count(DISTINCT token) FROM target"));
        site.sql("DELETE FROM target");
        rows
    };
    for mode in [MODES[0], MODES[2]] {
        site.dtsx(&load(FAST, columns)).run(mode);
        assert_eq!(loaded(), ["it's (x)|1.50", "b|2.00", "300"]);
    }
    for settings in [&format!(r#"{FAST} FastLoadKeepNulls="true""#), BY_ROW] {
        site.dtsx(&load(settings, columns)).run("");
        assert_eq!(loaded(), ["NULL|NULL", "b|2.00", "1"]);
    }
}

fn batches_stay_and_are_reported(site: &Site) {
    site.sql("CREATE TABLE target (id int CHECK (id <> 750))");
    site.input("id", 1..=1000);
    for mode in MODES {
        site.dtsx(&load(&format!(r#"{FAST} FastLoadMaxInsertCommitSize="300""#), "id i4"));
        site.fails(mode, &[&site.line(751), "600 rows had been committed"]);
        assert_eq!(site.rows("SELECT max(id), count(*) FROM target"), ["600|600"]);
        site.sql("DELETE FROM target");
    }
    assert!(!site.dtsx(&load(FAST, "id i4")).fails("", &[&site.line(751)]).contains("committed"));
    assert_eq!(site.rows("SELECT count(*) FROM target"), ["0"]);
}

fn two_destinations(site: &Site, sizes: [usize; 2]) -> &Site {
    site.sql("CREATE TABLE one (id int CHECK (id <> 1750));; CREATE TABLE other (id int)");
    site.input("id", 1..=4000);
    site.flow(&[
        "{ name: In, read_csv: { path: in.csv, columns: { id: int32 } } }",
        &format!("{{ from: In, write_table: {{ connection: db, table: one, commit_size: {} }} }}", sizes[0]),
        &format!("{{ from: In, write_table: {{ connection: db, table: other, commit_size: {} }} }}", sizes[1]),
    ])
}

fn two_destinations_report_exactly_their_batches(site: &Site) {
    two_destinations(site, [500, 70]);
    for mode in MODES {
        let said = site.fails(mode, &["line 1751"]);
        for table in ["one", "other"] {
            let reports = |line: &&str| line.contains(&format!("{table}`, and stay there"));
            let reported = said.lines().find(reports).and_then(|line| line.split(' ').nth(1));
            assert_eq!(site.rows(&format!("SELECT count(*) FROM {table}")), [reported.unwrap_or("0")], "{said}");
            site.sql(&format!("DELETE FROM {table}"));
        }
    }
}

fn a_commit_size_does_not_commit_another_destination(site: &Site) {
    two_destinations(site, [0, 70]).fails(MODES[2], &["line 1751"]);
    assert_eq!(site.rows("SELECT count(*) FROM one"), ["0"]);
}

fn row_by_row_mode_fires_triggers_in_order(site: &Site) {
    site.sql("CREATE TABLE target (id int PRIMARY KEY)");
    site.trigger();
    site.input("id", [30, 10, 30, 20]);
    let out = destination("OLEDBDestination", &format!("{BY_ROW} redirect"), "id i4");
    site.dtsx_flow(&[&read("id i4"), &out, r#"<write name="File" file="out.csv" columns="id"/>"#]).run("");
    // After a bulk statement, each would have seen all three.
    assert_eq!(site.rows("SELECT * FROM seen ORDER BY so_far"), ["30|1", "10|2", "20|3"]);
    assert_eq!(site.lines("out.csv"), ["30"]);
}

fn a_view_is_written_through(site: &Site) {
    site.sql("CREATE TABLE base (id int, name varchar(9));; CREATE VIEW target AS SELECT id, name FROM base");
    if site.pick(true, false, false) {
        site.sql(
            "CREATE TRIGGER through INSTEAD OF INSERT ON target BEGIN INSERT INTO base VALUES (NEW.id, NEW.name); END",
        );
    }
    site.input("Id,Name", ["1,a", "2,"]);
    site.dtsx(&load(FAST, COLUMNS)).run("");
    site.dtsx(&load(BY_ROW, COLUMNS)).run("");
    assert_eq!(site.rows("SELECT * FROM base ORDER BY id"), ["1|a", "1|a", "2|NULL", "2|NULL"]);
}

const TREE: &str = "CREATE TABLE target (id int PRIMARY KEY, parent int REFERENCES target)";

fn redirecting<'a>(site: &'a Site, settings: &str) -> &'a Site {
    let out = destination("OLEDBDestination", &format!("{settings} redirect"), "id i4, parent i4");
    site.dtsx_flow(&[&read("id i4, parent i4"), &out, r#"<write name="File" file="out.csv" columns="id"/>"#])
}

fn a_fast_load_takes_children_before_their_parents(site: &Site) {
    site.sql(TREE);
    let tree = || (1..=300).map(|id| if id < 300 { format!("{id},{}", 300.min(id * 3)) } else { format!("{id},") });
    site.input("id,parent", tree());
    site.dtsx(&load(FAST, "id i4, parent i4")).run(MODES[2]);
    assert_eq!(site.rows("SELECT count(*) FROM target"), ["300"]);
    site.sql("DELETE FROM target");
    site.input("id,parent", ["1,2", "2,6", "3,99", "4,3", "2,1", "5,1", "6,"]);
    redirecting(site, FAST).run("");
    assert_eq!(site.rows("SELECT * FROM target ORDER BY id"), ["1|2", "2|6", "5|1", "6|NULL"]);
    assert_eq!(site.lines("out.csv"), ["3", "4", "2"]);
}

fn row_by_row_mode_needs_parents_first(site: &Site) {
    site.sql(TREE);
    site.input("id,parent", ["1,2", "2,", "3,2"]);
    redirecting(site, BY_ROW).run("");
    assert_eq!(site.rows("SELECT id FROM target ORDER BY id"), ["2", "3"]);
    assert_eq!(site.lines("out.csv"), ["1"]);
}
