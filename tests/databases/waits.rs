//! Long waits are reported, and end at once when the run is stopped.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command};
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::site::{Site, said};
use crate::support::finish;

crate::tests! {
    everywhere:
        a_long_wait_for_a_lock_is_reported,
        a_time_out_ends_a_wait,
        ctrl_c_ends_a_query,
        ctrl_c_ends_a_load,
        ctrl_c_ends_a_wait_for_a_lock;
    to_postgresql: ctrl_c_ends_a_wait_during_validation, ctrl_c_ends_a_load_that_the_server_has_stopped_reading;
}

const ENDLESS: &str = "with recursive n (id) as (select 1 union all select id + 1 from n)";
const WRITE: &str = "write_table: { connection: db, table: target }";

/// Makes `target`, and a package whose load has to wait for the test's own session.
fn locked(site: &Site, write: &str) {
    site.sql("CREATE TABLE target (id int)");
    site.sql(site.pick(
        "BEGIN",
        "BEGIN;; LOCK TABLE target IN SHARE MODE",
        "BEGIN TRANSACTION;; DELETE FROM target WITH (TABLOCKX)",
    ));
    site.input("id", 1..=3);
    site.flow(&["read_csv: { path: in.csv, columns: { id: int32 } }", write]);
}

fn a_long_wait_for_a_lock_is_reported(site: &Site) {
    locked(site, "write_table: { connection: db, table: target, timeout: 30s }");
    let mut run = site.start("--threads 1");
    let report = line_with(run.stderr.as_mut().expect("it has a pipe"), "warning[lock-wait]");
    assert!(report.contains(site.pick("held by another connection", "held by process", "held by session")), "{report}");
    site.sql("ROLLBACK");
    said(finish(run), 0, &[]);
    assert_eq!(site.rows("SELECT count(*) FROM target"), ["3"]);
}

fn a_time_out_ends_a_wait(site: &Site) {
    locked(site, "write_table: { connection: db, table: target, timeout: 1s }");
    site.fails("", &["error[timeout]", "waited for a lock", "raise the time-out"]);
}

fn line_with(stream: impl std::io::Read, text: &str) -> String {
    let mut lines = BufReader::new(stream).lines().map_while(Result::ok);
    lines.find(|line| line.contains(text)).unwrap_or_else(|| panic!("it ended without saying `{text}`"))
}

/// Interrupts a run that has been at work for a moment.
fn interrupt(site: &Site, mut run: Child) {
    line_with(run.stdout.as_mut().expect("it has a pipe"), "task_started");
    sleep(Duration::from_millis(700));
    stop(site, run);
}

/// Interrupts a run, which must end at once, and leave `target` empty and free.
fn stop(site: &Site, run: Child) {
    assert!(Command::new("kill").args(["-INT", &run.id().to_string()]).status().is_ok_and(|status| status.success()));
    let start = Instant::now();
    said(finish(run), 3, &[]);
    assert!(start.elapsed() < Duration::from_secs(2), "it took {:?}", start.elapsed());
    site.sql(site.pick("SELECT 1", "SET lock_timeout = '5s';; ALTER TABLE target SET (fillfactor = 90)", "SELECT 1"));
    assert_eq!(site.rows("SELECT count(*) FROM target"), ["0"]);
}

fn ctrl_c_ends_a_query(site: &Site) {
    site.sql("CREATE TABLE target (id int)");
    let endless = format!("{ENDLESS} select max(id) as id from n");
    let query = site.pick(
        &*endless,
        "select (select count(*) from target) as id from pg_sleep(50)",
        "waitfor delay ''00:00:50''; select 1 as id",
    );
    let read = format!("read_query: {{ connection: db, query: '{query}', columns: {{ id: int32 }} }}");
    // Into the table, the source has to take all its rows before the flow starts.
    for write in ["write_csv: out.csv", WRITE] {
        interrupt(site, site.flow(&[&read, write]).start("--log-format json"));
    }
}

fn endless_load(site: &Site) -> Child {
    site.write("empty.db", "");
    site.yaml(&format!(
        "  other: sqlite:empty.db
flow:
  - read_query:
      connection: other
      query: {ENDLESS} select id, hex(zeroblob(500)) as name from n
      columns: {{ id: int32, name: text }}
  - {WRITE}"
    ))
    .start("--log-format json")
}

fn ctrl_c_ends_a_load(site: &Site) {
    site.sql("CREATE TABLE target (id int, name varchar(1000))");
    interrupt(site, endless_load(site));
}

fn ctrl_c_ends_a_load_that_the_server_has_stopped_reading(site: &Site) {
    site.sql("CREATE TABLE target (id int CHECK (id < 9 OR pg_sleep(50) IS NULL), name text)");
    interrupt(site, endless_load(site));
}

fn ctrl_c_ends_a_wait_for_a_lock(site: &Site) {
    locked(site, WRITE);
    interrupt(site, site.start("--log-format json"));
}

fn ctrl_c_ends_a_wait_during_validation(site: &Site) {
    site.sql("CREATE TABLE target (id int);; BEGIN;; LOCK TABLE target");
    let run =
        site.flow(&["read_query: { connection: db, query: select id from target }", "write_csv: out.csv"]).start("");
    let waiting = "SELECT 1 FROM pg_locks WHERE NOT granted AND relation = 'target'::regclass";
    let start = Instant::now();
    while site.rows(waiting).is_empty() {
        assert!(start.elapsed() < Duration::from_secs(30), "it never waited");
        sleep(Duration::from_millis(20));
    }
    stop(site, run);
}
