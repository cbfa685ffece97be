//! `rowmill new`.

use std::net::TcpListener;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use crate::harness::Site;

fn site(name: &str, sample: &str) -> Site {
    Site::new("", &[(name, sample)])
}

#[test]
fn the_page_is_true() {
    crate::markdown::follow("docs/authoring.md");
}

#[test]
fn a_value_that_a_type_would_change_stays_text() {
    let rows = "1,7,12.50,5,1234567890123456,+4712345678,12E3,2024-01-31 10:00,TRUE\n".repeat(6_000);
    let last = "0150,n/a,3.10,6,1,+4787654321,13E1,2024-02-01,false\n";
    let site = site("in.csv", &format!("late,count,rate,UnitPrice,id,call,part,at,paid\n{rows}{last}"));
    let types = [
        "late: text",
        "count: { type: int64, nulls: [n/a] }",
        "rate: decimal(18,2)",
        "UnitPrice: decimal(18,2)",
        "id: text",
        "call: text",
        "part: text",
        "at: timestamp",
        "paid: bool",
    ];
    site.expect("new in.csv --to out.csv -o -", 0, &types);
    assert!(!site.has("in.yaml") && !site.has("out.csv"));
}

#[test]
fn every_question_is_asked_at_once_and_its_answer_is_taken() {
    let site = site("in.csv", "day;n;sure;price\n01/02/2024;1.234;31/01/2024;1.234,5 €\n");
    site.expect("new in.csv --to out.csv", 1, &["--as day=d/M/yyyy", "--as day=M/d/yyyy", "--as n=0.000", "\"1.234\""]);
    assert!(!site.has("in.yaml"));
    for (answers, row) in
        [("--as day=M/d/yyyy --as n=0.000", "2024-01-02,1.234"), ("--locale de-DE", "2024-02-01,1234")]
    {
        site.expect(&format!("new in.csv --to out.csv --force {answers}"), 0, &[]);
        site.expect("run in.yaml", 0, &[]);
        assert_eq!(site.read("out.csv"), format!("day,n,sure,price\n{row},2024-01-31,1234.5000\n"));
    }
    site.expect("new in.csv --to other.csv -o - --locale de-DE --as sure=int32", 1, &["in.csv, line 2, column sure"]);
    site.expect("new in.csv --to other.csv -o - --locale de-DE --as prise=text", 1, &["did you mean `price`"]);
    site.write("in.csv", "1,Al\n2,Bo\n");
    site.expect("new in.csv --to other.csv -o -", 1, &["may be data", "--with header=true"]);
}

#[test]
fn a_date_with_points_has_its_day_first_unless_a_locale_says_otherwise() {
    let site = site("in.csv", "day\n01.02.2024\n");
    site.expect("new in.csv --to out.csv -o -", 0, &["format: d.M.yyyy"]);
    site.expect("new in.csv --to out.csv -o - --locale en-US", 0, &["format: M.d.yyyy"]);
}

#[test]
fn rows_survive_every_kind_of_source_and_target() {
    let rows = "zip,sold_on,amount,Full name\n0150,2024-01-31,12.50,\"Lund, Al\"\n9990,2024-02-01,-0.05,${@x}\n";
    let site = site("in.csv", rows);
    let hops = [
        "in.csv --to a.jsonl",
        "a.jsonl --to sqlite:dw.db",
        "sqlite:dw.db --table a --to sqlite:dw.db --to-table b",
        "sqlite:dw.db --table b --to c.parquet",
        "c.parquet --to d.xlsx",
        "d.xlsx --to out.csv --as amount=decimal(9,2)",
    ];
    for hop in hops {
        site.expect(&format!("new {hop} -o package.yaml --force"), 0, &[]);
        site.expect("run package.yaml --create-tables", 0, &[]);
    }
    assert_eq!(site.read("out.csv"), rows);
}

#[test]
fn json_is_unwrapped_and_flattened() {
    let row = r#"{"id":12345678901234567890,"to":{"city":"Oslo"},"a.b":"7","tags":[1]}"#;
    let site = site("in.json", &format!(r#"{{"page":1,"data":[{row},{{"id":2,"to":null}}]}}"#));
    site.expect("new in.json --to out.csv", 0, &[]);
    site.expect("run in.yaml", 0, &[]);
    assert_eq!(site.read("out.csv"), "id,to_city,a.b,tags\n12345678901234567890,Oslo,7,[1]\n2,,,\n");
    site.write("in.json", r#"{"old":[{"id":1}],"new":[{"id":2}]}"#);
    site.expect("new in.json --to other.csv -o -", 1, &["several arrays", "--with rows="]);
    site.expect("new in.json --to other.csv -o - --with rows=new", 0, &["rows: new", "id: int64"]);
}

#[test]
fn a_workbook_with_two_tables_needs_its_sheet() {
    let write = |sheet| format!("  - write_excel: {{ path: in.xlsx, sheet: {sheet} }}\n");
    let site = Site::new(
        &format!("flow:\n  - read_csv: in.csv\n{}{}", write("May"), write("June")),
        &[("in.csv", "a,b\nx,y\n")],
    );
    site.run();
    site.expect("new in.xlsx --to out.csv", 1, &["several sheets have a table", "--with sheet="]);
    site.expect("new in.xlsx --to out.csv -o - --with sheet=June", 0, &["sheet: June"]);
}

#[test]
fn nothing_is_replaced_unasked() {
    let site = Site::new("", &[("in.csv", "id\n1\n"), ("in.yaml", "mine"), ("old.csv", "mine")]);
    site.expect("new in.csv --to out.csv", 2, &["in.yaml is already there", "--force"]);
    site.expect("new in.csv --to old.csv -o other.yaml", 2, &["the package would replace it"]);
    site.expect("new in.csv --to ./in.csv --force", 2, &["the sample itself"]);
    site.expect("new in.csv --to out.csv -o in.csv --force", 2, &["must end with .yaml"]);
    assert_eq!(["in.csv", "in.yaml", "old.csv"].map(|name| site.read(name)), ["id\n1\n", "mine", "mine"]);
}

#[test]
fn a_password_is_neither_written_nor_shown() {
    let (site, server) = (site("in.csv", "id\n1\n"), TcpListener::bind("127.0.0.1:0").unwrap());
    let (at, port) = (server.local_addr().unwrap(), server.local_addr().unwrap().port());
    let targets = [
        (format!("postgresql://etl:hunter2@{at}/dw"), 0),
        (format!("sqlserver://etl@{at}/dw?password=hunter2"), 0),
        (format!("Server=127.0.0.1,{port};Database=dw;UID=etl;PWD=hunter2"), 0),
        (format!("postgresql://etl:hunter2#1@{at}/dw"), 1),
        (format!("mysql://etl:hunter2@{at}/dw.csv"), 1),
    ];
    for (target, code) in targets {
        let said =
            site.expect(&format!("new in.csv --force --to {target}"), code, &["password", "URL"][code as usize..][..1]);
        assert!(!(said + &site.read("in.yaml")).contains("hunter2"), "{target}");
    }
    server.set_nonblocking(true).unwrap();
    assert!(server.accept().is_err(), "the target was connected to");
}

/// Whole numbers and codes of any length come out as they went in, whatever type their column gets.
#[test]
fn no_digit_is_lost() {
    let spellings =
        ["-?[1-9][0-9]{0,8}", "[0-9]{1,5}", "[1-9][0-9]{14,40}", "[1-9][0-9]{0,30}\\.[0-9]{2}", "[1-9][0-9]?E[0-9]"];
    let column = prop::sample::select(spellings.to_vec()).prop_flat_map(|spelling| prop::collection::vec(spelling, 4));
    let config = Config { cases: 6, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let check = |columns: Vec<Vec<String>>| {
        let names = Vec::from_iter((0..columns.len()).map(|at| format!("c{at}"))).join(",");
        let row = |row: usize| Vec::from_iter(columns.iter().map(|column| &*column[row])).join(",") + "\n";
        let sample = format!("{names}\n{}", String::from_iter((0..4).map(row)));
        let site = site("in.csv", &sample);
        site.expect("new in.csv --to out.csv", 0, &[]);
        site.expect("run in.yaml", 0, &[]);
        prop_assert_eq!(site.read("out.csv"), sample);
        Ok(())
    };
    runner.run(&prop::collection::vec(column, 30), check).unwrap();
}
