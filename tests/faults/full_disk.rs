//! A full disk. `spooling.rs` has that of the spool, and `web/history` that of the history.
//!
//! A limit on the size of files stands in for it, which needs no privilege and fails a write just as it does.

use std::os::unix::process::CommandExt;

use super::*;

const LIMIT: u64 = 1500;
const FULL: &str = "File too large";

#[track_caller]
fn ends_within(limit: u64, site: &Site, arguments: &str, code: i32, said: &[&str]) -> String {
    let limit = libc::rlimit { rlim_cur: limit, rlim_max: limit };
    let apply = move || {
        // SAFETY: `limit` is valid to read.
        let status = unsafe { libc::setrlimit(libc::RLIMIT_FSIZE, &raw const limit) };
        (status == 0).then_some(()).ok_or_else(std::io::Error::last_os_error)
    };
    let mut command = command(site, arguments);
    // SAFETY: `apply` only makes a system call.
    expect(unsafe { command.pre_exec(apply) }, code, said)
}

/// Rows that no compression brings within the limit.
fn many() -> String {
    ids((1..3000_i32).map(|row| row.wrapping_mul(row).wrapping_mul(1_664_525)))
}

fn append(from: &str, to: &str) -> String {
    format!("flow: [{}, write_csv: {{ path: {to}, append: true }}]", read(from))
}

#[test]
fn every_kind_of_output_stays_as_it_was() {
    let (site, reading) = (Site::new("", &[]), read("in.csv"));
    let flow = |step: &str| format!("flow: [{reading}, {step}]");
    let export = "derive: { to: '\"out.bin\"', data: '(DT_NTEXT)(DT_WSTR, 20)id' }, \
        export_column: { data: { path_column: to, if_exists: append } }";
    for (file, task) in [
        ("out.csv", flow("write_csv: out.csv")),
        ("out.csv.gz", flow("write_csv: out.csv.gz")),
        ("more.csv.zst", append("in.csv", "more.csv.zst")),
        ("out.json", flow("write_json: out.json")),
        ("out.parquet", flow("write_parquet: out.parquet")),
        ("out.raw", flow("write_raw: { path: out.raw, if_exists: append }")),
        ("out.xlsx", flow("write_excel: { path: out.xlsx, append: true }")),
        ("out.bin", flow(export)),
        ("copy.csv", "copy_file: { from: in.csv, to: copy.csv, overwrite: true }".into()),
    ] {
        site.write("package.yaml", format!("rowmill: 1\ntasks:\n- {task}"));
        site.write("in.csv", OLD);
        ends(&site, RUN, 0, &[]);
        let old = bytes(&site, file);
        site.write("in.csv", many());
        ends_within(LIMIT, &site, RUN, 1, &[file, FULL]);
        assert!(bytes(&site, file) == old, "{file}");
        assert_tidy(&site);
    }
}

#[test]
fn a_table_in_sqlite_stays_as_it_was() {
    let load = format!("flow: [{}, write_table: {{ connection: db, table: facts }}]", read("in.csv"));
    let site = Site::new(&format!("connections: {{ db: 'sqlite:db.sqlite' }}\n{load}"), &[("in.csv", OLD)]);
    ends(&site, "run package.yaml --create-tables", 0, &[]);
    site.write("in.csv", many());
    ends_within(bytes(&site, "db.sqlite").len() as u64 + 8192, &site, RUN, 1, &["disk"]);
    let database = rusqlite::Connection::open(site.path().join("db.sqlite")).unwrap();
    assert_eq!(database.query_row("SELECT group_concat(id) FROM facts", [], |row| row.get(0)), Ok("-1".to_owned()));
}

/// A file that has room for only a part of one more row.
fn nearly_full() -> String {
    format!("id\n{}\n", "9".repeat(LIMIT as usize - 6))
}

#[test]
fn an_append_that_fits_in_part_is_cut_back_and_its_flow_is_not_tried_again() {
    let package = format!(
        "tasks:\n- retries: 1\n  retry_delay: 1ms\n  flow: [{{ name: rows, {} }}, \
         write_csv: {{ path: a.csv, append: true }}, {{ from: rows, write_csv: {{ path: b.csv, append: true }} }}]",
        read("in.csv")
    );
    let site = Site::new(&package, &[("in.csv", &ids([1234])), ("a.csv", OLD), ("b.csv", &nearly_full())]);
    ends_within(LIMIT, &site, RUN, 1, &[FULL, "warning[committed]"]);
    assert_eq!([site.read("a.csv"), site.read("b.csv")], [ids([-1, 1234]), nearly_full()]);
    assert_tidy(&site);
    ends(&site, "run package.yaml --resume", 0, &[]);
    assert_eq!([site.read("a.csv"), site.read("b.csv")], [ids([-1, 1234]), nearly_full() + "1234\n"]);
}

#[test]
fn a_resumed_run_does_not_take_back_what_another_has_appended_in_its_place() {
    let site = Site::new(&append("in.csv", "all.csv"), &[("in.csv", &ids([1234])), ("all.csv", &nearly_full())]);
    ends_within(LIMIT, &site, RUN, 1, &[FULL]);
    site.write("all.csv", nearly_full() + "5678\n");
    ends(&site, "run package.yaml --resume", 1, &["in doubt"]);
    assert_eq!(site.read("all.csv"), nearly_full() + "5678\n");
}

#[test]
fn a_file_of_a_parquet_table_and_rows_added_in_place_are_not_added_again() {
    for first in
        ["write_table: { connection: lake, table: t }", "write_csv: { path: a.csv, append: true, direct: true }"]
    {
        let package = format!(
            "connections: {{ lake: 'parquet:lake' }}\n\
             flow: [{{ name: rows, {} }}, {first}, {{ from: rows, write_csv: {{ path: b.csv, append: true }} }}]",
            read("in.csv")
        );
        let site = Site::new(&package, &[("in.csv", &ids([1234])), ("b.csv", &nearly_full())]);
        ends_within(LIMIT, &site, RUN, 1, &["b.csv", FULL]);
        ends(&site, "run package.yaml --resume", 1, &["in doubt"]);
    }
}

/// Appends more files than a checkpoint has room for, and then fails for the lack of `ok.csv`.
fn long_loop() -> Site {
    let package = format!(
        "tasks:\n- for_each: {{ files: 'in/*', as: {{ File: text }} }}\n  tasks: [{}]\n- {{ delay_validation: true, {} }}",
        append("${@File}", "all.csv"),
        append("ok.csv", "all.csv"),
    );
    let site = Site::new(&package, &[]);
    (0..10).for_each(|file| site.write(&format!("in/{file}"), ids([file])));
    site
}

#[test]
fn a_run_goes_on_without_a_checkpoint_that_nobody_asked_for_and_is_then_not_resumed() {
    let site = long_loop();
    let said = ends_within(LIMIT, &site, RUN, 1, &["warning[io]: cannot write the checkpoint", "ok.csv"]);
    assert!(!said.contains("add --resume"), "{said}");
    site.write("ok.csv", ids([10]));
    ends(&site, "run package.yaml --resume", 1, &["could not record all that it did"]);
    assert_eq!(site.read("all.csv"), ids(0..10));
    ends_within(LIMIT, &site, RUN, 0, &["cannot be resumed"]);
    assert!(entries(&site.path().join("state/rowmill/checkpoints")).is_empty());
}

#[test]
fn a_checkpoint_that_was_asked_for_stops_its_run_wherever_it_is_cut_and_the_run_can_go_on() {
    let (site, resume) = (long_loop(), "run package.yaml --checkpoint done.jsonl --resume");
    site.write("ok.csv", ids([10]));
    for limit in [20].into_iter().chain((600..=LIMIT).step_by(90)) {
        ends_within(limit, &site, resume, 1, &["cannot write the checkpoint", FULL]);
    }
    ends(&site, resume, 0, &[]);
    assert_eq!(site.read("all.csv"), ids(0..=10));
    assert_tidy(&site);
}

#[test]
fn a_log_and_a_report_stay_whole_and_fail_no_load() {
    let package = format!("logs: {{ a: {{ text: a.log }}, b: {{ xml: b.log }} }}\n{}", append("in.csv", "all.csv"));
    let (site, run) = (Site::new(&package, &[("in.csv", OLD)]), "run package.yaml --report r.html");
    ends(&site, run, 0, &[]);
    let (report, sizes) = (bytes(&site, "r.html"), ["a.log", "b.log"].map(|name| bytes(&site, name).len() as u64));
    ends_within((sizes[0].max(sizes[1]) + 100) | 1, &site, run, 0, &["log a.log", "log b.log", "write r.html"]);
    assert!(bytes(&site, "r.html") == report && bytes(&site, "a.log").len().is_multiple_of(2));
    assert!(site.log("a.log").ends_with("\r\n"));
    roxmltree::Document::parse(&site.read("b.log")).unwrap();
    assert_tidy(&site);
    assert!(!ends(&site, RUN, 0, &[]).contains("warning"));
}

#[test]
fn no_other_command_leaves_a_part_of_a_file() {
    let site = Site::new("parameters: { Day: { type: date } }\ntasks: [create_folder: a]", &[("old.yaml", OLD)]);
    ends_within(9, &site, "convert package.yaml --output old.yaml --force", 1, &[FULL]);
    ends_within(9, &site, "check package.yaml --write-env", 2, &[FULL]);
    assert!(site.read("old.yaml") == OLD && !site.has("rowmill.env.yaml"));
    assert_tidy(&site);
}
