//! `write_table` with `upsert_on`.

use proptest::prelude::*;
use rowmill_test_databases::BackEnd;

use crate::{Package, csv, databases, for_values, key, shown};

const COLUMNS: &str = "n: int32, code: text(9), v: int32, note: text(9)";
const REJECTS: &str = "  - { from: put.errors, write_csv: { path: rejects.csv, columns: [n] } }";

fn upsert(on_error: &str) -> Package {
    let step = "name: put, write_table: { connection: db, table: t, upsert_on: code, columns: [code, v, note] }";
    Package::yaml(
        COLUMNS,
        &format!("  - {{ {step}, on_error: {on_error} }}\n{}", if on_error == "redirect" { REJECTS } else { "" }),
    )
}

#[test]
fn the_table_and_the_rejects_are_those_of_one_row_at_a_time() {
    let note = prop::option::of(prop::sample::select(&["a", "A", "a "]));
    let row = (prop::option::weighted(0.95, key(25)), prop::option::weighted(0.8, 10..17_u32), note);
    let loads = prop::collection::vec(prop::collection::vec(row, 0..80), 2);
    for database in databases("create table t (id COUNTER, code NOCASE, v int check (v <> 13), note NOCASE)") {
        for_values(3, &loads, |loads, mode| {
            for on_error in ["redirect", "fail"] {
                database.run("delete from t");
                let mut table: Vec<(String, String)> = Vec::new();
                for rows in &loads {
                    let (mut lines, mut rejects) = (Vec::new(), Vec::new());
                    for ((code, v, note), n) in rows.iter().zip(1..) {
                        let values = format!("{}|{}", shown(v, "NULL"), shown(note, "NULL"));
                        match code.as_ref().filter(|_| *v != Some(13)) {
                            None if on_error == "fail" => continue,
                            None => rejects.push(format!("{n}")),
                            Some(code) => match table.iter_mut().find(|(own, _)| own.eq_ignore_ascii_case(code)) {
                                Some((_, old)) => *old = values,
                                None => table.push((code.clone(), values)),
                            },
                        }
                        lines.push(format!("{n},{},{},{}", shown(code, ""), shown(v, ""), shown(note, "")));
                    }
                    let run = upsert(on_error).run(&database, &csv("n,code,v,note", lines), mode);
                    let mut found = database.rows("select code, v, note from t order by id");
                    let mut expected = Vec::from_iter(table.iter().map(|(code, values)| format!("{code}|{values}")));
                    run.succeeds();
                    // A key whose first row is refused gets its number later.
                    if on_error == "redirect" {
                        assert_eq!(run.lines("rejects.csv"), rejects);
                        found.sort();
                        expected.sort();
                    }
                    assert_eq!(found, expected);
                }
            }
        });
    }
}

#[test]
fn a_trigger_sees_each_change_and_no_row_that_changes_nothing() {
    for database in
        databases("create table t (code varchar(40), v int, note varchar(40));\ncreate table log (id COUNTER, v int)")
    {
        database.run(match database.back_end() {
            BackEnd::Sqlite => "create trigger logs after update on t begin insert into log (v) values (new.v); end",
            BackEnd::SqlServer => "create trigger logs on t after update as insert into log (v) select v from inserted",
            _ => "create function logs() returns trigger language plpgsql as 'begin insert into log (v) values (new.v); return new; end';
                create trigger logs after update on t for each row execute function logs()",
        });
        upsert("fail").run(&database, "n,code,v,note\n1,a,1,\n2,a,2,\n3,a,2,\n4,a,3,\n5,a,4,\n6,b,,\n", &[]).succeeds();
        upsert("fail").run(&database, "n,code,v,note\n1,a,4,\n2,b,,\n", &[]).succeeds();
        assert_eq!(database.rows("select v from log order by id"), ["2", "3", "4"]);
    }
}

#[test]
fn a_bad_row_names_its_line_and_leaves_the_table_as_it_was() {
    for database in databases(
        "create table t (code varchar(40), v int not null, note varchar(40));\ninsert into t values ('a', 0, null)",
    ) {
        upsert("fail").run(&database, "n,code,v,note\n1,a,1,\n2,,2,\n", &[]).fails_with("the key code is NULL");
        upsert("fail").run(&database, "n,code,v,note\n1,a,1,\n2,b,,\n3,c,3,\n", &[]).fails_with("line 3");
        assert_eq!(database.rows("select code, v from t"), ["a|0"]);
    }
}

#[test]
fn a_counter_can_be_the_key_and_moves_past_the_given_values() {
    let package = Package::yaml(
        "id: int32, v: int32",
        "  - write_table: { connection: db, table: t, upsert_on: id, commit_size: 2 }",
    );
    for database in databases("create table t (id COUNTER, v int);\ninsert into t (v) values (0)") {
        package.run(&database, "id,v\n1,5\n7,6\n7,8\n", &[]).succeeds();
        database.run("insert into t (v) values (9)");
        assert_eq!(database.rows("select * from t order by id"), ["1|5", "7|8", "8|9"]);
    }
}

#[test]
fn a_created_table_has_a_unique_key_and_holds_every_type() {
    let columns = "a: int32, b: date, c: 'decimal(30,10)', d: bool, e: float64, f: text";
    let package = Package::yaml(columns, "  - write_table: { connection: db, table: made, upsert_on: [a, b] }");
    for database in databases("") {
        for last in ["1", "2"] {
            let row = |day| format!("1,2027-01-0{day},12345678901234567890.000000000{last},true,0.5,é");
            package.run(&database, &csv("a,b,c,d,e,f", [row(1), row(2)]), &["--create-tables"]).succeeds();
            let expected = [1, 2].map(|day| row(day).replace(',', "|"));
            assert_eq!(database.rows("select * from made order by b"), expected);
        }
        let table = database.connect().table(&rowmill_tsql::TableName(vec!["made".into()]), &Default::default());
        assert_eq!(table.ok().flatten().map(|table| table.unique_keys), Some(vec![vec![0, 1]]));
    }
}

#[test]
fn mistakes_are_found_without_a_server() {
    let check = |settings: &str| {
        let step = format!("  - write_table: {{ connection: db, table: t, {settings} }}");
        Package::yaml(COLUMNS, &step).command("run", "", &[])
    };
    check("upsert_on: cod").fails_with("`cod` is not among the columns to write");
    check("upsert_on: []").fails_with("at least one column");
    check("upsert_on: code, keep_nulls: false").fails_with("has no key `keep_nulls`");
}
