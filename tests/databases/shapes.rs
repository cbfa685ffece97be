//! The shapes of real flows, in which a careless use of sessions or threads would wait for ever.

use crate::site::{MODES, Site, said};
use crate::support::finish;

crate::tests! {
    everywhere:
        a_flow_reads_the_table_that_it_inserts_into,
        two_destinations_share_a_table,
        two_connections_share_a_database,
        parallel_flows_each_lock_one_table,
        eighteen_sources_meet_in_a_union,
        eighteen_sources_meet_in_merge_joins,
        a_split_merges_again,
        sources_share_a_retained_connection;
}

const ROWS: usize = 2000;

/// Runs the package in every mode, each time into an empty `target`, which must then have this count and sum of ids.
#[track_caller]
fn fills_target(site: &Site, count: usize, sum: usize) {
    for mode in MODES {
        site.sql("DELETE FROM target");
        site.run(mode);
        assert_eq!(site.rows("SELECT count(*), sum(id) FROM target"), [format!("{count}|{sum}")], "{mode}");
    }
}

fn sum_to(last: usize) -> usize {
    last * (last + 1) / 2
}

fn tables(site: &Site, rows: usize) {
    site.numbers(rows);
    site.sql("CREATE TABLE target (id int, label varchar(20))");
}

fn a_flow_reads_the_table_that_it_inserts_into(site: &Site) {
    site.numbers(ROWS);
    site.sql("CREATE VIEW shown AS SELECT * FROM numbers");
    let readers = [
        "read_table: { connection: db, table: NUMBERS }",
        "read_query: { connection: db, query: select * from numbers }",
        "read_table: { connection: db, table: shown }",
    ];
    for ((reader, mode), times) in readers.into_iter().zip(MODES).zip([2, 4, 8]) {
        site.flow(&[reader, "write_table: { connection: db, table: numbers, table_lock: true, commit_size: 700 }"]);
        site.run(mode);
        let expected = format!("{}|{}", times * ROWS, times * sum_to(ROWS));
        assert_eq!(site.rows("SELECT count(*), sum(id) FROM numbers"), [expected]);
    }
}

fn two_destinations_share_a_table(site: &Site) {
    tables(site, ROWS);
    site.flow(&[
        "read_table: { connection: db, table: numbers }",
        "{ name: By, split: { odd: id % 2 == 1 } }",
        "{ from: By.odd, write_table: { connection: db, table: target, table_lock: true } }",
        "{ from: By.default, write_table: { connection: db, table: target, table_lock: true } }",
    ]);
    fills_target(site, ROWS, sum_to(ROWS));
}

fn two_connections_share_a_database(site: &Site) {
    site.numbers(300);
    site.sql("CREATE TABLE target (id int PRIMARY KEY, label varchar(20))");
    // In two sessions, each would wait to learn whether the other commits its key.
    site.yaml(
        "  other: sqlite:absent/unused.db
flow:
  - { name: In, read_table: { connection: other, table: numbers } }
  - { from: In, write_table: { connection: db, table: target }, on_error: ignore }
  - { from: In, write_table: { connection: other, table: target }, on_error: ignore }",
    );
    let other = format!("other={}", site.database.target());
    for threads in ["1", "4"] {
        site.sql("DELETE FROM target");
        said(finish(site.start_on(site.database.target(), &["--connection", &other, "--threads", threads])), 0, &[]);
        assert_eq!(site.rows("SELECT count(*), sum(id) FROM target"), [format!("300|{}", sum_to(300))]);
    }
}

fn parallel_flows_each_lock_one_table(site: &Site) {
    tables(site, ROWS);
    let flow = |name| {
        format!(
            "
  - name: Flow {name}
    after: []
    flow:
      - read_table: {{ connection: db, table: numbers }}
      - write_table: {{ connection: db, table: target, table_lock: true }}"
        )
    };
    site.yaml(&format!("max_concurrent: 4\ntasks:{}", (1..=4).map(flow).collect::<String>()));
    fills_target(site, 4 * ROWS, 4 * sum_to(ROWS));
}

/// A source whose ids ascend.
fn sorted(name: &str, connection: &str, condition: &str) -> String {
    let query = format!("select id from numbers where {condition} order by id");
    format!(
        "{{ name: {name}, sorted_by: id,
      read_query: {{ connection: {connection}, query: {query}, columns: {{ id: int32 }} }} }}"
    )
}

/// Runs a flow of these steps into a file, with the sources streaming, and then into their own database.
fn gives_ids(site: &Site, steps: &[String], ids: &[usize]) {
    let into = |last| site.flow(&steps.iter().map(String::as_str).chain([last]).collect::<Vec<_>>());
    for mode in ["--threads 1 --piece-bytes 100", MODES[2]] {
        into("write_csv: out.csv").run(mode);
        let mut found: Vec<usize> = site.lines("out.csv").iter().map(|id| id.parse().expect("an id")).collect();
        found.sort_unstable();
        assert_eq!(found, ids, "{mode}");
    }
    into("write_table: { connection: db, table: target }").run("--threads 1 --piece-bytes 100");
    let expected = format!("{}|{}", ids.len(), ids.iter().sum::<usize>());
    assert_eq!(site.rows("SELECT count(*), sum(id) FROM target"), [expected]);
}

fn eighteen_sources_meet_in_a_union(site: &Site) {
    tables(site, 2 * ROWS);
    let names: Vec<String> = (0..18).map(|at| format!("S{at}")).collect();
    let mut steps: Vec<String> = (0..18).map(|at| sorted(&names[at], "db", &format!("id % 18 = {at}"))).collect();
    steps.push(format!("union: [{}]", names.join(", ")));
    gives_ids(site, &steps, &(1..=2 * ROWS).collect::<Vec<_>>());
}

fn eighteen_sources_meet_in_merge_joins(site: &Site) {
    tables(site, 600);
    let mut steps = vec![sorted("J0", "db", "id % 30 <> 0")];
    for at in 1..18 {
        steps.push(sorted(&format!("S{at}"), "db", &format!("id % 30 <> {at}")));
        steps.push(format!("{{ name: J{at}, from: [J{}, S{at}], merge_join: inner }}", at - 1));
    }
    gives_ids(site, &steps, &(1..=600).filter(|id| id % 30 >= 18).collect::<Vec<_>>());
}

fn a_split_merges_again(site: &Site) {
    tables(site, ROWS);
    let steps = [
        sorted("In", "db", "id > 0"),
        format!("{{ name: By, split: {{ last: id == {ROWS} }} }}"),
        "merge: [By.last, By.default]".to_owned(),
    ];
    gives_ids(site, &steps, &(1..=ROWS).collect::<Vec<_>>());
}

fn sources_share_a_retained_connection(site: &Site) {
    tables(site, ROWS);
    let own = site.pick("own", "own", "#own");
    let temporary = site.pick("temporary table own", "temporary table own", "table #own");
    // Only the session that made the temporary table has it.
    site.yaml(&format!(
        "  kept: {{ database: {{ target: 'sqlite:absent/unused.db', retain: true }} }}
tasks:
  - flow:
      - read_query:
          connection: kept
          query: 'create {temporary} (id int); select id from numbers'
          columns: {{ id: int32 }}
      - write_csv: out.csv
    delay_validation: true
  - flow:
      - {}
      - write_table: {{ connection: kept, table: '{own}' }}
  - flow:
      - {{ name: A, read_table: {{ connection: kept, table: '{own}' }} }}
      - {{ name: B, read_table: {{ connection: kept, table: '{own}' }} }}
      - union: [A, B]
      - write_table: {{ connection: kept, table: target }}",
        sorted("In", "kept", "id > 0").replace('\n', "")
    ));
    let kept = format!("kept={}", site.database.target());
    for mode in &MODES[1..] {
        site.sql("DELETE FROM target");
        let arguments: Vec<&str> = mode.split(' ').chain(["--connection", &kept]).collect();
        said(finish(site.start_on(site.database.target(), &arguments)), 0, &[]);
        assert_eq!(site.rows("SELECT count(*), sum(id) FROM target"), [format!("{}|{}", 2 * ROWS, 2 * sum_to(ROWS))]);
    }
}
