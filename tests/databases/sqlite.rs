//! What only SQLite puts at risk: it computes in floats, keeps wide decimals as text, and locks whole files.

use crate::components::{WRITE, source};
use crate::site::Site;

crate::tests! {
    on_sqlite:
        a_dtsx_does_not_cut_what_floats_leave_a_hair_off,
        an_uncached_lookup_finds_short_values_among_wide_decimals,
        parallel_flows_write_two_files_in_opposite_orders,
        parallel_flows_copy_between_two_files_in_opposite_directions;
}

fn a_dtsx_does_not_cut_what_floats_leave_a_hair_off(site: &Site) {
    site.sql("CREATE TABLE t (v decimal(15,2), base bigint, fine decimal(9,4))");
    site.sql("INSERT INTO t VALUES (1000.3, 1000, 7.4567), (-1000.3, -1000, 0), (10000000000.3, 10000000000, 0)");
    let settings = r#"AccessMode="2" SqlCommand="SELECT v - base AS Rest, fine FROM t""#;
    site.dtsx_flow(&[&source("OLEDBSource", settings, "Rest numeric(9,2), Fine numeric(9,2)"), WRITE]).run("");
    let numbers = |line: &String| Vec::from_iter(line.split(',').map(|text| text.parse::<f64>().expect("a number")));
    // A decimal with more digits than its column is still cut.
    assert_eq!(Vec::from_iter(site.lines("out.csv").iter().map(numbers)), [[0.3, 7.45], [-0.3, 0.0], [0.3, 0.0]]);
}

fn an_uncached_lookup_finds_short_values_among_wide_decimals(site: &Site) {
    site.sql("CREATE TABLE t (v DECIMAL_TEXT(28,13) COLLATE decimal, id int)");
    site.sql("INSERT INTO t VALUES ('7.0000000000000', 1), ('9.5000000000000', 2), ('200.1234567890123', 3)");
    site.input("v", ["7", "9.5", "200.1234567890123", "8"]);
    site.flow(&[
        r#"read_csv: { path: in.csv, columns: { v: "decimal(28,13)" } }"#,
        "lookup: { connection: db, table: t, match: v, cache: none, add: { id: { otherwise: 0 } } }",
        "write_csv: { path: out.csv, columns: [id] }",
    ])
    .run("");
    assert_eq!(site.lines("out.csv"), ["1", "2", "3", "0"]);
}

fn parallel_flows_write_two_files_in_opposite_orders(site: &Site) {
    site.input("id", 1..=20_000);
    let flow = |(first, second)| {
        format!(
            "
  - name: From {first}
    after: []
    flow:
      - read_csv: {{ path: in.csv, columns: {{ id: int32 }} }}
      - write_table: {{ connection: {first}, table: target, timeout: 20s }}
      - sort: id
      - write_table: {{ connection: {second}, table: target, timeout: 20s }}"
        )
    };
    let flows = [("db", "other"), ("other", "db")].map(flow).concat();
    site.yaml(&format!("  other: sqlite:other.db\nmax_concurrent: 2\ntasks:{flows}"));
    site.run("--create-tables --piece-bytes 1000");
    assert_eq!(site.rows("SELECT count(*) FROM target"), ["40000"]);
}

fn parallel_flows_copy_between_two_files_in_opposite_directions(site: &Site) {
    // A writer needs the file to itself once its rows outgrow SQLite's cache.
    let counting = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 6000)";
    site.sql(&format!("CREATE TABLE wide AS {counting} SELECT CAST(hex(zeroblob(5000)) AS text) AS v FROM n"));
    site.sql(&format!("CREATE TABLE target (v text);; VACUUM INTO '{}'", site.path("other.db").display()));
    let flow = |(from, to)| {
        format!(
            "
  - name: From {from}
    after: []
    flow:
      - read_table: {{ connection: {from}, table: wide }}
      - write_table: {{ connection: {to}, table: target, timeout: 60s }}"
        )
    };
    let flows = [("db", "other"), ("other", "db")].map(flow).concat();
    site.yaml(&format!("  other: sqlite:other.db\nmax_concurrent: 2\ntasks:{flows}")).run("");
    assert_eq!(site.rows("SELECT count(*) FROM target"), ["6000"]);
}
