//! The slices of a flow have, together, the rows of a local run.

use rowmill_test_databases::BackEnd;

use super::{READ, Site, expect, rows};
use crate::support::{self, Ended};

#[test]
fn ranges_of_a_file_give_its_rows_and_the_lines_of_its_rejects() {
    let site = Site::new();
    let bad = |at| rows(at..at + 300).replace("\n7", "\nx7");
    site.write("in.csv", bad(0) + &bad(500)[8..] + "\n\n");
    site.package(&format!(
        "variables: {{ good: 0 }}
tasks:
  - flow:
      - {{ name: in, {READ}, on_error: redirect }}
      - count: good
      - write_csv: '${{@out}}/good.csv'
      - {{ from: in.errors, write_csv: '${{@out}}/bad.csv' }}
  - {{ name: counted, after: {{ when: '@good == 489' }}, set: {{ good: '0' }} }}"
    ));
    site.write("there/good.csv", "id,note\n1,old\n");
    for count in [7, 2] {
        let run = site.compare(&["--slices", &count.to_string()], || {});
        assert!(run.code == 0 && run.stdout.contains(r#""task":"counted""#), "{run:#?}");
        assert_eq!(site.list("there").len(), 2 * count, "what an earlier run wrote is gone");
        assert_eq!(site.joined("there", "good.part-"), site.read("here/good.csv"));
        assert_eq!(site.joined("there", "bad.part-"), site.read("here/bad.csv"));
    }
}

#[test]
fn only_the_last_row_with_values_is_one_of_totals() {
    let site = Site::new();
    site.write("in.csv", "id,note\n".to_owned() + &"Total,1\n".repeat(8) + &",\n\n".repeat(40));
    site.package(
        "flow:\n  - read_csv: { path: in.csv, columns: [id, note], totals: skip }\n  - write_csv: '${@out}/all.csv'",
    );
    expect(&site.compare(&["--slices", "9"], || {}), 0, &[]);
    assert_eq!(
        (site.joined("there", ""), site.list("there").len()),
        ("id,note\n".to_owned() + &"Total,1\n".repeat(7), 9)
    );
}

#[test]
fn a_set_of_files_is_divided_whatever_their_encodings() {
    let site = Site::new();
    let utf16 = format!("\u{feff}{}", rows(10..400));
    site.write("inbox/a.csv", rows(0..10));
    site.write("inbox/b.csv", Vec::from_iter(utf16.encode_utf16().flat_map(u16::to_le_bytes)));
    site.write("inbox/c.csv", rows(400..900).trim_end());
    site.write("inbox/d.csv", "id,note\n");
    site.package(&format!("flow:\n  - {}\n  - write_csv: '${{@out}}/all.csv'", READ.replace("in.csv", "inbox/*.csv")));
    expect(&site.compare(&["--slices", "4"], || {}), 0, &[]);
    assert_eq!((site.joined("there", ""), site.list("there").len()), (rows(0..900), 4));
}

#[test]
fn ranges_of_a_key_copy_a_table() {
    for back_end in [BackEnd::PostgreSql, BackEnd::Sqlite, BackEnd::Odbc] {
        let site = Site::on(back_end);
        site.db.run("create table source (id int primary key, note text)");
        site.db.run("create table copy (id int, note text)");
        let values = Vec::from_iter((-50..250).map(|id| format!("({}, 'n{id}')", id * id * id)));
        site.db.run(&format!("insert into source values {}", values.join(", ")));
        site.package("flow:\n  - read_table: { connection: db, table: source }\n  - write_table: { connection: db, table: copy }");
        expect(&site.compare(&["--slices", "3"], || site.db.run("delete from copy")), 0, &[]);
        assert_eq!(site.db.rows("select * from copy order by id"), site.db.rows("select * from source order by id"));
        assert_eq!(
            (site.said("started: slice ").len(), site.db.rows("select count(*) from rowmill_slices")),
            (3, vec!["0".into()])
        );
    }
}

#[test]
fn a_file_that_another_task_appends_to_is_written_whole() {
    let site = Site::new();
    site.write("in.csv", rows(0..20));
    let flow = |more| format!("  - flow:\n      - {READ}\n      - write_csv: {{ path: '${{@out}}/all.csv'{more} }}\n");
    site.package(&format!("tasks:\n{}{}", flow(""), flow(", append: true")));
    expect(&site.compare(&["--slices", "2"], || {}), 0, &["and would not find its parts"]);
    assert_eq!((site.read("there/all.csv"), site.list("there").len()), (site.read("here/all.csv"), 1));
}

#[test]
fn parts_may_be_objects() {
    let site = Site::new();
    site.write("in.csv", rows(0..200));
    let folder = format!("s3://lake/{}", site.queue);
    site.package(&format!(
        "tasks:
  - flow:
      - {READ}
      - write_csv: {folder}/all.csv.gz
  - flow:
      - {}
      - write_csv: there/all.csv",
        READ.replace("in.csv", &format!("'{folder}/*.gz'"))
    ));
    for count in [3, 2] {
        expect(&site.run(&["--slices", &count.to_string()]), 0, &[]);
        assert_eq!((site.joined("there", ""), site.list("there").len()), (rows(0..200), count));
    }
}

#[test]
fn a_slice_that_fails_names_its_line_and_the_slices_that_are_done() {
    let mut site = Site::without_workers(BackEnd::Sqlite);
    site.add_worker(&[]);
    site.write("in.csv", rows(0..500) + "many,x\n");
    site.package(&format!("flow:\n  - {READ}\n  - write_csv: there/all.csv"));
    let run = site.run(&["--slices", "3"]);
    expect(&run, 1, &["in.csv, line 802, column id"]);
    let number = |name: &String| name.trim_start_matches("all.part-000").trim_end_matches(".csv").to_owned();
    let done = Vec::from_iter(site.list("there").iter().map(number)).join(", ");
    assert_eq!(
        run.stderr.contains(&format!("are done, and what they wrote stays: {done}\n")),
        !done.is_empty(),
        "{run:#?}"
    );
}

#[test]
fn explain_and_the_run_say_why_a_flow_is_not_sliced() {
    let site = Site::new();
    site.write("in.csv", rows(0..20));
    let explained = |steps: &str| {
        site.package(&format!("flow:\n  - {READ}\n  - {steps}"));
        let Ended { stdout, stderr, .. } = support::rowmill(&site.path(""), &["explain", "packages/load.yaml"]);
        let page = stdout + &stderr;
        Vec::from_iter(page.split_whitespace()).join(" ")
    };
    let table = "write_table: { connection: db, table: t";
    let lookup = "lookup: { connection: db, table: t, match: [id] }";
    for (steps, says) in [
        ("write_csv: out.csv".to_owned(), "it can be sliced: `read_csv` is divided by files"),
        ("write_csv: { path: out.csv, append: true }".into(), "cannot be sliced: `write_csv` appends to its file"),
        (format!("{table}, upsert_on: [id] }}"), "updates rows by key"),
        (format!("{lookup}\n  - {table} }}"), "`lookup` may read a table that the flow loads"),
        ("assert: { rows: { min: 15 } }\n  - write_csv: out.csv".into(), "`assert` must see all the rows"),
    ] {
        let page = explained(&steps);
        assert!(page.contains(says), "{page}");
    }
    expect(&site.run(&["--slices", "2"]), 0, &["this runs on one worker, since `assert` must see all the rows"]);
    assert_eq!(site.read("out.csv"), rows(0..20));
}
